// The page's handle on the engine. Whatever the engine is stuck in, its worker can be replaced.

/** @import { Answers, Reply, Requests } from "./protocol.js" */
import { catalogue } from "./catalogue.js";
import { fetched, unpacked } from "./network.js";

/** How long a request that nobody waits for may keep the worker, whose code is warm by now. */
const PATIENCE_MS = 500;

const module = WebAssembly.compileStreaming(fetched(catalogue.engine).then(unpacked));

export class Client {
  /** @type {Worker | undefined} */
  #worker = new Worker(catalogue.workers.engine);
  #hasModule = false;
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  /**
   * The last request to build, which a new worker needs before any other.
   * @type {object | undefined}
   */
  #build;

  /**
   * Rejects as soon as `signal` is aborted.
   * @template {keyof Requests} Kind
   * @param {Kind} kind
   * @param {Requests[Kind][0]} request
   * @param {AbortSignal} signal
   * @param {Answers} [answers]
   * @returns {Promise<Reply<Kind>>}
   */
  call(kind, request, signal, answers) {
    const turn = this.#queue.then(async () => {
      const message = { kind, request, answers };
      const compiled = await module;
      signal.throwIfAborted();
      this.#worker ??= new Worker(catalogue.workers.engine);
      if (kind === "build") this.#build = message;
      if (!this.#hasModule) {
        this.#worker.postMessage(compiled);
        this.#hasModule = true;
        if (kind !== "build" && this.#build) await this.#exchange(this.#worker, this.#build, signal);
      }
      return this.#exchange(this.#worker, message, signal);
    });
    this.#queue = turn.catch(() => {});
    return unlessAborted(/** @type {Promise<Reply<Kind>>} */ (turn), signal);
  }

  /**
   * @param {Worker} worker
   * @param {object} message
   * @param {AbortSignal} signal
   */
  async #exchange(worker, message, signal) {
    const done = new AbortController();
    try {
      return await new Promise((resolve, reject) => {
        const giveUp = () => setTimeout(() => reject(signal.reason), PATIENCE_MS);
        signal.addEventListener("abort", giveUp, { signal: done.signal });
        worker.onerror = () => reject(new Error("the compiler's worker did not start"));
        worker.onmessage = ({ data }) =>
          data.crash ? reject(new Error(`trilane has crashed, which is a bug: ${data.crash}`)) : resolve(data.reply);
        worker.postMessage(message);
      });
    } catch (error) {
      worker.terminate();
      [this.#worker, this.#hasModule] = [undefined, false];
      throw error;
    } finally {
      done.abort();
    }
  }
}

/**
 * @template T
 * @param {Promise<T>} promise
 * @param {AbortSignal} signal
 * @returns {Promise<T>}
 */
export function unlessAborted(promise, signal) {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}
