//! Arithmetic that the processor lacks: calls of the library's vector forms.

use trilane_ir::{
    BinaryOp, Build, CastOp, FloatPredicate, IntPredicate, Node, Op, Type, UnaryOp, Value,
};

use super::super::forms;
use super::Widener;

const SIGN: u64 = 1 << 63;

impl Widener<'_, '_> {
    /// The lanes of `node`, if it is such an operation and that can be done in all lanes at once.
    pub(super) fn in_software(&mut self, node: &Node) -> Option<Value> {
        if !self.processor.has_forms() {
            return None;
        }
        if let Some(name) = forms::name_for(self.builder.module, self.source, node) {
            let operands = &node.args[usize::from(matches!(node.op, Op::Call(_)))..];
            let arguments = Vec::from_iter(operands.iter().map(|&it| self.vector(it)));
            return self.call_form(name, arguments);
        }
        if !self.processor.computes_on_soft(self.source, node) || matches!(node.op, Op::Call(_)) {
            return None;
        }
        let (left, right) =
            (self.vector(node.args[0]), self.vector(node.args[node.args.len() - 1]));
        Some(match node.op {
            Op::Cast(CastOp::Bitcast) => left,
            Op::Unary(UnaryOp::FNeg) => self.builder.xor(left, SIGN),
            Op::Unary(UnaryOp::FAbs) => self.builder.and(left, !SIGN),
            Op::Binary(BinaryOp::CopySign) => {
                let (size, sign) = (self.builder.and(left, !SIGN), self.builder.and(right, SIGN));
                self.builder.or(size, sign)
            }
            Op::FloatCompare(holds) => self.compare_doubles(holds, left, right)?,
            _ => return None,
        })
    }

    fn call_form(&mut self, name: &str, mut arguments: Vec<Value>) -> Option<Value> {
        let (symbol, signature) = forms::find(self.builder.module, name)?;
        if let Some(numbers) = self.processor.extras.routine(name) {
            return Some(crate::custom::routine(
                &mut *self.builder,
                numbers,
                signature.result(),
                &arguments,
            ));
        }
        arguments.push(self.mask());
        let callee = self.builder.symbol(symbol);
        Some(self.builder.call(signature.clone(), callee, &arguments))
    }

    fn compare_doubles(
        &mut self,
        holds: FloatPredicate,
        left: Value,
        right: Value,
    ) -> Option<Value> {
        use IntPredicate::{Eq, Sle, Slt};
        if holds.contains(FloatPredicate::UNORDERED) {
            let opposite = self.compare_doubles(!holds, left, right)?;
            return Some(self.builder.not(opposite));
        }
        // The form gives -1, 0 or 1, and 1 for a NaN.
        let mut test = |relation, left, right| {
            let order = self.call_form("__ltdf2", vec![left, right])?;
            Some(self.builder.compare(relation, order, 0))
        };
        let relation = if holds.contains(FloatPredicate::EQUAL) { Sle } else { Slt };
        match [FloatPredicate::LESS, FloatPredicate::GREATER].map(|it| holds.contains(it)) {
            [true, false] => test(relation, left, right),
            [false, true] => test(relation, right, left),
            [true, true] => {
                let (below, above) = (test(relation, left, right)?, test(relation, right, left)?);
                Some(self.builder.or(below, above))
            }
            _ if holds.is_empty() => Some(self.builder.number(self.wide(Type::I1), 0)),
            _ => test(Eq, left, right),
        }
    }
}
