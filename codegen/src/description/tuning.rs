//! What the optimiser needs to know of a target's costs. Sizes are in simple instructions.

use trilane_ir::{BinaryOp, Op, Type, UnaryOp};
use trilane_isa::nyuzi::config::Timing;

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
    /// How much a function may grow by that and by inlining, in hundredths.
    pub growth: u32,
    /// How much more a function may grow so that nests of short loops disappear.
    pub dissolved_size: u32,
    /// How many scalar selects are cheaper than a branch.
    pub selects: usize,
    /// The most work that is done in vain to be rid of a branch, and what a product counts there.
    pub speculated: u32,
    pub multiply_weight: u32,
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
    /// With a unit for it: integer division, float division, a square root, and half of a double.
    pub units: [Option<f32>; 4],
    /// Each lane of a gather, and of a scatter.
    pub lane: [f32; 2],
}

impl Costs {
    /// That of an instruction with this timing.
    pub(crate) fn of(timing: Timing) -> f32 {
        // Scheduling and unrolling fill about two thirds of a wait.
        (1.0 + (timing.latency - 1) as f32 / 3.0).max(timing.interval as f32)
    }

    /// That of `op` on `ty`, if an optional unit does it.
    pub(crate) fn by_unit(&self, op: &Op, ty: Type) -> Option<f32> {
        use BinaryOp::*;
        let [divide, float_divide, sqrt, half_double] = self.units;
        match (op, ty.element()) {
            (Op::Binary(UDiv | SDiv | URem | SRem), _) => {
                divide.filter(|_| ty.int_bits() <= Some(32))
            }
            (Op::Binary(FDiv), Type::F32) => float_divide,
            (Op::Unary(UnaryOp::Sqrt), Type::F32) => sqrt,
            (Op::Binary(FAdd | FSub | FMul | FDiv) | Op::Unary(UnaryOp::Sqrt), Type::F64) => {
                half_double.map(|it| 2.0 * it + self.simple)
            }
            _ => None,
        }
    }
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
        growth: 60,
        dissolved_size: 0,
        selects: 2,
        speculated: 4,
        multiply_weight: 2,
        costs: None,
    };
}
