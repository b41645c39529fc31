//! The names of values and blocks, which stay the same from pass to pass.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{self as ir, Function, Origin, Value};

/// Names what the source does not, so that no name changes from pass to pass.
#[derive(Default)]
pub(super) struct Naming {
    /// The source's own names.
    taken: FxHashSet<Box<str>>,
    /// The name of the source's value at each origin. What a pass makes of it is named after it.
    stems: FxHashMap<Origin, Box<str>>,
    /// The names in the latest IR, as they are printed.
    pub values: SecondaryMap<Value, Option<String>>,
    pub blocks: SecondaryMap<ir::Block, String>,
}

impl Naming {
    pub fn learn(&mut self, function: &Function) {
        let all = function.value_names.values().chain(function.block_names.values());
        self.taken.extend(all.flatten().cloned());
        for (value, name) in function.value_names.iter() {
            let is_word = |name: &&str| !name.starts_with(|first: char| first.is_ascii_digit());
            if let Some(name) = name.as_deref().filter(is_word) {
                self.stems.entry(function[value].origin).or_insert_with(|| name.into());
            }
        }
    }

    pub fn fresh(&self, mut name: String) -> String {
        while self.taken.contains(&*name) {
            name.push('_');
        }
        name
    }

    /// The names stay in the function, where the legaliser hands them on.
    pub fn complete(&self, function: &mut Function) {
        for value in Vec::from_iter(function.params.iter().copied().chain(function.instructions()))
        {
            let stem = self.stems.get(&function[value].origin);
            function.value_names[value].get_or_insert_with(|| {
                let name = stem.map_or(value.to_string(), |it| format!("{it}.{}", value.as_u32()));
                self.fresh(name).into()
            });
        }
        for &block in &function.layout {
            function.block_names[block].get_or_insert_with(|| self.fresh(block.to_string()).into());
        }
    }
}
