// Clang's worker. It loads clang on its first question, from the browser's cache if that has it.

import { clangRunner } from "./clang.js";
import { fetched, unpacked } from "./network.js";

const CACHE = "trilane-clang";
const network = fetch.bind(globalThis);

/**
 * The HTTP cache drops files of this size, so they are kept in one of their own. Only a page from
 * HTTPS or localhost has that.
 * @param {string} folder
 */
async function cachedFetch(folder) {
  const cache = await globalThis.caches?.open(CACHE).catch(() => undefined);
  for (const old of (await cache?.keys()) ?? []) if (!old.url.startsWith(folder)) await cache?.delete(old);
  /** @param {RequestInfo | URL} file */
  return async (file) => {
    const address = `${file}.gz`;
    let response = await cache?.match(address);
    if (!response) {
      response = await fetched(address, network);
      // A full disk only means another download.
      cache?.put(address, response.clone()).catch(() => {});
    }
    return unpacked(response);
  };
}

/** @type {{ folder: string, headers: string }} */
let places;

async function load() {
  globalThis.fetch = await cachedFetch(places.folder);
  /** @type {typeof import("@yowasp/clang")} */
  const llvm = await import(`${places.folder}bundle.js`);
  let shown = -1;
  await llvm.runLLVM(/** @type {never} */ (null), undefined, {
    fetchProgress({ doneLength, totalLength }) {
      const percent = Math.floor((100 * doneLength) / totalLength);
      if (percent > shown) postMessage({ percent });
      shown = percent;
    },
  });
  return clangRunner(llvm, await (await fetched(places.headers, network)).json());
}

/** @type {ReturnType<typeof load> | undefined} */
let runner;

addEventListener("message", async ({ data }) => {
  places = data.places;
  runner ??= load();
  try {
    const answer = await runner;
    postMessage({ isLoaded: true });
    postMessage({ answer: await answer(data.question) });
  } catch (error) {
    postMessage({ failure: error instanceof Error ? error.message : String(error) });
  }
});
