//! Replacing values without use lists: note what stands for what, then sweep the function once.

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use trilane_ir::{Function, Value};

#[derive(Default)]
pub(super) struct Replacements {
    next: SecondaryMap<Value, PackedOption<Value>>,
    any: bool,
}

impl Replacements {
    /// Lets `new` stand for the instruction `old`, which [`apply`](Self::apply) will remove.
    pub fn replace(&mut self, old: Value, new: Value) {
        let new = self.resolve(new);
        if new != old {
            (self.next[old], self.any) = (new.into(), true);
        }
    }

    /// What stands for `value` in the end.
    pub fn resolve(&mut self, mut value: Value) -> Value {
        while let Some(next) = self.next[value].expand() {
            let Some(further) = self.next[next].expand() else { return next };
            self.next[value] = further.into();
            value = further;
        }
        value
    }

    /// Redirects every use, and removes the replaced instructions. Gives whether there were any.
    pub fn apply(mut self, function: &mut Function) -> bool {
        if !self.any {
            return false;
        }
        for index in 0..function.layout.len() {
            let block = function.layout[index];
            let mut instructions = std::mem::take(&mut function.blocks[block]);
            instructions.retain(|&value| self.next[value].is_none());
            for &value in &instructions {
                function[value].args.iter_mut().for_each(|arg| *arg = self.resolve(*arg));
            }
            function.blocks[block] = instructions;
        }
        true
    }
}
