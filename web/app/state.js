// The whole state of the playground, as strings, and its form in a link.

/** @import { Example, Project, Size } from "./protocol.js" */
import { deflateSync, inflateSync, strFromU8, strToU8 } from "fflate";

export const DEFAULTS = {
  example: "",
  name: "program.ll",
  text: "",
  pass: "",
  target: "nyuzi",
  level: "2",
  regs: "",
  allocator: "linear-scan",
  versus: "",
  vectorize: "on",
  flags: "",
  machine: "",
  set: "",
  args: "",
  input: "",
  timed: "on",
  display: "640x480",
  file: "program",
  tab: "views",
  view: "",
  function: "",
  moment: "",
  thread: "0",
};

/** @typedef {typeof DEFAULTS} State */

const KEYS = /** @type {(keyof State)[]} */ (Object.keys(DEFAULTS));
/** Long texts are compressed in a link, under their key and this suffix. */
const PACKED = ".z";
const LONGEST_PLAIN = 200;
const MOST_BYTES = 4 << 20;

/**
 * The state in which an example opens.
 * @param {Example | undefined} example
 * @returns {State}
 */
export function stateOf(example) {
  return { ...DEFAULTS, ...example?.state, example: example?.id ?? "" };
}

/**
 * What follows the `#`: the example, and whatever differs from it.
 * @param {State} state
 * @param {Example[]} examples
 */
export function toLink(state, examples) {
  const base = { ...stateOf(examples.find((it) => it.id === state.example)), example: "" };
  const entries = KEYS.filter((key) => state[key] !== base[key]).map((key) =>
    state[key].length > LONGEST_PLAIN ? [key + PACKED, pack(state[key])] : [key, state[key]],
  );
  return String(new URLSearchParams(entries));
}

/**
 * Throws if the link is damaged.
 * @param {string} link
 * @param {Example[]} examples
 */
export function fromLink(link, examples) {
  const given = new URLSearchParams(link);
  const example = examples.find((it) => it.id === given.get("example"));
  if (given.get("example") && !example) throw new Error(`there is no example “${given.get("example")}”`);
  const state = stateOf(example);
  for (const key of KEYS) {
    const packed = given.get(key + PACKED);
    state[key] = packed === null ? (given.get(key) ?? state[key]) : unpack(packed);
  }
  // As the editor will have it.
  for (const key of /** @type {const} */ (["text", "pass"])) state[key] = state[key].replace(/\r\n?/g, "\n");
  if (!/^\w[\w.-]*\.(c|cpp|cu|cl|ll|s)$/.test(state.name)) throw new Error(`“${state.name}” is no name for a program`);
  return state;
}

/** @param {string} text */
function pack(text) {
  const base64 = btoa(strFromU8(deflateSync(strToU8(text), { level: 9 }), true));
  return base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** @param {string} packed */
function unpack(packed) {
  let bytes;
  try {
    const deflated = strToU8(atob(packed.replaceAll("-", "+").replaceAll("_", "/")), true);
    bytes = inflateSync(deflated, { out: new Uint8Array(MOST_BYTES) });
  } catch {
    throw new Error("its text is damaged, or was cut short");
  }
  if (bytes.length >= MOST_BYTES) throw new Error(`its text has over ${MOST_BYTES >> 20} MiB`);
  return strFromU8(bytes);
}

/**
 * Splits at blanks, but not within double quotes.
 * @param {string} line
 */
function words(line) {
  return (line.match(/(?:"[^"]*"|[^\s"])+/g) ?? []).map((word) => word.replaceAll('"', ""));
}

/**
 * Throws if a field is wrong.
 * @param {State} state
 * @returns {Project}
 */
export function projectOf(state) {
  if (!/^\d{0,4}$/.test(state.regs)) throw new Error(`Registers must be a whole number, and is “${state.regs}”`);
  return {
    name: state.name,
    text: state.text,
    target: state.target,
    level: state.level,
    registers: state.regs ? Number(state.regs) : null,
    allocator: state.allocator,
    versus: state.versus || null,
    vectorizes: !!state.vectorize,
    clangFlags: words(state.flags),
    hasPass: !!state.pass.trim(),
    machine: state.machine || null,
    settings: words(state.set),
    arguments: words(state.args),
    input: state.input,
    isFast: !state.timed,
    onlyRuns: false,
  };
}

/**
 * @param {State} state
 * @returns {Size}
 */
export function displayOf(state) {
  const [, width, height] = /^(\d{1,3}|1\d{3})x(\d{1,3}|1\d{3})$/.exec(state.display) ?? [];
  return [Number(width) || 640, Number(height) || 480];
}
