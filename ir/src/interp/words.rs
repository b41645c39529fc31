//! How values of every type are held in words. An aggregate is its members' words, in order.

use cranelift_entity::SecondaryMap;

use super::{Fault, Interpreter, Memory};
use crate::eval::{Shape, low_bits};
use crate::{Aggregate, AggregateLayout, Constant, Module, Type};

/// The sizes of a module's types.
pub(super) struct Words<'m> {
    module: &'m Module,
    counts: SecondaryMap<Aggregate, usize>,
}

impl<'m> Words<'m> {
    pub fn new(module: &'m Module) -> Words<'m> {
        let mut words = Words { module, counts: SecondaryMap::new() };
        for (aggregate, layout) in module.aggregates.iter() {
            words.counts[aggregate] = words.before_member(layout, layout.member_count());
        }
        words
    }

    #[inline]
    pub fn shape(&self, ty: Type) -> Option<Shape> {
        Shape::of(ty, self.module.pointer_bits)
    }

    /// The words in a value, saturating.
    #[inline]
    pub fn count(&self, ty: Type) -> usize {
        match ty {
            Type::Aggregate(aggregate) => self.counts[aggregate],
            _ => self.shape(ty).map_or(0, Shape::words),
        }
    }

    /// The bytes that a value takes in memory.
    pub fn bytes(&self, ty: Type) -> u64 {
        self.module.size_of(ty)
    }

    fn before_member(&self, layout: &AggregateLayout, index: u64) -> usize {
        match layout {
            AggregateLayout::Struct { fields, .. } => {
                let earlier = fields.iter().take(index as usize);
                earlier.fold(0, |sum, field| self.count(field.0).saturating_add(sum))
            }
            AggregateLayout::Array { element, .. } => {
                self.count(*element).saturating_mul(index as usize)
            }
        }
    }

    /// The first word of the member at `path`.
    pub fn member_start(&self, mut ty: Type, path: &[u32]) -> usize {
        let mut start = 0;
        for index in path.iter().map(|&index| u64::from(index)) {
            let Type::Aggregate(aggregate) = ty else { break };
            let layout = &self.module.aggregates[aggregate];
            start += self.before_member(layout, index);
            ty = layout.member(index).map_or(Type::Void, |member| member.0);
        }
        start
    }

    /// Visits each scalar or vector in a value, with its byte offset and its part of `constant`.
    fn leaves<'c>(
        &self,
        ty: Type,
        constant: &'c Constant,
        mut visit: impl FnMut(Shape, u64, &'c Constant) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        if let Some(shape) = self.shape(ty) {
            return visit(shape, 0, constant);
        }
        let mut pending = vec![(ty, 0, constant)];
        while let Some((ty, offset, constant)) = pending.pop() {
            if let Some(shape) = self.shape(ty) {
                visit(shape, offset, constant)?;
            } else if let Type::Aggregate(aggregate) = ty
                && self.counts[aggregate] > 0
            {
                let layout = &self.module.aggregates[aggregate];
                pending.extend((0..layout.member_count()).rev().filter_map(|index| {
                    let (member, start) = layout.member(index)?;
                    Some((member, offset + start, constant.element(index as usize)))
                }));
            }
        }
        Ok(())
    }

    pub fn load(
        &self,
        memory: &Memory,
        address: u64,
        ty: Type,
        out: &mut [u64],
    ) -> Result<(), Fault> {
        let mut next = 0;
        self.leaves(ty, &Constant::Undef, |shape, offset, _| {
            let bytes = memory.read(address.wrapping_add(offset), shape.bytes() as u64)?;
            shape.unpack(bytes, &mut out[next..][..shape.words()]);
            next += shape.words();
            Ok(())
        })
    }

    pub fn store(
        &self,
        memory: &mut Memory,
        address: u64,
        ty: Type,
        words: &[u64],
    ) -> Result<(), Fault> {
        let mut next = 0;
        self.leaves(ty, &Constant::Undef, |shape, offset, _| {
            let bytes = memory.write(address.wrapping_add(offset), shape.bytes() as u64)?;
            shape.pack(&words[next..][..shape.words()], bytes);
            next += shape.words();
            Ok(())
        })
    }

    /// Copies a value that was made as some other type, as when a call and its callee disagree.
    pub fn adapt(&self, words: &[u64], ty: Type, out: &mut [u64]) {
        let widths = self.shape(ty).into_iter().flat_map(Shape::word_widths);
        let masks = widths.map(low_bits).chain(std::iter::repeat(u64::MAX));
        for (index, (word, mask)) in out[..self.count(ty)].iter_mut().zip(masks).enumerate() {
            *word = words.get(index).map_or(0, |word| word & mask);
        }
    }
}

impl Interpreter<'_> {
    /// Appends the words of a constant to `out`.
    pub(super) fn encode(
        &self,
        ty: Type,
        constant: &Constant,
        out: &mut Vec<u64>,
    ) -> Result<(), Fault> {
        self.words.leaves(ty, constant, |shape, _, leaf| {
            let size = shape.lane_words();
            for (index, width) in (0..shape.words()).zip(shape.word_widths()) {
                let word = match *leaf.element(index / size) {
                    Constant::Undef => self.options.undefined_bits,
                    Constant::Address(symbol, offset) if index % size == 0 => {
                        self.address(symbol).wrapping_add_signed(offset)
                    }
                    ref number => number.word((index % size) as u32),
                };
                out.push(word & low_bits(width));
            }
            Ok(())
        })
    }
}
