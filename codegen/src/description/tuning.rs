//! What the optimiser needs to know of a target's costs. Sizes are in simple instructions.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    /// Whether an access adds an index times 1, 2, 4 or 8 to its base for nothing.
    pub indexed: bool,
    /// Whether any vector operation can leave lanes alone for nothing.
    pub masked: bool,
    /// Whether an instruction waits for its operands, so that long chains of them are dear.
    pub in_order: bool,
    /// Whether it runs on past a branch whose condition is still being loaded.
    pub predicts: bool,
    /// The largest function to inline in a loop.
    pub inlined_size: u32,
    /// The largest body that unrolling may make.
    pub unrolled_size: u32,
    /// How much more a function may grow so that nests of short loops disappear.
    pub dissolved_size: u32,
    /// How many scalar selects are cheaper than a branch.
    pub selects: usize,
    /// What operations take, if loops are to be vectorised.
    pub costs: Option<Costs>,
}

/// The cycles that an operation adds to a loop, with the waiting that others cannot fill.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Costs {
    pub simple: f32,
    pub multiply: f32,
    pub float: f32,
    /// The cycles from a float operation to one that needs its result.
    pub float_latency: f32,
    pub load: f32,
    pub store: f32,
    pub branch: f32,
    /// A division or a square root, of a scalar and of a register of lanes.
    pub divide: [f32; 2],
    /// Each lane of a gather, and of a scatter.
    pub lane: [f32; 2],
}

impl Tuning {
    /// For a processor that reorders instructions, or a compiler that comes after this one.
    pub(crate) const DEFAULT: Tuning = Tuning {
        indexed: true,
        masked: false,
        in_order: false,
        predicts: false,
        inlined_size: 48,
        unrolled_size: 0,
        dissolved_size: 0,
        selects: 2,
        costs: None,
    };
}
