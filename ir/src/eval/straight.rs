//! A function of one block and no effects, made ready to be evaluated many times.

use smallvec::SmallVec;

use super::{Operand, Shape, apply, low_bits};
use crate::{BinaryOp, Function, Op, Type, Value};

/// Where a value lies among the words.
type Slot = (Shape, usize);

/// Such a function, from and to words of 32 bits or fewer.
#[derive(Clone, Debug)]
pub struct Straight {
    /// The constants, in their places.
    words: Vec<u64>,
    params: Vec<Slot>,
    steps: Vec<(Op, Slot, SmallVec<[Slot; 3]>)>,
    result: usize,
    nan: u32,
}

impl Straight {
    /// `None` unless `function` has that form. Arithmetic on `float` makes every NaN `nan`.
    pub fn new(function: &Function, nan: u32) -> Option<Straight> {
        let (mut words, mut slots) = (Vec::new(), function.per_value::<Option<Slot>>());
        let mut slot = |value: Value| {
            if slots[value].is_none() {
                let shape = Shape::of(function[value].ty, 32)?;
                slots[value] = Some((shape, words.len()));
                let (constant, size) = (function.as_constant(value), shape.lane_words());
                let word = |n: usize| {
                    constant.map_or(0, |it| it.element(n / size).word((n % size) as u32))
                };
                words.extend((0..shape.words()).map(word));
            }
            slots[value]
        };
        let params = function.params.iter().map(|&it| slot(it)).collect::<Option<_>>()?;
        let (&last, rest) = function.blocks[function.entry()].split_last()?;
        let step = |&value: &Value| {
            let node = &function[value];
            let args = node.args.iter().map(|&it| slot(it)).collect::<Option<_>>()?;
            let is_known = node.op.is_pure() && !matches!(node.op, Op::Call(_) | Op::Custom(_));
            is_known.then_some((node.op.clone(), slot(value)?, args))
        };
        let steps = rest.iter().map(step).collect::<Option<_>>()?;
        let result =
            slot(*function[last].args.first().filter(|_| function[last].op == Op::Return)?)?.1;
        Some(Straight { words, params, steps, result, nan })
    }

    /// Fills each of `results` from the arguments at its index. A division by zero gives 0.
    pub fn evaluate(&self, arguments: &[&[u32]], results: &mut [u32]) {
        let mut words = SmallVec::<[u64; 64]>::from_slice(&self.words);
        for (index, result) in results.iter_mut().enumerate() {
            for (&(shape, place), argument) in self.params.iter().zip(arguments) {
                words[place] = u64::from(argument[index]) & low_bits(shape.bits);
            }
            for (op, (shape, place), args) in &self.steps {
                // A value's place comes after those of its operands.
                let (earlier, rest) = words.split_at_mut(*place);
                let read = |&(shape, place): &Slot| Operand {
                    shape,
                    words: &earlier[place..][..shape.words()],
                };
                let (operands, out): (SmallVec<[_; 3]>, _) =
                    (args.iter().map(read).collect(), &mut rest[..shape.words()]);
                out.fill(0);
                apply(op, *shape, &operands, out);
                let computes =
                    matches!(op, Op::Binary(BinaryOp::FAdd | BinaryOp::FSub | BinaryOp::FMul));
                if computes
                    && Type::Scalar(shape.lane) == Type::F32
                    && f32::from_bits(out[0] as u32).is_nan()
                {
                    out[0] = self.nan.into();
                }
            }
            *result = words[self.result] as u32;
        }
    }
}
