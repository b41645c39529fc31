//! Ends a dump at an allocation that is wrong, and finds the fault among its lines.

use super::machine::Printer;
use super::model::Rejection;
use super::{AllocationLog, Dumper, FunctionDump, View};
use crate::machine::{Code, Inst, Label};
use crate::select::Selected;
use crate::{Statistics, frame, frame::Violation, regalloc};

impl Dumper {
    /// The dump so far, if `error` is the allocator's fault.
    pub(crate) fn rejected(
        mut self,
        view: View<'_>,
        selected: &Selected,
        mut log: AllocationLog,
        error: &frame::Error,
    ) -> Option<FunctionDump> {
        let printer = self.printer(view, selected);
        let rejection = match (error, log.rejected.take()) {
            (frame::Error::Wrong(violation), Some(code)) => {
                self.allocated(view, selected, &code, log);
                self.dump.statistics = Statistics::of(&code);
                violated(&printer, &code, violation)
            }
            (frame::Error::Allocator(cause), _) => {
                self.dump.allocation = log.finish(&printer, |it| self.place(view.module, it));
                failed(&printer, cause)
            }
            _ => return None,
        };
        Some(FunctionDump { rejection: Some(rejection), ..self.dump })
    }
}

/// There is no code, so a row is one of the selected instructions.
fn failed(printer: &Printer<'_>, cause: &regalloc::Error) -> Rejection {
    let sentence = printer.in_words(&format!("The allocation is unusable, since {cause}."));
    let &regalloc::Error::NoRegister(value, point) = cause else {
        return Rejection { sentence, ..Rejection::default() };
    };
    let (inst, blocks) = (point.index() / 3, printer.selected.body.blocks.values());
    let headings = blocks.take_while(|block| block.instructions.start <= inst).count();
    let (row, expected) = (inst as usize + headings, printer.names.values[value].clone());
    Rejection { sentence, row: Some(row), expected: Some(expected), ..Rejection::default() }
}

fn violated(printer: &Printer<'_>, code: &Code, violation: &Violation) -> Rejection {
    let row = |block: Label, step: usize| {
        let earlier = code.blocks.iter().take_while(|it| it.0 != block);
        earlier.map(|(_, steps)| 1 + steps.len()).sum::<usize>() + 1 + step
    };
    let row_of = |inst: Inst, block: Label| {
        Some(row(block, code.blocks[block].iter().position(|step| step.inst == Some(inst))?))
    };
    match violation {
        Violation::WrongValue { inst, expected, block, step, place, found, path, .. } => {
            let expected = printer.names.values[*expected].clone();
            let (place, found) = (printer.in_words(place), printer.in_words(found));
            Rejection {
                sentence: format!(
                    "Instruction {} needs {expected}, which should come from {place}. That holds {found}.",
                    inst.as_u32()
                ),
                row: path.last().and_then(|&reader| row_of(*inst, reader)),
                expected: Some(expected),
                found: Some((place, found)),
                overwrite: step.map(|step| row(*block, step as usize)),
                path: path.iter().map(|&label| printer.names.labels[label].clone()).collect(),
            }
        }
        Violation::BadStep { block, step, problem } => Rejection {
            sentence: printer.in_words(&format!("This step {problem}.")),
            row: (*step < code.blocks[*block].len()).then(|| row(*block, *step)),
            ..Rejection::default()
        },
        Violation::BadFrame(problem) => {
            Rejection { sentence: format!("The frame {problem}."), ..Rejection::default() }
        }
    }
}
