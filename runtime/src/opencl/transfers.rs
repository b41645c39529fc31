//! The commands that move bytes. Each copies a box, which may be a single row.

use super::constants::*;
use super::context::Queue;
use super::event::{Events, Order};
use super::memory::{Buffer, Mapping};
use super::objects::{Handle, State};
use super::pointers::{Bytes, In, Out};
use super::{Result, Status, create, require, status};
use crate::Error;
use crate::device::{Port, Way};

const FORBIDS_READING: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
const FORBIDS_WRITING: u64 = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;

/// Bytes, rows and slices.
type Region = [usize; 3];

/// Where a box lies: its first byte's offset, and the steps from row to row and slice to slice.
#[derive(Clone, Copy)]
struct Place {
    offset: usize,
    pitches: [usize; 2],
}

enum Side {
    Host(Bytes),
    Buffer(Handle),
}

impl Place {
    fn row(offset: usize) -> Place {
        Place { offset, pitches: [0; 2] }
    }

    fn new(
        origin: In<usize>,
        [width, height, _]: Region,
        [row, slice]: [usize; 2],
    ) -> Result<Place> {
        let place = || {
            let row = if row == 0 { width } else { row };
            let least = row.checked_mul(height)?;
            let slice = if slice == 0 { least } else { slice };
            let &[x, y, z] = &origin.take(3)[..] else { return None };
            let offset = z.checked_mul(slice)?.checked_add(y.checked_mul(row)?)?.checked_add(x)?;
            (row >= width && slice >= least).then_some(Place { offset, pitches: [row, slice] })
        };
        place().ok_or(CL_INVALID_VALUE)
    }

    fn end(self, [width, height, depth]: Region) -> Option<usize> {
        let last_row = (height - 1)
            .checked_mul(self.pitches[0])?
            .checked_add((depth - 1).checked_mul(self.pitches[1])?)?;
        last_row.checked_add(self.offset)?.checked_add(width)
    }

    /// The offset of each row.
    fn rows(self, [_, height, depth]: Region) -> impl Iterator<Item = usize> {
        (0..depth).flat_map(move |z| {
            (0..height).map(move |y| self.offset + y * self.pitches[0] + z * self.pitches[1])
        })
    }
}

fn region(given: In<usize>) -> Result<Region> {
    given.take(3).try_into().or(Err(CL_INVALID_VALUE))
}

fn count(port: &Port, way: Way, bytes: usize) -> std::result::Result<(), Error> {
    port.call(move |device| {
        device.copied(way, bytes as u64);
        Ok(())
    })
}

impl State {
    /// A buffer that `queue` can use, and that has none of the `forbidden` flags.
    fn buffer_for(&mut self, queue: Handle, handle: Handle, forbidden: u64) -> Result<&mut Buffer> {
        let context = self.get::<Queue>(queue)?.context;
        let buffer = self.get::<Buffer>(handle)?;
        require(buffer.context == context, CL_INVALID_CONTEXT)?;
        require(buffer.flags & forbidden == 0, CL_INVALID_OPERATION).map(|()| buffer)
    }

    fn locate(
        &mut self,
        order: &mut Order,
        (side, place): (Side, Place),
        region: Region,
        forbidden: u64,
    ) -> Result<Bytes> {
        let (bytes, size) = match side {
            Side::Host(bytes) => (bytes, usize::MAX),
            Side::Buffer(handle) => self
                .buffer_for(order.queue, *order.holds.push_mut(handle), forbidden)
                .map(|it| (it.bytes, it.size))?,
        };
        require(
            bytes != Bytes::NULL
                && !region.contains(&0)
                && place.end(region).is_some_and(|end| end <= size),
            CL_INVALID_VALUE,
        )
        .map(|()| bytes)
    }

    fn transfer(
        &mut self,
        mut order: Order,
        to: (Side, Place),
        from: (Side, Place),
        region: Region,
        events: Events,
    ) -> Result {
        let (to_place, from_place) = (to.1, from.1);
        let (way, forbidden) = match (&to.0, &from.0) {
            (Side::Host(_), _) => (Way::ToHost, FORBIDS_READING),
            (_, Side::Host(_)) => (Way::ToDevice, FORBIDS_WRITING),
            _ => (Way::OnDevice, 0),
        };
        let (to, from) = (
            self.locate(&mut order, to, region, forbidden)?,
            self.locate(&mut order, from, region, forbidden)?,
        );
        if matches!(way, Way::OnDevice) {
            let mut starts = Vec::from_iter(to_place.rows(region).map(|it| to.at(it).address()));
            starts.extend(from_place.rows(region).map(|it| from.at(it).address()));
            starts.sort_unstable();
            require(
                starts.windows(2).all(|pair| pair[1] - pair[0] >= region[0]),
                CL_MEM_COPY_OVERLAP,
            )?;
        }
        self.enqueue(order, events, move |port| {
            to_place
                .rows(region)
                .zip(from_place.rows(region))
                .for_each(|(x, y)| to.at(x).copy_from(from.at(y), region[0]));
            count(port, way, region.iter().product())
        })
    }
}

fn order(queue: Handle, kind: u32, blocks: u32) -> Order {
    Order { queue, kind, blocks: blocks != 0, holds: Vec::new() }
}

/// Reads a buffer, or with `WRITES` writes it.
pub(super) extern "C" fn read_or_write<const WRITES: bool>(
    queue: Handle,
    buffer: Handle,
    blocks: u32,
    offset: usize,
    size: usize,
    host: Bytes,
    count: u32,
    list: In<Handle>,
    event: Out<Handle>,
) -> Status {
    let (own, other) =
        ((Side::Buffer(buffer), Place::row(offset)), (Side::Host(host), Place::row(0)));
    let (kind, to, from) = if WRITES {
        (CL_COMMAND_WRITE_BUFFER, own, other)
    } else {
        (CL_COMMAND_READ_BUFFER, other, own)
    };
    status(|state| {
        state.transfer(
            order(queue, kind, blocks),
            to,
            from,
            [size, 1, 1],
            Events(count, list, event),
        )
    })
}

pub(super) extern "C" fn read_or_write_box<const WRITES: bool>(
    queue: Handle,
    buffer: Handle,
    blocks: u32,
    origin: In<usize>,
    host_origin: In<usize>,
    sizes: In<usize>,
    row: usize,
    slice: usize,
    host_row: usize,
    host_slice: usize,
    host: Bytes,
    count: u32,
    list: In<Handle>,
    event: Out<Handle>,
) -> Status {
    status(|state| {
        let region = region(sizes)?;
        let own = (Side::Buffer(buffer), Place::new(origin, region, [row, slice])?);
        let other = (Side::Host(host), Place::new(host_origin, region, [host_row, host_slice])?);
        let (kind, to, from) = if WRITES {
            (CL_COMMAND_WRITE_BUFFER_RECT, own, other)
        } else {
            (CL_COMMAND_READ_BUFFER_RECT, other, own)
        };
        state.transfer(order(queue, kind, blocks), to, from, region, Events(count, list, event))
    })
}

pub(super) extern "C" fn copy(
    queue: Handle,
    from: Handle,
    to: Handle,
    from_offset: usize,
    to_offset: usize,
    size: usize,
    count: u32,
    list: In<Handle>,
    event: Out<Handle>,
) -> Status {
    let (to, from) =
        ((Side::Buffer(to), Place::row(to_offset)), (Side::Buffer(from), Place::row(from_offset)));
    status(|state| {
        state.transfer(
            order(queue, CL_COMMAND_COPY_BUFFER, 0),
            to,
            from,
            [size, 1, 1],
            Events(count, list, event),
        )
    })
}

pub(super) extern "C" fn copy_box(
    queue: Handle,
    from: Handle,
    to: Handle,
    from_origin: In<usize>,
    to_origin: In<usize>,
    sizes: In<usize>,
    from_row: usize,
    from_slice: usize,
    to_row: usize,
    to_slice: usize,
    count: u32,
    list: In<Handle>,
    event: Out<Handle>,
) -> Status {
    status(|state| {
        let region = region(sizes)?;
        let to = (Side::Buffer(to), Place::new(to_origin, region, [to_row, to_slice])?);
        let from = (Side::Buffer(from), Place::new(from_origin, region, [from_row, from_slice])?);
        state.transfer(
            order(queue, CL_COMMAND_COPY_BUFFER_RECT, 0),
            to,
            from,
            region,
            Events(count, list, event),
        )
    })
}

pub(super) extern "C" fn fill(
    queue: Handle,
    buffer: Handle,
    pattern: In<u8>,
    each: usize,
    offset: usize,
    size: usize,
    waits: u32,
    list: In<Handle>,
    event: Out<Handle>,
) -> Status {
    status(|state| {
        let mut order = order(queue, CL_COMMAND_FILL_BUFFER, 0);
        let start = state
            .locate(&mut order, (Side::Buffer(buffer), Place::row(offset)), [size, 1, 1], 0)?
            .at(offset);
        require(
            !pattern.is_null()
                && each.is_power_of_two()
                && each <= 128
                && (offset | size).is_multiple_of(each),
            CL_INVALID_VALUE,
        )?;
        let page = pattern.take(each).repeat(4096 / each);
        state.enqueue(order, Events(waits, list, event), move |port| {
            (0..size)
                .step_by(page.len())
                .for_each(|at| start.at(at).write(&page[..page.len().min(size - at)]));
            count(port, Way::OnDevice, size)
        })
    })
}

pub(super) extern "C" fn map(
    queue: Handle,
    handle: Handle,
    blocks: u32,
    flags: u64,
    offset: usize,
    size: usize,
    waits: u32,
    list: In<Handle>,
    event: Out<Handle>,
    error: Out<Status>,
) -> usize {
    create(error, |state| {
        let (reads, writes) = (flags & CL_MAP_READ != 0, flags & !CL_MAP_READ != 0);
        require(flags <= CL_MAP_WRITE_INVALIDATE_REGION, CL_INVALID_VALUE)?;
        let forbidden =
            if reads { FORBIDS_READING } else { 0 } | if writes { FORBIDS_WRITING } else { 0 };
        let mut order = order(queue, CL_COMMAND_MAP_BUFFER, blocks);
        let own = state
            .locate(
                &mut order,
                (Side::Buffer(handle), Place::row(offset)),
                [size, 1, 1],
                forbidden,
            )?
            .at(offset);
        let pointer = Some(state.get::<Buffer>(handle)?.host)
            .filter(|&it| it != Bytes::NULL)
            .map_or(own, |it| it.at(offset));
        state.enqueue(order, Events(waits, list, event), move |port| {
            if pointer == own || flags == CL_MAP_WRITE_INVALIDATE_REGION {
                return Ok(());
            }
            pointer.copy_from(own, size);
            count(port, Way::ToHost, size)
        })?;
        state.get::<Buffer>(handle)?.mappings.push(Mapping {
            pointer,
            offset,
            size,
            writes: writes || !reads,
        });
        Ok(pointer.address())
    })
}

pub(super) extern "C" fn unmap(
    queue: Handle,
    handle: Handle,
    pointer: Bytes,
    waits: u32,
    list: In<Handle>,
    event: Out<Handle>,
) -> Status {
    status(|state| {
        let buffer = state.buffer_for(queue, handle, 0)?;
        let index =
            buffer.mappings.iter().position(|it| it.pointer == pointer).ok_or(CL_INVALID_VALUE)?;
        let Mapping { offset, size, writes, .. } = buffer.mappings[index];
        let (own, order) = (
            buffer.bytes.at(offset),
            Order { holds: vec![handle], ..order(queue, CL_COMMAND_UNMAP_MEM_OBJECT, 0) },
        );
        state.enqueue(order, Events(waits, list, event), move |port| {
            if pointer == own || !writes {
                return Ok(());
            }
            own.copy_from(pointer, size);
            count(port, Way::ToDevice, size)
        })?;
        state.get::<Buffer>(handle).map(|it| _ = it.mappings.remove(index))
    })
}

/// Every device of a context sees its buffers where they are.
pub(super) extern "C" fn migrate(
    queue: Handle,
    count: u32,
    buffers: In<Handle>,
    flags: u64,
    waits: u32,
    list: In<Handle>,
    event: Out<Handle>,
) -> Status {
    status(|state| {
        let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
        let buffers = buffers
            .list(count)
            .filter(|it| !it.is_empty() && flags & !known == 0)
            .ok_or(CL_INVALID_VALUE)?;
        buffers.iter().try_for_each(|&it| state.buffer_for(queue, it, 0).map(drop))?;
        state.enqueue(
            order(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS, 0),
            Events(waits, list, event),
            |_| Ok(()),
        )
    })
}
