//! The instructions that IR names as intrinsics.

use trilane_ir::{Function, Value};

use super::prelude::*;

/// Each takes two registers, and has a form of 128 bits and one of 256, under these names.
const PACKED: &[([&str; 2], Mnemonic)] = &[
    (["x86.ssse3.pshuf.b.128", "x86.avx2.pshuf.b"], Vpshufb),
    (["x86.sse2.pmadd.wd", "x86.avx2.pmadd.wd"], Vpmaddwd),
    (["x86.ssse3.pmadd.ub.sw.128", "x86.avx2.pmadd.ub.sw"], Vpmaddubsw),
    (["x86.sse2.pmulh.w", "x86.avx2.pmulh.w"], Vpmulhw),
    (["x86.sse2.pmulhu.w", "x86.avx2.pmulhu.w"], Vpmulhuw),
    (["x86.ssse3.pmul.hr.sw.128", "x86.avx2.pmul.hr.sw"], Vpmulhrsw),
    (["x86.sse2.pavg.b", "x86.avx2.pavg.b"], Vpavgb),
    (["x86.sse2.pavg.w", "x86.avx2.pavg.w"], Vpavgw),
    (["x86.sse2.psad.bw", "x86.avx2.psad.bw"], Vpsadbw),
    (["x86.ssse3.psign.b.128", "x86.avx2.psign.b"], Vpsignb),
    (["x86.ssse3.psign.w.128", "x86.avx2.psign.w"], Vpsignw),
    (["x86.ssse3.psign.d.128", "x86.avx2.psign.d"], Vpsignd),
    (["x86.sse2.packsswb.128", "x86.avx2.packsswb"], Vpacksswb),
    (["x86.sse2.packssdw.128", "x86.avx2.packssdw"], Vpackssdw),
    (["x86.sse2.packuswb.128", "x86.avx2.packuswb"], Vpackuswb),
    (["x86.sse41.packusdw", "x86.avx2.packusdw"], Vpackusdw),
    (["x86.ssse3.phadd.w.128", "x86.avx2.phadd.w"], Vphaddw),
    (["x86.ssse3.phadd.d.128", "x86.avx2.phadd.d"], Vphaddd),
    (["x86.ssse3.phadd.sw.128", "x86.avx2.phadd.sw"], Vphaddsw),
    (["x86.ssse3.phsub.w.128", "x86.avx2.phsub.w"], Vphsubw),
    (["x86.ssse3.phsub.d.128", "x86.avx2.phsub.d"], Vphsubd),
    (["x86.ssse3.phsub.sw.128", "x86.avx2.phsub.sw"], Vphsubsw),
    (["x86.avx.vpermilvar.ps", "x86.avx.vpermilvar.ps.256"], Vpermilps),
];

/// Each takes two integers of this type.
const SCALAR: &[(&str, Type, Mnemonic)] = &[
    ("x86.bmi.pdep.32", Type::I32, Pdep),
    ("x86.bmi.pdep.64", Type::I64, Pdep),
    ("x86.bmi.pext.32", Type::I32, Pext),
    ("x86.bmi.pext.64", Type::I64, Pext),
    ("x86.bmi.bextr.32", Type::I32, Bextr),
    ("x86.bmi.bextr.64", Type::I64, Bextr),
    ("x86.bmi.bzhi.32", Type::I32, Bzhi),
    ("x86.bmi.bzhi.64", Type::I64, Bzhi),
    ("x86.sse42.crc32.32.8", Type::I32, Crc32Byte),
    (CRC_OF_HALF, Type::I32, Crc32Byte),
    ("x86.sse42.crc32.32.32", Type::I32, Crc32),
    ("x86.sse42.crc32.64.64", Type::I64, Crc32),
];

const CRC_OF_HALF: &str = "x86.sse42.crc32.32.16";
/// The top bit of each byte of a vector. Only packing makes it.
pub(in crate::target::x86) const BYTE_SIGNS: &str = "x86.pmovmskb";

fn all() -> impl Iterator<Item = (&'static str, Type, Mnemonic)> {
    let sizes = |&(names, mnemonic): &([&'static str; 2], _)| {
        [0, 1].map(|it| (names[it], Type::I32.with_lanes(4 << it), mnemonic))
    };
    SCALAR.iter().copied().chain(PACKED.iter().flat_map(sizes))
}

pub(in crate::target::x86) fn intrinsic(name: &str) -> Option<(&'static str, Type)> {
    all().find(|it| it.0 == name).map(|it| (it.0, it.1))
}

fn mnemonic_of(function: &Function, value: Value) -> Option<Mnemonic> {
    all().find(|it| function[value].op == Op::Intrinsic(it.0)).map(|it| it.2)
}

pub(super) fn add(rules: &mut Rules) {
    let binary = || node(Head::Intrinsic, Types::INT.union(Types::VI32), [register(), register()]);
    let is_plain = |f: &Function, value| {
        mnemonic_of(f, value).is_some_and(|it| !matches!(it, Crc32 | Crc32Byte))
    };
    rules.add("intrinsic", 1, binary().when(is_plain), |s, m| {
        let mnemonic = mnemonic_of(s.function, m.root()).expect("the pattern has found it");
        compute!(s, s.root_type(m), mnemonic, s.register(m[0]), s.register(m[1]))
    });
    let is_sum = |f: &Function, value| matches!(mnemonic_of(f, value), Some(Crc32 | Crc32Byte));
    rules.add("crc32", 1, binary().when(is_sum), |s, m| {
        let (ty, [sum, data]) = (s.root_type(m), s.leaves(m));
        let mnemonic = mnemonic_of(s.function, m.root()).expect("the pattern has found it");
        let sum = s.update(ty, mnemonic, sum, &[data.into()]);
        if s.function[m.root()].op != Op::Intrinsic(CRC_OF_HALF) {
            return sum;
        }
        let high = compute!(s, ty, Rorx, data, 8);
        s.update(ty, mnemonic, sum, &[high.into()])
    });
    let is_signs = |f: &Function, value: Value| f[value].op == Op::Intrinsic(BYTE_SIGNS);
    rules.add(
        "signs of bytes",
        1,
        node(Head::Intrinsic, Types::I32, [register()]).when(is_signs),
        |s, m| {
            let [bytes] = s.leaves(m);
            s.sized(Type::I32, Vpmovmskb, size_of(s.ty(m[0])), &[bytes.into()])
        },
    );
}
