//! Buffers. Each is an allocation that its context's devices share with the host.

use super::constants::*;
use super::context::Context;
use super::objects::{Handle, Object, State};
use super::platform::ALIGNMENT;
use super::pointers::{Answer, Bytes, In, Out};
use super::{Result, Status, create, require, status};
use crate::device::{Port, Way};

const DEVICE_ACCESS: u64 = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: u64 = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const ORIGIN: u64 = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

type Destructor = extern "C" fn(Handle, usize);

/// A part of a buffer that the host has mapped.
#[derive(Clone, Copy)]
pub(super) struct Mapping {
    pub pointer: Bytes,
    pub offset: usize,
    pub size: usize,
    pub writes: bool,
}

pub(super) struct Buffer {
    pub context: Handle,
    pub flags: u64,
    pub size: usize,
    pub bytes: Bytes,
    /// The program's own memory, which is brought up to date where it is mapped.
    pub host: Bytes,
    pub mappings: Vec<Mapping>,
    /// For a sub-buffer, its parent and its offset there.
    parent: Option<(Handle, usize)>,
    port: Port,
    destructors: Vec<(Destructor, usize)>,
}

impl Object for Buffer {
    const INVALID: Status = CL_INVALID_MEM_OBJECT;

    fn end(&mut self, own: Handle, state: &mut State) {
        let (address, destructors) =
            (self.bytes.address() as u64, std::mem::take(&mut self.destructors));
        if self.parent.is_none() {
            _ = self.port.call(move |device| device.release(address));
        }
        state.due.push(Box::new(move || {
            destructors.into_iter().rev().for_each(|(destructor, datum)| destructor(own, datum))
        }));
    }
}

fn check_flags(flags: u64) -> Result {
    let is_one = |group: u64| (flags & group).count_ones() <= 1;
    let is_sound = is_one(DEVICE_ACCESS)
        && is_one(HOST_ACCESS)
        && (flags & CL_MEM_USE_HOST_PTR == 0 || is_one(ORIGIN));
    require(is_sound && flags & !(DEVICE_ACCESS | HOST_ACCESS | ORIGIN) == 0, CL_INVALID_VALUE)
}

pub(super) extern "C" fn create_buffer(
    context: Handle,
    flags: u64,
    size: usize,
    given: Bytes,
    error: Out<Status>,
) -> Handle {
    create(error, |state| {
        let home = state.get::<Context>(context)?.home.clone();
        check_flags(flags)?;
        require(size > 0 && size as u64 <= home.largest_allocation(), CL_INVALID_BUFFER_SIZE)?;
        let has_contents = given != Bytes::NULL;
        require(
            has_contents == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0),
            CL_INVALID_HOST_PTR,
        )?;
        let address = home.port.call(move |device| {
            let address = device.allocate(size as u64, true);
            address
                .iter()
                .filter(|_| has_contents)
                .for_each(|_| device.copied(Way::ToDevice, size as u64));
            Ok(address)
        });
        let bytes =
            Bytes::of_device(address.ok().flatten().ok_or(CL_MEM_OBJECT_ALLOCATION_FAILURE)?);
        if has_contents {
            bytes.copy_from(given, size);
        }
        let flags = if flags == 0 { CL_MEM_READ_WRITE } else { flags };
        let (host, (mappings, parent, destructors)) = (
            if flags & CL_MEM_USE_HOST_PTR != 0 { given } else { Bytes::NULL },
            Default::default(),
        );
        Ok(state.add(
            Buffer {
                context,
                flags,
                size,
                bytes,
                host,
                mappings,
                parent,
                port: home.port,
                destructors,
            },
            vec![context],
        ))
    })
}

pub(super) extern "C" fn create_sub_buffer(
    handle: Handle,
    mut flags: u64,
    kind: u32,
    region: In<usize>,
    error: Out<Status>,
) -> Handle {
    create(error, |state| {
        let whole = state.get::<Buffer>(handle)?;
        require(whole.parent.is_none(), CL_INVALID_MEM_OBJECT).and(check_flags(flags))?;
        let &[offset, size] = &region.take(2)[..] else { return Err(CL_INVALID_VALUE) };
        require(kind == CL_BUFFER_CREATE_TYPE_REGION && flags & ORIGIN == 0, CL_INVALID_VALUE)?;
        // It may narrow what its parent allows, and else inherits that.
        for (group, widest, narrowest) in
            [(DEVICE_ACCESS, CL_MEM_READ_WRITE, 0), (HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)]
        {
            let (own, inherited) = (flags & group, whole.flags & group);
            require(
                [0, inherited, narrowest].contains(&own) || [0, widest].contains(&inherited),
                CL_INVALID_VALUE,
            )?;
            flags |= if own == 0 { inherited } else { 0 };
        }
        require(size > 0, CL_INVALID_BUFFER_SIZE)?;
        require(offset.checked_add(size).is_some_and(|end| end <= whole.size), CL_INVALID_VALUE)?;
        require(offset.is_multiple_of(ALIGNMENT), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
        let part = Buffer {
            flags: flags | whole.flags & ORIGIN,
            size,
            bytes: whole.bytes.at(offset),
            host: if whole.host == Bytes::NULL { Bytes::NULL } else { whole.host.at(offset) },
            mappings: Vec::new(),
            parent: Some((handle, offset)),
            port: whole.port.clone(),
            destructors: Vec::new(),
            ..*whole
        };
        Ok(state.add(part, vec![handle]))
    })
}

pub(super) extern "C" fn set_destructor(
    handle: Handle,
    destructor: Option<Destructor>,
    datum: usize,
) -> Status {
    status(|state| {
        state.get::<Buffer>(handle)?.destructors.push((destructor.ok_or(CL_INVALID_VALUE)?, datum));
        Ok(())
    })
}

pub(super) extern "C" fn info(
    handle: Handle,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|state| {
        let (references, buffer) = (state.references(handle), state.get::<Buffer>(handle)?);
        let answer: Answer = match name {
            CL_MEM_TYPE => CL_MEM_OBJECT_BUFFER.into(),
            CL_MEM_FLAGS => buffer.flags.into(),
            CL_MEM_SIZE => buffer.size.into(),
            CL_MEM_HOST_PTR => buffer.host.address().into(),
            CL_MEM_MAP_COUNT => (buffer.mappings.len() as u32).into(),
            CL_MEM_REFERENCE_COUNT => references.into(),
            CL_MEM_CONTEXT => buffer.context.into(),
            CL_MEM_ASSOCIATED_MEMOBJECT => buffer.parent.unwrap_or_default().0.into(),
            CL_MEM_OFFSET => buffer.parent.unwrap_or_default().1.into(),
            _ => return Err(CL_INVALID_VALUE),
        };
        value.answer(room, size, answer)
    })
}

/// No device has images.
pub(super) extern "C" fn image_formats(
    context: Handle,
    _: u64,
    _: u32,
    _: u32,
    _: usize,
    count: Out<u32>,
) -> Status {
    status(|state| state.get::<Context>(context).map(|_| count.set(0)))
}
