//! What the optimiser and the vectoriser are told of a machine's costs.

use trilane_isa::nyuzi::config::Config;
use trilane_isa::nyuzi::{Extension, Opcode};

use crate::description::{Costs, Tuning};

pub(super) fn tuning(machine: &Config) -> Tuning {
    let latency = |opcode| machine.timing(opcode).latency;
    let integer = latency(Opcode::AddI);
    // Longer waits take more independent work to fill. On the default machine these add up to 24.
    let waits = [Opcode::Load32, Opcode::MullI, Opcode::AddF]
        .map(latency)
        .iter()
        .sum::<u32>()
        .clamp(24, 48);
    Tuning {
        growth: Tuning::DEFAULT.growth * waits / 24,
        // A chain of simple instructions may take two and a half times what a taken branch does.
        speculated: (5 * machine.taken_branch_latency() / (2 * integer)).clamp(1, 8),
        multiply_weight: latency(Opcode::MullI).div_ceil(integer),
        indexed: false,
        masked: true,
        in_order: true,
        predicts: false,
        inlined_size: 64,
        unrolled_size: 4 * waits,
        dissolved_size: 0,
        selects: 1,
        costs: Some(costs(machine)),
    }
}

fn costs(machine: &Config) -> Costs {
    let cost = |opcode| Costs::of(machine.timing(opcode));
    let (simple, multiply) = (cost(Opcode::AddI), cost(Opcode::MullI));
    let by_unit = |it: Extension| machine.has(it.unit()).then(|| cost(Opcode::Extension(it)));
    let in_software = 50.0 * simple + 20.0 * multiply;
    Costs {
        simple,
        multiply,
        float: cost(Opcode::AddF),
        float_latency: machine.timing(Opcode::AddF).latency as f32,
        load: cost(Opcode::Load32),
        store: machine.store_spacing() as f32,
        branch: machine.taken_branch_latency() as f32 * 0.75,
        divide: [in_software; 2],
        units: [Extension::DIV_I, Extension::DIV_F, Extension::SQRT_F, Extension::MUL_D_LO]
            .map(by_unit),
        lane: [1.25, machine.store_spacing() as f32 * 0.75],
    }
}
