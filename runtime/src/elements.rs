//! Finds the type of the elements that a kernel expects behind a pointer, from how it uses them.

use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{CastOp, Function, Module, Op, Symbol, Type, Value};

type Users = FxHashMap<Value, Vec<(Value, usize)>>;

fn users(function: &Function) -> Users {
    let mut users = Users::default();
    for user in function.instructions() {
        function[user]
            .args
            .iter()
            .enumerate()
            .for_each(|(index, &arg)| users.entry(arg).or_default().push((user, index)));
    }
    users
}

/// The types of the numbers that `kernel` loads and stores through its parameter `index`. Bits that
/// are only copied do not count, since a struct of any type may move as an integer.
pub(crate) fn accessed_types(module: &Module, kernel: Symbol, index: usize) -> FxHashSet<Type> {
    let parameter = |symbol: Symbol, index: usize| {
        Some((symbol, *module.globals[symbol].body()?.params.get(index)?))
    };
    let (mut work, mut seen, mut tables) =
        (Vec::from_iter(parameter(kernel, index)), FxHashSet::default(), FxHashMap::default());
    let mut types = FxHashSet::default();
    while let Some((symbol, pointer)) = work.pop() {
        let Some(body) = module.globals[symbol].body().filter(|_| seen.insert((symbol, pointer)))
        else {
            continue;
        };
        let table = &*tables.entry(symbol).or_insert_with(|| users(body));
        let users_of = |value: Value| table.get(&value).into_iter().flatten().copied();
        for (user, index) in users_of(pointer) {
            let (access, ty, is_copy) = match (&body[user], &body[user].op, index) {
                (node, Op::Load(access), 0) => (
                    access,
                    node.ty,
                    users_of(user).all(|it| matches!(body[it.0].op, Op::Store(_))),
                ),
                (node, Op::Store(access), 0) => (
                    access,
                    body[node.args[1]].ty,
                    matches!(body[node.args[1]].op, Op::Load(_) | Op::Const(_)),
                ),
                (node, Op::Atomic(_, access), 0) => (access, node.ty, false),
                // Unoptimised code keeps the pointer in a variable.
                (node, Op::Store(_), 1) => {
                    work.extend(
                        users_of(node.args[0])
                            .filter(|it| matches!(body[it.0].op, Op::Load(_)))
                            .map(|it| (symbol, it.0)),
                    );
                    continue;
                }
                (_, Op::Call(_), 1..) => {
                    work.extend(body.callee(user).and_then(|callee| parameter(callee, index - 1)));
                    continue;
                }
                (_, Op::Offset { .. }, 0)
                | (_, Op::Cast(CastOp::AddressSpace { .. }) | Op::Phi(_) | Op::Select, _) => {
                    work.push((symbol, user));
                    continue;
                }
                _ => continue,
            };
            if !is_copy || ty.is_float() || access.tag.is_some_and(|tag| module.names_a_number(tag))
            {
                types.insert(ty.element());
            }
        }
    }
    types
}
