// Where the cycles of a run went: by function, source line and instruction.

/** @import { Cost, Profile } from "#costs" */
/** @import { FunctionDump, Line } from "#data" */
/** @import { View } from "#state" */
import { costBar, legend } from "#code";
import { profiles, timed } from "#costs";
import { button, counted, div, figure, html, notice, span } from "#dom";
import { callersOf, idOf, titleOf } from "#functions";
import { chooseLine, codePane, emptyPane, linkTo, sourcePane } from "#panes";
import { pipelinePane } from "#pipeline";
import { linesOf, page, targetOf } from "#program";
import { show, state } from "#state";

/**
 * The whole run's output and functions, folded away.
 * @param {Profile} profile
 */
function overview({ run, target, functions, whole, unit }) {
  /** @type {(cost: Cost, text: string) => HTMLElement} */
  const row = ({ total, cycles }, text) =>
    div("row", span("costs", span("total", figure(total)), costBar(cycles, whole.total)), text);
  const titles = new Map(target.dumps.map((dump) => [dump.name, titleOf(idOf(dump))]));
  const rows = [row(whole, `${unit}s in all`), ...functions.map((it) => row(it, titles.get(it.name) ?? it.name))];
  const output = run.output ? html("pre", {}, run.output) : notice("It printed nothing.");
  return html("details", {}, html("summary", {}, "Functions and output"), div("overview", output, div("", rows)));
}

/** @param {FunctionDump} dump */
function untimed(dump) {
  const { name } = targetOf(dump);
  if (dump.rejection) return emptyPane("Cycles", "The program did not run: its register allocation was rejected.");
  if (!page.run) return emptyPane("Cycles", `The program did not run: ${page.unrun}.`);
  const way = button("Show the cycles on nyuzi", () => show({ target: timed }));
  return emptyPane("Cycles", `No cycles were counted for ${name}.`, [way]);
}

/**
 * @param {Profile} profile
 * @param {FunctionDump} dump
 */
function share({ run, target, byName, whole, unit }, dump) {
  const [own, title] = [byName.get(dump.name), titleOf(idOf(dump))];
  if (own) {
    const percent = Math.round((100 * own.total) / whole.total);
    const part = `${title} took ${counted(own.total, unit)}, ${percent}% of the program's:`;
    return [html("b", {}, part), ...legend(own.cycles)];
  }
  const callers = callersOf(target, idOf(dump)).filter((it) => byName.has(it.name));
  const excuse = run.is_cut ? `Try --fast-forward ${dump.name}.` : callers.length > 0 ? "Its lines ran elsewhere." : "";
  return [`${title} did not run. ${excuse}`, ...callers.map((it) => linkTo(target, it))];
}

/**
 * @param {FunctionDump} dump
 * @returns {View}
 */
export function cyclesView(dump) {
  const profile = profiles.get(targetOf(dump));
  if (!profile) return { element: div("view", untimed(dump).element), update() {} };
  const { run, whole } = profile;
  const threads = whole.total > run.cycles ? ` Its threads together spent ${counted(whole.total, profile.unit)}.` : "";
  const ending = `After ${counted(run.cycles, "cycle")}, the program ${run.ending}.${threads}`;
  const panes = [sourcePane(dump, { costs: true }), codePane(dump, "assembly", { costs: true })];
  const pipeline =
    run.passages.length > 0
      ? pipelinePane(profile, dump)
      : emptyPane("Pipeline", "No instruction was in the pipeline in these cycles.");
  const toolbars = [div("toolbar summary", ending, overview(profile)), div("toolbar share", share(profile, dump))];
  const top = html(
    "div",
    { class: "grid", style: "--columns:2" },
    panes.map((pane) => pane.element),
  );
  let isNew = profile.byName.has(dump.name);
  const update = () => {
    const spent = (/** @type {Line} */ line) => profile.of(dump, [line]).total;
    const line = isNew && !state.choice && linesOf(dump, "assembly").sort((a, b) => spent(b) - spent(a))[0];
    isNew = false;
    // With nothing chosen, it opens on the costliest instruction.
    if (line) return chooseLine(dump, line, undefined, top);
    for (const pane of [...panes, pipeline]) pane.update();
  };
  return { element: div("view", toolbars, div("stack even", top, pipeline.element)), update, step: pipeline.step };
}
