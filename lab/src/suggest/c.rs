//! A suggested instruction as C. Every integer is `unsigned`, so that nothing overflows.

use std::fmt::Write;

use trilane_codegen::Formula;
use trilane_ir::{
    BinaryOp, CastOp, FloatPredicate, Function, IntPredicate, Node, Op, Type, UnaryOp, Value,
};

fn type_name(ty: Type) -> &'static str {
    if ty.is_float() { "float" } else { "unsigned" }
}

/// The function, with a variable for each value that is used more than once.
pub(super) fn function(name: &str, formula: &Formula) -> String {
    let function = &formula.function;
    let (mut texts, mut uses) = (function.per_value::<String>(), function.per_value::<u32>());
    function.params.iter().zip(["a", "b", "c"]).for_each(|(&it, name)| texts[it] = name.to_owned());
    for node in formula.operations() {
        let repeats = matches!(
            node.op,
            Op::Binary(BinaryOp::UMin | BinaryOp::UMax | BinaryOp::SMin | BinaryOp::SMax)
                | Op::Unary(UnaryOp::Abs)
        );
        node.args.iter().for_each(|&it| uses[it] += 1 + u32::from(repeats));
    }
    let params = Vec::from_iter(
        function.params.iter().map(|&it| format!("{} {}", type_name(function[it].ty), texts[it])),
    );
    let mut text =
        format!("{} {name}({}) {{\n", type_name(function.signature.result()), params.join(", "));
    let mut variables = 0;
    for value in function.instructions().filter(|&it| function[it].op != Op::Return) {
        let node = &function[value];
        let operands = Vec::from_iter(
            node.args.iter().map(|&it| constant(function, it).unwrap_or_else(|| texts[it].clone())),
        );
        let own = expression(function, node, &operands);
        if value == formula.result() {
            _ = writeln!(text, "    return {own};");
        } else if uses[value] > 1 {
            variables += 1;
            _ = writeln!(text, "    {} t{variables} = {own};", type_name(node.ty));
            texts[value] = format!("t{variables}");
        } else {
            texts[value] = format!("({own})");
        }
    }
    text + "}\n"
}

fn constant(function: &Function, value: Value) -> Option<String> {
    let bits = function.as_bits(value)? as u32;
    Some(match f32::from_bits(bits) {
        _ if !function[value].ty.is_float() => {
            if bits < 1024 {
                format!("{bits}u")
            } else {
                format!("{bits:#x}u")
            }
        }
        number if number.is_nan() => "__builtin_nanf(\"\")".to_owned(),
        number if number.is_infinite() => {
            format!("({}__builtin_inff())", if number < 0.0 { "-" } else { "" })
        }
        number => format!("{number:?}f"),
    })
}

fn expression(function: &Function, node: &Node, operands: &[String]) -> String {
    use {BinaryOp::*, CastOp::*, UnaryOp::*};
    let (a, b) = (&operands[0], &operands[operands.len().min(2) - 1]);
    let (plain, signed) =
        (|sign| format!("{a} {sign} {b}"), |sign| format!("(int){a} {sign} (int){b}"));
    let builtin = |name| format!("__builtin_{name}({})", operands.join(", "));
    match node.op {
        Op::Binary(Add | FAdd) => plain("+"),
        Op::Binary(Sub | FSub) => plain("-"),
        Op::Binary(Mul | FMul) => plain("*"),
        Op::Binary(UDiv | FDiv) => plain("/"),
        Op::Binary(URem) => plain("%"),
        Op::Binary(And) => plain("&"),
        Op::Binary(Or) => plain("|"),
        Op::Binary(Xor) => plain("^"),
        Op::Binary(Shl) => plain("<<"),
        Op::Binary(LShr) => plain(">>"),
        Op::Binary(AShr) => format!("(unsigned)((int){a} >> {b})"),
        Op::Binary(op @ (SDiv | SRem)) => {
            format!("(unsigned)({})", signed(if op == SDiv { "/" } else { "%" }))
        }
        Op::Binary(op @ (UMin | UMax)) => {
            format!("{} ? {a} : {b}", plain(if op == UMin { "<" } else { ">" }))
        }
        Op::Binary(op @ (SMin | SMax)) => {
            format!("{} ? {a} : {b}", signed(if op == SMin { "<" } else { ">" }))
        }
        Op::Binary(MinNum) => builtin("fminf"),
        Op::Binary(MaxNum) => builtin("fmaxf"),
        Op::Binary(CopySign) => builtin("copysignf"),
        Op::Unary(Abs) => format!("(int){a} < 0 ? -{a} : {a}"),
        Op::Unary(Ctpop) => format!("(unsigned){}", builtin("popcount")),
        Op::Unary(ByteSwap) => builtin("bswap32"),
        Op::Unary(BitReverse) => builtin("bitreverse32"),
        Op::Unary(FNeg) => format!("-{a}"),
        Op::Unary(FAbs) => builtin("fabsf"),
        Op::Unary(Sqrt) => builtin("sqrtf"),
        Op::FusedMultiplyAdd => builtin("fmaf"),
        Op::FunnelLeft | Op::FunnelRight => {
            let amount = function.as_bits(node.args[2]).unwrap_or(0) % 32;
            let left = if node.op == Op::FunnelLeft { amount } else { 32 - amount };
            format!("{a} << {left} | {b} >> {}", 32 - left)
        }
        Op::Select => format!("{a} ? {b} : {}", operands[2]),
        Op::Cast(ZExt | FpToUi) => format!("(unsigned){a}"),
        Op::Cast(SExt) => format!("-(unsigned){a}"),
        Op::Cast(FpToSi) => format!("(unsigned)(int){a}"),
        Op::Cast(SiToFp) => format!("(float)(int){a}"),
        Op::Cast(UiToFp) => format!("(float){a}"),
        Op::IntCompare(predicate) => {
            let sign = match predicate.unsigned() {
                IntPredicate::Eq => "==",
                IntPredicate::Ne => "!=",
                IntPredicate::Ugt => ">",
                IntPredicate::Uge => ">=",
                IntPredicate::Ult => "<",
                _ => "<=",
            };
            if predicate.is_signed() { signed(sign) } else { plain(sign) }
        }
        Op::FloatCompare(holds) => {
            // Those that hold for a NaN are the opposites of those that do not.
            let is_negated = holds.contains(FloatPredicate::UNORDERED);
            let ordered = match (if is_negated { !holds } else { holds }).bits() {
                0 => "0".to_owned(),
                6 => builtin("islessgreater"),
                7 => format!("!{}", builtin("isunordered")),
                bits => plain(["==", ">", ">=", "<", "<="][usize::from(bits) - 1]),
            };
            if is_negated { format!("!({ordered})") } else { ordered }
        }
        ref other => unreachable!("no expression has {other:?}"),
    }
}
