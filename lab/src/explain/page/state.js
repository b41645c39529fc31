// What is chosen, and so what is marked in every stage.

/** @import { FunctionDump, Line, Target } from "#data" */
import { chargedLines } from "#costs";
import { dumpOf, idOf } from "#functions";
import { definitions, keysOf, page, placesByLine, position, remembered } from "#program";

/**
 * @typedef {object} Choice
 * @property {FunctionDump} dump
 * @property {number[]} places
 * @property {Line} [line] The very line, if one of the dump's was chosen.
 * @property {string} [source] The key of the source line, if one was chosen.
 * @property {string} [value]
 * @property {number} [region] A part of the frame.
 * @property {string} [title] What it is, if none of the above says so.
 * @property {object} [by] The part of the page that it was made in, which then keeps still.
 */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {() => void} update Shows the current choice.
 * @property {(by: number) => void} [step] Goes to a later or earlier pass, decision or window.
 */

export const state = {
  view: "stages",
  target: page.targets[0],
  name: "",
  /** @type {Choice | undefined} */
  choice: undefined,
};

export const changes = new EventTarget();

/** @param {Partial<typeof state>} change */
export function set(change) {
  Object.assign(state, change);
  changes.dispatchEvent(new Event("change"));
}

/** @param {Choice} choice */
export function choose(choice) {
  // Side by side, a pane may show a caller in place of the function.
  const stays = !choice.source && ["targets", "allocators"].includes(state.view);
  set({ choice, name: stays ? state.name : idOf(choice.dump) });
}

/**
 * Chooses a value, and with it the place that defines it.
 * @param {FunctionDump} dump
 * @param {string} value
 * @param {Partial<Choice>} more
 */
export function chooseValue(dump, value, more = {}) {
  const place = definitions(dump).get(value);
  choose({ dump, places: place == null ? [] : [place], value, ...more });
}

/**
 * Another target's dump numbers its places otherwise, so there they are found by position.
 * @param {Choice} choice
 * @param {FunctionDump} dump
 */
function placesIn(choice, dump) {
  if (dump === choice.dump) return choice.places;
  if (choice.source && !choice.value) return placesByLine(dump).get(choice.source) ?? [];
  const wanted = new Set(choice.places.map((id) => position(choice.dump, choice.dump.places[id])));
  wanted.delete(undefined);
  return [...dump.places.keys()].filter((id) => wanted.has(position(dump, dump.places[id])));
}

/**
 * Shows another view, target or function, with the same things chosen there.
 * @param {Partial<Omit<typeof state, "choice">>} change
 */
export function show(change) {
  const { choice: old, target, name } = { ...state, ...change };
  const dump = dumpOf(target, name);
  if (!old || !dump || dump === old.dump) return set(change);
  const places = placesIn(old, dump);
  const isKept = places.length > 0 || old.value;
  set({ ...change, choice: isKept ? { dump, places, source: old.source, value: old.value } : undefined });
}

const marksOf = remembered((/** @type {Choice} */ choice) =>
  remembered((/** @type {FunctionDump} */ dump) => {
    const places = placesIn(choice, dump);
    const keys = places.flatMap((id) => keysOf(dump, dump.places[id]));
    return { places: new Set(places), keys: new Set([...keys, choice.source]) };
  }),
);

/**
 * @param {FunctionDump} dump
 * @param {Line} line
 */
export function isMarked(dump, line) {
  const choice = state.choice;
  if (!choice) return false;
  if (choice.region !== undefined) return dump === choice.dump && line.region === choice.region;
  if (choice.source && line.offset !== undefined) {
    // Beside cycles, what is marked adds up to the source line's.
    const isCharged = !!chargedLines(dump).get(choice.source)?.has(line);
    if (isCharged || state.view === "cycles") return isCharged;
  }
  const { places } = marksOf(choice)(dump);
  return line === choice.line || !!line.places?.some((place) => places.has(place));
}

/**
 * @param {FunctionDump} dump
 * @param {string} key
 */
export function isSourceMarked(dump, key) {
  return !!state.choice && marksOf(state.choice)(dump).keys.has(key);
}
