//! The time to parse and to compile, inside one process: `cargo bench --bench compile`.
//!
//! The input is a generated function, and also the file of x86-64 IR that `LARGE_IR` names.

use std::fmt::Write;

use criterion::{BatchSize, Criterion, Throughput};
use trilane_codegen::{Architecture, Options, compile};
use trilane_runtime::Target;

/// A chain of loops with loads, calls and values that live throughout.
fn generated(loops: usize) -> String {
    let mut text = "declare i32 @use(i32)\ndefine i32 @chain(ptr %data, i32 %count) {\n\
        done0:\n %total0 = load i32, ptr %data\n"
        .to_owned();
    for (last, this) in (1..=loops).map(|this| (this - 1, this)) {
        let earlier = this / 2;
        writeln!(
            text,
            "br label %loop{this}
             loop{this}:
               %index{this} = phi i32 [0, %done{last}], [%next{this}, %loop{this}]
               %sum{this} = phi i32 [%total{last}, %done{last}], [%mixed{this}, %loop{this}]
               %at{this} = getelementptr inbounds i32, ptr %data, i32 %index{this}
               %item{this} = load i32, ptr %at{this}
               %scaled{this} = mul i32 %item{this}, %total{earlier}
               %mixed{this} = xor i32 %sum{this}, %scaled{this}
               store i32 %mixed{this}, ptr %at{this}
               %next{this} = add nsw i32 %index{this}, 1
               %more{this} = icmp slt i32 %next{this}, %count
               br i1 %more{this}, label %loop{this}, label %done{this}
             done{this}:
               %total{this} = call i32 @use(i32 %mixed{this})"
        )
        .unwrap();
    }
    text + &format!("ret i32 %total{loops}\n}}")
}

fn stages(criterion: &mut Criterion, name: &str, text: &str, targets: &[Target]) {
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Bytes(text.len() as u64)).sample_size(10);
    let parse = |target: Target| trilane_ir::parse(name, text, target.data_layout()).unwrap();
    group.bench_function("parse", |bencher| bencher.iter(|| parse(Target::X86)));
    for &target in targets {
        let (module, architecture) = (parse(target), target.architecture());
        let mut options = Options::new(architecture.unwrap_or(Architecture::X86));
        for (level, optimize) in [("O0", false), ("O2", true)] {
            options.optimize = optimize;
            group.bench_function(format!("{target}-{level}"), |bencher| {
                let work = |mut module| compile(&mut module, &options).unwrap();
                bencher.iter_batched(|| module.clone(), work, BatchSize::LargeInput);
            });
        }
    }
}

fn compile_time(criterion: &mut Criterion) {
    stages(criterion, "generated", &generated(200), &[Target::Nyuzi, Target::X86, Target::Ptx]);
    if let Some(path) = std::env::var_os("LARGE_IR") {
        stages(criterion, "large", &std::fs::read_to_string(path).unwrap(), &[Target::X86]);
    }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    compile_time(&mut criterion);
    criterion.final_summary();
}
