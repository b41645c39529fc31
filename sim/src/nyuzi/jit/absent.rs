//! Stands in for the translator on hosts that it does not support.

use super::Config;
use super::exec::Interpreter;
use super::state::State;

pub enum Jit {}

impl Jit {
    pub fn new(_: &Config, _: trilane_isa::nyuzi::UnitSet) -> Option<Self> {
        None
    }

    pub fn translated_ticks(&self) -> u64 {
        match *self {}
    }

    pub fn run(&mut self, _: &mut Interpreter, _: &mut State, _: usize, _: u64) -> u64 {
        match *self {}
    }
}
