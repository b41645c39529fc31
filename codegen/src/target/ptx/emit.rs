//! Turns an allocated function into PTX statements.

use cranelift_entity::EntityRef;
use trilane_ir::Symbol;
use trilane_isa::ptx::{
    Extent, Function, Guard, Instruction, Operand, Signature, Space, Statement, Type, Variable,
    generated_name,
};

use super::op::{Argument, Line, Op};
use super::registers::{DECLARATIONS, FRAME, PREDICATE};
use super::unit::identifier;
use super::{Ptx, abi};
use crate::emit::{Emission, Mark};
use crate::machine::{Action, FrameAddress, Kind, Label, PReg};
use crate::refusal::Refusal;

/// Carries a predicate from memory, which cannot be loaded directly.
const BYTE_REGISTER: &str = "%byte";

/// A function whose calls are still to be checked against their callees.
pub(crate) struct Emitted {
    /// With only the declarations in its body.
    pub function: Function,
    pub pieces: Vec<Piece>,
    pub wants_listing: bool,
}

/// A part of a function's body.
pub(crate) enum Piece {
    Statement(Statement),
    /// A load or store of this many bytes, which may yet join its neighbours.
    Access {
        instruction: Instruction,
        bytes: u32,
        align: u32,
    },
    /// Stands before the statements of a step.
    Mark(Mark),
    /// A call, with the variables that it passes.
    Call(Callee, Signature),
}

pub(crate) enum Callee {
    Symbol(Symbol),
    Register(String),
}

struct Emitter<'a> {
    emission: &'a Emission<'a, Ptx>,
    pieces: Vec<Piece>,
    /// For each class, how many registers to declare.
    counts: [u32; 3],
    uses_frame: bool,
    loads_predicates: bool,
    open_call: Signature,
}

pub(super) fn label_name(label: Label) -> String {
    generated_name("block", label.index())
}

fn name(text: &str) -> Operand {
    Operand::Name(text.to_owned())
}

pub(super) fn emit(emission: &Emission<'_, Ptx>) -> Result<Emitted, Refusal> {
    let mut emitter = Emitter {
        emission,
        pieces: Vec::new(),
        counts: [0; 3],
        uses_frame: false,
        loads_predicates: false,
        open_call: Signature::default(),
    };
    for &label in emission.layout.blocks() {
        if label.index() > 0 {
            emitter.pieces.push(Piece::Statement(Statement::Label(label_name(label))));
        }
        for step in &emission.code.blocks[label] {
            emitter.pieces.push(Piece::Mark(Mark::of(step, 0)));
            emitter.action(label, &step.action);
        }
    }
    let signature = abi::signature(&emission.function.signature, abi::CALLEE);
    let mut function = Function::new(identifier(emission.module, emission.symbol), signature);
    function.is_kernel = emission.module.globals[emission.symbol].kernel;
    for name in ["maxntid", "reqntid", "minnctapersm", "maxnreg"] {
        let given = emission
            .function
            .signature
            .attributes
            .string(&format!("nvvm.{}", name.replace("minnctapersm", "minctasm")));
        let numbers = given
            .filter(|_| function.is_kernel)
            .map(|it| it.split(',').flat_map(str::parse).collect());
        function.directives.extend(numbers.map(|numbers| (name.to_owned(), numbers)));
    }
    function.body = Some(emitter.declarations());
    Ok(Emitted {
        function,
        pieces: super::vectors::join_accesses(emitter.pieces),
        wants_listing: emission.wants_listing,
    })
}

impl Emitter<'_> {
    fn declarations(&self) -> Vec<Statement> {
        let mut statements = Vec::new();
        if self.uses_frame {
            let frame = &self.emission.code.frame;
            let extent = Extent::Array(frame.local_bytes.max(1).into());
            let mut array =
                Variable::new(generated_name("frame", 0), Space::Local, Type::B8, extent);
            array.alignment = frame.realign.unwrap_or(FRAME.stack_align);
            statements.push(Statement::Variable(array));
        }
        for ((prefix, ty), count) in DECLARATIONS.into_iter().zip(self.counts) {
            if count > 0 {
                let count = Some(count.into());
                statements.push(Statement::Registers { ty, name: prefix.to_owned(), count });
            }
        }
        if self.loads_predicates {
            let name = BYTE_REGISTER.to_owned();
            statements.push(Statement::Registers { ty: Type::B32, name, count: None });
        }
        statements
    }

    fn register(&mut self, register: PReg) -> String {
        let class = usize::from(register.class().0);
        self.counts[class] = self.counts[class].max(register.index() + 1);
        format!("{}{}", DECLARATIONS[class].0, register.index())
    }

    /// The frame's array, and an offset into it.
    fn in_frame(&mut self, at: FrameAddress) -> (String, i64) {
        self.uses_frame = true;
        let frame = &self.emission.code.frame;
        let start = match at.base {
            base if base == FRAME.stack_pointer => 0,
            base if base == FRAME.frame_pointer => frame.local_bytes + frame.save_bytes,
            base => frame.base_pointer.filter(|_| base == FRAME.base_pointer).expect(
                "every offset is in reach, so only the frame's own pointers serve as bases",
            ),
        };
        (generated_name("frame", 0), i64::from(start) + i64::from(at.offset))
    }

    fn frame_operand(&mut self, at: FrameAddress) -> Operand {
        let (array, offset) = self.in_frame(at);
        Operand::Address(array, offset)
    }

    fn push(&mut self, guard: Option<(PReg, bool)>, mnemonic: &str, operands: Vec<Operand>) {
        let mut instruction = Instruction::new(mnemonic, operands);
        instruction.guard = guard
            .map(|(register, when)| Guard { predicate: self.register(register), negated: !when });
        self.pieces.push(Piece::Statement(Statement::Instruction(instruction)));
    }

    fn action(&mut self, label: Label, action: &Action) {
        match *action {
            Action::Instruction { inst, ref registers, address } => {
                let Emission { body, ops, .. } = self.emission;
                match body.instructions[inst].kind {
                    Kind::Target(op) => {
                        self.operation(label, &ops[op as usize], registers, address)
                    }
                    Kind::Jump => self.jump(None, label, body.blocks[label].successors[0]),
                    Kind::Return => self.push(None, "ret", Vec::new()),
                    _ => {}
                }
            }
            Action::Copy { to, from, .. } => {
                let mnemonic = format!("mov{}", DECLARATIONS[usize::from(to.class().0)].1);
                let operands = [to, from].map(|it| Operand::Name(self.register(it)));
                self.push(None, &mnemonic, operands.into());
            }
            Action::Load { to, at, bytes } => {
                let (register, address) =
                    (Operand::Name(self.register(to)), self.frame_operand(at));
                if to.class() == PREDICATE {
                    self.loads_predicates = true;
                    self.push(None, "ld.local.u8", vec![name(BYTE_REGISTER), address]);
                    let operands = vec![register, name(BYTE_REGISTER), Operand::Integer(0)];
                    self.push(None, "setp.ne.u32", operands);
                } else {
                    self.push(None, &format!("ld.local.u{}", 8 * bytes), vec![register, address]);
                }
            }
            Action::Store { from, at, bytes } => {
                let address = self.frame_operand(at);
                if from.class() == PREDICATE {
                    for value in [false, true] {
                        let operands = vec![address.clone(), Operand::Integer(value.into())];
                        self.push(Some((from, value)), "st.local.u8", operands);
                    }
                } else {
                    let operands = vec![address, Operand::Name(self.register(from))];
                    self.push(None, &format!("st.local.u{}", 8 * bytes), operands);
                }
            }
            Action::Address { to, at } => {
                let (to, (array, offset)) = (Operand::Name(self.register(to)), self.in_frame(at));
                self.push(None, "cvta.local.u64", vec![to, Operand::Offset(array, offset)]);
            }
        }
    }

    fn jump(&mut self, guard: Option<(PReg, bool)>, from: Label, to: Label) {
        let layout = &self.emission.layout;
        if guard.is_some() || !layout.falls_through(from, to) {
            self.push(guard, "bra", vec![Operand::Name(label_name(layout.destination(to)))]);
        }
    }

    fn operation(&mut self, label: Label, op: &Op, registers: &[PReg], at: Option<FrameAddress>) {
        match op {
            Op::Line(line) => self.line(line, registers, at),
            &Op::Branch([taken, other]) => {
                let when = !self.emission.layout.falls_through(label, taken);
                let [first, second] = if when { [taken, other] } else { [other, taken] };
                self.jump(Some((registers[0], when)), label, first);
                self.jump(None, label, second);
            }
            Op::BeginCall(signature) => {
                let variables = signature.parameters.iter().chain(&signature.results).cloned();
                let statements =
                    [Statement::Open].into_iter().chain(variables.map(Statement::Variable));
                self.pieces.extend(statements.map(Piece::Statement));
                self.open_call = signature.clone();
            }
            Op::Call(symbol) => {
                let callee = match symbol {
                    Some(symbol) => Callee::Symbol(*symbol),
                    None => Callee::Register(self.register(registers[0])),
                };
                self.pieces.push(Piece::Call(callee, std::mem::take(&mut self.open_call)));
            }
            Op::EndCall => self.pieces.push(Piece::Statement(Statement::Close)),
        }
    }

    fn line(&mut self, line: &Line, registers: &[PReg], at: Option<FrameAddress>) {
        let module = self.emission.module;
        let mut rest = registers.iter().copied();
        let mut next = || rest.next().expect("each register argument is an operand");
        let operand = |argument: &Argument| match *argument {
            Argument::Result(_) | Argument::Register(_) => Operand::Name(self.register(next())),
            Argument::Pointer(_, offset) => Operand::Address(self.register(next()), offset.into()),
            Argument::Frame(..) => self.frame_operand(at.expect("it has a frame operand")),
            Argument::Symbol(symbol, offset) => Operand::Offset(identifier(module, symbol), offset),
            Argument::Variable(symbol, offset) => {
                Operand::Address(identifier(module, symbol), offset.into())
            }
            Argument::Fixed(ref operand) => operand.clone(),
        };
        let operands = line.arguments.iter().map(operand).collect();
        match line.transfer {
            Some((bytes, align)) => {
                let instruction = Instruction::new(&line.mnemonic, operands);
                self.pieces.push(Piece::Access { instruction, bytes, align });
            }
            None => self.push(line.guard.map(|when| (next(), when)), &line.mnemonic, operands),
        }
    }
}
