// The engine's worker. Its first message is the module, and each later one a request.

import { startEngine } from "./engine.js";

/** @type {ReturnType<typeof startEngine> | undefined} */
let engine;

addEventListener("message", async ({ data }) => {
  if (!engine) {
    engine = startEngine(data);
    return;
  }
  try {
    postMessage({ reply: (await engine)(data.kind, data.request, data.answers) });
  } catch (error) {
    postMessage({ crash: error instanceof Error ? error.message : String(error) });
  }
});
