// The program's functions as a reader knows them, and what each target has for one.

/** @import { FunctionDump, Target } from "#data" */
import { addTo, hasSource, position, remembered, targetOf, targets } from "#program";

/** On a processor a kernel becomes two functions: for blocks whose rows fill the lanes, and for others. */
const [WHOLE, RAGGED] = [/\.block$/, /\.ragged_block$/];

/** The name that a function has on every target. */
export const idOf = remembered((/** @type {FunctionDump} */ dump) => {
  const stem = dump.name.replace(WHOLE, "");
  return stem !== dump.name && targetOf(dump).dumps.some((it) => it.name === stem) ? dump.name : stem;
});

const dumps = targets.flatMap((target) => target.dumps);
const byId = new Map([...dumps.filter(hasSource), ...dumps].map((dump) => [idOf(dump), dump]));
/** Functions from headers, whose source is not on the page, come last. */
export const ids = [...byId.keys()];

/** @param {string} name */
function shown(name) {
  return name.replace(WHOLE, "").replace(RAGGED, ", ragged blocks");
}

/** @type {Map<string, string[]>} */
const bearers = new Map();
for (const [id, { title, signature }] of byId)
  for (const name of new Set([title, signature])) addTo(bearers, shown(name), id);

/**
 * A function's name in the source, with as much more as it takes to tell it from the others.
 * @param {string} id
 */
export function titleOf(id) {
  const { title, signature } = byId.get(id) ?? { title: id, signature: id };
  const names = [title, signature].map(shown);
  return names.find((name) => bearers.get(name)?.length === 1) ?? (title === id ? id : `${names[0]} (${id})`);
}

/**
 * @param {Target | null | undefined} target
 * @param {string} id
 */
export function dumpOf(target, id) {
  const find = (/** @type {string} */ wanted) => target?.dumps.find((it) => idOf(it) === wanted);
  return find(id) ?? find(id.replace(RAGGED, ""));
}

/**
 * The function on some target that has it.
 * @param {string} id
 */
export function anyDumpOf(id) {
  return byId.get(id);
}

const positions = remembered(
  (/** @type {FunctionDump} */ dump) => new Set(dump.places.flatMap((place) => position(dump, place) ?? [])),
);

/**
 * The functions of a target that have inlined one which it lacks.
 * @param {Target} target
 * @param {string} id
 */
export function callersOf(target, id) {
  const callee = byId.get(id);
  const own = callee ? [...positions(callee)] : [];
  const shared = (/** @type {FunctionDump} */ dump) => own.filter((it) => positions(dump).has(it)).length;
  return target.dumps.filter(shared).sort((a, b) => shared(b) - shared(a));
}

/**
 * Why a target has no such function.
 * @param {Target} target
 * @param {string} id
 */
export function absence(target, id) {
  if (target.error) return target.error;
  const [title, { name, dumps }] = [titleOf(id), target];
  if (dumps.some((it) => it.rejection)) return `On ${name}, the compiler stopped at a wrong allocation.`;
  if (callersOf(target, id).length > 0) return `On ${name}, ${title} exists only where it is inlined.`;
  return `${title} is not compiled for ${name}: it is host code, or nothing there calls it.`;
}
