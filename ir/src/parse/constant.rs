//! Literals and constant expressions.
//!
//! An expression folds to a [`Constant`] when it is a number or a symbol plus an offset. Any other
//! stays a small tree, which becomes instructions where it is used.

use num_bigint::{BigInt, Sign};

use super::lexer::Kind;
use super::{MAX_INTEGER_BITS, Parser, Result};
use crate::keywords::{BINARY, CASTS, find};
use crate::text::{unescape, unquote};
use crate::{AggregateLayout, BinaryOp, CastOp, Constant, Op, Scalar, Type, float};

#[derive(Clone, Debug)]
pub(super) struct Expression {
    pub ty: Type,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    /// Never `Elements`.
    Known(Constant),
    Text(Vec<u8>),
    Members(Vec<Expression>),
    Computed(Box<Op>, Vec<Expression>),
}

impl Expression {
    pub fn known(ty: Type, constant: Constant) -> Expression {
        Expression { ty, form: Form::Known(constant) }
    }

    /// Its value, if no instruction is needed to find it.
    pub fn to_constant(&self) -> Option<Constant> {
        let elements: Vec<Constant> = match &self.form {
            Form::Known(constant) => return Some(constant.clone()),
            Form::Computed(..) => return None,
            Form::Text(bytes) => bytes.iter().map(|&byte| Constant::Bits(byte.into())).collect(),
            Form::Members(members) => {
                members.iter().map(Self::to_constant).collect::<Option<_>>()?
            }
        };
        Some(match self.ty {
            Type::Vector(..) => Constant::vector(elements),
            _ if elements.iter().all(|element| *element == Constant::Bits(0)) => Constant::Bits(0),
            _ => Constant::Elements(elements.into()),
        })
    }

    /// The value of a literal index, or of every lane of one.
    pub fn as_index(&self) -> Option<i64> {
        let (constant, bits) = (self.to_constant()?, self.ty.int_bits()?.min(64));
        let is_number = matches!(constant, Constant::Bits(_) | Constant::Wide(_));
        is_number.then(|| (constant.word(0) << (64 - bits)) as i64 >> (64 - bits))
    }
}

/// Whether a value, and not an attribute, starts with this word.
pub(super) fn starts_value(word: &str) -> bool {
    matches!(word, "true" | "false" | "null" | "undef" | "poison" | "zeroinitializer" | "none")
        || matches!(word, "c" | "splat" | "getelementptr" | "blockaddress" | "icmp" | "fcmp")
        || matches!(word, "select" | "dso_local_equivalent" | "no_cfi" | "asm" | "ptrtoaddr")
        || find(CASTS, word).is_some()
        || find(BINARY, word).is_some()
}

impl Parser<'_> {
    pub(super) fn typed_constant(&mut self) -> Result<Expression> {
        let ty = self.sized_shape()?.ty;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<Expression> {
        let (start, kind) = (self.next, self.kind());
        let is_pointer = matches!(ty, Type::Scalar(Scalar::Pointer(_)));
        let constant = match (kind, self.text(), ty) {
            (Kind::Integer, text, Type::Scalar(Scalar::Int(bits))) => integer(text, bits.into()),
            (Kind::Float, text, Type::Scalar(Scalar::Int(bits))) => {
                let value = float::parse_foreign(text, self.text_at(start.saturating_sub(1)));
                value.map(|it| Constant::from_words(bits.into(), |word| (it >> (64 * word)) as u64))
            }
            (Kind::Float, text, Type::Scalar(scalar)) => float::parse(text, scalar),
            (Kind::Word, "true", Type::I1) => Some(Constant::Bits(1)),
            (Kind::Word, "false", Type::I1) | (Kind::Word, "zeroinitializer", _) => {
                Some(Constant::Bits(0))
            }
            (Kind::Word, "null", _) if is_pointer => Some(Constant::Bits(0)),
            (Kind::Word, "undef" | "poison", _) => Some(Constant::Undef),
            (Kind::Global, ..) if is_pointer => Some(self.address_of(start)?),
            (Kind::Word, "true" | "false" | "null", _) => None,
            (Kind::Word | Kind::Bracket | Kind::Brace | Kind::Angle, ..) => {
                let expression = self.nested(|parser| parser.compound(ty))?;
                if expression.ty != ty {
                    return Err(self.mismatch(start, ty, expression.ty));
                }
                return Ok(expression);
            }
            _ => None,
        };
        let constant = constant.ok_or_else(|| self.expected_value(ty))?;
        self.next += 1;
        Ok(Expression::known(ty, constant))
    }

    fn expected_value(&self, ty: Type) -> crate::Error {
        self.expected(&format!("a value of type `{}`", self.module.aggregates.describe(ty)))
    }

    fn compound(&mut self, ty: Type) -> Result<Expression> {
        let start = self.next;
        if self.kind() == Kind::Word && !starts_value(self.text()) {
            return Err(self.expected_value(ty));
        }
        let form = match self.bump() {
            "[" => self.members(ty, "]", start)?,
            "{" => self.members(ty, "}", start)?,
            "<" if self.eat("{") => {
                let form = self.members(ty, "}", start)?;
                self.expect(">")?;
                form
            }
            "<" => self.members(ty, ">", start)?,
            "c" => {
                let quoted = self.take(Kind::String, "a string")?;
                let bytes = unescape(&quoted[1..quoted.len() - 1]);
                let length = bytes.len() as u64;
                let array = AggregateLayout::Array { element: Type::I8, length, stride: 1 };
                let ty = Type::Aggregate(self.module.aggregates.intern(array));
                return Ok(Expression { ty, form: Form::Text(bytes) });
            }
            "splat" => {
                self.expect("(")?;
                let lane = self.typed_constant()?;
                self.expect(")")?;
                if !ty.is_vector() || lane.ty != ty.element() {
                    return Err(self.mismatch(start, ty, lane.ty));
                }
                match lane.form {
                    Form::Known(_) => lane.form,
                    _ => Form::Members(vec![lane; ty.lanes() as usize]),
                }
            }
            "dso_local_equivalent" | "no_cfi" => return self.constant(ty),
            "blockaddress" => {
                self.expect("(")?;
                let function = self.take(Kind::Global, "a function")?;
                self.expect(",")?;
                let label = self.take(Kind::Local, "a label")?;
                self.expect(")")?;
                return Ok(Expression::known(Type::PTR, self.block_address(function, label)));
            }
            "getelementptr" => return self.constant_address(start),
            word => return self.operation(word, start),
        };
        Ok(Expression { ty, form })
    }

    /// A label's address is a small number, and `indirectbr` a switch on it.
    pub(super) fn block_address(&mut self, function: &str, label: &str) -> Constant {
        let [function, label] = [function, label].map(|name| unquote(&name[1..]));
        let fresh = self.block_addresses.len() as u64 + 1;
        Constant::Bits(
            *self.block_addresses.entry((function.into(), label.into())).or_insert(fresh),
        )
    }

    fn members(&mut self, ty: Type, close: &str, start: usize) -> Result<Form> {
        let wrong_count = |parser: &Self| {
            let ty = parser.module.aggregates.describe(ty);
            parser.error(start, format!("this does not have the members of `{ty}`"))
        };
        let mut count = 0;
        let members = self.list(close, |parser| {
            let (wanted, _) = parser.member(ty, count).ok_or_else(|| wrong_count(parser))?;
            let (at, found) = (parser.next, parser.sized_shape()?.ty);
            if found != wanted {
                return Err(parser.mismatch(at, wanted, found));
            }
            count += 1;
            parser.constant(wanted)
        })?;
        if self.member(ty, count).is_some() || matches!(ty, Type::Scalar(_)) {
            return Err(wrong_count(self));
        }
        Ok(Form::Members(members))
    }

    fn constant_address(&mut self, start: usize) -> Result<Expression> {
        self.flags();
        if self.eat("inrange") {
            self.skip();
        }
        self.expect("(")?;
        let source = self.sized_shape()?;
        self.expect(",")?;
        let mut operands = self.list(")", |parser| {
            parser.eat("inrange");
            parser.typed_constant()
        })?;
        let indices: Vec<_> = operands.iter().map(|index| (index.ty, index.as_index())).collect();
        let path = self.resolve_address(source, &indices, start)?;
        let mut address = operands.remove(0);
        for &(position, stride) in &path.scaled {
            let index = operands[position - 1].clone();
            let ty = if index.ty.is_vector() { path.ty } else { address.ty };
            address = self.fold(Op::Offset { stride }, ty, vec![address, index]);
        }
        let (ty, offset) = self.path_offset(&path, address.ty);
        let operands = vec![address, Expression::known(ty, offset)];
        Ok(self.fold(Op::Offset { stride: 1 }, path.ty, operands))
    }

    fn operation(&mut self, word: &str, start: usize) -> Result<Expression> {
        self.flags();
        let op = match word {
            "icmp" | "fcmp" => self.comparison(word)?,
            "select" => Op::Select,
            _ => match find(BINARY, word) {
                Some(binary) => Op::Binary(binary),
                None if word == "ptrtoaddr" || find(CASTS, word).is_some() => {
                    self.expect("(")?;
                    let operand = self.typed_constant()?;
                    let (cast, ty) = self.cast_target(word, operand.ty)?;
                    self.expect(")")?;
                    return Ok(self.fold(cast, ty, vec![operand]));
                }
                None => return Err(self.unsupported(start, &format!("`{word}` as a constant"))),
            },
        };
        self.expect("(")?;
        let operands = self.list(")", Self::typed_constant)?;
        let ty = match (&op, &operands[..]) {
            (Op::Binary(_), [left, right]) if left.ty == right.ty => left.ty,
            (Op::IntCompare(_) | Op::FloatCompare(_), [left, _]) => left.ty.with_int(1),
            (Op::Select, [_, chosen, _]) => chosen.ty,
            _ => return Err(self.error(start, format!("wrong operands for `{word}`"))),
        };
        Ok(self.fold(op, ty, operands))
    }

    fn fold(&self, op: Op, ty: Type, operands: Vec<Expression>) -> Expression {
        let form = match self.folded(&op, ty, &operands) {
            Some(constant) => Form::Known(constant),
            None => Form::Computed(Box::new(op), operands),
        };
        Expression { ty, form }
    }

    fn folded(&self, op: &Op, ty: Type, operands: &[Expression]) -> Option<Constant> {
        use Constant::{Address, Bits};
        let (Form::Known(first), Type::Scalar(_)) = (&operands[0].form, ty) else { return None };
        let (from, bits) = (operands[0].ty, self.layout.bits(ty));
        let is_pointer = |ty| matches!(ty, Type::Scalar(Scalar::Pointer(_)));
        let amount = match op {
            Op::Cast(cast) => {
                let keeps_bits = match cast {
                    CastOp::Bitcast => is_pointer(from) && from == ty,
                    CastOp::PtrToInt => is_pointer(from) && ty.int_bits().is_some(),
                    CastOp::IntToPtr => is_pointer(ty) && from == Type::int(from.int_bits()?),
                    CastOp::Trunc => from == Type::int(from.int_bits()?) && ty.int_bits().is_some(),
                    _ => false,
                };
                let whole = !matches!(first, Address(..)) || bits == self.layout.pointer_bits;
                (keeps_bits && whole).then_some(0)?
            }
            Op::Offset { stride } => operands[1].as_index()?.wrapping_mul(*stride as i64),
            Op::Binary(BinaryOp::Add) if bits <= 64 => operands[1].as_index()?,
            Op::Binary(BinaryOp::Sub) if bits <= 64 => match (first, &operands[1].form) {
                (Address(a, left), Form::Known(Address(b, right))) if a == b => {
                    return Some(Constant::int(bits, left.wrapping_sub(*right)));
                }
                _ => operands[1].as_index()?.wrapping_neg(),
            },
            _ => return None,
        };
        match *first {
            Address(symbol, offset) => Some(Address(symbol, offset.wrapping_add(amount))),
            Bits(value) => {
                let sum = value.wrapping_add(amount as u64);
                Some(Constant::from_words(bits, |word| if word == 0 { sum } else { 0 }))
            }
            _ => None,
        }
    }
}

/// An integer literal, truncated to `bits` as LLVM does.
fn integer(text: &str, bits: u32) -> Option<Constant> {
    if let Ok(small) = text.parse() {
        return Some(Constant::int(bits, small));
    }
    if text.len() > usize::from(MAX_INTEGER_BITS) {
        return None;
    }
    let mut value = match text.split_once("0x") {
        Some((_, digits)) => BigInt::parse_bytes(digits.as_bytes(), 16)?,
        None => text.parse().ok()?,
    };
    // LLVM takes the highest set bit of `s0x...` as its sign.
    if text.starts_with('s') && value.sign() == Sign::Plus {
        value -= BigInt::from(1) << value.bits();
    }
    let words = (value & ((BigInt::from(1) << bits) - 1u8)).to_u64_digits().1;
    Some(Constant::from_words(bits, |word| words.get(word as usize).copied().unwrap_or(0)))
}
