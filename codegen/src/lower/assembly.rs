//! The assembly that works on every target, because it only hides something from an optimiser.

use trilane_ir::{Build, CastOp, InlineAssembly, Module, Op, Scalar, Signature, Type, Value};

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
        if !does_nothing(statement) {
            return None;
        }
        let operands: Vec<_> = statement
            .constraints
            .split(',')
            .filter(|it| !it.is_empty() && !it.starts_with('~'))
            .collect();
        // Each operand but a result in a register has an argument.
        let mut rest = args.iter().copied();
        let in_register = |operand: &str| operand.starts_with('=') && !operand.contains('*');
        let given: Vec<_> =
            operands.iter().map(|it| if in_register(it) { None } else { rest.next() }).collect();
        let (mut result, mut member) = (self.constant(ty, trilane_ir::Constant::Bits(0)), 0u32);
        for (index, operand) in operands.iter().enumerate().filter(|it| it.1.starts_with('=')) {
            let is_tied = |input: &&str| input.split('|').any(|it| it.parse() == Ok(index));
            let input = operands.iter().position(is_tied).and_then(|it| given[it]);
            match (given[index], input, ty) {
                (Some(address), Some(input), _) => {
                    _ = self.store(address, input, self.access(address, 1))
                }
                (None, Some(input), Type::Aggregate(all)) => {
                    let own = self.builder.module.aggregates[all].member(member.into())?.0;
                    let input = self.in_same_register(input, own)?;
                    result = self.emit(Op::InsertMember([member].into()), ty, &[result, input]);
                }
                (None, Some(input), _) => result = self.in_same_register(input, ty)?,
                (_, None, _) => {}
            }
            member += u32::from(in_register(operand));
        }
        if statement.constraints.contains("~{memory}") {
            self.effect(Op::Fence, &[]);
        }
        Some(result)
    }

    /// What a register that holds `value` holds as a `to`.
    fn in_same_register(&mut self, value: Value, to: Type) -> Option<Value> {
        let (from, is_pointer) =
            (self.ty(value), |ty: Type| matches!(ty, Type::Scalar(Scalar::Pointer(_))));
        if from == to {
            return Some(value);
        }
        let (Type::Scalar(_), Type::Scalar(own)) = (from, to) else { return None };
        let bits = if is_pointer(from) {
            self.cast(CastOp::PtrToInt, value, Type::I64)
        } else {
            self.to_bits(value)
        };
        let bits = self.zext(bits, Type::int(own.bits(self.builder.module.pointer_bits)));
        Some(self.cast(if is_pointer(to) { CastOp::IntToPtr } else { CastOp::Bitcast }, bits, to))
    }
}
