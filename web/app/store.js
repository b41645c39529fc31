// Holds the state, tells of changes, and keeps it in the address and across visits.

/** @import { State } from "./state.js" */
import { catalogue } from "./catalogue.js";
import { fromLink, stateOf, toLink } from "./state.js";

const KEY = "trilane-playground";
/** Browsers limit how often the address may change. */
const ADDRESS_MS = 400;
const { examples } = catalogue;

export const state = stateOf(examples[0]);

/** @type {((keys: Set<keyof State>) => void)[]} */
const listeners = [];
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

/**
 * Calls `listener` whenever one of `keys` has changed.
 * @param {(keyof State)[]} keys
 * @param {() => void} listener
 */
export function watch(keys, listener) {
  listeners.push((changed) => keys.some((key) => changed.has(key)) && listener());
}

/**
 * A browser may refuse storage, and the address then still has the state.
 * @param {"localStorage" | "sessionStorage"} storage
 * @param {string} key
 * @param {string} [value]
 */
export function stored(storage, key, value) {
  try {
    if (value !== undefined) window[storage].setItem(`${KEY}.${key}`, value);
    return window[storage].getItem(`${KEY}.${key}`);
  } catch {
    return null;
  }
}

/** The address that holds the whole state. */
export function link() {
  return new URL(`#${toLink(state, examples)}`, location.href).href;
}

function writeAddress() {
  clearTimeout(timer);
  history.replaceState(null, "", link());
}

/**
 * @param {Partial<State>} change
 * @param {Set<keyof State>} changed
 */
function apply(change, changed) {
  Object.assign(state, change);
  clearTimeout(timer);
  timer = setTimeout(writeAddress, ADDRESS_MS);
  stored("sessionStorage", "state", JSON.stringify(state));
  for (const listener of listeners) listener(changed);
}

/** @param {Partial<State>} change */
export function set(change) {
  const keys = /** @type {(keyof State)[]} */ (Object.keys(change));
  const changed = new Set(keys.filter((key) => change[key] !== state[key]));
  if (changed.size === 0) return;
  apply(change, changed);
  // Only the user's own work is worth keeping, and to follow a link must not replace it.
  if (changed.has("text") || changed.has("pass")) stored("localStorage", "state", JSON.stringify(state));
}

/** @param {State} whole */
function replace(whole) {
  apply(whole, new Set(/** @type {(keyof State)[]} */ (Object.keys(whole))));
}

/**
 * Opens an example, so that the browser's Back button leads to what was there.
 * @param {string} id
 */
export function openExample(id) {
  writeAddress();
  history.pushState(null, "");
  replace(stateOf(examples.find((it) => it.id === id)));
}

/**
 * Opens what the address holds, now and when it changes.
 * @param {(problem: string) => void} complain
 */
export function open(complain) {
  /** @param {string | null} [saved] */
  const follow = (saved) => {
    try {
      const text = saved ? String(new URLSearchParams(JSON.parse(saved))) : location.hash.slice(1);
      replace(text ? fromLink(text, examples) : stateOf(examples[0]));
    } catch (error) {
      replace(state);
      complain(`This link cannot be opened: ${error instanceof Error ? error.message : error}.`);
    }
  };
  const [navigation] = /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
  // The address lags a moment behind the text.
  if (navigation?.type === "reload") follow(stored("sessionStorage", "state"));
  else follow(location.hash.length > 1 ? null : stored("localStorage", "state"));
  addEventListener("hashchange", () => follow());
  document.addEventListener("click", ({ target }) => {
    if (target instanceof HTMLAnchorElement) writeAddress();
  });
}
