//! The rough cycles of one trip of a loop, and of one vector of trips, from the target's [`Costs`].

use rustc_hash::FxHashMap;
use trilane_ir::BinaryOp::*;
use trilane_ir::{Block, CastOp, Function, Graph, Node, Op, Type, UnaryOp, Value};

use super::super::forms;
use super::super::processor::Way;
use super::super::shape::{ACROSS, Shape, Shapes};
use super::carried::Marker;
use super::plan::{Plan, Surroundings};
use crate::analysis::{Counter, Nest, Test};
use crate::description::{Costs, Types};

/// The bytes of a cache line.
const LINE_BYTES: f32 = 64.0;

/// The trips of a loop whose count is not a constant.
pub(super) const USUAL_TRIPS: f32 = 100.0;
/// A call of software arithmetic, in simple operations, and how much longer its vector form takes.
const SOFTWARE: f32 = 80.0;
const FORM: f32 = 2.0;
const NOT_CONSECUTIVE: &str =
    "its accesses are not consecutive; touch neighbouring elements on neighbouring trips";

pub(super) fn trips_in(function: &Function, nest: &Nest, header: Block, pointer_bits: u32) -> f32 {
    let known = Test::of(function, nest, header).and_then(|it| it.trips(function, pointer_bits));
    known.map_or(USUAL_TRIPS, |it| it.min(1 << 20) as f32)
}

pub(super) struct Model<'s, 'a> {
    around: Surroundings<'s>,
    costs: Costs,
    plan: &'a Plan,
    function: &'a Function,
    shapes: Shapes<'a>,
}

/// How often each block runs on one trip of the loop whose blocks these are. `is_skipped` says
/// whether a block that only some trips reach is then skipped.
fn frequencies(
    function: &Function,
    nest: &Nest,
    blocks: &[Block],
    pointer_bits: u32,
    is_skipped: impl Fn(Block) -> bool,
) -> FxHashMap<Block, f32> {
    let (loops, dominators) = (nest.graph.loops(), nest.graph.dominators());
    let (outer, last) = (loops.innermost(blocks[0]), blocks[blocks.len() - 1]);
    FxHashMap::from_iter(blocks.iter().map(|&block| {
        let inner = Vec::from_iter(
            std::iter::successors(loops.innermost(block), |&it| loops.parent(it))
                .take_while(|&it| Some(it) != outer),
        );
        let end = inner.first().map_or(last, |&it| nest.bottleneck(it));
        let share = if dominators.dominates(block, end) || !is_skipped(block) { 1.0 } else { 0.5 };
        (
            block,
            inner.iter().map(|&it| trips_in(function, nest, it, pointer_bits)).product::<f32>()
                * share,
        )
    }))
}

impl<'s, 'a> Model<'s, 'a> {
    pub fn new(around: Surroundings<'s>, plan: &'a Plan) -> Self {
        Model {
            around,
            costs: around.costs,
            plan,
            function: &plan.iteration.function,
            shapes: plan.shapes(around.module),
        }
    }

    fn is_soft(&self, function: &Function, node: &Node) -> bool {
        let has_double =
            node.args.iter().map(|&it| function[it].ty).chain([node.ty]).any(|it| it == Type::F64);
        let is_move =
            matches!(node.op, Op::Unary(UnaryOp::FNeg | UnaryOp::FAbs) | Op::Cast(CastOp::Bitcast));
        has_double
            && !is_move
            && !self.around.legality.types.contains(Types::F64)
            && node.op.is_pure()
            && node.op != Op::Select
    }

    /// The bits of the widest operand or result.
    fn bits(&self, function: &Function, node: &Node) -> f32 {
        let types = node.args.iter().map(|&it| function[it].ty).chain([node.ty]);
        let types = types.skip(usize::from(matches!(node.op, Op::Load(_) | Op::Store(_))));
        types
            .filter_map(Type::lane)
            .map(|it| it.bits(self.around.module.pointer_bits))
            .max()
            .unwrap_or(0) as f32
    }

    /// One instruction on one register: `form` is 0 for scalars and 1 for vectors.
    fn operation(&self, function: &Function, node: &Node, form: usize) -> f32 {
        let costs = self.costs;
        let has_constant = || function.as_constant(node.args[1]).is_some();
        let plain = match node.op {
            _ if self.is_soft(function, node)
                && !matches!(node.op, Op::Binary(_) | Op::Unary(_)) =>
            {
                let by_unit = costs.units[3].filter(|_| !matches!(node.op, Op::Call(_)));
                return by_unit.unwrap_or(SOFTWARE / 3.0 * costs.simple);
            }
            Op::Binary(UDiv | SDiv | URem | SRem)
                if has_constant() && !self.is_soft(function, node) =>
            {
                (2 + form) as f32 * costs.multiply + 2.0 * costs.simple
            }
            ref op if let Some(cost) = costs.by_unit(op, node.ty) => return cost,
            _ if self.is_soft(function, node) => return SOFTWARE * costs.simple,
            Op::Call(_) => return 1.5 * SOFTWARE * costs.simple,
            Op::Phi(_) | Op::Jump(_) | Op::Return | Op::Freeze => 0.0,
            Op::Cast(CastOp::Bitcast | CastOp::PtrToInt | CastOp::IntToPtr) => 0.0,
            Op::Offset { .. } if has_constant() => 0.0,
            Op::Offset { .. } if form == 0 => costs.simple / 2.0,
            Op::Branch(..) => costs.branch,
            Op::Switch(_) => 3.0 * costs.branch,
            Op::Load(_) => costs.load,
            Op::Store(_) => costs.store,
            Op::Binary(UDiv | SDiv | URem | SRem) => costs.divide[form] * [1.0, 1.5][form],
            Op::Binary(FDiv | FRem) | Op::Unary(UnaryOp::Sqrt) => costs.divide[form],
            Op::Binary(Mul | UMulHigh | SMulHigh) => costs.multiply,
            Op::Unary(
                UnaryOp::Ctpop
                | UnaryOp::Ctlz
                | UnaryOp::Cttz
                | UnaryOp::BitReverse
                | UnaryOp::ByteSwap,
            )
            | Op::Overflows(_) => costs.simple * [2.0, 12.0][form],
            Op::FunnelLeft | Op::FunnelRight => costs.simple * [2.0, 3.0][form],
            Op::Select if form == 0 => 2.0 * costs.simple,
            _ if node.ty.is_float()
                || matches!(
                    node.op,
                    Op::FloatCompare(_) | Op::Cast(CastOp::FpToSi | CastOp::FpToUi)
                ) =>
            {
                costs.float
            }
            _ => costs.simple,
        };
        let is_long = self.bits(function, node) > 32.0;
        let words =
            if is_long && self.around.legality.address_type() == Type::I32 { 2.0 } else { 1.0 };
        // No processor here multiplies, divides or converts long lanes in one step.
        let is_hard = matches!(
            node.op,
            Op::Binary(
                Mul | UMulHigh
                    | SMulHigh
                    | AShr
                    | UDiv
                    | SDiv
                    | URem
                    | SRem
                    | SMin
                    | SMax
                    | UMin
                    | UMax
            )
        ) || matches!(
            node.op,
            Op::Cast(CastOp::SiToFp | CastOp::UiToFp | CastOp::FpToSi | CastOp::FpToUi)
        ) && [node.ty, function[node.args[0]].ty].contains(&Type::I64);
        plain * words * if is_long && is_hard && (form == 1 || words > 1.0) { 4.0 } else { 1.0 }
    }

    pub fn scalar_loop(&self) -> f32 {
        let Surroundings { module, function, nest, .. } = self.around;
        let blocks = nest.graph.loops().blocks(self.plan.candidate.header);
        let frequencies = frequencies(function, nest, blocks, module.pointer_bits, |_| true);
        let cost = |block: &Block| {
            let is_latch = |it: &Node| {
                it.op.successors().any(|it| nest.graph.loops().innermost(it) == Some(it))
            };
            let nodes =
                function.blocks[*block].iter().map(|&it| &function[it]).filter(|it| !is_latch(it));
            // Counters and their tests are shared out by unrolling.
            let share = |node: &Node| {
                if node.args.iter().any(|&it| self.is_counter(it)) { 0.4 } else { 1.0 }
            };
            let work = nodes.map(|it| self.operation(function, it, 0) * share(it)).sum::<f32>();
            let sums = function.phis(*block).iter().any(|&it| function[it].ty.is_float());
            frequencies[block] * if sums { work.max(self.costs.float_latency) } else { work }
        };
        blocks.iter().map(cost).sum()
    }

    fn is_counter(&self, value: Value) -> bool {
        let Surroundings { function, nest, .. } = self.around;
        let counts = |it: Value| {
            nest.homes[it]
                .expand()
                .is_some_and(|home| Counter::of_any(function, nest, home, it).is_some())
        };
        counts(value) || function[value].op == Op::Binary(Add) && counts(function[value].args[0])
    }

    /// One vector of iterations. `worst` gets what costs the most.
    pub fn vector_loop(&self, is_full: bool, worst: &mut (f32, &'static str)) -> f32 {
        let (nest, order) = (Nest::new(self.function), &self.shapes.order);
        let is_skipped = |block: Block| self.shapes.plan.mask_owner(order.place[block]) == 0;
        let frequencies = frequencies(
            self.function,
            &nest,
            Graph::of(self.function).loops().order(),
            self.around.module.pointer_bits,
            is_skipped,
        );
        let mut total = 0.0;
        for (place, block) in order.blocks.iter().enumerate() {
            let is_full = is_full && self.shapes.plan.mask_owner(place) == 0;
            let mut work = 0.0;
            for &value in &self.function.blocks[*block] {
                let (cost, cause) = self.instruction(value, place, is_full);
                work += cost;
                if cost * frequencies[block] > worst.0 && !cause.is_empty() {
                    *worst = (cost * frequencies[block], cause);
                }
            }
            let sums = self.function.phis(*block).iter().any(|&it| self.function[it].ty.is_float());
            total +=
                frequencies[block] * if sums { work.max(self.costs.float_latency) } else { work };
        }
        total
    }

    fn instruction(&self, value: Value, place: usize, is_full: bool) -> (f32, &'static str) {
        let (function, costs, processor) = (self.function, self.costs, self.plan.processor);
        let (node, lanes) = (&function[value], processor.lanes as f32);
        let registers = match self.around.legality.misaligned {
            true => (self.bits(function, node) * lanes / self.around.legality.vector_bits as f32)
                .max(1.0),
            false => 1.0,
        };
        let by_lane = |cost: f32| lanes * (cost + 6.0 * costs.simple + costs.branch);
        let cost = match node.op {
            ref op if *op == ACROSS => return self.marker(value),
            Op::Branch(..) if self.shapes.divides[place] => 3.0 * costs.simple + 1.5 * costs.branch,
            Op::Branch(..) => costs.branch / 2.0,
            Op::Load(_) | Op::Store(_) if self.shapes.at(value, place) != Shape::UNIFORM => {
                return self.access(value, place, is_full, registers);
            }
            _ if self.shapes.at(value, place) != Shape::Varying => {
                self.operation(function, node, 0) * if node.op.is_pure() { 0.5 } else { 1.0 }
            }
            Op::Phi(_) => costs.simple * registers / 2.0,
            _ if processor.has_forms()
                && forms::name_for(self.around.module, function, node).is_some() =>
            {
                FORM * self.operation(function, node, 0)
            }
            Op::FloatCompare(_) if processor.has_forms() => {
                FORM * self.operation(function, node, 0)
            }
            Op::Call(_) | Op::Intrinsic(_) | Op::Binary(FRem) => {
                return (
                    by_lane(self.operation(function, node, 0)),
                    "a function that it calls has no vector form",
                );
            }
            _ if self.is_soft(function, node) => {
                return (
                    by_lane(self.operation(function, node, 0)),
                    "its doubles need a call for each lane",
                );
            }
            _ => self.operation(function, node, 1) * registers,
        };
        (cost, "")
    }

    fn access(
        &self,
        value: Value,
        place: usize,
        is_full: bool,
        registers: f32,
    ) -> (f32, &'static str) {
        let (costs, processor, node) = (self.costs, self.plan.processor, &self.function[value]);
        let (Op::Load(access) | Op::Store(access)) = node.op else { return (0.0, "") };
        let (writes, bytes) = (node.args.len() > 1, (self.bits(self.function, node) / 8.0).ceil());
        let (shape, lanes) = (self.shapes.at(node.args[0], place), processor.lanes as f32);
        let stride =
            if let Shape::Linear { stride, .. } = shape { stride.abs() as f32 } else { 0.0 };
        let is_full =
            is_full || self.plan.harmless.contains(&value) && shape.exact_stride().is_some();
        let phase = self.plan.phases.iter().find(|it| it.0 == value).map(|it| &it.1);
        let (plain, placing) = (
            if writes { costs.store } else { costs.load },
            if phase.is_some() { 0.0 } else { 8.0 * costs.simple },
        );
        let words = if processor.aligned_blocks { (bytes / 4.0).max(1.0) } else { 1.0 };
        let by_lane =
            lanes * (plain + 2.0 * costs.simple + if is_full { 0.0 } else { costs.branch });
        let guard = if shape.exact_stride().is_some() { 0.0 } else { costs.branch };
        let cost = match processor.way(shape, bytes as i64, access, writes, is_full) {
            _ if node.ty == Type::I1 => by_lane,
            Way::LastLane => plain + 2.0 * costs.simple,
            Way::Consecutive | Way::Rotated if processor.has_unit_for(bytes as i64) => plain,
            Way::Consecutive if bytes < 4.0 && !is_full && !processor.aligned_blocks => {
                return (by_lane, "bytes and halves cannot be moved under a mask");
            }
            Way::Consecutive if processor.aligned_blocks => {
                lanes * words * costs.lane[usize::from(writes)] + 5.0 * costs.simple
            }
            Way::Consecutive => registers * (plain + if is_full { 0.0 } else { 2.0 * plain }),
            Way::Shuffled => registers * stride / bytes * (plain + 3.0 * costs.simple),
            Way::Rotated if phase.is_some_and(|it| it.as_constant() == Some(0)) => plain,
            Way::Rotated => 2.0 * plain + costs.simple + placing / 2.0,
            Way::Packed => 2.0 * plain + 16.0 * costs.simple + placing,
            Way::Blocks => {
                (stride / 4.0 + 1.0).max(2.0) * (plain + words * costs.simple + placing / 3.0)
            }
            Way::Stepped => return (lanes * (plain + 2.0 * costs.simple), NOT_CONSECUTIVE),
            Way::Diverted => {
                return (
                    lanes * plain.max(costs.lane[1]),
                    "its stores go one by one, since they are conditional and narrow or not consecutive",
                );
            }
            Way::Scattered if writes && (bytes < 4.0 || !processor.aligned_blocks) => {
                return (by_lane.max(lanes * costs.lane[1]), NOT_CONSECUTIVE);
            }
            Way::Scattered => {
                // Lanes that each start a new line wait for memory in turn, as the scalar loop does.
                let is_far = stride >= LINE_BYTES
                    && (writes
                        || self.shapes.order.loops.depth(self.shapes.order.blocks[place]) == 0);
                let lane = if is_far {
                    (2.0 * plain).max(costs.lane[0])
                } else {
                    costs.lane[usize::from(writes)]
                };
                let cost = lanes * words * lane + 3.0 * costs.simple;
                let cost = if bytes < 4.0 && !processor.aligned_blocks { by_lane } else { cost };
                return (cost, NOT_CONSECUTIVE);
            }
        };
        (cost + guard, "")
    }

    fn marker(&self, value: Value) -> (f32, &'static str) {
        let (costs, lanes) = (self.costs, self.plan.processor.lanes as f32);
        let shuffle =
            costs.simple * if self.around.legality.misaligned { lanes / 2.0 } else { 2.0 };
        let cost = match self.plan.carried.markers.get(&value) {
            None => 2.0 * costs.simple + costs.branch,
            Some(Marker::Previous(_)) => 2.0 * shuffle,
            Some(Marker::Scan(_)) => lanes.log2() * (shuffle + 2.0 * costs.simple),
            Some(Marker::Beside(_)) => 0.0,
            Some(Marker::Serial(serial)) => {
                let mut ready = FxHashMap::<Value, f32>::default();
                for (own, node) in &serial.nodes {
                    let start = node
                        .args
                        .iter()
                        .filter_map(|it| ready.get(it))
                        .fold(0.0f32, |a, &b| a.max(b));
                    let latency =
                        if node.ty.is_float() { costs.float_latency } else { 2.0 * costs.simple };
                    ready.insert(*own, start + self.operation(self.function, node, 0).max(latency));
                }
                let moves = (serial.inputs.len() + 2 * serial.members.len()) as f32
                    * costs.simple
                    * if self.around.legality.misaligned { 2.0 } else { 0.5 };
                let cause = "each iteration needs the result of the one before, and floats keep their order unless `#pragma omp simd` or -ffast-math says otherwise";
                // Nothing else overlaps with its first and last steps.
                return ((lanes + 5.0) * ready.values().fold(moves, |a, &b| a.max(b)), cause);
            }
        };
        (cost, "")
    }
}
