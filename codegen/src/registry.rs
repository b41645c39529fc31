//! Allocators and passes by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::opt::{PASSES, Pass};
use crate::process::Process;
use crate::regalloc::{
    Allocator, Choice, Classic, Coloring, External, Greedy, LinearScan, SpillAll, Ssa,
};

/// Allocators and passes by name. The default has those that come with trilane.
#[derive(Clone)]
pub struct Registry {
    allocators: BTreeMap<String, Arc<dyn Allocator>>,
    passes: Vec<Pass>,
}

impl Registry {
    /// The name of the allocator to use when none is asked for.
    pub const DEFAULT: &str = "linear-scan";

    /// Adds an allocator, in place of any with that name.
    pub fn add(&mut self, name: &str, allocator: impl Allocator + 'static) {
        self.allocators.insert(name.to_owned(), Arc::new(allocator));
    }

    /// The allocator for `NAME`, `NAME:OPTIONS` or `exec:COMMAND`.
    pub fn select(&self, text: &str) -> Result<Arc<dyn Allocator>, String> {
        let (name, options) = text.split_once(':').map_or((text, None), |it| (it.0, Some(it.1)));
        let chosen = match (self.allocators.get(name), options) {
            (Some(allocator), None) => Ok(allocator.clone()),
            (Some(allocator), Some(options)) => Choice::configure(allocator, options),
            (None, _) if name == "exec" => External::named(options.unwrap_or_default()),
            (None, _) => {
                let known = self.names().collect::<Vec<_>>().join(", ");
                return Err(format!(
                    "unknown allocator `{name}`; the choices are: {known}, exec:PATH"
                ));
            }
        };
        chosen.map_err(|cause| format!("allocator `{text}`: {cause}"))
    }

    /// Adds a pass, in place of any with its name.
    ///
    /// ```
    /// use trilane_codegen::{Architecture, Options, Registry, compile, opt::Pass};
    ///
    /// let mut registry = Registry::default();
    /// registry.add_pass(Pass::new("empty", "removes every instruction", |function, _| {
    ///     function.blocks.values_mut().for_each(Vec::clear)
    /// }));
    /// let (passes, mut options) = ([registry.pass("empty")?], Options::new(Architecture::X86));
    /// options.passes = &passes;
    /// let mut module = trilane_ir::parse("f.ll", "define void @f() { ret void }", "e")?;
    /// let error = compile(&mut module, &options).unwrap_err();
    /// assert!(error.message().contains("after the pass `empty`"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn add_pass(&mut self, pass: Pass) {
        self.passes.retain(|it| it.name != pass.name);
        self.passes.push(pass);
    }

    /// The pass for `NAME` or `exec:COMMAND`.
    pub fn pass(&self, name: &str) -> Result<Pass, String> {
        if let Some(command) = name.strip_prefix("exec:") {
            let process = Process::named(command).map_err(|it| format!("pass `{name}`: {it}"))?;
            return Ok(Pass::external(name, process));
        }
        self.passes.iter().find(|it| it.name == name).copied().ok_or_else(|| {
            let known: Vec<_> = self.passes.iter().map(|it| it.name).collect();
            format!("unknown pass `{name}`; the choices are: {}, exec:PATH", known.join(", "))
        })
    }

    /// The names of all allocators, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.allocators.keys().map(String::as_str)
    }
}

impl Default for Registry {
    fn default() -> Registry {
        let mut registry = Registry { allocators: BTreeMap::new(), passes: PASSES.to_vec() };
        registry.add(Registry::DEFAULT, LinearScan::default());
        registry.add("classic", Classic);
        registry.add("coloring", Coloring);
        registry.add("greedy", Greedy::default());
        #[cfg(not(target_family = "wasm"))]
        registry.add("optimal", crate::regalloc::Optimal::new(crate::regalloc::Optimal::BUDGET));
        #[cfg(feature = "regalloc2")]
        registry.add("regalloc2", crate::regalloc::Regalloc2);
        registry.add("ssa", Ssa);
        registry.add("spill-all", SpillAll);
        registry
    }
}
