//! Random functions with no undefined behaviour, rich in what the optimiser looks for: edge
//! constants, repeated operands, masks, variables in memory, and arbitrary, even irreducible, flow.

use std::fmt::Write;

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

/// An integer type: its width, and its lanes if it is a vector.
#[derive(Clone, Copy, PartialEq)]
struct Type(u32, Option<u32>);

const WIDTHS: [u32; 8] = [1, 5, 8, 32, 32, 32, 64, 128];
const MEMORY: [&str; 4] = ["%a", "%b", "%c", "@g"];
const OBJECT_BYTES: u32 = 32;

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match *self {
            Type(bits, None) => write!(f, "i{bits}"),
            Type(bits, Some(lanes)) => write!(f, "<{lanes} x i{bits}>"),
        }
    }
}

struct Generator {
    random: SmallRng,
    text: String,
    /// The values that the current block may use.
    pool: Vec<(Type, String)>,
    count: u32,
}

/// A module whose `i64 @f(i64, i64)` also changes `@g`.
pub fn program(seed: u64) -> String {
    let random = SmallRng::seed_from_u64(seed);
    let mut generator = Generator { random, text: String::new(), pool: Vec::new(), count: 0 };
    generator.function();
    generator.text
}

macro_rules! line {
    ($generator:expr, $($format:tt)*) => { writeln!($generator.text, $($format)*).unwrap() };
}

impl Generator {
    fn function(&mut self) {
        line!(self, "@g = global [{OBJECT_BYTES} x i8] zeroinitializer");
        line!(self, "declare void @llvm.memmove.p0.p0.i32(ptr, ptr, i32, i1)");
        line!(self, "declare void @llvm.memset.p0.i32(ptr, i8, i32, i1)");
        line!(self, "define i64 @f(i64 %x, i64 %y) {{");
        for (name, first) in [("%fuel", "40"), ("%sum", "%x"), ("%u", "%y"), ("%v", "3")] {
            line!(self, "  {name} = alloca i64\n  store i64 {first}, ptr {name}");
        }
        for name in &MEMORY[..3] {
            let byte = self.pick(&[0, 0, 0x81]);
            line!(self, "  {name} = alloca [{OBJECT_BYTES} x i8], align 16");
            line!(self, "  call void @llvm.memset.p0.i32(ptr {name}, i8 {byte}, i32 32, i1 false)");
        }
        line!(self, "  br label %b0");
        let blocks = self.random.random_range(1..7);
        for block in 0..blocks {
            self.block(block, blocks);
        }
        line!(self, "end:\n  %result = load i64, ptr %sum\n  ret i64 %result\n}}");
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).unwrap()
    }

    fn define(&mut self, instruction: String) -> String {
        self.count += 1;
        line!(self, "  %t{} = {instruction}", self.count);
        format!("%t{}", self.count)
    }

    fn block(&mut self, block: u32, blocks: u32) {
        let word = Type(64, None);
        line!(self, "b{block}:");
        self.pool = vec![(word, "%x".into()), (word, "%y".into())];
        let fuel = self.define("load i64, ptr %fuel".into());
        let left = self.define(format!("sub i64 {fuel}, 1"));
        let empty = self.define(format!("icmp slt i64 {left}, 0"));
        line!(self, "  store i64 {left}, ptr %fuel\n  br i1 {empty}, label %end, label %w{block}");
        line!(self, "e{block}:\n  br label %b{block}\nw{block}:");
        for _ in 0..self.random.random_range(0..5) {
            self.statement();
        }
        let [a, b, c] = [(); 3].map(|()| {
            format!("label %{}{}", self.pick(&["b", "e"]), self.random.random_range(0..blocks))
        });
        match self.random.random_range(0..4) {
            0 => line!(self, "  br {a}"),
            1 => {
                let key = self.value(Type(8, None), 2);
                line!(self, "  switch i8 {key}, {a} [i8 0, {b} i8 1, {c} i8 -1, {a}]");
            }
            _ => {
                let condition = self.value(Type(1, None), 2);
                line!(self, "  br i1 {condition}, {a}, {b}");
            }
        }
    }

    fn address(&mut self, bytes: u32) -> String {
        let index = self.random.random_range(0..OBJECT_BYTES / bytes);
        let object = self.pick(&MEMORY);
        self.define(format!("getelementptr [{bytes} x i8], ptr {object}, i32 {index}"))
    }

    /// An address in `@g` that is partly variable.
    fn indexed_address(&mut self) -> String {
        let (ty, extra) = (Type(self.pick(&[32, 64]), None), self.pick(&[-1, 1, 2]));
        let index = self.value(ty, 1);
        let index = self.define(format!("and {ty} {index}, 3"));
        let index = self.define(format!("add nsw {ty} {index}, {extra}"));
        let base = self.define("getelementptr i8, ptr @g, i32 4".into());
        self.define(format!("getelementptr i32, ptr {base}, {ty} {index}"))
    }

    fn statement(&mut self) {
        match self.random.random_range(0..12) {
            0 | 1 => {
                let (value, variable) = (self.value(Type(64, None), 3), self.pick(&["%u", "%v"]));
                line!(self, "  store i64 {value}, ptr {variable}");
            }
            2 | 3 => {
                let bytes = self.pick(&[4, 4, 4, 8, 1]);
                let (value, address) = (self.value(Type(8 * bytes, None), 2), self.address(bytes));
                line!(self, "  store i{} {value}, ptr {address}, align 1", 8 * bytes);
            }
            4 => {
                let bytes = self.pick(&[3, 8, 12, 16, 32]);
                let [to, from] = [(); 2].map(|()| self.address(bytes));
                let callee = "@llvm.memmove.p0.p0.i32";
                line!(self, "  call void {callee}(ptr {to}, ptr {from}, i32 {bytes}, i1 false)");
            }
            5 => {
                let (value, address) = (self.value(Type(32, None), 2), self.indexed_address());
                line!(self, "  store i32 {value}, ptr {address}, align 1");
            }
            _ => self.observe(),
        }
    }

    /// Mixes every bit of some value into the result.
    fn observe(&mut self) {
        let ty = Type(self.pick(&WIDTHS), self.pick(&[None, Some(4)]));
        let (value, bits) = (self.value(ty, 4), ty.0 * ty.1.unwrap_or(1));
        let whole = self.define(format!("bitcast {ty} {value} to i{bits}"));
        let whole = self.define(format!("zext i{bits} {whole} to i576"));
        let mixed = self.define(format!("urem i576 {whole}, 18446744073709551557"));
        let mixed = self.define(format!("trunc i576 {mixed} to i64"));
        let sum = self.define("load i64, ptr %sum".into());
        let sum = self.define(format!("mul i64 {sum}, 1000003"));
        let sum = self.define(format!("add i64 {sum}, {mixed}"));
        line!(self, "  store i64 {sum}, ptr %sum");
    }

    fn constant(&mut self, ty: Type, lane: fn(&mut Generator, u32) -> i128) -> String {
        let (first, uniform) = (lane(self, ty.0), self.random.random_bool(0.8));
        let Some(lanes) = ty.1 else { return first.to_string() };
        let mut next = || format!("i{} {}", ty.0, if uniform { first } else { lane(self, ty.0) });
        format!("<{}>", (0..lanes).map(|_| next()).collect::<Vec<_>>().join(", "))
    }

    fn number(&mut self, bits: u32) -> i128 {
        let (power, any) = (1i128 << self.random.random_range(0..bits), self.random.random());
        let chosen = self.pick(&[0, 0, 1, -1, -1, 2, 3, 255, power, power.wrapping_sub(1), any]);
        chosen << (128 - bits) >> (128 - bits)
    }

    fn divisor(&mut self, bits: u32) -> i128 {
        std::iter::repeat_with(|| self.number(bits))
            .find(|number| !matches!(number, 0 | -1))
            .unwrap()
    }

    fn amount(&mut self, bits: u32) -> i128 {
        self.pick(&[0, 1 % bits, bits / 2, bits / 2, bits * 3 / 4, bits - 1, bits - 1]).into()
    }

    fn value(&mut self, ty: Type, depth: u32) -> String {
        let earlier = self.pool.iter().rev().filter(|entry| entry.0 == ty);
        let earlier =
            earlier.take(self.random.random_range(1..4)).last().map(|entry| entry.1.clone());
        let instruction = match (earlier, self.random.random_range(0..10)) {
            (_, 0) => return self.constant(ty, Self::number),
            (Some(earlier), chance) if chance < 3 || depth == 0 => return earlier,
            _ if depth == 0 => self.leaf(ty),
            _ => self.operation(ty, depth - 1),
        };
        let name = self.define(instruction);
        self.pool.push((ty, name.clone()));
        name
    }

    fn leaf(&mut self, ty: Type) -> String {
        match (ty, self.random.random_range(0..3)) {
            (Type(32, None), 0) => format!("load i32, ptr {}, align 1", self.indexed_address()),
            (Type(32 | 64, None), 1) => {
                format!("load {ty}, ptr {}, align 1", self.address(ty.0 / 8))
            }
            _ => {
                let (source, bits) = (self.pick(&["%u", "%v", "%sum"]), ty.0 * ty.1.unwrap_or(1));
                let word = self.define(format!("load i64, ptr {source}"));
                let wide = self.define(format!("sext i64 {word} to i576"));
                let spread = self.define(format!("mul i576 {wide}, {}", u128::MAX / 7));
                let cut = self.define(format!("trunc i576 {spread} to i{bits}"));
                format!("bitcast i{bits} {cut} to {ty}")
            }
        }
    }

    fn operand(&mut self, ty: Type, depth: u32) -> String {
        if self.random.random() { self.constant(ty, Self::number) } else { self.value(ty, depth) }
    }

    fn operation(&mut self, ty: Type, depth: u32) -> String {
        let (other, lane) = (Type(self.pick(&WIDTHS), ty.1), Type(ty.0, None));
        match self.random.random_range(0..12) {
            0..4 if ty.0 == 1 => {
                let test = self.pick(&["eq", "ne", "eq", "ne", "ugt", "uge", "ult", "ule"]);
                let test = self.pick(&[test, test, test, test, "slt", "slt", "sgt", "sle", "sge"]);
                format!(
                    "icmp {test} {other} {}, {}",
                    self.value(other, depth),
                    self.operand(other, depth)
                )
            }
            0 | 1 => {
                let (op, x) = (self.pick(&["shl", "lshr", "ashr"]), self.value(ty, depth));
                let amount = self.constant(ty, Self::amount);
                let x = if self.random.random() {
                    self.define(format!("shl {ty} {x}, {amount}"))
                } else {
                    x
                };
                format!("{op} {ty} {x}, {amount}")
            }
            2 => {
                let op = self.pick(&["udiv", "sdiv", "urem", "srem"]);
                format!("{op} {ty} {}, {}", self.value(ty, depth), self.constant(ty, Self::divisor))
            }
            3 => format!("sext {0} {1} to {ty}", Type(1, ty.1), self.value(Type(1, ty.1), depth)),
            4 | 5 if other != ty => {
                let op = if other.0 > ty.0 { "trunc" } else { self.pick(&["zext", "sext"]) };
                format!("{op} {other} {} to {ty}", self.value(other, depth))
            }
            6 => {
                let flag = Type(1, self.pick(&[None, ty.1, ty.1]));
                let condition = self.value(flag, depth);
                let [yes, no] = [(); 2].map(|()| self.operand(ty, depth));
                format!("select {flag} {condition}, {ty} {yes}, {ty} {no}")
            }
            7 if ty.1.is_none() => {
                let (vector, index) = (Type(ty.0, Some(4)), self.random.random_range(0..4));
                format!("extractelement {vector} {}, i32 {index}", self.value(vector, depth))
            }
            7 => {
                let (x, scalar) = (self.value(ty, depth), self.value(lane, depth));
                let index = self.pick(&[0, 0, 2]);
                let x =
                    self.define(format!("insertelement {ty} {x}, {lane} {scalar}, i32 {index}"));
                let picks =
                    self.pick(&[[0; 4], [0; 4], [0, 1, 2, 3], [4, 5, 6, 7], [7, 2, 0, 4], [5; 4]]);
                let picks = picks.map(|pick| format!("i32 {pick}")).join(", ");
                format!("shufflevector {ty} {x}, {ty} {}, <4 x i32> <{picks}>", self.value(ty, 0))
            }
            _ => {
                let op = self.pick(&["add", "sub", "mul", "and", "and", "or", "xor"]);
                format!("{op} {ty} {}, {}", self.value(ty, depth), self.operand(ty, depth))
            }
        }
    }
}
