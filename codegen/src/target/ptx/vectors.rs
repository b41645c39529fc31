//! Joins neighbouring loads, or stores, into one of PTX's vector accesses.
//!
//! The rest of the compiler sees only scalars on this target. So this runs last, on accesses that
//! follow each other at once, go to consecutive addresses, and start aligned to their whole size.

use trilane_isa::ptx::{Instruction, Operand};

use super::emit::Piece;

/// The most bytes that one access moves.
const MAX_BYTES: u32 = 16;

/// The value and the address of a scalar access.
fn parts(access: &Instruction) -> Option<(&Operand, &str, i64)> {
    match &access.operands[..] {
        [value, Operand::Address(base, offset)] | [Operand::Address(base, offset), value] => {
            Some((value, base, *offset))
        }
        _ => None,
    }
}

/// Whether `run` can be one access.
fn joins(run: &[&Instruction], bytes: u32) -> bool {
    let Some((_, base, start)) = parts(run[0]) else { return false };
    let is_load = run[0].mnemonic.starts_with("ld");
    run.iter().enumerate().all(|(index, access)| {
        parts(access).is_some_and(|(value, own_base, offset)| {
            let earlier = run[..index].iter().filter_map(|it| parts(it));
            // A later load must not have used what an earlier one wrote, nor write it again.
            let mut written = earlier.map(|it| it.0).filter(|_| is_load);
            access.mnemonic == run[0].mnemonic
                && (own_base, offset) == (base, start + index as i64 * i64::from(bytes))
                && !written
                    .any(|it| it == value || matches!(it, Operand::Name(name) if name == base))
        })
    })
}

pub(super) fn join_accesses(pieces: Vec<Piece>) -> Vec<Piece> {
    let (mut joined, mut rest) = (Vec::new(), std::collections::VecDeque::from(pieces));
    while let Some(piece) = rest.pop_front() {
        let Piece::Access { mut instruction, bytes, align } = piece else {
            joined.push(piece);
            continue;
        };
        let following =
            rest.iter().filter(|it| !matches!(it, Piece::Mark(_))).map_while(|it| match it {
                Piece::Access { instruction, .. } => Some(instruction),
                _ => None,
            });
        let run: Vec<_> = [&instruction].into_iter().chain(following).take(4).collect();
        let fits = |&count: &usize| {
            count as u32 * bytes <= align.min(MAX_BYTES)
                && count <= run.len()
                && joins(&run[..count], bytes)
        };
        if let Some(count) = [4, 2].into_iter().find(fits) {
            let values = run[..count].iter().filter_map(|it| Some(parts(it)?.0.clone())).collect();
            let is_store = instruction.mnemonic.starts_with("st");
            instruction.operands[usize::from(is_store)] = Operand::Vector(values);
            let before_type = instruction.mnemonic.rfind('.').unwrap_or(0);
            instruction.mnemonic.insert_str(before_type, &format!(".v{count}"));
            for _ in 1..count {
                while let Some(Piece::Mark(_)) = rest.pop_front() {}
            }
        }
        joined.push(Piece::Access { instruction, bytes, align });
    }
    joined
}
