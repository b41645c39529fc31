//! Functions that run at exit become calls of the C library's `atexit`.

use trilane_ir::{Build, Builder, Function, Module, Op, Signature, Type};

/// Registers them before anything else, so that they run last.
pub(super) fn register_at_start(module: &mut Module) {
    let destructors = std::mem::take(&mut module.destructors);
    let Some(&(_, first)) = destructors.first() else { return };
    let (origin, signature) =
        (module.globals[first].origin, Signature::new([Type::PTR], Type::I32));
    let register = module.declare("atexit", &signature, origin);
    let mut builder = Builder::new(module, Function::new(Signature::default(), origin));
    builder.origin = origin;
    for (_, destructor) in destructors {
        let [register, destructor] = [register, destructor].map(|it| builder.symbol(it));
        builder.call(signature.clone(), register, &[destructor]);
    }
    builder.effect(Op::Return, &[]);
    let body = builder.finish();
    let constructor = module.add_internal("__register_destructors", body.into(), origin);
    module.constructors.insert(0, (0, constructor));
}
