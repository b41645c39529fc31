//! An invented machine, and ways to write or generate functions for it.

// Each test binary uses a part of this.
#![allow(dead_code)]

use std::sync::LazyLock;

use trilane_codegen::case::Case;
use trilane_codegen::frame::{self, Options};
use trilane_codegen::machine::*;
use trilane_codegen::regalloc::LinearScan;
use trilane_ir::Origin;

pub const SCALAR: Class = Class(0);
pub const VECTOR: Class = Class(1);
pub const TEN_BITS: Reach = -512..=511;
pub const FIFTEEN_BITS: Reach = -16384..=16383;

pub fn scalar(index: u32) -> PReg {
    PReg::new(SCALAR, index)
}

/// Of each class, 0 to 7 are caller-saved and 8 to 11 callee-saved.
pub static CALL_CLOBBERS: LazyLock<RegisterSet> =
    LazyLock::new(|| (0..8).flat_map(|it| [scalar(it), PReg::new(VECTOR, it)]).collect());

#[derive(Clone)]
pub struct Machine {
    pub file: RegisterFile,
    pub rules: FrameRules,
}

impl Machine {
    pub fn new() -> Machine {
        let Case { file, rules, .. } = Case::invented(Body::default());
        Machine { file, rules }
    }

    /// A machine, and a function for it with about `regions` branches and loops.
    pub fn random(seed: u64, regions: u32) -> (Machine, Body) {
        let Case { file, rules, body, .. } = Case::random(seed, regions);
        (Machine { file, rules }, body)
    }

    /// Allocates with linear scan, and checks the result.
    pub fn finish(&self, body: &Body, limit: Option<u32>) -> Result<Code, frame::Error> {
        let options = Options {
            name: "f",
            allocator: &LinearScan::default(),
            limit: Limit::of(limit),
            verify: true,
        };
        frame::finish(body, &self.file, &self.rules, &options)
    }
}

/// How many steps have this role.
pub fn count(code: &Code, role: Role) -> usize {
    code.blocks.values().flatten().filter(|step| step.role == role).count()
}

/// Writes a body block by block, in layout order.
#[derive(Default)]
pub struct Builder {
    pub body: Body,
}

impl Builder {
    /// A function whose first block is open.
    pub fn new() -> Builder {
        let mut builder = Builder::default();
        builder.block(0, &[]);
        builder.push(Kind::Entry, &[]);
        builder
    }

    pub fn value(&mut self, class: Class) -> VReg {
        self.body.vregs.push(VRegInfo { class, bytes: if class == SCALAR { 4 } else { 64 } })
    }

    pub fn block(&mut self, loop_depth: u32, parameters: &[VReg]) {
        let start = self.body.instructions.len() as u32;
        let (instructions, parameters) = (start..start, parameters.to_vec());
        self.body.blocks.push(MachineBlock {
            instructions,
            parameters,
            loop_depth,
            ..Default::default()
        });
    }

    fn current(&mut self) -> &mut MachineBlock {
        self.body.blocks.values_mut().next_back().unwrap()
    }

    pub fn push(&mut self, kind: Kind, operands: &[Operand]) -> &mut Instruction {
        self.current().instructions.end += 1;
        let origin = Origin::from_u32(self.body.instructions.len() as u32);
        let inst = self.body.instructions.push(Instruction::new(kind, operands, origin, "test"));
        &mut self.body.instructions[inst]
    }

    /// An operation that reads `inputs` and gives a new value.
    pub fn compute(&mut self, class: Class, inputs: &[VReg]) -> VReg {
        let result = self.value(class);
        let reads = inputs.iter().map(|&input| Operand::read(input));
        self.push(Kind::Target(0), &reads.chain([Operand::write(result)]).collect::<Vec<_>>());
        result
    }

    pub fn consume(&mut self, values: &[VReg]) {
        for &value in values {
            self.push(Kind::Target(0), &[Operand::read(value)]);
        }
    }

    pub fn call(&mut self, operands: &[Operand]) {
        self.body.makes_calls = true;
        self.push(Kind::Target(1), operands).clobbers = Some(&CALL_CLOBBERS);
    }

    pub fn jump(&mut self, to: u32, arguments: &[VReg]) {
        self.push(Kind::Jump, &[]);
        self.current().successors.push(Label::from_u32(to));
        self.current().arguments = arguments.to_vec();
    }

    pub fn branch(&mut self, operands: &[Operand], to: &[u32]) -> &mut Instruction {
        self.current().successors.extend(to.iter().map(|&it| Label::from_u32(it)));
        self.push(Kind::Target(2), operands)
    }

    /// The body, with predecessors filled in.
    pub fn build(mut self) -> Body {
        self.body.find_predecessors();
        self.body
    }

    /// Ends the open block with a return, and builds.
    pub fn ret(mut self) -> Body {
        self.push(Kind::Return, &[]);
        self.build()
    }
}
