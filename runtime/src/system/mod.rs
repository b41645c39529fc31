//! What stands in for an operating system under our C library, on Nyuzi and in the interpreter:
//! the host's files, and more memory. `__trilane_system` in the library is the other side.

mod arena;
mod overlay;
mod sandbox;
mod service;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use self::arena::Arena;
pub use self::overlay::Reading;
pub(crate) use self::overlay::{Intent, Overlay};
use self::sandbox::{Sandbox, resolve};
pub(crate) use self::service::Shared;
use crate::{Error, RunOptions};

/// What a native host's pointer to memory that only Nyuzi has is offset by. Nothing is mapped there.
pub(crate) const WINDOW: u64 = 0x4000_0000_0000;

/// Linux's flags for `open`.
mod flags {
    pub const ACCESS: u64 = 3;
    pub const WRITE_ONLY: u64 = 1;
    pub const CREATE: u64 = 0o100;
    pub const EXCLUSIVE: u64 = 0o200;
    pub const TRUNCATE: u64 = 0o1000;
    pub const APPEND: u64 = 0o2000;
}

/// In the order of their numbers in `libc/internal.h`.
#[derive(Clone, Copy)]
enum Call {
    Open,
    Close,
    Read,
    Write,
    Seek,
    Truncate,
    Status,
    Remove,
    Rename,
    MakeFolder,
    List,
    Temporary,
    GetFolder,
    SetFolder,
}

const CALLS: [Call; 14] = {
    use Call::*;
    [
        Open, Close, Read, Write, Seek, Truncate, Status, Remove, Rename, MakeFolder, List,
        Temporary, GetFolder, SetFolder,
    ]
};

const CONSOLE: [&str; 3] = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];
/// WebAssembly has none, and panics if it is asked where temporary ones go.
const HAS_FILES: bool = !cfg!(target_family = "wasm");
const LONGEST_PATH: u64 = 4096;
const MOST_DESCRIPTORS: u64 = 1024;

/// Linux's number for an error.
struct Errno(i64);

const BAD_DESCRIPTOR: Errno = Errno(9);
const BAD_ADDRESS: Errno = Errno(14);
const INVALID: Errno = Errno(22);
const TOO_MANY_FILES: Errno = Errno(24);
const OUT_OF_RANGE: Errno = Errno(34);
const NO_SUCH_CALL: Errno = Errno(38);

impl From<ErrorKind> for Errno {
    fn from(kind: ErrorKind) -> Errno {
        Errno(match kind {
            ErrorKind::NotFound => 2,
            ErrorKind::OutOfMemory => 12,
            ErrorKind::PermissionDenied => 13,
            ErrorKind::AlreadyExists => 17,
            ErrorKind::CrossesDevices => 18,
            ErrorKind::NotADirectory => 20,
            ErrorKind::IsADirectory => 21,
            ErrorKind::InvalidInput => 22,
            ErrorKind::StorageFull => 28,
            ErrorKind::NotSeekable => 29,
            ErrorKind::ReadOnlyFilesystem => 30,
            ErrorKind::BrokenPipe => 32,
            ErrorKind::InvalidFilename => 36,
            ErrorKind::DirectoryNotEmpty => 39,
            _ => 5,
        })
    }
}

impl From<io::Error> for Errno {
    fn from(error: io::Error) -> Errno {
        error.kind().into()
    }
}

/// A program's memory.
pub(crate) trait Guest {
    fn read(&mut self, address: u64, bytes: u64) -> Option<Vec<u8>>;
    fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()>;
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Descriptor {
    file: File,
    path: PathBuf,
    flags: u64,
    /// A folder's names, each with whether it is a folder.
    entries: Vec<(String, bool)>,
}

pub(crate) struct System {
    pub arena: Arena,
    pub overlay: Option<Arc<Mutex<Overlay>>>,
    folder: PathBuf,
    sandbox: Sandbox,
    descriptors: BTreeMap<u64, Descriptor>,
    /// A number for each file that has been asked about, which is the same in every run.
    identities: BTreeMap<PathBuf, u64>,
    refused: BTreeSet<PathBuf>,
    complaints: String,
}

fn open(path: &Path, flags: u64) -> io::Result<File> {
    let (mut how, has) = (File::options(), |flag| flags & flag != 0);
    let writes = has(flags::ACCESS | flags::CREATE);
    how.read(flags & flags::ACCESS != flags::WRITE_ONLY)
        .write(writes)
        .append(writes && has(flags::APPEND));
    let file = how.create(has(flags::CREATE)).create_new(has(flags::EXCLUSIVE)).open(path)?;
    if writes && has(flags::TRUNCATE) && file.metadata()?.is_file() {
        file.set_len(0)?;
    }
    Ok(file)
}

fn is_input_a_file() -> bool {
    fs::metadata(CONSOLE[0]).is_ok_and(|it| it.is_file())
}

impl System {
    pub fn new(options: &RunOptions) -> Result<System, Error> {
        // A folder that has been removed holds nothing, and a program may need none.
        let given = options.folder.as_deref().unwrap_or(".".as_ref());
        let folder = given.canonicalize().unwrap_or_else(|_| CONSOLE[0].into());
        let overlay =
            (options.is_isolated && HAS_FILES).then(|| Overlay::new(&folder)).transpose()?;
        let (arena, descriptors, identities, refused, complaints) = Default::default();
        let (sandbox, overlay) =
            (Sandbox::new(&folder, options)?, overlay.map(|it| Arc::new(Mutex::new(it))));
        Ok(System { arena, overlay, folder, sandbox, descriptors, identities, refused, complaints })
    }

    /// Carries out a call, and gives its result or minus an error's number.
    pub fn call(&mut self, guest: &mut dyn Guest, number: u64, arguments: [u64; 3]) -> i64 {
        let call = CALLS.get(number as usize).ok_or(NO_SUCH_CALL);
        call.and_then(|&call| self.try_call(guest, call, arguments))
            .map_or_else(|Errno(it)| -it, |it| it as i64)
    }

    /// The warnings that are due on standard error.
    pub fn take_complaints(&mut self) -> Option<String> {
        Some(std::mem::take(&mut self.complaints)).filter(|it| !it.is_empty())
    }

    fn try_call(
        &mut self,
        guest: &mut dyn Guest,
        call: Call,
        [first, second, third]: [u64; 3],
    ) -> Result<u64, Errno> {
        match call {
            Call::Open => return self.open(&name_at(guest, first)?, second, third != 0),
            Call::Temporary if !HAS_FILES => return Err(NO_SUCH_CALL),
            Call::Temporary => {
                let (file, path, entries) = (tempfile::tempfile()?, PathBuf::new(), Vec::new());
                return self.add(Descriptor { file, path, flags: 2, entries });
            }
            Call::Close => _ = self.descriptors.remove(&first).ok_or(BAD_DESCRIPTOR)?,
            Call::Read => {
                let (open, mut bytes) = (self.descriptor(first)?, Vec::new());
                (open.flags & flags::ACCESS != flags::WRITE_ONLY)
                    .then_some(())
                    .ok_or(BAD_DESCRIPTOR)?;
                (&open.file).take(third.min(i32::MAX as u64)).read_to_end(&mut bytes)?;
                return guest.write(second, &bytes).map(|()| bytes.len() as u64).ok_or(BAD_ADDRESS);
            }
            Call::Write => {
                let open = self.descriptor(first)?;
                (open.flags & flags::ACCESS != 0).then_some(()).ok_or(BAD_DESCRIPTOR)?;
                open.file.write_all(&guest.read(second, third).ok_or(BAD_ADDRESS)?)?;
                return Ok(third);
            }
            Call::Seek => {
                let places = [
                    SeekFrom::Start(second),
                    SeekFrom::Current(second as i64),
                    SeekFrom::End(second as i64),
                ];
                return Ok(self
                    .descriptor(first)?
                    .file
                    .seek(*places.get(third as usize).ok_or(INVALID)?)?);
            }
            Call::Truncate => self.descriptor(first)?.file.set_len(second)?,
            // Of standard input, a program can ask only whether it is a file.
            Call::Status if (first, second) == (0, 0) => return Ok((!is_input_a_file()).into()),
            Call::Status => {
                let (metadata, path) = match first {
                    0 => self.descriptor(second).map(|it| (it.file.metadata(), it.path.clone()))?,
                    _ => self
                        .locate(&name_at(guest, first)?, Intent::Read, true)
                        .map(|it| (it.metadata(), it))?,
                };
                let next = self.identities.len() as u64 + 1;
                let words = status(&metadata?, *self.identities.entry(path).or_insert(next));
                guest
                    .write(third, words.map(u64::to_le_bytes).as_flattened())
                    .ok_or(BAD_ADDRESS)?;
            }
            Call::Remove => match self.locate(&name_at(guest, first)?, Intent::Change, false)? {
                path if second != 0 => fs::remove_dir(path)?,
                path if path.symlink_metadata()?.is_dir() => {
                    return Err(ErrorKind::IsADirectory.into());
                }
                path => fs::remove_file(path)?,
            },
            Call::Rename => {
                let from = self.locate(&name_at(guest, first)?, Intent::Change, false)?;
                fs::rename(from, self.locate(&name_at(guest, second)?, Intent::Change, false)?)?;
            }
            Call::MakeFolder => {
                fs::create_dir(self.locate(&name_at(guest, first)?, Intent::Change, false)?)?
            }
            Call::List => {
                let Some((name, is_folder)) = self.descriptor(first)?.entries.get(second as usize)
                else {
                    return Ok(0);
                };
                let name = &name[..name.floor_char_boundary(255)];
                guest.write(third, &[name.as_bytes(), &[0]].concat()).ok_or(BAD_ADDRESS)?;
                return Ok(if *is_folder { 4 } else { 8 });
            }
            Call::GetFolder => {
                let name = [self.folder.as_os_str().as_encoded_bytes(), &[0]].concat();
                (name.len() as u64 <= second).then_some(()).ok_or(OUT_OF_RANGE)?;
                guest.write(first, &name).ok_or(BAD_ADDRESS)?;
            }
            Call::SetFolder => {
                let name = name_at(guest, first)?;
                self.locate(&name, Intent::Read, true)?.read_dir()?;
                self.folder = resolve(&self.folder, &name, true)?;
            }
        }
        Ok(0)
    }

    fn descriptor(&mut self, number: u64) -> Result<&mut Descriptor, Errno> {
        self.descriptors.get_mut(&number).ok_or(BAD_DESCRIPTOR)
    }

    fn add(&mut self, descriptor: Descriptor) -> Result<u64, Errno> {
        let mut numbers = CONSOLE.len() as u64..MOST_DESCRIPTORS;
        let number = numbers.find(|it| !self.descriptors.contains_key(it)).ok_or(TOO_MANY_FILES)?;
        self.descriptors.insert(number, descriptor);
        Ok(number)
    }

    fn open(&mut self, name: &Path, flags: u64, is_folder: bool) -> Result<u64, Errno> {
        if let Some(number) = CONSOLE.iter().position(|it| name == Path::new(it)) {
            return Ok(number as u64);
        }
        let (path, mut entries) = (self.locate(name, Intent::of_flags(flags), true)?, Vec::new());
        if is_folder {
            let found = path.read_dir()?.flatten();
            entries.extend(
                found.map(|it| (it.file_name().to_string_lossy().into_owned(), it.path().is_dir())),
            );
            entries.extend([".", ".."].map(|it| (it.to_owned(), true)));
            entries.sort();
        }
        self.add(Descriptor { file: open(&path, flags)?, path, flags, entries })
    }

    /// The host's path for `name`, if the program may reach it.
    fn locate(&mut self, name: &Path, intent: Intent, follows: bool) -> Result<PathBuf, Errno> {
        if !HAS_FILES {
            if self.refused.insert(name.to_owned()) {
                self.complaints += &format!("warning: there are no files here, so no {name:?}\n");
            }
            return Err(ErrorKind::NotFound.into());
        }
        let path = resolve(&self.folder, name, follows)?;
        if !self.sandbox.allows(&path) {
            if self.refused.insert(path.clone()) {
                let folder = path.parent().filter(|_| !path.is_dir()).unwrap_or(&path).display();
                self.complaints += &format!(
                    "warning: the program may not open {name:?}; --dir {folder} allows it\n"
                );
            }
            return Err(ErrorKind::PermissionDenied.into());
        }
        match &self.overlay {
            Some(overlay) => Ok(lock(overlay).redirect(&self.folder, name, intent)?),
            None => Ok(path),
        }
    }
}

fn name_at(guest: &mut dyn Guest, address: u64) -> Result<PathBuf, Errno> {
    let mut name = Vec::new();
    for offset in 0..LONGEST_PATH {
        match guest.read(address.wrapping_add(offset), 1).ok_or(BAD_ADDRESS)?[..] {
            [0] if name.is_empty() => return Err(ErrorKind::NotFound.into()),
            [0] => return String::from_utf8(name).map(PathBuf::from).map_err(|_| INVALID),
            ref byte => name.extend(byte),
        }
    }
    Err(ErrorKind::InvalidFilename.into())
}

/// A file's mode, size, time of change in seconds, and identity.
fn status(metadata: &Metadata, identity: u64) -> [u64; 4] {
    let mode = match metadata {
        it if it.is_dir() => 0o040_755,
        it if it.is_file() => 0o100_644,
        _ => 0o020_666,
    };
    let changed =
        metadata.modified().ok().and_then(|it| it.duration_since(std::time::UNIX_EPOCH).ok());
    let writing = if metadata.permissions().readonly() { 0o222 } else { 0 };
    [mode & !writing, metadata.len(), changed.map_or(0, |it| it.as_secs()), identity]
}
