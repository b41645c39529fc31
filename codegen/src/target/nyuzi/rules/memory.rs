//! Loads, stores, gathers, scatters and atomics.

use smallvec::SmallVec;
use trilane_ir::{self as ir, AtomicOp, BinaryOp, Extension, Type, Value};
use trilane_isa::nyuzi::{ImmediateField, Opcode, Properties};

use super::super::op::{Offset, Op};
use super::super::{VECTORS, WORDS};
use super::constant::HIGH_PART;
use super::source::{Source, lane_bits, operate, word};
use super::{Rules, Selector};
use crate::description::{Head, Types};
use crate::machine::{FrameOperand, Operand, VReg};
use crate::select::{AddressMode, Base, Match, Pattern, address, node, register};

fn pointer(field: ImmediateField) -> Pattern {
    address(AddressMode { reach: field.range(), indexed: false, frame: true, symbols: |_| false })
}

/// Whether an access in the IR is aligned to so many bytes.
fn is_aligned(s: &Selector<'_>, access: Value, bytes: u32) -> bool {
    s.function[access].op.clone().access_mut().is_some_and(|it| it.align >= bytes)
}

pub(super) fn add(rules: &mut Rules, all: u32) {
    let plain = || pointer(ImmediateField::OFFSET);
    let masked = || pointer(ImmediateField::MASKED_OFFSET);
    let is_full =
        move |f: &ir::Function, it: Value| !f[it].ty.is_vector() || f[it].ty.lanes() == all;
    for (types, load, store) in
        [(WORDS, Opcode::Load32, Opcode::Store32), (VECTORS, Opcode::LoadV, Opcode::StoreV)]
    {
        // What lies beyond a short vector can be read if it is in the same aligned block.
        let pattern = node(Head::Load, types, [plain()]).when(move |f, it| {
            is_full(f, it) || f[it].op.read_access().is_some_and(|it| it.align >= 4 * all)
        });
        rules.add(load.mnemonic(), 1, pattern, move |s, m| {
            Transfer::at(s, m, load, None).load(s, None)
        });
        let whole = register().of(types).when(is_full);
        rules.add(
            store.mnemonic(),
            1,
            node(Head::Store, Types::VOID, [plain(), whole]),
            move |s, m| {
                Transfer::at(s, m, store, None).store(s, m[1]);
            },
        );
    }
    rules.add("short vector load", 2, node(Head::Load, VECTORS, [masked()]), |s, m| {
        let mask = word(s, lane_bits(s.ty(m.root()).lanes()));
        Transfer::at(s, m, Opcode::LoadV, Some(mask)).load(s, None)
    });
    add_bytes(rules);
    rules.add("narrow load", 1, node(Head::LoadNarrow, Types::I32, [plain()]), |s, m| {
        Transfer::at(s, m, narrow_opcode(&s.function[m.root()].op), None).load(s, None)
    });
    let pattern = node(Head::StoreNarrow, Types::VOID, [plain(), register().of(Types::I32)]);
    rules.add("narrow store", 1, pattern, |s, m| {
        Transfer::at(s, m, narrow_opcode(&s.function[m.root()].op), None).store(s, m[1]);
    });
    let pattern = node(Head::Store, Types::VOID, [masked(), register().of(VECTORS)]);
    rules.add("short vector store", 2, pattern, |s, m| {
        let mask = word(s, lane_bits(s.ty(m[1]).lanes()));
        Transfer::at(s, m, Opcode::StoreV, Some(mask)).store(s, m[1]);
    });
    let pattern = node(Head::MaskedLoad, VECTORS, [masked(), register(), register()]);
    rules.add("masked load", 1, pattern, |s, m| {
        let is_block = is_aligned(s, m.root(), s.target.machine.vector_bytes());
        let mask = Some(if is_block { s.register(m[1]) } else { exact_mask(s, m[1]) });
        Transfer::at(s, m, Opcode::LoadV, mask).load(s, Some(m[2]))
    });
    let pattern = node(Head::MaskedStore, Types::VOID, [masked(), register(), register()]);
    rules.add("masked store", 1, pattern, |s, m| {
        let mask = Some(exact_mask(s, m[2]));
        Transfer::at(s, m, Opcode::StoreV, mask).store(s, m[1]);
    });
    let operands = || std::array::from_fn::<_, 4, _>(|_| register());
    rules.add("gather", 16, node(Head::Gather, VECTORS, operands()), |s, m| {
        let transfer = Transfer::by_lane(s, Opcode::LoadGath, m[0], m[1], m[2]);
        let old = transfer.mask.filter(|_| s.function.as_bits(m[2]) != Some(1)).map(|_| m[3]);
        transfer.load(s, old)
    });
    rules.add("scatter", 16, node(Head::Scatter, Types::VOID, operands()), |s, m| {
        Transfer::by_lane(s, Opcode::StoreScat, m[0], m[1], m[3]).store(s, m[2]);
    });
    add_atomics(rules);
}

fn add_bytes(rules: &mut Rules) {
    let at = || pointer(ImmediateField::MASKED_OFFSET);
    let mask = |s: &mut Selector<'_>, given: Option<&Value>, data: Value| match s.ty(data).lanes() {
        _ if let Some(&given) = given => Some(exact_mask(s, given)),
        lanes => (lanes < s.target.machine.lanes).then(|| word(s, lane_bits(lanes))),
    };
    for pattern in [
        node(Head::LoadNarrow, VECTORS, [at()]),
        node(Head::LoadNarrow, VECTORS, [at(), register()]),
    ] {
        rules.add("load bytes", 1, pattern, move |s, m| {
            let mask = mask(s, m.leaves.get(1), m.root());
            let loaded = Transfer::at(s, m, Opcode::LoadVb, mask).load(s, None);
            match s.function[m.root()].op {
                ir::Op::LoadNarrow(_, _, Extension::Sign) => {
                    s.compute_as(s.ty(m.root()), Op::plain(Opcode::Sext8), &[loaded])
                }
                _ => loaded,
            }
        });
    }
    let data = || register().of(VECTORS);
    for pattern in [
        node(Head::StoreNarrow, Types::VOID, [at(), data()]),
        node(Head::StoreNarrow, Types::VOID, [at(), data(), register()]),
    ] {
        rules.add("store bytes", 1, pattern, move |s, m| {
            let mask = mask(s, m.leaves.get(2), m[1]);
            Transfer::at(s, m, Opcode::StoreVb, mask).store(s, m[1]);
        });
    }
}

fn narrow_opcode(op: &ir::Op) -> Opcode {
    match op {
        ir::Op::LoadNarrow(_, 8, Extension::Sign) => Opcode::LoadS8,
        ir::Op::LoadNarrow(_, 8, _) => Opcode::LoadU8,
        ir::Op::LoadNarrow(_, _, Extension::Sign) => Opcode::LoadS16,
        ir::Op::LoadNarrow(..) => Opcode::LoadU16,
        ir::Op::StoreNarrow(_, 8) => Opcode::Store8,
        _ => Opcode::Store16,
    }
}

/// `mask` with the lanes past its length off.
fn exact_mask(s: &mut Selector<'_>, mask: Value) -> VReg {
    let lanes = s.ty(mask).lanes();
    if lanes == s.target.machine.lanes {
        return s.register(mask);
    }
    if let Some(constant) = s.function.as_constant(mask) {
        return word(
            s,
            (0..lanes as usize).map(|it| constant.element(it).word(0) << it).sum::<u64>() as i32,
        );
    }
    let (mask, within) = (s.register(mask), Source::word(s, lane_bits(lanes)));
    operate(s, Type::I32, Opcode::And, Some(mask), within, None)
}

/// A memory instruction that lacks only its data.
struct Transfer {
    opcode: Opcode,
    mask: Option<VReg>,
    pointer: Option<VReg>,
    offset: Offset,
    frame: Option<FrameOperand>,
}

impl Transfer {
    fn at(s: &mut Selector<'_>, m: &Match, opcode: Opcode, mask: Option<VReg>) -> Transfer {
        let is_block = is_aligned(s, m.root(), s.target.machine.vector_bytes().min(64));
        let opcode = match opcode {
            Opcode::LoadV if !is_block => Opcode::LoadVu,
            Opcode::StoreV if !is_block => Opcode::StoreVu,
            other => other,
        };
        let field =
            if mask.is_some() { ImmediateField::MASKED_OFFSET } else { ImmediateField::OFFSET };
        let (mut pointer, mut offset) = (None, Offset::Bytes(m.address.offset));
        if let Base::Value(base) = m.address.base {
            let field_of = |it: &ir::Constant| match *it {
                ir::Constant::Address(symbol, addend) => {
                    Some((symbol, addend.checked_add(m.address.offset.into())?))
                }
                _ => None,
            };
            // All the fields of a variable share one register.
            pointer = Some(match s.function.as_constant(base).and_then(field_of) {
                Some((symbol, 0)) if mask.is_none() => {
                    offset = Offset::Low(symbol);
                    s.constant(HIGH_PART, ir::Constant::Address(symbol, 0))
                }
                Some((symbol, bytes)) if field.fits(bytes) => {
                    offset = Offset::Bytes(bytes as i32);
                    s.constant(Type::I32, ir::Constant::Address(symbol, 0))
                }
                _ => s.register(base),
            });
        }
        Transfer { opcode, mask, pointer, offset, frame: m.address.frame_operand(field.range()) }
    }

    fn by_lane(
        s: &mut Selector<'_>,
        opcode: Opcode,
        base: Value,
        indices: Value,
        mask: Value,
    ) -> Transfer {
        let is_unmasked =
            s.function.as_bits(mask) == Some(1) && s.ty(mask).lanes() == s.target.machine.lanes;
        let mask = (!is_unmasked).then(|| exact_mask(s, mask));
        let mut pointers = s.register(indices);
        if s.function.as_bits(base) != Some(0) {
            let base = s.register(base);
            pointers = s.compute_as(s.ty(indices), Op::plain(Opcode::AddI), &[pointers, base]);
        }
        Transfer { opcode, mask, pointer: Some(pointers), offset: Offset::Bytes(0), frame: None }
    }

    /// `old` gives the lanes that are off.
    fn load(self, s: &mut Selector<'_>, old: Option<Value>) -> VReg {
        let old = old.filter(|&it| s.function.as_constant(it) != Some(&ir::Constant::Undef));
        let (old, result) = (old.map(|it| s.register(it)), s.result());
        self.emit(s, result, old);
        result
    }

    fn store(self, s: &mut Selector<'_>, value: Value) {
        let data = s.register(value);
        self.emit(s, data, None);
    }

    fn emit(self, s: &mut Selector<'_>, data: VReg, old: Option<VReg>) {
        let Transfer { opcode, mask, pointer, offset, frame } = self;
        let data =
            if opcode.is(Properties::LOAD) { Operand::write(data) } else { Operand::read(data) };
        let mut operands = SmallVec::<[Operand; 4]>::from_slice(&[data]);
        operands.extend([mask, pointer, old].into_iter().flatten().map(Operand::read));
        if old.is_some() {
            operands[0] = data.tied(operands.len() as u8 - 1);
        }
        let source = s.root();
        s.emit(Op::Access { opcode, masked: mask.is_some(), offset, source }, &operands).frame =
            frame;
    }
}

fn add_atomics(rules: &mut Rules) {
    let updates = [
        (AtomicOp::Exchange, Opcode::Move),
        (AtomicOp::Binary(BinaryOp::Add), Opcode::AddI),
        (AtomicOp::Binary(BinaryOp::Sub), Opcode::SubI),
        (AtomicOp::Binary(BinaryOp::And), Opcode::And),
        (AtomicOp::Binary(BinaryOp::Or), Opcode::Or),
        (AtomicOp::Binary(BinaryOp::Xor), Opcode::Xor),
    ];
    for (update, opcode) in updates {
        let pattern = node(Head::Atomic(update), Types::I32, [register(), register()]);
        rules.add("atomic update", 4, pattern, move |s, m| {
            with_temporary(s, Op::Atomic(opcode), &m.leaves)
        });
    }
    let pattern = node(Head::CompareExchange, Types::I32, [register(), register(), register()]);
    rules.add("compare and exchange", 6, pattern, |s, m| {
        with_temporary(s, Op::CompareExchange, &m.leaves)
    });
    rules.add("membar", 1, node(Head::Fence, Types::VOID, []), |s, _| {
        s.emit(Op::Bare(Opcode::Membar), &[]);
    });
}

fn with_temporary(s: &mut Selector<'_>, op: Op, inputs: &[Value]) -> VReg {
    let inputs: Vec<_> = inputs.iter().map(|&input| s.register(input)).collect();
    emit_with_temporary(s, op, &inputs)
}

/// Emits an operation of several instructions, whose operands are `[result, temporary, inputs..]`.
pub(super) fn emit_with_temporary(s: &mut Selector<'_>, op: Op, inputs: &[VReg]) -> VReg {
    let (result, temporary) = (s.result(), s.temporary(Type::I32));
    let mut operands = vec![Operand::write_early(result), Operand::write_early(temporary)];
    operands.extend(inputs.iter().copied().map(Operand::read));
    s.emit(op, &operands);
    result
}
