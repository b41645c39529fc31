// Dead code elimination by marking and sweeping, with stores to unread variables.

/** @import { Fn, Instruction } from "./ir.js" */

/**
 * The stores through a pointer, or `null` if it has any other use.
 * @param {string | undefined} pointer
 * @param {Instruction[]} all
 * @returns {Instruction[] | null}
 */
function storesThrough(pointer, all) {
  const stores = [];
  for (const user of all.filter((it) => it.args.some((arg) => arg === pointer))) {
    if (user.args.slice(1).some((arg) => arg === pointer)) return null;
    const isPlainStore = user.op === "store" && !user.detail;
    const found = isPlainStore ? [user] : user.op === "getelementptr" ? storesThrough(user.dest, all) : null;
    if (!found) return null;
    stores.push(...found);
  }
  return stores;
}

/** @param {Fn} fn */
function pass(fn) {
  const all = fn.blocks.flatMap((block) => block.instructions);
  const definitions = new Map(all.map((it) => [it.dest, it]));
  const unread = new Set(all.flatMap((it) => (it.op === "alloca" && storesThrough(it.dest, all)) || []));
  const marked = new Set(all.filter((it) => ["writes", "control"].includes(it.effect) && !unread.has(it)));
  // A loop over a set also visits what it adds.
  for (const { args } of marked) for (const it of args.flatMap((arg) => definitions.get(arg) ?? [])) marked.add(it);
  for (const block of fn.blocks) block.instructions = block.instructions.filter((it) => marked.has(it));
}
