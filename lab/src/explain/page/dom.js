// Makes elements. Strings become text nodes, and nothing here or elsewhere parses markup.

/** @typedef {Node | string | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {Element} element
 * @param {(Child | Child[])[]} children
 */
export function refill(element, ...children) {
  element.replaceChildren();
  fill(element, {}, children);
}

/**
 * @param {string} classes
 * @param {(Child | Child[])[]} children
 */
export function span(classes, ...children) {
  return html("span", { class: classes }, ...children);
}

/**
 * @param {string} classes
 * @param {(Child | Child[])[]} children
 */
export function div(classes, ...children) {
  return html("div", { class: classes }, ...children);
}

/**
 * @param {Child | Child[]} content
 * @param {() => void} press
 * @param {Attributes} attributes
 */
export function button(content, press, attributes = {}) {
  const element = html("button", { type: "button", title: attributes["aria-label"], ...attributes }, content);
  element.addEventListener("click", press);
  return element;
}

/**
 * @param {string} label
 * @param {string[]} options
 * @param {number} chosen
 * @param {(index: number) => void} change
 */
export function menu(label, options, chosen, change) {
  const items = options.map((text) => html("option", {}, text));
  const element = html("select", { "aria-label": label, title: label }, items);
  element.selectedIndex = chosen;
  element.addEventListener("change", () => change(element.selectedIndex));
  return element;
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {() => void} change
 */
export function checkbox(label, checked, change) {
  const input = html("input", { type: "checkbox", checked });
  input.addEventListener("change", change);
  return { input, element: html("label", {}, input, label) };
}

/** @param {string} text */
export function notice(text) {
  return html("p", { class: "notice" }, text);
}

/** @param {number} count */
export function figure(count) {
  return count.toLocaleString("en-US");
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${figure(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * The greatest of some numbers and 0, however many there are.
 * @param {number[]} numbers
 */
export function most(numbers) {
  return numbers.reduce((a, b) => Math.max(a, b), 0);
}

/** @param {number[]} numbers */
export function sum(numbers) {
  return numbers.reduce((a, b) => a + b, 0);
}

/**
 * The style that gives the thing with this number a colour unlike its neighbours'.
 * @param {number} index
 */
export function hue(index) {
  return `--hue:${Math.round(250 + index * 137.5) % 360}`;
}
