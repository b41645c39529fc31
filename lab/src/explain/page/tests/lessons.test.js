// Follows each lesson of the manual: its own command, then each numbered step, as a student would.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { choose, close, explain, file, make, numbers, onPage, press, root, rows, text } from "./browser.js";

after(close);

const folder = join(root, "docs/lessons");
const followed = ["README.md"];

/**
 * Each of `steps` is given the page, and the words of the lesson's step with that number.
 * @param {string} name
 * @param {((page: Page, words: string) => Promise<void>)[]} steps
 * @param {(command: string[]) => void} [answers] Checks those of the exercises that the compiler decides.
 */
function lesson(name, steps, answers) {
  followed.push(name);
  const [, command, written] =
    /^trilane explain (.*) -o \S+\n```\n([\s\S]*)## Exercises/m.exec(readFileSync(join(folder, name), "utf8")) ??
    assert.fail(`${name} has no command`);
  const words = written.split(/^\d\. /m).slice(1);
  onPage(
    `the steps of ${name}`,
    () => make(...command.split(" ")),
    async (page) => {
      assert.equal(words.length, steps.length);
      for (const [index, step] of steps.entries()) {
        const key = /Press (\d) for \*\*(.*?)\*\*/.exec(words[index]);
        const subject = /^Choose (?:the function )?`([a-z_]+)`/.exec(words[index]);
        if (subject) await page.getByLabel("Function").selectOption(subject[1]);
        if (key) await press(page, key[1]);
        if (key) assert.equal(await text(page, "nav [aria-pressed=true]"), `${key[1]} ${key[2]}`);
        await step(page, words[index]);
      }
    },
  );
  if (answers) test(`the answers of ${name}`, () => answers(command.split(" ")));
}

/**
 * All the marked rows of a list, on one line.
 * @param {Page} page
 * @param {string} list
 */
async function chosen(page, list) {
  return (await rows(page, list, ":scope[aria-selected=true] .text")).join("; ");
}

/**
 * The stretches of instructions in which a value is alive, as the foot of the page tells them.
 * @param {Page} page
 * @param {string} name
 */
async function life(page, name) {
  await page.locator(".value").getByText(name, { exact: true }).first().click();
  return (await text(page, "footer .description")).match(/\S+ \d+–\d+/g) ?? [];
}

/**
 * Steps to where the lesson says last.
 * @param {Page} page
 * @param {string} words
 * @param {number} which
 */
async function goToStep(page, words, which) {
  const wanted = words.match(/step \d+ ?/g)?.[which].trim();
  for (
    let left = 50;
    !(await text(page, "[aria-label=Allocator] > header .summary")).startsWith(`${wanted} of`);
    left--
  ) {
    assert.ok(left > 0, `there is no ${wanted}`);
    await press(page, "]");
  }
  return text(page, ".sentence");
}

/**
 * @param {Page} page
 * @param {string} pass
 */
async function remarksOf(page, pass) {
  const menu = page.locator("section[aria-label=IR]").getByLabel("Pass", { exact: true });
  await menu.selectOption(await menu.locator("option", { hasText: pass }).innerText());
  return text(page, "[aria-label=IR] .remarks");
}

/**
 * Each function's cycles.
 * @param {Page} page
 */
async function functionCycles(page) {
  await page.getByText("Functions and output").click();
  const all = await page.locator(".overview .row").allInnerTexts();
  return Object.fromEntries(all.map((row) => [row.split(/\s/).at(-1), numbers(row)[0]]));
}

/**
 * What allocation adds to the block `loop`, and to the edge back to it.
 * @param {string[]} command
 */
function addedToLoop(...command) {
  const blocks = explain(...command, "--print-after", "allocate").split(/^(?=\S)/m);
  return blocks
    .filter((it) => /^loop(>loop)?[(:]/.test(it))
    .flatMap((it) => it.match(/(?<=; )(spill|reload|move)$/gm) ?? []);
}

lesson(
  "selection.md",
  [
    async (page) => assert.equal((await rows(page, "IR")).filter((it) => it.includes(" = ")).length, 3),
    async (page) => {
      await choose(page, "Source", "%address =");
      assert.match(await chosen(page, "Legal IR"), /= add /);
      assert.match(await chosen(page, "Selected"), /^load_32 %value, 12\(\S+\)$/);
    },
    async (page) => {
      await choose(page, "Assembly", "load_32");
      assert.ok((await page.locator("footer .encoding code").allTextContents()).some((it) => /^0+1100$/.test(it)));
    },
    async (page) => {
      await page.getByLabel("Stage").selectOption("Selected");
      assert.match(await chosen(page, "x86"), /^mov\S* %value, \[%table \+ .*4 \+ 12\]$/);
    },
  ],
  (command) => {
    assert.match(explain(...command, "--print-after", "emit"), /movehi .*; constant.* or .*; constant/s);
    assert.match(explain(...command, "--print-after", "select", "--target", "x86"), /lea offset/);
  },
);

lesson(
  "liveness.md",
  [
    async (page) => {
      await page.locator(".block", { hasText: "join:" }).click();
      const dominators = await page.locator(".block.dominator text:first-of-type").allTextContents();
      assert.deepEqual(dominators, ["entry:", "loop:"]);
    },
    async (page) => assert.ok((await page.locator(".chart-body .use").count()) > 20),
    async (page) => assert.match((await life(page, "%scale")).join(), /^(s\d+ 0–0,)?s\d+ [01]–\d\d$/),
    async (page) => {
      const [[, end], [start]] = (await life(page, "%x")).map(numbers);
      assert.ok(start > end + 1);
    },
  ],
  (command) => {
    const liveness = (/** @type {string} */ regs) => explain(...command, "--regs", regs, "--print-after", "liveness");
    assert.match(explain(...command, "--print-after", "select"), /sub_i %flipped, %t10, %x/);
    assert.match(liveness("7"), /at most 7 values live/);
    assert.doesNotMatch(liveness("7"), /memory|recomputed/);
    assert.deepEqual(liveness("6").match(/%\w+(?=.*(memory|recomputed))/g), ["%scale"]);
  },
);

lesson(
  "linear-scan.md",
  [
    async (page) => assert.ok(await page.locator(".pressure.over").count()),
    async (page) => {
      const active = () => page.locator("[aria-label=Active] button").count();
      await press(page, "]", "]", "]");
      assert.equal(await active(), 2);
      await press(page, "[");
      assert.equal(await active(), 1);
    },
    async (page, words) => {
      const last = await goToStep(page, words, 0);
      assert.match(last, new RegExp(` takes ${await text(page, "[aria-label=Unheld]")} `));
      assert.match(await goToStep(page, words, 1), /^%bias gives its register to %ax/);
    },
    async (page, words) => assert.match(await goToStep(page, words, 0), /^%bias is spilled at instruction [0-3]:/),
    async (page) => {
      await page.getByRole("button", { name: "spill slot" }).click();
      assert.match(await chosen(page, "Allocated"), /^store %bias[^;]*; load %bias[^;]*$/);
    },
  ],
  (command) => {
    assert.deepEqual(addedToLoop(...command), []);
    assert.deepEqual(addedToLoop(...command.with(-1, "5")), ["reload"]);
    assert.deepEqual(addedToLoop(...command, "--allocator", "classic"), ["move"]);
  },
);

lesson(
  "emergency-slot.md",
  [
    async (page) =>
      assert.match(await text(page, ".frame"), /sp \+ 20,004\s+variable %distant.*sp \+ 4\s+variable %near/s),
    async (page) => {
      const roles = (await rows(page, "Allocated", ".role")).filter((it) => it !== "move");
      assert.deepEqual(roles.slice(0, 3), ["emergency save", "far address", "emergency restore"]);
    },
    async (page) => {
      await page.getByRole("button", { name: "emergency slot" }).click();
      assert.match(await chosen(page, "Allocated"), /^store (s\d+), \[sp\+0\]; load \1, \[sp\+0\]$/);
      await choose(page, "Allocated", "far address");
      assert.match(await chosen(page, "Assembly"), /add_i s\d+, .*sp/);
    },
    async (page) => {
      assert.deepEqual((await rows(page, "Decisions", ".verb")).slice(-3), ["assign", "scavenge", "scavenge"]);
    },
  ],
  (command) => {
    assert.doesNotMatch(explain(command[0], "--print-after", "frame"), /emergency/);
    assert.doesNotMatch(explain(...command, "--target", "x86", "--print-after", "allocate"), /far address/);
  },
);

lesson("stalls.md", [
  async (page) => {
    await choose(page, "Source", "sum += a[i] * b[i]");
    assert.match(await text(page, "footer .cost"), /This line: [\d,]+ cycles.*float/s);
  },
  async (page) => {
    const [texts, totals] = [await rows(page, "Assembly"), await rows(page, "Assembly", ".costs")];
    const spent = totals.map((it) => numbers(it.replace("×", " ")));
    const waits = texts.filter((_, row) => spent[row][0] > 50 && spent[row][1] > 8.5 * spent[row][0]);
    assert.ok(waits.length > 0 && waits.every((it) => it.startsWith("add_f")), waits.join());
    await choose(page, "Assembly", waits[0]);
  },
  async (page) => {
    assert.match(await text(page, ".pipeline .cursor"), /^add_f.*I.*W/s);
    assert.ok(await page.locator(".pipeline .cursor .cause.float").count());
  },
  async (page) => {
    await page.getByLabel("dropped instructions").check();
    await page.locator(".pipeline .dropped").first().waitFor();
    const cycles = await functionCycles(page);
    assert.ok(cycles.one_sum > 2304 && Math.abs(cycles.four_sums / cycles.one_sum - 0.5) < 0.1);
  },
]);

lesson(
  "vectorising.md",
  [
    async (page) => assert.match(await remarksOf(page, "vectorize"), /^loop vectorized: 16 lanes/),
    async (page) => {
      await choose(page, "Source", "second[i] = 3 * first[i]");
      assert.match(await chosen(page, "Assembly"), /load_v .*mull_i v.*store_v .*load_v_mask .*store_v_mask /);
      assert.match((await rows(page, "Assembly")).join(), /move (s\d+), 255,load_v_mask v\d+, \1/);
    },
    async (page) => {
      await choose(page, "Source", "if (second[i] > 100)");
      const [, mask] = /cmpgt_i (s\d+), v/.exec(await chosen(page, "Assembly")) ?? assert.fail("no mask");
      await press(page, "ArrowDown");
      assert.match(await chosen(page, "Assembly"), new RegExp(`store_v_mask v\\d+, ${mask},`));
    },
    async (page) => {
      await choose(page, "Source", "sum += second[i]");
      assert.match(await chosen(page, "Assembly"), /add_i v/);
      assert.match((await rows(page, "Assembly")).join(), /shuffle/);
    },
    async (page) => assert.match(await remarksOf(page, "vectorize"), /^loop not vectorized: .* depends on the store/),
    async (page) => {
      const { scale, clip, total, follow } = await functionCycles(page);
      assert.ok(follow > 3 * (scale + clip + total));
    },
  ],
  ([source]) => {
    const far = readFileSync(join(root, source), "utf8").replace("i = 2", "i = 16").replace("i - 2", "i - 16");
    assert.match(explain(file("far.c", far), "--function", "follow", "--print-after", "vectorize"), /loop vectorized/);
  },
);

test("every lesson is followed", () => assert.deepEqual(followed.sort(), readdirSync(folder).sort()));
