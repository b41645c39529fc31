// Value numbering over the dominator tree, with constant folding.

/** @import { Block, Fn, Instruction } from "./ir.js" */

const COMMUTATIVE = ["add", "mul", "and", "or", "xor"];
/** @type {Record<string, [fold: (a: number, b: number) => number, identity: number] | undefined>} */
const ARITHMETIC = {
  add: [(a, b) => a + b, 0],
  sub: [(a, b) => a - b, 0],
  mul: [Math.imul, 1],
  and: [(a, b) => a & b, -1],
  or: [(a, b) => a | b, 0],
  xor: [(a, b) => a ^ b, 0],
  shl: [(a, b) => a << b, 0],
  lshr: [(a, b) => a >>> b, 0],
};

/**
 * For each block that can be reached, those that every path to it passes.
 * @param {Block[]} blocks
 */
function dominators(blocks) {
  const named = new Map(blocks.map((it) => [it.label, it]));
  const [found, work] = [new Map([[blocks[0], [blocks[0]]]]), [blocks[0]]];
  for (const block of work) {
    for (const target of block.instructions.at(-1)?.labels?.flatMap((it) => named.get(it) ?? []) ?? []) {
      const [path, old] = [[...(found.get(block) ?? []), target], found.get(target)];
      const common = old?.filter((it) => path.includes(it)) ?? path;
      if (common.length === old?.length) continue;
      found.set(target, common);
      work.push(target);
    }
  }
  return found;
}

/**
 * A constant or an operand that the result equals.
 * @param {string} op
 * @param {string[]} args
 */
function fold(op, args) {
  const [compute, identity] = ARITHMETIC[op] ?? [];
  const [left, right] = args.map((it) => Number(/^i32 (-?\d+)$/.exec(it)?.[1]));
  if (!compute || Number.isNaN(right)) return undefined;
  if (!Number.isNaN(left)) return `i32 ${compute(left, right) | 0}`;
  return right === identity ? args[0] : undefined;
}

/** @param {Fn} fn */
function pass(fn) {
  const same = new Map();
  /** @type {Map<string, Instruction>} */
  const seen = new Map();
  // A block has more dominators than any of its dominators has.
  for (const [block, above] of [...dominators(fn.blocks)].sort((a, b) => a[1].length - b[1].length)) {
    for (const it of block.instructions) {
      if (!it.dest || it.op === "phi" || !["none", "traps"].includes(it.effect)) continue;
      const args = it.args.map((arg) => same.get(arg) ?? arg);
      if (COMMUTATIVE.includes(it.op)) args.sort(); // Names come before constants.
      const keyIn = (/** @type {Block} */ home) =>
        JSON.stringify([home.label, it.op, it.type, it.predicate, it.stride, it.detail, args]);
      const earlier = above.map((home) => seen.get(keyIn(home))).find(Boolean);
      const equal = fold(it.op, args) ?? earlier?.dest;
      if (equal) same.set(it.dest, equal);
      else seen.set(keyIn(block), it);
      // It now serves both, so it may promise only what both did.
      if (earlier) earlier.flags = earlier.flags?.filter((flag) => it.flags?.includes(flag));
    }
  }
  for (const block of fn.blocks) {
    block.instructions = block.instructions.filter((it) => !same.has(it.dest));
    for (const it of block.instructions) it.args = it.args.map((arg) => same.get(arg) ?? arg);
  }
}
