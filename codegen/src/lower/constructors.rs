//! The functions that run before `main`, and at exit.

use trilane_ir::{Build, Builder, Function, Module, Op, Signature, Type};

/// Takes the functions that a program has itself placed in the loader's sections.
pub(super) fn gather_arrays(module: &mut Module) {
    const LAST: u32 = 65535;
    for global in module.globals.values_mut() {
        let Some((variable, section)) = global.variable().zip(global.placement.section.as_deref())
        else {
            continue;
        };
        let (stem, number) = match section.rsplit_once('.').map(|it| (it.0, it.1.parse::<u32>())) {
            Some((stem, Ok(number))) => (stem, Some(number.min(LAST))),
            _ => (section, None),
        };
        // The older sections count the other way.
        let (list, priority) = match stem {
            ".preinit_array" => (&mut module.constructors, 0),
            ".init_array" => (&mut module.constructors, number.unwrap_or(LAST)),
            ".fini_array" => (&mut module.destructors, number.unwrap_or(LAST)),
            ".ctors" => (&mut module.constructors, LAST - number.unwrap_or(0)),
            ".dtors" => (&mut module.destructors, LAST - number.unwrap_or(0)),
            _ => continue,
        };
        list.extend(variable.pointers.iter().map(|field| (priority, field.target)));
        global.placement.section = None;
    }
    module.constructors.sort_by_key(|it| it.0);
    module.destructors.sort_by_key(|it| it.0);
}

/// Hands the destructors to the C library's `atexit` before anything else, so that they run last.
pub(super) fn register_destructors(module: &mut Module) {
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
