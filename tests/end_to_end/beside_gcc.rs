//! x86 objects in one program with gcc's.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{Finished, Folder, Verdict, need_clang, need_tool, need_x86, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        symbols_mean_the_same_to_both,
        exceptions_pass_through_both,
        registers_saved_on_one_path_are_unwound,
        long_double_has_80_bits,
        a_smashed_stack_is_noticed,
        frames_and_lines_are_described,
        what_we_cannot_do_is_named,
        bitcode_goes_through_clang
    ]
}

fn need_all() -> Verdict {
    need_clang().and(need_x86()).and(need_tool("g++"))
}

fn shell(folder: &Folder, line: &str) -> Finished {
    folder.run(Command::new("sh").args(["-c", line]), "")
}

fn symbols_mean_the_same_to_both(folder: &Folder) -> Verdict {
    need_all()?;
    folder.write("ours.c", r#"
__thread int own = 3; extern __thread int theirs; int tentative;
__attribute__((visibility("hidden"), noinline)) int secret(void) { return 40; }
__attribute__((weak)) int chosen(void) { return 1; }
__attribute__((section("rows"), used)) static int row = 5;
extern int __start_rows[], __stop_rows[];
__attribute__((aligned(512))) int sum(void) { return own + theirs + tentative + secret() + chosen() + (__stop_rows - __start_rows) * *__start_rows; }"#);
    folder.write("main.c", r#"#include <stdio.h>
extern __thread int own; __thread int theirs = 200; int tentative, sum(void);
int secret(void) __attribute__((weak)); int chosen(void) { return 1000; }
int main(void) { own *= 2; tentative = 10; printf("%d %d %d", sum(), !secret, (int)((unsigned long)sum % 512)); }"#);
    folder.trilane("compile ours.c --target x86 -fcommon -fPIC -o ours.o").succeeds();
    shell(folder, "gcc -fcommon main.c ours.o && ./a.out").prints("1261 0 0");
    shell(
        folder,
        "gcc -shared ours.o -o libours.so && gcc -fcommon -fPIC main.c ./libours.so && ./a.out",
    )
    .prints("1261 1 0");
    Ok(())
}

fn exceptions_pass_through_both(folder: &Folder) -> Verdict {
    need_all()?;
    let common = "#include <cstdio>\n#include <stdexcept>\nvoid risk(int); long guarded(long, long);\ninline int &calls() { static int count; return count; }\n";
    folder.write("ours.cpp", format!("{common}{}", r#"
struct Note { long value; ~Note() { printf("%ld ", value); } };
long guarded(long a, long b) {
    long c = a * b, d = a - b, e = c ^ d, f = c + 9, g = d * 3, h = e - a;
    calls()++;
    try { Note note{c}; risk(a); c++; risk(b); } catch (const std::range_error &) { return c + d + e + f + g + h; }
    return 0;
}"#));
    folder.write("main.cpp", format!("{common}{}", r#"
void risk(int n) { if (n == 2) throw std::range_error("two"); if (n == 3) throw n; }
int main() { printf("%ld ", guarded(7, 2)); try { guarded(3, 4); } catch (int n) { printf("%d %d", n, calls()); } }"#));
    for flags in ["-O0", "-O2", "--regs 6"] {
        folder
            .trilane(&format!("compile ours.cpp --target x86 --verify {flags} -o ours.o"))
            .succeeds();
        shell(folder, "g++ main.cpp ours.o && ./a.out").prints("14 73 12 3 2");
        folder
            .trilane(&format!("run ours.cpp main.cpp --target x86 --verify {flags}"))
            .prints("14 73 12 3 2");
    }
    Ok(())
}

fn registers_saved_on_one_path_are_unwound(folder: &Folder) -> Verdict {
    need_all()?;
    folder.write(
        "ours.c",
        r#"long risk(long);
long through(long a, long b) {
    if (__builtin_expect(a == 1, 0)) return risk(risk(risk(b) + a) * b) + a * b;
    if (__builtin_expect(a == 2, 0)) return risk(b) + 1;
    return a;
}"#,
    );
    folder.write("main.cpp", r#"#include <cstdio>
#include <initializer_list>
extern "C" long risk(long n) { if (n > 9) throw n; return n; }
extern "C" long through(long, long);
int main(int n, char **) {
    long a = through(3 * n, 0), b = through(4 * n, 0), c = through(5 * n, 0), d = through(6 * n, 0);
    for (long path : {1, 2}) try { through(path, 5 * path); } catch (long it) { printf("%ld %ld%ld%ld%ld ", it, a, b, c, d); }
}"#);
    folder.trilane("compile ours.c --target x86 --verify -o ours.s").succeeds();
    folder.trilane("compile ours.c --target x86 -o ours.o").succeeds();
    assert!(shell(folder, "cat ours.s").stdout.contains(".cfi_restore "));
    for ours in ["ours.s", "ours.o"] {
        shell(folder, &format!("g++ -O2 main.cpp {ours} && ./a.out")).prints("30 3456 10 3456 ");
    }
    Ok(())
}

fn long_double_has_80_bits(folder: &Folder) -> Verdict {
    need_all()?;
    folder.write("a.c", r#"#include <math.h>
#include <stdio.h>
__attribute__((noinline)) long double mix(int n, long double x, double y) { return n < x ? x / 3 - y : sqrtl(x); }
int main(int n, char **words) { printf("%.20Lf %.20Lf %llu", mix(n, 4, 1), mix(n + 2, 2, 0), (unsigned long long)(0x1p63L + n)); }"#);
    let expected = shell(folder, "gcc a.c -lm && ./a.out").succeeds().stdout;
    for level in ["-O0", "-O2"] {
        folder.trilane(&format!("run a.c --target x86 --verify {level}")).prints(&expected);
    }
    Ok(())
}

fn a_smashed_stack_is_noticed(folder: &Folder) -> Verdict {
    need_all()?;
    folder.write("a.c", "int main(int n, char **w) { char few[8]; volatile char *volatile at = few; for (int i = 0; i < 24 * n; i++) at[i] = 1; }");
    for target in ["x86", "nyuzi"] {
        let run = folder.trilane(&format!("run a.c -fstack-protector-strong --target {target}"));
        assert!(
            run.status != Some(0)
                && ["stack smashing", "stack overflowed"].iter().any(|it| run.stderr.contains(it)),
            "{run:?}"
        );
    }
    Ok(())
}

fn frames_and_lines_are_described(folder: &Folder) -> Verdict {
    need_all().and(need_tool("addr2line"))?;
    folder.write(
        "ours.c",
        r#"#include <execinfo.h>
int depth(int n) {
    void *frames[32]; volatile char pad[n + 100]; pad[0] = 0;
    return (n ? depth(n - 1) : backtrace(frames, 32)) + pad[0];
}
void *caller(void) { return __builtin_return_address(0); }"#,
    );
    folder.write("main.c", "#include <stdio.h>\nint depth(int); char *caller(void);\nint main(void) { printf(\"%d %d\", depth(5) - depth(0), (unsigned long)(caller() - (char *)main) < 99); }");
    folder.trilane("compile ours.c --target x86 -o ours.o").succeeds();
    shell(folder, "gcc main.c ours.o && ./a.out").prints("5 1");
    let line = shell(folder, "addr2line -e a.out $(nm a.out | awk '/T caller/ { print $1 }')")
        .succeeds()
        .stdout;
    assert!(line.trim().ends_with("ours.c:6"), "{line}");
    Ok(())
}

fn what_we_cannot_do_is_named(folder: &Folder) -> Verdict {
    for (text, name) in [
        ("define x86_regcallcc i32 @f(i32 %a) { ret i32 %a }", "x86_regcallcc"),
        ("define void @f() prefix i32 1 { ret void }", "prefix"),
        (
            "define void @f() \"patchable-function-entry\"=\"2\" { ret void }",
            "patchable-function-entry",
        ),
        (
            "define i32 @f(ptr addrspace(257) %p) {\n%v = load i32, ptr addrspace(257) %p\nret i32 %v }",
            "segment",
        ),
        (
            "declare void @g()\ndefine void @f() {\ncall void @g() [ \"kcfi\"(i32 1) ]\nret void }",
            "kcfi",
        ),
    ] {
        folder.write("a.ll", text);
        folder.trilane("compile a.ll --target x86 -o a.o").fails(&["a.ll:", name]);
    }
    Ok(())
}

fn bitcode_goes_through_clang(folder: &Folder) -> Verdict {
    need_tool("clang-19")?;
    folder.write("a.c", "int main(int n, char **w) { return n + sizeof w; }");
    for (triple, status) in [("x86_64-linux-gnu", 9), ("sparcel-none-elf", 5)] {
        shell(folder, &format!("clang-19 --target={triple} -c -emit-llvm a.c")).succeeds();
        folder.trilane("run a.bc --fast --clang clang-19").exits(status);
    }
    Ok(())
}
