//! Allocators by name.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::allocators::{Classic, Coloring, External, Greedy, SpillAll};
use super::{Allocator, LinearScan};

/// Allocators by name. The default has those that come with trilane.
#[derive(Clone)]
pub struct Registry(BTreeMap<String, Arc<dyn Allocator>>);

/// A name that selects no allocator.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SelectError(String);

impl Registry {
    /// The name of the allocator to use when none is asked for.
    pub const DEFAULT: &str = "linear-scan";

    /// Adds an allocator, in place of any with that name.
    pub fn add(&mut self, name: &str, allocator: impl Allocator + 'static) {
        self.0.insert(name.to_owned(), Arc::new(allocator));
    }

    /// The allocator for `NAME`, `NAME:OPTIONS` or `exec:PATH`.
    pub fn select(&self, text: &str) -> Result<Arc<dyn Allocator>, SelectError> {
        let (name, options) = text.split_once(':').map_or((text, None), |it| (it.0, Some(it.1)));
        let chosen = match (self.0.get(name), options) {
            (Some(allocator), None) => Ok(allocator.clone()),
            (Some(allocator), Some(options)) => allocator.with_options(options),
            (None, _) if name == "exec" => External::at(options.unwrap_or_default()),
            (None, _) => {
                let known = self.names().collect::<Vec<_>>().join(", ");
                return Err(SelectError(format!(
                    "unknown allocator `{name}`; the choices are: {known}, exec:PATH"
                )));
            }
        };
        chosen.map_err(|cause| SelectError(format!("allocator `{text}`: {cause}")))
    }

    /// All names, sorted.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

impl Default for Registry {
    fn default() -> Registry {
        let mut registry = Registry(BTreeMap::new());
        registry.add(Registry::DEFAULT, LinearScan::default());
        registry.add("classic", Classic);
        registry.add("coloring", Coloring);
        registry.add("greedy", Greedy);
        registry.add("spill-all", SpillAll);
        registry
    }
}
