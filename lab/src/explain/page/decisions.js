// Replays an allocator's decisions, to find what was settled after any one of them.

/** @import { Allocation, Life, Scan, Tenancy } from "#data" */

/** @typedef {number | "memory" | "pending"} Home A register, or else none or none yet. */
/** @typedef {{ start: number, end: number, home: Home }} Piece */
/** @typedef {(value: Life) => Piece[]} Homes */

/** @type {Homes} */
export function finalHomes(value) {
  return value.homes.map(([start, end, register]) => ({ start, end, home: register ?? "memory" }));
}

/**
 * A value's live ranges, without the cuts between its homes.
 * @param {Life} value
 */
function ranges(value) {
  /** @type {[start: number, end: number][]} */
  const found = [];
  for (const [start, end] of value.homes) {
    const last = found.at(-1);
    if (last?.[1] === start) last[1] = end;
    else found.push([start, end]);
  }
  return found;
}

/**
 * The homes after the first `count` steps. A decision holds for a web from its point to the next cut.
 * @param {Allocation} allocation
 * @param {number} count
 * @returns {Homes}
 */
export function homesAfter({ steps, values, classes }, count) {
  /** @type {Map<number, Map<number, Home>>} */
  const webs = new Map();
  for (const { verb, value, point, register, scan } of steps.slice(0, count)) {
    if (value === null) continue;
    const cuts = webs.get(values[value].web) ?? new Map();
    webs.set(values[value].web, cuts);
    // A scan may spill a value in hindsight, which undoes what it has decided since.
    if (verb === "spill" && scan) for (const at of cuts.keys()) if (at > point) cuts.delete(at);
    cuts.set(point, register ?? (verb === "spill" ? "memory" : "pending"));
  }
  const isSettled = steps[count - 1]?.verb === "scavenge";
  return (value) => {
    if (isSettled || !classes[value.class].registers) return finalHomes(value);
    const cuts = [...(webs.get(value.web) ?? [])].sort((a, b) => a[0] - b[0]);
    return ranges(value).flatMap(([start, end]) => {
      const starts = [start, ...cuts.map(([at]) => at).filter((at) => start < at && at < end)];
      const home = (/** @type {number} */ point) => cuts.findLast(([at]) => at <= point)?.[1] ?? "pending";
      return starts.map((at, index) => ({ start: at, end: starts[index + 1] ?? end, home: home(at) }));
    });
  };
}

/**
 * Who holds the registers of its class when a step is taken. A scan has said so itself.
 * @param {Allocation} allocation
 * @param {number} index
 * @returns {Scan & { class: number }}
 */
export function setsBefore(allocation, index) {
  const { steps, values, classes } = allocation;
  const { scan, point, value, register } = steps[index];
  const offers = (/** @type {Allocation["classes"][0]} */ it) => it.registers?.includes(register ?? -1);
  const own = value === null ? Math.max(0, classes.findIndex(offers)) : values[value].class;
  if (scan) return { ...scan, class: own };
  const homes = value === null ? finalHomes : homesAfter(allocation, index);
  /** @type {Map<number, { tenancy: Tenancy, start: number }>} */
  const next = new Map();
  const begun = new Set();
  for (const [id, life] of values.entries()) {
    for (const { start, end, home } of life.class === own ? homes(life) : []) {
      if (typeof home !== "number") continue;
      if (start <= point) begun.add(life.web);
      if (end > point && start < (next.get(life.web)?.start ?? Infinity))
        next.set(life.web, { tenancy: [id, home], start });
    }
  }
  const held = [...next].filter(([web]) => begun.has(web)).map(([, it]) => it);
  const among = (/** @type {boolean} */ isLive) =>
    held.filter((it) => it.start <= point === isLive).map((it) => it.tenancy);
  return { point, active: among(true), inactive: among(false), class: own };
}
