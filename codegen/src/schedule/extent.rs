//! Which bytes an access of legal IR touches, as far as that tells two accesses apart.

use smallvec::{SmallVec, smallvec};
use trilane_ir::{BinaryOp, Constant, Flags, Function, Op, Symbol, Value};

/// How many values the search for an address's object may visit.
const SEARCH: usize = 24;

/// A variable or an alloca, or else any value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Base {
    Symbol(Symbol),
    Value(Value),
    /// A register that points at spills and saves, which no other address can reach.
    Private(u32),
}

/// Some bytes of memory. The default could be any.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Extent {
    object: Option<Base>,
    /// A base, the offset from it, and the length.
    range: Option<(Base, i32, u32)>,
}

impl Extent {
    /// The `bytes` at `address`, or anywhere in its object if there is no such count.
    pub(crate) fn at(function: &Function, address: Value, bytes: Option<u32>) -> Extent {
        let (mut base, mut offset) = (address, 0i32);
        for _ in 0..SEARCH {
            let node = &function[base];
            let is_sum =
                node.op == Op::Binary(BinaryOp::Add) || node.flags.contains(Flags::DISJOINT);
            let Some(step) = is_sum.then(|| function.as_signed(node.args[1])).flatten() else {
                break;
            };
            (base, offset) = (node.args[0], offset.wrapping_add(step as i32));
        }
        let (base, offset) = match function.as_constant(base) {
            Some(&Constant::Address(symbol, addend)) => {
                (Base::Symbol(symbol), offset.wrapping_add(addend as i32))
            }
            _ => (Base::Value(base), offset),
        };
        Extent {
            object: object(function, address),
            range: bytes.map(|bytes| (base, offset, bytes)),
        }
    }

    /// A spill slot or a saved register, at `offset` from the register numbered `base`.
    pub(crate) fn private(base: u32, offset: i32, bytes: u32) -> Extent {
        Extent { object: Some(Base::Private(0)), range: Some((Base::Private(base), offset, bytes)) }
    }

    /// The same in another run of its block, where values differ.
    pub(crate) fn repeated(self) -> Extent {
        Extent { range: self.range.filter(|it| !matches!(it.0, Base::Value(_))), ..self }
    }

    /// Whether the two may share a byte.
    pub(super) fn meets(&self, other: &Extent) -> bool {
        match (self.range, other.range) {
            (Some((base, start, length)), Some((other_base, other_start, other_length)))
                if base == other_base =>
            {
                (other_start.wrapping_sub(start) as u32) < length
                    || (start.wrapping_sub(other_start) as u32) < other_length
            }
            _ if self.is_private() != other.is_private() => false,
            _ => self.object.zip(other.object).is_none_or(|(one, other)| one == other),
        }
    }

    fn is_private(&self) -> bool {
        matches!(self.object, Some(Base::Private(_)))
    }

    /// The same, if the symbol that it lies in is `distinct` from every other.
    pub(crate) fn trusting(self, distinct: impl Fn(Symbol) -> bool) -> Extent {
        let is_trusted =
            |object: &Base| !matches!(*object, Base::Symbol(symbol) if !distinct(symbol));
        Extent { object: self.object.filter(is_trusted), ..self }
    }
}

/// The one object that `address` is derived from by steps that stay in bounds.
fn object(function: &Function, address: Value) -> Option<Base> {
    let (mut seen, mut found): (SmallVec<[Value; SEARCH]>, _) = (smallvec![address], None);
    for index in 0..SEARCH {
        let Some(&value) = seen.get(index) else { return found };
        let node = &function[value];
        let is_object = |it: Value| {
            matches!(function[it].op, Op::Const(Constant::Address(..)) | Op::Alloca { .. })
        };
        let sources = match node.op {
            Op::Phi(_) if node.args.len() < SEARCH => &node.args[..],
            Op::Select => &node.args[1..],
            Op::Binary(BinaryOp::Add) if node.flags.contains(Flags::INBOUNDS) => {
                // Simplification moves a constant to the right, be it the pointer or the offset.
                let pointer = usize::from(matches!(
                    function[node.args[1]].op,
                    Op::Const(Constant::Address(..))
                ));
                &node.args[pointer..=pointer]
            }
            Op::Binary(BinaryOp::Add) if function.as_bits(node.args[1]).is_some() => {
                &node.args[..1]
            }
            _ if is_object(value) => {
                let object = match node.op {
                    Op::Const(Constant::Address(symbol, _)) => Base::Symbol(symbol),
                    _ => Base::Value(value),
                };
                if *found.get_or_insert(object) != object {
                    return None;
                }
                &[]
            }
            _ => return None,
        };
        for source in sources {
            if !seen.contains(source) {
                seen.push(*source);
            }
        }
    }
    None
}
