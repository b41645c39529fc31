// Makes pages with the trilane that $TRILANE names, and opens them in headless Chromium.

/** @import { Page } from "playwright-core" */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const root = fileURLToPath(new URL("../../../../..", import.meta.url));
export const scratch = mkdtempSync(join(tmpdir(), "trilane-page-"));

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
let pages = 0;

/** @param {string[]} words */
export function explain(...words) {
  const options = /** @type {const} */ ({ cwd: root, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
  return execFileSync(process.env.TRILANE ?? "trilane", ["explain", ...words], options);
}

/**
 * The address of a new page.
 * @param {string[]} words
 */
export function make(...words) {
  const path = join(scratch, `${pages++}.html`);
  explain(...words, "-o", path);
  return pathToFileURL(path).href;
}

/**
 * The address of the page that a wrong allocator leaves behind.
 * @param {string[]} words
 */
export function rejected(...words) {
  const path = join(scratch, `${pages++}.html`);
  assert.throws(() => explain(...words, "-o", path), /shows where the allocation goes wrong\nerror: /);
  return pathToFileURL(path).href;
}

const context = await browser.newContext({ offline: true });
context.setDefaultTimeout(20_000);
const page = await context.newPage();
/** @type {string[]} */
let faults = [];
page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
page.on("console", (message) => faults.push(message.text()));
page.on("request", (request) => {
  if (!request.isNavigationRequest() && !request.url().startsWith("data:")) faults.push(request.url());
});

/**
 * Opens a page afresh. `faults` gathers its errors, and whatever else it asks for.
 * @param {string} address
 */
export async function open(address) {
  const isSame = page.url().split("#")[0] === address.split("#")[0];
  faults = [];
  await page.setViewportSize({ width: 1440, height: 900 });
  await page.emulateMedia({ colorScheme: "light" });
  await page.goto(address);
  if (isSame) await page.reload();
  return { page, faults };
}

export async function close() {
  await browser.close();
  rmSync(scratch, { recursive: true });
}

/**
 * @param {string} name
 * @param {() => string} address
 * @param {(page: Page) => Promise<void>} use
 * @param {string | false} skip
 */
export function onPage(name, address, use, skip = false) {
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
export function file(name, text) {
  writeFileSync(join(scratch, name), text, { mode: 0o700 });
  return join(scratch, name);
}

/**
 * @param {Page} page
 * @param {string[]} keys
 */
export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/**
 * The text of the marked rows in sight, in the lists whose names start so.
 * @param {Page} page
 * @param {string} list
 */
export function marked(page, list) {
  return page.locator(`[role=listbox][aria-label^="${list}"] [aria-selected=true] .text`).allTextContents();
}

/**
 * @param {Page} page
 * @param {string} selector
 */
export function text(page, selector) {
  return page.locator(selector).first().innerText();
}

/**
 * The text of a part of each row of a list, in sight or not.
 * @param {Page} page
 * @param {string} list
 */
export function rows(page, list, part = ".text") {
  return page.locator(`[role=listbox][aria-label^="${list}"]`).evaluate((element, part) => {
    const [top, found] = [element.scrollTop, /** @type {(string | undefined)[]} */ ([])];
    for (let at = 0; at < element.scrollHeight; at += 100) {
      element.scrollTop = at;
      element.dispatchEvent(new Event("scroll"));
      for (const row of element.querySelectorAll("[role=option]"))
        found[Number(row.getAttribute("data-index"))] = row.querySelector(part)?.textContent;
    }
    element.scrollTop = top;
    element.dispatchEvent(new Event("scroll"));
    return found.filter((it) => it !== undefined);
  }, part);
}

/**
 * Clicks the first row of a list that has this text.
 * @param {Page} page
 * @param {string} list
 * @param {string | RegExp} hasText
 */
export async function choose(page, list, hasText) {
  const box = page.locator(`[role=listbox][aria-label^="${list}"]`);
  const row = box.getByRole("option").filter({ hasText }).first();
  const height = await box.evaluate((it) => it.scrollHeight);
  const scroll = (/** @type {number} */ to) =>
    box.evaluate(async (it, top) => {
      it.scrollTop = top;
      await new Promise(requestAnimationFrame);
    }, to);
  for (let at = 0; at < height && !(await row.count()); at += 200) await scroll(at);
  await row.locator(".gutter").click();
}

/**
 * The numbers that stand as words in a text.
 * @param {string} text
 */
export function numbers(text) {
  return (text.match(/\b\d[\d,]*\b/g) ?? []).map((it) => Number(it.replaceAll(",", "")));
}
