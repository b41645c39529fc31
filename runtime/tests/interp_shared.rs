//! The interpreter on the programs of `../shared`, as they are written and after the optimiser.

use std::path::{Path, PathBuf};

use trilane_codegen::opt::{self, Pass};
use trilane_codegen::{Architecture, Options};
use trilane_ir::Module;
use trilane_runtime::interp::{Settings, run};

fn shared(folder: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared").join(folder);
    if !path.is_dir() {
        println!("skipped: there is no {}", path.display());
    }
    path.is_dir().then_some(path)
}

fn load(paths: &[PathBuf]) -> Module {
    let parse = |path: &PathBuf| {
        let text = std::fs::read_to_string(path).unwrap();
        trilane_ir::parse(&path.to_string_lossy(), &text, "e-p:64:64").unwrap()
    };
    trilane_ir::link(paths.iter().map(parse).collect()).unwrap()
}

fn check(paths: &[PathBuf], ending: &str) {
    let mut module = load(paths);
    for stage in ["as written", "optimised"] {
        let (mut output, start) = (Vec::new(), std::time::Instant::now());
        let outcome = run(&module, &Settings::default(), &mut output).unwrap();
        println!("{}, {stage}: {outcome:?} in {:.2?}", paths[0].display(), start.elapsed());
        let output = String::from_utf8(output).unwrap();
        assert!(output.ends_with(ending), "{}, {stage}, prints\n{output}", paths[0].display());
        let passes = Pass::named("default");
        opt::run(&mut module, passes.as_slice(), &Options::new(Architecture::Nyuzi));
    }
}

#[test]
fn cases_and_programs_print_their_outputs() {
    for folder in ["cases", "programs"].into_iter().filter_map(shared) {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.extension().is_some_and(|extension| extension == "ll") {
                let expected = std::fs::read_to_string(path.with_extension("out")).unwrap();
                check(&[path], &expected);
            }
        }
    }
}

#[test]
fn the_blur_and_the_kernel_give_their_checksums() {
    let Some(inputs) = shared("inputs") else { return };
    check(&["blur-short.ll", "blur-main.ll"].map(|name| inputs.join(name)), "checksum 7abb8350\n");
    check(&["clima.ll", "clima-main.ll"].map(|name| inputs.join(name)), "checksum 85fa9406\n");
}
