//! Turns a pure function into a formula, by running it on unknown arguments.
//!
//! A branch on a known condition is followed, which unrolls loops. Any other splits the path in
//! two, and where paths meet again, selects choose between their values. The path that is furthest
//! behind always goes next, so they meet as soon as they can.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use trilane_ir::{
    BinaryOp, Block, CastOp, Constant, Function, Graph, IntPredicate, Module, Node, Op, Origin,
    Symbol, Type, Value, eval,
};

use super::Formula;
use crate::opt::{Context, reduce_variables};
use crate::{Architecture, Options};

const MAX_STEPS: usize = 1 << 20;
const MAX_DEPTH: usize = 64;
const MAX_TABLE: u64 = 4096;

pub(super) fn flatten(module: &Module, symbol: Symbol) -> Result<Formula, String> {
    let signature = &module.globals[symbol].body().ok_or("it has no body")?.signature;
    let is_word =
        |ty: Type| ty == Type::F32 || !ty.is_vector() && ty.int_bits().is_some_and(|it| it <= 32);
    let mut types = signature.params.iter().map(|it| it.ty).chain([signature.result()]);
    if let Some(ty) = types.find(|&it| !is_word(it)) {
        let ty = if ty.lane().is_none() && ty != Type::Void {
            "a struct".to_owned()
        } else {
            ty.to_string()
        };
        return Err(format!(
            "it does not fit: it takes or gives {ty}, and a register holds an integer of up to 32 bits or a float"
        ));
    } else if !(1..=3).contains(&signature.params.len()) || signature.variadic.is_some() {
        return Err(format!(
            "it does not fit: it has {} parameters, and an instruction has 1 to 3 operands",
            signature.params.len()
        ));
    }
    let out = Function::new(signature.clone(), Origin::UNKNOWN);
    let (params, (made, bodies, steps)) = (out.params.clone(), Default::default());
    let mut run = Run { module, out, made, bodies, steps };
    let result = run.call(symbol, &params, 0)?;
    Formula::cut(&run.out, &params, result)
}

struct Run<'a> {
    module: &'a Module,
    out: Function,
    made: FxHashMap<(Op, Type, Vec<Value>), Value>,
    bodies: FxHashMap<Symbol, std::rc::Rc<Function>>,
    steps: usize,
}

/// The condition under which execution comes here, and what each value then is.
#[derive(Clone)]
struct Path {
    condition: Value,
    values: FxHashMap<Value, Value>,
}

impl Run<'_> {
    /// The function, with its local variables in registers.
    fn body(&mut self, symbol: Symbol, depth: usize) -> Result<std::rc::Rc<Function>, String> {
        let (module, global) = (self.module, &self.module.globals[symbol]);
        let Some(body) = global.body().filter(|_| depth < MAX_DEPTH) else {
            return Err(match global.inline_assembly() {
                Some(_) => "it is not pure: it has inline assembly".to_owned(),
                None if global.is_defined() => {
                    "it does not fit: it recurses with no fixed depth".to_owned()
                }
                None => format!(
                    "it is not known to be pure: it calls `{}`, which is defined elsewhere",
                    global.name
                ),
            });
        };
        let prepare = || {
            let (mut body, target) =
                (body.clone_unnamed(), Options::new(Architecture::Nyuzi).target());
            reduce_variables(&mut body, &mut Context::new(module, &target, Default::default()));
            body.into()
        };
        Ok(self.bodies.entry(symbol).or_insert_with(prepare).clone())
    }

    fn call(&mut self, symbol: Symbol, arguments: &[Value], depth: usize) -> Result<Value, String> {
        let function = self.body(symbol, depth)?;
        let (graph, always) = (Graph::of(&function), self.number(Type::I1, 1));
        let values = function.params.iter().copied().zip(arguments.iter().copied()).collect();
        let mut waiting = BTreeMap::from([(0, Path { condition: always, values })]);
        let mut result = None;
        while let Some((position, mut path)) = waiting.pop_first() {
            if waiting.is_empty() && result.is_none() {
                path.condition = always;
            }
            let block = graph.loops().order()[position as usize];
            for &value in &function.blocks[block][function.phis(block).len()..] {
                self.steps +=
                    1 + if function[value].op.is_terminator() { path.values.len() } else { 0 };
                if self.steps > MAX_STEPS {
                    return Err(
                        "it does not fit: it has a loop that is long, or has no fixed bound".into(),
                    );
                }
                let node = &function[value];
                let args =
                    Vec::from_iter(node.args.iter().map(|&it| self.read(&function, &path, it)));
                if node.op == Op::Return {
                    let returned = args.first().copied().unwrap_or(always);
                    result = Some(
                        result.map_or(returned, |it| self.select(path.condition, returned, it)),
                    );
                } else if node.op.is_terminator() {
                    for (target, condition) in self.edges(node, &args)? {
                        let arriving = self.follow(&function, &path, [block, target], condition);
                        let position = graph.loops().position(target);
                        let merged = waiting
                            .remove(&position)
                            .into_iter()
                            .fold(arriving, |new, old| self.merge(new, old));
                        waiting.insert(position, merged);
                    }
                } else {
                    let made = self.operate(node, &args, depth)?;
                    path.values.insert(value, made);
                }
            }
        }
        result.ok_or_else(|| "it never returns".to_owned())
    }

    fn read(&mut self, function: &Function, path: &Path, value: Value) -> Value {
        path.values.get(&value).copied().unwrap_or_else(|| {
            self.out.constant(
                function[value].ty,
                function.as_constant(value).cloned().unwrap_or(Constant::Undef),
            )
        })
    }

    /// The successors that may be taken, each with its condition.
    fn edges(&mut self, node: &Node, args: &[Value]) -> Result<Vec<(Block, Value)>, String> {
        let (mut edges, mut otherwise) = (Vec::new(), self.number(Type::I1, 1));
        let (tests, default) = match &node.op {
            Op::Jump(target) => (Vec::new(), *target),
            Op::Branch([yes, no], _) => (vec![(*yes, args[0])], *no),
            Op::Switch(switch) => {
                let test = |(key, target): &(Constant, Block)| {
                    let key = self.out.constant(self.out[args[0]].ty, key.clone());
                    (
                        *target,
                        self.make(Op::IntCompare(IntPredicate::Eq), Type::I1, &[args[0], key]),
                    )
                };
                (switch.cases.iter().map(test).collect(), switch.default)
            }
            Op::Unreachable => return Ok(edges),
            _ => return Err("it is not pure: it may throw".into()),
        };
        for (target, holds) in tests {
            let one = self.number(Type::I1, 1);
            let fails = self.logic(BinaryOp::Xor, holds, one);
            otherwise = self.logic(BinaryOp::And, otherwise, fails);
            edges.push((target, holds));
        }
        edges.push((default, otherwise));
        edges.retain(|it| self.out.as_bits(it.1) != Some(0));
        Ok(edges)
    }

    fn follow(
        &mut self,
        function: &Function,
        path: &Path,
        [from, to]: [Block; 2],
        holds: Value,
    ) -> Path {
        let mut next =
            Path { condition: self.logic(BinaryOp::And, path.condition, holds), ..path.clone() };
        for &phi in function.phis(to) {
            if let Op::Phi(sources) = &function[phi].op
                && let Some(index) = sources.iter().position(|&it| it == from)
            {
                next.values.insert(phi, self.read(function, path, function[phi].args[index]));
            }
        }
        next
    }

    fn merge(&mut self, new: Path, mut old: Path) -> Path {
        // What only one path has defined does not dominate the block, so nothing there reads it.
        old.values.retain(|value, _| new.values.contains_key(value));
        old.values
            .iter_mut()
            .for_each(|(value, own)| *own = self.select(old.condition, *own, new.values[value]));
        Path { condition: self.logic(BinaryOp::Or, old.condition, new.condition), ..old }
    }

    fn operate(&mut self, node: &Node, args: &[Value], depth: usize) -> Result<Value, String> {
        match &node.op {
            Op::Call(_) => {
                let callee = self.out.as_symbol(args[0]).ok_or("it calls through a pointer")?;
                self.call(callee, &args[1..], depth + 1)
            }
            Op::Load(access) if access.is_plain() => self.look_up(node.ty, args[0]),
            Op::ExtractMember(path) => {
                let mut whole = args[0];
                while let Node { op: Op::InsertMember(own), args, .. } = &self.out[whole] {
                    if own == path {
                        return Ok(args[1]);
                    }
                    whole = args[0];
                }
                Ok(self.make(node.op.clone(), node.ty, args))
            }
            Op::Select => Ok(self.select(args[0], args[1], args[2])),
            Op::Alloca { .. } => {
                Err("it does not fit: it keeps an array or a struct in memory".into())
            }
            Op::Store(_) | Op::Atomic(..) | Op::MemoryCopy { .. } | Op::MemorySet(_) => {
                Err("it is not pure: it writes memory".into())
            }
            Op::Load(_) => Err("it is not pure: it has a volatile or atomic access".into()),
            _ if node.ty.is_vector() => Err("it does not fit: it has vectors of its own".into()),
            op if op.is_pure() && !matches!(op, Op::Grid(..)) => {
                Ok(self.make(op.clone(), node.ty, args))
            }
            Op::Trap => Err("it is not pure: it may trap".into()),
            _ => Err("it is not pure: it reads or changes the machine's state".into()),
        }
    }

    /// A load from a constant table, as a lane of a constant vector.
    fn look_up(&mut self, ty: Type, mut address: Value) -> Result<Value, String> {
        let size = self.module.size_of(ty);
        let mut index = self.number(Type::I32, 0);
        let mut steps = Vec::new();
        while let Node { op: Op::Offset { stride }, args, .. } = &self.out[address] {
            steps.push((*stride, args[1]));
            address = args[0];
        }
        let Some(&Constant::Address(symbol, mut start)) = self.out.as_constant(address) else {
            return Err("it is not pure: it reads memory".into());
        };
        let global = &self.module.globals[symbol];
        let Some(table) = global.variable().filter(|it| it.constant && it.pointers.is_empty())
        else {
            return Err(format!(
                "it is not pure: it reads `{}`, which is not a constant",
                global.name
            ));
        };
        let misfit = || {
            format!(
                "it does not fit: `{}` is no plain table of up to {MAX_TABLE} numbers",
                global.name
            )
        };
        if !(1..=8).contains(&size)
            || ty.is_vector()
            || !(1..=MAX_TABLE).contains(&(table.size / size))
        {
            return Err(misfit());
        }
        for (stride, step) in steps {
            if let Some(known) = self.out.as_signed(step) {
                start = start.wrapping_add(known.wrapping_mul(stride as i64));
                continue;
            }
            let scale = Some(stride / size).filter(|it| it * size == stride).ok_or_else(misfit)?;
            let cast =
                if self.out[step].ty.int_bits() < Some(32) { CastOp::SExt } else { CastOp::Trunc };
            let step = if self.out[step].ty == Type::I32 {
                step
            } else {
                self.make(Op::Cast(cast), Type::I32, &[step])
            };
            let scale = self.number(Type::I32, scale);
            let scaled = self.logic(BinaryOp::Mul, step, scale);
            index = self.logic(BinaryOp::Add, index, scaled);
        }
        let first = self.number(Type::I32, (start / size as i64) as u32 as u64);
        index = Some(self.logic(BinaryOp::Add, index, first))
            .filter(|_| start % size as i64 == 0)
            .ok_or_else(misfit)?;
        let byte = |at: u64| u64::from(table.bytes.get(at as usize).copied().unwrap_or(0));
        let entry = |n: u64| (0..size).map(|it| byte(n * size + it) << (8 * it)).sum();
        let entries = (0..table.size / size).map(|it| Constant::Bits(entry(it))).collect();
        let entries = self
            .out
            .constant(ty.with_lanes((table.size / size) as u32), Constant::Elements(entries));
        Ok(self.make(Op::ExtractLane, ty, &[entries, index]))
    }

    fn number(&mut self, ty: Type, bits: u64) -> Value {
        self.out.constant(ty, Constant::Bits(bits))
    }

    fn logic(&mut self, op: BinaryOp, left: Value, right: Value) -> Value {
        let neutral = Some(u64::from(matches!(op, BinaryOp::And | BinaryOp::Mul)));
        match [left, right].map(|it| self.out.as_bits(it) == neutral) {
            [true, _] => right,
            [_, true] => left,
            _ => self.make(Op::Binary(op), self.out[left].ty, &[left, right]),
        }
    }

    fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        match (self.out.as_bits(condition), &self.out[condition]) {
            _ if yes == no => yes,
            (Some(holds), _) => {
                if holds == 1 {
                    yes
                } else {
                    no
                }
            }
            (_, Node { op: Op::Binary(BinaryOp::Xor), args, .. })
                if self.out.as_bits(args[1]) == Some(1) =>
            {
                self.make(Op::Select, self.out[yes].ty, &[args[0], no, yes])
            }
            _ => self.make(Op::Select, self.out[yes].ty, &[condition, yes, no]),
        }
    }

    /// The operation, folded, or shared with an equal one.
    fn make(&mut self, op: Op, ty: Type, args: &[Value]) -> Value {
        let known = args.iter().map(|&it| Some((self.out[it].ty, self.out.as_constant(it)?)));
        match known.collect::<Option<Vec<_>>>().and_then(|it| eval::fold(&op, ty, &it, 32)) {
            Some(folded) => self.out.constant(ty, folded),
            None => {
                let node = Node::new(op.clone(), ty, args, Origin::UNKNOWN);
                *self.made.entry((op, ty, args.to_vec())).or_insert_with(|| self.out.add(node))
            }
        }
    }
}
