// One file in CodeMirror, with the errors of its last build and the line that the stepper is on.

import { indentWithTab } from "@codemirror/commands";
import { HighlightStyle, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Compartment, Prec } from "@codemirror/state";
import { Decoration, EditorView, keymap, placeholder } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { basicSetup } from "codemirror";
import { supportFor } from "./languages.js";

const COLOURS = HighlightStyle.define([
  { tag: tags.comment, color: "var(--faint)" },
  { tag: [tags.keyword, tags.processingInstruction], color: "var(--keyword)" },
  { tag: tags.typeName, color: "var(--type)" },
  { tag: [tags.number, tags.string, tags.character, tags.bool], color: "var(--literal)" },
  { tag: [tags.labelName, tags.function(tags.variableName)], color: "var(--accent)" },
]);

export class Editor {
  #language = new Compartment();
  #mark = new Compartment();
  name = "";

  /**
   * @param {HTMLElement} parent
   * @param {string} label
   * @param {string} hint What it shows while it is empty.
   * @param {(text: string) => void} onEdit
   */
  constructor(parent, label, hint, onEdit) {
    this.view = new EditorView({
      parent,
      extensions: [
        // That key runs the program.
        Prec.high(keymap.of([{ key: "Mod-Enter", run: () => true }, indentWithTab])),
        basicSetup,
        syntaxHighlighting(COLOURS),
        indentUnit.of("    "),
        lintGutter(),
        EditorView.lineWrapping,
        placeholder(hint),
        this.#language.of([]),
        this.#mark.of([]),
        EditorView.contentAttributes.of({ "aria-label": label, "aria-describedby": "way-out" }),
        EditorView.updateListener.of((update) => update.docChanged && onEdit(update.state.doc.toString())),
      ],
    });
  }

  /**
   * @param {string} name
   * @param {string} text
   */
  show(name, text) {
    const { view } = this;
    if (name !== this.name) view.dispatch({ effects: this.#language.reconfigure(supportFor(name)) });
    this.name = name;
    if (text === view.state.doc.toString()) return;
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text }, scrollIntoView: true });
  }

  get cursorLine() {
    return this.view.state.doc.lineAt(this.view.state.selection.main.head).number;
  }

  /** @param {number} number */
  #line(number) {
    return this.view.state.doc.line(Math.max(1, Math.min(number, this.view.state.doc.lines)));
  }

  /** @param {import("./messages.js").Message[]} messages */
  complain(messages) {
    const diagnostics = messages
      .filter((it) => it.file === this.name)
      .map(({ line, column, severity, message }) => {
        const { from, to, text } = this.#line(line);
        const start = Math.min(column ? column - 1 : text.search(/\S|$/), text.length);
        const length = column ? (/^[\w%@.]+/.exec(text.slice(start))?.[0].length ?? 1) : text.length;
        return { from: from + start, to: Math.min(from + start + length, to), severity, message };
      });
    this.view.dispatch(setDiagnostics(this.view.state, diagnostics));
  }

  /** @param {number | null} line */
  mark(line) {
    const from = line ? [this.#line(line).from] : [];
    const marks = Decoration.set(from.map((it) => Decoration.line({ class: "current" }).range(it)));
    const scrolling = from.map((it) => EditorView.scrollIntoView(it, { yMargin: 60 }));
    this.view.dispatch({
      effects: [this.#mark.reconfigure(line ? EditorView.decorations.of(marks) : []), ...scrolling],
    });
  }

  /** @param {number} line */
  goTo(line) {
    this.view.dispatch({ selection: { anchor: this.#line(line).from }, scrollIntoView: true });
    this.view.focus();
  }
}
