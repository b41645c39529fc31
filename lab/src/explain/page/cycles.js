// Where the cycles of a run went: by function, source line and instruction.

/** @import { FunctionDump, Line } from "#data" */
/** @import { View } from "#state" */
import { costBar, legend } from "#code";
import { counted, div, figure, html, notice, span, sum } from "#dom";
import { chooseLine, codePane, emptyPane, sourcePane } from "#panes";
import { pipelinePane } from "#pipeline";
import { addressOf, costOf, dumpOf, functionCosts, hasRun, linesOf, page, timed } from "#program";
import { state } from "#state";

/** The whole run's output and functions, folded away. */
function overview() {
  const rows = functionCosts.map(({ name, total, cycles }) =>
    div("row", span("costs", span("total", figure(total)), costBar(cycles, functionCosts[0].total)), name),
  );
  const output = page.run?.output ? html("pre", {}, page.run.output) : notice("It printed nothing.");
  return html("details", {}, html("summary", {}, "Functions and output"), div("overview", output, div("", rows)));
}

/**
 * @param {FunctionDump} chosen
 * @returns {View}
 */
export function cyclesView(chosen) {
  const { run } = page;
  const dump = dumpOf(timed, chosen.name);
  if (!run || !dump) {
    const reason = run ? `${chosen.name} is not compiled for nyuzi.` : `The program did not run: ${page.unrun}.`;
    return { element: div("view", emptyPane("Cycles", reason).element), update() {} };
  }
  const own = functionCosts.find((it) => it.name === dump.name);
  const share = own && Math.round((100 * own.total) / sum(functionCosts.map((it) => it.total)));
  const whole = `After ${counted(run.cycles, "cycle")} on nyuzi, the program ${run.ending}.`;
  const excuse = run.is_cut ? `Try --fast-forward ${dump.name}.` : "Its callers may have inlined it.";
  const part = own ? `${dump.name} has ${share}% of its threads' cycles:` : `${dump.name} did not run. ${excuse}`;
  const panes = [sourcePane(dump, { costs: hasRun(dump) }), codePane(dump, "assembly", { costs: true })];
  const pipeline =
    run.passages.length > 0
      ? pipelinePane(run, dump)
      : emptyPane("Pipeline", "No instruction was in the pipeline in these cycles.");
  const toolbar = div("toolbar", `${whole} ${part}`, own && legend(own.cycles), overview());
  const top = html(
    "div",
    { class: "grid", style: "--columns:2" },
    panes.map((pane) => pane.element),
  );
  let isNew = true;
  const update = () => {
    const spent = (/** @type {Line} */ line) => costOf([addressOf(dump, line)]).total;
    const line = isNew && !state.choice && own && linesOf(dump, "assembly").sort((a, b) => spent(b) - spent(a))[0];
    isNew = false;
    // With nothing chosen, it opens on the costliest instruction.
    if (line) return chooseLine(dump, line, undefined, toolbar);
    for (const pane of [...panes, pipeline]) pane.update();
  };
  return { element: div("view", toolbar, div("stack even", top, pipeline.element)), update, step: pipeline.step };
}
