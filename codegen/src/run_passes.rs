//! Runs chosen passes on a whole module, as `trilane opt` and `--pass` do.

use crate::description::Description;
use crate::lower::expand_calls;
use crate::opt::{Context, Pass};
use crate::refusal::Refusal;
use crate::{Options, Remark, Stopwatch, parallel};
use rustc_hash::FxHashMap;
use trilane_ir::{Error, Function, Module, Symbol};

/// Runs `passes` in order on every function of a verified module, for the machine and the register
/// limit in `options`, and gives their remarks.
///
/// ```
/// use trilane_codegen::{Architecture, Options, opt};
///
/// let text = "define i32 @f(i32 %x) {\n %y = add i32 %x, 0\n ret i32 %y\n}";
/// let mut module = trilane_ir::parse("f.ll", text, "e-p:32:32")?;
/// let gvn = opt::Pass::named("gvn").unwrap();
/// let remarks = opt::run(&mut module, &[gvn], &Options::new(Architecture::Nyuzi));
/// assert_eq!(remarks[0].message, "%y equals %x");
/// assert!(module.to_string().contains("ret i32 %x"));
/// # Ok::<(), trilane_ir::Error>(())
/// ```
///
/// # Panics
/// If a pass that is not built in fails. [`try_run`] is for those.
pub fn run(module: &mut Module, passes: &[Pass], options: &Options<'_>) -> Vec<Remark> {
    try_run(module, passes, options).unwrap_or_else(|error| panic!("{error}"))
}

/// The same, or the first fault of a pass that is not built in.
pub fn try_run(
    module: &mut Module,
    passes: &[Pass],
    options: &Options<'_>,
) -> Result<Vec<Remark>, Error> {
    let target = options.target();
    // Passes cannot see through intrinsics. A module with an unknown one keeps them all as calls.
    let mut expanded = module.clone();
    if expand_calls(&mut expanded, Some(&target)).is_ok() {
        *module = expanded;
    }
    let bodies: Vec<_> = module.bodies().collect();
    let outcomes = parallel::try_map(&bodies, |&(symbol, body)| {
        let mut context = Context::new(module, &target, options.limit());
        let (mut function, mut remarks) = (body.clone(), Vec::new());
        context.allow_growth(body);
        for pass in passes {
            let size =
                |function: &Function| (function.instructions().count(), function.layout.len());
            let before = size(&function);
            context.remarks = Some(Vec::new());
            let global = &module.globals[symbol];
            pass.apply(&global.name, &mut function, &mut context).map_err(|cause| {
                let place = module.place(global.origin).cloned();
                Error::new(format!("in @{}: {cause}", global.name), place)
            })?;
            let after = size(&function);
            context.remark(module.globals[symbol].origin, || {
                format!(
                    "instructions {} -> {}, blocks {} -> {}",
                    before.0, after.0, before.1, after.1
                )
            });
            let said = context.remarks.take().into_iter().flatten();
            remarks.extend(said.map(|(origin, message)| Remark {
                pass: pass.name,
                function: symbol,
                origin,
                message,
            }));
        }
        Ok::<_, Error>((symbol, function, remarks))
    })?;
    let mut all = Vec::new();
    for (symbol, function, remarks) in outcomes {
        module.globals[symbol].definition = function.into();
        all.extend(remarks);
    }
    Ok(all)
}

/// The first of `options.passes`, up to the last that is the user's, have run on the whole module.
/// Otherwise the inliner would copy code that they had not seen.
pub(crate) struct EarlyPasses {
    pub count: usize,
    /// For each function that is to be dumped, what it was before each of them.
    pub before: FxHashMap<Symbol, Vec<Function>>,
}

impl EarlyPasses {
    pub fn run(
        module: &mut Module,
        target: &Description,
        options: &Options<'_>,
    ) -> Result<EarlyPasses, Refusal> {
        let count = options.passes.iter().rposition(|it| !it.is_built_in()).map_or(0, |it| it + 1);
        let mut before = FxHashMap::<_, Vec<_>>::default();
        for pass in &options.passes[..count] {
            let mut stopwatch = Stopwatch::start(options.times);
            let bodies = Vec::from_iter(module.bodies());
            let changed = parallel::try_map(&bodies, |&(symbol, body)| {
                let (global, mut function) = (&module.globals[symbol], body.clone());
                let mut context = Context::new(module, target, options.limit());
                pass.apply(&global.name, &mut function, &mut context).map_err(|cause| {
                    Refusal::new(global.origin, format!("in @{}: {cause}", global.name))
                })?;
                Ok::<_, Refusal>((symbol, function))
            })?;
            for (symbol, function) in changed {
                let global = &module.globals[symbol];
                if options.inspector.is_some_and(|it| it.wants_dump(module, global)) {
                    before.entry(symbol).or_default().extend(global.body().cloned());
                }
                module.globals[symbol].definition = function.into();
            }
            stopwatch.lap(pass.name);
        }
        Ok(EarlyPasses { count, before })
    }
}
