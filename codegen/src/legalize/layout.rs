//! How a value of an illegal type is made of parts, each one step nearer to legal.
//!
//! Such a value is a constant or a *bundle*: a node in no block whose operands are its parts.
//! Parts may be bundles in turn; the legal values at the bottom are the *pieces*.

use smallvec::{SmallVec, smallvec};
use trilane_ir::{Aggregate, Build, Constant, Node, Op, Scalar, Type, Value};

use super::state::Legalizer;
use super::types::{is_legal_type, lane_bits, without_pointers};
use crate::description::Types;

pub(super) type Values = SmallVec<[Value; 4]>;

/// The one step that takes a type apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    /// It lives in a register.
    Legal,
    /// An aggregate: a part for each member.
    Members(Aggregate),
    /// A vector with no home in vector registers: a part for each lane.
    Lanes,
    /// A long vector: runs of this many lanes, the last perhaps shorter.
    Runs(u32),
    /// A float that the target lacks: the integer with its bits.
    Soft,
    /// An integer: words of this many bits, lowest first. Beyond its width the last holds anything.
    Words(u32),
}

impl Legalizer<'_> {
    /// The bits of the widest legal integer.
    pub(super) fn word_bits(&self) -> u32 {
        if self.legality.types.contains(Types::I64) { 64 } else { 32 }
    }

    /// The bits of the words that carry an integer of this width.
    pub(super) fn carrier_bits(&self, bits: u32) -> u32 {
        if bits <= 32 { 32 } else { self.word_bits() }
    }

    /// How many of this type's lanes a register holds; 0 if they have no home there.
    pub(super) fn register_lanes(&self, ty: Type) -> u32 {
        match ty.lane() {
            Some(Scalar::Double) if !self.legality.types.contains(Types::VF64) => 0,
            Some(lane) => self.legality.vector_bits / self.carrier_bits(lane.bits(0)),
            None => 0,
        }
    }

    pub(super) fn layout(&self, ty: Type) -> Layout {
        match ty {
            _ if is_legal_type(ty, self.legality) => Layout::Legal,
            Type::Aggregate(aggregate) => Layout::Members(aggregate),
            Type::Vector(..) if self.register_lanes(ty) == 0 => Layout::Lanes,
            Type::Vector(..) if self.register_lanes(ty) < ty.lanes() => {
                Layout::Runs(self.register_lanes(ty))
            }
            _ => ty.int_bits().map_or(Layout::Soft, |bits| Layout::Words(self.carrier_bits(bits))),
        }
    }

    pub(super) fn part_count(&self, ty: Type) -> usize {
        match self.layout(ty) {
            Layout::Legal | Layout::Soft => 1,
            Layout::Members(aggregate) => self.module.aggregates[aggregate].member_count() as usize,
            Layout::Lanes => ty.lanes() as usize,
            Layout::Runs(lanes) => ty.lanes().div_ceil(lanes) as usize,
            Layout::Words(word) => lane_bits(ty).div_ceil(word) as usize,
        }
    }

    /// The type of a part, and its offset in memory.
    pub(super) fn part_place(&self, ty: Type, index: usize) -> (Type, u64) {
        let (index, bits) = (index as u32, lane_bits(ty));
        let (part, bit) = match self.layout(ty) {
            Layout::Legal => (ty, 0),
            Layout::Soft => (ty.with_int(bits), 0),
            Layout::Members(aggregate) => {
                let member = self.module.aggregates[aggregate].member(index.into());
                let (member, offset) = member.unwrap_or((Type::Void, 0));
                return (without_pointers(member, self.module), offset);
            }
            Layout::Lanes => (ty.element(), index * bits),
            Layout::Runs(lanes) => {
                (ty.with_lanes(lanes.min(ty.lanes() - index * lanes)), index * lanes * bits)
            }
            Layout::Words(word) => (ty.with_int(word), index * word),
        };
        (part, u64::from(bit / 8))
    }

    pub(super) fn part_type(&self, ty: Type, index: usize) -> Type {
        self.part_place(ty, index).0
    }

    /// One part of `value`. A legal value is its own only part.
    pub(super) fn part(&self, value: Value, index: usize) -> Value {
        let ty = self.ty(value);
        let layout = self.layout(ty);
        if layout == Layout::Legal {
            return value;
        }
        let part_type = self.part_type(ty, index);
        let part = match &self.function.borrow()[value] {
            Node { op: Op::Const(constant), .. } => match (layout, constant) {
                (Layout::Members(_) | Layout::Lanes, _) => constant.element(index).clone(),
                (Layout::Runs(lanes), Constant::Elements(all)) => {
                    let run = &all[index * lanes as usize..][..part_type.lanes() as usize];
                    Constant::vector(run.to_vec())
                }
                (Layout::Words(word), _) => word_of(constant, lane_bits(ty), word, index as u32),
                _ => constant.clone(),
            },
            bundle => return bundle.args[index],
        };
        self.constant(part_type, part)
    }

    pub(super) fn parts(&self, value: Value) -> Values {
        (0..self.part_count(self.ty(value))).map(|index| self.part(value, index)).collect()
    }

    /// The value of type `ty` with these parts.
    pub(super) fn bundle(&self, ty: Type, parts: &[Value]) -> Value {
        debug_assert_eq!(parts.len(), self.part_count(ty));
        debug_assert!(parts.iter().enumerate().all(|(n, &p)| self.ty(p) == self.part_type(ty, n)));
        if self.layout(ty) == Layout::Legal {
            return parts[0];
        }
        self.function.borrow_mut().add(Node::new(Op::Param, ty, parts, self.origin.get()))
    }

    /// The value of type `ty` whose part at each index is made by `make`, given the part's type.
    pub(super) fn bundle_with(
        &self,
        ty: Type,
        mut make: impl FnMut(usize, Type) -> Value,
    ) -> Value {
        let parts: Values =
            (0..self.part_count(ty)).map(|index| make(index, self.part_type(ty, index))).collect();
        self.bundle(ty, &parts)
    }

    /// The legal values that `value` is made of, lowest first.
    pub(super) fn pieces(&self, value: Value) -> Values {
        if self.layout(self.ty(value)) == Layout::Legal {
            return smallvec![value];
        }
        self.parts(value).into_iter().flat_map(|part| self.pieces(part)).collect()
    }

    /// The value of type `ty` whose pieces `next` gives in order, given each one's type.
    pub(super) fn assemble(&self, ty: Type, next: &mut dyn FnMut(Type) -> Value) -> Value {
        if self.layout(ty) == Layout::Legal {
            return next(ty);
        }
        self.bundle_with(ty, |_, part| self.assemble(part, next))
    }

    /// Does `node` on each part of its result. Operands from `shared` are the same for every part.
    pub(super) fn by_parts(&self, node: &Node, shared: &[usize]) -> Value {
        self.bundle_with(node.ty, |index, ty| {
            let take = |(position, &arg): (usize, &Value)| {
                if shared.contains(&position) { arg } else { self.part(arg, index) }
            };
            let args: Values = node.args.iter().enumerate().map(take).collect();
            self.emit(node.op.clone(), ty, &args)
        })
    }

    pub(super) fn extract_member(&self, aggregate: Value, path: &[u32]) -> Value {
        path.iter().fold(aggregate, |outer, &index| self.part(outer, index as usize))
    }

    /// A chain of insertions changes in place the bundles that it has made, which nothing else can
    /// have seen. Copying them each time would be quadratic.
    pub(super) fn insert_member(
        &self,
        aggregate: Value,
        member: Value,
        path: &[u32],
        chain: Value,
    ) -> Value {
        let Some((&index, rest)) = path.split_first() else { return member };
        let part = self.insert_member(self.part(aggregate, index as usize), member, rest, chain);
        let mut result = aggregate;
        if self.made_by.borrow().get(&aggregate) != Some(&chain) {
            result = self.bundle(self.ty(aggregate), &self.parts(aggregate));
            self.made_by.borrow_mut().insert(result, chain);
        }
        self.function.borrow_mut()[result].args[index as usize] = part;
        result
    }
}

/// A word of each lane. The last is sign-extended, which keeps small negative numbers small.
fn word_of(constant: &Constant, bits: u32, word: u32, index: u32) -> Constant {
    match constant {
        Constant::Undef => Constant::Undef,
        Constant::Address(..) if index == 0 => constant.clone(),
        Constant::Elements(lanes) => {
            Constant::vector(lanes.iter().map(|lane| word_of(lane, bits, word, index)).collect())
        }
        _ => {
            let start = index * word;
            let spare = 64 - word.min(bits - start);
            let raw = constant.word(start / 64) >> (start % 64);
            Constant::int(word, (raw << spare) as i64 >> spare)
        }
    }
}
