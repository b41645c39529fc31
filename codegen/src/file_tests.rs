//! Runs the files of `tests/files`, which pin what each selection rule emits and what each pass does.
//!
//! A file is a list of cases, with blank lines between them. A case is a module, and then its
//! expected output in lines that start `;>`. A comment `; run: WORDS` holds until the next one; its
//! words are a target, and `-O2`, `regs=N`, or `lower` or the passes to run in place of compiling.
//! `KEY=VALUE` changes the machine, and a function named `@own` is an instruction of it.
//! `TRILANE_BLESS=1` writes the expected output anew.

use std::path::{Path, PathBuf};

use crate::opt::{self, PASSES, Pass};
use crate::target::{Target, nyuzi::Nyuzi, ptx::Ptx, x86::X86};
use crate::{Architecture, Options, compile};

const EXPECTED: &str = ";>";

fn files(folder: &str) -> Vec<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/files").join(folder);
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    paths
}

fn output(source: &str, settings: &str) -> Result<String, trilane_ir::Error> {
    let mut words = settings.split_whitespace();
    let (architecture, layout) = match words.next() {
        Some("nyuzi") => (Architecture::Nyuzi, "e-p:32:32"),
        Some("x86") => (Architecture::X86, "e-i64:64"),
        Some("ptx") => (Architecture::Ptx, "e-i64:64"),
        other => panic!("{other:?} is no target"),
    };
    let (mut options, mut passes) = (Options::new(architecture), Vec::new());
    (options.optimize, options.assembly, options.verify) = (false, true, true);
    for word in words {
        match word.strip_prefix("regs=") {
            Some(count) => options.registers = Some(count.parse().unwrap()),
            None if word == "lower" => {}
            None if word == "-O2" => options.optimize = true,
            None if word.contains('=') => options.machine.set(word).unwrap(),
            None => passes.push(Pass::named(word).expect(word)),
        }
    }
    options.is_whole_program = true;
    let mut module = trilane_ir::parse("case.ll", source, layout)?;
    if module.find("own").is_some() {
        let formula = crate::Formula::of(&mut module.clone(), "own").unwrap();
        options.machine.set("instructions.own.latency=3").unwrap();
        let own = &mut options.machine.instructions[0];
        (own.ir, own.sources) = (formula.text(), formula.function.params.len());
        own.symbol = "own".into();
    }
    if settings.contains("lower") {
        crate::lower(&mut module, Some(&options))?;
    } else if passes.is_empty() {
        return compile(&mut module, &options).map(|it| it.assembly.unwrap());
    }
    opt::run(&mut module, &passes, &options);
    trilane_ir::verify(&module).or_else(|_| {
        let mut bodies = module.globals.values().filter_map(|it| it.body());
        bodies.try_for_each(|body| trilane_ir::verify_function(&module, body))
    })?;
    Ok(module.to_string())
}

/// Whether a line is the same in nearly every case, and so would only hide the others.
fn is_boilerplate(line: &str) -> bool {
    const STARTS: &str = ".section .p2align .globl .type .size .set .intel_syntax .att_syntax \
        .cfi_startproc .cfi_endproc .cfi_def_cfa .cfi_offset .cfi_remember_state .cfi_restore_state \
        .version .target .address_size .reg .param .visible target declare";
    line.split_whitespace().next().is_none_or(|word| STARTS.split(' ').any(|it| it == word))
}

/// The text of a file with the output that each case gives now.
fn regenerated(text: &str) -> String {
    let mut settings = "";
    let cases = text.split("\n\n").map(|case| {
        let mut lines: Vec<_> = case.lines().filter(|it| !it.starts_with(EXPECTED)).collect();
        settings = lines.iter().find_map(|it| it.strip_prefix("; run:")).unwrap_or(settings);
        let source = lines.join("\n");
        lines.retain(|line| !line.starts_with(';'));
        if lines.is_empty() {
            return source;
        }
        let output = output(&source, settings).unwrap_or_else(|error| panic!("{error}\n{source}"));
        let shown = output.lines().filter(|line| !is_boilerplate(line));
        shown.fold(source, |case, line| format!("{case}\n{EXPECTED} {}", line.replace('\t', "  ")))
    });
    cases.collect::<Vec<_>>().join("\n\n") + "\n"
}

fn check(folder: &str) {
    for path in files(folder) {
        let old = std::fs::read_to_string(&path).unwrap();
        let new = regenerated(&old);
        if std::env::var_os("TRILANE_BLESS").is_some() {
            std::fs::write(&path, new).unwrap();
            continue;
        }
        for (old, new) in old.split("\n\n").zip(new.split("\n\n")) {
            let advice = "if that is right, run again with TRILANE_BLESS=1 and review the diff";
            assert!(old == new, "{}:\n{old}\nhas become\n{new}\n{advice}", path.display());
        }
    }
}

fn check_rules(target: impl Target, folder: &str) {
    check(folder);
    let missed = target.rules().never_run();
    assert!(missed.is_empty(), "no case in tests/files/{folder} hits\n{}", missed.join("\n"));
}

#[test]
fn every_rule_of_nyuzi_emits_what_is_expected() {
    check_rules(Nyuzi::new(&Default::default()), "nyuzi");
}

#[test]
fn every_rule_of_x86_emits_what_is_expected() {
    check_rules(X86::new(), "x86");
}

#[test]
fn every_rule_of_ptx_emits_what_is_expected() {
    check_rules(Ptx::new(None), "ptx");
}

#[test]
fn every_pass_gives_what_is_expected() {
    check("passes");
    for Pass { name, .. } in PASSES {
        assert!(files("passes").iter().any(|it| it.ends_with(format!("{name}.ll"))), "{name}");
    }
}

#[test]
fn an_unknown_intrinsic_is_refused_by_name() {
    let error = output("define void @f() {\ncall void @llvm.unheard.of()\nret void\n}", "x86")
        .unwrap_err()
        .to_string();
    assert!(
        error.starts_with("case.ll:2:1: the intrinsic `@llvm.unheard.of` is not supported"),
        "{error}"
    );
}
