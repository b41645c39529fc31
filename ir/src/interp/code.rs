//! Prepares a function for running: every value gets a slot of words in the frame, phis become
//! moves on edges, and the commonest scalar operations become records that need no type look-up.

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Fault, Interpreter};
use crate::eval::Shape;
use crate::{BinaryOp, Block, CastOp, Constant, Function, IntPredicate, Op, Scalar, Symbol, Value};

/// The most words that the values of one function may take.
pub(super) const MAX_FRAME_WORDS: usize = 1 << 25;

/// The index of a value's first word in its frame.
pub(super) type Slot = u32;

/// One instruction. Edges are indices into [`Code::edges`].
#[derive(Clone, Copy)]
pub(super) enum Step {
    Integer {
        op: BinaryOp,
        bits: u8,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    Float {
        op: BinaryOp,
        lane: Scalar,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    Compare {
        predicate: IntPredicate,
        bits: u8,
        to: Slot,
        left: Slot,
        right: Slot,
    },
    /// Sign-extends from `from_bits`, which is 64 for a zero extension, and truncates to `bits`.
    Resize {
        from_bits: u8,
        bits: u8,
        to: Slot,
        from: Slot,
    },
    Offset {
        index_bits: u8,
        bits: u8,
        stride: u64,
        to: Slot,
        base: Slot,
        index: Slot,
    },
    Select {
        words: u32,
        to: Slot,
        condition: Slot,
        choices: [Slot; 2],
    },
    Copy {
        words: u32,
        to: Slot,
        from: Slot,
    },
    Load {
        bits: u8,
        to: Slot,
        address: Slot,
    },
    Store {
        bits: u8,
        from: Slot,
        address: Slot,
    },
    Jump(u32),
    /// Takes `first` if the condition holds, else the edge after it.
    Branch {
        condition: Slot,
        first: u32,
    },
    /// Takes the edge that the table at this index gives for the key, else `default`.
    Switch {
        table: u32,
        default: u32,
        key: Slot,
        words: u32,
    },
    /// Arithmetic that is read from its node.
    Pure,
    /// Anything else, read from its node.
    Other,
}

/// A way from one block into another.
#[derive(Default)]
pub(super) struct Edge {
    pub target: usize,
    /// The words that the target's phis take, as `(to, from)`.
    pub moves: Vec<(Slot, Slot)>,
    /// Whether a move reads what an earlier one wrote.
    pub overlapping: bool,
}

/// A prepared function.
pub(super) struct Code<'m> {
    pub symbol: Symbol,
    pub function: &'m Function,
    pub steps: Vec<Step>,
    /// The instruction behind each step.
    pub values: Vec<Value>,
    pub slots: SecondaryMap<Value, Slot>,
    /// The first words of every frame.
    pub constants: Vec<u64>,
    pub frame_words: usize,
    pub edges: Vec<Edge>,
    pub tables: Vec<FxHashMap<Box<[u64]>, u32>>,
}

type EdgeIndices = FxHashMap<(Block, Block), u32>;

impl<'m> Interpreter<'m> {
    pub(super) fn prepare(
        &self,
        symbol: Symbol,
        function: &'m Function,
    ) -> Result<Code<'m>, Fault> {
        let mut code = Code {
            symbol,
            function,
            steps: Vec::new(),
            values: Vec::new(),
            slots: SecondaryMap::with_default(Slot::MAX),
            constants: Vec::new(),
            frame_words: 0,
            edges: Vec::new(),
            tables: Vec::new(),
        };
        self.assign_slots(&mut code)?;
        let edges = self.connect(&mut code);
        for &block in &function.layout {
            for &value in &function.blocks[block][function.phis(block).len()..] {
                let step = match function[value].op {
                    Op::Jump(_) | Op::Branch(..) | Op::Switch(_) | Op::JumpTable(_) => {
                        self.control_step(&mut code, value, |target| edges[&(block, target)])
                    }
                    _ => self.step(&code, value),
                };
                code.steps.push(step);
                code.values.push(value);
            }
        }
        Ok(code)
    }

    fn assign_slots(&self, code: &mut Code<'m>) -> Result<(), Fault> {
        let function = code.function;
        let operands = function.instructions().flat_map(|value| function[value].args.clone());
        let constants = operands.filter(|&value| function.as_constant(value).is_some());
        let others = function.params.iter().copied().chain(function.instructions());
        for value in constants.chain(others) {
            if code.slots[value] != Slot::MAX {
                continue;
            }
            code.slots[value] = code.frame_words as Slot;
            code.frame_words =
                self.words.count(function[value].ty).saturating_add(code.frame_words);
            if code.frame_words > MAX_FRAME_WORDS {
                let name = &self.module.globals[code.symbol].name;
                return Err(Fault::new(format!("the values of @{name} take over 256 MiB")));
            }
            if let Some(constant) = function.as_constant(value) {
                self.encode(function[value].ty, constant, &mut code.constants)?;
            }
        }
        Ok(())
    }

    fn connect(&self, code: &mut Code<'m>) -> EdgeIndices {
        let function = code.function;
        let (mut starts, mut next) = (SecondaryMap::new(), 0);
        for &block in &function.layout {
            starts[block] = next;
            next += function.blocks[block].len() - function.phis(block).len();
        }
        let mut indices = EdgeIndices::default();
        for &block in &function.layout {
            for target in function.successors(block) {
                indices.entry((block, target)).or_insert_with(|| {
                    code.edges.push(Edge { target: starts[target], ..Edge::default() });
                    code.edges.len() as u32 - 1
                });
            }
        }
        for &block in &function.layout {
            for &phi in function.phis(block) {
                let Op::Phi(sources) = &function[phi].op else { continue };
                let words = 0..self.words.count(function[phi].ty) as Slot;
                for (&source, &value) in sources.iter().zip(&function[phi].args) {
                    let Some(&edge) = indices.get(&(source, block)) else { continue };
                    let (to, from) = (code.slots[phi], code.slots[value]);
                    code.edges[edge as usize]
                        .moves
                        .extend(words.clone().map(|n| (to + n, from + n)));
                }
            }
        }
        for edge in &mut code.edges {
            let mut written = FxHashSet::default();
            edge.overlapping =
                edge.moves.iter().any(|&(to, from)| written.contains(&from) || !written.insert(to));
        }
        indices
    }

    fn control_step(&self, code: &mut Code<'m>, value: Value, edge: impl Fn(Block) -> u32) -> Step {
        let node = &code.function[value];
        let (default, cases): (Block, Vec<(Constant, Block)>) = match &node.op {
            &Op::Branch([yes, no], _) if yes != no => {
                return Step::Branch { condition: code.slots[node.args[0]], first: edge(yes) };
            }
            &Op::Jump(target) | &Op::Branch([target, _], _) => return Step::Jump(edge(target)),
            Op::Switch(switch) => (switch.default, switch.cases.clone()),
            Op::JumpTable(targets) if !targets.is_empty() => {
                (targets[0], (0..).map(Constant::Bits).zip(targets.iter().copied()).collect())
            }
            _ => return Step::Other,
        };
        let words = self.words.count(code.function[node.args[0]].ty) as u32;
        let entry = |(key, target): &(Constant, Block)| {
            ((0..words).map(|n| key.word(n)).collect(), edge(*target))
        };
        code.tables.push(cases.iter().map(entry).collect());
        let default = if matches!(node.op, Op::Switch(_)) { edge(default) } else { NO_EDGE };
        let table = code.tables.len() as u32 - 1;
        Step::Switch { table, default, key: code.slots[node.args[0]], words }
    }

    fn step(&self, code: &Code<'m>, value: Value) -> Step {
        use CastOp::{AddressSpace, Bitcast, IntToPtr, PtrToInt, SExt, Trunc, ZExt};
        let node = &code.function[value];
        let (to, slot) = (code.slots[value], |n: usize| code.slots[node.args[n]]);
        let words = self.words.count(node.ty) as u32;
        let small = |value: Value| {
            let shape = self.words.shape(code.function[value].ty);
            shape.filter(|&shape| Shape::words(shape) == 1).map(|shape| shape.bits as u8)
        };
        let operand = |n: usize| node.args.get(n).and_then(|&arg| small(arg));
        let unchecked = !self.options.check_alignment;
        match (&node.op, small(value), operand(0), operand(1)) {
            (&Op::Binary(op), Some(bits), ..) => match node.ty.lane() {
                Some(lane) if lane.is_float() => {
                    Step::Float { op, lane, to, left: slot(0), right: slot(1) }
                }
                _ => Step::Integer { op, bits, to, left: slot(0), right: slot(1) },
            },
            (&Op::IntCompare(predicate), _, Some(bits), _) => {
                Step::Compare { predicate, bits, to, left: slot(0), right: slot(1) }
            }
            (Op::Cast(SExt), Some(bits), Some(from_bits), _) => {
                Step::Resize { from_bits, bits, to, from: slot(0) }
            }
            (
                Op::Cast(Trunc | ZExt | PtrToInt | IntToPtr | Bitcast | AddressSpace { .. }),
                Some(bits),
                Some(_),
                _,
            ) => Step::Resize { from_bits: 64, bits, to, from: slot(0) },
            (&Op::Offset { stride }, Some(bits), _, Some(index_bits)) => {
                Step::Offset { index_bits, bits, stride, to, base: slot(0), index: slot(1) }
            }
            (Op::Select, _, Some(_), _) => {
                Step::Select { words, to, condition: slot(0), choices: [slot(2), slot(1)] }
            }
            (Op::Freeze, ..) => Step::Copy { words, to, from: slot(0) },
            (Op::ExtractMember(path), ..) => {
                let start = self.words.member_start(code.function[node.args[0]].ty, path);
                Step::Copy { words, to, from: slot(0) + start as Slot }
            }
            (Op::Load(_), Some(bits), ..) if unchecked => Step::Load { bits, to, address: slot(0) },
            (Op::Store(_), _, _, Some(bits)) if unchecked => {
                Step::Store { bits, from: slot(1), address: slot(0) }
            }
            (
                Op::Call(_)
                | Op::Intrinsic(_)
                | Op::InsertMember(_)
                | Op::Grid(..)
                | Op::VariadicArea,
                ..,
            ) => Step::Other,
            (op, ..) if op.is_pure() => Step::Pure,
            _ => Step::Other,
        }
    }
}

/// The default of a jump table, whose index must be in range.
pub(super) const NO_EDGE: u32 = u32::MAX;
