//! Input files. Binary kinds are known by their first bytes, and kinds of text by their extension.

use std::path::{Path, PathBuf};

use trilane_isa::nyuzi::config::Config;
use trilane_isa::object::{Machine, Object};
use trilane_isa::{Image, elf, hex, nyuzi};

use crate::Error;
use crate::libraries::Libraries;
use crate::toolchain::{self, Unit};

/// One input file, read but not yet linked.
#[derive(Clone, Debug)]
pub struct Input {
    pub(crate) name: String,
    pub(crate) contents: Contents,
    /// Whether it is a member of an archive, and so is linked only if it is needed.
    pub(crate) on_demand: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Contents {
    /// It cannot be parsed until the link's data layout is known.
    Ir(String),
    /// It cannot be translated until the target and the link's ABI are known.
    Source(Source),
    /// The IR that clang made of a source file.
    Translated(String),
    /// GPU source, which needs more work once it is parsed, or IR that was never text.
    Module(Box<trilane_ir::Module>),
    Object(Object),
    /// What `trilane cc` made of a source file.
    Unit(Box<Unit>),
    /// The members of an archive, or the files of a linked program.
    Several(Vec<Input>, Libraries),
    Image(Image),
}

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub language: Language,
    pub bytes: Vec<u8>,
    /// Where it lies, if it is a file that can be read again.
    pub path: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(crate) enum Language {
    C,
    Cpp,
    Cuda,
    OpenCl,
    Assembly,
    AssemblyWithMacros,
    Bitcode,
}

const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

impl Input {
    /// Reads the file at `path`.
    pub fn read(path: impl AsRef<Path>) -> Result<Input, Error> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let bytes = crate::files::read(path).map_err(|cause| Error::input(&name, cause))?;
        Input::new(name, bytes).map(Input::found_at_its_name)
    }

    /// An input with these contents. Text is IR unless the extension of `name` says otherwise, or
    /// it is a hex image.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Result<Input, Error> {
        let name = name.into();
        Ok(Input { contents: contents(&name, bytes.into())?, name, on_demand: false })
    }

    /// An input that is IR already, and has passed the verifier.
    pub fn of_module(name: impl Into<String>, module: trilane_ir::Module) -> Input {
        Input { name: name.into(), contents: Contents::Module(module.into()), on_demand: false }
    }

    /// Makes a source file one in the language whose files have this `extension`.
    pub fn with_language_of(mut self, extension: &str) -> Result<Input, Error> {
        let bytes = self
            .text()
            .ok_or_else(|| Error::input(&self.name, "this is not source code"))?
            .into_owned()
            .into_bytes();
        self.contents = text_contents(&self.name, Some(extension), bytes)?;
        Ok(self.found_at_its_name())
    }

    /// Lets clang read a source file where it lies, if that can be done twice.
    fn found_at_its_name(mut self) -> Input {
        if let Contents::Source(source) = &mut self.contents {
            source.path = Some(PathBuf::from(&self.name)).filter(|it| it.is_file());
        }
        self
    }

    /// The language of its source, whether or not that has been translated.
    pub(crate) fn language(&self) -> Option<Language> {
        match &self.contents {
            Contents::Source(source) => Some(source.language),
            Contents::Unit(unit) => Some(unit.language),
            _ => None,
        }
    }

    /// Whether it is C, C++, CUDA or OpenCL C that clang has yet to see.
    pub fn is_source(&self) -> bool {
        use Language::*;
        matches!(self.contents, Contents::Source(Source { language: C | Cpp | Cuda | OpenCl, .. }))
    }

    /// Adds the single files that it stands for to `files`.
    pub(crate) fn flatten(self, files: &mut Vec<Input>, libraries: &mut Libraries) {
        let Contents::Several(members, more) = self.contents else { return files.push(self) };
        libraries.extend(more);
        members.into_iter().for_each(|it| it.flatten(files, libraries));
    }

    /// Its text, if it is LLVM IR.
    pub fn ir(&self) -> Result<&str, Error> {
        match &self.contents {
            Contents::Ir(text) => Ok(text),
            _ => Err(Error::input(&self.name, "this is not LLVM IR")),
        }
    }

    /// Its text, if it is IR or source that has not been translated yet.
    pub fn text(&self) -> Option<std::borrow::Cow<'_, str>> {
        match &self.contents {
            Contents::Ir(text) => Some(text.into()),
            Contents::Source(source) if source.language != Language::Bitcode => {
                Some(String::from_utf8_lossy(&source.bytes))
            }
            _ => None,
        }
    }

    /// The machine code of a Nyuzi input, as assembly that reassembles. Assembly is read for `machine`.
    pub fn disassemble(&self, machine: &Config) -> Result<String, Error> {
        let listing = |object: &Object| match object.machine {
            Machine::Nyuzi => Ok(nyuzi::disassemble_object(object)),
            _ => Err(Error::input(&self.name, "only Nyuzi code can be disassembled")),
        };
        match &self.contents {
            Contents::Image(image) => Ok(nyuzi::disassemble_image(image)),
            Contents::Object(object) => listing(object),
            Contents::Several(members, _) => members
                .iter()
                .map(|it| Ok(format!("# {:?}\n{}\n", it.name, it.disassemble(machine)?)))
                .collect(),
            Contents::Source(Source { language: Language::Assembly, bytes, .. }) => {
                listing(&assemble(&self.name, bytes.clone(), machine)?)
            }
            _ => Err(Error::input(
                &self.name,
                "this is not machine code; `trilane compile` gives its assembly",
            )),
        }
    }
}

fn contents(name: &str, bytes: Vec<u8>) -> Result<Contents, Error> {
    if let Some(contents) = toolchain::read(name, &bytes)? {
        return Ok(contents);
    }
    if elf::is_binary(&bytes) {
        return binary_contents(name, &bytes);
    }
    let extension = Path::new(name).extension().and_then(|extension| extension.to_str());
    let refusal = match extension {
        _ if BITCODE_MAGIC.iter().any(|magic| bytes.starts_with(magic)) => {
            return Ok(Contents::Source(Source { language: Language::Bitcode, bytes, path: None }));
        }
        _ if bytes
            .strip_prefix("\u{feff}".as_bytes())
            .unwrap_or(&bytes)
            .trim_ascii()
            .is_empty() =>
        {
            return Err(Error::input(format!("{name}:1:1"), "the file is empty"));
        }
        Some("elf" | "o" | "a") => "this is not an ELF file or an archive".to_owned(),
        Some("ptx") => "PTX is an output of trilane, and not an input".to_owned(),
        // UTF-16 and nearly every binary format have a zero early on.
        _ if bytes.iter().take(64).any(|&byte| byte == 0) => {
            "this is neither UTF-8 text nor an ELF file".to_owned()
        }
        _ => return text_contents(name, extension, bytes),
    };
    Err(Error::input(name, refusal))
}

pub(crate) fn binary_contents(name: &str, bytes: &[u8]) -> Result<Contents, Error> {
    let refusal = |cause| Error::input(name, cause);
    let Some(members) = elf::members(bytes).map_err(refusal)? else {
        return elf::read(bytes).map_err(refusal).map(|file| match file {
            elf::File::Object(object) => Contents::Object(object),
            elf::File::Executable(image) => Contents::Image(image),
            elf::File::Archive(_) => unreachable!("it has no members"),
        });
    };
    let member = |(own, bytes): (String, &[u8])| {
        let full = format!("{name}({own})");
        let failure = |cause: elf::Error| refusal(elf::Error::Member(own.clone(), cause.into()));
        let contents = match toolchain::read(&full, bytes)? {
            Some(unit @ Contents::Unit(_)) => unit,
            _ => match elf::read(bytes).map_err(failure)? {
                elf::File::Object(object) => Contents::Object(object),
                _ => return Err(failure(elf::Error::Unsupported("what is no object".to_owned()))),
            },
        };
        Ok(Input { name: full, contents, on_demand: true })
    };
    Ok(Contents::Several(
        members.into_iter().map(member).collect::<Result<_, _>>()?,
        Libraries::default(),
    ))
}

fn text_contents(name: &str, extension: Option<&str>, bytes: Vec<u8>) -> Result<Contents, Error> {
    let language = match extension {
        Some("c") => Language::C,
        Some("cu") => Language::Cuda,
        Some("cl") => Language::OpenCl,
        Some("cc" | "cpp" | "cxx" | "c++" | "C") => Language::Cpp,
        Some("s" | "asm") => Language::Assembly,
        Some("S") => Language::AssemblyWithMacros,
        _ => return ir_or_image(name, extension, ir_text(bytes)),
    };
    Ok(Contents::Source(Source { language, bytes, path: None }))
}

fn ir_or_image(name: &str, extension: Option<&str>, text: String) -> Result<Contents, Error> {
    let first_line = text.trim_start_matches('\u{feff}').trim_start().lines().next();
    let is_hex = |line: &str| line.trim_end().bytes().all(|byte| byte.is_ascii_hexdigit());
    if !extension.is_some_and(|it| it.eq_ignore_ascii_case("hex"))
        && !first_line.is_some_and(is_hex)
    {
        return Ok(Contents::Ir(text));
    }
    hex::read(&text).map(Contents::Image).map_err(|error| {
        Error::input(format!("{name}:{}:{}", error.line, error.column), error.message)
    })
}

pub(crate) fn ir_text(bytes: Vec<u8>) -> String {
    decode(bytes, |byte| format!("\\{byte:X}"))
}

pub(crate) fn assemble(name: &str, bytes: Vec<u8>, machine: &Config) -> Result<Object, Error> {
    Ok(nyuzi::assemble_with_lines(name, &decode(bytes, |byte| format!("\\{byte:o}")), machine)?)
}

/// IR and assembly are bytes, not UTF-8. A stray byte becomes an escape, which stands for that byte
/// in a string, is harmless in a comment, and is an error anywhere else.
fn decode(bytes: Vec<u8>, escape: fn(u8) -> String) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let mut text = String::new();
        for chunk in error.as_bytes().utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().copied().map(escape));
        }
        text
    })
}
