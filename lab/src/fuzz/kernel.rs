//! Writes seeded GPU kernels whose threads diverge, and that have no race.
//!
//! A thread has a few variables and a private array, reads a constant table, and writes only its
//! own column of the output. Barriers and warp operations stand only where every thread of the
//! block is sure to come. Atomics commute, and their results are not used.

use std::fmt::Write;

use rand::seq::IndexedRandom;
use rand::{Rng, rngs::SmallRng};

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
struct Loop {
    counter: String,
    next: String,
    exit: String,
    /// Whether all threads of the block go round it together.
    together: bool,
}

struct Writer {
    random: SmallRng,
    text: String,
    allocas: String,
    names: u32,
    loops: Vec<Loop>,
    threads: u32,
    total: u32,
    synchronises: bool,
    uses_warps: bool,
    /// How many more compound statements there may be.
    budget: u32,
}

macro_rules! line {
    ($writer:expr, $($format:tt)*) => { _ = writeln!($writer.text, $($format)*) };
}

macro_rules! value {
    ($writer:expr, $($format:tt)*) => {{
        let instruction = format!($($format)*);
        let name = format!("%{}", $writer.name());
        line!($writer, "  {name} = {instruction}");
        name
    }};
}

/// A program that launches one kernel and prints a hash of what it wrote.
pub(super) fn generate(mut random: SmallRng) -> String {
    let [width, height, depth] = BLOCKS[random.random_range(0..BLOCKS.len())];
    let (threads, blocks) = (width * height * depth, random.random_range(1..=3));
    let synchronises = random.random_bool(0.5);
    let uses_warps = synchronises && threads % 32 == 0 && random.random_bool(0.5);
    let (total, parameter) = (threads * blocks, random.random_range(0..40));
    let (text, allocas, loops) = Default::default();
    let mut writer = Writer {
        random,
        text,
        allocas,
        names: 0,
        loops,
        threads,
        total,
        synchronises,
        uses_warps,
        budget: 10,
    };
    for variable in 0..VARIABLES {
        _ = writeln!(writer.allocas, "  %v{variable} = alloca i32");
        let first = writer.pick(&["0", "%x", "%id", "%n", "%own"]);
        line!(writer, "  store i32 {first}, ptr %v{variable}");
    }
    (0..3).for_each(|_| writer.statements(true, 0));
    for variable in 0..VARIABLES as u32 {
        let last = value!(writer, "load i32, ptr %v{variable}");
        writer.output(ROWS + variable, &last);
    }
    let words = total * (ROWS + VARIABLES as u32) + 8;
    let sizes = format!("i32 {blocks}, i32 1, i32 1, i32 {width}, i32 {height}, i32 {depth}");
    include_str!("kernel.ll")
        .replace("; ALLOCAS\n", &writer.allocas)
        .replace("; STATEMENTS\n", &writer.text)
        .replace("SIZES", &sizes)
        .replace("WORDS", &words.to_string())
        .replace("PARAMETER", &parameter.to_string())
}

impl Writer {
    fn name(&mut self) -> String {
        self.names += 1;
        format!("t{}", self.names)
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices.choose(&mut self.random).expect("there is a choice")
    }

    fn label(&mut self, label: &str) {
        line!(self, "  br label %{label}\n{label}:");
    }

    /// An `i32`. If `uniform`, it is the same in every thread of the block.
    fn expression(&mut self, uniform: bool, depth: u32) -> String {
        let choice = self.random.random_range(0..if depth < 3 { 16 } else { 6 });
        let operand = |this: &mut Self| this.expression(uniform, depth + 1);
        match choice {
            0 => self.random.random_range(-3..40).to_string(),
            1 => self.pick(&["%n", "%block", "%width", "1", "2147483640"]).to_owned(),
            2 => match self.loops.choose(&mut self.random).filter(|it| it.together || !uniform) {
                Some(Loop { counter, .. }) => value!(self, "load i32, ptr %{counter}"),
                None => "%n".to_owned(),
            },
            3..6 if uniform => "%block".to_owned(),
            3 => self.pick(&["%x", "%x", "%y", "%id", "%own"]).to_owned(),
            4 | 5 => value!(self, "load i32, ptr %v{}", self.random.random_range(0..VARIABLES)),
            6..9 => {
                let (left, right) = (operand(self), operand(self));
                value!(
                    self,
                    "{} i32 {left}, {right}",
                    self.pick(&["add", "add", "sub", "mul", "xor", "and", "or"])
                )
            }
            9 => {
                let (left, amount) = (operand(self), self.random.random_range(0..4));
                value!(self, "{} i32 {left}, {amount}", self.pick(&["shl", "lshr", "ashr", "mul"]))
            }
            10 => {
                let (left, right) = (operand(self), operand(self));
                value!(
                    self,
                    "call i32 @llvm.{}.i32(i32 {left}, i32 {right})",
                    self.pick(&["smin", "smax", "umin", "umax"])
                )
            }
            11 => {
                let (condition, left, right) =
                    (self.condition(uniform, depth + 1), operand(self), operand(self));
                value!(self, "select i1 {condition}, i32 {left}, i32 {right}")
            }
            12 | 13 => {
                let index = operand(self);
                let index = value!(self, "and i32 {index}, 255");
                self.read_table(&index)
            }
            14 => {
                let narrow = operand(self);
                let (narrow, ty) =
                    (value!(self, "and i32 {narrow}, 1023"), self.pick(&["float", "double"]));
                let real = value!(self, "sitofp i32 {narrow} to {ty}");
                let real = value!(self, "fmul {ty} {real}, 0.375");
                value!(self, "fptosi {ty} {real} to i32")
            }
            _ if uniform => operand(self),
            _ => {
                let argument = operand(self);
                value!(self, "call i32 @{}(i32 {argument})", self.pick(&["mix", "climb", "opaque"]))
            }
        }
    }

    /// `index` is below 256.
    fn read_table(&mut self, index: &str) -> String {
        let wide = value!(self, "{} i32 {index} to i64", self.pick(&["sext", "zext"]));
        let ty = self.pick(&["i32", "i32", "i32", "i16", "i8"]);
        let at = value!(self, "getelementptr {ty}, ptr %table, i64 {wide}");
        let element = value!(self, "load {ty}, ptr {at}");
        if ty == "i32" { element } else { value!(self, "sext {ty} {element} to i32") }
    }

    fn condition(&mut self, uniform: bool, depth: u32) -> String {
        let [mut left, right] = [1, 2].map(|more| self.expression(uniform, depth + more));
        if self.random.random() {
            left = value!(self, "and i32 {left}, {}", self.pick(&["1", "3", "24"]));
            return value!(self, "icmp {} i32 {left}, 0", self.pick(&["eq", "ne"]));
        }
        value!(self, "icmp {} i32 {left}, {right}", self.pick(&["slt", "ult", "sge", "ne"]))
    }

    fn assign(&mut self, value: &str) {
        line!(self, "  store i32 {value}, ptr %v{}", self.random.random_range(0..VARIABLES));
    }

    /// Each row has its own way to spread the threads: in order, backwards, or interleaved.
    fn output(&mut self, row: u32, value: &str) {
        let index = match row {
            0 | 1 => {
                let even = value!(self, "mul i32 %id, 2");
                value!(self, "add i32 {even}, {}", 8 + row)
            }
            2 => value!(self, "sub i32 {}, %id", 8 + 3 * self.total - 1),
            _ => value!(self, "add i32 %id, {}", 8 + row * self.total),
        };
        let at = value!(self, "getelementptr i32, ptr %out, i32 {index}");
        line!(self, "  store i32 {value}, ptr {at}");
    }

    /// `together` says that all threads of the block come here, equally often.
    fn statements(&mut self, together: bool, depth: u32) {
        for _ in 0..self.random.random_range(1..=3) {
            if depth < 4 && self.budget > 0 && self.random.random_bool(0.55) {
                self.budget -= 1;
                self.compound(together, depth + 1);
            } else {
                self.simple(together);
            }
        }
    }

    fn simple(&mut self, together: bool) {
        let is_uniform = self.random.random_bool(0.2);
        let value = self.expression(is_uniform, 0);
        let masked = |this: &mut Self, mask: u32| {
            let index = this.expression(false, 2);
            value!(this, "and i32 {index}, {mask}")
        };
        let result = match self.random.random_range(0..12) {
            0 | 1 => {
                let row = self.random.random_range(0..=ROWS);
                return self.output(row, &value);
            }
            2 => {
                let index = masked(self, 3);
                let at = value!(self, "getelementptr i32, ptr %private, i32 {index}");
                let old = value!(self, "load i32, ptr {at}");
                line!(self, "  store i32 {value}, ptr {at}");
                old
            }
            3 => {
                let index = masked(self, 7);
                let at = value!(self, "getelementptr i32, ptr %out, i32 {index}");
                return line!(self, "  atomicrmw add ptr {at}, i32 {value} monotonic");
            }
            // Only some lanes have a valid index or divisor.
            4 => {
                let ([inside, after], less) =
                    ([self.name(), self.name()], self.random.random_range(1..20));
                let index = value!(self, "sub i32 {}, {less}", self.pick(&["%x", "%id"]));
                let below = value!(self, "sub i32 {index}, 1");
                let is_valid = value!(self, "icmp ult i32 {below}, 255");
                line!(self, "  br i1 {is_valid}, label %{inside}, label %{after}\n{inside}:");
                let element = self.read_table(&index);
                let quotient = value!(self, "udiv i32 {element}, {index}");
                self.assign(&quotient);
                return self.label(&after);
            }
            5..8 if together && self.synchronises => {
                let other = masked(self, 127);
                let other = value!(self, "urem i32 {other}, {}", self.threads);
                let [own, other] = ["%own", &other]
                    .map(|it| value!(self, "getelementptr i32, ptr addrspace(3) @tile, i32 {it}"));
                line!(self, "  store i32 {value}, ptr addrspace(3) {own}\n  call void @wait()");
                let found = value!(self, "load i32, ptr addrspace(3) {other}");
                line!(self, "  call void @llvm.nvvm.barrier0()");
                found
            }
            8 | 9 if together && self.uses_warps => {
                let (lane, kind) = (masked(self, 31), self.pick(&["up", "down", "bfly", "idx"]));
                let bounds = [0, 16 << 8, 24 << 8][self.random.random_range(0..3)]
                    | if kind == "up" { 0 } else { 31 };
                value!(
                    self,
                    "call i32 @llvm.nvvm.shfl.sync.{kind}.i32(i32 -1, i32 {value}, i32 {lane}, i32 {bounds})"
                )
            }
            10 if together && self.uses_warps => {
                let vote = self.condition(false, 1);
                value!(self, "call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 {vote})")
            }
            _ => value,
        };
        self.assign(&result);
    }

    fn compound(&mut self, together: bool, depth: u32) {
        let uniform = self.random.random_bool(0.4);
        let [first, second, after] = [self.name(), self.name(), self.name()];
        match self.random.random_range(0..10) {
            0..3 => return self.repeat(together && uniform, uniform, depth),
            3..6 => {
                // Leaves a loop or the kernel, which must not strand those who wait at a barrier.
                let open =
                    self.loops.iter().rev().take_while(|it| !it.together || !self.synchronises);
                let mut targets: Vec<_> =
                    open.flat_map(|it| [it.next.clone(), it.exit.clone()]).collect();
                targets.extend((!self.synchronises).then(|| "done".to_owned()));
                let target = targets.choose(&mut self.random).unwrap_or(&after).clone();
                let condition = self.condition(uniform, 0);
                line!(self, "  br i1 {condition}, label %{first}, label %{after}\n{first}:");
                self.simple(false);
                line!(self, "  br label %{target}\n{after}:");
                return;
            }
            6 => {
                let key = self.expression(uniform, 1);
                let key = value!(self, "and i32 {key}, 3");
                line!(
                    self,
                    "  switch i32 {key}, label %{after} [ i32 0, label %{first} i32 1, label %{second} i32 3, label %{first} ]"
                );
            }
            _ => {
                let condition = self.condition(uniform, 0);
                line!(self, "  br i1 {condition}, label %{first}, label %{second}");
            }
        }
        line!(self, "{first}:");
        self.statements(together && uniform, depth);
        // The first arm may fall into the second.
        let next = if self.random.random_bool(0.2) { &second } else { &after };
        line!(self, "  br label %{next}\n{second}:");
        self.statements(together && uniform, depth);
        self.label(&after);
    }

    fn repeat(&mut self, together: bool, uniform: bool, depth: u32) {
        let [counter, body, next, exit] = [(); 4].map(|()| self.name());
        _ = writeln!(self.allocas, "  %{counter} = alloca i32");
        let bound = self.expression(uniform, 1);
        let bound = value!(self, "and i32 {bound}, 3");
        line!(self, "  store i32 0, ptr %{counter}");
        if !together && !self.uses_warps && self.random.random_bool(0.05) {
            // A second way in, which only the scalar form can take.
            let (condition, rest) = (self.condition(false, 1), self.name());
            line!(self, "  br i1 {condition}, label %{next}, label %{rest}\n{rest}:");
        }
        self.label(&body);
        self.loops.push(Loop {
            counter: counter.clone(),
            next: next.clone(),
            exit: exit.clone(),
            together,
        });
        self.statements(together, depth);
        self.loops.pop();
        self.label(&next);
        let count = value!(self, "load i32, ptr %{counter}");
        let following = value!(self, "add i32 {count}, 1");
        line!(self, "  store i32 {following}, ptr %{counter}");
        let more = value!(self, "icmp ult i32 {count}, {bound}");
        line!(self, "  br i1 {more}, label %{body}, label %{exit}\n{exit}:");
    }
}
