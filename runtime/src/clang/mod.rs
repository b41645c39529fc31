//! C, C++ and preprocessed assembly, through the user's clang.
//!
//! Stock clang has no Nyuzi target, but for little-endian SPARC it lays out types and passes
//! arguments exactly as Nyuzi's own clang does. Only inline assembly needs more than flags.

mod constraints;
pub(crate) mod gpu;
#[cfg(not(target_family = "wasm"))]
mod locate;
pub(crate) mod opencl;
#[cfg_attr(target_family = "wasm", path = "embedded.rs")]
pub(crate) mod process;
mod short_double;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::input::{Language, Source};
use crate::{Abi, Error, Target, files, guest};

/// The first release that can compile the header of Nyuzi's builtins.
const FIRST_WITH_BUILTINS: u32 = 14;

/// What gcc 12 only warns of. Old programs are full of it.
const LENIENCY: &str = "-Wno-unknown-warning-option -Wno-error=implicit-function-declaration -Wno-error=implicit-int \
    -Wno-error=int-conversion -Wno-error=incompatible-function-pointer-types -Wno-error=return-type \
    -Wno-error=return-mismatch -Wno-error=register -Wno-error=reserved-user-defined-literal -Wno-error=c++11-narrowing \
    -fno-strict-return";

/// Where clang lists the headers that it reads.
const HEADER_LIST: &str = "headers.list";

/// The clang that was found, set up for one link.
pub(crate) struct Clang {
    program: PathBuf,
    version: u32,
    target: Target,
    abi: Abi,
    flags: Vec<OsString>,
    /// Holds our headers, and the files that one step hands to the next.
    folder: process::Folder,
    /// What clang has said of files that it could compile.
    pub warnings: String,
    /// The headers that it has read, but for ours.
    pub headers: BTreeSet<PathBuf>,
    /// The flags with which OpenCL's header has been precompiled, by the number of each file.
    precompiled: Vec<Vec<String>>,
}

impl Clang {
    pub fn is_found(program: Option<&Path>) -> bool {
        process::locate(program).is_ok()
    }

    /// Finds clang, unless `program` names it. `flags` go to it last, and so override ours.
    pub fn new(
        program: Option<&Path>,
        flags: &[OsString],
        target: Target,
        abi: Abi,
    ) -> Result<Self, String> {
        let (program, version) = process::locate(program)?;
        let folder = process::write_headers()
            .map_err(|cause| format!("cannot write the C headers: {cause}"))?;
        let (flags, warnings, headers, precompiled) =
            (flags.to_vec(), String::new(), BTreeSet::new(), Vec::new());
        Ok(Clang { program, version, target, abi, flags, folder, warnings, headers, precompiled })
    }

    /// The IR of a C or C++ file.
    pub fn compile(&mut self, name: &str, source: &Source) -> Result<Vec<u8>, Error> {
        let path = self.path_of(name, source)?;
        let (language, preprocessed) = match source.language {
            Language::Cpp => ("c++", "c++-cpp-output"),
            _ => ("c", "cpp-output"),
        };
        // The flag also makes clang check other OpenMP pragmas, so only a file that needs it gets it.
        let simd =
            String::from_utf8_lossy(&source.bytes).contains("omp simd").then_some("-fopenmp-simd");
        let step = |action: &[&str], language, path: &Path| {
            self.run(self.c_command(source.language).args(simd).args(action), language, path)
        };
        let mut outcome = step(&["-S", "-emit-llvm"], language, &path);
        let may_have_assembly =
            outcome.as_ref().map_or(true, |ir| constraints::occur_in(&ir.bytes));
        if self.target == Target::Nyuzi
            && self.abi != Abi::Lp64
            && (may_have_assembly || self.abi == Abi::Upstream)
            && let Ok(text) = step(&["-E"], language, &path)
            && let Some(text) = self.adapt(&text.bytes)
        {
            // The preprocessor's flags are now unused, and expanded macros draw false warnings.
            let action = ["-S", "-emit-llvm", "-w"];
            let warnings = outcome.map(|output| output.warnings).unwrap_or_default();
            outcome = step(&action, preprocessed, &self.temporary(name, &text)?)
                .map(|ir| Output { bytes: constraints::from_sparc(&ir.bytes), warnings });
        }
        self.finish(name, outcome)
    }

    /// Preprocessed source as stock clang needs it, if that is any different.
    fn adapt(&self, text: &[u8]) -> Option<Vec<u8>> {
        let aligned = (self.abi == Abi::Upstream).then(|| short_double::align(text)).flatten();
        constraints::to_sparc(aligned.as_deref().unwrap_or(text)).or(aligned)
    }

    /// The text of a bitcode file.
    pub fn disassemble(&mut self, name: &str, source: &Source) -> Result<Vec<u8>, Error> {
        // Clang gives a module the triple that it is told, so tell it the one in the file's strings.
        const TRIPLES: [&str; 7] = [
            "nvptx64-nvidia-cuda",
            "sparcel-none-elf",
            "aarch64-linux-gnu",
            "riscv64-linux-gnu",
            "riscv32-none-elf",
            "wasm32-unknown-unknown",
            "i386-linux-gnu",
        ];
        let strings = String::from_utf8_lossy(&source.bytes);
        let triple = TRIPLES
            .into_iter()
            .find(|it| it.split_inclusive('-').next().is_some_and(|it| strings.contains(it)));
        let mut command = command_for(&self.program);
        command.args([
            "-cc1",
            "-w",
            "-emit-llvm",
            "-disable-llvm-passes",
            "-triple",
            triple.unwrap_or("x86_64-linux-gnu"),
        ]);
        let outcome = output_of(&mut command, "ir", &self.path_of(name, source)?);
        self.finish(name, outcome)
    }

    /// The ELF object of x86 assembly.
    pub fn assemble(&mut self, name: &str, source: &Source) -> Result<Vec<u8>, Error> {
        let path = self.path_of(name, source)?;
        let language =
            if source.language == Language::Assembly { "assembler" } else { "assembler-with-cpp" };
        let outcome = self.run(self.command().args(["-c", "-Qunused-arguments"]), language, &path);
        self.finish(name, outcome)
    }

    /// The preprocessed text of a file.
    pub fn preprocess(&mut self, name: &str, source: &Source) -> Result<Vec<u8>, Error> {
        let path = self.path_of(name, source)?;
        let outcome = match source.language {
            Language::Cuda => {
                self.run(self.cuda_command("--cuda-host-only").arg("-E"), "cuda", &path)
            }
            Language::Cpp => self.run(self.c_command(Language::Cpp).arg("-E"), "c++", &path),
            Language::C => self.run(self.c_command(Language::C).arg("-E"), "c", &path),
            _ => self.run(self.command().arg("-E"), "assembler-with-cpp", &path),
        };
        self.finish(name, outcome)
    }

    fn add_headers(&self, command: &mut Command) {
        if is_zig(&self.program) {
            command.arg("-resource-dir").arg(self.program.with_file_name("lib"));
        }
        command.arg("-isystem").arg(self.folder.path().join("everywhere"));
        // Native code calls the host's C library, whose own headers therefore come first.
        command.args(if self.target == Target::X86 && !cfg!(target_family = "wasm") {
            &["-idirafter"][..]
        } else {
            &["-nostdlibinc", "-isystem"]
        });
        command.arg(self.folder.path().join("include"));
    }

    /// The flags that describe the machine and its headers.
    fn command(&self) -> Command {
        let mut command = command_for(&self.program);
        self.add_headers(&mut command);
        if self.target == Target::X86 {
            command.args(["--target=x86_64-linux-gnu", "-march=haswell"]);
            return command;
        }
        if self.abi == Abi::Lp64 {
            command.args(["--target=x86_64-none-elf", "-march=haswell"]);
        } else {
            // On a plainer SPARC, clang makes library calls of atomic operations.
            command.args(["--target=sparcel-none-elf", "-mcpu=leon3"]);
            let macros = ["sparc", "__sparc", "__sparc__", "__sparcv8", "__sparcv8__"];
            command.args(macros.map(|name| format!("-U{name}")));
        }
        let double = if self.abi == Abi::Upstream { "-mdouble=32" } else { "-mlong-double-64" };
        command.args(["-Xclang", double]);
        command.args((self.target == Target::Nyuzi).then_some("-D__NYUZI__"));
        command
    }

    fn c_command(&self, language: Language) -> Command {
        let mut command = self.command();
        // With line tables, errors and profiles can point into the C.
        command.args([
            "-O2",
            "-gline-tables-only",
            "-fdebug-compilation-dir=.",
            "-fno-discard-value-names",
        ]);
        command.args([
            "-ffp-contract=off",
            "-fno-math-errno",
            "-fno-stack-protector",
            "-Wno-psabi",
        ]);
        command
            .args(["-fomit-frame-pointer", "-flax-vector-conversions=all"])
            .args(LENIENCY.split_whitespace());
        // Unrolling would hide from our vectoriser that a loop's accesses are consecutive.
        command.args(["-mllvm", "-unroll-runtime=false", "-mllvm", "-unroll-allow-partial=false"]);
        command.arg("-Wno-pass-failed");
        if self.target != Target::X86 {
            command.arg("-fno-pic");
        }
        if language == Language::Cpp && self.target != Target::X86 {
            command.arg("-fno-exceptions");
        }
        if self.version >= FIRST_WITH_BUILTINS {
            command.arg("-include").arg(self.folder.path().join("include/nyuzi/builtins.h"));
        }
        command
    }

    fn run(&self, command: &mut Command, language: &str, path: &Path) -> Result<Output, String> {
        // No folder's name may reach the program through `__FILE__`, nor the temporary one's its lines.
        let own = path.parent().filter(|it| !it.as_os_str().is_empty());
        command.args(own.map(|folder| format!("-fmacro-prefix-map={}/=", folder.display())));
        command.arg(format!("-ffile-prefix-map={}/=", self.folder.path().display()));
        command
            .env("CC_PRINT_HEADERS", "1")
            .env("CC_PRINT_HEADERS_FILE", self.folder.path().join(HEADER_LIST));
        command.args(&self.flags);
        // These come last, since each `-O` turns clang's vectorisers on again.
        let has_slp = self.target == Target::X86 && language != "cl";
        for name in ["vectorize"].into_iter().chain((!has_slp).then_some("slp-vectorize")) {
            let is_wanted = self.flags.iter().any(|it| {
                [format!("-f{name}"), format!("-ftree-{name}")].iter().any(|own| it == &**own)
            });
            command.args((!is_wanted).then(|| format!("-fno-{name}")));
            // A pragma overrules that flag, and clang would then share `omp simd`'s private arrays.
            if !is_wanted && name == "vectorize" && !language.starts_with("assembler") {
                command.args([
                    "-mllvm",
                    "-force-vector-width=1",
                    "-mllvm",
                    "-force-vector-interleave=1",
                ]);
            }
        }
        output_of(command, language, path)
    }

    fn finish(&mut self, name: &str, outcome: Result<Output, String>) -> Result<Vec<u8>, Error> {
        let output = outcome.map_err(|messages| {
            // The first line stands alone in a table or a log, so it repeats the first error.
            let first = messages.lines().find_map(|line| Some(line.split_once("error: ")?.1));
            let mut cause = first.map_or(String::new(), |cause| format!(": {cause}"));
            if cause.contains("'CL/") && cause.contains("not found") {
                cause += "; OpenCL's host code needs -lOpenCL, and Khronos's headers (Debian's opencl-headers)";
            }
            Error::input(
                name,
                format!("{} failed{cause}\n{}", self.program.display(), messages.trim_end()),
            )
        })?;
        let headers =
            std::fs::read_to_string(self.folder.path().join(HEADER_LIST)).unwrap_or_default();
        for header in BTreeSet::from_iter(headers.lines()) {
            let path = header.replace("\\\"", "\"").replace("\\\\", "\\");
            if !Path::new(&path).starts_with(self.folder.path())
                && self.headers.insert(path.clone().into())
            {
                files::note(path.as_ref()).map_err(|cause| Error::input(&path, cause))?;
            }
        }
        self.warnings.push_str(&output.warnings);
        Ok(output.bytes)
    }

    /// Clang reads a file where it lies, so as to find the headers beside it.
    fn path_of(&self, name: &str, source: &Source) -> Result<PathBuf, Error> {
        match &source.path {
            // Such a name would be a flag, or a file of flags.
            Some(path) if name.starts_with(['-', '@']) => Ok(Path::new(".").join(path)),
            Some(path) => Ok(path.clone()),
            None => self.temporary(name, &source.bytes),
        }
    }

    fn temporary(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Error> {
        let path = self.folder.path().join(Path::new(name).file_name().unwrap_or("input".as_ref()));
        process::write(&path, bytes).map_err(|cause| Error::input(path.display(), cause))?;
        Ok(path)
    }
}

/// Zig holds a whole clang, and its makers publish it on PyPI with a launcher, `python-zig`.
fn is_zig(program: &Path) -> bool {
    program.file_stem().is_some_and(|name| name == "zig" || name == "python-zig")
}

fn command_for(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(is_zig(program).then_some("clang"));
    command
}

fn output_of(command: &mut Command, language: &str, path: &Path) -> Result<Output, String> {
    process::run(command.args(["-o", "-", "-x", language]).arg(path))
}

pub(crate) struct Output {
    bytes: Vec<u8>,
    warnings: String,
}

/// Our headers, each with its path from the folder that holds them.
pub fn headers() -> impl Iterator<Item = (String, &'static str)> {
    let sets = [("include", guest::LIBRARY), ("everywhere", guest::EVERYWHERE)];
    sets.into_iter()
        .flat_map(|(set, all)| all.iter().map(move |(name, text)| (format!("{set}/{name}"), *text)))
}
