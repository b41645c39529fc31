//! `getelementptr` as byte arithmetic: a term for each variable index, and one constant, last, where
//! an addressing mode can take it.

use super::types::Shape;
use super::{Parser, Result};
use crate::{AggregateLayout, Constant, Flags, Op, Scalar, Type, Value};

pub(super) struct Path {
    /// The type of the result.
    pub ty: Type,
    /// The position among the operands of each variable index, with its stride.
    pub scaled: Vec<(usize, u64)>,
    pub offset: i64,
    /// Whether a constant was moved past a variable index, so that a partial sum may leave the object.
    pub reordered: bool,
}

impl Parser<'_> {
    /// `operands` has the type of the base and of each index, with its value if it is a literal.
    pub(super) fn resolve_address(
        &self,
        source: Shape,
        operands: &[(Type, Option<i64>)],
        start: usize,
    ) -> Result<Path> {
        let fail = |cause: &str| self.error(start, format!("`getelementptr` {cause}"));
        let base = operands.first().map_or(Type::Void, |base| base.0);
        if !matches!(base.lane(), Some(Scalar::Pointer(_))) {
            return Err(fail("needs a pointer"));
        }
        let mut path = Path { ty: base, scaled: Vec::new(), offset: 0, reordered: false };
        let mut current = source.ty;
        for (position, &(ty, literal)) in operands.iter().enumerate().skip(1) {
            if ty.int_bits().is_none() {
                return Err(fail("needs integer indices"));
            }
            if ty.is_vector() {
                if path.ty.is_vector() && path.ty.lanes() != ty.lanes() {
                    return Err(fail("has vectors of different lengths"));
                }
                path.ty = base.with_lanes(ty.lanes());
            }
            let stride = match current {
                _ if position == 1 => source.size,
                Type::Vector(..) => {
                    current = current.element();
                    self.layout.size(current)
                }
                Type::Aggregate(aggregate) => match &self.module.aggregates[aggregate] {
                    AggregateLayout::Array { element, stride, .. } => {
                        current = *element;
                        *stride
                    }
                    fields => {
                        let field = literal.and_then(|index| fields.member(index as u64));
                        let (ty, offset) = field.ok_or_else(|| fail("names no such field"))?;
                        current = ty;
                        path.offset = path.offset.wrapping_add(offset as i64);
                        continue;
                    }
                },
                _ => return Err(fail("has too many indices")),
            };
            if let Some(index) = literal {
                path.offset = path.offset.wrapping_add(index.wrapping_mul(stride as i64));
            } else {
                path.reordered |= path.offset != 0;
                path.scaled.push((position, stride));
            }
        }
        Ok(path)
    }

    /// The constant term, as a vector if it must make one of an address of type `so_far`.
    pub(super) fn path_offset(&self, path: &Path, so_far: Type) -> (Type, Constant) {
        let bits = self.layout.pointer_bits;
        let ty = if so_far == path.ty { Type::int(bits) } else { path.ty.with_int(bits) };
        (ty, Constant::int(bits, path.offset))
    }

    pub(super) fn element_address(&mut self, start: usize) -> Result<Value> {
        let source = self.sized_shape()?;
        let mut values = Vec::new();
        while self.eat_operand_comma() {
            values.push(self.typed_value()?);
        }
        let function = &self.body.function;
        let operands: Vec<_> =
            values.iter().map(|&value| (function[value].ty, function.as_signed(value))).collect();
        let path = self.resolve_address(source, &operands, start)?;
        self.body.flags &= if path.reordered { Flags::empty() } else { Flags::INBOUNDS };
        let mut address = values[0];
        for &(position, stride) in &path.scaled {
            let ty = if operands[position].0.is_vector() { path.ty } else { self.ty(address) };
            address = self.emit(Op::Offset { stride }, ty, &[address, values[position]]);
        }
        let so_far = self.ty(address);
        if path.offset != 0 || path.scaled.is_empty() || so_far != path.ty {
            let (ty, offset) = self.path_offset(&path, so_far);
            let offset = self.body.function.constant(ty, offset);
            address = self.emit(Op::Offset { stride: 1 }, path.ty, &[address, offset]);
        }
        Ok(address)
    }
}
