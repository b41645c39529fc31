// The Tests tab: marks a pass as `trilane grade` does, against the same program without it.

/** @import { Goal, Progress, Test } from "./protocol.js" */
/** @import { Clang } from "./tools.js" */
import { button, div, html, refill } from "../../lab/src/explain/page/dom.js";
import { Builder } from "./builder.js";
import { Client } from "./client.js";
import { DEFAULTS, projectOf } from "./state.js";
import { describe } from "./terminal.js";

/** A program that takes this many times the baseline's cycles is taken never to end. */
const SLOWEST = 10;
const BASELINE_CYCLES = 100_000_000;

/** @param {Test} test */
const mostPoints = (test) => test.points + (test.cycles?.points ?? 0) + (test.size?.points ?? 0);
/** @param {number} points */
const rounded = (points) => Math.round(100 * points) / 100;

/**
 * The points rise evenly from none at the baseline to all at the goal.
 * @param {Goal} goal
 * @param {string} unit
 * @param {number} before
 * @param {number} after
 */
function judge({ goal, points }, unit, before, after) {
  const most = Math.floor(before * goal);
  const share = Math.min(1, Math.max(0, before - after) / Math.max(1, before - most));
  const verdict = after <= most ? "which meets" : "and misses";
  return {
    points: points * share,
    text: `${after} ${unit}, from ${before} at the baseline, ${verdict} the goal of ${most}.`,
  };
}

/** @param {string[]} functions As JSON. */
function sizeOf(functions) {
  /** @type {{ instructions: unknown[] }[]} */
  const blocks = functions.flatMap((it) => JSON.parse(it).blocks);
  return blocks.reduce((sum, it) => sum + it.instructions.length, 0);
}

export class Grader {
  #element;
  #clang;
  #show;
  /**
   * Its own, so that the views keep their program.
   * @type {Client | undefined}
   */
  #client;
  #work = new AbortController();

  /**
   * @param {HTMLElement} element
   * @param {Clang} clang
   * @param {(test: Test) => void} show Opens a test's program.
   */
  constructor(element, clang, show) {
    this.#element = element;
    this.#clang = clang;
    this.#show = show;
  }

  /** @param {string} reason */
  clear(reason) {
    this.#work.abort();
    refill(this.#element, html("p", { class: "notice" }, reason));
  }

  /**
   * @param {Test[]} tests
   * @param {string} pass
   */
  async grade(tests, pass) {
    this.#work.abort();
    this.#work = new AbortController();
    const { signal } = this.#work;
    const heading = html("h2", { role: "status" }, "Testing…");
    refill(this.#element, heading);
    let total = 0;
    for (const test of tests) {
      const { points, lines } = await this.#mark(test, pass, signal).catch((error) => ({
        points: 0,
        lines: [String(error.message)],
      }));
      if (signal.aborted) return;
      total += points;
      const isPassed = points >= mostPoints(test);
      const score = html("h3", {}, `${isPassed ? "✓" : "✗"} ${rounded(points)} of ${mostPoints(test)}`);
      const title = html(
        "header",
        {},
        score,
        button(test.state.name, () => this.#show(test), { title: "Open it" }),
      );
      const text = [...lines, !isPassed && test.hint && `Hint: ${test.hint}`].filter(Boolean).join("\n");
      this.#element.append(div(`pane ${isPassed ? "passed" : "missed"}`, title, html("p", {}, text)));
    }
    heading.textContent = `${rounded(total)} of ${tests.reduce((sum, it) => sum + mostPoints(it), 0)} points`;
  }

  /**
   * @param {Test} test
   * @param {string} pass
   * @param {AbortSignal} signal
   */
  async #mark(test, pass, signal) {
    const expected = await this.#run(test, "", BASELINE_CYCLES, signal);
    const found = await this.#run(test, pass, SLOWEST * expected.cycles, signal);
    const [ending, wanted] = [found, expected].map((it) => it.ending && describe(it.ending));
    if (!ending) throw new Error(`The program takes over ${SLOWEST} times the baseline's cycles.`);
    if (found.ending && "fault" in found.ending) throw new Error(`${ending}.`);
    if (found.output !== expected.output) {
      const both = [found, expected].map((it) => it.output.split("\n"));
      let line = 0;
      while (both[0][line] === both[1][line]) line++;
      const [got, right] = both.map((it) => JSON.stringify(it[line]?.slice(0, 200)) ?? "missing");
      throw new Error(`The output is wrong: line ${line + 1} is ${got}, and should be ${right}.`);
    }
    if (ending !== wanted) throw new Error(`${ending}. Without the pass: ${wanted}.`);
    const [before, after] = [0, 1].map((side) => sizeOf(found.exchanges.map((it) => it[side])));
    const results = [
      test.cycles && judge(test.cycles, "cycles", expected.cycles, found.cycles),
      test.size && judge(test.size, "IR instructions", before, after),
    ].flatMap((it) => it ?? []);
    const points = results.reduce((sum, it) => sum + it.points, test.points);
    return { points, lines: ["The output is right.", ...results.map((it) => it.text)] };
  }

  /**
   * @param {Test} test
   * @param {string} pass
   * @param {number} cycles
   * @param {AbortSignal} signal
   * @returns {Promise<Progress & { output: string, exchanges: string[][] }>}
   */
  async #run(test, pass, cycles, signal) {
    this.#client ??= new Client();
    const builder = new Builder(this.#client, this.#clang);
    const project = { ...projectOf({ ...DEFAULTS, ...test.state, pass }), onlyRuns: true };
    for await (const { error } of builder.build(project, pass, new Map(), signal)) if (error) throw new Error(error);
    const { value, error, output } = await this.#client.call(
      "run",
      { cycles, restarts: true, display: [1, 1] },
      signal,
    );
    if (!value) throw new Error(error);
    return { ...value, output: new TextDecoder().decode(output), exchanges: builder.exchanges };
  }
}
