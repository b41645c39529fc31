//! Finds the part of the library that a set of names reaches.

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_codegen::{Architecture, Options};
use trilane_ir::{Error, Linkage, Module, Symbol};

use super::Abi;
use super::units::{self, Unit};

/// A unit that is needed.
pub(super) struct Part {
    source: &'static str,
    /// Its external definitions are weak.
    pub module: Module,
    /// The definitions that others use.
    pub roots: Vec<Symbol>,
    /// Set whenever it gains a root.
    pub has_grown: bool,
}

impl Part {
    /// Whether it does what hardware with more units would.
    pub fn is_arithmetic(&self) -> bool {
        ["builtins/", "maths/"].iter().any(|it| self.source.starts_with(it))
            && !self.source.ends_with("decimal.c")
    }
}

pub(super) struct Selection {
    abi: Abi,
    index: FxHashMap<&'static str, Unit>,
    seen: FxHashSet<String>,
    pub parts: Vec<Part>,
    /// What vector forms are made for.
    pub options: Options<'static>,
}

impl Selection {
    pub fn new(abi: Abi, files: &[&'static str]) -> Self {
        let index = units::index(abi, files);
        Selection {
            abi,
            index,
            seen: FxHashSet::default(),
            parts: Vec::new(),
            options: Options::new(Architecture::Nyuzi),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.index.contains_key(name)
    }

    /// Adds `wanted` and all that it reaches, but for what the program has. Returns the new names
    /// that neither defines.
    pub fn add(
        &mut self,
        mut wanted: Vec<String>,
        program_has: impl Fn(&str) -> bool,
    ) -> Result<FxHashSet<String>, Error> {
        let mut missing = FxHashSet::default();
        while let Some(name) = wanted.pop() {
            if program_has(&name) || !self.seen.insert(name.clone()) {
                continue;
            }
            let Some(&unit) = self.index.get(trilane_codegen::scalar_name(&name).unwrap_or(&name))
            else {
                missing.insert(name);
                continue;
            };
            let known = self.parts.iter().position(|part| part.source == unit.source);
            if known.is_none() {
                let (source, module) = (unit.source, self.parse(unit, &program_has)?);
                self.parts.push(Part { source, module, roots: Vec::new(), has_grown: false });
            }
            let last = self.parts.len() - 1;
            let Part { module, roots, has_grown, .. } = &mut self.parts[known.unwrap_or(last)];
            let form = trilane_codegen::define_vector_form(module, &name, &self.options);
            let root =
                form.or(module.find(&name)).expect("a unit defines what its first line says");
            if !module.reachable(roots.iter().copied()).contains(&root) {
                roots.push(root);
                *has_grown = true;
                let reached = module.reachable([root]).into_iter().map(|it| &module.globals[it]);
                wanted.extend(reached.filter(|it| !it.is_defined()).map(|it| it.name.clone()));
            }
        }
        Ok(missing)
    }

    /// A unit's module, without the definitions that the program or another unit replaces.
    fn parse(&self, unit: Unit, program_has: impl Fn(&str) -> bool) -> Result<Module, Error> {
        let layout = if self.abi == Abi::Lp64 { "e-i64:64" } else { "e-p:32:32-i64:64" };
        let mut module = trilane_ir::parse(unit.source, unit.ir, layout)?;
        module.triple = None;
        trilane_codegen::lower(&mut module, None)?;
        for global in module.globals.values_mut() {
            if global.linkage.is_local() || !global.is_defined() {
                continue;
            }
            let owner = self.index.get(&*global.name).map(|owner| owner.source);
            global.linkage = Linkage::Weak;
            if program_has(&global.name) || owner != Some(unit.source) {
                global.undefine();
            }
        }
        Ok(module)
    }
}
