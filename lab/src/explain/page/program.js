// The page's data, and the questions that several views ask of it.

/** @import { FunctionDump, Line, Listing, Page, Phase, Place, Target } from "#data" */
import { sum } from "#dom";

/** @type {Page} */
export const page = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** The target whose code ran. */
export const timed = page.targets.find((target) => target.name === "nyuzi");

const sourceOf = new Map(page.files);
const costs = new Map(page.run?.costs.map(([pc, count, cycles]) => [pc, { count, cycles }]));
const addresses = new Map(page.run?.functions.map(([name, address]) => [name, address]));

/**
 * @template {object} Key
 * @template Value
 * @param {(key: Key) => Value} compute
 * @returns {(key: Key) => Value}
 */
export function remembered(compute) {
  /** @type {WeakMap<Key, Value>} */
  const known = new WeakMap();
  return (key) => {
    const value = known.get(key) ?? compute(key);
    known.set(key, value);
    return value;
  };
}

/**
 * @template Key, Value
 * @param {Map<Key, Value[]>} groups
 * @param {Key} key
 * @param {Value} value
 */
export function addTo(groups, key, value) {
  const group = groups.get(key);
  if (group) group.push(value);
  else groups.set(key, [value]);
}

/**
 * A target's dump of a function. A kernel's name gains a suffix when it is made to run on a processor.
 * @param {Target | undefined} target
 * @param {string} name
 */
export function dumpOf(target, name) {
  const isKin = (/** @type {FunctionDump} */ it) => it.name.startsWith(`${name}.`) || name.startsWith(`${it.name}.`);
  return target?.dumps.find((it) => it.name === name) ?? target?.dumps.find(isKin);
}

/**
 * The listing that holds after the stage with this index.
 * @param {FunctionDump} dump
 * @param {number} stage
 * @returns {Listing}
 */
export function listingAt(dump, stage) {
  const found = dump.stages.findLast((it, index) => index <= stage && it.listing);
  return found?.listing ?? { lines: [], hunks: null, blocks: [] };
}

/**
 * @param {FunctionDump} dump
 * @param {number} stage
 */
export function linesAt(dump, stage) {
  return listingAt(dump, stage).lines.map((id) => dump.lines[id]);
}

/**
 * The lines at the end of a phase.
 * @param {FunctionDump} dump
 * @param {Phase} phase
 */
export function linesOf(dump, phase) {
  return linesAt(
    dump,
    dump.stages.findLastIndex((stage) => stage.phase === phase),
  );
}

/**
 * Names a line of one of the page's sources.
 * @param {number | undefined} source
 * @param {number} line
 */
export function lineKey(source, line) {
  return `${source}:${line}`;
}

/**
 * The lines of the page's sources that a place is on: in the input, and behind it.
 * @param {FunctionDump} dump
 * @param {Place} place
 */
export function keysOf(dump, { file, line, debug }) {
  const both = debug ? [[file, line], debug] : [[file, line]];
  return [...new Set(both.map(([file, line]) => lineKey(sourceOf.get(dump.files[file]), line)))];
}

/** A function's places, by the source line that they are on. */
export const placesByLine = remembered((/** @type {FunctionDump} */ dump) => {
  /** @type {Map<string, number[]>} */
  const groups = new Map();
  for (const [id, place] of dump.places.entries()) {
    for (const key of keysOf(dump, place)) addTo(groups, key, id);
  }
  return groups;
});

/** @param {FunctionDump} dump */
export function hasSource(dump) {
  return dump.places.some(({ file, line }) => line > 0 && sourceOf.has(dump.files[file]));
}

/** The place that defines each of a function's values. */
export const definitions = remembered((/** @type {FunctionDump} */ dump) => {
  /** @type {Map<string, number | null | undefined>} */
  const places = new Map(dump.allocation.values.map((value) => [value.name, value.place]));
  for (const line of dump.lines) {
    const name = /^(%"[^"]*"|%\S+) = /.exec(line.text)?.[1];
    if (name && !places.has(name)) places.set(name, line.places?.[0]);
  }
  return places;
});

/**
 * Where a line of assembly was in memory, if its function ran.
 * @param {FunctionDump} dump
 * @param {Line} line
 */
export function addressOf(dump, line) {
  const start = hasRun(dump) ? addresses.get(dump.name) : undefined;
  return start === undefined || line.offset === undefined ? undefined : start + line.offset;
}

export const hasRun = remembered(
  (/** @type {FunctionDump} */ dump) => addresses.has(dump.name) && !!timed?.dumps.includes(dump),
);

/**
 * How often some instructions ran, and their cycles by cause.
 * @param {(number | undefined)[]} pcs
 */
export function costOf(pcs) {
  const all = pcs.flatMap((pc) => (pc === undefined ? [] : (costs.get(pc) ?? [])));
  const cycles = (page.run?.causes ?? []).map((_, cause) => sum(all.map((it) => it.cycles[cause])));
  return { count: sum(all.map((it) => it.count)), cycles, total: sum(cycles) };
}

/** The cycles of each function that ran, the library's too, costliest first. */
export const functionCosts = (page.run?.functions ?? [])
  .map(([name, address, size]) => {
    const pcs = Array.from({ length: size / 4 }, (_, word) => address + 4 * word);
    return { name, address, size, ...costOf(pcs) };
  })
  .sort((a, b) => b.total - a.total);
