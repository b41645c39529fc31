//! Nyuzi's selection rules, grouped by operation. A cost of 1 is one instruction.

mod arithmetic;
mod compare;
mod constant;
mod control;
mod extension;
mod lanes;
mod memory;
mod source;

pub(super) use constant::make_constant;

use super::Nyuzi;

type Rules = crate::select::Rules<Nyuzi>;
type Selector<'a> = crate::select::Selector<'a, Nyuzi>;

pub(super) fn all(lanes: u32) -> Rules {
    let mut rules = Rules::new();
    arithmetic::add(&mut rules);
    compare::add(&mut rules);
    lanes::add(&mut rules, lanes);
    memory::add(&mut rules, lanes);
    extension::add(&mut rules);
    control::add(&mut rules);
    rules
}
