//! Parameters, calls and returns, for targets that pass values in registers and on the stack.

use smallvec::SmallVec;
use trilane_ir::{Flags, Op, Signature, Value};

use super::InstructionSet;
use super::Selector;
use crate::description::FRAME_ADDRESS;
use crate::machine::{Area, Constraint, FrameOperand, Kind, Operand, PReg, RegisterSet, VReg};

/// Where an argument or a result travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Location {
    Register(PReg),
    /// In the argument area. Results that have no register reuse it from its start.
    Stack {
        offset: i32,
        bytes: u32,
    },
    /// A `byval` object in the argument area, which the call's own rule copies there first.
    Object {
        offset: i32,
    },
}

/// A signature as a calling convention lays it out.
#[derive(Clone, Debug, Default)]
pub(crate) struct Convention {
    pub params: SmallVec<[Location; 8]>,
    pub results: SmallVec<[Location; 2]>,
    /// The size of the argument area, enough for arguments and for results.
    pub stack_bytes: u32,
}

impl Convention {
    /// Gives every function that promises tail calls an argument area of one size, so that any of
    /// them can take over another's.
    pub(crate) fn with_room_for_tail_calls(self, signature: &Signature) -> Convention {
        const AREA_BYTES: u32 = 512;
        let least = if signature.guarantees_tail_calls() { AREA_BYTES } else { 0 };
        Convention { stack_bytes: self.stack_bytes.max(least), ..self }
    }
}

impl<T: InstructionSet> Selector<'_, T> {
    /// Emits the `Entry`, and defines the parameters.
    pub(crate) fn enter(&mut self, convention: &Convention) {
        let params = self.function.params.iter().copied().zip(convention.params.iter().copied());
        let mut params: Vec<_> = params.filter(|param| self.is_needed(param.0)).collect();
        let (function, rules) = (self.function, self.target.description().frame);
        let pushed = rules.return_address_bytes;
        for value in self.frame_queries() {
            params.push((
                value,
                match (&function[value].op, rules.link_register) {
                    (Op::Intrinsic(FRAME_ADDRESS), _) => {
                        self.body.keeps_frame_pointer = true;
                        Location::Object { offset: -(rules.frame_pointer_drop as i32) }
                    }
                    (_, Some(link)) => Location::Register(link),
                    (_, None) => Location::Stack { offset: -(pushed as i32), bytes: pushed },
                },
            ));
        }
        let operands = self.receive_in_registers(&params);
        self.emit_kind(Kind::Entry, &operands);
        self.receive_from_stack(&params, Area::Incoming);
    }

    /// Emits the `Return` of `results`.
    pub(crate) fn leave(&mut self, results: &[Value], convention: &Convention) {
        let operands = self.send(results, &convention.results, Area::Incoming);
        self.emit_kind(Kind::Return, &operands);
    }

    /// Emits `op` as the call `call`, and defines its results. The operands of `op` are `leading`
    /// (a callee in a register, say), then arguments and results in their fixed registers.
    pub(crate) fn call(
        &mut self,
        call: Value,
        convention: &Convention,
        op: T::Op,
        leading: &[Operand],
        clobbers: &'static RegisterSet,
    ) {
        self.body.makes_calls = true;
        self.body.outgoing_bytes = self.body.outgoing_bytes.max(convention.stack_bytes);
        let mut operands = leading.to_vec();
        let arguments = &self.function[call].args[1..];
        operands.extend(self.send(arguments, &convention.params, Area::Outgoing));
        let located = |(index, value)| (value, convention.results[index]);
        let results: Vec<_> = self.call_results(call).into_iter().map(located).collect();
        operands.extend(self.receive_in_registers(&results));
        self.emit(op, &operands).clobbers = Some(clobbers);
        self.receive_from_stack(&results, Area::Outgoing);
    }

    /// Whether `call`, with this convention, can reuse the frame of a function with its `own`.
    pub(crate) fn is_tail_call(
        &self,
        call: Value,
        convention: &Convention,
        own: &Convention,
    ) -> bool {
        let (function, node) = (self.function, &self.function[call]);
        let stays_put = |(index, location): (usize, &Location)| match location {
            Location::Object { .. } => {
                own.params.get(index) == Some(location)
                    && function.params[index] == node.args[index + 1]
            }
            // The legaliser passes some arguments in memory of the frame.
            _ => !matches!(function[node.args[index + 1]].op, Op::Alloca { .. }),
        };
        node.flags.contains(Flags::TAIL)
            && self.successors().is_empty()
            && convention.stack_bytes <= own.stack_bytes
            && convention.results.iter().all(|it| matches!(it, Location::Register(_)))
            && convention.params.iter().enumerate().all(stays_put)
    }

    /// Ends the block with `op`, which runs the epilogue and jumps to the callee of `call`. Its
    /// operands are `leading`, none in a callee-saved register, and then the arguments.
    pub(crate) fn tail_call(
        &mut self,
        call: Value,
        convention: &Convention,
        op: T::Op,
        leading: &[Operand],
    ) {
        let mut operands = leading.to_vec();
        operands.extend(self.send(
            &self.function[call].args[1..],
            &convention.params,
            Area::Incoming,
        ));
        self.emit(op, &operands);
        self.has_left = true;
    }

    /// Stores the values that go on the stack, and returns operands for the others.
    fn send(&mut self, values: &[Value], locations: &[Location], area: Area) -> Vec<Operand> {
        for (&value, &location) in values.iter().zip(locations) {
            if let Location::Stack { offset, bytes } = location {
                let operand = Operand::read(self.fresh_register(value));
                self.access_frame(Kind::FrameStore(bytes), operand, area, offset);
            }
        }
        let mut operands = Vec::new();
        for (&value, &location) in values.iter().zip(locations) {
            if let Location::Register(register) = location {
                operands.push(Operand::read(self.fresh_register(value)).fixed(register));
            }
        }
        operands
    }

    fn receive_in_registers(&mut self, values: &[(Value, Location)]) -> Vec<Operand> {
        let mut operands = Vec::<Operand>::new();
        for &(value, location) in values {
            if let Location::Register(register) = location {
                match operands.iter().find(|it| it.constraint == Constraint::Fixed(register)) {
                    Some(same) => self.define(value, same.vreg),
                    None => operands.push(Operand::write(self.received(value)).fixed(register)),
                }
            }
        }
        operands
    }

    fn receive_from_stack(&mut self, values: &[(Value, Location)], area: Area) {
        for &(value, location) in values {
            match location {
                Location::Register(_) => {}
                Location::Stack { offset, bytes } => {
                    let operand = Operand::write(self.received(value));
                    self.access_frame(Kind::FrameLoad(bytes), operand, area, offset);
                }
                Location::Object { offset } => {
                    let register = self.frame_address(area, offset);
                    self.define(value, register);
                }
            }
        }
    }

    fn received(&mut self, value: Value) -> VReg {
        let register = self.temporary(self.ty(value));
        self.define(value, register);
        register
    }

    fn access_frame(&mut self, kind: Kind, operand: Operand, area: Area, offset: i32) {
        let reach = self.target.description().frame.spill_reach.clone();
        self.emit_kind(kind, &[operand]).frame = Some(FrameOperand { area, offset, reach });
    }
}
