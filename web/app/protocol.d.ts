// What passes between the page, its workers and the engine. `web/src` is the engine's side.

export interface Project {
  name: string;
  text: string;
  target: string;
  level: string;
  registers: number | null;
  allocator: string;
  versus: string | null;
  vectorizes: boolean;
  clangFlags: string[];
  hasPass: boolean;
  machine: string | null;
  settings: string[];
  arguments: string[];
  input: string;
  isFast: boolean;
  /** Whether no views are wanted. */
  onlyRuns: boolean;
}

export type Size = [width: number, height: number];

export type Move =
  | { to: "here" | "start" | "end" | "nextInstruction" | "nextLine" | "previousInstruction" | "previousLine" }
  | { to: "line"; line: number }
  | { to: "moment"; moment: number };

export type Ending = { status: number } | { fault: string; place: [file: string, line: number] | null };

export interface Progress {
  clock: number;
  cycles: number;
  instructions: number;
  caveat: string | null;
  warnings: string[];
  ending: Ending | null;
}

export interface Snapshot {
  moment: number;
  start: number;
  isCut: boolean;
  ending: Ending | null;
  thread: number;
  running: boolean[];
  pc: number;
  function: string | null;
  line: number | null;
  listing: { address: number; label: string | null; text: string; line: number | null }[];
  scalars: number[];
  vectors: number[][];
  /** The register that masks the next instruction. */
  mask: number | null;
  access: [address: number, bytes: number] | null;
  address: number;
  words: number[];
  variables: [name: string, address: number][];
}

/** Each kind of request, with what it holds and what comes back. */
export interface Requests {
  choices: [object, { allocators: string[]; machines: string[]; headers: Record<string, string> }];
  build: [Project, { warnings: string; hasPage: boolean; unrunnable: string | null }];
  explain: [{ cycles: number | null }, object];
  run: [{ cycles: number; restarts: boolean; display: Size }, Progress];
  step: [{ motion: Move; thread: number; address: number | null; display: Size }, Snapshot];
}

/** Work that the engine cannot do itself: a run of clang, or of the user's pass on one function. */
export interface Job {
  tool: "clang" | "pass";
  question: string;
}

/** The output of a job, unless it failed, and its messages. */
export type Answer = [output: string | null, messages: string];

/** By their questions. */
export type Answers = Map<string, Answer>;

export interface Reply<Kind extends keyof Requests> {
  /** Absent after an error. */
  value?: Requests[Kind][1];
  error?: string;
  /** The jobs that had no answer yet. The request is to be made again once they have. */
  wanted: Job[];
  page?: Uint8Array<ArrayBuffer>;
  output?: Uint8Array<ArrayBuffer>;
  pixels?: Uint8Array<ArrayBuffer>;
}

/** What the frame of the views says of itself. */
export interface Report {
  address: string;
  theme: string;
  /** How each control is set, and how far each list is scrolled. */
  settings: [key: string, value: string][];
}

/** What the build puts into the page's script. */
export interface Catalogue {
  allocators: string[];
  machines: string[];
  examples: Example[];
  /** Where the engine and clang lie. Each name changes with its contents. */
  engine: string;
  clang: string;
  headers: string;
  /** The text of `bridge.js`. */
  bridge: string;
  workers: { engine: string; clang: string };
}

export interface Example {
  id: string;
  group: string;
  title: string;
  /** The part of the state that it sets. */
  state: Record<string, string>;
  /** The file of what clang makes of it, if it needs clang. */
  answers?: string;
  /** A lesson or a handout, as HTML. */
  guide?: string;
  /** Those of an assignment. */
  tests?: Test[];
}

/** `docs/assignments.md` says how a test is marked. */
export interface Test {
  state: Record<string, string>;
  points: number;
  cycles?: Goal;
  size?: Goal;
  hint?: string;
}

export interface Goal {
  goal: number;
  points: number;
}
