// Finds the places in what clang, trilane and a pass have said.

/**
 * @typedef {object} Message
 * @property {string} file
 * @property {number} line
 * @property {number} column 0 for the whole line.
 * @property {"error" | "warning" | "info"} severity
 * @property {string} message
 */

const PLACED = /^(warning: )?([\w.-]+):(\d+)(?::(\d+))?: (?:(?:fatal )?(error|warning|note): )?(.*)$/;

/**
 * @param {string} line
 * @returns {Message | undefined}
 */
export function placed(line) {
  const [found, warns, file, row, column = "0", kind, message] = PLACED.exec(line) ?? [];
  const severity = warns || kind === "warning" ? "warning" : kind === "note" ? "info" : "error";
  return found ? { file, line: Number(row), column: Number(column), severity, message } : undefined;
}

/**
 * Its lines, without the one that only repeats clang's first error.
 * @param {string} text
 */
export function linesOf(text) {
  const lines = text.trimEnd().replace(/^\S+: clang failed.*\n/, "");
  return lines ? lines.split("\n") : [];
}
