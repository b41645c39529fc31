//! Maps a finished frame, from its layout and from the code that addresses it.

use std::collections::{BTreeMap, BTreeSet};

use super::machine::Printer;
use super::model::{Region, RegionKind};
use crate::machine::{Action, Area, Code, Frame, FrameAddress, FrameRules, PReg, Role, Step};

pub(super) struct FrameMap<'a> {
    /// From the highest address down.
    pub regions: Vec<Region>,
    frame: &'a Frame,
    rules: &'a FrameRules,
    /// The register that the latest far address went to, and that address.
    far: Option<(PReg, i64)>,
}

impl<'a> FrameMap<'a> {
    pub fn new(printer: &Printer<'_>, code: &'a Code) -> Self {
        let (frame, rules, body) = (&code.frame, printer.target.frame, &printer.selected.body);
        let mut map = FrameMap { regions: Vec::new(), frame, rules, far: None };
        let top = map.top();
        let mut add = |kind, name: &str, offset, bytes: Option<u64>| {
            let region = Region { kind, name: name.to_owned(), offset, bytes, values: Vec::new() };
            map.regions.extend((bytes != Some(0)).then_some(region));
        };
        let mut areas = body.instructions.values().filter_map(|it| it.frame.as_ref());
        if areas.any(|operand| operand.area == Area::Incoming) {
            add(RegionKind::Arguments, "incoming arguments", top, None);
        }
        let pushed = rules.return_address_bytes;
        add(RegionKind::Saved, "return address", top - i64::from(pushed), Some(pushed.into()));
        for &(register, depth) in frame.saves.iter().chain(&frame.wrapped) {
            let bytes = printer.target.registers.classes[usize::from(register.class().0)].bytes;
            let name = format!("saved {}", (printer.target.register_name)(register));
            add(RegionKind::Saved, &name, top - i64::from(depth), Some(bytes.into()));
        }
        for (slot, &offset) in &frame.slots {
            let name = format!("variable {}", printer.names.slots[slot]);
            add(RegionKind::Local, &name, offset.into(), Some(body.slots[slot].bytes));
        }
        add(RegionKind::Arguments, "outgoing arguments", 0, Some(frame.outgoing_bytes.into()));
        let (mut slots, mut listed) = (BTreeMap::new(), BTreeSet::new());
        for step in code.blocks.values().flatten() {
            let (Some(offset), Action::Load { bytes, .. } | Action::Store { bytes, .. }) =
                (map.offset(step), &step.action)
            else {
                continue;
            };
            let (kind, name) = match step.role {
                Role::Spill | Role::Reload => (RegionKind::Spill, "spill slot"),
                Role::EmergencySave | Role::EmergencyRestore => {
                    (RegionKind::Emergency, "emergency slot")
                }
                _ => continue,
            };
            let (name, values) = (name.to_owned(), Vec::new());
            let slot =
                slots.entry(offset).or_insert(Region { kind, name, offset, bytes: None, values });
            slot.bytes = slot.bytes.max(Some((*bytes).into()));
            let value = step.value.filter(|&value| listed.insert((offset, value)));
            slot.values.extend(value.map(|value| printer.names.values[value].clone()));
        }
        map.regions.extend(slots.into_values());
        map.regions.sort_by_key(|region| std::cmp::Reverse(region.offset));
        map
    }

    /// The region that a step addresses. Steps must come in order.
    pub fn region(&mut self, step: &Step) -> Option<usize> {
        let offset = self.offset(step)?;
        let index = self.regions.partition_point(|region| region.offset > offset);
        let region = self.regions.get(index)?;
        region.bytes.is_none_or(|bytes| offset < region.offset + bytes as i64).then_some(index)
    }

    fn top(&self) -> i64 {
        i64::from(self.frame.save_bytes + self.frame.local_bytes)
    }

    fn offset(&mut self, step: &Step) -> Option<i64> {
        let FrameAddress { base, offset } = match step.action {
            Action::Load { at, .. } | Action::Store { at, .. } | Action::Address { at, .. } => at,
            Action::Instruction { address, .. } => address?,
            Action::Copy { .. } => return None,
        };
        let start = match (self.frame.base_pointer, self.far) {
            _ if base == self.rules.stack_pointer => 0,
            _ if base == self.rules.frame_pointer && self.frame.frame_pointer => {
                self.top() - i64::from(self.rules.frame_pointer_drop)
            }
            (Some(above), _) if base == self.rules.base_pointer => above.into(),
            (_, far) => far.filter(|far| far.0 == base)?.1,
        };
        let offset = start + i64::from(offset);
        if let (Role::FarAddress, &Action::Address { to, .. }) = (step.role, &step.action) {
            self.far = Some((to, offset));
        }
        Some(offset)
    }
}
