// What a program has printed and drawn.

/** @import { Ending, Size } from "./protocol.js" */
import { html } from "../../lab/src/explain/page/dom.js";

const KEPT_CHARACTERS = 100_000;

export class Terminal {
  #decoder = new TextDecoder();
  #text = "";
  output = html("pre", { class: "output", tabindex: 0, role: "log", "aria-live": "off", "aria-label": "Output" });
  display = html("canvas", { class: "display", role: "img", "aria-label": "Display", hidden: true });

  clear() {
    [this.#decoder, this.#text] = [new TextDecoder(), ""];
    this.output.textContent = "";
    this.display.hidden = true;
  }

  /**
   * @param {{ output?: Uint8Array, pixels?: Uint8Array<ArrayBuffer> }} reply
   * @param {Size} size
   */
  add({ output, pixels }, [width, height]) {
    if (output?.length) {
      const text = this.#text + this.#decoder.decode(output, { stream: true });
      this.#text = text.length > KEPT_CHARACTERS ? `…${text.slice(-KEPT_CHARACTERS)}` : text;
      this.output.textContent = this.#text;
      this.output.scrollTop = this.output.scrollHeight;
    }
    if (pixels) {
      // A display ignores alpha, and many programs leave it 0.
      for (let alpha = 3; alpha < pixels.length; alpha += 4) pixels[alpha] = 255;
      Object.assign(this.display, { width, height, hidden: false });
      const image = new ImageData(new Uint8ClampedArray(pixels.buffer), width, height);
      this.display.getContext("2d")?.putImageData(image, 0, 0);
    }
  }
}

/** @param {number} number */
export function counted(number) {
  return number.toLocaleString("en");
}

/** @param {Ending} ending */
export function describe(ending) {
  return "status" in ending ? `Exited with status ${ending.status}` : `Stopped at a fault: ${ending.fault}`;
}
