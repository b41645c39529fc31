//! Reads a pass's answer into a copy of the function that it was shown, and verifies it.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::{Instruction, Operation, Question, VERSION};
use crate::keywords::{FLAGS, find};
use crate::text::unquote;
use crate::verify::{Dialect, check, check_labelled};
use crate::{
    Block, Constant, ControlFlow, Definition, Error, Flags, Function, Node, Op, Scalar,
    SwitchCases, Type, Value,
};

#[derive(Deserialize)]
#[serde(expecting = "the function, as an object with `version` and `blocks`")]
struct Answer {
    version: u32,
    blocks: Vec<super::Block<serde_json::Value>>,
}

struct Reader<'a> {
    question: &'a Question<'a>,
    function: Function,
    /// The instructions that were shown.
    given: FxHashSet<Value>,
    /// Those that the answer has placed already. Another with the same `id` is a copy.
    placed: FxHashSet<Value>,
    values: FxHashMap<String, Value>,
    blocks: FxHashMap<String, Block>,
    /// How a message points at each instruction of the answer.
    labels: SecondaryMap<Value, String>,
}

impl Question<'_> {
    /// The function that a pass has answered with, if it is well formed.
    pub fn read_answer(&self, text: &str) -> Result<Function, Error> {
        let refuse = |cause: String| Error::new(cause, None);
        let Answer { version, blocks } = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| refuse(format!("its answer is not a function as JSON: {cause}")))?;
        if version != VERSION {
            return Err(refuse(format!("its answer has version {version}, and not {VERSION}")));
        }
        let mut reader = Reader::new(self);
        reader.declare_blocks(&blocks).map_err(refuse)?;
        let instructions = reader.declare_instructions(blocks).map_err(refuse)?;
        for (value, instruction) in instructions {
            let outcome = reader.define(value, &instruction);
            outcome.map_err(|cause| refuse(format!("{}: {cause}", reader.labels[value])))?;
        }
        let Reader { mut function, labels, .. } = reader;
        let was_plain =
            check(self.module, self.function, &ControlFlow::new(self.function), Dialect::Source);
        let dialect = if was_plain.is_ok() { Dialect::Source } else { Dialect::Lowered };
        check_labelled(self.module, &function, dialect, &labels)?;
        self.restore_names(&mut function);
        Ok(function)
    }

    /// Takes back the names that were made up for the question.
    fn restore_names(&self, function: &mut Function) {
        for value in self.function.instructions() {
            if function.value_names[value].as_deref() == self.names.names[value].as_deref() {
                function.value_names[value] = self.function.value_names[value].clone();
            }
        }
        for &block in &self.function.layout {
            function.block_names[block] = self.function.block_names[block].clone();
        }
    }
}

/// A name as the IR keeps it.
fn bare(name: &str) -> Box<str> {
    let is_quoted = name.len() > 1 && name.starts_with('"') && name.ends_with('"');
    if is_quoted { unquote(name).into() } else { name.into() }
}

impl<'a> Reader<'a> {
    fn new(question: &'a Question<'a>) -> Reader<'a> {
        let mut function = question.function.clone();
        function.layout.clear();
        function.blocks.values_mut().for_each(Vec::clear);
        let params = function.params.iter().filter_map(|&it| Some((question.name(it)?, it)));
        let (values, given) = (params.collect(), question.function.instructions().collect());
        let (placed, blocks, labels) = Default::default();
        Reader { question, function, given, placed, values, blocks, labels }
    }

    fn declare_blocks<I>(&mut self, blocks: &[super::Block<I>]) -> Result<(), String> {
        let Question { function: old, names, .. } = self.question;
        let known = FxHashMap::from_iter(old.layout.iter().map(|&it| (&names.labels[it], it)));
        for super::Block { label, instructions } in blocks {
            if label.is_empty() {
                return Err("a block has an empty label".to_owned());
            }
            if instructions.is_empty() {
                return Err(format!("the block `{label}` is empty; end it with `br` or `ret`"));
            }
            let block = known.get(label).copied();
            let block = block.unwrap_or_else(|| self.function.blocks.push(Vec::new()));
            if self.blocks.insert(label.clone(), block).is_some() {
                return Err(format!("two blocks have the label `{label}`"));
            }
            self.function.layout.push(block);
            self.function.block_names[block] = Some(bare(label));
        }
        if blocks.is_empty() { Err("its answer has no blocks".to_owned()) } else { Ok(()) }
    }

    /// Gives each instruction its place, name and type, so that any may then refer to any other.
    fn declare_instructions(
        &mut self,
        blocks: Vec<super::Block<serde_json::Value>>,
    ) -> Result<Vec<(Value, Instruction)>, String> {
        let (old, mut all) = (self.question.function, Vec::new());
        for super::Block { label, instructions } in blocks {
            let (block, first) = (self.blocks[&label], all.len());
            for (index, json) in instructions.into_iter().enumerate() {
                let at = format!("instruction {index} of the block `{label}`");
                let instruction =
                    Instruction::deserialize(json).map_err(|cause| format!("{at}: {cause}"))?;
                let result = instruction.dest.as_ref().map(|it| format!("{it} = "));
                let (result, op) = (result.unwrap_or_default(), &instruction.operation.op);
                let at = format!("`{result}{op}`, {at}");
                let value = self.declare(&instruction).map_err(|it| format!("{at}: {it}"))?;
                self.function.blocks[block].push(value);
                self.labels[value] = at;
                all.push((value, instruction));
            }
            // A new instruction is charged to the source line of the next old one.
            let mut origin = old[old.terminator(old.entry())].origin;
            for (value, instruction) in all[first..].iter().rev() {
                match instruction.id {
                    Some(_) => origin = self.function[*value].origin,
                    None => self.function[*value].origin = origin,
                }
            }
        }
        Ok(all)
    }

    fn earlier(&self, instruction: &Instruction) -> Result<Option<Value>, String> {
        let given = |id: u32| {
            let value = (id != u32::MAX).then(|| Value::from_u32(id));
            value.filter(|it| self.given.contains(it)).ok_or_else(|| {
                format!("no instruction had the `id` {id}; leave it out of a new instruction")
            })
        };
        instruction.id.map(given).transpose()
    }

    fn declare(&mut self, instruction: &Instruction) -> Result<Value, String> {
        let ty = instruction.ty.as_deref().map_or(Ok(Type::Void), |it| self.ty(it))?;
        let value = match self.earlier(instruction)? {
            Some(earlier) if self.placed.insert(earlier) => earlier,
            Some(earlier) => self.function.add(self.question.function[earlier].clone()),
            None => self.function.add(Node::new(Op::Unreachable, ty, &[], crate::Origin::UNKNOWN)),
        };
        self.function[value].ty = ty;
        match (&instruction.dest, ty) {
            (None, _) => {}
            (Some(_), Type::Void) => return Err("a `dest` needs a `type`".to_owned()),
            (Some(dest), _) => {
                let name = dest.strip_prefix('%').filter(|it| !it.is_empty());
                let name = name.ok_or("a `dest` is `%` and a name")?;
                if self.values.insert(dest.clone(), value).is_some() {
                    return Err(format!(
                        "`{dest}` is defined twice; give each result its own name"
                    ));
                }
                self.function.value_names[value] = Some(bare(name));
            }
        }
        Ok(value)
    }

    fn define(&mut self, value: Value, instruction: &Instruction) -> Result<(), String> {
        let args: Result<Vec<_>, _> = instruction.args.iter().map(|it| self.operand(it)).collect();
        let earlier = self.earlier(instruction)?.map(|it| &self.question.function[it]);
        let args = args?;
        let op = self.operation(instruction, earlier.map(|it| &it.op), &args)?;
        if instruction.operation.op == "switch" && self.function[value].ty != Type::Void {
            return Err("a `switch` has no `type`".to_owned());
        }
        let shown = Flags::from_iter(FLAGS.iter().map(|it| it.1));
        let is_kept = |it: &&Node| std::mem::discriminant(&it.op) == std::mem::discriminant(&op);
        let mut flags = earlier.filter(is_kept).map_or(Flags::empty(), |it| it.flags - shown);
        for word in &instruction.flags {
            flags |= find(FLAGS, word).ok_or_else(|| format!("unknown flag `{word}`"))?;
        }
        let node = &mut self.function[value];
        (node.op, node.args, node.flags) = (op, args.into(), flags);
        Ok(())
    }

    fn operation(
        &self,
        instruction: &Instruction,
        earlier: Option<&Op>,
        args: &[Value],
    ) -> Result<Op, String> {
        let block = |label: &String| {
            let found = self.blocks.get(label).copied();
            found.ok_or_else(|| format!("no block has the label `{label}`"))
        };
        let blocks = instruction.labels.iter().map(block).collect::<Result<Vec<_>, _>>()?;
        let same = earlier.filter(|it| Operation::of(it) == instruction.operation);
        Ok(match (instruction.operation.op.as_str(), &blocks[..], same) {
            ("phi", _, _) if blocks.len() == args.len() => Op::Phi(blocks),
            ("phi", ..) => return Err("a `phi` needs one label for each argument".to_owned()),
            ("br", &[target], _) if args.is_empty() => Op::Jump(target),
            ("br", &[taken, other], _) if args.len() == 1 => match same {
                Some(&Op::Branch(old, weights)) if old == [other, taken] && taken != other => {
                    Op::Branch([taken, other], weights.map(|[first, second]| [second, first]))
                }
                Some(&Op::Branch(_, weights)) => Op::Branch([taken, other], weights),
                _ => Op::Branch([taken, other], None),
            },
            ("br", ..) => {
                return Err("a `br` has one label, or a condition and two labels".to_owned());
            }
            ("switch", ..) => self.switch(&instruction.cases, &blocks, same, args)?,
            ("call", [], _) => self.call(same, args)?,
            (_, _, Some(op)) if op.successors().count() == blocks.len() => {
                let mut op = op.clone();
                op.successors_mut().zip(blocks).for_each(|(target, block)| *target = block);
                op
            }
            (_, [], _) => instruction.operation.build(earlier)?,
            (op, ..) => return Err(format!("these `labels` do not suit `{op}`")),
        })
    }

    fn switch(
        &self,
        keys: &[String],
        blocks: &[Block],
        earlier: Option<&Op>,
        args: &[Value],
    ) -> Result<Op, String> {
        let (Some((&default, targets)), &[key]) =
            (blocks.split_first().filter(|it| it.1.len() == keys.len()), args)
        else {
            return Err("a `switch` has one argument, and one more label than `cases`".to_owned());
        };
        let case = |(text, &target): (&String, &Block)| match self.constant(text)? {
            (ty, constant) if ty == self.function[key].ty => Ok((constant, target)),
            _ => Err(format!("the case `{text}` is not of the argument's type")),
        };
        let cases = keys.iter().zip(targets).map(case).collect::<Result<Vec<_>, _>>()?;
        let weights = match earlier {
            Some(Op::Switch(old)) if old.cases == cases => old.weights.clone(),
            _ => Vec::new(),
        };
        Ok(Op::Switch(Box::new(SwitchCases { default, cases, weights })))
    }

    /// A call keeps its own signature, and a new one takes its callee's.
    fn call(&self, earlier: Option<&Op>, args: &[Value]) -> Result<Op, String> {
        let callee = args.first().and_then(|&it| self.function.as_symbol(it));
        let declared = callee.map(|it| &self.question.module.globals[it].definition);
        match (earlier, declared) {
            (Some(op), _) => Ok(op.clone()),
            (None, Some(Definition::Function(signature, _))) if signature.variadic.is_none() => {
                Ok(Op::Call(Arc::new(signature.clone())))
            }
            _ => Err("a new `call` needs a function with a fixed number of parameters as its \
                      first argument, as in `ptr @f`"
                .to_owned()),
        }
    }

    fn operand(&mut self, text: &str) -> Result<Value, String> {
        match self.values.get(text) {
            Some(&value) => Ok(value),
            None if text.starts_with('%') && !text.contains(' ') => {
                Err(format!("it uses `{text}`, which no instruction defines"))
            }
            None => self.constant(text).map(|(ty, it)| self.function.constant(ty, it)),
        }
    }

    fn constant(&self, text: &str) -> Result<(Type, Constant), String> {
        let Question { module, constants, .. } = self.question;
        if let Some(name) = text.strip_prefix("ptr @").filter(|_| !constants.contains_key(text)) {
            let symbol = module.find(&bare(name)).filter(|&it| {
                let global = &module.globals[it];
                global.space == 0
                    && global.intrinsic().is_none()
                    && global.placement.thread_local.is_none()
            });
            let symbol = symbol.ok_or_else(|| format!("the module has no plain `@{name}`"))?;
            return Ok((Type::PTR, Constant::Address(symbol, 0)));
        }
        constants.get(text).cloned().or_else(|| self.parse_constant(text)).ok_or_else(|| {
            format!("`{text}` is neither a name like `%x` nor a typed constant like `i32 1`")
        })
    }

    fn ty(&self, text: &str) -> Result<Type, String> {
        let known =
            self.question.types.get(text).copied().or((text == "void").then_some(Type::Void));
        known
            .or_else(|| Some(self.parse_constant(&format!("{text} undef"))?.0))
            .ok_or_else(|| format!("`{text}` is not a type like `i32`, `ptr` or `<4 x float>`"))
    }

    /// A number or a vector of them. Any other constant would belong to the module made here.
    fn parse_constant(&self, text: &str) -> Option<(Type, Constant)> {
        let source = format!("define void @f() {{\n%x = freeze {text}\nret void\n}}");
        let is_plain = !text.contains(['\n', '\r', '@', ';', '}', '!']);
        let module = is_plain.then(|| crate::parse("", &source, &self.question.module.data_layout));
        let module = module?.ok()?;
        let function = module.bodies().next()?.1;
        let &[only, _] = &function.blocks[function.entry()][..] else { return None };
        let constant = function.as_constant(*function[only].args.first()?)?;
        function[only].ty.lane().filter(|&it| it != Scalar::Extended)?;
        Some((function[only].ty, constant.clone()))
    }
}
