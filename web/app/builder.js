// Builds a project, in as many rounds as it takes to give the engine all that it asks for.

/** @import { Client } from "./client.js" */
/** @import { Answers, Project, Reply } from "./protocol.js" */
/** @import { Clang } from "./tools.js" */
import { unlessAborted } from "./client.js";
import { runPass } from "./tools.js";

export class Builder {
  #client;
  #clang;
  /** What is known of the latest text, and of the latest pass. */
  #known = {
    text: "",
    pass: "",
    ofClang: /** @type {Answers} */ (new Map()),
    ofPass: /** @type {Answers} */ (new Map()),
  };

  /**
   * @param {Client} client
   * @param {Clang} clang
   */
  constructor(client, clang) {
    this.#client = client;
    this.#clang = clang;
  }

  /** What the pass has printed. Each target asks it about the same functions. */
  get log() {
    return [...new Set([...this.#known.ofPass.values()].map(([, log]) => log))].join("");
  }

  /** Each function that the pass was given, and what it made of it. */
  get exchanges() {
    return [...this.#known.ofPass].map(([question, [answer]]) => [question, answer ?? question]);
  }

  /**
   * Yields the build once the chosen target has its code, and again if others had to wait for clang.
   * @param {Project} project
   * @param {string} pass
   * @param {Answers} bundled
   * @param {AbortSignal} signal
   * @returns {AsyncGenerator<Reply<"build">>}
   */
  async *build(project, pass, bundled, signal) {
    const [old, { text }] = [this.#known, project];
    /** @type {Answers[]} */
    const [ofClang, ofPass] = [
      old.text === text ? old.ofClang : new Map(),
      old.text === text && old.pass === pass ? old.ofPass : new Map(),
    ];
    this.#known = { text, pass, ofClang, ofPass };
    for (;;) {
      const reply = await this.#client.call("build", project, signal, new Map([...bundled, ...ofClang, ...ofPass]));
      const [forClang, forPass] = ["clang", "pass"].map((tool) =>
        reply.wanted.filter((it) => it.tool === tool).map((it) => it.question),
      );
      if (forPass.length > 0) {
        for (const [index, answer] of (await runPass(pass, forPass, signal)).entries())
          ofPass.set(forPass[index], answer);
        continue;
      }
      if (reply.value || forClang.length === 0) yield reply;
      if (forClang.length === 0) return;
      for (const question of forClang)
        ofClang.set(question, await unlessAborted(this.#clang.answer(question, signal), signal));
    }
  }
}
