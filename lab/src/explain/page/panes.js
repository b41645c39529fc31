// The panes that show source, or a function in one phase.

/** @import { Cost, Profile } from "#costs" */
/** @import { FunctionDump, Line, Phase, Target } from "#data" */
/** @import { Child } from "#dom" */
/** @import { View } from "#state" */
import { bits, costBar, LONGEST_LINE, tokens } from "#code";
import { chargedLines, chargedTo, profileOf } from "#costs";
import { button, checkbox, div, figure, html, menu, most, notice, refill, span, sum } from "#dom";
import { absence, callersOf, idOf, titleOf } from "#functions";
import { List } from "#list";
import { keysOf, lineKey, linesAt, linesOf, listingAt, page, placesByLine, targetOf } from "#program";
import { choose, chooseValue, isMarked, isSourceMarked, show, state } from "#state";

/** @type {Record<Phase, string>} */
export const PHASES = {
  ir: "IR",
  legal: "Legal IR",
  selected: "Selected",
  allocated: "Allocated",
  assembly: "Assembly",
};

/** The widths of a row's number, and of its costs, in characters. */
const GUTTER = 6;
const COSTS = 34;

/**
 * @param {string} title
 * @param {Child[]} controls
 * @param {Child[]} content
 */
export function pane(title, controls, ...content) {
  const header = html("header", {}, html("h2", {}, title), controls);
  return html("section", { class: "pane", "aria-label": title }, header, content);
}

/**
 * A view that only says why it is empty.
 * @param {string} title
 * @param {string} reason
 * @param {HTMLElement[]} ways Buttons that lead on.
 * @returns {View}
 */
export function emptyPane(title, reason, ways = []) {
  return { element: pane(title, [], notice(reason), ways.length > 0 && div("notice joined", ways)), update() {} };
}

/**
 * @param {Target} target
 * @param {FunctionDump} dump
 */
export function linkTo(target, dump) {
  return button(`Go to ${titleOf(idOf(dump))}`, () => show({ target, name: idOf(dump) }));
}

/**
 * Says why a target lacks a function, and leads to those that have inlined it.
 * @param {Target} target
 * @param {string} id
 */
export function absentPane(target, id) {
  const others = [...new Set([...callersOf(target, id), ...target.dumps.filter((it) => it.rejection)])];
  const links = others.map((dump) => linkTo(target, dump));
  return emptyPane(target.name, absence(target, id), links);
}

/**
 * @param {FunctionDump} dump
 * @param {Line} line
 * @param {string | undefined} value
 * @param {object} by
 */
export function chooseLine(dump, line, value, by) {
  if (value) chooseValue(dump, value, { by });
  else choose({ dump, places: line.places ?? [], line, by });
}

/**
 * @param {Cost | undefined} cost
 * @param {number} scale
 */
function costColumns(cost, scale) {
  if (!cost?.total) return span("costs");
  const { times, cycles, total } = cost;
  return span("costs", span("count", `${figure(times)}×`), span("total", figure(total)), costBar(cycles, scale));
}

/**
 * The heads of the columns, the function's total, and what part of it the rows lack.
 * @param {Profile} profile
 * @param {FunctionDump} dump
 * @param {number} shown The sum of the rows.
 * @param {string} elsewhere
 */
function costHeader(profile, dump, shown, elsewhere) {
  const total = profile.byName.get(dump.name)?.total ?? 0;
  /** @type {(classes: string, count: Child, cycles: string, text: string) => HTMLElement} */
  const row = (classes, count, cycles, text) =>
    div(`row ${classes}`, span("gutter"), span("costs", span("count", count), span("total", cycles)), text);
  const title =
    "How often its most frequent instruction ran. An unrolled or vectorised loop does several trips at once.";
  return [
    row("", html("span", { title }, "times"), `${profile.unit}s`, ""),
    row("whole", "", figure(total), `all of ${titleOf(idOf(dump))}`),
    total > shown && row("rest", "", figure(total - shown), elsewhere),
  ];
}

/**
 * @param {FunctionDump} dump
 * @param {{ costs?: boolean }} options
 * @returns {View}
 */
export function sourcePane(dump, options = {}) {
  if (page.sources.length === 0) return emptyPane("Source", "The page has no source.");
  const own = placesByLine(dump);
  const profile = options.costs ? profileOf(dump) : undefined;
  const costs =
    profile && new Map([...chargedLines(dump).keys()].map((it) => [it, profile.of(dump, chargedTo(dump, it))]));
  const header = costs && div("columns");
  const scale = most([...(costs?.values() ?? [])].map((cost) => cost.total));
  // With debug information, the source behind the IR comes first.
  const starts = linesAt(dump, 0).flatMap(({ places }) =>
    places ? keysOf(dump, dump.places[places[0]]).reverse() : [],
  );
  const shown = starts.map((key) => key.split(":").map(Number)).filter(([it, line]) => it >= 0 && line > 0);
  let source = shown[0]?.[0] ?? 0;
  let isNew = true;
  const key = (/** @type {number} */ index) => lineKey(source, index + 1);
  const list = new List({
    label: "Source",
    header,
    isMarked: (index) => isSourceMarked(dump, key(index)),
    render(index) {
      const [text, isOwn] = [page.sources[source].lines[index], own.has(key(index))];
      const cost = costs && costColumns(costs.get(key(index)), scale);
      const code = span("text", isOwn ? tokens(dump, text) : text.slice(0, LONGEST_LINE));
      return { classes: isOwn ? "" : "foreign", content: [span("gutter", String(index + 1)), cost, code] };
    },
    choose(index, value) {
      const owner = [dump, ...targetOf(dump).dumps].find((it) => placesByLine(it).has(key(index))) ?? dump;
      const places = placesByLine(owner).get(key(index)) ?? [];
      if (value) chooseValue(owner, value, { by: list });
      else choose({ dump: owner, places, source: key(index), by: list });
    },
  });
  const load = () => {
    const { lines } = page.sources[source];
    const width = Math.min(LONGEST_LINE, most(lines.map((line) => line.length)));
    list.reset(lines.length, `${GUTTER + (costs ? COSTS : 0) + width + 2}ch`);
    if (profile && header) {
      const spent = sum(lines.map((_, index) => costs?.get(key(index))?.total ?? 0));
      refill(header, costHeader(profile, dump, spent, "of them outside this file"));
    }
    isNew = true;
  };
  const update = () => {
    const start = shown.find(([it]) => it === source)?.[1] ?? 1;
    if (isNew) list.scrollTo(start - 4);
    isNew = false;
    list.update(state.choice?.by);
  };
  const names = page.sources.map((it) => it.name);
  const files = menu("File", names, source, (index) => {
    source = index;
    load();
    update();
  });
  load();
  return { element: pane("Source", [names.length > 1 ? files : span("summary", names[0])], list.element), update };
}

/** @typedef {{ line: Line, sign: "" | "added" | "removed" }} Row */

/**
 * @param {FunctionDump} dump
 * @param {number} stage
 * @param {boolean} diff
 */
function rowsAt(dump, stage, diff) {
  const [before, after] = [linesAt(dump, stage - 1), linesAt(dump, stage)];
  const hunks = (diff && dump.stages[stage].listing?.hunks) || [];
  /** @type {(lines: Line[], sign: Row["sign"]) => Row[]} */
  const signed = (lines, sign) => lines.map((line) => ({ line, sign }));
  const changes = hunks.flatMap(([oldStart, oldEnd, start, end], index) => [
    ...signed(after.slice(hunks[index - 1]?.[3] ?? 0, start), ""),
    ...signed(before.slice(oldStart, oldEnd), "removed"),
    ...signed(after.slice(start, end), "added"),
  ]);
  return changes.concat(signed(after.slice(hunks.at(-1)?.[3] ?? 0), ""));
}

/**
 * The controls that go from pass to pass.
 * @param {FunctionDump} dump
 * @param {Phase[]} phases
 * @param {(stage: number) => void} go
 */
export function passControls(dump, phases, go) {
  const all = [...dump.stages.keys()].filter((index) => phases.includes(dump.stages[index].phase));
  const changed = all.filter((index) => dump.stages[index].listing || index === all[0]);
  const names = all.map((index) => {
    const { name, listing } = dump.stages[index];
    return `${index + 1}. ${name}${listing ? "" : " (no change)"}`;
  });
  // The optimiser is best read from its start, and the others at their end.
  const initial = phases.at(-1) === "ir" ? all[0] : changed[changed.length - 1];
  const passes = menu("Pass", names, all.indexOf(initial), (index) => go(all[index]));
  const step = (/** @type {number} */ by) => {
    const at = all[passes.selectedIndex];
    const next = by > 0 ? changed.find((it) => it > at) : changed.findLast((it) => it < at);
    if (next === undefined) return;
    passes.selectedIndex = all.indexOf(next);
    go(next);
  };
  const elements = [
    button("‹", () => step(-1), { "aria-label": "Previous pass" }),
    passes,
    button("›", () => step(1), { "aria-label": "Next pass" }),
  ];
  return { elements: all.length > 1 ? elements : [], initial, step };
}

/**
 * @param {FunctionDump} dump
 * @param {Phase} phase
 * @param {object} options
 * @param {string} [options.title]
 * @param {boolean} [options.costs]
 * @param {Child[]} [options.controls]
 * @param {Map<number | null, string>} [options.faults] What is wrong with some rows.
 * @returns {View}
 */
export function codePane(dump, phase, options = {}) {
  const title = options.title ?? PHASES[phase];
  if (!dump.stages.some((it) => it.phase === phase)) return emptyPane(title, "The allocation was rejected.");
  const costs = phase === "assembly" && options.costs ? profileOf(dump) : undefined;
  const lineCost = (/** @type {Line} */ line) => costs?.of(dump, [line]);
  const totals = costs ? linesOf(dump, phase).map((line) => lineCost(line)?.total ?? 0) : [];
  const scale = most(totals);
  /** @type {Row[]} */
  let rows = [];
  let column = 0;
  const list = new List({
    label: title,
    header: costs && div("columns", costHeader(costs, dump, sum(totals), "of them in inline assembly")),
    isMarked: (index) => isMarked(dump, rows[index].line),
    choose: (index, value) => chooseLine(dump, rows[index].line, value, list),
    render(index) {
      const { line, sign } = rows[index];
      const gutter = { "": line.offset?.toString(16), added: "+", removed: "−" }[sign];
      const text = phase === "assembly" ? line.text : tokens(dump, line.text);
      const note = phase === "allocated" ? undefined : (line.rule ?? line.block);
      const fault = options.faults?.get(index);
      const role = fault ?? line.role;
      const content = [
        span(phase === "assembly" ? "gutter" : "gutter sign", gutter),
        costs && costColumns(lineCost(line), scale),
        html("span", { class: "text", style: `min-width:${column}ch` }, text),
        encodings.input.checked && line.fields && bits(line.fields),
        role ? span("note role", role) : note && span("note rule", note),
      ];
      return {
        classes: `${fault ? "fault" : sign} ${line.heading ? "heading" : "indented"} ${line === state.choice?.line ? "exact" : ""}`,
        content,
      };
    },
  });
  const [summary, remarks] = [div("summary"), div("remarks")];
  const load = () => {
    rows = rowsAt(dump, stage, diff.input.checked);
    const lengths = rows.map((row) => Math.min(LONGEST_LINE, row.line.text.length)).sort((a, b) => a - b);
    column = Math.min(40, lengths[Math.floor(lengths.length * 0.85)] ?? 0) + 3;
    const extra = (costs ? COSTS : 0) + (encodings.input.checked ? 64 : 0) + (rows.some((it) => it.line.rule) ? 24 : 4);
    list.reset(rows.length, `${GUTTER + most(lengths) + extra}ch`);
    const { name, summary: text, remarks: said } = dump.stages[stage];
    refill(summary, html("b", {}, name), ` ${text}`);
    summary.title = text;
    refill(
      remarks,
      said.map(([place, text]) => button(text, () => choose({ dump, places: place === null ? [] : [place] }))),
    );
  };
  const reload = () => {
    load();
    list.update(undefined);
    if (list.cursor < 0) list.reveal(rows.findIndex((row) => row.sign));
  };
  const passes = passControls(dump, [phase], (next) => {
    stage = next;
    // Whoever steps through passes wants to see what each did, unless they have said otherwise.
    diff.input.checked ||= !isDiffChosen;
    reload();
  });
  let [stage, isDiffChosen] = [passes.initial, false];
  const diff = checkbox("diff", false, () => {
    isDiffChosen = true;
    reload();
  });
  const encodings = checkbox("bits", false, reload);
  const hasFields = phase === "assembly" && listingAt(dump, stage).lines.some((id) => dump.lines[id].fields);
  // Faults are given by their rows in the last listing.
  const steppers = passes.elements.length > 0 && !options.faults ? [...passes.elements, diff.element] : [];
  const controls = [...steppers, hasFields && encodings.element, ...(options.controls ?? [])];
  load();
  const element = pane(title, controls, !costs && summary, list.element, remarks);
  return { element, update: () => list.update(state.choice?.by), step: options.faults ? undefined : passes.step };
}
