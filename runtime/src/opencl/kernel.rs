//! Kernel objects, their arguments, and their launches.

use trilane_sim::ptx::Launch;

use super::builds::{Parameter, Signature};
use super::constants::*;
use super::context::Queue;
use super::event::{Events, Order};
use super::memory::Buffer;
use super::objects::{Handle, Object, State};
use super::platform::{ALIGNMENT, Device, LOCAL_BYTES, MOST_WORK_ITEM_SIZES, MOST_WORK_ITEMS};
use super::pointers::{Answer, Bytes, In, Out};
use super::program::Program;
use super::{Result, Status, create, driver, require, status};
use crate::clang::opencl::WORK_DIMENSIONS;

/// SPIR's numbers for address spaces; those between are for buffers.
const PRIVATE: u32 = 0;
const CONSTANT: u32 = 2;
const LOCAL: u32 = 3;

/// The size of a group that the program leaves to us. Smaller ones spread better over threads.
const USUAL_WORK_ITEMS: usize = 256;
const MOST_GROUPS: [usize; 3] = [i32::MAX as usize, 65535, 65535];

#[derive(Clone)]
enum Argument {
    Value(Vec<u8>),
    /// It may be null.
    Buffer(Handle),
    Local(usize),
}

pub(super) struct Kernel {
    program: Handle,
    context: Handle,
    /// Its place among its program's.
    index: usize,
    signature: Signature,
    arguments: Vec<Option<Argument>>,
}

impl Object for Kernel {
    const INVALID: Status = CL_INVALID_KERNEL;

    fn end(&mut self, _: Handle, state: &mut State) {
        state.get::<Program>(self.program).into_iter().for_each(|it| it.kernels -= 1);
    }
}

impl Kernel {
    fn local_bytes(&self) -> u64 {
        let size = |it: &Argument| if let &Argument::Local(bytes) = it { bytes as u64 } else { 0 };
        self.arguments
            .iter()
            .flatten()
            .map(size)
            .fold(self.signature.local_bytes, u64::saturating_add)
    }
}

impl State {
    fn signatures(&mut self, program: Handle) -> Result<&[Signature]> {
        self.get::<Program>(program)?.signatures.as_deref().ok_or(CL_INVALID_PROGRAM_EXECUTABLE)
    }

    fn add_kernel(&mut self, handle: Handle, index: usize) -> Result<Handle> {
        let signature = self.signatures(handle)?[index].clone();
        let (arguments, program) =
            (vec![None; signature.parameters.len()], self.get::<Program>(handle)?);
        program.kernels += 1;
        let kernel =
            Kernel { program: handle, context: program.context, index, signature, arguments };
        Ok(self.add(kernel, vec![handle]))
    }

    fn launch(&mut self, mut order: Order, handle: Handle, range: Range, events: Events) -> Result {
        let Queue { context, device, .. } = *self.get(order.queue)?;
        let lanes = self.get::<Device>(device)?.facts.lanes as usize;
        let kernel = self.get::<Kernel>(handle)?;
        let (program, index, given) = (kernel.program, kernel.index, kernel.arguments.clone());
        require(kernel.context == context, CL_INVALID_CONTEXT)?;
        let mut shape = range.shape(kernel.signature.required_size, lanes)?;
        require(kernel.local_bytes() <= LOCAL_BYTES, CL_OUT_OF_RESOURCES)?;
        require(
            self.get::<Program>(program)?.devices.contains(&device),
            CL_INVALID_PROGRAM_EXECUTABLE,
        )?;

        let mut arguments = Vec::new();
        for argument in given {
            arguments.push(match argument.ok_or(CL_INVALID_KERNEL_ARGS)? {
                Argument::Value(bytes) => bytes,
                Argument::Buffer(0) => vec![0; 8],
                Argument::Buffer(buffer) => {
                    (self.get::<Buffer>(*order.holds.push_mut(buffer))?.bytes.address() as u64)
                        .to_le_bytes()
                        .into()
                }
                Argument::Local(bytes) => {
                    let offset = shape.shared_bytes.next_multiple_of(ALIGNMENT as u32);
                    shape.shared_bytes = offset + bytes as u32;
                    u64::from(offset).to_le_bytes().into()
                }
            });
        }
        let code = self
            .code(program, device, range.offset != [0; 3])
            .map_err(driver::complain)
            .or(Err(CL_OUT_OF_RESOURCES))?;
        self.enqueue(order, events, move |port| {
            for (name, address) in &code.variables {
                let (dimensions, offsets) = (
                    range.dimensions.to_le_bytes(),
                    range.offset.map(|it| (it as u64).to_le_bytes()),
                );
                Bytes::of_device(*address).write(if name == WORK_DIMENSIONS {
                    &dimensions
                } else {
                    offsets.as_flattened()
                });
            }
            crate::native::flush();
            port.call(move |device| device.launch(&code.kernels[index], &shape, arguments))
        })
    }
}

/// The work-items of a launch.
#[derive(Clone, Copy)]
struct Range {
    dimensions: u32,
    offset: [usize; 3],
    global: [usize; 3],
    local: Option<[usize; 3]>,
}

impl Range {
    fn shape(&self, required: Option<[usize; 3]>, lanes: usize) -> Result<Launch> {
        require(!self.global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE)?;
        require(
            (0..3).all(|axis| self.offset[axis].checked_add(self.global[axis]).is_some()),
            CL_INVALID_GLOBAL_OFFSET,
        )?;
        let given = self.local.or(required);
        require(required.is_none() || required == given, CL_INVALID_WORK_GROUP_SIZE)?;
        let mut room = USUAL_WORK_ITEMS;
        // Along x, a size that fills whole vectors is better than a larger one.
        let choose = |axis: usize| {
            let divisors = (1..=room.min(MOST_WORK_ITEM_SIZES[axis]))
                .filter(|it| self.global[axis].is_multiple_of(*it));
            let size =
                divisors.max_by_key(|&it| (axis == 0 && it.is_multiple_of(lanes), it)).unwrap_or(1);
            room /= size;
            size
        };
        let local = given.unwrap_or_else(|| std::array::from_fn(choose));
        let divides =
            (0..3).all(|axis| local[axis] != 0 && self.global[axis].is_multiple_of(local[axis]));
        require(
            (0..3).all(|axis| local[axis] <= MOST_WORK_ITEM_SIZES[axis]),
            CL_INVALID_WORK_ITEM_SIZE,
        )?;
        require(
            divides && local.iter().product::<usize>() <= MOST_WORK_ITEMS,
            CL_INVALID_WORK_GROUP_SIZE,
        )?;
        let groups: [usize; 3] = std::array::from_fn(|axis| self.global[axis] / local[axis]);
        let fits = (0..3).all(|axis| groups[axis] <= MOST_GROUPS[axis])
            && groups.iter().product::<usize>() <= MOST_GROUPS[0];
        require(fits, CL_OUT_OF_RESOURCES)
            .map(|()| Launch::new(groups.map(|it| it as u32), local.map(|it| it as u32)))
    }
}

pub(super) extern "C" fn create_kernel(
    program: Handle,
    name: In<u8>,
    error: Out<Status>,
) -> Handle {
    create(error, |state| {
        let (signatures, name) =
            (state.signatures(program)?, name.text(0).ok_or(CL_INVALID_VALUE)?);
        let index =
            signatures.iter().position(|it| it.name == name).ok_or(CL_INVALID_KERNEL_NAME)?;
        state.add_kernel(program, index)
    })
}

pub(super) extern "C" fn create_all(
    program: Handle,
    room: u32,
    kernels: Out<Handle>,
    count: Out<u32>,
) -> Status {
    status(|state| {
        let all = state.signatures(program)?.len();
        if !kernels.is_null() {
            require(room as usize >= all, CL_INVALID_VALUE)?;
            kernels.fill(
                &(0..all)
                    .map(|index| state.add_kernel(program, index))
                    .collect::<Result<Vec<_>>>()?,
            );
        }
        count.set(all as u32);
        Ok(())
    })
}

pub(super) extern "C" fn set_argument(
    handle: Handle,
    index: u32,
    size: usize,
    value: In<u8>,
) -> Status {
    status(|state| {
        let &Parameter { space, bytes, .. } = state
            .get::<Kernel>(handle)?
            .signature
            .parameters
            .get(index as usize)
            .ok_or(CL_INVALID_ARG_INDEX)?;
        let argument = match space {
            LOCAL => require(value.is_null(), CL_INVALID_ARG_VALUE)
                .and(require(size > 0, CL_INVALID_ARG_SIZE))
                .map(|()| Argument::Local(size))?,
            _ if size != bytes => return Err(CL_INVALID_ARG_SIZE),
            PRIVATE => require(!value.is_null(), CL_INVALID_ARG_VALUE)
                .map(|()| Argument::Value(value.take(size)))?,
            _ => match value.take(size).try_into().map_or(0, Handle::from_ne_bytes) {
                0 => Argument::Buffer(0),
                buffer => state.get::<Buffer>(buffer).map(|_| Argument::Buffer(buffer))?,
            },
        };
        state.get::<Kernel>(handle).map(|it| it.arguments[index as usize] = Some(argument))
    })
}

pub(super) extern "C" fn enqueue_range(
    queue: Handle,
    kernel: Handle,
    dimensions: u32,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    count: u32,
    list: In<Handle>,
    event: Out<Handle>,
) -> Status {
    status(|state| {
        state
            .get::<Queue>(queue)
            .map(drop)
            .and(require((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION))?;
        let axes = |given: In<usize>, beyond| {
            let values = given.take(dimensions as usize);
            (!given.is_null())
                .then(|| std::array::from_fn(|axis| values.get(axis).copied().unwrap_or(beyond)))
        };
        let (offset, global) = (
            axes(offset, 0).unwrap_or_default(),
            axes(global, 1).ok_or(CL_INVALID_GLOBAL_WORK_SIZE)?,
        );
        let order =
            Order { queue, kind: CL_COMMAND_NDRANGE_KERNEL, blocks: false, holds: Vec::new() };
        state.launch(
            order,
            kernel,
            Range { dimensions, offset, global, local: axes(local, 1) },
            Events(count, list, event),
        )
    })
}

pub(super) extern "C" fn enqueue_task(
    queue: Handle,
    kernel: Handle,
    count: u32,
    list: In<Handle>,
    event: Out<Handle>,
) -> Status {
    let range = Range { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
    let order = Order { queue, kind: CL_COMMAND_TASK, blocks: false, holds: Vec::new() };
    status(|state| state.launch(order, kernel, range, Events(count, list, event)))
}

pub(super) extern "C" fn info(
    handle: Handle,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|state| {
        let (references, kernel) = (state.references(handle), state.get::<Kernel>(handle)?);
        let answer: Answer = match name {
            CL_KERNEL_FUNCTION_NAME => kernel.signature.name.as_str().into(),
            CL_KERNEL_NUM_ARGS => (kernel.arguments.len() as u32).into(),
            CL_KERNEL_REFERENCE_COUNT => references.into(),
            CL_KERNEL_CONTEXT => kernel.context.into(),
            CL_KERNEL_PROGRAM => kernel.program.into(),
            CL_KERNEL_ATTRIBUTES => kernel.signature.attributes.as_str().into(),
            _ => return Err(CL_INVALID_VALUE),
        };
        value.answer(room, size, answer)
    })
}

pub(super) extern "C" fn work_group_info(
    handle: Handle,
    device: Handle,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|state| {
        let program = state.get::<Kernel>(handle)?.program;
        let device = match state.get::<Program>(program)?.devices[..] {
            [only] if device == 0 => only,
            ref all => require(all.contains(&device), CL_INVALID_DEVICE).map(|()| device)?,
        };
        let (lanes, kernel) =
            (state.get::<Device>(device)?.facts.lanes as usize, state.get::<Kernel>(handle)?);
        let answer: Answer = match name {
            CL_KERNEL_WORK_GROUP_SIZE => MOST_WORK_ITEMS.into(),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
                kernel.signature.required_size.unwrap_or_default()[..].into()
            }
            CL_KERNEL_LOCAL_MEM_SIZE => kernel.local_bytes().into(),
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => lanes.into(),
            CL_KERNEL_PRIVATE_MEM_SIZE => 0_u64.into(),
            _ => return Err(CL_INVALID_VALUE),
        };
        value.answer(room, size, answer)
    })
}

pub(super) extern "C" fn argument_info(
    handle: Handle,
    index: u32,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|state| {
        let parameter = state
            .get::<Kernel>(handle)?
            .signature
            .parameters
            .get(index as usize)
            .ok_or(CL_INVALID_ARG_INDEX)?;
        let qualifiers = [
            ("const", CL_KERNEL_ARG_TYPE_CONST),
            ("restrict", CL_KERNEL_ARG_TYPE_RESTRICT),
            ("volatile", CL_KERNEL_ARG_TYPE_VOLATILE),
        ];
        let answer: Answer = match (name, parameter.space) {
            (CL_KERNEL_ARG_ADDRESS_QUALIFIER, PRIVATE) => CL_KERNEL_ARG_ADDRESS_PRIVATE.into(),
            (CL_KERNEL_ARG_ADDRESS_QUALIFIER, CONSTANT) => CL_KERNEL_ARG_ADDRESS_CONSTANT.into(),
            (CL_KERNEL_ARG_ADDRESS_QUALIFIER, LOCAL) => CL_KERNEL_ARG_ADDRESS_LOCAL.into(),
            (CL_KERNEL_ARG_ADDRESS_QUALIFIER, _) => CL_KERNEL_ARG_ADDRESS_GLOBAL.into(),
            (CL_KERNEL_ARG_ACCESS_QUALIFIER, _) => CL_KERNEL_ARG_ACCESS_NONE.into(),
            (CL_KERNEL_ARG_TYPE_NAME, _) => parameter.ty.as_str().into(),
            (CL_KERNEL_ARG_TYPE_QUALIFIER, _) => qualifiers
                .iter()
                .filter(|it| parameter.qualifiers.contains(it.0))
                .map(|it| it.1)
                .sum::<u64>()
                .into(),
            (CL_KERNEL_ARG_NAME, _) => parameter.name.as_str().into(),
            _ => return Err(CL_INVALID_VALUE),
        };
        value.answer(room, size, answer)
    })
}
