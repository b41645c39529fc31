//! Puts instructions where a program calls their functions.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use trilane_ir::{
    Access, Build, Builder, Definition, Error, Function, Linkage, Module, Op, Origin, Signature,
    Type, Variable,
};
use trilane_isa::nyuzi::Extension;
use trilane_isa::nyuzi::config::{Config, Custom};

use super::flatten::flatten;
use super::{Formula, routine};

const SAMPLES: usize = 1 << 12;

pub(super) fn formula(custom: &Custom) -> Result<Formula, Error> {
    Formula::parse(&custom.ir)
        .map_err(|cause| Error::new(format!("the instruction `{}`: {cause}", custom.name), None))
}

fn has_types_of(signature: &Signature, formula: &Formula) -> bool {
    let types =
        |it: &Signature| Vec::from_iter(it.params.iter().chain(&it.results).map(|it| it.ty));
    types(signature) == types(&formula.function.signature)
}

/// Defines the functions of `machine`'s instructions that `module` only declares, so that a program
/// which calls them runs on any target.
pub fn define_instructions(module: &mut Module, machine: &Config) -> Result<(), Error> {
    for custom in &machine.instructions {
        let Some(symbol) = module.find(&custom.symbol) else { continue };
        let Definition::Function(signature, None) = &module.globals[symbol].definition else {
            continue;
        };
        let (formula, signature, origin) =
            (formula(custom)?, signature.clone(), module.globals[symbol].origin);
        let mut body = with_tables_in_memory(module, &formula);
        body.rewrite_nodes(|node| node.origin = origin);
        // The caller may count on a narrow result's being extended.
        if has_types_of(&signature, &formula) {
            (body.signature.params, body.signature.results) = (signature.params, signature.results);
        }
        (module.globals[symbol].definition, module.globals[symbol].linkage) =
            (body.into(), Linkage::LinkOnceOdr);
    }
    Ok(())
}

fn with_tables_in_memory(module: &mut Module, formula: &Formula) -> Function {
    let (source, mut tables) = (&formula.function, rustc_hash::FxHashMap::default());
    for node in formula.operations().filter(|it| it.op == Op::ExtractLane) {
        let (size, count) = (module.size_of(node.ty), source[node.args[0]].ty.lanes());
        let entry =
            |it| source.as_constant(node.args[0]).map_or(0, |all| all.element(it as usize).word(0));
        let bytes = (0..count)
            .flat_map(|it| entry(it).to_le_bytes().into_iter().take(size as usize))
            .collect();
        let table = Variable {
            bytes,
            size: size * u64::from(count),
            align: 8,
            constant: true,
            ..Variable::default()
        };
        let add =
            || module.add_internal("table", Definition::Variable(Some(table)), Origin::UNKNOWN);
        tables.entry(node.args[0]).or_insert_with(add);
    }
    let mut code = Builder::new(module, source.clone());
    code.rewrite(|code, value| {
        let node = code.function[value].clone();
        let Some(&table) = node.args.first().and_then(|it| tables.get(it)) else { return true };
        // Both sides of a branch are computed, so an index may be wild.
        let last = source[node.args[0]].ty.lanes() - 1;
        let (index, size) = (
            code.binary(trilane_ir::BinaryOp::UMin, node.args[1], last),
            code.module.size_of(node.ty),
        );
        let start = code.symbol(table);
        let address = code.offset(start, index, size);
        let entry = code.load(node.ty, address, Access::aligned(size as u32));
        code.replace(value, entry);
        false
    });
    let mut code = Builder::new(module, code.finish());
    code.rewrite(|code, value| {
        use trilane_ir::BinaryOp::{SDiv, SRem, UDiv, URem};
        let node = code.function[value].clone();
        let Op::Binary(op @ (SDiv | SRem | UDiv | URem)) = node.op else { return true };
        // Likewise a divisor may be 0.
        let (is_zero, zero) =
            (code.compare(trilane_ir::IntPredicate::Eq, node.args[1], 0), code.number(node.ty, 0));
        let divisor = code.select(is_zero, 1, node.args[1]);
        let quotient = code.binary(op, node.args[0], divisor);
        let result = code.select(is_zero, zero, quotient);
        code.replace(value, result);
        false
    });
    code.finish()
}

/// Replaces the calls of each instruction's function: with the instruction, or with the function's
/// body if that is not enabled. A function that only has the same name is left alone.
pub(crate) fn bind(module: &mut Module, machine: &Config) -> Result<(), Error> {
    let is_missing =
        |it: &Custom| module.find(&it.symbol).is_some_and(|it| !module.globals[it].is_defined());
    let missing = Vec::from_iter(machine.instructions.iter().map(is_missing));
    define_instructions(module, machine)?;
    for ((custom, slot), was_missing) in machine.instructions.iter().zip(0..).zip(missing) {
        let Some(symbol) = module.find(&custom.symbol) else { continue };
        let Some(mut body) = module.globals[symbol].body().cloned() else { continue };
        let formula = formula(custom)?;
        if !was_missing && !flatten(module, symbol).is_ok_and(|own| agree(&own, &formula)) {
            continue;
        }
        if custom.enabled {
            let origin = module.globals[symbol].origin;
            let mut code = Builder::new(module, Function::new(body.signature.clone(), origin));
            let (number, params) =
                (Extension::custom(slot, custom.sources).number(), code.function.params.clone());
            let result = routine(&mut code, &[number], body.signature.result(), &params);
            code.effect(Op::Return, &[result]);
            body = code.finish();
        }
        for caller in Vec::from_iter(module.bodies().map(|it| it.0).filter(|&it| it != symbol)) {
            module.edit_body(caller, |module, function| {
                let mut code = Builder::new(module, function);
                code.rewrite(|code, call| {
                    let is_bound = code.function.callee(call) == Some(symbol)
                        && matches!(&code.function[call].op, Op::Call(it) if has_types_of(it, &formula));
                    if is_bound {
                        // A profile then charges the line of the call.
                        let origin = code.function[call].origin;
                        body.rewrite_nodes(|node| node.origin = origin);
                        code.inline(call, &body);
                    }
                    !is_bound
                });
                code.finish();
            });
        }
    }
    Ok(())
}

/// Whether the program's function of that name is the instruction's. One source may have been
/// optimised in two ways, so they are tried on random words, and on those around their constants.
fn agree(own: &Formula, other: &Formula) -> bool {
    let mut edges = vec![0, 1 << 31, 1f32.to_bits()];
    for Formula { function } in [own, other] {
        let operands = function.instructions().flat_map(|it| function[it].args.clone());
        edges.extend(operands.filter_map(|it| function.as_bits(it)).map(|it| it as u32));
    }
    let mut random = SmallRng::seed_from_u64(0);
    let mut word = || match (random.random_range(0..3), edges.choose(&mut random)) {
        (0, Some(edge)) => edge.wrapping_add_signed(random.random_range(-1..=1)),
        (1, _) => (random.random::<i32>() >> random.random_range(0..32)) as u32,
        _ => random.random(),
    };
    let arguments =
        [(); 3].map(|()| Vec::from_iter(std::iter::repeat_with(&mut word).take(SAMPLES)));
    let results = |formula: &Formula| {
        let mut results = vec![0; SAMPLES];
        formula.evaluator().evaluate(&arguments.each_ref().map(Vec::as_slice), &mut results);
        let is_float = formula.function.signature.result() == Type::F32;
        results
            .into_iter()
            .map(move |it| Some(it).filter(|&it| !(is_float && f32::from_bits(it).is_nan())))
    };
    has_types_of(&own.function.signature, other) && results(own).eq(results(other))
}
