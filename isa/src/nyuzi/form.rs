//! Operand forms: which operands an instruction takes, and where they lie in its word.
//!
//! The data register is always in bits 9:5, the mask in 14:10 and the first source in 4:0. Only the
//! opcode and the second source move about, so a form says little more than where those two are.

use std::ops::RangeInclusive;

pub(super) const FIRST_SHIFT: u32 = 0;
pub(super) const DATA_SHIFT: u32 = 5;
pub(super) const MASK_SHIFT: u32 = 10;
pub(super) const SECOND_SHIFT: u32 = 15;

/// A constant's place in an instruction word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImmediateField {
    pub(super) shift: u32,
    pub(super) width: u32,
    signed: bool,
    /// The field counts units of this many bytes.
    unit: i32,
}

impl ImmediateField {
    /// The immediate of unmasked arithmetic and `syscall`: -8192 to 8191.
    pub const ARITHMETIC: Self = Self::signed(10, 14);
    /// The immediate of masked arithmetic: -256 to 255.
    pub const MASKED_ARITHMETIC: Self = Self::signed(15, 9);
    /// The operand of `movehi`, which becomes bits 31:13 of the result: 0 to 524287.
    pub const HIGH: Self = Self { signed: false, ..Self::signed(10, 19) };
    /// The byte offset of an unmasked access: -16384 to 16383.
    pub const OFFSET: Self = Self::signed(10, 15);
    /// The byte offset of a masked access: -512 to 511.
    pub const MASKED_OFFSET: Self = Self::signed(15, 10);
    /// The byte offset of `bz` and `bnz`, from the branch itself: 2 MiB either way.
    pub const CONDITIONAL_BRANCH: Self = Self { unit: 4, ..Self::signed(5, 20) };
    /// The byte offset of `b` and `call`, from the branch itself: 64 MiB either way.
    pub const BRANCH: Self = Self { unit: 4, ..Self::signed(0, 25) };
    /// The number of a control register: 0 to 31.
    pub const CONTROL_REGISTER: Self = Self { signed: false, ..Self::signed(0, 5) };

    const fn signed(shift: u32, width: u32) -> Self {
        Self { shift, width, signed: true, unit: 1 }
    }

    /// The smallest and the largest value of the field.
    pub const fn range(self) -> RangeInclusive<i32> {
        let least = if self.signed { -(1 << (self.width - 1)) } else { 0 };
        least * self.unit..=(least + (1 << self.width) - 1) * self.unit
    }

    /// Whether `value` is in range and, for a branch, a whole number of words.
    pub const fn fits(self, value: i64) -> bool {
        let range = self.range();
        *range.start() as i64 <= value
            && value <= *range.end() as i64
            && value % self.unit as i64 == 0
    }

    /// The bits that stand for `value` in a word, if it fits.
    pub fn encode(self, value: i64) -> Option<u32> {
        let bits = (value / i64::from(self.unit)) as u32 & ((1 << self.width) - 1);
        // `movehi` keeps its low five bits where other instructions have their first source.
        let placed = if self == Self::HIGH {
            (bits >> 5 << self.shift) | (bits & 31)
        } else {
            bits << self.shift
        };
        self.fits(value).then_some(placed)
    }

    /// The value of this field in `word`.
    pub fn decode(self, word: u32) -> i32 {
        let bits = if self == Self::HIGH {
            (word >> self.shift << 5) | (word & 31)
        } else {
            word >> self.shift
        };
        let unused = 32 - self.width;
        let top = bits << unused;
        self.unit * if self.signed { top as i32 >> unused } else { (top >> unused) as i32 }
    }
}

/// What one operand position of a form holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    Empty,
    Scalar,
    Vector,
    Immediate(ImmediateField),
}

/// One way to give an instruction its operands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Form {
    /// The bits that select the format.
    pub format: u32,
    /// The lowest bit of the opcode.
    pub code_shift: u32,
    /// Added to the opcode: a masked access has the opcode after its unmasked twin.
    pub code_step: u32,
    pub data: Slot,
    pub masked: bool,
    /// A further source, where other forms have their mask.
    pub extra: Slot,
    pub first: Slot,
    pub second: Slot,
    /// The lowest bit of the second source, if that is a register.
    pub second_shift: u32,
}

use Slot::{Empty as N, Scalar as S, Vector as V};

impl Form {
    const fn new(format: u32, code_shift: u32, data: Slot, first: Slot, second: Slot) -> Self {
        let (code_step, masked, extra, second_shift) = (0, false, N, SECOND_SHIFT);
        Self { format, code_shift, code_step, data, masked, extra, first, second, second_shift }
    }

    const fn register(format: u32, data: Slot, first: Slot, second: Slot) -> Self {
        Self::new(0b110 << 29 | format << 26, 20, data, first, second)
    }

    const fn immediate(format: u32, data: Slot, first: Slot, field: ImmediateField) -> Self {
        Self::new(format << 29, 24, data, first, Slot::Immediate(field))
    }

    const fn memory(load: bool, data: Slot, pointer: Slot, field: ImmediateField) -> Self {
        Self::new(0b10 << 30 | (load as u32) << 29, 25, data, pointer, Slot::Immediate(field))
    }

    const fn cache(pointer: Slot, entry: Slot) -> Self {
        Self { second_shift: DATA_SHIFT, ..Self::new(0b1110 << 28, 25, N, pointer, entry) }
    }

    const fn branch(register: Slot, offset: Slot) -> Self {
        Self::new(0b1111 << 28, 25, N, register, offset)
    }

    const fn with_mask(self) -> Self {
        Self { masked: true, ..self }
    }

    const fn unary(self) -> Self {
        Self { first: N, ..self }
    }

    const fn scalar_result(self) -> Self {
        Self { data: S, ..self }
    }

    /// The word of opcode `code` in this form, with all operands zero.
    pub const fn base_word(&self, code: u8) -> u32 {
        self.format | (code as u32 + self.code_step) << self.code_shift
    }
}

const SSS: Form = Form::register(0, S, S, S);
const VVS: Form = Form::register(1, V, V, S);
const VMVS: Form = Form::register(2, V, V, S).with_mask();
const VVV: Form = Form::register(4, V, V, V);
const VMVV: Form = Form::register(5, V, V, V).with_mask();
const SSI: Form = Form::immediate(0, S, S, ImmediateField::ARITHMETIC);
const VVI: Form = Form::immediate(1, V, V, ImmediateField::ARITHMETIC);
const SSH: Form = Form::immediate(2, S, S, ImmediateField::HIGH);
const VMVI: Form = Form::immediate(3, V, V, ImmediateField::MASKED_ARITHMETIC).with_mask();

/// Every arithmetic format that the hardware accepts, whatever the opcode.
pub(super) const ARITHMETIC_FORMATS: &[Form] = &[SSS, VVS, VMVS, VVV, VMVV, SSI, VVI, SSH, VMVI];

pub(super) const INTEGER: &[Form] = &[SSS, VVS, VMVS, VVV, VMVV, SSI, VVI, VMVI];
pub(super) const FLOAT: &[Form] = &[SSS, VVS, VMVS, VVV, VMVV];
pub(super) const MOVE: &[Form] = &[
    SSS.unary(),
    VVS.unary(),
    VMVS.unary(),
    VVV.unary(),
    VMVV.unary(),
    SSI.unary(),
    VVI.unary(),
    VMVI.unary(),
];
pub(super) const UNARY: &[Form] = MOVE.split_at(FLOAT.len()).0;
pub(super) const MOVE_HIGH: &[Form] = &[SSH.unary()];
pub(super) const INTEGER_COMPARE: &[Form] =
    &[SSS, VVS.scalar_result(), VVV.scalar_result(), SSI, VVI.scalar_result()];
pub(super) const FLOAT_COMPARE: &[Form] = INTEGER_COMPARE.split_at(3).0;
pub(super) const SHUFFLE: &[Form] = &[VVV, VMVV];
pub(super) const GET_LANE: &[Form] = &[VVS.scalar_result(), VVI.scalar_result()];
pub(super) const SYSCALL: &[Form] = &[Form::immediate(0, N, N, ImmediateField::ARITHMETIC)];
pub(super) const BREAK: &[Form] = &[Form::register(0, N, N, N)];

// The hardware reserves these three formats.
pub(super) const EXTENSION: &[Form] = &[
    Form::register(3, S, S, S),
    Form::register(6, V, V, V),
    Form::register(7, V, V, V).with_mask(),
];
pub(super) const EXTENSION_UNARY: &[Form] =
    &[EXTENSION[0].unary(), EXTENSION[1].unary(), EXTENSION[2].unary()];
pub(super) const EXTENSION_OF_FOUR: &[Form] =
    &[Form { extra: S, ..EXTENSION[0] }, Form { extra: V, ..EXTENSION[1] }];

const fn vector_access(load: bool, pointer: Slot) -> [Form; 2] {
    let masked = Form::memory(load, V, pointer, ImmediateField::MASKED_OFFSET).with_mask();
    [Form::memory(load, V, pointer, ImmediateField::OFFSET), Form { code_step: 1, ..masked }]
}

pub(super) const SCALAR_LOAD: &[Form] = &[Form::memory(true, S, S, ImmediateField::OFFSET)];
pub(super) const SCALAR_STORE: &[Form] = &[Form::memory(false, S, S, ImmediateField::OFFSET)];
pub(super) const BLOCK_LOAD: &[Form] = &vector_access(true, S);
pub(super) const BLOCK_STORE: &[Form] = &vector_access(false, S);
pub(super) const GATHER: &[Form] = &vector_access(true, V);
pub(super) const SCATTER: &[Form] = &vector_access(false, V);
pub(super) const GET_CONTROL: &[Form] =
    &[Form::memory(true, S, N, ImmediateField::CONTROL_REGISTER)];
pub(super) const SET_CONTROL: &[Form] =
    &[Form::memory(false, S, N, ImmediateField::CONTROL_REGISTER)];

pub(super) const CACHE_ALL: &[Form] = &[Form::cache(N, N)];
pub(super) const CACHE_LINE: &[Form] = &[Form::cache(S, N)];
pub(super) const TLB_INSERT: &[Form] = &[Form::cache(S, S)];

pub(super) const TO_REGISTER: &[Form] = &[Form::branch(S, N)];
pub(super) const TO_OFFSET: &[Form] = &[Form::branch(N, Slot::Immediate(ImmediateField::BRANCH))];
pub(super) const CONDITIONAL: &[Form] =
    &[Form::branch(S, Slot::Immediate(ImmediateField::CONDITIONAL_BRANCH))];
pub(super) const TRAP_RETURN: &[Form] = &[Form::branch(N, N)];
