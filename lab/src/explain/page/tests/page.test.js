// Uses the page as a reader would. Every test also fails on any error or request of the page's.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { close, make, open, root, scratch } from "./browser.js";

after(close);

const liveness = make("examples/lessons/liveness.ll", "-O0");
const VIEWS = ["1", "2", "3", "4", "5", "6"];

/**
 * @param {string} name
 * @param {() => string} address
 * @param {(page: Page) => Promise<void>} use
 * @param {string | false} skip
 */
function onPage(name, address, use, skip = false) {
  test(name, { skip }, async () => {
    const { page, faults } = await open(address());
    await use(page);
    assert.deepEqual(faults, []);
  });
}

/**
 * @param {string} name
 * @param {string} text
 */
function file(name, text) {
  writeFileSync(join(scratch, name), text);
  return join(scratch, name);
}

/**
 * @param {Page} page
 * @param {string[]} keys
 */
async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/**
 * The text of the marked rows in sight, in the lists whose names start so.
 * @param {Page} page
 * @param {string} list
 */
function marked(page, list) {
  return page.locator(`[role=listbox][aria-label^="${list}"] [aria-selected=true] .text`).allTextContents();
}

/**
 * @param {Page} page
 * @param {string} selector
 */
function text(page, selector) {
  return page.locator(selector).first().innerText();
}

onPage(
  "the keyboard alone follows a line and a value through every stage",
  () => liveness,
  async (page) => {
    while (!(await page.locator("[role=listbox]:focus").count())) await press(page, "Tab");
    await press(page, "Home", ...Array(9).fill("ArrowDown"));
    assert.deepEqual(await marked(page, "Source"), ["  %x = load i32, ptr %at"]);
    assert.deepEqual(await marked(page, "IR"), ["%x = load i32, ptr %at, align 4"]);
    assert.deepEqual(await marked(page, "Legal IR"), ["%x = load i32, i32 %at, align 4"]);
    assert.deepEqual(await marked(page, "Selected"), ["load_32 %x, 0(%at)"]);
    assert.match((await marked(page, "Allocated")).join(), /^load_32 %x:s\d+, 0\(%at:s\d+\)$/);
    assert.match((await marked(page, "Assembly")).join(), /^load_32 s\d+, \(s\d+\)$/);
    const bits = await page.locator("footer .encoding code").allTextContents();
    assert.match(bits.join(" "), /^10 1 0100 0{15} \d{5} \d{5}$/);

    await press(page, "ArrowRight", "ArrowRight");
    for (const list of ["Source", "IR", "Legal IR", "Selected", "Allocated"]) {
      assert.equal(await text(page, `[role=listbox][aria-label="${list}"] .value.chosen`), "%at");
    }
    await press(page, "Escape");
    assert.equal(await page.locator("[aria-selected=true]").count(), 0);
  },
);

onPage(
  "a line is marked on all three targets, with what its rule took in",
  () => `${make("examples/lessons/selection.ll")}#view=targets&function=element`,
  async (page) => {
    await page.getByText("getelementptr i8").click();
    assert.match((await marked(page, "nyuzi")).join(), /load_32 s0, 12\(/);
    assert.match((await marked(page, "x86")).join(), /mov eax, dword ptr \[rdi\+\w+\*4\+12\]/);
    assert.match((await marked(page, "ptx")).join(), /ld\.u32 .*\+12\]/);
    await press(page, "End", "ArrowUp");
    assert.equal(await page.getByLabel("Function").inputValue(), "wide");
  },
);

onPage(
  "stepping through passes shows each difference",
  () => make(file("fold.ll", "define i32 @f(i32 %x) {\n %y = add i32 %x, 0\n ret i32 %y\n}")),
  async (page) => {
    const rows = (/** @type {string} */ sign) => page.locator(`[aria-label=IR] .row.${sign} .text`).allTextContents();
    await press(page, "]");
    assert.deepEqual(
      [await rows("removed"), await rows("added")],
      [["%y = add i32 %x, 0", "ret i32 %y"], ["ret i32 %x"]],
    );
    assert.equal(await text(page, "[aria-label=IR] .remarks"), "%y equals %x");
    await press(page, "[");
    assert.deepEqual(await rows("removed"), []);
  },
);

onPage(
  "the graph has its loop, and a block its dominators",
  () => `${liveness}#view=flow`,
  async (page) => {
    await page.locator(".block", { hasText: "join:" }).click();
    assert.deepEqual(await page.locator(".block.dominator text:first-of-type").allTextContents(), ["entry:", "loop:"]);
    const counts = [".block", ".loop", ".edge.back"].map((it) => page.locator(it).count());
    assert.deepEqual(await Promise.all(counts), [6, 1, 1]);
  },
);

onPage(
  "no two blocks overlap, even where cycles have two entries",
  () => `${make("tests/cases/irreducible_loops.ll", "--no-run", "--one-target")}#view=flow`,
  async (page) => {
    for (const name of await page.getByLabel("Function").locator("option").allTextContents()) {
      await page.getByLabel("Function").selectOption(name);
      const boxes = await page
        .locator(".block rect")
        .evaluateAll((all) => all.map((it) => it.getBoundingClientRect().toJSON()));
      assert.equal(boxes.length, Number.parseInt(await text(page, ".pane > header .summary"), 10));
      for (const [index, a] of boxes.entries()) {
        assert.ok(
          boxes
            .slice(0, index)
            .every((b) => a.right < b.left || b.right < a.left || a.bottom < b.top || b.bottom < a.top),
          name,
        );
      }
    }
  },
);

onPage(
  "the allocator steps forward and back, with its sets",
  () => `${liveness}#view=registers`,
  async (page) => {
    const held = () => page.locator(".chart-body .held").count();
    const all = await held();
    await press(page, "]");
    const [first, few] = [await text(page, ".sentence"), await held()];
    assert.ok(0 < few && few < all);
    await page.getByRole("option", { name: "%flipped takes" }).click();
    assert.match(await text(page, "[aria-label=Active]"), /%sum s\d/);
    assert.match(await text(page, "[aria-label=Inactive]"), /^%x s\d+$/);
    await press(page, "Home", "]", "[");
    assert.deepEqual([await text(page, ".sentence"), await held()], [first, few]);
  },
);

for (const allocator of ["linear-scan", "classic", "coloring", "greedy", "spill-all"]) {
  const options = ["--regs", "5", "--allocator", allocator, "--no-run", "--one-target"];
  onPage(
    `the decisions of ${allocator} add up to its result`,
    () => `${make("tests/cases/odd_int_widths.ll", ...options)}#view=registers`,
    async (page) => {
      const [values, wrong] = await page.evaluate(async () => {
        const [{ page }, { finalHomes, homesAfter }] = await Promise.all([import("#program"), import("#decisions")]);
        const outcomes = page.targets[0].dumps.flatMap(({ name, allocation }) => {
          const replayed = homesAfter(allocation, allocation.steps.filter((step) => step.verb !== "scavenge").length);
          return allocation.values.map((value) => {
            const agrees = replayed(value).every((a) =>
              finalHomes(value).every(
                (b) =>
                  String(a.home).replace("pending", "memory") === String(b.home) ||
                  a.end <= b.start ||
                  b.end <= a.start,
              ),
            );
            return agrees ? "" : `${name} ${JSON.stringify([value.name, replayed(value), value.homes])}`;
          });
        });
        return [outcomes.length, outcomes.filter((it) => it).slice(0, 3)];
      });
      assert.ok(Number(values) > 100);
      assert.deepEqual(wrong, []);
      await press(page, "[", "[");
      assert.match(await text(page, ".sentence"), /instruction \d+.*\.$/);
    },
  );
}

onPage(
  "the emergency slot leads to its save and restore",
  () => `${make("examples/lessons/emergency.ll", "--regs", "3")}#view=frame`,
  async (page) => {
    await page.getByRole("button", { name: "emergency slot" }).click();
    assert.match((await marked(page, "Allocated")).join(";"), /^store (s\d+), \[sp\+0\];load \1, \[sp\+0\]$/);
  },
);

const CHAIN = `@x = global float 3.0
define i32 @main() {
start:
  %x = load volatile float, ptr @x
  br label %loop
loop:
  %p = phi float [ %x, %start ], [ %r, %loop ]
  %i = phi i32 [ 5000, %start ], [ %j, %loop ]
  %q = fmul float %p, %x
  %r = fadd float %q, %x
  %j = add i32 %i, -1
  %go = icmp ne i32 %j, 0
  br i1 %go, label %loop, label %done
done:
  store volatile float %r, ptr @x
  ret i32 0
}`;

onPage(
  "a source line leads to a stalled cycle",
  () => make(file("chain.ll", CHAIN), "-O0"),
  async (page) => {
    await page
      .getByRole("listbox", { name: "Source" })
      .getByRole("option", { name: "fadd" })
      .locator(".gutter")
      .click();
    assert.match(await text(page, "footer .cost"), /5,000 executions.*float 40,000/s);
    await page.getByText("Show in the pipeline").click();
    const row = page.locator(".pipeline .cursor");
    assert.match(await row.innerText(), /^add_f/);
    const wait = await row.locator(".cause.float").getAttribute("title");
    const [, cycle] =
      /^8 from cycle (\d+): waiting for a floating-point result$/.exec(wait ?? "") ?? assert.fail(wait ?? "");
    await page.getByLabel("Go to cycle").fill(String(Number(cycle) - 20));
    await press(page, "Enter");
    assert.ok(Math.abs(Number(await text(page, ".pipeline .tick")) - Number(cycle) + 10) <= 15);
  },
);

const MARKUP = "</script><img src=x onerror=console.log(1)><!--";
const HOSTILE = `; ${MARKUP} \u2028 {data} &lt;
@s = constant [${MARKUP.length + 1} x i8] c"${MARKUP}\\00"
declare i32 @puts(ptr)
define void @"__proto__${MARKUP}"(ptr %"${MARKUP}") noinline {
"b${MARKUP}":
  %"v${MARKUP}" = alloca i32
  store volatile i32 1, ptr %"v${MARKUP}"
  %constructor = call i32 @puts(ptr %"${MARKUP}")
  ret void
}
define i32 @main() {
  call void @"__proto__${MARKUP}"(ptr @s)
  ret i32 0
}`;

onPage(
  "names and strings stay text",
  () => make(file("<b>.ll", HOSTILE)),
  async (page) => {
    await page.getByLabel("Function").selectOption({ index: 0 });
    for (const view of VIEWS) {
      await press(page, view);
      await page.getByRole("listbox").first().press("End");
      assert.ok((await page.locator("main").textContent())?.includes(MARKUP), view);
      assert.equal(await page.locator("img").count(), 0);
    }
    assert.equal(await page.locator(".overview pre").textContent(), `${MARKUP}\n`);
    assert.match(await page.title(), /<b>\.ll/);
  },
);

onPage(
  "it follows the reader's colour scheme, and a key overrides that",
  () => liveness,
  async (page) => {
    const brightness = async () => {
      const { color, backgroundColor } = await page
        .locator(".row.heading")
        .first()
        .evaluate((it) => ({ ...getComputedStyle(it) }));
      return [color, backgroundColor].map((it) => Number(/\d+/.exec(it)) > 128);
    };
    assert.deepEqual(await brightness(), [false, true]);
    await page.emulateMedia({ colorScheme: "dark" });
    assert.deepEqual(await brightness(), [true, false]);
    await press(page, "d");
    assert.deepEqual(await brightness(), [false, true]);
  },
);

/**
 * Visits every view, and holds the page's own processor time for each key under a bound.
 * @param {Page} page
 */
async function staysQuick(page) {
  const session = await page.context().newCDPSession(page);
  await session.send("Performance.enable", { timeDomain: "threadTicks" });
  const seconds = async () =>
    (await session.send("Performance.getMetrics")).metrics.find((it) => it.name === "TaskDuration")?.value ?? 0;
  await page.getByRole("listbox").nth(1).focus();
  let slowest = 0;
  for (const key of VIEWS.flatMap((view) => [view, "End", "PageUp", "["])) {
    const before = await seconds();
    await press(page, key);
    await page.evaluate(() => new Promise(requestAnimationFrame));
    slowest = Math.max(slowest, (await seconds()) - before);
    assert.ok((await page.locator(".row").count()) < 400);
  }
  console.log(`the slowest key took ${Math.round(1000 * slowest)} ms`);
  assert.ok(slowest < 1);
}

onPage(
  "it stays quick on a long function",
  () => {
    const step = (/** @type {number} */ n) =>
      `%v${n + 1} = xor i32 %v${n}, %w${Math.max(0, n - 40)}\n%w${n + 1} = load volatile i32, ptr %p`;
    const body = Array.from({ length: 1500 }, (_, n) => step(n)).join("\n");
    return make(
      file("long.ll", `define i32 @f(i32 %v0, i32 %w0, ptr %p) {\n${body}\nret i32 %v1500\n}`),
      "--one-target",
      "-O0",
    );
  },
  staysQuick,
);

const blur = join(root, "../shared/inputs/blur.ll");
onPage(
  "it stays quick on blur.ll",
  () => make(blur, "--regs", "8"),
  staysQuick,
  !existsSync(blur) && `there is no ${blur}`,
);
