//! Refuses what a function asks for that changes its behaviour, and that trilane does not do.

use trilane_ir::{Error, Function, Module, Op, Origin, ParameterFlags, Signature};

use crate::description::Facilities;

/// Attributes that add calls or code for some other tool.
const INSTRUMENTATION: [&str; 9] = [
    "fentry-call",
    "fn_ret_thunk_extern",
    "instrument-function-entry",
    "instrument-function-entry-inlined",
    "instrument-function-exit",
    "interrupt",
    "no_caller_saved_registers",
    "patchable-function-entry",
    "split-stack",
];

/// The conventions that pass values as C's does, or that only one module can see.
const LIKE_C: [&str; 8] = [
    "ccc",
    "fastcc",
    "coldcc",
    "x86_64_sysvcc",
    "ptx_kernel",
    "ptx_device",
    "spir_func",
    "spir_kernel",
];

/// x86's address spaces for `gs`, `fs` and `ss`.
const SEGMENTS: std::ops::RangeInclusive<u32> = 256..=258;

pub(super) fn check(
    module: &Module,
    facilities: Facilities,
    is_whole_program: bool,
) -> Result<(), Error> {
    let meets_others = facilities.contains(Facilities::FOREIGN_CODE);
    for (symbol, body) in module.bodies() {
        let Some((origin, what)) = first_breach(module, body, meets_others, is_whole_program)
        else {
            continue;
        };
        let global = &module.globals[symbol];
        let place = module.place(origin).or(module.place(global.origin));
        return Err(Error::new(
            format!("in @{}: {what} is not supported", global.name),
            place.cloned(),
        ));
    }
    Ok(())
}

fn first_breach(
    module: &Module,
    body: &Function,
    meets_others: bool,
    is_whole_program: bool,
) -> Option<(Origin, String)> {
    let own = &body.signature;
    let attribute = INSTRUMENTATION.iter().find(|it| own.attributes.string(it).is_some());
    let is_open = meets_others && !is_whole_program;
    let heading = attribute.map(|it| format!("the attribute `{it}`"));
    if let Some(what) = heading.or_else(|| foreign_convention(own, false).filter(|_| is_open)) {
        return Some((Origin::UNKNOWN, what));
    }
    body.instructions().find_map(|value| {
        let what = match &body[value].op {
            Op::Call(signature) | Op::Invoke(signature, _) if meets_others => {
                let is_outside =
                    body.callee(value).is_some_and(|it| !module.globals[it].is_defined());
                foreign_convention(signature, is_outside).filter(|_| is_open || is_outside)?
            }
            Op::Load(access) | Op::Store(access) if SEGMENTS.contains(&access.space) => {
                format!("an access through a segment register (address space {})", access.space)
            }
            _ => return None,
        };
        Some((body[value].origin, what))
    })
}

/// What another compiler would pass differently. We compile every function with C's convention.
fn foreign_convention(signature: &Signature, is_outside: bool) -> Option<String> {
    let special = ParameterFlags::NEST | ParameterFlags::SWIFTSELF | ParameterFlags::SWIFTASYNC;
    if let Some((name, _)) =
        signature.params.iter().find_map(|it| (it.flags & special).iter_names().next())
    {
        return Some(format!(
            "a `{}` parameter beside another compiler's code",
            name.to_lowercase()
        ));
    }
    if signature.convention == 0 || signature.guarantees_tail_calls() && !is_outside {
        return None;
    }
    let name = Some(signature.convention_name()).filter(|it| !LIKE_C.contains(&&**it))?;
    Some(format!("the calling convention `{name}` beside another compiler's code"))
}
