//! The keys that name a policy: one of ours, or one that a program has registered.

use serde::{Deserialize, Serialize};

macro_rules! policies {
    ($($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $text:literal,)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(from = "String", into = "String")]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)*
            /// One that is registered under this name.
            Other(String),
        }

        impl $name {
            /// The names of those that come with trilane, the hardware's first.
            pub const NAMES: &[&str] = &[$($text),*];

            /// What the key is set to.
            pub fn name(&self) -> &str {
                match self { $(Self::$variant => $text,)* Self::Other(name) => name }
            }
        }

        impl From<String> for $name {
            fn from(name: String) -> Self {
                match &*name { $($text => Self::$variant,)* _ => Self::Other(name) }
            }
        }

        impl From<$name> for String {
            fn from(policy: $name) -> Self {
                policy.name().to_owned()
            }
        }
    )*};
}

policies! {
    /// An order of threads. Fast mode takes all but `Random` as `RoundRobin`.
    Schedule {
        /// Each in turn, as the hardware does.
        RoundRobin = "round-robin",
        /// At random, from the seed, to shake out races.
        Random = "random",
        /// One thread until it stalls, then the one that has waited longest.
        Greedy = "greedy",
        /// Always the one that has waited longest.
        Oldest = "oldest",
    }

    /// A branch predictor. Each follows direct jumps and calls, and none guesses a register's value.
    Predictor {
        /// Fetch runs straight on, as in the hardware.
        None = "none",
        /// A conditional branch is taken if it goes backward.
        Static = "static",
        /// A two-bit counter for each branch.
        Bimodal = "bimodal",
        /// The same, chosen also by the thread's latest branches.
        Gshare = "gshare",
    }

    /// A prefetcher of data.
    Prefetcher {
        /// None, as in the hardware.
        None = "none",
        /// Fetches ahead of each line that a thread loads from.
        NextLine = "next-line",
        /// Fetches ahead of each load instruction that moves in even steps.
        Stride = "stride",
        /// Fetches the whole aligned block around a miss, so that SDRAM sees the lines of a row together.
        Block = "block",
    }

    /// A replacement policy.
    Replacement {
        /// The hardware's tree, which is faulty with 2 ways and with 8.
        Rtl = "rtl",
        /// The textbook pseudo-LRU tree.
        Plru = "plru",
        /// The line used longest ago.
        Lru = "lru",
        /// The line installed longest ago.
        Fifo = "fifo",
        /// Any line, from the seed.
        Random = "random",
    }
}
