//! Host code that runs natively, and launches kernels on the simulated Nyuzi.

use std::process::Command;

use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::support::{Folder, Skipped, Verdict, need_clang, need_tool, need_x86, project, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        each_kernel_has_its_figures,
        some_launches_are_timed,
        events_tell_simulated_time,
        a_launch_that_strays_runs_once,
        either_host_gives_the_same_answer,
        the_tools_work_on_kernels,
        a_sweeps_points_have_their_own_files,
        opencl_runs_in_process,
        a_makefile_builds_with_our_compilers,
        a_cmake_project_builds_with_our_compilers,
    ]
}

fn stages(folder: &Folder) -> Verdict {
    need_clang().and(need_x86()).and(need_tool("g++"))?;
    folder.copy(&project("tests/hosted/stages.cu"));
    folder.write("input.txt", "4");
    Ok(())
}

/// Each kernel's name and launches. Together they must account for the whole run.
fn launches(stats: &Value) -> Value {
    let kernels = stats["kernels"].as_array().unwrap();
    for key in ["cycles", "instructions"] {
        assert_eq!(stats[key], kernels.iter().map(|it| it[key].as_u64().unwrap()).sum::<u64>());
    }
    kernels.iter().map(|it| json!([it["name"], it["launches"]])).collect()
}

fn each_kernel_has_its_figures(folder: &Folder) -> Verdict {
    stages(folder)?;
    let run = folder.trilane("run stages.cu --stats s.json").prints("100\n");
    assert!(run.stderr.contains("host code ran natively"), "{}", run.stderr);
    let stats = folder.json("s.json");
    assert_eq!(launches(&stats), json!([["stage::add<2>", 3], ["square", 1]]));
    assert_eq!(stats["copies"]["to_device"], json!({ "count": 1, "bytes": 128 }));
    for target in ["x86", "ptx"] {
        folder.trilane(&format!("run stages.cu --target {target}")).prints("100\n");
    }
    Ok(())
}

fn some_launches_are_timed(folder: &Folder) -> Verdict {
    stages(folder)?;
    let timed = |flags: &str| {
        folder.trilane(&format!("run stages.cu --stats s.json {flags}")).prints("100\n");
        folder.json("s.json")
    };
    assert_eq!(launches(&timed("--kernel square")), json!([["square", 1]]));
    let (first, both) = (timed("--launch 0..1"), timed("--kernel stage::add --launch 0..2"));
    assert_eq!(launches(&both), json!([["stage::add<2>", 2]]));
    // The second launch finds the caches warm.
    assert!(both["cycles"].as_u64() < first["cycles"].as_u64().map(|it| it * 2));
    let [warm, cold] =
        ["", "--cold"].map(|it| timed(&format!("--kernel square {it}"))["cycles"].as_u64());
    assert!(warm == timed("")["kernels"][1]["cycles"].as_u64() && warm < cold);
    folder.trilane("run stages.cu --kernel cube").fails(&["`cube`", "square"]);
    Ok(())
}

fn events_tell_simulated_time(folder: &Folder) -> Verdict {
    stages(folder)?;
    let run = folder.trilane("run stages.cu --set clock_mhz=100 --stats s.json -- t").succeeds();
    let cycles = folder.json("s.json")["kernels"][1]["cycles"].as_u64().unwrap();
    assert_eq!(run.stdout, format!("{}\n", cycles * 10));
    assert!(!run.stderr.contains("warning"), "{}", run.stderr);
    assert!(folder.trilane("run stages.cu --fast -- t").succeeds().stderr.contains("warning"));
    Ok(())
}

fn either_host_gives_the_same_answer(folder: &Folder) -> Verdict {
    need_clang().and(need_x86())?;
    for name in ["textures", "pitched"] {
        let path = project(&format!("tests/cases/{name}.cu"));
        let expected = std::fs::read_to_string(path.with_extension("out")).unwrap();
        let file = folder.copy(&path);
        folder.trilane(&format!("run {file} --host nyuzi --stats s.json")).prints(&expected);
        assert_eq!(folder.json("s.json")["host"], "nyuzi");
    }
    Ok(())
}

fn the_tools_work_on_kernels(folder: &Folder) -> Verdict {
    stages(folder)?;
    let run = folder.trilane("run stages.cu --profile").prints("100\n");
    assert!(run.stderr.matches("square").count() > 1, "{}", run.stderr);
    folder.trilane("compare stages.cu").succeeds();
    folder.trilane("explain stages.cu --function square -o page.html").succeeds();
    assert!(String::from_utf8_lossy(&folder.read("page.html")).contains("threadIdx.x] *="));
    folder.trilane("regalloc dump stages.cu -o problems").succeeds();
    let names = folder.path("problems").read_dir().unwrap();
    assert!(names.flatten().any(|it| it.file_name().to_string_lossy().contains("square")));
    Ok(())
}

/// Each program appends to its output, so a point that saw another's would write two lines.
fn a_sweeps_points_have_their_own_files(folder: &Folder) -> Verdict {
    stages(folder)?;
    folder.write(
        "whole.c",
        r#"#include <stdio.h>
           int main(void) {
               int n;
               fscanf(fopen("input.txt", "r"), "%d", &n);
               fprintf(fopen("output.txt", "a"), "%d\n", (n + 6) * (n + 6));
           }"#,
    );
    folder.write("expected.txt", "100\n");
    for program in ["stages.cu", "whole.c"] {
        let flags = "--vary cores=1,2 --check-file output.txt --expect expected.txt";
        folder.write("input.txt", "4");
        folder.trilane(&format!("sweep {program} {flags}")).succeeds();
        assert!(!folder.path("output.txt").exists());
        folder.write("input.txt", "5");
        let edited = folder.trilane(&format!("sweep {program} {flags}")).exits(1);
        assert!((edited.stdout + &edited.stderr).contains("121"));
    }
    Ok(())
}

fn opencl_runs_in_process(folder: &Folder) -> Verdict {
    need_clang().and(need_x86())?;
    std::fs::metadata("/usr/include/CL/cl.h").map_err(|_| Skipped("there is no CL/cl.h".into()))?;
    folder.copy(&project("tests/hosted/opencl.c"));
    let expected = "-11 1 -46 -52 -51 -54: 0 1 15 14 13 12 19 18 17 16\n".repeat(2);
    let run = folder.trilane("run opencl.c -lOpenCL --stats s.json").prints(&expected);
    let stats = folder.json("s.json");
    assert_eq!(launches(&stats), json!([["reverse", 1]]));
    let time = format!("{} ns\n", stats["cycles"].as_u64().unwrap() * 20);
    assert!(run.stderr.contains(&time), "{time}{}", run.stderr);
    Ok(())
}

fn a_makefile_builds_with_our_compilers(folder: &Folder) -> Verdict {
    need_clang().and(need_x86()).and(need_tool("make")).and(need_tool("ar"))?;
    const PRIVATE: &str = "static __device__ int own; static __global__ void mine() { own++; }\n\
        __attribute__((used)) static void use() { mine<<<1, 1>>>(); cudaMemcpyToSymbol(own, \"abc\", 4); }\n";
    folder.write("main.c", "main() { printf(\"%d\\n\", launch(N)); }\n");
    folder.write("twice.cu", format!("{PRIVATE}__device__ int twice(int n) {{ return 2 * n; }}\n"));
    folder.write(
        "launch.cu",
        PRIVATE.to_owned()
            + r#"__device__ int twice(int), result;
           __global__ void work(int n) { result = twice(n); }
           extern "C" int launch(int n) {
               work<<<1, 1>>>(n);
               cudaMemcpyFromSymbol(&n, result, sizeof n);
               return n;
           }"#,
    );
    folder.write(
        "Makefile",
        "CFLAGS = -O2 -Wall -DN=21 -MMD\nCC = $(CUDA)/bin/gcc\n\
         program: main.o libgpu.a\n\t$(CC) main.o -L. -lgpu -L$(CUDA)/lib64 -lcudart -lm -o $@\n\
         libgpu.a: twice.o launch.o\n\tar rc $@ $^\n\
         %.o: %.cu\n\t$(CUDA)/bin/nvcc -arch sm_35 -Xptxas -v -Xcompiler -Wall,-g -dc $<\n",
    );
    folder.trilane("toolkit kit").succeeds();
    folder.run(Command::new("make").arg("CUDA=kit"), "").succeeds();
    let mut program = Command::new(folder.path("program"));
    folder.run(program.env("TRILANE_STATS", "s.json"), "").prints("42\n");
    assert_eq!(launches(&folder.json("s.json")), json!([["work", 1]]));
    folder.run(program.env("TRILANE_OPTIONS", "--target ptx"), "").prints("42\n");
    folder.trilane("cc main.o -o broken").fails(&["`launch`"]);
    Ok(())
}

fn a_cmake_project_builds_with_our_compilers(folder: &Folder) -> Verdict {
    need_clang().and(need_x86()).and(need_tool("make")).and(need_tool("cmake"))?;
    folder.copy(&project("examples/saxpy.cu"));
    let project =
        "cmake_minimum_required(VERSION 3.18)\nproject(p CUDA)\nadd_executable(p saxpy.cu)";
    folder.write("CMakeLists.txt", project);
    folder.trilane("toolkit kit").succeeds();
    for line in ["-DCMAKE_TOOLCHAIN_FILE=kit/toolchain.cmake .", "--build ."] {
        folder.run(Command::new("cmake").args(line.split(' ')), "").succeeds();
    }
    folder.run(&mut Command::new(folder.path("p")), "").prints("sum 1499500\n");
    Ok(())
}

const STRAYING: &str = r#"
#include <stdio.h>
__global__ void count(int *total, const int *buffer) { *total += 1 + (buffer[1] == 12345); }
int main() {
    int *total, *buffer, zero = 0;
    cudaMalloc(&total, 4), cudaMalloc(&buffer, 4);
    cudaMemcpy(total, &zero, 4, cudaMemcpyHostToDevice);
    for (int launch = 0; launch < 3; launch++) count<<<1, 1>>>(total, buffer);
    cudaMemcpy(&zero, total, 4, cudaMemcpyDeviceToHost);
    printf("%d", zero);
}"#;

/// The warning and the end of the launch both want the simulator's attention.
fn a_launch_that_strays_runs_once(folder: &Folder) -> Verdict {
    need_clang().and(need_x86())?;
    folder.write("a.cu", STRAYING);
    for flags in ["", "--fast", "--set threads=1"] {
        let said = folder.trilane(&format!("run a.cu {flags}")).prints("3").stderr;
        assert!(said.contains("out of the bounds"), "{said}");
    }
    Ok(())
}
