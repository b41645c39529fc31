//! Turns a variable's initialiser into bytes and addresses.
//!
//! A field that no relocation could express, such as the distance between two symbols in clang's
//! relative lookup tables, is stored by a constructor that runs before all others.

use super::body::Body;
use super::constant::{Expression, Form};
use super::{MAX_INITIALIZED_BYTES, Parser};
use crate::{
    Access, Build, Constant, Function, Op, PointerField, Scalar, Signature, Symbol, Type, Variable,
};

/// A field that is filled in at start-up.
pub(super) struct LateField {
    variable: Symbol,
    offset: u64,
    value: Expression,
}

impl Parser<'_> {
    pub(super) fn initialize(
        &mut self,
        symbol: Symbol,
        variable: &mut Variable,
        offset: u64,
        value: Expression,
    ) -> Result<(), String> {
        match (value.ty, value.form) {
            (_, Form::Known(Constant::Undef | Constant::Bits(0))) => {}
            (_, Form::Text(text)) => {
                self.bytes_at(variable, offset, text.len())?.copy_from_slice(&text);
            }
            (ty @ Type::Aggregate(_), Form::Members(members)) => {
                for (index, member) in (0..).zip(members) {
                    let within = self.member(ty, index).map_or(0, |member| member.1);
                    self.initialize(symbol, variable, offset + within, member)?;
                }
            }
            (ty, form) => {
                let value = Expression { ty, form };
                match value.to_constant() {
                    Some(constant) => self.write_lanes(variable, offset, ty, &constant)?,
                    None => {
                        variable.constant = false;
                        self.late_fields.push(LateField { variable: symbol, offset, value });
                    }
                }
            }
        }
        Ok(())
    }

    /// A vector's lanes lie end to end, however few bits they have.
    fn write_lanes(
        &mut self,
        variable: &mut Variable,
        offset: u64,
        ty: Type,
        constant: &Constant,
    ) -> Result<(), String> {
        let width = self.layout.bits(ty.element());
        self.bytes_at(variable, offset, self.layout.bits(ty).div_ceil(8) as usize)?;
        for lane in 0..ty.lanes() {
            let first_bit = offset as usize * 8 + (lane * width) as usize;
            let element = constant.element(lane as usize);
            if let Constant::Address(target, addend) = *element {
                let offset = first_bit as u64 / 8;
                variable.pointers.push(PointerField { offset, target, addend });
            }
            let step = if width.is_multiple_of(8) { 8 } else { 1 };
            for bit in (0..width).step_by(step) {
                let piece = (element.word(bit / 64) >> (bit % 64)) & ((1 << step) - 1);
                let position = first_bit + bit as usize;
                variable.bytes[position / 8] |= (piece as u8) << (position % 8);
            }
        }
        Ok(())
    }

    /// A file holds all of a constant, and all of a variable that is not all zeros.
    pub(super) fn count_as_initialized(&mut self, variable: &Variable) -> Result<(), String> {
        self.initialized_bytes += variable.size as usize;
        if self.initialized_bytes > MAX_INITIALIZED_BYTES {
            return Err(format!("a file may initialise at most {MAX_INITIALIZED_BYTES} bytes"));
        }
        Ok(())
    }

    fn bytes_at<'v>(
        &mut self,
        variable: &'v mut Variable,
        offset: u64,
        length: usize,
    ) -> Result<&'v mut [u8], String> {
        let end = offset as usize + length;
        if end > variable.bytes.len() {
            if variable.bytes.is_empty() && !variable.constant {
                self.count_as_initialized(variable)?;
            }
            variable.bytes.resize(end, 0);
        }
        Ok(&mut variable.bytes[offset as usize..end])
    }

    pub(super) fn add_late_field_constructor(&mut self) {
        let Some(first) = self.late_fields.first() else { return };
        let origin = self.module.globals[first.variable].origin;
        self.body = Body::new(Function::new(Signature::default(), origin), origin);
        self.body.block = self.body.function.add_block();
        for field in std::mem::take(&mut self.late_fields) {
            let global = &self.module.globals[field.variable];
            let (space, address) =
                (global.space, Constant::Address(field.variable, field.offset as i64));
            self.body.origin = global.origin;
            let pointer =
                self.body.function.constant(Type::Scalar(Scalar::Pointer(space)), address);
            let value = self.evaluate(&field.value);
            self.builder().store(pointer, value, Access { space, ..Access::aligned(1) });
        }
        self.emit(Op::Return, Type::Void, &[]);
        let symbol =
            self.module.add_internal("__initialize_fields", self.body.finish().into(), origin);
        self.module.constructors.insert(0, (0, symbol));
    }
}
