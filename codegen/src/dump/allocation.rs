//! Listens to the allocator and the scavenger, and puts what they say in the page's words.

use std::fmt;

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashMap;
use trilane_ir::Origin;

use super::machine::Printer;
use super::model::{self, Allocation, Life, PlaceId, Scan, Step, Verb};
use crate::machine::{Class, Code, PReg, VReg};
use crate::regalloc::{Decision, Home, LiveRange, Observer, Point, Problem, Scavenge};

type Occupants = Vec<(VReg, PReg)>;

/// What was said while one function was allocated.
#[derive(Default)]
pub(crate) struct AllocationLog {
    offered: Vec<(Class, Vec<PReg>)>,
    values: SecondaryMap<VReg, Facts>,
    scan: Option<(Point, Occupants, Occupants)>,
    considered: Vec<LiveRange>,
    decisions: Vec<Entry>,
    scavenges: Vec<Scavenge>,
    pub(super) rejected: Option<Code>,
}

#[derive(Clone, Default)]
struct Facts {
    web: usize,
    recomputed: bool,
    uses: Vec<(u32, bool)>,
    homes: Vec<(LiveRange, Home)>,
}

struct Entry {
    value: VReg,
    point: Point,
    decision: Decision,
    reason: String,
    ranges: Vec<LiveRange>,
    scan: Option<(Point, Occupants, Occupants)>,
}

impl Observer for AllocationLog {
    fn analyzed(&mut self, problem: &Problem) {
        self.offered = problem.classes().map(|(class, all)| (class, all.to_vec())).collect();
        for (web, life) in (0..4).flat_map(|class| problem.webs(Class(class))).enumerate() {
            life.ranges.iter().for_each(|range| self.values[range.value].web = web);
        }
        for value in problem.body().vregs.keys() {
            let (facts, uses) = (&mut self.values[value], problem.lifetime(value).uses.iter());
            facts.uses = uses.map(|it| (it.point.index(), it.need.is_register())).collect();
            facts.recomputed = problem.is_rematerializable(value);
        }
    }

    fn scanned(
        &mut self,
        _: VReg,
        point: Point,
        active: &[(VReg, PReg)],
        inactive: &[(VReg, PReg)],
    ) {
        self.scan = Some((point, active.to_vec(), inactive.to_vec()));
    }

    fn considered(&mut self, ranges: &[LiveRange]) {
        self.considered = ranges.to_vec();
    }

    fn decided(&mut self, value: VReg, point: Point, decision: Decision, reason: fmt::Arguments) {
        // A scan assigns where it stands, so any other assignment comes after it has ended.
        self.scan.take_if(|scan| matches!(decision, Decision::Assign(_)) && scan.0 != point);
        let now = self.scan.as_ref().filter(|_| matches!(decision, Decision::EvictFor(_)));
        let point = now.map_or(point, |scan| scan.0);
        let (reason, scan) = (reason.to_string(), self.scan.clone());
        let ranges = std::mem::take(&mut self.considered);
        self.decisions.push(Entry { value, point, decision, reason, ranges, scan });
    }

    fn settled(&mut self, range: LiveRange, home: Home) {
        self.values[range.value].homes.push((range, home));
    }

    fn scavenged(&mut self, scavenge: Scavenge) {
        self.scavenges.push(scavenge);
    }

    fn rejected(&mut self, code: &Code) {
        self.rejected = Some(code.clone());
    }
}

/// Gives values and registers their indices and names.
struct Writer<'a> {
    printer: &'a Printer<'a>,
    allocation: Allocation,
    values: FxHashMap<VReg, usize>,
    webs: FxHashMap<usize, Vec<usize>>,
    registers: FxHashMap<PReg, usize>,
}

impl AllocationLog {
    pub(super) fn finish(
        mut self,
        printer: &Printer<'_>,
        mut place: impl FnMut(Origin) -> Option<PlaceId>,
    ) -> Allocation {
        let (body, (allocation, values, webs, registers)) =
            (&printer.selected.body, Default::default());
        let mut writer = Writer { printer, allocation, values, webs, registers };
        for (class, description) in (0..).map(Class).zip(&printer.target.registers.classes) {
            let offered = self.offered.iter().find(|it| it.0 == class);
            let registers = offered.map(|it| it.1.iter().map(|&it| writer.register(it)).collect());
            let (name, pressure) = (description.name, self.pressure(printer, class));
            writer.allocation.classes.push(model::Class { name, registers, pressure });
        }
        for (value, facts) in self.values.iter_mut().filter(|(_, facts)| !facts.homes.is_empty()) {
            facts.homes.sort_by_key(|(range, _)| range.start);
            let home = |&(range, home): &(LiveRange, Home)| {
                let register = if let Home::Register(it) = home { Some(it) } else { None };
                (range.start.index(), range.end.index(), register.map(|it| writer.register(it)))
            };
            let life = Life {
                name: printer.names.values[value].clone(),
                class: body.vregs[value].class.0,
                web: facts.web,
                place: printer.names.origins[value].and_then(&mut place),
                recomputed: facts.recomputed,
                uses: std::mem::take(&mut facts.uses),
                homes: facts.homes.iter().map(home).collect(),
            };
            writer.webs.entry(life.web).or_default().push(writer.allocation.values.len());
            writer.values.insert(value, writer.allocation.values.len());
            writer.allocation.values.push(life);
        }
        self.decisions.into_iter().for_each(|entry| writer.decision(entry));
        self.scavenges.into_iter().for_each(|scavenge| writer.scavenge(scavenge));
        writer.allocation
    }

    fn pressure(&self, printer: &Printer<'_>, class: Class) -> Vec<u32> {
        let body = &printer.selected.body;
        let mut changes = vec![0_i32; 3 * body.instructions.len() + 1];
        let values = body.vregs.iter().filter(|(_, info)| info.class == class);
        for (range, _) in values.flat_map(|(value, _)| &self.values[value].homes) {
            changes[range.start.index() as usize] += 1;
            changes[range.end.index() as usize] -= 1;
        }
        let mut live = 0;
        let mut count = |change: &i32| {
            live += change;
            live as u32
        };
        changes
            .chunks_exact(3)
            .map(|three| three.iter().map(&mut count).fold(0, u32::max))
            .collect()
    }
}

impl Writer<'_> {
    fn register(&mut self, register: PReg) -> usize {
        *self.registers.entry(register).or_insert_with(|| {
            self.allocation.registers.push((self.printer.target.register_name)(register));
            self.allocation.registers.len() - 1
        })
    }

    fn occupants(&mut self, occupants: Occupants) -> Vec<(usize, usize)> {
        let index = |(value, register)| Some((*self.values.get(&value)?, self.register(register)));
        occupants.into_iter().filter_map(index).collect()
    }

    fn decision(&mut self, Entry { value, point, decision, reason, ranges, scan }: Entry) {
        let Some(&index) = self.values.get(&value) else { return };
        let (verb, deed) = match decision {
            Decision::Assign(register) => (Verb::Assign, format!("takes {register:?}")),
            Decision::EvictFor(rival) => (Verb::Evict, format!("gives its register to {rival}")),
            Decision::Split => (Verb::Split, "is split".to_owned()),
            Decision::Spill if self.allocation.values[index].recomputed => {
                (Verb::Spill, "is dropped, to be computed again,".to_owned())
            }
            Decision::Spill => (Verb::Spill, "is spilled".to_owned()),
        };
        let register =
            if let Decision::Assign(it) = decision { Some(self.register(it)) } else { None };
        let scan = scan.map(|(point, active, inactive)| Scan {
            point: point.index(),
            active: self.occupants(active),
            inactive: self.occupants(inactive),
        });
        let range =
            |it: LiveRange| Some((*self.values.get(&it.value)?, it.start.index(), it.end.index()));
        let ranges: Vec<_> = ranges.into_iter().filter_map(range).collect();
        let mut sentence = self.printer.in_words(&format!("{value} {deed} at {point}: {reason}."));
        let (value, point) = (Some(index), point.index());
        if verb == Verb::Assign {
            sentence += &self.sharers(index, point, &ranges);
        }
        self.allocation.steps.push(Step { verb, value, point, register, sentence, ranges, scan });
    }

    /// Names the other values that a decision holds for.
    fn sharers(&self, own: usize, point: u32, ranges: &[(usize, u32, u32)]) -> String {
        const NAMED: usize = 3;
        let values = &self.allocation.values;
        let lives_on = |&it: &usize| values[it].homes.last().is_some_and(|home| home.1 > point);
        let mut others: Vec<_> = match ranges {
            [] => self.webs[&values[own].web]
                .iter()
                .copied()
                .filter(lives_on)
                .take(NAMED + 2)
                .collect(),
            _ => ranges.iter().map(|range| range.0).collect(),
        };
        others.sort_unstable();
        others.dedup();
        others.retain(|&it| it != own);
        let names: Vec<_> = others.iter().take(NAMED).map(|&it| values[it].name.as_str()).collect();
        let more = if others.len() > NAMED { " and more" } else { "" };
        if names.is_empty() {
            String::new()
        } else {
            format!(" Its web goes with it: {}{more}.", names.join(", "))
        }
    }

    fn scavenge(&mut self, Scavenge { inst, register, is_emergency, reason, .. }: Scavenge) {
        let deed = match (register.map(self.printer.target.register_name), is_emergency) {
            (Some(name), false) => format!("borrows {name}, which is free there"),
            (Some(name), true) => format!(
                "needs a register. None is free, so it borrows {name}, whose value waits in an emergency slot"
            ),
            (None, _) => "parks one value in an emergency slot".to_owned(),
        };
        let sentence =
            format!("At instruction {}, {reason}, so the scavenger {deed}.", inst.as_u32());
        let (point, register) =
            (Point::reading(inst).index(), register.map(|it| self.register(it)));
        let (verb, value, ranges, scan) = (Verb::Scavenge, None, Vec::new(), None);
        self.allocation.steps.push(Step { verb, value, point, register, sentence, ranges, scan });
    }
}
