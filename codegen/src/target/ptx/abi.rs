//! Parameters, calls, returns and branches.
//!
//! Each legal piece of an argument is one `.param` variable. PTX allows one result, so several
//! pieces share an array, 8 bytes each. Every piece moves in an instruction of its own, and a call
//! therefore needs one register at a time however many arguments it has.

use trilane_ir::{self as ir, Constant, Definition, Parameter, Type, Value};
use trilane_isa::ptx::{self, Extent, Signature, Space, Variable, generated_name};

use super::Ptx;
use super::arithmetic::negation;
use super::memory::is_null;
use super::op::{Argument, Op, View};
use crate::description::{Head, Types};
use crate::machine::{Area, Kind, Operand, SlotSize, VReg};
use crate::select::{Match, Rules, Selector, any_operands, node, register};

/// The bytes of parameters that a kernel may have.
const KERNEL_PARAMETER_LIMIT: u64 = 4096;

/// What the variables of a signature are called.
#[derive(Clone, Copy)]
pub(super) struct Roles {
    parameter: &'static str,
    result: &'static str,
}

pub(super) const CALLEE: Roles = Roles { parameter: "parameter", result: "result" };
const CALLER: Roles = Roles { parameter: "argument", result: "returned" };

/// Undefined functions of these names are single instructions: the mnemonic and its operand.
pub(super) const INSTRUCTION_CALLS: [(&str, &str, Option<&str>); 2] =
    [("ptx.exit", "exit", None), ("ptx.globaltimer", "mov.u64", Some("%globaltimer"))];

pub(super) fn signature(legal: &ir::Signature, roles: Roles) -> Signature {
    let bytes = |name, size, alignment| {
        let mut variable = Variable::new(name, Space::Param, ptx::Type::B8, Extent::Array(size));
        variable.alignment = alignment;
        variable
    };
    let variable = |name, piece: &Parameter| match (piece.by_value, View::Bits.of(piece.ty).bytes())
    {
        (Some((size, alignment)), _) => bytes(name, size.max(1).into(), alignment.min(128)),
        (None, 8) => Variable::new(name, Space::Param, ptx::Type::B64, Extent::Scalar),
        (None, _) => Variable::new(name, Space::Param, ptx::Type::B32, Extent::Scalar),
    };
    let result = generated_name(roles.result, 0);
    let results = match &legal.results[..] {
        [] => Vec::new(),
        [only] => vec![variable(result, only)],
        pieces => vec![bytes(result, 8 * pieces.len() as u64, 8)],
    };
    let parameter = |(index, piece)| variable(generated_name(roles.parameter, index), piece);
    Signature { results, parameters: legal.params.iter().enumerate().map(parameter).collect() }
}

fn variable(role: &str, number: usize, offset: usize) -> Argument {
    Argument::Fixed(ptx::Operand::Address(generated_name(role, number), offset as i64))
}

impl Selector<'_, Ptx> {
    fn receive_piece(&mut self, ty: Type, from: Argument) -> VReg {
        self.produce(ty, format!("ld.param{}", View::Unsigned.of(ty)), [from])
    }

    fn send_piece(&mut self, to: Argument, value: Value) {
        let (mnemonic, value) =
            (format!("st.param{}", View::Unsigned.of(self.ty(value))), self.input(value));
        self.line(mnemonic, vec![to, value]);
    }

    /// A kernel's parameters are read-only and have no generic address, so it works on a copy.
    fn copy_object(&mut self, number: usize, size: u32, align: u32) -> VReg {
        let area = Area::Slot(self.body.slots.push(SlotSize { bytes: size.into(), align }));
        let mut offset = 0;
        while offset < size {
            let bytes = 1 << (size - offset).min(align).min(8).ilog2();
            let (ty, bits) = (if bytes == 8 { Type::I64 } else { Type::I32 }, 8 * bytes);
            let from = variable(CALLEE.parameter, number, offset as usize);
            let piece = Argument::Register(self.produce(ty, format!("ld.param.u{bits}"), [from]));
            self.line(
                format!("st.local.u{bits}"),
                vec![Argument::Frame(area, offset as i32), piece],
            );
            offset += bytes;
        }
        self.frame_address(area, 0)
    }
}

pub(super) fn enter(s: &mut Selector<'_, Ptx>) {
    s.emit_kind(Kind::Entry, &[]);
    let (function, is_kernel) = (s.function, s.module.globals[s.symbol].kernel);
    if is_kernel {
        let parameters = signature(&function.signature, CALLEE).parameters;
        let end = |at: u64, it: &Variable| at.next_multiple_of(it.alignment.into()) + it.bytes();
        let bytes = parameters.iter().fold(0, end);
        if bytes > KERNEL_PARAMETER_LIMIT {
            let limit = KERNEL_PARAMETER_LIMIT;
            s.refuse(format!("a kernel has at most {limit} bytes of parameters, not {bytes}"));
        }
        if !function.signature.results.is_empty() {
            s.refuse("a kernel cannot return a value");
        }
    }
    for (number, (&value, piece)) in
        function.params.iter().zip(&function.signature.params).enumerate()
    {
        if !s.is_needed(value) {
            continue;
        }
        let from = variable(CALLEE.parameter, number, 0);
        let register = match piece.by_value {
            Some((size, align)) => {
                s.copy_object(number, size.min(KERNEL_PARAMETER_LIMIT as u32), align)
            }
            None if is_kernel => {
                let mnemonic = format!("ld.param{}", View::Unsigned.of(piece.ty));
                s.produce_invariant(piece.ty, mnemonic, from)
            }
            None => s.receive_piece(piece.ty, from),
        };
        s.define(value, register);
    }
}

fn call(s: &mut Selector<'_, Ptx>, found: &Match) {
    let ir::Op::Call(legal) = &s.function[found.root()].op else {
        unreachable!("the pattern is a call");
    };
    let mut direct = None;
    if let Some(&Constant::Address(symbol, 0)) = s.function.as_constant(found[0]) {
        let callee = &s.module.globals[symbol];
        if callee.kernel {
            s.refuse(format!("the kernel `{}` can be launched, but not called", callee.name));
        }
        let known = INSTRUCTION_CALLS.iter().find(|row| row.0 == callee.name);
        match known.filter(|_| !callee.is_defined()) {
            Some(&(_, mnemonic, None)) if legal.results.is_empty() => {
                return s.line(mnemonic, vec![]);
            }
            Some(&(_, mnemonic, Some(input))) if legal.results == [Parameter::new(Type::I64)] => {
                let result = s.produce(Type::I64, mnemonic, [Argument::name(input)]);
                return s.define(found.root(), result);
            }
            _ => {}
        }
        let is_function = matches!(callee.definition, Definition::Function(..));
        direct = (is_function && !is_null(callee)).then_some(symbol);
    }
    let pointer = direct.is_none().then(|| Operand::read(s.register(found[0])));
    s.emit(Op::BeginCall(signature(legal, CALLER)), &[]);
    for (number, &value) in found.leaves[1..].iter().enumerate() {
        s.send_piece(variable(CALLER.parameter, number, 0), value);
    }
    s.emit(Op::Call(direct), pointer.as_slice());
    for (index, value) in s.call_results(found.root()) {
        let register = s.receive_piece(s.ty(value), variable(CALLER.result, 0, 8 * index));
        s.define(value, register);
    }
    s.emit(Op::EndCall, &[]);
}

pub(super) fn add_rules(rules: &mut Rules<Ptx>) {
    rules.add("call", 1, any_operands(Head::Call), call);
    rules.add("ret", 1, any_operands(Head::Return), |s, m| {
        for (index, &value) in m.leaves.iter().enumerate() {
            s.send_piece(variable(CALLEE.result, 0, 8 * index), value);
        }
        s.emit_kind(Kind::Return, &[]);
    });
    for (condition, first) in [(register(), 0), (negation(), 1)] {
        rules.add("bra", 1, node(Head::Branch, Types::VOID, [condition]), move |s, m| {
            let (predicate, targets) = (Operand::read(s.register(m[0])), s.successors());
            s.emit(Op::Branch([targets[first], targets[1 - first]]), &[predicate]);
        });
    }
    rules.add("trap", 1, node(Head::Trap, Types::VOID, []), |s, _| s.line("trap", vec![]));
    rules.add("unreachable", 1, node(Head::Unreachable, Types::VOID, []), |s, _| {
        s.line("trap", vec![]);
        // `ptxas` takes a trap to fall through, and would find divergence that is not there.
        s.line("exit", vec![]);
    });
}
