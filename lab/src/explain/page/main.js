// The frame of the page: which function, target and view are shown, and the keys that change them.

/** @import { FunctionDump } from "#data" */
/** @import { View } from "#state" */
import { allocationView } from "#allocation";
import { allocatorsView } from "#allocators";
import { profiles } from "#costs";
import { cyclesView } from "#cycles";
import { details } from "#details";
import { button, div, html, menu, most, refill, span } from "#dom";
import { frameView } from "#frame";
import { anyDumpOf, dumpOf, idOf, ids, titleOf } from "#functions";
import { graphView } from "#graph";
import { absentPane } from "#panes";
import { page, rival, targets } from "#program";
import { rejectionView } from "#rejection";
import { stagesView, targetsView } from "#stages";
import { changes, set, show, state } from "#state";

/** The first target on which an allocation was rejected, if that is what the page was made for. */
const faulty = [page.targets[0], rival].find((target) => target?.dumps.some((dump) => dump.rejection));

/** @type {[id: string, title: string, make: (dump: FunctionDump) => View][]} */
const VIEWS = [
  ["stages", "Stages", stagesView],
  ["targets", "Targets", targetsView],
  ["flow", "Control flow", graphView],
  ["registers", "Registers", allocationView],
  ["frame", "Frame", frameView],
  ["cycles", "Cycles", cyclesView],
];
if (rival) VIEWS.push(["allocators", "Allocators", allocatorsView]);
if (targets.some((target) => target.dumps.some((dump) => dump.rejection)))
  VIEWS.push(["checker", "Checker", rejectionView]);

const KEYS = [
  [`1 to ${VIEWS.length}`, "Change the view"],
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

const tabs = VIEWS.map(([view, title], index) =>
  button([span("summary", `${index + 1} `), title], () => show({ view })),
);
const switches = targets.map((target) => button(target.name, () => show({ target })));
const functions = menu("Function", ids.map(titleOf), 0, (index) => set({ name: ids[index], choice: undefined }));
const main = html("main");
const footer = html("footer", { "aria-label": "Details", "aria-live": "polite" });
const keys = KEYS.flatMap(([key, action]) => [html("dt", {}, key), html("dd", {}, action)]);
const help = html("dialog", { "aria-label": "Keys" }, html("h2", {}, "Keys"), html("dl", {}, keys));
help.append(button("Close", () => help.close()));

/** The views of the current function and target, which keep their state while others are shown. */
const views = /** @type {Map<string, View>} */ (new Map());
let shownFor = "";

function currentView() {
  const { target, name, view } = state;
  const subject = `${targets.indexOf(target)} ${name}`;
  if (subject !== shownFor) views.clear();
  shownFor = subject;
  // Two views set others' code beside this target's, and so can do without it.
  const dump = dumpOf(target, name) ?? (["targets", "allocators"].includes(view) ? anyDumpOf(name) : undefined);
  const make = VIEWS.find(([id]) => id === view)?.[2] ?? stagesView;
  const absent = () => ({ element: div("view", absentPane(target, name).element), update() {} });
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
  for (const [index, it] of switches.entries())
    it.setAttribute("aria-pressed", String(targets[index] === state.target));
  functions.selectedIndex = ids.indexOf(state.name);
  refill(footer, details());
  view.update();
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
}

/** Whether the reader is going through a closed menu with keys, each of which changes it. */
let isBrowsing = false;

/**
 * Takes the keys from a menu, for the nearest list.
 * @param {HTMLSelectElement} select
 */
function leave(select) {
  const list = (select.closest(".pane") ?? main).querySelector("[role=listbox]");
  select.blur();
  if (list instanceof HTMLElement) list.focus({ preventScroll: true });
}

/** @param {KeyboardEvent} event */
function press(event) {
  const { target, key } = event;
  if (target instanceof HTMLSelectElement) {
    isBrowsing = !event.altKey && key !== " ";
    const isDone = ["Enter", "Escape"].includes(key);
    if (isDone || /^[1-9?]$/.test(key)) leave(target);
    if (isDone) return event.preventDefault();
  }
  const isTyping = document.activeElement?.matches("select, input[type=number]");
  // Some keyboards need AltGr or Option for a bracket.
  const isChord = event.metaKey || ((event.ctrlKey || event.altKey) && !"[]".includes(key));
  if ((isTyping && !"[]".includes(key)) || isChord || help.open) return;
  /** @type {Record<string, (() => void) | undefined>} */
  const actions = {
    ...Object.fromEntries(VIEWS.map(([view], index) => [index + 1, () => show({ view })])),
    "[": () => currentView().step?.(-1),
    "]": () => currentView().step?.(1),
    Escape: () => set({ choice: undefined }),
    f: () => functions.focus(),
    t: () => show({ target: targets[(targets.indexOf(state.target) + 1) % targets.length] }),
    d: switchTheme,
    "?": () => help.showModal(),
  };
  actions[key]?.();
  if (actions[key]) event.preventDefault();
}

/** Opens what the address names, or else a function that was rejected, the costliest, or the longest. */
function open() {
  const address = new URLSearchParams(location.hash.slice(1));
  const target = targets.find((it) => it.name === address.get("target")) ?? faulty ?? targets[0];
  const wanted = address.get("function") ?? "";
  const { dumps } = target;
  const costliest = profiles.get(target)?.functions.flatMap(({ name }) => dumps.filter((it) => it.name === name))[0];
  const usual = dumps.filter((it) => !it.name.endsWith(".ragged_block"));
  const longest = most(usual.map((it) => it.places.length));
  const dump =
    targets.flatMap((it) => it.dumps).find((it) => it.name === wanted) ??
    dumps.find((it) => it.rejection) ??
    costliest ??
    usual.find((it) => it.places.length === longest);
  const name = ids.find((it) => it === wanted || titleOf(it) === wanted) ?? (dump ? idOf(dump) : ids[0]);
  const view = VIEWS.find(([id]) => id === address.get("view"))?.[0];
  show({ target, name, view: view ?? (faulty ? "checker" : rival ? "allocators" : "stages") });
}

document.title = `${page.title} – trilane explain`;
const bar = html(
  "header",
  {},
  html("h1", { title: page.title }, page.title),
  html("nav", { class: "joined", "aria-label": "View" }, tabs),
  functions,
  html("div", { class: "joined", role: "group", "aria-label": "Target" }, switches),
  button("◐", switchTheme, { "aria-label": "Light or dark" }),
  button("?", () => help.showModal(), { "aria-label": "Keys" }),
);
document.body.append(bar, main, footer, help);
changes.addEventListener("change", render);
document.addEventListener("keydown", press);
for (const type of ["keyup", "pointerdown"])
  document.addEventListener(type, () => {
    isBrowsing = false;
  });
document.addEventListener("change", ({ target }) => {
  if (target instanceof HTMLSelectElement && !isBrowsing) leave(target);
});
addEventListener("hashchange", open);
open();
