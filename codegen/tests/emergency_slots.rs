//! The scavenger with no register free. The checker vouches for every result.

mod machine_model;

use machine_model::*;
use trilane_codegen::frame::{Error, MAX_FRAME_BYTES};
use trilane_codegen::machine::*;

/// Few enough that all are caller-saved or written, so that none is free by accident.
const REGISTERS: u32 = 6;

/// A store into the middle of a variable of `bytes`, while every scalar register is live.
fn crowded_store(bytes: u64, reach: Reach, adjust: impl FnOnce(&mut Body)) -> Code {
    let mut builder = Builder::new();
    let slot = builder.body.slots.push(SlotSize { bytes, align: 4 });
    let live: Vec<_> = (0..REGISTERS).map(|_| builder.compute(SCALAR, &[])).collect();
    let frame = FrameOperand { area: Area::Slot(slot), offset: bytes as i32 / 2, reach };
    builder.push(Kind::Target(0), &[Operand::read(live[0])]).frame = Some(frame);
    builder.consume(&live);
    let mut body = builder.ret();
    adjust(&mut body);
    Machine::new().finish(&body, Some(REGISTERS)).unwrap()
}

/// The base register and size of each emergency save.
fn saves(code: &Code) -> Vec<(PReg, u32)> {
    assert_eq!(count(code, Role::EmergencySave), count(code, Role::EmergencyRestore));
    let steps = code.blocks.values().flatten().filter(|step| step.role == Role::EmergencySave);
    steps
        .map(|step| match step.action {
            Action::Store { at, bytes, .. } => (at.base, bytes),
            ref other => panic!("{other:?} is no save"),
        })
        .collect()
}

#[test]
fn without_a_frame_pointer() {
    let code = crowded_store(100_000, FIFTEEN_BITS, |_| {});
    assert!(!code.frame.frame_pointer);
    assert_eq!(saves(&code), [(Machine::new().rules.stack_pointer, 4)]);
    assert_eq!(code.frame.emergency_slots, 1);
}

#[test]
fn with_a_frame_pointer() {
    let code = crowded_store(100_000, FIFTEEN_BITS, |body| body.keeps_frame_pointer = true);
    assert!(code.frame.frame_pointer);
    assert_eq!(saves(&code).len(), 1);
}

#[test]
fn beside_the_frame_pointer_when_the_stack_pointer_moves() {
    let code = crowded_store(100_000, FIFTEEN_BITS, |body| body.moves_stack_pointer = true);
    assert_eq!(saves(&code), [(Machine::new().rules.frame_pointer, 4)]);
}

#[test]
fn beside_a_base_register_when_neither_pointer_reaches() {
    let base = Machine::new().rules.base_pointer;
    let many_arguments = crowded_store(100_000, FIFTEEN_BITS, |body| body.outgoing_bytes = 50_000);
    assert_eq!(saves(&many_arguments), [(base, 4)]);
    let realigned = crowded_store(100_000, FIFTEEN_BITS, |body| {
        body.moves_stack_pointer = true;
        body.slots.values_mut().for_each(|slot| slot.align = 4096);
    });
    assert_eq!(saves(&realigned), [(base, 4)]);
}

#[test]
fn for_ten_bit_offsets_in_a_small_frame() {
    assert_eq!(saves(&crowded_store(2048, TEN_BITS, |_| {})).len(), 1);
    assert_eq!(crowded_store(2048, FIFTEEN_BITS, |_| {}).frame.emergency_slots, 0);
}

/// A loop that rotates `count` values of `class` by one place a trip.
fn rotation(class: Class, count: usize, machine: &Machine) -> Code {
    let mut builder = Builder::new();
    let first: Vec<_> = (0..count).map(|_| builder.compute(class, &[])).collect();
    let mut values: Vec<_> = (0..count).map(|_| builder.value(class)).collect();
    builder.jump(1, &first);
    builder.block(1, &values);
    builder.consume(&values);
    builder.branch(&[], &[2, 3]);
    builder.block(1, &[]);
    values.rotate_left(1);
    builder.jump(1, &values);
    builder.block(0, &[]);
    machine.finish(&builder.ret(), Some(REGISTERS)).unwrap()
}

#[test]
fn for_a_cycle_of_vector_registers() {
    let machine = Machine::new();
    let full = rotation(VECTOR, REGISTERS as usize, &machine);
    assert_eq!(saves(&full), [(machine.rules.stack_pointer, 64)]);
    let roomy = rotation(VECTOR, 3, &machine);
    assert_eq!((roomy.frame.emergency_slots, count(&roomy, Role::Move)), (0, 4));
}

/// A jump that copies a far spill slot to another while every register holds an argument.
fn crowded_copy(class: Class) -> Code {
    let mut builder = Builder::new();
    let far: Vec<_> = (0..200).map(|_| builder.compute(class, &[])).collect();
    let classes = [SCALAR, VECTOR].repeat(REGISTERS as usize);
    let hot: Vec<_> = classes.iter().map(|&class| builder.compute(class, &[])).collect();
    let copies: Vec<_> = far.iter().map(|_| builder.value(class)).collect();
    builder.consume(&hot);
    builder.jump(1, &far);
    builder.block(0, &copies);
    (0..3).for_each(|_| builder.consume(&hot));
    builder.consume(&far);
    builder.consume(&copies);
    let mut machine = Machine::new();
    machine.rules.spill_reach = TEN_BITS;
    machine.finish(&builder.ret(), Some(REGISTERS)).unwrap()
}

/// The most emergency slots in use at once.
fn depth(code: &Code) -> usize {
    let mut open = 0;
    let depths = code.blocks.values().flatten().map(|step| {
        open += usize::from(step.role == Role::EmergencySave);
        open -= usize::from(step.role == Role::EmergencyRestore);
        open
    });
    depths.max().unwrap()
}

#[test]
fn for_two_scalar_registers_at_once() {
    let code = crowded_copy(SCALAR);
    assert_eq!((depth(&code), code.frame.emergency_slots), (2, 2));
}

#[test]
fn for_a_vector_register_and_its_address_at_once() {
    let code = crowded_copy(VECTOR);
    assert_eq!(depth(&code), 2);
    let has = |size| saves(&code).iter().any(|&(_, bytes)| bytes == size);
    assert!(has(64) && has(4));
}

#[test]
fn a_branch_gives_the_register_back_on_every_path() {
    let mut builder = Builder::new();
    let live: Vec<_> = (0..REGISTERS).map(|_| builder.compute(SCALAR, &[])).collect();
    let frame = FrameOperand { area: Area::Incoming, offset: 4000, reach: TEN_BITS };
    builder.branch(&[], &[1, 2]).frame = Some(frame);
    for _ in 0..2 {
        builder.block(0, &[]);
        builder.consume(&live);
        builder.push(Kind::Return, &[]);
    }
    let code = Machine::new().finish(&builder.build(), Some(REGISTERS)).unwrap();
    assert_eq!((count(&code, Role::EmergencySave), count(&code, Role::EmergencyRestore)), (1, 2));
}

#[test]
fn an_oversized_frame_is_an_error() {
    for bytes in [MAX_FRAME_BYTES + 1, u64::MAX] {
        let mut builder = Builder::new();
        builder.body.slots.push(SlotSize { bytes, align: 4 });
        let error = Machine::new().finish(&builder.ret(), None).unwrap_err();
        assert_eq!(error, Error::FrameTooLarge(bytes));
    }
}
