//! `trilane fuzz` and `trilane reduce`.

use libtest_mimic::Trial;

use crate::support::{Folder, Skipped, Verdict, targets, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        random_programs_agree,
        a_difference_is_reported,
        a_crash_is_reduced,
        a_mismatch_is_reduced,
        a_script_guides_reduction,
        a_sound_program_is_not_reduced
    ]
}

fn need_unix() -> Verdict {
    if cfg!(unix) { Ok(()) } else { Err(Skipped("there are no Unix commands".to_owned())) }
}

fn random_programs_agree(folder: &Folder) -> Verdict {
    let finished =
        folder.trilane(&format!("fuzz --count 60 --target {}", targets()[1..].join(",")));
    assert!(finished.succeeds().stderr.starts_with("60 programs agree"));
    assert!(folder.names().is_empty());
    Ok(())
}

/// A campaign whose command prints its own arguments, and so differs from target to target.
fn a_difference_is_reported(_: &Folder) -> Verdict {
    need_unix()?;
    let campaign = trilane_lab::fuzz::Campaign::new(trilane_lab::Runner::new("echo"), 5..8);
    let failed = std::sync::Mutex::new(Vec::new());
    let report = |seed, findings: &[trilane_lab::fuzz::Finding]| {
        assert!(findings.len() == 3 && findings.iter().all(|it| it.symptom.contains("differs")));
        failed.lock().unwrap().push(seed);
        Ok(())
    };
    campaign.run(report).unwrap();
    assert_eq!(failed.into_inner().unwrap().iter().sum::<u64>(), 5 + 6 + 7);
    Ok(())
}

/// A random program of at least 500 lines, with `fault` planted at the end of `main`.
fn plant(folder: &Folder, fault: &str) {
    let mut texts = (0..).map(trilane_lab::fuzz::generate);
    let text = texts.find(|it| (500..600).contains(&it.lines().count())).unwrap();
    folder.write("big.ll", text.replace("  ret i32 0\n", &format!("{fault}\n  ret i32 0\n")));
}

fn reduces_to(folder: &Folder, flags: &str, kept: &str) -> Verdict {
    folder.trilane(&format!("reduce big.ll {flags} -o small.ll")).succeeds();
    let small = String::from_utf8(folder.read("small.ll")).unwrap();
    assert!(small.contains(kept) && small.lines().count() < 20, "{small}");
    Ok(())
}

fn a_crash_is_reduced(folder: &Folder) -> Verdict {
    plant(folder, r#"  call void asm "leap s1", ""()"#);
    reduces_to(folder, "--crash", "leap")
}

/// Each target puts a variable at an address of its own.
fn a_mismatch_is_reduced(folder: &Folder) -> Verdict {
    let fault = "  %address = ptrtoint ptr @heap to i32
        %page = lshr i32 %address, 6
        %letter = urem i32 %page, 127
        call i32 @putchar(i32 %letter)";
    plant(folder, fault);
    reduces_to(folder, "--mismatch", "ptrtoint")
}

fn a_script_guides_reduction(folder: &Folder) -> Verdict {
    need_unix()?;
    plant(folder, "  %planted = load i32, ptr @hash\n  %fault = sdiv i32 12345, %planted");
    // Whichever status stands for the fault, it is kept.
    for script in ["grep -q 'sdiv i32 12345' \"$1\"", "! grep -q 'sdiv i32 12345' \"$1\""] {
        folder.write("text", format!("#!/bin/sh\n{script}\n"));
        // Another thread's child could inherit a file that this process has open for writing.
        folder.run(std::process::Command::new("install").args(["text", "test.sh"]), "").succeeds();
        reduces_to(folder, "--script test.sh", "sdiv i32 12345")?;
    }
    Ok(())
}

fn a_sound_program_is_not_reduced(folder: &Folder) -> Verdict {
    plant(folder, "");
    folder.trilane("reduce big.ll -o small.ll").fails(&["big.ll", "nothing to reduce"]);
    folder.trilane("reduce big.ll --script absent.sh").fails(&["absent.sh"]);
    folder.trilane("reduce absent.ll").fails(&["absent.ll"]);
    assert_eq!(folder.names(), ["big.ll"]);
    Ok(())
}
