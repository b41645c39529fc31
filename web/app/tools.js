// Does the jobs that the engine asks for, each in a worker of its own: clang, and the user's pass.

/** @import { Answer } from "./protocol.js" */
import { catalogue } from "./catalogue.js";

const PASS_SECONDS = 5;
const CLANG_SECONDS = 60;
const KEPT_LOG = 10_000;

export class Clang {
  /** @type {Worker | undefined} */
  #worker;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #onProgress;

  /** @param {(percent: number | null) => void} onProgress Is told of the download, and then `null`. */
  constructor(onProgress) {
    this.#onProgress = onProgress;
  }

  /**
   * A job that has begun is finished whatever `signal` says, since a new worker would load clang again.
   * @param {string} question
   * @param {AbortSignal} signal
   */
  answer(question, signal) {
    const turn = this.#queue.then(() => {
      signal.throwIfAborted();
      return this.#run(question);
    });
    this.#queue = turn.catch(() => {});
    return turn;
  }

  /**
   * @param {string} question
   * @returns {Promise<Answer>}
   */
  async #run(question) {
    this.#worker ??= new Worker(catalogue.workers.clang, { type: "module" });
    const worker = this.#worker;
    const [folder, headers] = [catalogue.clang, catalogue.headers].map((it) => new URL(it, location.href).href);
    /** @type {ReturnType<typeof setTimeout> | undefined} */
    let timer;
    try {
      return await new Promise((resolve, reject) => {
        const fail = (/** @type {string} */ cause) => reject(new Error(`clang did not run: ${cause}`));
        worker.onerror = () => fail("its worker did not start");
        worker.onmessage = ({ data }) => {
          this.#onProgress(data.percent ?? null);
          if (data.isLoaded) timer = setTimeout(fail, 1000 * CLANG_SECONDS, `it took over ${CLANG_SECONDS} s`);
          if (data.answer) resolve(data.answer);
          if (data.failure) fail(data.failure);
        };
        worker.postMessage({ question, places: { folder, headers } });
      });
    } catch (error) {
      worker.terminate();
      this.#worker = undefined;
      throw error;
    } finally {
      clearTimeout(timer);
    }
  }
}

/** It follows the user's text, whose lines so keep their numbers. */
const HARNESS = `
;onmessage = ({ data }) => {
  if (typeof pass !== "function") throw "define a function called pass";
  postMessage(data.map((question) => {
    let log = "";
    console.log = (...all) => {
      if (log.length < ${KEPT_LOG}) log += all.map((it) => typeof it === "string" ? it : JSON.stringify(it)).join(" ") + "\\n";
    };
    const given = JSON.parse(question);
    return [JSON.stringify(pass(given) ?? given), log];
  }));
};`;

/**
 * Runs the user's pass on some functions. A worker from a `data:` address has no origin, and so can
 * reach neither the page nor what it has stored.
 * @param {string} text
 * @param {string[]} questions
 * @param {AbortSignal} signal
 * @returns {Promise<Answer[]>}
 */
export async function runPass(text, questions, signal) {
  const worker = new Worker(`data:text/javascript;charset=utf-8,${encodeURIComponent(text + HARNESS)}`);
  const done = new AbortController();
  try {
    return await new Promise((resolve, reject) => {
      /** @type {(cause: string, line?: number) => void} */
      const fail = (cause, line) =>
        reject(new Error(`pass.js:${Math.min(line || 1, text.split("\n").length)}: error: ${cause}`));
      signal.addEventListener("abort", () => reject(signal.reason), { signal: done.signal });
      setTimeout(fail, 1000 * PASS_SECONDS, `the pass has not ended after ${PASS_SECONDS} s`);
      worker.onerror = (event) => {
        event.preventDefault();
        fail(event.message?.replace(/^uncaught( exception:)? /i, "") ?? "it did not start", event.lineno);
      };
      worker.onmessage = ({ data }) => resolve(data);
      worker.postMessage(questions);
    });
  } finally {
    done.abort();
    worker.terminate();
  }
}
