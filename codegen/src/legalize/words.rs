//! Integers of any width, as words: one for a narrow integer, several for a wide one.
//!
//! A word of a vector is a vector, so the same rules serve both. Each word of a result is made by
//! its own instructions, which lets dead-code removal drop those that nothing reads.

use trilane_ir::{BinaryOp, Build, CastOp, Extension, IntPredicate, Node, Op, Type, Value};

use super::layout::Values;
use super::state::Legalizer;
use super::types::lane_bits;

/// How far to look through operands for proof that a word is already extended.
const SEARCH_DEPTH: u32 = 4;

impl Legalizer<'_> {
    /// The words of `value`, with the last one's spare bits filled with its sign or with zeros.
    pub(super) fn extended_words(&self, value: Value, signed: bool) -> Values {
        let mut words = self.parts(value);
        let top = words.len() - 1;
        let word_bits = self.bits(words[top]);
        let used = self.bits(value) - top as u32 * word_bits;
        if !self.is_extended(words[top], used, signed, SEARCH_DEPTH) {
            words[top] = if signed {
                self.ashr(self.shl(words[top], word_bits - used), word_bits - used)
            } else {
                self.and(words[top], (1u64 << used) - 1)
            };
        }
        words
    }

    /// Whether the legal `word` is the extension of its low `bits`. A narrow load that has not yet
    /// chosen how to extend does so now.
    fn is_extended(&self, word: Value, bits: u32, signed: bool, depth: u32) -> bool {
        let width = self.bits(word);
        if bits >= width {
            return true;
        }
        let from = |source: u32, extension: Extension| match extension {
            Extension::Zero => source + u32::from(signed) <= bits,
            Extension::Sign => signed && source <= bits,
            Extension::Any => false,
        };
        if let Some(&(source, extension)) = self.arrives_extended.borrow().get(&word) {
            return from(source, extension);
        }
        if let Op::LoadNarrow(_, source, extension) = &mut self.function.borrow_mut()[word].op {
            if *extension == Extension::Any && u32::from(*source) <= bits {
                *extension = if signed { Extension::Sign } else { Extension::Zero };
            }
            return from(u32::from(*source), *extension);
        }
        if let Some(number) = self.as_bits(word) {
            return from(64 - number.leading_zeros(), Extension::Zero)
                || from(width + 1 - (number << (64 - width)).leading_ones(), Extension::Sign);
        }
        let Node { op, args, .. } = self.function.borrow()[word].clone();
        let holds =
            |index: usize| depth > 0 && self.is_extended(args[index], bits, signed, depth - 1);
        let left_after_shift =
            || self.as_bits(args[1]).map_or(width, |by| width.saturating_sub(by as u32));
        match op {
            Op::Binary(BinaryOp::And) => {
                let clears = |arg: Value| {
                    depth > 0 && self.is_extended(arg, bits - u32::from(signed), false, depth - 1)
                };
                clears(args[1]) || clears(args[0]) || (signed && holds(0) && holds(1))
            }
            Op::Binary(BinaryOp::Or | BinaryOp::Xor) => holds(1) && holds(0),
            Op::Binary(BinaryOp::UMin | BinaryOp::UMax | BinaryOp::SMin | BinaryOp::SMax) => {
                holds(1) && holds(0)
            }
            Op::Binary(BinaryOp::LShr) => {
                from(left_after_shift(), Extension::Zero) || (!signed && holds(0))
            }
            Op::Binary(BinaryOp::AShr) => from(left_after_shift(), Extension::Sign) || holds(0),
            Op::Select => holds(2) && holds(1),
            Op::Cast(CastOp::ZExt) => from(self.bits(args[0]), Extension::Zero),
            Op::Cast(CastOp::SExt) => from(self.bits(args[0]), Extension::Sign),
            Op::Splat => holds(0),
            _ => false,
        }
    }

    /// Lowers `Trunc`, `ZExt` and `SExt`.
    pub(super) fn lower_resize(&self, op: CastOp, value: Value, to: Type) -> Value {
        let signed = op == CastOp::SExt;
        if self.bits(value) == 1 {
            return self.resize(self.resize(value, Type::I32, signed), to, signed);
        }
        if lane_bits(to) == 1 {
            let low = self.trunc(self.part(value, 0), Type::I32);
            let alone =
                if self.is_extended(low, 1, false, SEARCH_DEPTH) { low } else { self.and(low, 1) };
            return self.compare(IntPredicate::Ne, alone, 0);
        }
        let mut words = if op == CastOp::Trunc {
            self.parts(value)
        } else {
            self.extended_words(value, signed)
        };
        let word = self.part_type(to, 0);
        words[0] = self.resize(words[0], word, signed);
        if words.len() < self.part_count(to) {
            let fill =
                if signed { self.signs(words[words.len() - 1]) } else { self.number(word, 0) };
            words.resize(self.part_count(to), fill);
        }
        self.bundle(to, &words[..self.part_count(to)])
    }

    /// Lowers the operations that are done on words directly.
    pub(super) fn by_words(&self, node: &Node) -> Option<Value> {
        let &[left, right] = &node.args[..] else { return None };
        let words = match node.op {
            Op::IntCompare(predicate) => return Some(self.compare_words(predicate, left, right)),
            // A mask with zeros above it leaves the result extended.
            Op::Binary(BinaryOp::And) if self.as_constant(right).is_some() => {
                let pairs = self.parts(left).into_iter().zip(self.extended_words(right, false));
                pairs.map(|(a, b)| self.and(a, b)).collect()
            }
            Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => {
                return Some(self.by_parts(node, &[]));
            }
            Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)) => {
                self.add_words(op, &self.parts(left), &self.parts(right))
            }
            Op::Binary(BinaryOp::Mul) => self.multiply_words(&self.parts(left), &self.parts(right)),
            Op::Binary(op @ (BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr)) => {
                self.shift_words(op, left, self.extended_words(right, false)[0])
            }
            _ => return None,
        };
        Some(self.bundle(node.ty, &words))
    }

    fn compare_words(&self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        use IntPredicate::*;
        let signed = predicate.is_signed();
        let (a, b) = (self.extended_words(left, signed), self.extended_words(right, signed));
        let top = a.len() - 1;
        let all = |number: i32| b.iter().all(|&word| word == self.number(self.ty(word), number));
        let sign_test = || match predicate {
            Slt | Sge => all(0),
            Sgt | Sle => all(-1),
            _ => false,
        };
        if top == 0 || sign_test() {
            return self.compare(predicate, a[top], b[top]);
        }
        if matches!(predicate, Eq | Ne) {
            let differences = (1..=top).map(|index| self.xor(a[index], b[index]));
            let any = differences.fold(self.xor(a[0], b[0]), |any, next| self.or(any, next));
            return self.compare(predicate, any, 0);
        }
        (1..=top).fold(self.compare(predicate.unsigned(), a[0], b[0]), |below, index| {
            let here = if index == top { predicate } else { predicate.unsigned() };
            let strict = match here {
                Uge => Ugt,
                Ule => Ult,
                Sge => Sgt,
                Sle => Slt,
                strict => strict,
            };
            let tied = self.and(self.compare(Eq, a[index], b[index]), below);
            self.or(self.compare(strict, a[index], b[index]), tied)
        })
    }

    /// `left op right` for `Add` or `Sub`, and whether it wrapped.
    fn with_carry(&self, op: BinaryOp, left: Value, right: Value) -> (Value, Value) {
        let result = self.binary(op, left, right);
        let wrapped = match op {
            BinaryOp::Add if result == right => self.number(self.ty(left).with_int(1), 0),
            BinaryOp::Add => self.compare(IntPredicate::Ult, result, left),
            _ => self.compare(IntPredicate::Ult, left, right),
        };
        (result, wrapped)
    }

    fn add_words(&self, op: BinaryOp, left: &[Value], right: &[Value]) -> Values {
        let word = self.ty(left[0]);
        let mut carry = self.number(word, 0);
        let step = |(index, (&a, &b))| {
            if index == left.len() - 1 {
                return self.binary(op, self.binary(op, a, b), carry);
            }
            let (partial, first) = self.with_carry(op, a, b);
            let (result, second) = self.with_carry(op, partial, carry);
            carry = self.zext(self.or(first, second), word);
            result
        };
        left.iter().zip(right).enumerate().map(step).collect()
    }

    fn multiply_words(&self, left: &[Value], right: &[Value]) -> Values {
        if let (&[a, above_a], &[b, above_b]) = (left, right)
            && self.is_signs_of(above_a, a)
            && self.is_signs_of(above_b, b)
            && [above_a, above_b].iter().any(|&it| self.as_bits(it) != Some(0))
        {
            return [self.mul(a, b), self.binary(BinaryOp::SMulHigh, a, b)].into_iter().collect();
        }
        let (count, word) = (left.len(), self.ty(left[0]));
        let mut total: Values = std::iter::repeat_n(self.number(word, 0), count).collect();
        for (row, &b) in right.iter().enumerate().filter(|&(_, &b)| self.as_bits(b) != Some(0)) {
            let mut carry = self.number(word, 0);
            for (&a, column) in left.iter().zip(row..count) {
                let low = self.mul(a, b);
                if column == count - 1 {
                    total[column] = self.add(self.add(total[column], low), carry);
                    break;
                }
                // A product plus two words fits in two words, so the new carry cannot wrap.
                let (partial, first) = self.with_carry(BinaryOp::Add, low, carry);
                let (sum, second) = self.with_carry(BinaryOp::Add, partial, total[column]);
                let high = self.binary(BinaryOp::UMulHigh, a, b);
                carry = self.add(self.add(high, self.zext(first, word)), self.zext(second, word));
                total[column] = sum;
            }
        }
        total
    }

    /// Whether the word `above` is nothing but copies of the sign of `word`.
    fn is_signs_of(&self, above: Value, word: Value) -> bool {
        let (function, last_bit) = (self.function.borrow(), self.bits(word) - 1);
        if let (Some(above), Some(word)) = (function.as_signed(above), function.as_signed(word)) {
            return above == word >> last_bit;
        }
        // Front ends extend with zeros what they know not to be negative.
        if function.as_bits(above) == Some(0) {
            return crate::analysis::bits::possible(&function, word) >> last_bit == 0;
        }
        let node = &function[above];
        node.op == Op::Binary(BinaryOp::AShr)
            && node.args[0] == word
            && function.as_bits(node.args[1]) == Some(last_bit.into())
    }

    fn shift_words(&self, op: BinaryOp, value: Value, amount: Value) -> Values {
        let leftward = op == BinaryOp::Shl;
        let mut words = if leftward {
            self.parts(value)
        } else {
            self.extended_words(value, op == BinaryOp::AShr)
        };
        let (count, word_bits) = (words.len(), self.bits(amount));
        if count == 1 {
            return [self.binary(op, words[0], amount)].into_iter().collect();
        }
        let fill = match op {
            BinaryOp::AShr => self.signs(words[count - 1]),
            _ => self.number(self.ty(amount), 0),
        };
        // From here on words move towards index 0, whichever way the bits go.
        if leftward {
            words.reverse();
        }
        let (onward, back) =
            if leftward { (op, BinaryOp::LShr) } else { (BinaryOp::LShr, BinaryOp::Shl) };
        let within = self.and(amount, word_bits - 1);
        for index in 0..count - 1 {
            let arriving = match self.as_bits(within) {
                Some(0) => continue,
                Some(by) => self.binary(back, words[index + 1], u64::from(word_bits) - by),
                // In two steps, so that neither is by a whole word.
                None => self.binary(
                    back,
                    self.binary(back, words[index + 1], 1),
                    self.xor(within, word_bits - 1),
                ),
            };
            words[index] = self.or(self.binary(onward, words[index], within), arriving);
        }
        words[count - 1] = self.binary(op, words[count - 1], within);
        for step in (0..).map(|power| 1 << power).take_while(|&step| step < count) {
            let moves =
                self.compare(IntPredicate::Ne, self.and(amount, step as u32 * word_bits), 0);
            for index in 0..count {
                let further = words.get(index + step).copied().unwrap_or(fill);
                words[index] = self.select(moves, further, words[index]);
            }
        }
        if leftward {
            words.reverse();
        }
        words
    }
}
