// Shows the explain page, just as the engine wrote it, in a frame that can reach nothing of ours.

/** @import { Report } from "./protocol.js" */
import { html } from "../../lab/src/explain/page/dom.js";
import { catalogue } from "./catalogue.js";
import { set, state } from "./store.js";

/** A page that replaces itself with the one that it is sent. */
const LOADER = `<!doctype html><script>addEventListener("message", ({ source, data }) => {
  if (source !== parent) return;
  document.open();
  history.replaceState(null, "", data.address);
  document.write(data.text);
  document.close();
});</script>`;
const BLANK = URL.createObjectURL(new Blob([LOADER], { type: "text/html;charset=utf-8" }));

export class Views {
  #notice = html("p", { class: "notice" });
  /** @type {{ frame: HTMLIFrameElement, loaded: Promise<unknown> } | undefined} */
  #spare;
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
    element.append(this.#notice);
    this.#spare = this.#blank();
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
    this.#shown?.remove();
    this.#notice.textContent = "";
    frame.classList.remove("loading");
    if (hadFocus) frame.focus();
    this.#shown = frame;
    this.#forgetNext();
    setTimeout(() => {
      this.#spare ??= this.#blank();
    }, 50);
  }

  #forgetNext() {
    if (!this.#next) return;
    const { frame, done } = this.#next;
    if (frame !== this.#shown) frame.remove();
    this.#next = undefined;
    done();
  }

  /** A new frame takes as long as the page in it, so one is always made ahead. */
  #blank() {
    const frame = html("iframe", { title: "Views", sandbox: "allow-scripts", class: "loading", src: BLANK });
    const loaded = new Promise((resolve) => frame.addEventListener("load", resolve, { once: true }));
    this.#element.append(frame);
    return { frame, loaded };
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
    const address = `#${new URLSearchParams({ view: state.view, target: state.target, function: state.function })}`;
    const { frame, loaded } = this.#spare ?? this.#blank();
    [this.#spare, this.target] = [undefined, state.target];
    loaded.then(() =>
      frame.contentWindow?.postMessage({ address, text: new TextDecoder().decode(page) + bridge }, "*"),
    );
    return new Promise((done) => {
      this.#next = { frame, done };
    });
  }

  /** @param {string} text */
  notice(text) {
    this.#forgetNext();
    this.#shown?.remove();
    [this.#shown, this.target, this.#settings] = [undefined, "", []];
    this.#notice.textContent = text;
  }

  get isEmpty() {
    return !this.#shown;
  }

  /** @param {string} theme */
  setTheme(theme) {
    this.#shown?.contentWindow?.postMessage(theme, "*");
  }
}
