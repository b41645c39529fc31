//! CUDA and OpenCL C through stock clang, with our headers in place of a toolkit.
//!
//! Device code is always compiled for NVPTX, whose intrinsics every target of ours runs. A CUDA file
//! is compiled twice, and [`join`] makes one module of its two halves.

use std::process::Command;

use trilane_codegen::Kernels;
use trilane_ir::{
    self as ir, Constant, Definition, Global, Linkage, Module, Origin, Symbol, Type, Value,
};

use super::Clang;
use crate::Error;
use crate::input::{Source, ir_text};

/// Each header's path and text.
pub(super) const HEADERS: &[(&str, &str)] = &[
    ("cuda_runtime.h", include_str!("../../guest/gpu/cuda_runtime.h")),
    ("cuda_device.h", include_str!("../../guest/gpu/cuda_device.h")),
    ("cuda_host.h", include_str!("../../guest/gpu/cuda_host.h")),
    ("cuda.h", "#include <cuda_runtime.h>\n"),
    ("cuda_runtime_api.h", "#include <cuda_runtime.h>\n"),
    ("device_launch_parameters.h", "#include <cuda_runtime.h>\n"),
    ("vector_types.h", "#include <cuda_runtime.h>\n"),
    ("opencl.h", include_str!("../../guest/gpu/opencl.h")),
    ("opencl_maths.h", include_str!("../../guest/gpu/opencl_maths.h")),
    ("opencl_memory.h", include_str!("../../guest/gpu/opencl_memory.h")),
];

const COMMON: &str = "-S -emit-llvm -O2 -gline-tables-only -fdebug-compilation-dir=. \
    -fno-discard-value-names -ffp-contract=off -fno-math-errno \
    -fomit-frame-pointer -fno-vectorize -fno-slp-vectorize -nostdlibinc";

/// The SDK version chooses the launch calls that `cuda_host.h` defines.
const CUDA: &str = "--target=x86_64-none-elf -nocudainc -nocudalib --cuda-path=/nonexistent \
    --cuda-gpu-arch=sm_70 -Wno-unknown-cuda-version -fno-exceptions -fno-threadsafe-statics -fuse-cuid=none \
    -Xclang -target-sdk-version=9.2 -Xclang -fcuda-allow-variadic-functions -include cuda_runtime.h";

/// Clang would turn `printf` into a call that only the CUDA driver understands.
const CUDA_DEVICE: &str =
    "--cuda-device-only -fno-builtin-printf -Xclang -target-feature -Xclang +ptx70";

const OPENCL: &str = "--target=nvptx64-nvidia-nvcl -cl-std=CL1.2 -cl-no-stdinc -include opencl.h \
    -cl-fp32-correctly-rounded-divide-sqrt";

impl Clang<'_> {
    fn gpu_command(&self, flags: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.arg("-isystem").arg(self.folder.path().join("include"));
        command.args([COMMON].iter().chain(flags).flat_map(|it| it.split_whitespace()));
        command
    }

    /// The IR of a CUDA file's host code, and of its device code.
    pub fn compile_cuda(&mut self, name: &str, source: &Source) -> Result<[String; 2], Error> {
        let path = self.path_of(name, source)?;
        let device = self.run(&mut self.gpu_command(&[CUDA, CUDA_DEVICE]), "cuda", &path);
        let (device, said) = (self.finish(name, device)?, self.warnings.clone());
        // Clang registers kernels only beside a GPU binary, and any file will do for one.
        let mut command = self.gpu_command(&[
            CUDA,
            "--cuda-host-only -fno-stack-protector -Xclang -fcuda-include-gpubinary -Xclang",
        ]);
        let host = self.run(command.arg(self.folder.path().join("include/cuda.h")), "cuda", &path);
        let host = self.finish(name, host)?;
        // Both halves see all of the source, so the second would repeat the first's warnings.
        self.warnings = said;
        Ok([host, device].map(ir_text))
    }

    /// The IR of an OpenCL C file.
    pub fn compile_opencl(&mut self, name: &str, source: &Source) -> Result<String, Error> {
        let path = self.path_of(name, source)?;
        let outcome = self.run(&mut self.gpu_command(&[OPENCL]), "cl", &path);
        self.finish(name, outcome).map(ir_text)
    }
}

/// What ends the name by which device code knows a function of another file.
const ON_DEVICE: &str = ".device";

/// A call with which clang tells the CUDA runtime of a kernel or a device variable.
struct Registration {
    caller: Symbol,
    call: Value,
    /// The kernel's stub or the variable's shadow.
    on_host: Symbol,
    on_device: Symbol,
}

fn registrations(host: &Module, device: &Module) -> Vec<Registration> {
    let registrars = ["__cudaRegisterFunction", "__cudaRegisterVar"].map(|name| host.find(name));
    let read = |caller, body: &ir::Function, call: Value| {
        body.callee(call).filter(|&it| registrars.contains(&Some(it)))?;
        let [_, _, on_host, name, ..] = body[call].args[..] else { return None };
        let text = host.globals[body.as_symbol(name)?].variable()?;
        let name = std::str::from_utf8(&text.bytes).ok()?.trim_end_matches('\0');
        let (on_host, on_device) = (body.as_symbol(on_host)?, device.find(name)?);
        Some(Registration { caller, call, on_host, on_device })
    };
    host.bodies()
        .flat_map(|(symbol, body)| body.instructions().filter_map(move |it| read(symbol, body, it)))
        .collect()
}

/// Joins the halves of a CUDA file. Both define the functions that serve both, so the device's become
/// private, and other files know them by another name. A registered kernel's name gives way to its address, and a shadow to its variable.
pub(crate) fn join(mut host: Module, mut device: Module) -> Result<Module, ir::Error> {
    let registrations = registrations(&host, &device);
    let linkages: Vec<_> =
        registrations.iter().map(|it| device.globals[it.on_device].linkage).collect();
    for symbol in device.globals.keys() {
        let global = &mut device.globals[symbol];
        let (name, linkage, origin) =
            (format!("{}{ON_DEVICE}", global.name), global.linkage, global.origin);
        let is_function = matches!(global.definition, Definition::Function(..)) && !global.kernel;
        if global.is_defined() && !global.kernel {
            (global.linkage, global.placement.comdat) = (Linkage::Internal, None);
            if is_function && linkage.is_exported() {
                device.add(Global {
                    linkage,
                    ..Global::new(name, Definition::Alias(symbol, 0), origin)
                });
            }
        } else if is_function && global.intrinsic().is_none() && global.inline_assembly().is_none()
        {
            device.rename(symbol, name);
        }
    }
    for &Registration { caller, call, on_host, on_device } in &registrations {
        let shared = Kernels::shared_bytes(&device, on_device);
        let own = &mut device.globals[on_device];
        let bound = own.body().and_then(|it| it.signature.attributes.most_threads());
        own.linkage = Linkage::External;
        if !own.kernel && host.globals[on_host].name == own.name {
            host.globals[on_host].undefine();
        } else if own.kernel {
            // Its signature's types belong to the other module, and the definition's will win.
            let kernel = host.declare(&own.name, &Default::default(), Origin::UNKNOWN);
            host.globals[kernel].kernel = true;
            if let Some(body) = host.globals[caller].body_mut() {
                body[call].args[3] = body.constant(Type::PTR, Constant::Address(kernel, 0));
                body[call].args[5] =
                    body.constant(Type::I32, Constant::Bits(bound.unwrap_or(u32::MAX).into()));
                body[call].args[6] = body.constant(Type::PTR, Constant::Bits(shared));
            }
        }
    }
    let names: Vec<_> =
        registrations.iter().map(|it| device.globals[it.on_device].name.clone()).collect();
    let mut joined = ir::link(vec![host, device])?;
    for (name, linkage) in names.iter().zip(linkages) {
        joined.find(name).into_iter().for_each(|symbol| joined.globals[symbol].linkage = linkage);
    }
    Ok(joined)
}

/// Once all files are linked, gives device code the library's function wherever no file has one for it.
pub(crate) fn finish_link(module: &mut Module) -> Result<(), ir::Error> {
    let is_for_devices = |symbol: &Symbol| module.globals[*symbol].name.ends_with(ON_DEVICE);
    let symbols = Vec::from_iter(module.globals.keys().filter(is_for_devices));
    for &symbol in &symbols {
        let Global { name, definition, .. } = &module.globals[symbol];
        let plain = name.trim_end_matches(ON_DEVICE).to_owned();
        match (definition, module.find(&plain)) {
            (Definition::Function(_, None), None) => {
                module.rename(symbol, plain);
                continue;
            }
            (Definition::Function(_, None), Some(other)) => {
                module.globals[symbol].definition = Definition::Alias(other, 0)
            }
            _ => {}
        }
        module.globals[symbol].linkage = Linkage::Internal;
    }
    if symbols.is_empty() { Ok(()) } else { module.replace_aliases(|it| it.linkage.is_local()) }
}
