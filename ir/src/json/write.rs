//! Shows a function to a pass.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::operation::effect;
use super::{Block, Instruction, Operation, VERSION};
use crate::keywords::FLAGS;
use crate::print::Words;
use crate::{Constant, Dump, Function, Module, Op, Type, Value};

/// One function as JSON, with what is needed to read a pass's answer.
pub struct Question<'a> {
    pub(super) module: &'a Module,
    pub(super) function: &'a Function,
    pub(super) names: Dump,
    /// The types and constants that the text has, by their spelling.
    pub(super) types: FxHashMap<String, Type>,
    pub(super) constants: FxHashMap<String, (Type, Constant)>,
    text: String,
}

#[derive(Serialize)]
struct Document<'a> {
    version: u32,
    name: &'a str,
    pointer_bits: u32,
    params: Vec<Parameter>,
    result: String,
    blocks: Vec<Block<Instruction>>,
}

#[derive(Serialize)]
struct Parameter {
    name: String,
    #[serde(rename = "type")]
    ty: String,
}

impl<'a> Question<'a> {
    /// Shows `function`, which is well formed and is called `name`.
    pub fn new(module: &'a Module, name: &str, function: &'a Function) -> Question<'a> {
        let (names, words) = (module.dump_function(name, function), &mut Words::new(module));
        let (types, constants, text) = Default::default();
        let mut this = Question { module, function, names, types, constants, text };
        let params = Vec::from_iter(function.params.iter().map(|&it| Parameter {
            name: this.operand(it, words),
            ty: this.ty(function[it].ty, words),
        }));
        let blocks = Vec::from_iter(function.layout.iter().map(|&block| Block {
            label: this.names.labels[block].clone(),
            instructions: Vec::from_iter(
                function.blocks[block].iter().map(|&it| this.instruction(it, words)),
            ),
        }));
        let (result, pointer_bits) =
            (this.ty(function.signature.result(), words), module.pointer_bits);
        let document = Document { version: VERSION, name, pointer_bits, params, result, blocks };
        this.text = serde_json::to_string(&document).expect("every key is a string");
        this
    }

    /// The JSON, on one line.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What the JSON calls a parameter or result.
    pub(super) fn name(&self, value: Value) -> Option<String> {
        let name = self.names.names[value].as_ref();
        name.filter(|_| self.function[value].ty != Type::Void).map(|name| format!("%{name}"))
    }

    fn ty(&mut self, ty: Type, words: &mut Words<'_>) -> String {
        let text = words.ty(ty);
        self.types.insert(text.clone(), ty);
        text
    }

    fn constant(&mut self, ty: Type, constant: &Constant, words: &mut Words<'_>) -> String {
        let text = words.constant(ty, constant);
        self.constants.insert(text.clone(), (ty, constant.clone()));
        text
    }

    fn operand(&mut self, value: Value, words: &mut Words<'_>) -> String {
        let function = self.function;
        match (function.as_constant(value), self.name(value)) {
            (Some(constant), _) => self.constant(function[value].ty, constant, words),
            (None, Some(name)) => name,
            // Unreachable code may use what has been removed.
            (None, None) => self.constant(function[value].ty, &Constant::Undef, words),
        }
    }

    fn instruction(&mut self, value: Value, words: &mut Words<'_>) -> Instruction {
        let (function, node) = (self.function, &self.function[value]);
        let mut args = Vec::from_iter(node.args.iter().map(|&it| self.operand(it, words)));
        let (mut blocks, mut cases) = (Vec::from_iter(node.op.successors()), Vec::new());
        match &node.op {
            Op::Phi(sources) => {
                let is_placed = |block: crate::Block| !self.names.labels[block].is_empty();
                let pairs = sources.iter().copied().zip(args);
                (blocks, args) = pairs.filter(|it| is_placed(it.0)).unzip();
            }
            Op::Switch(switch) => {
                let ty = function[node.args[0]].ty;
                cases.extend(switch.cases.iter().map(|it| self.constant(ty, &it.0, words)));
            }
            _ => {}
        }
        let flags = FLAGS.iter().filter(|it| node.flags.contains(it.1));
        let place = self.module.place(node.origin);
        Instruction {
            id: Some(value.as_u32()),
            dest: self.name(value),
            operation: Operation::of(&node.op),
            ty: (node.ty != Type::Void).then(|| self.ty(node.ty, words)),
            args,
            labels: blocks.into_iter().map(|it| self.names.labels[it].clone()).collect(),
            cases,
            flags: flags.map(|it| it.0.to_owned()).collect(),
            effect: effect(&node.op),
            line: place
                .map(|it| it.debug.as_ref().map_or(it.line, |debug| debug.line))
                .filter(|&line| line != 0),
        }
    }
}
