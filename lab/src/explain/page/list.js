// A list of any length, of which only the rows in sight exist.

/** @import { Child } from "#dom" */
import { div, html, refill } from "#dom";

export const ROW = 20;
const SPARE_ROWS = 6;
let lists = 0;

/**
 * @typedef {object} Rows
 * @property {string} label
 * @property {(index: number) => { classes?: string, content: Child[] }} render
 * @property {(index: number) => boolean} isMarked
 * @property {(index: number, value?: string) => void} choose
 * @property {(first: number, end: number) => void} [drawing] Is told the rows in sight beforehand.
 * @property {HTMLElement} [header] Stays above the rows.
 */

export class List {
  /** @param {Rows} rows */
  constructor(rows) {
    this.rows = rows;
    this.count = 0;
    this.cursor = -1;
    this.id = `list${lists++}`;
    this.shown = div("rows");
    this.body = div("list-body", this.shown);
    const attributes = { class: "list", role: "listbox", tabindex: 0, "aria-label": rows.label };
    this.element = html("div", attributes, rows.header, this.body);
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => this.press(event));
    this.shown.addEventListener("click", (event) => this.click(event));
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /**
   * @param {number} count
   * @param {string} width What the widest row needs, in CSS.
   */
  reset(count, width = "0") {
    this.count = count;
    this.cursor = -1;
    this.body.style.height = `${count * ROW}px`;
    this.element.style.setProperty("--width", width);
  }

  sight() {
    const height = this.element.clientHeight - (this.rows.header?.offsetHeight ?? 0);
    const first = Math.round(this.element.scrollTop / ROW);
    return { first, end: first + Math.max(1, Math.floor(height / ROW)) };
  }

  draw() {
    const sight = this.sight();
    const first = Math.max(0, sight.first - SPARE_ROWS);
    const end = Math.min(this.count, sight.end + SPARE_ROWS);
    this.rows.drawing?.(sight.first, Math.min(this.count, sight.end + 2));
    this.shown.style.top = `${first * ROW}px`;
    refill(
      this.shown,
      Array.from({ length: end - first }, (_, offset) => this.row(first + offset)),
    );
    const isShown = first <= this.cursor && this.cursor < end;
    this.element.setAttribute("aria-activedescendant", isShown ? `${this.id}-${this.cursor}` : "");
  }

  /** @param {number} index */
  row(index) {
    const { classes = "", content } = this.rows.render(index);
    const attributes = {
      id: `${this.id}-${index}`,
      class: `row ${classes}${index === this.cursor ? " cursor" : ""}`,
      role: "option",
      "aria-selected": String(this.rows.isMarked(index)),
      "data-index": index,
    };
    return html("div", attributes, content);
  }

  /**
   * Puts a row at the top.
   * @param {number} index
   */
  scrollTo(index) {
    this.element.scrollTop = index * ROW;
  }

  /**
   * Brings a row into sight, with some rows around it.
   * @param {number} index
   */
  reveal(index) {
    const { first, end } = this.sight();
    if (index >= 0 && (index < first || index >= end)) {
      const above = index === end ? end - first - 1 : index === first - 1 ? 0 : (end - first) / 3;
      this.scrollTo(index - Math.floor(above));
    }
    this.draw();
  }

  /**
   * Shows new marks. If they were chosen elsewhere, it goes to where the most are in sight.
   * @param {object | undefined} by
   */
  update(by) {
    if (by === this) return this.draw();
    const { first, end } = this.sight();
    const marked = [...Array(this.count).keys()].filter((index) => this.rows.isMarked(index));
    let best = marked.filter((index) => first <= index && index < end);
    const inSight = best.length;
    for (const [at, top] of marked.entries()) {
      while (marked[at + best.length] < top + end - first) best = marked.slice(at, at + best.length + 1);
    }
    if (best.length > inSight) {
      const spare = end - first - (best[best.length - 1] + 1 - best[0]);
      this.scrollTo(best[0] - Math.floor(spare / 3));
    }
    this.cursor = best[0] ?? -1;
    this.draw();
  }

  /**
   * @param {number} index
   * @param {string} [value]
   */
  go(index, value) {
    if (this.count === 0) return;
    this.cursor = Math.max(0, Math.min(this.count - 1, index));
    this.reveal(this.cursor);
    this.rows.choose(this.cursor, value);
  }

  /** @param {MouseEvent} event */
  click({ target }) {
    const row = target instanceof Element ? target.closest(".row") : null;
    // Drawing again would undo a selection of text.
    if (!(target instanceof Element) || !row || getSelection()?.type === "Range") return;
    this.go(Number(row.getAttribute("data-index")), target.closest(".value")?.textContent);
  }

  /** @param {KeyboardEvent} event */
  press(event) {
    if (event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
    const { first, end } = this.sight();
    const at = this.cursor;
    /** @type {Record<string, (() => void) | undefined>} */
    const actions = {
      ArrowDown: () => this.go(at < 0 ? first : at + 1),
      ArrowUp: () => this.go(at < 0 ? first : at - 1),
      PageDown: () => this.go(at + end - first),
      PageUp: () => this.go(at - end + first),
      Home: () => this.go(0),
      End: () => this.go(this.count),
      Enter: () => this.go(at),
      ArrowRight: () => this.nextValue(1),
      ArrowLeft: () => this.nextValue(-1),
    };
    actions[event.key]?.();
    if (actions[event.key]) event.preventDefault();
  }

  /**
   * Goes round the cursor's line and each of its values.
   * @param {number} by
   */
  nextValue(by) {
    if (this.cursor < 0) return;
    const row = this.row(this.cursor);
    const values = [undefined, ...new Set([...row.querySelectorAll(".value")].map((it) => it.textContent))];
    const current = values.indexOf(row.querySelector(".value.chosen")?.textContent);
    this.go(this.cursor, values.at((current + by) % values.length));
  }
}
