//! Turns C and assembly into the IR and objects that a program is linked from.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use trilane_ir::{Module, Place};

use crate::clang::{Clang, gpu, opencl};
use crate::input::{Contents, Language, assemble, binary_contents, ir_text};
use crate::{Abi, Error, Input, Target};

/// How to translate source files.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SourceOptions {
    /// The ABI, if not the one that the inputs show or the target's.
    pub abi: Option<Abi>,
    /// The clang to run, if not the one on `PATH`.
    pub clang: Option<PathBuf>,
    /// Flags for clang. They follow ours, which include `-O2`.
    pub clang_flags: Vec<OsString>,
}

/// Leaves no [`Contents::Source`] among `inputs`. Gives the link's ABI, and clang's warnings.
pub(crate) fn translate(
    inputs: &mut [Input],
    target: Target,
    options: &SourceOptions,
) -> Result<(Abi, String), Error> {
    // Plain assembly goes first: it needs no clang, and it may show the ABI.
    for Input { name, contents } in inputs.iter_mut().filter(|_| target == Target::Nyuzi) {
        if let Contents::Source(source) = contents
            && source.language == Language::Assembly
        {
            *contents = Contents::Object(assemble(name, std::mem::take(&mut source.bytes))?);
        }
    }
    // So may bitcode.
    for Input { name, contents } in inputs.iter_mut() {
        if let Contents::Source(source) = contents
            && source.language == Language::Bitcode
        {
            let mut clang = Clang::new(options.clang.as_deref(), &[], target, Abi::Lp64)
                .map_err(|cause| Error::input(&name, cause))?;
            *contents = Contents::Ir(ir_text(clang.disassemble(name, source)?));
        }
    }
    let abi = options.abi.unwrap_or_else(|| Abi::of_link(inputs, target));
    let mut found = None;
    for Input { name, contents } in inputs {
        let Contents::Source(source) = contents else { continue };
        let is_assembly =
            matches!(source.language, Language::Assembly | Language::AssemblyWithMacros);
        if is_assembly && matches!(target, Target::Ptx | Target::Interp) {
            return Err(Error::input(
                name,
                format!("assembly is for nyuzi or x86, and the target is {target}"),
            ));
        }
        let clang = match &mut found {
            Some(clang) => clang,
            None => {
                let clang = Clang::new(options.clang.as_deref(), &options.clang_flags, target, abi);
                found.insert(clang.map_err(|cause| Error::input(&name, cause))?)
            }
        };
        *contents = match target {
            _ if source.language == Language::Cuda => {
                let [host, device] = clang.compile_cuda(name, source)?;
                Contents::Module(
                    gpu::join(parse(name, &host, "")?, parse(name, &device, "")?)?.into(),
                )
            }
            _ if source.language == Language::OpenCl => {
                let mut module = parse(name, &clang.compile_opencl(name, source)?, "")?;
                opencl::adapt(&mut module);
                Contents::Module(module.into())
            }
            _ if !is_assembly => Contents::Translated(ir_text(clang.compile(name, source)?)),
            Target::X86 => binary_contents(name, &clang.assemble(name, source)?)?,
            _ => Contents::Object(assemble(name, clang.preprocess_assembly(name, source)?)?),
        };
    }
    Ok((abi, found.map(|clang| clang.warnings).unwrap_or_default()))
}

/// Parses the IR of the source file `name`. The user never sees that text, so every place in it
/// becomes the place in the source that it came from.
pub(crate) fn parse(name: &str, text: &str, layout: &str) -> Result<Module, trilane_ir::Error> {
    let whole_file: Arc<str> = name.into();
    let in_source = |place: &Place| {
        let (file, line, column) = match &place.debug {
            Some(debug) => (debug.file.clone(), debug.line, debug.column.max(1)),
            None => (whole_file.clone(), 0, 0),
        };
        Place { file, line, column, span: 0..0, debug: place.debug.clone() }
    };
    let mut module = trilane_ir::parse(name, text, layout)
        .map_err(|error| trilane_ir::Error::new(error.message(), error.place().map(in_source)))?;
    module.places.values_mut().for_each(|place| *place = in_source(place));
    Ok(module)
}
