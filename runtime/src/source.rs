//! Turns C and assembly into the IR and objects that a program is linked from.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use trilane_ir::{Module, Place};
use trilane_isa::nyuzi::config::Config;

use crate::clang::{Clang, gpu, opencl};
use crate::input::{Contents, Language, Source, assemble, binary_contents, ir_text};
use crate::machine::clang_flags;
use crate::toolchain::Unit;
use crate::{Abi, Error, Host, Input, Target};

/// How to translate source files.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SourceOptions {
    /// The ABI, if not the one that the inputs show or the target's.
    pub abi: Option<Abi>,
    /// The clang to run, if not the one on `PATH`.
    pub clang: Option<PathBuf>,
    /// Flags for clang. They follow ours, which include `-O2`.
    pub clang_flags: Vec<OsString>,
    /// Where host code runs if the target is Nyuzi; by default, there. With `None` it runs natively if
    /// the program is one for CUDA or OpenCL, and can.
    pub host: Option<Host>,
    /// The libraries to link, as after `-l`.
    pub libraries: Vec<String>,
    /// Where to look for them first.
    pub library_folders: Vec<PathBuf>,
    /// The Nyuzi machine that assembly is for. On any target, a program may call the functions of its
    /// own instructions.
    pub machine: Config,
}

impl SourceOptions {
    /// What may follow `-O`.
    pub const LEVELS: [&str; 6] = ["0", "1", "2", "3", "s", "z"];

    /// Whether there is a clang to run.
    pub fn has_clang(&self) -> bool {
        Clang::is_found(self.clang.as_deref())
    }
}

impl Default for SourceOptions {
    fn default() -> Self {
        let (abi, clang, clang_flags, libraries, library_folders, machine) = Default::default();
        SourceOptions {
            abi,
            clang,
            clang_flags,
            host: Some(Host::Nyuzi),
            libraries,
            library_folders,
            machine,
        }
    }
}

/// Clang's IR of a source file: one module, or for CUDA the host's and the device's.
pub(crate) fn texts(clang: &mut Clang, name: &str, source: &Source) -> Result<Vec<String>, Error> {
    Ok(match source.language {
        Language::Cuda => clang.compile_cuda(name, source)?.into(),
        Language::OpenCl => vec![clang.compile_opencl(name, source)?],
        _ => vec![ir_text(clang.compile(name, source)?)],
    })
}

fn contents_of(name: &str, language: Language, mut texts: Vec<String>) -> Result<Contents, Error> {
    Ok(match (language, &mut texts[..]) {
        (Language::Cuda, [host, device]) => {
            Contents::Module(gpu::join(parse(name, host, "")?, parse(name, device, "")?)?.into())
        }
        (Language::OpenCl, [text]) => Contents::Module(parse_opencl(name, text)?.into()),
        (_, [text]) => Contents::Translated(std::mem::take(text)),
        _ => return Err(Error::input(name, "the file is damaged")),
    })
}

pub(crate) fn parse_opencl(name: &str, text: &str) -> Result<Module, trilane_ir::Error> {
    parse(name, text, "").map(|mut module| {
        opencl::adapt(&mut module);
        module
    })
}

/// Leaves no source or unit among `inputs`, as host code for `target` sees them. Gives the link's ABI, and clang's warnings.
pub(crate) fn translate(
    inputs: &mut Vec<Input>,
    target: Target,
    options: &SourceOptions,
) -> Result<(Abi, String), Error> {
    // Plain assembly goes first: it needs no clang, and it may show the ABI.
    for Input { name, contents, .. } in inputs.iter_mut().filter(|_| target == Target::Nyuzi) {
        if let Contents::Source(source) = contents
            && source.language == Language::Assembly
        {
            *contents = Contents::Object(assemble(
                name,
                std::mem::take(&mut source.bytes),
                &options.machine,
            )?);
        }
    }
    // So may bitcode.
    for Input { name, contents, .. } in inputs.iter_mut() {
        if let Contents::Source(source) = contents
            && source.language == Language::Bitcode
        {
            let mut clang = Clang::new(options.clang.as_deref(), &[], target, Abi::Lp64)
                .map_err(|cause| Error::input(&name, cause))?;
            *contents = Contents::Ir(ir_text(clang.disassemble(name, source)?));
        }
    }
    // A member of an archive that cannot be had may never be missed.
    let form_of = |unit: &Unit| {
        if matches!(target, Target::X86 | Target::Ptx) {
            unit.host.clone()
        } else {
            unit.guest.clone()
        }
    };
    inputs.retain(|it| !matches!(&it.contents, Contents::Unit(unit) if it.on_demand && form_of(unit).is_err()));
    let abi = options.abi.unwrap_or_else(|| Abi::of_link(inputs, target));
    let mut found = None;
    for Input { name, contents, .. } in inputs {
        if let Contents::Unit(unit) = contents {
            let texts = form_of(unit).map_err(|cause| {
                Error::input(&name, format!("there is no code for {target} in it: {cause}"))
            })?;
            name.clone_from(&unit.source);
            *contents = contents_of(name, unit.language, texts)?;
        }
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
                let flags = Vec::from_iter(
                    clang_flags(&options.machine).chain(options.clang_flags.clone()),
                );
                let clang = Clang::new(options.clang.as_deref(), &flags, target, abi);
                found.insert(clang.map_err(|cause| Error::input(&name, cause))?)
            }
        };
        *contents = match target {
            _ if !is_assembly => contents_of(name, source.language, texts(clang, name, source)?)?,
            Target::X86 => binary_contents(name, &clang.assemble(name, source)?)?,
            _ => {
                Contents::Object(assemble(name, clang.preprocess(name, source)?, &options.machine)?)
            }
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
