//! Links our objects and assembly with gcc, into a program whose calls go both ways.

use std::path::Path;
use std::process::Command;

use trilane_codegen::{Architecture, Options, compile};

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [out, errors] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(
        output.status.success() && errors.is_empty(),
        "{command:?}: {}\n{out}{errors}",
        output.status
    );
    out
}

#[test]
#[ignore = "needs gcc"]
fn gcc_calls_our_code_and_our_code_calls_back() {
    let folder = tempfile::tempdir().unwrap();
    let gcc = || {
        let mut command = Command::new("gcc");
        command.current_dir(&folder);
        command
    };
    let theirs = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/native/tests/abi/theirs.c");
    run(gcc().args(["-O2", "-mavx2", "-fPIE", "-Wno-psabi", "-c"]).arg(theirs));

    let module = trilane_ir::parse("ours.ll", include_str!("abi/ours.ll"), "").unwrap();
    for (optimize, registers) in [(true, None), (false, Some(5))] {
        let mut options = Options::new(Architecture::X86);
        (options.optimize, options.registers) = (optimize, registers);
        (options.verify, options.assembly) = (true, true);
        let compiled = compile(&mut module.clone(), &options).unwrap();
        let object = trilane_isa::elf::write_object(&compiled.object.unwrap()).unwrap();
        for (name, contents) in [("ours.o", object), ("ours.s", compiled.assembly.unwrap().into())]
        {
            std::fs::write(folder.path().join(name), contents).unwrap();
            run(gcc().args(["-pie", "theirs.o", name]));
            assert_eq!(run(&mut Command::new(folder.path().join("a.out"))), "done\n", "{name}");
        }
    }
}
