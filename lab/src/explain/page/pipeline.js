// The pipeline pane: a row for each instruction that was fetched, in a window that follows the choice.

/** @import { Profile } from "#costs" */
/** @import { FunctionDump, Line, Passage } from "#data" */
/** @import { View } from "#state" */
import { Diagram, FAR, KEY, NEAR, waitsOf } from "#diagram";
import { checkbox, div, figure, html, menu, most, refill, span } from "#dom";
import { List } from "#list";
import { chooseLine, pane } from "#panes";
import { linesOf } from "#program";
import { isMarked, state } from "#state";

/** How many threads have a strip above the rows. */
const STRIPS = 4;
/** The cycles that should follow an instruction that is picked to be shown. */
const AFTERMATH = 30;

/**
 * The dump and line of each instruction on the page, by address.
 * @param {Profile} profile
 */
function linesByAddress(profile) {
  const lines = (/** @type {FunctionDump} */ dump) => linesOf(dump, "assembly").map((line) => ({ dump, line }));
  return new Map(profile.target.dumps.flatMap(lines).map((it) => [profile.addressOf(it.dump, it.line), it]));
}

/**
 * A passage in which the costliest of these instructions waits for what it waits for most.
 * @param {Profile} profile
 * @param {Passage[]} passages
 * @param {(number | undefined)[]} pcs
 */
function typicalPassage(profile, passages, pcs) {
  const { run } = profile;
  const seen = new Set(passages.map(([, pc]) => pc));
  const costs = pcs.filter((pc) => seen.has(pc ?? -1)).map((pc) => ({ pc, ...profile.at([pc]) }));
  const [worst] = costs.sort((a, b) => b.total - a.total);
  const stall = worst?.cycles.indexOf(most(worst.cycles.slice(1)), 1);
  /** @type {((passage: Passage) => unknown)[]} */
  const wishes = [
    (it) =>
      waitsOf(run)
        .get(it)
        ?.some(([, , cause]) => cause === stall),
    ([, , fetched, , left]) => run.windows.some(([start, end]) => start <= fetched && left + AFTERMATH <= end),
  ];
  const visits = passages.filter(([, pc]) => pc === worst?.pc);
  const best = wishes.reduce((all, wish) => (all.some(wish) ? all.filter(wish) : all), visits);
  // The first visits pay for cold caches.
  return best.at(best.length / 2);
}

/**
 * The marked lines of assembly, or the very one that was chosen.
 * @param {FunctionDump} dump
 * @returns {Line[]}
 */
function chosenLines(dump) {
  const marked = linesOf(dump, "assembly").filter((line) => isMarked(dump, line));
  const exact = marked.filter((line) => line === state.choice?.line);
  return exact.length > 0 ? exact : marked;
}

/**
 * @param {Profile} profile
 * @param {FunctionDump} dump
 * @returns {View}
 */
export function pipelinePane(profile, dump) {
  const { run } = profile;
  const [diagram, known] = [new Diagram(run), linesByAddress(profile)];
  const threadsOf = (/** @type {Passage[]} */ all) => [...new Set(all.map(([thread]) => thread))].sort((a, b) => a - b);
  const threads = threadsOf(run.passages);
  /** @type {Passage[]} */
  let rows = [];
  /** @type {number[]} The threads that have rows. */
  let busy = [];
  const [header, note] = [div("pipeline-header"), span("summary", KEY)];
  /** @type {List} */
  const list = new List({
    label: "Pipeline",
    header,
    isMarked(index) {
      const found = known.get(rows[index][1]);
      return found?.dump === dump && isMarked(dump, found.line);
    },
    choose(index) {
      const found = known.get(rows[index][1]);
      if (found) chooseLine(found.dump, found.line, undefined, list);
    },
    drawing(first) {
      diagram.look(rows[first]?.[2] ?? 0, list.element.clientWidth);
      const from = Math.floor(Math.max(0, busy.indexOf(rows[list.cursor]?.[0])) / STRIPS) * STRIPS;
      const strip = (/** @type {number} */ it) =>
        div("row", span("label", `thread ${it} issues, or waits for`), diagram.strip(it));
      refill(header, div("row", span("label", "cycle"), diagram.ruler()), busy.slice(from, from + STRIPS).map(strip));
    },
    render(index) {
      const [thread, pc, , , , dropped] = rows[index];
      const owner = profile.functions.find((it) => it.address <= pc && pc < it.address + it.size)?.name ?? "?";
      const text = `${busy.length > 1 ? `t${thread} ` : ""}${known.get(pc)?.line.text ?? run.texts[pc]}`;
      const elsewhere = owner !== dump.name && span("rule", ` in ${owner}`);
      const label = html("span", { class: "label", title: `${pc.toString(16)} in ${owner}` }, text, elsewhere);
      return { classes: dropped ? "dropped" : "", content: [label, diagram.track(rows[index])] };
    },
  });
  const passages = (withDropped = false) => {
    const only = threads[threadMenu.selectedIndex - 1];
    return run.passages.filter((it) => (only ?? it[0]) === it[0] && (withDropped || !it[5]));
  };
  const load = () => {
    const [start, end] = run.windows[windows.selectedIndex];
    rows = passages(wrong.input.checked).filter(([, , fetched, , left]) => fetched < end && left >= start);
    busy = threadsOf(rows);
    diagram.zoom = far.input.checked ? FAR : NEAR;
    list.reset(rows.length);
  };
  /** @type {(passage: Passage | undefined, above: number) => void} */
  const show = (passage, above) => {
    if (passage) {
      windows.selectedIndex = run.windows.findIndex(([, end]) => passage[2] < end);
      load();
      list.cursor = rows.indexOf(passage);
      list.scrollTo(list.cursor - above);
    }
    list.draw();
  };
  const reload = () => {
    const top = rows[list.sight().first]?.[2] ?? 0;
    load();
    list.scrollTo(rows.findIndex(([, , fetched]) => fetched >= top));
    list.draw();
  };
  const names = run.windows.map(([start, end]) => `cycles ${figure(start)} to ${figure(end)}`);
  const windows = menu("Window", names, 0, reload);
  const threadMenu = menu("Thread", ["all threads", ...threads.map((it) => `thread ${it}`)], 0, reload);
  const [wrong, far] = [checkbox("dropped instructions", false, reload), checkbox("zoom out", false, reload)];
  const cycle = html("input", { type: "number", min: 0, placeholder: "cycle", "aria-label": "Go to cycle" });
  cycle.addEventListener("change", () => {
    const found = passages().find(([, , fetched]) => fetched >= cycle.valueAsNumber);
    show(found, 0);
  });
  const update = () => {
    const pcs = state.choice?.by === list ? [] : chosenLines(dump).map((line) => profile.addressOf(dump, line));
    const passage = typicalPassage(profile, passages(), pcs);
    const isMissed = !passage && profile.at(pcs).times > 0;
    refill(note, isMissed ? "What you chose ran outside these windows; --window picks another." : KEY);
    show(passage, 3);
  };
  const step = (/** @type {number} */ by) => {
    windows.selectedIndex = Math.max(0, Math.min(names.length - 1, windows.selectedIndex + by));
    reload();
  };
  load();
  const controls = [windows, threads.length > 1 && threadMenu, cycle, wrong.element, far.element, note];
  const element = pane("Pipeline", controls, list.element);
  element.classList.add("pipeline");
  return { element, update, step };
}
