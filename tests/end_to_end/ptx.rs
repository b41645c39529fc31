//! The PTX target: the executor's reports, a mock of the driver, `ptxas`, and a GPU if there is one.

use std::path::Path;
use std::process::Command;

use libtest_mimic::Trial;

use crate::kernels::{examples, expected, llvm_ptx};
use crate::support::{Folder, Skipped, Verdict, need_clang, need_x86, peer, project, trials};

const PROBE: &str = include_str!("ptx/probe.ll");
const REDUCE: &str = include_str!("ptx/reduce.ll");
const WHOLE: &str = include_str!("ptx/whole.ll");
const BUILDS: [&str; 3] = ["-O2", "-O0", "--regs 4"];

pub fn trials() -> Vec<Trial> {
    trials![
        kernels_share_memory_with_the_host,
        a_program_with_no_kernel_runs_as_one_thread,
        without_a_driver_the_executor_runs_and_says_so,
        mistakes_are_named,
        the_driver_is_called_as_its_manual_asks,
        accesses_name_their_space_and_are_joined,
        ptxas_accepts_what_we_emit,
        ptxas_needs_about_as_many_registers_as_for_llvm,
        a_gpu_agrees,
    ]
}

fn run(folder: &Folder, text: &str, flags: &str) -> crate::support::Finished {
    folder.write("a.ll", text);
    folder.trilane(&format!("run a.ll --target ptx --verify {flags}"))
}

fn kernels_share_memory_with_the_host(folder: &Folder) -> Verdict {
    need_x86()?;
    for build in BUILDS {
        run(folder, PROBE, &format!("--engine executor {build}")).exits(42);
        run(folder, REDUCE, &format!("--engine executor {build}")).succeeds();
    }
    for target in ["x86", "nyuzi", "interp"] {
        folder.trilane(&format!("run a.ll --target {target} --abi lp64 --verify")).succeeds();
    }
    Ok(())
}

fn a_program_with_no_kernel_runs_as_one_thread(folder: &Folder) -> Verdict {
    for build in BUILDS {
        run(folder, WHOLE, &format!("--engine executor {build} -- argument")).exits(59);
    }
    Ok(())
}

fn without_a_driver_the_executor_runs_and_says_so(folder: &Folder) -> Verdict {
    let summary = run(folder, WHOLE, "--cuda-driver ./absent.so").stderr;
    assert!(summary.contains("SIMT executor") && summary.contains("no CUDA driver"), "{summary}");
    run(folder, WHOLE, "--cuda-driver ./absent.so --engine gpu")
        .fails(&["cannot load the CUDA driver", "absent.so"]);
    Ok(())
}

fn mistakes_are_named(folder: &Folder) -> Verdict {
    need_x86()?;
    let release = "call void @anydsl_release(i32 0, ptr %out)";
    let racy = REDUCE.replace("  call void @llvm.nvvm.barrier0()\n", "");
    for (text, parts) in [
        (
            PROBE.replace("store i32 %sum", "store i64 0"),
            &["out of bounds", "thread [0, 0, 0]", "st.global"][..],
        ),
        (PROBE.replace("i32 6]", "i32 60]"), &["a block has from 1 to 1024 threads"]),
        (PROBE.replace(release, &format!("{release}\n{release}")), &["which is not allocated"]),
        (
            REDUCE.replace("@start(ptr @\"sum of terms\"", "@start(ptr @main"),
            &["not the address of a"],
        ),
        (
            REDUCE
                .replace("icmp ne i32 %half, 0", "icmp ugt i32 %half, %thread")
                .replace("%first =", "call void @llvm.nvvm.barrier0()\n%first ="),
            &["divergent barrier"],
        ),
        (racy.clone(), &["race at shared address", "with thread [", "shared"]),
        (
            WHOLE.replace("@strlen", "@absent"),
            &["a.ll:", "undefined symbol `absent` in device code"],
        ),
    ] {
        run(folder, &text, "--engine executor").fails(parts);
    }
    let allowed = run(folder, &racy, "--engine executor --allow-races");
    assert!(allowed.stderr.starts_with("ptx: 1 launch ran"), "{allowed:?}");
    run(folder, WHOLE, "--gpu sm_13").fails(&["sm_13", "sm_90"]);
    Ok(())
}

fn the_driver_is_called_as_its_manual_asks(folder: &Folder) -> Verdict {
    need_x86()?;
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-o", "libmock.so"]);
    folder.run(rustc.arg(project("tests/end_to_end/ptx/mock_driver.rs")), "").succeeds();
    let mock = "--cuda-driver ./libmock.so";
    assert_eq!(run(folder, PROBE, mock).exits(42).stderr, "ptx: 1 launch ran on the GPU (Mock)\n");
    run(folder, &PROBE.replace("store ptr %out,", "store ptr null,"), mock).fails(&[
        "cuCtxSynchronize failed: the mock saw a null pointer (CUDA_ERROR_ILLEGAL_ADDRESS)",
    ]);
    run(folder, WHOLE, mock).fails(&[
        "cuModuleLoadDataEx",
        "CUDA_ERROR_INVALID_PTX",
        "no probe in it",
    ]);
    Ok(())
}

fn accesses_name_their_space_and_are_joined(folder: &Folder) -> Verdict {
    let kernel = "define ptx_kernel void @copy(ptr %to, ptr %from) {
          %lanes = load <4 x float>, ptr %from, align ALIGN
          store <4 x float> %lanes, ptr %to, align ALIGN
          ret void
        }";
    for (align, kind, count) in
        [("16", "global.v4.", 2), ("8", "global.v2.", 4), ("4", "global.f32", 8)]
    {
        folder.write("a.ll", kernel.replace("ALIGN", align));
        let text = folder.trilane("compile a.ll --target ptx --gpu sm_90").succeeds().stdout;
        assert!(text.contains(".target sm_90") && text.matches(kind).count() == count, "{text}");
    }
    Ok(())
}

/// Assembles `file`, and gives the registers that its one kernel uses and whether it spills.
fn assemble(folder: &Folder, ptxas: &Path, file: &str) -> (u32, bool) {
    let report =
        folder.run(Command::new(ptxas).args(["-v", "-arch=sm_90", file]), "").succeeds().stderr;
    let registers = report.split_once("Used ").and_then(|it| it.1.split(' ').next()?.parse().ok());
    (registers.unwrap_or(0), !report.contains(" 0 bytes spill stores"))
}

fn ptxas_accepts_what_we_emit(folder: &Folder) -> Verdict {
    let ptxas = peer("PTXAS")?;
    let cases = ["byte_atomics", "aligned_dynamic_alloca", "odd_vectors"];
    let cases = cases
        .map(|name| std::fs::read_to_string(project(&format!("tests/cases/{name}.ll"))).unwrap());
    let texts = [PROBE, REDUCE, WHOLE].into_iter().chain(cases.iter().map(String::as_str));
    for (text, build) in texts.zip(BUILDS.iter().cycle()) {
        folder.write("a.ll", text);
        folder.trilane(&format!("compile a.ll --target ptx {build} -o a.ptx")).succeeds();
        assert!(assemble(folder, &ptxas, "a.ptx").0 > 0);
    }
    Ok(())
}

fn ptxas_needs_about_as_many_registers_as_for_llvm(folder: &Folder) -> Verdict {
    let ptxas = peer("PTXAS")?;
    for name in examples(folder)? {
        llvm_ptx(folder, &name)?;
        folder.trilane(&format!("compile {name} --target ptx --gpu sm_70 -o ours.ptx")).succeeds();
        let [(ours, spills), (theirs, _)] =
            ["ours.ptx", "llvm.ptx"].map(|it| assemble(folder, &ptxas, it));
        println!("{name}: {ours} registers, and {theirs} for llc");
        assert!(!spills, "{name} spills");
        assert!(10 * ours <= 11 * theirs, "{name} needs {ours} registers, against {theirs}");
    }
    Ok(())
}

/// Runs the file tests and the example kernels on a real GPU.
fn a_gpu_agrees(folder: &Folder) -> Verdict {
    let probe = run(folder, WHOLE, "--engine gpu");
    if ["cannot load the CUDA driver", "cuInit", "cuDeviceGet"]
        .iter()
        .any(|it| probe.stderr.contains(it))
    {
        return Err(Skipped("there is no GPU".to_owned()));
    }
    println!("{}", probe.exits(58).stderr);
    need_clang()?;
    run(folder, PROBE, "--engine gpu").exits(42);
    for path in project("tests/cases").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        if path.extension().is_some_and(|it| it == "ll" || it == "cu") {
            let line = format!(
                "run {} --target ptx --engine gpu --gpu sm_70 --stack-size 32768",
                folder.copy(&path)
            );
            folder
                .trilane(&line)
                .prints(&std::fs::read_to_string(path.with_extension("out")).unwrap());
        }
    }
    for name in examples(folder)? {
        let line = format!("run {name} --target ptx --engine gpu --gpu sm_70");
        folder.trilane(&line).prints(&expected(&name));
    }
    Ok(())
}
