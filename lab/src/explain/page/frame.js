// The stack frame, beside the code that addresses it.

/** @import { FunctionDump, Region } from "#data" */
/** @import { View } from "#state" */
import { button, counted, div, figure, notice, span } from "#dom";
import { codePane, pane } from "#panes";
import { linesOf } from "#program";
import { choose, isMarked, state } from "#state";

/** @type {Record<Region["kind"], string>} */
const PURPOSES = {
  arguments: "These are the arguments that do not fit in registers.",
  saved: "It is the caller's. It is put here before the function changes it, and taken back before the return.",
  local: "It has an address, so it lives in memory.",
  spill: "Values wait here while they have no register.",
  emergency: "When the scavenger finds no free register, it empties one into this slot, which is always in reach.",
};

/**
 * @param {number} offset
 * @param {number | null} bytes
 * @param {string} name
 */
function cells(offset, bytes, name) {
  return [
    span("offset", `sp + ${figure(offset)}`),
    span("name", name),
    span("summary", bytes !== null && counted(bytes, "byte")),
  ];
}

/**
 * @param {FunctionDump} dump
 * @returns {View}
 */
export function frameView(dump) {
  const { frame, statistics } = dump;
  const panes = [codePane(dump, "allocated"), codePane(dump, "assembly")];
  const lines = linesOf(dump, "allocated").filter((line) => line.region !== undefined);
  const buttons = frame.map(({ kind, name, offset, bytes, values }, region) => {
    const press = () => {
      const uses = lines.filter((line) => line.region === region).length;
      const users = kind === "saved" && uses === 0 ? "" : ` It is addressed by ${counted(uses, "instruction")}.`;
      const title = `The ${name}. ${PURPOSES[kind]}${users}`;
      choose({ dump, places: [], region, title });
    };
    const style = `min-height:${Math.max(24, 6 * Math.log2(bytes ?? 1))}px`;
    const content = cells(offset, bytes, [name, ...values].join(" "));
    return button(content, press, { class: `region ${kind}`, style });
  });
  /** @type {(from: number, to: number) => HTMLElement | false} */
  const padding = (from, to) => to > from && div("region padding", cells(from, to - from, "padding"));
  const rows = frame.flatMap(({ offset, bytes }, index) => [
    padding(offset + (bytes ?? 0), frame[index - 1]?.offset ?? statistics.frame_bytes),
    buttons[index],
  ]);
  const picture = div(
    "frame",
    div("summary", "↑ the caller's frame"),
    rows,
    padding(0, frame.at(-1)?.offset ?? 0),
    div("summary", "↓ the stack pointer"),
  );
  const summary = `${counted(statistics.frame_bytes, "byte")}, ${counted(statistics.emergency_slots, "emergency slot")}`;
  const content =
    frame.length > 0
      ? picture
      : notice(
          dump.rejection
            ? "The allocation was rejected."
            : "This function needs no frame: all that it has stays in registers.",
        );
  const update = () => {
    const marked = new Set(lines.filter((line) => isMarked(dump, line)).map((line) => line.region));
    if (state.choice?.dump === dump) marked.add(state.choice.region);
    for (const [region, it] of buttons.entries()) it.setAttribute("aria-pressed", String(marked.has(region)));
    picture.querySelector("[aria-pressed=true]")?.scrollIntoView({ block: "nearest" });
    for (const code of panes) code.update();
  };
  return {
    element: div(
      "view beside even",
      pane("Frame", [span("summary", summary)], content),
      panes.map((code) => code.element),
    ),
    update,
  };
}
