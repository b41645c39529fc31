//! GPU kernels on every target: the examples, `trilane launch`, and the vectoriser.

use std::process::Command;

use libtest_mimic::Trial;
use trilane_codegen::{Architecture, Options, lower};
use trilane_runtime::{Input, Program, Target};

use crate::support::{
    Folder, Skipped, Verdict, need_clang, need_tool, need_x86, project, targets, trials,
};

pub fn trials() -> Vec<Trial> {
    trials![
        the_examples_agree_everywhere,
        the_executor_runs_what_llvm_makes_of_them,
        a_lone_kernel_runs_on_npy_arrays,
        opencls_functions_give_its_answers,
        a_wrong_launch_is_named,
        remarks_say_why_a_kernel_stays_scalar,
        a_threads_own_vectors_are_taken_apart,
        warps_meet_in_the_scalar_form,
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
    need_tool("clang-19").and(need_tool("llc-19"))?;
    let mut script = Command::new("bash");
    folder
        .run(script.arg(project("benches/kernels/llvm-ptx")).args([name, "llvm.ptx"]), "")
        .succeeds();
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

fn opencls_functions_give_its_answers(folder: &Folder) -> Verdict {
    need_clang()?;
    need_x86()?;
    folder.write("a.cl", include_str!("library.cl"));
    for target in targets() {
        let launch = format!("launch a.cl --target {target} --grid 1 --block 1");
        folder.trilane(&format!("{launch} -- int32[15]:out.npy")).succeeds();
        let file = folder.read("out.npy");
        let checks = npyz::NpyFile::new(&file[..]).unwrap().into_vec::<i32>().unwrap();
        assert_eq!(checks, [1; 15], "{target}");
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
    let locking =
        "__kernel void lock(__global int *taken) { while (atomic_xchg(taken, 1)) {} *taken = 0; }";
    folder.write("a.cl", format!("{OPENCL}\n{locking}"));
    let remarks = folder.trilane("compile a.cl --remarks").succeeds().stderr;
    for part in [
        "@mirror is vectorised, 16 threads wide",
        "a.cl:8:",
        "@lock stays scalar: threads may wait",
    ] {
        assert!(remarks.contains(part), "{remarks}");
    }
    Ok(())
}

const VECTORS: &str = "
__kernel void mix(__global uint4 *out) {
    uint own = get_global_id(0);
    uint4 sum = (uint4)(own, 1, own * own, 7);
    float3 real = (float3)(own, 0.5f, -2);
    for (uint i = 0; i < own % 5; i++) {
        sum = sum.wzyx * 3 + (sum > 9 ? sum >> 1 : (uint4)i);
        sum[(own + i) % 4] ^= sum[own % 3];
        real = real.yzx * real + 1;
    }
    uchar4 bytes = as_uchar4(sum.x * 2654435761u);
    out[own] = sum + (uint4)(as_uint(bytes.wxyz + (uchar)9), as_uint3(real)) + as_uint4(as_ulong2(sum) << 7);
}";

fn a_threads_own_vectors_are_taken_apart(folder: &Folder) -> Verdict {
    need_clang()?;
    need_x86()?;
    folder.write("a.cl", VECTORS);
    for target in ["interp", "nyuzi", "x86"] {
        let launch =
            format!("launch a.cl --target {target} --verify --remarks --grid 2 --block 19");
        let remarks =
            folder.trilane(&format!("{launch} -- uint32[38,4]:{target}.npy")).succeeds().stderr;
        assert_eq!(remarks.contains("is vectorised"), target != "interp", "{remarks}");
        assert_eq!(folder.read(&format!("{target}.npy")), folder.read("interp.npy"), "{target}");
    }
    Ok(())
}

/// Warps shuffle different numbers of times between barriers, halves of a warp meet apart, the last
/// warp is not full, and some threads end early. The loop has two entries.
const WARPS: &str = r#"
__global__ void mix(unsigned *out, int skip) {
    __shared__ unsigned sums[3];
    unsigned own = threadIdx.x + 10 * threadIdx.y, lane = own % 32, value = own * own + blockIdx.x;
    if (own >= 75) return;
    unsigned i = 0;
    if (own % 2 == skip) goto inside;
    for (; i < own % 3; i++) { value *= 3; inside: value += out[i % 2]; }
    if (own < 64)
        for (i = 0; i <= own / 32; i++) value += __shfl_xor_sync(~0u, value, 1 << i);
    if (lane < 8) value += __shfl_down_sync(0xff, value, 2, 8) ^ __ballot_sync(0xff, value & 4);
    value += __ballot_sync(STUCK ? ~0u >> lane % 2 : ~0u, value & 1);
    if (lane == 3) sums[own / 32] = value;
    __syncthreads();
    out[2 + 80 * blockIdx.x + own] = value + sums[(own / 32 + 1) % 3] + __activemask();
}

int main() {
    unsigned *out, sum = 0;
    cudaMallocManaged(&out, 4 * 162);
    cudaMemset(out, 1, 4 * 162);
    mix<<<2, dim3(10, 8)>>>(out, 1);
    for (int i = 0; i < 162; i++) sum = sum * 31 + out[i];
    printf("%08x\n", sum);
}"#;

fn warps_meet_in_the_scalar_form(folder: &Folder) -> Verdict {
    need_clang()?;
    need_x86()?;
    folder.write("a.cu", WARPS);
    let expected = folder.trilane("run a.cu -DSTUCK=0 --target interp").succeeds().stdout;
    for flags in ["--fast", "--target x86", "--target x86 -O0"] {
        let run = folder.trilane(&format!("run a.cu -DSTUCK=0 --verify --remarks {flags}"));
        let remarks = run.prints(&expected).stderr;
        assert!(remarks.contains("stays scalar"), "{remarks}");
    }
    let stuck = folder.trilane("run a.cu -DSTUCK=1 --target x86").exits(1).stderr;
    assert!(stuck.contains("wait for each other"), "{stuck}");
    Ok(())
}

/// The interpreter runs both forms of the fuzzer's kernels, so no backend can hide or add a fault.
fn lowered_kernels_do_what_the_originals_do(_: &Folder) -> Verdict {
    let output = |module: &trilane_ir::Module| {
        let mut printed = Vec::new();
        let program =
            Program::new(vec![Input::of_module("kernel.ll", module.clone())], Target::Interp)?;
        program.run(&Default::default(), &Default::default(), &mut printed).map(|_| printed)
    };
    let programs = (0..).map(|seed| (seed, trilane_lab::fuzz::generate(8 * seed + 7)));
    let mut vectorised = 0;
    for (seed, text) in programs.take(100) {
        let mut module = trilane_ir::parse("kernel.ll", &text, "e-p:32:32").unwrap();
        let architecture =
            if module.pointer_bits == 64 { Architecture::X86 } else { Architecture::Nyuzi };

        let (expected, mut options) = (output(&module).unwrap(), Options::new(architecture));
        options.vectorize = seed % 7 != 0;
        let remarks = lower(&mut module, Some(&options)).unwrap();
        vectorised += u32::from(remarks[0].message.contains("is vectorised"));
        assert_eq!(output(&module).unwrap(), expected, "seed {}", 8 * seed + 7);
    }
    assert!(vectorised >= 70, "only {vectorised} were vectorised");
    Ok(())
}
