//! Prints a function's header and blocks, and names its values.

use crate::alias::AccessPath;
use std::fmt::Display;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Printer, identifier, join};
use crate::{Block, Constant, Flags, Function, Op, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Naming {
    /// The source's names, and LLVM's numbering for what has none.
    Source,
    /// `%v3` and `%block1`, as in the verifier's messages.
    Indices,
    /// The source's names, numbers included, and indices for what has none.
    Lasting,
}

pub(super) struct FunctionPrinter<'p, 'a> {
    pub printer: &'p mut Printer<'a>,
    pub function: &'p Function,
    /// LLVM's phis list a predecessor once for each edge.
    pub edges: FxHashMap<(Block, Block), usize>,
    pub naming: Naming,
    text: String,
    pub values: SecondaryMap<Value, Option<String>>,
    blocks: SecondaryMap<Block, Option<String>>,
    taken: FxHashSet<&'p str>,
    unnamed: usize,
    temporaries: usize,
}

impl<'p, 'a> FunctionPrinter<'p, 'a> {
    pub fn new(printer: &'p mut Printer<'a>, function: &'p Function, naming: Naming) -> Self {
        let (edges, text, values, blocks, taken, unnamed, temporaries) = Default::default();
        let mut this = FunctionPrinter {
            printer,
            function,
            edges,
            naming,
            text,
            values,
            blocks,
            taken,
            unnamed,
            temporaries,
        };
        for &block in &function.layout {
            for successor in function.successors(block) {
                *this.edges.entry((block, successor)).or_default() += 1;
            }
        }
        match naming {
            Naming::Source => this.assign_names(|this, name, _| this.choose(name)),
            Naming::Lasting => this.assign_names(Self::choose_lasting),
            Naming::Indices => {}
        }
        this
    }

    fn assign_names(
        &mut self,
        choose: fn(&mut Self, &'p Option<Box<str>>, &dyn Display) -> String,
    ) {
        let function = self.function;
        for &param in &function.params {
            self.values[param] = Some(choose(self, &function.value_names[param], &param));
        }
        for &block in &function.layout {
            self.blocks[block] = Some(choose(self, &function.block_names[block], &block));
            for &value in &function.blocks[block] {
                // In LLVM's text, an `invoke` has its result itself.
                let result = match &function[value].op {
                    Op::Invoke(signature, [normal, _]) if signature.result() != Type::Void => {
                        let mut after = function.blocks[*normal].iter().copied();
                        after.find(|&it| function[it].op == Op::InvokeResult).unwrap_or(value)
                    }
                    op if *op == Op::InvokeResult || function[value].ty == Type::Void => continue,
                    _ => value,
                };
                self.values[result] = Some(choose(self, &function.value_names[result], &result));
                self.values[value] = self.values[result].clone();
            }
        }
    }

    fn choose_lasting(&mut self, name: &'p Option<Box<str>>, index: &dyn Display) -> String {
        match name.as_deref().filter(|name| self.taken.insert(name)) {
            Some(name) if name.bytes().all(|b| b.is_ascii_digit()) => name.to_owned(),
            Some(name) => identifier(name),
            // Front ends start no name like this, so it is not taken.
            None => format!("${index}"),
        }
    }

    fn choose(&mut self, name: &'p Option<Box<str>>) -> String {
        match name.as_deref() {
            Some(name) if !name.bytes().all(|b| b.is_ascii_digit()) && self.taken.insert(name) => {
                identifier(name)
            }
            _ => {
                self.unnamed += 1;
                (self.unnamed - 1).to_string()
            }
        }
    }

    /// `around` is the text before its result type, and that after its parameters.
    pub fn definition(mut self, name: &str, around: [&str; 2]) -> String {
        let function = self.function;
        self.text = self.header(name, around) + "\n";
        for &block in &function.layout {
            self.text += &format!("{}:\n", &self.block(block)[1..]);
            for &value in &function.blocks[block] {
                if self.naming == Naming::Source && function[value].op == Op::InvokeResult {
                    continue;
                }
                let line = self.line(block, value);
                self.text += &format!("  {line}\n");
            }
        }
        self.text + "}"
    }

    pub fn header(&mut self, name: &str, around: [&str; 2]) -> String {
        let (function, signature) = (self.function, &self.function.signature);
        let params = signature.params.iter().zip(&function.params).map(|(param, &value)| {
            format!("{} {}", self.printer.parameter(param), self.operand(value))
        });
        let params = join(params.chain(signature.variadic.map(|_| "...".to_owned())));
        let (results, name) = (self.printer.results(signature), identifier(name));
        let personality = function
            .personality
            .map(|it| format!(" personality ptr {}", self.printer.address(it, 0).1));
        let ([before, after], personality) = (around, personality.unwrap_or_default());
        format!("define{before}{results} @{name}({params}){after}{personality} {{")
    }

    pub fn line(&mut self, block: Block, value: Value) -> String {
        let mut text = self.instruction(block, value).unwrap_or_else(|| self.generic(value));
        if self.printer.is_complete {
            text.extend(self.attachment(value));
            text.extend(self.loop_hints(value));
        }
        match self.function[value].ty {
            Type::Void if self.values[value].is_none() => text,
            _ => format!("{} = {text}", self.operand(value)),
        }
    }

    fn loop_hints(&mut self, value: Value) -> Option<String> {
        let (node, printer) = (&self.function[value], &mut *self.printer);
        let group = node.flags.contains(Flags::PARALLEL).then(|| printer.node(String::new()));
        if !node.op.is_terminator() {
            return group.map(|it| format!(", !llvm.access.group {it}"));
        }
        let hints = [
            group.map(|it| format!(r#"!"llvm.loop.parallel_accesses", {it}"#)),
            node.flags
                .contains(Flags::REASSOC)
                .then(|| r#"!"llvm.loop.vectorize.enable", i1 true"#.to_owned()),
            node.flags
                .contains(Flags::SCALAR)
                .then(|| r#"!"llvm.loop.vectorize.width", i32 1"#.to_owned()),
        ];
        let hints = join(hints.into_iter().flatten().map(|it| printer.node(it)));
        (!hints.is_empty()).then(|| format!(", !llvm.loop {}", printer.node(format!(", {hints}"))))
    }

    fn attachment(&mut self, value: Value) -> Option<String> {
        let weights = match &self.function[value].op {
            Op::Branch(_, Some(weights)) => &weights[..],
            Op::Switch(switch) if !switch.weights.is_empty() => &switch.weights,
            op => {
                let tag = op.clone().access_mut()?.tag?;
                let AccessPath { outer, scalar, offset, is_immutable } =
                    self.printer.module.alias_types.paths[tag.index()];
                let last = if is_immutable { ", i64 1" } else { "" };
                return Some(format!(
                    ", !tbaa {}",
                    self.printer.node(format!("!{outer}, !{scalar}, i64 {offset}{last}"))
                ));
            }
        };
        let weights = join(weights.iter().map(|weight| format!("i32 {weight}")));
        Some(format!(", !prof {}", self.printer.node(format!(r#"!"branch_weights", {weights}"#))))
    }

    /// Prints a step that LLVM needs before the instruction, and gives its name. A dump has one
    /// line for each instruction, so there the step stands in place of its name.
    pub fn temporary(&mut self, instruction: String) -> String {
        if self.naming == Naming::Lasting {
            return format!("({instruction})");
        }
        loop {
            self.temporaries += 1;
            let name = format!("step.{}", self.temporaries);
            if !self.taken.contains(&*name) {
                self.text += &format!("  %{name} = {instruction}\n");
                return format!("%{name}");
            }
        }
    }

    pub fn block(&self, block: Block) -> String {
        self.blocks[block].as_ref().map_or_else(|| format!("%{block}"), |name| format!("%{name}"))
    }

    pub fn operand(&mut self, value: Value) -> String {
        match (self.function.as_constant(value), &self.values[value]) {
            (Some(&Constant::Address(symbol, 0)), _) if self.naming == Naming::Lasting => {
                self.printer.address(symbol, 0).1
            }
            (Some(constant), _) => self.printer.constant(self.function[value].ty, constant),
            (None, Some(name)) => format!("%{name}"),
            (None, None) => format!("%{value}"),
        }
    }

    pub fn typed(&mut self, value: Value) -> String {
        format!("{} {}", self.printer.ty(self.function[value].ty), self.operand(value))
    }

    pub fn typed_list(&mut self, values: &[Value]) -> String {
        join(values.iter().map(|&value| self.typed(value)))
    }

    /// The form for what LLVM cannot say, ill-formed instructions included.
    pub fn generic(&mut self, value: Value) -> String {
        let node = &self.function[value];
        format!("{:?} {} ({})", node.op, self.printer.ty(node.ty), self.typed_list(&node.args))
    }
}
