//! CUDA and OpenCL C through stock clang, with our headers in place of a toolkit.
//!
//! Device code is always compiled for NVPTX, whose intrinsics every target of ours runs. A CUDA file
//! is compiled twice, and [`join`] makes one module of its two halves.

use std::path::{Component, Path};
use std::process::Command;

use trilane_codegen::Kernels;
use trilane_ir::{
    self as ir, Build, Constant, Definition, Global, Linkage, Module, Origin, Symbol, Type, Value,
};

use super::Clang;
use crate::input::{Source, ir_text};
use crate::leftovers::Temporary;
use crate::{Error, Target};

const COMMON: &str = "-S -emit-llvm -O2 -gline-tables-only -fdebug-compilation-dir=. \
    -fno-discard-value-names -ffp-contract=off -fno-math-errno \
    -fomit-frame-pointer  -fno-slp-vectorize";

/// The SDK version chooses the launch calls that `cuda/launch.c` defines.
const CUDA: &str = "-nocudainc -nocudalib --cuda-path=/nonexistent \
    --cuda-gpu-arch=sm_70 -Wno-unknown-cuda-version -fuse-cuid=none \
    -Xclang -target-sdk-version=9.2 -Xclang -fcuda-allow-variadic-functions -include cuda_runtime.h";

const CUDA_WITH_OUR_LIBRARY: &str =
    "--target=x86_64-none-elf -fno-exceptions -fno-threadsafe-statics";
/// Clang would turn `printf` into a call that only the CUDA driver understands.
const CUDA_DEVICE: &str =
    "--cuda-device-only -fno-builtin-printf -Xclang -target-feature -Xclang +ptx70";

const OPENCL: &str = "--target=nvptx64-nvidia-nvcl -cl-std=CL1.2 -cl-no-stdinc -cl-kernel-arg-info \
    -cl-fp32-correctly-rounded-divide-sqrt -U__IMAGE_SUPPORT__ -Xclang -cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics";

impl Clang {
    fn gpu_command(&self, flags: &[&str]) -> Command {
        let mut command = super::command_for(&self.program);
        self.add_headers(&mut command);
        command.args([COMMON].iter().chain(flags).flat_map(|it| it.split_whitespace()));
        command
    }

    pub(super) fn cuda_command(&self, side: &str) -> Command {
        let host = if self.target == Target::X86 {
            "--target=x86_64-linux-gnu"
        } else {
            CUDA_WITH_OUR_LIBRARY
        };
        self.gpu_command(&[host, CUDA, super::LENIENCY, side])
    }

    /// The IR of a CUDA file's host code, and of its device code.
    pub fn compile_cuda(&mut self, name: &str, source: &Source) -> Result<[String; 2], Error> {
        let path = self.path_of(name, source)?;
        // Clang registers kernels only beside a GPU binary, and any file will do for one.
        let mut command = self.cuda_command(
            "--cuda-host-only -fno-stack-protector -Xclang -fcuda-include-gpubinary -Xclang",
        );
        command.arg(self.folder.path().join("include/alloca.h"));
        let (host, device) = super::process::both(
            || self.run(&mut command, "cuda", &path),
            || self.run(&mut self.cuda_command(CUDA_DEVICE), "cuda", &path),
        );
        let (device, said) = (self.finish(name, device)?, self.warnings.clone());
        let host = self.finish(name, host)?;
        // Both halves see all of the source, so the second would repeat the first's warnings.
        self.warnings = said;
        Ok([host, device].map(ir_text))
    }

    /// The IR of an OpenCL C file.
    pub fn compile_opencl(&mut self, name: &str, source: &Source) -> Result<String, Error> {
        let path = self.path_of(name, source)?;
        let outcome = self.run(&mut self.gpu_command(&[OPENCL, "-include opencl.h"]), "cl", &path);
        self.finish(name, outcome).map(ir_text)
    }

    /// The IR of OpenCL C that a running program builds, or clang's messages. `language` are the
    /// flags that change our header, which takes most of the time and so is compiled once for them.
    pub fn build_opencl(
        &mut self,
        text: &str,
        headers: &[(String, String)],
        language: &[String],
        flags: &[String],
    ) -> Result<String, String> {
        let known = self.precompiled.iter().position(|it| it == language);
        let precompiled =
            self.folder.path().join(format!("{}.pch", known.unwrap_or(self.precompiled.len())));
        let command = || {
            let mut command = self.gpu_command(&[OPENCL]);
            command.args(language);
            command
        };
        if known.is_none() {
            let header = self.folder.path().join("everywhere/opencl.h");
            let made = self.run(command().args(["-w", "-Xclang", "-emit-pch"]), "cl", &header)?;
            std::fs::write(&precompiled, made.bytes).map_err(|cause| cause.to_string())?;
        }
        let sources = Temporary::within(self.folder.path()).map_err(|cause| cause.to_string())?;
        for (name, text) in
            headers.iter().map(|it| (&*it.0, &*it.1)).rev().chain([("program.cl", text)])
        {
            let mut path = sources.path().to_owned();
            path.extend(
                Path::new(name).components().filter(|it| matches!(it, Component::Normal(_))),
            );
            path.parent()
                .map_or(Ok(()), std::fs::create_dir_all)
                .and_then(|()| std::fs::write(&path, text))
                .map_err(|cause| format!("{name}: {cause}"))?;
        }
        let mut command = command();
        command
            .arg("-include-pch")
            .arg(precompiled)
            .arg("-I")
            .arg(sources.path())
            .args(flags)
            .arg("-I.");
        let outcome = self.run(&mut command, "cl", &sources.path().join("program.cl"));
        self.precompiled.extend(known.is_none().then(|| language.to_vec()));
        // The program's own messages come without the line that an error of ours starts with.
        let messages = outcome.as_ref().err().cloned();
        self.finish("program.cl", outcome)
            .map(ir_text)
            .map_err(|error| messages.unwrap_or_else(|| error.to_string()))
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

impl Registration {
    /// Clang exports all that the host names, so only a kernel's stub and a variable's mangled name
    /// still show what is `static` or in an unnamed namespace.
    fn linkage(&self, host: &Module, device: &Module) -> Linkage {
        let Global { name, kernel, linkage, .. } = &device.globals[self.on_device];
        let source = trilane_isa::source_name(name);
        let last = source.rsplit("::").next().unwrap_or_default();
        let is_local = match kernel {
            true => host.globals[self.on_host].linkage.is_local(),
            false => {
                name.contains("_GLOBAL__N") || name.contains(&format!("L{}{last}", last.len()))
            }
        };
        if is_local { Linkage::Internal } else { *linkage }
    }
}

fn registrations(host: &Module, device: &Module) -> Vec<Registration> {
    let registrars = ["__cudaRegisterFunction", "__cudaRegisterVar", "__cudaRegisterTexture"]
        .map(|name| host.find(name));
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
    if let Some(hider) = device.find("__trilane_texture") {
        let mut builder = ir::Builder::new(
            &device,
            ir::Function::new(ir::Signature::new([Type::PTR], Type::PTR), Origin::UNKNOWN),
        );
        builder.effect(ir::Op::Return, &[builder.function.params[0]]);
        let body = builder.finish();
        (device.globals[hider].definition, device.globals[hider].linkage) =
            (body.into(), Linkage::Internal);
    }
    let registrations = registrations(&host, &device);
    let linkages = Vec::from_iter(registrations.iter().map(|it| it.linkage(&host, &device)));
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
            // Only its shadow has all of a texture reference.
            let size = |it: &Global| it.variable().map(|it| it.size);
            if size(&host.globals[on_host]) > size(own) {
                own.definition = host.globals[on_host].definition.clone();
            }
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
