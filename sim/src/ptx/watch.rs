//! What is checked and counted when a warp accesses memory: races, and how well it coalesces.

use super::access::read;
use super::block::Block;
use super::error::LaneFault;
use super::operation::{Access, Region, Slot};
use super::race::Use;
use super::warp::{Strand, Warp, lanes};
use super::{Cause, WARP_SIZE};

/// A GPU moves global memory in pieces of this many bytes.
const SECTOR_BYTES: u64 = 32;

impl Warp {
    /// Looks at an access that `strand` is about to make. `stored` has a store's value.
    #[inline(never)]
    pub fn watch(
        &self,
        access: Access,
        kind: Use,
        stored: Option<Slot>,
        strand: &Strand,
        block: &mut Block,
    ) -> Result<(), LaneFault> {
        let (mut addresses, mut count) = ([0; WARP_SIZE], 0);
        for lane in lanes(strand.mask) {
            let get = |slot| self.registers.get(strand.base, slot, lane);
            match access.resolve(get(access.base)).map_err(|cause| (lane, cause))? {
                (Region::Local, _) => {}
                (Region::Shared, _) if access.polls && kind != Use::Atomic => {}
                (Region::Shared, address) => {
                    let old = read(&block.shared, address, access.bytes);
                    let new = stored.map(|slot| get(slot) & u64::MAX >> (64 - 8 * access.bytes));
                    let bytes =
                        address as usize..(address as usize).saturating_add(access.bytes.into());
                    let who = ((self.first_thread + lane) as u32, strand.next);
                    if let Some(earlier) = block.races.touch(bytes, who, kind, new != old) {
                        let source = block.program.source(earlier.operation);
                        let other = block.launch.thread_index(earlier.thread as usize);
                        let whereabouts = format!("`{}` on line {}", source.text, source.line);
                        return Err((lane, Cause::Race { address, other, whereabouts }));
                    }
                }
                (_, address) => (addresses[count], count) = (address, count + 1),
            }
        }
        if count > 0 && access.is_first {
            let addresses = &mut addresses[..count];
            addresses.sort_unstable();
            let distinct =
                |unit: u64| addresses.chunk_by(|a, b| a / unit == b / unit).count() as u64;
            block.statistics.global_requests += 1;
            block.statistics.global_sectors += distinct(SECTOR_BYTES);
            block.statistics.fewest_sectors +=
                (distinct(1) * u64::from(access.alignment)).div_ceil(SECTOR_BYTES);
        }
        Ok(())
    }
}
