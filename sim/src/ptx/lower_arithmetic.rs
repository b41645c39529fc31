//! Lowers the instructions that compute. Rare modifiers, such as `.ftz` and `.sat`, become
//! operations of their own around the plain one.

use trilane_isa::ptx::{Operand, Type};

use super::decode::{Decoder, Result};
use super::lower::{Modifiers, UNSUPPORTED};
use super::operation::{Compute, Slot};
use super::{arithmetic, convert};

fn doubled(ty: Type) -> Type {
    if ty.bytes() == 2 { Type::B32 } else { Type::B64 }
}

impl<'a> Decoder<'a, '_> {
    pub fn lower_arithmetic(
        &mut self,
        opcode: &str,
        modifiers: &mut Modifiers,
        to: &'a Operand,
        operands: &'a [Operand],
    ) -> Result<()> {
        let (ty, flushes) = (modifiers.ty()?, modifiers.take("ftz"));
        if opcode == "setp" {
            return self.set_predicate(modifiers, flushes, to, operands);
        }
        if matches!(opcode, "addc" | "subc") || modifiers.take("cc") {
            return self.with_carry(opcode, modifiers, to, operands);
        }
        let saturates = (ty.is_float() || opcode == "cvt") && modifiers.take("sat");
        let (function, result, types) = match (opcode, &modifiers.types[..]) {
            ("cvt", &[result, _]) => {
                let from = self.inputs(operands, &[ty], flushes)?[0];
                let (function, inputs) = self.conversion(modifiers, from, result, saturates)?;
                return self.finish(function, &inputs, to, result, [flushes, saturates]);
            }
            ("bfi", _) => {
                let inputs = self.inputs(operands, &[ty, ty, Type::U32, Type::U32], false)?;
                let field = self.compute(arithmetic::bit_field, &inputs[2..]);
                let insert: Compute =
                    |a, b, field| b & !field | a.wrapping_shl(field.trailing_zeros()) & field;
                return self.finish(insert, &[inputs[0], inputs[1], field], to, ty, [false; 2]);
            }
            ("selp", _) => {
                let select: Compute = |a, b, c| if c != 0 { a } else { b };
                (select, ty, vec![ty, ty, Type::Pred])
            }
            _ => {
                if ty.is_float() {
                    modifiers.one_of(&["rn", "approx", "full"]);
                }
                let variants = ["lo", "hi", "wide", "l", "r", "wrap", "clamp", "NaN", "shiftamt"];
                let mut name = opcode.to_owned();
                while let Some(variant) = modifiers.one_of(&variants) {
                    name = format!("{name}.{variant}");
                }
                if opcode == "testp" {
                    name = format!("{name}.{}", modifiers.take_first());
                }
                let (function, count) = arithmetic::function(&name, ty).ok_or(UNSUPPORTED)?;
                let (mut result, mut types) = (ty, vec![ty; count]);
                match opcode {
                    "shl" | "shr" | "bfe" => types[1..].fill(Type::U32),
                    "popc" | "clz" | "bfind" => result = Type::U32,
                    "testp" => result = Type::Pred,
                    _ if name.ends_with(".wide") => {
                        result = doubled(ty);
                        types[2..].fill(result);
                    }
                    _ => {}
                }
                (function, result, types)
            }
        };
        let inputs = self.inputs(operands, &types, flushes)?;
        self.finish(function, &inputs, to, result, [flushes, saturates])
    }

    fn inputs(
        &mut self,
        operands: &'a [Operand],
        types: &[Type],
        flushes: bool,
    ) -> Result<Vec<Slot>> {
        if operands.len() != types.len() {
            return Err(format!("expected {} operands", types.len() + 1));
        }
        let input = |(operand, &ty)| {
            let slot = self.source(operand, ty)?;
            let flushed = flushes && ty == Type::F32;
            Ok(if flushed { self.compute(arithmetic::flush, &[slot]) } else { slot })
        };
        operands.iter().zip(types).map(input).collect()
    }

    fn finish(
        &mut self,
        function: Compute,
        inputs: &[Slot],
        to: &'a Operand,
        ty: Type,
        [flushes, saturates]: [bool; 2],
    ) -> Result<()> {
        let to = self.destination(to, ty)?;
        self.compute_into(to, function, inputs);
        if flushes && ty == Type::F32 {
            self.compute_into(to, arithmetic::flush, &[to]);
        }
        if saturates && let Some((saturate, _)) = arithmetic::function("saturate", ty) {
            self.compute_into(to, saturate, &[to]);
        }
        Ok(())
    }

    fn conversion(
        &mut self,
        modifiers: &mut Modifiers,
        mut value: Slot,
        to: Type,
        saturates: bool,
    ) -> Result<(Compute, [Slot; 2])> {
        let from = modifiers.ty()?;
        let rounding = modifiers.take_first();
        let mut steps = convert::steps(to, from, rounding, saturates).ok_or(UNSUPPORTED)?;
        let (last, parameter) = steps.pop().ok_or(UNSUPPORTED)?;
        for (step, parameter) in steps {
            let parameter = self.program.constant(parameter);
            value = self.compute(step, &[value, parameter]);
        }
        Ok((last, [value, self.program.constant(parameter)]))
    }

    fn set_predicate(
        &mut self,
        modifiers: &mut Modifiers,
        flushes: bool,
        to: &'a Operand,
        operands: &'a [Operand],
    ) -> Result<()> {
        let ty = modifiers.ty()?;
        let combination = modifiers.one_of(&["and", "or", "xor"]);
        let compare = arithmetic::comparison(modifiers.take_first(), ty).ok_or(UNSUPPORTED)?;
        let types = &[ty, ty, Type::Pred][..2 + usize::from(combination.is_some())];
        let inputs = self.inputs(operands, types, flushes)?;
        let [first, second] = self.destinations(to, Type::Pred)?;
        if combination.is_none() && second == Slot::SINK {
            self.compute_into(first, compare, &inputs);
            return Ok(());
        }
        let (combine, _) =
            arithmetic::function(combination.unwrap_or("or"), Type::Pred).ok_or(UNSUPPORTED)?;
        let other = self.compute(|a, _, _| a, &inputs[2..]);
        let holds = self.compute(compare, &inputs);
        let fails = self.compute(|a, _, _| a ^ 1, &[holds]);
        self.compute_into(first, combine, &[holds, other]);
        self.compute_into(second, combine, &[fails, other]);
        Ok(())
    }

    fn with_carry(
        &mut self,
        opcode: &str,
        modifiers: &mut Modifiers,
        to: &'a Operand,
        operands: &'a [Operand],
    ) -> Result<()> {
        let ty = modifiers.ty()?;
        let (name, takes_carry) = opcode.strip_suffix('c').map_or((opcode, false), |n| (n, true));
        let [value, carry] = arithmetic::with_carry(name, ty).ok_or(UNSUPPORTED)?;
        let mut inputs = self.inputs(operands, &[ty, ty], false)?;
        inputs.push(if takes_carry { Slot::CARRY } else { Slot::ZERO });
        let result = self.compute(value, &inputs);
        if !takes_carry || modifiers.take("cc") {
            self.compute_into(Slot::CARRY, carry, &inputs);
        }
        self.finish(|a, _, _| a, &[result], to, ty, [false; 2])
    }
}
