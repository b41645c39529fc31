// The control-flow graph of the IR after any pass, with its loops and dominators.

/** @import { Block, FunctionDump, Line } from "#data" */
/** @import { Box, Path, Point } from "#layout" */
/** @import { View } from "#state" */
import { checkbox, counted, div, most, notice, refill, span, svg } from "#dom";
import { isIrregular, layOut } from "#layout";
import { List } from "#list";
import { pane, passControls } from "#panes";
import { addTo, linesAt, listingAt } from "#program";
import { choose, isMarked, state } from "#state";

/** A larger graph has only its list. */
const MOST_BLOCKS = 1000;
/** A larger graph starts without code in its blocks. */
const FEW_BLOCKS = 12;
const [SHOWN_LINES, SHOWN_CHARACTERS] = [10, 52];
const [CHARACTER, LINE, PADDING] = [7.25, 16, 8];

/** @param {Path} path */
function drawPath({ points, kind }) {
  const steps = points.map(([x, y], index) => {
    const [fromX, fromY] = points[index - 1] ?? [];
    if (index === 0) return `M${x} ${y}`;
    const middle = (fromY + y) / 2;
    return x === fromX || y === fromY ? `L${x} ${y}` : `C${fromX} ${middle} ${x} ${middle} ${x} ${y}`;
  });
  return svg("path", { class: `edge ${kind}`, d: steps.join("") });
}

/**
 * A curve that bows out to the right, for an edge that the layout has no lane for.
 * @param {Point} from
 * @param {Point} to
 * @param {string} classes
 */
function bow([fromX, fromY], [x, y], classes) {
  const out = Math.max(fromX, x) + 24 + Math.min(40, Math.abs(y - fromY) / 8);
  return svg("path", { class: classes, d: `M${fromX} ${fromY}C${out} ${fromY} ${out} ${y} ${x} ${y}` });
}

/**
 * @param {Block[]} blocks
 * @param {string[][]} texts The lines to show in each block.
 * @param {(block: number) => void} pick
 */
function drawGraph(blocks, texts, pick) {
  const size = (/** @type {number} */ block) => ({
    width: Math.max(56, most(texts[block].map((text) => text.length)) * CHARACTER + 2 * PADDING),
    height: texts[block].length * LINE + PADDING,
  });
  /** @type {SVGGElement[]} */
  const nodes = [];
  /** @type {Point[]} */
  const sides = [];
  /** @type {(box: Box, x: number, y: number, depth: number) => SVGElement[]} */
  const draw = ({ block, width, height, children, paths = [] }, x, y, depth) => {
    const transform = `translate(${x} ${y})`;
    const frame = svg("rect", { width, height, rx: 6 });
    if (children) {
      const loop = depth > 0 && svg("g", { class: "loop" }, frame, svg("text", { x: width - 6, y: 14 }, "loop"));
      const inner = children.flatMap((child) => draw(child.box, x + child.x, y + child.y, depth + 1));
      return [svg("g", { transform }, loop, paths.map(drawPath)), ...inner];
    }
    const lines = texts[block].map((text, index) => svg("text", { x: PADDING, y: (index + 1) * LINE }, text));
    nodes[block] = svg("g", { class: "block", transform }, frame, lines);
    nodes[block].addEventListener("click", () => pick(block));
    sides[block] = [x + width, y + 12];
    return [nodes[block]];
  };
  const whole = layOut(blocks, size);
  const parts = draw(whole, 0, 0, 0);
  const bows = blocks.flatMap(({ successors, dominator }, index) => [
    ...successors.filter((to) => isIrregular(blocks, index, to)).map((to) => bow(sides[index], sides[to], "edge back")),
    dominator !== null && bow(sides[dominator], sides[index], "edge dominates"),
  ]);
  const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const marker = svg("marker", arrow, svg("path", { d: "M0 0L8 4L0 8z" }));
  const [width, height] = [whole.width + 64, whole.height];
  const attributes = {
    width,
    height,
    viewBox: `0 0 ${width} ${height}`,
    role: "img",
    "aria-label": "Control-flow graph",
  };
  return { element: svg("svg", attributes, marker, parts, bows), nodes };
}

/**
 * The blocks in the order of their dominator tree, each with its depth there.
 * @param {Block[]} blocks
 */
function dominatorTree(blocks) {
  /** @type {Map<number | null, number[]>} */
  const children = new Map();
  for (const [index, block] of blocks.entries()) addTo(children, block.dominator, index);
  const [rows, waiting] = [/** @type {{ block: number, depth: number }[]} */ ([]), [{ block: 0, depth: 0 }]];
  for (let row = waiting.pop(); row; row = waiting.pop()) {
    rows.push(row);
    for (const block of (children.get(row.block) ?? []).reverse()) waiting.push({ block, depth: row.depth + 1 });
  }
  return rows;
}

/**
 * @param {Line[]} lines
 * @param {boolean} withCode
 */
function blockText(lines, withCode) {
  const texts = lines.slice(0, withCode ? SHOWN_LINES : 1).map((line) => line.text);
  const rest = withCode && lines.length > SHOWN_LINES + 1 ? [`… ${lines.length - SHOWN_LINES - 1} more`] : [];
  const last = withCode && lines.length > SHOWN_LINES ? [lines[lines.length - 1].text] : [];
  return [...texts, ...rest, ...last].map((text) =>
    text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS - 1)}…` : text,
  );
}

/**
 * @param {FunctionDump} dump
 * @returns {View}
 */
export function graphView(dump) {
  /** @type {Block[]} */
  let blocks = [];
  /** @type {Line[][]} */
  let contents = [];
  /** @type {SVGGElement[]} */
  let nodes = [];
  /** @type {ReturnType<typeof dominatorTree>} */
  let tree = [];
  let picked = -1;
  const above = (/** @type {number} */ block) => {
    const chain = [];
    for (let it = blocks[block]?.dominator ?? null; it !== null; it = blocks[it].dominator) chain.push(it);
    return chain;
  };
  const pick = (/** @type {number} */ block) => {
    const { name, header } = blocks[block];
    const chain = above(block).map((it) => blocks[it].name);
    const loop =
      header === null
        ? ""
        : header === block
          ? " It heads a loop."
          : ` It is in the loop that ${blocks[header].name} heads.`;
    const title = `Block ${name} ${chain.length > 0 ? `is dominated by ${chain.join(", ")} (outlined)` : "is the entry"}.${loop}`;
    picked = block;
    choose({ dump, places: contents[block].flatMap((line) => line.places ?? []), title, by: list });
  };
  const isBlockMarked = (/** @type {number} */ block) =>
    state.choice?.by === list ? block === picked : contents[block].some((line) => isMarked(dump, line));
  /** @type {List} */
  const list = new List({
    label: "Dominator tree",
    isMarked: (index) => isBlockMarked(tree[index].block),
    choose: (index) => pick(tree[index].block),
    render(index) {
      const { block, depth } = tree[index];
      const note = blocks[block].header === block && span("role", `loop, depth ${blocks[block].depth}`);
      return { content: [span("tree", "│ ".repeat(Math.min(depth, 40))), blocks[block].name, note] };
    },
  });
  const [canvas, summary] = [div("canvas"), span("summary")];
  const update = () => {
    const dominators = new Set(state.choice?.by === list ? above(picked) : []);
    for (const [block, node] of nodes.entries()) {
      node.classList.toggle("marked", isBlockMarked(block));
      node.classList.toggle("dominator", dominators.has(block));
    }
    canvas.querySelector(".marked")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    list.update(undefined);
  };
  const load = () => {
    const lines = linesAt(dump, stage);
    blocks = listingAt(dump, stage).blocks;
    contents = blocks.map((block) => lines.slice(...block.lines));
    [tree, picked] = [dominatorTree(blocks), -1];
    list.reset(tree.length);
    const loops = blocks.filter((block, index) => block.header === index).length;
    refill(summary, `${counted(blocks.length, "block")}, ${counted(loops, "loop")}. A dashed edge goes back.`);
    const texts = contents.map((lines) => blockText(lines, code.input.checked));
    const graph = blocks.length <= MOST_BLOCKS ? drawGraph(blocks, texts, pick) : undefined;
    nodes = graph?.nodes ?? [];
    refill(canvas, graph?.element ?? notice(`More than ${MOST_BLOCKS} blocks are not drawn. Use --dot cfg.`));
  };
  const reload = () => {
    load();
    update();
  };
  const passes = passControls(dump, ["ir", "legal"], (next) => {
    stage = next;
    reload();
  });
  let stage = passes.initial;
  const code = checkbox("code", listingAt(dump, stage).blocks.length <= FEW_BLOCKS, reload);
  const arrows = checkbox("immediate dominators", false, () => canvas.classList.toggle("with-dominators"));
  const fit = checkbox("fit", false, () => canvas.classList.toggle("fitted"));
  canvas.tabIndex = 0;
  load();
  const graph = pane("Control flow", [...passes.elements, code.element, arrows.element, fit.element, summary], canvas);
  return { element: div("view beside", graph, pane("Dominator tree", [], list.element)), update, step: passes.step };
}
