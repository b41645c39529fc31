// The examples and lessons on offer. All are the repository's own files.

/** @import { Example, Test } from "../app/protocol.js" */
import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { Marked } from "marked";
import { parse } from "smol-toml";

export const root = fileURLToPath(new URL("../..", import.meta.url));

/** @param {string[]} path */
export function read(...path) {
  return readFileSync(join(root, ...path), "utf8").replaceAll("\r\n", "\n");
}

/** @type {[id: string, title: string, path: string, state?: Record<string, string>][]} */
const PROGRAMS = [
  ["collatz", "LLVM IR: the Collatz steps", "web/examples/collatz.ll"],
  ["mandelbrot", "LLVM IR: Mandelbrot as text", "examples/mandelbrot.ll"],
  ["hello", "C: hello, with a vector", "examples/hello.c", { args: "class" }],
  ["input", "C: standard input", "web/examples/largest.c", { input: "31 4 159 26\n", tab: "run" }],
  ["display", "C: the display", "examples/nyuzi/mandelbrot.c", { tab: "run", timed: "" }],
  ["cuda", "CUDA: saxpy", "examples/saxpy.cu"],
  ["opencl", "OpenCL: saxpy", "examples/kernels/saxpy.cl"],
  ["masks", "Assembly: lanes and masks", "web/examples/masks.s", { tab: "step" }],
];

/** @param {string} path */
const program = (path) => ({ name: basename(path), text: read(path) });

/**
 * The state for a command's arguments. An option that has no control here is an error.
 * @param {string[]} args
 */
function stateFor(args) {
  const text = /** @type {const} */ ({ type: "string" });
  const options = {
    output: { ...text, short: "o" },
    level: { ...text, short: "O" },
    regs: text,
    allocator: text,
    set: text,
  };
  const { values, positionals } = parseArgs({ args, options, allowPositionals: true });
  const { output: _, ...state } = values;
  return { ...program(positionals[0]), ...state };
}

/**
 * Markdown as HTML, without its commands. A link leads to another guide, or is only its text.
 * @param {string} markdown
 * @param {string[]} ids
 */
export function guide(markdown, ids) {
  const marked = new Marked({
    renderer: {
      code: ({ lang }) => (lang === "sh" ? "" : false),
      link({ href, tokens }) {
        const [id, text] = [basename(href, ".md"), this.parser.parseInline(tokens)];
        return ids.includes(id) ? `<a href="#example=${id}">${text}</a>` : text;
      },
    },
  });
  return marked.parse(markdown, { async: false });
}

/** @returns {Example[]} */
function lessons() {
  const listed = [...read("docs/lessons/README.md").matchAll(/^\| \[(.+?)\]\(([\w-]+)\.md\)/gm)];
  const ids = listed.map((it) => it[2]);
  return listed.map(([, title, id]) => {
    const markdown = read("docs/lessons", `${id}.md`);
    const command = /^trilane explain .*/m.exec(markdown)?.[0];
    if (!command) throw new Error(`the lesson ${id} has no trilane explain command`);
    return { id, title, group: "Lessons", state: stateFor(command.split(" ").slice(2)), guide: guide(markdown, ids) };
  });
}

/**
 * One of the command's assignments, with a skeleton in JavaScript.
 * @param {string} id
 * @returns {Example}
 */
function assignment(id) {
  const folder = `examples/assignments/${id}`;
  /** @typedef {Omit<Test, "state"> & { file: string, options?: string[] }} Entry */
  const { title, options, test } = /** @type {{ title: string, options: string[], test: Entry[] }} */ (
    /** @type {unknown} */ (parse(read(folder, "assignment.toml")))
  );
  const tests = test.map(({ file, options: own = [], ...rest }) => ({
    ...rest,
    state: stateFor([`${folder}/${file}`, ...options, ...own]),
  }));
  const pass = read("web/assignments", `${id}.js`).replace(/^.*@import.*\n\n/m, "");
  const trying = `## Trying it\n\nWrite in *pass.js*. **Tests** marks it as you type. Open a test there, and the *IR* pane
    of **Views** has your pass as a stage, with its difference. **Copy link** holds your work.\n`;
  const handout = read(folder, "README.md").replace(/## Trying it\n[\s\S]*?```\n(?=\n|$)/, trying);
  const format = read("docs/passes.md")
    .replace(/[\s\S]*?(?=^\| Field)/m, "## The IR as JSON\n\n")
    .split(/^## (?!The IR as)/m)[0];
  const state = { ...tests[0].state, pass, file: "pass", tab: "tests" };
  return { id, title, group: "Assignments", state, tests, guide: guide(`${handout}\n${format}`, []) };
}

/** @returns {Example[]} */
export function examples() {
  const programs = PROGRAMS.map(([id, title, path, state]) => ({
    id,
    title,
    group: "Programs",
    state: { ...program(path), ...state },
  }));
  return [...programs, ...lessons(), ...["dead-code", "value-numbering"].map(assignment)];
}
