//! Contexts and command queues.

use super::constants::*;
use super::objects::{Handle, Object, State};
use super::platform::{Device, QUEUE_PROPERTIES};
use super::pointers::{Answer, In, Out};
use super::{Result, Status, create, require, status};

pub(super) struct Context {
    pub devices: Vec<Handle>,
    /// The device that holds its buffers. This processor can reach any other's memory.
    pub home: Device,
    /// As they were given, with the 0 that ends them.
    properties: Vec<usize>,
}

impl Object for Context {
    const INVALID: Status = CL_INVALID_CONTEXT;
}

#[derive(Clone, Copy)]
pub(super) struct Queue {
    pub context: Handle,
    pub device: Handle,
    pub properties: u64,
}

impl Object for Queue {
    const INVALID: Status = CL_INVALID_COMMAND_QUEUE;
}

impl State {
    fn add_context(
        &mut self,
        properties: In<usize>,
        given: Vec<Handle>,
        [callback, datum]: [usize; 2],
    ) -> Result<Handle> {
        require(callback != 0 || datum == 0, CL_INVALID_VALUE)?;
        let pairs = properties.properties();
        for (index, &[name, value]) in pairs.iter().enumerate() {
            require(pairs[..index].iter().all(|it| it[0] != name), CL_INVALID_PROPERTY)?;
            match name {
                CL_CONTEXT_PLATFORM => self.check_platform(value)?,
                CL_CONTEXT_INTEROP_USER_SYNC => require(value <= 1, CL_INVALID_PROPERTY)?,
                _ => return Err(CL_INVALID_PROPERTY),
            }
        }
        let (mut devices, mut all) = (Vec::new(), Vec::new());
        for handle in given {
            all.push(self.get::<Device>(handle)?.clone());
            devices.extend(Some(handle).filter(|it| !devices.contains(it)));
        }
        let home = all.into_iter().min_by_key(|it| it.facts.is_cpu).ok_or(CL_INVALID_VALUE)?;
        let properties =
            pairs.into_iter().flatten().chain((!properties.is_null()).then_some(0)).collect();
        Ok(self.add(Context { devices, home, properties }, Vec::new()))
    }

    fn add_queue(&mut self, context: Handle, device: Handle, properties: u64) -> Result<Handle> {
        require(self.get::<Context>(context)?.devices.contains(&device), CL_INVALID_DEVICE)?;
        require(properties & !QUEUE_PROPERTIES == 0, CL_INVALID_VALUE)?;
        Ok(self.add(Queue { context, device, properties }, vec![context]))
    }
}

pub(super) extern "C" fn create_context(
    properties: In<usize>,
    count: u32,
    devices: In<Handle>,
    callback: usize,
    datum: usize,
    error: Out<Status>,
) -> Handle {
    create(error, |state| {
        state.add_context(properties, devices.take(count as usize), [callback, datum])
    })
}

pub(super) extern "C" fn create_context_from_type(
    properties: In<usize>,
    kind: u64,
    callback: usize,
    datum: usize,
    error: Out<Status>,
) -> Handle {
    create(error, |state| {
        state
            .devices_of_type(kind)
            .and_then(|devices| state.add_context(properties, devices, [callback, datum]))
    })
}

pub(super) extern "C" fn context_info(
    handle: Handle,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|state| {
        let (references, context) = (state.references(handle), state.get::<Context>(handle)?);
        let answer: Answer = match name {
            CL_CONTEXT_REFERENCE_COUNT => references.into(),
            CL_CONTEXT_NUM_DEVICES => (context.devices.len() as u32).into(),
            CL_CONTEXT_DEVICES => context.devices[..].into(),
            CL_CONTEXT_PROPERTIES => context.properties[..].into(),
            _ => return Err(CL_INVALID_VALUE),
        };
        value.answer(room, size, answer)
    })
}

pub(super) extern "C" fn create_queue(
    context: Handle,
    device: Handle,
    properties: u64,
    error: Out<Status>,
) -> Handle {
    create(error, |state| state.add_queue(context, device, properties))
}

/// This is OpenCL 2.0's, but today's headers lead programs to it whatever they need.
pub(super) extern "C" fn create_queue_with_properties(
    context: Handle,
    device: Handle,
    properties: In<usize>,
    error: Out<Status>,
) -> Handle {
    create(error, |state| match properties.properties()[..] {
        [] => state.add_queue(context, device, 0),
        [[name, bits]] if name == CL_QUEUE_PROPERTIES as usize => {
            state.add_queue(context, device, bits as u64)
        }
        _ => Err(CL_INVALID_VALUE),
    })
}

pub(super) extern "C" fn queue_info(
    handle: Handle,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|state| {
        let queue = *state.get::<Queue>(handle)?;
        let answer: Answer = match name {
            CL_QUEUE_CONTEXT => queue.context.into(),
            CL_QUEUE_DEVICE => queue.device.into(),
            CL_QUEUE_REFERENCE_COUNT => state.references(handle).into(),
            CL_QUEUE_PROPERTIES => queue.properties.into(),
            _ => return Err(CL_INVALID_VALUE),
        };
        value.answer(room, size, answer)
    })
}
