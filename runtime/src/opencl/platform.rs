//! The platform and its devices.

use super::constants::*;
use super::objects::{Handle, Object, State};
use super::pointers::{Answer, In, Out};
use super::{Result, Status, driver, require, status};
use crate::device::{Cores, Facts, Port};
use crate::{BuildOptions, Target};

pub(super) const MOST_WORK_ITEMS: usize = 1024;
pub(super) const MOST_WORK_ITEM_SIZES: [usize; 3] = [1024, 1024, 64];
pub(super) const LOCAL_BYTES: u64 = 48 << 10;
/// That of the largest type, `long16`.
pub(super) const ALIGNMENT: usize = 128;
pub(super) const QUEUE_PROPERTIES: u64 =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

const VERSION: &str = concat!("OpenCL 1.2 trilane ", env!("CARGO_PKG_VERSION"));
const EXTENSIONS: &str = "cl_khr_byte_addressable_store cl_khr_fp64 cl_khr_global_int32_base_atomics \
    cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics \
    cl_khr_int64_base_atomics cl_khr_int64_extended_atomics";
const FLOATS: u64 = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;

pub(super) struct Platform;

impl Object for Platform {
    const INVALID: Status = CL_INVALID_PLATFORM;
}

#[derive(Clone)]
pub(super) struct Device {
    pub port: Port,
    pub facts: Facts,
    kind: u64,
    /// The kinds that a program can ask for and get it.
    answers_to: u64,
}

impl Object for Device {
    const INVALID: Status = CL_INVALID_DEVICE;
}

impl Device {
    pub fn largest_allocation(&self) -> u64 {
        (self.facts.memory_bytes / 4).max(self.facts.memory_bytes.min(128 << 20))
    }
}

impl State {
    /// The Nyuzi, or whatever else the target is; and then this processor.
    fn start_devices(&mut self) -> Vec<Handle> {
        let with_facts =
            |port: Port| port.call(|device| Ok(device.facts())).map(|facts| (port, facts));
        let first = self
            .hosted
            .clone()
            .map_or_else(|| driver::start_nyuzi().and_then(with_facts), |it| Ok((it.0, it.1)));
        let mut all = Vec::from_iter(first.map_err(driver::complain).ok());
        // With x86 as the target, it stands in for whatever the program asks for.
        let is_alone = all.iter().any(|it| it.1.is_cpu);
        if !is_alone && Target::X86.check_host().is_ok() {
            let cores = Port::spawn(|serve| {
                serve(&mut Cores::new(BuildOptions::default()));
                Ok(())
            });
            all.extend(cores.and_then(with_facts).map_err(driver::complain).ok());
        }
        let add = |(index, (port, facts)): (usize, (Port, Facts))| {
            let kind = if facts.is_cpu { CL_DEVICE_TYPE_CPU } else { CL_DEVICE_TYPE_GPU };
            let answers_to = kind
                | if is_alone { CL_DEVICE_TYPE_GPU } else { 0 }
                | if index == 0 { CL_DEVICE_TYPE_DEFAULT } else { 0 };
            self.add(Device { port, facts, kind, answers_to }, Vec::new())
        };
        all.into_iter().enumerate().map(add).collect()
    }

    pub fn devices_of_type(&mut self, wanted: u64) -> Result<Vec<Handle>> {
        let known = CL_DEVICE_TYPE_CUSTOM * 2 - 1;
        require(
            wanted == CL_DEVICE_TYPE_ALL || wanted != 0 && wanted & !known == 0,
            CL_INVALID_DEVICE_TYPE,
        )?;
        let mut devices = self.devices.take().unwrap_or_else(|| self.start_devices());
        self.devices = Some(devices.clone());
        devices.retain(|&it| self.get::<Device>(it).is_ok_and(|it| it.answers_to & wanted != 0));
        require(!devices.is_empty(), CL_DEVICE_NOT_FOUND).map(|()| devices)
    }

    /// Null stands for the only one.
    pub fn check_platform(&self, platform: Handle) -> Result {
        require(platform == 0 || platform == self.platform, CL_INVALID_PLATFORM)
    }
}

fn check_room(room: u32, list: Out<Handle>, count: Out<u32>) -> Result {
    require(if list.is_null() { !count.is_null() } else { room > 0 }, CL_INVALID_VALUE)
}

pub(super) extern "C" fn platform_ids(room: u32, list: Out<Handle>, count: Out<u32>) -> Status {
    status(|state| {
        check_room(room, list, count).map(|()| list.give_list(room, count, &[state.platform]))
    })
}

pub(super) extern "C" fn platform_info(
    platform: Handle,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|state| {
        state.check_platform(platform)?;
        let text = match name {
            CL_PLATFORM_PROFILE => "FULL_PROFILE",
            CL_PLATFORM_VERSION => VERSION,
            CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => "trilane",
            CL_PLATFORM_EXTENSIONS => "cl_khr_icd",
            CL_PLATFORM_ICD_SUFFIX_KHR => "TRILANE",
            _ => return Err(CL_INVALID_VALUE),
        };
        value.answer(room, size, text.into())
    })
}

pub(super) extern "C" fn device_ids(
    platform: Handle,
    kind: u64,
    room: u32,
    list: Out<Handle>,
    count: Out<u32>,
) -> Status {
    status(|state| {
        state.check_platform(platform).and(check_room(room, list, count))?;
        count.set(0);
        state.devices_of_type(kind).map(|devices| list.give_list(room, count, &devices))
    })
}

pub(super) extern "C" fn device_info(
    device: Handle,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Status {
    status(|state| {
        let platform = state.platform;
        value.answer(room, size, describe(state.get(device)?, platform, name)?)
    })
}

fn describe(device: &Device, platform: Handle, name: u32) -> Result<Answer> {
    let facts = &device.facts;
    Ok(match name {
        CL_DEVICE_TYPE => device.kind.into(),
        CL_DEVICE_PLATFORM => platform.into(),
        CL_DEVICE_NAME => facts.name.as_str().into(),
        CL_DEVICE_VENDOR => "trilane".into(),
        CL_DEVICE_VERSION => VERSION.into(),
        CL_DRIVER_VERSION => env!("CARGO_PKG_VERSION").into(),
        CL_DEVICE_OPENCL_C_VERSION => "OpenCL C 1.2 ".into(),
        CL_DEVICE_PROFILE => "FULL_PROFILE".into(),
        CL_DEVICE_EXTENSIONS => EXTENSIONS.into(),
        CL_DEVICE_BUILT_IN_KERNELS => "".into(),
        CL_DEVICE_MAX_COMPUTE_UNITS => facts.cores.into(),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => facts.clock_mhz.into(),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => {
            (1000_u32.div_ceil(facts.clock_mhz) as usize).into()
        }
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3_u32.into(),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => MOST_WORK_ITEMS.into(),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => MOST_WORK_ITEM_SIZES[..].into(),
        // Work-items fill the lanes, so a kernel gains nothing by vectors of its own.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_REFERENCE_COUNT => 1_u32.into(),
        CL_DEVICE_ADDRESS_BITS
        | CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE
        | CL_DEVICE_MAX_CONSTANT_ARGS => 64_u32.into(),
        CL_DEVICE_GLOBAL_MEM_SIZE => facts.memory_bytes.into(),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => device.largest_allocation().into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE.into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => facts.cache_bytes.into(),
        CL_DEVICE_LOCAL_MEM_TYPE => CL_GLOBAL.into(),
        CL_DEVICE_LOCAL_MEM_SIZE => LOCAL_BYTES.into(),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => (64_u64 << 10).into(),
        CL_DEVICE_MAX_PARAMETER_SIZE => 1024_usize.into(),
        CL_DEVICE_PRINTF_BUFFER_SIZE => (1_usize << 20).into(),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => (8 * ALIGNMENT as u32).into(),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => (ALIGNMENT as u32).into(),
        CL_DEVICE_SINGLE_FP_CONFIG => (FLOATS | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT).into(),
        CL_DEVICE_DOUBLE_FP_CONFIG => (FLOATS | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF).into(),
        CL_DEVICE_EXECUTION_CAPABILITIES => CL_EXEC_KERNEL.into(),
        CL_DEVICE_QUEUE_PROPERTIES => QUEUE_PROPERTIES.into(),
        CL_DEVICE_HOST_UNIFIED_MEMORY => facts.is_cpu.into(),
        CL_DEVICE_ENDIAN_LITTLE
        | CL_DEVICE_AVAILABLE
        | CL_DEVICE_COMPILER_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => true.into(),
        CL_DEVICE_VENDOR_ID
        | CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_IMAGE_SUPPORT
        | CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES => 0_u32.into(),
        CL_DEVICE_IMAGE2D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_BUFFER_SIZE
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE
        | CL_DEVICE_PARENT_DEVICE
        | CL_DEVICE_PARTITION_PROPERTIES => 0_usize.into(),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN | CL_DEVICE_HALF_FP_CONFIG => 0_u64.into(),
        CL_DEVICE_PARTITION_TYPE => Answer(Vec::new()),
        _ => return Err(CL_INVALID_VALUE),
    })
}

/// A device has no way of being divided.
pub(super) extern "C" fn create_sub_devices(device: Handle, _: In<usize>) -> Status {
    status(|state| state.get::<Device>(device).and(Err(CL_INVALID_VALUE)))
}
