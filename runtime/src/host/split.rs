//! Takes a program's host code apart from its device code, by what `main` and the kernels reach.

use rustc_hash::FxHashSet;
use trilane_codegen::{Architecture, Kernels, Options};
use trilane_ir::{Constant, Module, Op, SHARED_SPACE, Symbol};

use super::HostCode;
use crate::device::DeviceCode;
use crate::{BuildOptions, Error, Program, Target};

/// What host code calls to use the machine that it runs on as a Nyuzi.
const NYUZI_FUNCTIONS: [&str; 4] =
    ["trilane_launch", "trilane_launch_shared", "anydsl_parallel_for", "get_thread_count"];
const DEVICE_REGISTERS: std::ops::RangeInclusive<u64> = 0xffff_0000..=0xffff_ffff;

fn host_roots(module: &Module) -> impl Iterator<Item = Symbol> {
    let hooks = module.constructors.iter().chain(&module.destructors).map(|it| it.1);
    hooks.chain(module.find("main"))
}

/// Each side keeps its own copy of a constant that holds addresses, such as a table of functions.
fn is_held_in_common(module: &Module, symbol: Symbol) -> bool {
    let global = &module.globals[symbol];
    let Some(variable) = global.variable() else { return false };
    global.space != SHARED_SPACE && (!variable.constant || variable.pointers.is_empty())
}

impl Program {
    /// Whether its host code launches with `trilane_launch`, or uses Nyuzi's own facilities.
    pub(crate) fn needs_nyuzi_as_host(&self) -> bool {
        let Some(module) = &self.module else { return false };
        let mut reached =
            module.reachable(host_roots(module)).into_iter().map(|it| &module.globals[it]);
        reached.any(|global| {
            let Some(body) = global.body() else {
                return global.name.starts_with("llvm.nyuzi.")
                    || NYUZI_FUNCTIONS.contains(&&*global.name);
            };
            let accesses = body
                .instructions()
                .map(|it| &body[it])
                .filter(|it| matches!(it.op, Op::Load(_) | Op::Store(_)));
            let mut addresses = accesses.filter_map(|it| body.as_constant(it.args[0]));
            addresses.any(
                |it| matches!(it, Constant::Bits(address) if DEVICE_REGISTERS.contains(address)),
            )
        })
    }

    /// Compiles the host's part. Of `build`, only what is no matter of study applies to it.
    pub(crate) fn split(
        mut self,
        build: &BuildOptions<'_>,
    ) -> Result<(HostCode, DeviceCode), Error> {
        self.check_entry()?;
        let whole = self.module.take().unwrap_or_else(|| DeviceCode::empty().module);
        if whole.pointer_bits != 64 {
            return Err(Error::input(
                &self.name,
                "native host code needs 64-bit pointers, and the module's data layout has 32",
            ));
        }
        let (mut host, mut options) = (whole.clone(), Options::new(Architecture::X86));
        (options.launches_kernels, options.is_whole_program) = (false, self.objects.is_empty());
        trilane_codegen::lower(&mut host, Some(&options))?;
        let kernels = Kernels::find(&host);
        kernels.remove_device_code(&mut host);

        // Lowering has only added symbols, so both modules know each by the same number.
        let is_original = |it: &Symbol| whole.globals.is_valid(*it);
        let exported = host
            .globals
            .keys()
            .filter(|&it| !self.objects.is_empty() && host.globals[it].linkage.is_exported());
        let on_host = FxHashSet::from_iter(host.reachable(host_roots(&host).chain(exported)));
        // The host may hand a kernel the address of a device variable that no kernel names.
        let on_device =
            on_host.iter().copied().filter(|it| is_original(it) && whole.globals[*it].space != 0);
        let mut common = whole.reachable(kernels.all().iter().copied().chain(on_device));
        common.retain(|symbol| on_host.contains(symbol) && is_held_in_common(&whole, *symbol));
        for &symbol in &common {
            host.globals[symbol].undefine();
            host.globals[symbol].placement = Default::default();
        }
        let device = DeviceCode::new(whole, kernels.all(), &common);

        let mut plain = BuildOptions::default();
        (plain.optimize, plain.verify, plain.times) = (build.optimize, build.verify, build.times);
        let (libraries, clang) = (self.libraries.clone(), self.clang.clone());
        let hooks = super::hooks(libraries.has_opencl).into_iter().map(|it| it.0);
        let supplied = Vec::from_iter(hooks.chain(device.code.variables.iter().map(|it| &*it.0)));
        let objects = Program { target: Target::X86, module: Some(host), ..self }
            .compile_host(&plain, &supplied)?;
        Ok((HostCode { objects, code: device.code.clone(), libraries, clang }, device))
    }
}
