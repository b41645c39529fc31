//! Dumps the final assembly, and completes the dump.

use trilane_ir::Module;

use super::model::{Line, Phase};
use super::text::described;
use super::{Dumper, FunctionDump};
use crate::Statistics;
use crate::emit::{Listed, Mark};
use crate::machine::Role;

impl Dumper {
    pub(crate) fn finish(
        mut self,
        module: &Module,
        marks: &[Mark],
        statistics: Statistics,
        listing: Vec<Listed>,
    ) -> FunctionDump {
        let line = |Listed { text, offset, fields }| {
            let mark =
                offset.and_then(|at| marks[..marks.partition_point(|it| it.offset <= at)].last());
            let Some(mark) = mark else {
                let block =
                    text.strip_suffix(':').and_then(|label| self.labels.get(label)).cloned();
                return Line { text, heading: true, block, ..Line::default() };
            };
            let fields: Vec<_> =
                fields.into_iter().map(|it| (it.name, it.bits, it.meaning)).collect();
            let offset = offset.filter(|_| !fields.is_empty());
            // The first instruction only names the parameters; its code is the prologue.
            let is_entry = mark.inst.is_some_and(|inst| inst.as_u32() == 0);
            let role = if is_entry { Role::Selected("prologue") } else { mark.role };
            Line { text, offset, fields, ..self.line_for(module, mark.origin, role, mark.inst) }
        };
        let lines = listing.into_iter().map(line).collect();
        self.add_stage(described("emit"), Phase::Assembly, lines, Vec::new());
        FunctionDump { statistics, ..self.dump }
    }
}
