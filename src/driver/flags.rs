//! The flags of gcc and nvcc, which follow no rules that a general parser could.

use std::collections::VecDeque;
use std::path::PathBuf;

use clap::builder::TypedValueParser;
use trilane_runtime::{Error, SourceOptions, Target, files};

use super::Dialect;
use crate::{c_options, options};

/// Flags for the linker, the debugger or NVIDIA's own tools, and permissions that we make no use of.
const IGNORED: &str = "-static -static-libgcc -static-libstdc++ -rdynamic -s -pie -no-pie -pipe -pg -v --verbose -m64 \
    -fPIC -fpic -fPIE -fpie -fpermissive -G --device-debug -lineinfo --generate-line-info -use_fast_math --use_fast_math \
    -keep --keep -res-usage --resource-usage -Wno-deprecated-gpu-targets -forward-unknown-to-host-compiler \
    --extended-lambda -allow-unsupported-compiler -link --link";
const IGNORED_PREFIXES: [&str; 6] = ["-Wl,", "-Wa,", "-g", "-flto", "--expt-", "-expt-"];
/// The same, for flags that take a value.
const IGNORED_WITH_VALUE: &str = "-Xlinker --param -arch --gpu-architecture -code --gpu-code -gencode --generate-code \
    -Xptxas --ptxas-options -Xcudafe -Xnvlink -Xfatbin --linker-options -ccbin --compiler-bindir -maxrregcount \
    --maxrregcount -rdc --relocatable-device-code -cudart --cudart --default-stream -default-stream -fmad --fmad -ftz \
    --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt --machine --keep-dir --threads --diag-suppress -diag-suppress";
/// nvcc's long names for gcc's flags.
const LONG_NAMES: [(&str, &str); 8] = [
    ("--include-path", "-I"),
    ("--define-macro", "-D"),
    ("--undefine-macro", "-U"),
    ("--library", "-l"),
    ("--library-path", "-L"),
    ("--output-file", "-o"),
    ("--pre-include", "-include"),
    ("--optimize", "-O"),
];
/// gcc's flags whose value may also follow them at once. Where one starts another, the longer is first.
const JOINED: [&str; 15] = [
    "-isystem",
    "-iquote",
    "-idirafter",
    "-include",
    "-imacros",
    "-MF",
    "-MT",
    "-MQ",
    "-I",
    "-D",
    "-U",
    "-L",
    "-l",
    "-o",
    "-x",
];
const OTHERS_WITH_VALUE: &str = "--target --host --abi --clang -std --std -Xcompiler --compiler-options -Xpreprocessor --options-file";
const MOST_RESPONSE_FILES: u32 = 1000;

/// How far to go.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) enum Stage {
    Version,
    Dependencies,
    Preprocess,
    /// The same, into a file named as nvcc names it.
    Intermediate,
    Assembly,
    Object,
    /// A link that needs no `main`, and whose output others link with.
    Library,
    /// nvcc's step for device code alone. The last link does that here, so its object is empty.
    DeviceLink,
    #[default]
    Program,
}

#[derive(Default)]
pub(super) struct Request {
    pub stage: Stage,
    /// Each with the extension of the language that it is to be taken for, if not its own.
    pub files: Vec<(PathBuf, Option<&'static str>)>,
    pub output: Option<PathBuf>,
    pub target: Target,
    pub source: SourceOptions,
    /// The flags that a linked program runs with.
    pub own_flags: Vec<String>,
    pub wants_dependencies: bool,
    pub dependency_file: Option<PathBuf>,
    pub dependency_targets: Vec<String>,
    /// Whether each header gets an empty rule.
    pub has_phony_rules: bool,
}

fn is_among(list: &str, flag: &str) -> bool {
    list.split_whitespace().any(|it| it == flag)
}

fn refusal(flag: &str, cause: &str) -> Error {
    Error::Request(format!("{flag}: {cause}"))
}

fn choice<P: TypedValueParser>(parser: P, flag: &str, value: &str) -> Result<P::Value, Error> {
    parser
        .parse_ref(&clap::Command::default(), None, value.as_ref())
        .map_err(|_| refusal(flag, &format!("it cannot be `{value}`")))
}

/// Cuts a flag that takes a value from that value, or takes the next word for it.
fn with_value(word: &str, words: &mut VecDeque<String>) -> Result<Option<(String, String)>, Error> {
    let (name, given) =
        word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
    let long = LONG_NAMES.iter().find(|it| it.0 == name).map(|it| it.1);
    let (flag, given) = match JOINED.iter().find(|it| word.starts_with(**it)) {
        _ if long.is_some()
            || is_among(IGNORED_WITH_VALUE, name)
            || is_among(OTHERS_WITH_VALUE, name) =>
        {
            (long.unwrap_or(name), given)
        }
        Some(flag) => {
            (*flag, Some(word[flag.len()..].trim_start_matches('=')).filter(|it| !it.is_empty()))
        }
        None => return Ok(None),
    };
    let value = given
        .map(String::from)
        .or_else(|| words.pop_front())
        .ok_or_else(|| refusal(flag, "it needs a value"))?;
    Ok(Some((flag.to_owned(), value)))
}

impl Request {
    pub fn parse(dialect: Dialect, words: Vec<String>) -> Result<Request, Error> {
        let (mut request, mut words, mut language, mut responses) =
            (Request::default(), VecDeque::from(words), None, 0);
        request.source.host = None;
        while let Some(word) = words.pop_front() {
            let mut more = Vec::new();
            if let Some(path) = word.strip_prefix('@') {
                responses += 1;
                let text = files::read_to_string(path).map_err(Error::at(path))?;
                let found =
                    shlex::split(text.trim_start_matches('\u{feff}').replace('\r', " ").as_str())
                        .filter(|_| responses <= MOST_RESPONSE_FILES);
                more = found.ok_or_else(|| {
                    refusal(path, "a quotation is open, or such files name each other without end")
                })?;
            } else if !word.starts_with('-') {
                request.add_file(dialect, word.into(), language);
            } else if !request.add_switch(dialect, &word) {
                match with_value(&word, &mut words)? {
                    Some((flag, value)) => match &*flag {
                        "-Xcompiler" | "--compiler-options" | "-Xpreprocessor" => {
                            more.extend(
                                value
                                    .split([',', ' '])
                                    .map(|it| it.trim_matches('"'))
                                    .filter(|it| !it.is_empty())
                                    .map(String::from),
                            );
                        }
                        "--options-file" => more.push(format!("@{value}")),
                        "-x" => language = language_of(&value)?,
                        _ => request.add_setting(flag, value)?,
                    },
                    None if IGNORED_PREFIXES.iter().any(|it| word.starts_with(it)) => {}
                    None => request.source.clang_flags.push(word.into()),
                }
            }
            more.into_iter().rev().for_each(|it| words.push_front(it));
        }
        Ok(request)
    }

    fn add_file(&mut self, dialect: Dialect, path: PathBuf, language: Option<&'static str>) {
        // Build systems name libraries by their paths too. Our own archives and shared ones are inputs.
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match name
            .strip_prefix("lib")
            .and_then(|it| it.strip_suffix(".so").or(it.split_once(".so.").map(|it| it.0)))
        {
            Some(library) => {
                self.source.libraries.push(library.to_owned());
                self.source.library_folders.extend(path.parent().map(PathBuf::from));
            }
            None => self.files.push((
                path,
                language.or((dialect == Dialect::Cxx && name.ends_with(".c")).then_some("cpp")),
            )),
        }
    }

    /// Gives whether `flag` is one that takes no value, and that clang is not to see.
    fn add_switch(&mut self, dialect: Dialect, flag: &str) -> bool {
        match flag {
            "--version" | "-V" | "-dumpversion" => self.stage = Stage::Version,
            "-M" | "-MM" => (self.stage, self.wants_dependencies) = (Stage::Dependencies, true),
            "-E" if self.stage == Stage::Dependencies => {}
            "-E" => self.stage = Stage::Preprocess,
            "-cuda" | "--cuda" => self.stage = Stage::Intermediate,
            "-S" => self.stage = Stage::Assembly,
            "-ptx" | "--ptx" => (self.stage, self.target) = (Stage::Assembly, Target::Ptx),
            "-c" | "--compile" | "-dc" | "--device-c"
                if matches!(self.stage, Stage::Program | Stage::Library) =>
            {
                self.stage = Stage::Object
            }
            "-shared" | "--shared" | "-lib" | "--lib" | "-r" if self.stage == Stage::Program => {
                self.stage = Stage::Library
            }
            "-c" | "-shared" => {}
            "-dlink" | "--device-link" => self.stage = Stage::DeviceLink,
            "-MD" | "-MMD" => self.wants_dependencies = true,
            "-MP" => self.has_phony_rules = true,
            "-pthread" => self.source.clang_flags.push("-D_REENTRANT".into()),
            // To nvcc the level is the host compiler's, and device code is always optimised.
            _ => {
                return is_among(IGNORED, flag)
                    || dialect == Dialect::Nvcc && flag.starts_with("-O");
            }
        }
        true
    }

    fn add_setting(&mut self, flag: String, value: String) -> Result<(), Error> {
        if ["--target", "--host", "--abi", "--clang"].contains(&&*flag) {
            self.own_flags.push(format!("{flag}={value}"));
        }
        match &*flag {
            "--target" => self.target = choice(options::target(), &flag, &value)?,
            "--host" => self.source.host = Some(choice(c_options::host(), &flag, &value)?),
            "--abi" => self.source.abi = Some(choice(c_options::abi(), &flag, &value)?),
            "--clang" => self.source.clang = Some(value.into()),
            "-o" => self.output = Some(value.into()),
            "-l" => self.source.libraries.extend(value.split(',').map(String::from)),
            "-L" => self.source.library_folders.push(value.into()),
            "-MF" => self.dependency_file = Some(value.into()),
            "-MT" | "-MQ" => self.dependency_targets.push(value),
            "-std" | "--std" => self.source.clang_flags.push(format!("-std={value}").into()),
            // A real toolkit's headers would take the place of ours.
            "-I" | "-isystem" if PathBuf::from(&value).join("crt/host_config.h").exists() => {}
            _ if flag == "-O" || is_among(IGNORED_WITH_VALUE, &flag) => {}
            _ => self.source.clang_flags.extend([flag.into(), value.into()]),
        }
        Ok(())
    }
}

fn language_of(name: &str) -> Result<Option<&'static str>, Error> {
    match name {
        "none" => Ok(None),
        "c" => Ok(Some("c")),
        "c++" => Ok(Some("cpp")),
        "cu" | "cuda" => Ok(Some("cu")),
        _ => Err(refusal("-x", &format!("the language `{name}` is not supported"))),
    }
}
