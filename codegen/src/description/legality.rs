//! How a target tells the legaliser and the selector which types and operations it has.

use std::borrow::Cow;

use bitflags::bitflags;
use trilane_ir::{AtomicOp, BinaryOp, CastOp, Op, OverflowOp, Scalar, Type, UnaryOp};

bitflags! {
    /// A set of legal types. A vector member stands for every length that fits a register.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Types: u16 {
        const VOID = 1;
        const I1 = 1 << 1;
        const I32 = 1 << 2;
        const I64 = 1 << 3;
        const F32 = 1 << 4;
        const F64 = 1 << 5;
        const MASK = 1 << 6;
        const VI32 = 1 << 7;
        const VI64 = 1 << 8;
        const VF32 = 1 << 9;
        const VF64 = 1 << 10;

        const INT = Self::I32.bits() | Self::I64.bits();
        const FLOAT = Self::F32.bits() | Self::F64.bits();
        const VINT = Self::VI32.bits() | Self::VI64.bits();
        const VFLOAT = Self::VF32.bits() | Self::VF64.bits();
        const SCALAR = Self::INT.bits() | Self::FLOAT.bits();
        const VECTOR = Self::VINT.bits() | Self::VFLOAT.bits();
    }
}

impl Types {
    /// The member that stands for `ty`; empty if no target has such a type.
    pub(crate) fn of(ty: Type) -> Types {
        let (scalar, vector) = match ty.lane() {
            None if ty == Type::Void => return Types::VOID,
            Some(Scalar::Int(1)) => (Types::I1, Types::MASK),
            Some(Scalar::Int(32)) => (Types::I32, Types::VI32),
            Some(Scalar::Int(64)) => (Types::I64, Types::VI64),
            Some(Scalar::Float) => (Types::F32, Types::VF32),
            Some(Scalar::Double) => (Types::F64, Types::VF64),
            _ => return Types::empty(),
        };
        if ty.is_vector() { vector } else { scalar }
    }

    /// Whether `ty` is a member.
    pub(crate) fn has(self, ty: Type) -> bool {
        self.intersects(Types::of(ty))
    }
}

macro_rules! heads {
    ($($plain:ident)*) => {
        /// An [`Op`] without its details: what tables of operations are keyed by.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub(crate) enum Head {
            Unary(UnaryOp),
            Binary(BinaryOp),
            Overflows(OverflowOp),
            /// Any cast but one between address spaces.
            Cast(CastOp),
            AddressSpaceCast,
            Atomic(AtomicOp),
            /// An `FDiv` whose flags allow a refined estimate of the reciprocal.
            QuickDivide,

            $($plain,)*
        }

        impl Head {
            pub(crate) fn of(op: &Op) -> Head {
                match *op {
                    Op::Unary(op) => Head::Unary(op),
                    Op::Binary(op) => Head::Binary(op),
                    Op::Overflows(op) => Head::Overflows(op),
                    Op::Cast(CastOp::AddressSpace { .. }) => Head::AddressSpaceCast,
                    Op::Cast(op) => Head::Cast(op),
                    Op::Atomic(op, _) => Head::Atomic(op),
                    $(Op::$plain { .. } => Head::$plain,)*

                }
            }
        }
    };
}

heads! {
    Const Param Phi FusedMultiplyAdd FunnelLeft FunnelRight IntCompare FloatCompare Select Freeze
    ExtractLane InsertLane Shuffle Permute Reduce ExtractMember InsertMember
    Alloca Offset Load Store MaskedLoad MaskedStore Gather Scatter CompareExchange Fence
    MemoryCopy MemorySet StackSave StackRestore VaStart VaCopy VaArg
    Call Trap Grid Barrier Warp ReadControl WriteControl
    Jump Branch Switch Return Unreachable Invoke InvokeResult LandingPad Resume Intrinsic
    Splat MaskToBits BitsToMask LoadNarrow StoreNarrow CallResult VariadicArea JumpTable Packed
    Custom
}

/// What the legaliser must do to a signature before a calling convention can place its pieces.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CallRules {
    /// Whether lanes of 8 and 16 bits travel packed, and `half` in a float's register. If not,
    /// they travel promoted.
    pub packs_lanes: bool,
    /// Whether `byval` stays on a parameter, for the target to copy into the argument area. If not,
    /// the caller passes the address of a copy. A kernel's parameter always keeps it.
    pub passes_objects: bool,
    /// Whether a function gains its `sret` address as a result.
    pub returns_struct_address: bool,
    /// Whether every compiler extends a narrow result as its attribute says.
    pub extends_results: bool,
    pub unnamed: Unnamed,
}

/// Where the unnamed arguments of a variadic call go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Unnamed {
    /// On the stack, where `VariadicArea` finds them, if the module's `va_list` is one address.
    Stack,
    /// In registers while they last. A definition gains a parameter for each that is left.
    Registers,
    /// In a buffer whose address is one last parameter. No signature stays variadic.
    Buffer,
}

/// What a target has. The contract of [`legalize`](crate::legalize) is in these terms.
#[derive(Clone, Debug)]
pub(crate) struct Legality {
    /// What messages call the target.
    pub name: &'static str,
    /// The types that live in registers. With `I64` among them, addresses are `i64`; else `i32`.
    pub types: Types,
    /// The bits of a vector register; 0 if there is none. A mask has a lane for each 32 of them.
    pub vector_bits: u32,
    /// Whether any access may have any alignment. If not, a scalar access needs its own size,
    /// and a vector `Load`, `Store`, `MaskedLoad` or `MaskedStore` that of a whole register, or 64.
    pub misaligned: bool,
    /// Whether only a store followed by a load needs a fence to keep their order.
    pub total_store_order: bool,
    /// Whether there is a C library to call for `memcpy`, `floor`, `fmod` and the like.
    pub has_library: bool,
    /// How calls are prepared.
    pub calls: CallRules,
    /// The operations that it has beyond the core, each with its types: the stored value's for a
    /// store, the operands' for `Overflows`, both sides' for a cast, else the result's.
    pub optional: Cow<'static, [(Head, Types)]>,
    pub extras: Extras,
}

/// What a target that needs alignment, or lacks doubles, may have all the same.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Extras {
    /// Whether a vector of words needs only the alignment of one.
    pub unaligned_vectors: bool,
    /// Whether lanes of 8 bits move as one vector, with any length, alignment and mask.
    pub byte_vectors: bool,
    /// The builtins that are instructions, each with the [`Op::Custom`] for each word of its result.
    /// These take the words of the arguments.
    pub routines: &'static [(&'static str, &'static [u8])],
}

impl Extras {
    pub(crate) const NONE: Extras =
        Extras { unaligned_vectors: false, byte_vectors: false, routines: &[] };

    pub(crate) fn routine(self, name: &str) -> Option<&'static [u8]> {
        self.routines.iter().find(|it| it.0 == name).map(|it| it.1)
    }
}

impl Legality {
    /// The type of an address in legal IR.
    pub(crate) fn address_type(&self) -> Type {
        if self.types.contains(Types::I64) { Type::I64 } else { Type::I32 }
    }

    /// The alignment that a vector access needs, unless any access may have any.
    pub(crate) fn vector_align(&self) -> u32 {
        if self.extras.unaligned_vectors { 4 } else { (self.vector_bits / 8).min(64) }
    }

    /// Whether the target has this optional operation on `ty`.
    pub(crate) fn has(&self, head: Head, ty: Type) -> bool {
        self.optional.iter().any(|&(listed, types)| listed == head && types.has(ty))
    }
}
