//! Finds the state space of generic pointers. A GPU reaches global and shared memory sooner when the
//! instruction names the space, and CUDA's front end leaves nearly every pointer generic.
//!
//! A kernel's pointer parameters are global, and a cast from a space is in that space; offsets,
//! selects and phis pass that on. Each such pointer gets a twin in its own space, which accesses
//! then use. Whichever of the two nothing needs is dead code.

use cranelift_entity::SecondaryMap;
use trilane_ir::{CastOp, Constant, ControlFlow, Function, Node, Op, Scalar, Type, Value};

use super::memory::{GLOBAL, SHARED};

const GENERIC: u32 = 0;

/// The operands that a derived pointer may be made from.
fn sources(node: &Node) -> std::ops::Range<usize> {
    match node.op {
        _ if node.ty != Type::PTR => 0..0,
        Op::Offset { .. } => 0..1,
        Op::Select => 1..3,
        Op::Phi(_) => 0..node.args.len(),
        _ => 0..0,
    }
}

/// For each generic pointer, its space; `None` if it is never anything but undefined.
fn infer(function: &Function, kernel: bool, order: &[Value]) -> SecondaryMap<Value, Option<u32>> {
    let mut spaces = SecondaryMap::with_default(Some(GENERIC));
    let (mut users, mut work) = (SecondaryMap::<Value, Vec<Value>>::new(), Vec::new());
    for (&value, parameter) in function.params.iter().zip(&function.signature.params) {
        if kernel && parameter.ty == Type::PTR && parameter.by_value.is_none() {
            spaces[value] = Some(GLOBAL);
        }
    }
    for &value in order.iter().rev() {
        let node = &function[value];
        if let Op::Cast(CastOp::AddressSpace { from: from @ (GLOBAL | SHARED), .. }) = node.op {
            spaces[value] = Some(if node.ty == Type::PTR { from } else { GENERIC });
        } else if !sources(node).is_empty() {
            spaces[value] = None;
            node.args[sources(node)].iter().for_each(|&source| users[source].push(value));
            work.push(value);
        }
    }
    while let Some(value) = work.pop() {
        let operands = function[value].args[sources(&function[value])].iter();
        let defined = operands.filter(|&&it| function.as_constant(it) != Some(&Constant::Undef));
        let space =
            defined.filter_map(|&it| spaces[it]).reduce(|a, b| if a == b { a } else { GENERIC });
        if std::mem::replace(&mut spaces[value], space) != space {
            work.extend(&users[value]);
        }
    }
    spaces
}

pub(super) fn name_spaces(function: &mut Function, kernel: bool) {
    let blocks = ControlFlow::new(function).order().to_vec();
    let order: Vec<_> =
        blocks.iter().flat_map(|&block| function.blocks[block].iter().copied()).collect();
    let spaces = infer(function, kernel, &order);
    let known = |value: Value| spaces[value].filter(|&space| space != GENERIC);
    let (mut twins, mut first) = (SecondaryMap::<Value, Option<Value>>::new(), Vec::new());
    for value in function.params.clone().into_iter().chain(order.iter().copied()) {
        let Some(space) = known(value) else { continue };
        let node = Node { ty: Type::Scalar(Scalar::Pointer(space)), ..function[value].clone() };
        twins[value] = Some(match node.op {
            Op::Cast(_) => node.args[0],
            Op::Param => {
                let cast = Op::Cast(CastOp::AddressSpace { from: GENERIC, to: space });
                *first.push_mut(function.add(Node::new(cast, node.ty, &[value], node.origin)))
            }
            _ => function.add(node),
        });
    }
    for block in blocks {
        let mut instructions = std::mem::take(&mut first);
        for value in std::mem::take(&mut function.blocks[block]) {
            instructions.push(value);
            let derived = sources(&function[value]);
            if let Some(twin) = twins[value].filter(|_| !derived.is_empty()) {
                let nothing = function.constant(function[twin].ty, Constant::Undef);
                function[twin].args[derived]
                    .iter_mut()
                    .for_each(|it| *it = twins[*it].unwrap_or(nothing));
                instructions.push(twin);
            }
            let Node { op, args, .. } = &mut function[value];
            let accesses = match op {
                Op::Load(it)
                | Op::Store(it)
                | Op::Atomic(_, it)
                | Op::CompareExchange(it)
                | Op::MemorySet(it) => [Some(it), None],
                Op::MemoryCopy { to, from, .. } => [Some(to), Some(from)],
                _ => continue,
            };
            for (access, pointer) in accesses.into_iter().flatten().zip(args) {
                if let (Some(space), Some(twin)) = (known(*pointer), twins[*pointer]) {
                    (access.space, *pointer) = (space, twin);
                }
            }
        }
        function.blocks[block] = instructions;
    }
}
