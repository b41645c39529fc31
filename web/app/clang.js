// Answers the engine's questions to clang. It runs in a worker, and in Node for the build.

/** @import { Tree } from "@yowasp/clang" */
/** @import { Answer } from "./protocol.js" */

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
    const sink = () => {
      const stream = { text: "", decoder: new TextDecoder() };
      /** @param {Uint8Array | null} bytes */
      const write = (bytes) => {
        if (bytes) stream.text += stream.decoder.decode(bytes, { stream: true });
      };
      return { stream, write };
    };
    const [output, messages] = [sink(), sink()];
    try {
      await runLLVM(words, files, { stdout: output.write, stderr: messages.write, fetchProgress() {} });
      return [output.stream.text, messages.stream.text];
    } catch (error) {
      const crash = error instanceof Exit ? "" : `error: clang has crashed: ${error}`;
      return [null, messages.stream.text + crash];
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
    const [output, messages] = await run(["clang", ...words.slice(words.indexOf("-cc1"))], files);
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
