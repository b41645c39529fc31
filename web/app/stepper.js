// The Step tab: the code around the next instruction, one thread's registers, and memory.

/** @import { Move, Reply, Size, Snapshot } from "./protocol.js" */
import { button, div, html, refill, span } from "../../lab/src/explain/page/dom.js";
import { counted, describe, Terminal } from "./terminal.js";

/** @type {[to: Exclude<Move["to"], "line" | "moment">, label: string, title: string, key: string][]} */
const MOVES = [
  ["start", "⇤ Start", "Back to the start (Home)", "Home"],
  ["previousLine", "↑ Line", "Back a line (↑)", "ArrowUp"],
  ["previousInstruction", "← Instruction", "Back an instruction (←)", "ArrowLeft"],
  ["nextInstruction", "Instruction →", "Next instruction (→)", "ArrowRight"],
  ["nextLine", "Line ↓", "Next line (↓)", "ArrowDown"],
  ["end", "End ⇥", "On to the end (End)", "End"],
];

const ALIASES = /** @type {Record<number, string>} */ ({ 28: "gp", 29: "fp", 30: "sp", 31: "ra" });
const WORDS_A_ROW = 4;

const hex = (/** @type {number} */ word) => word.toString(16).padStart(8, "0");

/** @type {Record<string, (word: number) => string>} */
const FORMATS = {
  decimal: (word) => String(word | 0),
  hex,
  float: (word) => String(Number(new Float32Array(Uint32Array.of(word).buffer)[0].toPrecision(6))),
};

/** @type {(title: string, content: HTMLElement, ...tools: HTMLElement[]) => HTMLElement} */
const pane = (title, content, ...tools) =>
  html("section", { class: `pane ${title.toLowerCase()}` }, html("header", {}, html("h2", {}, title), tools), content);

const scrolling = (/** @type {string} */ label) =>
  html("div", { class: "scrolling", tabindex: 0, role: "group", "aria-label": label });

export class Stepper {
  #code = scrolling("Code");
  #scalars = scrolling("Scalar registers");
  #vectors = scrolling("Vector registers");
  #memory = scrolling("Memory");
  #terminal = new Terminal();
  #where = html("p", { class: "where", role: "status" });
  #threads = html("select", { "aria-label": "Thread" });
  #format = html(
    "select",
    { "aria-label": "Number format" },
    Object.keys(FORMATS).map((it) => html("option", {}, it)),
  );
  #address = html("input", { "aria-label": "Address", placeholder: "latest access", list: "variables", size: 13 });
  #variables = html("datalist", { id: "variables" });
  /** @type {Snapshot | undefined} */
  #now;
  /**
   * What was shown before the last move, against which changes are marked.
   * @type {Snapshot | undefined}
   */
  #before;

  /**
   * @param {HTMLElement} element
   * @param {(move: Move, thread?: string) => void} go
   * @param {() => number} cursorLine
   */
  constructor(element, go, cursorLine) {
    const buttons = MOVES.map(([to, label, title]) => button(label, () => go({ to }), { "aria-label": title }));
    const toCursor = () => go({ to: "line", line: cursorLine() });
    buttons.push(button("To cursor", toCursor, { title: "On to the line that the editor's cursor is on" }));
    const output = div("printed", this.#terminal.output, this.#terminal.display);
    element.append(
      div("toolbar", buttons, this.#threads, this.#format, this.#where),
      div(
        "machine",
        pane("Code", this.#code),
        pane("Scalars", this.#scalars),
        pane("Vectors", this.#vectors),
        pane("Memory", this.#memory, this.#address, this.#variables),
        pane("Output", output),
      ),
    );
    element.addEventListener("keydown", (event) => {
      const to = MOVES.find((it) => it[3] === event.key)?.[0];
      const { target } = event;
      const isOurs = target === element || target === this.#code || target instanceof HTMLButtonElement;
      if (!to || !isOurs || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      go({ to });
    });
    this.#threads.addEventListener("change", () => go({ to: "here" }, this.#threads.value));
    this.#address.addEventListener("change", () => go({ to: "here" }));
    this.#format.addEventListener("change", () => this.#draw());
  }

  /** The memory that the user has asked for: a variable, a register's value, or a number. */
  get address() {
    const text = this.#address.value.trim();
    const register = this.#now?.scalars.find((_, index) => text === `s${index}` || text === ALIASES[index]);
    const variable = this.#now?.variables.find(([name]) => name === text)?.[1];
    const number = /^(0x[\da-f]{1,8}|\d{1,9})$/i.test(text) ? Number(text) : undefined;
    const address = variable ?? register ?? number ?? null;
    const isWrong = text && address === null;
    this.#address.setCustomValidity(isWrong ? "Give a variable, a register, or a number such as 0x1000" : "");
    if (isWrong && document.activeElement === this.#address) this.#address.reportValidity();
    return address;
  }

  /** @param {string} reason Why there is nothing to step through. */
  clear(reason) {
    [this.#now, this.#before] = [undefined, undefined];
    for (const it of [this.#code, this.#scalars, this.#vectors, this.#memory]) it.replaceChildren();
    this.#terminal.clear();
    this.#where.textContent = reason;
  }

  /**
   * @param {Snapshot} snapshot
   * @param {Reply<"step">} reply
   * @param {Size} display
   */
  show(snapshot, reply, display) {
    if (snapshot.thread !== this.#now?.thread) this.#before = undefined;
    else if (snapshot.moment !== this.#now.moment) this.#before = this.#now;
    this.#now = snapshot;
    this.#terminal.clear();
    this.#terminal.add(reply, display);
    const { running, thread, variables, ending, line } = snapshot;
    const threads = running.map((runs, id) => html("option", { value: id }, `thread ${id}${runs ? "" : " (idle)"}`));
    refill(this.#threads, threads);
    this.#threads.selectedIndex = thread;
    const names = variables.map(([name]) => name).filter((it) => !/^[_.]/.test(it));
    refill(
      this.#variables,
      [...names, "sp"].map((value) => html("option", { value })),
    );
    const place = ending
      ? describe(ending)
      : `In ${snapshot.function ?? hex(snapshot.pc)}${line ? `, line ${line}` : ""}`;
    const cut = snapshot.isCut ? " That move was given up, since it did not end." : "";
    this.#where.textContent = `${place}, after ${counted(snapshot.moment - snapshot.start)} instructions.${cut}`;
    this.#draw();
  }

  #draw() {
    const [now, before] = [this.#now, this.#before];
    if (!now) return;
    const format = FORMATS[this.#format.value];
    /** @type {(word: number, old: number | undefined, classes?: string) => HTMLElement} */
    const cell = (word, old, classes = "") =>
      html(
        "td",
        { class: `${classes} ${old === undefined || old === word ? "" : "changed"}`, title: `0x${hex(word)}` },
        format(word),
      );

    this.#drawCode(now);
    const scalars = now.scalars.slice(0, 32).map((word, index) => {
      const name = html("th", { scope: "row" }, ALIASES[index] ?? `s${index}`);
      return html("tr", { id: `s${index}` }, name, cell(word, before?.scalars[index]));
    });
    refill(this.#scalars, html("table", {}, scalars));

    const mask = now.mask === null ? null : now.scalars[now.mask];
    const isOn = (/** @type {number} */ lane) => mask === null || ((mask >>> lane) & 1) === 1;
    const lanes = [...now.vectors[0].keys()];
    const next = now.listing.find((it) => it.address === now.pc)?.text ?? "";
    const named = [...next.matchAll(/\bv(\d+)\b/g)].map((it) => Number(it[1]));
    /** @type {(title: string, cells: HTMLElement[], attributes?: Record<string, string>) => HTMLElement} */
    const row = (title, cells, attributes) => html("tr", attributes, html("th", { scope: "row" }, title), cells);
    const vectors = now.vectors.flatMap((words, index) => {
      const old = before?.vectors[index];
      if (!named.includes(index) && [...words, ...(old ?? [])].every((it) => it === 0)) return [];
      const isMasked = (/** @type {number} */ lane) => named.includes(index) && !isOn(lane);
      return row(
        `v${index}`,
        words.map((word, lane) => cell(word, old?.[lane], isMasked(lane) ? "off" : "")),
        { id: `v${index}` },
      );
    });
    const heading = row(
      "lane",
      lanes.map((lane) => html("th", { scope: "col" }, String(lane))),
    );
    const bits = lanes.map((lane) => html("td", { class: isOn(lane) ? "on" : "off" }, isOn(lane) ? "1" : "0"));
    const head = html("thead", {}, heading, mask !== null && row(`mask s${now.mask}`, bits, { id: "mask" }));
    const none = html("p", { class: "notice" }, "Every vector register is zero.");
    refill(this.#vectors, vectors.length > 0 ? html("table", {}, head, vectors) : none);

    const [accessed, bytes] = now.access ?? [0, 0];
    const words = now.words.map((word, index) => {
      const address = now.address + 4 * index;
      const isAccessed = address + 4 > accessed && address < accessed + bytes;
      return cell(word, before?.words[(address - before.address) / 4], isAccessed ? "accessed" : "");
    });
    const rows = Array.from({ length: Math.ceil(words.length / WORDS_A_ROW) }, (_, index) =>
      row(hex(now.address + 4 * WORDS_A_ROW * index), words.slice(WORDS_A_ROW * index, WORDS_A_ROW * (index + 1))),
    );
    const outside = html("p", { class: "notice" }, `0x${hex(now.address)} is outside memory.`);
    refill(this.#memory, rows.length > 0 ? html("table", {}, rows) : outside);
  }

  /** @param {Snapshot} now */
  #drawCode(now) {
    const rows = now.listing.flatMap(({ address, label, text, line }) => {
      const classes = address === now.pc ? "next" : line && line === now.line ? "same" : "";
      const parts = [
        span("faint", address.toString(16).padStart(6)),
        span("faint", String(line ?? "").padStart(4)),
        text,
      ];
      const row = html("div", { class: `row ${classes}`, "aria-current": address === now.pc && "step" }, parts);
      return label ? [div("label", `${label}:`), row] : row;
    });
    refill(this.#code, rows);
    const next = this.#code.querySelector(".next");
    if (next instanceof HTMLElement) this.#code.scrollTop = next.offsetTop - this.#code.clientHeight / 3;
  }
}
