// Runs in the frame, after the explain page's own script. It tells the playground what the reader has
// chosen and where each pane stands, and puts that back into the page that follows an edit.

/** @import { Report } from "./protocol.js" */
import { changes } from "#state";

const root = document.documentElement;
/** @type {Pick<Report, "theme" | "settings">} */
const given = JSON.parse(document.getElementById("given")?.textContent ?? "");
const settings = new Map(given.settings);

/**
 * A name for a control or a list that the next page will have too.
 * @param {Element} element
 */
function keyOf(element) {
  const view = new URLSearchParams(location.hash.slice(1)).get("view");
  const pane = element.closest(".pane")?.querySelector("h2")?.textContent;
  const label = element.getAttribute("aria-label") ?? (element.closest("label") ?? element).textContent;
  return JSON.stringify([view, pane, element.tagName, label]);
}

/** @param {Element} element */
function read(element) {
  if (element instanceof HTMLSelectElement) return element.value;
  if (element instanceof HTMLInputElement) return String(element.checked);
  return element.getAttribute("aria-pressed") ?? String(element.scrollTop);
}

/**
 * @param {Element} element
 * @param {string} value
 */
function write(element, value) {
  if (element instanceof HTMLSelectElement) {
    // The number of a pass changes with the program.
    const bare = (/** @type {string} */ text) => text.replace(/^\d+\. /, "");
    const options = [...element.options];
    const option = options.find((it) => it.value === value) ?? options.find((it) => bare(it.value) === bare(value));
    if (!option) return;
    option.selected = true;
    element.dispatchEvent(new Event("change"));
  } else if (element instanceof HTMLInputElement || element instanceof HTMLButtonElement) element.click();
  else element.scrollTop = Number(value);
}

const KEPT = "main :is(select, [type=checkbox], .toolbar > [aria-pressed], [role=listbox])";

function tell() {
  /** @type {Report} */
  const report = { address: location.hash.slice(1), theme: root.style.colorScheme, settings: [...settings] };
  parent.postMessage(report, "*");
}

root.style.colorScheme = given.theme;
// The playground has the title and the switch for the theme, and a small screen needs the room.
document.head.appendChild(document.createElement("style")).textContent = `
  body > header h1, body > header [aria-label="Light or dark"] { display: none; }
  body > header { gap: 4px; padding: 4px 8px; font-size: 13px; }
  body > header button, body > header select { padding: 2px 7px; }
  body > header select { flex: 1 1 6em; min-width: 0; }
  .pane > header { gap: 2px 4px; padding: 2px 6px; font-size: 12px; }
  .pane > header :is(button, select) { padding: 1px 4px; }
  @media (max-width: 1100px) {
    .grid .pane > header select { max-width: 8em; }
    .row:has(.costs) > .note { display: none; }
    .row .costs { width: 24ch; }
    .row .total { width: 10ch; }
    .row .count { width: 7ch; }
  }
  @media (max-height: 700px) { footer { height: 66px; font-size: 12px; } }`;
// A list comes after the controls that decide what it holds.
for (let index = 0; index < document.querySelectorAll(KEPT).length; index++) {
  const element = document.querySelectorAll(KEPT)[index];
  const value = settings.get(keyOf(element));
  if (value !== undefined && value !== read(element)) write(element, value);
}

for (const type of ["click", "change", "scroll"]) {
  /** @param {Event} event */
  const note = ({ target }) => {
    if (!(target instanceof Element && target.matches(KEPT))) return;
    // By then the page has dealt with it.
    setTimeout(() => {
      settings.set(keyOf(target), read(target));
      tell();
    });
  };
  addEventListener(type, note, { capture: true });
}
addEventListener("message", ({ source, data }) => {
  if (source === parent) root.style.colorScheme = data;
});
changes.addEventListener("change", tell);
new MutationObserver(tell).observe(root, { attributes: true });
tell();
