// Shows the explain page, just as the engine wrote it, in a frame that can reach nothing of ours.

/** @import { Report } from "./protocol.js" */
import { html } from "../../lab/src/explain/page/dom.js";
import { catalogue } from "./catalogue.js";
import { set, state } from "./store.js";

export class Views {
  #element;
  /** @type {Report["settings"]} */
  #settings = [];
  /** @type {HTMLIFrameElement | undefined} */
  #shown;
  /**
   * A new page loads out of sight, so that nothing flickers.
   * @type {{ frame: HTMLIFrameElement, done: () => void } | undefined}
   */
  #next;

  /**
   * @param {HTMLElement} element
   * @param {(theme: string) => void} onTheme
   */
  constructor(element, onTheme) {
    this.#element = element;
    addEventListener("message", ({ source, data }) => {
      if (this.#next && source === this.#next.frame.contentWindow) this.#swap(this.#next.frame);
      else if (source && source === this.#shown?.contentWindow && !this.#next) {
        const address = new URLSearchParams(String(data.address));
        const [view, name, target] = ["view", "function", "target"].map((key) => address.get(key) ?? "");
        [this.target, this.#settings] = [target, data.settings];
        // The frame may list a second allocator among its targets.
        set({ view, function: name, target: ["nyuzi", "x86", "ptx"].includes(target) ? target : state.target });
        onTheme(String(data.theme));
      }
    });
  }

  /** The target that the frame has last said that it shows. */
  target = "";

  /** @param {HTMLIFrameElement} frame */
  #swap(frame) {
    const hadFocus = document.activeElement === this.#shown;
    for (const other of [...this.#element.children]) if (other !== frame) other.remove();
    frame.classList.remove("loading");
    if (hadFocus) frame.focus();
    this.#shown = frame;
    this.#forgetNext();
  }

  #forgetNext() {
    if (!this.#next) return;
    const { frame, done } = this.#next;
    URL.revokeObjectURL(frame.src);
    if (frame !== this.#shown) frame.remove();
    this.#next = undefined;
    done();
  }

  /**
   * @param {Uint8Array<ArrayBuffer>} page
   * @returns {Promise<void>}
   */
  show(page) {
    this.#forgetNext();
    const given = JSON.stringify({ theme: document.documentElement.style.colorScheme, settings: this.#settings });
    const bridge = `<script type="application/json" id="given">${given.replaceAll("<", "\\u003c")}</script>
      <script type="module">${catalogue.bridge}</script>`;
    const file = URL.createObjectURL(new Blob([page, bridge], { type: "text/html;charset=utf-8" }));
    const address = new URLSearchParams({ view: state.view, target: state.target, function: state.function });
    const attributes = { title: "Views", sandbox: "allow-scripts", class: "loading", src: `${file}#${address}` };
    const frame = html("iframe", attributes);
    this.target = state.target;
    this.#element.append(frame);
    return new Promise((done) => {
      this.#next = { frame, done };
    });
  }

  /** @param {string} text */
  notice(text) {
    this.#forgetNext();
    [this.#shown, this.target, this.#settings] = [undefined, "", []];
    this.#element.replaceChildren(html("p", { class: "notice" }, text));
  }

  get isEmpty() {
    return !this.#shown;
  }

  /** @param {string} theme */
  setTheme(theme) {
    this.#shown?.contentWindow?.postMessage(theme, "*");
  }
}
