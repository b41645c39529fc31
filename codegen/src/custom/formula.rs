//! What an instruction computes, in a normal form.

use rustc_hash::FxHashMap;
use trilane_ir::eval::Straight;
use trilane_ir::{Constant, Function, Global, Module, Node, Op, Origin, Signature, Type, Value};

use super::flatten::flatten;

const NAME: &str = "instruction";
const LAYOUT: &str = "e-p:32:32-i64:64";
/// What Nyuzi's own arithmetic gives for any NaN.
const NAN: u32 = 0x7fff_ffff;
const MAX_OPERATIONS: usize = 4096;

/// A function of one block, with one to three parameters and no effects. Its operations have no
/// flags, and stand in the order in which the result needs them. A table is a constant vector.
#[derive(Clone, Debug)]
pub struct Formula {
    /// The function.
    pub function: Function,
}

impl Formula {
    /// That of the function called `name` in `module`, or why it cannot be an instruction.
    pub fn of(module: &mut Module, name: &str) -> Result<Formula, String> {
        crate::lower::lower(module, None, false).map_err(|it| it.to_string())?;
        let symbol = module.find(name).filter(|&it| module.globals[it].body().is_some());
        flatten(module, symbol.ok_or("no such function is defined there")?)
    }

    /// The part of `source` that computes `result` from `inputs`.
    pub(super) fn cut(
        source: &Function,
        inputs: &[Value],
        result: Value,
    ) -> Result<Formula, String> {
        let signature = Signature::new(
            inputs.iter().map(|&it| source[it].ty.element()),
            source[result].ty.element(),
        );
        let mut function = Function::new(signature, Origin::UNKNOWN);
        let entry = function.layout.first().copied().unwrap_or_else(|| function.add_block());
        let mut copies = FxHashMap::from_iter(inputs.iter().copied().zip(function.params.clone()));
        let mut work = vec![result];
        while let Some(&value) = work.last() {
            let node = &source[value];
            if copies.contains_key(&value) {
                work.pop();
            } else if let Some(&operand) = node.args.iter().find(|it| !copies.contains_key(it)) {
                work.push(operand);
            } else {
                let is_table = matches!(node.op, Op::Const(Constant::Elements(_)));
                let ty = if is_table { node.ty } else { node.ty.element() };
                if ty.int_bits().is_none() && !ty.is_float() {
                    return Err(format!(
                        "it computes with {ty}, and an instruction has only numbers"
                    ));
                } else if copies.len() > MAX_OPERATIONS {
                    return Err(format!("it has more than {MAX_OPERATIONS} operations"));
                }
                let args = Vec::from_iter(node.args.iter().map(|it| copies[it]));
                let copy = match &node.op {
                    Op::Const(Constant::Undef) => function.constant(ty, Constant::Bits(0)),
                    Op::Const(constant) => function.constant(ty, constant.clone()),
                    Op::Freeze => args[0],
                    op => function.append(entry, Node::new(op.clone(), ty, &args, Origin::UNKNOWN)),
                };
                copies.insert(value, copy);
            }
        }
        function
            .append(entry, Node::new(Op::Return, Type::Void, &[copies[&result]], Origin::UNKNOWN));
        Ok(Formula { function })
    }

    /// Reads what [`text`](Self::text) wrote.
    pub fn parse(text: &str) -> Result<Formula, String> {
        Formula::of(&mut trilane_ir::parse(NAME, text, LAYOUT).map_err(|it| it.to_string())?, NAME)
    }

    /// As LLVM IR that defines `@instruction`.
    pub fn text(&self) -> String {
        let mut module = Module::new(LAYOUT.to_owned(), 32);
        module.add(Global::new(NAME, self.function.clone().into(), Origin::UNKNOWN));
        let text = module.to_string();
        text[text.find("define").unwrap_or(0)..].to_owned()
    }

    /// The value that it returns.
    pub fn result(&self) -> Value {
        self.function[self.function.terminator(self.function.entry())].args[0]
    }

    /// Its operations, in order.
    pub fn operations(&self) -> impl Iterator<Item = &Node> {
        self.function.instructions().map(|it| &self.function[it]).filter(|it| it.op != Op::Return)
    }

    /// It, ready to run.
    pub fn evaluator(&self) -> Straight {
        Straight::new(&self.function, NAN).expect("a formula has that form")
    }
}
