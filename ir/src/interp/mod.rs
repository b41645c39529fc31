//! The reference interpreter: the oracle that every target is compared with.
//!
//! It runs any well-formed function of a lowered module, before or after legalisation. Pointers are plain integers,
//! and each access is checked against the object that it falls in. What the module only declares
//! is left to a [`Host`].
//!
//! Arguments and results are runs of 64-bit words. Each scalar or lane starts a new word and takes
//! as many as its width needs, lowest first; an aggregate is its members in order.

mod call;
mod code;
mod effects;
mod execute;
mod launch;
mod memory;
mod variadic;
mod words;

use std::rc::Rc;

use cranelift_entity::SecondaryMap;
pub use memory::Memory;
use rustc_hash::FxHashMap;

use self::code::Code;
use self::execute::Thread;
use self::memory::Kind;
use self::variadic::Variadics;
use self::words::Words;
use crate::{Definition, Function, Linkage, Module, Place, Symbol};

/// How deeply a host may call back into the program, which alone uses the host's stack.
const MAX_NESTING: u32 = 64;

/// Settings of an [`Interpreter`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Running more instructions than this is a fault. Phis do not count.
    pub max_instructions: u64,
    /// What each word of an undefined constant holds. Anything but zero exposes code that relies on it.
    pub undefined_bits: u64,
    /// Whether an access that lacks the alignment that it claims is a fault.
    pub check_alignment: bool,
}

impl Default for Options {
    fn default() -> Options {
        Options { max_instructions: u64::MAX, undefined_bits: 0, check_alignment: false }
    }
}

/// Something that the program did, or asked for, that has no meaning.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    cause: String,
    function: Option<String>,
    place: Option<Place>,
}

impl Fault {
    /// A fault with this cause. The interpreter adds the place.
    #[cold]
    pub fn new(cause: impl Into<String>) -> Fault {
        Fault(Box::new(Details { cause: cause.into(), function: None, place: None }))
    }

    /// What went wrong.
    pub fn cause(&self) -> &str {
        &self.0.cause
    }

    /// The instruction that was running.
    pub fn place(&self) -> Option<&Place> {
        self.0.place.as_ref()
    }

    /// Blames the innermost instruction of `thread` that has a place in the source. The C library's
    /// have none, so a fault there is that of its caller.
    fn locate(&mut self, module: &Module, thread: &Thread<'_>) {
        let Details { cause, function: function @ None, place } = &mut *self.0 else { return };
        let mut callee = None;
        for frame in thread.frames.iter().rev() {
            let (name, code) = (&module.globals[frame.code.symbol].name, &frame.code);
            function.get_or_insert_with(|| name.clone());
            if let Some(found) = module.place(code.function[code.values[frame.next - 1]].origin) {
                cause.extend(callee.map(|callee| format!(", in a call of @{callee}")));
                (*function, *place) = (Some(name.clone()), Some(found.clone()));
                return;
            }
            // A failed assertion has named its own place.
            if name == "__assert_fail" {
                return;
            }
            callee = Some(name);
        }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(place) = self.place() {
            write!(f, "{place}: ")?;
        }
        if let Some(function) = &self.0.function {
            write!(f, "in @{function}: ")?;
        }
        f.write_str(self.cause())?;
        match self.place().and_then(|place| place.debug.as_ref()) {
            Some(source) => write!(f, " (from {}:{})", source.file, source.line),
            None => Ok(()),
        }
    }
}

impl std::error::Error for Fault {}

/// Why a call did not return.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The program asked to end, with this status.
    #[error("the program exited with status {0}")]
    Exit(i32),
    /// The program went wrong.
    #[error(transparent)]
    Fault(#[from] Fault),
}

/// An argument of an external function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Argument {
    /// Its bits, zero-extended.
    pub bits: u64,
    /// How many of them there are: 1 to 64.
    pub width: u32,
}

/// Supplies the functions that a module declares but does not define.
pub trait Host {
    /// Performs a call of the function `name`, and gives the bits of its result, if it has one.
    fn call(
        &mut self,
        interpreter: &mut Interpreter<'_>,
        name: &str,
        arguments: &[Argument],
    ) -> Result<u64, Stop>;
}

/// A host that supplies nothing.
#[derive(Debug)]
pub struct NoHost;

impl Host for NoHost {
    fn call(&mut self, _: &mut Interpreter<'_>, name: &str, _: &[Argument]) -> Result<u64, Stop> {
        Err(Fault::new(format!("call of the undefined symbol @{name}")).into())
    }
}

/// A module with its memory.
pub struct Interpreter<'m> {
    module: &'m Module,
    options: Options,
    memory: Memory,
    words: Words<'m>,
    variadics: Variadics,
    addresses: SecondaryMap<Symbol, u64>,
    prepared: SecondaryMap<Symbol, Option<Rc<Code<'m>>>>,
    controls: FxHashMap<u8, u64>,
    scratch: Vec<u64>,
    executed: u64,
    nesting: u32,
}

impl<'m> Interpreter<'m> {
    /// Lays out and initialises the variables of `module`, which must pass the verifier.
    /// Constructors are not run.
    pub fn new(module: &'m Module, options: Options) -> Result<Interpreter<'m>, Fault> {
        let mut interpreter = Interpreter {
            module,
            options,
            memory: Memory::new(),
            words: Words::new(module),
            variadics: Variadics::of(module),
            addresses: SecondaryMap::new(),
            prepared: SecondaryMap::new(),
            controls: FxHashMap::default(),
            scratch: Vec::new(),
            executed: 0,
            nesting: 0,
        };
        interpreter.place_globals()?;
        interpreter.initialise_globals()?;
        Ok(interpreter)
    }

    /// The module that it runs.
    pub fn module(&self) -> &'m Module {
        self.module
    }

    /// The program's memory.
    pub fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }

    /// The address of a function or variable.
    pub fn address(&self, symbol: Symbol) -> u64 {
        self.addresses[symbol]
    }

    /// How many instructions have run.
    pub fn instructions(&self) -> u64 {
        self.executed
    }

    /// Runs the function at the address `function` on the words of its arguments, of which any
    /// that are missing are zero, and gives the words of its results.
    pub fn call(
        &mut self,
        host: &mut dyn Host,
        function: u64,
        arguments: &[u64],
    ) -> Result<Vec<u64>, Stop> {
        self.nested(|this| {
            let global = &this.module.globals[this.memory.function_at(function)?];
            if global.body().is_none() {
                let width = this.module.pointer_bits;
                let arguments: Vec<_> =
                    arguments.iter().map(|&bits| Argument { bits, width }).collect();
                return Ok(vec![host.call(this, &global.name, &arguments)?]);
            }
            let mut thread = this.start(function, arguments)?;
            while !thread.frames.is_empty() {
                this.run(host, &mut thread)?;
                launch::exchange(std::slice::from_mut(&mut thread));
            }
            Ok(thread.results)
        })
    }

    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Stop>) -> Result<T, Stop> {
        if self.nesting == MAX_NESTING {
            return Err(Fault::new(format!("callbacks nest more than {MAX_NESTING} deep")).into());
        }
        self.nesting += 1;
        let result = work(self);
        self.nesting -= 1;
        result
    }

    fn defined_at(&self, address: u64) -> Result<(Symbol, &'m Function), Fault> {
        let symbol = self.memory.function_at(address)?;
        let global = &self.module.globals[symbol];
        let undefined = || Fault::new(format!("call of the undefined symbol @{}", global.name));
        Ok((symbol, global.body().ok_or_else(undefined)?))
    }

    fn start(&mut self, function: u64, arguments: &[u64]) -> Result<Thread<'m>, Fault> {
        let (symbol, function) = self.defined_at(function)?;
        let (mut passed, mut next) = (Vec::new(), 0);
        for &parameter in &function.signature.params {
            if next < arguments.len() {
                passed.push((parameter, next));
                next += self.words.count(parameter.ty).min(code::MAX_FRAME_WORDS);
            }
        }
        let mut thread = Thread { slots: arguments.to_vec(), ..Thread::default() };
        thread.slots.resize(next, 0);
        self.enter(&mut thread, symbol, function, &passed)?;
        Ok(thread)
    }

    fn place_globals(&mut self) -> Result<(), Fault> {
        for (symbol, global) in &self.module.globals {
            let (kind, size, align) = match &global.definition {
                Definition::Alias(..) => continue,
                _ if !global.is_defined() && global.linkage == Linkage::Weak => continue,
                Definition::Function(..) => (Kind::Function(symbol), 0, 1),
                Definition::Variable(Some(variable)) => {
                    (Kind::Variable, variable.size, variable.align)
                }
                Definition::Variable(None) if global.space == crate::SHARED_SPACE => (
                    Kind::Variable,
                    launch::DYNAMIC_SHARED_BYTES,
                    global.placement.align.unwrap_or(0).max(128),
                ),
                Definition::Variable(None) => (Kind::Undefined, 0, 1),
            };
            let address = self.memory.create(kind, size, align.into()).ok_or_else(|| {
                Fault::new(format!("no room for the {size} bytes of @{}", global.name))
            })?;
            self.memory.label(address, kind, &global.name);
            self.addresses[symbol] = address;
        }
        for (symbol, global) in &self.module.globals {
            if let Definition::Alias(target, offset) = global.definition {
                self.addresses[symbol] = self.addresses[target].wrapping_add_signed(offset);
            }
        }
        Ok(())
    }

    fn initialise_globals(&mut self) -> Result<(), Fault> {
        let pointer_bytes = u64::from(self.module.pointer_bits / 8);
        for (symbol, global) in &self.module.globals {
            let Definition::Variable(Some(variable)) = &global.definition else { continue };
            let address = self.addresses[symbol];
            self.memory
                .write(address, variable.bytes.len() as u64)?
                .copy_from_slice(&variable.bytes);
            for field in &variable.pointers {
                let target = self.addresses[field.target].wrapping_add_signed(field.addend);
                self.memory.store(address + field.offset, pointer_bytes, target)?;
            }
            if variable.constant {
                self.memory.label(address, Kind::Constant, &global.name);
            }
        }
        Ok(())
    }
}
