//! Runs every operation on every type natively, and compares with the interpreter.
//!
//! A case is a few lines that compute `%r` from `%a`, `%b` and `%c`. It is compiled once with
//! loads that rules may fold and once with loads that they may not.

use std::fmt::Write;
use std::sync::Mutex;

use crate::native::Program;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use trilane_codegen::{Architecture, Options, compile};
use trilane_ir::interp::{Argument, Host, Interpreter, Stop};

const LAYOUT: &str = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128";
const ROUNDS: usize = 12;
const RESULT_WORDS: usize = 8;
const LANE_TYPES: [&str; 6] = ["i8", "i16", "i32", "i64", "float", "double"];

/// A lane type and a length; 0 is a scalar.
#[derive(Clone, Copy)]
struct Shape(&'static str, usize);

impl Shape {
    fn of(self, lane: &str) -> String {
        if self.1 == 0 { lane.into() } else { format!("<{} x {lane}>", self.1) }
    }

    fn is_float(self) -> bool {
        !self.0.starts_with('i')
    }

    fn bits(self) -> usize {
        self.0[1..].parse().unwrap_or(if self.0 == "float" { 32 } else { 64 })
    }

    fn suffix(self) -> String {
        let lane = format!("{}{}", if self.is_float() { 'f' } else { 'i' }, self.bits());
        if self.1 == 0 { lane } else { format!("v{}{lane}", self.1) }
    }
}

#[derive(Default)]
struct Cases {
    bodies: Vec<String>,
    text: String,
    declarations: std::collections::BTreeSet<String>,
}

impl Cases {
    /// In `body`, `;` parts lines, `$T` is the operands' type, `$L` its lane, `$M` its mask, `$R`
    /// the result's type and `#n#` the number `n` in every lane.
    fn add(&mut self, shape: Shape, result: Shape, body: &str) {
        if result.bits() * result.1 > 64 * RESULT_WORDS {
            return;
        }
        let (ty, lane, result_type) = (shape.of(shape.0), shape.0, result.of(result.0));
        let fill = |(index, part): (usize, &str)| match (index % 2, shape.1) {
            (1, lanes @ 1..) => format!("<{}>", vec![format!("$L {part}"); lanes].join(", ")),
            _ => part.to_owned(),
        };
        let mut body: String = body.split('#').enumerate().map(fill).collect();
        // The bits of a NaN may differ.
        body += match result.is_float() {
            true => "; %nan = fcmp uno $R %r, %r; %out = select $N %nan, $R zeroinitializer, $R %r",
            false => "; %out = freeze $R %r",
        };
        let names = [("$T", &*ty), ("$L", lane), ("$R", &result_type), (";", "\n")];
        let body = names.iter().fold(body, |body, (name, text)| body.replace(name, text));
        let body = body.replace("$M", &shape.of("i1")).replace("$N", &result.of("i1"));
        for kind in ["", "volatile"] {
            let (text, case) = (&mut self.text, self.bodies.len());
            writeln!(text, "define void @case{case}(i64 %round) noinline {{").unwrap();
            for (name, start) in [("a", 0), ("b", 37), ("c", 71)] {
                writeln!(
                    text,
                    "%row.{name} = getelementptr {lane}, ptr @table.{lane}, i64 %round
                     %at.{name} = getelementptr {lane}, ptr %row.{name}, i64 {start}
                     %{name} = load {kind} {ty}, ptr %at.{name}, align {}",
                    shape.bits() / 8
                )
                .unwrap();
            }
            writeln!(text, "{body}\nstore {result_type} %out, ptr @result\nret void\n}}").unwrap();
            self.bodies.push(body.clone());
        }
    }

    fn intrinsic(&mut self, shape: Shape, name: &str, operands: &[&str], after: &str) {
        let name = format!("@llvm.{name}.{}", shape.suffix());
        let types: Vec<_> = operands.iter().map(|it| it.split(' ').next().unwrap()).collect();
        let declaration = format!("declare $T {name}({})\n", types.join(", "));
        self.declarations.insert(declaration.replace("$T", &shape.of(shape.0)));
        self.add(shape, shape, &format!("%x = call $T {name}({}); {after}", operands.join(", ")));
    }

    fn comparison(&mut self, shape: Shape, comparison: &str) {
        let mut add =
            |result, rest: &str| self.add(shape, result, &format!("{comparison}; {rest}"));
        add(Shape("i32", shape.1), "%r = sext $M %m to $R");
        add(shape, "%r = select $M %m, $T %c, $T %a");
        add(shape, "%r = select $M %m, $T %a, $T %b");
        if shape.1 == 0 {
            add(
                shape,
                "br i1 %m, label %t, label %e; t:; store volatile $T %b, ptr @result; ret void; e:; %r = freeze $T %c",
            );
        }
    }

    fn integers(&mut self, shape: Shape) {
        let (bits, copy) = (shape.bits(), "%r = freeze $T %x");
        let mut same = |body: &str| self.add(shape, shape, body);
        for op in ["add", "sub", "mul", "and", "or", "xor"] {
            for operands in
                ["%a, %b", "%a, #9#", "%a, #33#", "%a, #15#", "%a, #-1#", "#0#, %a", "%a, #-100#"]
            {
                same(&format!("%r = {op} $T {operands}"));
            }
        }
        for op in ["shl", "lshr", "ashr"] {
            same(&format!("%n = and $T %b, #{}#; %r = {op} $T %a, %n", bits - 1));
            same(&format!("%x = shl $T %a, #{0}#; %r = {op} $T %x, #{0}#", bits / 2));
        }
        for op in ["udiv", "sdiv", "urem", "srem"] {
            same(&format!("%n = or $T %b, #2#; %d = and $T %n, #-2#; %r = {op} $T %a, %d"));
            same(&format!("%r = {op} $T %a, #7#"));
        }
        same("%x = add $T %a, #-1#; %r = and $T %x, %a");
        same("%x = sub $T #0#, %a; %r = and $T %x, %a");
        same("%r = shl $T %a, #1#");
        same(
            "%m = icmp ult $T %a, %b; %n = icmp ne $T %a, %c; %k = xor $M %m, %n; %r = zext $M %k to $T",
        );
        same("%x = shl $T %a, #2#; %r = add $T %x, %b");
        same("%x = xor $T %a, #-1#; %r = and $T %x, %b");
        for predicate in "eq ne ugt uge ult ule sgt sge slt sle".split(' ') {
            self.comparison(shape, &format!("%m = icmp {predicate} $T %a, %b"));
        }
        self.comparison(shape, "%m = icmp slt $T %a, #0#");
        self.comparison(shape, "%x = and $T %a, #6#; %m = icmp eq $T %x, #0#");
        for name in "smin smax umin umax sadd.sat uadd.sat ssub.sat usub.sat".split(' ') {
            self.intrinsic(shape, name, &["$T %a", "$T %b"], copy);
        }
        for name in ["abs", "ctlz", "cttz"] {
            self.intrinsic(shape, name, &["$T %a", "i1 false"], copy);
        }
        self.intrinsic(shape, "ctpop", &["$T %a"], copy);
        for name in ["fshl", "fshr"] {
            self.intrinsic(shape, name, &["$T %a", "$T %b", "$T %c"], copy);
            self.intrinsic(shape, name, &["$T %a", "$T %a", "$T #5#"], copy);
        }
        for other in LANE_TYPES.map(|lane| Shape(lane, shape.1)) {
            let casts: &[&str] = match other.bits().cmp(&bits) {
                _ if other.is_float() => &["sitofp", "uitofp"],
                std::cmp::Ordering::Less => &["trunc"],
                std::cmp::Ordering::Equal => &[],
                std::cmp::Ordering::Greater => &["zext", "sext"],
            };
            casts
                .iter()
                .for_each(|cast| self.add(shape, other, &format!("%r = {cast} $T %a to $R")));
        }
    }

    fn floats(&mut self, shape: Shape) {
        let copy = "%r = freeze $T %x";
        for op in ["fadd", "fsub", "fmul", "fdiv"] {
            self.add(shape, shape, &format!("%r = {op} $T %a, %b"));
        }
        self.add(shape, shape, "%r = fneg $T %a");
        for predicate in "oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno".split(' ') {
            self.comparison(shape, &format!("%m = fcmp {predicate} $T %a, %b"));
        }
        for name in "fabs sqrt floor ceil trunc rint round".split(' ') {
            self.intrinsic(shape, name, &["$T %a"], copy);
        }
        for name in ["minnum", "maxnum"] {
            self.intrinsic(shape, name, &["$T %a", "$T %b"], "%r = fadd $T %x, #0.0#");
        }
        self.intrinsic(shape, "copysign", &["$T %a", "$T %b"], copy);
        self.intrinsic(shape, "fma", &["$T %a", "$T %b", "$T %c"], copy);
        let (other, cast) =
            if shape.0 == "float" { ("double", "fpext") } else { ("float", "fptrunc") };
        self.add(shape, Shape(other, shape.1), &format!("%r = {cast} $T %a to $R"));
        for lane in ["i32", "i64"] {
            let body = "%m = fcmp olt $T %a, #1.0e9#; %n = fcmp ogt $T %a, #-1.0e9#; \
                %k = and $M %m, %n; %x = select $M %k, $T %a, $T #0.0#; %r = fptosi $T %x to $R";
            self.add(shape, Shape(lane, shape.1), body);
        }
    }

    fn lanes(&mut self, shape: Shape, rng: &mut SmallRng) {
        let Shape(lane, lanes) = shape;
        for index in (0..lanes).step_by(lanes.div_ceil(8)) {
            self.add(shape, Shape(lane, 0), &format!("%r = extractelement $T %a, i32 {index}"));
            let insert = format!("%r = insertelement $T %a, $L %x, i32 {index}");
            self.add(shape, shape, &format!("%x = extractelement $T %b, i32 0; {insert}"));
        }
        let any = format!("%i = urem i64 %round, {lanes}; %r = extractelement $T %a, i64 %i");
        self.add(shape, Shape(lane, 0), &any);
        let regular: [fn(usize, usize) -> usize; 10] = [
            |place, _| place + 1,
            |place, lanes| place + 2 * lanes - 1,
            |place, _| 2 * place + 1,
            |_, _| 0,
            |place, _| place,
            |place, _| place ^ 1,
            |place, lanes| place + lanes / 2,
            |place, lanes| place / 2 + place % 2 * lanes,
            |place, lanes| place % 4 / 2 + (place & 4) + place % 2 * lanes,
            |place, lanes| (place & 5) + place % 4 / 2 * lanes,
        ];
        for (length, kind) in [2, 4, 8].into_iter().flat_map(|n| (0..12).map(move |kind| (n, kind)))
        {
            let picks = (0..length).map(|place| match regular.get(kind) {
                Some(pick) => pick(place, lanes) % (2 * lanes),
                None => rng.random_range(0..lanes * (kind - 9)),
            });
            let picks = picks.map(|pick| format!("i32 {pick}")).collect::<Vec<_>>().join(", ");
            let body = format!("%r = shufflevector $T %a, $T %b, <{length} x i32> <{picks}>");
            self.add(shape, Shape(lane, length), &body);
        }
        let insert = "%x = extractelement $T %b, i32 1; %y = insertelement $T poison, $L %x, i32 0";
        let splat = format!("%r = shufflevector $T %y, $T poison, <{lanes} x i32> zeroinitializer");
        self.add(shape, shape, &format!("{insert}; {splat}"));
        self.masked(shape);
    }

    fn masked(&mut self, shape: Shape) {
        let (ty, mask, suffix, lanes) =
            (shape.of(shape.0), shape.of("i1"), shape.suffix(), shape.1);
        let (pointers, indices) = (shape.of("ptr"), shape.of("i32"));
        let [load, store] =
            ["load", "store"].map(|name| format!("@llvm.masked.{name}.{suffix}.p0"));
        let gather = format!("@llvm.masked.gather.{suffix}.v{lanes}p0");
        self.declarations.insert(format!(
            "declare {ty} {load}(ptr, i32, {mask}, {ty})
             declare void {store}({ty}, ptr, i32, {mask})
             declare {ty} {gather}({pointers}, i32, {mask}, {ty})\n"
        ));
        let compare = if shape.is_float() { "fcmp olt" } else { "icmp slt" };
        let order: Vec<_> = (0..lanes).map(|lane| format!("i32 {}", lane * 5 % 7)).collect();
        let bodies = [
            format!("%r = call $T {load}(ptr %at.c, i32 1, $M %m, $T %b)"),
            format!(
                "call void {store}($T %c, ptr @result, i32 1, $M %m); %r = load $T, ptr @result"
            ),
            format!(
                "%p = getelementptr $L, ptr %at.c, {indices} <{}>; \
                 %r = call $T {gather}({pointers} %p, i32 1, $M %m, $T %b)",
                order.join(", ")
            ),
            format!(
                "%x = bitcast $M %m to i{lanes}; %y = add i{lanes} %x, 1; \
                 %n = bitcast i{lanes} %y to $M; %r = select $M %n, $T %a, $T %c"
            ),
        ];
        for body in bodies {
            self.add(shape, shape, &format!("%m = {compare} $T %a, %b; {body}"));
        }
    }

    /// The cases, their inputs, and a `main` that passes each word of each result to `@record`.
    fn program(&self, rng: &mut SmallRng) -> String {
        let mut text = self.declarations.iter().cloned().collect::<String>() + &self.text;
        for lane in LANE_TYPES {
            let values = (0..128).map(|_| format!("{lane} {}", edge_value(Shape(lane, 0), rng)));
            let values = values.collect::<Vec<_>>().join(", ");
            writeln!(text, "@table.{lane} = global [128 x {lane}] [{values}]").unwrap();
        }
        let count = self.bodies.len();
        let cases =
            (0..count).map(|case| format!("ptr @case{case}")).collect::<Vec<_>>().join(", ");
        text + &format!(
            "@cases = constant [{count} x ptr] [{cases}]
             @result = global [{RESULT_WORDS} x i64] zeroinitializer, align 64
             declare void @record(i64)
             define i32 @main() {{
             entry: br label %run
             run:
               %turn = phi i64 [0, %entry], [%next, %done]
               %case = udiv i64 %turn, {ROUNDS}
               %round = urem i64 %turn, {ROUNDS}
               %entry.at = getelementptr ptr, ptr @cases, i64 %case
               %function = load ptr, ptr %entry.at
               call void %function(i64 %round)
               br label %report
             report:
               %index = phi i64 [0, %run], [%following, %report]
               %word.at = getelementptr i64, ptr @result, i64 %index
               %word = load i64, ptr %word.at
               store i64 0, ptr %word.at
               call void @record(i64 %word)
               %following = add i64 %index, 1
               %more = icmp ult i64 %following, {RESULT_WORDS}
               br i1 %more, label %report, label %done
             done:
               %next = add i64 %turn, 1
               %again = icmp ult i64 %next, {}
               br i1 %again, label %run, label %exit
             exit: ret i32 0
             }}",
            count * ROUNDS
        )
    }
}

fn edge_value(shape: Shape, rng: &mut SmallRng) -> String {
    if shape.is_float() {
        let random = rng.random_range(-1e3..1e3);
        let edges =
            [0.0, -0.0, 0.5_f32.next_down(), -2.5, 1.0, 3e20, f32::INFINITY, f32::NAN, random];
        return format!("0x{:016X}", f64::from(*edges.choose(rng).unwrap()).to_bits());
    }
    let [lowest, random] = [i64::MIN, rng.random()].map(|value| value >> (64 - shape.bits()));
    [0, 1, -1, 7, lowest, !lowest, random, random / 3].choose(rng).unwrap().to_string()
}

struct Recorder(Vec<u64>);

impl Host for Recorder {
    fn call(&mut self, _: &mut Interpreter, _: &str, arguments: &[Argument]) -> Result<u64, Stop> {
        self.0.push(arguments[0].bits);
        Ok(0)
    }
}

static RECORDED: Mutex<Vec<u64>> = Mutex::new(Vec::new());

extern "C" fn record(word: u64) {
    RECORDED.lock().unwrap().push(word);
}

fn mismatches(shape: Shape) -> Vec<String> {
    let (mut cases, rng) = (Cases::default(), &mut SmallRng::seed_from_u64(shape.1 as u64));
    if shape.is_float() {
        cases.floats(shape)
    } else {
        cases.integers(shape)
    }
    if shape.1 != 0 {
        cases.lanes(shape, rng);
    }
    let mut module = trilane_ir::parse("cases.ll", &cases.program(rng), LAYOUT).unwrap();
    trilane_codegen::lower(&mut module, None).unwrap();
    let mut expected = Recorder(Vec::new());
    let mut interpreter = Interpreter::new(&module, Default::default()).unwrap();
    let main = interpreter.address(module.find("main").unwrap());
    interpreter.call(&mut expected, main, &[]).unwrap();

    let mut wrong = Vec::new();
    for (optimize, registers) in [(true, None), (false, Some(6))] {
        let mut options = Options::new(Architecture::X86);
        (options.optimize, options.registers, options.verify) = (optimize, registers, true);
        let object = match compile(&mut module.clone(), &options) {
            Ok(compiled) => compiled.object.unwrap(),
            Err(error) => return vec![format!("{}: {error}", shape.suffix())],
        };
        let program =
            Program::link(&[object], &[("record", record as *const () as usize)]).unwrap();
        assert_eq!(program.run(&[], 0).unwrap(), 0);
        let actual = std::mem::take(&mut *RECORDED.lock().unwrap());
        assert_eq!(actual.len(), expected.0.len());
        let pairs = actual.chunks(RESULT_WORDS).zip(expected.0.chunks(RESULT_WORDS)).enumerate();
        let mut differing: Vec<_> = pairs.filter(|(_, (ours, theirs))| ours != theirs).collect();
        differing.dedup_by_key(|(turn, _)| *turn / ROUNDS);
        wrong.extend(differing.iter().take(3).map(|(turn, (ours, theirs))| {
            format!("{}\ngives {ours:x?}\n  not {theirs:x?}", cases.bodies[turn / ROUNDS])
        }));
    }
    wrong
}

#[test]
fn every_operation_agrees_with_the_interpreter() {
    let shapes = LANE_TYPES.into_iter().flat_map(|lane| [0, 2, 3, 4, 8].map(|n| Shape(lane, n)));
    let shapes = shapes.chain([Shape("i8", 32), Shape("i16", 16)]);
    let wrong: Vec<_> = shapes.flat_map(mismatches).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
