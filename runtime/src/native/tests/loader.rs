//! Loads and runs hand-assembled objects.

use crate::native::{Error, Program};
use trilane_isa::object::*;
use trilane_isa::x86::Mnemonic::*;
use trilane_isa::x86::Size::*;
use trilane_isa::x86::{Assembler, Gpr, Instruction, Memory, Target};

struct Builder(Object);

impl Builder {
    fn new() -> Builder {
        Builder(Object::new(Machine::X86_64))
    }

    fn import(&mut self, name: &str) -> SymbolId {
        self.0.add_symbol(Symbol::undefined(name))
    }

    fn define(&mut self, name: &str, section: Section) -> SymbolId {
        let size = section.size();
        let section = self.0.add_section(section);
        let definition = Definition::InSection { section, offset: 0, size };
        self.0.add_symbol(Symbol { definition, ..Symbol::undefined(name) })
    }

    /// A function whose body may call.
    fn function(&mut self, name: &str, body: &[Instruction]) -> SymbolId {
        let mut code = Assembler::default();
        let (push, pop) = (Push.of(Qword).with(Gpr::RBX), Pop.of(Qword).with(Gpr::RBX));
        for instruction in [&[push], body, &[pop, Ret.of(Qword)]].concat() {
            code.emit(&instruction).unwrap();
        }
        let code = code.finish().unwrap();
        let section = Section::new(".text", SectionKind::Text, 16, code.bytes);
        self.define(name, Section { relocations: code.relocations, ..section })
    }

    fn constructor(&mut self, section: &str, symbol: SymbolId) {
        let kind = RelocationKind::X86Absolute64;
        let relocations = vec![Relocation { offset: 0, kind, symbol, addend: 0 }];
        let section = Section::new(section, SectionKind::InitArray, 8, vec![0; 8]);
        self.0.add_section(Section { relocations, ..section });
    }

    fn run(self, overrides: &[(&str, usize)]) -> Result<i32, Error> {
        let arguments = ["program".to_owned(), "41".to_owned()];
        Program::link(&[self.0], overrides)?.run(&arguments, Program::DEFAULT_STACK_BYTES)
    }
}

fn call(symbol: SymbolId) -> Instruction {
    Call.of(Qword).with(Target::Plt(symbol))
}

fn at(symbol: SymbolId) -> Memory {
    Memory::relative(Target::Symbol(symbol), 0)
}

fn set(register: Gpr, value: i64) -> Instruction {
    Mov.of(Dword).with(register).with(value)
}

#[test]
fn main_gets_arguments_and_calls_libc_and_overrides() {
    extern "C" fn successor(number: i32) -> i32 {
        number + 1
    }
    let mut object = Builder::new();
    let (atoi, abs) = (object.import("atoi"), object.import("abs"));
    let body = [
        Mov.of(Qword).with(Gpr::RDI).with(Memory::at(Gpr::RSI, 8)),
        call(atoi),
        Mov.of(Dword).with(Gpr::RDI).with(Gpr::RAX),
        Call.of(Qword).with(Memory::relative(Target::Got(abs), 0)),
    ];
    object.function("main", &body);
    assert_eq!(object.run(&[("abs", successor as *const () as usize)]).unwrap(), 42);
}

#[test]
fn constructors_run_by_priority_and_exit_returns_to_the_caller() {
    let mut object = Builder::new();
    let total = at(object.define("total", Section::zeroed(".bss", 4, 4)));
    let double = object.function("double", &[Shl.of(Dword).with(total).with(1)]);
    let add = object.function("add", &[Add.of(Dword).with(total).with(3)]);
    object.constructor(".init_array", double);
    object.constructor(".init_array.101", add);
    let exit = object.import("exit");
    let load = Mov.of(Dword).with(Gpr::RDI).with(total);
    object.function("main", &[load, call(exit), Ud2.of(Qword)]);
    assert_eq!(object.run(&[]).unwrap(), 6);
}

#[test]
fn a_parallel_loop_covers_its_range() {
    let mut object = Builder::new();
    let total = at(object.define("total", Section::zeroed(".bss", 1 << 16, 4)));
    let length = Sub.of(Dword).with(Gpr::RDX).with(Gpr::RSI);
    let add = Add.of(Dword).with(Memory::at(Gpr::RDI, 0)).with(Gpr::RDX).locked();
    let body = object.function("body", &[length, add]);
    let parallel_for = object.import("anydsl_parallel_for");
    let main = [
        set(Gpr::RDI, 0),
        set(Gpr::RSI, -10),
        set(Gpr::RDX, 990),
        Lea.of(Qword).with(Gpr::RCX).with(total),
        Lea.of(Qword).with(Gpr::R8).with(at(body)),
        call(parallel_for),
        Mov.of(Dword).with(Gpr::RAX).with(total),
    ];
    object.function("main", &main);
    assert_eq!(object.run(&[]).unwrap(), 1000);
}

#[test]
fn linking_errors_name_their_symbols() {
    let mut object = Builder::new();
    let calls = ["no_such_b", "cos", "no_such_a"].map(|name| call(object.import(name)));
    object.import("never_used");
    object.function("main", &calls);
    let twice = Program::load(&[object.0.clone(), object.0.clone()]);
    assert_eq!(twice.unwrap_err().to_string(), "symbol `main` is defined twice");
    let error = object.run(&[]).unwrap_err();
    assert_eq!(error.to_string(), "undefined symbol `no_such_a`, `no_such_b`");
    let empty = Builder(Object::new(Machine::X86_64));
    assert_eq!(empty.run(&[]).unwrap_err().to_string(), "undefined symbol `main`");
}

#[test]
fn writing_to_code_is_a_reported_fault() {
    const CHILD: &str = "TRILANE_TEST_FAULT";
    let mut object = Builder::new();
    if std::env::var_os(CHILD).is_some() {
        let victim = object.function("victim", &[]);
        object.function("main", &[Mov.of(Byte).with(at(victim)).with(0)]);
        object.run(&[]).unwrap();
        return;
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    let output = child.arg("writing_to_code").env(CHILD, "1").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(message.starts_with("error: invalid memory access at address 0x"), "{message}");
    assert!(message.ends_with(" in main+0x1\n"), "{message}");
    assert_eq!(output.status.code(), Some(139));
}
