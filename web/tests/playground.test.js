// Uses the playground as a student would.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, afterEach, test } from "node:test";
import { gzipSync } from "node:zlib";
import { examples, read, root } from "../build/examples.js";
import { address, close, faults, served, settled, site, views, visit, visitor, write } from "./browser.js";
import { trilane } from "./command.js";

let context = await visitor();
after(close);
afterEach(async () => {
  await context.close();
  context = await visitor();
  assert.deepEqual(faults.splice(0), []);
});

const COLLATZ = read("web/examples/collatz.ll");
const ENDLESS =
  "define i32 @main() {\n  br label %loop\nloop:\n  %n = load volatile i32, ptr @n\n  %m = add i32 %n, 1\n\
  store volatile i32 %m, ptr @n\n  br label %loop\n}\n@n = global i32 0\n";

/** @type {(page: Page, selector: string) => Promise<string>} */
const text = async (page, selector) => (await page.locator(selector).first().textContent()) ?? "";
/** @param {Page} page */
const output = (page) => text(page, "#run pre");
/** @param {string} status */
const cyclesIn = (status) => Number(/([\d,]+) cycles/.exec(status)?.[1].replaceAll(",", ""));
const hasFetchedClang = () => served.some(([name]) => name.startsWith("clang"));

/**
 * The numbers of the lines that the editor marks as wrong.
 * @param {Page} page
 */
async function wrongLines(page, editor = "#program") {
  await page.locator(`${editor} .cm-lint-marker-error`).first().waitFor();
  const hasError = (/** @type {Element} */ line) => !!line.querySelector(".cm-lintRange-error, .cm-lintPoint-error");
  const lines = await Promise.all((await page.locator(`${editor} .cm-line`).all()).map((it) => it.evaluate(hasError)));
  return lines.flatMap((isWrong, index) => (isWrong ? [index + 1] : []));
}

/**
 * Presses a key in the Step tab, and gives where that has led.
 * @param {Page} page
 * @param {string} key
 */
async function step(page, key) {
  const before = await text(page, ".where");
  await page.locator("#step").press(key);
  await page.waitForFunction((old) => document.querySelector(".where")?.textContent !== old, before);
  return text(page, ".where");
}

test("the first view needs under 3 MB", async (t) => {
  const page = await visit(context);
  assert.match(await settled(page), /^Exited with status 0/);
  assert.match(await views(page).locator("main").innerText(), /shr s\d/);
  assert.equal(await output(page), "111\n");
  const sizes = served.map(([name, bytes]) =>
    name.endsWith(".gz") ? bytes : gzipSync(readFileSync(join(site, name))).length,
  );
  const bytes = sizes.reduce((sum, it) => sum + it);
  t.diagnostic(`${bytes} bytes`);
  assert.ok(bytes < 3e6, `${bytes} bytes`);
});

test("every example and lesson opens from a link, without clang", async () => {
  const page = await visit(context);
  await settled(page);
  const lessons = readdirSync(new URL("../../docs/lessons", import.meta.url)).filter((it) => it !== "README.md");
  assert.deepEqual(
    examples()
      .filter((it) => it.group === "Lessons")
      .map((it) => `${it.id}.md`)
      .sort(),
    lessons.sort(),
  );
  for (const { id, guide, state } of examples().slice(1)) {
    await page.goto(`${address}#example=${id}`);
    await page.waitForFunction((id) => document.querySelector("select")?.value === id, id);
    assert.match(await settled(page), /^Exited with status 0|has no `main`/, id);
    assert.equal(await page.locator("#guide").isVisible(), !!guide, id);
    assert.equal(await page.locator("[name=regs]").inputValue(), state.regs ?? "", id);
    if (state.name.endsWith(".s")) continue;
    for (const target of ["nyuzi", "x86", "ptx"]) {
      await views(page).locator("[aria-label=Target] button", { hasText: target }).dispatchEvent("click");
      assert.doesNotMatch(
        (await views(page).locator("main").textContent()) ?? "",
        /compiling|error|cannot/,
        `${id} ${target}`,
      );
    }
  }
  assert.ok(!hasFetchedClang());
});

test("cycles and output are the command's", async () => {
  /** @type {[path: string, link: Record<string, string>, words: string][]} */
  const cases = [
    ["web/examples/collatz.ll", {}, ""],
    ["web/examples/masks.s", {}, ""],
    ["examples/mandelbrot.ll", { level: "0", regs: "6" }, "-O0 --regs 6"],
    [
      "examples/mandelbrot.ll",
      { allocator: "greedy", regs: "8", machine: "ddr4" },
      "--allocator greedy --regs 8 --config ddr4",
    ],
    [
      "examples/mandelbrot.ll",
      { allocator: "coloring", set: "cores=2 lanes=8" },
      "--allocator coloring --set cores=2 --set lanes=8",
    ],
    [
      "examples/mandelbrot.ll",
      { set: "schedule=random l1i.replacement=random" },
      "--set schedule=random --set l1i.replacement=random",
    ],
    ["examples/saxpy.ll", { vectorize: "" }, "--host nyuzi --no-vectorize"],
    ["tests/programs/queens.ll", {}, ""],
  ];
  for (const [path, link, words] of cases) {
    const name = path.replace(/.*\//, "");
    const page = await visit(context, { name, text: read(path), ...link });
    const expected = trilane(["run", name, ...words.split(" ").filter(Boolean)], "--stats", { [name]: read(path) });
    assert.equal(cyclesIn(await settled(page)), expected.json.cycles, `${path} ${words}`);
    assert.equal(await output(page), expected.output);
    await page.close();
  }
});

test("the views follow an edit and a control, and keep their place", async () => {
  const page = await visit(context, { example: "collatz", function: "steps" });
  const before = cyclesIn(await settled(page));
  await views(page).getByRole("button", { name: "Legal IR" }).click();
  await views(page).getByLabel("bits").check();
  await write(page, COLLATZ.replace("lshr i32 %n, 1", "lshr i32 %n, 7"));
  assert.notEqual(cyclesIn(await settled(page)), before);
  assert.match(await views(page).locator("main").innerText(), /shr s\d+, s\d+, 7/);
  assert.equal(await views(page).getByRole("button", { name: "Legal IR" }).getAttribute("aria-pressed"), "false");
  assert.ok(await views(page).getByLabel("bits").isChecked());

  await page.locator("[name=target]").selectOption("x86");
  await settled(page);
  assert.match(await views(page).locator("main").innerText(), /shr \w+, (0x)?7/);
  await views(page).getByRole("button", { name: "ptx" }).click();
  await page.waitForURL(/target=ptx/);
  await page.goto(`${address}#example=linear-scan&versus=classic`);
  await views(page).getByRole("button", { name: "Allocators" }).waitFor();
});

test("errors stand at their lines, and wrong settings are named", async () => {
  const page = await visit(context);
  await settled(page);
  await write(page, COLLATZ.replace("%triple, 1", "%tripel, 1"));
  assert.match(await settled(page), /error/);
  assert.deepEqual(await wrongLines(page), [15]);
  await write(page, "declare void @absent()\ndefine i32 @main() {\n  call void @absent()\n  ret i32 0\n}");
  await settled(page);
  assert.deepEqual(await wrongLines(page), [3]);
  await write(
    page,
    "@p = global ptr null\ndefine i32 @main() {\n %p = load volatile ptr, ptr @p\n %x = load i32, ptr %p\n ret i32 %x\n}",
  );
  assert.match(await settled(page), /fault/);
  assert.deepEqual(await wrongLines(page), [4]);
  await page.getByLabel("Language").selectOption("s");
  await write(page, ".globl main\nmain: move s0, 0\n  ad_i s0, s0, 1\n  ret");
  await settled(page);
  assert.deepEqual(await wrongLines(page), [3]);
  await page.getByLabel("Machine settings").fill("corse=2");
  await settled(page);
  assert.match(await text(page, "#messages"), /corse/);
});

test("clang loads for an edit, with progress, and only once", async () => {
  const page = await visit(context, { example: "input" });
  await settled(page);
  assert.equal(await output(page), "The largest of 4 is 159.\n");
  await page.getByLabel("Standard input").fill("7 -2");
  await settled(page);
  assert.equal(await output(page), "The largest of 2 is 7.\n");
  assert.ok(!hasFetchedClang());

  await write(page, "int main(void) {\n  return nothing;\n}");
  await page.locator("#download progress:not([value='0'])").waitFor();
  await settled(page);
  assert.deepEqual(await wrongLines(page), [2]);
  const assembly = 'int x; __asm__("add_i %0, %1, 2" : "=s"(x) : "s"(40));';
  await write(
    page,
    `#include <stdio.h>\nint main(void) { ${assembly} printf("%d %d\\n", x, !fopen("f", "r") + !tmpfile()); }`,
  );
  await settled(page);
  assert.match(await output(page), /no files here.*\n42 2\n/);

  await page.close();
  const later = await visit(context, { name: "k.cu", text: read("examples/saxpy.cu").replace("3.0f", "1.0f") });
  await settled(later);
  assert.equal(await output(later), "sum 500500\n");
  await later.getByLabel("Language").selectOption("cl");
  await write(later, "__kernel void twice(__global int *x) { x[get_global_id(0)] *= 2; }");
  await settled(later);
  assert.match(await views(later).getByLabel("Function").innerText(), /twice/);
  assert.deepEqual(
    served.filter(([name]) => /^clang.*\.gz$/.test(name)),
    [],
  );
});

test("the display shows what the program draws", async () => {
  const page = await visit(context, { example: "display" });
  await settled(page);
  const pixels = await page
    .locator("#run canvas")
    .evaluate((/** @type {HTMLCanvasElement} */ canvas) =>
      [460, 0].map((x) => [...(canvas.getContext("2d")?.getImageData(x, 240, 1, 1).data ?? [])]),
    );
  // The origin is in the set, and -2.3 leaves after one step.
  assert.deepEqual(pixels, [
    [0, 0, 0, 255],
    [4, 15, 103, 255],
  ]);
});

test("an endless loop has views, and can be stopped, stepped and edited", async () => {
  const page = await visit(context, { text: ENDLESS });
  await page.waitForSelector("[data-phase=running]");
  assert.match(await views(page).locator("main").innerText(), /store_32/);
  await page.keyboard.press("Control+.");
  assert.match(await settled(page), /^Stopped after [\d,]+ cycles/);
  await page.getByRole("tab", { name: "Step" }).click();
  await page.locator(".where", { hasText: "In main" }).waitFor();
  assert.match(await step(page, "End"), /given up/);
  await write(page, COLLATZ);
  await settled(page);
  assert.equal(await output(page), "111\n");
});

test("text survives a reload and a new visit, and a link holds all", async () => {
  const page = await visit(context);
  await settled(page);
  await page.locator("[name=regs]").fill("7");
  await write(page, `; é 🙂\n${COLLATZ.replace("i32 27", "i32 3")}`);
  await page.reload();
  const status = await settled(page);
  assert.equal(await output(page), "7\n");
  await views(page).getByRole("button", { name: "Registers" }).click();
  await page.waitForURL(/view=registers/);

  const stranger = await visitor();
  for (const other of [await visit(stranger, new URL(page.url()).hash.slice(1)), await visit(context)]) {
    assert.equal(await settled(other), status);
    assert.equal(await text(other, "#program .cm-line"), "; é 🙂");
    assert.equal(await other.locator("[name=regs]").inputValue(), "7");
  }
  assert.match(await views(stranger.pages()[0]).locator("nav [aria-pressed=true]").innerText(), /Registers/);
  await stranger.close();

  await page.getByLabel("Example").selectOption("liveness");
  await page.waitForURL(/liveness/);
  await page.goBack();
  await page.locator("#program .cm-line", { hasText: "🙂" }).waitFor();
});

test("text from a link stays text, and a damaged link is refused", async () => {
  const markup = "</script><img src=x onerror=alert(1)>";
  const bytes = `[${markup.length + 1} x i8] c"${markup}\\00"`;
  const program = `; ${markup}\n@s = constant ${bytes}\ndeclare i32 @puts(ptr)\ndefine i32 @"${markup}"() noinline {
    %n = call i32 @puts(ptr @s)\n ret i32 0\n}\ndefine i32 @main() { %n = call i32 @"${markup}"() ret i32 %n }`;
  const page = await visit(context, { text: program, function: markup, view: markup, args: markup, tab: "step" });
  await settled(page);
  assert.equal(await output(page), `${markup}\n`);
  assert.ok((await views(page).locator("main").textContent())?.includes(markup));
  assert.equal((await views(page).locator("img").count()) + (await page.locator("img[src]").count()), 0);
  for (const key of ["name", "example", "allocator", "target", "set", "machine", "regs"]) {
    const other = await visit(context, { example: "collatz", [key]: markup.replaceAll(" ", "/") });
    await settled(other);
    assert.match((await text(other, "#messages")) + (await text(other, "#announced")), /<\/script><img\/src/, key);
    assert.equal(await other.locator("img[src]").count(), 0);
    await other.close();
  }
  const cut = await visit(context, "text.z=nVBBCsIw");
  assert.match(await text(cut, "#announced"), /damaged/);
});

test("it steps by instruction, with lanes, masks and memory", async () => {
  const page = await visit(context, { example: "masks" });
  await page.locator(".where", { hasText: "In main, line 5" }).waitFor();
  const cells = (/** @type {string} */ row) => page.locator(`${row} td`).allTextContents();
  while (!(await text(page, ".next")).includes("sub_i_mask")) await step(page, "ArrowRight");
  assert.equal((await cells("#mask")).join(""), "0101010010010010");
  assert.match(await text(page, ".cm-line.current"), /sub_i_mask/);
  await step(page, "ArrowRight");
  assert.deepEqual(await page.locator("#v0 .changed").allTextContents(), ["1", "1", "9", "5", "8", "9"]);
  await step(page, "ArrowRight");
  assert.deepEqual((await cells(".memory")).slice(0, 4), ["3", "1", "4", "1"]);
  await step(page, "ArrowLeft");
  assert.deepEqual((await cells(".memory")).slice(0, 4), ["3", "-1", "4", "-1"]);
  assert.match(await step(page, "End"), /^Exited with status 0/);
  assert.match(await step(page, "Home"), /line 5, after 0 instructions/);
});

test("it steps by line, and back through the same moments", async () => {
  const page = await visit(context, { example: "stalls", tab: "step" });
  await page.locator(".where", { hasText: "In main" }).waitFor();
  const state = async () => (await text(page, ".where")) + (await text(page, ".scalars"));
  const forwards = [await state()];
  for (let count = 0; count < 6; count++) forwards.push(await step(page, "ArrowDown").then(state));
  const lines = forwards.map((it) => /line (\d+)/.exec(it)?.[1]);
  assert.ok(
    lines.every((line, index) => line && line !== lines[index - 1]),
    String(lines),
  );
  for (const expected of forwards.slice(0, -1).reverse())
    assert.equal(await step(page, "ArrowUp").then(state), expected);

  await page.locator("#program .cm-line", { hasText: "sum += a[i]" }).click();
  await page.getByRole("button", { name: "To cursor" }).click();
  await page.locator(".where", { hasText: "In one_sum, line 10" }).waitFor();
  await page.getByLabel("Address").fill("right");
  await page.getByLabel("Address").press("Enter");
  await page.getByLabel("Number format").selectOption("float");
  await page.waitForFunction(() => document.querySelector(".memory td")?.textContent === "2");
  await page.waitForURL(/moment=/);
  const shared = await visit(context, new URL(page.url()).hash.slice(1));
  await shared.locator(".where", { hasText: await text(page, ".where") }).waitFor();
});

test("a pass runs at once if typed, and from a link only when asked", async () => {
  const swap =
    'function pass(fn) {\n  console.log("in", fn.name);\n  for (const block of fn.blocks)\n\
    for (const it of block.instructions) if (it.dest === "%more") it.args[1] = "i32 2";\n}';
  const page = await visit(context, { example: "collatz", pass: swap, file: "pass" });
  await settled(page);
  assert.equal(await output(page), "111\n");
  await page.getByRole("button", { name: "Run the pass" }).click();
  await settled(page);
  assert.equal(await output(page), "222\n");
  assert.match(await text(page, "#messages"), /in steps/);
  assert.match(await views(page).getByRole("combobox", { name: "Pass" }).first().innerText(), /pass\.js/);

  await write(page, "function pass(fn) {\n  fn.nothing.at(0);\n}", "#pass");
  await settled(page);
  assert.deepEqual(await wrongLines(page, "#pass"), [2]);
  await write(page, "function pass(fn) { fn.blocks[0].instructions.pop(); }", "#pass");
  await settled(page);
  assert.match(await text(page, "#messages"), /after the pass `pass.js`/);
  await write(page, "function pass(fn) { for (;;); }", "#pass");
  await settled(page);
  assert.match(await text(page, "#messages"), /has not ended/);
});

test("the assignments are marked as the command marks them", async () => {
  for (const id of ["dead-code", "value-numbering"]) {
    const page = await visit(context, { example: id });
    const score = async () =>
      Number.parseFloat((await page.locator("#tests h2", { hasText: "points" }).textContent()) ?? "");
    const skeleton = read("web/assignments", `${id}.js`);
    const solution = read("web/assignments", `${id}.solution.js`);
    const partial = solution
      .replace('it.op === "alloca"', "false")
      .replace("args.sort()", "args")
      .replace("mul: [", "none: [");
    const scores = [];
    for (const pass of [skeleton, partial, solution]) {
      if (pass !== skeleton) await write(page, pass, "#pass");
      const script = `${pass}
        const fn = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
        pass(fn);
        console.log(JSON.stringify(fn));`;
      const words = ["grade", join(root, "examples/assignments", id), "node --jitless pass.cjs"];
      const { json } = trilane(words, "--gradescope", { "pass.cjs": script });
      scores.push(await score());
      assert.ok(Math.abs(json.score - scores[scores.length - 1]) < 0.05, `${id}: ${json.score}, ${scores}`);
    }
    assert.ok(scores[0] < scores[1] && scores[1] < scores[2] && scores[2] === 100, `${id}: ${scores}`);
    const storeless = "for (const b of fn.blocks) b.instructions = b.instructions.filter((it) => it.op !== 'store');";
    const wrong = "for (const b of fn.blocks) for (const it of b.instructions) if (it.op === 'xor') it.op = 'or';";
    await write(page, `function pass(fn) { ${storeless} ${wrong} }`, "#pass");
    await score();
    assert.match(await text(page, "#tests"), /✗ 0 of \d+\w+.llThe output is wrong: line 1 is/);
    await page.close();
  }
});

test("it works by keyboard, and fits a projector and a small laptop", async () => {
  const page = await visit(context, { example: "liveness" });
  await settled(page);
  const reached = new Set();
  while (!reached.has("IFRAME")) {
    if (await page.locator(".cm-content:focus").count()) await page.keyboard.press("Escape");
    await page.keyboard.press("Tab");
    const name = await page.evaluate(() => {
      const it = document.activeElement;
      return (
        it?.getAttribute("name") ||
        it?.id ||
        it?.ariaLabel ||
        it?.getAttribute("value") ||
        (it?.tagName === "IFRAME" ? "IFRAME" : it?.outerHTML)
      );
    });
    assert.ok(!reached.has(name), `the focus came back to ${name}`);
    reached.add(name);
  }
  for (const name of [
    "example",
    "target",
    "level",
    "regs",
    "allocator",
    "machine",
    "share",
    "Program",
    "views",
    "stop",
  ])
    assert.ok(reached.has(name), name);
  await page.keyboard.press("4");
  await page.waitForURL(/view=registers/);

  for (const [width, height] of [
    [1920, 1080],
    [1280, 600],
    [1024, 700],
    [683, 384],
  ]) {
    await page.setViewportSize({ width, height });
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${width}`);
    const box = await page.locator("#views iframe:not(.loading)").boundingBox();
    assert.ok(box && box.width >= 600 && box.height >= 300, `${width}: ${JSON.stringify(box)}`);
  }
});
