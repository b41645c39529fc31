// Places a control-flow graph in layers.
//
// Each loop is laid out by itself, and is then one box in the loop around it. Edges run down
// through lanes of their own between the boxes. One that leaves a loop goes out at its bottom,
// and a back edge goes from there round the left side to the header.

/** @import { Block } from "#data" */
import { most, sum } from "#dom";

/** @typedef {[x: number, y: number]} Point */
/** @typedef {{ to: number, x: number }} Exit */
/** @typedef {{ points: Point[], kind: "through" | "arriving" | "back" }} Path */

/**
 * A block, or a loop with its contents, in coordinates of its own.
 * @typedef {object} Box
 * @property {number} block The block, or the loop's header.
 * @property {number} width
 * @property {number} height
 * @property {number} entry Where edges arrive at its top.
 * @property {Exit[]} exits Where edges leave its bottom.
 * @property {{ box: Box, x: number, y: number }[]} [children]
 * @property {Path[]} [paths]
 */

/** @typedef {Exit & { points: Point[] }} Edge */

const GAP = 22;
const LAYER_GAP = 34;
const MARGIN = 24;

/**
 * An edge back to a block that is no header of a loop around it: a cycle with two entries.
 * @param {Block[]} blocks
 * @param {number} from
 * @param {number} to
 */
export function isIrregular(blocks, from, to) {
  let header = blocks[from].header;
  while (header !== null && header !== to) header = blocks[header].outer;
  return to <= from && header === null;
}

/**
 * The left ends nearest to the wanted ones at which nothing overlaps.
 * @param {{ wanted: number, width: number }[]} cells In order.
 */
function spread(cells) {
  /** @type {{ count: number, total: number }[]} */
  const runs = [];
  let before = 0;
  const offsets = cells.map(({ wanted, width }) => {
    const [run, offset] = [{ count: 1, total: wanted - before }, before];
    for (let last = runs.at(-1); last && last.total / last.count > run.total / run.count; last = runs.at(-1)) {
      run.count += last.count;
      run.total += last.total;
      runs.pop();
    }
    runs.push(run);
    before += width + GAP;
    return offset;
  });
  const starts = runs.flatMap((run) => Array(run.count).fill(run.total / run.count));
  return offsets.map((offset, index) => offset + starts[index]);
}

/**
 * Each box one layer below the last that leads to it.
 * @param {Box[]} boxes
 */
function layers(boxes) {
  const depths = new Map(boxes.map((box) => [box.block, 0]));
  /** @type {Box[][]} */
  const found = [];
  for (const box of boxes) {
    const depth = depths.get(box.block) ?? 0;
    found[depth] = [...(found[depth] ?? []), box];
    for (const { to } of box.exits) depths.set(to, Math.max(depths.get(to) ?? 0, depth + 1));
  }
  return found;
}

/**
 * Places boxes from the top down.
 * @param {Box[]} boxes
 * @param {number} top
 */
function stack(boxes, top) {
  /** @type {NonNullable<Box["children"]>} */
  const children = [];
  /** @type {Path[]} */
  const paths = [];
  /** @type {Edge[]} */
  let open = [];
  let y = top;
  for (const layer of layers(boxes)) {
    const bottom = y + most(layer.map((box) => box.height));
    const passing = open.filter((edge) => !layer.some((box) => box.block === edge.to));
    const cells = [
      ...layer.map((box) => {
        const edges = open.filter((edge) => edge.to === box.block);
        const middle = sum(edges.map((edge) => edge.x)) / Math.max(1, edges.length);
        return { box, edges, middle, wanted: middle - box.entry, width: box.width };
      }),
      ...passing.map((edge) => ({ box: undefined, edges: [edge], middle: edge.x, wanted: edge.x, width: 0 })),
    ].sort((a, b) => a.middle - b.middle);
    open = passing;
    for (const [index, x] of spread(cells).entries()) {
      const { box, edges } = cells[index];
      if (!box) {
        edges[0].x = x;
        edges[0].points.push([x, y], [x, bottom]);
        continue;
      }
      children.push({ box, x, y });
      for (const { points } of edges) {
        paths.push({ points: [...points, [x + box.entry, y]], kind: box.children ? "through" : "arriving" });
      }
      for (const exit of box.exits) {
        const start = x + exit.x;
        open.push({
          to: exit.to,
          x: start,
          points: [
            [start, y + box.height],
            [start, bottom],
          ],
        });
      }
    }
    y = bottom + LAYER_GAP;
  }
  return { children, paths, open, bottom: y - LAYER_GAP };
}

/**
 * Lays out a loop, or the whole function if `header` is null.
 * @param {Block[]} blocks
 * @param {(block: number) => { width: number, height: number }} size
 * @param {number | null} header
 * @returns {Box}
 */
export function layOut(blocks, size, header = null) {
  const boxes = blocks.flatMap((block, index) => {
    if (block.header === index && index !== header) {
      return block.outer === header ? [layOut(blocks, size, index)] : [];
    }
    if (block.header !== header) return [];
    const { width, height } = size(index);
    // Back edges leave first, on the left.
    const targets = block.successors.filter((to) => !isIrregular(blocks, index, to));
    targets.sort((a, b) => Number(a > index) - Number(b > index));
    const exits = targets.map((to, place) => ({ to, x: (width * (place + 1)) / (targets.length + 1) }));
    return [{ block: index, width, height, entry: width / 2, exits }];
  });
  const { children, paths, open, bottom } = stack(boxes, MARGIN);
  const height = bottom + MARGIN;
  const points = [...paths, ...open].flatMap((path) => path.points);
  const xs = [...children.flatMap(({ box, x }) => [x, x + box.width]), ...points.map(([x]) => x)];
  const shift = MARGIN - xs.reduce((a, b) => Math.min(a, b));
  for (const point of points) point[0] += shift;
  for (const moved of [...children, ...open]) moved.x += shift;
  const first = children[0];
  const [entry, side] = [first.x + first.box.entry, first.y + 12];
  if (header !== null)
    paths.push({
      points: [
        [entry, 0],
        [entry, first.y],
      ],
      kind: "arriving",
    });
  for (const { to, x, points } of open) {
    const [turn, left] = [height - MARGIN / 2, MARGIN / 2];
    /** @type {Point[]} */
    const round = [
      [x, turn],
      [left, turn],
      [left, side],
      [first.x, side],
    ];
    paths.push(
      to === header
        ? { points: [...points, ...round], kind: "back" }
        : { points: [...points, [x, height]], kind: "through" },
    );
  }
  const exits = open.filter((edge) => edge.to !== header);
  const width = most(xs.map((x) => x + shift)) + MARGIN;
  return { block: header ?? 0, width, height, entry, exits, children, paths };
}
