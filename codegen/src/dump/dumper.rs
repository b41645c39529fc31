//! Builds a dump as the pipeline goes, with each line and place stored once.

use cranelift_entity::SecondaryMap;
use imara_diff::{Algorithm, Diff, Token};
use rustc_hash::FxHashMap;
use trilane_ir::{Module, Origin, Symbol};
use trilane_isa::{source_name, source_signature};

use super::FunctionDump;
use super::model::{Block, Line, LineId, Listing, Phase, PlaceId, Position, Stage};
use super::naming::Naming;
use crate::machine::Inst;

pub(crate) struct Dumper {
    pub(super) dump: FunctionDump,
    pub(super) naming: Naming,
    /// The places of each instruction of the last selected listing.
    pub(super) served: SecondaryMap<Inst, Vec<PlaceId>>,
    /// The name of the block behind each label of the assembly.
    pub(super) labels: FxHashMap<String, String>,
    pub(super) symbol: Symbol,
    lines: FxHashMap<Line, LineId>,
    places: FxHashMap<Origin, PlaceId>,
}

impl Dumper {
    pub(crate) fn new(module: &Module, symbol: Symbol) -> Dumper {
        let global = &module.globals[symbol];
        let dump = FunctionDump {
            name: global.name.clone(),
            title: source_name(&global.name).into_owned(),
            signature: source_signature(&global.name).into_owned(),
            ..FunctionDump::default()
        };
        let (naming, served, labels, lines, places) = Default::default();
        let mut dumper = Dumper { dump, naming, served, labels, symbol, lines, places };
        dumper.place(module, global.origin);
        dumper
    }

    pub(super) fn place(&mut self, module: &Module, origin: Origin) -> Option<PlaceId> {
        let (place, FunctionDump { files, places, .. }) = (module.place(origin)?, &mut self.dump);
        let mut file = |name: &str| {
            let known = files.iter().position(|file| file == name);
            known.unwrap_or_else(|| {
                files.push(name.to_owned());
                files.len() - 1
            }) as u32
        };
        Some(*self.places.entry(origin).or_insert_with(|| {
            let debug = place.debug.as_ref().map(|debug| (file(&debug.file), debug.line));
            let (file, line, column) = (file(&place.file), place.line, place.column);
            places.push(Position { file, line, column, debug });
            places.len() as PlaceId - 1
        }))
    }

    pub(super) fn add_stage(
        &mut self,
        (name, summary): (&'static str, &'static str),
        phase: Phase,
        lines: Vec<Line>,
        blocks: Vec<Block>,
    ) -> &mut Stage {
        let lines: Vec<_> = lines.into_iter().map(|line| self.intern(line)).collect();
        let notation = |phase| if phase == Phase::Legal { Phase::Ir } else { phase };
        let earlier = self.dump.stages.iter().rev();
        let previous = earlier
            .take_while(|stage| notation(stage.phase) == notation(phase))
            .find_map(|stage| stage.listing.as_ref());
        let hunks = previous.map(|it| hunks(&it.lines, &lines, self.dump.lines.len()));
        let is_same = hunks.as_ref().is_some_and(Vec::is_empty);
        let listing = (!is_same).then_some(Listing { lines, hunks, blocks });
        self.dump.stages.push_mut(Stage { name, summary, phase, listing, remarks: Vec::new() })
    }

    fn intern(&mut self, line: Line) -> LineId {
        *self.lines.entry(line).or_insert_with_key(|line| {
            self.dump.lines.push(line.clone());
            self.dump.lines.len() as LineId - 1
        })
    }
}

fn hunks(before: &[LineId], after: &[LineId], distinct: usize) -> Vec<[u32; 4]> {
    let [before, after] = [before, after].map(|it| Vec::from_iter(it.iter().copied().map(Token)));
    let mut diff = Diff::default();
    diff.compute_with(Algorithm::Histogram, &before, &after, distinct as u32);
    diff.hunks().map(|it| [it.before.start, it.before.end, it.after.start, it.after.end]).collect()
}
