//! The choices that an architect may want to make differently. Each is a small trait, and
//! [`Policies`] gives an implementation of one the name that a machine's key chooses it by.
//!
//! The hardware's own choice is built into the pipelines, where it costs no call.

mod predictor;
mod prefetcher;
mod replacement;
mod scheduler;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use trilane_isa::nyuzi::config::{Cache, Config};
use trilane_isa::nyuzi::config::{Predictor, Prefetcher, Replacement, Schedule};

pub use self::predictor::{Branch, Predict};
pub use self::prefetcher::{Load, Prefetch};
pub use self::replacement::{Access, Purpose, Replace, Way};
pub use self::scheduler::{Choose, ThreadView};
pub use super::Cause;

type Makers<A, T> = BTreeMap<String, Arc<dyn Fn(&A) -> Box<T> + Send + Sync>>;

/// Policies of the user's own, by name. Each core, or each cache, makes one for itself.
#[derive(Clone, Default)]
pub struct Policies {
    schedulers: Makers<Config, dyn Choose>,
    predictors: Makers<Config, dyn Predict>,
    prefetchers: Makers<Config, dyn Prefetch>,
    replacements: Makers<Cache, dyn Replace>,
}

impl fmt::Debug for Policies {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("..")
    }
}

macro_rules! adders {
    ($($(#[$doc:meta])* $add:ident, $makers:ident, $trait:ident, $argument:ty, $key:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Panics
        /// If one that comes with trilane has that name.
        pub fn $add<T: $trait + 'static>(&mut self, name: &str, make: impl Fn(&$argument) -> T + Send + Sync + 'static) {
            assert!(!$key::NAMES.contains(&name), "trilane has a policy called `{name}` already");
            self.$makers.insert(name.to_owned(), Arc::new(move |it| Box::new(make(it))));
        }
    )*};
}

impl Policies {
    adders! {
        /// Adds a value for the key `schedule`.
        add_scheduler, schedulers, Choose, Config, Schedule;
        /// Adds a value for the key `predictor`.
        add_predictor, predictors, Predict, Config, Predictor;
        /// Adds a value for the key `prefetcher`.
        add_prefetcher, prefetchers, Prefetch, Config, Prefetcher;
        /// Adds a value for the key `replacement` of each cache.
        add_replacement, replacements, Replace, Cache, Replacement;
    }

    /// Says which key of `machine` names no policy.
    pub fn check(&self, machine: &Config) -> Result<(), String> {
        fn one<T>(
            key: &str,
            name: &str,
            ours: &[&str],
            own: &BTreeMap<String, T>,
        ) -> Result<(), String> {
            let known = Vec::from_iter(ours.iter().copied().chain(own.keys().map(String::as_str)));
            known.contains(&name).then_some(()).ok_or_else(|| {
                format!("`{key}` cannot be `{name}`; the choices are: {}", known.join(", "))
            })
        }
        one("schedule", machine.schedule.name(), Schedule::NAMES, &self.schedulers)?;
        one("predictor", machine.predictor.name(), Predictor::NAMES, &self.predictors)?;
        one("prefetcher", machine.prefetcher.name(), Prefetcher::NAMES, &self.prefetchers)?;
        let caches = [("l1i", &machine.l1i), ("l1d", &machine.l1d), ("l2", &machine.l2.whole())];
        caches.into_iter().try_for_each(|(name, cache)| {
            let key = format!("{name}.replacement");
            one(&key, cache.replacement.name(), Replacement::NAMES, &self.replacements)
        })
    }
}
