//! The operations of the IR. Operands live in [`Node::args`](crate::Node); each variant lists them.
//!
//! Arithmetic, compares, casts and selects work lane by lane on vectors. The operations at the end
//! of [`Op`] have no LLVM spelling: only the code generator makes them.

use std::sync::Arc;

use bitflags::bitflags;

use crate::{AliasTag, Block, Constant, Extension, Signature};

/// What a node computes or does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A constant. It stands in no block.
    Const(Constant),
    /// A parameter of the function. It stands in no block.
    Param,
    /// One operand for each listed predecessor, which is listed once however many edges it has.
    Phi(Vec<Block>),
    /// `[x]`.
    Unary(UnaryOp),
    /// `[left, right]`.
    Binary(BinaryOp),
    /// `[left, right]`: whether the operation leaves its type's range, as `i1`.
    Overflows(OverflowOp),
    /// `[a, b, c]`: `a * b + c`, rounded once.
    FusedMultiplyAdd,
    /// `[high, low, amount]`: `llvm.fshl`.
    FunnelLeft,
    /// `[high, low, amount]`: `llvm.fshr`.
    FunnelRight,
    /// `[left, right]`, integers or pointers.
    IntCompare(IntPredicate),
    /// `[left, right]`.
    FloatCompare(FloatPredicate),
    /// `[x]`.
    Cast(CastOp),
    /// `[condition, if_true, if_false]`. A scalar condition may choose between vectors.
    Select,
    /// `[x]`.
    Freeze,

    /// `[vector, index]`.
    ExtractLane,
    /// `[vector, element, index]`.
    InsertLane,
    /// `[first, second]`: for each lane, its index in the two joined, or `None` if it is undefined.
    /// Only in the code generator may the two differ in length.
    Shuffle(Box<[Option<u32>]>),
    /// `[vector, indices]`: lane `i` is `vector[indices[i] % lanes]`; the indices are `i32`.
    Permute,
    /// `[vector]`, or `[start, vector]` for `FAdd` and `FMul`, which go in lane order.
    Reduce(BinaryOp),
    /// `[aggregate]`, with the path of member indices.
    ExtractMember(Box<[u32]>),
    /// `[aggregate, member]`, with the path of member indices.
    InsertMember(Box<[u32]>),

    /// `[count]`: stack memory for `count` (unsigned) objects of `size` bytes.
    Alloca {
        /// Bytes in one object.
        size: u64,
        /// Alignment in bytes.
        align: u32,
    },
    /// `[pointer, index]`: `pointer + index * stride`, the index sign-extended or truncated.
    /// A `getelementptr` is a chain of these. Either operand may be a scalar beside a vector.
    Offset {
        /// Bytes for each step of the index.
        stride: u64,
    },
    /// `[pointer]`.
    Load(Access),
    /// `[pointer, value]`.
    Store(Access),
    /// `[pointer, mask, passthrough]`.
    MaskedLoad(Access),
    /// `[pointer, value, mask]`.
    MaskedStore(Access),
    /// `[base, indices, mask, passthrough]`: lane `i` is read at `base + indices[i] * scale`, the
    /// indices sign-extended. A vector of pointers is a null base with the addresses as indices.
    Gather(Access, u8),
    /// `[base, indices, value, mask]`: addresses as for `Gather`; the highest lane is written last.
    Scatter(Access, u8),
    /// `[pointer, value]`: gives the old contents.
    Atomic(AtomicOp, Access),
    /// `[pointer, expected, replacement]`: gives the old contents, and never fails spuriously.
    /// Until it is lowered, it gives a struct of those and whether they were as expected.
    CompareExchange(Access),
    /// Orders all memory accesses.
    Fence,
    /// `[to, from, bytes]`, with an access for each pointer.
    MemoryCopy {
        /// The destination's access.
        to: Access,
        /// The source's access.
        from: Access,
        /// Whether the two may overlap (`llvm.memmove`).
        overlapping: bool,
    },
    /// `[to, byte, bytes]`.
    MemorySet(Access),
    /// The stack pointer, for `StackRestore`.
    StackSave,
    /// `[saved]`: frees the allocas made since.
    StackRestore,
    /// `[list]`.
    VaStart,
    /// `[to, from]`.
    VaCopy,
    /// `[list]`, with the alignment of the type in the argument area.
    VaArg(u32),

    /// `[callee, arguments..]`. The signature is the call's own, with a parameter for every argument.
    Call(Arc<Signature>),
    /// The result of the [`Op::Invoke`] that ends this block's one predecessor.
    InvokeResult,
    /// `[clauses..]`: the exception that an [`Op::Invoke`] came here with. A pointer is a type to
    /// catch, and an array is a filter. The flag is `cleanup`.
    LandingPad(bool),
    /// Stops the program abnormally.
    Trap,
    /// Where a GPU thread stands in its launch, as `i32`.
    Grid(GridQuery, Axis),
    /// Waits for every thread of the GPU block.
    Barrier,
    /// Something that the threads of a GPU warp do together.
    Warp(WarpOp),
    /// Reads a Nyuzi control register.
    ReadControl(u8),
    /// `[value]`: writes a Nyuzi control register.
    WriteControl(u8),

    /// Goes to the block.
    Jump(Block),
    /// `[condition]`: goes to the first block if it holds, else to the second. The weights, if
    /// there are any, say how often it takes each.
    Branch([Block; 2], Option<[u32; 2]>),
    /// `[key]`.
    Switch(Box<SwitchCases>),
    /// `[callee, arguments..]`: a call that goes to the first block if it returns, and to the second
    /// if it unwinds.
    Invoke(Arc<Signature>, [Block; 2]),
    /// `[exception]`: goes on unwinding.
    Resume,
    /// `[results..]`.
    Return,
    /// Never reached.
    Unreachable,

    /// `[scalar]`: a vector with it in every lane.
    Splat,
    /// `[mask]`: an `i32` whose bit `i` is lane `i`, and whose other bits are zero.
    MaskToBits,
    /// `[bits]`: the mask whose lane `i` is bit `i` of an `i32`.
    BitsToMask,
    /// `[pointer, mask?]`: reads lanes of 8 or 16 bits into `i32` lanes.
    LoadNarrow(Access, u8, Extension),
    /// `[pointer, value, mask?]`: writes the low 8 or 16 bits of each `i32` lane.
    StoreNarrow(Access, u8),
    /// `[call]`: the result at this index (from 1) of a call with several, which it follows at once.
    /// The call's own value is result 0.
    CallResult(u32),
    /// The address just past the function's named stack arguments.
    VariadicArea,
    /// `[index]`: goes to the block at that index, an `i32` in range.
    JumpTable(Box<[Block]>),
    /// An operation on vectors of `i32` that are read as lanes of this many bits, 8 or 16.
    Packed(PackedOp, u8),
    /// The pure intrinsic of this name, which is one instruction on the target.
    Intrinsic(&'static str),
    /// `[words..]`: the machine's own pure instruction of this number, on `i32` or lane by lane.
    Custom(u8),
}

/// What an [`Op::Packed`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PackedOp {
    /// `[left, right]`.
    Binary(BinaryOp),
    /// `[left, right]`: all ones in each lane where they are equal, else zeros.
    Equal,
    /// `[left, right]`: likewise where `left` is greater, with its sign.
    Greater,
    /// `[x]`: makes each lane twice as wide, with zeros.
    ZeroExtend,
    /// `[x]`: makes each lane twice as wide, with its sign.
    SignExtend,
    /// `[x]`: makes the lanes from ones that are twice as wide.
    Truncate,
}

/// Operations on one operand, whose type the result shares.
#[allow(missing_docs, reason = "each is the LLVM instruction or intrinsic of that name")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum UnaryOp {
    Abs,
    /// Gives the width for zero.
    Ctlz,
    /// Gives the width for zero.
    Cttz,
    Ctpop,
    ByteSwap,
    BitReverse,
    FNeg,
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// `rint`, `nearbyint` and `roundeven`.
    RoundEven,
    Round,
}

/// Operations on two operands of the result's type.
#[allow(missing_docs, reason = "each is the LLVM instruction or intrinsic of that name")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    UMin,
    UMax,
    SMin,
    SMax,
    UAddSat,
    SAddSat,
    USubSat,
    SSubSat,
    /// The high half of the unsigned product. Only the code generator makes it.
    UMulHigh,
    /// The high half of the signed product. Only the code generator makes it.
    SMulHigh,
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    MinNum,
    MaxNum,
    Minimum,
    Maximum,
    CopySign,
}

impl BinaryOp {
    /// Whether the operands can change places.
    #[inline]
    pub fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | And | Or | Xor | UMin | UMax | SMin | SMax | FAdd | FMul)
            || matches!(self, UAddSat | SAddSat | UMulHigh | SMulHigh)
    }
}

/// The operations whose overflow can be asked for.
#[allow(missing_docs, reason = "each is the `with.overflow` intrinsic of that name")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OverflowOp {
    UAdd,
    SAdd,
    USub,
    SSub,
    UMul,
    SMul,
}

/// Conversions.
#[allow(missing_docs, reason = "each is the LLVM instruction or intrinsic of that name")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CastOp {
    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToUi,
    FpToSi,
    FpToUiSat,
    FpToSiSat,
    UiToFp,
    SiToFp,
    PtrToInt,
    IntToPtr,
    Bitcast,
    /// Names the spaces itself, because the code generator turns pointers into integers.
    AddressSpace {
        from: u32,
        to: u32,
    },
}

/// Integer comparisons.
#[allow(missing_docs, reason = "each is the `icmp` predicate of that name")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IntPredicate {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

impl IntPredicate {
    /// The predicate that gives the same answer when the operands change places.
    pub fn swapped(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    /// The predicate that gives the opposite answer.
    pub fn negated(self) -> IntPredicate {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// The same relation on unsigned operands.
    pub fn unsigned(self) -> IntPredicate {
        use IntPredicate::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Ugt, Uge, Ult, Ule][self as usize]
    }

    /// Whether it reads its operands as signed.
    pub fn is_signed(self) -> bool {
        self != self.unsigned()
    }
}

bitflags! {
    /// A float comparison, as the set of outcomes for which it holds: `ule` is `UNORDERED | LESS | EQUAL`.
    /// The complement is the negation.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct FloatPredicate: u8 {
        /// The operands are equal.
        const EQUAL = 1;
        /// The left is greater.
        const GREATER = 2;
        /// The left is less.
        const LESS = 4;
        /// One is a NaN.
        const UNORDERED = 8;
    }
}

impl FloatPredicate {
    /// The predicate that gives the same answer when the operands change places.
    pub fn swapped(self) -> FloatPredicate {
        let mut swapped = self;
        swapped.set(Self::LESS, self.contains(Self::GREATER));
        swapped.set(Self::GREATER, self.contains(Self::LESS));
        swapped
    }
}

bitflags! {
    /// Promises that an instruction makes about its operands. Dropping one is always safe.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Flags: u32 {
        /// No unsigned wrap.
        const NUW = 1;
        /// No signed wrap.
        const NSW = 1 << 1;
        /// No remainder, or no set bit shifted out.
        const EXACT = 1 << 2;
        /// The operands share no set bit.
        const DISJOINT = 1 << 3;
        /// The operand is not negative.
        const NNEG = 1 << 4;
        /// The address stays in its object.
        const INBOUNDS = 1 << 5;
        /// No NaNs.
        const NNAN = 1 << 6;
        /// No infinities.
        const NINF = 1 << 7;
        /// The sign of zero does not matter.
        const NSZ = 1 << 8;
        /// A reciprocal may stand for a division.
        const ARCP = 1 << 9;
        /// It may be fused.
        const CONTRACT = 1 << 10;
        /// An approximation will do.
        const AFN = 1 << 11;
        /// It may be reassociated.
        const REASSOC = 1 << 12;
        /// The callee needs nothing in the caller's frame: `tail` or `musttail`. It does not hold
        /// for a copy of the call in another function.
        const TAIL = 1 << 13;
        /// Beside `TAIL`, the source said `musttail`.
        const MUST_TAIL = 1 << 14;
        /// On the branch that goes round a loop, and on its accesses: those accesses do not depend
        /// on each other across iterations. `REASSOC` on that branch holds for all the loop's sums.
        const PARALLEL = 1 << 15;
        /// On that branch: the loop is to stay scalar.
        const SCALAR = 1 << 16;
    }
}

impl Flags {
    /// All the promises about floats: `fast`.
    pub(crate) const FAST: Flags = Flags::from_bits_retain(Flags::TAIL.bits() - Flags::NNAN.bits());
}

/// The update that an [`Op::Atomic`] makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AtomicOp {
    /// Stores the operand.
    Exchange,
    /// Stores `!(old & operand)`.
    Nand,
    /// Stores `old op operand`.
    Binary(BinaryOp),
}

/// How an access is ordered against those of other threads.
#[allow(missing_docs, reason = "each is the LLVM ordering of that name")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ordering {
    NotAtomic,
    /// Also `unordered`.
    Monotonic,
    Acquire,
    Release,
    AcqRel,
    SeqCst,
}

/// What is known of a memory access. For a gather or scatter it holds for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// The address is a multiple of this.
    pub align: u32,
    /// The pointer's address space.
    pub space: u32,
    /// Whether it must happen exactly as written.
    pub volatile: bool,
    /// Its atomic ordering.
    pub ordering: Ordering,
    /// Its type in the source language. Dropping that is always safe.
    pub tag: Option<AliasTag>,
}

impl Access {
    /// A plain access in the default address space.
    pub fn aligned(align: u32) -> Access {
        Access { align, space: 0, volatile: false, ordering: Ordering::NotAtomic, tag: None }
    }

    /// The same kind of access, `offset` bytes further on.
    pub fn at(self, offset: u64) -> Access {
        let align = 1 << (offset | u64::from(self.align)).trailing_zeros();
        Access { align, ..self }
    }

    /// Whether it is neither volatile nor atomic.
    #[inline]
    pub fn is_plain(self) -> bool {
        !self.volatile && self.ordering == Ordering::NotAtomic
    }
}

/// LLVM's address space for the memory that a GPU block shares.
pub const SHARED_SPACE: u32 = 3;

/// What [`Op::Grid`] asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum GridQuery {
    /// `tid`.
    ThreadIndex,
    /// `ntid`.
    BlockSize,
    /// `ctaid`.
    BlockIndex,
    /// `nctaid`.
    GridSize,
}

/// What the 32 threads of a warp do together. Operands and results are `i32` but for the vote.
/// `members` has a bit for each lane that takes part; each waits until all that still live have come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WarpOp {
    /// `[members, value, distance, bounds]`: the value of a lower lane.
    ShuffleUp,
    /// `[members, value, distance, bounds]`: the value of a higher lane.
    ShuffleDown,
    /// `[members, value, bits, bounds]`: the value of the lane whose number differs in these bits.
    ShuffleButterfly,
    /// `[members, value, lane, bounds]`: the value of that lane.
    ShuffleIndex,
    /// `[members, vote]`: a bit for each member whose `i1` holds.
    Ballot,
    /// `[members]`: only waits, and has no result.
    Sync,
    /// A bit for each lane that runs this instruction at the same time.
    Active,
}

impl WarpOp {
    /// The lane that a shuffle reads, which is the reader's own if the other is out of bounds.
    /// As in PTX, `bounds` has the last lane of a segment, and from bit 8 the mask of the bits that
    /// number the segments.
    pub fn source_lane(self, lane: u32, operand: u32, bounds: u32) -> u32 {
        let (operand, segment) = (operand & 31, bounds >> 8 & 31);
        let in_segment = |place: u32| lane & segment | place & 31 & !segment;
        let source = match self {
            WarpOp::ShuffleUp => lane.checked_sub(operand).filter(|&it| it >= in_segment(bounds)),
            WarpOp::ShuffleDown => Some(lane + operand).filter(|&it| it <= in_segment(bounds)),
            WarpOp::ShuffleButterfly => Some(lane ^ operand).filter(|&it| it <= in_segment(bounds)),
            _ => Some(in_segment(operand)).filter(|&it| it <= in_segment(bounds)),
        };
        source.unwrap_or(lane)
    }
}

/// A dimension of a GPU launch.
#[allow(missing_docs, reason = "the names say it all")]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    X,
    Y,
    Z,
}

/// The targets of an [`Op::Switch`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct SwitchCases {
    /// Where any other key goes.
    pub default: Block,
    /// Distinct keys, each with its block.
    pub cases: Vec<(Constant, Block)>,
    /// How often it takes the default, and then each case; empty if that is not known.
    pub weights: Vec<u32>,
}

impl SwitchCases {
    /// The block for `key`.
    pub fn target(&self, key: &Constant) -> Block {
        self.cases.iter().find(|case| case.0 == *key).map_or(self.default, |case| case.1)
    }
}

impl Op {
    /// Whether it ends a block.
    #[inline]
    pub fn is_terminator(&self) -> bool {
        use Op::*;
        matches!(self, Jump(_) | Branch(..) | Switch(_) | JumpTable(_) | Return | Unreachable)
            || matches!(self, Invoke(..) | Resume)
    }

    /// The blocks that it may go to, once for each edge.
    #[inline]
    pub fn successors(&self) -> impl Iterator<Item = Block> + '_ {
        let (listed, cases): (&[Block], &[(Constant, Block)]) = match self {
            Op::Jump(target) => (std::slice::from_ref(target), &[]),
            Op::Branch(targets, _) | Op::Invoke(_, targets) => (targets, &[]),
            Op::JumpTable(targets) => (targets, &[]),
            Op::Switch(switch) => (std::slice::from_ref(&switch.default), &switch.cases),
            _ => (&[], &[]),
        };
        listed.iter().copied().chain(cases.iter().map(|case| case.1))
    }

    /// The same, for redirecting edges.
    pub fn successors_mut(&mut self) -> impl Iterator<Item = &mut Block> {
        let (listed, cases): (&mut [Block], &mut [(Constant, Block)]) = match self {
            Op::Jump(target) => (std::slice::from_mut(target), &mut []),
            Op::Branch(targets, _) | Op::Invoke(_, targets) => (targets, &mut []),
            Op::JumpTable(targets) => (targets, &mut []),
            Op::Switch(switch) => (std::slice::from_mut(&mut switch.default), &mut switch.cases),
            _ => (&mut [], &mut []),
        };
        listed.iter_mut().chain(cases.iter_mut().map(|case| &mut case.1))
    }

    /// The access of an operation that reads memory and does nothing else.
    #[inline]
    pub fn read_access(&self) -> Option<Access> {
        use Op::*;
        match self {
            Load(access) | LoadNarrow(access, ..) | MaskedLoad(access) | Gather(access, _) => {
                Some(*access)
            }
            _ => None,
        }
    }

    /// The access of a load or store of any kind, to change it.
    #[inline]
    pub fn access_mut(&mut self) -> Option<&mut Access> {
        use Op::*;
        match self {
            Load(access) | LoadNarrow(access, ..) | MaskedLoad(access) | Gather(access, _) => {
                Some(access)
            }
            Store(access) | StoreNarrow(access, _) | MaskedStore(access) | Scatter(access, _) => {
                Some(access)
            }
            _ => None,
        }
    }

    /// Whether its value depends on its operands alone. A division or a call may still trap.
    #[inline]
    pub fn is_pure(&self) -> bool {
        use Op::*;
        matches!(self, Const(_) | Unary(_) | Binary(_) | Overflows(_) | FusedMultiplyAdd)
            || matches!(self, FunnelLeft | FunnelRight | IntCompare(_) | FloatCompare(_) | Cast(_))
            || matches!(self, Select | Freeze | ExtractLane | InsertLane | Shuffle(_) | Permute)
            || matches!(self, Reduce(_) | ExtractMember(_) | InsertMember(_) | Offset { .. })
            || matches!(self, Grid(..) | Splat | MaskToBits | BitsToMask | VariadicArea)
            || matches!(self, Packed(..) | Intrinsic(_) | Custom(_))
            || matches!(self, Call(signature) if signature.is_pure())
    }

    /// Whether it must stay even if nothing uses its value.
    #[inline]
    pub fn has_effect(&self) -> bool {
        match self {
            Op::Param | Op::Phi(_) | Op::Alloca { .. } | Op::StackSave | Op::CallResult(_) => false,
            Op::InvokeResult => false,
            Op::Call(signature) => !signature.only_reads(),
            _ => self.read_access().map_or(!self.is_pure(), |access| !access.is_plain()),
        }
    }

    /// Whether a load after it may find other contents than one before it.
    #[inline]
    pub fn may_write(&self) -> bool {
        self.has_effect() && (!self.is_terminator() || matches!(self, Op::Invoke(..)))
    }
}
