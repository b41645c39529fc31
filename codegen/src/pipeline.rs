//! The stages that one function goes through, in order.
//!
//! ```text
//! IR --optimize--> IR --legalize, tidy--> legal IR --select--> Body --finish--> Code --emit--> output
//! ```

use trilane_ir::{Constant, Function, Module, Op, Origin, Symbol, Type};

use crate::case::Case;
use crate::description::Head;
use crate::dump::{AllocationLog, Dumper, OperandNames, View};
use crate::emit::{Emission, Layout};
use crate::legalize::{Builtins, legalize};
use crate::refusal::Refusal;
use crate::regalloc::Observer;
use crate::run_passes::EarlyPasses;
use crate::select::select;
use crate::target::Target;
use crate::timing::Stopwatch;
use crate::vectorize::vectorize_loops;
use crate::{Options, Statistics, custom, frame, opt};

/// What is worked out once for all the functions of a module.
pub(crate) struct Shared {
    pub early: EarlyPasses,
    pub builtins: Builtins,
    pub patterns: Vec<custom::Pattern>,
}

/// One function, compiled.
pub(crate) struct Finished<T: Target> {
    pub emitted: T::Emitted,
    pub statistics: Statistics,
    /// The symbols that its code names, builtins included.
    pub references: Vec<(Symbol, Origin)>,
    /// What became of its loops.
    pub remarks: Vec<(Origin, String)>,
    pub dumper: Option<Box<Dumper>>,
}

pub(crate) fn compile_function<T: Target>(
    target: &T,
    module: &Module,
    symbol: Symbol,
    input: &Function,
    Shared { early, builtins, patterns }: &Shared,
    options: &Options<'_>,
) -> Result<Finished<T>, Refusal> {
    let (global, description) = (&module.globals[symbol], target.description());
    let refusal = |cause: &dyn std::fmt::Display| Refusal::new(global.origin, cause.to_string());
    let is_dumped = options.inspector.is_some_and(|it| it.wants_dump(module, global));
    let stopwatch = Stopwatch::start(options.times);
    let mut function = if is_dumped { input.clone() } else { input.clone_unnamed() };
    let mut dumper = is_dumped.then(|| Box::new(Dumper::new(module, symbol)));
    let mut context = opt::Context::new(module, description, options.limit());
    if let Some(dumper) = &mut dumper {
        context.observe_with(&mut **dumper);
    }

    context.stopwatch = stopwatch;
    let mut stage = "input";
    for (earlier, pass) in early.before.get(&symbol).into_iter().flatten().zip(options.passes) {
        context.passed(std::mem::replace(&mut stage, pass.name), &mut earlier.clone());
    }
    context.passed(stage, &mut function);
    for pass in &options.passes[early.count..] {
        pass.apply(&global.name, &mut function, &mut context).map_err(|it| refusal(&it))?;
        context.passed(pass.name, &mut function);
    }
    if options.optimize {
        context.allow_growth(&function);
        context.run("inline", &mut function, opt::inline);
    }
    context.run("prepare", &mut function, |it, _| target.prepare(it, global.kernel, module))?;
    let mut remarks = Vec::new();
    if options.optimize {
        let (wants_loops, mut outcome) =
            (options.vectorize && description.tuning.costs.is_some(), Ok(()));
        opt::optimize(&mut function, &mut context, &mut |function, context| {
            wants_loops
                && context.run("vectorize", function, |function, context| {
                    let has_changed = vectorize_loops(function, context, description, &mut remarks);
                    if has_changed {
                        outcome = target.prepare(function, global.kernel, module);
                    }
                    has_changed
                })
        });
        outcome?;
        if !patterns.is_empty()
            || description.legality.has(Head::FusedMultiplyAdd, Type::F32)
                && description.tuning.in_order
        {
            context.run("fuse", &mut function, |it, context| {
                custom::fuse(it, context, patterns, description)
            });
        }
        options.inspector.iter().for_each(|it| it.optimized(&global.name, &function));
    }
    crate::stack_protector::protect(&mut function, module, description);
    let returns_twice = crate::returns_twice::protect(&mut function, module);
    crate::tail_calls::confirm(&mut function);
    crate::tail_calls::reuse_objects(&mut function, module, description.legality.calls);
    legalize(&mut function, global.kernel, module, builtins, &description.legality)?;
    context.passed("legalize", &mut function);
    match options.optimize {
        true => opt::tidy(&mut function, &mut context),
        false => opt::sweep(&mut function, &mut context),
    }
    if options.verify {
        trilane_ir::verify_function(module, &function).map_err(|error| refusal(&error))?;
    }
    let mut stopwatch = Stopwatch::start(options.times);
    let (mut selected, ops) = select(target, module, symbol, &function)?;
    let display = &|op: u32, names: &OperandNames<'_>| T::display(&ops[op as usize], names);
    selected.body.calls_setjmp = returns_twice;
    let view = View { module, function: &function, target: description, display };
    dumper.iter_mut().for_each(|it| it.selected("select", view, &selected));
    stopwatch.lap("select");
    if options.optimize {
        target.schedule(&mut selected, &ops, module, &function, options.registers);
        dumper.iter_mut().for_each(|it| it.selected("schedule", view, &selected));
        stopwatch.lap("schedule");
    }
    if let Some(profile) = options.profile {
        profile.apply(&global.name, &mut selected.body).map_err(|cause| refusal(&cause))?;
    }
    if let Some(inspector) = options.inspector {
        let (file, rules) = (description.registers.clone(), description.frame.clone());
        let case = Case::new(&global.name, selected.body.clone(), file, rules);
        inspector.allocating(Case {
            limit: options.registers,
            callee_saved: options.callee_saved,
            ..case
        });
    }
    let allocation = frame::Options {
        name: &global.name,
        allocator: options.allocator,
        limit: options.limit(),
        verify: options.verify,
    };
    let mut log = AllocationLog::default();
    let observer: &mut dyn Observer = if is_dumped { &mut log } else { &mut () };
    let (file, rules) = (&description.registers, description.frame);
    let outcome = match options.inspector {
        Some(inspector) => {
            frame::finish_measured(&selected.body, file, rules, &allocation, observer)
                .inspect(|it| inspector.allocated(&global.name, it))
                .map(|it| it.code)
        }
        None => frame::finish_observed(&selected.body, file, rules, &allocation, observer),
    };
    let code = match outcome {
        Ok(code) => code,
        Err(error) => {
            if let Some(inspector) = options.inspector
                && matches!(error, frame::Error::Wrong(_) | frame::Error::Allocator(_))
            {
                inspector.rejected(&global.name);
                let dump = dumper.and_then(|it| it.rejected(view, &selected, log, &error));
                dump.into_iter().for_each(|it| inspector.dumped(it));
            }
            return Err(refusal(&error));
        }
    };
    if let Some(dumper) = &mut dumper {
        dumper.allocated(view, &selected, &code, log);
    }
    stopwatch.lap("allocate");
    let emitted = T::emit(&Emission {
        target,
        module,
        symbol,
        function: &function,
        body: &selected.body,
        ops: &ops,
        pool: &selected.pool,
        code: &code,
        layout: Layout::new(&selected.body, &code),
        wants_assembly: options.assembly,
        wants_listing: is_dumped,
        optimize: options.optimize,
    })?;
    stopwatch.lap("emit");
    Ok(Finished {
        emitted,
        statistics: Statistics::of(&code),
        references: references(&function),
        remarks,
        dumper,
    })
}

/// In legal IR, only a scalar constant can be an address.
fn references(function: &Function) -> Vec<(Symbol, Origin)> {
    let mut found = Vec::new();
    for node in function.instructions().map(|value| &function[value]) {
        if let Op::Call(signature) = &node.op
            && let Some(landing) = &signature.landing
        {
            let words = landing.types.iter().flatten().chain([&landing.personality]);
            found.extend(words.map(|&word| (word, node.origin)));
        }
        for &operand in &node.args {
            if let Some(&Constant::Address(symbol, _)) = function.as_constant(operand) {
                found.push((symbol, node.origin));
            }
        }
    }
    found
}
