//! Checks that IR keeps its own rules: the shape of blocks, phis, dominance and types.
//!
//! Dominance and phis are judged over the reachable blocks only, as in LLVM.

mod types;

use cranelift_entity::SecondaryMap;

use crate::{
    Block, ControlFlow, Definition, Dominators, Error, Function, Module, Op, Type, Value, print,
};

/// Which IR is being checked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// What LLVM's text can say.
    Source,
    /// What the code generator makes of that: pointers may be integers, and all operations occur.
    Lowered,
}

/// Checks every function of a module that the code generator has not yet lowered.
pub fn verify(module: &Module) -> Result<(), Error> {
    for function in module.globals.values().filter_map(|global| global.body()) {
        check_has_blocks(function)?;
        check(module, function, &ControlFlow::new(function), Dialect::Source)?;
    }
    check_constructors(module)
}

/// Checks one function of `module` at any stage of compilation: integers may stand for pointers,
/// and the code generator's own operations may occur.
pub fn verify_function(module: &Module, function: &Function) -> Result<(), Error> {
    check_has_blocks(function)?;
    check(module, function, &ControlFlow::new(function), Dialect::Lowered)
}

fn check_has_blocks(function: &Function) -> Result<(), Error> {
    if function.layout.is_empty() {
        Err(Error::new("a function has no blocks", None))
    } else {
        Ok(())
    }
}

/// The parser makes a constructor of its own out of the user's expressions, so bodies count here.
pub(crate) fn check_constructors(module: &Module) -> Result<(), Error> {
    for &(_, symbol) in module.constructors.iter().chain(&module.destructors) {
        let global = &module.globals[symbol];
        if !matches!(global.definition, Definition::Function(..)) {
            let message =
                format!("`{}` runs at start-up or exit, but is not a function", global.name);
            return Err(Error::new(message, module.place(global.origin).cloned()));
        }
        if let Some(function) = global.body() {
            check(module, function, &ControlFlow::new(function), Dialect::Source)?;
        }
    }
    Ok(())
}

pub(crate) fn check(
    module: &Module,
    function: &Function,
    flow: &ControlFlow,
    dialect: Dialect,
) -> Result<(), Error> {
    check_as(module, function, flow, dialect, None)
}

/// The same for code that is in no file. Messages point at an instruction by its entry in `labels`.
pub(crate) fn check_labelled(
    module: &Module,
    function: &Function,
    dialect: Dialect,
    labels: &SecondaryMap<Value, String>,
) -> Result<(), Error> {
    check_as(module, function, &ControlFlow::new(function), dialect, Some(labels))
}

fn check_as(
    module: &Module,
    function: &Function,
    flow: &ControlFlow,
    dialect: Dialect,
    labels: Option<&SecondaryMap<Value, String>>,
) -> Result<(), Error> {
    let mut verifier = Verifier {
        module,
        function,
        flow,
        dialect,
        labels,
        dominators: Dominators::new(flow),
        positions: function.per_value(),
        listed_by: function.per_block(),
    };
    function.layout.iter().try_for_each(|&block| verifier.check_shape(block))?;
    for &block in &function.layout {
        for &value in &function.blocks[block] {
            verifier.check_types(value).map_err(|cause| verifier.error(value, &cause))?;
            if flow.position(block).is_some() {
                verifier.check_uses(block, value).map_err(|cause| verifier.error(value, &cause))?;
            }
        }
    }
    Ok(())
}

struct Verifier<'a> {
    module: &'a Module,
    function: &'a Function,
    flow: &'a ControlFlow,
    dialect: Dialect,
    labels: Option<&'a SecondaryMap<Value, String>>,
    dominators: Dominators,
    positions: SecondaryMap<Value, Option<(Block, u32)>>,
    /// The last phi that listed each block.
    listed_by: SecondaryMap<Block, Option<Value>>,
}

impl Verifier<'_> {
    fn error(&self, value: Value, cause: &str) -> Error {
        let place = self.module.place(self.function[value].origin).cloned();
        if let Some(labels) = self.labels {
            return Error::new(format!("{}: {cause}", labels[value]), place);
        }
        match self.dialect {
            Dialect::Source => Error::new(cause, place),
            // The source line does not show what the code generator made of it.
            Dialect::Lowered => {
                let text = print::describe(self.module, self.function, value);
                Error::new(format!("{cause}, in `{text}`"), place)
            }
        }
    }

    fn uses_names(&self) -> bool {
        self.dialect == Dialect::Source || self.labels.is_some()
    }

    fn value_name(&self, value: Value) -> String {
        match (&self.function.value_names[value], self.uses_names()) {
            (Some(name), true) => format!("`%{name}`"),
            _ => format!("`%{value}`"),
        }
    }

    fn block_name(&self, block: Block) -> String {
        match (&self.function.block_names[block], self.uses_names()) {
            (Some(name), true) => format!("`%{name}`"),
            _ => format!("`%{block}`"),
        }
    }

    fn check_shape(&mut self, block: Block) -> Result<(), Error> {
        let (function, values) = (self.function, &self.function.blocks[block]);
        if values.is_empty() {
            return Err(Error::new(format!("the block {} is empty", self.block_name(block)), None));
        }
        let phis = function.phis(block).len();
        for (index, &value) in values.iter().enumerate() {
            let op = &function[value].op;
            let cause = match op {
                _ if self.positions[value].replace((block, index as u32)).is_some() => {
                    "an instruction is listed twice"
                }
                Op::Const(_) | Op::Param => "a constant or parameter stands in a block",
                Op::Phi(_) if block == function.entry() => "the entry block cannot have a phi",
                Op::Phi(_) if index >= phis => "phis must come first in their block",
                _ if op.is_terminator() != (index + 1 == values.len()) => {
                    "a block must end with its only terminator"
                }
                _ if op.successors().any(|target| target == function.entry()) => {
                    "nothing may branch to the entry block"
                }
                _ => continue,
            };
            return Err(self.error(value, cause));
        }
        Ok(())
    }

    fn check_uses(&mut self, block: Block, value: Value) -> Result<(), String> {
        let node = &self.function[value];
        self.check_unwinding(block, value)?;
        let Op::Phi(sources) = &node.op else {
            let position = self.positions[value].map_or(0, |position| position.1);
            if let Some(gone) = node.op.successors().find(|&target| !self.is_placed(target)) {
                return Err(format!("{} is not in the function", self.block_name(gone)));
            }
            return node.args.iter().try_for_each(|&arg| self.check_reaches(arg, block, position));
        };
        let mut reachable = 0;
        for (&source, &arg) in sources.iter().zip(&node.args) {
            if self.listed_by[source].replace(value) == Some(value) {
                return Err(format!("this phi lists {} twice", self.block_name(source)));
            }
            if self.flow.position(source).is_some() {
                reachable += 1;
                self.check_reaches(arg, source, u32::MAX)?;
            }
        }
        let predecessors = self.flow.predecessors(block);
        if let Some(&missing) = predecessors.iter().find(|&&p| self.listed_by[p] != Some(value)) {
            return Err(format!("this phi has no value for {}", self.block_name(missing)));
        }
        if reachable > predecessors.len() {
            return Err("this phi lists a block that does not branch here".to_owned());
        }
        Ok(())
    }

    fn check_unwinding(&self, block: Block, value: Value) -> Result<(), &'static str> {
        let function = self.function;
        let ending = |block: &Block| &function[function.terminator(*block)].op;
        let first = |block: Block| function.blocks[block].get(function.phis(block).len()).copied();
        match function[value].op {
            Op::Invoke(_, [_, pad])
                if !first(pad).is_some_and(|it| matches!(function[it].op, Op::LandingPad(_))) =>
            {
                Err("an `invoke` must unwind to a block that starts with a `landingpad`")
            }
            Op::LandingPad(_) => {
                let unwinds = |source| matches!(*ending(source), Op::Invoke(_, [normal, _]) if normal != block);
                let is_right = first(block) == Some(value)
                    && block != function.entry()
                    && self.flow.predecessors(block).iter().all(unwinds);
                is_right
                    .then_some(())
                    .ok_or("a `landingpad` must start a block that is reached only by unwinding")
            }
            Op::InvokeResult => {
                let gives = |op: &Op| matches!(op, Op::Invoke(signature, [normal, _]) if *normal == block && signature.result() == function[value].ty);
                matches!(self.flow.predecessors(block), [only] if gives(ending(only)))
                    .then_some(())
                    .ok_or("the result of an `invoke` must follow it")
            }
            _ => Ok(()),
        }
    }

    fn is_placed(&self, block: Block) -> bool {
        self.function.blocks[block].first().is_some_and(|&first| self.positions[first].is_some())
    }

    /// Checks that `value` is defined on every path to `position` in `block`.
    fn check_reaches(&self, value: Value, block: Block, position: u32) -> Result<(), String> {
        let node = &self.function[value];
        let reaches = match self.positions[value] {
            _ if node.ty == Type::Void => false,
            None => matches!(node.op, Op::Const(_) | Op::Param),
            Some((home, index)) if home == block => index < position,
            Some((home, _)) => {
                self.flow.position(home).is_some() && self.dominators.dominates(home, block)
            }
        };
        if reaches {
            return Ok(());
        }
        let advice = match self.positions[value] {
            Some((home, index)) if home == block && index == position => {
                "; only a phi can use its own result, so give the new value a new name".to_owned()
            }
            Some((home, _)) if home == block => "; move its definition above this use".to_owned(),
            Some((home, _)) => format!(
                "; define it in a block that every path passes, and not in {}, or join the paths' \
                 values with a phi",
                self.block_name(home)
            ),
            None => String::new(),
        };
        Err(format!("{} is not defined on every path to this use{advice}", self.value_name(value)))
    }
}
