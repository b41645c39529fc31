// The two views that are only panes: one target's stages, and one stage of every target.

/** @import { FunctionDump, Phase } from "#data" */
/** @import { View } from "#state" */
import { button, counted, div, html, menu, refill, span } from "#dom";
import { callersOf, dumpOf, idOf, titleOf } from "#functions";
import { absentPane, codePane, linkTo, PHASES, sourcePane } from "#panes";
import { linesOf, page } from "#program";
import { state } from "#state";

const ORDER = /** @type {Phase[]} */ (Object.keys(PHASES));
/** The panes that are switched off, and the phase that targets are compared in, for any function. */
const hidden = new Set();
let compared = ORDER.length - 1;

/**
 * Steps the pane that has the focus, or else `fallback`.
 * @param {View[]} panes
 * @param {View} fallback
 * @param {number} by
 */
function step(panes, fallback, by) {
  const focused = panes.find((pane) => pane.step && pane.element.contains(document.activeElement));
  (focused ?? fallback).step?.(by);
}

/**
 * @param {FunctionDump} dump
 * @returns {View}
 */
export function stagesView(dump) {
  const panes = [sourcePane(dump), ...ORDER.map((phase) => codePane(dump, phase))];
  const grid = div(
    "grid",
    panes.map((pane) => pane.element),
  );
  const update = () => {
    const count = panes.length - hidden.size;
    grid.style.setProperty("--columns", String(count > 3 ? Math.ceil(count / 2) : Math.max(1, count)));
    for (const [index, pane] of panes.entries()) {
      pane.element.hidden = hidden.has(index);
      switches[index].setAttribute("aria-pressed", String(!hidden.has(index)));
    }
    for (const pane of panes) if (!pane.element.hidden) pane.update();
  };
  const switches = ["Source", ...Object.values(PHASES)].map((title, index) =>
    button(title, () => {
      if (!hidden.delete(index)) hidden.add(index);
      update();
    }),
  );
  const chain = switches.flatMap((it, index) => [index > 0 && span("arrow", "→"), it]);
  const element = div("view", div("toolbar", chain, span("summary", "Press a stage to hide or show it.")), grid);
  return { element, update, step: (by) => step(panes, panes[1], by) };
}

/**
 * @param {FunctionDump} dump
 * @returns {View}
 */
export function targetsView(dump) {
  const [source, grid] = [sourcePane(dump), div("grid")];
  /** @type {View[]} */
  let panes = [];
  const load = () => {
    const phase = ORDER[compared];
    panes = page.targets.map((target) => {
      const own = dumpOf(target, state.name);
      const twin = own ?? callersOf(target, state.name)[0];
      if (!twin) return absentPane(target, state.name);
      const size = linesOf(twin, phase).filter((line) => !line.heading).length;
      if (own) return codePane(own, phase, { title: `${target.name}: ${counted(size, "instruction")}` });
      const title = `${target.name}: inlined in ${titleOf(idOf(twin))}`;
      return codePane(twin, phase, { title, controls: [linkTo(target, twin)] });
    });
    grid.style.setProperty("--columns", String(panes.length));
    refill(
      grid,
      panes.map((pane) => pane.element),
    );
  };
  const update = () => {
    for (const pane of [source, ...panes]) pane.update();
  };
  const phases = menu("Stage", Object.values(PHASES), compared, (index) => {
    compared = index;
    load();
    update();
  });
  load();
  const toolbar = div("toolbar", html("label", {}, "Compare ", phases));
  const element = div("view", toolbar, div("stack", div("grid", source.element), grid));
  return { element, update, step: (by) => step(panes, panes[0], by) };
}
