// Runs the trilane that $TRILANE names, which the playground must agree with.

import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const scratch = mkdtempSync(join(tmpdir(), "trilane-web-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/**
 * Gives the file that `option` had it write, as JSON, and its output.
 * @param {string[]} words
 * @param {string} option
 * @param {Record<string, string>} files What its folder holds.
 */
export function trilane(words, option, files, input = "") {
  for (const [name, text] of Object.entries(files)) writeFileSync(join(scratch, name), text);
  const [program, result] = [process.env.TRILANE ?? "trilane", join(scratch, "result.json")];
  rmSync(result, { force: true });
  const { stdout, stderr } = spawnSync(program, [...words, option, result], { cwd: scratch, input, encoding: "utf8" });
  try {
    return { json: JSON.parse(readFileSync(result, "utf8")), output: stdout };
  } catch {
    throw new Error(`trilane ${words.join(" ")}: ${stderr}`);
  }
}
