//! Input files. Binary kinds are known by their first bytes, and kinds of text by their extension.

use std::path::Path;

use trilane_isa::object::Object;
use trilane_isa::{Image, elf, hex, nyuzi};

use crate::Error;

/// One input file, read but not yet linked.
#[derive(Clone, Debug)]
pub struct Input {
    pub(crate) name: String,
    pub(crate) contents: Contents,
}

#[derive(Clone, Debug)]
pub(crate) enum Contents {
    /// It cannot be parsed until the link's data layout is known.
    Ir(String),
    Object(Object),
    Archive(Vec<(String, Object)>),
    Image(Image),
}

const BITCODE_MAGIC: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

impl Input {
    /// Reads the file at `path`.
    pub fn read(path: impl AsRef<Path>) -> Result<Input, Error> {
        let name = path.as_ref().display().to_string();
        let bytes = std::fs::read(path).map_err(|cause| Error::input(&name, cause))?;
        Input::new(name, bytes)
    }

    /// An input with these contents. Text is IR unless `name` ends in `.s` or it is a hex image.
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Result<Input, Error> {
        let name = name.into();
        Ok(Input { contents: contents(&name, bytes.into())?, name })
    }

    /// The machine code of a Nyuzi input, as assembly that reassembles.
    pub fn disassemble(&self) -> Result<String, Error> {
        let listing = |object: &Object| match object.machine {
            trilane_isa::object::Machine::Nyuzi => Ok(nyuzi::disassemble_object(object)),
            _ => Err(Error::input(&self.name, "only Nyuzi code can be disassembled")),
        };
        match &self.contents {
            Contents::Image(image) => Ok(nyuzi::disassemble_image(image)),
            Contents::Object(object) => listing(object),
            Contents::Archive(members) => members
                .iter()
                .map(|(name, object)| Ok(format!("# {name:?}\n{}\n", listing(object)?)))
                .collect(),
            Contents::Ir(_) => Err(Error::input(
                &self.name,
                "this is not machine code; `trilane compile --emit asm` gives the assembly for IR",
            )),
        }
    }
}

fn contents(name: &str, bytes: Vec<u8>) -> Result<Contents, Error> {
    if elf::is_binary(&bytes) {
        return Ok(match elf::read(&bytes).map_err(|cause| Error::input(name, cause))? {
            elf::File::Object(object) => Contents::Object(object),
            elf::File::Archive(members) => Contents::Archive(members),
            elf::File::Executable(image) => Contents::Image(image),
        });
    }
    let extension = Path::new(name).extension().and_then(|extension| extension.to_str());
    let refusal = match extension {
        _ if BITCODE_MAGIC.iter().any(|magic| bytes.starts_with(magic)) => {
            format!("this is LLVM bitcode; `llvm-dis {name}` makes the text that trilane reads")
        }
        Some("elf" | "o" | "a") if bytes.is_empty() => "the file is empty".to_owned(),
        Some("elf" | "o" | "a") => "this is not an ELF file or an archive".to_owned(),
        Some("c" | "cc" | "cpp" | "cxx") => {
            format!("trilane reads LLVM IR; `clang -O2 -S -emit-llvm {name}` makes it")
        }
        Some("S") => format!("this needs the C preprocessor; `cpp {name}` makes the `.s` file"),
        _ if bytes.iter().take(64).any(|&byte| byte == 0) => {
            "this is neither UTF-8 text nor an ELF file".to_owned()
        }
        Some("s") => {
            return text_contents(name, extension, decode(bytes, |byte| format!("\\{byte:o}")));
        }
        _ => return text_contents(name, extension, decode(bytes, |byte| format!("\\{byte:X}"))),
    };
    Err(Error::input(name, refusal))
}

fn text_contents(name: &str, extension: Option<&str>, text: String) -> Result<Contents, Error> {
    let body = text.trim_start_matches('\u{feff}').trim();
    if body.is_empty() {
        return Err(Error::input(format!("{name}:1:1"), "the file is empty"));
    }
    let is_hex = |line: &str| line.trim_end().bytes().all(|byte| byte.is_ascii_hexdigit());
    match extension {
        Some("s") => Ok(Contents::Object(nyuzi::assemble(name, &text)?)),
        Some("ll") => Ok(Contents::Ir(text)),
        _ if extension == Some("hex") || body.lines().next().is_some_and(is_hex) => {
            hex::read(&text).map(Contents::Image).map_err(|error| {
                Error::input(format!("{name}:{}:{}", error.line, error.column), error.message)
            })
        }
        _ => Ok(Contents::Ir(text)),
    }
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
