// The frame of the page: which function, target and view are shown, and the keys that change them.

/** @import { FunctionDump } from "#data" */
/** @import { View } from "#state" */
import { allocationView } from "#allocation";
import { cyclesView } from "#cycles";
import { details } from "#details";
import { button, div, html, menu, most, refill, span } from "#dom";
import { frameView } from "#frame";
import { graphView } from "#graph";
import { emptyPane } from "#panes";
import { dumpOf, functionCosts, hasSource, page } from "#program";
import { stagesView, targetsView } from "#stages";
import { changes, set, state, switchTarget } from "#state";

/** @type {[id: string, title: string, make: (dump: FunctionDump) => View][]} */
const VIEWS = [
  ["stages", "Stages", stagesView],
  ["targets", "Targets", targetsView],
  ["flow", "Control flow", graphView],
  ["registers", "Registers", allocationView],
  ["frame", "Frame", frameView],
  ["cycles", "Cycles", cyclesView],
];

const KEYS = [
  ["1 to 6", "Change the view"],
  ["Tab", "Go to the next pane or control"],
  ["↑ ↓, Page Up, Page Down, Home, End", "Choose a line"],
  ["← →", "Choose each value on that line"],
  ["[ ]", "Step back and forward: passes, the allocator's decisions, or windows"],
  ["Escape", "Choose nothing"],
  ["f", "Go to the list of functions"],
  ["t", "Next target"],
  ["d", "Light or dark"],
  ["?", "This help"],
];

/** Functions from headers, whose source is not on the page, come last. */
const dumps = page.targets.flatMap((target) => target.dumps);
const names = [...new Set([...dumps.filter(hasSource), ...dumps].map((dump) => dump.name))];
const tabs = VIEWS.map(([view, title], index) =>
  button([span("summary", `${index + 1} `), title], () => set({ view })),
);
const targets = page.targets.map((target) => button(target.name, () => switchTarget(target)));
const functions = menu("Function", names, 0, (index) => set({ name: names[index], choice: undefined }));
const main = html("main");
const footer = html("footer", { "aria-label": "Details", "aria-live": "polite" });
const keys = KEYS.flatMap(([key, action]) => [html("dt", {}, key), html("dd", {}, action)]);
const help = html("dialog", { "aria-label": "Keys" }, html("h2", {}, "Keys"), html("dl", {}, keys));
help.append(button("Close", () => help.close()));

/** The views of the current function and target, which keep their state while others are shown. */
const views = /** @type {Map<string, View>} */ (new Map());
/** @type {object | undefined} */
let shownFor;

function currentView() {
  const { target, name, view } = state;
  const dump = dumpOf(target, name);
  if (!dump || dump !== shownFor) views.clear();
  shownFor = dump;
  const make = VIEWS.find(([id]) => id === view)?.[2] ?? stagesView;
  const absent = () => {
    const { element, update } = emptyPane(target.name, target.error ?? `${name} is not compiled for ${target.name}.`);
    return { element: div("view", element), update };
  };
  /** @type {View} */
  const found = views.get(view) ?? (dump ? make(dump) : absent());
  views.set(view, found);
  return found;
}

function render() {
  const view = currentView();
  if (main.firstChild !== view.element) {
    const lists = () => [...main.querySelectorAll("[role=listbox]")];
    const focused = lists().indexOf(document.activeElement ?? main);
    const hadFocus = main.contains(document.activeElement);
    main.replaceChildren(view.element);
    const heir = lists()[focused] ?? lists()[0];
    if (hadFocus && heir instanceof HTMLElement) heir.focus();
    const address = new URLSearchParams({ view: state.view, target: state.target.name, function: state.name });
    history.replaceState(null, "", `#${address}`);
  }
  for (const [index, tab] of tabs.entries()) tab.setAttribute("aria-pressed", String(VIEWS[index][0] === state.view));
  for (const [index, it] of targets.entries())
    it.setAttribute("aria-pressed", String(page.targets[index] === state.target));
  functions.selectedIndex = names.indexOf(state.name);
  refill(footer, details());
  view.update();
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

/** @param {KeyboardEvent} event */
function press(event) {
  const { target, key } = event;
  const isTyping =
    target instanceof HTMLSelectElement || (target instanceof HTMLInputElement && target.type === "number");
  // Some keyboards need AltGr or Option for a bracket.
  const isChord = event.metaKey || ((event.ctrlKey || event.altKey) && !"[]".includes(key));
  if ((isTyping && !"[]".includes(key)) || isChord || help.open) return;
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ...Object.fromEntries(VIEWS.map(([view], index) => [index + 1, () => set({ view })])),
    "[": () => currentView().step?.(-1),
    "]": () => currentView().step?.(1),
    Escape: () => set({ choice: undefined }),
    f: () => functions.focus(),
    t: () => switchTarget(page.targets[(page.targets.indexOf(state.target) + 1) % page.targets.length]),
    d: switchTheme,
    "?": () => help.showModal(),
  };
  actions[key]?.();
  if (actions[key]) event.preventDefault();
}

/** Opens what the address names, or else the costliest function, or else the longest. */
function open() {
  const address = new URLSearchParams(location.hash.slice(1));
  const target = page.targets.find((it) => it.name === address.get("target")) ?? page.targets[0];
  const own = target.dumps.map((dump) => dump.name);
  const longest = most(target.dumps.map((dump) => dump.places.length));
  const name = [
    names.find((it) => it === address.get("function")),
    functionCosts.find((it) => own.includes(it.name))?.name,
    target.dumps.find((dump) => dump.places.length === longest)?.name,
  ].find((it) => it !== undefined);
  set({ target, name: name ?? names[0], view: VIEWS.find(([id]) => id === address.get("view"))?.[0] ?? "stages" });
}

document.title = `${page.title} – trilane explain`;
const bar = html(
  "header",
  {},
  html("h1", { title: page.title }, page.title),
  html("nav", { class: "joined", "aria-label": "View" }, tabs),
  functions,
  html("div", { class: "joined", role: "group", "aria-label": "Target" }, targets),
  button("◐", switchTheme, { "aria-label": "Light or dark" }),
  button("?", () => help.showModal(), { "aria-label": "Keys" }),
);
document.body.append(bar, main, footer, help);
changes.addEventListener("change", render);
document.addEventListener("keydown", press);
addEventListener("hashchange", open);
open();
