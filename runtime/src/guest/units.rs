//! The generated IR. Each unit follows a line `; unit SOURCE for ABI...: NAME...`.

use rustc_hash::FxHashMap;

use super::Abi;

static NYUZI: &str = include_str!("../../guest/ir/nyuzi.units");
static LIBC: &str = include_str!("../../guest/ir/libc.units");
static MATHS: &str = include_str!("../../guest/ir/maths.units");
static BUILTINS: &str = include_str!("../../guest/ir/builtins.units");

static OPENMP: &str = include_str!("../../guest/ir/openmp.units");
static CUDA: &str = include_str!("../../guest/ir/cuda.units");
static LINUX: &str = include_str!("../../guest/ir/linux.units");

/// The first definition of a name counts, so Nyuzi's own take the place of portable ones.
pub(super) static FOR_NYUZI: [&str; 6] = [NYUZI, LIBC, MATHS, BUILTINS, OPENMP, CUDA];
pub(super) static PORTABLE: [&str; 5] = [LIBC, MATHS, BUILTINS, OPENMP, CUDA];
/// What the host's own libraries lack.
pub(super) static NATIVE: [&str; 3] = [LINUX, OPENMP, CUDA];

/// The IR of one source file.
#[derive(Clone, Copy)]
pub(super) struct Unit {
    pub source: &'static str,
    pub ir: &'static str,
}

/// The unit that defines each name.
pub(super) fn index(abi: Abi, files: &[&'static str]) -> FxHashMap<&'static str, Unit> {
    let split = |text: &'static str| {
        let (line, ir) = text.split_once('\n')?;
        let (source, rest) = line.split_once(" for ")?;
        let (abis, names) = rest.split_once(':')?;
        abis.split(' ').any(|it| it == abi.name()).then_some((Unit { source, ir }, names))
    };
    let units = files.iter().rev().flat_map(|file| file.split("; unit ").skip(1)).filter_map(split);
    units.flat_map(|(unit, names)| names.split_whitespace().map(move |name| (name, unit))).collect()
}
