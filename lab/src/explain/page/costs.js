// What a run cost. Each cycle counts for one instruction, and each instruction for one source line.

/** @import { FunctionDump, Line, Run, Target } from "#data" */
import { most, sum } from "#dom";
import { addTo, keysOf, linesOf, page, remembered, rival, targetOf } from "#program";

/** @typedef {{ times: number, cycles: number[], total: number }} Cost */

/** The target whose code ran. */
export const timed = page.targets.find((target) => target.name === "nyuzi");

/** One run's costs, by address and by function. */
export class Profile {
  /**
   * @param {Run} run
   * @param {Target} target
   */
  constructor(run, target) {
    this.run = run;
    this.target = target;
    this.costs = new Map(run.costs.map(([pc, count, cycles]) => [pc, { count, cycles }]));
    /** Each thread spends cycles of its own, so with several this is more than the run's length. */
    this.whole = this.at([...this.costs.keys()]);
    this.unit = this.whole.total > run.cycles ? "thread cycle" : "cycle";
    /** Each function that ran, the library's too, costliest first. */
    this.functions = run.functions
      .map(([name, address, size]) => {
        const pcs = Array.from({ length: size / 4 }, (_, word) => address + 4 * word);
        return { name, address, size, ...this.at(pcs) };
      })
      .sort((a, b) => b.total - a.total);
    this.byName = new Map(this.functions.map((it) => [it.name, it]));
  }

  /**
   * The cycles of some instructions by cause, and how often the most frequent one ran.
   * @param {(number | undefined)[]} pcs
   * @returns {Cost}
   */
  at(pcs) {
    const all = pcs.flatMap((pc) => this.costs.get(pc ?? -1) ?? []);
    const cycles = this.run.causes.map((_, cause) => sum(all.map((it) => it.cycles[cause])));
    return { times: most(all.map((it) => it.count)), cycles, total: sum(cycles) };
  }

  /**
   * Where a line of assembly was in memory, if its function ran.
   * @param {FunctionDump} dump
   * @param {Line} line
   */
  addressOf(dump, { offset }) {
    const start = this.byName.get(dump.name)?.address;
    return start === undefined || offset === undefined ? undefined : start + offset;
  }

  /**
   * @param {FunctionDump} dump
   * @param {Line[]} lines
   */
  of(dump, lines) {
    return this.at(lines.map((line) => this.addressOf(dump, line)));
  }
}

/** @type {Map<Target, Profile>} */
export const profiles = new Map();
if (page.run && timed) profiles.set(timed, new Profile(page.run, timed));
if (page.rival?.run && rival) profiles.set(rival, new Profile(page.rival.run, rival));

/**
 * The profile that has a function's cycles, if it ran.
 * @param {FunctionDump} dump
 */
export function profileOf(dump) {
  const profile = profiles.get(targetOf(dump));
  return profile?.byName.has(dump.name) ? profile : undefined;
}

/**
 * The assembly that counts for each source line. An instruction counts for its own line, and not for
 * those that its rule took in. One without a line goes with the next that has one.
 */
export const chargedLines = remembered((/** @type {FunctionDump} */ dump) => {
  const lines = linesOf(dump, "assembly").filter((line) => !line.heading);
  const places = lines.map((line) => dump.places[line.places?.[0] ?? -1]);
  /** @type {Map<string, Line[]>} */
  const groups = new Map();
  let place = places.findLast((it) => it?.line > 0);
  for (let index = lines.length - 1; place && index >= 0; index--) {
    if (places[index]?.line > 0) place = places[index];
    for (const key of keysOf(dump, place)) addTo(groups, key, lines[index]);
  }
  return new Map([...groups].map(([key, group]) => [key, new Set(group)]));
});

/**
 * @param {FunctionDump} dump
 * @param {string} key
 */
export function chargedTo(dump, key) {
  return [...(chargedLines(dump).get(key) ?? [])];
}
