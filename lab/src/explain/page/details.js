// Says what is chosen: where it came from, how it is encoded, and what it cost.

/** @import { Field, FunctionDump, Line } from "#data" */
/** @import { Choice } from "#state" */
import { costBar, fieldStyle, legend, register } from "#code";
import { chargedTo, profileOf } from "#costs";
import { button, counted, div, html, notice, span } from "#dom";
import { idOf } from "#functions";
import { linesOf, page, targetOf } from "#program";
import { isMarked, show, state } from "#state";

/** @type {Record<string, string | undefined>} */
const ROLES = {
  prologue: "It is part of the prologue, which makes the frame and saves registers.",
  "room between stores": "It only passes time: a store that came too soon after another would be rolled back.",
  spill: "It stores a value that is about to lose its register.",
  reload: "It fetches a spilled value into a register.",
  move: "It takes a value to the register that is wanted next.",
  recompute: "It makes the value again, which is cheaper than a store and a load.",
  save: "It keeps the caller's value of a callee-saved register, or the return address. It stands here, and not in the prologue, so that paths which leave the register alone pay nothing.",
  restore: "It puts the caller's value back in a register that was saved, now that the function is done with it.",
  "far address": "The offset does not fit in the instruction, so the address is made in a register.",
  "emergency save": "No register is free, so the scavenger empties one into an emergency slot.",
  "emergency restore": "The scavenger gives back the register that it borrowed.",
};
const SHOWN_HOMES = 8;
const SHOWN_CAUSES = 3;

/** @param {Field[]} fields */
function encoding(fields) {
  const part = (/** @type {Field} */ [name, bits, meaning]) =>
    html(
      "div",
      { class: "field", style: fieldStyle(name) },
      div("summary", name),
      html("code", {}, bits),
      div("", meaning || " "),
    );
  return html("div", { class: "encoding", role: "group", "aria-label": "Encoding" }, fields.map(part));
}

/**
 * @param {FunctionDump} dump
 * @param {string} name
 */
function homes(dump, name) {
  const { values, registers } = dump.allocation;
  const life = values.find((value) => value.name === name);
  if (!life) return ["It has no register of its own: a pass removed or replaced it, or a rule took it in."];
  const stretches = life.homes
    .slice(0, SHOWN_HOMES)
    .flatMap(([start, end, held], index) => [
      index > 0 ? ", " : "Over the selected instructions: ",
      held === null ? (life.recomputed ? "recomputed" : "memory") : register(dump, registers[held]),
      ` ${Math.floor(start / 3)}–${Math.floor((end - 1) / 3)}`,
    ]);
  return [...stretches, life.homes.length > SHOWN_HOMES ? ", and more." : "."];
}

/**
 * @param {Choice} choice
 * @param {number} count How many lines of assembly are marked.
 */
function description({ dump, places, line, source, value, title }, count) {
  if (title) return [div("", title)];
  if (value) return [html("code", {}, value), div("", homes(dump, value))];
  const [file, number] = source?.split(":").map(Number) ?? [];
  const place = dump.places[places[0]];
  const where = place?.line > 0 ? `From ${dump.files[place.file]}:${place.line}. ` : "";
  const fate = dump.rejection
    ? ""
    : count > 0
      ? `It became ${counted(count, "instruction")}.`
      : "No instruction comes from it.";
  const why = ROLES[line?.role ?? line?.rule ?? ""] ?? (line?.rule ? `The rule “${line.rule}” chose it.` : fate);
  const folded =
    line?.rule && !(line.rule in ROLES) && line.rule !== "parameters" && places.length > 1
      ? ` It covers ${places.length} instructions of the IR.`
      : "";
  return [
    html("code", {}, line?.text ?? page.sources[file]?.lines[number - 1].trim()),
    div("", source ? "" : where, why, folded),
  ];
}

/**
 * @param {Choice} choice
 * @param {Line[]} lines The assembly whose cycles count for it.
 */
function spending({ dump, source }, lines) {
  const profile = profileOf(dump);
  if (!profile || lines.length === 0) return undefined;
  const { total, times, cycles } = profile.of(dump, lines);
  const subject = source ? "This line" : lines.length === 1 ? "This instruction" : `${lines.length} instructions`;
  const spent = total > 0 ? `${subject}: ${counted(total, profile.unit)}, ${counted(times, "time")}` : "It never ran.";
  const follow = () => show({ view: "cycles", target: targetOf(dump), name: idOf(dump) });
  const way = total > 0 && state.view !== "cycles" && button("Show in the pipeline", follow);
  return div("cost", div("", span("", spent), way), costBar(cycles), div("", legend(cycles, SHOWN_CAUSES)));
}

/** The contents of the bar at the foot of the page. */
export function details() {
  const choice = state.choice;
  if (!choice)
    return [
      notice(
        "Choose a line or a value, with a click or the arrow keys, to mark it in every stage. Press ? for the keys.",
      ),
    ];
  const { dump } = choice;
  const marked = linesOf(dump, "assembly").filter((line) => !line.heading && isMarked(dump, line));
  const { line, source } = choice;
  const lines = line?.fields ? [line] : source && !choice.value ? chargedTo(dump, source) : marked;
  const fields = marked.length === 1 ? marked[0].fields : line?.fields;
  return [div("description", description(choice, marked.length)), fields && encoding(fields), spending(choice, lines)];
}
