// What the editor can hold, by the extension of its file.

import { cpp } from "@codemirror/lang-cpp";
import { javascript } from "@codemirror/lang-javascript";
import { StreamLanguage } from "@codemirror/language";

/**
 * A language in which each token is known by its own pattern.
 * @param {string} comment What starts a comment.
 * @param {[RegExp, string | null][]} tokens
 */
function lexical(comment, tokens) {
  return StreamLanguage.define({
    languageData: { commentTokens: { line: comment } },
    token(stream) {
      const found = tokens.find(([pattern]) => stream.match(pattern));
      if (!found) stream.next();
      return found?.[1] ?? null;
    },
  });
}

/** @type {[RegExp, string][]} */
const SHARED = [
  [/^c?"(?:[^"\\]|\\.)*"?/, "string"],
  [/^[\w.$-]+:/, "labelName"],
  [/^-?\d[\w.+]*/, "number"],
];

const llvm = lexical(";", [
  [/^;.*/, "comment"],
  ...SHARED,
  [/^%[\w.$-]+/, "variableName"],
  [/^@[\w.$-]+/, "labelName"],
  [/^[!#][\w.]*/, "comment"],
  [/^(?:i\d+|ptr|void|half|float|double|label)\b/, "typeName"],
  [/^\w+/, "keyword"],
]);

const assembly = lexical("#", [
  [/^(?:#|\/\/).*/, "comment"],
  ...SHARED,
  [/^(?:[sv]\d\d?|sp|fp|ra|gp)\b/, "variableName"],
  [/^\.\w+/, "typeName"],
  [/^\w+/, "keyword"],
]);

export const LANGUAGES = [
  { extension: "c", title: "C", support: cpp() },
  { extension: "cpp", title: "C++", support: cpp() },
  { extension: "cu", title: "CUDA", support: cpp() },
  { extension: "cl", title: "OpenCL", support: cpp() },
  { extension: "ll", title: "LLVM IR", support: llvm },
  { extension: "s", title: "Nyuzi assembly", support: assembly },
];

/** @param {string} name */
export function supportFor(name) {
  return LANGUAGES.find((it) => name.endsWith(`.${it.extension}`))?.support ?? javascript();
}
