//! Programs that try every operation of `operations.txt` on a random type, and print a hash for each.
//!
//! The end-to-end tests run them on the real targets too, so this file needs only `rand`.

use std::fmt::{self, Write};

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const ROUNDS: u32 = 12;
const WIDTHS: &[u32] =
    &[1, 1, 3, 8, 8, 16, 16, 24, 31, 32, 32, 32, 33, 48, 64, 64, 64, 65, 128, 200, 256];
const LENGTHS: &[u32] = &[0, 0, 0, 0, 1, 2, 3, 4, 4, 7, 8, 8, 12, 16, 16, 17, 32, 35];

/// A scalar if it has no lanes.
#[derive(Clone, Copy, PartialEq)]
struct Type {
    float: bool,
    bits: u32,
    lanes: u32,
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.lanes, self.float, self.bits) {
            (1.., ..) => write!(f, "<{} x {}>", self.lanes, Type { lanes: 0, ..*self }),
            (_, false, bits) => write!(f, "i{bits}"),
            (_, true, 16) => f.write_str("half"),
            (_, true, 32) => f.write_str("float"),
            _ => f.write_str("double"),
        }
    }
}

impl Type {
    fn total(self) -> u32 {
        self.bits * self.lanes.max(1)
    }

    fn with_int(self, bits: u32) -> Type {
        Type { float: false, bits, ..self }
    }

    fn constant(self, mut lane: impl FnMut() -> String) -> String {
        if self.lanes == 0 {
            return lane();
        }
        let lanes: Vec<_> =
            (0..self.lanes).map(|_| format!("{} {}", Type { lanes: 0, ..self }, lane())).collect();
        format!("<{}>", lanes.join(", "))
    }

    fn is(self, kind: &str) -> bool {
        match kind {
            "int" => !self.float,
            "float" => self.float,
            "halfwords" => !self.float && self.bits.is_multiple_of(16),
            "bytes" => self.bits.is_multiple_of(8),
            "power" => !self.float && self.bits.is_power_of_two() && (8..=128).contains(&self.bits),
            "scalar" => self.lanes == 0,
            "vector" => self.lanes > 0,
            _ => true,
        }
    }

    fn relates(self, relation: &str, other: Type) -> bool {
        match relation {
            "wider" => other.float == self.float && other.bits > self.bits,
            "narrower" => other.float == self.float && other.bits < self.bits,
            "same" => other.total() == self.total(),
            "resized" => other.lanes > 0,
            kind => other.is(kind),
        }
    }
}

/// A module whose `main` prints one line for each name.
pub struct Program {
    pub text: String,
    names: Vec<String>,
}

impl Program {
    /// The names of the cases whose lines differ.
    pub fn differences(&self, expected: &str, found: &str) -> Vec<&str> {
        assert_eq!(expected.lines().count(), self.names.len());
        let mut found = found.lines();
        let names = self.names.iter().zip(expected.lines());
        names.filter(|&(_, line)| found.next() != Some(line)).map(|it| it.0.as_str()).collect()
    }
}

/// The seeds to try: the first few, or `TRILANE_SEEDS` of them from `TRILANE_FIRST_SEED`.
pub fn seeds(default: u64) -> std::ops::Range<u64> {
    let number = |name| std::env::var(name).ok().map(|it| it.parse().expect("a seed is a number"));
    let first = number("TRILANE_FIRST_SEED").unwrap_or(0);
    first..first + number("TRILANE_SEEDS").unwrap_or(default)
}

pub fn program(seed: u64) -> Program {
    let mut writer = Writer {
        random: SmallRng::seed_from_u64(seed),
        text: include_str!("support.ll").to_owned(),
    };
    let noise: String =
        (0..4096).map(|_| format!("\\{:02x}", writer.random.random::<u8>())).collect();
    _ = writeln!(writer.text, "@noise = global [4096 x i8] c\"{noise}\", align 64");
    let mut names = Vec::new();
    for case in include_str!("operations.txt").replace('\r', "").split("\n\n").skip(1) {
        let (heading, body) = case.split_once('\n').expect("a case has a body");
        let (name, types) = heading.split_once(": ").expect("a case has a name");
        let words = name.split(['[', ']']).nth(1).unwrap_or("");
        for word in words.split('|') {
            let types = writer.case(names.len(), types, &body.replace("{op}", word));
            names.push(format!(
                "{} {types} (@case{})",
                name.replace(&format!("[{words}]"), word),
                names.len()
            ));
        }
    }
    let calls: String =
        (0..names.len()).map(|index| format!("  call void @case{index}()\n")).collect();
    Program {
        text: format!("{}define i32 @main() {{\n{calls}  ret i32 0\n}}\n", writer.text),
        names,
    }
}

struct Writer {
    random: SmallRng,
    text: String,
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.random).expect("there are choices")
    }

    fn any_type(&mut self) -> Type {
        let float = self.random.random_ratio(1, 3);
        let bits = self.pick(if float { &[16, 32, 32, 64] } else { WIDTHS });
        Type { float, bits, lanes: self.pick(LENGTHS) }
    }

    /// Two types that suit the words of a heading.
    fn types(&mut self, words: &[&str]) -> (Type, Type) {
        let relation = words.get(3).copied().unwrap_or("all");
        loop {
            let (first, any) = (self.any_type(), self.any_type());
            let second = match relation {
                "same" => {
                    Type { lanes: first.total() / any.bits * u32::from(any.lanes > 0), ..any }
                }
                "resized" => Type { lanes: any.lanes, ..first },
                _ => Type { lanes: first.lanes, ..any },
            };
            let is_small = first.total().max(second.total()) <= 2300;
            if is_small
                && first.is(words[0])
                && first.is(words[1])
                && first.relates(relation, second)
            {
                return (first, second);
            }
        }
    }

    /// Long runs of equal bits reach the carries, ties and limits that even noise misses.
    fn bits(&mut self, width: u32) -> Vec<bool> {
        let (mut bit, changes) =
            (self.random.random(), self.pick(&[0, 1, 2, 3, width / 2, width / 2]));
        let mut bits: Vec<bool> = (0..width)
            .map(|_| {
                bit ^= self.random.random_ratio(changes.min(width), width);
                bit
            })
            .collect();
        match self.random.random_range(0..6) {
            0 => bits[0] ^= true,
            1 => bits.iter_mut().rev().take(4).for_each(|bit| *bit = self.random.random()),
            _ => {}
        }
        bits
    }

    fn lane(&mut self, ty: Type) -> String {
        let bits = self.bits(ty.bits);
        let number =
            |bits: &[bool]| bits.iter().fold(0u64, |number, &bit| number << 1 | u64::from(bit));
        if !ty.float {
            let digits: String =
                bits.rchunks(4).rev().map(|digit| format!("{:x}", number(digit))).collect();
            return format!("u0x{digits}");
        }
        let (fraction, bias) = [(10, 15), (23, 127), (52, 1023)][ty.bits as usize / 32];
        let mut bits = number(&bits);
        if self.random.random_ratio(2, 3) {
            let reach = self.pick(&[3, 12, 70]).min(bias);
            bits = bits & !((2 * bias + 1) << fraction)
                | (bias + self.random.random_range(0..reach + 2) - 2) << fraction;
        }
        if bits >> fraction & (2 * bias + 1) == 2 * bias + 1 && bits << (64 - fraction) != 0 {
            // The sign of a NaN is not kept everywhere, nor is one that signals.
            bits = (4 * bias + 3) << (fraction - 1);
        }
        match ty.bits {
            16 => format!("0xH{bits:04X}"),
            32 => format!("0x{:016X}", f64::from(f32::from_bits(bits as u32)).to_bits()),
            _ => format!("0x{bits:016X}"),
        }
    }

    /// Padded, since vector code may read the whole of any block that it needs a part of.
    fn table(&mut self, name: &str, ty: Type) -> String {
        let rows: Vec<_> =
            (0..ROUNDS).map(|_| format!("{ty} {}", ty.constant(|| self.lane(ty)))).collect();
        let array = format!("[{ROUNDS} x {ty}]");
        _ = writeln!(
            self.text,
            "{name} = global {{ {array}, [64 x i8] }} {{ {array} [{}], [64 x i8] zeroinitializer }}, align 64",
            rows.join(", ")
        );
        name.to_owned()
    }

    /// What a name in braces stands for.
    fn expand(&mut self, name: &str, ty: Type, other: Type) -> Option<String> {
        let splat = |number: i64| ty.constant(|| number.to_string());
        Some(match name {
            "T" => ty.to_string(),
            "U" => other.to_string(),
            "E" => Type { lanes: 0, ..ty }.to_string(),
            "M" => ty.with_int(1).to_string(),
            "I" => ty.with_int(32).to_string(),
            "N" => ty.lanes.to_string(),
            "bytes" => ty.total().div_ceil(8).to_string(),
            "1" => splat(1),
            "-1" => splat(-1),
            "shift mask" => splat((ty.bits - 1).into()),
            "amount" => splat(self.random.random_range(0..ty.bits).into()),
            "lane" => self.random.random_range(0..ty.lanes).to_string(),
            "indices" => ty.with_int(32).constant(|| self.random.random_range(0..40).to_string()),
            "constant" if self.random.random() => ty.constant(|| self.lane(ty)),
            "constant" => {
                let lane = self.lane(ty);
                ty.constant(|| lane.clone())
            }
            "picks" => {
                let (mut pick, jumps) =
                    (self.random.random_range(0..2 * ty.lanes), self.pick(&[0, 1, 4]));
                let picks = other.with_int(32).constant(|| {
                    pick += if self.random.random_ratio(jumps, 4) {
                        self.random.random_range(0..99)
                    } else {
                        1
                    };
                    (pick % (2 * ty.lanes)).to_string()
                });
                format!("{} {picks}", other.with_int(32))
            }
            "cases" => {
                let limit = 1i64 << (ty.bits - 1).min(62);
                let keys = (-16..16)
                    .chain([-limit, limit - 1, 255, 65535])
                    .filter(|key| (-limit..limit).contains(key));
                let (keys, density) =
                    (keys.collect::<std::collections::BTreeSet<_>>(), self.pick(&[1, 4, 8]));
                let mut case = |key| {
                    let target = self.pick(&["first", "second", "third"]);
                    self.random
                        .random_ratio(density, 8)
                        .then(|| format!("{ty} {key}, label %{target} "))
                };
                keys.into_iter().filter_map(&mut case).collect()
            }
            _ => return None,
        })
    }

    fn fill(&mut self, template: &str, ty: Type, other: Type) -> String {
        let mut pieces = template.split('{');
        let mut text = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let filled = piece
                .split_once('}')
                .and_then(|(name, rest)| Some(self.expand(name, ty, other)? + rest));
            text += &filled.unwrap_or_else(|| format!("{{{piece}"));
        }
        text
    }

    /// Writes one case, and gives its types.
    fn case(&mut self, number: usize, heading: &str, body: &str) -> String {
        let (types, result) = heading.split_once(" -> ").expect("a case has a result");
        let words: Vec<_> = types.split(' ').collect();
        let (ty, other) = self.types(&words);
        let name = format!("case{number}");
        let body = self.fill(&body.replace("{self}", &name), ty, other);
        let (body, callee) = body.split_at(body.find("define").unwrap_or(body.len()));
        let (values, masks) = (
            self.table(&format!("@{name}.values"), ty),
            self.table(&format!("@{name}.masks"), ty.with_int(1)),
        );
        let mut loads = String::new();
        // Some rounds have equal operands.
        for (operand, ty, table, step) in [
            ('a', ty, &values, 1),
            ('b', ty, &values, 5),
            ('c', ty, &values, 7),
            ('m', ty.with_int(1), &masks, 1),
        ] {
            _ = writeln!(
                loads,
                "  %{operand}.step = mul i32 %k, {step}\n  %{operand}.row = urem i32 %{operand}.step, {ROUNDS}"
            );
            _ = writeln!(
                loads,
                "  %{operand}.at = getelementptr {ty}, ptr {table}, i32 %{operand}.row\n  %{operand} = load {ty}, ptr %{operand}.at"
            );
        }
        let words_of = |bits: u32| bits.div_ceil(32);
        let keep = match result.split_once(' ') {
            _ if result == "memory" => format!(
                "call void @absorb(ptr @memory, i32 {})",
                words_of(ty.total()) + 16 * ROUNDS
            ),
            Some((_, ty)) => format!(
                "%nan = fcmp uno {ty} %r, %r\n  %kept = select {} %nan, {ty} zeroinitializer, {ty} %r\n  store {ty} %kept, ptr @result",
                if ty == "{E}" { "i1" } else { "{M}" }
            ),
            None => format!("store {result} %r, ptr @result"),
        };
        let (keep, count) =
            (self.fill(&keep, ty, other), words_of(ty.total().max(other.total())) + 1);
        _ = writeln!(
            self.text,
            "define void @{name}() noinline {{\nentry:\n  br label %round\nround:\n  %k = phi i32 [ 0, %entry ], [ %next, %latch ]\n\
             {loads}{body}\n  {keep}\n  call void @absorb(ptr @result, i32 {count})\n  br label %latch\nlatch:\n  %next = add i32 %k, 1\n  \
             %finished = icmp eq i32 %next, {ROUNDS}\n  br i1 %finished, label %done, label %round\n\
             done:\n  call void @report()\n  ret void\n}}\n{callee}"
        );
        if words.len() > 2 { format!("{ty} to {other}") } else { ty.to_string() }
    }
}
