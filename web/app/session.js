// Follows the state: builds the program after each change, runs it, and steps through it.

/** @import { Answers, Move, Progress } from "./protocol.js" */
/** @import { Stepper } from "./stepper.js" */
/** @import { Terminal } from "./terminal.js" */
/** @import { Clang } from "./tools.js" */
/** @import { Views } from "./views.js" */
import { Builder } from "./builder.js";
import { catalogue } from "./catalogue.js";
import { Client, unlessAborted } from "./client.js";
import { placed } from "./messages.js";
import { fetched } from "./network.js";
import { displayOf, projectOf } from "./state.js";
import { set, state } from "./store.js";
import { counted, describe } from "./terminal.js";

/** The cycles between two looks at the output. The views do not wait for more than the first. */
const SLICE = 250_000;
/** More moves than this are not kept waiting, so that a key that was held stops when it is let go. */
const MOST_MOVES = 8;

/**
 * @typedef {object} Screen
 * @property {Views} views
 * @property {Terminal} terminal
 * @property {Stepper} stepper
 * @property {(phase: "building" | "running" | "done" | "failed", text: string) => void} status
 * @property {(messages: string) => void} report
 * @property {(line: number | null) => void} mark
 */

/** @type {Map<string, Answers>} */
const loaded = new Map();

/** What clang makes of the example, if the text is still the example's. */
async function bundledAnswers() {
  const file = catalogue.examples.find((it) => it.state.text === state.text)?.answers;
  if (file && !loaded.has(file)) loaded.set(file, new Map(await (await fetched(file)).json()));
  return loaded.get(file ?? "") ?? new Map();
}

/** @param {Progress} progress */
function cost({ cycles, instructions }) {
  return `${state.timed ? `${counted(cycles)} cycles, ` : ""}${counted(instructions)} instructions`;
}

export class Session {
  #client = new Client();
  #builder;
  #screen;
  #work = new AbortController();
  #stepping = new AbortController();
  #canStep = false;
  #moves = 0;
  /** @type {Progress | undefined} */
  #progress;

  /**
   * @param {Screen} screen
   * @param {Clang} clang
   */
  constructor(screen, clang) {
    this.#screen = screen;
    this.#builder = new Builder(this.#client, clang);
  }

  /** Ends whatever is going on. */
  cancel() {
    this.#work.abort();
    this.#stepping.abort();
    [this.#work, this.#stepping] = [new AbortController(), new AbortController()];
  }

  stop() {
    this.cancel();
    this.#screen.status("done", this.#progress ? `Stopped after ${cost(this.#progress)}` : "Stopped");
  }

  /** @param {boolean} usesPass Whether the pass may run. */
  async update(usesPass) {
    this.cancel();
    const [{ signal }, screen] = [this.#work, this.#screen];
    [this.#canStep, this.#progress] = [false, undefined];
    screen.status("building", "Compiling…");
    try {
      await this.#update(usesPass, signal);
    } catch (error) {
      if (signal.aborted) return;
      const text = error instanceof Error ? error.message : String(error);
      screen.report(`${text}\n${this.#builder.log}`);
      screen.status(
        "failed",
        screen.views.isEmpty ? "There is an error" : "There is an error; the views are from before",
      );
      if (screen.views.isEmpty) screen.views.notice("The views come once the program compiles.");
      screen.terminal.clear();
      screen.stepper.clear("The program has an error.");
      screen.mark(null);
    }
  }

  /**
   * @param {boolean} usesPass
   * @param {AbortSignal} signal
   */
  async #update(usesPass, signal) {
    const [screen, display, project] = [this.#screen, displayOf(state), projectOf(state)];
    project.hasPass &&= usesPass;
    const bundled = await unlessAborted(bundledAnswers(), signal);
    /** @param {boolean} restarts */
    const run = async (restarts) => {
      const reply = await this.#client.call("run", { cycles: SLICE, restarts, display }, signal);
      if (!reply.value) throw new Error(reply.error);
      if (restarts) screen.terminal.clear();
      screen.terminal.add(reply, display);
      this.#progress = reply.value;
      return reply.value;
    };
    /** @param {number | null} cycles */
    const explain = async (cycles) => {
      const { page, error } = await this.#client.call("explain", { cycles }, signal);
      if (!page) throw new Error(error);
      await unlessAborted(screen.views.show(page), signal);
    };

    let [messages, hasPage, unrunnable] = ["", false, ""];
    /** @type {Progress | undefined} */
    let progress;
    for await (const { value, error } of this.#builder.build(project, state.pass, bundled, signal)) {
      if (!value) throw new Error(error);
      [hasPage, unrunnable] = [value.hasPage, value.unrunnable ?? ""];
      const isError = unrunnable.split("\n").some(placed);
      messages = value.warnings + (isError ? `${unrunnable}\n` : "") + (project.hasPass ? this.#builder.log : "");
      screen.report(messages);
      progress = unrunnable ? undefined : await run(true);
      if (hasPage) await explain(progress && !progress.ending ? SLICE : null);
      else screen.views.notice("Assembly has no stages to show. Run it, or step through it.");
      if (isError) unrunnable = "it does not link";
    }
    if (!progress) {
      screen.terminal.clear();
      screen.stepper.clear(`It cannot run on Nyuzi: ${unrunnable}.`);
      screen.mark(null);
      return screen.status("done", `Compiled, and not run: ${unrunnable}`);
    }

    this.#canStep = true;
    screen.stepper.clear("");
    this.resumeStepping();
    const isLong = !progress.ending;
    while (!progress.ending) {
      screen.status("running", `Running: ${cost(progress)}`);
      progress = await run(false);
    }
    const { ending, caveat, warnings } = progress;
    const fault = "fault" in ending && ending.place ? [`${ending.place.join(":")}: ${ending.fault}`] : [];
    screen.report(messages + [...fault, ...warnings].join("\n"));
    const summary = `${"fault" in ending && fault[0] ? "Stopped at a fault" : describe(ending)} after ${cost(progress)}${caveat ? ` (${caveat})` : ""}`;
    if (isLong && hasPage && state.timed) {
      screen.status("running", `${summary}; counting them by line…`);
      await explain(null);
    }
    screen.status("fault" in ending ? "failed" : "done", summary);
  }

  /** Shows the moment that the state names, if the Step tab is open. */
  resumeStepping() {
    if (state.tab !== "step") return this.#screen.mark(null);
    this.step(/^\d{1,9}$/.test(state.moment) ? { to: "moment", moment: Number(state.moment) } : { to: "start" });
  }

  /**
   * @param {Move} motion
   * @param {string} thread
   */
  async step(motion, thread = state.thread) {
    if (!this.#canStep || this.#moves >= MOST_MOVES) return;
    const [{ signal }, { stepper, mark }, display] = [this.#stepping, this.#screen, displayOf(state)];
    const request = {
      motion,
      thread: /^\d{1,4}$/.test(thread) ? Number(thread) : 0,
      address: stepper.address,
      display,
    };
    this.#moves++;
    try {
      const reply = await this.#client.call("step", request, signal);
      if (!reply.value) throw new Error(reply.error);
      const { moment, start, line, thread } = reply.value;
      stepper.show(reply.value, reply, display);
      mark(state.tab === "step" ? line : null);
      set({ moment: moment === start ? "" : String(moment), thread: String(thread) });
    } catch (error) {
      if (!signal.aborted) stepper.clear(error instanceof Error ? error.message : String(error));
    } finally {
      this.#moves--;
    }
  }
}
