//! The parts of a dump. `lab/src/explain/page/data.d.ts` has the same, for the page's script.

use serde::Serialize;

/// An index into a dump's places.
pub(super) type PlaceId = u32;
/// An index into a dump's lines.
pub(super) type LineId = u32;

/// A place in the source. Line 0 stands for a whole file.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Position {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    /// The front end's own file and line.
    pub debug: Option<(u32, u32)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize)]
pub(super) struct Line {
    pub text: String,
    /// Whether it opens a function or block.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub heading: bool,
    /// Its own place, then those of the instructions that its rule folded in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub places: Vec<PlaceId>,
    /// The rule that selected it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<&'static str>,
    /// What it is, if allocation added it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<&'static str>,
    /// The block that it opens, if it calls it something else.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub block: Option<String>,
    /// The region of the frame that it addresses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<usize>,
    /// Bytes from the start of the function's machine code.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub offset: Option<u32>,
    /// The name, bits and meaning of each field of its encoding.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<(&'static str, String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Phase {
    Ir,
    Legal,
    Selected,
    Allocated,
    Assembly,
}

/// The function after one pass.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Stage {
    pub name: &'static str,
    pub summary: &'static str,
    pub phase: Phase,
    /// `None` if the pass changed nothing.
    pub listing: Option<Listing>,
    pub remarks: Vec<(Option<PlaceId>, String)>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Listing {
    pub lines: Vec<LineId>,
    /// Each range of the previous listing that was replaced, and the range here that replaced it.
    /// `None` if that one is in another notation.
    pub hunks: Option<Vec<[u32; 4]>>,
    /// Of IR only. Each comes after its dominators, and a loop's blocks are adjacent.
    pub blocks: Vec<Block>,
}

/// A reachable block. Other blocks are named by their index in the listing's.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Block {
    pub name: String,
    /// Its range of the listing's lines, heading included.
    pub lines: (usize, usize),
    pub successors: Vec<u32>,
    pub dominator: Option<u32>,
    /// The header of its innermost loop.
    pub header: Option<u32>,
    /// If it is a header, that of the loop around its own.
    pub outer: Option<u32>,
    pub depth: u32,
}

/// Points count three to an instruction of the last selected listing.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Allocation {
    pub classes: Vec<Class>,
    pub registers: Vec<String>,
    pub values: Vec<Life>,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Class {
    pub name: &'static str,
    /// What the allocator may choose; `None` if there is no bound.
    pub registers: Option<Vec<usize>>,
    /// For each instruction, the most values that are live at one of its points.
    pub pressure: Vec<u32>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Life {
    pub name: String,
    pub class: u8,
    /// Values of one web share a home.
    pub web: usize,
    pub place: Option<PlaceId>,
    /// Whether it is computed again in place of being stored.
    pub recomputed: bool,
    /// Each point of use or definition, and whether only a register will do there.
    pub uses: Vec<(u32, bool)>,
    /// The start and end of each stretch of its life, with its register there.
    pub homes: Vec<(u32, u32, Option<usize>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Verb {
    Assign,
    Evict,
    Split,
    Spill,
    Scavenge,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Step {
    pub verb: Verb,
    pub value: Option<usize>,
    pub point: u32,
    pub register: Option<usize>,
    pub sentence: String,
    /// The value, start and end of each range that it is about; if none, the web from `point` on.
    pub ranges: Vec<(usize, u32, u32)>,
    /// Where the scan stood, if the allocator is one.
    pub scan: Option<Scan>,
}

/// The sets hold values with their registers.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Scan {
    pub point: u32,
    pub active: Vec<(usize, usize)>,
    pub inactive: Vec<(usize, usize)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum RegionKind {
    Arguments,
    Saved,
    Local,
    Spill,
    Emergency,
}

/// A part of the frame.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Region {
    pub kind: RegionKind,
    pub name: String,
    /// Bytes above the stack pointer, as the prologue leaves it.
    pub offset: i64,
    /// `None` if the function cannot know.
    pub bytes: Option<u64>,
    /// The values that are spilled to it.
    pub values: Vec<String>,
}

/// Why an allocation was not accepted. Rows are those of the last listing.
#[derive(Clone, Debug, Default, Serialize)]
pub(super) struct Rejection {
    pub sentence: String,
    /// The row at fault: the use of a value, or a step that breaks a rule.
    pub row: Option<usize>,
    /// The value that it needs.
    pub expected: Option<String>,
    /// The register or memory that it would come from, and what is there instead.
    pub found: Option<(String, String)>,
    /// The row that put that there.
    pub overwrite: Option<usize>,
    /// The blocks from there to the use.
    pub path: Vec<String>,
}
