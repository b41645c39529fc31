//! The ways to make a module smaller. An edit may give invalid IR, which is then not tried.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use trilane_ir::{
    Access, Block, CastOp, Constant, ControlFlow, Definition, Function, Global, Linkage, Module,
    Node, Op, Origin, Signature, Symbol, Type, Value, Variable,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Edit {
    /// A definition becomes a declaration.
    Undefine,
    /// A block goes only to its first successor, or only to its last.
    Follow {
        last: bool,
    },
    /// A block returns at its end.
    Return,
    DeadCode,
    /// An instruction becomes this constant, or just goes if it has no value.
    Constant(u64),
    /// An instruction becomes its first, second or third operand of its own type.
    Operand(usize),
    /// An instruction becomes a value that no optimiser can see through.
    Opaque,
    /// A block takes in the one that only it jumps to.
    Merge,
    /// A call of a function with one block becomes that block.
    Inline,
    /// A function becomes one that it calls with constants.
    Descend,
    /// A parameter becomes zero, and calls stop passing it.
    Parameter,
    /// The program exits with an integer as soon as it has computed it.
    Observe,
}

/// A definition, and a value in it if the edit needs one.
pub(super) type Place = (Symbol, Option<Value>);

impl Edit {
    pub(super) const ALL: [Edit; 17] = [
        Edit::Undefine,
        Edit::Follow { last: true },
        Edit::Follow { last: false },
        Edit::Return,
        Edit::Merge,
        Edit::DeadCode,
        Edit::Constant(0),
        Edit::Operand(0),
        Edit::Operand(1),
        Edit::Constant(1),
        Edit::Operand(2),
        Edit::Constant(u64::MAX),
        Edit::Inline,
        Edit::Descend,
        Edit::Parameter,
        Edit::Observe,
        Edit::Opaque,
    ];

    /// Whether it can be made in many places at once.
    pub(super) fn combines(self) -> bool {
        !matches!(
            self,
            Edit::Inline | Edit::Descend | Edit::Parameter | Edit::Observe | Edit::Opaque
        )
    }

    pub(super) fn places(self, module: &Module) -> Vec<Place> {
        let mut places = Vec::new();
        for (symbol, global) in module.globals.iter().filter(|it| it.1.is_defined()) {
            let values: Vec<Value> = match (self, global.body()) {
                (Edit::Undefine, _) | (Edit::DeadCode | Edit::Merge, Some(_)) => {
                    places.push((symbol, None));
                    continue;
                }
                (_, None) => continue,
                (Edit::Parameter, Some(body)) => body.params.clone(),
                (_, Some(body)) => {
                    body.instructions().filter(|&it| self.fits(module, body, it)).collect()
                }
            };
            places.extend(values.into_iter().map(|value| (symbol, Some(value))));
        }
        if self == Edit::Observe {
            // The earlier the program ends, the more of it goes.
            places.reverse();
        }
        places
    }

    fn fits(self, module: &Module, body: &Function, value: Value) -> bool {
        let Node { op, ty, args, .. } = &body[value];
        match self {
            Edit::Follow { .. } => op.successors().count() > 1,
            Edit::Return => op.successors().count() > 0,
            Edit::Constant(0) => !op.is_terminator(),
            Edit::Constant(_) => ty.int_bits().is_some(),
            Edit::Operand(index) => like_operand(body, value, index).is_some(),
            Edit::Opaque => ty.lane().is_some() && !matches!(op, Op::Load(_) | Op::Phi(_)),
            Edit::Inline => callee(module, body, value).is_some_and(|it| it.layout.len() == 1),
            Edit::Descend => {
                callee(module, body, value).is_some()
                    && args.iter().all(|&it| body.as_constant(it).is_some())
            }
            _ => !ty.is_vector() && ty.int_bits().is_some() && !matches!(op, Op::Phi(_)),
        }
    }

    pub(super) fn apply(self, module: &mut Module, places: &[Place]) {
        for group in places.chunk_by(|one, other| one.0 == other.0) {
            let (symbol, values) =
                (group[0].0, group.iter().filter_map(|it| it.1).collect::<Vec<_>>());
            let Some(mut body) =
                module.globals[symbol].body().filter(|_| self != Edit::Undefine).cloned()
            else {
                undefine(&mut module.globals[symbol]);
                continue;
            };
            self.change(module, symbol, &mut body, &values);
            drop_unreachable(&mut body);
            if !self.combines() {
                trilane_codegen::opt::remove_dead_code(&mut body);
            }
            module.globals[symbol].definition =
                Definition::Function(body.signature.clone(), Some(Box::new(body)));
            if self == Edit::Parameter {
                stop_passing(module, symbol, values[0]);
            }
            if matches!(self, Edit::Inline | Edit::Descend) {
                undefine_unused(module, symbol);
            }
        }
    }

    fn change(self, module: &mut Module, symbol: Symbol, body: &mut Function, values: &[Value]) {
        let mut replacements = HashMap::new();
        match self {
            Edit::DeadCode => trilane_codegen::opt::remove_dead_code(body),
            Edit::Merge => replacements = merge_blocks(body),
            _ => {}
        }
        for &value in values {
            let (ty, origin) = (body[value].ty, body[value].origin);
            match self {
                Edit::Follow { last } => {
                    let targets: Vec<_> = body[value].op.successors().collect();
                    let target = targets[if last { targets.len() - 1 } else { 0 }];
                    body[value] = Node::new(Op::Jump(target), ty, &[], origin);
                }
                Edit::Return => body[value] = return_zero(body),
                Edit::Constant(bits) => {
                    let constant = Constant::int(ty.int_bits().unwrap_or(64), bits as i64);
                    replacements.insert(value, body.constant(ty, constant));
                }
                Edit::Parameter => {
                    _ = replacements.insert(value, body.constant(ty, Constant::Bits(0)))
                }
                Edit::Operand(index) => {
                    replacements.extend(like_operand(body, value, index).map(|it| (value, it)))
                }
                Edit::Opaque => {
                    let zeros = Variable { size: 4096, align: 64, ..Variable::default() };
                    let pointer =
                        address(module, body, "opaque", Definition::Variable(Some(zeros)));
                    let access = Access { volatile: true, ..Access::aligned(64) };
                    body[value] = Node::new(Op::Load(access), ty, &[pointer], origin);
                }
                Edit::Inline => {
                    replacements.extend(inline(module, body, value).map(|it| (value, it)))
                }
                Edit::Descend => replacements = descend(module, symbol, body, value),
                _ => observe(module, body, value),
            }
        }
        replace(body, &replacements);
    }
}

fn like_operand(body: &Function, value: Value, index: usize) -> Option<Value> {
    let node = &body[value];
    node.args.iter().copied().filter(|&it| body[it].ty == node.ty && it != value).nth(index)
}

fn callee<'a>(module: &'a Module, body: &Function, call: Value) -> Option<&'a Function> {
    let (Op::Call(signature), &Constant::Address(symbol, 0)) =
        (&body[call].op, body.as_constant(*body[call].args.first()?)?)
    else {
        return None;
    };
    module.globals[symbol].body().filter(|it| it.signature == **signature)
}

fn undefine(global: &mut Global) {
    global.linkage = Linkage::External;
    match &mut global.definition {
        Definition::Function(_, body) => *body = None,
        other => *other = Definition::Variable(None),
    }
}

/// Drops the internal definitions that neither `changed` nor any visible definition needs.
fn undefine_unused(module: &mut Module, changed: Symbol) {
    let visible =
        module.globals.iter().filter(|it| it.1.linkage != Linkage::Internal).map(|it| it.0);
    let needed =
        module.reachable(visible.chain([changed]).chain(module.constructors.iter().map(|it| it.1)));
    let unused = module.globals.iter_mut().filter(|it| needed.binary_search(&it.0).is_err());
    unused.for_each(|it| undefine(it.1));
}

fn return_zero(body: &mut Function) -> Node {
    let types: Vec<_> = body.signature.results.iter().map(|result| result.ty).collect();
    let zeros: Vec<_> = types.into_iter().map(|ty| body.constant(ty, Constant::Bits(0))).collect();
    Node::new(Op::Return, Type::Void, &zeros, Origin::UNKNOWN)
}

/// The address of the global with this name, which is added if there is none.
fn address(module: &mut Module, body: &mut Function, name: &str, definition: Definition) -> Value {
    let symbol = module.find(name).unwrap_or_else(|| {
        let (name, linkage, origin) = (name.to_owned(), Linkage::External, Origin::UNKNOWN);
        module.add(Global { name, linkage, space: 0, kernel: false, definition, origin })
    });
    body.constant(Type::PTR, Constant::Address(symbol, 0))
}

/// Removes each key, and makes its users use what it maps to.
fn replace(body: &mut Function, replacements: &HashMap<Value, Value>) {
    // Phis may map to each other in a circle, which the bound cuts.
    let resolve = |value| {
        std::iter::successors(Some(value), |it| replacements.get(it).copied())
            .take(replacements.len() + 1)
            .last()
    };
    body.blocks.values_mut().for_each(|block| block.retain(|it| !replacements.contains_key(it)));
    for value in body.instructions().collect::<Vec<_>>() {
        body[value].args.iter_mut().for_each(|arg| *arg = resolve(*arg).unwrap_or(*arg));
    }
}

fn drop_unreachable(body: &mut Function) {
    let flow = ControlFlow::new(body);
    body.layout.retain(|&block| flow.position(block).is_some());
    for block in body.layout.clone() {
        let sources: HashSet<_> = flow.predecessors(block).iter().collect();
        for phi in body.phis(block).to_vec() {
            let Node { op: Op::Phi(from), args, .. } = &mut body[phi] else { continue };
            (*from, *args) = from
                .iter()
                .copied()
                .zip(args.iter().copied())
                .filter(|it| sources.contains(&it.0))
                .unzip();
        }
    }
}

/// Gives what the phis of the merged blocks become.
fn merge_blocks(body: &mut Function) -> HashMap<Value, Value> {
    let (flow, mut replacements) = (ControlFlow::new(body), HashMap::new());
    let mut hosts = HashMap::<Block, Block>::new();
    for &block in flow.order() {
        while let Some(&Op::Jump(next)) = body.blocks[block].last().map(|&it| &body[it].op)
            && flow.predecessors(next).len() == 1
        {
            replacements.extend(body.phis(next).iter().map(|&phi| (phi, body[phi].args[0])));
            let moved = std::mem::take(&mut body.blocks[next]);
            body.blocks[block].pop();
            body.blocks[block].extend(moved);
            hosts.insert(next, block);
        }
    }
    body.layout.retain(|block| !hosts.contains_key(block));
    for value in body.instructions().collect::<Vec<_>>() {
        if let Op::Phi(sources) = &mut body[value].op {
            sources.iter_mut().for_each(|it| *it = hosts.get(it).copied().unwrap_or(*it));
        }
    }
    replacements
}

fn position(body: &Function, value: Value) -> Option<(Block, usize)> {
    body.layout
        .iter()
        .find_map(|&block| Some((block, body.blocks[block].iter().position(|&it| it == value)?)))
}

/// Copies the callee's instructions in before the call, and gives what stands for its result.
fn inline(module: &Module, body: &mut Function, call: Value) -> Option<Value> {
    let (callee, (block, index)) = (callee(module, body, call)?, position(body, call)?);
    let mut copies: HashMap<_, _> =
        callee.params.iter().copied().zip(body[call].args[1..].to_vec()).collect();
    let (mut added, mut result) = (Vec::new(), None);
    for value in callee.instructions() {
        let mut node = callee[value].clone();
        for arg in &mut node.args {
            *arg = callee
                .as_constant(*arg)
                .map_or_else(|| copies[arg], |it| body.constant(callee[*arg].ty, it.clone()));
        }
        if node.op.is_terminator() {
            result = node.args.first().copied();
        } else {
            added.push(*copies.entry(value).or_insert(body.add(node)));
        }
    }
    body.blocks[block].splice(index..index, added);
    Some(result.unwrap_or_else(|| body.constant(body[call].ty, Constant::Bits(0))))
}

/// Gives the constants that the callee's parameters become.
fn descend(
    module: &Module,
    symbol: Symbol,
    body: &mut Function,
    call: Value,
) -> HashMap<Value, Value> {
    let Some(mut inner) = callee(module, body, call).cloned() else { return HashMap::new() };
    let arguments = body[call].args[1..]
        .iter()
        .filter_map(|&it| Some((body[it].ty, body.as_constant(it)?.clone())));
    let arguments: Vec<_> = arguments.map(|(ty, constant)| inner.constant(ty, constant)).collect();
    let replacements = inner.params.iter().copied().zip(arguments).collect();
    let origin = module.globals[symbol].origin;
    let keeps_results = inner.signature.results == body.signature.results;
    inner.signature = body.signature.clone();
    inner.params = body
        .signature
        .params
        .iter()
        .map(|it| inner.add(Node::new(Op::Param, it.ty, &[], origin)))
        .collect();
    for value in inner.instructions().collect::<Vec<_>>() {
        if inner[value].op == Op::Return && !keeps_results {
            inner[value] = return_zero(&mut inner);
        }
    }
    *body = inner;
    replacements
}

fn observe(module: &mut Module, body: &mut Function, value: Value) {
    let Some((block, index)) = position(body, value) else { return };
    body.blocks[block].truncate(index + 1);
    let (signature, origin) = (Signature::new([Type::I32], Type::Void), body[value].origin);
    let exit = address(module, body, "exit", Definition::Function(signature.clone(), None));
    let cast = if body[value].ty.int_bits() < Some(32) { CastOp::ZExt } else { CastOp::Trunc };
    let status = match body[value].ty {
        Type::I32 => value,
        _ => body.append(block, Node::new(Op::Cast(cast), Type::I32, &[value], origin)),
    };
    body.append(
        block,
        Node::new(Op::Call(Arc::new(signature)), Type::Void, &[exit, status], origin),
    );
    body.append(block, Node::new(Op::Unreachable, Type::Void, &[], origin));
}

/// Takes an unused parameter out of its function, and out of every direct call.
fn stop_passing(module: &mut Module, callee: Symbol, parameter: Value) {
    let body = module.globals[callee].body().filter(|it| it.signature.variadic.is_none());
    let Some(index) = body.and_then(|it| it.params.iter().position(|&it| it == parameter)) else {
        return;
    };
    for (symbol, global) in module.globals.iter_mut() {
        let Definition::Function(signature, Some(body)) = &mut global.definition else { continue };
        if symbol == callee {
            signature.params.remove(index);
            body.signature.params.remove(index);
            body.params.remove(index);
        }
        for value in body.instructions().collect::<Vec<_>>() {
            let first = body[value].args.first().and_then(|&it| body.as_constant(it));
            if first == Some(&Constant::Address(callee, 0))
                && let Node { op: Op::Call(signature), args, .. } = &mut body[value]
                && index < signature.params.len()
            {
                Arc::make_mut(signature).params.remove(index);
                args.remove(index + 1);
            }
        }
    }
}
