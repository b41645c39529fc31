//! What the computing instructions mean for one thread. The approximate ones, such as
//! `sin.approx`, use the host's functions, which are within the bounds that PTX gives.

use trilane_isa::ptx::Type;

use super::operation::Compute;

/// A type that lives in the low bits of a slot.
trait Value {
    fn from_slot(slot: u64) -> Self;
    fn to_slot(self) -> u64;
}

macro_rules! values {
    ($($ty:ty: |$slot:ident| $from:expr, |$value:ident| $to:expr;)*) => {$(
        impl Value for $ty {
            #[inline]
            fn from_slot($slot: u64) -> Self { $from }
            #[inline]
            fn to_slot(self) -> u64 { let $value = self; $to }
        }
    )*};
}

values! {
    bool: |slot| slot != 0, |value| value.into();
    u16: |slot| slot as u16, |value| value.into();
    u32: |slot| slot as u32, |value| value.into();
    u64: |slot| slot, |value| value;
    i16: |slot| slot as i16, |value| value as u64;
    i32: |slot| slot as i32, |value| value as u64;
    i64: |slot| slot as i64, |value| value as u64;
    f32: |slot| f32::from_bits(slot as u32), |value| value.to_bits().into();
    f64: |slot| f64::from_bits(slot), |value| value.to_bits();
}

/// Wraps a typed closure as a [`Compute`] and its number of inputs. The default type is `T`.
macro_rules! lift {
    (@type) => { T };
    (@type $ty:ty) => { $ty };
    (|$($input:ident $(: $ty:ty)?),*| $body:expr) => {{
        let function: Compute = |a, b, c| {
            let [$($input,)* ..] = [a, b, c];
            $(let $input = <lift!(@type $($ty)?)>::from_slot($input);)*
            Value::to_slot($body)
        };
        (function, [$(stringify!($input)),*].len())
    }};
}

/// Evaluates `$body` with `T` as the Rust type for `$ty`; returns `None` for other types.
macro_rules! for_type {
    ($ty:expr, integers, $body:expr) => {
        for_type!($ty, [B16 | U16 => u16, B32 | U32 => u32, B64 | U64 => u64,
            S16 => i16, S32 => i32, S64 => i64], $body)
    };
    ($ty:expr, floats, $body:expr) => { for_type!($ty, [F32 => f32, F64 => f64], $body) };
    ($ty:expr, [$($($name:ident)|* => $rust:ty),*], $body:expr) => {
        match $ty {
            $($(Type::$name)|* => { type T = $rust; $body })*
            _ => return None,
        }
    };
}

/// An instruction's meaning and number of inputs, by its name with any variant, such as `mul.hi`.
pub(super) fn function(name: &str, ty: Type) -> Option<(Compute, usize)> {
    if ty.is_float() {
        return float(name, ty);
    }
    type T = u64;
    Some(match (name, ty) {
        ("and", _) => lift!(|a, b| a & b),
        ("or", _) => lift!(|a, b| a | b),
        ("xor", _) => lift!(|a, b| a ^ b),
        ("not", Type::Pred) => lift!(|a| a ^ 1),
        ("not", _) => lift!(|a| !a),
        ("shf.l.wrap", Type::B32) => lift!(|a, b, c: u32| join(a, b) << (c & 31) >> 32),
        ("shf.l.clamp", Type::B32) => lift!(|a, b, c: u32| join(a, b) << c.min(32) >> 32),
        ("shf.r.wrap", Type::B32) => lift!(|a, b, c: u32| join(a, b) >> (c & 31)),
        ("shf.r.clamp", Type::B32) => lift!(|a, b, c: u32| join(a, b) >> c.min(32)),
        ("prmt", Type::B32) => lift!(|a, b, c| permute(join(a, b), c)),
        _ => return integer(name, ty),
    })
}

fn join(low: u64, high: u64) -> u64 {
    high << 32 | low & 0xffff_ffff
}

fn permute(bytes: u64, selectors: u64) -> u32 {
    u32::from_le_bytes(std::array::from_fn(|index| {
        let selector = selectors >> (4 * index);
        let byte = (bytes >> (8 * (selector & 7))) as i8;
        (if selector & 8 == 0 { byte } else { byte >> 7 }) as u8
    }))
}

/// The whole product, modulo 2^128.
fn product(a: impl Into<i128>, b: impl Into<i128>) -> i128 {
    a.into().wrapping_mul(b.into())
}

/// The position of the highest bit that differs from the sign.
fn highest_bit(value: i128) -> Option<u32> {
    (if value < 0 { !value } else { value }).checked_ilog2()
}

fn extract(value: i128, position: u8, length: u8, signed: bool) -> u64 {
    let (field, unused) = (value >> position.min(127), 128 - u32::from(length.min(127)));
    match (length, signed) {
        (0, _) => 0,
        (_, true) => (field << unused >> unused) as u64,
        (_, false) => ((field as u128) << unused >> unused) as u64,
    }
}

fn integer(name: &str, ty: Type) -> Option<(Compute, usize)> {
    Some(for_type!(
        ty,
        integers,
        match name {
            "add" => lift!(|a, b| a.wrapping_add(b)),
            "sub" => lift!(|a, b| a.wrapping_sub(b)),
            "mul.lo" => lift!(|a, b| a.wrapping_mul(b)),
            "mul.hi" => lift!(|a, b| (product(a, b) >> T::BITS) as u64),
            "mul.wide" => lift!(|a, b| product(a, b) as u64),
            "mad.lo" => lift!(|a, b, c| a.wrapping_mul(b).wrapping_add(c)),
            "mad.hi" => lift!(|a, b, c: u64| c.wrapping_add((product(a, b) >> T::BITS) as u64)),
            "mad.wide" => lift!(|a, b, c: u64| c.wrapping_add(product(a, b) as u64)),
            // PTX leaves division by zero to the machine.
            "div" => lift!(|a, b| if b == 0 { !0 } else { a.wrapping_div(b) }),
            "rem" => lift!(|a, b| if b == 0 { !0 } else { a.wrapping_rem(b) }),
            "neg" => lift!(|a| a.wrapping_neg()),
            "abs" => lift!(|a| a.abs_diff(0)),
            "sad" => lift!(|a, b, c: u64| c.wrapping_add(a.abs_diff(b).to_slot())),
            "min" => lift!(|a, b| a.min(b)),
            "max" => lift!(|a, b| a.max(b)),
            "cnot" => lift!(|a| a == 0),
            "shl" => lift!(|a, b: u32| a.unbounded_shl(b)),
            "shr" => lift!(|a, b: u32| a.unbounded_shr(b)),
            "popc" => lift!(|a| a.count_ones()),
            "clz" => lift!(|a| a.leading_zeros()),
            "brev" => lift!(|a| a.reverse_bits()),
            "bfind" => lift!(|a| highest_bit(a.into()).unwrap_or(!0)),
            "bfind.shiftamt" => lift!(|a| highest_bit(a.into()).map_or(!0, |n| T::BITS - 1 - n)),
            "bfe" => lift!(|a, b: u32, c: u32| extract(a.into(), b as u8, c as u8, T::MIN != 0)),
            _ => return None,
        }
    ))
}

fn float(name: &str, ty: Type) -> Option<(Compute, usize)> {
    Some(for_type!(ty, floats, {
        // Unlike Rust's, these order the zeros.
        fn minimum(a: T, b: T) -> T {
            if b.is_nan() || !a.is_nan() && a.total_cmp(&b).is_le() { a } else { b }
        }
        fn maximum(a: T, b: T) -> T {
            -minimum(-a, -b)
        }
        match name {
            "add" => lift!(|a, b| a + b),
            "sub" => lift!(|a, b| a - b),
            "mul" => lift!(|a, b| a * b),
            "div" => lift!(|a, b| a / b),
            "fma" | "mad" => lift!(|a, b, c| a.mul_add(b, c)),
            "neg" => lift!(|a| -a),
            "abs" => lift!(|a| a.abs()),
            "copysign" => lift!(|a, b| b.copysign(a)),
            "min" => lift!(|a, b| minimum(a, b)),
            "max" => lift!(|a, b| maximum(a, b)),
            "min.NaN" => {
                lift!(|a, b| if a.is_nan() || b.is_nan() { T::NAN } else { minimum(a, b) })
            }
            "max.NaN" => {
                lift!(|a, b| if a.is_nan() || b.is_nan() { T::NAN } else { maximum(a, b) })
            }
            "sqrt" => lift!(|a| a.sqrt()),
            "rsqrt" => lift!(|a| a.sqrt().recip()),
            "rcp" => lift!(|a| a.recip()),
            "sin" => lift!(|a| a.sin()),
            "cos" => lift!(|a| a.cos()),
            "tanh" => lift!(|a| a.tanh()),
            "ex2" => lift!(|a| a.exp2()),
            "lg2" => lift!(|a| a.log2()),
            "saturate" => lift!(|a| if a > 0.0 { a.min(1.0) } else { 0.0 }),
            "testp.finite" => lift!(|a| a.is_finite()),
            "testp.infinite" => lift!(|a| a.is_infinite()),
            "testp.number" => lift!(|a| !a.is_nan()),
            "testp.notanumber" => lift!(|a| a.is_nan()),
            "testp.normal" => lift!(|a| a.is_normal() || a == 0.0),
            "testp.subnormal" => lift!(|a| a.is_subnormal()),
            _ => return None,
        }
    }))
}

pub(super) fn comparison(name: &str, ty: Type) -> Option<Compute> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let (function, _) = if ty.is_float() {
        for_type!(
            ty,
            floats,
            match name {
                "eq" => lift!(|a, b| a == b),
                "ne" => lift!(|a, b| matches!(a.partial_cmp(&b), Some(Less | Greater))),
                "lt" => lift!(|a, b| a < b),
                "le" => lift!(|a, b| a <= b),
                "gt" => lift!(|a, b| a > b),
                "ge" => lift!(|a, b| a >= b),
                "equ" => lift!(|a, b| matches!(a.partial_cmp(&b), None | Some(Equal))),
                "neu" => lift!(|a, b| a != b),
                "ltu" => lift!(|a, b| matches!(a.partial_cmp(&b), None | Some(Less))),
                "leu" => lift!(|a, b| a.partial_cmp(&b) != Some(Greater)),
                "gtu" => lift!(|a, b| matches!(a.partial_cmp(&b), None | Some(Greater))),
                "geu" => lift!(|a, b| a.partial_cmp(&b) != Some(Less)),
                "num" => lift!(|a, b| a.partial_cmp(&b).is_some()),
                "nan" => lift!(|a, b| a.partial_cmp(&b).is_none()),
                _ => return None,
            }
        )
    } else {
        for_type!(
            ty,
            integers,
            match (name, ty.is_signed()) {
                ("eq", _) => lift!(|a, b| a == b),
                ("ne", _) => lift!(|a, b| a != b),
                ("lt", _) | ("lo", false) => lift!(|a, b| a < b),
                ("le", _) | ("ls", false) => lift!(|a, b| a <= b),
                ("gt", _) | ("hi", false) => lift!(|a, b| a > b),
                ("ge", _) | ("hs", false) => lift!(|a, b| a >= b),
                _ => return None,
            }
        )
    };
    Some(function)
}

/// The new value of an atomic, from the old value and the operands.
pub(super) fn atomic(name: &str, ty: Type) -> Option<Compute> {
    let (function, _) = match name {
        "add" | "and" | "or" | "xor" | "min" | "max" => function(name, ty)?,
        _ => for_type!(
            ty,
            [B16 => u16, B32 | U32 => u32, B64 => u64],
            match name {
                "exch" => lift!(|_old, new| new),
                "cas" => lift!(|old, expected, new| if old == expected { new } else { old }),
                "inc" => lift!(|old, limit| if old >= limit { 0 } else { old + 1 }),
                "dec" => lift!(|old, limit| if old == 0 || old > limit { limit } else { old - 1 }),
                _ => return None,
            }
        ),
    };
    Some(function)
}

/// The result and the carry out of `add` or `sub` with a carry in.
pub(super) fn with_carry(name: &str, ty: Type) -> Option<[Compute; 2]> {
    let pair = for_type!(
        ty,
        [U32 | S32 => u32, U64 | S64 => u64],
        match name {
            "add" => [
                lift!(|a, b, c: bool| a.carrying_add(b, c).0),
                lift!(|a, b, c: bool| a.carrying_add(b, c).1),
            ],
            "sub" => [
                lift!(|a, b, c: bool| a.borrowing_sub(b, c).0),
                lift!(|a, b, c: bool| a.borrowing_sub(b, c).1),
            ],
            _ => return None,
        }
    );
    Some(pair.map(|(function, _)| function))
}

/// Turns a subnormal `.f32` into a zero of the same sign.
pub(super) fn flush(value: u64, _: u64, _: u64) -> u64 {
    if value & 0x7f80_0000 == 0 { value & 0x8000_0000 } else { value }
}

/// The mask of the bits that `bfi` replaces.
pub(super) fn bit_field(position: u64, length: u64, _: u64) -> u64 {
    (!u64::MAX.unbounded_shl(length as u32 & 0xff)).unbounded_shl(position as u32 & 0xff)
}
