// Ties the fields and tabs of the page to the state. Each is named after its key.

/** @import { State } from "./state.js" */
import { html } from "../../lab/src/explain/page/dom.js";
import { catalogue } from "./catalogue.js";
import { LANGUAGES } from "./languages.js";
import { openExample, set, state, watch } from "./store.js";

/** @param {string} id */
export function element(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {(value: string, title?: string) => HTMLOptionElement} */
const option = (value, title = value) => html("option", { value }, title);

/** @param {HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement} field */
function bindField(field) {
  const key = /** @type {keyof State} */ (field.name);
  const box = field instanceof HTMLInputElement && field.type === "checkbox" ? field : undefined;
  field.addEventListener("input", () => set({ [key]: box && !box.checked ? "" : field.value }));
  watch([key], () => {
    // What a link asks for is shown, even if it is not on offer.
    const isNew = field instanceof HTMLSelectElement && ![...field.options].some((it) => it.value === state[key]);
    if (isNew) field.append(option(state[key]));
    if (box) box.checked = !!state[key];
    else if (field.value !== state[key]) field.value = state[key];
  });
}

/** @param {"tab" | "file"} key */
function bindTabs(key) {
  const tabs = [...element(`${key}s`).querySelectorAll("button")];
  for (const [index, tab] of tabs.entries()) {
    tab.addEventListener("click", () => set({ [key]: tab.value }));
    tab.addEventListener("keydown", (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const shown = tabs.filter((it) => !it.hidden);
      const next = step && shown.at((index + step) % shown.length);
      if (!next) return;
      next.focus();
      set({ [key]: next.value });
    });
    tab.setAttribute("aria-controls", tab.value);
  }
  watch([key], () => {
    const chosen = tabs.find((it) => it.value === state[key]) ?? tabs[0];
    for (const tab of tabs) {
      tab.setAttribute("aria-selected", String(tab === chosen));
      tab.tabIndex = tab === chosen ? 0 : -1;
      element(tab.value).inert = tab !== chosen;
    }
  });
}

export function bindControls() {
  const select = (/** @type {string} */ id) => /** @type {HTMLSelectElement} */ (element(id));
  const [examples, languages] = [select("example"), select("language")];
  for (const label of new Set(catalogue.examples.map((it) => it.group))) {
    const members = catalogue.examples.filter((it) => it.group === label);
    examples.append(
      html(
        "optgroup",
        { label },
        members.map((it) => option(it.id, it.title)),
      ),
    );
  }
  examples.addEventListener("change", () => openExample(examples.value));
  languages.append(...LANGUAGES.map((it) => option(it.extension, it.title)));
  languages.addEventListener("change", () => set({ name: state.name.replace(/\w+$/, languages.value) }));
  watch(["example", "name"], () => {
    [examples.value, languages.value] = [state.example, state.name.replace(/.*\./, "")];
    element("name").textContent = state.name;
  });
  for (const id of ["allocator", "versus"]) select(id).append(...catalogue.allocators.map((it) => option(it)));
  select("machine").append(...catalogue.machines.map((it) => option(it)));
  for (const field of document.querySelectorAll("body [name]")) bindField(/** @type {HTMLInputElement} */ (field));
  bindTabs("tab");
  bindTabs("file");
}
