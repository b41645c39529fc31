// Value numbering. As it stands, it finds no two values equal.
// console.log(fn) shows what a function looks like.

/** @import { Fn, Instruction } from "./ir.js" */

/**
 * A string that is equal for two instructions only if their results are.
 * @param {Instruction} instruction
 */
function key(instruction) {
  return JSON.stringify([instruction.id]); // Steps 1 and 2.
}

/**
 * A constant or an earlier name that the result equals, if there is one.
 * @param {Instruction} instruction
 * @returns {string | undefined}
 */
function fold(instruction) {
  return undefined; // Step 4.
}

/** @param {Fn} fn */
function pass(fn) {
  // What stands for each result that need not be computed.
  const same = new Map();
  for (const block of fn.blocks) {
    const table = new Map(); // Step 3: start from the dominator's.
    for (const it of block.instructions) {
      it.args = it.args.map((arg) => same.get(arg) ?? arg);
      if (!it.dest) continue;
      const found = fold(it) ?? table.get(key(it));
      if (found) same.set(it.dest, found);
      else table.set(key(it), it.dest);
    }
  }
  // A phi may name a value from a later block, so every use is visited again.
  for (const block of fn.blocks) {
    block.instructions = block.instructions.filter((it) => !same.has(it.dest));
    for (const it of block.instructions) it.args = it.args.map((arg) => same.get(arg) ?? arg);
  }
}
