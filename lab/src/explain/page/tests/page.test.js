// Uses the page as a reader would. Every test also fails on any error or request of the page's.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { choose, close, file, make, marked, numbers, onPage, press, rejected, root, rows, text } from "./browser.js";

after(close);

const liveness = make("examples/lessons/liveness.ll", "-O0");
const VIEWS = ["1", "2", "3", "4", "5", "6"];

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
    const signed = (/** @type {string} */ sign) => page.locator(`[aria-label=IR] .row.${sign} .text`).allTextContents();
    await press(page, "]");
    assert.deepEqual(
      [await signed("removed"), await signed("added")],
      [["%y = add i32 %x, 0", "ret i32 %y"], ["ret i32 %x"]],
    );
    assert.equal(await text(page, "[aria-label=IR] .remarks"), "%y equals %x");
    await press(page, "[");
    assert.deepEqual(await signed("removed"), []);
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

for (const allocator of ["linear-scan", "classic", "coloring", "greedy", "ssa", "spill-all"]) {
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
    assert.match(await text(page, "footer .cost"), /45,\d+ cycles, 5,000 times.*float 40,000/s);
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

const INLINED = `define i32 @triple(i32 %x) {
  %y = mul i32 %x, 12345
  ret i32 %y
}
define i32 @main(i32 %count) {
  %z = call i32 @triple(i32 %count)
  ret i32 %z
}`;

onPage(
  "a function that a target has inlined is shown in its caller",
  () => `${make(file("inlined.ll", INLINED))}#view=targets&function=triple&target=ptx`,
  async (page) => {
    await choose(page, "Source", "mul i32");
    for (const target of ["nyuzi", "x86", "ptx: inlined in"]) assert.match((await marked(page, target)).join(), /mul/);
    await choose(page, "ptx", "mul");
    assert.equal(await page.getByLabel("Function").inputValue(), "triple");
    await press(page, "1");
    await page.getByRole("button", { name: "Go to" }).click();
    assert.match((await marked(page, "Assembly")).join(), /mul/);
  },
);

for (const input of ["examples/saxpy.cu", "examples/kernels/saxpy.cl"]) {
  onPage(
    `${input} opens on its kernel`,
    () => make(input),
    async (page) => {
      assert.equal(await page.getByLabel("Function").inputValue(), "saxpy");
      assert.match((await rows(page, "Assembly")).join(), /mul_f v/);
      await press(page, "2");
      assert.equal(await page.getByRole("heading", { name: /: \d\d+ instructions/ }).count(), 3);
    },
  );
}

for (const input of ["examples/lessons/stalls.c", "examples/kernels/matmul.cu", "examples/mandelbrot.ll"]) {
  onPage(
    `the cycles of ${input} add up`,
    () => `${make(input, "--one-target")}#view=cycles`,
    async (page) => {
      const add = (/** @type {number[]} */ all) => all.reduce((a, b) => a + b, 0);
      const column = async (/** @type {string} */ list) => numbers((await rows(page, list, ".total")).join(" "));
      const [own] = numbers((await text(page, ".share b")).split("took")[1]);
      assert.equal(add(numbers((await page.locator(".share .key").allTextContents()).join(" "))), own);
      const lines = await column("Source");
      assert.deepEqual([add(lines), add(await column("Assembly"))], [own, own]);
      assert.deepEqual(numbers((await page.locator(".whole .total").allTextContents()).join(" ")), [own, own]);
      const [all, ...functions] = numbers((await page.locator(".overview .total").allTextContents()).join(" "));
      assert.equal(add(functions), all);
      assert.ok(numbers(await text(page, ".toolbar")).includes(all));

      const worst = Math.max(...lines);
      await choose(page, "Source", `×${worst.toLocaleString("en-US")}`);
      const foot = await page.locator("footer .cost > div > span").allTextContents();
      const [total, times, ...causes] = numbers(foot.join(" "));
      const part = (/** @type {string} */ name) => rows(page, "Assembly", `:scope[aria-selected=true] ${name}`);
      assert.deepEqual([total, add(causes), add(numbers((await part(".total")).join(" ")))], [worst, worst, worst]);
      assert.equal(times, Math.max(...numbers((await part(".count")).join(" "))));
    },
  );
}

onPage(
  "a loop's counting has the loop's line, and a kernel's walk over its threads has its heading",
  () => `${make("examples/lessons/stalls.c", "--one-target")}#view=cycles&function=one_sum`,
  async (page) => {
    const chosen = async () => (await rows(page, "Assembly", ":scope[aria-selected=true] .text")).join();
    await choose(page, "Source", "i < count; i++");
    assert.doesNotMatch(await chosen(), /load|_f /);
    await choose(page, "Source", "sum += a[i]");
    assert.doesNotMatch(await chosen(), /cmp|bn?z/);
    await page.goto(`${make("examples/saxpy.cu", "--one-target")}#view=cycles`);
    await choose(page, "Source", "void saxpy(");
    assert.match(await chosen(), /cmplt_u.*ret/);
  },
);

onPage(
  "only the target that ran shows cycles",
  () => `${make(file("chain.ll", CHAIN), "-O0")}#target=x86`,
  async (page) => {
    await choose(page, "Source", "fadd");
    await press(page, "6");
    assert.equal(await page.locator("main .row, footer .cost").count(), 0);
    await page.getByRole("button", { name: "Show the cycles on nyuzi" }).click();
    assert.match((await marked(page, "Assembly")).join(), /^add_f/);
    await press(page, "2");
    await choose(page, "x86", "vmulss");
    await press(page, "6");
    assert.match((await marked(page, "Assembly")).join(), /^mul_f/);
    assert.doesNotMatch(await text(page, "footer"), /vmulss/);
  },
);

onPage(
  "a menu gives the keys back",
  () => make("examples/lessons/selection.ll"),
  async (page) => {
    const menu = page.getByLabel("Function");
    await menu.focus();
    await menu.selectOption("element");
    await press(page, "ArrowDown", "t");
    assert.deepEqual(
      [await menu.inputValue(), await text(page, "[aria-label=Target] [aria-pressed=true]")],
      ["element", "x86"],
    );
    await press(page, "f", "ArrowDown", "ArrowDown", "Enter", "ArrowUp");
    assert.equal(await menu.inputValue(), "wide");
    await press(page, "f", "ArrowUp", "4");
    assert.deepEqual(
      [await menu.inputValue(), await text(page, "nav [aria-pressed=true]")],
      ["constants", "4 Registers"],
    );
  },
);

onPage(
  "two allocators stand side by side",
  () => make(file("chain.ll", CHAIN), "-O0", "--versus", "spill-all"),
  async (page) => {
    const [ours, theirs] = (await page.locator(".scores tr").allInnerTexts()).slice(1).map(numbers);
    assert.ok(ours[0] === 0 && theirs[0] > 0 && theirs[6] > ours[6], `${ours} ${theirs}`);
    await choose(page, "linear-scan", "mul_f");
    assert.match((await marked(page, "spill-all")).join(), /^load %.*mul_f %q/);
    await page.getByLabel("Form").selectOption("Live intervals");
    assert.ok(await page.locator("[aria-label=spill-all] .chart-body .memory").count());
    await page.getByRole("button", { name: "nyuzi, spill-all" }).click();
    await press(page, "6");
    assert.equal(numbers(await text(page, ".share b"))[0], theirs[6]);
  },
);

/**
 * An allocator that gives each value the register that `choice` picks.
 * @param {string} name
 * @param {string} choice In JavaScript, from `registers` and `value`.
 */
function allocator(name, choice) {
  const program = `#!${process.execPath}
const { classes } = JSON.parse(require("node:fs").readFileSync(0));
const ranges = classes.flatMap(({ registers, values }) => values.flatMap(({ value, ranges }) =>
  ranges.map(([start, end]) => ({ value, start, end, register: ${choice}?.name }))));
console.log(JSON.stringify({ version: 1, ranges: ranges.filter((it) => it.register) }));`;
  return `exec:${file(`${name}.cjs`, program)}`;
}

const CLASH = `define i32 @f(ptr %p) {
start:
  %a = load volatile i32, ptr %p
  %b = add i32 %a, 1
  br label %next
next:
  %c = xor i32 %a, %b
  ret i32 %c
}`;
const clash = file("clash.ll", CLASH);

onPage(
  "a rejected allocation shows the use, what it finds, and where that came from",
  () => rejected(clash, "-O0", "--allocator", allocator("one", "registers[0]")),
  async (page) => {
    const [use, needed, found, writer] = await page.locator(".verdict dd").allInnerTexts();
    assert.match(use, /^xor %c:(s\d+), %a:\1, %b:\1$/);
    assert.deepEqual([needed, found], ["%a", "%b"]);
    assert.match(writer, /^add_i %b/);
    assert.deepEqual(await page.locator(".fault .note").allInnerTexts(), ["overwrites %a", "needs %a"]);
    await press(page, "[");
    assert.deepEqual(await marked(page, "Allocated"), [writer]);
    for (const key of [...VIEWS, "t", "7", ...VIEWS]) await press(page, key);
  },
);

onPage(
  "so does a use that has no register, in the other allocator too",
  () => rejected(clash, "-O0", "--versus", allocator("none", "undefined")),
  async (page) => {
    assert.match(await text(page, ".sentence"), /gave %a no register at instruction 1/);
    assert.match(await text(page, ".fault .text"), /^load_32 %a/);
    for (const key of [...VIEWS, "7"]) await press(page, key);
    assert.match(await text(page, ".scores"), /rejected/);
  },
);

onPage(
  "so does code that was not asked for, such as what launches a kernel",
  () => rejected("examples/saxpy.cu", "--one-target", "--allocator", allocator("none", "undefined")),
  async (page) => {
    assert.match(await text(page, ".sentence"), /no register/);
    for (const key of VIEWS) await press(page, key);
  },
);

const COLD_CALL = `declare i32 @rare(i32)
define i32 @f(i32 %x, i32 %y) {
start:
  %odd = icmp eq i32 %x, 7
  br i1 %odd, label %cold, label %done, !prof !0
cold:
  %a = call i32 @rare(i32 %x)
  %b = call i32 @rare(i32 %y)
  %c = call i32 @rare(i32 %y)
  %d = add i32 %c, %y
  ret i32 %d
done:
  ret i32 0
}
!0 = !{!"branch_weights", i32 1, i32 2000}`;

onPage(
  "a shrink-wrapped save and its restore are explained",
  () => `${make(file("cold.ll", COLD_CALL), "--one-target")}#view=frame`,
  async (page) => {
    await page
      .getByRole("button", { name: /saved ra/ })
      .first()
      .click();
    const roles = await rows(page, "Allocated", ":scope[aria-selected=true] .role");
    assert.deepEqual(roles, ["save", "restore"]);
    for (const role of roles) {
      await choose(page, "Allocated", new RegExp(`${role}$`));
      assert.match(await text(page, "footer"), /caller.* register/);
    }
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
