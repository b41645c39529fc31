//! The function in its own source text, with the flags of each argument and instruction.
//!
//! One instruction of the source may have become several nodes or none, so the listing follows
//! the module's places, of which a body has one for each instruction, in order.

use cranelift_entity::{EntityRef, SecondaryMap};
use trilane_ir::{Origin, Place};

use super::Activity;

impl Activity<'_> {
    /// A line for each argument, block and instruction, in which `icv:1` marks an inactive value
    /// and `ici:1` an inactive instruction. The module must be just as it was parsed from `source`.
    pub fn listing(&self, source: &str) -> String {
        let (function, places) = (self.function, &self.module.places);
        let flag = |active: bool| u8::from(!active);
        let mut lines = Vec::new();
        for &param in &function.params {
            let ty =
                self.module.place(function[param].origin).map_or("", |it| spelling(source, it));
            let name = function.value_names[param].as_deref().unwrap_or_default();
            lines.push(format!("{ty} %{name}: icv:{}\n", flag(self.is_active_value(param))));
        }
        let mut activity = SecondaryMap::<Origin, (bool, bool)>::new();
        for value in function.instructions().filter(|&it| places.is_valid(function[it].origin)) {
            let (result, instruction) = &mut activity[function[value].origin];
            *result |= function.value_names[value].is_some() && self.is_active_value(value);
            *instruction |= self.is_active_instruction(value);
        }
        // Blocks that nothing reaches are in no layout, but are listed too.
        let ends = function.blocks.iter().filter_map(|(block, instructions)| {
            Some((function[*instructions.last()?].origin, block))
        });
        let mut ends: Vec<_> = ends.filter(|end| places.is_valid(end.0)).collect();
        ends.sort_unstable();
        let mut next = ends.first().map_or(0, |end| self.first_instruction(end.0));
        for (end, block) in ends {
            lines.push(format!("{}\n", function.block_names[block].as_deref().unwrap_or_default()));
            for origin in (next..=end.index()).map(Origin::new) {
                let (text, (result, instruction)) =
                    (statement(source, &places[origin]), activity[origin]);
                lines.push(format!("  {text}: icv:{} ici:{}\n", flag(result), flag(instruction)));
            }
            next = end.index() + 1;
        }
        lines.concat()
    }

    /// The index of the body's first place, found from a later one.
    fn first_instruction(&self, later: Origin) -> usize {
        let start = |index| self.module.places[Origin::new(index)].span.start;
        let header = self.function.params.iter().map(|&param| self.function[param].origin);
        let header = header.chain([self.module.globals[self.symbol].origin]);
        let header_end = header.filter_map(|it| self.module.place(it)).map(|it| it.span.end).max();
        let follows_another =
            |&index: &usize| (header_end.unwrap_or(0)..start(index)).contains(&start(index - 1));
        (1..=later.index()).rev().find(|index| !follows_another(index)).unwrap_or(0)
    }
}

fn spelling<'s>(source: &'s str, place: &Place) -> &'s str {
    source.get(place.span.start as usize..place.span.end as usize).unwrap_or_default()
}

/// An instruction on one line, with the metadata that follows it.
fn statement(source: &str, place: &Place) -> String {
    let rest = source.get(place.span.end as usize..).filter(|rest| rest.starts_with(','));
    let attachments = rest.and_then(|rest| rest.split(['\n', ';']).next()).unwrap_or_default();
    let lines: Vec<&str> = spelling(source, place).lines().map(str::trim).collect();
    lines.join(" ") + attachments.trim_end()
}
