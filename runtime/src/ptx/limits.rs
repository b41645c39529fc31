//! What a GPU lets device code use. The executor holds it to the same.

use rustc_hash::FxHashMap;
use trilane_codegen::{Compiled, Kernels};
use trilane_ir::{Error, Module};
use trilane_isa::ptx::symbol_name;

use super::kernels::has_dynamic_stack;

/// The shared memory that a kernel may declare; more must be dynamic.
const STATIC_SHARED_BYTES: u64 = 48 << 10;
const PARAMETER_BYTES: u64 = 4096;
/// A GPU reserves a stack for every thread that it could hold, so this must be modest.
const DYNAMIC_STACK_BYTES: u64 = 16 << 10;

pub(super) struct Limits {
    /// Each thread's stack, unless the driver can work it out.
    pub stack_bytes: Option<u64>,
    /// Whether the device runs a whole program, as one thread.
    pub is_whole: bool,
    /// For each kernel, how much dynamic shared memory it has room for.
    pub shared_bytes: FxHashMap<String, u64>,
}

impl Limits {
    pub fn new(
        module: &Module,
        compiled: &Compiled,
        is_whole: bool,
        stack_bytes: Option<u32>,
        gpu: &str,
    ) -> Limits {
        let kib = match gpu.trim_start_matches("sm_").parse().unwrap_or(70) {
            ..70 => 48,
            70 | 72 => 96,
            75 => 64,
            80 | 87 => 163,
            90..120 => 227,
            _ => 99,
        };
        let kernels =
            compiled.functions.iter().map(|it| it.symbol).filter(|&it| module.globals[it].kernel);
        let room = |it| {
            (
                symbol_name(&module.globals[it].name),
                u64::saturating_sub(kib << 10, Kernels::shared_bytes(module, it)),
            )
        };
        let is_dynamic = is_whole || has_dynamic_stack(module, compiled);
        Limits {
            stack_bytes: stack_bytes.map(u64::from).or(is_dynamic.then_some(DYNAMIC_STACK_BYTES)),
            is_whole,
            shared_bytes: kernels.map(room).collect(),
        }
    }
}

/// Refuses the kernels that no GPU would load.
pub(super) fn check(module: &Module, kernels: &Kernels) -> Result<(), Error> {
    for &symbol in kernels.all() {
        let kernel = &module.globals[symbol];
        let parameters = kernel.body().into_iter().flat_map(|it| &it.signature.params);
        let passed = parameters
            .map(|it| it.by_value.map_or_else(|| module.size_of(it.ty), |(size, _)| size.into()))
            .sum();
        for (what, bytes, most) in [
            ("static shared memory", Kernels::shared_bytes(module, symbol), STATIC_SHARED_BYTES),
            ("parameters", passed, PARAMETER_BYTES),
        ] {
            if bytes > most {
                let message = format!(
                    "the kernel `{}` has {bytes} bytes of {what}, and a GPU allows {most}",
                    kernel.name
                );
                return Err(Error::new(message, module.place(kernel.origin).cloned()));
            }
        }
    }
    Ok(())
}
