// Makes pages with the trilane that $TRILANE names, and opens them in headless Chromium.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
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
