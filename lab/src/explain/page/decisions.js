// Replays an allocator's decisions, to find what was settled after any one of them.

/** @import { Allocation, Life, Scan, Occupant } from "#data" */
import { addTo } from "#program";

/** @typedef {number | "memory" | "pending"} Home A register, or else none or none yet. */
/** @typedef {{ start: number, end: number, home: Home }} Piece */
/** @typedef {(value: Life) => Piece[]} Homes */

/** @type {Homes} */
export function finalHomes(value) {
  return value.homes.map(([start, end, register]) => ({ start, end, home: register ?? "memory" }));
}

/**
 * `pieces`, as one wherever they touch and have the same home.
 * @param {Piece[]} pieces
 */
function joined(pieces) {
  /** @type {Piece[]} */
  const found = [];
  for (const piece of pieces) {
    const last = found.at(-1);
    if (last?.end === piece.start && last.home === piece.home) last.end = piece.end;
    else found.push({ ...piece });
  }
  return found;
}

/**
 * `pieces`, with another home wherever `stroke` covers them.
 * @param {Piece[]} pieces
 * @param {Piece} stroke
 */
function paint(pieces, stroke) {
  return pieces.flatMap(({ start, end, home }) => {
    const [from, to] = [Math.max(start, stroke.start), Math.min(end, stroke.end)];
    if (from >= to) return [{ start, end, home }];
    const parts = [
      { start, end: from, home },
      { start: from, end: to, home: stroke.home },
      { start: to, end, home },
    ];
    return parts.filter((part) => part.start < part.end);
  });
}

/**
 * The homes after the first `count` steps. Each paints over what earlier ones decided.
 * @param {Allocation} allocation
 * @param {number} count
 * @returns {Homes}
 */
export function homesAfter({ steps, values, classes }, count) {
  /** @type {Map<number, (Piece & { only?: Life })[]>} By web. One is for all its values, or `only` one. */
  const strokes = new Map();
  for (const { verb, value, point, register, ranges } of steps.slice(0, count)) {
    const home = register ?? (verb === "spill" ? "memory" : "pending");
    for (const [owner, start, end] of ranges)
      addTo(strokes, values[owner].web, { start, end, home, only: values[owner] });
    if (value !== null && ranges.length === 0) addTo(strokes, values[value].web, { start: point, end: Infinity, home });
  }
  const isSettled = steps[count - 1]?.verb === "scavenge";
  return (value) => {
    if (isSettled || !classes[value.class].registers) return finalHomes(value);
    const undecided = joined(finalHomes(value).map((piece) => ({ ...piece, home: "pending" })));
    const own = strokes.get(value.web)?.filter(({ only = value }) => only === value) ?? [];
    return joined(own.reduce(paint, undecided));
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
  if (scan) {
    // The steps of one stop of the scan share its sets, which are from before the first.
    const earlier = steps.slice(steps.findLastIndex((it, at) => at < index && it.verb === "assign") + 1, index);
    const evicted = earlier.filter((it) => it.verb === "evict").map((it) => values[it.value ?? 0].web);
    const stays = (/** @type {Occupant} */ [occupant]) => !evicted.includes(values[occupant].web);
    return { point: scan.point, active: scan.active.filter(stays), inactive: scan.inactive.filter(stays), class: own };
  }
  const homes = value === null ? finalHomes : homesAfter(allocation, index);
  /** @type {Map<number, { occupant: Occupant, start: number }>} */
  const next = new Map();
  const begun = new Set();
  for (const [id, life] of values.entries()) {
    for (const { start, end, home } of life.class === own ? homes(life) : []) {
      if (typeof home !== "number") continue;
      if (start <= point) begun.add(life.web);
      if (end > point && start < (next.get(life.web)?.start ?? Infinity))
        next.set(life.web, { occupant: [id, home], start });
    }
  }
  const held = [...next].filter(([web]) => begun.has(web)).map(([, it]) => it);
  const among = (/** @type {boolean} */ isLive) =>
    held.filter((it) => it.start <= point === isLive).map((it) => it.occupant);
  return { point, active: among(true), inactive: among(false), class: own };
}
