//! Raises the alignment of accesses to what their addresses are known to have. On Nyuzi that turns
//! a gather into a block access, and a run of bytes into a word.

use trilane_ir::{Function, Graph, Op, Value};

use super::context::Context;
use crate::analysis::Aliases;
use crate::analysis::bits::size_in_bits;

/// The largest alignment that any target cares for.
const MAX_ALIGN: u64 = 64;

pub(super) fn align(function: &mut Function, context: &mut Context<'_>) {
    let (module, mut aliases) = (context.module, None);
    // How well the access would like to be aligned, if it is not yet.
    let wish = |function: &Function, value: Value| {
        let node = &function[value];
        let (access, ty) = match node.op {
            Op::Load(access) | Op::MaskedLoad(access) => (access, node.ty),
            Op::Store(access) | Op::MaskedStore(access) => (access, function[node.args[1]].ty),
            _ => return None,
        };
        let wish = if ty.is_vector() {
            MAX_ALIGN
        } else {
            (size_in_bits(ty, module.pointer_bits)? / 8).next_power_of_two()
        };
        (wish > access.align.into()).then_some(wish.min(MAX_ALIGN))
    };
    let wishes: Vec<_> =
        function.instructions().filter_map(|it| Some((it, wish(function, it)?))).collect();
    for (value, wish) in wishes {
        let aliases = aliases.get_or_insert_with(|| {
            Aliases::new(module, function, Graph::of(function).flow.order())
        });
        let known = aliases.alignment(function, function[value].args[0]).min(wish) as u32;
        let node = &mut function[value];
        if let Op::Load(access)
        | Op::MaskedLoad(access)
        | Op::Store(access)
        | Op::MaskedStore(access) = &mut node.op
            && known > access.align
        {
            access.align = known;
            context.remark(node.origin, || format!("this access is aligned to {known} bytes"));
        }
    }
}
