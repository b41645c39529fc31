//! Gives native host code an [`Overlay`]. Each function of the C and C++ libraries that takes a path
//! gets a stand-in, which changes the path and calls the real one.
#![allow(unsafe_code, reason = "native code calls these functions with raw pointers")]

use std::ffi::{CStr, CString};
use std::path::Path;
use std::ptr::with_exposed_provenance;
use std::sync::{Arc, Mutex};

use crate::system::{Intent, Overlay, lock};
use crate::{Error, native};

/// Where a function has its path, and what it does with the file.
#[derive(Clone, Copy)]
enum Form {
    /// A path first.
    Plain(Intent),
    /// A path and a mode, as `fopen` has.
    Mode,
    /// A path and flags, as `open` has.
    Flags,
    Rename,
    /// An object, a path and `std::ios` bits, to which it adds these.
    Stream(usize),
    /// The same with a `std::string`.
    StringStream(usize),
    /// It reaches files in a way that cannot be followed.
    Refused,
}

const APPEND: usize = 1;
const IN: usize = 8;
const OUT: usize = 16;

macro_rules! stream {
    ($class:literal, $method:literal, $path:literal) => {
        concat!("_ZNSt", $class, "IcSt11char_traitsIcEE", $method, "E", $path, "St13_Ios_Openmode")
    };
    ($class:literal, $method:literal) => {
        stream!($class, $method, "RKNSt7__cxx1112basic_stringIcS1_SaIcEEE")
    };
}

/// Each name with its stand-in.
macro_rules! functions {
    ($($name:expr => $form:expr;)*) => {
        [$(($name, {
            unsafe extern "C-unwind" fn stand_in(a: usize, b: usize, c: usize, d: usize, e: usize, f: usize) -> usize {
                // SAFETY: the program makes the promises that the real function asks for.
                unsafe { forward($name, $form, [a, b, c, d, e, f]) }
            }
            stand_in as *const () as usize
        })),*]
    };
}

static OVERLAY: Mutex<Option<Arc<Mutex<Overlay>>>> = Mutex::new(None);

/// Gives the stand-ins to link, if there is an overlay.
pub(super) fn start(overlay: Option<Arc<Mutex<Overlay>>>) -> Vec<(&'static str, usize)> {
    use {Form::*, Intent::*};
    let all = functions! {
        "fopen" => Mode; "fopen64" => Mode; "freopen" => Mode; "freopen64" => Mode;
        "open" => Flags; "open64" => Flags; "__open_2" => Flags;
        "creat" => Plain(Replace); "creat64" => Plain(Replace); "rename" => Rename;
        "remove" => Plain(Change); "unlink" => Plain(Change); "truncate" => Plain(Change);
        "mkdir" => Plain(Change); "rmdir" => Plain(Change); "chmod" => Plain(Change);
        "stat" => Plain(Read); "stat64" => Plain(Read); "lstat" => Plain(Read); "lstat64" => Plain(Read);
        "access" => Plain(Read); "opendir" => Plain(Read);
        stream!("13basic_filebuf", "4open", "PKc") => Stream(0); stream!("13basic_filebuf", "4open") => StringStream(0);
        stream!("13basic_fstream", "4open", "PKc") => Stream(0); stream!("13basic_fstream", "4open") => StringStream(0);
        stream!("13basic_fstream", "C1", "PKc") => Stream(0); stream!("13basic_fstream", "C1") => StringStream(0);
        stream!("14basic_ifstream", "4open", "PKc") => Stream(IN); stream!("14basic_ifstream", "4open") => StringStream(IN);
        stream!("14basic_ifstream", "C1", "PKc") => Stream(IN); stream!("14basic_ifstream", "C1") => StringStream(IN);
        stream!("14basic_ofstream", "4open", "PKc") => Stream(OUT); stream!("14basic_ofstream", "4open") => StringStream(OUT);
        stream!("14basic_ofstream", "C1", "PKc") => Stream(OUT); stream!("14basic_ofstream", "C1") => StringStream(OUT);
        "system" => Refused; "popen" => Refused; "fork" => Refused; "posix_spawn" => Refused; "posix_spawnp" => Refused;
        "openat" => Refused; "openat64" => Refused; "link" => Refused; "symlink" => Refused;
    };
    let is_on = overlay.is_some();
    *lock(&OVERLAY) = overlay;
    all.into_iter().filter(|_| is_on).collect()
}

fn intent_of(reads: bool, writes: bool, appends: bool) -> Intent {
    match (reads || appends, writes || appends) {
        (_, false) => Intent::Read,
        (true, true) => Intent::Change,
        (false, true) => Intent::Replace,
    }
}

/// # Safety
///
/// `arguments` must suit the function called `name`, which has this `form` and at most six of them.
unsafe fn forward(name: &str, form: Form, mut arguments: [usize; 6]) -> usize {
    let text = |address: usize| {
        // SAFETY: each use below passes an argument that the form says is a C string.

        unsafe { CStr::from_ptr(with_exposed_provenance(address)) }.to_string_lossy()
    };
    let mut kept = Vec::new();
    let mut redirect = |address: usize, intent| {
        let Some(overlay) = lock(&OVERLAY).clone().filter(|_| address != 0) else { return address };
        let folder = std::env::current_dir();
        let path =
            folder.and_then(|it| lock(&overlay).redirect(&it, Path::new(&*text(address)), intent));
        let path = path.unwrap_or_else(|cause| super::fail(Error::input(text(address), cause)));
        let path = CString::new(path.into_os_string().into_encoded_bytes()).unwrap_or_default();
        kept.push_mut(path).as_ptr().expose_provenance()
    };
    let ([first, second, third, ..], string) = (arguments, &mut [0; 4]);
    let of_bits = |bits: usize| intent_of(bits & IN != 0, bits & OUT != 0, bits & APPEND != 0);
    match form {
        Form::Plain(intent) => arguments[0] = redirect(first, intent),
        Form::Flags => arguments[0] = redirect(first, Intent::of_flags(second as u64)),
        Form::Mode => {
            let has = |letters: &[char]| text(second).contains(letters);
            arguments[0] =
                redirect(first, intent_of(has(&['r', 'x']), has(&['w', '+']), has(&['a'])));
        }
        Form::Rename => {
            [arguments[0], arguments[1]] = [first, second].map(|it| redirect(it, Intent::Change))
        }
        Form::Stream(added) => arguments[1] = redirect(second, of_bits(third | added)),
        Form::StringStream(added) => {
            // SAFETY: a string starts with the address of its text, which is all that the library reads.
            string[0] =
                redirect(unsafe { *with_exposed_provenance(second) }, of_bits(third | added));
            arguments[1] = string.as_ptr().expose_provenance();
        }
        Form::Refused => super::fail(Error::Request(format!(
            "the program calls `{name}`, whose files cannot be kept apart from other runs'"
        ))),
    }
    let real = native::find(name)
        .unwrap_or_else(|| super::fail(Error::Request(format!("undefined symbol `{name}`"))));
    let [a, b, c, d, e, f] = arguments;
    type Function = unsafe extern "C-unwind" fn(usize, usize, usize, usize, usize, usize) -> usize;
    // SAFETY: integers and pointers travel in the same registers, and spare ones do no harm.
    unsafe { std::mem::transmute::<usize, Function>(real)(a, b, c, d, e, f) }
}
