//! What a program of the user's own adds to trilane.

use std::ops::{Deref, DerefMut};

use trilane_sim::nyuzi::policy::Policies;

/// Allocators, passes and the simulator's policies, by name. For the first two it stands for
/// [the compiler's registry](trilane_codegen::Registry).
#[derive(Clone, Default)]
pub struct Registry {
    compiler: trilane_codegen::Registry,
    /// Schedulers, predictors, prefetchers and replacement policies.
    pub policies: Policies,
}

impl Registry {
    /// The name of the allocator to use when none is asked for.
    pub const DEFAULT: &str = trilane_codegen::Registry::DEFAULT;
}

impl Deref for Registry {
    type Target = trilane_codegen::Registry;

    fn deref(&self) -> &Self::Target {
        &self.compiler
    }
}

impl DerefMut for Registry {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.compiler
    }
}
