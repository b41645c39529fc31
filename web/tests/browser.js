// Serves the built playground from a subfolder, as plainly as a server can, and opens it in Chromium.

/** @import { BrowserContext, Page } from "playwright-core" */
import { createReadStream, existsSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { extname, join, normalize } from "node:path";
import { chromium } from "playwright-core";
import { root } from "../build/examples.js";

export const site = join(process.env.CARGO_TARGET_DIR ?? join(root, "target"), "playground");
/** @type {Record<string, string>} */
const TYPES = { ".html": "text/html", ".js": "text/javascript", ".css": "text/css" };

/**
 * Each file that has been sent, with its size.
 * @type {[name: string, bytes: number][]}
 */
export const served = [];

const server = createServer((request, response) => {
  const name = normalize(request.url ?? "").replace(/^\/course\//, "") || "index.html";
  const path = join(site, name);
  if (!existsSync(path)) return void response.writeHead(404).end();
  served.push([name, statSync(path).size]);
  const type = TYPES[extname(path)] ?? "application/octet-stream";
  createReadStream(path).pipe(response.writeHead(200, { "Content-Type": type, "Cache-Control": "no-store" }));
});
await new Promise((resolve) => server.listen(0, "127.0.0.1", () => resolve(null)));
export const address = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}/course/`;

const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});

/** A browser that has never been here. */
export async function visitor() {
  const context = await browser.newContext({ viewport: { width: 1366, height: 680 } });
  context.setDefaultTimeout(60_000);
  return context;
}

/** The errors that no page has caught. */
export const faults = /** @type {string[]} */ ([]);

/**
 * @param {BrowserContext} context
 * @param {string | Record<string, string>} link What follows the `#`.
 */
export async function visit(context, link = "") {
  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(error.stack ?? error.message));
  served.length = 0;
  await page.goto(`${address}#${new URLSearchParams(link)}`);
  return page;
}

/**
 * The status line, once nothing is going on.
 * @param {Page} page
 */
export async function settled(page) {
  await page.waitForSelector("body:is([data-phase=done], [data-phase=failed])");
  return page.locator("#status").innerText();
}

/** @param {Page} page */
export function views(page) {
  return page.frameLocator("#views iframe:not(.loading)");
}

/**
 * Replaces the text of an editor, as a paste would.
 * @param {Page} page
 * @param {string} text
 */
export async function write(page, text, editor = "#program") {
  await page.locator(`${editor} .cm-content`).focus();
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(text);
}

export async function close() {
  await browser.close();
  server.close();
}
