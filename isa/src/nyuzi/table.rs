//! The instruction table: one row for each instruction.

use super::form::{self, Form};
use super::{Extension, Unit};

/// The execution pipeline of an instruction, which fixes its latency.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipeline {
    /// Simple arithmetic and branches.
    Integer,
    /// Loads, stores, control registers, cache and TLB control.
    Memory,
    /// Integer multiplication, which the hardware does in its floating-point pipeline.
    Multiply,
    /// Floating point.
    Float,
}

bitflags::bitflags! {
    /// What an instruction does, as far as its users need to know without running it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Properties: u16 {
        /// The two sources may be swapped.
        const COMMUTATIVE = 1 << 0;
        /// Reads only its second source.
        const UNARY = 1 << 1;
        /// Writes a lane mask to a scalar register; a true scalar comparison gives `0xffff`.
        const COMPARE = 1 << 2;
        /// Reads or produces floats.
        const FLOAT = 1 << 3;
        /// Reads memory.
        const LOAD = 1 << 4;
        /// Writes memory.
        const STORE = 1 << 5;
        /// Takes or uses the thread's reservation.
        const SYNC = 1 << 6;
        /// Issues once for each lane.
        const PER_LANE = 1 << 7;
        /// May continue somewhere other than the next instruction.
        const BRANCH = 1 << 8;
        /// Writes the return address to `ra`.
        const CALL = 1 << 9;
        /// Traps in user mode.
        const PRIVILEGED = 1 << 10;
        /// Always traps.
        const TRAP = 1 << 11;
    }
}

#[derive(Clone, Copy)]
struct Row {
    mnemonic: &'static str,
    code: u8,
    forms: &'static [Form],
    pipeline: Pipeline,
    properties: Properties,
}

macro_rules! instructions {
    ($($variant:ident, $mnemonic:literal, $code:literal, $forms:ident, $pipeline:ident, [$($property:ident),*];)*) => {
        /// An operation, without its operands. The `_mask` forms share the opcode of the plain ones.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Opcode {
            $(#[doc = concat!("`", $mnemonic, "`")] $variant,)*
            /// Arithmetic of an optional unit, or of the user's own.
            Extension(Extension),
        }

        /// Numbers the rows.
        enum Number { $($variant),* }

        impl Opcode {
            /// The opcodes of the table, in order.
            pub(super) const LISTED: &[Self] = &[$(Self::$variant),*];

            /// A number that no other opcode has.
            pub const fn number(self) -> u8 {
                match self {
                    $(Self::$variant => Number::$variant as u8,)*
                    Self::Extension(extension) => Self::LISTED.len() as u8 + extension.number(),
                }
            }

            #[inline(always)]
            const fn row(self) -> Row {
                match self {
                    $(Self::$variant => ROWS[Number::$variant as usize],)*
                    Self::Extension(extension) => Row::of(extension),
                }
            }
        }

        const ROWS: &[Row] = &[$(Row {
            mnemonic: $mnemonic,
            code: $code,
            forms: form::$forms,
            pipeline: Pipeline::$pipeline,
            properties: Properties::empty()$(.union(Properties::$property))*,
        }),*];
    };
}

instructions! {
    // variant      mnemonic       code  forms            pipeline  properties
    Or,             "or",          0,    INTEGER,         Integer,  [COMMUTATIVE];
    And,            "and",         1,    INTEGER,         Integer,  [COMMUTATIVE];
    Syscall,        "syscall",     2,    SYSCALL,         Integer,  [TRAP];
    Xor,            "xor",         3,    INTEGER,         Integer,  [COMMUTATIVE];
    AddI,           "add_i",       5,    INTEGER,         Integer,  [COMMUTATIVE];
    SubI,           "sub_i",       6,    INTEGER,         Integer,  [];
    MullI,          "mull_i",      7,    INTEGER,         Multiply, [COMMUTATIVE];
    MulhU,          "mulh_u",      8,    INTEGER,         Multiply, [COMMUTATIVE];
    Ashr,           "ashr",        9,    INTEGER,         Integer,  [];
    Shr,            "shr",         10,   INTEGER,         Integer,  [];
    Shl,            "shl",         11,   INTEGER,         Integer,  [];
    Clz,            "clz",         12,   UNARY,           Integer,  [UNARY];
    Shuffle,        "shuffle",     13,   SHUFFLE,         Integer,  [];
    Ctz,            "ctz",         14,   UNARY,           Integer,  [UNARY];
    Move,           "move",        15,   MOVE,            Integer,  [UNARY];
    MoveHi,         "movehi",      15,   MOVE_HIGH,       Integer,  [UNARY];
    CmpEqI,         "cmpeq_i",     16,   INTEGER_COMPARE, Integer,  [COMPARE, COMMUTATIVE];
    CmpNeI,         "cmpne_i",     17,   INTEGER_COMPARE, Integer,  [COMPARE, COMMUTATIVE];
    CmpGtI,         "cmpgt_i",     18,   INTEGER_COMPARE, Integer,  [COMPARE];
    CmpGeI,         "cmpge_i",     19,   INTEGER_COMPARE, Integer,  [COMPARE];
    CmpLtI,         "cmplt_i",     20,   INTEGER_COMPARE, Integer,  [COMPARE];
    CmpLeI,         "cmple_i",     21,   INTEGER_COMPARE, Integer,  [COMPARE];
    CmpGtU,         "cmpgt_u",     22,   INTEGER_COMPARE, Integer,  [COMPARE];
    CmpGeU,         "cmpge_u",     23,   INTEGER_COMPARE, Integer,  [COMPARE];
    CmpLtU,         "cmplt_u",     24,   INTEGER_COMPARE, Integer,  [COMPARE];
    CmpLeU,         "cmple_u",     25,   INTEGER_COMPARE, Integer,  [COMPARE];
    GetLane,        "getlane",     26,   GET_LANE,        Integer,  [];
    FtoI,           "ftoi",        27,   UNARY,           Float,    [UNARY, FLOAT];
    Reciprocal,     "reciprocal",  28,   UNARY,           Integer,  [UNARY, FLOAT];
    Sext8,          "sext_8",      29,   UNARY,           Integer,  [UNARY];
    Sext16,         "sext_16",     30,   UNARY,           Integer,  [UNARY];
    MulhI,          "mulh_i",      31,   INTEGER,         Multiply, [COMMUTATIVE];
    AddF,           "add_f",       32,   FLOAT,           Float,    [FLOAT, COMMUTATIVE];
    SubF,           "sub_f",       33,   FLOAT,           Float,    [FLOAT];
    MulF,           "mul_f",       34,   FLOAT,           Float,    [FLOAT, COMMUTATIVE];
    ItoF,           "itof",        42,   UNARY,           Float,    [UNARY, FLOAT];
    CmpGtF,         "cmpgt_f",     44,   FLOAT_COMPARE,   Float,    [COMPARE, FLOAT];
    CmpGeF,         "cmpge_f",     45,   FLOAT_COMPARE,   Float,    [COMPARE, FLOAT];
    CmpLtF,         "cmplt_f",     46,   FLOAT_COMPARE,   Float,    [COMPARE, FLOAT];
    CmpLeF,         "cmple_f",     47,   FLOAT_COMPARE,   Float,    [COMPARE, FLOAT];
    CmpEqF,         "cmpeq_f",     48,   FLOAT_COMPARE,   Float,    [COMPARE, FLOAT, COMMUTATIVE];
    CmpNeF,         "cmpne_f",     49,   FLOAT_COMPARE,   Float,    [COMPARE, FLOAT, COMMUTATIVE];
    Break,          "break",       62,   BREAK,           Integer,  [TRAP];

    LoadU8,         "load_u8",     0,    SCALAR_LOAD,     Memory,   [LOAD];
    LoadS8,         "load_s8",     1,    SCALAR_LOAD,     Memory,   [LOAD];
    LoadU16,        "load_u16",    2,    SCALAR_LOAD,     Memory,   [LOAD];
    LoadS16,        "load_s16",    3,    SCALAR_LOAD,     Memory,   [LOAD];
    Load32,         "load_32",     4,    SCALAR_LOAD,     Memory,   [LOAD];
    LoadSync,       "load_sync",   5,    SCALAR_LOAD,     Memory,   [LOAD, SYNC];
    GetCr,          "getcr",       6,    GET_CONTROL,     Memory,   [PRIVILEGED];
    LoadV,          "load_v",      7,    BLOCK_LOAD,      Memory,   [LOAD];
    LoadGath,       "load_gath",   13,   GATHER,          Memory,   [LOAD, PER_LANE];
    LoadVu,         "load_vu",     9,    BLOCK_LOAD,      Memory,   [LOAD];
    LoadVb,         "load_vb",     11,   BLOCK_LOAD,      Memory,   [LOAD];
    Store8,         "store_8",     1,    SCALAR_STORE,    Memory,   [STORE];
    Store16,        "store_16",    3,    SCALAR_STORE,    Memory,   [STORE];
    Store32,        "store_32",    4,    SCALAR_STORE,    Memory,   [STORE];
    StoreSync,      "store_sync",  5,    SCALAR_STORE,    Memory,   [STORE, SYNC];
    SetCr,          "setcr",       6,    SET_CONTROL,     Memory,   [PRIVILEGED];
    StoreV,         "store_v",     7,    BLOCK_STORE,     Memory,   [STORE];
    StoreScat,      "store_scat",  13,   SCATTER,         Memory,   [STORE, PER_LANE];
    StoreVu,        "store_vu",    9,    BLOCK_STORE,     Memory,   [STORE];
    StoreVb,        "store_vb",    11,   BLOCK_STORE,     Memory,   [STORE];

    DTlbInsert,     "dtlbinsert",  0,    TLB_INSERT,      Memory,   [PRIVILEGED];
    DInvalidate,    "dinvalidate", 1,    CACHE_LINE,      Memory,   [PRIVILEGED];
    DFlush,         "dflush",      2,    CACHE_LINE,      Memory,   [];
    IInvalidate,    "iinvalidate", 3,    CACHE_LINE,      Memory,   [];
    Membar,         "membar",      4,    CACHE_ALL,       Memory,   [];
    TlbInval,       "tlbinval",    5,    CACHE_LINE,      Memory,   [PRIVILEGED];
    TlbInvalAll,    "tlbinvalall", 6,    CACHE_ALL,       Memory,   [PRIVILEGED];
    ITlbInsert,     "itlbinsert",  7,    TLB_INSERT,      Memory,   [PRIVILEGED];

    BRegister,      "b",           0,    TO_REGISTER,     Integer,  [BRANCH];
    Bz,             "bz",          1,    CONDITIONAL,     Integer,  [BRANCH];
    Bnz,            "bnz",         2,    CONDITIONAL,     Integer,  [BRANCH];
    B,              "b",           3,    TO_OFFSET,       Integer,  [BRANCH];
    Call,           "call",        4,    TO_OFFSET,       Integer,  [BRANCH, CALL];
    CallRegister,   "call",        6,    TO_REGISTER,     Integer,  [BRANCH, CALL];
    Eret,           "eret",        7,    TRAP_RETURN,     Integer,  [BRANCH, PRIVILEGED];
}

impl Row {
    const fn of(extension: Extension) -> Row {
        Row {
            mnemonic: extension.mnemonic(),
            code: extension.number(),
            forms: extension.forms(),
            pipeline: match extension.unit() {
                Unit::Divide | Unit::Custom(_) => Pipeline::Integer,
                _ => Pipeline::Float,
            },
            properties: if extension.sources() == 1 {
                Properties::UNARY
            } else {
                Properties::empty()
            },
        }
    }
}

impl Opcode {
    /// Every opcode.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::LISTED.iter().copied().chain(Extension::all().map(Self::Extension))
    }

    /// What a machine needs for it, if the RTL lacks it.
    pub const fn unit(self) -> Option<Unit> {
        match self {
            Self::Extension(extension) => Some(extension.unit()),
            Self::LoadVu | Self::StoreVu => Some(Unit::Unaligned),
            Self::LoadVb | Self::StoreVb => Some(Unit::Bytes),
            _ => None,
        }
    }

    /// The unit whose latency and interval it has, if not its pipeline's.
    pub const fn timed_as(self) -> Option<Unit> {
        match self {
            Self::Extension(extension) => Some(extension.timed_as()),
            _ => self.unit(),
        }
    }

    /// The name in assembly, without `_mask`.
    pub const fn mnemonic(self) -> &'static str {
        self.row().mnemonic
    }

    /// The pipeline that executes the instruction, or that a wait for its unit is charged to.
    pub const fn pipeline(self) -> Pipeline {
        self.row().pipeline
    }

    /// The instruction's properties.
    pub const fn properties(self) -> Properties {
        self.row().properties
    }

    /// Whether the instruction has any of `properties`.
    pub const fn is(self, properties: Properties) -> bool {
        self.properties().intersects(properties)
    }

    /// The first opcode that `mnemonic` names, in any case and with or without `_mask`.
    ///
    /// `b` and `call` name two each; [`Instruction::assemble`](super::Instruction::assemble)
    /// chooses between them by their operands.
    pub fn from_mnemonic(mnemonic: &str) -> Option<Self> {
        Self::named(mnemonic).next().map(|(opcode, _)| opcode)
    }

    /// The opcodes that `mnemonic` names, each with whether it asks for a mask.
    pub(super) fn named(mnemonic: &str) -> impl Iterator<Item = (Self, bool)> {
        const SUFFIX: &str = "_mask";
        let (stem, masked) =
            match mnemonic.split_at_checked(mnemonic.len().saturating_sub(SUFFIX.len())) {
                Some((stem, suffix)) if suffix.eq_ignore_ascii_case(SUFFIX) => (stem, true),
                _ => (mnemonic, false),
            };
        let matches = move |opcode: &Self| {
            opcode.mnemonic().eq_ignore_ascii_case(stem)
                && opcode.forms().iter().any(|form| form.masked == masked)
        };
        Self::all().filter(matches).map(move |opcode| (opcode, masked))
    }

    pub(super) const fn code(self) -> u8 {
        self.row().code
    }

    pub(super) const fn forms(self) -> &'static [Form] {
        self.row().forms
    }
}
