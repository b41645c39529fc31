//! A broken program does not look like a good one.

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, need_clang, need_x86, targets, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        a_fault_names_its_cause_and_line,
        a_kernel_may_read_beside_its_buffer_but_not_write,
        the_executor_has_the_limits_of_a_gpu,
        an_array_of_another_type_is_refused,
        a_call_that_does_not_match_is_right,
        longjmp_keeps_live_values
    ]
}

const FAULTS: &str = r#"#include <nyuzi.h>
#include <stdio.h>
#include <string.h>
int *volatile nowhere; volatile int zero, flag; volatile long long wide = 1ll << 40;
static void wait(void *closure, int from, int to) { while (!flag) {} }
int main(int argc, char **argv) {
    for (int i = 0; i < 500; i++) nowhere = i < 499 ? &argc : 0, flag = *argv[1] == 'l' ? nowhere[i / 499 * 20] * zero : 0;
    if (*argv[1] == 's') nowhere[3] = 1;
    if (*argv[1] == 'p') printf("%.*s.", argc, (char *)(nowhere + 1));
    if (*argv[1] == 'd') flag = argc % zero;
    if (*argv[1] == 'w') flag = wide / zero;
    if (*argv[1] == 'a') for (;;) __builtin_nyuzi_write_control_reg(20, 1);
    if (*argv[1] == 't') anydsl_parallel_for(0, 0, 8, 0, wait);
    if (*argv[1] == 'h') __builtin_nyuzi_write_control_reg(20, -1);
    return 0;
}"#;

fn a_fault_names_its_cause_and_line(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write("a.c", FAULTS);
    folder.trilane("compile a.c -o a.elf").succeeds();
    for mode in ["", "--fast", "--fast --set jit=never"] {
        for (case, cause, line) in [
            ("load", "null", 7),
            ("store", "null", 8),
            ("print", "null", 9),
            ("divide", "division by zero", 10),
            ("wide", "division by zero", 11),
            ("asleep", "deadlock", 12),
            ("threads", "deadlock", 5),
        ] {
            folder
                .trilane(&format!("run a.elf {mode} -- {case}"))
                .fails(&[cause, &format!("a.c:{line}:")]);
        }
        folder.trilane(&format!("run a.elf {mode} -- halt")).succeeds();
    }
    Ok(())
}

fn a_kernel_may_read_beside_its_buffer_but_not_write(folder: &Folder) -> Verdict {
    need_clang().and(need_x86())?;
    folder.write("a.cu", "__global__ void shift(int *to, int *from, int read, int write) {\n  int value = from[(int)threadIdx.x + read];\n  to[(int)threadIdx.x + write] = value;\n}
int main(int, char **words) { int *a, *b; cudaMalloc(&a, 400); cudaMalloc(&b, 400);
  for (int i = 0; i < 99; i++) shift<<<2, 100>>>(a, b, i > 90 ? atoi(words[1]) : 0, i > 90 ? atoi(words[2]) : 0); }");
    for machine in ["--fast", "", "--target ptx --engine executor"] {
        let run = |rest| folder.trilane(&format!("run a.cu {machine} -- {rest}"));
        assert!(!run("0 0").succeeds().stderr.contains("warning"));
        for rest in ["1 0", "-1 0"] {
            let said = run(rest).succeeds().stderr;
            assert_eq!(
                (said.matches("warning").count(), said.starts_with("warning: a.cu:2:")),
                (1, true),
                "{said}"
            );
        }
        run("0 1").fails(&["a.cu:3", "bounds"]);
        run("0 -1").fails(&["a.cu:3", "bounds"]);
    }
    folder.write("a.cl", "kernel void fill(global int *out) {\n  out[get_global_id(0)] = 1;\n}");
    folder.trilane("launch a.cl --block 6 -- int32[5]").fails(&["a.cl:2", "bounds"]);
    Ok(())
}

fn the_executor_has_the_limits_of_a_gpu(folder: &Folder) -> Verdict {
    need_clang().and(need_x86())?;
    folder.write("a.cu", r#"__device__ __attribute__((noinline)) int down(volatile int *n) { int less = *n - 1; return *n ? down(&less) + *n : 0; }
__global__ void __launch_bounds__(64, 2) work(int *n) { __shared__ volatile char tile[SHARED]; tile[*n % 8] = 1; void *volatile some = malloc(1 << 20), *volatile more = malloc(8 << 20); printf("%d %d %d", down(n) > 0, !some, !more); }
int main() { int own = 1, *n; cudaMallocManaged(&n, 4); *n = DEPTH; work<<<1, 1>>>(DEPTH ? n : &own); }"#);
    let run = |flags| folder.trilane(&format!("run a.cu --target ptx --engine executor {flags}"));
    run("-DSHARED=49152 -DDEPTH=50").prints("1 0 1");
    run("-DSHARED=49153 -DDEPTH=50").fails(&["49153 bytes of static shared memory"]);
    run("-DSHARED=8 -DDEPTH=5000").fails(&["stack overflow", "a.cu:1"]);
    run("-DSHARED=8 -DDEPTH=0").fails(&["out of bounds", "a.cu:2"]);
    let text = folder.trilane("compile a.cu --target ptx -DSHARED=8 -DDEPTH=1").succeeds().stdout;
    for part in [".target sm_70", ".maxntid 64", ".minnctapersm 2"] {
        assert!(text.contains(part), "{text}");
    }
    Ok(())
}

fn an_array_of_another_type_is_refused(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write("a.cl", "kernel void copy(global int *to, global int *from, global float2 *pairs) { to[0] = from[get_work_dim()]; pairs[0] = pairs[1] * 2; }");
    let launch =
        |rest: &str| folder.trilane(&format!("launch a.cl --target interp --block 1,1,1 {rest}"));
    launch("-- uint32[1] int32[4] float32[2,2]:f.npy").succeeds();
    launch("-- int32[1] int32[3] f.npy").fails(&["a.cl:1"]);
    launch("-- int32[1] int64[4] f.npy").fails(&["argument 2", "int64", "int32"]);
    launch("-O0 -- int32[1] int32[4] float64[4]").fails(&["argument 3", "float64", "float32"]);
    let mut file = folder.read("f.npy");
    let at = file.windows(5).position(|it| it == b"False").unwrap();
    file[at..at + 5].copy_from_slice(b"True ");
    folder.write("turned.npy", file);
    launch("-- int32[1] int32[4] turned.npy").fails(&["turned.npy", "Fortran"]);
    launch("-- int32[1] int32[4] f.npy:f.npy").succeeds();
    launch("-- int32[1]:f.npy int32[4] f.npy").fails(&["f.npy", "both an input and an output"]);
    Ok(())
}

fn a_call_that_does_not_match_is_right(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write(
        "a.c",
        "int scale(); int main(void) { return scale(3, 1.5, 4) + scale(1, 2.0, 0, 9); }",
    );
    folder.write("b.c", "int scale(int n, double by, int more) { return n * by + more; }");
    for target in targets() {
        folder.trilane(&format!("run a.c b.c -w --fast --target {target}")).exits(10);
    }
    Ok(())
}

fn longjmp_keeps_live_values(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write("a.c", "#include <setjmp.h>\njmp_buf back; __attribute__((noinline)) void fall(int n) { if (n) fall(n - 1); longjmp(back, 0); }
int main(int n, char **w) { volatile int rounds = 0; int kept = n * 40; if (setjmp(back) == 1) rounds++; if (rounds < 3) fall(rounds); return kept + rounds; }");
    for target in targets().iter().filter(|&&it| it != "ptx") {
        folder.trilane(&format!("run a.c --fast --target {target}")).exits(43);
    }
    Ok(())
}
