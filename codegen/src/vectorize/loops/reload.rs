//! Finds a load whose address a choice carries, as in `if (x[i] < x[best]) best = i`.
//!
//! While nothing writes `x`, `x[best]` is the `x[i]` of the trip that last chose. So it can be carried
//! beside `best`, and the loop then has an ordinary minimum with its index.

use trilane_ir::{Access, Block, Op, Type, Value};

use super::affine::Affine;
use super::dependence::Touch;
use super::plan::Surroundings;
use super::sum::{Atom, Sum};

#[derive(Clone)]
pub(super) struct Reload {
    pub load: Value,
    /// The select that chooses the index, which of its operands is the new one, and the load there.
    pub select: Value,
    pub side: usize,
    pub offered: Value,
    /// What the first trip reads.
    pub first: (Sum, Type, Access),
}

pub(super) fn find(
    around: Surroundings<'_>,
    affine: &mut Affine<'_>,
    header: Block,
    touches: &[Touch],
) -> Option<Reload> {
    let Surroundings { function, nest, .. } = around;
    touches.iter().find_map(|touch| {
        let (load, ty) = (touch.access, function[touch.access].ty);
        let Op::Load(access) = function[load].op else { return None };
        let atom @ Atom::Varying(phi, signed) = touch.address.atoms().find(|it| it.varies())?
        else {
            return None;
        };
        (nest.homes[load].expand() == Some(header) && function.phis(header).contains(&phi))
            .then_some(())?;
        let ((start, select), (scale, base)) =
            (around.ends(header, phi)?, touch.address.split(atom));
        let (Op::Select, &[_, yes, no]) = (&function[select].op, &function[select].args[..]) else {
            return None;
        };
        let side = [(1, no), (2, yes)].into_iter().find(|it| it.1 == phi)?.0;
        let mut at = |index: Value| {
            let index = affine.index(index, signed);
            affine.wrapped(&(scale.clone() * index + &base))
        };
        let (first, chosen) = (at(start), at(function[select].args[side]));
        let is_offered = |it: &&Touch| {
            !it.writes
                && it.address == chosen
                && function[it.access].ty == ty
                && nest.homes[it.access].expand() == Some(header)
        };
        let is_fixed = touches
            .iter()
            .all(|it| !it.writes || !around.aliases().may_ever_meet(function, [it.access, load]));
        let offered =
            touches.iter().find(is_offered).filter(|_| is_fixed && !first.varies())?.access;
        Some(Reload { load, select, side, offered, first: (first, ty, access) })
    })
}
