// Answers the engine's questions to clang. It runs in a worker, and in Node for the build.

/** @import { Tree } from "@yowasp/clang" */
/** @import { Answer } from "./protocol.js" */

/** Clang writes a file in a few calls, and its standard output in thousands. */
const OUTPUT = "output";

/**
 * @param {Pick<typeof import("@yowasp/clang"), "runLLVM" | "Exit">} llvm
 * @param {Record<string, string>} headers
 */
export function clangRunner({ runLLVM, Exit }, headers) {
  /**
   * @param {string[]} words
   * @param {Tree} files
   * @returns {Promise<Answer>}
   */
  async function run(words, files) {
    const decoder = new TextDecoder();
    let messages = "";
    /** @param {Uint8Array | null} bytes */
    const say = (bytes) => {
      if (bytes) messages += decoder.decode(bytes, { stream: true });
    };
    try {
      const after = await runLLVM(words, files, { stdout: say, stderr: say, decodeASCII: false, fetchProgress() {} });
      return [decoder.decode(/** @type {Uint8Array | undefined} */ (after?.[OUTPUT])), messages];
    } catch (error) {
      return [null, messages + (error instanceof Exit ? "" : `error: clang has crashed: ${error}`)];
    }
  }

  /**
   * What the driver says of each command line. To ask it takes as long as to compile a lesson.
   * @type {Map<string, Answer>}
   */
  const plans = new Map();

  /**
   * @param {string} question
   * @returns {Promise<Answer>}
   */
  return async function answer(question) {
    /** @type {{ arguments: string[], input: string }} */
    const job = JSON.parse(question);
    const own = Object.entries(headers).map(([path, text]) => [`/trilane/${path}`, text]);
    const files = tree([...own, [job.arguments.at(-1) ?? "", job.input]]);
    const key = JSON.stringify(job.arguments);
    const plan = plans.get(key) ?? (await run(["clang", "-###", ...job.arguments], files));
    plans.set(key, plan);
    const command = plan[1].split("\n").find((line) => line.includes('"-cc1"'));
    if (plan[0] === null || !command) return [null, plan[1].match(/^.*error: .*$/gm)?.join("\n") ?? plan[1]];
    const words = [...command.matchAll(/"((?:[^"\\]|\\.)*)"/g)].map((it) => it[1].replace(/\\(.)/g, "$1"));
    const [output, messages] = await run(["clang", ...words.slice(words.indexOf("-cc1")), "-o", OUTPUT], files);
    return [output, messages.replaceAll("/trilane/", "")];
  };
}

/** @param {string[][]} files Each path from the root, with its text. */
function tree(files) {
  /** @type {Tree} */
  const root = {};
  for (const [path, text] of files) {
    const names = path.split("/").slice(1);
    let folder = root;
    for (const name of names.slice(0, -1)) {
      folder[name] ??= {};
      folder = /** @type {Tree} */ (folder[name]);
    }
    folder[names[names.length - 1]] = text;
  }
  return root;
}
