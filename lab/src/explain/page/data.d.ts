// What the page is given. `codegen/src/dump/model.rs` and `lab/src/explain` say what each part means.

export interface Page {
  title: string;
  sources: { name: string; lines: string[] }[];
  files: [name: string, source: number][];
  targets: Target[];
  run: Run | null;
  unrun: string;
  rival: { allocators: [own: string, other: string]; dumps: FunctionDump[]; run: Run | null } | null;
}

export interface Target {
  name: string;
  dumps: FunctionDump[];
  error: string | null;
}

export interface FunctionDump {
  name: string;
  title: string;
  signature: string;
  files: string[];
  places: Place[];
  lines: Line[];
  stages: Stage[];
  allocation: Allocation;
  frame: Region[];
  statistics: Record<string, number>;
  rejection: Rejection | null;
}

export interface Rejection {
  sentence: string;
  row: number | null;
  expected: string | null;
  found: [place: string, content: string] | null;
  overwrite: number | null;
  path: string[];
}

export interface Place {
  file: number;
  line: number;
  column: number;
  debug: [file: number, line: number] | null;
}

export interface Line {
  text: string;
  heading?: boolean;
  places?: number[];
  rule?: string;
  role?: string;
  block?: string;
  region?: number;
  offset?: number;
  fields?: Field[];
}

export type Field = [name: string, bits: string, meaning: string];

export type Phase = "ir" | "legal" | "selected" | "allocated" | "assembly";

export interface Stage {
  name: string;
  summary: string;
  phase: Phase;
  listing: Listing | null;
  remarks: [place: number | null, text: string][];
}

export interface Listing {
  lines: number[];
  hunks: [oldStart: number, oldEnd: number, start: number, end: number][] | null;
  blocks: Block[];
}

export interface Block {
  name: string;
  lines: [start: number, end: number];
  successors: number[];
  dominator: number | null;
  header: number | null;
  outer: number | null;
  depth: number;
}

export interface Allocation {
  classes: { name: string; registers: number[] | null; pressure: number[] }[];
  registers: string[];
  values: Life[];
  steps: Step[];
}

export interface Life {
  name: string;
  class: number;
  web: number;
  place: number | null;
  recomputed: boolean;
  uses: [point: number, needsRegister: boolean][];
  homes: [start: number, end: number, register: number | null][];
}

export type Occupant = [value: number, register: number];

export interface Step {
  verb: "assign" | "evict" | "split" | "spill" | "scavenge";
  value: number | null;
  point: number;
  register: number | null;
  sentence: string;
  ranges: [value: number, start: number, end: number][];
  scan: Scan | null;
}

export interface Scan {
  point: number;
  active: Occupant[];
  inactive: Occupant[];
}

export interface Region {
  kind: "arguments" | "saved" | "local" | "spill" | "emergency";
  name: string;
  offset: number;
  bytes: number | null;
  values: string[];
}

export interface Run {
  cycles: number;
  instructions: number;
  is_cut: boolean;
  ending: string;
  output: string;
  causes: [name: string, meaning: string][];
  functions: [name: string, address: number, size: number][];
  costs: [pc: number, count: number, cycles: number[]][];
  texts: Record<number, string>;
  windows: [start: number, end: number][];
  passages: Passage[];
  intervals: Interval[];
}

export type Passage = [thread: number, pc: number, fetched: number, issued: number[], left: number, dropped: boolean];

export type Interval = [thread: number, pc: number, cause: number, start: number, end: number];
