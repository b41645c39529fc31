// Live intervals beside the code, and the allocator's decisions one by one.

/** @import { FunctionDump, Occupant } from "#data" */
/** @import { Child } from "#dom" */
/** @import { View } from "#state" */
import { Chart } from "#chart";
import { register, tokens } from "#code";
import { finalHomes, homesAfter, setsBefore } from "#decisions";
import { button, counted, div, html, most, refill, span, svg } from "#dom";
import { List } from "#list";
import { chooseLine, pane } from "#panes";
import { linesOf } from "#program";
import { chooseValue, isMarked, state } from "#state";

/** The statistics that count what allocation adds, and what they count. */
export const ADDED = {
  spills: "spill",
  reloads: "reload",
  moves: "move",
  rematerializations: "recomputation",
  emergency_saves: "emergency save",
};

/** @param {FunctionDump} dump */
function outcome({ statistics, allocation, rejection }) {
  if (rejection) return `The result is rejected. ${rejection.sentence}`;
  const counts = Object.entries(ADDED).map(([key, noun]) => counted(statistics[key], noun));
  const isFree = allocation.classes.every((it) => !it.registers);
  const silence = isFree
    ? " This target has as many registers as it likes, so nothing is decided; try --regs."
    : " This allocator tells no decisions.";
  return `The result has ${counts.join(", ")}.${allocation.steps.length > 0 ? "" : silence}`;
}

/**
 * @param {FunctionDump} dump
 * @param {number} index
 */
function sets(dump, index) {
  const { values, registers, classes } = dump.allocation;
  const { active, inactive, point, class: own } = setsBefore(dump.allocation, index);
  const chip = (/** @type {Occupant} */ [value, held]) =>
    button([values[value].name, " ", register(dump, registers[held])], () => chooseValue(dump, values[value].name));
  const taken = new Set([...active, ...inactive].map(([, held]) => held));
  const free = (classes[own].registers ?? []).filter((it) => !taken.has(it));
  /** @type {[string, string, Child[]][]} */
  const rows = [
    ["Active", "Live here, in a register", active.map(chip)],
    ["Inactive", "In a lifetime hole, with a register for later", inactive.map(chip)],
    [
      "Unheld",
      "No value has these, but a call or a fixed operand may take one",
      free.map((it) => register(dump, registers[it])),
    ],
  ];
  const entries = rows.flatMap(([name, title, content]) => [
    html("dt", { title }, name),
    html("dd", { "aria-label": name }, content.length > 0 ? content : "none"),
  ]);
  const heading = `${classes[own].name} registers at instruction ${Math.floor(point / 3)}, before this step`;
  const weighs = /weighs? .*\d\.\d/.test(dump.allocation.steps[index].sentence);
  const hint = "A weight is what going without a register would cost, over the distance to the next use.";
  return [weighs && html("p", { class: "summary" }, hint), div("summary", heading), html("dl", {}, entries)];
}

/** What the chart's shapes mean. */
function key() {
  const shapes = [
    ["held", "in a register"],
    ["memory", "spilled"],
    ["recomputed", "recomputed"],
    ["pending", "undecided"],
  ];
  /** @type {(shape: SVGElement, text: string) => HTMLElement} */
  const entry = (shape, text) => span("key", svg("svg", { class: "chart", width: 12, height: 12 }, shape), text);
  return [
    ...shapes.map(([name, text]) => entry(svg("rect", { class: name, x: 1, y: 1, width: 10, height: 10 }), text)),
    entry(svg("line", { class: "cut", x2: 12, y1: 6, y2: 6 }), "split"),
    entry(svg("circle", { class: "use", cx: 6, cy: 6, r: 3 }), "use or definition"),
  ];
}

/**
 * @param {FunctionDump} dump
 * @param {Chart} chart
 */
function codeList(dump, chart) {
  const { lines } = chart;
  const numbers = new Map(chart.rows.map((row, inst) => [row, inst]));
  /** @type {List} */
  const list = new List({
    label: "Live intervals",
    header: div("chart-header", chart.header),
    isMarked: (row) => isMarked(dump, lines[row]),
    choose: (row, value) => chooseLine(dump, lines[row], value, list),
    drawing: (first, end) => chart.draw(first, end),
    render(row) {
      const content = [span("gutter", String(numbers.get(row) ?? "")), span("text", tokens(dump, lines[row].text))];
      return { classes: lines[row].heading ? "heading" : "indented", content: [span("pinned", content)] };
    },
  });
  const width = `${Math.min(40, most(lines.map((line) => line.text.length))) + 9}ch`;
  list.element.style.setProperty("--code", width);
  list.body.prepend(div("chart-body", chart.body));
  list.reset(lines.length, `calc(${width} + ${chart.width}px)`);
  return list;
}

/**
 * The intervals as the allocator left them.
 * @param {FunctionDump} dump
 * @param {string} title
 * @returns {View}
 */
export function intervalsPane(dump, title) {
  const chart = new Chart(dump, linesOf(dump, "selected"));
  const code = codeList(dump, chart);
  return { element: pane(title, key(), code.element), update: () => follow(code, chart) };
}

/**
 * @param {List} code
 * @param {Chart} chart
 */
function follow(code, chart) {
  code.update(state.choice?.by === chart ? code : state.choice?.by);
  chart.reveal(code.element, state.choice?.value);
}

/**
 * @param {FunctionDump} dump
 * @returns {View}
 */
export function allocationView(dump) {
  const { steps, values } = dump.allocation;
  const chart = new Chart(dump, linesOf(dump, "selected"));
  const code = codeList(dump, chart);
  /** The step that is shown; one past the last is the result. */
  let at = steps.length;
  const history = new List({
    label: "Decisions",
    isMarked: (index) => index === at,
    choose: (index) => go(index),
    render(index) {
      const { verb, sentence, value } = steps[index];
      const isChosen = value !== null && values[value].name === state.choice?.value;
      const content = [
        span("gutter", String(index + 1)),
        span(`verb ${verb}`, verb),
        span(isChosen ? "chosen" : "", sentence),
      ];
      return { classes: index > at ? "foreign" : "", content };
    },
  });
  history.reset(steps.length, `${most(steps.map((step) => step.sentence.length)) + 18}ch`);
  const slider = html("input", { type: "range", min: 0, max: steps.length, "aria-label": "Step" });
  slider.addEventListener("input", () => go(slider.valueAsNumber));
  const [counter, occupants] = [span("summary"), div("sets")];
  const sentence = html("p", { class: "sentence", "aria-live": "polite" });
  const go = (/** @type {number} */ index) => {
    at = Math.max(0, Math.min(steps.length, index));
    const step = steps.at(at);
    slider.valueAsNumber = at;
    refill(counter, step ? `step ${at + 1} of ${steps.length}` : `after ${counted(steps.length, "step")}`);
    refill(sentence, step?.sentence ?? outcome(dump));
    refill(occupants, step && sets(dump, at));
    chart.homes = step ? homesAfter(dump.allocation, at + 1) : finalHomes;
    chart.focus = step && { point: step.point, value: values[step.value ?? -1] };
    code.reveal(step ? chart.rows[Math.floor(step.point / 3)] : -1);
    chart.reveal(code.element, chart.focus?.value?.name);
    history.cursor = step ? at : -1;
    history.reveal(history.cursor);
  };
  // From the result, forward starts over.
  const step = (/** @type {number} */ by) => go(at === steps.length && by > 0 ? 0 : at + by);
  const controls = [
    button("«", () => go(0), { "aria-label": "First step" }),
    button("‹", () => step(-1), { "aria-label": "Previous step" }),
    button("›", () => step(1), { "aria-label": "Next step" }),
    button("»", () => go(steps.length), { "aria-label": "Result" }),
  ];
  go(at);
  const decisions = pane(
    "Allocator",
    steps.length > 0 ? [...controls, slider, counter] : [],
    sentence,
    occupants,
    history.element,
  );
  const update = () => {
    follow(code, chart);
    history.draw();
  };
  return { element: div("view beside wide", pane("Live intervals", key(), code.element), decisions), update, step };
}
