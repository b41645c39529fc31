//! The text so far and the values at hand, with the ways to get one of any type.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Write};

use rand::{Rng, rngs::SmallRng};
use trilane_ir::Type;

use super::flow::Callee;
use super::types::{Palette, lane_bits, pick, random_constant, splat, suffix};

/// A value or a constant. It displays with its type.
#[derive(Clone)]
pub(super) struct Operand {
    pub ty: Type,
    pub name: String,
}

impl Display for Operand {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.ty, self.name)
    }
}

impl Operand {
    pub(super) fn int(ty: Type, value: i128) -> Operand {
        Operand { ty, name: splat(ty, value) }
    }

    pub(super) fn zero(ty: Type) -> Operand {
        Operand { ty, name: "zeroinitializer".into() }
    }
}

pub(super) struct Writer {
    pub random: SmallRng,
    pub palette: Palette,
    pub text: String,
    pub declarations: BTreeSet<String>,
    pub callees: Vec<Callee>,
    /// The values that dominate the place being written.
    pub available: Vec<Operand>,
    /// Pointers to initialised windows of memory, each aligned to 64.
    pub windows: Vec<String>,
    names: u32,
}

impl Writer {
    pub(super) fn new(random: SmallRng, palette: Palette) -> Writer {
        Writer {
            random,
            palette,
            text: String::new(),
            declarations: BTreeSet::from(["i32 @llvm.fshl.i32(i32, i32, i32)".into()]),
            callees: Vec::new(),
            available: Vec::new(),
            windows: Vec::new(),
            names: 0,
        }
    }

    pub(super) fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        pick(&mut self.random, choices)
    }

    pub(super) fn any_type(&mut self) -> Type {
        self.palette.any(&mut self.random)
    }

    pub(super) fn fresh_name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub(super) fn line(&mut self, instruction: impl Display) {
        _ = writeln!(self.text, "  {instruction}");
    }

    /// Writes an instruction whose result has type `ty`.
    pub(super) fn assign(&mut self, ty: Type, instruction: impl Display) -> Operand {
        let name = self.fresh_name();
        self.line(format_args!("{name} = {instruction}"));
        Operand { ty, name }
    }

    pub(super) fn binary(&mut self, op: &str, left: &Operand, right: &Operand) -> Operand {
        self.assign(left.ty, format_args!("{op} {left}, {}", right.name))
    }

    pub(super) fn compare(&mut self, test: &str, left: &Operand, right: &Operand) -> Operand {
        self.assign(left.ty.with_int(1), format_args!("{test} {left}, {}", right.name))
    }

    pub(super) fn select(&mut self, condition: &Operand, yes: &Operand, no: &Operand) -> Operand {
        self.assign(yes.ty, format_args!("select {condition}, {yes}, {no}"))
    }

    pub(super) fn cast(&mut self, op: &str, value: &Operand, to: Type) -> Operand {
        self.assign(to, format_args!("{op} {value} to {to}"))
    }

    /// Declares `llvm.NAME`, and returns the text of a call to it.
    pub(super) fn intrinsic_call(
        &mut self,
        result: impl Display,
        name: &str,
        arguments: &[&Operand],
    ) -> String {
        let list = |spell: fn(&Operand) -> String| {
            arguments.iter().map(|it| spell(it)).collect::<Vec<_>>().join(", ")
        };
        self.declarations
            .insert(format!("{result} @llvm.{name}({})", list(|it| it.ty.to_string())));
        format!("call {result} @llvm.{name}({})", list(Operand::to_string))
    }

    /// Calls an intrinsic whose result has the type of its first argument.
    pub(super) fn intrinsic(&mut self, name: &str, arguments: &[&Operand]) -> Operand {
        let ty = arguments[0].ty;
        let call = self.intrinsic_call(ty, &format!("{name}.{}", suffix(ty)), arguments);
        self.assign(ty, call)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Operand {
        Operand { ty, name: random_constant(&mut self.random, ty) }
    }

    /// A value at hand, more likely a recent one.
    pub(super) fn any_value(&mut self) -> Operand {
        let count = self.available.len();
        let among = if self.random.random() { count } else { count.min(4) };
        self.available[count - 1 - self.random.random_range(..among)].clone()
    }

    /// A value of this type: one at hand, a conversion of one, or a constant.
    pub(super) fn value(&mut self, ty: Type) -> Operand {
        if self.available.is_empty() || self.random.random_bool(0.2) {
            return self.constant(ty);
        }
        let found = (0..12).map(|_| self.any_value()).find(|value| value.ty == ty);
        found.unwrap_or_else(|| {
            let source = self.any_value();
            self.convert(&source, ty)
        })
    }

    pub(super) fn convert(&mut self, value: &Operand, to: Type) -> Operand {
        let value = self.reshape(value, to);
        let (from, signed) = (value.ty, self.random.random::<bool>());
        let choose = |yes, no| if signed { yes } else { no };
        let widens = lane_bits(to) > lane_bits(from);
        match (from.is_float(), to.is_float()) {
            _ if from == to => value,
            (true, true) => self.cast(if widens { "fpext" } else { "fptrunc" }, &value, to),
            (false, false) => {
                self.cast(if widens { choose("sext", "zext") } else { "trunc" }, &value, to)
            }
            _ if lane_bits(from) == lane_bits(to) && self.random.random_bool(0.3) => {
                let value = self.without_nan(&value);
                self.cast("bitcast", &value, to)
            }
            (false, true) => self.cast(choose("sitofp", "uitofp"), &value, to),
            (true, false) => self.float_to_integer(&value, to, signed),
        }
    }

    /// Zero- or sign-extends or truncates an integer.
    pub(super) fn resize(&mut self, value: &Operand, bits: u32) -> Operand {
        match lane_bits(value.ty).cmp(&bits) {
            std::cmp::Ordering::Less => self.cast("zext", value, value.ty.with_int(bits)),
            std::cmp::Ordering::Equal => value.clone(),
            std::cmp::Ordering::Greater => self.cast("trunc", value, value.ty.with_int(bits)),
        }
    }

    /// An `i32` that depends on every bit of `value`.
    pub(super) fn digest(&mut self, value: &Operand) -> Operand {
        let mut value = self.without_nan(value);
        let bits = lane_bits(value.ty);
        if value.ty.is_float() {
            value = self.cast("bitcast", &value, value.ty.with_int(bits));
        }
        let mut sum = self.resize(&value, 32);
        for shift in (32..bits).step_by(32) {
            let part = self.binary("lshr", &value, &Operand::int(value.ty, shift.into()));
            let part = self.resize(&part, 32);
            sum = self.mix(&sum, &part);
        }
        if !sum.ty.is_vector() {
            return sum;
        }
        let mut weights = (3..).step_by(2);
        let name = super::types::from_lanes(sum.ty, || weights.next().unwrap_or(1u32).to_string());
        let weighted = self.binary("mul", &sum, &Operand { ty: sum.ty, name });
        self.reduce("add", &weighted)
    }

    pub(super) fn mix(&mut self, sum: &Operand, part: &Operand) -> Operand {
        let scaled = self.binary("mul", sum, &Operand::int(sum.ty, 33));
        self.binary("add", &scaled, part)
    }

    /// Writes one random computation, and keeps its result at hand.
    pub(super) fn statement(&mut self) {
        let ty = self.any_type();
        let result = match self.random.random_range(0..20) {
            0 => {
                let source = self.any_value();
                self.convert(&source, ty)
            }
            1..3 => {
                let shape = if self.random.random_bool(0.8) { ty } else { Type::I32 };
                let (condition, yes, no) = (self.condition(shape), self.value(ty), self.value(ty));
                self.select(&condition, &yes, &no)
            }
            3 => self.condition(ty),
            4..8 => self.access_memory(ty),
            8..11 if ty.is_vector() => self.move_lanes(ty),
            _ if ty.is_float() => self.float_arithmetic(ty),
            _ => self.integer_arithmetic(ty),
        };
        self.available.push(result);
    }

    /// An `i1`, or a mask, of the shape of `shape`.
    pub(super) fn condition(&mut self, shape: Type) -> Operand {
        let lane = self.any_type().lane().filter(|lane| lane.bits(64) * shape.lanes() <= 1024);
        let ty = lane.map_or(shape, |lane| shape.with_lane(lane));
        let (left, right) = (self.value(ty), self.value(ty));
        let (kind, tests) = match ty.is_float() {
            true => ("fcmp", "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno"),
            false => ("icmp", "eq ne ugt uge ult ule sgt sge slt sle"),
        };
        let test = self.word_of(tests);
        self.compare(&format!("{kind} {test}"), &left, &right)
    }

    pub(super) fn word_of(&mut self, words: &'static str) -> &'static str {
        self.pick(&words.split(' ').collect::<Vec<_>>())
    }
}
