//! Joins functions and variables into one PTX file, in which each name is declared before its use:
//! first all functions' headings, then the variables, then the bodies.

use cranelift_entity::EntityRef;
use rustc_hash::{FxHashMap, FxHashSet};
use trilane_ir::{self as ir, Definition, Global, Module, PointerField, Symbol};
use trilane_isa::ptx::{
    self, Extent, Function, Initial, Instruction, Item, Linkage, Operand, Signature, Space,
    Statement, Type, Variable, generated_name, symbol_name,
};

use super::abi::INSTRUCTION_CALLS;
use super::emit::{Callee, Emitted, Piece};
use super::memory::{home, is_null};
use crate::emit::{Listed, Mark, Output, Unit};
use crate::refusal::Refusal;

/// Each GPU, by its `sm_` number, with the first version of PTX that knows it. None is below 7.3,
/// which brought `alloca`.
const GPUS: [(&[u32], (u32, u32)); 5] = [
    (&[52, 53, 60, 61, 62, 70, 72, 75, 80, 86], (7, 3)),
    (&[87], (7, 4)),
    (&[89, 90], (7, 8)),
    (&[100, 101], (8, 6)),
    (&[120], (8, 7)),
];

/// The first whose threads are scheduled independently, as source is compiled to expect.
const DEFAULT_GPU: u32 = 70;

/// A file with only its heading.
fn start_file(gpu: Option<u32>) -> Result<ptx::Module, Refusal> {
    let gpu = gpu.unwrap_or(DEFAULT_GPU);
    let Some(&(_, version)) = GPUS.iter().find(|row| row.0.contains(&gpu)) else {
        let known: Vec<_> =
            GPUS.iter().flat_map(|row| row.0).map(|it| format!("sm_{it}")).collect();
        let message = format!("unknown GPU sm_{gpu}; the choices are: {}", known.join(", "));
        return Err(Refusal::new(ir::Origin::UNKNOWN, message));
    };
    Ok(ptx::Module::new(version, format!("sm_{gpu}")))
}

/// The functions that the driver supplies. A program that defines one of these names, as a C
/// library does, can still reach the driver's as `ptx.NAME`.
const DRIVER_FUNCTIONS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

pub(super) fn identifier(module: &Module, symbol: Symbol) -> String {
    let global = &module.globals[symbol];
    let bare = global.name.strip_prefix("ptx.").unwrap_or(&global.name);
    match (DRIVER_FUNCTIONS.contains(&bare), global.is_defined()) {
        (true, false) => bare.to_owned(),
        (true, true) => generated_name(bare.trim_start_matches('_'), symbol.index()),
        (false, _) => symbol_name(&global.name),
    }
}

fn linkage(global: &Global) -> Option<Linkage> {
    match global.linkage {
        _ if !global.is_defined() => Some(Linkage::Extern),
        ir::Linkage::External => Some(Linkage::Visible),
        // A launch finds its kernel by name.
        _ if global.kernel => Some(Linkage::Visible),
        ir::Linkage::Private | ir::Linkage::Internal => None,
        _ => Some(Linkage::Weak),
    }
}

fn same_shape(left: &Signature, right: &Signature) -> bool {
    fn shape(variables: &[Variable]) -> impl Iterator<Item = (Type, Extent)> {
        variables.iter().map(|variable| (variable.element, variable.extent))
    }
    shape(&left.parameters).eq(shape(&right.parameters))
        && shape(&left.results).eq(shape(&right.results))
}

pub(super) fn finish(unit: Unit<'_, Emitted>, gpu: Option<u32>) -> Result<Output, Refusal> {
    let module = unit.module;
    let headings = headings(&unit);
    let signatures: FxHashMap<&str, &Signature> =
        headings.iter().map(|heading| (heading.name.as_str(), &heading.signature)).collect();
    let mut file = start_file(gpu)?;
    file.items.extend(headings.iter().cloned().map(Item::Function));
    file.items.extend(variables(&unit)?.into_iter().map(Item::Variable));
    let (mut text, mut functions, mut listings) = (file.to_string(), Vec::new(), Vec::new());
    for (symbol, emitted) in unit.functions {
        let wants_listing = emitted.wants_listing;
        let (mut function, mut marks) = assemble(emitted, module, &signatures);
        function.linkage = linkage(&module.globals[symbol]);
        let printed = format!("{function}\n");
        // Each statement is one line, and the closing brace follows the last.
        let statements = function.body.map_or(0, |body| body.len());
        let heading = printed.trim_start().lines().count() - statements - 1;
        marks.iter_mut().for_each(|mark| mark.offset += heading as u32);
        functions.push((printed.len() as u64, marks));
        listings.push(if wants_listing { listing(&printed) } else { Vec::new() });
        text += &printed;
    }
    Ok(Output { object: None, assembly: Some(text), functions, listings })
}

fn listing(printed: &str) -> Vec<Listed> {
    let line = |(offset, line): (u32, &str)| {
        let offset = Some(offset).filter(|_| line.ends_with(';'));
        Listed { text: line.trim().to_owned(), offset, fields: Vec::new() }
    };
    (0..).zip(printed.trim().lines()).map(line).collect()
}

/// A declaration of every function. An undefined one takes the signature of its first call.
fn headings(unit: &Unit<'_, Emitted>) -> Vec<Function> {
    let (mut headings, mut called) = (Vec::new(), FxHashMap::default());
    for (symbol, Emitted { function, pieces, .. }) in &unit.functions {
        let mut heading = Function::new(&function.name, function.signature.clone());
        heading.is_kernel = function.is_kernel;
        heading.linkage = linkage(&unit.module.globals[*symbol]);
        headings.push(heading);
        for piece in pieces {
            if let Piece::Call(Callee::Symbol(callee), signature) = piece {
                called.entry(*callee).or_insert(signature);
            }
        }
    }
    let mut seen = FxHashSet::default();
    for &symbol in &unit.undefined {
        let (global, name) = (&unit.module.globals[symbol], identifier(unit.module, symbol));
        let is_instruction = INSTRUCTION_CALLS.iter().any(|row| row.0 == global.name);
        if matches!(global.definition, Definition::Function(..))
            && !(is_null(global) || is_instruction && !called.contains_key(&symbol))
            && seen.insert(name.clone())
        {
            let signature = called.get(&symbol).copied().cloned().unwrap_or_default();
            headings.push_mut(Function::new(name, signature)).linkage = Some(Linkage::Extern);
        }
    }
    headings
}

/// Completes a body. A mark's offset is the number of statements before it.
fn assemble(
    Emitted { mut function, pieces, .. }: Emitted,
    module: &Module,
    signatures: &FxHashMap<&str, &Signature>,
) -> (Function, Vec<Mark>) {
    let (body, mut marks) = (function.body.get_or_insert_default(), Vec::<Mark>::new());
    for piece in pieces {
        match piece {
            Piece::Statement(statement) => body.push(statement),
            Piece::Access { instruction, .. } => body.push(Statement::Instruction(instruction)),
            Piece::Mark(mark) => {
                let offset = body.len() as u32;
                marks.pop_if(|last| last.offset == offset);
                marks.push(Mark { offset, ..mark });
            }
            Piece::Call(Callee::Register(pointer), site) => call(body, pointer, site, true),
            Piece::Call(Callee::Symbol(symbol), site) => {
                let name = identifier(module, symbol);
                if signatures.get(name.as_str()).is_some_and(|own| same_shape(own, &site)) {
                    call(body, name, site, false);
                    continue;
                }
                // LLVM lets a call disagree with its callee, which PTX allows only through a pointer.
                let pointer = "%callee".to_owned();
                body.push(Statement::Registers {
                    ty: Type::B64,
                    name: pointer.clone(),
                    count: None,
                });
                let operands = vec![Operand::Name(pointer.clone()), Operand::Name(name)];
                body.push(Statement::Instruction(Instruction::new("mov.u64", operands)));
                call(body, pointer, site, true);
            }
        }
    }
    (function, marks)
}

fn call(body: &mut Vec<Statement>, callee: String, mut site: Signature, is_indirect: bool) {
    let list = |variables: &[Variable]| {
        Operand::List(variables.iter().map(|it| Operand::Name(it.name.clone())).collect())
    };
    let mut operands = Vec::from_iter((!site.results.is_empty()).then(|| list(&site.results)));
    operands.extend([Operand::Name(callee), list(&site.parameters)]);
    if is_indirect {
        let prototype = generated_name("prototype", body.len());
        site.results.iter_mut().chain(&mut site.parameters).for_each(|it| it.name = "_".into());
        body.push(Statement::Prototype(prototype.clone(), site));
        operands.push(Operand::Name(prototype));
    }
    body.push(Statement::Instruction(Instruction::new("call", operands)));
}

/// The variables, each after those that it points to. A cycle is broken by a declaration.
fn variables(unit: &Unit<'_, Emitted>) -> Result<Vec<Variable>, Refusal> {
    let module = unit.module;
    let contents = |symbol: Symbol| match &module.globals[symbol].definition {
        Definition::Variable(contents) if !is_null(&module.globals[symbol]) => Some(contents),
        _ => None,
    };
    let (mut started, mut finished) = (FxHashSet::default(), FxHashSet::default());
    let (mut ordered, mut declared) = (Vec::new(), FxHashSet::default());
    let roots = unit.undefined.iter().chain(&unit.variables).rev();
    let mut work: Vec<_> = roots.map(|&symbol| (symbol, false)).collect();
    while let Some((symbol, is_ready)) = work.pop() {
        let Some(contents) = contents(symbol) else { continue };
        if is_ready {
            finished.insert(symbol);
            let definition = ordered.push_mut(variable(module, symbol, contents.as_ref())?);
            if declared.contains(&symbol) {
                definition.linkage.get_or_insert(Linkage::Visible);
            }
        } else if started.insert(symbol) {
            work.push((symbol, true));
            work.extend(contents.iter().flat_map(|it| &it.pointers).map(|it| (it.target, false)));
        } else if !finished.contains(&symbol) && declared.insert(symbol) {
            let declaration = ordered.push_mut(variable(module, symbol, contents.as_ref())?);
            (declaration.linkage, declaration.initializer) = (Some(Linkage::Extern), Vec::new());
        }
    }
    Ok(ordered)
}

fn variable(
    module: &Module,
    symbol: Symbol,
    contents: Option<&ir::Variable>,
) -> Result<Variable, Refusal> {
    let global = &module.globals[symbol];
    let refuse = |problem| Refusal::new(global.origin, format!("`{}` {problem}", global.name));
    let mut variable =
        Variable::new(identifier(module, symbol), home(global), Type::B8, Extent::Open);
    (variable.linkage, variable.alignment) =
        (linkage(global), global.placement.align.unwrap_or(0).max(16));
    let Some(ir::Variable { size, align, bytes, pointers, .. }) = contents else {
        return Ok(variable);
    };
    // Whole pointers are easier to read, and to link, than their bytes.
    let in_words = !pointers.is_empty() && pointers.iter().all(|field| field.offset % 8 == 0);
    // `ptxas` takes the bytes of an address only as `.u8`.
    variable.element = if in_words { Type::U64 } else { Type::U8 };
    let width = variable.element.bytes();
    // An atomic on a byte works on the whole word around it.
    variable.alignment = width.max(*align).max(4);
    variable.extent = Extent::Array(size.max(&1).next_multiple_of(4).div_ceil(width.into()));
    let word = |chunk: &[u8]| chunk.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte));
    let values = &mut variable.initializer;
    values.extend(bytes.chunks(width as usize).map(|chunk| Initial::Bits(word(chunk))));
    for &PointerField { offset, target, addend } in pointers {
        let (symbol, target) = (identifier(module, target), &module.globals[target]);
        let generic = matches!(target.definition, Definition::Variable(_));
        if generic && home(target) == Space::Shared {
            return Err(refuse("cannot start out pointing to shared memory"));
        } else if !generic && addend != 0 {
            return Err(refuse("cannot start out pointing into the middle of a function"));
        }
        for part in 0..8 / width as u8 {
            let (symbol, byte) = (symbol.clone(), (!in_words).then_some(part));
            values[offset as usize / width as usize + usize::from(part)] = match is_null(target) {
                true => Initial::Bits(addend as u64 >> (8 * part) & u64::MAX >> (64 - 8 * width)),
                false => Initial::Address { symbol, generic, offset: addend, byte },
            };
        }
    }
    while values.pop_if(|value| *value == Initial::Bits(0)).is_some() {}
    if variable.space == Space::Shared {
        variable.linkage = None;
        if !values.is_empty() {
            return Err(refuse("is in shared memory, which has no initial values"));
        }
    }
    Ok(variable)
}
