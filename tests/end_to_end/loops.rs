//! The loop vectoriser, and the vector forms of software arithmetic.

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, need_clang, need_x86, project, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        each_loop_has_the_remark_on_its_line,
        vectors_save_cycles_unless_they_are_turned_off,
        vector_forms_give_the_scalar_bits,
        the_summary_has_the_share_of_software_arithmetic,
        generated_loops_agree_with_the_interpreter,
    ]
}

fn each_loop_has_the_remark_on_its_line(folder: &Folder) -> Verdict {
    need_clang()?;
    let source = std::fs::read_to_string(project("tests/cases/loops.c")).unwrap();
    folder.write("a.c", &source);
    let remarks = folder.trilane("compile a.c --remarks").succeeds().stderr;
    let wanted = (1..)
        .zip(source.lines())
        .filter_map(|(line, text)| Some((line, text.split_once("  // ")?.1)));
    assert_eq!(wanted.clone().count(), 17);
    for (line, text) in wanted {
        let is_it = |it: &str| it.contains(&format!("a.c:{line}:")) && it.contains(text);
        assert!(remarks.lines().any(is_it), "line {line}: {text}\n{remarks}");
    }
    assert_eq!(remarks.matches("with a reduction").count(), 4, "{remarks}");
    Ok(())
}

const SAXPY: &str = "
#include <nyuzi.h>
#include <stdio.h>
float xs[1000], ys[1000];
__attribute__((noinline, weak)) void saxpy(float *y, float *x, int n) {
    for (int i = 0; i < n; i++) y[i] += 3 * x[i];
}
int main(void) {
    saxpy(ys, xs, 1000);
    unsigned start = get_cycle_count();
    saxpy(ys + 1, xs + 2, 990);
    printf(\"%u\", get_cycle_count() - start);
}";

fn vectors_save_cycles_unless_they_are_turned_off(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write("a.c", SAXPY);
    let [vector, scalar] = ["", "--no-vectorize"].map(|flag| {
        folder.trilane(&format!("run a.c {flag}")).succeeds().stdout.parse::<u32>().unwrap()
    });
    assert!(scalar > 5 * vector, "{scalar} cycles, and {vector} with vectors");
    Ok(())
}

/// Operands of every kind, from zeros to NaNs, and ordinary ones between them.
const ARITHMETIC: &str = "
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
enum { N = 1003 };
float f[N], g[N], rf[N];
double d[N], e[N], rd[N];
int64_t l[N], m[N], rl[N];
__attribute__((noinline)) void show(const char *what, const void *results, int bytes) {
    unsigned hash = 0;
    for (int i = 0; i < bytes; i++) hash = hash * 33 + ((const unsigned char *)results)[i];
    printf(\"%08x %s\\n\", hash, what);
}
#define TRY(r, expression) for (int i = 0; i < N; i++) r[i] = expression; show(#expression, r, sizeof r);
int main(void) {
    static const double rare[] = {0, -0.0, 1, -1, INFINITY, -INFINITY, NAN, 1e-310, 1e-40, 1e308, 0.5};
    uint64_t random = 1;
    for (int i = 0; i < 2 * N; i++) {
        random = random * 6364136223846793005u + 1442695040888963407u;
        double x = random >> 61 ? ldexp((int32_t)(random >> 20), (int)(random >> 8 & 15) - 38) : rare[(random >> 40) % 11];
        (i < N ? f : g)[i % N] = (i < N ? d : e)[i % N] = x;
        (i < N ? l : m)[i % N] = (int64_t)random >> (random >> 9 & 63) | 1;
    }
    TRY(rd, d[i] + e[i]) TRY(rd, d[i] - e[i]) TRY(rd, d[i] * e[i]) TRY(rd, d[i] / e[i])
    TRY(rd, sqrt(d[i])) TRY(rd, floor(d[i])) TRY(rd, d[i] < e[i] ? -d[i] : fabs(e[i]))
    TRY(rl, (d[i] >= e[i]) + 2 * (d[i] != e[i]) + 4 * !(d[i] <= e[i])) TRY(rd, l[i]) TRY(rd, f[i])
    TRY(rf, d[i]) TRY(rl, fabs(d[i]) < 1e9 ? (int)d[i] : 0) TRY(rl, l[i] / m[i]) TRY(rl, l[i] % m[i])
    TRY(rf, expf(f[i])) TRY(rf, exp2f(f[i])) TRY(rf, logf(f[i])) TRY(rf, log2f(f[i]))
    TRY(rf, log10f(f[i])) TRY(rf, sinf(f[i])) TRY(rf, cosf(f[i])) TRY(rf, powf(f[i], g[i]))
}";

fn vector_forms_give_the_scalar_bits(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write("a.c", ARITHMETIC);
    let scalar = folder.trilane("run a.c --fast --no-vectorize").succeeds().stdout;
    folder.trilane("run a.c --fast --verify").prints(&scalar);
    folder.trilane("compile a.c --emit asm -o a.s").succeeds();
    let assembly = String::from_utf8(folder.read("a.s")).unwrap();
    for name in ["__adddf3", "__divdf3", "__ltdf2", "__divdi3", "expf", "sinf", "powf"] {
        assert!(assembly.contains(&format!("call {name}.lanes")), "{name}");
    }
    Ok(())
}

fn the_summary_has_the_share_of_software_arithmetic(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write(
        "a.c",
        "volatile T x = 3; int main(void) { for (int i = 0; i < 500; i++) x = x * x - 6; }",
    );
    let summary = folder.trilane("run a.c -DT=double").succeeds().stderr;
    let (_, rest) = summary.split_once("software arithmetic took ").expect(&summary);
    let share: f64 = rest.split('%').next().unwrap().parse().unwrap();
    assert!((80.0..98.0).contains(&share), "{summary}");
    assert!(!folder.trilane("run a.c -DT=float").succeeds().stderr.contains("software"));
    Ok(())
}

fn generated_loops_agree_with_the_interpreter(folder: &Folder) -> Verdict {
    let count = std::env::var("TRILANE_SEEDS").unwrap_or("12".to_owned());
    let targets = if need_x86().is_ok() { "nyuzi,x86" } else { "nyuzi" };
    let said = folder
        .trilane(&format!("fuzz --loops --count {count} --target {targets}"))
        .succeeds()
        .stderr;
    assert!(said.contains(&format!("{count} programs agree")), "{said}");
    Ok(())
}
