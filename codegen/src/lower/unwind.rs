//! Exceptions.
//!
//! An unwinder leaves the registers just as a return does. So where a target unwinds, an `invoke` is
//! a call with two more results, the exception and the selector, and a branch on the first. The
//! emitter has the unwinder land just after the call, with those set. To the optimiser, the
//! allocator and its checker, the way to a landing pad is then an edge like any other.
//!
//! Elsewhere an `invoke` is a call, and its landing pad is never reached.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use trilane_ir::{
    AggregateLayout, Block, Build, Builder, Constant, Definition, Error, Function, FunctionFlags,
    IntPredicate, Landing, Module, Node, Op, Origin, Parameter, PointerField, Replacements,
    Signature, Symbol, Type, Value, Variable,
};

pub(super) fn remove_unwinding(function: &mut Function) {
    let (mut results, mut has_changed) = (Replacements::default(), false);
    function.personality = None;
    for index in 0..function.layout.len() {
        let block = function.layout[index];
        let last = function.terminator(block);
        let ending = match &function[last].op {
            Op::Invoke(signature, [normal, _]) => {
                let (normal, ty) = (*normal, signature.result());
                (function[last].op, function[last].ty) = (Op::Call(signature.clone()), ty);
                let mut after = function.blocks[normal].iter().copied();
                if ty != Type::Void
                    && let Some(result) = after.find(|&it| function[it].op == Op::InvokeResult)
                {
                    function.pass_name(result, last);
                    results.replace(result, last);
                }
                Op::Jump(normal)
            }
            Op::Resume => {
                function[last] = Node::new(Op::Trap, Type::Void, &[], function[last].origin);
                Op::Unreachable
            }
            _ => continue,
        };
        function.append(block, Node::new(ending, Type::Void, &[], function[last].origin));
        has_changed = true;
    }
    if has_changed {
        results.apply(function);
        function.remove_unreachable_blocks();
    }
}

/// Lowers the `invoke`s that are left.
pub(super) fn lower_landing_pads(module: &mut Module) -> Result<(), Error> {
    let bodies = module.bodies().filter(|(_, body)| body.personality.is_some());
    for symbol in Vec::from_iter(bodies.map(|it| it.0)) {
        module.edit_body(symbol, lower_function).transpose()?;
    }
    Ok(())
}

/// The variable that holds the address of `symbol`, as position-independent tables need it.
fn word_for(module: &mut Module, symbol: Symbol) -> Symbol {
    let name = format!("DW.ref.{}", module.globals[symbol].name);
    module.find(&name).unwrap_or_else(|| {
        let pointers = vec![PointerField { offset: 0, target: symbol, addend: 0 }];
        let word = Variable { size: 8, align: 8, bytes: vec![0; 8], pointers, constant: true };
        module.add_internal(&name, Definition::Variable(Some(word)), Origin::UNKNOWN)
    })
}

/// The types and filters that one function's landing pads name.
#[derive(Default)]
struct Clauses {
    types: Vec<Option<Symbol>>,
    numbers: FxHashMap<Option<Symbol>, i32>,
    filters: Vec<u8>,
}

impl Clauses {
    fn number(&mut self, module: &mut Module, ty: &Constant) -> i32 {
        let word = if let Constant::Address(symbol, _) = *ty {
            Some(word_for(module, symbol))
        } else {
            None
        };
        *self.numbers.entry(word).or_insert_with(|| {
            self.types.push(word);
            self.types.len() as i32
        })
    }

    fn action(&mut self, module: &mut Module, clause: &Node) -> i32 {
        let Op::Const(constant) = &clause.op else { return 0 };
        let Type::Aggregate(list) = clause.ty else { return self.number(module, constant) };
        let action = !(self.filters.len() as i32);
        for index in 0..module.aggregates[list].member_count() {
            let number = self.number(module, constant.element(index as usize));
            gimli::leb128::write::unsigned(&mut self.filters, number as u64)
                .expect("a vector grows");
        }
        self.filters.push(0);
        action
    }
}

fn lower_function(module: &mut Module, function: &mut Function) -> Result<(), Error> {
    let Some(personality) = function.personality.take() else { return Ok(()) };
    let (mut clauses, mut pads, mut numbers) =
        (Clauses::default(), FxHashMap::default(), Replacements::default());
    for block in function.layout.clone() {
        for value in function.blocks[block].clone() {
            let node = function[value].clone();
            if let Op::LandingPad(is_cleanup) = node.op {
                let mut actions: Vec<_> =
                    node.args.iter().map(|&it| clauses.action(module, &function[it])).collect();
                actions.extend(is_cleanup.then_some(0));
                pads.insert(block, (value, actions));
                function[value] = Node::new(Op::Phi(Vec::new()), node.ty, &[], node.origin);
            } else if function
                .callee(value)
                .is_some_and(|it| module.globals[it].intrinsic() == Some("eh.typeid.for"))
            {
                let ty = node
                    .args
                    .get(1)
                    .and_then(|&it| function.as_constant(it))
                    .unwrap_or(&Constant::Undef);
                let number = Constant::int(32, clauses.number(module, ty).into());
                numbers.replace(value, function.constant(node.ty, number));
            }
        }
    }
    numbers.apply(function);
    let (types, filters) = (clauses.types.into(), clauses.filters.into());
    let tables =
        Landing { personality: word_for(module, personality), types, filters, actions: Vec::new() };
    // Its selectors would mean nothing in another function's table.
    function.signature.attributes.flags |= FunctionFlags::NOINLINE;
    function.signature.attributes.flags -= FunctionFlags::ALWAYSINLINE;
    for block in function.layout.clone() {
        match function[function.terminator(block)].op.clone() {
            Op::Invoke(signature, targets) => {
                let (pad, actions) = pads[&targets[1]].clone();
                let landing = Some(Arc::new(Landing { actions, ..tables.clone() }));
                lower_invoke(
                    module,
                    function,
                    block,
                    Signature { landing, ..Arc::unwrap_or_clone(signature) },
                    targets,
                    pad,
                );
            }
            Op::Resume => lower_resume(module, function, block),
            _ => {}
        }
    }
    trilane_ir::verify_function(module, function)
}

fn lower_invoke(
    module: &mut Module,
    function: &mut Function,
    block: Block,
    mut signature: Signature,
    [normal, unwound]: [Block; 2],
    pad: Value,
) {
    let (own, invoke) = (signature.result(), function[function.terminator(block)].clone());
    let members = [own, Type::PTR, Type::I32].into_iter().filter(|&it| it != Type::Void);
    // It is never in memory, so its offsets mean nothing.
    let fields: Vec<_> = members.map(|ty| (ty, 0)).collect();
    let (size, exception) = (module.size_of(own).max(8), fields.len() as u32 - 2);
    let all =
        module.aggregates.intern(AggregateLayout::Struct { fields, packed: true, size, align: 1 });
    signature.results = vec![Parameter::new(Type::Aggregate(all))];
    signature.attributes.flags -= FunctionFlags::NOUNWIND | FunctionFlags::NORETURN;
    let mut builder = Builder::at(module, function, block, invoke.origin);
    let call = builder.call(signature, invoke.args[0], &invoke.args[1..]);
    let mut member = |index: u32, ty| builder.emit(Op::ExtractMember([index].into()), ty, &[call]);
    let result = (own != Type::Void).then(|| member(0, own));
    let parts = [member(exception, Type::PTR), member(exception + 1, Type::I32)];
    let ty = builder.ty(pad);
    let caught = (0..).zip(parts).fold(builder.undef(ty), |whole, (index, part)| {
        builder.emit(Op::InsertMember([index].into()), ty, &[whole, part])
    });
    let has_returned = builder.compare(IntPredicate::Eq, parts[0], 0);
    builder.effect(Op::Branch([normal, unwound], Some([1 << 20, 1])), &[has_returned]);
    if let Node { op: Op::Phi(sources), args, .. } = &mut builder.function[pad] {
        sources.push(block);
        args.push(caught);
    }
    let mut after = builder.function.blocks[normal].iter().copied();
    if let Some(result) = result
        && let Some(old) = after.find(|&it| builder.function[it].op == Op::InvokeResult)
    {
        // Replacing it at once would take a sweep of the function for each call.
        builder.function[old] = Node::new(Op::Freeze, own, &[result], invoke.origin);
    }
}

fn lower_resume(module: &mut Module, function: &mut Function, block: Block) {
    let (resume, signature) =
        (function[function.terminator(block)].clone(), Signature::new([Type::PTR], Type::Void));
    let callee = module.declare("_Unwind_Resume", &signature, resume.origin);
    let mut builder = Builder::at(module, function, block, resume.origin);
    let exception = builder.emit(Op::ExtractMember([0].into()), Type::PTR, &resume.args);
    let callee = builder.symbol(callee);
    builder.call(signature, callee, &[exception]);
    builder.effect(Op::Unreachable, &[]);
}
