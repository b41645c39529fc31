// An allocation that is wrong: the use, what it finds, and where its value was lost.

/** @import { FunctionDump } from "#data" */
/** @import { Child } from "#dom" */
/** @import { View } from "#state" */
import { intervalsPane } from "#allocation";
import { tokens } from "#code";
import { button, div, html } from "#dom";
import { chooseLine, codePane, emptyPane, linkTo, pane } from "#panes";
import { definitions, linesOf, targets } from "#program";
import { chooseValue, state } from "#state";

/** @returns {View} */
function elsewhere() {
  const links = targets.flatMap((target) =>
    target.dumps.filter((it) => it.rejection).map((it) => div("", linkTo(target, it), ` on ${target.name}`)),
  );
  return {
    element: div("view", emptyPane("Checker", "This allocation was not rejected.", links).element),
    update() {},
  };
}

/**
 * @param {FunctionDump} dump
 * @returns {View}
 */
export function rejectionView(dump) {
  if (!dump.rejection) return elsewhere();
  const { sentence, row, expected, found, overwrite, path } = dump.rejection;
  const { phase } = dump.stages[dump.stages.length - 1];
  const lines = linesOf(dump, phase);
  const faults = new Map([
    [overwrite, `overwrites ${expected}`],
    [row, expected ? `needs ${expected}` : "breaks a rule"],
  ]);
  const panes = [codePane(dump, phase, { faults }), intervalsPane(dump, "Live intervals")];
  const facts = html("dl");
  const go = (/** @type {number} */ index) => chooseLine(dump, lines[index], undefined, facts);
  const line = (/** @type {number | null} */ index) =>
    index !== null && button(tokens(dump, lines[index].text), () => go(index));
  const value = (/** @type {string} */ name) =>
    definitions(dump).has(name) ? button(name, () => chooseValue(dump, name)) : name;
  /** @type {[string, Child][]} */
  const entries = [
    [expected ? "The use" : "The step", line(row)],
    ["It needs", expected && value(expected)],
    [`${found?.[0]} holds`, found && value(found[1])],
    ["Overwritten by", line(overwrite) || (found && "Nothing: on this path the value was never put there.")],
    ["On the path", path.length > 1 && path.join(" → ")],
  ];
  for (const [name, content] of entries) if (content) facts.append(html("dt", {}, name), html("dd", {}, content));
  const verdict = pane("Checker", [], html("p", { class: "sentence" }, sentence), div("sets verdict", facts));
  const stops = [overwrite, row].filter((it) => it !== null);
  let isNew = true;
  const update = () => {
    const opens = isNew && !state.choice && row !== null;
    isNew = false;
    if (opens) return go(row);
    for (const it of panes) it.update();
  };
  const step = (/** @type {number} */ by) => stops.length > 0 && go(stops[by < 0 ? 0 : stops.length - 1]);
  const sides = [div("stack fitted", verdict, panes[0].element), panes[1].element];
  return { element: div("view", html("div", { class: "grid", style: "--columns:2" }, sides)), update, step };
}
