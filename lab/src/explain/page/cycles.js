// Where the cycles of a run went: by function, source line and instruction.

/** @import { FunctionRecord } from "#data" */
/** @import { View } from "#state" */
import { costBar, legend } from "#code";
import { counted, div, figure, html, notice, span, sum } from "#dom";
import { codePane, emptyPane, sourcePane } from "#panes";
import { pipelinePane } from "#pipeline";
import { functionCosts, hasRun, page, timed } from "#program";

/** The whole run's output and functions, folded away. */
function overview() {
  const rows = functionCosts.map(({ name, total, cycles }) =>
    div("row", span("costs", span("total", figure(total)), costBar(cycles, functionCosts[0].total)), name),
  );
  const output = page.run?.output ? html("pre", {}, page.run.output) : notice("It printed nothing.");
  return html("details", {}, html("summary", {}, "Functions and output"), div("overview", div("", rows), output));
}

/**
 * @param {FunctionRecord} chosen
 * @returns {View}
 */
export function cyclesView(chosen) {
  const { run } = page;
  const record = timed?.records.find((it) => it.name === chosen.name);
  if (!run || !record) {
    const reason = run ? `${chosen.name} is not compiled for nyuzi.` : `The program did not run: ${page.unrun}.`;
    return { element: div("view", emptyPane("Cycles", reason).element), update() {} };
  }
  const own = functionCosts.find((it) => it.name === record.name);
  const share = own && Math.round((100 * own.total) / sum(functionCosts.map((it) => it.total)));
  const whole = `On nyuzi the program ${run.ending}, after ${counted(run.cycles, "cycle")} and ${counted(run.instructions, "instruction")}.`;
  const part = own
    ? `${record.name} has ${share}% of its threads' cycles:`
    : `${record.name} never ran by itself; its callers may have taken it in.`;
  const panes = [sourcePane(record, { costs: hasRun(record) }), codePane(record, "assembly", { costs: true })];
  const pipeline =
    run.passages.length > 0
      ? pipelinePane(run, record)
      : emptyPane("Pipeline", "No instruction was in the pipeline in these cycles.");
  const toolbar = div("toolbar", `${whole} ${part}`, own && legend(own.cycles), overview());
  const top = html(
    "div",
    { class: "grid", style: "--columns:2" },
    panes.map((pane) => pane.element),
  );
  const update = () => {
    for (const pane of [...panes, pipeline]) pane.update();
  };
  return { element: div("view", toolbar, div("stack even", top, pipeline.element)), update, step: pipeline.step };
}
