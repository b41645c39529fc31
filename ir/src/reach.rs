//! Which symbols a global uses, and which a set of roots needs.

use cranelift_entity::SecondaryMap;

use crate::{Constant, Definition, Module, Origin, Symbol};

impl Module {
    /// Every use that the definition of `symbol` makes of a symbol, in order, with its origin.
    pub fn references(&self, symbol: Symbol) -> Vec<(Symbol, Origin)> {
        let global = &self.globals[symbol];
        match &global.definition {
            Definition::Alias(target, _) => vec![(*target, global.origin)],
            Definition::Variable(Some(variable)) => {
                variable.pointers.iter().map(|field| (field.target, global.origin)).collect()
            }
            Definition::Function(_, Some(body)) => {
                let mut uses = Vec::from_iter(body.personality.map(|it| (it, global.origin)));
                let mut pending = Vec::new();
                for node in body.instructions().map(|value| &body[value]) {
                    pending.extend(node.args.iter().rev().filter_map(|&arg| body.as_constant(arg)));
                    while let Some(constant) = pending.pop() {
                        match constant {
                            Constant::Address(target, _) => uses.push((*target, node.origin)),
                            Constant::Elements(elements) => pending.extend(elements.iter().rev()),
                            _ => {}
                        }
                    }
                }
                uses
            }
            Definition::Variable(None) | Definition::Function(_, None) => {
                let named = global.inline_assembly().map(|it| self.named_in(&it.template));
                named.into_iter().flatten().map(|target| (target, global.origin)).collect()
            }
        }
    }

    /// The roots and all that they use, however indirectly, each once and in the module's order.
    pub fn reachable(&self, roots: impl IntoIterator<Item = Symbol>) -> Vec<Symbol> {
        let mut reached: SecondaryMap<Symbol, bool> = SecondaryMap::new();
        let mut pending: Vec<Symbol> = roots.into_iter().collect();
        while let Some(symbol) = pending.pop() {
            if !std::mem::replace(&mut reached[symbol], true) {
                pending.extend(self.references(symbol).into_iter().map(|(target, _)| target));
            }
        }
        self.globals.keys().filter(|&symbol| reached[symbol]).collect()
    }
}
