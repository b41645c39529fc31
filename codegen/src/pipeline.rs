//! The stages that one function goes through, in order.
//!
//! ```text
//! IR --optimize--> IR --legalize, tidy--> legal IR --select--> Body --finish--> Code --emit--> output
//! ```

use trilane_ir::{Constant, Function, Module, Origin, Symbol};

use crate::case::Case;
use crate::emit::{Emission, Layout};
use crate::legalize::{Builtins, legalize};
use crate::refusal::Refusal;
use crate::select::select;
use crate::target::Target;
use crate::{Options, Statistics, frame, opt};

/// One function, compiled.
pub(crate) struct Finished<T: Target> {
    pub emitted: T::Emitted,
    pub statistics: Statistics,
    /// The symbols that its code names, builtins included.
    pub references: Vec<(Symbol, Origin)>,
}

pub(crate) fn compile_function<T: Target>(
    module: &Module,
    symbol: Symbol,
    mut function: Function,
    builtins: &Builtins,
    options: &Options<'_>,
) -> Result<Finished<T>, Refusal> {
    let global = &module.globals[symbol];
    let refusal = |cause: &dyn std::fmt::Display| Refusal::new(global.origin, cause.to_string());

    let mut context = opt::Context::new::<T>(module, options.registers);
    if options.optimize {
        context.allow_growth(&function);
        opt::inline(&mut function, &mut context);
    }
    T::prepare(&mut function, global.kernel, module)?;
    if options.optimize {
        opt::optimize(&mut function, &mut context);
    }
    let returns_twice = crate::returns_twice::protect(&mut function, module);
    crate::tail_calls::confirm(&mut function);
    legalize(&mut function, global.kernel, module, builtins, T::LEGALITY)?;
    match options.optimize {
        true => opt::tidy(&mut function, &mut context),
        false => opt::remove_dead_code(&mut function),
    }
    if options.verify {
        trilane_ir::verify_function(module, &function).map_err(|error| refusal(&error))?;
    }
    let mut selected = select::<T>(module, symbol, &function)?;
    selected.body.calls_setjmp = returns_twice;
    if options.optimize {
        T::schedule(&mut selected, module, &function, options.registers);
    }
    if let Some(profile) = options.profile {
        profile.apply(&global.name, &mut selected.body).map_err(|cause| refusal(&cause))?;
    }
    if let Some(inspector) = options.inspector {
        let (file, rules) = (T::registers().clone(), T::frame_rules().clone());
        let case = Case::new(&global.name, selected.body.clone(), file, rules);
        inspector.allocating(Case { limit: options.registers, ..case });
    }
    let allocation = frame::Options {
        allocator: options.allocator,
        limit: options.registers,
        verify: options.verify,
    };
    let code = frame::finish(&selected.body, T::registers(), T::frame_rules(), &allocation)
        .map_err(|error| refusal(&error))?;
    let emitted = T::emit(&Emission {
        module,
        symbol,
        function: &function,
        body: &selected.body,
        ops: &selected.ops,
        pool: &selected.pool,
        code: &code,
        layout: Layout::new(&selected.body, &code),
        wants_assembly: options.assembly,
        optimize: options.optimize,
    })?;
    Ok(Finished { emitted, statistics: Statistics::of(&code), references: references(&function) })
}

/// In legal IR, only a scalar constant can be an address.
fn references(function: &Function) -> Vec<(Symbol, Origin)> {
    let mut found = Vec::new();
    for node in function.instructions().map(|value| &function[value]) {
        for &operand in &node.args {
            if let Some(&Constant::Address(symbol, _)) = function.as_constant(operand) {
                found.push((symbol, node.origin));
            }
        }
    }
    found
}
