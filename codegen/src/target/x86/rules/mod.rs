//! The selection rules, grouped by operation, and the vocabulary that they share.

mod calls;
mod conditions;
mod constants;
mod floats;
mod integers;
mod intrinsics;
mod lanes;
mod masks;
mod memory;
mod vectors;

use trilane_ir::{Constant, Function, Global, Type, Value};
use trilane_isa::x86::Mnemonic;

pub(super) use constants::constant;

use super::X86;
use super::op::{Arg, Place, Start};
use super::registers::{lane_bytes, size_of};
use crate::description::{Head, Types};
use crate::machine::VReg;
use crate::select::{self, AddressMode, Base, Match, Pattern, integer, node, register};

type Rules = select::Rules<X86>;
type Selector<'a> = select::Selector<'a, X86>;

pub(super) use intrinsics::{BYTE_SIGNS, intrinsic};

pub(super) fn all() -> Rules {
    let mut rules = Rules::new();
    calls::add(&mut rules);
    conditions::add(&mut rules);
    floats::add(&mut rules);
    integers::add(&mut rules);
    intrinsics::add(&mut rules);
    lanes::add(&mut rules);
    masks::add(&mut rules);
    memory::add(&mut rules);
    vectors::add(&mut rules);
    rules
}

/// Whether a symbol ends up in our own executable or library, and no other takes its place.
fn is_near(global: &Global) -> bool {
    let is_bound = global.linkage.is_local()
        || global.placement.dso_local
        || global.placement.visibility.is_some();
    global.is_defined() && is_bound
}

fn address() -> Pattern {
    let reach = i32::MIN..=i32::MAX;
    select::address(AddressMode { reach, indexed: true, frame: true, symbols: is_near })
}

fn load(types: Types) -> Pattern {
    node(Head::Load, types, [address()])
}

fn immediate() -> Pattern {
    integer(i32::MIN.into()..=i32::MAX.into())
}

fn is(number: i64) -> Pattern {
    integer(number..=number)
}

/// Whether an instruction on this type touches no lane beyond it.
fn fills_register(ty: Type) -> bool {
    !ty.is_vector() || lane_bytes(ty) * ty.lanes() == size_of(ty).bytes()
}

/// The first of two mnemonics for 32-bit lanes, the second for 64-bit lanes.
fn by_lane(ty: Type, [narrow, wide]: [Mnemonic; 2]) -> Mnemonic {
    if lane_bytes(ty) == 4 { narrow } else { wide }
}

fn first_operand_type(function: &Function, value: Value) -> Type {
    function[function[value].args[0]].ty
}

/// Where the last operand of an instruction comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Source {
    Register,
    Immediate,
    Memory,
}

impl Source {
    const ANY: [Source; 3] = [Source::Register, Source::Immediate, Source::Memory];
    const VARIABLE: [Source; 2] = [Source::Register, Source::Memory];

    /// A pattern with one leaf.
    fn pattern(self) -> Pattern {
        match self {
            Source::Register => register(),
            Source::Immediate => immediate(),
            Source::Memory => load(Types::all()).when(|f, value| fills_register(f[value].ty)),
        }
    }
}

impl Selector<'_> {
    fn root_type(&self, found: &Match) -> Type {
        self.ty(found.root())
    }

    /// The registers of the first `N` leaves.
    fn leaves<const N: usize>(&mut self, found: &Match) -> [VReg; N] {
        std::array::from_fn(|leaf| self.register(found[leaf]))
    }

    /// The operand for a leaf that `source` matched.
    fn source(&mut self, source: Source, found: &Match, leaf: usize) -> Arg {
        match source {
            Source::Register => self.register(found[leaf]).into(),
            Source::Immediate if self.ty(found[leaf]) == Type::I1 => {
                (self.signed(found[leaf]) & 1).into()
            }
            Source::Immediate => self.signed(found[leaf]).into(),
            Source::Memory => self.place(found).into(),
        }
    }

    /// The memory that the address leaf names.
    fn place(&mut self, found: &Match) -> Place {
        let start = match found.address.base {
            Base::Value(base) => Start::Register(self.register(base).into()),
            Base::Frame(area) => Start::Frame(area),
            Base::Symbol(symbol) => Start::Symbol(symbol),
            Base::None => unreachable!("the pattern has an address"),
        };
        let index = found.address.index.map(|(index, scale)| (self.register(index).into(), scale));
        Place { start, index, offset: found.address.offset }
    }

    /// A register with these bits in every lane.
    fn filled(&mut self, ty: Type, bits: u64) -> VReg {
        let width = ty.lane().map_or(64, |lane| lane.bits(64));
        self.constant(ty, Constant::int(width, bits as i64))
    }

    /// A register with these 32-bit lanes.
    fn words(&mut self, words: impl IntoIterator<Item = u32>) -> VReg {
        let lanes: Vec<_> = words.into_iter().map(|word| Constant::Bits(word.into())).collect();
        self.constant(Type::I32.with_lanes(lanes.len() as u32), Constant::vector(lanes))
    }
}

/// What every file of rules needs.
mod prelude {
    pub(super) use trilane_ir::{BinaryOp, CastOp, Op, Type, UnaryOp};
    pub(super) use trilane_isa::x86::Mnemonic::{self, *};
    pub(super) use trilane_isa::x86::Size::{self, *};

    pub(super) use super::{
        Rules, Selector, Source, address, by_lane, fills_register, first_operand_type, immediate,
        is, load,
    };
    pub(super) use crate::description::{Head, Types};
    pub(super) use crate::machine::VReg;
    pub(super) use crate::select::{Match, Pattern, binary, cast, integer, node, register, unary};
    pub(super) use crate::target::x86::op::{
        Arg, Ending, Line, Place, Start, asm, compute, read_in, write, write_early,
    };
    pub(super) use crate::target::x86::registers::{lane_bytes, register_for, size_of};
}
