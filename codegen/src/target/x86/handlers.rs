//! The table of a function's landing pads, in the form that the Itanium C++ ABI's personalities read.
//!
//! ```text
//! header | call sites | chains of actions | types, last first | filters
//! ```

use std::fmt::Write;

use gimli::leb128::write::{signed, unsigned};
use rustc_hash::FxHashMap;
use trilane_ir::{Landing, Symbol};

use crate::emit::Handlers;

/// A place in the function: its offset, and its label in assembly.
pub(super) type Point = (u32, String);

/// A call that may unwind.
pub(super) struct Site<'a> {
    pub call: [Point; 2],
    pub pad: Point,
    pub landing: &'a Landing,
}

/// The bytes of the table, and its text.
#[derive(Default)]
struct Table(Vec<u8>, String);

impl Table {
    fn bytes(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
        bytes.iter().for_each(|byte| _ = writeln!(self.1, "\t.byte {byte}"));
    }

    fn word(&mut self, value: u32, text: &str) {
        self.0.extend(value.to_le_bytes());
        _ = writeln!(self.1, "\t.long {text}");
    }

    fn distance(&mut self, from: &Point, to: &Point) {
        self.word(to.0 - from.0, &format!("{}-{}", to.1, from.1));
    }
}

fn leb128(number: usize) -> Vec<u8> {
    let mut bytes = Vec::new();
    _ = unsigned(&mut bytes, number as u64);
    bytes
}

/// The table for `sites`, in order, of the function that lies between the `bounds`.
pub(super) fn table(
    sites: &[Site<'_>],
    bounds: [Point; 2],
    name: impl Fn(Symbol) -> String,
) -> Option<Handlers> {
    let Landing { personality, types, filters, .. } = sites.first()?.landing;
    let ([start, end], mut calls, mut chains) = (&bounds, Table::default(), Vec::new());
    let mut known = FxHashMap::default();
    // A call that the table leaves out could not unwind at all, so the gaps are listed too.
    let mut covered = start;
    let mut add = |[from, to]: [&Point; 2], pad: &Point, action: usize| {
        calls.distance(start, from);
        calls.distance(from, to);
        calls.distance(start, pad);
        calls.bytes(&leb128(action));
    };
    for Site { call: [from, to], pad, landing } in sites {
        let action = *known.entry(&landing.actions).or_insert_with(|| {
            if landing.actions == [0] {
                return 0;
            }
            let first = chains.len() + 1;
            for (index, &action) in landing.actions.iter().enumerate() {
                _ = signed(&mut chains, action.into());
                chains.push(u8::from(index + 1 < landing.actions.len()));
            }
            first
        });
        add([std::mem::replace(&mut covered, to), from], start, 0);
        add([from, to], pad, action);
    }
    add([covered, end], start, 0);

    let length = leb128(calls.0.len());
    let to_filters = 1 + length.len() + calls.0.len() + chains.len() + 4 * types.len();
    let (mut table, mut references) = (Table::default(), Vec::new());
    let type_encoding =
        gimli::DW_EH_PE_indirect.0 | gimli::DW_EH_PE_pcrel.0 | gimli::DW_EH_PE_sdata4.0;
    table.bytes(
        &[
            &[gimli::DW_EH_PE_omit.0, type_encoding][..],
            &leb128(to_filters),
            &[gimli::DW_EH_PE_udata4.0],
            &length,
        ]
        .concat(),
    );
    table.0.extend(calls.0);
    table.1 += &calls.1;
    table.bytes(&chains);
    for &word in types.iter().rev() {
        references.extend(word.map(|word| (table.0.len() as u32, word)));
        table.word(0, &word.map_or("0".to_owned(), |word| format!("{}-.", name(word))));
    }
    table.bytes(filters);
    Some(Handlers { personality: *personality, bytes: table.0, references, assembly: table.1 })
}
