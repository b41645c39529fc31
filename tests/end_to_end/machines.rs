//! Machines that the user describes: lanes, units, instructions, and their costs.

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, need_clang, need_x86, project, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        code_for_a_slow_machine_beats_the_defaults,
        every_width_gives_the_same_output,
        latencies_go_down_to_one,
        another_machine_refuses_an_executable,
        an_image_checks_its_machine_at_start_up,
        sixteen_lanes_in_source_are_right_or_refused,
        units_keep_the_bits_of_the_library,
        an_instruction_is_used_where_called_and_where_computed,
        an_instruction_assembles_and_shows_in_traces,
        a_function_that_is_no_instruction_is_refused,
        a_checkpoint_keeps_its_code,
        a_sweep_builds_for_each_point,
        kernels_under_a_native_host_follow_the_machine,
        suggestions_gain_what_they_say,
        energy_and_area_follow_the_table,
        a_stream_nearly_fills_the_memory_bus,
        a_region_starts_warm,
        x86_is_swept_over_the_compilers_settings,
    ]
}

const UNITS: &str = "--set units.fma=true --set units.divide=true --set units.float_divide=true \
    --set units.sqrt=true --set units.double=true --set units.bytes=true --set units.unaligned=true";

/// Copies in one of `tests/machines`.
fn program(folder: &Folder, name: &str) -> String {
    folder.copy(&project(&format!("tests/machines/{name}")))
}

/// Copies in a benchmark's IR, and gives its output.
fn benchmark(folder: &Folder, name: &str) -> String {
    folder.copy(&project(&format!("tests/programs/{name}.ll")));
    std::fs::read_to_string(project(&format!("tests/programs/{name}.out"))).unwrap()
}

fn statistics(folder: &Folder, line: &str, expected: &str) -> serde_json::Value {
    folder.trilane(&format!("run --stats s.json {line}")).prints(expected);
    folder.json("s.json")
}

fn cycles(folder: &Folder, line: &str, expected: &str) -> u64 {
    statistics(folder, line, expected)["cycles"].as_u64().unwrap()
}

fn code_for_a_slow_machine_beats_the_defaults(folder: &Folder) -> Verdict {
    let slow = "--set latency.float=24 --set latency.multiply=20 --set l1d.latency=16";
    let expected = benchmark(folder, "fir");
    folder.trilane("compile fir.ll -o default.elf").succeeds();
    folder.trilane(&format!("compile fir.ll -o own.elf {slow}")).succeeds();
    let [default, own, direct] = ["default.elf", "own.elf", "fir.ll"]
        .map(|it| cycles(folder, &format!("{it} {slow}"), &expected));
    assert!(own < default && own == direct, "{default} {own} {direct}");
    Ok(())
}

fn every_width_gives_the_same_output(folder: &Folder) -> Verdict {
    for name in ["mask_vectors", "odd_vectors", "masked_buffer_end", "recurrence_with_exit"] {
        let file = folder.copy(&project(&format!("tests/cases/{name}.ll")));
        let expected =
            std::fs::read_to_string(project(&format!("tests/cases/{name}.out"))).unwrap();
        for lanes in [4, 8, 32] {
            for flags in
                ["--regs 6", "--fast --set jit=always -O0", &format!("--fast --regs 6 {UNITS}")]
            {
                let line = format!("run {file} --verify --set lanes={lanes} {flags}");
                let summary = folder.trilane(&line).prints(&expected).stderr;
                assert!(summary.contains("the RTL cannot have"), "{line}\n{summary}");
            }
        }
    }
    let expected = benchmark(folder, "stencil");
    let [narrow, wide] =
        [4, 32].map(|it| cycles(folder, &format!("stencil.ll --set lanes={it}"), &expected));
    assert!(wide < narrow, "{wide} {narrow}");
    Ok(())
}

fn latencies_go_down_to_one(folder: &Folder) -> Verdict {
    let expected = benchmark(folder, "sha256");
    let keys = ["latency.integer", "latency.multiply", "latency.float", "l1d.latency"];
    let quick = keys.map(|it| format!("--set {it}=1")).join(" ");
    let [default, plain, forwarded] = ["", &quick, &format!("{quick} --set forwarding=true")]
        .map(|it| cycles(folder, &format!("sha256.ll {it}"), &expected));
    assert!(forwarded <= plain && plain < default, "{default} {plain} {forwarded}");
    Ok(())
}

const DIVIDES: &str = "@n = global i32 84
    define i32 @main(i32 %count) {
      %n = load volatile i32, ptr @n
      %q = sdiv i32 7056, %n
      ret i32 %q
    }";

fn another_machine_refuses_an_executable(folder: &Folder) -> Verdict {
    folder.write("a.ll", DIVIDES);
    let machine = "--set lanes=8 --set units.divide=true";
    for name in ["a.elf", "a.hex", "a.o", "a.s"] {
        folder
            .trilane(&format!("compile a.ll -o {name} {machine} --set units.sqrt=true"))
            .succeeds();
        folder.trilane(&format!("run {name} {machine}")).exits(84);
        folder.trilane(&format!("run {name} --set units.divide=true")).fails(&["lanes=8"]);
        folder.trilane(&format!("run {name} --set lanes=8")).fails(&["units.divide"]);
    }
    folder.trilane("compile a.ll -o plain.elf --set latency.float=30").succeeds();
    folder.trilane(&format!("run plain.elf {UNITS}")).exits(84);
    folder.trilane("run plain.elf --set lanes=32").fails(&["lanes=16", "lanes=32"]);
    Ok(())
}

fn an_image_checks_its_machine_at_start_up(folder: &Folder) -> Verdict {
    folder.write("a.ll", DIVIDES);
    for (setting, named) in [("lanes=8", "lanes=8"), ("units.divide=true", "units.divide")] {
        folder.trilane(&format!("compile a.ll -o a.bin --set {setting}")).succeeds();
        // With a letter of the record changed, the loader passes it over, as hardware would.
        let mut bytes = folder.read("a.bin");
        let record = bytes.windows(12).position(|it| it == b"this program").unwrap();
        bytes[record] = b'T';
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        let word = |it: &[u8; 4]| format!("{:08x}\n", u32::from_be_bytes(*it));
        folder.write("a.hex", String::from_iter(bytes.as_chunks().0.iter().map(word)));
        let printed = folder.trilane("run a.hex --set extensions=false").stdout;
        assert!(printed.contains("needs a machine with") && printed.contains(named), "{printed}");
    }
    let fitting = folder.trilane("run a.hex --set extensions=false --set units.divide=true");
    assert!(!fitting.stdout.contains("needs"), "{}", fitting.stdout);
    Ok(())
}

fn sixteen_lanes_in_source_are_right_or_refused(folder: &Folder) -> Verdict {
    need_clang()?;
    let file = program(folder, "sixteen.c");
    let expected = folder.trilane(&format!("run {file} --fast")).succeeds().stdout;
    for lanes in [4, 8, 32] {
        folder.trilane(&format!("run {file} --fast --set lanes={lanes}")).prints(&expected);
        let line = format!("run {file} --fast --set lanes={lanes} -DASSEMBLY");
        folder.trilane(&line).fails(&["sixteen.c", "lanes"]);
    }
    Ok(())
}

fn units_keep_the_bits_of_the_library(folder: &Folder) -> Verdict {
    need_clang()?;
    let file = program(folder, "edges.c");
    let expected = folder.trilane(&format!("run {file} --fast")).succeeds().stdout;
    for flags in ["-O0", "--set lanes=8", "--set jit=always --no-vectorize"] {
        folder.trilane(&format!("run {file} --fast {UNITS} {flags}")).prints(&expected);
    }
    let timed = statistics(folder, &format!("{file} {UNITS}"), &expected);
    for unit in ["fma", "divide", "float_divide", "sqrt", "double", "bytes", "unaligned"] {
        assert!(timed["operations"][unit].as_u64() > Some(0), "{unit} was not used");
    }
    for slower in ["latency.divide=60", "interval.double=30"] {
        let slow = cycles(folder, &format!("{file} {UNITS} --set {slower}"), &expected);
        assert!(timed["cycles"].as_u64() < Some(slow), "{slower}");
    }
    Ok(())
}

fn an_instruction_is_used_where_called_and_where_computed(folder: &Folder) -> Verdict {
    need_clang()?;
    let files = ["app.c", "ops.c"].map(|it| program(folder, it)).join(" ");
    let expected = folder.trilane(&format!("run {files} --target interp")).succeeds().stdout;
    let plain = cycles(folder, &files, &expected);
    // The first is called 500 times and written out as often; the last two are never called.
    for (name, uses) in [("churn", 1000), ("crc", 500), ("sbox", 500), ("clamp", 500), ("mad", 1)] {
        let line = format!("{files} --instruction ops.c:{name}:latency=3");
        let with = statistics(folder, &line, &expected);
        assert!(with["operations"][name].as_u64() >= Some(uses), "{}", with["operations"]);
        assert!(with["cycles"].as_u64() < Some(plain), "{name}");
        folder.trilane(&format!("run {line} --fast --set lanes=8 -O0")).prints(&expected);
    }
    // A machine file's paths are relative to it, and its functions need no linking.
    std::fs::create_dir(folder.path("machine")).unwrap();
    let tables =
        ["churn", "crc", "sbox"].map(|it| format!("[instructions.{it}]\nfile = '../ops.c'\n"));
    folder.write("machine/m.toml", tables.concat());
    for flags in ["", "--set instructions.crc.enabled=false", "--target interp"] {
        folder.trilane(&format!("run app.c --config machine/m.toml {flags}")).prints(&expected);
    }
    Ok(())
}

const TWICE_PLUS: &str = "[instructions.twice_plus]
    latency = 2
    ir = '''define i32 @f(i32 %a, i32 %b) {
      %1 = shl i32 %a, 1
      %2 = add i32 %1, %b
      ret i32 %2
    }'''";

fn an_instruction_assembles_and_shows_in_traces(folder: &Folder) -> Verdict {
    folder.write("m.toml", TWICE_PLUS);
    folder.write(
        "a.s",
        ".globl main\nmain: move v0, 5\nmove v1, 1\nmove s1, 2\ntwice_plus v2, v0, v1
        twice_plus_mask v2, s1, v2, v2\ngetlane s0, v2, 1\ntwice_plus s0, s0, s1\nret\n",
    );
    folder.trilane("run a.s").fails(&["a.s:5", "twice_plus"]);
    folder.trilane("compile a.s -o a.elf --config m.toml").succeeds();
    for flags in ["--annotate seen", "--fast --trace seen", "--konata seen"] {
        folder.trilane(&format!("run a.elf --config m.toml {flags}")).exits(68);
        let seen = String::from_utf8(folder.read("seen")).unwrap();
        assert!(seen.contains("twice_plus_mask v2, s1, v2, v2"), "{flags}\n{seen}");
    }
    assert!(folder.trilane("disasm a.elf").succeeds().stdout.contains("twice_plus s0, s0, s1"));
    folder.trilane("run a.elf").fails(&["twice_plus", "--instruction"]);
    folder.write("m.toml", TWICE_PLUS.replace("add", "xor"));
    folder.trilane("run a.elf --config m.toml").fails(&["computes something else"]);
    Ok(())
}

fn a_function_that_is_no_instruction_is_refused(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write("a.ll", DIVIDES);
    for (source, reason) in [
        ("int g; int f(int x) { return x + g; }", "not pure"),
        ("int g; int f(int x) { return g = x; }", "not pure"),
        ("int puts(const char *); int f(int x) { return puts(\"\") + x; }", "puts"),
        ("int f(int a, int b) { while (b) { int t = a % b; a = b; b = t; } return a; }", "loop"),
        ("long long f(long long x) { return x + 1; }", "i64"),
        ("int f(int a, int b, int c, int d) { return a + b + c + d; }", "4 parameters"),
        ("int other(int x) { return x; }", "no such function"),
    ] {
        folder.write("f.c", source);
        folder.trilane("run a.ll --instruction f.c:f").fails(&["f.c", "`f`", reason]);
    }
    folder.trilane("run a.ll --instruction f.c:other:name=add_i").fails(&["add_i", "mnemonic"]);
    folder.trilane("run a.ll --instruction f.c:other:latency=0").fails(&["from 1 to"]);
    Ok(())
}

fn a_checkpoint_keeps_its_code(folder: &Folder) -> Verdict {
    let expected = benchmark(folder, "fir");
    for machine in ["", "--set lanes=32 --set units.unaligned=true --set latency.multiply=20"] {
        let save = format!("run fir.ll --fast --max-instructions 3000 --checkpoint c {machine}");
        let before = folder.trilane(&save).succeeds().stdout;
        let rest = expected.strip_prefix(&before).unwrap();
        let [quick, slow] = [2, 30]
            .map(|it| cycles(folder, &format!("fir.ll --restore c --set l1d.latency={it}"), rest));
        assert!(quick < slow, "{quick} {slow}");
    }
    folder.trilane("run fir.ll --restore c --set lanes=8").fails(&["lanes"]);
    Ok(())
}

fn a_sweep_builds_for_each_point(folder: &Folder) -> Verdict {
    let expected = benchmark(folder, "fir");
    folder.trilane("compile fir.ll -o fir.elf").succeeds();
    for (flags, file) in [("", "fir.ll"), ("--one-binary", "fir.elf")] {
        folder.trilane(&format!("sweep fir.ll --vary l1d.latency=6,30 {flags}")).succeeds();
        let alone = cycles(folder, &format!("{file} --set l1d.latency=30"), &expected);
        let table = String::from_utf8(folder.read("sweep/results.csv")).unwrap();
        assert!(table.contains(&format!(",{alone},")), "{alone}\n{table}");
    }
    folder.trilane("sweep fir.ll --vary lanes=4,16").succeeds();
    let plot = String::from_utf8(folder.read("sweep/area.svg")).unwrap();
    assert!(plot.contains("estimate") && plot.contains("RTL"), "{plot}");
    Ok(())
}

fn kernels_under_a_native_host_follow_the_machine(folder: &Folder) -> Verdict {
    need_clang()?;
    need_x86()?;
    folder.copy(&project("examples/kernels/example.h"));
    for name in ["row_sums", "scan"] {
        let file = folder.copy(&project(&format!("examples/kernels/{name}.cu")));
        let path = project(&format!("examples/kernels/{name}.out"));
        for lanes in [4, 32] {
            let line = format!("run {file} --fast --set lanes={lanes} {UNITS}");
            folder.trilane(&line).prints(&std::fs::read_to_string(&path).unwrap());
        }
    }
    Ok(())
}

fn suggestions_gain_what_they_say(folder: &Folder) -> Verdict {
    need_clang()?;
    let expected = benchmark(folder, "sha256");
    folder.trilane("suggest sha256.ll --count 2 -o fused.c --stats found.json").succeeds();
    let (found, text) = (folder.json("found.json"), folder.read("fused.c"));
    let flags = Vec::from_iter(
        str::from_utf8(&text).unwrap().lines().filter_map(|it| it.strip_prefix("// --instruction")),
    );
    assert_eq!(flags.len(), 2);
    for (flag, said) in flags.iter().zip(found["instructions"].as_array().unwrap()) {
        let measured = cycles(folder, &format!("sha256.ll --instruction {flag}"), &expected);
        assert_eq!(measured, said["cycles"]);
        assert!(Some(measured) < found["cycles"].as_u64());
    }
    Ok(())
}

fn energy_and_area_follow_the_table(folder: &Folder) -> Verdict {
    let expected = benchmark(folder, "fir");
    let run = |flags: &str| statistics(folder, &format!("fir.ll {flags}"), &expected);
    let part = |all: &serde_json::Value, name: &str, key: &str| {
        all["components"][name][key].as_f64().unwrap()
    };
    let (default, large, wide) = (run(""), run("--set l2.sets=2048"), run("--set lanes=32"));
    for key in ["energy_joules", "area_mm2"] {
        let parts = default["components"].as_object().unwrap().keys();
        let sum: f64 = parts.map(|it| part(&default, it, key)).sum();
        assert!((sum / default[key].as_f64().unwrap() - 1.0).abs() < 1e-9, "{key}");
        assert!(part(&large, "l2", key) > part(&default, "l2", key), "{key}");
    }
    assert_eq!(part(&wide, "float", "area_mm2"), 2.0 * part(&default, "float", "area_mm2"));
    assert!(default["estimates"].as_str().unwrap().contains("comparing machines"));
    assert!(run("--fast")["energy_joules"].is_null());

    let table = folder.trilane("config --show-costs").succeeds().stdout;
    folder.write("costs.toml", table.replace("area_mm2 = 0.14", "area_mm2 = 3"));
    assert_eq!(part(&run("--costs costs.toml"), "control", "area_mm2"), 3.0);
    folder.write("costs.toml", table.replace("area_mm2 = 0.14", "area_mm2 = 'x'"));
    folder.trilane("run fir.ll --costs costs.toml").fails(&["costs.toml"]);

    folder.write("m.toml", TWICE_PLUS);
    let own = |flags| part(&run(flags), "instructions.twice_plus", "area_mm2");
    // An adder in each lane; a shift by a constant is only wires.
    assert_eq!(own("--config m.toml"), 16.0 * 0.000137);
    assert_eq!(own("--config m.toml --set instructions.twice_plus.area_mm2=0.5"), 8.0);
    Ok(())
}

fn a_stream_nearly_fills_the_memory_bus(folder: &Folder) -> Verdict {
    need_clang()?;
    let file = folder.copy(&project("examples/nyuzi/stream.c"));
    let stats = statistics(folder, &format!("{file} --config ddr4 --set l2.sets=256"), "7\n");
    let dot = &stats["regions"][2];
    assert!(dot["name"] == "dot" && dot["counters"]["bandwidth_use"].as_f64() > Some(0.8), "{dot}");
    Ok(())
}

fn a_region_starts_warm(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write(
        "a.c",
        "#include <nyuzi.h>
        volatile int table[8000];
        __attribute__((noinline)) void walk(void) { for (int i = 0; i < 8000; i += 16) table[i]; }
        __attribute__((noinline)) void again(void) { nyuzi_region_begin(); walk(); nyuzi_region_end(); }
        int main(void) { walk(); again(); }",
    );
    let misses = |flags: &str| {
        statistics(folder, &format!("a.c {flags}"), "")["counters"]["l2_load_misses"]
            .as_u64()
            .unwrap()
    };
    assert!(misses("--region") == 0 && misses("--region=cold") >= 500);
    for engine in ["always", "never"] {
        let flags = format!("--fast-forward again --set jit={engine}");
        assert!(misses(&flags) < 10 && misses(&format!("{flags} --cold")) >= 500, "{engine}");
    }
    Ok(())
}

fn x86_is_swept_over_the_compilers_settings(folder: &Folder) -> Verdict {
    need_x86()?;
    let file = folder.copy(&project("examples/mandelbrot.ll"));
    folder
        .trilane(&format!("sweep {file} --target x86 --vary O=0,2 --vary regs=8,14 --seeds 2"))
        .succeeds();
    let point = &folder.json("sweep/results.json")["points"][3];
    assert!(
        point["runs"][1].as_f64() > Some(0.0) && point["speedup_interval"].is_array(),
        "{point}"
    );
    assert!(folder.read("sweep/results.csv").starts_with(b"program,O,regs,seconds,speedup,"));
    folder
        .trilane(&format!("sweep {file} --target x86 --vary cores=1,2"))
        .fails(&["`cores`", "x86"]);
    Ok(())
}
