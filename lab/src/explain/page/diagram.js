// Draws the cycles of a pipeline diagram, from a first one on.

/** @import { Passage, Run, Interval } from "#data" */
import { causeClass } from "#code";
import { html, span } from "#dom";
import { addTo, remembered } from "#program";

export const KEY = "F fetch, D decode, · queued, I issue, O operands, X execute, W write back, × dropped";
/** The pixels of a cycle, and the cycles between ticks. */
export const [NEAR, FAR] = [
  { width: 18, tick: 5 },
  { width: 5, tick: 20 },
];

/**
 * The waits of each passage: those before its issue, and the refill after a branch.
 * @param {Run} run
 */
function findWaits({ passages, intervals }) {
  const issues = new Map(passages.flatMap((it) => it[3].map((cycle) => [`${it[0]}:${cycle}`, it])));
  /** @type {Map<number, { previous?: Passage, since: Interval[] }>} */
  const threads = new Map();
  /** @type {Map<Passage, Interval[]>} */
  const waits = new Map();
  for (const interval of intervals) {
    const [thread, , cause, start] = interval;
    const { previous, since } = threads.get(thread) ?? { since: [] };
    if (cause > 0) {
      threads.set(thread, { previous, since: [...since, interval] });
      continue;
    }
    const next = issues.get(`${thread}:${start}`);
    for (const wait of since) {
      const owner = [next, previous].find((it) => it?.[1] === wait[1]);
      if (owner) addTo(waits, owner, wait);
    }
    threads.set(thread, { previous: next, since: [] });
  }
  return waits;
}

export const waitsOf = remembered(findWaits);

/**
 * The letter of each cycle of a passage.
 * @param {Passage} passage
 * @param {number} cycle
 */
function letter([, , fetched, issued, left, dropped], cycle) {
  const issue = issued.findLast((it) => it <= cycle);
  if (cycle === left) return dropped ? "×" : "W";
  if (issue === undefined) return ["F", "D"][cycle - fetched] ?? "·";
  return ["I", "O"][cycle - issue] ?? "X";
}

export class Diagram {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.zoom = NEAR;
    /** The cycles in sight. */
    this.start = 0;
    this.end = 0;
  }

  /**
   * @param {number} start
   * @param {number} pixels
   */
  look(start, pixels) {
    this.start = start;
    this.end = start + Math.ceil(pixels / this.zoom.width);
  }

  /**
   * @param {string} classes
   * @param {number} start
   * @param {number} end
   * @param {string} text
   * @param {string} [title]
   */
  cell(classes, start, end, text, title) {
    const [from, to] = [Math.max(start, this.start), Math.min(end, this.end)];
    const style = `left:${(from - this.start) * this.zoom.width}px;width:${(to - from) * this.zoom.width}px`;
    return from < to ? html("span", { class: classes, style, title }, text) : undefined;
  }

  /**
   * @param {Interval} interval
   * @param {boolean} isNamed
   */
  interval([, , cause, start, end], isNamed) {
    const [name, meaning] = this.run.causes[cause];
    const fits = isNamed && cause > 0 && (end - start) * this.zoom.width > 7 * name.length;
    const title = `${end - start} from cycle ${start}: ${meaning}`;
    return this.cell(causeClass(cause), start, end, fits ? name : "", title);
  }

  ruler() {
    const { tick } = this.zoom;
    const ticks = [];
    for (let at = Math.ceil(this.start / tick) * tick; at < this.end; at += tick) {
      ticks.push(this.cell("tick", at, at + tick, String(at)));
    }
    return span("track", ticks);
  }

  /**
   * What a thread spent each cycle on.
   * @param {number} thread
   */
  strip(thread) {
    const intervals = this.run.intervals.filter((it) => it[0] === thread && it[4] > this.start && it[3] < this.end);
    const cells = intervals.map((it) => this.interval(it, true));
    return span("track", cells);
  }

  /**
   * An instruction's stages, over its waits.
   * @param {Passage} passage
   */
  track(passage) {
    const [, , fetched, , left] = passage;
    const cells = (waitsOf(this.run).get(passage) ?? []).map((it) => this.interval(it, false));
    for (let at = Math.max(fetched, this.start); at <= Math.min(left, this.end); at++) {
      const text = letter(passage, at);
      cells.push(this.cell(text === "·" ? "queued" : `stage ${text}`, at, at + 1, this.zoom === NEAR ? text : ""));
    }
    return span("track", cells);
  }
}
