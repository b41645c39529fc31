// The pieces of a row of code.

/** @import { Field, FunctionDump } from "#data" */
/** @import { Child } from "#dom" */
import { figure, html, hue, span, sum } from "#dom";
import { definitions, page, remembered } from "#program";
import { state } from "#state";

/** A longer line is cut short in its row. */
export const LONGEST_LINE = 400;

const causes = (page.run ?? page.rival?.run)?.causes ?? [];

const registerIndices = remembered(
  (/** @type {FunctionDump} */ dump) => new Map(dump.allocation.registers.map((name, index) => [name, index])),
);

/**
 * A register's name, in its colour.
 * @param {FunctionDump} dump
 * @param {string} name
 */
export function register(dump, name) {
  const index = registerIndices(dump).get(name);
  return html(
    "span",
    index === undefined ? { class: "register fixed" } : { class: "register", style: hue(index) },
    name,
  );
}

/**
 * Text in which the dump's values can be chosen, and the registers after them have their colours.
 * @param {FunctionDump} dump
 * @param {string} text
 * @returns {Child[]}
 */
export function tokens(dump, text) {
  const short = text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE)}…` : text;
  return short.split(/((?:%"[^"]*"|%[-\w$.]+)(?::[a-z]+\d*)?)/).flatMap((piece, index) => {
    const [, name, home] = (index % 2 === 1 && /^(%"[^"]*"|[^:]*):?(.*)$/.exec(piece)) || [];
    if (!name || !definitions(dump).has(name)) return [piece];
    const value = span(name === state.choice?.value ? "value chosen" : "value", name);
    return /** @type {Child[]} */ ([value, home && ":", home && register(dump, home)]);
  });
}

/**
 * The colour of a kind of field.
 * @param {string} name
 */
export function fieldStyle(name) {
  const kinds = [
    /opcode|escape/,
    /^(destination|data|reg)$/,
    /immediate|offset|dis/,
    /source|pointer|r\/m|base|vvvv|condition|target/,
    /mask|index|scale/,
  ];
  const kind = kinds.findIndex((pattern) => pattern.test(name));
  return kind < 0 ? "--chroma:0" : hue(kind);
}

/** @param {Field[]} fields */
export function bits(fields) {
  const part = (/** @type {Field} */ [name, bits, meaning]) =>
    html("span", { class: "field", style: fieldStyle(name), title: `${name} ${meaning}` }, bits);
  return span("bits", fields.map(part));
}

/**
 * The class that gives a cause of stalls its colour.
 * @param {number} cause
 */
export function causeClass(cause) {
  return `cause ${causes[cause][0]}`;
}

/**
 * Cycles by cause, as one bar that `scale` cycles would fill.
 * @param {number[]} cycles
 * @param {number} scale
 */
export function costBar(cycles, scale = sum(cycles)) {
  const part = (/** @type {number} */ count, /** @type {number} */ cause) => {
    const title = `${figure(count)} ${causes[cause][1]}`;
    return count > 0 && html("span", { class: causeClass(cause), style: `width:${(100 * count) / scale}%`, title });
  };
  return span("bar", cycles.map(part));
}

/**
 * The causes that took any cycles, costliest first. Those beyond `limit` are summed.
 * @param {number[]} cycles
 */
export function legend(cycles, limit = cycles.length) {
  const spent = [...cycles.keys()].filter((cause) => cycles[cause] > 0).sort((a, b) => cycles[b] - cycles[a]);
  const keys = spent.slice(0, limit).map((cause) => {
    const [name, meaning] = causes[cause];
    const attributes = { class: "key", title: meaning };
    return html("span", attributes, span(`swatch ${causeClass(cause)}`), `${name} ${figure(cycles[cause])}`);
  });
  const rest = sum(spent.slice(limit).map((cause) => cycles[cause]));
  return rest > 0 ? [...keys, span("key", span("swatch"), `other ${figure(rest)}`)] : keys;
}
