// Measures how long the first view and an edit take: node tests/speed.js

import { read } from "../build/examples.js";
import { close, settled, visit, visitor, write } from "./browser.js";

/** @type {(title: string, times: number[]) => void} */
function print(title, times) {
  const sorted = times.toSorted((a, b) => a - b).map(Math.round);
  console.log(`${title}: median ${sorted[sorted.length >> 1]} ms, ${sorted[0]} to ${sorted.at(-1)}`);
}

/** Runs in the page. Notes the time from the start, or from an edit, until new views are in sight. */
function watch() {
  let [start, shown] = [0, /** @type {Element | null} */ (null)];
  addEventListener("beforeinput", () => (start = performance.now()), true);
  new MutationObserver(() => {
    const frame = document.querySelector("iframe:not(.loading)");
    if (frame && frame !== shown) performance.measure("views", { start });
    shown = frame;
  }).observe(document, { subtree: true, attributes: true, attributeFilter: ["class"] });
}

/** @param {import("playwright-core").Page} page */
async function taken(page) {
  await settled(page);
  return page.evaluate(() => {
    const [first] = performance.getEntriesByName("views");
    performance.clearMeasures();
    return first.duration;
  });
}

const first = [];
for (let count = 0; count < 5; count++) {
  const context = await visitor();
  await context.addInitScript(watch);
  first.push(await taken(await visit(context)));
  await context.close();
}
print("first view", first);

for (const [example, path] of [
  ["collatz", "web/examples/collatz.ll"],
  ["linear-scan", "examples/lessons/linear-scan.ll"],
  ["stalls", "examples/lessons/stalls.c"],
]) {
  const context = await visitor();
  await context.addInitScript(watch);
  const [page, times] = [await visit(context, { example }), /** @type {number[]} */ ([])];
  await taken(page);
  for (let count = 1; count <= 10; count++) {
    await write(page, "\n".repeat(count) + read(path));
    times.push(await taken(page));
    await page.waitForTimeout(300);
  }
  print(`first edit of ${path}`, times.slice(0, 1));
  print("later edits", times.slice(1));
  await context.close();
}
await close();
