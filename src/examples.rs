//! The examples at the end of each `--help`.

macro_rules! examples {
    ($($name:ident: $($line:literal)*;)*) => {
        $(pub const $name: &str = concat!("Examples:", $("\n  trilane ", $line),*);)*
    };
}

examples! {
    ALL:
        "run hello.c"
        "run blur.ll main.ll --set cores=4 --stats s.json"
        "compare hello.c"
        "compile hello.c -o image.hex"
        "sweep hello.c --vary cores=1,2,4"
        "explain hello.c -o page.html";
    RUN:
        "run hello.c -- argument"
        "run blur.ll main.ll --set cores=4 --profile"
        "run saxpy.cu --target ptx"
        "run bfs.cu --kernel expand -- graph.txt"
        "run host.c -lOpenCL"
        "run sum.ll -O0 --pass exec:./mine.py"
        "run sum.s --check-calls --quiet";
    LAUNCH: "launch saxpy.cl --grid 8 --block 128 -- 1000 3.0 x.npy y.npy:result.npy";
    COMPILE:
        "compile f.ll --regs 6 --verify"
        "compile f.ll --target x86 -o f.o"
        "compile start.S main.c -o image.hex";
    CC:
        "cc -O2 sort.c -o sort -lm";
    NVCC:
        "nvcc -arch=sm_70 saxpy.cu -o saxpy";
    COMPARE: "compare hello.c --target nyuzi,x86";
    EXPLAIN:
        "explain sum.c -o sum.html"
        "explain sum.c --function sum --regs 4 -o sum.html"
        "explain sum.c --print-after gvn,select --diff"
        "explain sum.c --function sum --dot cfg -o sum.dot";
    DISASM: "disasm program.elf";
    OPT: "opt f.ll --passes gvn,dce --remarks";
    FUZZ: "fuzz --count 1000 --target nyuzi";
    REDUCE: "reduce big.ll --target x86 --regs 6 -o small.ll";
    GRADE:
        "grade assignments/dead-code mine.py"
        "grade assignments/dead-code mine.py -o results.json";
    DEBUG: "debug hello.c";
    EMULATOR: "emulator -v image.hex";
    CONFIG: "config --set cores=4";
    SUGGEST:
        "suggest app.c -o ops.c"
        "run app.c --instruction ops.c:fused1:latency=5";
    SWEEP:
        "sweep sort.c --vary cores=1,2,4,8 --vary l2.sets=128,256"
        "sweep experiment.toml --engine slurm";
    COMPLETIONS: "completions bash";
}
