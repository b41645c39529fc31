//! Inline assembly. A statement is one machine operation whose text is pasted into the function's,
//! and a unit that has any gets its object from the assembler.

use std::fmt::Write;

use trilane_ir::{self as ir, Constant, Function, Module, Origin, Type, Value};
use trilane_isa::nyuzi::{Register, Scalar, assemble_for, config::Config};

use super::op::Op;
use super::registers::{SCALAR, VECTOR, as_register, class_of};
use super::{DIALECT, Nyuzi};
use crate::emit::{Emission, FunctionCode, Output, Referent, Unit};
use crate::machine::{Operand, PReg};
use crate::refusal::Refusal;
use crate::select::Selector;

/// An instruction's operands are numbered with a byte.
const MAX_OPERANDS: usize = 128;

/// A statement whose constraints are matched with the operands of its call.
pub(super) struct Statement {
    pieces: Vec<Piece>,
    outputs: Vec<Definition>,
    inputs: Vec<(Value, Place)>,
    clobbers: Vec<Register>,
    call: Value,
}

struct Definition {
    ty: Type,
    early: bool,
    place: Place,
}

#[derive(Clone, Copy)]
enum Place {
    Any,
    Fixed(Register),
    /// In the register of the output, or of the input, at this index.
    Shared(usize),
}

#[derive(Clone)]
enum Piece {
    Text(String),
    Output(usize),
    Input(usize),
    /// The memory that this input points to.
    Memory(usize),
    Constant(Constant),
    /// A number that no other copy of the statement has.
    Unique,
}

impl Statement {
    /// The statement that `call` stands for, if it is one.
    pub(super) fn of(
        module: &Module,
        function: &Function,
        call: Value,
    ) -> Option<Result<Statement, String>> {
        let node = &function[call];
        let (ir::Op::Call(signature), Some(&Constant::Address(callee, 0))) =
            (&node.op, function.as_constant(node.args[0]))
        else {
            return None;
        };
        let assembly = module.globals[callee].inline_assembly()?;
        // Of a 64-bit address only the low word counts.
        let arguments = signature.params.iter().zip(&node.args[1..]).filter(|it| !it.0.continues);
        let mut matcher = Matcher {
            function,
            arguments: arguments.map(|it| *it.1).rev().collect(),
            results: signature.results.iter().map(|it| it.ty).rev().collect(),
            statement: Statement {
                pieces: Vec::new(),
                outputs: Vec::new(),
                inputs: Vec::new(),
                clobbers: Vec::new(),
                call,
            },
        };
        Some(matcher.run(&assembly.template, &assembly.constraints).map(|()| matcher.statement))
    }

    pub(super) fn select(&self, s: &mut Selector<'_, Nyuzi>, call: Value) {
        let mut operands = Vec::new();
        for &Definition { ty, early, place } in &self.outputs {
            let operand =
                if early { Operand::write_early } else { Operand::write }(s.temporary(ty));
            operands.push(match place {
                Place::Any => operand,
                Place::Fixed(register) => operand.fixed(physical(register)),
                Place::Shared(input) => operand.tied((self.outputs.len() + input) as u8),
            });
        }
        for &(value, place) in &self.inputs {
            let operand = Operand::read(s.register(value));
            operands.push(if let Place::Fixed(it) = place {
                operand.fixed(physical(it))
            } else {
                operand
            });
        }
        for &register in &self.clobbers {
            if register == Scalar::RA.into() {
                s.body.makes_calls = true;
            } else {
                let ty = if register.is_vector() { Type::I32.with_lanes(1) } else { Type::I32 };
                operands.push(Operand::write_early(s.temporary(ty)).fixed(physical(register)));
            }
        }
        let calls = self.clobbers.contains(&Scalar::RA.into());
        s.emit(Op::Assembly(call), &operands).clobbers = calls.then_some(&*super::registers::LINK);
        for (index, value) in s.call_results(call) {
            s.define(value, operands[index].vreg);
        }
    }

    /// The template, filled in.
    pub(super) fn text(&self, emission: &Emission<'_, Nyuzi>, registers: &[PReg]) -> String {
        let input = |index: usize| as_register(registers[self.outputs.len() + index]);
        let mut text = String::new();
        for piece in &self.pieces {
            _ = match *piece {
                Piece::Text(ref words) => write!(text, "{words}"),
                Piece::Output(index) => write!(text, "{}", as_register(registers[index])),
                Piece::Input(index) => write!(text, "{}", input(index)),
                Piece::Memory(index) => write!(text, "({})", input(index)),
                Piece::Constant(Constant::Address(symbol, 0)) => {
                    write!(text, "{}", emission.name(Referent::Symbol(symbol)))
                }
                Piece::Constant(Constant::Address(symbol, addend)) => {
                    write!(text, "{}{addend:+}", emission.name(Referent::Symbol(symbol)))
                }
                Piece::Constant(ref number) => write!(text, "{}", number.word(0) as i32),
                Piece::Unique => write!(
                    text,
                    "{}",
                    u64::from(emission.symbol.as_u32()) << 32 | u64::from(self.call.as_u32())
                ),
            };
        }
        text
    }
}

fn physical(register: Register) -> PReg {
    PReg::new(if register.is_vector() { VECTOR } else { SCALAR }, register.number().into())
}

/// Deals the call's arguments and results, which are stacks with the first on top, to constraints.
struct Matcher<'a> {
    function: &'a Function,
    arguments: Vec<Value>,
    results: Vec<Type>,
    statement: Statement,
}

const MISMATCH: &str = "each constraint needs one operand that fits a register";

impl Matcher<'_> {
    fn run(&mut self, template: &str, constraints: &str) -> Result<(), String> {
        let mut operands = Vec::new();
        for (index, constraint) in constraints.split_terminator(',').enumerate() {
            if index >= MAX_OPERANDS {
                return Err(format!("a statement has at most {MAX_OPERANDS} constraints"));
            }
            if let Some(clobber) = constraint.strip_prefix('~') {
                self.clobber(clobber)?;
            } else if constraint.starts_with('=') && !constraint.contains('*') {
                operands.push(self.output(constraint)?);
            } else {
                let piece = self.input(constraint, &operands)?;
                operands.push(piece);
            }
        }
        if !self.arguments.is_empty() || !self.results.is_empty() {
            return Err(MISMATCH.into());
        }
        self.check_named_registers()?;
        self.statement.pieces = split_template(template, &operands)?;
        Ok(())
    }

    fn clobber(&mut self, name: &str) -> Result<(), String> {
        // A call may touch any memory already, and Nyuzi has no flags.
        if !matches!(name, "{memory}" | "{cc}" | "{dirflag}" | "{fpsr}" | "{flags}") {
            let register = named_register(name)?;
            if !self.statement.clobbers.contains(&register) {
                self.statement.clobbers.push(register);
            }
        }
        Ok(())
    }

    fn output(&mut self, constraint: &str) -> Result<Piece, String> {
        let ty = self.results.pop().ok_or(MISMATCH)?;
        let place = place(constraint.trim_start_matches(['=', '&']), ty)?;
        self.statement.outputs.push(Definition { ty, early: constraint.contains('&'), place });
        Ok(Piece::Output(self.statement.outputs.len() - 1))
    }

    fn input(&mut self, constraint: &str, earlier: &[Piece]) -> Result<Piece, String> {
        let value = self.arguments.pop().ok_or(MISMATCH)?;
        let (ty, index) = (self.function[value].ty, self.statement.inputs.len());
        let code = constraint.trim_start_matches(['=', '&', '%']);
        let takes_constant = !code.starts_with(['{', '*']) && code.contains(['i', 'n', 'X']);
        let place = match (code.parse::<usize>(), self.function.as_constant(value)) {
            (Ok(operand), _) => self.tie(earlier.get(operand), ty)?,
            (_, Some(constant)) if takes_constant && !ty.is_vector() => {
                return Ok(Piece::Constant(constant.clone()));
            }
            _ if matches!(code, "i" | "n") => return Err(format!("`{code}` needs a constant")),
            _ if code.starts_with('*') && code.contains(['m', 'o', 'Q']) && !ty.is_vector() => {
                self.statement.inputs.push((value, Place::Any));
                return Ok(Piece::Memory(index));
            }
            _ => place(code, ty)?,
        };
        self.statement.inputs.push((value, place));
        Ok(Piece::Input(index))
    }

    fn tie(&mut self, operand: Option<&Piece>, ty: Type) -> Result<Place, String> {
        let fault = "a number must name an output of the same class, and only once";
        let Some(&Piece::Output(index)) = operand else { return Err(fault.into()) };
        let output = &mut self.statement.outputs[index];
        match output.place {
            _ if class_of(output.ty) != class_of(ty) => Err(fault.into()),
            Place::Shared(_) => Err(fault.into()),
            Place::Any => {
                output.place = Place::Shared(self.statement.inputs.len());
                Ok(Place::Shared(index))
            }
            fixed => {
                output.early = false;
                Ok(fixed)
            }
        }
    }

    /// No register can hold two values at once.
    fn check_named_registers(&self) -> Result<(), String> {
        let Statement { outputs, inputs, clobbers, .. } = &self.statement;
        let early = outputs.iter().filter(|it| it.early).map(|it| it.place);
        let before: Vec<_> = inputs.iter().map(|it| it.1).chain(early).collect();
        for places in [before, outputs.iter().map(|it| it.place).collect()] {
            let mut taken = clobbers.clone();
            for place in places {
                match place {
                    Place::Fixed(it) if taken.contains(&it) => {
                        return Err(format!("{it} is named twice"));
                    }
                    Place::Fixed(it) if it == Scalar::RA.into() => {
                        return Err(format!("{it} cannot be an operand"));
                    }
                    Place::Fixed(it) => taken.push(it),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

fn place(code: &str, ty: Type) -> Result<Place, String> {
    let is_vector = class_of(ty) == VECTOR;
    let misfit = || Err(format!("the constraint `{code}` cannot take a value of type {ty}"));
    if code.starts_with('{') {
        let register = named_register(code)?;
        return if register.is_vector() == is_vector {
            Ok(Place::Fixed(register))
        } else {
            misfit()
        };
    }
    let letters = ['r', 'g', 'X', if is_vector { 'v' } else { 's' }];
    if code.contains(letters) && !code.contains('*') { Ok(Place::Any) } else { misfit() }
}

fn named_register(braced: &str) -> Result<Register, String> {
    let name = braced.trim_matches(['{', '}']);
    let register =
        Register::from_name(name).ok_or_else(|| format!("Nyuzi has no register `{name}`"))?;
    if [Scalar::SP, Scalar::FP].map(Register::from).contains(&register) {
        return Err(format!("`{name}` belongs to the frame"));
    }
    Ok(register)
}

/// Why the statement of `call` cannot have its vectors. On a machine of other than 16 lanes, one that
/// does not fill a register was surely meant for another machine.
pub(super) fn misfit(
    s: &Selector<'_, Nyuzi>,
    call: Value,
    statement: &Result<Statement, String>,
) -> Option<String> {
    let (ir::Op::Call(signature), lanes) = (&s.function[call].op, s.target.machine.lanes) else {
        return None;
    };
    let mut vectors =
        signature.params.iter().chain(&signature.results).filter(|it| it.ty.is_vector());
    let is_split = statement.as_ref().is_err_and(|it| it == MISMATCH);
    (lanes != 16 && vectors.any(|it| is_split || it.ty.lanes() != lanes || it.continues))
        .then(|| format!("inline assembly: its vectors must have the machine's {lanes} lanes"))
}

/// LLVM writes `$1`, `${1}` or `${1:modifier}` for an operand, and `$$` for a dollar sign.
fn split_template(mut rest: &str, operands: &[Piece]) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = rest.split_once('$') {
        let length = match after.chars().next() {
            Some('$') => 1,
            Some('{') => after.find('}').map_or(after.len(), |end| end + 1),
            _ => after.bytes().take_while(u8::is_ascii_digit).count(),
        };
        let (reference, later) = after.split_at(length);
        let number = reference
            .trim_matches(['{', '}'])
            .split(':')
            .next()
            .and_then(|it| it.parse::<usize>().ok());
        let piece = match reference {
            "$" => Some(Piece::Text("$".into())),
            "{:uid}" => Some(Piece::Unique),
            _ => number.and_then(|it| operands.get(it)).cloned(),
        };
        let piece = piece.ok_or_else(|| format!("`${reference}` names no operand"))?;
        pieces.extend([Piece::Text(before.into()), piece]);
        rest = later;
    }
    pieces.push(Piece::Text(rest.into()));
    Ok(pieces)
}

/// The words of code in `text`; a guess if it needs the rest of the unit to be assembled.
pub(super) fn words(text: &str, machine: &Config) -> usize {
    let Ok(object) = assemble_for("", text, machine) else { return text.lines().count() };
    let code = object.sections.iter().find(|section| section.name == ".text");
    code.map_or(0, |section| section.bytes.len().div_ceil(4))
}

pub(super) fn finish(
    mut unit: Unit<'_, FunctionCode>,
    machine: &Config,
) -> Result<Output, Refusal> {
    let pasted: Vec<_> = unit.functions.iter().flat_map(|it| it.1.pasted.clone()).collect();
    if pasted.is_empty() && unit.module.assembly.is_empty() {
        return Ok(unit.finish(&DIALECT));
    }
    let wants_assembly = std::mem::replace(&mut unit.wants_assembly, true);
    let Output { assembly, functions, listings, .. } = unit.finish(&DIALECT);
    let object =
        assemble_for("", assembly.as_deref().unwrap_or_default(), machine).map_err(|failure| {
            let cause = failure.error.message;
            let has_fault = |text: &str| {
                assemble_for("", text, machine).is_err_and(|it| it.error.message == cause)
            };
            let culprit = pasted.iter().find(|statement| has_fault(&statement.1));
            Refusal::new(
                culprit.map_or(Origin::UNKNOWN, |it| it.0),
                format!("assembly in IR: {cause}"),
            )
        })?;
    Ok(Output {
        object: Some(object),
        assembly: assembly.filter(|_| wants_assembly),
        functions,
        listings,
    })
}
