//! Compiles a [`Program`] and gives it the form of a file.

mod executable;
mod nyuzi;
mod x86;

use rustc_hash::FxHashMap;
use trilane_codegen::{Architecture, Statistics};
use trilane_ir::Place;
use trilane_isa::object::Object;
use trilane_isa::{elf, hex};

pub use self::executable::Executable;
use crate::BuildOptions;
use crate::program::NamedObject;
use crate::{Error, Program, Target};

/// A hex image spells out zeroed memory too.
const MAX_HEX_BYTES: u64 = 128 << 20;

/// A form of output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Emit {
    /// The linked IR as LLVM 19's text, neither lowered nor optimised.
    Llvm,
    /// Assembly text, or PTX.
    Assembly,
    /// A relocatable ELF object.
    Object,
    /// A Nyuzi ELF executable, with start-up code and the library functions that it needs.
    Executable,
    /// The same as a hex image.
    Hex,
    /// The same as the plain bytes of memory, from its first address to its last.
    Binary,
}

/// The contents of an output file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Artifact {
    /// Its bytes.
    pub bytes: Vec<u8>,
    /// The counts for the program's own IR, without the library.
    pub statistics: Statistics,
}

/// What the program's own IR is compiled for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    Assembly,
    Object,
    Running,
    /// Running, while something else runs its kernels.
    Hosting,
}

/// What compiling the program's own IR leaves behind.
#[derive(Default)]
pub(crate) struct Compilation {
    pub statistics: Statistics,
    assembly: Option<String>,
    lines: crate::lines::Lines,
    /// The first use of each name that the IR leaves undefined.
    first_uses: FxHashMap<String, Place>,
}

impl Compilation {
    /// The error for a missing symbol. `elsewhere` ends the message if no IR uses it.
    fn undefined(&self, name: &str, elsewhere: &str) -> trilane_ir::Error {
        let place = self.first_uses.get(name).cloned();
        let ending = if place.is_some() { "" } else { elsewhere };
        trilane_ir::Error::new(format!("undefined symbol `{name}`{ending}"), place)
    }
}

impl Program {
    /// The fullest form that it can take: an executable if it can start, else an object.
    pub fn natural_form(&self) -> Emit {
        match self.target {
            Target::Nyuzi if self.has_entry() => Emit::Executable,
            Target::Nyuzi | Target::X86 => Emit::Object,
            Target::Ptx | Target::Interp => Emit::Assembly,
        }
    }

    /// Does all that running it would do before it starts, to find what is missing.
    pub fn check(self, options: &BuildOptions<'_>) -> Result<(), Error> {
        self.check_entry()?;
        match self.target {
            Target::Nyuzi => self.executable(options).map(drop),
            _ if self.is_split => self.split(options).map(drop),
            Target::X86 => self.compile_native(options, Purpose::Running, &[]).map(drop),
            _ => self.into_module().map(drop),
        }
    }

    /// Compiles it into one file. Of a program for Nyuzi whose host is native, that is the device's part.
    pub fn compile(mut self, emit: Emit, options: &BuildOptions<'_>) -> Result<Artifact, Error> {
        let refuse = |cause: &str| Err(Error::Request(cause.to_owned()));
        if self.is_split && self.target == Target::Nyuzi && emit != Emit::Llvm {
            self = self.split(options)?.1.into_resident();
        }
        let (bytes, statistics) = match (self.target, emit) {
            (_, Emit::Llvm) => match self.module.filter(|_| self.objects.is_empty()) {
                Some(mut module) => {
                    trilane_codegen::expand_newer_intrinsics(&mut module)?;
                    (module.to_string().into_bytes(), Statistics::default())
                }
                None => return refuse("only IR and source files can be written as LLVM IR"),
            },
            (Target::Interp, _) => return refuse("the interpreter runs IR, and compiles nothing"),
            (Target::Ptx, Emit::Assembly) => {
                let options = options.for_architecture(Architecture::Ptx);
                let compiled = crate::ptx::compile(self.into_device_module()?, &options)?;
                let statistics = compiled.statistics();
                (compiled.assembly.unwrap_or_default().into_bytes(), statistics)
            }
            (Target::Ptx, _) => return refuse("PTX is only text: use `--emit asm`"),
            (Target::X86, Emit::Executable | Emit::Hex | Emit::Binary) => {
                return refuse("for x86, use `--emit obj` and link the object with gcc");
            }
            (Target::Nyuzi, Emit::Executable | Emit::Hex | Emit::Binary) => {
                let (mut image, Compilation { statistics, .. }) = self.link_nyuzi(options, None)?;
                image.lines.values_mut().flatten().for_each(|line| options.shorten(&mut line.file));
                let bytes: u64 =
                    image.segments.iter().map(|it| it.end() - u64::from(it.address)).sum();
                match emit {
                    Emit::Hex if bytes > MAX_HEX_BYTES => {
                        return refuse(&format!(
                            "the program takes {bytes} bytes, and a hex image holds at most {MAX_HEX_BYTES}"
                        ));
                    }
                    Emit::Hex => (hex::write(&image, options.image_base)?.into_bytes(), statistics),
                    Emit::Binary => (image.flatten()?, statistics),
                    _ => (elf::write_executable(&image)?, statistics),
                }
            }
            (_, Emit::Assembly) if self.module.is_none() || !self.objects.is_empty() => {
                return refuse("only IR compiles to assembly; `trilane disasm` lists machine code");
            }
            (_, Emit::Assembly) => {
                let compilation = self.compile_module(options, Purpose::Assembly)?;
                (compilation.assembly.unwrap_or_default().into_bytes(), compilation.statistics)
            }
            (_, Emit::Object) => {
                let places = self.module.iter_mut().flat_map(|it| it.places.values_mut());
                places
                    .filter_map(|it| it.debug.as_mut())
                    .for_each(|it| options.shorten(&mut it.file));
                let compilation = self.compile_module(options, Purpose::Object)?;
                let [only] = &self.objects[..] else {
                    return refuse("an object is made from IR files alone, or from one other file");
                };
                (elf::write_object(&only.object)?, compilation.statistics)
            }
        };
        Ok(Artifact { bytes, statistics })
    }

    /// Compiles the module, if there is one, into the first of the objects.
    fn compile_module(
        &mut self,
        options: &BuildOptions<'_>,
        purpose: Purpose,
    ) -> Result<Compilation, Error> {
        let (Some(module), Some(architecture)) = (&mut self.module, self.target.architecture())
        else {
            return Ok(Compilation::default());
        };
        let listener = options.remarks;
        let mut options = options.for_architecture(architecture);
        options.assembly = purpose == Purpose::Assembly;
        options.is_whole_program =
            matches!(purpose, Purpose::Running | Purpose::Hosting) && self.objects.is_empty();
        if purpose == Purpose::Hosting {
            let used =
                module.globals.keys().filter(|&it| module.globals[it].placement.used.is_some());
            options.launches_kernels = false;
            options.roots =
                options.is_whole_program.then(|| used.chain(module.find("main")).collect());
        }
        let mut compiled = trilane_codegen::compile(module, &options)?;
        if let Some(tell) = listener {
            compiled.remarks.iter().for_each(|remark| tell(&remark.describe(module)));
        }
        if let (Target::Nyuzi, Some(object)) = (self.target, &mut compiled.object) {
            self.abi.mark(object, compiled.assembly.as_mut());
        }
        let lines = match self.target {
            Target::Nyuzi => crate::lines::of(&compiled, module),
            _ => crate::lines::Lines::default(),
        };
        let first_uses = compiled.undefined.iter().filter_map(|&(symbol, origin)| {
            Some((module.globals[symbol].name.clone(), module.place(origin)?.clone()))
        });
        let (first_uses, statistics) = (first_uses.collect(), compiled.statistics());
        let name = module.places.values().next().map_or(&*self.name, |place| &place.file);
        let named =
            |object: Object| NamedObject { name: name.to_owned(), object, on_demand: false };
        self.objects.splice(0..0, compiled.object.map(named));
        Ok(Compilation { statistics, assembly: compiled.assembly, lines, first_uses })
    }
}
