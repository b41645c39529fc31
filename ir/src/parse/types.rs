//! Types, resolved against the data layout as they are read.
//!
//! A typed pointer is recognised by looking past its pointee, which is never read. So recursive
//! structs need no special care, and pointers to unsupported types are fine.

use super::lexer::Kind;
use super::{
    MAX_INTEGER_BITS, MAX_LANES, MAX_NESTING, MAX_TYPE_BYTES, MAX_VALUE_PARTS, MAX_VECTOR_BITS,
    Parser, Result,
};
use crate::text::unquote;
use crate::{AggregateLayout, Scalar, Type};

/// A type with its room in memory. `Void` stands for any type without a size.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub ty: Type,
    pub size: u64,
    pub align: u32,
    /// How many aggregates nest in it.
    pub depth: u32,
    /// How many scalars and lanes it has. An empty aggregate counts as one, and a wide integer as
    /// the square of its words, which is what multiplying it takes.
    pub parts: u64,
    /// The name of the unsupported float for whose bits `ty` stands. Memory may hold one.
    pub foreign: Option<&'static str>,
}

const UNSIZED: Shape =
    Shape { ty: Type::Void, size: 0, align: 1, depth: 0, parts: 1, foreign: None };
const FOREIGN_FLOATS: [(&str, u32); 3] = [("fp128", 128), ("ppc_fp128", 128), ("bfloat", 16)];

fn integer_width(word: &str) -> Option<&str> {
    word.strip_prefix('i').filter(|rest| rest.bytes().next().is_some_and(|b| b.is_ascii_digit()))
}

impl Parser<'_> {
    pub(super) fn at_type(&self) -> bool {
        let word = self.text();
        match self.kind() {
            Kind::Word => {
                integer_width(word).is_some()
                    || matches!(
                        word,
                        "void" | "ptr" | "half" | "float" | "double" | "x86_fp80" | "metadata"
                    )
                    || matches!(word, "label" | "token" | "x86_mmx" | "x86_amx" | "target")
                    || FOREIGN_FLOATS.iter().any(|float| float.0 == word)
            }
            kind => matches!(kind, Kind::Local | Kind::Bracket | Kind::Brace | Kind::Angle),
        }
    }

    /// The type of a value, or `void`.
    pub(super) fn result_type(&mut self) -> Result<Type> {
        let start = self.next;
        let shape = self.shape()?;
        match shape.foreign {
            Some(name) => Err(self.unsupported(start, &format!("the type `{name}`"))),
            None if shape.parts > MAX_VALUE_PARTS => Err(self.error(
                start,
                format!("this is too large for a value, which has at most {MAX_VALUE_PARTS} parts"),
            )),
            None => Ok(shape.ty),
        }
    }

    /// Takes one of the few types that nearly every operand has, if it comes next.
    #[inline]
    pub(super) fn common_type(&mut self) -> Option<Type> {
        let ty = match self.text().as_bytes() {
            b"ptr" => Type::PTR,
            b"i1" => Type::I1,
            b"i8" => Type::I8,
            b"i16" => Type::int(16),
            b"i32" => Type::I32,
            b"i64" => Type::I64,
            _ => return None,
        };
        let goes_on = match self.token(self.next + 1).kind {
            Kind::Word => self.text_at(self.next + 1) == "addrspace",
            kind => matches!(kind, Kind::Star | Kind::Paren),
        };
        self.next += usize::from(!goes_on);
        (!goes_on).then_some(ty)
    }

    pub(super) fn value_type(&mut self) -> Result<Type> {
        if let Some(ty) = self.common_type() {
            return Ok(ty);
        }
        let start = self.next;
        match self.result_type()? {
            Type::Void => Err(self.error(start, format!("{} has no values", self.quote(start)))),
            ty => Ok(ty),
        }
    }

    pub(super) fn sized_shape(&mut self) -> Result<Shape> {
        let start = self.next;
        let shape = self.shape()?;
        if shape.ty == Type::Void {
            return Err(self.error(start, format!("{} has no size", self.quote(start))));
        }
        Ok(shape)
    }

    /// Any type. The parameter list of a function type is left for the caller.
    pub(super) fn shape(&mut self) -> Result<Shape> {
        if let Some(ty) = self.common_type() {
            return Ok(self.simple(ty));
        }
        if !self.at_type() {
            return Err(self.expected("a type"));
        }
        let start = self.next;
        let (mut index, mut pointer) = (self.after(start), None);
        loop {
            match self.token(index).kind {
                Kind::Star => pointer = Some(index),
                Kind::Paren => {}
                Kind::Word if self.text_at(index) == "addrspace" => {}
                _ => break,
            }
            index = self.after(index);
        }
        let Some(star) = pointer else { return self.pointee() };
        let has_space = star >= start + 5 && self.text_at(star - 4) == "addrspace";
        let space = if has_space { self.visit(star - 4, Self::address_space)? } else { 0 };
        self.next = star + 1;
        self.pointer(space, start)
    }

    /// A type, ignoring any `*` after it.
    pub(super) fn pointee(&mut self) -> Result<Shape> {
        let start = self.next;
        let scalar = match self.bump() {
            "void" => return Ok(UNSIZED),
            "half" => Scalar::Half,
            "float" => Scalar::Float,
            "double" => Scalar::Double,
            "x86_fp80" => Scalar::Extended,
            "ptr" => {
                let space = self.address_space()?;
                return self.pointer(space, start);
            }
            "[" => return self.nested(Self::array),
            "{" => return self.nested(|parser| parser.structure(false)),
            "<" if self.eat("{") => return self.nested(|parser| parser.structure(true)),
            "<" => return self.nested(Self::vector),
            name if name.starts_with('%') => return self.named(start),
            word => match integer_width(word).map(str::parse) {
                Some(Ok(bits @ 1..=MAX_INTEGER_BITS)) => Scalar::Int(bits),
                Some(_) => {
                    let message = format!("integers have 1 to {MAX_INTEGER_BITS} bits");
                    return Err(self.error(start, message));
                }
                None => return self.foreign_float(start),
            },
        };
        Ok(self.simple(Type::Scalar(scalar)))
    }

    /// An optional `addrspace(N)`.
    pub(super) fn address_space(&mut self) -> Result<u32> {
        if !self.eat("addrspace") {
            return Ok(0);
        }
        self.expect("(")?;
        let space = self.number()?;
        self.expect(")")?;
        Ok(space)
    }

    pub(super) fn simple(&self, ty: Type) -> Shape {
        let align = self.layout.align(ty);
        let size = self.layout.bits(ty).div_ceil(8).next_multiple_of(align).into();
        let parts = u64::from(ty.lanes() * self.layout.bits(ty.element()).div_ceil(64).pow(2));
        Shape { ty, size, align, depth: 0, parts, foreign: None }
    }

    fn pointer(&self, space: u32, start: usize) -> Result<Shape> {
        if self.layout.pointer_bits_in(space) != self.layout.pointer_bits {
            let what = format!("address space {space}, whose pointers have another size,");
            return Err(self.unsupported(start, &what));
        }
        Ok(self.simple(Type::Scalar(Scalar::Pointer(space))))
    }

    fn foreign_float(&self, start: usize) -> Result<Shape> {
        let Some(&(name, bits)) = FOREIGN_FLOATS.iter().find(|f| f.0 == self.text_at(start)) else {
            return Err(self.unsupported(start, &format!("the type {}", self.quote(start))));
        };
        let align = self.layout.float_align(bits);
        let size = u64::from((bits / 8).next_multiple_of(align));
        Ok(Shape { ty: Type::int(bits), size, align, depth: 0, parts: 1, foreign: Some(name) })
    }

    fn named(&mut self, start: usize) -> Result<Shape> {
        let name = unquote(&self.text_at(start)[1..]);
        let Some(&(definition, known)) = self.types.get(&name) else {
            return Err(self.error(start, format!("unknown type {}", self.quote(start))));
        };
        if let Some(shape) = known {
            return Ok(shape);
        }
        let shape = self.visit(definition, |parser| match parser.text() {
            "opaque" => Ok(UNSIZED),
            "{" | "<" => parser.shape(),
            _ => parser.nested(Self::shape),
        })?;
        self.types.insert(name, (definition, Some(shape)));
        Ok(shape)
    }

    fn vector(&mut self) -> Result<Shape> {
        let start = self.next;
        if self.text() == "vscale" {
            return Err(self.unsupported(start, "a scalable vector"));
        }
        let lanes: u64 = self.number()?;
        if !(1..=u64::from(MAX_LANES)).contains(&lanes) {
            return Err(self.error(start, format!("vectors have 1 to {MAX_LANES} lanes")));
        }
        self.expect("x")?;
        let Type::Scalar(lane) = self.value_type()? else {
            return Err(self.error(start + 2, "lanes must be integers, floats or pointers"));
        };
        if lane == Scalar::Extended {
            return Err(self.unsupported(start + 2, "a vector of `x86_fp80`"));
        }
        self.expect(">")?;
        let ty = Type::Vector(lane, lanes as u16);
        if self.layout.bits(ty) > MAX_VECTOR_BITS {
            return Err(self.error(start, format!("vectors have at most {MAX_VECTOR_BITS} bits")));
        }
        Ok(self.simple(ty))
    }

    fn array(&mut self) -> Result<Shape> {
        let start = self.next - 1;
        let length: u64 = self.number()?;
        self.expect("x")?;
        let inner @ Shape { ty: element, size: stride, .. } = self.sized_shape()?;
        self.expect("]")?;
        let size = self.limit_size(stride.saturating_mul(length), start)?;
        let parts = inner.parts.saturating_mul(length);
        self.aggregate(
            AggregateLayout::Array { element, length, stride },
            Shape { size, parts, ..inner },
        )
    }

    fn structure(&mut self, packed: bool) -> Result<Shape> {
        let start = self.next - 1;
        let members = self.list("}", Self::sized_shape)?;
        if packed {
            self.expect(">")?;
        }
        self.lay_out(&members, packed, start)
    }

    /// The `{ ty, i1 }` of `cmpxchg`.
    pub(super) fn with_flag(&mut self, ty: Type) -> Result<Type> {
        let members = [self.simple(ty), self.simple(ty.with_int(1))];
        Ok(self.lay_out(&members, false, self.next)?.ty)
    }

    fn lay_out(&mut self, members: &[Shape], packed: bool, start: usize) -> Result<Shape> {
        let (mut size, mut align) = (0u64, 1);
        let mut fields = Vec::with_capacity(members.len());
        for member in members {
            let member_align = if packed { 1 } else { member.align };
            let offset = size.next_multiple_of(member_align.into());
            fields.push((member.ty, offset));
            size = self.limit_size(offset + member.size, start)?;
            align = align.max(member_align);
        }
        if !packed {
            align = align.max(self.layout.aggregate_align);
        }
        let size = size.next_multiple_of(align.into());
        let depth = members.iter().map(|member| member.depth).max().unwrap_or(0);
        let parts = members.iter().map(|member| member.parts).fold(0, u64::saturating_add);
        let layout = AggregateLayout::Struct { fields, packed, size, align };
        self.aggregate(layout, Shape { size, align, depth, parts, ..UNSIZED })
    }

    /// `contents` describes all the members together.
    fn aggregate(&mut self, layout: AggregateLayout, contents: Shape) -> Result<Shape> {
        // Named types are read once, so they can nest deeper than the parser ever recurses.
        if contents.depth == MAX_NESTING {
            let message = format!("this type nests more than {MAX_NESTING} deep");
            return Err(self.error(self.next - 1, message));
        }
        let ty = Type::Aggregate(self.module.aggregates.intern(layout));
        Ok(Shape {
            ty,
            depth: contents.depth + 1,
            parts: contents.parts.max(1),
            foreign: None,
            ..contents
        })
    }

    fn limit_size(&self, size: u64, start: usize) -> Result<u64> {
        if size > MAX_TYPE_BYTES {
            return Err(self.error(start, format!("this type is over {MAX_TYPE_BYTES} bytes")));
        }
        Ok(size)
    }

    /// The type and offset of a lane or member.
    pub(super) fn member(&self, ty: Type, index: u64) -> Option<(Type, u64)> {
        match ty {
            Type::Aggregate(aggregate) => self.module.aggregates[aggregate].member(index),
            Type::Vector(_, lanes) if index < u64::from(lanes) => Some((ty.element(), 0)),
            _ => None,
        }
    }

    pub(super) fn mismatch(&self, index: usize, wanted: Type, found: Type) -> crate::Error {
        let [wanted, found] = [wanted, found].map(|ty| self.module.aggregates.describe(ty));
        self.error(index, format!("expected a value of type `{wanted}`, found `{found}`"))
    }
}
