// Live intervals and register pressure, drawn beside the rows of code that are in sight.

/** @import { FunctionDump, Life, Line } from "#data" */
/** @import { Homes, Piece } from "#decisions" */
import { finalHomes } from "#decisions";
import { hue, most, refill, sum, svg } from "#dom";
import { ROW } from "#list";
import { addTo } from "#program";
import { chooseValue, state } from "#state";

const [LANE, BAR, CURVE, HEADER] = [34, 26, 84, 84];
/** With more webs than this, those that never overlap share a lane. */
const OWN_LANES = 24;

/**
 * Gives each web a lane, class by class.
 * @param {Life[]} values
 */
function lanesOf(values) {
  /** @type {Map<number, Life[]>} */
  const members = new Map();
  for (const value of values) addTo(members, value.web, value);
  const webs = [...members.values()].map((web) => ({
    web,
    start: web.reduce((start, it) => Math.min(start, it.homes[0][0]), Infinity),
    end: most(web.map((it) => it.homes[it.homes.length - 1][1])),
  }));
  /** @type {{ values: Life[], class: number, end: number }[]} */
  const lanes = [];
  for (const { web, start, end } of webs.sort((a, b) => a.web[0].class - b.web[0].class || a.start - b.start)) {
    const fits = (/** @type {(typeof lanes)[0]} */ it) => it.class === web[0].class && it.end + 2 <= start;
    const lane = webs.length > OWN_LANES ? lanes.find(fits) : undefined;
    if (lane) Object.assign(lane, { values: lane.values.concat(web), end });
    else lanes.push({ values: web, class: web[0].class, end });
  }
  // Of many lanes, those in which the most happens should be in sight.
  const busy = (/** @type {(typeof lanes)[0]} */ lane) => sum(lane.values.map((it) => it.uses.length));
  if (webs.length > OWN_LANES) lanes.sort((a, b) => a.class - b.class || busy(b) - busy(a));
  return lanes.map((lane) => lane.values.sort((a, b) => a.homes[0][0] - b.homes[0][0]));
}

export class Chart {
  /**
   * @param {FunctionDump} dump
   * @param {Line[]} lines The selected instructions, with their headings.
   */
  constructor(dump, lines) {
    this.dump = dump;
    this.lines = lines;
    /** The row of each instruction. */
    this.rows = [...lines.keys()].filter((row) => !lines[row].heading);
    this.lanes = lanesOf(dump.allocation.values);
    const peaks = dump.allocation.classes.map((it) => ({ ...it, peak: most(it.pressure) }));
    this.classes = peaks.filter((it) => it.peak > 0);
    this.width = this.laneX(this.lanes.length) + 60;
    /** @type {Homes} */
    this.homes = finalHomes;
    /** @type {{ point: number, value: Life | undefined } | undefined} Where the allocator is. */
    this.focus = undefined;
    this.header = svg("svg", { class: "chart", width: this.width, height: HEADER });
    this.body = svg("svg", { class: "chart", width: this.width, height: lines.length * ROW });
  }

  /** @param {number} lane */
  laneX(lane) {
    return this.classes.length * CURVE + 12 + lane * LANE;
  }

  /**
   * The top of a point. The first of a block takes in the block's heading.
   * @param {number} point
   */
  y(point) {
    const row = this.rows[Math.floor(point / 3)] ?? this.lines.length;
    const opensBlock = point % 3 === 0 && this.lines[row - 1]?.heading;
    return (opensBlock ? row - 1 : row + (point % 3) / 3) * ROW;
  }

  /**
   * @param {number} first
   * @param {number} end
   */
  draw(first, end) {
    const [top, bottom] = [first * ROW, end * ROW];
    const isInSight = (/** @type {number} */ start, /** @type {number} */ end) =>
      this.y(start) < bottom && this.y(end) > top - ROW;
    const shown = this.lanes.map((lane) => lane.filter((it) => it.homes.some(([start, end]) => isInSight(start, end))));
    const lives = shown.flatMap((lane, index) =>
      lane.map((value) => {
        const pieces = this.homes(value).filter((it) => isInSight(it.start, it.end));
        return this.life(value, pieces, this.laneX(index), top);
      }),
    );
    const y = this.focus && this.y(this.focus.point);
    const scan = y !== undefined && svg("line", { class: "scan", x2: this.width, y1: y, y2: y });
    refill(
      this.body,
      this.classes.map((_, index) => this.curve(index, first, end)),
      lives,
      scan,
    );
    refill(
      this.header,
      this.classes.map((_, index) => this.curveLabel(index)),
      shown.map((lane, index) => this.laneLabel(lane, index)),
    );
  }

  /**
   * Scrolls sideways, if the lane of a value is out of sight.
   * @param {HTMLElement} scroller
   * @param {string | undefined} name
   */
  reveal(scroller, name) {
    const lane = this.lanes.findIndex((values) => values.some((value) => value.name === name));
    const [x, room] = [this.laneX(lane), scroller.clientWidth - (scroller.scrollWidth - this.width)];
    const isOut = x < scroller.scrollLeft || x + LANE > scroller.scrollLeft + room;
    if (lane >= 0 && isOut) scroller.scrollLeft = x - room / 2;
  }

  /** @param {Life} value */
  isChosen(value) {
    return value.name === state.choice?.value || value === this.focus?.value;
  }

  /**
   * @param {Life[]} values
   * @param {number} lane
   */
  laneLabel(values, lane) {
    const chosen = values.find((value) => this.isChosen(value));
    const text = (chosen ?? values[0])?.name ?? "";
    const others = values.length > 1 ? ` +${values.length - 1}` : "";
    const transform = `translate(${this.laneX(lane) + BAR / 2} ${HEADER - 4}) rotate(-42)`;
    const title = svg("title", {}, values.map((value) => value.name).join(" "));
    const short = text.length > 11 ? `${text.slice(0, 5)}…${text.slice(-5)}` : text;
    return svg("text", { class: chosen ? "name chosen" : "name", transform }, title, short + others);
  }

  /**
   * @param {Life} value
   * @param {Piece[]} pieces
   * @param {number} x
   * @param {number} top
   */
  life(value, pieces, x, top) {
    const bars = pieces.flatMap(({ start, end, home }, index) => {
      const [y, height] = [this.y(start), this.y(end) - this.y(start)];
      const isCut = pieces[index - 1]?.end === start && pieces[index - 1].home !== home;
      const cut = isCut && svg("line", { class: "cut", x1: x - 3, x2: x + BAR + 3, y1: y, y2: y });
      if (typeof home !== "number") {
        const kind = home === "memory" && value.recomputed ? "recomputed" : home;
        const inset = home === "memory" ? 9 : 4;
        return [svg("rect", { class: kind, x: x + inset, y, width: BAR - 2 * inset, height }), cut];
      }
      const name = this.dump.allocation.registers[home].replace("mm", "");
      const baseline = Math.min(Math.max(y, top) + 11, y + height - 2);
      const label = height > 10 && svg("text", { x: x + BAR / 2 - 1, y: baseline }, name);
      return [svg("rect", { class: "held", style: hue(home), x, y, width: BAR, height, rx: 3 }), label, cut];
    });
    const uses = value.uses.filter(([point]) => pieces.some((it) => it.start <= point && point < it.end));
    const dots = uses.map(([point, needsRegister]) => {
      const cy = (this.y(point) + this.y(point + 1)) / 2;
      return svg("circle", { class: needsRegister ? "use" : "use loose", cx: x + BAR, cy, r: 2.5 });
    });
    const classes = this.isChosen(value) ? "life chosen" : "life";
    const group = svg("g", { class: classes }, svg("title", {}, value.name), bars, dots);
    group.addEventListener("click", () => chooseValue(this.dump, value.name, { by: this }));
    return group;
  }

  /**
   * How many values are live at each instruction, against the registers that there are.
   * @param {number} index
   * @param {number} first
   * @param {number} end
   */
  curve(index, first, end) {
    const { pressure, registers, peak } = this.classes[index];
    const limit = registers?.length ?? Infinity;
    const [x, unit] = [index * CURVE + 22, (CURVE - 28) / peak];
    const shown = [...this.rows.keys()].filter((inst) => first - 2 <= this.rows[inst] && this.rows[inst] <= end);
    const bars = shown.flatMap((inst) => {
      const [y, live] = [this.y(3 * inst), pressure[inst]];
      const height = this.y(3 * inst + 3) - y;
      return [
        svg("rect", { class: "pressure", x, y, height, width: Math.min(live, limit) * unit }),
        live > limit &&
          svg("rect", { class: "pressure over", x: x + limit * unit, y, height, width: (live - limit) * unit }),
        svg("text", { class: "live", x: x - 3, y: this.rows[inst] * ROW + 14 }, String(live)),
      ];
    });
    const edge = x + limit * unit;
    const line = limit <= peak && svg("line", { class: "limit", x1: edge, x2: edge, y1: first * ROW, y2: end * ROW });
    return svg("g", {}, bars, line);
  }

  /** @param {number} index */
  curveLabel(index) {
    const { name, registers, peak } = this.classes[index];
    const texts = [name, `peak ${peak}`, registers ? `${registers.length} regs` : "no limit"];
    return svg(
      "g",
      {},
      texts.map((text, row) => svg("text", { class: "name", x: index * CURVE + 10, y: HEADER - 34 + 14 * row }, text)),
    );
  }
}
