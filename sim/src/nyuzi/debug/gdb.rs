//! The GDB remote protocol. A thread's id there is its number plus one.

use std::collections::BTreeMap;
use std::io;
use std::marker::PhantomData;
use std::net::{Ipv4Addr, TcpListener};

use gdbstub::common::{Signal, Tid};
use gdbstub::conn::ConnectionExt;
use gdbstub::stub::run_blocking::{BlockingEventLoop, Event, WaitForStopReasonError};
use gdbstub::stub::{DisconnectReason, GdbStub, MultiThreadStopReason as Reason};
use gdbstub::target::ext::base::single_register_access::{
    SingleRegisterAccess, SingleRegisterAccessOps,
};
use gdbstub::target::ext::base::{BaseOps, multithread};
use gdbstub::target::ext::breakpoints::{self, WatchKind};
use gdbstub::target::ext::{
    lldb_register_info_override as lldb, target_description_xml_override as xml,
};
use gdbstub::target::{Target, TargetError, TargetResult};

use super::client::{Client, PACKET_BYTES};
use super::registers::{self, File, Number, Nyuzi};
use super::{Debugger, Halt, Watchpoint};
use crate::nyuzi::{FaultCause, Limits, PauseReason, Stop, TrapKind};

/// The ticks between looks at the client, which may want to interrupt.
const SLICE: u64 = 1 << 16;

/// A port on the loopback interface, waiting for one GDB client. The client can read and write all
/// of the machine, so no other interface is offered.
pub struct GdbServer(TcpListener);

impl GdbServer {
    /// Listens on `port`, or on any free one if that is 0.
    pub fn listen(port: u16) -> io::Result<Self> {
        TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map(Self)
    }

    /// The port that it listens on.
    pub fn port(&self) -> io::Result<u16> {
        Ok(self.0.local_addr()?.port())
    }

    /// Serves one client. If that detaches, the program runs on; if it kills the program or hangs
    /// up, the run is cancelled.
    pub fn serve(self, mut debugger: Debugger<'_>, limits: &Limits) -> io::Result<Stop> {
        let connection = Client {
            stream: self.0.accept()?.0,
            threads: debugger.machine().threads().len(),
            unread: Default::default(),
        };
        drop(self);
        let failed =
            |error: &dyn std::fmt::Display| io::Error::other(format!("GDB client: {error}"));
        let stub = GdbStub::builder(connection).packet_buffer_size(PACKET_BYTES).build();
        let lanes = debugger.machine().config().lanes as usize;
        let mut session = Session {
            lanes,
            debugger,
            limits: limits.clone(),
            steps: BTreeMap::new(),
            is_locked: false,
            stop: None,
        };
        let ending = stub.map_err(|it| failed(&it))?.run_blocking::<Loop<'_>>(&mut session);
        let Debugger { machine, console, .. } = session.debugger;
        match ending {
            Ok(DisconnectReason::Disconnect) => {
                machine.run(crate::nyuzi::Mode::Fast, limits, console)
            }
            Err(error) if !error.is_connection_error() => Err(failed(&error)),
            _ => Ok(session.stop.unwrap_or_else(|| machine.paused(PauseReason::Cancelled))),
        }
    }
}

struct Session<'a> {
    lanes: usize,
    debugger: Debugger<'a>,
    limits: Limits,
    /// The threads that an action names, each with whether it steps rather than continues.
    steps: BTreeMap<usize, bool>,
    /// Whether the other threads stay where they are.
    is_locked: bool,
    /// How the program ended, once it has.
    stop: Option<Stop>,
}

fn tid(thread: usize) -> Tid {
    Tid::MIN.saturating_add(thread)
}

impl Session<'_> {
    fn thread(&mut self, tid: Tid) -> TargetResult<usize, Self> {
        let count = self.debugger.machine().threads().len();
        Some(tid.get() - 1).filter(|&thread| thread < count).ok_or(TargetError::NonFatal)
    }

    /// Of several actions for one thread, the first counts.
    fn add_action(&mut self, tid: Tid, steps: bool) -> io::Result<()> {
        let id = self
            .thread(tid)
            .map_err(|_| io::Error::other(format!("there is no thread with id {tid}")))?;
        self.steps.entry(id).or_insert(steps);
        Ok(())
    }

    /// Gives an instruction at a time to each thread that may move, until one of them has to stop.
    fn take_turns(&mut self, limits: &Limits) -> io::Result<Halt> {
        let all = 0..self.debugger.machine().threads().len();
        let mut movers =
            Vec::from_iter(all.filter(|id| !self.is_locked || self.steps.contains_key(id)));
        movers.sort_by_key(|id| self.steps.get(id) != Some(&true));
        let stepped = movers
            .first()
            .filter(|id| self.steps.get(id) == Some(&true))
            .map(|&id| Halt::Stepped(id));
        loop {
            let clock = self.debugger.machine().clock();
            for &id in &movers {
                let runs = self.debugger.machine().is_running(id);
                match self.debugger.step(id)? {
                    Halt::Stepped(_) if runs && self.steps.get(&id) != Some(&true) => {
                        let pc = self.debugger.machine().threads()[id].pc;
                        if self.debugger.breakpoints().contains(&pc) {
                            return Ok(Halt::Breakpoint(id));
                        }
                    }
                    Halt::Stepped(_) => {}
                    halt => return Ok(halt),
                }
            }
            if let Some(halt) = stepped {
                return Ok(halt);
            }
            // With all of them suspended, only the client's interrupt can end the wait.
            let machine = self.debugger.machine();
            let idle =
                limits.cycles.filter(|_| machine.clock() == clock).map(PauseReason::CycleLimit);
            if let Some(reason) = machine.reached(limits).or(idle) {
                return Ok(Halt::Stop(machine.paused(reason)));
            }
        }
    }

    /// Runs for a while, and gives the reason if the program has stopped.
    fn advance(&mut self) -> io::Result<Option<Reason<u32>>> {
        let mut limits = self.limits.clone();
        let end = self.debugger.machine().clock() + SLICE;
        limits.cycles = Some(limits.cycles.map_or(end, |limit| limit.min(end)));
        let halt = match self.is_locked || self.steps.values().any(|&steps| steps) {
            true => self.take_turns(&limits)?,
            false => self.debugger.resume(&limits)?,
        };
        let stop = match halt {
            Halt::Stepped(thread) => {
                return Ok(Some(Reason::SignalWithThread {
                    tid: tid(thread),
                    signal: Signal::SIGTRAP,
                }));
            }
            Halt::Breakpoint(thread) => return Ok(Some(Reason::SwBreak(tid(thread)))),
            Halt::Watchpoint(thread, Watchpoint { address, loads, stores, .. }) => {
                let kind = match (loads, stores) {
                    (true, true) => WatchKind::ReadWrite,
                    (true, false) => WatchKind::Read,
                    _ => WatchKind::Write,
                };
                return Ok(Some(Reason::Watch { tid: tid(thread), kind, addr: address }));
            }
            Halt::Stop(stop) => stop,
        };
        let reason = match &stop {
            Stop::Exited(status) => Reason::Exited(*status as u8),
            Stop::Fault(fault) => Reason::SignalWithThread {
                tid: tid(fault.position.thread),
                signal: signal(fault.cause),
            },
            Stop::Paused(pause) if pause.reason == PauseReason::CycleLimit(end) => return Ok(None),
            Stop::Paused(_) => Reason::Terminated(Signal::SIGXCPU),
        };
        self.stop = Some(stop);
        Ok(Some(reason))
    }
}

fn signal(cause: FaultCause) -> Signal {
    let trap = match cause {
        FaultCause::Trap(trap) => trap,
        FaultCause::DivisionByZero => return Signal::SIGFPE,
        _ => return Signal::SIGSEGV,
    };
    match trap.kind {
        TrapKind::IllegalInstruction | TrapKind::Privileged => Signal::SIGILL,
        TrapKind::Unaligned => Signal::SIGBUS,
        TrapKind::Syscall => Signal::SIGSYS,
        TrapKind::Breakpoint => Signal::SIGTRAP,
        _ => Signal::SIGSEGV,
    }
}

struct Loop<'a>(PhantomData<&'a ()>);

impl<'a> BlockingEventLoop for Loop<'a> {
    type Target = Session<'a>;
    type Connection = Client;
    type StopReason = Reason<u32>;

    fn wait_for_stop_reason(
        session: &mut Session<'a>,
        connection: &mut Client,
    ) -> Result<Event<Reason<u32>>, WaitForStopReasonError<io::Error, io::Error>> {
        loop {
            if let Some(reason) = session.advance().map_err(WaitForStopReasonError::Target)? {
                return Ok(Event::TargetStopped(reason));
            }
            if ConnectionExt::peek(connection)
                .map_err(WaitForStopReasonError::Connection)?
                .is_some()
            {
                return connection
                    .read()
                    .map(Event::IncomingData)
                    .map_err(WaitForStopReasonError::Connection);
            }
        }
    }

    fn on_interrupt(_: &mut Session<'a>) -> io::Result<Option<Reason<u32>>> {
        Ok(Some(Reason::Signal(Signal::SIGINT)))
    }
}

impl Target for Session<'_> {
    type Arch = Nyuzi;
    type Error = io::Error;

    fn base_ops(&mut self) -> BaseOps<'_, Nyuzi, io::Error> {
        BaseOps::MultiThread(self)
    }

    fn support_breakpoints(&mut self) -> Option<breakpoints::BreakpointsOps<'_, Self>> {
        Some(self)
    }

    fn support_target_description_xml_override(
        &mut self,
    ) -> Option<xml::TargetDescriptionXmlOverrideOps<'_, Self>> {
        Some(self)
    }

    fn support_lldb_register_info_override(
        &mut self,
    ) -> Option<lldb::LldbRegisterInfoOverrideOps<'_, Self>> {
        Some(self)
    }

    /// Scripts written for upstream's stub do not expand run lengths.
    fn use_rle(&self) -> bool {
        false
    }
}

impl xml::TargetDescriptionXmlOverride for Session<'_> {
    fn target_description_xml(
        &self,
        _annex: &[u8],
        offset: u64,
        length: usize,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let text = registers::description(self.lanes);
        let rest = text.bytes().skip(offset as usize).take(length);
        Ok(buffer.iter_mut().zip(rest).map(|(place, byte)| *place = byte).count())
    }
}

impl lldb::LldbRegisterInfoOverride for Session<'_> {
    fn lldb_register_info<'a>(
        &mut self,
        number: usize,
        reply: lldb::Callback<'a>,
    ) -> io::Result<lldb::CallbackToken<'a>> {
        Ok(match registers::register_info(number, self.lanes) {
            Some(register) => reply.write(register),
            None => reply.done(),
        })
    }
}

impl multithread::MultiThreadBase for Session<'_> {
    fn read_registers(&mut self, file: &mut File, tid: Tid) -> TargetResult<(), Self> {
        let id = self.thread(tid)?;
        let thread = &self.debugger.machine().threads()[id];
        let words = thread
            .scalars()
            .iter()
            .chain(thread.vectors().into_iter().flatten())
            .chain([&thread.pc]);
        file.0 = words.flat_map(|word| word.to_le_bytes()).collect();
        Ok(())
    }

    fn write_registers(&mut self, file: &File, tid: Tid) -> TargetResult<(), Self> {
        let (id, mut words) = (self.thread(tid)?, file.words());
        file.fits(self.lanes).then_some(()).ok_or(TargetError::NonFatal)?;
        let thread = &mut self.debugger.machine().threads_mut()[id];
        thread.scalars_mut().fill_with(|| words.next().unwrap_or(0));
        thread.vectors_mut().into_iter().for_each(|it| it.fill_with(|| words.next().unwrap_or(0)));
        self.debugger.jump(id, words.next().unwrap_or(0));
        Ok(())
    }

    fn read_addrs(&mut self, start: u32, data: &mut [u8], tid: Tid) -> TargetResult<usize, Self> {
        let id = self.thread(tid)?;
        let bytes = (start..=u32::MAX).map_while(|address| self.debugger.read(id, address));
        match data.iter_mut().zip(bytes).map(|(place, byte)| *place = byte).count() {
            0 => Err(TargetError::NonFatal),
            count => Ok(count),
        }
    }

    fn write_addrs(&mut self, start: u32, data: &[u8], tid: Tid) -> TargetResult<(), Self> {
        let id = self.thread(tid)?;
        let mut bytes = (start..=u32::MAX).zip(data);
        bytes
            .try_for_each(|(at, &byte)| self.debugger.write(id, at, byte))
            .ok_or(TargetError::NonFatal)
    }

    fn list_active_threads(&mut self, list: &mut dyn FnMut(Tid)) -> io::Result<()> {
        (0..self.debugger.machine().threads().len()).map(tid).for_each(list);
        Ok(())
    }

    fn support_single_register_access(&mut self) -> Option<SingleRegisterAccessOps<'_, Tid, Self>> {
        Some(self)
    }

    fn support_resume(&mut self) -> Option<multithread::MultiThreadResumeOps<'_, Self>> {
        Some(self)
    }
}

impl SingleRegisterAccess<Tid> for Session<'_> {
    fn read_register(
        &mut self,
        tid: Tid,
        number: Number,
        buffer: &mut [u8],
    ) -> TargetResult<usize, Self> {
        let mut file = File::default();
        multithread::MultiThreadBase::read_registers(self, &mut file, tid)?;
        let bytes = &file.0[number.bytes(self.lanes)];
        buffer.get_mut(..bytes.len()).ok_or(TargetError::NonFatal)?.copy_from_slice(bytes);
        Ok(bytes.len())
    }

    fn write_register(&mut self, tid: Tid, number: Number, value: &[u8]) -> TargetResult<(), Self> {
        let mut file = File::default();
        multithread::MultiThreadBase::read_registers(self, &mut file, tid)?;
        let place =
            file.0.get_mut(number.bytes(self.lanes)).filter(|place| place.len() == value.len());
        place.ok_or(TargetError::NonFatal)?.copy_from_slice(value);
        multithread::MultiThreadBase::write_registers(self, &file, tid)
    }
}

impl multithread::MultiThreadResume for Session<'_> {
    fn resume(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn clear_resume_actions(&mut self) -> io::Result<()> {
        self.steps.clear();
        self.is_locked = false;
        Ok(())
    }

    fn set_resume_action_continue(&mut self, tid: Tid, _: Option<Signal>) -> io::Result<()> {
        self.add_action(tid, false)
    }

    fn support_single_step(&mut self) -> Option<multithread::MultiThreadSingleStepOps<'_, Self>> {
        Some(self)
    }

    fn support_scheduler_locking(
        &mut self,
    ) -> Option<multithread::MultiThreadSchedulerLockingOps<'_, Self>> {
        Some(self)
    }
}

impl multithread::MultiThreadSingleStep for Session<'_> {
    fn set_resume_action_step(&mut self, tid: Tid, _: Option<Signal>) -> io::Result<()> {
        self.add_action(tid, true)
    }
}

impl multithread::MultiThreadSchedulerLocking for Session<'_> {
    fn set_resume_action_scheduler_lock(&mut self) -> io::Result<()> {
        self.is_locked = true;
        Ok(())
    }
}

impl breakpoints::Breakpoints for Session<'_> {
    fn support_sw_breakpoint(&mut self) -> Option<breakpoints::SwBreakpointOps<'_, Self>> {
        Some(self)
    }

    fn support_hw_watchpoint(&mut self) -> Option<breakpoints::HwWatchpointOps<'_, Self>> {
        Some(self)
    }
}

impl breakpoints::SwBreakpoint for Session<'_> {
    fn add_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        self.debugger.breakpoints().insert(address);
        Ok(true)
    }

    fn remove_sw_breakpoint(&mut self, address: u32, _: usize) -> TargetResult<bool, Self> {
        Ok(self.debugger.breakpoints().remove(&address))
    }
}

fn watchpoint(address: u32, size: u32, kind: WatchKind) -> Watchpoint {
    Watchpoint { address, size, loads: kind != WatchKind::Write, stores: kind != WatchKind::Read }
}

impl breakpoints::HwWatchpoint for Session<'_> {
    fn add_hw_watchpoint(
        &mut self,
        address: u32,
        size: u32,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        self.debugger.watchpoints().push(watchpoint(address, size, kind));
        Ok(true)
    }

    fn remove_hw_watchpoint(
        &mut self,
        address: u32,
        size: u32,
        kind: WatchKind,
    ) -> TargetResult<bool, Self> {
        let all = self.debugger.watchpoints();
        let index = all.iter().position(|it| *it == watchpoint(address, size, kind));
        Ok(index.map(|index| all.remove(index)).is_some())
    }
}
