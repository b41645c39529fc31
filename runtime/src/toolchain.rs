//! The files that `trilane cc` and its kin write.
//!
//! An *object* holds clang's IR of one source file. Only the link tells whether that is native host
//! code, so it is there in two forms: with the host's headers, and with ours. A *linked program* is a
//! shell script that runs trilane on itself, and after that the files that it was linked from. The
//! backend therefore runs when the program does, and any of its options can still be chosen.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::clang::Clang;
use crate::input::{Contents, Language};
use crate::libraries::Libraries;
use crate::{Abi, Error, Host, Input, SourceOptions, Target, files, source};

/// The numbers are the versions of the formats.
const OBJECT: &[u8] = b"trilane object 1\n";
const PROGRAM: &[u8] = b"\n# trilane program 1\n";
/// A script has at most this many bytes before [`PROGRAM`].
const LONGEST_SCRIPT: usize = 1 << 14;

/// The IR of a source file, two modules for CUDA; or why there is none.
pub(crate) type Form = Result<Vec<String>, String>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub source: String,
    pub language: Language,
    /// That of the form with our headers.
    pub abi: Abi,
    pub guest: Form,
    pub host: Form,
}

#[derive(Serialize, Deserialize)]
struct Linked {
    files: Vec<(String, Vec<u8>)>,
    libraries: Libraries,
}

/// What clang made of a source file.
#[non_exhaustive]
pub struct Translation {
    /// The object, or the preprocessed text.
    pub bytes: Vec<u8>,
    /// What clang said, as lines of text.
    pub warnings: String,
    /// The headers that it read, but for trilane's.
    pub headers: Vec<PathBuf>,
}

/// The contents of one of these files, if `bytes` are one.
pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Option<Contents>, Error> {
    let damaged = |_| Error::input(name, "the file is damaged");
    if let Some(rest) = bytes.strip_prefix(OBJECT) {
        return postcard::from_bytes(rest)
            .map(|it| Some(Contents::Unit(Box::new(it))))
            .map_err(damaged);
    }
    let mut script = bytes.windows(PROGRAM.len()).take(if bytes.starts_with(b"#!") {
        LONGEST_SCRIPT
    } else {
        0
    });
    let Some(end) = script.position(|it| it == PROGRAM) else { return Ok(None) };
    let Linked { files, libraries } =
        postcard::from_bytes(&bytes[end + PROGRAM.len()..]).map_err(damaged)?;
    let inputs =
        files.into_iter().map(|(name, bytes)| Input::new(name, bytes)).collect::<Result<_, _>>()?;
    Ok(Some(Contents::Several(inputs, libraries)))
}

/// Runs `step` with the headers that `is_native` code has.
fn translate<T>(
    input: &Input,
    is_native: bool,
    options: &SourceOptions,
    step: fn(&mut Clang, &str, &crate::input::Source) -> Result<T, Error>,
) -> Result<(T, Clang), Error> {
    let (name, Contents::Source(source)) = (&input.name, &input.contents) else {
        return Err(Error::input(&input.name, "this is not source code"));
    };
    let (target, abi) = if is_native {
        (Target::X86, Abi::Lp64)
    } else {
        (Target::Nyuzi, guest_abi(source.language, options))
    };
    // A suite's flags for its own processor mean nothing to Nyuzi.
    let is_for_x86 = |flag: &&std::ffi::OsString| flag.as_encoded_bytes().starts_with(b"-m");
    let flags = Vec::from_iter(
        options.clang_flags.iter().filter(|it| is_native || !is_for_x86(it)).cloned(),
    );
    let mut clang = Clang::new(options.clang.as_deref(), &flags, target, abi)
        .map_err(|cause| Error::input(name, cause))?;
    step(&mut clang, name, source).map(|made| (made, clang))
}

fn guest_abi(language: Language, options: &SourceOptions) -> Abi {
    if matches!(language, Language::Cuda | Language::OpenCl) {
        Abi::Lp64
    } else {
        options.abi.unwrap_or(Abi::Ilp32)
    }
}

fn translation(bytes: Vec<u8>, clang: Clang) -> Translation {
    Translation { bytes, warnings: clang.warnings, headers: clang.headers.into_iter().collect() }
}

/// Whether to make each form: with our headers, and with the host's.
fn forms(input: &Input, target: Target, options: &SourceOptions) -> [bool; 2] {
    let has_host = Target::X86.check_host().is_ok() && options.host != Some(Host::Nyuzi);
    let is_native = target == Target::X86
        || has_host && (input.language() == Some(Language::Cuda) || options.host.is_some());
    [!is_native, is_native || has_host]
}

/// Makes the object of a C, C++ or CUDA file. It fails only if neither form can be made.
pub fn compile(
    input: &Input,
    target: Target,
    options: &SourceOptions,
) -> Result<Translation, Error> {
    let ([wants_guest, wants_host], make) =
        (forms(input, target, options), |it| translate(input, it, options, source::texts));
    let (guest, host) = std::thread::scope(|scope| {
        let host = wants_host.then(|| scope.spawn(|| make(true)));
        (wants_guest.then(|| make(false)), host.and_then(|it| it.join().ok()))
    });
    let mut outcomes = Vec::new();
    let [guest, host] =
        [(guest, "--host nyuzi"), (host, "--host native")].map(|(outcome, flag)| {
            let Some(outcome) = outcome else {
                return Err(format!("it must be compiled with {flag} for this"));
            };
            let form = outcome.as_ref().map(|it| it.0.clone()).map_err(ToString::to_string);
            outcomes.push(outcome.map(|it| it.1));
            form
        });
    // Where both fail, the host's headers leave the fewest errors.
    let clang = outcomes
        .into_iter()
        .rev()
        .reduce(|first, other| first.or_else(|error| other.map_err(|_| error)));
    let clang = clang.ok_or_else(|| Error::input(&input.name, "clang failed"))??;
    let language = input.language().unwrap_or(Language::C);
    let unit = Unit {
        source: input.name.clone(),
        language,
        abi: guest_abi(language, options),
        guest,
        host,
    };
    Ok(translation([OBJECT, &postcard::to_allocvec(&unit).unwrap_or_default()].concat(), clang))
}

/// Preprocesses a file, with our headers if they suffice.
pub fn preprocess(
    input: &Input,
    target: Target,
    options: &SourceOptions,
) -> Result<Translation, Error> {
    let ([wants_guest, wants_host], make) =
        (forms(input, target, options), |it| translate(input, it, options, Clang::preprocess));
    let made = make(!wants_guest)
        .or_else(|error| if wants_guest && wants_host { make(true) } else { Err(error) });
    made.map(|(bytes, clang)| translation(bytes, clang))
}

/// Joins objects and archives, each a name and its contents, with the libraries of `options`. The
/// shell runs `command` with the program's path and `flags`.
pub fn link(
    mut files: Vec<(String, Vec<u8>)>,
    options: &SourceOptions,
    command: &str,
    flags: &[String],
) -> Result<Vec<u8>, Error> {
    let (libraries, archives) = Libraries::find(options);
    for path in archives {
        files.push((path.display().to_string(), files::read(&path).map_err(Error::at(&path))?));
    }
    let quote = |word: &str| shlex::try_quote(word).map(String::from).map_err(Error::at(word));
    let flags = flags.iter().map(|it| quote(it)).collect::<Result<Vec<_>, _>>()?.join(" ");
    let script = format!(
        "#!/bin/sh\nset -f\nexec {} run \"$0\" {flags} ${{TRILANE_CONFIG:+--config \"$TRILANE_CONFIG\"}} \
         ${{TRILANE_STATS:+--stats \"$TRILANE_STATS\"}} ${{TRILANE_FAST:+--fast}} $TRILANE_OPTIONS -- \"$@\"",
        quote(command)?
    );
    Ok([
        script.as_bytes(),
        PROGRAM,
        &postcard::to_allocvec(&Linked { files, libraries }).unwrap_or_default(),
    ]
    .concat())
}
