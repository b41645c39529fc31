//! The simulated Nyuzi as a device.
//!
//! It runs a loop that pauses, and then makes the launch that its mailbox names. So a launch costs
//! what `trilane_launch` does, and caches stay as the last one left them. Nyuzi sees the low word of
//! a pointer. The high word says which memory it is for: the host can reach shared memory, which is
//! the machine's RAM where that lies in this process, and has nothing mapped at [`WINDOW`].

use std::io::Write;
use std::ops::Range;

use rustc_hash::FxHashMap;
use trilane_ir::{Build, Builder, Function, Op, Origin, Signature, Type};
use trilane_isa::{Image, is_named, nyuzi, source_name, source_signature};
use trilane_sim::nyuzi::{
    Copies, FaultCause, Host, Machine, Mode, Observer, PauseReason, Plan, Stats, Stop, Tally,
};
use trilane_sim::ptx::Launch;

use super::{Code, Device, DeviceCode, Facts, Kernel, Way};
use crate::program::NamedObject;
use crate::system::{Shared, WINDOW, lock};
use crate::{BuildOptions, Error, Measures, Program, RunOptions, Target};

/// The alignment of an allocation, and the guarded bytes after it.
const MARGIN: u32 = 256;
/// No RAM lies here, so an access through such a low word faults.
const NOWHERE: Range<u32> = 0x9000_0000..0xe000_0000;
/// So many launches before the first that is measured run in the timing model. Those before only warm the caches.
const WARMING_LAUNCHES: u64 = 2;
/// What loaded code takes from the code that is there already.
const RESIDENT: [&str; 3] = ["anydsl_parallel_for", "anydsl_alloc", "anydsl_release"];

/// The words of `__trilane_mailbox` in `nyuzi/accelerator.c`.
struct Mailbox;

impl Mailbox {
    const SYMBOL: &str = "__trilane_mailbox";
    const HEAP: u32 = 40;
    const HEAP_END: u32 = 44;
}

/// What lasts from one launch to the next.
pub(crate) struct Board {
    /// The host's address of RAM.
    ram: u64,
    mailbox: u32,
    /// Where the image ends, and so its variables.
    heap: u32,
    /// The size of each allocation, by its address.
    allocations: FxHashMap<u32, u32>,
    /// Where a launch's arguments go, and the room there.
    arguments: (u32, u32),
    /// In the order of their first launches, by symbol.
    tallies: Vec<(String, Tally)>,
    /// Every kernel that has been loaded.
    names: Vec<String>,
    /// How many launches there have been of the kernels that are measured.
    launches: u64,
    skipped: u64,
    copies: Copies,
    has_run_fast: bool,
    pub has_misread_time: bool,
}

/// A machine with its [`Board`], for the length of a run.
pub(crate) struct Accelerator<'a> {
    pub machine: &'a mut Machine,
    pub board: &'a mut Board,
    pub system: &'a Shared,
    pub plan: &'a Plan,
    pub build: &'a BuildOptions<'a>,
    pub options: &'a RunOptions,
    pub console: &'a mut dyn Write,
    pub observer: &'a mut dyn Observer,
}

impl DeviceCode {
    /// The program that a machine starts with, to serve launches of this code.
    pub fn into_resident(mut self) -> Program {
        let (table, module) = (self.add_table(), &mut self.module);
        let (origin, signature) = (Origin::UNKNOWN, Signature::new([Type::PTR], Type::Void));
        let serve = module.declare("__trilane_serve", &signature, origin);
        let mut builder =
            Builder::new(module, Function::new(Signature::new([], Type::I32), origin));
        // The argument only keeps the table from being dropped.
        let [serve, table] = [serve, table].map(|it| builder.symbol(it));
        builder.call(signature, serve, &[table]);
        builder.effect(Op::Unreachable, &[]);
        let body = builder.finish();
        let main = module.declare("main", &body.signature, origin);
        (module.globals[main].definition, module.globals[main].origin) = (body.into(), origin);
        Program::of_module(self.module, Target::Nyuzi)
    }
}

/// Runs until the machine is ready for the next launch.
fn resume(
    machine: &mut Machine,
    mode: Mode,
    plan: &Plan,
    console: &mut dyn Write,
    observer: &mut dyn Observer,
) -> Result<(), Error> {
    let mut limits = plan.limits.clone();
    limits.region_marks = true;
    match machine.run_observed(mode, &limits, console, observer)? {
        Stop::Paused(pause) if pause.reason == PauseReason::RegionEnded => Ok(()),
        Stop::Paused(pause) => Err(pause.into()),
        Stop::Fault(fault) => Err(fault.into()),
        Stop::Exited(status) => {
            Err(Error::Request(format!("device code ended the program, with status {status}")))
        }
    }
}

fn address_in(image: &Image, name: &str) -> u32 {
    image.symbol(name).expect("device code is linked with it").address
}

fn word(machine: &Machine, address: u32) -> u32 {
    machine.memory().word(address).unwrap_or(0)
}

impl Board {
    /// Starts a machine that holds a resident program.
    pub fn start(machine: &mut Machine, system: &Shared, mode: Mode) -> Result<Board, Error> {
        if !machine.config().extensions {
            return Err(Error::Request(
                "a native host needs the machine's `extensions`; pass --host nyuzi".to_owned(),
            ));
        }
        let (ram, mut plan, mut said) =
            (machine.memory_mut().share()?, Plan::default(), Vec::new());
        plan.limits.instructions = Some(1 << 20);
        // The statistics take their mode from what was measured last.
        plan.limits.cycles = Some(0);
        _ = resume(machine, mode, &plan, &mut said, &mut ());
        machine.set_measuring(false);
        plan.limits.cycles = None;
        resume(machine, mode, &plan, &mut said, &mut ()).map_err(|error| {
            Error::Request(format!(
                "the device does not start: {}{error}",
                String::from_utf8_lossy(&said)
            ))
        })?;
        let mailbox = address_in(machine.image(), Mailbox::SYMBOL);
        let [heap, end] = [Mailbox::HEAP, Mailbox::HEAP_END].map(|it| word(machine, mailbox + it));
        let arena = &mut lock(&system.0).arena;
        arena.is_guarded = true;
        let (start, end) = (heap.next_multiple_of(MARGIN), end & !(MARGIN - 1));
        if start + MARGIN < end {
            machine.memory_mut().guard(start, MARGIN, true);
            arena.give(machine.memory_mut(), start + MARGIN, end);
        }
        let (allocations, arguments, tallies, names, launches, skipped, copies, has_misread_time) =
            Default::default();
        Ok(Board {
            ram,
            mailbox,
            heap,
            allocations,
            arguments,
            tallies,
            names,
            launches,
            skipped,
            copies,
            has_run_fast: false,
            has_misread_time,
        })
    }

    /// Gives the code of `image`, which is loaded, its addresses.
    pub fn bind(&mut self, machine: &Machine, image: &Image, code: Code) -> Code {
        let table = address_in(image, Code::TABLE);
        self.names.extend(code.kernels.iter().map(|it| it.name.clone()));
        code.bind(|index| word(machine, table + 8 * index as u32).into(), self.ram)
    }

    /// Refuses a choice of kernels that names one which has not been loaded.
    pub fn check_names(&self, options: &RunOptions) -> Result<(), Error> {
        let is_unknown = |wanted: &&String| !self.names.iter().any(|it| is_named(it, wanted));
        options.kernels.iter().find(is_unknown).map_or(Ok(()), |wanted| {
            let names = Vec::from_iter(self.names.iter().map(|it| source_name(it))).join(", ");
            Err(Error::Request(format!("there is no kernel `{wanted}`; the choices are: {names}")))
        })
    }

    /// Refuses a run in which a choice of launches has left none.
    pub fn check_launches(&self, options: &RunOptions) -> Result<(), Error> {
        self.check_names(options)?;
        match options.launches.is_some() && self.tallies.is_empty() {
            true => Err(Error::Request(format!(
                "--launch chose none of the {} launches, which count from 0",
                self.launches
            ))),
            false => Ok(()),
        }
    }

    pub fn stats(&self, machine: &Machine) -> Stats {
        let mut stats = machine.stats();
        let kernel = |(symbol, tally): &(String, Tally)| {
            let namesakes =
                self.tallies.iter().filter(|it| source_name(&it.0) == source_name(symbol));
            let name =
                if namesakes.count() > 1 { source_signature(symbol) } else { source_name(symbol) };
            tally.stats(&name, stats.mode, machine.config())
        };
        stats.kernels = self.tallies.iter().filter_map(kernel).collect();
        (stats.host, stats.copies, stats.skipped_launches) =
            (Some(Host::Native), Some(self.copies), Some(self.skipped));
        stats
    }

    /// Whether a launch that is not measured shapes the caches for one that may be.
    fn is_warming(&self, options: &RunOptions) -> bool {
        let is_near = |it: &Range<u64>| {
            it.start <= self.launches + WARMING_LAUNCHES && self.launches < it.end
        };
        !options.is_cold && options.launches.as_ref().is_none_or(is_near)
    }

    /// The machine's address for a pointer to its memory.
    fn on_device(&self, pointer: u64) -> Option<u32> {
        let (high, low) = (pointer & !0xffff_ffff, pointer as u32);
        [0, WINDOW, self.ram].contains(&high).then_some(low)
    }
}

impl Accelerator<'_> {
    fn take(&mut self, bytes: u32, alignment: u32) -> Option<u32> {
        lock(&self.system.0).arena.take(self.machine.memory_mut(), bytes, MARGIN, alignment)
    }

    fn take_or_fail(&mut self, bytes: u32, alignment: u32) -> Result<u32, Error> {
        let full = || {
            Error::Request(
                "the device is out of memory; the key `memory` sets how much it has".to_owned(),
            )
        };
        self.take(bytes, alignment).ok_or_else(full)
    }

    /// Checks the pointers among some arguments in full. One to the host's memory may never be used,
    /// so it is only made sure to fault. Gives each such pointer with the low word that it has now.
    fn check_pointers(&self, kernel: &Kernel, arguments: &mut [Vec<u8>]) -> Vec<(u64, u32)> {
        let mut strangers = Vec::new();
        for (argument, parameter) in arguments.iter_mut().zip(&kernel.parameters) {
            for bytes in argument.as_chunks_mut().0 {
                let pointer = u64::from_le_bytes(*bytes);
                match self.board.on_device(pointer) {
                    // Device code knows its own variables by their plain addresses.
                    Some(low) if parameter.is_pointer && low < self.board.heap => {
                        *bytes = u64::from(low).to_le_bytes()
                    }
                    Some(_) => {}
                    None if parameter.is_pointer => {
                        let low = NOWHERE.start
                            + ((strangers.len() as u32 % 20) << 26)
                            + (pointer as u32 & 0xfff);
                        bytes[..4].copy_from_slice(&low.to_le_bytes());
                        strangers.push((pointer, low));
                    }
                    None if pointer >> 47 == 0 && pointer >> 40 != 0 => {
                        strangers.push((pointer, pointer as u32))
                    }
                    None => {}
                }
            }
        }
        strangers
    }

    /// Writes a list of pointers, and the values that they lead to. Gives the list's address.
    fn place_arguments(&mut self, arguments: &[Vec<u8>]) -> Result<u32, Error> {
        let (mut block, mut offsets) = (vec![0; 8 * arguments.len()], Vec::new());
        for argument in arguments {
            block.resize(
                block.len().next_multiple_of(argument.len().next_power_of_two().min(128)),
                0,
            );
            offsets.push(block.len() as u64);
            block.extend(argument);
        }
        if block.len() as u32 >= self.board.arguments.1 {
            let room = (block.len() as u32).next_power_of_two().max(4096);
            self.board.arguments = (self.take_or_fail(room, MARGIN)?, room);
        }
        let start = self.board.arguments.0;
        block
            .as_chunks_mut()
            .0
            .iter_mut()
            .zip(offsets)
            .for_each(|(it, offset)| *it = (u64::from(start) + offset).to_le_bytes());
        self.machine.memory_mut().write(start, &block);
        Ok(start)
    }

    /// Counts a launch, and gives the index of its tally if it is to be measured.
    fn choose(&mut self, kernel: &Kernel) -> Option<usize> {
        let (RunOptions { kernels, launches, .. }, board) = (self.options, &mut *self.board);
        let is_named = kernels.is_empty() || kernels.iter().any(|it| is_named(&kernel.name, it));
        let is_chosen = is_named && launches.as_ref().is_none_or(|it| it.contains(&board.launches));
        board.launches += u64::from(is_named);
        board.skipped += u64::from(!is_chosen);
        is_chosen.then(|| {
            board.tallies.iter().position(|it| it.0 == kernel.name).unwrap_or_else(|| {
                board.tallies.push((kernel.name.clone(), Tally::default()));
                board.tallies.len() - 1
            })
        })
    }
}

impl Device for Accelerator<'_> {
    fn facts(&self) -> Facts {
        let config = self.machine.config();
        Facts {
            name: "Nyuzi".to_owned(),
            is_cpu: false,
            cores: config.cores,
            lanes: config.lanes,
            clock_mhz: config.clock_mhz,
            memory_bytes: if config.memory_grows { 1 << 31 } else { config.memory.into() },
            cache_bytes: 64 * u64::from(config.l2.sets * config.l2.ways),
            bus_bits: config.bus.width,
        }
    }

    fn allocate(&mut self, bytes: u64, is_shared: bool) -> Option<u64> {
        // Whole words, as an atomic on a byte works on the word around it.
        let bytes = u32::try_from(bytes).ok()?.checked_next_multiple_of(4)?;
        let address = self.take(bytes, MARGIN)?;
        self.board.allocations.insert(address, bytes);
        Some(if is_shared { self.board.ram } else { WINDOW } + u64::from(address))
    }

    fn release(&mut self, address: u64) -> Result<(), Error> {
        let found =
            self.board.on_device(address).and_then(|it| self.board.allocations.remove_entry(&it));
        let (start, bytes) = found.ok_or_else(|| super::not_allocated(address))?;
        lock(&self.system.0).arena.give(self.machine.memory_mut(), start, start + bytes + MARGIN);
        Ok(())
    }

    fn on_host(&self, address: u64) -> u64 {
        if address >> 32 == WINDOW >> 32 { self.board.ram + (address - WINDOW) } else { address }
    }

    fn copied(&mut self, way: Way, bytes: u64) {
        let copies = &mut self.board.copies;
        let traffic = match way {
            Way::ToDevice => &mut copies.to_device,
            Way::ToHost => &mut copies.to_host,
            Way::OnDevice => &mut copies.on_device,
        };
        (traffic.count, traffic.bytes) = (traffic.count + 1, traffic.bytes + bytes);
    }

    fn load(&mut self, mut code: DeviceCode) -> Result<Code, Error> {
        code.add_table();
        // The code may lie further from the resident program than a call can reach.
        let thunk = |name| {
            format!(
                ".globl {name}\n{name}: li s23, {}\nb s23\n",
                address_in(self.machine.image(), name)
            )
        };
        let text = format!(
            ".globl _start\n_start: .long {}\n{}",
            Code::TABLE,
            RESIDENT.map(thunk).concat()
        );
        let (name, mut program) =
            ("the resident program".to_owned(), Program::of_module(code.module, Target::Nyuzi));
        program.objects.push(NamedObject {
            object: nyuzi::assemble_for(&name, &text, self.machine.config())?,
            name,
            on_demand: false,
        });
        let machine = self.machine.built_for().clone();
        let build = &BuildOptions { machine: Some(&machine), ..*self.build };
        let mut place = |bytes: u32| self.take_or_fail(bytes.next_multiple_of(MARGIN), 4096);
        let (image, _) = program.link_nyuzi(build, Some(&mut place))?;
        let code = self
            .machine
            .add_image(&image)
            .map(|()| self.board.bind(self.machine, &image, code.code));
        self.observer.loaded(self.machine.image());
        code.ok_or_else(|| Error::Request("device code does not fit in memory".to_owned()))
    }

    fn launch(
        &mut self,
        kernel: &Kernel,
        shape: &Launch,
        mut arguments: Vec<Vec<u8>>,
    ) -> Result<(), Error> {
        let strangers = self.check_pointers(kernel, &mut arguments);
        let order = [
            kernel.entry[0] as u32,
            kernel.entry[1] as u32,
            self.place_arguments(&arguments)?,
            shape.shared_bytes,
        ];
        let words = order.into_iter().chain(shape.grid).chain(shape.block);
        self.machine
            .memory_mut()
            .write(self.board.mailbox, &Vec::from_iter(words.flat_map(u32::to_le_bytes)));
        let (chosen, Accelerator { machine, board, plan, options, console, observer, .. }) =
            (self.choose(kernel), self);
        let mut outcome = match chosen {
            Some(index) => machine.measure(&mut board.tallies[index].1, |it| {
                resume(it, plan.mode, plan, *console, *observer)
            }),
            None => {
                let mode = if board.is_warming(options) { plan.mode } else { Mode::Fast };
                if options.launches.as_ref().is_some_and(|it| board.launches >= it.end) {
                    machine.keep_caches_warm(false);
                }
                board.has_run_fast |= mode == Mode::Fast;
                resume(machine, mode, plan, *console, &mut ())
            }
        };
        if let Err(Error::Fault(fault)) = &mut outcome
            && let FaultCause::OutsideMemory(access, address) = fault.cause
            && let Some(&(pointer, _)) = strangers
                .iter()
                .min_by_key(|it| address.abs_diff(it.1))
                .filter(|it| address.abs_diff(it.1) < 1 << 26)
        {
            fault.cause = FaultCause::HostPointer(access, pointer);
        }
        outcome
    }

    fn nanoseconds(&mut self) -> u64 {
        self.board.has_misread_time |=
            self.plan.mode == Mode::Fast || self.options.is_sampled || self.board.has_run_fast;
        self.machine.config().nanoseconds(self.machine.clock())
    }

    fn measures(&self) -> Measures {
        Measures::Nyuzi(Box::new(self.board.stats(self.machine)))
    }
}
