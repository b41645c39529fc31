//! What the legaliser knows while it rewrites one function. The other files add its methods.
//!
//! Rules nest expressions freely, so the state is in cells and the methods take `&self`.

use std::cell::{Cell, RefCell};

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{Block, Extension, Function, Module, Origin, Parameter, Value};

use super::builtins::Builtins;
use super::prepare::chained_insertions;
use crate::description::Legality;
use crate::refusal::Refusal;

pub(super) struct Legalizer<'a> {
    pub function: RefCell<&'a mut Function>,
    pub module: &'a Module,
    pub builtins: &'a Builtins,
    pub legality: &'a Legality,
    /// Where new instructions go.
    pub block: Cell<Block>,
    /// The origin that they get.
    pub origin: Cell<Origin>,
    /// For each new block, the original block whose work it continues.
    pub continues: RefCell<SecondaryMap<Block, Option<Block>>>,
    /// Instructions for the very start of the function.
    pub preamble: RefCell<Vec<Value>>,
    /// Parameters and results of calls that arrive extended from so many bits.
    pub arrives_extended: RefCell<FxHashMap<Value, (u32, Extension)>>,
    pub interface: Cell<Interface>,
    /// The insertions into aggregates that alone use the insertion before them.
    pub chained: FxHashSet<Value>,
    /// For a bundle that an insertion made, the first insertion of its chain.
    pub made_by: RefCell<FxHashMap<Value, Value>>,
    pub refusal: RefCell<Option<Refusal>>,
}

/// What returns and `va_start` need to know of the function's entry.
#[derive(Clone, Copy, Default)]
pub(super) struct Interface {
    pub result: Option<Parameter>,
    /// The address of a returned struct, where the convention hands it back.
    pub struct_address: Option<Value>,
    pub unnamed: Option<UnnamedArea>,
}

/// Where a variadic function finds its unnamed arguments.
#[derive(Clone, Copy)]
pub(super) struct UnnamedArea {
    /// The first of those in memory.
    pub area: Value,
    /// The area that holds those from registers, and where each class starts in it.
    pub saved: Option<(Value, u64, u64)>,
}

impl<'a> Legalizer<'a> {
    pub(super) fn new(
        function: &'a mut Function,
        module: &'a Module,
        builtins: &'a Builtins,
        legality: &'a Legality,
    ) -> Self {
        Legalizer {
            block: Cell::new(function.entry()),
            chained: chained_insertions(function),
            made_by: RefCell::default(),
            function: RefCell::new(function),
            module,
            builtins,
            legality,
            origin: Cell::new(Origin::UNKNOWN),
            continues: RefCell::default(),
            preamble: RefCell::default(),
            arrives_extended: RefCell::default(),
            interface: Cell::default(),
            refusal: RefCell::default(),
        }
    }
}
