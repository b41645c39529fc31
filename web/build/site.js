// Writes the playground's static files: node build/site.js ENGINE.wasm FOLDER

/** @import { Answers, Catalogue, Example } from "../app/protocol.js" */
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { gzip } from "node:zlib";
import * as llvm from "@yowasp/clang";
import { buildSync } from "esbuild";
import { clangRunner } from "../app/clang.js";
import { startEngine } from "../app/engine.js";
import { projectOf, stateOf } from "../app/state.js";
import { examples, read, root } from "./examples.js";

const [enginePath, site] = process.argv.slice(2);
const compress = promisify(gzip);
/** @type {Set<string>} */
const written = new Set(["index.html"]);

/** @param {string | Uint8Array} contents */
const hash = (contents) => createHash("sha256").update(contents).digest("hex").slice(0, 10);

/**
 * Writes a file under a name that changes with its contents, so that no cache holds a stale one.
 * @param {string} name
 * @param {string | Uint8Array} contents
 */
function emit(name, contents) {
  const file = name.replace(".", `-${hash(contents)}.`);
  writeFileSync(join(site, file), contents);
  written.add(file);
  return file;
}

/**
 * @param {string} name
 * @param {"esm" | "iife"} format
 * @param {Catalogue} [catalogue]
 */
function bundled(name, format, catalogue) {
  const { outputFiles } = buildSync({
    entryPoints: [join(root, "web/app", name)],
    define: { "process.env.CATALOGUE": JSON.stringify(catalogue ?? null) },
    external: ["#state"],
    bundle: true,
    minify: true,
    write: false,
    format,
  });
  return outputFiles[0].text;
}

/** @type {typeof bundled} */
const bundle = (name, ...rest) => emit(name, bundled(name, ...rest));

async function copyClang() {
  const source = dirname(fileURLToPath(import.meta.resolve("@yowasp/clang")));
  const script = readFileSync(join(source, "bundle.js"));
  const folder = `clang-${hash(script)}`;
  written.add(folder);
  // The script is written last, and so shows that the rest is there.
  if (!existsSync(join(site, folder, "bundle.js"))) {
    mkdirSync(join(site, folder), { recursive: true });
    const pack = async (/** @type {string} */ name) =>
      writeFileSync(join(site, folder, `${name}.gz`), await compress(readFileSync(join(source, name))));
    await Promise.all(
      readdirSync(source)
        .filter((it) => it !== "bundle.js")
        .map(pack),
    );
    writeFileSync(join(site, folder, "bundle.js"), script);
  }
  return `${folder}/`;
}

/** The licences of the packages whose code is in the site. */
function licences() {
  /** @type {Record<string, { dev?: boolean, license: string }>} */
  const packages = JSON.parse(read("web/package-lock.json")).packages;
  const shipped = Object.entries(packages).filter(([path, it]) => path && !it.dev);
  const texts = shipped.map(([path, { license }]) => {
    const file = readdirSync(join(root, "web", path)).find((it) => /^licen[cs]e/i.test(it));
    return `${path.replace("node_modules/", "")} (${license})\n\n${file ? read("web", path, file) : ""}`;
  });
  const llvm = "Clang and LLVM (Apache-2.0 WITH LLVM-exception): https://llvm.org/LICENSE.txt\n";
  return [`trilane\n\n${read("LICENSE")}`, llvm, ...texts].join(`\n${"-".repeat(80)}\n`);
}

mkdirSync(site, { recursive: true });
const clangFolder = copyClang();
const wasm = readFileSync(enginePath);
const serve = await startEngine(await WebAssembly.compile(wasm));
const choices = serve("choices", {}).value;
if (!choices) throw new Error("the engine offers no choices");
const clang = clangRunner(llvm, choices.headers);

/**
 * Builds an example, which must compile, and keeps what clang made of it.
 * @param {Example} example
 */
async function prepared(example) {
  /** @type {Answers} */
  const answers = new Map();
  for (;;) {
    const { wanted, error } = serve("build", { ...projectOf(stateOf(example)), hasPass: false }, answers);
    for (const { question } of wanted) answers.set(question, await clang(question));
    if (wanted.length > 0) continue;
    if (error) throw new Error(`the example ${example.id}: ${error}`);
    return answers.size > 0
      ? { ...example, answers: emit(`${example.id}.json`, JSON.stringify([...answers])) }
      : example;
  }
}

const all = [];
for (const example of examples()) all.push(await prepared(example));
/** @type {Catalogue} */
const catalogue = {
  allocators: choices.allocators,
  machines: choices.machines,
  examples: all,
  engine: emit("engine.wasm.gz", await compress(wasm, { level: 9 })),
  clang: await clangFolder,
  headers: emit("headers.json", JSON.stringify(choices.headers)),
  bridge: bundled("bridge.js", "esm"),
  workers: { engine: bundle("engine-worker.js", "iife"), clang: bundle("clang-worker.js", "esm") },
};
/** @type {Record<string, string>} */
const files = {
  engine: catalogue.engine,
  main: bundle("main.js", "esm", catalogue),
  style: bundle("style.css", "esm"),
};
writeFileSync(
  join(site, "index.html"),
  read("web/app/index.html").replace(/\{(\w+)\}/g, (_, name) => files[name]),
);
writeFileSync(join(site, "licences.txt"), licences());
// Only what an earlier build wrote is removed.
for (const name of readdirSync(site))
  if (/-[\da-f]{10}(\.|$)/.test(name) && !written.has(name)) rmSync(join(site, name), { recursive: true });
