// What two allocators make of one function, side by side.

/** @import { FunctionDump } from "#data" */
/** @import { View } from "#state" */
import { ADDED, intervalsPane } from "#allocation";
import { profileOf } from "#costs";
import { div, figure, html, menu, refill } from "#dom";
import { dumpOf } from "#functions";
import { absentPane, codePane } from "#panes";
import { page, rival } from "#program";
import { state } from "#state";

/** @type {[name: string, make: (dump: FunctionDump, title: string) => View][]} */
const FORMS = [
  ["Allocated", (dump, title) => codePane(dump, "allocated", { title })],
  ["Live intervals", intervalsPane],
  ["Assembly", (dump, title) => codePane(dump, "assembly", { title, costs: true })],
];
let form = 0;

/**
 * @param {string[]} names
 * @param {(FunctionDump | undefined)[]} dumps
 */
function scores(names, dumps) {
  const unit = dumps.map((dump) => dump && profileOf(dump)?.unit).find((it) => it);
  /** @type {[title: string, count: (dump: FunctionDump) => number | undefined][]} */
  const columns = [];
  for (const [key, noun] of Object.entries({ ...ADDED, frame_bytes: "frame byte" }))
    columns.push([`${noun}s`, (dump) => dump.statistics[key]]);
  if (unit) columns.push([`${unit}s`, (dump) => profileOf(dump)?.byName.get(dump.name)?.total]);
  const counts = dumps.map((dump) => columns.map(([, count]) => (dump && !dump.rejection ? count(dump) : undefined)));
  const rows = names.map((name, row) => {
    const cells = counts[row].map((count, column) => {
      const isLess = count !== undefined && count < (counts[1 - row][column] ?? 0);
      return html("td", { class: isLess && "better" }, count === undefined ? "–" : figure(count));
    });
    return html("tr", {}, html("th", { scope: "row" }, name, dumps[row]?.rejection && " (rejected)"), cells);
  });
  const heads = columns.map(([title]) => html("th", { scope: "col" }, title));
  return html("table", { class: "scores" }, html("tr", {}, html("td"), heads), rows);
}

/** @returns {View} */
export function allocatorsView() {
  const [sides, names] = [[page.targets[0], rival ?? page.targets[0]], page.rival?.allocators ?? []];
  const dumps = sides.map((target) => dumpOf(target, state.name));
  const grid = html("div", { class: "grid", style: "--columns:2" });
  /** @type {View[]} */
  let panes = [];
  const load = () => {
    panes = dumps.map((dump, side) => (dump ? FORMS[form][1](dump, names[side]) : absentPane(sides[side], state.name)));
    refill(
      grid,
      panes.map((pane) => pane.element),
    );
  };
  const update = () => {
    for (const pane of panes) pane.update();
  };
  const titles = FORMS.map(([name]) => name);
  const forms = menu("Form", titles, form, (index) => {
    form = index;
    load();
    update();
  });
  load();
  const label = html("label", {}, `On ${sides[0].name}, compare `, forms);
  return { element: div("view", div("toolbar", label, scores(names, dumps)), grid), update };
}
