//! Types. Scalars and vectors describe themselves; structs and arrays are interned in their module
//! with offsets already resolved, so that modules with different data layouts can be linked.

use std::fmt;

use cranelift_entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;

/// A type that can be a vector's lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    /// An integer of this many bits.
    Int(u16),
    /// IEEE binary16.
    Half,
    /// IEEE binary32.
    Float,
    /// IEEE binary64.
    Double,
    /// x87's 80 bits, which lowering turns into an integer. It is never a vector's lane.
    Extended,
    /// A pointer into this address space.
    Pointer(u32),
}

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// No value.
    Void,
    /// One scalar.
    Scalar(Scalar),
    /// One or more lanes.
    Vector(Scalar, u16),
    /// A struct or an array.
    Aggregate(Aggregate),
}

impl Scalar {
    /// The width in bits, where pointers have `pointer_bits`.
    #[inline]
    pub fn bits(self, pointer_bits: u32) -> u32 {
        match self {
            Scalar::Int(bits) => u32::from(bits),
            Scalar::Half => 16,
            Scalar::Float => 32,
            Scalar::Double => 64,
            Scalar::Extended => 80,
            Scalar::Pointer(_) => pointer_bits,
        }
    }

    /// Whether this is a float of any width.
    #[inline]
    pub fn is_float(self) -> bool {
        matches!(self, Scalar::Half | Scalar::Float | Scalar::Double | Scalar::Extended)
    }
}

impl Type {
    /// `i1`.
    pub const I1: Type = Type::int(1);
    /// `i8`.
    pub const I8: Type = Type::int(8);
    /// `i16`.
    pub const I16: Type = Type::int(16);
    /// `i32`.
    pub const I32: Type = Type::int(32);
    /// `i64`.
    pub const I64: Type = Type::int(64);
    /// `float`.
    pub const F32: Type = Type::Scalar(Scalar::Float);
    /// `double`.
    pub const F64: Type = Type::Scalar(Scalar::Double);
    /// `ptr`.
    pub const PTR: Type = Type::Scalar(Scalar::Pointer(0));

    /// The integer type of this width.
    pub const fn int(bits: u32) -> Type {
        Type::Scalar(Scalar::Int(bits as u16))
    }

    /// The scalar itself, or a vector's lane.
    #[inline]
    pub fn lane(self) -> Option<Scalar> {
        match self {
            Type::Scalar(lane) | Type::Vector(lane, _) => Some(lane),
            Type::Void | Type::Aggregate(_) => None,
        }
    }

    /// The type of one lane of a vector; any other type unchanged.
    #[inline]
    pub fn element(self) -> Type {
        self.lane().map_or(self, Type::Scalar)
    }

    /// A vector's length; 1 for any other type.
    #[inline]
    pub fn lanes(self) -> u32 {
        match self {
            Type::Vector(_, lanes) => u32::from(lanes),
            _ => 1,
        }
    }

    /// The address space of a pointer or a vector of them; 0 for any other type.
    pub fn space(self) -> u32 {
        if let Some(Scalar::Pointer(space)) = self.lane() { space } else { 0 }
    }

    /// Whether this is a vector.
    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self, Type::Vector(..))
    }

    /// Whether this is a float or a vector of floats.
    #[inline]
    pub fn is_float(self) -> bool {
        self.lane().is_some_and(Scalar::is_float)
    }

    /// The width of an integer, or of the lanes of an integer vector.
    #[inline]
    pub fn int_bits(self) -> Option<u32> {
        match self.lane() {
            Some(Scalar::Int(bits)) => Some(u32::from(bits)),
            _ => None,
        }
    }

    /// A scalar or vector of the same shape whose lanes are `lane`.
    #[inline]
    pub fn with_lane(self, lane: Scalar) -> Type {
        match self {
            Type::Vector(_, lanes) => Type::Vector(lane, lanes),
            _ => Type::Scalar(lane),
        }
    }

    /// A scalar or vector of the same shape whose lanes are integers of this width.
    #[inline]
    pub fn with_int(self, bits: u32) -> Type {
        self.with_lane(Scalar::Int(bits as u16))
    }

    /// The vector of `lanes` copies of this type's lane.
    pub fn with_lanes(self, lanes: u32) -> Type {
        self.lane().map_or(self, |lane| Type::Vector(lane, lanes as u16))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Scalar::Int(bits) => write!(f, "i{bits}"),
            Scalar::Half => f.write_str("half"),
            Scalar::Float => f.write_str("float"),
            Scalar::Double => f.write_str("double"),
            Scalar::Extended => f.write_str("x86_fp80"),
            Scalar::Pointer(0) => f.write_str("ptr"),
            Scalar::Pointer(space) => write!(f, "ptr addrspace({space})"),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Type::Void => f.write_str("void"),
            Type::Scalar(scalar) => scalar.fmt(f),
            Type::Vector(lane, lanes) => write!(f, "<{lanes} x {lane}>"),
            Type::Aggregate(aggregate) => write!(f, "%{aggregate}"),
        }
    }
}

/// A struct or array type, interned in [`Aggregates`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Aggregate(u32);
entity_impl!(Aggregate, "aggregate");

/// The members of an aggregate and their places in memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AggregateLayout {
    /// A struct.
    Struct {
        /// Each field's type and byte offset.
        fields: Vec<(Type, u64)>,
        /// Whether it was written `<{ }>`.
        packed: bool,
        /// Bytes, with trailing padding.
        size: u64,
        /// Alignment in bytes.
        align: u32,
    },
    /// An array.
    Array {
        /// The element type.
        element: Type,
        /// The number of elements.
        length: u64,
        /// Bytes from one element to the next.
        stride: u64,
    },
}

impl AggregateLayout {
    /// The number of fields or elements.
    pub fn member_count(&self) -> u64 {
        match self {
            AggregateLayout::Struct { fields, .. } => fields.len() as u64,
            AggregateLayout::Array { length, .. } => *length,
        }
    }

    /// The type and byte offset of a member, if there is one at `index`.
    pub fn member(&self, index: u64) -> Option<(Type, u64)> {
        match self {
            AggregateLayout::Struct { fields, .. } => fields.get(index as usize).copied(),
            AggregateLayout::Array { element, length, stride } => {
                (index < *length).then(|| (*element, index * stride))
            }
        }
    }
}

/// A module's aggregate types. Members are always interned before what contains them.
#[derive(Clone, Debug, Default)]
pub struct Aggregates {
    layouts: PrimaryMap<Aggregate, AggregateLayout>,
    known: FxHashMap<AggregateLayout, Aggregate>,
}

impl Aggregates {
    /// The one index that stands for `layout`.
    pub fn intern(&mut self, layout: AggregateLayout) -> Aggregate {
        *self.known.entry(layout).or_insert_with_key(|layout| self.layouts.push(layout.clone()))
    }

    /// Every aggregate, in the order of interning.
    pub fn iter(&self) -> impl Iterator<Item = (Aggregate, &AggregateLayout)> {
        self.layouts.iter()
    }

    /// A type as a message shows it: long and deep aggregates are cut short.
    pub fn describe(&self, ty: Type) -> String {
        self.describe_within(ty, 3)
    }

    fn describe_within(&self, ty: Type, depth: u32) -> String {
        const SHOWN_FIELDS: usize = 6;
        let Type::Aggregate(aggregate) = ty else { return ty.to_string() };
        let member = |ty| self.describe_within(ty, depth - 1);
        match &self[aggregate] {
            _ if depth == 0 => "...".to_owned(),
            AggregateLayout::Array { element, length, .. } => {
                format!("[{length} x {}]", member(*element))
            }
            AggregateLayout::Struct { fields, packed, .. } => {
                let shown: Vec<_> = fields.iter().take(SHOWN_FIELDS).map(|f| member(f.0)).collect();
                let more = if fields.len() > SHOWN_FIELDS { ", ..." } else { "" };
                let text = format!("{{ {}{more} }}", shown.join(", "));
                if *packed { format!("<{text}>") } else { text }
            }
        }
    }
}

impl std::ops::Index<Aggregate> for Aggregates {
    type Output = AggregateLayout;

    fn index(&self, aggregate: Aggregate) -> &AggregateLayout {
        &self.layouts[aggregate]
    }
}
