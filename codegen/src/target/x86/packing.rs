//! Keeps vectors of `i8` and `i16` packed, where the legaliser would give each lane 32 bits.
//!
//! Instructions that hand such vectors, or masks, to each other form a web. If AVX2 can do all of
//! a web as it stands, the web is rewritten on vectors of `i32` with the same bits, and the
//! operations that mind the boundaries between lanes become [`Op::Packed`]. A mask then has lanes
//! of zeros or ones as wide as those compared. Any other web is left to the legaliser, which is
//! also the better way for lanes that are only loaded and extended.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use trilane_ir::BinaryOp::{self, *};
use trilane_ir::{
    CastOp, Constant, Function, IntPredicate, Node, Op, Origin, PackedOp, Scalar, Type, UnaryOp,
    Value,
};

use super::rules::BYTE_SIGNS;

/// The lanes that one instruction widens from bytes, or narrows to them.
const RESIZED_LANES: u32 = 16;

fn narrow_bits(ty: Type) -> Option<u32> {
    match ty {
        Type::Vector(Scalar::Int(bits @ (8 | 16)), _) => Some(bits.into()),
        _ => None,
    }
}

fn is_mask(ty: Type) -> bool {
    matches!(ty, Type::Vector(Scalar::Int(1), _))
}

pub(super) fn pack(function: &mut Function) {
    if !function.instructions().any(|value| narrow_bits(function[value].ty).is_some()) {
        return;
    }
    let mut webs = Webs::find(function);
    let widths = std::mem::take(&mut webs.widths);
    let masks =
        FxHashSet::from_iter(function.instructions().filter(|&it| is_mask(function[it].ty)));
    let mut packer = Packer { function, widths, masks, list: Vec::new(), origin: Origin::UNKNOWN };
    for block in packer.function.layout.clone() {
        for value in std::mem::take(&mut packer.function.blocks[block]) {
            if webs.is_packed(value) {
                packer.rewrite(value);
            }
            packer.list.push(value);
        }
        packer.function.blocks[block] = std::mem::take(&mut packer.list);
    }
}

#[derive(Default)]
struct Webs {
    /// A union-find forest. A value in no web has no parent, and a root is its own.
    parents: SecondaryMap<Value, Option<Value>>,
    is_spoilt: SecondaryMap<Value, bool>,
    /// The bits that a lane of each narrow vector or mask has; 0 for other values.
    widths: SecondaryMap<Value, u32>,
}

impl Webs {
    fn find(function: &Function) -> Webs {
        let mut webs = Webs::default();
        let mut spoilt = function.params.clone();
        for value in function.instructions() {
            let node = &function[value];
            let is_carried =
                |&it: &Value| is_mask(function[it].ty) || narrow_bits(function[it].ty).is_some();
            if !node.args.iter().chain([&value]).any(is_carried) {
                continue;
            }
            webs.parents[value].get_or_insert(value);
            for &member in node.args.iter().chain([&value]).filter(|it| is_carried(it)) {
                if let Some(bits) = narrow_bits(function[member].ty) {
                    webs.widths[member] = bits;
                }
                if function.as_constant(member).is_none() {
                    let (root, other) = (webs.root(value), webs.root(member));
                    webs.parents[root] = Some(other);
                }
            }
            if is_mask(node.ty) {
                webs.widths[value] = node.args.first().map_or(0, |&first| webs.widths[first]);
            }
            if !webs.can_pack(function, value) {
                spoilt.push(value);
            }
        }
        for value in spoilt {
            let root = webs.root(value);
            webs.is_spoilt[root] = true;
        }
        webs
    }

    fn root(&mut self, mut value: Value) -> Value {
        loop {
            let parent = *self.parents[value].get_or_insert(value);
            if parent == value {
                return value;
            }
            self.parents[value] = self.parents[parent];
            value = parent;
        }
    }

    fn is_packed(&mut self, value: Value) -> bool {
        self.parents[value].is_some() && {
            let root = self.root(value);
            !self.is_spoilt[root]
        }
    }

    fn can_pack(&self, function: &Function, value: Value) -> bool {
        let (node, bits) = (&function[value], self.widths[value]);
        let (ty, first) = (node.ty, node.args.first().map_or(Type::Void, |&it| function[it].ty));
        let is_whole = |&it: &Value| (self.widths[it] * function[it].ty.lanes()).is_multiple_of(32);
        let is_like = |it: &Value| self.widths[*it] == bits || function.as_constant(*it).is_some();
        let is_narrow = narrow_bits(ty).is_some();
        let known = match &node.op {
            Op::Binary(And | Or | Xor) | Op::IntCompare(_) => {
                bits != 0 && node.args.iter().all(is_like)
            }
            _ if is_mask(ty) => false,
            Op::Store(_) => !is_mask(function[node.args[1]].ty),
            Op::Cast(CastOp::Bitcast) if is_mask(first) => {
                self.widths[node.args[0]] == 8
                    && matches!(first.lanes(), 16 | 32)
                    && ty == Type::int(first.lanes())
            }
            Op::Reduce(_) | Op::ExtractLane | Op::Cast(CastOp::Bitcast) => !is_mask(first),
            Op::Load(_) | Op::Phi(_) | Op::Splat | Op::Freeze | Op::Unary(UnaryOp::Abs) => {
                is_narrow
            }
            Op::Binary(Add | Sub | Mul | UMin | UMax | SMin | SMax) => true,
            Op::Binary(UAddSat | SAddSat | USubSat | SSubSat) => true,
            Op::Binary(Shl | LShr | AShr) => {
                function.as_bits(node.args[1]).is_some_and(|by| by < bits.into())
            }
            Op::Select => is_narrow && (!is_mask(first) || is_like(&node.args[0])),
            Op::Cast(CastOp::ZExt | CastOp::SExt) if is_mask(first) => {
                is_narrow && self.widths[node.args[0]] == bits
            }
            Op::Cast(_) => {
                is_narrow
                    && narrow_bits(first).is_some()
                    && ty.lanes().is_multiple_of(RESIZED_LANES)
            }
            _ => repeated_scalar(function, value).is_some(),
        };
        known && node.args.iter().chain([&value]).all(is_whole)
    }
}

/// The scalar that is in every lane of `value` that is defined at all.
fn repeated_scalar(function: &Function, value: Value) -> Option<Value> {
    let mut node = &function[value];
    if let Op::Shuffle(picks) = &node.op {
        node = &function[node.args[0]];
        picks.iter().flatten().all(|&pick| pick < node.ty.lanes()).then_some(())?;
    }
    let is_alone =
        node.op == Op::InsertLane && function.as_constant(node.args[0]) == Some(&Constant::Undef);
    is_alone.then(|| node.args[1])
}

struct Packer<'a> {
    function: &'a mut Function,
    widths: SecondaryMap<Value, u32>,
    /// The values that were masks before any was rewritten.
    masks: FxHashSet<Value>,
    list: Vec<Value>,
    origin: Origin,
}

/// The words that hold a vector of type `ty`, if its lanes have this many bits.
fn words(ty: Type, bits: u32) -> Type {
    Type::I32.with_lanes(ty.lanes() * bits / 32)
}

impl Packer<'_> {
    /// Gives `value` its new meaning in place. Its operands may or may not have theirs yet.
    fn rewrite(&mut self, value: Value) {
        let (mut node, bits) = (self.function[value].clone(), self.widths[value]);
        self.origin = node.origin;
        let amount = node.args.get(1).and_then(|&it| self.function.as_bits(it)).unwrap_or(0) as u32;
        let first_bits = self.widths[node.args[0]];
        let was_mask = self.function[node.args[0]].ty.is_vector() && first_bits == bits;
        let takes_signs =
            bits == 0 && node.op == Op::Cast(CastOp::Bitcast) && self.masks.contains(&node.args[0]);
        for arg in &mut node.args {
            *arg = self.operand(*arg, bits);
        }
        let ty = if bits == 0 { node.ty } else { words(node.ty, bits) };
        let (first, last) = (node.args[0], node.args[node.args.len() - 1]);
        let result = match node.op {
            Op::Binary(op @ (Shl | LShr | AShr)) => self.shift(op, ty, bits, first, amount),
            Op::Binary(Mul) if bits == 8 => self.multiply_bytes(ty, first, last),
            Op::Binary(op @ (And | Or | Xor)) => self.emit(Op::Binary(op), ty, &node.args),
            Op::Binary(op) => self.packed(op, ty, bits, [first, last]),
            Op::Unary(_) => {
                let zero = self.filled(ty, bits, 0);
                let negated = self.packed(Sub, ty, bits, [zero, first]);
                self.packed(UMin, ty, bits, [first, negated])
            }
            Op::IntCompare(predicate) => self.compare(predicate, ty, bits, [first, last]),
            Op::Select if self.function[first].ty.is_vector() => {
                let set = self.emit(Op::Binary(And), ty, &node.args[..2]);
                let inverse = self.with_constant(Xor, ty, 32, first, u32::MAX);
                let clear = self.emit(Op::Binary(And), ty, &[inverse, last]);
                self.emit(Op::Binary(Or), ty, &[set, clear])
            }
            _ if takes_signs => {
                let signs = self.emit(Op::Intrinsic(BYTE_SIGNS), Type::I32, &[first]);
                if ty == Type::I32 {
                    signs
                } else {
                    self.emit(Op::Cast(CastOp::Trunc), ty, &[signs])
                }
            }
            Op::Splat => self.splat(ty, bits, first),
            Op::Cast(CastOp::Bitcast) if self.carrier(first) == ty => first,
            Op::Cast(CastOp::SExt) if was_mask => first,
            Op::Cast(CastOp::ZExt) if was_mask => self.with_constant(And, ty, bits, first, 1),
            Op::Cast(op @ (CastOp::ZExt | CastOp::SExt | CastOp::Trunc)) => {
                self.resize(op, first, node.ty.lanes())
            }
            Op::InsertLane => self.splat(ty, bits, node.args[1]),
            Op::Shuffle(_) => self.rearrange([first; 2], (0..ty.lanes()).map(|_| 0)),
            _ => {
                if let Op::Reduce(_) | Op::ExtractLane = node.op {
                    let lanes = node.ty.with_lanes(self.carrier(first).lanes() * 32 / first_bits);
                    node.args[0] = self.emit(Op::Cast(CastOp::Bitcast), lanes, &[first]);
                }
                return self.function[value] = Node { ty, ..node };
            }
        };
        self.function[value] = Node::new(Op::Freeze, ty, &[result], self.origin);
    }

    /// The type that a value has once it is rewritten.
    fn carrier(&self, value: Value) -> Type {
        let ty = self.function[value].ty;
        narrow_bits(ty).map_or(ty, |bits| words(ty, bits))
    }

    /// A constant as words; a constant mask gets lanes of `mask_bits`.
    fn operand(&mut self, value: Value, mask_bits: u32) -> Value {
        let ty = self.function[value].ty;
        let bits = narrow_bits(ty).or(is_mask(ty).then_some(mask_bits));
        let (Some(constant), Some(bits)) = (self.function.as_constant(value), bits) else {
            return value;
        };
        let (scale, group) = (if is_mask(ty) { (1 << bits) - 1 } else { 1 }, 32 / bits);
        let word = |index| {
            let lane = |place| constant.element((index * group + place) as usize).word(0) * scale;
            Constant::Bits((0..group).map(|place| lane(place) << (place * bits)).sum())
        };
        let packed = Constant::vector((0..ty.lanes() / group).map(word).collect());
        self.function.constant(words(ty, bits), packed)
    }

    fn emit(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        *self.list.push_mut(self.function.add(Node::new(op, ty, args, self.origin)))
    }

    fn packed(&mut self, op: BinaryOp, ty: Type, bits: u32, args: [Value; 2]) -> Value {
        self.emit(Op::Packed(PackedOp::Binary(op), bits as u8), ty, &args)
    }

    fn filled(&mut self, ty: Type, bits: u32, lane: u32) -> Value {
        let ones = u32::MAX >> (32 - bits);
        self.function.constant(ty, Constant::Bits((u32::MAX / ones * (lane & ones)).into()))
    }

    /// An operation on whole words, with `lane` in each field of `bits`.
    fn with_constant(
        &mut self,
        op: BinaryOp,
        ty: Type,
        bits: u32,
        left: Value,
        lane: u32,
    ) -> Value {
        let right = self.filled(ty, bits, lane);
        self.emit(Op::Binary(op), ty, &[left, right])
    }

    fn splat(&mut self, ty: Type, bits: u32, scalar: Value) -> Value {
        let lane = self.emit(Op::Cast(CastOp::ZExt), Type::I32, &[scalar]);
        let word = self.with_constant(Mul, Type::I32, bits, lane, 1);
        self.emit(Op::Splat, ty, &[word])
    }

    fn shift(&mut self, op: BinaryOp, ty: Type, bits: u32, value: Value, amount: u32) -> Value {
        if op == Shl && amount == 1 {
            return self.packed(Add, ty, bits, [value; 2]);
        }
        let ones = (1 << bits) - 1;
        let (direction, kept) =
            if op == Shl { (Shl, ones << amount) } else { (LShr, ones >> amount) };
        let moved = self.with_constant(direction, ty, 32, value, amount);
        let clean = self.with_constant(And, ty, bits, moved, kept);
        if op != AShr {
            return clean;
        }
        let sign = self.filled(ty, bits, 1 << (bits - 1 - amount));
        let flipped = self.emit(Op::Binary(Xor), ty, &[clean, sign]);
        self.packed(Sub, ty, bits, [flipped, sign])
    }

    fn multiply_bytes(&mut self, ty: Type, left: Value, right: Value) -> Value {
        let even = self.packed(Mul, ty, 16, [left, right]);
        let even = self.with_constant(And, ty, 16, even, 0xff);
        let factors = [
            self.with_constant(LShr, ty, 32, left, 8),
            self.with_constant(And, ty, 16, right, 0xff00),
        ];
        let odd = self.packed(Mul, ty, 16, factors);
        self.emit(Op::Binary(Or), ty, &[even, odd])
    }

    fn compare(
        &mut self,
        predicate: IntPredicate,
        ty: Type,
        bits: u32,
        [left, right]: [Value; 2],
    ) -> Value {
        use IntPredicate::*;
        let (op, args) = match predicate {
            Eq | Ne => (PackedOp::Equal, [left, right]),
            Sgt | Sle => (PackedOp::Greater, [left, right]),
            Slt | Sge => (PackedOp::Greater, [right, left]),
            Ule | Ugt => (PackedOp::Equal, [self.packed(UMin, ty, bits, [left, right]), left]),
            Uge | Ult => (PackedOp::Equal, [self.packed(UMax, ty, bits, [left, right]), left]),
        };
        let mask = self.emit(Op::Packed(op, bits as u8), ty, &args);
        match predicate {
            Ne | Sle | Sge | Ugt | Ult => self.with_constant(Xor, ty, 32, mask, u32::MAX),
            _ => mask,
        }
    }

    fn rearrange(&mut self, sources: [Value; 2], picks: impl Iterator<Item = u32>) -> Value {
        let picks: Box<[_]> = picks.map(Some).collect();
        let ty = Type::I32.with_lanes(picks.len() as u32);
        self.emit(Op::Shuffle(picks), ty, &sources)
    }

    /// Turns bytes into 16-bit lanes or back, a register at a time.
    fn resize(&mut self, cast: CastOp, source: Value, lanes: u32) -> Value {
        let (op, from, to) = match cast {
            CastOp::Trunc => (PackedOp::Truncate, 8, 4),
            CastOp::ZExt => (PackedOp::ZeroExtend, 4, 8),
            _ => (PackedOp::SignExtend, 4, 8),
        };
        (0..lanes / RESIZED_LANES).fold(source, |earlier, index| {
            let piece = self.rearrange([source; 2], index * from..(index + 1) * from);
            let piece = self.emit(Op::Packed(op, 8), Type::I32.with_lanes(to), &[piece]);
            if index == 0 { piece } else { self.rearrange([earlier, piece], 0..(index + 1) * to) }
        })
    }
}
