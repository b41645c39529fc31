// What is chosen, and so what is marked in every stage.

/** @import { FunctionRecord, Line, Place, Target } from "#data" */
import { definitions, keysOf, page, placesByLine, recordOf, remembered } from "#program";

/**
 * @typedef {object} Choice
 * @property {FunctionRecord} record
 * @property {number[]} places
 * @property {Line} [line] The very line, if one of the record's was chosen.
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
  set({ choice, name: choice.record.name });
}

/**
 * Chooses a value, and with it the place that defines it.
 * @param {FunctionRecord} record
 * @param {string} value
 * @param {Partial<Choice>} more
 */
export function chooseValue(record, value, more = {}) {
  const place = definitions(record).get(value);
  choose({ record, places: place == null ? [] : [place], value, ...more });
}

/**
 * @param {FunctionRecord} record
 * @param {Place} place
 */
function position(record, { file, line, column }) {
  return line > 0 ? `${line}:${column}:${record.files[file]}` : undefined;
}

/**
 * Another target's record numbers its places otherwise, so there they are found by position.
 * @param {Choice} choice
 * @param {FunctionRecord} record
 */
function placesIn(choice, record) {
  if (record === choice.record) return choice.places;
  if (choice.source && !choice.value) return placesByLine(record).get(choice.source) ?? [];
  const wanted = new Set(choice.places.map((id) => position(choice.record, choice.record.places[id])));
  wanted.delete(undefined);
  return [...record.places.keys()].filter((id) => wanted.has(position(record, record.places[id])));
}

/**
 * Shows another target, with the same things chosen there.
 * @param {Target} target
 */
export function switchTarget(target) {
  const [old, record] = [state.choice, recordOf(target, state.name)];
  const places = old && record ? placesIn(old, record) : [];
  const isKept = old && record && (places.length > 0 || old.value);
  set({ target, choice: isKept ? { record, places, source: old.source, value: old.value } : undefined });
}

const marksOf = remembered((/** @type {Choice} */ choice) =>
  remembered((/** @type {FunctionRecord} */ record) => {
    const places = placesIn(choice, record);
    const keys = places.flatMap((id) => keysOf(record, record.places[id]));
    return { places: new Set(places), keys: new Set([...keys, choice.source]) };
  }),
);

/**
 * @param {FunctionRecord} record
 * @param {Line} line
 */
export function isMarked(record, line) {
  const choice = state.choice;
  if (!choice) return false;
  if (choice.region !== undefined) return record === choice.record && line.region === choice.region;
  const { places } = marksOf(choice)(record);
  return line === choice.line || !!line.places?.some((place) => places.has(place));
}

/**
 * @param {FunctionRecord} record
 * @param {string} key
 */
export function isSourceMarked(record, key) {
  return !!state.choice && marksOf(state.choice)(record).keys.has(key);
}
