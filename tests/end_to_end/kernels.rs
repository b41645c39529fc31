//! GPU kernels on every target: the examples, `trilane launch`, and the vectoriser.

use std::process::Command;

use libtest_mimic::Trial;
use trilane_codegen::Architecture;
use trilane_codegen::kernel::{Processor, lower};
use trilane_runtime::interp;

use crate::support::{Folder, Skipped, Verdict, need_clang, need_x86, project, targets, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        the_examples_agree_everywhere,
        the_executor_runs_what_llvm_makes_of_them,
        a_lone_kernel_runs_on_npy_arrays,
        a_wrong_launch_is_named,
        remarks_say_why_a_kernel_stays_scalar,
        lowered_kernels_do_what_the_originals_do,
    ]
}

/// Copies the example kernels in, and gives their names.
pub fn examples(folder: &Folder) -> Result<Vec<String>, Skipped> {
    need_clang()?;
    need_x86()?;
    let files = project("examples/kernels").read_dir().unwrap();
    let mut names: Vec<_> = files.map(|entry| folder.copy(&entry.unwrap().path())).collect();
    names.retain(|name| name.ends_with(".cu"));
    names.sort();
    assert!(names.len() >= 8);
    Ok(names)
}

pub fn expected(name: &str) -> String {
    std::fs::read_to_string(project("examples/kernels").join(name).with_extension("out")).unwrap()
}

/// Writes `llvm.ptx`, which `llc -O2` makes of an example's kernels.
pub fn llvm_ptx(folder: &Folder, name: &str) -> Verdict {
    for tool in ["clang-19", "llc-19"] {
        Command::new(tool)
            .arg("--version")
            .output()
            .map_err(|_| Skipped(format!("there is no {tool}")))?;
    }
    let flags = "--cuda-device-only --cuda-gpu-arch=sm_70 --cuda-feature=+ptx70 -nocudainc -nocudalib \
        -nostdlibinc -Xclang -fcuda-allow-variadic-functions -include cuda_runtime.h -O2 \
        -Xclang -target-sdk-version=9.2 -ffp-contract=off -S -emit-llvm -o llvm.ll";
    let mut clang = Command::new("clang-19");
    for headers in ["runtime/guest/gpu", "runtime/guest/include"] {
        clang.arg("-isystem").arg(project(headers));
    }
    folder.run(clang.args(flags.split_whitespace()).arg(name), "").succeeds();
    let flags = [
        "-O2",
        "-fp-contract=off",
        "-nvptx-fma-level=0",
        "llvm.ll",
        "-mcpu=sm_70",
        "-mattr=+ptx70",
        "-o",
        "llvm.ptx",
    ];
    folder.run(Command::new("llc-19").args(flags), "").succeeds();
    Ok(())
}

fn the_examples_agree_everywhere(folder: &Folder) -> Verdict {
    for name in examples(folder)? {
        for target in targets() {
            let run =
                folder.trilane(&format!("run {name} --target {target} --fast --verify --remarks"));
            let remarks = run.prints(&expected(&name)).stderr;
            assert_eq!(
                remarks.contains("is vectorised"),
                ["nyuzi", "x86"].contains(target),
                "{remarks}"
            );
        }
        folder.trilane(&format!("run {name} --target x86 --no-vectorize")).prints(&expected(&name));
    }
    Ok(())
}

fn the_executor_runs_what_llvm_makes_of_them(folder: &Folder) -> Verdict {
    for name in examples(folder)? {
        llvm_ptx(folder, &name)?;
        folder
            .trilane(&format!("run {name} --target ptx --engine executor --device-code llvm.ptx"))
            .prints(&expected(&name));
    }
    Ok(())
}

const OPENCL: &str = "
__kernel void count(int first, __global int *out) { out[get_global_id(0)] = first + get_global_id(0); }

__kernel void mirror(float scale, __global const int *in, __global float2 *out, __local int *tile) {
    tile[get_local_id(0)] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    float other = tile[get_local_size(0) - 1 - get_local_id(0)];
    out[get_global_id(0)] = fabs((float2)(other, 1) * scale);
}";

fn a_lone_kernel_runs_on_npy_arrays(folder: &Folder) -> Verdict {
    need_clang()?;
    need_x86()?;
    folder.write("a.cl", OPENCL);
    for target in targets() {
        let launch = format!("launch a.cl --target {target} --verify --grid 2 --block 3 --kernel");
        folder.trilane(&format!("{launch} count -- -2 int32[6]:in.npy")).succeeds();
        folder
            .trilane(&format!("{launch} mirror -- 0.5 in.npy float32[6,2]:out.npy local[12]"))
            .succeeds();
        let file = folder.read("out.npy");
        let array = npyz::NpyFile::new(&file[..]).unwrap();
        assert_eq!(array.shape(), [6, 2]);
        let expected = [0.0, 0.5, 1.0, 1.5, 1.0, 0.5].map(|it| [it, 0.5]).concat();
        assert_eq!(array.into_vec::<f32>().unwrap(), expected, "{target}");
    }
    Ok(())
}

fn a_wrong_launch_is_named(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write("a.cl", OPENCL);
    folder.write("bad.npy", "not an array");
    for (rest, part) in [
        ("-- 1 int32[4]:out.npy", "several kernels"),
        ("--kernel other", "count, mirror"),
        ("--kernel count -- 1", "takes 2 arguments, not 1"),
        ("--kernel count -- 1.5 int32[4]:out.npy", "argument 1 must be a number of type i32"),
        ("--kernel count -- 1 2", "argument 2 must be an array"),
        ("--kernel count -- 1 bad.npy", "bad.npy: this is not a .npy file"),
        ("--kernel count -- 1 int32[99999999999]", "at most 2 GiB"),
        ("--kernel count -- 1 int32[3]:out.npy", "a.cl:2"),
    ] {
        folder.trilane(&format!("launch a.cl --target interp --block 4 {rest}")).fails(&[part]);
    }
    assert_eq!(folder.names(), ["a.cl", "bad.npy"]);
    folder.trilane("launch a.cl --fast --block 2000 --kernel count -- 1 int32[4]").exits(1);
    Ok(())
}

fn remarks_say_why_a_kernel_stays_scalar(folder: &Folder) -> Verdict {
    need_clang()?;
    folder.write("a.cl", OPENCL);
    let remarks = folder.trilane("compile a.cl --remarks").succeeds().stderr;
    for part in
        ["@count is vectorised, 16 threads wide", "a.cl:8:", "@mirror stays scalar: a vector"]
    {
        assert!(remarks.contains(part), "{remarks}");
    }
    Ok(())
}

/// The interpreter runs both forms of the fuzzer's kernels, so no backend can hide or add a fault.
fn lowered_kernels_do_what_the_originals_do(_: &Folder) -> Verdict {
    let output = |module: &trilane_ir::Module| {
        let mut printed = Vec::new();
        interp::run(module, &interp::Settings::default(), &mut printed).map(|_| printed)
    };
    let programs = (0..).map(|seed| (seed, trilane_lab::fuzz::generate(8 * seed + 7)));
    let mut vectorised = 0;
    for (seed, text) in programs.take(100) {
        let mut module = trilane_ir::parse("kernel.ll", &text, "e-p:32:32").unwrap();
        let architecture =
            if module.pointer_bits == 64 { Architecture::X86 } else { Architecture::Nyuzi };
        let (expected, mut processor) =
            (output(&module).unwrap(), Processor::of(architecture).unwrap());
        if seed % 10 == 0 {
            processor.lanes = 1;
        }
        let remarks = lower(&mut module, processor).unwrap();
        vectorised += u32::from(remarks[0].message.contains("is vectorised"));
        assert_eq!(output(&module).unwrap(), expected, "seed {}", 8 * seed + 7);
    }
    assert!(vectorised >= 70, "only {vectorised} were vectorised");
    Ok(())
}
