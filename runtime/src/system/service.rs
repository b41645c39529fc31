//! The [`System`] as a device of the simulated Nyuzi.

use std::io::{Seek, SeekFrom};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use trilane_sim::nyuzi::{Memory, Service};

use super::{CALLS, Descriptor, Guest, System, flags, lock, open};

/// The call that follows those for files.
const MORE_MEMORY: u64 = CALLS.len() as u64;
const USUAL_GRANT: u32 = 1 << 20;
const NO_MEMORY: i64 = -12;

/// A system that both a machine and its owner reach.
#[derive(Clone)]
pub(crate) struct Shared(pub Arc<Mutex<System>>);

/// Each open file's descriptor, path, flags and position.
type Saved = Vec<(u64, PathBuf, u64, u64)>;

/// Nyuzi sees the low word of a pointer.
impl Guest for Memory {
    fn read(&mut self, address: u64, bytes: u64) -> Option<Vec<u8>> {
        Memory::read(self, address as u32, bytes.try_into().ok()?)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Option<()> {
        Memory::write(self, address as u32, bytes)
    }
}

impl System {
    /// Gives the start of at least `bytes`, and writes how many at `size_at`.
    fn grant(&mut self, memory: &mut Memory, bytes: u64, size_at: u64) -> Option<i64> {
        let bytes = u32::try_from(bytes).ok()?.checked_next_multiple_of(64)?;
        let mut sizes = [bytes.max(USUAL_GRANT), bytes].into_iter();
        let margin = if self.arena.is_guarded { 256 } else { 0 };
        let (start, size) =
            sizes.find_map(|it| Some((self.arena.take(memory, it, margin, 64)?, it)))?;
        Guest::write(memory, size_at, &u64::from(size).to_le_bytes()).map(|()| start.into())
    }
}

impl Service for Shared {
    fn serve(&mut self, memory: &mut Memory, address: u32) -> Option<String> {
        let (request, mut system) = (Memory::read(memory, address, 32)?, lock(&self.0));
        let [call, arguments @ ..] =
            [0, 1, 2, 3].map(|it| u64::from_le_bytes(request.as_chunks().0[it]));
        let result = match call {
            MORE_MEMORY => system.grant(memory, arguments[0], arguments[1]).unwrap_or(NO_MEMORY),
            _ => system.call(memory, call, arguments),
        };
        Memory::write(memory, address, &result.to_le_bytes());
        system.take_complaints()
    }

    fn save(&mut self) -> Vec<u8> {
        let System { descriptors, folder, .. } = &mut *lock(&self.0);
        let save = |(&number, open): (&u64, &mut Descriptor)| {
            let path = open.path.strip_prefix(&*folder).unwrap_or(&open.path).to_owned();
            (number, path, open.flags, open.file.stream_position().unwrap_or(0))
        };
        postcard::to_allocvec(&Saved::from_iter(descriptors.iter_mut().map(save)))
            .unwrap_or_default()
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), String> {
        let mut system = lock(&self.0);
        for (number, name, flags, position) in
            postcard::from_bytes::<Saved>(saved).unwrap_or_default()
        {
            if name.as_os_str().is_empty() {
                return Err("the program had a temporary file open, which is gone".to_owned());
            }
            let flags = flags & (flags::ACCESS | flags::APPEND);
            let lost = |cause: &dyn ToString| {
                format!("the program had {name:?} open: {}", cause.to_string())
            };
            let path = system.locate(&name, super::Intent::of_flags(flags), true);
            let path = path.map_err(|_| lost(&"it is out of reach; see --dir"))?;
            let mut file = open(&path, flags).map_err(|cause| lost(&cause))?;
            _ = file.seek(SeekFrom::Start(position));
            system
                .descriptors
                .insert(number, Descriptor { file, path, flags, entries: Vec::new() });
        }
        Ok(())
    }
}
