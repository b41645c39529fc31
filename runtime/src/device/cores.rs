//! This processor's cores as a device.
#![allow(unsafe_code, reason = "it calls compiled code, and gives that memory")]

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};
use std::time::Instant;

use rustc_hash::FxHashMap;
use trilane_sim::ptx::Launch;

use super::{Code, Device, DeviceCode, Facts, Kernel};
use crate::{BuildOptions, Error, Measures, Program, Target, native};

const ALIGNMENT: usize = 256;

type Launcher = unsafe extern "C" fn(u64, &[[u32; 3]; 2], *const *const Slot, u32);

/// Room for an argument, or for a part of one.
#[derive(Clone, Copy)]
#[repr(C, align(128))]
struct Slot([u8; 128]);

pub(crate) struct Cores<'a> {
    build: BuildOptions<'a>,
    start: Instant,
    /// The size of each allocation with its slack, and where that starts, by its address.
    allocations: FxHashMap<u64, (Layout, usize)>,
}

impl<'a> Cores<'a> {
    pub fn new(build: BuildOptions<'a>) -> Cores<'a> {
        Cores { build, start: Instant::now(), allocations: FxHashMap::default() }
    }
}

impl Device for Cores<'_> {
    fn facts(&self) -> Facts {
        let (name, cores) = (
            "x86-64 AVX2".to_owned(),
            std::thread::available_parallelism().map_or(1, |it| it.get() as u32),
        );
        // Nothing tells its clock or its caches; its time counts nanoseconds.
        Facts {
            name,
            is_cpu: true,
            cores,
            lanes: 8,
            clock_mhz: 1000,
            memory_bytes: native::memory_bytes() / 2,
            cache_bytes: 0,
            bus_bits: 64,
        }
    }

    fn allocate(&mut self, bytes: u64, _: bool) -> Option<u64> {
        // With no alignment of its own, a large block is zeroed lazily. A vector load may overreach.
        let layout =
            Layout::array::<u8>(usize::try_from(bytes).ok()?.checked_add(2 * ALIGNMENT)?).ok()?;
        // SAFETY: the slack makes the size non-zero.
        let block =
            Some(unsafe { alloc_zeroed(layout) }.expose_provenance()).filter(|&it| it != 0)?;
        let address = block.next_multiple_of(ALIGNMENT) as u64;
        self.allocations.insert(address, (layout, block));
        Some(address)
    }

    fn release(&mut self, address: u64) -> Result<(), Error> {
        let (layout, block) =
            self.allocations.remove(&address).ok_or_else(|| super::not_allocated(address))?;
        // SAFETY: it was allocated with this layout, and has just left the table.
        unsafe { dealloc(with_exposed_provenance_mut(block), layout) };
        Ok(())
    }

    fn load(&mut self, mut code: DeviceCode) -> Result<Code, Error> {
        code.add_table();
        let (program, _) = Program::of_module(code.module, Target::X86).load_x86(&self.build)?;
        let table = program.address_of(Code::TABLE).expect("it is exported");
        // SAFETY: the table has a word for each thing that `bind` asks for, and is never unloaded.
        Ok(code.code.bind(|index| unsafe { *with_exposed_provenance(table + 8 * index) }, 0))
    }

    fn launch(
        &mut self,
        kernel: &Kernel,
        shape: &Launch,
        arguments: Vec<Vec<u8>>,
    ) -> Result<(), Error> {
        let slot = |part: &[u8]| Slot(std::array::from_fn(|at| part.get(at).copied().unwrap_or(0)));
        let slots = Vec::from_iter(
            arguments.iter().map(|it| Vec::from_iter(it.chunks(size_of::<Slot>()).map(slot))),
        );
        let (values, [launcher, address]) =
            (Vec::from_iter(slots.iter().map(|it| it.as_ptr())), kernel.entry);
        // SAFETY: `load` found this function, and the caller passes a value for each parameter.
        unsafe {
            let launch = std::mem::transmute::<usize, Launcher>(launcher as usize);
            launch(address, &[shape.grid, shape.block], values.as_ptr(), shape.shared_bytes);
        }
        native::flush();
        Ok(())
    }

    fn nanoseconds(&mut self) -> u64 {
        self.start.elapsed().as_nanos() as u64
    }

    fn measures(&self) -> Measures {
        Measures::X86 { seconds: self.start.elapsed().as_secs_f64(), instructions: (), cycles: () }
    }
}
