//! Gives a thread its place in the grid, and its block's shared memory, as parameters.
//!
//! The kernel gets a copy that takes them first, and so does each function that it reaches and
//! that needs them. A call through a pointer compares it with each such function.

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{
    Build, Builder, Constant, Definition, Function, Global, IntPredicate, MemoryEffects, Module,
    Node, Op, Origin, Parameter, SHARED_SPACE, Signature, Symbol, Type, Value,
};

use super::find::{Callers, calls, needs_a_grid, with_callers};
use super::grid::{CONTEXT, SHARED, STATE, grid_parameter};
use super::private::Area;
use crate::refusal::Refusal;
use crate::vectorize::{editing, finish};

/// Dynamic shared memory starts at a multiple of this.
const DYNAMIC_ALIGNMENT: u32 = 128;

pub(super) struct Bound {
    pub kernel: Symbol,
    pub copies: FxHashSet<Symbol>,
    /// The copies that may wait for other threads.
    pub waiting: FxHashSet<Symbol>,
    /// The bytes of the kernel's shared variables. Dynamic shared memory follows them.
    pub shared_bytes: u32,
}

fn with_context(signature: &Signature) -> Signature {
    let ty = |index| if matches!(index, SHARED | STATE) { Type::PTR } else { Type::I32 };
    let mut signature = signature.clone();
    signature.params.splice(..0, (0..CONTEXT).map(|index| Parameter::new(ty(index))));
    // Shared variables are now reached through an argument.
    signature.attributes.memory = MemoryEffects::all();
    signature.variadic = signature.variadic.map(|named| named + CONTEXT as u32);
    signature
}

/// Whether a call passes and expects the types that a function has.
pub(super) fn agrees(call: &Signature, own: &Signature) -> bool {
    let types = |signature: &Signature| -> Vec<_> {
        let named = signature.variadic.map_or(usize::MAX, |named| named as usize);
        signature.params.iter().take(named).map(|it| it.ty).collect()
    };
    types(call) == types(own) && (call.results.is_empty() || call.result() == own.result())
}

struct Binder<'a> {
    /// For each function that needs the context, its copy.
    copies: FxHashMap<Symbol, Symbol>,
    /// Those of them that a pointer may lead to.
    indirect: Vec<Symbol>,
    shared: &'a FxHashMap<Symbol, u64>,
}

/// `address_taken` lists the functions that a pointer may lead to.
pub(super) fn bind(
    module: &mut Module,
    kernel: Symbol,
    address_taken: &[Symbol],
) -> Result<Bound, Refusal> {
    let body_of = |symbol: Symbol| module.globals[symbol].body();
    let mut reached = module.reachable([kernel]);
    if reached.iter().filter_map(|&it| body_of(it)).flat_map(calls).any(|call| call.0.is_none()) {
        let is_device_function = |it: &Symbol| !module.globals[*it].kernel;
        let pointed_to = address_taken.iter().copied().filter(is_device_function);
        reached = module.reachable(pointed_to.chain([kernel]));
    }
    let (shared, shared_bytes) = lay_out_shared(module, &reached)?;
    let (mut callers, mut asking, mut waiting) = (Callers::default(), vec![kernel], Vec::new());
    for (symbol, body) in reached.iter().filter_map(|&it| Some((it, body_of(it)?))) {
        let callees: FxHashSet<_> = calls(body).map(|call| call.0).collect();
        let pointed_to = if callees.contains(&None) { address_taken } else { &[] };
        for &callee in callees.iter().flatten().chain(pointed_to.iter().filter(|it| **it != kernel))
        {
            callers.entry(callee).or_default().push(symbol);
        }
        let ops = || body.instructions().map(|it| &body[it].op);
        if ops().any(needs_a_grid)
            || module.references(symbol).iter().any(|it| shared.contains_key(&it.0))
        {
            asking.push(symbol);
        }
        if ops().any(|op| matches!(op, Op::Barrier | Op::Warp(_))) {
            waiting.push(symbol);
        }
    }
    let (needy, waiting) = (with_callers(asking, &callers), with_callers(waiting, &callers));
    reached.retain(|symbol| needy.contains(symbol));
    let mut copies = FxHashMap::default();
    for &symbol in &reached {
        let Global { name, origin, .. } = &module.globals[symbol];
        let (name, origin) = (format!("{name}.thread"), *origin);
        copies.insert(symbol, module.add_internal(&name, Function::default().into(), origin));
    }
    let is_candidate = |it: &Symbol| needy.contains(it) && *it != kernel;
    let indirect = address_taken.iter().copied().filter(is_candidate).collect();
    let binder = Binder { copies, indirect, shared: &shared };
    for symbol in reached {
        let body = binder.copy(module, symbol)?;
        module.globals[binder.copies[&symbol]].definition = body.into();
    }
    let copies = binder.copies;
    let waiting = waiting.iter().map(|symbol| copies[symbol]).collect();
    Ok(Bound {
        kernel: copies[&kernel],
        copies: copies.into_values().collect(),
        waiting,
        shared_bytes,
    })
}

fn lay_out_shared(
    module: &Module,
    symbols: &[Symbol],
) -> Result<(FxHashMap<Symbol, u64>, u32), Refusal> {
    let (mut area, mut offsets, mut dynamic) = (Area::default(), FxHashMap::default(), Vec::new());
    for &symbol in symbols {
        let global = &module.globals[symbol];
        let refuse =
            |problem| Err(Refusal::new(global.origin, format!("`{}` {problem}", global.name)));
        let Definition::Variable(contents) = &global.definition else { continue };
        match contents {
            Some(it)
                if it.pointers.iter().any(|to| module.globals[to.target].space == SHARED_SPACE) =>
            {
                return refuse("cannot start out pointing to shared memory");
            }
            _ if global.space != SHARED_SPACE => {}
            None => dynamic.push(symbol),
            Some(it) if !it.pointers.is_empty() || it.bytes.iter().any(|&byte| byte != 0) => {
                return refuse("is in shared memory, which has no initial values");
            }
            Some(it) => {
                // Rows of a tile are then whole vectors.
                let align = if it.size >= 64 { it.align.max(64) } else { it.align };
                offsets.insert(symbol, area.place(it.size, align, global.origin)?);
            }
        }
    }
    let align = dynamic
        .iter()
        .filter_map(|&it| module.globals[it].placement.align)
        .fold(DYNAMIC_ALIGNMENT, u32::max);
    let end = area.place(0, align, Origin::UNKNOWN)?;
    offsets.extend(dynamic.into_iter().map(|symbol| (symbol, end)));
    Ok((offsets, end as u32))
}

impl Binder<'_> {
    fn copy(&self, module: &Module, symbol: Symbol) -> Result<Function, Refusal> {
        let global = &module.globals[symbol];
        let mut function = global.body().expect("only a body can need the context").clone();
        function.signature = with_context(&function.signature);
        let mut context = Vec::new();
        for index in 0..CONTEXT {
            let ty = function.signature.params[index].ty;
            context.push(function.add(Node::new(Op::Param, ty, &[], global.origin)));
        }
        function.params.splice(..0, context.iter().copied());
        let (mut builder, start) = editing(module, function);
        builder.try_rewrite(|builder, value| {
            for index in 0..builder.function[value].args.len() {
                let operand = builder.function[value].args[index];
                builder.function[value].args[index] = self.locate(builder, operand)?;
            }
            Ok(match builder.function[value].op.clone() {
                Op::Grid(query, axis) => {
                    builder.replace(value, context[grid_parameter(query, axis)]);
                    false
                }
                Op::Call(signature) => self.redirect(builder, value, &signature),
                _ => true,
            })
        })?;
        builder.jump(start);
        Ok(finish(builder))
    }

    /// Turns the address of a shared variable into an offset from the block's memory.
    fn locate(&self, builder: &mut Builder<'_>, value: Value) -> Result<Value, Refusal> {
        let mut work = Vec::from_iter(builder.function.as_constant(value));
        while let Some(constant) = work.pop() {
            match constant {
                Constant::Elements(elements) => work.extend(elements),
                Constant::Address(symbol, addend) if self.shared.contains_key(symbol) => {
                    let ty = builder.ty(value);
                    if !matches!(ty, Type::Scalar(_)) {
                        let message =
                            "a constant vector or aggregate cannot point to shared memory";
                        return Err(Refusal::new(builder.origin, message));
                    }
                    let offset = self.shared[symbol].wrapping_add_signed(*addend);
                    let pointer = builder.field(builder.function.params[SHARED], offset);
                    return Ok(builder.point_like(pointer, ty));
                }
                _ => {}
            }
        }
        Ok(value)
    }

    /// Calls the callee's copy if it has one. Says whether the original call stays.
    fn redirect(&self, builder: &mut Builder<'_>, call: Value, signature: &Signature) -> bool {
        let Node { ty, args, .. } = builder.function[call].clone();
        let call_copy = |builder: &mut Builder<'_>, copy| {
            let (args, callee) =
                ([&builder.function.params[..CONTEXT], &args[1..]].concat(), builder.symbol(copy));
            builder.call(with_context(signature), callee, &args)
        };
        if let Some(callee) = builder.function.as_symbol(args[0]) {
            let Some(&copy) = self.copies.get(&callee) else { return true };
            let result = call_copy(builder, copy);
            builder.replace(call, result);
            return false;
        }
        let ([done], result) =
            (builder.new_blocks(), (ty != Type::Void).then(|| builder.local(ty)));
        let complete = |builder: &mut Builder<'_>, value| {
            result.into_iter().for_each(|result| builder.set(result, value));
            builder.jump(done);
        };
        for &symbol in &self.indirect {
            if builder.module.globals[symbol]
                .body()
                .is_some_and(|it| agrees(signature, &it.signature))
            {
                let address =
                    builder.function.constant(builder.ty(args[0]), Constant::Address(symbol, 0));
                let ([other], is_it) =
                    (builder.new_blocks(), builder.compare(IntPredicate::Eq, args[0], address));
                builder.leave_unless(is_it, other);
                let value = call_copy(builder, self.copies[&symbol]);
                complete(builder, value);
                builder.block = other;
            }
        }
        let value = builder.call(signature.clone(), args[0], &args[1..]);
        complete(builder, value);
        builder.block = done;
        if let Some(result) = result {
            let value = builder.get(result);
            builder.replace(call, value);
        }
        false
    }
}
