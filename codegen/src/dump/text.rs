//! A dump's stages as text for a terminal.

use std::fmt::Write;
use std::str::FromStr;

use super::FunctionDump;
use super::model::{Line, LineId, Listing, Phase, Rejection, Stage};
use crate::opt::{PASSES, Pass};

/// What can be shown, other than the IR after one of the optimiser's passes.
const STAGES: &[(&str, &str)] = &[
    ("input", "the IR as it was read, with types and addresses resolved"),
    ("prepare", "what the target rewrites before any other stage"),
    ("vectorize", "runs the iterations of a loop in the lanes of vectors"),
    ("fuse", "puts in the machine's own instructions where their expressions are computed"),
    ("legalize", "leaves only the types and operations that the target has"),
    ("select", "covers the IR with the cheapest rules of the target"),
    ("schedule", "reorders instructions to hide their latencies"),
    ("liveness", "each value's live ranges, with its home in each"),
    ("decisions", "what the allocator and the scavenger decided, and why"),
    ("allocate", "gives each operand a register, and adds moves, spills and reloads"),
    ("frame", "the stack frame, from the top down"),
    ("emit", "the final assembly, with its bits by field"),
    ("all", "every stage that changed something"),
];

/// A stage's name and summary.
pub(super) fn described(name: &'static str) -> (&'static str, &'static str) {
    let stage = STAGES.iter().find(|stage| stage.0 == name).map(|stage| stage.1);
    (name, stage.or(Pass::named(name).map(|pass| pass.summary)).unwrap_or_default())
}

/// A pass or stage, after which a function can be shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StageName(&'static str);

impl StageName {
    /// Every stage's name and summary.
    pub fn all() -> impl Iterator<Item = (&'static str, &'static str)> {
        let passes = PASSES.iter().map(|pass| (pass.name, pass.summary));
        STAGES[..1].iter().copied().chain(passes).chain(STAGES[1..].iter().copied())
    }
}

impl FromStr for StageName {
    type Err = String;

    fn from_str(name: &str) -> Result<StageName, String> {
        let found = StageName::all().find(|stage_name| stage_name.0 == name);
        found
            .map(|stage_name| StageName(stage_name.0))
            .ok_or_else(|| format!("no pass is called `{name}`"))
    }
}

impl std::fmt::Display for StageName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.0)
    }
}

impl FunctionDump {
    /// The function after each time that one of `stage_names` came, in order; nothing if none did.
    /// With `diff`, lines are marked `-` and `+` against the stage before.
    pub fn print_after(&self, stage_names: &[StageName], diff: bool) -> String {
        let is_all = stage_names.contains(&StageName("all"));
        let wanted = |name| is_all || stage_names.contains(&StageName(name));
        let mut out = String::new();
        let mut section = |title: &str, text: String| {
            _ = writeln!(out, "; @{} {title}\n{text}", self.name.escape_debug());
        };
        for (index, stage) in self.stages.iter().enumerate() {
            if stage.phase == Phase::Allocated {
                if wanted("liveness") {
                    section("liveness", self.liveness());
                }
                if wanted("decisions") {
                    let steps = self.allocation.steps.iter();
                    section("decisions", steps.map(|it| format!("{}\n", it.sentence)).collect());
                }
            }
            if stage_names.iter().any(|&it| self.is_at(index, it))
                || is_all && stage.listing.is_some()
            {
                let note = if stage.listing.is_none() { ", which changed nothing" } else { "" };
                section(&format!("after {}{note}", stage.name), self.stage(index, diff));
            }
            if stage.phase == Phase::Allocated && wanted("frame") {
                section("frame", self.frame());
            }
        }
        if let Some(rejection) = &self.rejection {
            section("is rejected", self.rejection(rejection));
        }
        out
    }

    /// `default` and `tidy` stand for runs of passes, and so for the last of each.
    pub(super) fn is_at(&self, index: usize, StageName(name): StageName) -> bool {
        let ends = |phase| self.stages.iter().rposition(|it| it.phase == phase) == Some(index);
        match name {
            "default" => ends(Phase::Ir),
            "tidy" => ends(Phase::Legal),
            _ => self.stages[index].name == name,
        }
    }

    /// The listing that holds after the first `count` stages.
    pub(super) fn listing(&self, count: usize) -> Option<&Listing> {
        self.stages[..count].iter().rev().find_map(|stage| stage.listing.as_ref())
    }

    fn stage(&self, index: usize, diff: bool) -> String {
        let Stage { listing, remarks, phase, .. } = &self.stages[index];
        let lines = |count| self.listing(count).map_or(&[][..], |listing| &listing.lines);
        let (before, after) = (lines(index), lines(index + 1));
        let hunks = listing.as_ref().and_then(|it| it.hunks.as_deref()).filter(|_| diff);
        let mut out: String = remarks.iter().map(|remark| format!("; {}\n", remark.1)).collect();
        // Selected instructions have the numbers that liveness and decisions go by.
        let mut numbers = (0..).map(|number| format!("{number:4}"));
        let mut print = |sign: &str, ids: &[LineId]| {
            for line in ids.iter().map(|&id| &self.lines[id as usize]) {
                let number = match phase {
                    Phase::Selected if sign == "-" => Some("    ".to_owned()),
                    Phase::Selected if !line.heading => numbers.next(),
                    _ => None,
                };
                _ = writeln!(out, "{sign}{}{}", number.unwrap_or_default(), line.printed());
            }
        };
        let (mut done, kept) = (0, if hunks.is_some() { " " } else { "" });
        for hunk in hunks.unwrap_or_default() {
            let [old_start, old_end, start, end] = hunk.map(|it| it as usize);
            print(kept, &after[done..start]);
            print("-", &before[old_start..old_end]);
            print("+", &after[start..end]);
            done = end;
        }
        print(kept, &after[done..]);
        out
    }

    fn liveness(&self) -> String {
        let (allocation, mut out) = (&self.allocation, String::new());
        for (number, class) in (0..).zip(&allocation.classes) {
            let Some(peak) = class.pressure.iter().max().filter(|&&peak| peak > 0) else {
                continue;
            };
            let offered =
                class.registers.as_ref().map_or("any number".into(), |it| it.len().to_string());
            _ = writeln!(
                out,
                "{} registers: {offered} on offer, at most {peak} values live",
                class.name
            );
            for value in allocation.values.iter().filter(|value| value.class == number) {
                let home = |&(start, end, register): &(u32, u32, Option<usize>)| {
                    let absent = if value.recomputed { "recomputed" } else { "memory" };
                    let home = register.map_or(absent, |it| &allocation.registers[it]);
                    format!("{}-{} {home}", start / 3, (end - 1) / 3)
                };
                let homes: Vec<_> = value.homes.iter().map(home).collect();
                _ = writeln!(out, "  {:16} {}", value.name, homes.join(", "));
            }
        }
        out
    }

    fn rejection(&self, Rejection { sentence, row, overwrite, .. }: &Rejection) -> String {
        let mut out = format!("{sentence}\n");
        let rows = self.listing(self.stages.len()).map_or(&[][..], |listing| &listing.lines);
        for (label, row) in [("overwritten by", overwrite), ("at", row)] {
            let Some(&id) = row.and_then(|row| rows.get(row)) else { continue };
            _ = writeln!(out, "  {label:16}{}", self.lines[id as usize].text);
        }
        out
    }

    fn frame(&self) -> String {
        let mut out = String::new();
        for region in &self.frame {
            let bytes = region.bytes.map_or(String::new(), |bytes| format!("{bytes} bytes"));
            let (offset, values) = (format!("sp+{}", region.offset), region.values.join(" "));
            let line = format!("  {offset:10}{bytes:>12}  {} {values}", region.name);
            _ = writeln!(out, "{}", line.trim_end());
        }
        out
    }
}

impl Line {
    fn printed(&self) -> String {
        if self.heading {
            return self
                .block
                .as_ref()
                .map_or(self.text.clone(), |it| format!("{:46} ; {it}", self.text));
        }
        let Some(note) = self.role.or(self.rule) else { return format!("  {}", self.text) };
        let fields = self.fields.iter().map(|(name, bits, _)| format!("  {name}={bits}"));
        let line = format!("  {:44} ; {note:20}{}", self.text, fields.collect::<String>());
        line.trim_end().to_owned()
    }
}
