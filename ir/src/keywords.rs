//! LLVM's names for operations, shared by the parser and the printer.
//!
//! Where several names mean the same, the first is the one that is printed.

use crate::{
    AtomicOp, Axis, BinaryOp, CastOp, Flags, FunctionFlags, GridQuery, IntPredicate, Linkage,
    Ordering, OverflowOp, ParameterFlags, UnaryOp, WarpOp,
};

pub(crate) type Table<T> = &'static [(&'static str, T)];

pub(crate) fn find<T: Copy>(table: Table<T>, name: &str) -> Option<T> {
    // The first letter rules out most rows without a call to compare them.
    let first = name.as_bytes().first();
    table.iter().find(|row| row.0.as_bytes().first() == first && row.0 == name).map(|row| row.1)
}

pub(crate) fn name<T: PartialEq>(table: Table<T>, meaning: T) -> Option<&'static str> {
    table.iter().find(|row| row.1 == meaning).map(|row| row.0)
}

/// Indexed by the bits of a [`FloatPredicate`](crate::FloatPredicate).
pub(crate) const FLOAT_PREDICATES: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult",
    "ule", "une", "true",
];

/// Instructions.
pub(crate) const BINARY: Table<BinaryOp> = &[
    ("add", BinaryOp::Add),
    ("sub", BinaryOp::Sub),
    ("mul", BinaryOp::Mul),
    ("and", BinaryOp::And),
    ("or", BinaryOp::Or),
    ("xor", BinaryOp::Xor),
    ("shl", BinaryOp::Shl),
    ("lshr", BinaryOp::LShr),
    ("ashr", BinaryOp::AShr),
    ("fadd", BinaryOp::FAdd),
    ("fsub", BinaryOp::FSub),
    ("fmul", BinaryOp::FMul),
    ("fdiv", BinaryOp::FDiv),
    ("frem", BinaryOp::FRem),
    ("udiv", BinaryOp::UDiv),
    ("sdiv", BinaryOp::SDiv),
    ("urem", BinaryOp::URem),
    ("srem", BinaryOp::SRem),
];

/// Intrinsics, without `llvm.` and the types.
pub(crate) const BINARY_INTRINSICS: Table<BinaryOp> = &[
    ("umin", BinaryOp::UMin),
    ("umax", BinaryOp::UMax),
    ("smin", BinaryOp::SMin),
    ("smax", BinaryOp::SMax),
    ("minnum", BinaryOp::MinNum),
    ("maxnum", BinaryOp::MaxNum),
    ("minimum", BinaryOp::Minimum),
    ("maximum", BinaryOp::Maximum),
    ("copysign", BinaryOp::CopySign),
    ("uadd.sat", BinaryOp::UAddSat),
    ("sadd.sat", BinaryOp::SAddSat),
    ("usub.sat", BinaryOp::USubSat),
    ("ssub.sat", BinaryOp::SSubSat),
    ("minimumnum", BinaryOp::MinNum),
    ("maximumnum", BinaryOp::MaxNum),
];

/// Likewise.
pub(crate) const UNARY_INTRINSICS: Table<UnaryOp> = &[
    ("abs", UnaryOp::Abs),
    ("ctlz", UnaryOp::Ctlz),
    ("cttz", UnaryOp::Cttz),
    ("ctpop", UnaryOp::Ctpop),
    ("bitreverse", UnaryOp::BitReverse),
    ("fabs", UnaryOp::FAbs),
    ("sqrt", UnaryOp::Sqrt),
    ("floor", UnaryOp::Floor),
    ("ceil", UnaryOp::Ceil),
    ("trunc", UnaryOp::Trunc),
    ("round", UnaryOp::Round),
    ("bswap", UnaryOp::ByteSwap),
    ("rint", UnaryOp::RoundEven),
    ("nearbyint", UnaryOp::RoundEven),
    ("roundeven", UnaryOp::RoundEven),
];

/// What comes before `.with.overflow`.
pub(crate) const OVERFLOWS: Table<OverflowOp> = &[
    ("uadd", OverflowOp::UAdd),
    ("sadd", OverflowOp::SAdd),
    ("usub", OverflowOp::USub),
    ("ssub", OverflowOp::SSub),
    ("umul", OverflowOp::UMul),
    ("smul", OverflowOp::SMul),
];

/// What follows `llvm.vector.reduce.`.
pub(crate) const REDUCTIONS: Table<BinaryOp> = &[
    ("add", BinaryOp::Add),
    ("mul", BinaryOp::Mul),
    ("and", BinaryOp::And),
    ("or", BinaryOp::Or),
    ("xor", BinaryOp::Xor),
    ("umin", BinaryOp::UMin),
    ("umax", BinaryOp::UMax),
    ("smin", BinaryOp::SMin),
    ("smax", BinaryOp::SMax),
    ("fadd", BinaryOp::FAdd),
    ("fmul", BinaryOp::FMul),
    ("fmin", BinaryOp::MinNum),
    ("fmax", BinaryOp::MaxNum),
    ("fminimum", BinaryOp::Minimum),
    ("fmaximum", BinaryOp::Maximum),
];

/// The parser fills in the address spaces.
pub(crate) const CASTS: Table<CastOp> = &[
    ("bitcast", CastOp::Bitcast),
    ("trunc", CastOp::Trunc),
    ("zext", CastOp::ZExt),
    ("sext", CastOp::SExt),
    ("fptrunc", CastOp::FpTrunc),
    ("fpext", CastOp::FpExt),
    ("fptoui", CastOp::FpToUi),
    ("fptosi", CastOp::FpToSi),
    ("uitofp", CastOp::UiToFp),
    ("sitofp", CastOp::SiToFp),
    ("ptrtoint", CastOp::PtrToInt),
    ("inttoptr", CastOp::IntToPtr),
    ("addrspacecast", CastOp::AddressSpace { from: 0, to: 0 }),
];

/// Of `icmp`.
pub(crate) const INT_PREDICATES: Table<IntPredicate> = &[
    ("eq", IntPredicate::Eq),
    ("ne", IntPredicate::Ne),
    ("ugt", IntPredicate::Ugt),
    ("uge", IntPredicate::Uge),
    ("ult", IntPredicate::Ult),
    ("ule", IntPredicate::Ule),
    ("sgt", IntPredicate::Sgt),
    ("sge", IntPredicate::Sge),
    ("slt", IntPredicate::Slt),
    ("sle", IntPredicate::Sle),
];

/// Of instructions.
pub(crate) const FLAGS: Table<Flags> = &[
    ("nuw", Flags::NUW),
    ("nsw", Flags::NSW),
    ("exact", Flags::EXACT),
    ("disjoint", Flags::DISJOINT),
    ("nneg", Flags::NNEG),
    ("inbounds", Flags::INBOUNDS),
    ("nnan", Flags::NNAN),
    ("ninf", Flags::NINF),
    ("nsz", Flags::NSZ),
    ("arcp", Flags::ARCP),
    ("contract", Flags::CONTRACT),
    ("afn", Flags::AFN),
    ("reassoc", Flags::REASSOC),
];

/// Of atomic accesses.
pub(crate) const ORDERINGS: Table<Ordering> = &[
    ("monotonic", Ordering::Monotonic),
    ("acquire", Ordering::Acquire),
    ("release", Ordering::Release),
    ("acq_rel", Ordering::AcqRel),
    ("seq_cst", Ordering::SeqCst),
    ("unordered", Ordering::Monotonic),
];

/// Of `atomicrmw`.
pub(crate) const ATOMICS: Table<AtomicOp> = &[
    ("xchg", AtomicOp::Exchange),
    ("nand", AtomicOp::Nand),
    ("add", AtomicOp::Binary(BinaryOp::Add)),
    ("sub", AtomicOp::Binary(BinaryOp::Sub)),
    ("and", AtomicOp::Binary(BinaryOp::And)),
    ("or", AtomicOp::Binary(BinaryOp::Or)),
    ("xor", AtomicOp::Binary(BinaryOp::Xor)),
    ("umax", AtomicOp::Binary(BinaryOp::UMax)),
    ("umin", AtomicOp::Binary(BinaryOp::UMin)),
    ("fadd", AtomicOp::Binary(BinaryOp::FAdd)),
    ("fsub", AtomicOp::Binary(BinaryOp::FSub)),
    ("max", AtomicOp::Binary(BinaryOp::SMax)),
    ("min", AtomicOp::Binary(BinaryOp::SMin)),
    ("fmax", AtomicOp::Binary(BinaryOp::MaxNum)),
    ("fmin", AtomicOp::Binary(BinaryOp::MinNum)),
    ("fmaximum", AtomicOp::Binary(BinaryOp::Maximum)),
    ("fminimum", AtomicOp::Binary(BinaryOp::Minimum)),
    ("usub_sat", AtomicOp::Binary(BinaryOp::USubSat)),
];

/// NVVM's intrinsics for warps.
pub(crate) const WARP_OPS: Table<WarpOp> = &[
    ("shfl.sync.up.i32", WarpOp::ShuffleUp),
    ("shfl.sync.down.i32", WarpOp::ShuffleDown),
    ("shfl.sync.bfly.i32", WarpOp::ShuffleButterfly),
    ("shfl.sync.idx.i32", WarpOp::ShuffleIndex),
    ("vote.ballot.sync", WarpOp::Ballot),
    ("bar.warp.sync", WarpOp::Sync),
    ("activemask", WarpOp::Active),
];

/// PTX's special registers.
pub(crate) const GRID_QUERIES: Table<GridQuery> = &[
    ("tid", GridQuery::ThreadIndex),
    ("ntid", GridQuery::BlockSize),
    ("ctaid", GridQuery::BlockIndex),
    ("nctaid", GridQuery::GridSize),
];

/// Their components.
pub(crate) const AXES: Table<Axis> = &[("x", Axis::X), ("y", Axis::Y), ("z", Axis::Z)];

/// `extern_weak` is how a weak declaration is printed.
pub(crate) const LINKAGES: Table<Linkage> = &[
    ("private", Linkage::Private),
    ("internal", Linkage::Internal),
    ("external", Linkage::External),
    ("weak", Linkage::Weak),
    ("weak_odr", Linkage::WeakOdr),
    ("common", Linkage::Common),
    ("linkonce", Linkage::LinkOnce),
    ("linkonce_odr", Linkage::LinkOnceOdr),
    ("available_externally", Linkage::AvailableExternally),
    ("extern_weak", Linkage::Weak),
];

pub(crate) const PTX_KERNEL: u16 = 71;

/// Calling conventions. Any other is written `cc N`.
#[rustfmt::skip]
pub(crate) const CONVENTIONS: Table<u16> = &[
    ("ccc", 0), ("fastcc", 8), ("coldcc", 9), ("ghccc", 10), ("cc11", 11), ("anyregcc", 13),
    ("preserve_mostcc", 14), ("preserve_allcc", 15), ("swiftcc", 16), ("cxx_fast_tlscc", 17),
    ("tailcc", 18), ("swifttailcc", 20), ("preserve_nonecc", 21), ("x86_stdcallcc", 64),
    ("x86_fastcallcc", 65), ("arm_apcscc", 66), ("arm_aapcscc", 67), ("arm_aapcs_vfpcc", 68),
    ("x86_thiscallcc", 70), ("ptx_kernel", PTX_KERNEL), ("ptx_device", 72), ("spir_func", 75),
    ("spir_kernel", 76), ("intel_ocl_bicc", 77), ("x86_64_sysvcc", 78), ("win64cc", 79),
    ("x86_vectorcallcc", 80), ("x86_intrcc", 83), ("amdgpu_kernel", 91), ("x86_regcallcc", 92),
    ("aarch64_vector_pcs", 97),
];

/// Attributes of parameters and results.
pub(crate) const PARAMETER_FLAGS: Table<ParameterFlags> = &[
    ("noundef", ParameterFlags::NOUNDEF),
    ("nonnull", ParameterFlags::NONNULL),
    ("noalias", ParameterFlags::NOALIAS),
    ("nocapture", ParameterFlags::NOCAPTURE),
    ("readnone", ParameterFlags::READNONE),
    ("readonly", ParameterFlags::READONLY),
    ("writeonly", ParameterFlags::WRITEONLY),
    ("returned", ParameterFlags::RETURNED),
    ("inreg", ParameterFlags::INREG),
    ("nest", ParameterFlags::NEST),
    ("swiftself", ParameterFlags::SWIFTSELF),
    ("swiftasync", ParameterFlags::SWIFTASYNC),
];

/// The attribute of a function that is written `word`.
pub(crate) fn function_flag(word: &str) -> Option<FunctionFlags> {
    FunctionFlags::all()
        .iter_names()
        .find(|flag| flag.0.eq_ignore_ascii_case(word))
        .map(|flag| flag.1)
}

/// The member of `words` that equals `word`.
pub(crate) fn one_of(words: &[&'static str], word: &str) -> Option<&'static str> {
    words.iter().copied().find(|it| *it == word)
}

/// What the names of Nyuzi's intrinsics start with.
pub(crate) const NYUZI: &str = "nyuzi.__builtin_nyuzi_";
