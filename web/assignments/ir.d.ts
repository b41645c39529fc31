// A function as a pass is given it. `docs/passes.md` says what each field means.

export interface Fn {
  name: string;
  params: { name: string; type: string }[];
  blocks: Block[];
}

export interface Block {
  label: string;
  instructions: Instruction[];
}

export interface Instruction {
  id: number;
  op: string;
  dest?: string;
  type?: string;
  args: string[];
  labels?: string[];
  flags?: string[];
  effect: "none" | "traps" | "reads" | "allocates" | "writes" | "control";
  predicate?: string;
  stride?: number;
  detail?: string;
}
