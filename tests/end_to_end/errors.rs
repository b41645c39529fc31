//! Bad input gets an error that names it, and leaves no file behind.

use std::process::Command;

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, need_tool, need_x86, project, targets, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        bad_files_are_named_with_their_place,
        every_truncation_of_a_file_is_an_error,
        an_unknown_symbol_is_named_at_its_use,
        beginners_are_told_what_to_do,
        bad_settings_are_named,
        files_that_do_not_go_together_are_refused,
        absurd_sizes_are_refused,
        outputs_never_replace_inputs,
        a_failure_keeps_the_old_output,
        a_runaway_program_stops_at_its_limit,
        a_fault_names_its_function,
        a_host_without_avx2_is_told_so,
    ]
}

const MAIN: &str = "define i32 @main() {\n  ret i32 0\n}\n";

fn bad_files_are_named_with_their_place(folder: &Folder) -> Verdict {
    let ill_typed = "define i32 @main() {\n  %a = add i64 1, 2\n  ret i32 %a\n}\n";
    let cases: [(&str, &[u8], &[&str]); 10] = [
        ("empty.ll", b"", &["empty.ll:1:1", "empty"]),
        ("empty.elf", b"", &["empty.elf", "empty"]),
        ("cut.ll", &MAIN.as_bytes()[..28], &["cut.ll:"]),
        ("typed.ll", ill_typed.as_bytes(), &["typed.ll:3:11", "`i32`", "`i64`", "ret i32 %a"]),
        ("latin.ll", b"; caf\xe9\n@x = global i8 \xe9", &["latin.ll:2:16"]),
        ("code.bc", b"BC\xc0\xde\x35\x14", &["code.bc", "clang"]),
        ("cut.elf", b"\x7fELF\x01\x01\x01", &["cut.elf"]),
        ("text.o", b"hello", &["text.o", "not an ELF file"]),
        ("bad.s", b"nop\n  jump s1\n", &["bad.s:2:3", "`jump`"]),
        ("bad.hex", b"00000000\n0000zz00\n", &["bad.hex:2:"]),
    ];
    for (name, contents, parts) in cases {
        folder.write(name, contents);
        folder.trilane(&format!("run {name} --stats s.json")).fails(parts);
        folder.trilane(&format!("compile {name} -o out --stats s.json")).fails(parts);
        assert_eq!(folder.names(), [name]);
        std::fs::remove_file(folder.path(name)).unwrap();
    }
    folder.trilane("run absent.ll").fails(&["absent.ll"]);
    folder.trilane("disasm absent.elf").fails(&["absent.elf"]);
    Ok(())
}

fn beginners_are_told_what_to_do(folder: &Folder) -> Verdict {
    for (name, text, advice) in [
        ("a.ll", "define i32 @mian() {\n ret i32 0\n}", "is `mian` misspelt?"),
        ("a.ll", "define void @f() {\n ret void\n}", "such as `define i32 @main()"),
        ("a.s", "main:\n ret", "add `.globl main`"),
        ("a.ll", "define i32 @main() {\n %x = add i32 1, 2\n}", "end it with `ret` or `br`"),
        (
            "a.s",
            ".globl main\nmain: mov s0, 0",
            "a.s:2:7: unknown instruction `mov`; did you mean `move`?",
        ),
    ] {
        folder.write(name, text);
        folder.trilane(&format!("run {name}")).fails(&[advice]);
    }
    Ok(())
}

fn every_truncation_of_a_file_is_an_error(folder: &Folder) -> Verdict {
    let name = folder.copy(&project("examples/mandelbrot.ll"));
    folder.trilane(&format!("compile {name} -o whole.o")).succeeds();
    for (whole, cut) in [(&*name, "cut.ll"), ("whole.o", "cut.o")] {
        let bytes = folder.read(whole);
        for length in (1..bytes.len() - 2).step_by(bytes.len() / 20) {
            folder.write(cut, &bytes[..length]);
            folder.trilane(&format!("run {cut}")).fails(&[cut]);
        }
    }
    Ok(())
}

fn an_unknown_symbol_is_named_at_its_use(folder: &Folder) -> Verdict {
    folder.write(
        "a.ll",
        "declare i32 @absent()\ndefine i32 @main() {\n  %a = call i32 @absent()\n  ret i32 %a\n}",
    );
    for target in targets() {
        folder.trilane(&format!("run a.ll --target {target}")).fails(&["a.ll:3:3", "absent"]);
    }
    folder.trilane("compile a.ll -o a.elf").fails(&["a.ll:3:3", "`absent`"]);
    folder.write("b.ll", "define void @helper() {\n  ret void\n}");
    folder.trilane("run b.ll").fails(&["b.ll", "`main`"]);
    assert_eq!(folder.names(), ["a.ll", "b.ll"]);
    Ok(())
}

fn bad_settings_are_named(folder: &Folder) -> Verdict {
    folder.write("a.ll", MAIN);
    folder.write("m.toml", "cores = 2\ncolour = 1\n");
    for (flags, parts) in [
        ("--set core=4", &["`core`", "cores"][..]),
        ("--set cores=many", &["cores", "many"]),
        ("--set cores=0", &["cores"]),
        ("--config m.toml", &["m.toml", "colour"]),
        ("--config absent.toml", &["absent.toml"]),
        ("--target arm", &["arm", "nyuzi"]),
        ("--allocator gredy", &["`gredy`", "linear"]),
        ("--regs 0", &["regist"]),
        ("--stats nowhere/s.json", &["nowhere/s.json"]),
    ] {
        folder.trilane(&format!("run a.ll {flags}")).fails(parts);
    }
    Ok(())
}

fn files_that_do_not_go_together_are_refused(folder: &Folder) -> Verdict {
    folder.write("narrow.ll", format!("target datalayout = \"e-p:32:32\"\n{MAIN}"));
    folder.write("wide.ll", "target datalayout = \"e-p:64:64\"\n@x = global i32 0\n");
    folder.write("again.ll", MAIN);
    folder.trilane("run narrow.ll wide.ll").fails(&["wide.ll", "64-bit pointers"]);
    folder.trilane("run narrow.ll again.ll").fails(&["again.ll:1:", "`main`", "narrow.ll:2:"]);
    for target in ["x86", "ptx"] {
        folder
            .trilane(&format!("compile narrow.ll --target {target}"))
            .fails(&["narrow.ll", "64-bit"]);
    }
    folder.trilane("compile again.ll -o a.elf").succeeds();
    folder.trilane("run a.elf wide.ll").fails(&["a.elf", "cannot be linked"]);
    folder.trilane("run a.elf --target interp").fails(&["a.elf", "nyuzi"]);
    folder.trilane("compile again.ll --target ptx --emit hex").fails(&["--emit asm"]);
    folder.trilane("compile again.ll --emit obj").fails(&["-o"]);
    Ok(())
}

fn absurd_sizes_are_refused(folder: &Folder) -> Verdict {
    let deep = format!("global {}i8{} undef", "[1 x ".repeat(100_000), "]".repeat(100_000));
    for (variable, cause) in [
        ("global [4294967295 x i8] zeroinitializer", "at most"),
        ("constant [2000000000 x i8] zeroinitializer", "at most"),
        ("global [2000000000 x i8] zeroinitializer", "a hex image holds"),
        ("global i8388607 0", "4096 bits"),
        (&deep, "256 deep"),
    ] {
        let main = "define i8 @main() {\n %a = load volatile i8, ptr @x\n ret i8 %a\n}";
        folder.write("a.ll", format!("@x = {variable}\n{main}"));
        let run = folder.trilane("compile a.ll -o a.hex").fails(&[cause]);
        assert!(run.stderr.len() < 1000, "a long line is cut short");
    }
    assert_eq!(folder.names(), ["a.ll"]);
    Ok(())
}

fn outputs_never_replace_inputs(folder: &Folder) -> Verdict {
    folder.write("a.ll", MAIN);
    folder.trilane("compile a.ll -o ./a.ll").fails(&["a.ll", "both"]);
    folder.trilane("run a.ll --stats a.ll").fails(&["a.ll", "both"]);
    folder.trilane("compile a.ll -o out --stats out").fails(&["same file"]);
    assert_eq!((folder.read("a.ll"), folder.names().len()), (MAIN.into(), 1));
    Ok(())
}

fn a_failure_keeps_the_old_output(folder: &Folder) -> Verdict {
    folder.write("a.ll", "define");
    folder.write("out", "old");
    folder.trilane("compile a.ll -o out").fails(&["a.ll:1:"]);
    assert_eq!(folder.read("out"), b"old");
    Ok(())
}

fn a_runaway_program_stops_at_its_limit(folder: &Folder) -> Verdict {
    folder.write("a.ll", "define i32 @main() {\n  br label %l\nl:\n  br label %l\n}");
    for flags in ["", "--fast", "--target interp", "--target ptx"] {
        folder.trilane(&format!("run a.ll --max-instructions 5000 {flags}")).fails(&["limit"]);
    }
    Ok(())
}

fn a_fault_names_its_function(folder: &Folder) -> Verdict {
    let program = "define void @careless(ptr %p) noinline {
          store volatile i32 1, ptr %p
          ret void
        }
        define i32 @main() {
          call void @careless(ptr inttoptr (i32 1879048192 to ptr))
          ret i32 0
        }";
    folder.write("a.ll", program);
    for target in targets() {
        folder.trilane(&format!("run a.ll --target {target}")).fails(&["careless", "70000000"]);
    }
    Ok(())
}

fn a_host_without_avx2_is_told_so(folder: &Folder) -> Verdict {
    need_x86()?;
    let qemu = || Command::new("qemu-x86_64");
    need_tool("qemu-x86_64")?;
    let name = folder.copy(&project("examples/mandelbrot.ll"));
    let on_old_host = |flag| {
        let trilane = env!("CARGO_BIN_EXE_trilane");
        folder.run(qemu().args(["-cpu", "Nehalem", trilane, "run", &name, flag]), "")
    };
    on_old_host("--target=x86").fails(&["needs a processor with AVX2"]);
    on_old_host("--fast")
        .prints(&std::fs::read_to_string(project("examples/mandelbrot.out")).unwrap());
    Ok(())
}
