//! Inlines small functions.
//!
//! A callee is copied as the module has it, so functions can be optimised in any order and at once.
//! One that is no larger than its call always goes in. A larger one goes in only where it is called
//! in a loop, and while the caller's allowance for growth lasts.

use cranelift_entity::SecondaryMap;
use trilane_ir::{
    Access, Block, Constant, Flags, Function, Linkage, Module, Node, Op, Parameter, Type, Value,
};

use super::Context;
use super::copies::all_phis;
use super::cost::weight;
use super::replace::Replacements;
use crate::analysis::Graph;
use crate::body_copy::BodyCopy;
use crate::returns_twice::returns_twice;

/// How deeply calls within inlined code are inlined in turn.
const ROUNDS: usize = 3;
/// What a call costs beyond its own instructions, in saved and shuffled registers.
const CALL_OVERHEAD: u32 = 8;
/// A callee with more values is not even weighed.
const MAX_VALUES: usize = 400;
/// A callee's variables join the caller's frame for good, so they must be small.
const MAX_FRAME_BYTES: u64 = 256;

pub(crate) fn inline(function: &mut Function, context: &mut Context<'_>) {
    for _ in 0..ROUNDS {
        if !round(function, context) {
            break;
        }
    }
}

fn round(function: &mut Function, context: &mut Context<'_>) -> bool {
    let (module, mut graph) = (context.module, None);
    let mut chosen = SecondaryMap::<Value, Option<&Function>>::new();
    for &block in &function.layout {
        for &call in &function.blocks[block] {
            let Some((name, callee)) = callee(module, function, call) else { continue };
            let Some((size, calls)) = weigh(module, callee, &function[call]) else { continue };
            let growth = size.saturating_sub(weight(function, call));
            let is_free = growth <= CALL_OVERHEAD && !calls;
            let mut is_in_loop =
                || graph.get_or_insert_with(|| Graph::of(function)).loops().depth(block) > 0;
            let fits = growth <= context.allowance && size <= context.tuning.inlined_size;
            if is_free || fits && (growth <= CALL_OVERHEAD || is_in_loop()) {
                context.allowance -= if is_free { 0 } else { growth };
                context.remark(function[call].origin, || {
                    format!("inlined @{name}, of about {size} instructions")
                });
                chosen[call] = Some(callee);
            }
        }
    }
    if chosen.values().all(Option::is_none) {
        return false;
    }
    splice_all(function, &chosen, module.pointer_bits);
    true
}

/// The function that an instruction calls, if it may be inlined there.
fn callee<'m>(
    module: &'m Module,
    function: &Function,
    call: Value,
) -> Option<(&'m str, &'m Function)> {
    let Op::Call(signature) = &function[call].op else { return None };
    let &Constant::Address(symbol, 0) = function.as_constant(function[call].args[0])? else {
        return None;
    };
    let global = &module.globals[symbol];
    let callee = global.body().filter(|it| !it.no_inline && it.value_count() <= MAX_VALUES)?;
    let same = |own: &[Parameter], given: &[Parameter]| {
        own.iter()
            .map(|it| (it.ty, it.by_value.is_some()))
            .eq(given.iter().map(|it| (it.ty, it.by_value.is_some())))
    };
    let own = &callee.signature;
    let agrees = own.variadic.is_none()
        && same(&own.params, &signature.params)
        && same(&own.results, &signature.results);
    (agrees && global.linkage != Linkage::Weak && !global.kernel).then_some((&global.name, callee))
}

/// The size of a callee and whether it makes calls, if it can live in another function's frame.
fn weigh(module: &Module, callee: &Function, call: &Node) -> Option<(u32, bool)> {
    let objects = callee.signature.params.iter().filter_map(|it| it.by_value);
    let (mut size, mut calls, mut frame) =
        (0, false, objects.map(|it| u64::from(it.0)).sum::<u64>());
    for &block in &callee.layout {
        for &value in &callee.blocks[block] {
            let node = &callee[value];
            match node.op {
                Op::Alloca { size, .. } if block == callee.entry() => {
                    frame = frame.checked_add(size.checked_mul(callee.as_bits(node.args[0])?)?)?;
                }
                Op::Alloca { .. } | Op::StackSave | Op::StackRestore => return None,
                // A chain of tail calls must not start to grow the stack.
                Op::Call(_) if (node.flags & call.flags).contains(Flags::TAIL) => return None,
                Op::Call(_) if returns_twice(module, callee, value) => return None,
                Op::Call(_) => (size, calls) = (size + weight(callee, value), true),
                // These will be promoted.
                Op::Load(_) | Op::Store(_)
                    if matches!(callee[node.args[0]].op, Op::Alloca { .. }) => {}
                _ => size += weight(callee, value),
            }
        }
    }
    (frame <= MAX_FRAME_BYTES).then_some((size, calls))
}

fn splice_all(
    function: &mut Function,
    chosen: &SecondaryMap<Value, Option<&Function>>,
    pointer_bits: u32,
) {
    let (entry, old_phis) = (function.entry(), all_phis(function));
    let mut splicer =
        Splicer { function, pointer_bits, allocas: Vec::new(), results: Replacements::default() };
    // Where each old block's terminator now stands.
    let mut ends = SecondaryMap::<Block, Option<Block>>::new();
    for block in std::mem::take(&mut splicer.function.layout) {
        splicer.function.layout.push(block);
        let mut current = block;
        for value in std::mem::take(&mut splicer.function.blocks[block]) {
            match chosen[value] {
                Some(callee) => current = splicer.splice(current, value, callee),
                None => splicer.function.blocks[current].push(value),
            }
        }
        ends[block] = Some(current);
    }
    let Splicer { allocas, results, .. } = splicer;
    for phi in old_phis {
        if let Op::Phi(sources) = &mut function[phi].op {
            sources.iter_mut().for_each(|source| *source = ends[*source].unwrap_or(*source));
        }
    }
    function.blocks[entry].splice(0..0, allocas);
    results.apply(function);
}

struct Splicer<'a> {
    function: &'a mut Function,
    pointer_bits: u32,
    allocas: Vec<Value>,
    results: Replacements,
}

impl Splicer<'_> {
    /// Ends `block` with the body of `callee`, and gives the block in which the caller goes on.
    fn splice(&mut self, block: Block, call: Value, callee: &Function) -> Block {
        let Node { ty, args, origin, .. } = self.function[call].clone();
        let pass = |(parameter, &given): (&Parameter, _)| {
            parameter.by_value.map_or(given, |object| self.copy_object(block, call, given, object))
        };
        let arguments: Vec<_> = callee.signature.params.iter().zip(&args[1..]).map(pass).collect();
        let (function, instructions) = (&mut *self.function, Vec::from_iter(callee.instructions()));
        let BodyCopy { values, blocks } =
            BodyCopy::new(function, callee, &instructions, &arguments);
        function
            .append(block, Node::new(Op::Jump(blocks[callee.entry()]), Type::Void, &[], origin));
        let (after, mut exits, mut results) = (function.add_block(), Vec::new(), Vec::new());
        for (own_block, own) in
            callee.layout.iter().flat_map(|&it| callee.blocks[it].iter().map(move |&own| (it, own)))
        {
            let node = &mut function[values[own]];
            node.flags.remove(Flags::TAIL);
            match node.op {
                Op::Return => {
                    exits.push(blocks[own_block]);
                    results.extend(node.args.drain(..));
                    node.op = Op::Jump(after);
                }
                Op::Alloca { .. } => {
                    self.allocas.push(values[own]);
                    continue;
                }
                _ => {}
            }
            function.blocks[blocks[own_block]].push(values[own]);
        }
        if ty != Type::Void {
            let result = match exits.is_empty() {
                true => function.constant(ty, Constant::Undef),
                false => function.append(after, Node::new(Op::Phi(exits), ty, &results, origin)),
            };
            self.results.replace(call, result);
        }
        after
    }

    /// The callee's own copy of a `byval` argument.
    fn copy_object(
        &mut self,
        block: Block,
        call: Value,
        given: Value,
        (size, align): (u32, u32),
    ) -> Value {
        let (function, word) = (&mut *self.function, Type::int(self.pointer_bits));
        let (origin, ty) = (function[call].origin, function[given].ty);
        let [one, bytes] =
            [1, size].map(|count| function.constant(word, Constant::Bits(count.into())));
        let copy =
            function.add(Node::new(Op::Alloca { size: size.into(), align }, ty, &[one], origin));
        self.allocas.push(copy);
        let op = Op::MemoryCopy {
            to: Access::aligned(align),
            from: Access::aligned(align),
            overlapping: false,
        };
        function.append(block, Node::new(op, Type::Void, &[copy, given, bytes], origin));
        copy
    }
}
