// The panes that show source, or a function in one phase.

/** @import { FunctionDump, Line, Phase } from "#data" */
/** @import { Child } from "#dom" */
/** @import { View } from "#state" */
import { bits, costBar, LONGEST_LINE, tokens } from "#code";
import { button, checkbox, div, figure, html, menu, most, notice, refill, span } from "#dom";
import { List } from "#list";
import {
  addressOf,
  addTo,
  costOf,
  hasRun,
  keysOf,
  lineKey,
  linesAt,
  linesOf,
  listingAt,
  page,
  placesByLine,
} from "#program";
import { choose, chooseValue, isMarked, isSourceMarked, state } from "#state";

/** @type {Record<Phase, string>} */
export const PHASES = {
  ir: "IR",
  legal: "Legal IR",
  selected: "Selected",
  allocated: "Allocated",
  assembly: "Assembly",
};

/** The widths of a row's number, and of its costs, in characters. */
const GUTTER = 6;
const COSTS = 30;

/**
 * @param {string} title
 * @param {Child[]} controls
 * @param {Child[]} content
 */
export function pane(title, controls, ...content) {
  const header = html("header", {}, html("h2", {}, title), controls);
  return html("section", { class: "pane", "aria-label": title }, header, content);
}

/**
 * A view that only says why it is empty.
 * @param {string} title
 * @param {string} reason
 * @returns {View}
 */
export function emptyPane(title, reason) {
  return { element: pane(title, [], notice(reason)), update() {} };
}

/**
 * @param {FunctionDump} dump
 * @param {Line} line
 * @param {string | undefined} value
 * @param {object} by
 */
export function chooseLine(dump, line, value, by) {
  if (value) chooseValue(dump, value, { by });
  else choose({ dump, places: line.places ?? [], line, by });
}

/**
 * @param {ReturnType<typeof costOf>} cost
 * @param {number} scale
 */
function costColumns({ count, cycles, total }, scale) {
  const [runs, spent] = total > 0 ? [`${figure(count)}×`, figure(total)] : ["", ""];
  return span("costs", span("count", runs), span("total", spent), costBar(cycles, scale));
}

function costHeader() {
  return div("row columns", span("gutter"), span("costs", span("count", "executed"), span("total", "cycles")));
}

/**
 * The cost of each source line. An instruction counts for its own line, not those that it folded in.
 * @param {FunctionDump} dump
 */
function lineCosts(dump) {
  /** @type {Map<string, (number | undefined)[]>} */
  const groups = new Map();
  for (const line of linesOf(dump, "assembly")) {
    const keys = line.places ? keysOf(dump, dump.places[line.places[0]]) : [];
    for (const key of keys) addTo(groups, key, addressOf(dump, line));
  }
  return new Map([...groups].map(([key, pcs]) => [key, costOf(pcs)]));
}

/**
 * @param {FunctionDump} dump
 * @param {{ costs?: boolean }} options
 * @returns {View}
 */
export function sourcePane(dump, options = {}) {
  if (page.sources.length === 0) return emptyPane("Source", "The page has no source.");
  const own = placesByLine(dump);
  const costs = options.costs ? lineCosts(dump) : undefined;
  const scale = most([...(costs?.values() ?? [])].map((cost) => cost.total));
  // With debug information, the source behind the IR comes first.
  const starts = linesAt(dump, 0).flatMap(({ places }) =>
    places ? keysOf(dump, dump.places[places[0]]).reverse() : [],
  );
  const shown = starts.map((key) => key.split(":").map(Number)).filter(([it, line]) => it >= 0 && line > 0);
  let source = shown[0]?.[0] ?? 0;
  let isNew = true;
  const key = (/** @type {number} */ index) => lineKey(source, index + 1);
  const list = new List({
    label: "Source",
    header: costs && costHeader(),
    isMarked: (index) => isSourceMarked(dump, key(index)),
    render(index) {
      const [text, isOwn] = [page.sources[source].lines[index], own.has(key(index))];
      const cost = costs && costColumns(costs.get(key(index)) ?? costOf([]), scale);
      const code = span("text", isOwn ? tokens(dump, text) : text.slice(0, LONGEST_LINE));
      return { classes: isOwn ? "" : "foreign", content: [span("gutter", String(index + 1)), cost, code] };
    },
    choose(index, value) {
      const siblings = page.targets.find((target) => target.dumps.includes(dump))?.dumps ?? [];
      const owner = [dump, ...siblings].find((it) => placesByLine(it).has(key(index))) ?? dump;
      const places = placesByLine(owner).get(key(index)) ?? [];
      if (value) chooseValue(owner, value, { by: list });
      else choose({ dump: owner, places, source: key(index), by: list });
    },
  });
  const load = () => {
    const { lines } = page.sources[source];
    const width = Math.min(LONGEST_LINE, most(lines.map((line) => line.length)));
    list.reset(lines.length, `${GUTTER + (costs ? COSTS : 0) + width + 2}ch`);
    isNew = true;
  };
  const update = () => {
    const start = shown.find(([it]) => it === source)?.[1] ?? 1;
    if (isNew) list.scrollTo(start - 4);
    isNew = false;
    list.update(state.choice?.by);
  };
  const names = page.sources.map((it) => it.name);
  const files = menu("File", names, source, (index) => {
    source = index;
    load();
    update();
  });
  load();
  return { element: pane("Source", [names.length > 1 ? files : span("summary", names[0])], list.element), update };
}

/** @typedef {{ line: Line, sign: "" | "added" | "removed" }} Row */

/**
 * @param {FunctionDump} dump
 * @param {number} stage
 * @param {boolean} diff
 */
function rowsAt(dump, stage, diff) {
  const [before, after] = [linesAt(dump, stage - 1), linesAt(dump, stage)];
  const hunks = (diff && dump.stages[stage].listing?.hunks) || [];
  /** @type {(lines: Line[], sign: Row["sign"]) => Row[]} */
  const signed = (lines, sign) => lines.map((line) => ({ line, sign }));
  const changes = hunks.flatMap(([oldStart, oldEnd, start, end], index) => [
    ...signed(after.slice(hunks[index - 1]?.[3] ?? 0, start), ""),
    ...signed(before.slice(oldStart, oldEnd), "removed"),
    ...signed(after.slice(start, end), "added"),
  ]);
  return changes.concat(signed(after.slice(hunks.at(-1)?.[3] ?? 0), ""));
}

/**
 * The controls that go from pass to pass.
 * @param {FunctionDump} dump
 * @param {Phase[]} phases
 * @param {(stage: number) => void} show
 */
export function passControls(dump, phases, show) {
  const all = [...dump.stages.keys()].filter((index) => phases.includes(dump.stages[index].phase));
  const changed = all.filter((index) => dump.stages[index].listing || index === all[0]);
  const names = all.map((index) => {
    const { name, listing } = dump.stages[index];
    return `${index + 1}. ${name}${listing ? "" : " (no change)"}`;
  });
  // The optimiser is best read from its start, and the others at their end.
  const initial = phases.at(-1) === "ir" ? all[0] : changed[changed.length - 1];
  const passes = menu("Pass", names, all.indexOf(initial), (index) => show(all[index]));
  const step = (/** @type {number} */ by) => {
    const at = all[passes.selectedIndex];
    const next = by > 0 ? changed.find((it) => it > at) : changed.findLast((it) => it < at);
    if (next === undefined) return;
    passes.selectedIndex = all.indexOf(next);
    show(next);
  };
  const elements = [
    button("‹", () => step(-1), { "aria-label": "Previous pass" }),
    passes,
    button("›", () => step(1), { "aria-label": "Next pass" }),
  ];
  return { elements: all.length > 1 ? elements : [], initial, step };
}

/**
 * @param {FunctionDump} dump
 * @param {Phase} phase
 * @param {{ title?: string, costs?: boolean }} options
 * @returns {View}
 */
export function codePane(dump, phase, options = {}) {
  const title = options.title ?? PHASES[phase];
  const costs = phase === "assembly" && options.costs && hasRun(dump);
  const lineCost = (/** @type {Line} */ line) => costOf([addressOf(dump, line)]);
  const scale = costs ? most(linesOf(dump, phase).map((line) => lineCost(line).total)) : 0;
  /** @type {Row[]} */
  let rows = [];
  let column = 0;
  const list = new List({
    label: title,
    header: costs ? costHeader() : undefined,
    isMarked: (index) => isMarked(dump, rows[index].line),
    choose: (index, value) => chooseLine(dump, rows[index].line, value, list),
    render(index) {
      const { line, sign } = rows[index];
      const gutter = { "": line.offset?.toString(16), added: "+", removed: "−" }[sign];
      const text = phase === "assembly" ? line.text : tokens(dump, line.text);
      const note = phase === "allocated" ? undefined : (line.rule ?? line.block);
      const content = [
        span(phase === "assembly" ? "gutter" : "gutter sign", gutter),
        costs && costColumns(lineCost(line), scale),
        html("span", { class: "text", style: `min-width:${column}ch` }, text),
        encodings.input.checked && line.fields && bits(line.fields),
        line.role ? span("note role", line.role) : note && span("note rule", note),
      ];
      return {
        classes: `${sign} ${line.heading ? "heading" : "indented"} ${line === state.choice?.line ? "exact" : ""}`,
        content,
      };
    },
  });
  const [summary, remarks] = [div("summary"), div("remarks")];
  const load = () => {
    rows = rowsAt(dump, stage, diff.input.checked);
    const lengths = rows.map((row) => Math.min(LONGEST_LINE, row.line.text.length)).sort((a, b) => a - b);
    column = Math.min(40, lengths[Math.floor(lengths.length * 0.85)] ?? 0) + 3;
    const extra = (costs ? COSTS : 0) + (encodings.input.checked ? 64 : 0) + (rows.some((it) => it.line.rule) ? 24 : 4);
    list.reset(rows.length, `${GUTTER + most(lengths) + extra}ch`);
    const { name, summary: text, remarks: said } = dump.stages[stage];
    refill(summary, html("b", {}, name), ` ${text}`);
    summary.title = text;
    refill(
      remarks,
      said.map(([place, text]) => button(text, () => choose({ dump, places: place === null ? [] : [place] }))),
    );
  };
  const reload = () => {
    load();
    list.update(undefined);
    if (list.cursor < 0) list.reveal(rows.findIndex((row) => row.sign));
  };
  const passes = passControls(dump, [phase], (next) => {
    stage = next;
    // Whoever steps through passes wants to see what each did, unless they have said otherwise.
    diff.input.checked ||= !isDiffChosen;
    reload();
  });
  let [stage, isDiffChosen] = [passes.initial, false];
  const diff = checkbox("diff", false, () => {
    isDiffChosen = true;
    reload();
  });
  const encodings = checkbox("bits", false, reload);
  const hasFields = phase === "assembly" && listingAt(dump, stage).lines.some((id) => dump.lines[id].fields);
  const controls = [...passes.elements, passes.elements.length > 0 && diff.element, hasFields && encodings.element];
  load();
  const element = pane(title, controls, !costs && summary, list.element, remarks);
  return { element, update: () => list.update(state.choice?.by), step: passes.step };
}
