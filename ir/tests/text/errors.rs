//! Bad input names its place and cause.

use crate::parse;

#[track_caller]
fn assert_error(text: &str, place: &str, cause: &str) {
    let error = parse(text).expect_err(text).to_string();
    assert!(error.starts_with(&format!("test.ll:{place}")) && error.contains(cause), "{error}");
}

#[test]
fn files() {
    for (text, place, cause) in [
        ("", "1:1:", "empty"),
        ("\u{feff}; only a comment\n", "1:1:", "empty"),
        ("define void @f() {\n  ret void\n", "2:11:", "expected `}`, found the end of the file"),
        ("define void @f()", "1:17:", "expected `{`"),
        ("@s = constant [2 x i8] c\"a", "1:25:", "no closing quote"),
        ("int main() {}", "1:1:", "found `int`"),
        ("@x = global i32 0\n@x = global i32 1", "2:1:", "`@x` is declared twice"),
        ("@x = global ptr @y", "1:17:", "`@y` is not declared"),
        ("@x = global %t zeroinitializer", "1:13:", "unknown type `%t`"),
        ("@x = global [2 x i8] [i8 1]", "1:22:", "members of `[2 x i8]`"),
        ("@x = global [2 x i8] c\"abc\"", "1:22:", "found `[3 x i8]`"),
        ("@x = global i32 1.0", "1:17:", "a value of type `i32`"),
        ("@x = global i32 0, align 3", "1:26:", "power of two"),
        ("%t = type { %t }\n@x = global %t undef", "1:", "contains itself"),
        ("@a = alias i8, ptr @a", "1:", "contains itself"),
        ("target datalayout = \"E-p:32:32\"", "1:21:", "big-endian"),
        ("target datalayout = \"e-p:16:16\"", "1:21:", "16-bit pointers"),
    ] {
        assert_error(text, place, cause);
    }
}

#[test]
fn instructions() {
    for (body, place, cause) in [
        ("%x = add i64 %a, 1", "2:14:", "expected a value of type `i64`, found `i32`"),
        ("%x = fadd i32 %a, %a", "2:1:", "`fadd` cannot take `i32, i32`"),
        ("%x = trunc i32 %a to i64", "2:1:", "`trunc` cannot take `i32` and give `i64`"),
        ("%x = add i32 %y, 1", "2:14:", "`%y` is not defined"),
        ("%x = add i32 %y, 1\n%y = add i32 1, 1", "2:1:", "`%y` is not defined on every path"),
        ("%x = add i32 %y, 1\n%y = add i8 1, 1", "2:14:", "found `i8`"),
        ("%a = add i32 1, 1", "2:1:", "`%a` is defined twice"),
        ("%x = frobnicate i32 1", "2:6:", "unknown instruction `frobnicate`"),
        ("%x = ad i32 1, 1", "2:6:", "did you mean `add`?"),
        ("%x = div i32 1, 1", "2:6:", "did you mean `sdiv` or `udiv`?"),
        ("%sum = add i32 1, 1\n%x = add i32 %summ, 1", "3:14:", "did you mean `%sum`?"),
        ("br label %lop\nloop:", "2:10:", "did you mean `%loop`?"),
        ("%x = add i32 %y, 1\n%y = add i32 1, 1", "2:1:", "move its definition above"),
        ("%x = add i32 %x, 1", "2:1:", "give the new value a new name"),
        (
            "br i1 0, label %l, label %j\nl: %y = add i8 1, 1\nbr label %j\nj: %x = add i8 %y, 1",
            "5:4:",
            "with a phi",
        ),
        ("first: %x = add i32 1, 1\nnext:", "3:1:", "`%first` has no terminator before `next:`"),
        ("%x = add i32 1, 1\nnext:", "3:1:", "end it with `br label %next`"),
        ("}\ndefine void @g() {", "2:1:", "end it with `ret` or `br`"),
        ("%x = store i32 1, ptr null", "2:1:", "no result"),
        ("%x = load i32, i32 %a", "2:1:", "`load` cannot take `i32`"),
        ("ret i32 0", "2:1:", "returns `void`, but this is `i32`"),
        ("br label %gone", "2:10:", "`%gone` is not defined"),
        ("br label %0", "2:1:", "entry block"),
        ("br label %b\nb: %x = phi i32 [0, %c]\nbr label %c\nc:", "3:4:", "no value for `%0`"),
        ("switch i32 %a, label %b [i32 1, label %b i32 1, label %b]\nb:", "2:1:", "distinct"),
        ("%x = getelementptr { i8 }, ptr null, i32 0, i32 1", "2:6:", "no such field"),
        ("%x = load i32, ptr null, !tbaa !3", "2:32:", "`!3` is not defined"),
        ("%x = load fp128, ptr null", "2:11:", "`fp128` is not supported"),
        ("%x = load <vscale x 4 x i32>, ptr null", "2:12:", "scalable vector"),
        ("%x = call i32 @llvm.fabs.f32(i32 1)", "2:1:", "`llvm.fabs` cannot take `i32`"),
    ] {
        assert_error(&format!("define void @f(i32 %a) {{\n{body}\nret void\n}}"), place, cause);
    }
}

#[test]
fn absurd_sizes_are_refused() {
    let deep = format!("@x = global {}i8{} undef", "{".repeat(100_000), "}".repeat(100_000));
    assert_error(&deep, "1:", "256 deep");
    let step = |n| format!("%t{} = type {{ %t{n} }}\n@v{n} = global %t{n} undef\n", n + 1);
    let chain: String = (0..1000).map(step).collect();
    assert_error(&format!("%t0 = type {{}}\n{chain}"), "", "256 deep");
    assert_error("@x = global i8388607 0", "1:13:", "4096 bits");
    assert_error("@x = global [4294967295 x i64] zeroinitializer", "1:13:", "at most");
    assert_error("@x = global [4294967295 x i8] zeroinitializer", "1:13:", "at most");
    let doubling: String =
        (0..40).map(|n| format!("%t{} = type {{ %t{n}, %t{n} }}\n", n + 1)).collect();
    for ty in ["[100000000 x i8]", "[4294967295 x {}]", "<4096 x i4096>", "<64 x i4096>", "%t40"] {
        let load = format!("define void @f() {{ load {ty}, ptr null\nret void }}");
        assert_error(&format!("{load}\n%t0 = type {{}}\n{doubling}"), "1:2", "at most");
    }
    let gap = "[2000000000 x i8]";
    let sparse = format!("@x = global {{ {gap}, i8 }} {{ {gap} zeroinitializer, i8 1 }}");
    assert_error(&sparse, "1:13:", "at most");
    let tail = format!("@x = global {{ i8, {gap} }} {{ i8 1, {gap} zeroinitializer }}");
    assert_error(&tail, "1:13:", "at most");
    assert_error(&format!("@x = constant {gap} zeroinitializer"), "1:15:", "at most");
}

/// Lowerings leave types to the verifier, so they must get through with any.
#[test]
fn intrinsics_survive_operands_of_every_type() {
    use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};

    let names = "pdep clmul masked.sdiv vector.splice.right vector.extract.last.active vector.insert \
        cttz.elts masked.expandload frexp is.fpclass scmp x86.bmi.bzhi.32 x86.bmi.bextr.64 \
        x86.sse42.crc32.32.8 x86.addcarry.64 x86.pclmulqdq x86.sse.cvtss2si x86.sse.min.ss \
        x86.sse2.cmp.sd x86.sse41.round.ss x86.sse2.maskmov.dqu x86.sse3.ldu.dq x86.avx2.psrl.d \
        x86.sse2.cvttps2dq x86.avx2.packssdw x86.sse41.ptestz x86.avx2.gather.d.d x86.avx.hadd.ps.256";
    let types = "i1,i8,i32,i64,i4096,half,double,ptr,<4 x i1>,<4 x i32>,<2 x i64>,<4 x float>,\
        <1 x ptr>,{ i8 },[0 x i8],void";
    let types: Vec<_> = types.split(',').collect();
    let (mut random, mut accepted) = (SmallRng::seed_from_u64(0), 0);
    for name in names.split_whitespace() {
        for _ in 0..1500 {
            let few: Vec<_> = types.choose_multiple(&mut random, 2).collect();
            let count = random.random_range(1..6);
            let mut pick = || few[usize::from(random.random_bool(0.3))];
            let args: Vec<_> = (0..count).map(|_| format!("{} zeroinitializer", pick())).collect();
            let call = format!("call {} @llvm.{name}({})", pick(), args.join(", "));
            let text = format!("define void @f() {{\n{call}\nret void\n}}");
            let outcome = std::panic::catch_unwind(|| parse(&text).is_ok());
            accepted += u32::from(outcome.expect(&call));
        }
    }
    assert!(accepted > 100, "only {accepted} calls were well typed");
}
