//! Keeps values intact for the second return of `setjmp`.
//!
//! The jump back is no edge of the flow graph, so a value that only the code after it needs looks
//! dead, and its register or spill slot would go to another. In a function that calls `setjmp`,
//! each value that outlives its block or such a call therefore gets a stack variable of its own.

use cranelift_entity::SecondaryMap;
use trilane_ir::{Access, Constant, Function, FunctionFlags, Module, Node, Op, Type, Value};

const NAMES: [&str; 6] = ["setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "getcontext", "vfork"];
const ALIGN: u32 = 16;

pub(crate) fn returns_twice(module: &Module, function: &Function, value: Value) -> bool {
    let Op::Call(signature) = &function[value].op else { return false };
    signature.has(FunctionFlags::RETURNS_TWICE)
        || function.callee(value).is_some_and(|it| NAMES.contains(&&*module.globals[it].name))
}

/// Moves those values to memory. Returns whether the function has such a call.
pub(crate) fn protect(function: &mut Function, module: &Module) -> bool {
    if !function.instructions().any(|value| returns_twice(module, function, value)) {
        return false;
    }
    let variables = make_variables(function, module);
    let access = Access { volatile: true, ..Access::aligned(ALIGN) };
    let load = |function: &mut Function, user: Value, index: usize| {
        let value = function[user].args[index];
        let (ty, origin) = (function[value].ty, function[user].origin);
        let load = function.add(Node::new(Op::Load(access), ty, &[variables[value]?], origin));
        function[user].args[index] = load;
        Some(load)
    };
    let store = |function: &mut Function, value: Value| {
        let (args, origin) = ([variables[value]?, value], function[value].origin);
        Some(function.add(Node::new(Op::Store(access), Type::Void, &args, origin)))
    };

    let mut phis = Vec::new();
    for block in function.layout.clone() {
        let mut list = function.phis(block).to_vec();
        let rest = function.blocks[block].split_off(list.len());
        phis.extend_from_slice(&list);
        let arriving = if block == function.entry() { &function.params } else { &list }.clone();
        list.extend(arriving.into_iter().filter_map(|value| store(function, value)));
        for value in rest {
            let operands = 0..function[value].args.len();
            list.extend(operands.filter_map(|index| load(function, value, index)));
            list.push(value);
            list.extend(store(function, value));
        }
        function.blocks[block] = list;
    }
    for phi in phis {
        let Op::Phi(sources) = function[phi].op.clone() else { continue };
        for (index, source) in sources.into_iter().enumerate() {
            let (load, last) = (load(function, phi, index), function.blocks[source].len() - 1);
            function.blocks[source].splice(last..last, load);
        }
    }
    let entry = function.entry();
    function.blocks[entry].splice(..0, variables.values().flatten().copied());
    true
}

/// An alloca, in no block yet, for each value that is used outside its own stretch of code.
fn make_variables(function: &mut Function, module: &Module) -> SecondaryMap<Value, Option<Value>> {
    let (mut stretches, mut next) = (SecondaryMap::<Value, u32>::new(), 0);
    for &block in &function.layout {
        for &value in &function.blocks[block] {
            stretches[value] = next;
            next += u32::from(returns_twice(module, function, value));
        }
        next += 1;
    }
    let mut far = Vec::new();
    for user in function.instructions() {
        let is_phi = matches!(function[user].op, Op::Phi(_));
        far.extend(
            function[user].args.iter().filter(|&&it| is_phi || stretches[it] != stretches[user]),
        );
    }
    let one = function.constant(Type::I32, Constant::Bits(1));
    let mut variables = SecondaryMap::new();
    for value in far {
        let Node { ref op, ty, origin, .. } = function[value];
        // The address of a fixed part of the frame is computed again wherever it is needed.
        let is_fixed = stretches[value] == 0 && function.alloca_bytes(value).is_some();
        if is_fixed || matches!(op, Op::Const(_)) || Option::is_some(&variables[value]) {
            continue;
        }
        let size = module.size_of(ty);
        let alloca = Node::new(Op::Alloca { size, align: ALIGN }, Type::PTR, &[one], origin);
        variables[value] = Some(function.add(alloca));
    }
    variables
}
