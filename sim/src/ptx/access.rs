//! Loads and stores: which memory an address means, and whether the access is allowed.

use super::Cause;
use super::block::Block;
use super::operation::{Access, LOCAL_WINDOW, Region, SHARED_WINDOW, Slot};

impl Access {
    /// An access through a generic pointer, for the executor's own use.
    pub fn generic(bytes: u8) -> Self {
        let (base, region) = (Slot::ZERO, Region::Generic);
        Self { base, offset: 0, region, bytes, alignment: 1, polls: false, is_first: true }
    }

    /// The memory and the address within it.
    #[inline(always)]
    pub fn resolve(self, pointer: u64) -> Result<(Region, u64), Cause> {
        let address = pointer.wrapping_add_signed(self.offset.into());
        let alignment = u64::from(self.alignment);
        if address & (alignment - 1) != 0 {
            return Err(Cause::Misaligned { address, alignment });
        }
        Ok(match (self.region, address & !0xffff_ffff) {
            (Region::Generic, LOCAL_WINDOW) => (Region::Local, address - LOCAL_WINDOW),
            (Region::Generic, SHARED_WINDOW) => (Region::Shared, address - SHARED_WINDOW),
            (region, _) => (region, address),
        })
    }

    #[cold]
    fn out_of_bounds(self, region: Region, address: u64) -> Cause {
        let space = if region == Region::Local { "local" } else { "shared" };
        Cause::OutOfBounds { space, address, bytes: self.bytes.into() }
    }
}

#[inline(always)]
pub(super) fn read(memory: &[u8], address: u64, bytes: u8) -> Option<u64> {
    let memory = memory.get(usize::try_from(address).ok()?..)?;
    Some(match bytes {
        1 => (*memory.first()?).into(),
        2 => u16::from_le_bytes(*memory.first_chunk()?).into(),
        4 => u32::from_le_bytes(*memory.first_chunk()?).into(),
        _ => u64::from_le_bytes(*memory.first_chunk()?),
    })
}

#[inline(always)]
pub(super) fn write(memory: &mut [u8], address: u64, bytes: u8, value: u64) -> Option<()> {
    let memory = memory.get_mut(usize::try_from(address).ok()?..)?;
    match bytes {
        1 => *memory.first_mut()? = value as u8,
        2 => *memory.first_chunk_mut()? = (value as u16).to_le_bytes(),
        4 => *memory.first_chunk_mut()? = (value as u32).to_le_bytes(),
        _ => *memory.first_chunk_mut()? = value.to_le_bytes(),
    }
    Some(())
}

impl Block<'_> {
    #[inline(always)]
    pub fn load(&mut self, local: &[u8], access: Access, pointer: u64) -> Result<u64, Cause> {
        let (region, address) = access.resolve(pointer)?;
        let memory = match region {
            Region::Local => local,
            Region::Shared => &self.shared,
            _ => return self.device.memory.load(address, access.bytes.into()),
        };
        read(memory, address, access.bytes).ok_or_else(|| access.out_of_bounds(region, address))
    }

    #[inline(always)]
    pub fn store(
        &mut self,
        local: &mut [u8],
        access: Access,
        pointer: u64,
        value: u64,
    ) -> Result<(), Cause> {
        let (region, address) = access.resolve(pointer)?;
        let memory = match region {
            Region::Local => local,
            Region::Shared => &mut self.shared,
            _ => return self.device.memory.store(address, access.bytes.into(), value),
        };
        write(memory, address, access.bytes, value)
            .ok_or_else(|| access.out_of_bounds(region, address))
    }

    /// An atomic access, which returns the old value.
    pub fn update(
        &mut self,
        access: Access,
        pointer: u64,
        change: impl Fn(u64) -> u64,
    ) -> Result<u64, Cause> {
        if access.resolve(pointer)?.0 == Region::Local {
            return Err(Cause::LocalAtomic);
        }
        let old = self.load(&[], access, pointer)?;
        self.store(&mut [], access, pointer, change(old))?;
        Ok(old)
    }

    /// The bytes at a generic address, up to a zero or `limit` of them.
    pub fn string(&mut self, local: &[u8], start: u64, limit: usize) -> Result<Vec<u8>, Cause> {
        let mut text = Vec::new();
        while text.len() < limit {
            match self.load(local, Access::generic(1), start.wrapping_add(text.len() as u64))? {
                0 => break,
                byte => text.push(byte as u8),
            }
        }
        Ok(text)
    }
}
