//! Where cycles go. Each cycle of each thread, and of each core, is charged to exactly one cause.

use std::collections::BTreeMap;
use std::ops::{AddAssign, Index, IndexMut};

use serde::{Deserialize, Deserializer, Serialize, Serializer};

macro_rules! causes {
    ($($variant:ident, $name:literal, $meaning:literal;)*) => {
        /// What a cycle was spent on.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Cause { $(#[doc = $meaning] $variant,)* }

        impl Cause {
            /// Every cause, in the order of reports.
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            /// Its key in statistics.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// What it stands for, in a few words.
            pub const fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

causes! {
    Useful,     "useful",      "issuing an instruction or lane that completes";
    Integer,    "integer",     "waiting for an integer result";
    Load,       "load",        "waiting for a load that hit L1D";
    Multiply,   "multiply",    "waiting for a product";
    Float,      "float",       "waiting for a floating-point result";
    Conflict,   "conflict",    "ready, but the issue slot, writeback port or unit is taken";
    Branch,     "branch",      "refilling the pipeline after a branch or trap";
    Fetch,      "fetch",       "waiting for the front end";
    FetchMiss,  "l1i_miss",    "waiting for code that missed L1I";
    LoadMiss,   "l1d_miss",    "waiting for a load that missed L1D and hit L2";
    Memory,     "l2_miss",     "waiting for a load that missed L2";
    StoreQueue, "store_queue", "waiting for an earlier store to finish";
    Sync,       "sync",        "waiting for load_sync or store_sync";
    Device,     "device",      "waiting for a device";
    Suspended,  "suspended",   "suspended, or not yet started";
}

/// Cycles by [`Cause`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stalls(pub(super) [u64; Cause::ALL.len()]);

impl Stalls {
    /// Each cause with its cycles.
    pub fn iter(&self) -> impl Iterator<Item = (Cause, u64)> + use<> {
        Cause::ALL.iter().copied().zip(self.0)
    }

    /// The cycles of all causes together.
    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }
}

impl Index<Cause> for Stalls {
    type Output = u64;

    #[inline(always)]
    fn index(&self, cause: Cause) -> &u64 {
        &self.0[cause as usize]
    }
}

impl IndexMut<Cause> for Stalls {
    #[inline(always)]
    fn index_mut(&mut self, cause: Cause) -> &mut u64 {
        &mut self.0[cause as usize]
    }
}

impl AddAssign for Stalls {
    fn add_assign(&mut self, other: Self) {
        other.iter().for_each(|(cause, cycles)| self[cause] += cycles);
    }
}

impl Serialize for Stalls {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(cause, cycles)| (cause.name(), cycles)))
    }
}

impl<'de> Deserialize<'de> for Stalls {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let named = BTreeMap::<String, u64>::deserialize(deserializer)?;
        Ok(Stalls(std::array::from_fn(|index| {
            named.get(Cause::ALL[index].name()).copied().unwrap_or(0)
        })))
    }
}
