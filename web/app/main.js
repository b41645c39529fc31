// Puts the page together.

/** @import { State } from "./state.js" */
import { button, div, refill } from "../../lab/src/explain/page/dom.js";
import { catalogue } from "./catalogue.js";
import { bindControls, element } from "./controls.js";
import { Editor } from "./editor.js";
import { Grader } from "./grader.js";
import { linesOf, placed } from "./messages.js";
import { Session } from "./session.js";
import { Stepper } from "./stepper.js";
import { link, open, set, state, stored, watch } from "./store.js";
import { Terminal } from "./terminal.js";
import { Clang } from "./tools.js";
import { Views } from "./views.js";

/** Changes that come together make one build. */
const PAUSE_MS = 15;
const MOST_MESSAGES = 300;
/** @type {(keyof State)[]} */
// biome-ignore format: a list of words
const INPUTS = [
  "name", "text", "pass", "level", "regs", "allocator", "versus", "vectorize", "flags", "machine", "set", "args", "input",
  "timed", "display",
];
const PASS_HINT = `Write a pass in JavaScript. It is given each function as JSON, before the optimiser:

function pass(fn) {
    console.log(fn.name, fn.blocks.length);
    return fn;
}`;

const example = () => catalogue.examples.find((it) => it.id === state.example);

/** A pass is code, so one that came in a link runs only once its reader says so. */
function isPassTrusted() {
  return [example()?.state.pass, stored("localStorage", "pass"), trustedPass, ""].includes(state.pass);
}
let trustedPass = "";

/** @param {string} text */
function trust(text) {
  trustedPass = text;
  stored("localStorage", "pass", text);
}

const program = new Editor(element("program"), "Program", "Write a program, or open an example.", (text) => {
  if (text !== state.text) set({ text, moment: "" });
});
const pass = new Editor(element("pass"), "Pass", PASS_HINT, (text) => {
  if (text === state.pass) return;
  if (isPassTrusted()) trust(text);
  set({ pass: text, moment: "" });
});

/** @param {string} text */
function report(text) {
  const lines = linesOf(text).slice(0, MOST_MESSAGES);
  const rows = lines.map((line) => {
    const place = placed(line);
    const editor = [program, pass].find((it) => it.name === place?.file);
    if (!place || !editor) return div("", line);
    const go = () => {
      set({ file: editor === pass ? "pass" : "program" });
      editor.goTo(place.line);
    };
    return button(line, go, { class: place.severity });
  });
  refill(element("messages"), rows);
  for (const editor of [program, pass]) editor.complain(lines.flatMap((it) => placed(it) ?? []));
}

/** @param {string} theme */
function setTheme(theme) {
  if (theme !== "light" && theme !== "dark") return;
  document.documentElement.style.colorScheme = theme;
  stored("localStorage", "theme", theme);
}

/** @param {string} text */
function announce(text) {
  element("announcement").hidden = !text;
  element("announced").textContent = text;
}

const views = new Views(element("views"), setTheme);
const terminal = new Terminal();
const stepper = new Stepper(
  element("step"),
  (move, thread) => session.step(move, thread),
  () => program.cursorLine,
);
const clang = new Clang((percent) => {
  element("download").hidden = percent === null;
  element("download")
    .querySelector("progress")
    ?.setAttribute("value", String(percent ?? 0));
});
/** @type {Session} */
const session = new Session(
  {
    views,
    terminal,
    stepper,
    report,
    mark: (line) => program.mark(line),
    status(phase, text) {
      document.body.dataset.phase = phase;
      Object.assign(element("status"), { textContent: text, title: text, ariaBusy: String(phase.endsWith("ing")) });
    },
  },
  clang,
);

/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;

function update(delay = PAUSE_MS) {
  clearTimeout(timer);
  session.cancel();
  document.body.dataset.phase = "building";
  element("untrusted").hidden = isPassTrusted();
  timer = setTimeout(() => session.update(isPassTrusted()), delay);
}

const grader = new Grader(element("tests"), clang, (test) => set({ ...test.state, tab: "views" }));

function grade() {
  const tests = example()?.tests;
  if (tests && state.tab === "tests" && isPassTrusted()) grader.grade(tests, state.pass);
  else grader.clear(tests ? "The pass has not run." : "Only an assignment has tests.");
}

function showGuide() {
  element("tests-tab").hidden = !example()?.tests;
  const guide = example()?.guide;
  element("guide").hidden = !guide;
  // This is the project's own text, from the build. Nothing from a link comes here.
  element("guide-text").innerHTML = guide ?? "";
  element("guide-text").scrollTop = 0;
}

async function share() {
  try {
    await navigator.clipboard.writeText(link());
    announce("The link is on the clipboard. It holds the text and every setting.");
  } catch {
    announce("Copy the link from the address bar. It holds the text and every setting.");
  }
}

/** @type {Record<string, () => void>} */
const ACTIONS = {
  start: () => update(0),
  stop() {
    clearTimeout(timer);
    session.stop();
  },
  share,
  dismiss: () => announce(""),
  trust() {
    trust(state.pass);
    update(0);
    grade();
  },
  wide: () => element("wide").setAttribute("aria-pressed", String(document.body.classList.toggle("wide"))),
  theme() {
    const own = document.documentElement.style.colorScheme;
    const theme = own === "dark" || (!own && matchMedia("(prefers-color-scheme: dark)").matches) ? "light" : "dark";
    setTheme(theme);
    views.setTheme(theme);
  },
};

for (const [id, action] of Object.entries(ACTIONS)) element(id).addEventListener("click", action);
document.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  if ((ctrlKey || metaKey) && key === "Enter") ACTIONS.start();
  if ((ctrlKey || metaKey) && key === ".") ACTIONS.stop();
});
element("printed").append(terminal.output, terminal.display);
setTheme(stored("localStorage", "theme") ?? "");
bindControls();
watch(["name", "text"], () => program.show(state.name, state.text));
watch(["pass"], () => pass.show("pass.js", state.pass));
watch(["example"], () => {
  announce("");
  views.notice("Compiling…");
  showGuide();
});
watch(INPUTS, () => update(views.isEmpty ? 0 : PAUSE_MS));
// The page has every target, so one that was chosen there needs no new build.
watch(["target"], () => state.target !== views.target && update(0));
watch(["tab"], () => document.body.dataset.phase !== "building" && session.resumeStepping());
watch(["pass", "tab"], grade);
open(announce);
