//! A run's energy and its machine's area, from counts and sizes.

use std::collections::BTreeMap;

use trilane_codegen::Formula;
use trilane_ir::{BinaryOp, CastOp, Node, Op, UnaryOp};
use trilane_isa::nyuzi::Unit;
use trilane_isa::nyuzi::config::{Cache, Config, Custom};
use trilane_sim::nyuzi::{Cost, Estimate, Stats};

use super::CostTable;
use super::costs::Part;

/// An instruction reads two registers and writes one.
const PORTS: f64 = 3.0;

fn sum(parts: impl IntoIterator<Item = Part>) -> Part {
    parts.into_iter().fold([0.0; 2], |all, it| [all[0] + it[0], all[1] + it[1]])
}

impl CostTable {
    /// The area of `machine`, which needs no run.
    pub fn area_mm2(&self, machine: &Config) -> f64 {
        self.estimate(&Stats::idle(machine)).total.area_mm2
    }

    /// For a timed run.
    pub(crate) fn estimate(&self, stats: &Stats) -> Estimate {
        let (machine, events, l2, ops) =
            (&stats.config, &stats.events, &stats.l2, &self.operations);
        let (cores, lanes) = (f64::from(machine.cores), f64::from(machine.lanes));
        let mut components = BTreeMap::<String, Cost>::new();
        let mut add = |name: &str, picojoules: f64, milliwatts: f64, area_mm2: f64| {
            let leaked = milliwatts * 1e-9 * stats.cycles as f64 / f64::from(machine.clock_mhz);
            components.insert(
                name.to_owned(),
                Cost { energy_joules: picojoules * 1e-12 + leaked, area_mm2 },
            );
        };
        let done = |name: &str| stats.operations.get(name).map_or(0.0, |&it| it as f64);

        add(
            "control",
            self.core.instruction_pj * events.issued as f64,
            0.0,
            cores * self.core.area_mm2,
        );
        let [access, leakage, area] = self.registers(32 * 4 * machine.threads);
        let vector = stats
            .threads
            .iter()
            .map(|it| [it.vector_instructions, it.active_lanes].map(|it| it as f64));
        let [vectors, active] = sum(vector);
        let scalars = stats.instructions as f64 - vectors;
        add("scalar_registers", PORTS * access * scalars, cores * leakage, cores * area);
        add(
            "vector_registers",
            PORTS * access * active,
            cores * lanes * leakage,
            cores * lanes * area,
        );

        // Scalars use one of the lanes. The counts do not tell a float's sum from its product.
        let floats = sum([ops.float_add, ops.float_multiply]);
        let pipelines = [
            ("integer", [ops.add[0], sum([ops.add, ops.logic, ops.shift])[1]]),
            ("multiply", ops.multiply),
            ("float", [floats[0] / 2.0, floats[1]]),
        ];
        for (name, [energy, area]) in pipelines {
            add(name, energy * done(name), 0.0, cores * lanes * area);
        }
        for unit in Unit::all() {
            let (custom, has) = (machine.custom(unit), machine.has(unit));
            let name = custom.map_or(unit.name(), |it| &it.name);
            let [energy, area] = match unit {
                // The unit for doubles brings a divider's work, but is charged for no area of it.
                _ if !has && done(name) == 0.0 => continue,
                Unit::Fma => floats,
                Unit::Divide => ops.divide,
                Unit::FloatDivide => ops.float_divide,
                Unit::Sqrt => ops.sqrt,
                Unit::Double => ops.double,
                Unit::Bytes => ops.bytes,
                Unit::Unaligned => ops.unaligned,
                Unit::Custom(_) => custom.map_or([0.0; 2], |it| self.custom(it)),
            };
            let key = format!("{}.{name}", if custom.is_some() { "instructions" } else { "units" });
            add(&key, energy * done(name), 0.0, if has { cores * lanes * area } else { 0.0 });
        }

        let in_vectors = (done("load_v, store_v") + done("unaligned") + done("bytes") / 4.0) / 16.0;
        let requests = l2.l2_hits + l2.l2_misses + l2.l2_fills + l2.l2_writebacks;
        let data = (events.l1d_hits + events.l1d_misses + events.stores) as f64;
        let (banks, mut bank) = (machine.l2.banks, machine.l2.whole());
        bank.sets /= banks;
        let caches: [(_, &Cache, _, _, _); 3] = [
            (
                "l1i",
                &machine.l1i,
                cores,
                (events.l1i_hits + events.l1i_misses) as f64,
                events.l1i_misses as f64,
            ),
            (
                "l1d",
                &machine.l1d,
                cores,
                (data - in_vectors).max(0.0),
                events.l1d_misses as f64 + in_vectors,
            ),
            ("l2", &bank, banks.into(), 0.0, requests as f64),
        ];
        for (name, cache, copies, words, lines) in caches {
            let [word, line, leakage, area] =
                self.cache(cache.ways, 64 * u64::from(cache.sets * cache.ways));
            add(name, word * words + line * lines, copies * leakage, copies * area);
        }
        add(
            "memory",
            self.memory.byte_pj * 64.0 * (l2.l2_fills + l2.l2_writebacks) as f64,
            0.0,
            0.0,
        );

        let [energy_joules, area_mm2] =
            sum(components.values().map(|it| [it.energy_joules, it.area_mm2]));
        let estimates =
            format!("energy and area are estimates for comparing machines ({})", self.source);
        Estimate { total: Cost { energy_joules, area_mm2 }, components, estimates }
    }

    /// What the user says, or else the sum of its operations.
    fn custom(&self, custom: &Custom) -> Part {
        let own =
            |formula: Formula| sum(formula.operations().map(|it| self.operation(&formula, it)));
        let [energy, area] = Formula::parse(&custom.ir).map(own).unwrap_or_default();
        [custom.energy_pj.unwrap_or(energy), custom.area_mm2.unwrap_or(area)]
    }

    fn operation(&self, Formula { function }: &Formula, node: &Node) -> Part {
        use {BinaryOp::*, UnaryOp::*};
        let (ops, last) = (&self.operations, node.args[node.args.len() - 1]);
        let (part, power) = match node.op {
            // These are wires.
            Op::Binary(Shl | LShr | AShr) | Op::FunnelLeft | Op::FunnelRight
                if function.as_constant(last).is_some() =>
            {
                return [0.0; 2];
            }
            Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::Bitcast)
            | Op::Unary(ByteSwap | BitReverse | FNeg | FAbs) => return [0.0; 2],
            Op::ExtractLane => {
                let table = function[node.args[0]].ty;
                let [energy, _, area] = self.registers(
                    table.lanes() * table.lane().map_or(32, |it| it.bits(32)).div_ceil(8),
                );
                return [energy, area];
            }
            Op::Binary(And | Or | Xor | CopySign) | Op::Select => (ops.logic, 1),
            Op::Binary(Shl | LShr | AShr) | Op::FunnelLeft | Op::FunnelRight => (ops.shift, 1),
            Op::Binary(Mul)
            | Op::Overflows(trilane_ir::OverflowOp::UMul | trilane_ir::OverflowOp::SMul) => {
                (ops.multiply, 2)
            }
            Op::Binary(UDiv | SDiv | URem | SRem) => (ops.divide, 2),
            Op::Binary(FMul) => (ops.float_multiply, 2),
            Op::FusedMultiplyAdd => (sum([ops.float_add, ops.float_multiply]), 2),
            Op::Binary(FDiv | FRem) => (ops.float_divide, 2),
            Op::Unary(Sqrt) => (ops.sqrt, 2),
            Op::Binary(FAdd | FSub)
            | Op::Cast(_)
            | Op::Unary(Floor | Ceil | Trunc | Round | RoundEven) => (ops.float_add, 1),
            _ => (ops.add, 1),
        };
        // An adder grows with its width, and a multiplier with the square of that.
        let bits = function[last].ty.lane().map_or(32, |it| it.bits(32));
        part.map(|it| it * (f64::from(bits) / 32.0).powi(power))
    }
}
