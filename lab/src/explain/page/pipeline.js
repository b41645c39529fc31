// The pipeline diagram: a row for each instruction that was fetched, and a column for each cycle.

/** @import { FunctionRecord, Passage, Run, Spell } from "#data" */
/** @import { View } from "#state" */
import { causeClass } from "#code";
import { checkbox, div, figure, html, menu, most, refill, span } from "#dom";
import { List } from "#list";
import { chooseLine, pane } from "#panes";
import { addressOf, addTo, costOf, functionCosts, linesOf, timed } from "#program";
import { isMarked, state } from "#state";

const [WIDE_CYCLE, NARROW_CYCLE] = [18, 5];
/** No screen is wider, in pixels. */
const WIDEST = 4000;
const KEY = "F fetch, D decode, · queued, I issue, O operands, X execute, W write back, × dropped";

/**
 * The waits of each passage: those before its issue, and the refill after a branch.
 * @param {Run} run
 */
function waitsOf({ passages, spells }) {
  const issues = new Map(passages.flatMap((it) => it[3].map((cycle) => [`${it[0]}:${cycle}`, it])));
  /** @type {Map<number, { previous?: Passage, since: Spell[] }>} */
  const threads = new Map();
  /** @type {Map<Passage, Spell[]>} */
  const waits = new Map();
  for (const spell of spells) {
    const [thread, , cause, start] = spell;
    const { previous, since } = threads.get(thread) ?? { since: [] };
    if (cause > 0) {
      threads.set(thread, { previous, since: [...since, spell] });
      continue;
    }
    const next = issues.get(`${thread}:${start}`);
    for (const wait of since) {
      const owner = [next, previous].find((it) => it?.[1] === wait[1]);
      if (owner) addTo(waits, owner, wait);
    }
    threads.set(thread, { previous: next, since: [] });
  }
  return waits;
}

/**
 * The letter of each cycle of a passage.
 * @param {Passage} passage
 * @param {number} cycle
 */
function letter([, , fetched, issued, left, dropped], cycle) {
  const issue = issued.findLast((it) => it <= cycle);
  if (cycle === left) return dropped ? "×" : "W";
  if (issue === undefined) return ["F", "D"][cycle - fetched] ?? "·";
  return ["I", "O"][cycle - issue] ?? "X";
}

/** The record and line of each instruction on the page, by address. */
function linesByAddress() {
  const all = (timed?.records ?? []).flatMap((record) => linesOf(record, "assembly").map((line) => ({ record, line })));
  return new Map(all.map((it) => [addressOf(it.record, it.line), it]));
}

/**
 * @param {Run} run
 * @param {FunctionRecord} record
 * @returns {View}
 */
export function pipelinePane(run, record) {
  const [waits, known] = [waitsOf(run), linesByAddress()];
  const threads = [...new Set(run.passages.map(([thread]) => thread))].sort((a, b) => a - b);
  /** @type {Passage[]} */
  let rows = [];
  /** The cycle at the left edge, which follows the first row in sight. */
  let origin = 0;
  const width = () => (narrow.input.checked ? NARROW_CYCLE : WIDE_CYCLE);
  const horizon = () => origin + Math.ceil(Math.min(WIDEST, list.element.clientWidth) / width());
  /** @type {(classes: string, start: number, end: number, text: string, title?: string) => HTMLElement | false} */
  const cell = (classes, start, end, text, title) => {
    const [from, to] = [Math.max(start, origin), Math.min(end, horizon())];
    const style = `left:${(from - origin) * width()}px;width:${(to - from) * width()}px`;
    return from < to && html("span", { class: classes, style, title }, text);
  };
  const spellCell = (/** @type {Spell} */ [, , cause, start, end], named = false) => {
    const [name, meaning] = run.causes[cause];
    const fits = named && cause > 0 && (end - start) * width() > 7 * name.length;
    return cell(causeClass(cause), start, end, fits ? name : "", `${end - start} from cycle ${start}: ${meaning}`);
  };
  const header = div("pipeline-header");
  /** @type {List} */
  const list = new List({
    label: "Pipeline",
    header,
    isMarked(index) {
      const found = known.get(rows[index][1]);
      return !!found && found.record.name === state.name && isMarked(found.record, found.line);
    },
    choose(index) {
      const found = known.get(rows[index][1]);
      if (found) chooseLine(found.record, found.line, undefined, list);
    },
    drawing(first) {
      origin = rows[first]?.[2] ?? 0;
      const [every, end] = [narrow.input.checked ? 20 : 5, horizon()];
      const ticks = Array.from(
        { length: (end - origin) / every },
        (_, index) => (Math.ceil(origin / every) + index) * every,
      );
      const strip = (/** @type {number} */ thread) => {
        const spells = run.spells.filter((it) => it[0] === thread && it[4] > origin && it[3] < end);
        return div(
          "row",
          span("label", `thread ${thread} issues, or waits for`),
          span(
            "track",
            spells.map((it) => spellCell(it, true)),
          ),
        );
      };
      const ruler = div(
        "row",
        span("label", "cycle"),
        span(
          "track",
          ticks.map((it) => cell("tick", it, it + every, String(it))),
        ),
      );
      refill(header, ruler, shownThreads().slice(0, 8).map(strip));
    },
    render(index) {
      const passage = rows[index];
      const [thread, pc, fetched, , left, dropped] = passage;
      const from = Math.max(fetched, origin);
      const stages = Array.from({ length: Math.min(left + 1, horizon()) - from }, (_, offset) => {
        const text = letter(passage, from + offset);
        return cell(
          text === "·" ? "queued" : `stage ${text}`,
          from + offset,
          from + offset + 1,
          narrow.input.checked ? "" : text,
        );
      });
      const owner = functionCosts.find((it) => it.address <= pc && pc < it.address + it.size)?.name ?? "";
      const text = `${threads.length > 1 ? `t${thread} ` : ""}${known.get(pc)?.line.text ?? run.texts[pc]}`;
      const label = html(
        "span",
        { class: "label", title: `${owner} ${pc.toString(16)}` },
        text,
        owner !== record.name && span("rule", ` in ${owner}`),
      );
      const track = span(
        "track",
        (waits.get(passage) ?? []).map((it) => spellCell(it)),
        stages,
      );
      return { classes: dropped ? "dropped" : "", content: [label, track] };
    },
  });
  const shownThreads = () => threads.filter((_, index) => [0, index + 1].includes(threadMenu.selectedIndex));
  const load = () => {
    const [[start, end], shown] = [run.windows[windows.selectedIndex], shownThreads()];
    rows = run.passages.filter(
      ([thread, , fetched, , left, dropped]) =>
        shown.includes(thread) && fetched < end && left >= start && (wrong.input.checked || !dropped),
    );
    list.reset(rows.length);
    Object.assign(cycle, { min: start, max: end - 1, placeholder: start });
  };
  /** @param {Passage} passage */
  const show = (passage) => {
    windows.selectedIndex = run.windows.findIndex(([, end]) => passage[2] < end);
    load();
    list.cursor = rows.indexOf(passage);
    list.scrollTo(list.cursor - 3);
  };
  const reload = () => {
    const top = rows[list.sight().first]?.[2] ?? 0;
    load();
    list.scrollTo(top < run.windows[windows.selectedIndex][1] ? rows.findIndex((it) => it[2] >= top) : 0);
    list.draw();
  };
  const names = run.windows.map(([start, end]) => `cycles ${figure(start)} to ${figure(end)}`);
  const windows = menu("Window", names, 0, reload);
  const threadMenu = menu("Thread", ["all threads", ...threads.map((it) => `thread ${it}`)], 0, reload);
  const [wrong, narrow] = [checkbox("dropped instructions", false, reload), checkbox("zoom out", false, reload)];
  const cycle = html("input", { type: "number", "aria-label": "Go to cycle" });
  cycle.addEventListener("change", () => {
    const passage = run.passages.find((it) => it[2] >= cycle.valueAsNumber && !it[5] && shownThreads().includes(it[0]));
    if (passage) show(passage);
    list.scrollTo(list.cursor);
    list.draw();
  });
  const note = span("summary");
  let isNew = true;
  const update = () => {
    const lines = linesOf(record, "assembly");
    const exact = lines.filter((line) => line === state.choice?.line);
    const marked = exact.length > 0 ? exact : lines.filter((line) => isMarked(record, line));
    const wanted = state.choice?.by === list && !isNew ? [] : marked.length === 0 && isNew ? lines : marked;
    const pcs = wanted.map((line) => addressOf(record, line)).filter((pc) => costOf([pc]).count > 0);
    const visitsOf = (/** @type {number | undefined} */ pc) =>
      run.passages.filter((it) => it[1] === pc && !it[5] && shownThreads().includes(it[0]));
    const worst = pcs.sort((a, b) => costOf([b]).total - costOf([a]).total).find((pc) => visitsOf(pc).length > 0);
    const visits = visitsOf(worst);
    const { cycles } = costOf([worst]);
    const stall = cycles.indexOf(most(cycles.slice(1)), 1);
    const stalled = visits.filter((visit) => waits.get(visit)?.some(([, , cause]) => cause === stall));
    // The first visits pay for cold caches.
    const typical = (stalled.length > 0 ? stalled : visits).find((_, index, all) => index === all.length >> 1);
    if (typical) show(typical);
    refill(
      note,
      pcs.length > 0 && visits.length === 0 ? "What you chose ran outside these windows; --window picks another." : KEY,
    );
    isNew = false;
    list.draw();
  };
  const step = (/** @type {number} */ by) => {
    windows.selectedIndex = Math.max(0, Math.min(names.length - 1, windows.selectedIndex + by));
    reload();
  };
  load();
  const controls = [
    windows,
    threads.length > 1 && threadMenu,
    html("label", {}, "go to ", cycle),
    wrong.element,
    narrow.element,
    note,
  ];
  const element = pane("Pipeline", controls, list.element);
  element.classList.add("pipeline");
  return { element, update, step };
}
