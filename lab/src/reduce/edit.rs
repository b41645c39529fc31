//! The ways to make a module smaller. An edit may give invalid IR, which is then not tried.

use std::sync::Arc;

use trilane_ir::{
    Access, Build, Builder, Constant, Definition, Function, Global, Module, Node, Op, Origin,
    Replacements, Signature, Symbol, Type, Value, Variable,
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
                module.globals[symbol].undefine();
                continue;
            };
            self.change(module, symbol, &mut body, &values);
            body.remove_unreachable_blocks();
            if !self.combines() {
                body.remove_dead_code();
            }
            module.globals[symbol].definition = body.into();
            if self == Edit::Parameter {
                stop_passing(module, symbol, values[0]);
            }
            if matches!(self, Edit::Inline | Edit::Descend) {
                undefine_unused(module, symbol);
            }
        }
    }

    fn change(self, module: &mut Module, symbol: Symbol, body: &mut Function, values: &[Value]) {
        let mut replacements = Replacements::default();
        match self {
            Edit::DeadCode => body.remove_dead_code(),
            Edit::Merge => {
                body.remove_unreachable_blocks();
                body.merge_blocks();
            }
            _ => {}
        }
        for &value in values {
            let (ty, origin) = (body[value].ty, body[value].origin);
            match self {
                Edit::Follow { last } => {
                    let targets: Vec<_> = body[value].op.successors().collect();
                    let target = targets[if last { targets.len() - 1 } else { 0 }];
                    body[value] = Node::new(Op::Jump(target), Type::Void, &[], origin);
                }
                Edit::Return => body[value] = return_zero(body),
                Edit::Constant(bits) => {
                    let constant = Constant::int(ty.int_bits().unwrap_or(64), bits as i64);
                    replacements.replace(value, body.constant(ty, constant));
                }
                Edit::Parameter => {
                    replacements.replace(value, body.constant(ty, Constant::Bits(0)))
                }
                Edit::Operand(index) => like_operand(body, value, index)
                    .into_iter()
                    .for_each(|it| replacements.replace(value, it)),
                Edit::Opaque => {
                    let zeros = Variable { size: 4096, align: 64, ..Variable::default() };
                    let global = Global::new("opaque", Definition::Variable(Some(zeros)), origin);
                    let symbol = module.find(&global.name).unwrap_or_else(|| module.add(global));
                    let pointer = body.constant(Type::PTR, Constant::Address(symbol, 0));
                    let access = Access { volatile: true, ..Access::aligned(64) };
                    body[value] = Node::new(Op::Load(access), ty, &[pointer], origin);
                }
                Edit::Inline => inline(module, body, value),
                Edit::Descend => descend(module, symbol, body, value),
                _ => observe(module, body, value),
            }
        }
        replacements.apply(body);
    }
}

fn like_operand(body: &Function, value: Value, index: usize) -> Option<Value> {
    let node = &body[value];
    node.args.iter().copied().filter(|&it| body[it].ty == node.ty && it != value).nth(index)
}

fn callee<'a>(module: &'a Module, body: &Function, call: Value) -> Option<&'a Function> {
    let Op::Call(signature) = &body[call].op else { return None };
    module.globals[body.callee(call)?].body().filter(|it| signature.matches(&it.signature))
}

/// Drops the internal definitions that neither `changed` nor any visible definition needs.
fn undefine_unused(module: &mut Module, changed: Symbol) {
    let visible = module.globals.iter().filter(|it| !it.1.linkage.is_local()).map(|it| it.0);
    let needed = module.reachable(
        visible
            .chain([changed])
            .chain(module.constructors.iter().chain(&module.destructors).map(|it| it.1)),
    );
    let unused = module.globals.iter_mut().filter(|it| needed.binary_search(&it.0).is_err());
    unused.for_each(|it| it.1.undefine());
}

fn return_zero(body: &mut Function) -> Node {
    let types: Vec<_> = body.signature.results.iter().map(|result| result.ty).collect();
    let zeros: Vec<_> = types.into_iter().map(|ty| body.constant(ty, Constant::Bits(0))).collect();
    Node::new(Op::Return, Type::Void, &zeros, Origin::UNKNOWN)
}

fn inline(module: &Module, body: &mut Function, call: Value) {
    let Some(callee) = callee(module, body, call) else { return };
    let mut builder = Builder::new(module, &mut *body);
    builder.rewrite(|builder, value| {
        if value == call {
            builder.inline(call, callee);
        }
        value != call
    });
    builder.finish();
    body.remove_unreachable_blocks();
    body.merge_blocks();
}

/// Puts the callee in the place of `body`, with the call's constants for its parameters.
fn descend(module: &Module, symbol: Symbol, body: &mut Function, call: Value) {
    let Some(mut inner) = callee(module, body, call).cloned() else { return };
    let arguments = body[call].args[1..]
        .iter()
        .filter_map(|&it| Some((body[it].ty, body.as_constant(it)?.clone())));
    let arguments: Vec<_> = arguments.map(|(ty, constant)| inner.constant(ty, constant)).collect();
    let mut replacements = Replacements::default();
    inner.params.iter().zip(arguments).for_each(|(&own, given)| replacements.replace(own, given));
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
    replacements.apply(&mut inner);
    *body = inner;
}

fn observe(module: &mut Module, body: &mut Function, value: Value) {
    let find = |&block| Some((block, body.blocks[block].iter().position(|&it| it == value)?));
    let Some((block, index)) = body.layout.iter().find_map(find) else { return };
    body.blocks[block].truncate(index + 1);
    let (signature, origin) = (Signature::new([Type::I32], Type::Void), body[value].origin);
    let exit = module.declare("exit", &signature, origin);
    let mut builder = Builder::at(module, body, block, origin);
    let (exit, status) = (builder.symbol(exit), builder.zext(value, Type::I32));
    builder.call(signature, exit, &[status]);
    builder.effect(Op::Unreachable, &[]);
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
            if body.callee(value) == Some(callee)
                && let Node { op: Op::Call(signature), args, .. } = &mut body[value]
                && index < signature.params.len()
            {
                Arc::make_mut(signature).params.remove(index);
                args.remove(index + 1);
            }
        }
    }
}
