//! The helper functions that legalised code may call.
//!
//! Functions are legalised in parallel against a read-only module, so every helper is declared
//! beforehand. A declaration that nothing calls leaves no trace in the output.

use rustc_hash::FxHashMap;
use trilane_ir::{
    Definition, Global, Linkage, Module, Origin, Scalar, Signature, Symbol, Type, Variable,
};

use crate::description::{Legality, Types};

/// Each helper's name, then its result and parameters: `i` is `i32`, `l` is `i64`, `f` is `float`,
/// `d` is `double`, `p` is a pointer and `z` is a size.
type Table = &'static [(&'static str, &'static str)];

/// The word that guards every atomic access which is too wide for the target.
pub(super) const ATOMIC_LOCK: &str = "__trilane_atomic_lock";

/// Needed by a target with no integer or float division.
const DIVISION: Table = &[
    ("__udivsi3 __divsi3 __umodsi3 __modsi3", "iii"),
    ("__udivdi3 __divdi3 __umoddi3 __moddi3", "lll"),
    ("__divsf3", "fff"),
];

const SOFT_DOUBLE: Table = &[
    ("__adddf3 __subdf3 __muldf3 __divdf3 __trilane_fmod_f64", "ddd"),
    ("__eqdf2 __nedf2 __ltdf2 __ledf2 __gtdf2 __gedf2 __unorddf2", "idd"),
    ("__extendsfdf2", "df"),
    ("__truncdfsf2", "fd"),
    ("__fixdfsi __fixunsdfsi", "id"),
    ("__fixdfdi __fixunsdfdi", "ld"),
    ("__floatsidf __floatunsidf", "di"),
    ("__floatdidf __floatundidf", "dl"),
    ("__floatdisf __floatundisf", "fl"),
    ("__fixsfdi __fixunssfdi", "lf"),
    ("__trilane_sqrt_f64 __trilane_floor_f64 __trilane_ceil_f64", "dd"),
    ("__trilane_trunc_f64 __trilane_round_f64 __trilane_rint_f64", "dd"),
    ("__trilane_fma_f64", "dddd"),
];

const LIBRARY: Table = &[
    ("memcpy memmove", "pppz"),
    ("memset", "ppiz"),
    ("sqrtf floorf ceilf truncf roundf rintf", "ff"),
    ("fmodf", "fff"),
    ("fmaf", "ffff"),
];

const DOUBLE_LIBRARY: Table =
    &[("sqrt floor ceil trunc round rint", "dd"), ("fmod", "ddd"), ("fma", "dddd")];

/// The helpers that a target has, by name.
#[derive(Debug)]
pub(crate) struct Builtins {
    symbols: FxHashMap<&'static str, Symbol>,
}

impl Builtins {
    /// Finds or declares in `module` every helper that may be called.
    pub(crate) fn declare(module: &mut Module, legality: &Legality) -> Builtins {
        let doubles =
            if legality.types.contains(Types::F64) { DOUBLE_LIBRARY } else { SOFT_DOUBLE };
        let tables = if legality.has_library { &[DIVISION, LIBRARY, doubles][..] } else { &[] };
        let mut symbols = FxHashMap::default();
        for &(names, shape) in tables.iter().copied().flatten() {
            for name in names.split(' ') {
                let symbol = module.find(name).unwrap_or_else(|| declare(module, name, shape));
                symbols.insert(name, symbol);
            }
        }
        symbols
            .insert(ATOMIC_LOCK, module.find(ATOMIC_LOCK).unwrap_or_else(|| define_lock(module)));
        Builtins { symbols }
    }

    pub(super) fn find(&self, name: &str) -> Option<Symbol> {
        self.symbols.get(name).copied()
    }
}

fn define_lock(module: &mut Module) -> Symbol {
    let word = Definition::Variable(Some(Variable { size: 4, align: 4, ..Variable::default() }));
    module.add(Global {
        linkage: Linkage::LinkOnceOdr,
        ..Global::new(ATOMIC_LOCK, word, Origin::UNKNOWN)
    })
}

fn declare(module: &mut Module, name: &str, shape: &str) -> Symbol {
    let mut types = shape.chars().map(|letter| match letter {
        'i' => Type::I32,
        'l' => Type::I64,
        'f' => Type::F32,
        'd' => Type::F64,
        'z' => Type::int(module.pointer_bits),
        _ => Type::Scalar(Scalar::Pointer(0)),
    });
    let result = types.next().unwrap_or(Type::Void);
    let signature = Signature::new(types, result);
    module.declare(name, &signature, Origin::UNKNOWN)
}
