//! Each kind of input and output, and the options.

use std::process::{Command, Stdio};

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, need_tool, need_x86, project, targets, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        every_nyuzi_output_runs_again,
        a_listing_reassembles,
        ir_links_with_assembly_and_archives,
        an_x86_object_runs_and_links_with_gcc,
        the_program_owns_the_exit_status,
        a_module_with_no_layout_adopts_that_of_the_link,
        statistics_describe_the_run_and_the_compilation,
        the_emergency_slot_is_counted,
        settings_override_the_configuration_file,
        text_from_windows_is_read,
        a_closed_pipe_ends_quietly,
        shells_get_completions,
        passes_are_chosen_and_timed,
    ]
}

/// Copies the example in, and gives what it prints.
fn example(folder: &Folder) -> String {
    folder.copy(&project("examples/mandelbrot.ll"));
    std::fs::read_to_string(project("examples/mandelbrot.out")).unwrap()
}

fn every_nyuzi_output_runs_again(folder: &Folder) -> Verdict {
    let expected = example(folder);
    for output in ["m.s", "m.o", "m.elf", "m.hex", "m"] {
        folder.trilane(&format!("compile mandelbrot.ll -o {output}")).prints("");
        folder.trilane(&format!("run {output}")).prints(&expected);
    }
    assert_eq!(folder.read("m"), folder.read("m.elf"));
    assert_eq!(folder.trilane("compile mandelbrot.ll").stdout.as_bytes(), folder.read("m.s"));
    assert_eq!(folder.trilane("compile m.elf --emit hex").stdout.as_bytes(), folder.read("m.hex"));
    Ok(())
}

fn a_listing_reassembles(folder: &Folder) -> Verdict {
    let expected = example(folder);
    folder.trilane("compile mandelbrot.ll -o m.o").succeeds();
    let listing = folder.trilane("disasm m.o").succeeds().stdout;
    assert!(listing.contains("main:") && listing.contains("mul_f v"), "{listing}");
    folder.write("listing.s", listing);
    folder.trilane("run listing.s --fast").prints(&expected);
    Ok(())
}

fn ir_links_with_assembly_and_archives(folder: &Folder) -> Verdict {
    folder.write("a.ll", "declare i32 @twice(i32)\ndefine i32 @main() {\n %r = call i32 @twice(i32 21)\n ret i32 %r\n}");
    folder.write("twice.s", ".globl twice\ntwice: add_i s0, s0, s0\n ret\n");
    folder.write("unused.s", ".globl main\nmain: b nowhere\n");
    folder.trilane("run a.ll twice.s").exits(42);
    let mut archive = b"!<arch>\n".to_vec();
    for name in ["unused", "twice"] {
        folder.trilane(&format!("compile {name}.s -o {name}.o")).succeeds();
        let mut member = folder.read(&format!("{name}.o"));
        let header = format!(
            "{:16}{:<12}{:<6}{:<6}{:<8}{:<10}`\n",
            format!("{name}.o/"),
            0,
            0,
            0,
            644,
            member.len()
        );
        member.resize(member.len().next_multiple_of(2), b'\n');
        archive.extend(header.bytes().chain(member));
    }
    folder.write("library.a", archive);
    folder.trilane("run library.a a.ll").exits(42);
    Ok(())
}

fn an_x86_object_runs_and_links_with_gcc(folder: &Folder) -> Verdict {
    need_x86()?;
    let name = folder.copy(&project("tests/cases/many_arguments.ll"));
    let expected = std::fs::read_to_string(project("tests/cases/many_arguments.out")).unwrap();
    folder.trilane(&format!("compile {name} --target x86 -o a.o")).succeeds();
    folder.trilane("run a.o --target x86").prints(&expected);
    need_tool("gcc")?;
    assert_eq!(folder.run(Command::new("gcc").arg("a.o"), "").succeeds().stderr, "");
    folder.run(&mut Command::new(folder.path("a.out")), "").prints(&expected);
    Ok(())
}

fn the_program_owns_the_exit_status(folder: &Folder) -> Verdict {
    folder.write("returns.ll", "define i32 @main() {\n ret i32 7\n}");
    folder.write(
        "exits.ll",
        "declare void @exit(i32)\ndefine i32 @main() {\n call void @exit(i32 9)\n unreachable\n}",
    );
    for target in targets() {
        let run = folder.trilane(&format!("run returns.ll --target {target}")).exits(7);
        assert!(run.stdout.is_empty() && run.stderr.starts_with(target), "{run:?}");
        folder.trilane(&format!("run exits.ll --target {target}")).exits(9);
    }
    Ok(())
}

fn a_module_with_no_layout_adopts_that_of_the_link(folder: &Folder) -> Verdict {
    folder.write("a.ll", "define i32 @main() {\n ret i32 ptrtoint (ptr getelementptr (ptr, ptr null, i32 1) to i32)\n}");
    folder.write("wide.ll", "target datalayout = \"e-p:64:64\"\n");
    folder.trilane("run a.ll").exits(4);
    folder.trilane("run a.ll wide.ll").exits(8);
    folder.trilane("run a.ll --target interp").exits(8);
    Ok(())
}

fn statistics_describe_the_run_and_the_compilation(folder: &Folder) -> Verdict {
    example(folder);
    let run = folder.trilane("run mandelbrot.ll --stats s.json").succeeds();
    let stats = folder.json("s.json");
    let count = |stats: &serde_json::Value, key: &str| stats[key].as_u64().unwrap();
    assert!(count(&stats, "cycles") > count(&stats, "instructions"));
    assert!(run.stderr.contains(&format!("{} cycles", stats["cycles"])), "{run:?}");
    folder.trilane("compile mandelbrot.ll -o m.o --stats roomy.json").succeeds();
    folder.trilane("compile mandelbrot.ll -o m.o --stats tight.json --regs 4").succeeds();
    let (roomy, tight) = (folder.json("roomy.json"), folder.json("tight.json"));
    assert_eq!(roomy["text_bytes"], stats["text_bytes"]);
    for key in ["spills", "reloads", "text_bytes"] {
        assert!(count(&roomy, key) < count(&tight, key), "{key}");
    }
    Ok(())
}

fn the_emergency_slot_is_counted(folder: &Folder) -> Verdict {
    let name = folder.copy(&project("tests/cases/big_frame_all_live.ll"));
    folder.trilane(&format!("compile {name} --regs 6 --verify -o out --stats s.json")).succeeds();
    let stats = folder.json("s.json");
    assert!(
        stats["emergency_slots"].as_u64() > Some(0) && stats["emergency_saves"].as_u64() > Some(0),
        "{stats}"
    );
    Ok(())
}

fn settings_override_the_configuration_file(folder: &Folder) -> Verdict {
    let expected = example(folder);
    folder.write("m.toml", "cores = 8\nthreads = 2\n");
    let run = folder.trilane("run mandelbrot.ll --config m.toml --set cores=2").prints(&expected);
    assert!(run.stderr.contains("4 of 4 threads busy"), "{run:?}");
    Ok(())
}

fn text_from_windows_is_read(folder: &Folder) -> Verdict {
    let expected = example(folder);
    for name in ["m.s", "m.hex"] {
        folder.trilane(&format!("compile mandelbrot.ll -o {name}")).succeeds();
    }
    for name in ["mandelbrot.ll", "m.s", "m.hex"] {
        let text = String::from_utf8(folder.read(name)).unwrap();
        let name = name.to_uppercase().replace(".S", ".s");
        folder.write(&name, format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n")));
        folder.trilane(&format!("run {name} --fast")).prints(&expected);
    }
    let assembly = String::from_utf8(folder.read("m.s")).unwrap();
    folder.write("old.s", format!("# a comment\r{}", assembly.replace('\n', "\r")));
    folder.trilane("run old.s --fast").prints(&expected);
    Ok(())
}

fn a_closed_pipe_ends_quietly(folder: &Folder) -> Verdict {
    example(folder);
    folder.trilane("compile mandelbrot.ll -o m.elf").succeeds();
    let runs = targets().iter().map(|target| format!("run mandelbrot.ll --target {target}"));
    let others = [
        "compile mandelbrot.ll",
        "disasm m.elf",
        "opt mandelbrot.ll --passes gvn",
        "compare mandelbrot.ll --target interp",
        "analyze activity mandelbrot.ll --function main",
        "fuzz --print",
        "config",
        "completions bash",
        "--help",
    ];
    for line in runs.chain(others.map(String::from)) {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = Command::new(env!("CARGO_BIN_EXE_trilane"));
        command.args(line.split(' ')).current_dir(folder.path(""));
        let ending = command.stdin(Stdio::null()).stdout(writer).output().unwrap();
        let errors = String::from_utf8_lossy(&ending.stderr);
        let is_loud = ["error", "panicked", "\x1b"].iter().any(|it| errors.contains(it));
        assert!(!is_loud, "{line}: {errors}");
    }
    Ok(())
}

fn shells_get_completions(folder: &Folder) -> Verdict {
    for shell in ["bash", "zsh", "fish"] {
        let script = folder.trilane(&format!("completions {shell}")).succeeds().stdout;
        assert!(script.contains("sweep") && script.contains("allocator"), "{shell}");
    }
    folder.trilane("--version").prints(&format!("trilane {}\n", env!("CARGO_PKG_VERSION")));
    Ok(())
}

fn passes_are_chosen_and_timed(folder: &Folder) -> Verdict {
    folder.write("f.ll", "define i32 @f(i32 %x) {\n %y = udiv i32 %x, 8\n ret i32 %y\n}");
    let timed = folder.trilane("compile f.ll -O0 --pass divide --time-passes").succeeds();
    assert!(timed.stdout.contains("shr s0, s0, 3"), "{}", timed.stdout);
    let runs = |pass: &str| {
        timed.stderr.lines().find_map(|line| line.strip_prefix(pass)?.split_whitespace().last())
    };
    assert_eq!(["divide", "allocate", "gvn"].map(runs), [Some("1"), Some("1"), None]);
    folder.trilane("compile f.ll --pass nothing").fails(&["unknown pass `nothing`", "gvn"]);
    Ok(())
}
