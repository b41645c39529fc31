// Dead code elimination. As it stands, it removes nothing.
// console.log(fn) shows what a function looks like.

/** @import { Fn, Instruction } from "./ir.js" */

/**
 * Whether it must stay even if nothing uses its result.
 * @param {Instruction} instruction
 */
function isNeeded(instruction) {
  return true; // Step 1: look at instruction.effect.
}

/**
 * The needed instructions, and all that they depend on.
 * @param {Instruction[]} instructions
 */
function live(instructions) {
  // Step 2: follow each name in args to the instruction with that dest.
  // Step 3: do not start from a store that nothing can read.
  return new Set(instructions.filter(isNeeded));
}

/** @param {Fn} fn */
function pass(fn) {
  const kept = live(fn.blocks.flatMap((block) => block.instructions));
  for (const block of fn.blocks) {
    block.instructions = block.instructions.filter((it) => kept.has(it));
  }
}
