//! Writes seeded GPU kernels whose threads diverge, and that have no race.
//!
//! A thread has a few variables and a private array, reads a constant table, and writes only its
//! own column of the output. Barriers and warp operations stand only where every thread of the
//! block is sure to come. Atomics commute, and their results are not used.

use rand::Rng;
use rand::seq::IndexedRandom;
use trilane_ir::BinaryOp::*;
use trilane_ir::{
    Access, AtomicOp, Block, Build, CastOp, Constant, IntPredicate, Op, Ordering, SwitchCases,
    Type, Value, WarpOp,
};

use super::Writer;

const VARIABLES: usize = 4;
/// Rows of the output, beside one for each variable's last value.
const ROWS: u32 = 3;
const BLOCKS: [[u32; 3]; 10] = [
    [32, 1, 1],
    [64, 1, 1],
    [16, 2, 1],
    [16, 2, 2],
    [8, 4, 1],
    [4, 4, 2],
    [1, 1, 1],
    [5, 5, 1],
    [37, 1, 1],
    [19, 1, 2],
];

/// A loop that the current statement is in.
#[derive(Clone, Copy)]
struct Loop {
    counter: Value,
    next: Block,
    exit: Block,
    /// Whether all threads of the block go round it together.
    together: bool,
}

struct Kernel<'a> {
    code: &'a mut Writer,
    variables: Vec<Value>,
    loops: Vec<Loop>,
    done: Block,
    threads: u32,
    total: u32,
    synchronises: bool,
    uses_warps: bool,
    /// How many more compound statements there may be.
    budget: u32,
}

/// Fills in the module's `@kernel`, and gives the text of a `main` that launches it. That stays
/// text since it walks an array of pointers, whose size the target may choose.
pub(super) fn generate(code: &mut Writer) -> String {
    let [width, height, depth] = code.pick(&BLOCKS);
    let (threads, blocks) = (width * height * depth, code.random.random_range(1..=3));
    let synchronises = code.random.random();
    let uses_warps = synchronises && threads % 32 == 0 && code.random.random();
    let (total, parameter) = (threads * blocks, code.random.random_range(0..40));
    let symbol = code.module.find("kernel").expect("the support code has it");
    code.function = code.module.globals[symbol].body().cloned().unwrap_or_default();
    let (done, variables, loops) = (code.function.layout[1], Vec::new(), Vec::new());
    let mut kernel = Kernel {
        code,
        variables,
        loops,
        done,
        threads,
        total,
        synchronises,
        uses_warps,
        budget: 10,
    };
    for _ in 0..VARIABLES {
        let (variable, first) = (kernel.variable(), kernel.named(&["x", "id", "n", "own"]));
        kernel.set(variable, first);
        kernel.variables.push(variable);
    }
    (0..3).for_each(|_| kernel.statements(true, 0));
    for (row, variable) in (ROWS..).zip(kernel.variables.clone()) {
        let last = kernel.get(variable);
        kernel.output(row, last);
    }
    code.jump(done);
    code.module.globals[symbol].definition = std::mem::take(&mut code.function).into();

    let sizes = format!("i32 {blocks}, i32 1, i32 1, i32 {width}, i32 {height}, i32 {depth}");
    include_str!("launch.ll")
        .replace("SIZES", &sizes)
        .replace("WORDS", &(total * (ROWS + VARIABLES as u32) + 8).to_string())
        .replace("PARAMETER", &parameter.to_string())
}

impl Kernel<'_> {
    /// One of the support code's values with these names.
    fn named(&mut self, names: &[&str]) -> Value {
        let name = self.code.pick(names);
        let found = self.code.function.value_names.iter().find(|it| it.1.as_deref() == Some(name));
        found.expect("the support code has it").0
    }

    fn number(&mut self, range: std::ops::Range<i32>) -> Value {
        let number = self.code.random.random_range(range);
        self.code.number(Type::I32, number)
    }

    fn chance(&mut self, chance: f64) -> bool {
        self.code.random.random_bool(chance)
    }

    fn blocks<const N: usize>(&mut self) -> [Block; N] {
        std::array::from_fn(|_| self.code.function.add_block())
    }

    /// Jumps to `target`, and goes on in `next`.
    fn jump(&mut self, target: Block, next: Block) {
        self.code.jump(target);
        self.code.block = next;
    }

    /// Goes on in `taken` if the condition holds, and else in `other`.
    fn branch(&mut self, condition: Value, taken: Block, other: Block) {
        self.code.branch(condition, taken, other);
        self.code.block = taken;
    }

    fn variable(&mut self) -> Value {
        let (one, entry) = (self.number(1..2), self.code.function.entry());
        let here = std::mem::replace(&mut self.code.block, entry);
        let variable = self.code.emit(Op::Alloca { size: 4, align: 4 }, Type::PTR, &[one]);
        self.code.block = here;
        variable
    }

    fn word(&self, at: Value) -> Access {
        Access { space: self.code.ty(at).space(), ..Access::aligned(4) }
    }

    fn get(&mut self, at: Value) -> Value {
        let access = self.word(at);
        self.code.load(Type::I32, at, access)
    }

    fn set(&mut self, at: Value, value: Value) {
        let access = self.word(at);
        self.code.store(at, value, access);
    }

    fn assign(&mut self, value: Value) {
        let variable = self.code.pick(&self.variables);
        self.set(variable, value);
    }

    fn element(&mut self, array: &str, index: Value) -> Value {
        let array = self.named(&[array]);
        self.code.offset(array, index, 4)
    }

    fn masked(&mut self, uniform: bool, depth: u32, mask: u32) -> Value {
        let any = self.expression(uniform, depth);
        self.code.and(any, mask)
    }

    /// An `i32`. If `uniform`, it is the same in every thread of the block.
    fn expression(&mut self, uniform: bool, depth: u32) -> Value {
        let operand = |this: &mut Self| this.expression(uniform, depth + 1);
        match self.code.random.random_range(0..if depth < 3 { 16 } else { 6 }) {
            0 => self.number(-3..40),
            1 if self.chance(0.2) => self.code.number(Type::I32, i32::MAX - 7),
            1 => self.named(&["n", "block", "width"]),
            2 => {
                match self.loops.choose(&mut self.code.random).filter(|it| it.together || !uniform)
                {
                    Some(&Loop { counter, .. }) => self.get(counter),
                    None => self.named(&["n"]),
                }
            }
            3..6 if uniform => self.named(&["block"]),
            3 => self.named(&["x", "x", "y", "id", "own"]),
            4 | 5 => {
                let variable = self.code.pick(&self.variables);
                self.get(variable)
            }
            choice @ 6..11 => {
                let (left, (op, right)) = (
                    operand(self),
                    match choice {
                        9 => (self.code.pick(&[Shl, LShr, AShr, Mul]), self.number(0..4)),
                        10 => (self.code.pick(&[SMin, SMax, UMin, UMax]), operand(self)),
                        _ => (self.code.pick(&[Add, Add, Sub, Mul, Xor, And, Or]), operand(self)),
                    },
                );
                self.code.binary(op, left, right)
            }
            11 => {
                let (condition, left, right) =
                    (self.condition(uniform, depth + 1), operand(self), operand(self));
                self.code.select(condition, left, right)
            }
            12 | 13 => {
                let index = self.masked(uniform, depth + 1, 255);
                self.read_table(index)
            }
            14 => {
                let (narrow, ty) = (
                    self.masked(uniform, depth + 1, 1023),
                    self.code.pick(&[Type::F32, Type::F64]),
                );
                let real = self.code.cast(CastOp::SiToFp, narrow, ty);
                let real = self.code.fmul(real, 0.375);
                self.code.cast(CastOp::FpToSi, real, Type::I32)
            }
            _ if uniform => operand(self),
            _ => {
                let (argument, callee) =
                    (operand(self), self.code.pick(&["mix", "climb", "opaque"]));
                self.code.call_named(callee, &[argument])
            }
        }
    }

    /// `index` is below 256.
    fn read_table(&mut self, index: Value) -> Value {
        let (table, signed, bytes) =
            (self.named(&["table"]), self.chance(0.5), self.code.pick(&[4, 4, 4, 2, 1]));
        let wide = self.code.resize(index, Type::I64, signed);
        let at = self.code.offset(table, wide, bytes.into());
        let element = self.code.load(Type::int(8 * bytes), at, Access::aligned(bytes));
        self.code.sext(element, Type::I32)
    }

    fn condition(&mut self, uniform: bool, depth: u32) -> Value {
        use IntPredicate::*;
        let (mask, equality, order) = (
            self.code.pick(&[1, 3, 24]),
            self.code.pick(&[Eq, Ne]),
            self.code.pick(&[Slt, Ult, Sge, Ne]),
        );
        if self.chance(0.5) {
            let bits = self.masked(uniform, depth + 1, mask);
            return self.code.compare(equality, bits, 0);
        }
        let [left, right] = [1, 2].map(|more| self.expression(uniform, depth + more));
        self.code.compare(order, left, right)
    }

    /// Each row has its own way to spread the threads: in order, backwards, or interleaved.
    fn output(&mut self, row: u32, value: Value) {
        let id = self.named(&["id"]);
        let index = match row {
            0 | 1 => {
                let even = self.code.mul(id, 2);
                self.code.add(even, 8 + row)
            }
            2 => self.code.sub_from(8 + 3 * self.total - 1, id),
            _ => self.code.add(id, 8 + row * self.total),
        };
        let at = self.element("out", index);
        self.set(at, value);
    }

    /// `together` says that all threads of the block come here, equally often.
    fn statements(&mut self, together: bool, depth: u32) {
        for _ in 0..self.code.random.random_range(1..=3) {
            if depth < 4 && self.budget > 0 && self.chance(0.55) {
                self.budget -= 1;
                self.compound(together, depth + 1);
            } else {
                self.simple(together);
            }
        }
    }

    fn simple(&mut self, together: bool) {
        let is_uniform = self.chance(0.2);
        let (value, members) = (self.expression(is_uniform, 0), self.number(-1..0));
        let result = match self.code.random.random_range(0..12) {
            0 | 1 => {
                let row = self.code.random.random_range(0..=ROWS);
                return self.output(row, value);
            }
            2 => {
                let index = self.masked(false, 2, 3);
                let at = self.element("private", index);
                let old = self.get(at);
                self.set(at, value);
                old
            }
            3 => {
                let (index, access) = (
                    self.masked(false, 2, 7),
                    Access { ordering: Ordering::Monotonic, ..Access::aligned(4) },
                );
                let at = self.element("out", index);
                self.code.emit(Op::Atomic(AtomicOp::Binary(Add), access), Type::I32, &[at, value]);
                return;
            }
            // Only some lanes have a valid index or divisor.
            4 => {
                let ([inside, after], own, less) =
                    (self.blocks(), self.named(&["x", "id"]), self.number(1..20));
                let index = self.code.sub(own, less);
                let below = self.code.sub(index, 1);
                let is_valid = self.code.compare(IntPredicate::Ult, below, 255);
                self.branch(is_valid, inside, after);
                let element = self.read_table(index);
                let quotient = self.code.binary(UDiv, element, index);
                self.assign(quotient);
                return self.jump(after, after);
            }
            5..8 if together && self.synchronises => {
                let (other, tile) = (self.masked(false, 2, 127), self.code.global("tile"));
                let indices = [self.named(&["own"]), self.code.binary(URem, other, self.threads)];
                let [own, other] = indices.map(|index| self.code.offset(tile, index, 4));
                self.set(own, value);
                self.code.call_named("wait", &[]);
                let found = self.get(other);
                self.code.effect(Op::Barrier, &[]);
                found
            }
            8 | 9 if together && self.uses_warps => {
                use WarpOp::*;
                let (lane, op) = (
                    self.masked(false, 2, 31),
                    self.code.pick(&[ShuffleUp, ShuffleDown, ShuffleButterfly, ShuffleIndex]),
                );
                let bounds =
                    self.code.pick(&[0, 16 << 8, 24 << 8]) | if op == ShuffleUp { 0 } else { 31 };
                let bounds = self.code.number(Type::I32, bounds);
                self.code.emit(Op::Warp(op), Type::I32, &[members, value, lane, bounds])
            }
            10 if together && self.uses_warps => {
                let vote = self.condition(false, 1);
                self.code.emit(Op::Warp(WarpOp::Ballot), Type::I32, &[members, vote])
            }
            _ => value,
        };
        self.assign(result);
    }

    fn compound(&mut self, together: bool, depth: u32) {
        let (uniform, choice) = (self.chance(0.4), self.code.random.random_range(0..10));
        match choice {
            0..3 => return self.repeat(together && uniform, uniform, depth),
            3..6 => return self.leave(uniform),
            _ => {}
        }
        let [first, second, after] = self.blocks();
        if choice == 6 {
            let key = self.masked(uniform, 1, 3);
            let cases = [(0, first), (1, second), (3, first)]
                .map(|(key, to)| (Constant::Bits(key), to))
                .into();
            self.code.effect(
                Op::Switch(SwitchCases { default: after, cases, weights: Vec::new() }.into()),
                &[key],
            );
            self.code.block = first;
        } else {
            let condition = self.condition(uniform, 0);
            self.branch(condition, first, second);
        }
        self.statements(together && uniform, depth);
        // The first arm may fall into the second.
        let next = if self.chance(0.2) { second } else { after };
        self.jump(next, second);
        self.statements(together && uniform, depth);
        self.jump(after, after);
    }

    /// Leaves a loop or the kernel, which must not strand those who wait at a barrier.
    fn leave(&mut self, uniform: bool) {
        let ([first, after], condition) = (self.blocks(), self.condition(uniform, 0));
        let open = self.loops.iter().rev().take_while(|it| !it.together || !self.synchronises);
        let mut targets: Vec<_> = open.flat_map(|it| [it.next, it.exit]).collect();
        targets.extend((!self.synchronises).then_some(self.done));
        let target = *targets.choose(&mut self.code.random).unwrap_or(&after);
        self.branch(condition, first, after);
        self.simple(false);
        self.jump(target, after);
    }

    fn repeat(&mut self, together: bool, uniform: bool, depth: u32) {
        let (counter, [body, next, exit]) = (self.variable(), self.blocks());
        let (bound, zero) = (self.masked(uniform, 1, 3), self.number(0..1));
        self.set(counter, zero);
        if !together && !self.uses_warps && self.chance(0.05) {
            // A second way in, which only the scalar form can take.
            let (condition, [rest]) = (self.condition(false, 1), self.blocks());
            self.branch(condition, rest, next);
        }
        self.jump(body, body);
        self.loops.push(Loop { counter, next, exit, together });
        self.statements(together, depth);
        self.loops.pop();
        self.jump(next, next);
        let count = self.get(counter);
        let following = self.code.add(count, 1);
        self.set(counter, following);
        let is_over = self.code.compare(IntPredicate::Uge, count, bound);
        self.branch(is_over, exit, body);
    }
}
