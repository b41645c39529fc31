//! What must be settled while a function still has its own types.
//!
//! A launch passes each parameter whole, so one that would be split or widened becomes an object
//! in memory. And a generic pointer to a shared variable needs an instruction, where the IR has
//! only a constant that has forgotten its `addrspacecast`.

use rustc_hash::FxHashMap;
use trilane_ir::{
    Access, CastOp, Constant, Function, Module, Node, Op, Parameter, Scalar, Type, Value,
};

use super::memory::SHARED;

use crate::description::Types;
use crate::refusal::Refusal;

pub(super) fn prepare(
    function: &mut Function,
    kernel: bool,
    module: &Module,
) -> Result<(), Refusal> {
    let mut first = cast_shared_addresses(function, module)?;
    if kernel {
        first.extend(load_parameters(function, module));
    }
    let entry = function.entry();
    function.blocks[entry].splice(..0, first);
    super::spaces::name_spaces(function, kernel);
    Ok(())
}

fn load_parameters(function: &mut Function, module: &Module) -> Vec<Value> {
    let mut loads = Vec::new();
    for index in 0..function.params.len() {
        let value = function.params[index];
        let Node { ty, origin, .. } = function[value];
        if Types::SCALAR.has(ty) || matches!(ty, Type::Scalar(Scalar::Pointer(_))) {
            continue;
        }
        let (bytes, align) = (module.size_of(ty), module.align_of(ty));
        let by_value = Some((bytes.try_into().unwrap_or(u32::MAX), align));
        function.signature.params[index] = Parameter { by_value, ..Parameter::new(Type::PTR) };
        let object = function.add(Node::new(Op::Param, Type::PTR, &[], origin));
        function.params[index] = object;
        function[value] = Node::new(Op::Load(Access::aligned(align)), ty, &[object], origin);
        loads.push(value);
    }
    loads
}

fn names_shared(constant: &Constant, module: &Module) -> bool {
    let mut work = vec![constant];
    while let Some(constant) = work.pop() {
        match constant {
            Constant::Address(symbol, _) if module.globals[*symbol].space == SHARED => return true,
            Constant::Elements(elements) => work.extend(elements),
            _ => {}
        }
    }
    false
}

fn cast_shared_addresses(function: &mut Function, module: &Module) -> Result<Vec<Value>, Refusal> {
    let (mut casts, mut cast_of) = (Vec::new(), FxHashMap::default());
    for user in function.instructions().collect::<Vec<_>>() {
        for index in 0..function[user].args.len() {
            let (value, origin) = (function[user].args[index], function[user].origin);
            let Some(constant) = function.as_constant(value).filter(|it| names_shared(it, module))
            else {
                continue;
            };
            let (ty, constant) = (function[value].ty, constant.clone());
            let to = match ty.lane() {
                Some(Scalar::Pointer(space)) if space != SHARED => space,
                Some(_) => continue,
                None => {
                    let message = "a constant aggregate cannot point to shared memory";
                    return Err(Refusal::new(origin, message));
                }
            };
            function[user].args[index] = *cast_of.entry(value).or_insert_with(|| {
                let own = function.constant(ty.with_lane(Scalar::Pointer(SHARED)), constant);
                let op = Op::Cast(CastOp::AddressSpace { from: SHARED, to });
                *casts.push_mut(function.add(Node::new(op, ty, &[own], origin)))
            });
        }
    }
    Ok(casts)
}
