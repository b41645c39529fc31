//! Register pressure: the bytes that a loop keeps alive beyond the target's register file, summed
//! over register classes.
//!
//! A loop needs registers for every outside value that it uses, and for as many of its own values
//! as are ever alive at once. Values that merely outlive it can wait in memory, and constants can
//! be made again, so neither counts. Every value takes whole registers, however short it is.

use rustc_hash::FxHashMap;
use trilane_ir::{Block, Function, Op, Scalar, Type, Value};

use super::Nest;
use crate::description::{Description, Legality, Types};
use crate::machine::Limit;
use crate::machine::VRegInfo;

const CLASSES: usize = 4;

/// Bytes in each register class.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pressure([i64; CLASSES]);

impl std::ops::Add for Pressure {
    type Output = Pressure;

    fn add(self, other: Pressure) -> Pressure {
        Pressure(std::array::from_fn(|class| self.0[class] + other.0[class]))
    }
}

impl std::ops::Sub for Pressure {
    type Output = Pressure;

    fn sub(self, other: Pressure) -> Pressure {
        Pressure(std::array::from_fn(|class| self.0[class] - other.0[class]))
    }
}

impl Pressure {
    /// The bytes that do not fit in `room`.
    pub(crate) fn beyond(self, room: Pressure) -> i64 {
        (self - room).0.iter().map(|&bytes| bytes.max(0)).sum()
    }

    pub(crate) fn is_nothing(self) -> bool {
        self.0 == [0; CLASSES]
    }

    /// The share of one among several, rounded down.
    pub(crate) fn shared_by(self, sharers: u32) -> Pressure {
        Pressure(self.0.map(|bytes| bytes / i64::from(sharers)))
    }
}

/// A target's register file, as the optimiser sees it.
pub(crate) struct Registers<'a> {
    /// All that the allocator may use.
    pub all: Pressure,
    /// Those of them that a call leaves alone.
    pub preserved: Pressure,
    bytes: [i64; CLASSES],
    register_for: fn(Type) -> VRegInfo,
    legality: &'a Legality,
    pointer_bits: u32,
}

impl<'a> Registers<'a> {
    pub(crate) fn of(target: &'a Description, limit: Limit, pointer_bits: u32) -> Self {
        let (file, most) = (&target.registers, i64::from(limit.registers.unwrap_or(u32::MAX)));
        let (mut all, mut preserved, mut bytes) = ([0; CLASSES], [0; CLASSES], [0; CLASSES]);
        for (index, class) in file.classes.iter().enumerate() {
            let (count, saved) = class.allocatable.as_ref().map_or((most, most), |registers| {
                let saved = registers.iter().filter(|&&it| file.callee_saved.contains(it)).count();
                let [scratch, saved] = limit.share([registers.len() - saved, saved]);
                ((scratch + saved) as i64, saved as i64)
            });
            bytes[index] = class.bytes.into();
            all[index] = bytes[index] * count;
            preserved[index] = bytes[index] * saved;
        }
        let (all, preserved) = (Pressure(all), Pressure(preserved));
        let (register_for, legality) = (target.register_for, &target.legality);
        Registers { all, preserved, bytes, register_for, legality, pointer_bits }
    }

    /// The registers that a value of this type takes. An aggregate counts as two addresses.
    pub(crate) fn for_type(&self, ty: Type) -> Pressure {
        let Legality { types, vector_bits, .. } = *self.legality;
        let word = self.legality.address_type();
        let word_bits = word.int_bits().unwrap_or(32);
        let lane = match ty.lane() {
            None if ty == Type::Void => return Pressure::default(),
            None => Scalar::Int(2 * word_bits as u16),
            // The high word of an address is never read.
            Some(Scalar::Pointer(_)) => Scalar::Int(self.pointer_bits.min(word_bits) as u16),
            Some(lane) => lane,
        };
        let bits = lane.bits(0).max(32);
        let (piece, count) = match Type::Scalar(lane) {
            _ if ty.is_vector() && vector_bits != 0 => {
                let piece = if lane == Scalar::Int(1) { Type::I1 } else { Type::I32 };
                (piece.with_lanes(vector_bits / 32), (bits * ty.lanes()).div_ceil(vector_bits))
            }
            scalar if (types & (Types::SCALAR | Types::I1)).has(scalar) => (scalar, ty.lanes()),
            _ if bits == 32 => (Type::I32, ty.lanes()),
            _ => (word, bits.div_ceil(word_bits) * ty.lanes()),
        };
        let (class, mut taken) = (usize::from((self.register_for)(piece).class.0), [0; CLASSES]);
        taken[class] = self.bytes[class] * i64::from(count);
        Pressure(taken)
    }

    /// The same for a value. Constants and the addresses of allocas take none.
    pub(crate) fn for_value(&self, function: &Function, value: Value) -> Pressure {
        match function[value].op {
            Op::Const(_) | Op::Alloca { .. } => Pressure::default(),
            _ => self.for_type(function[value].ty),
        }
    }
}

/// What one loop needs.
pub(crate) struct LoopPressure {
    pub total: Pressure,
    /// The outside values that it uses, each with its number of uses there.
    pub inputs: FxHashMap<Value, u32>,
    pub has_call: bool,
}

/// The life of one of the loop's own values, in instructions from its start.
struct Life {
    value: Value,
    end: usize,
    uses: u32,
}

impl LoopPressure {
    pub(crate) fn measure(
        function: &Function,
        nest: &Nest,
        header: Block,
        registers: &Registers,
    ) -> LoopPressure {
        let blocks = nest.graph.loops().blocks(header);
        let length = blocks.iter().map(|&block| function.blocks[block].len()).sum();
        let (mut lives, mut ends) = (Vec::with_capacity(length), Vec::with_capacity(blocks.len()));
        let mut indices = nest.indices.borrow_mut();
        indices.resize(function.value_count());
        for &block in blocks {
            for &value in &function.blocks[block] {
                indices[value] = lives.len() as u32;
                lives.push(Life { value, end: lives.len() + 1, uses: 0 });
            }
            ends.push(lives.len());
        }
        let first = nest.graph.loops().position(header);
        let end_of = |block| ends[(nest.graph.loops().position(block) - first) as usize];
        let (mut inputs, mut has_call, mut position) = (FxHashMap::default(), false, 0);
        for &block in blocks {
            for node in function.blocks[block].iter().map(|&value| &function[value]) {
                position += 1;
                has_call |= matches!(node.op, Op::Call(_));
                for (index, &arg) in node.args.iter().enumerate() {
                    let (place, mut end) = match &node.op {
                        Op::Phi(sources)
                            if !nest.graph.loops().contains(header, sources[index]) =>
                        {
                            continue;
                        }
                        Op::Phi(sources) => (sources[index], end_of(sources[index])),
                        _ => (block, position),
                    };
                    let life = lives.get_mut(indices[arg] as usize);
                    let Some(life) = life.filter(|life| life.value == arg) else {
                        *inputs.entry(arg).or_default() += 1;
                        continue;
                    };
                    // What an inner loop uses lives to the end of that loop.
                    let mut inner = nest.graph.loops().innermost(place);
                    while let Some(around) = inner.filter(|&around| !nest.defines(around, arg)) {
                        end = nest
                            .graph
                            .loops()
                            .blocks(around)
                            .last()
                            .map_or(end, |&last| end_of(last));
                        inner = nest.graph.loops().parent(around);
                    }
                    (life.end, life.uses) = (life.end.max(end), life.uses + 1);
                }
            }
        }
        let mut changes = vec![Pressure::default(); length + 1];
        // A value that is being moved may be listed twice.
        for (start, life) in
            (1..).zip(&lives).filter(|(at, it)| indices[it.value] as usize + 1 == *at)
        {
            let value = life.value;
            let size = registers.for_value(function, value);
            let end = if life.uses < nest.uses[value] { length } else { life.end };
            changes[start] = changes[start] + size;
            changes[end] = changes[end] - size;
        }
        let (mut alive, mut peak) = (Pressure::default(), Pressure::default());
        for change in changes {
            alive = alive + change;
            peak = Pressure(std::array::from_fn(|class| peak.0[class].max(alive.0[class])));
        }
        let total = inputs.keys().fold(peak, |sum, &it| sum + registers.for_value(function, it));
        LoopPressure { total, inputs, has_call }
    }

    /// The registers in which the loop can keep a value for the whole of its run.
    pub(crate) fn room(&self, registers: &Registers) -> Pressure {
        if self.has_call { registers.preserved } else { registers.all }
    }
}
