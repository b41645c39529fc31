//! The assembly that works on every target, because it only hides something from an optimiser.

use trilane_ir::{Build, InlineAssembly, Module, Op, Signature, Type, Value};

use super::intrinsic::Expander;

/// Whether assembly is empty, or is x86's and only pads, waits or comments.
fn does_nothing(InlineAssembly { template, constraints, .. }: &InlineAssembly) -> bool {
    let mut statements = template.lines().flat_map(|line| {
        let code = line.split_once('#').map_or(line, |it| it.0);
        code.split(';').filter_map(|statement| statement.split_whitespace().next())
    });
    // Front ends give all x86 assembly this clobber.
    let is_x86 = constraints.contains("~{dirflag}");
    template.trim().is_empty()
        || is_x86 && statements.all(|it| ["nop", "pause", ".align", ".p2align"].contains(&it))
}

/// libstdc++ only asks for its own initialisation to be linked in.
pub(super) fn drop_idle_lines(module: &mut Module) {
    let lines = module.assembly.split_inclusive('\n');
    module.assembly =
        lines.filter(|line| line.trim() != ".globl _ZSt21ios_base_library_initv").collect();
}

impl Expander<'_, '_> {
    /// What stands for a statement, unless it needs an assembler.
    pub(super) fn statement(
        &mut self,
        statement: &InlineAssembly,
        ty: Type,
        args: &[Value],
    ) -> Option<Value> {
        // How Julia reads x86's thread pointer, which is what this function returns.
        if statement.template == "movq %fs:0, $0" && args.is_empty() {
            return Some(self.call_library("pthread_self", Signature::new([], ty), args));
        }
        // Each operand but a result in a register has an argument.
        let inputs =
            statement.constraints.split(',').filter(|it| !it.starts_with('=') || it.contains('*'));
        let result = match inputs.zip(args).find(|&(it, &input)| it == "0" && self.ty(input) == ty)
        {
            _ if !does_nothing(statement) => return None,
            Some((_, &tied)) => tied,
            None => (ty == Type::Void).then(|| self.undef(ty))?,
        };
        if statement.constraints.contains("~{memory}") {
            self.effect(Op::Fence, &[]);
        }
        Some(result)
    }
}
