// The page's data, and the questions that several views ask of it.

/** @import { FunctionDump, Line, Listing, Page, Phase, Place, Target } from "#data" */
import { most } from "#dom";

/** @type {Page} */
export const page = JSON.parse(document.getElementById("data")?.textContent ?? "");

/** @type {Target | null} The first target again, with the other allocator. */
export const rival = page.rival && {
  name: `${page.targets[0].name}, ${page.rival.allocators[1]}`,
  dumps: page.rival.dumps,
  error: null,
};
export const targets = rival ? page.targets.toSpliced(1, 0, rival) : page.targets;

const sourceOf = new Map(page.files);

/**
 * Clang gives no line to a function as a whole, which is where its prologue comes from. Its heading is
 * taken to be the last line that names it before its code ends, and that is no statement if one can choose.
 * @param {FunctionDump} dump
 */
function findHeading({ places, files, title }) {
  const [own] = places;
  if (own?.line !== 0) return;
  const name = title
    .replace(/[.<].*/, "")
    .split("::")
    .at(-1);
  const end = most(places.map((it) => (it.file === own.file ? it.line : 0)));
  const lines = page.sources[sourceOf.get(files[own.file]) ?? -1]?.lines.slice(0, end) ?? [];
  const names = (/** @type {string} */ line) => line.match(/\w+(?=\s*\()/g)?.some((word) => word === name);
  const heading = lines.findLastIndex((line) => names(line) && !line.trimEnd().endsWith(";"));
  own.line = 1 + (heading >= 0 ? heading : lines.findLastIndex(names));
}

for (const target of targets) target.dumps.forEach(findHeading);

/** @param {FunctionDump} dump */
export function targetOf(dump) {
  return targets.find((target) => target.dumps.includes(dump)) ?? targets[0];
}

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

/**
 * What is the same of a place in every dump. One that is on no line has nothing.
 * @param {FunctionDump} dump
 * @param {Place} place
 */
export function position(dump, { file, line, column }) {
  return line > 0 ? `${line}:${column}:${dump.files[file]}` : undefined;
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
