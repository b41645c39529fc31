//! Words the faults of a program's calls, and reports each once.

use rustc_hash::FxHashSet;
use trilane_isa::Image;
use trilane_isa::nyuzi::Register;

use super::thread::{Frame, Unset, Why};

const MOST_SHOWN: usize = 20;

pub(super) struct Findings<'a> {
    image: &'a Image,
    notes: &'a dyn Fn(&str),
    /// Each instruction that is at fault, and over which register.
    seen: FxHashSet<(u32, Option<Register>)>,
}

impl<'a> Findings<'a> {
    pub fn new(image: &'a Image, notes: &'a dyn Fn(&str)) -> Self {
        Findings { image, notes, seen: FxHashSet::default() }
    }

    pub fn count(&self) -> usize {
        self.seen.len()
    }

    pub fn starts_function(&self, address: u32) -> bool {
        self.image.symbol_at(address).is_some_and(|it| it.address == address)
    }

    fn place(&self, pc: u32) -> String {
        let start = self.image.symbol_at(pc).map_or(pc, |it| it.address);
        let nearest = || self.image.lines.range(start..=pc).rev().find_map(|it| it.1.as_ref());
        self.image.line_at(pc).or_else(nearest).map_or(format!("{pc:#x}"), ToString::to_string)
    }

    fn callee(&self, frame: &Frame) -> String {
        let symbol = self.image.symbol_at(frame.callee).filter(|it| it.address == frame.callee);
        symbol.map_or("the function".to_owned(), |it| format!("`{}`", it.name))
    }

    fn report(&mut self, pc: u32, register: Option<Register>, words: impl FnOnce(&Self) -> String) {
        if self.seen.insert((pc, register)) && self.seen.len() <= MOST_SHOWN {
            (self.notes)(&format!("error: {}: {}", self.place(pc), words(self)));
        }
    }

    pub fn unset(&mut self, Unset { why, reader, .. }: Unset) {
        let register = match why {
            Why::Fresh(it) | Why::Callers(it) | Why::Overwritten(it, _) => Some(it),
            Why::Slot(_) => None,
        };
        self.report(reader.unwrap_or_default(), register, |this| match why {
            Why::Fresh(it) => format!("`{it}` is read, but was never set; give it a value first"),
            Why::Callers(it) => format!(
                "`{it}` is read, but this function never set it; it holds the caller's value, and \
                 arguments come in s0 to s7"
            ),
            Why::Overwritten(it, call) => format!(
                "`{it}` is read, but was never set after the call at {}, which may overwrite it; \
                 keep the value on the stack, or in a callee-saved register",
                this.place(call)
            ),
            Why::Slot(offset) => format!(
                "the stack slot at {offset}(sp) is read, but was never set; store to it first"
            ),
        });
    }

    pub fn clobbered(&mut self, writer: u32, exit: u32, frame: &Frame, register: Register) {
        self.report(writer, Some(register), |this| {
            format!(
                "{} clobbers the callee-saved register `{register}`; store it on entry, and load it \
                 from the same slot before the return at {}",
                this.callee(frame),
                this.place(exit)
            )
        });
    }

    pub fn unbalanced(&mut self, exit: u32, frame: &Frame, drift: i32) {
        let (bytes, side) = (drift.unsigned_abs(), if drift < 0 { "below" } else { "above" });
        self.report(exit, None, |this| {
            format!(
                "{} returns with an unbalanced stack: `sp` is {bytes} bytes {side} where it was on \
                 entry; add back just what was subtracted",
                this.callee(frame)
            )
        });
    }

    pub fn astray(&mut self, exit: u32, frame: &Frame) {
        self.report(exit, None, |this| {
            format!(
                "{} does not return to its caller, since `ra` was clobbered; every call overwrites \
                 it, so store it on entry and load it before `ret`",
                this.callee(frame)
            )
        });
    }

    pub fn unended(&mut self, last: u32) {
        self.report(last, None, |_| {
            "the code runs on past its end; finish it with `ret`".to_owned()
        });
    }
}
