//! `trilane compare`.

use libtest_mimic::Trial;

use crate::support::{Folder, Verdict, need_x86, project, trials};

pub fn trials() -> Vec<Trial> {
    trials![agreeing_targets_make_one_table, a_difference_is_shown, failures_are_reported]
}

fn agreeing_targets_make_one_table(folder: &Folder) -> Verdict {
    need_x86()?;
    folder.copy(&project("examples/mandelbrot.ll"));
    let options = "mandelbrot.ll --set cores=2 --regs 5 -O0";
    let table = folder.trilane(&format!("compare {options} --stats all.json")).succeeds().stdout;
    assert_eq!(
        (table.matches("reference").count(), table.matches("agrees").count()),
        (1, 3),
        "{table}"
    );
    folder.trilane(&format!("run {options} --stats alone.json")).succeeds();
    let alone = folder.json("alone.json");
    assert_eq!(folder.json("all.json")["targets"]["nyuzi"]["statistics"], alone);
    let row = table.lines().find(|line| line.contains("nyuzi")).unwrap();
    for key in ["text_bytes", "spills", "cycles"] {
        assert!(
            row.split_whitespace().any(|cell| cell.parse().ok() == alone[key].as_u64()),
            "{key}: {row}"
        );
    }
    Ok(())
}

const POINTER_SIZE: &str = "ptrtoint (ptr getelementptr (ptr, ptr null, i32 1) to i32)";

fn a_difference_is_shown(folder: &Folder) -> Verdict {
    let digit = format!(
        "%d = add i32 48, {POINTER_SIZE}\n call i32 @putchar(i32 10)\n call i32 @putchar(i32 %d)"
    );
    folder.write(
        "a.ll",
        format!("declare i32 @putchar(i32)\ndefine i32 @main() {{\n {digit}\n ret i32 0\n}}"),
    );
    folder.trilane("compare a.ll --target interp,nyuzi").fails(&[
        "nyuzi",
        "line 2",
        "prints \"4\"",
        "prints \"8\"",
    ]);
    folder.trilane("compare a.ll --target interp,nyuzi --abi lp64").succeeds();
    folder.write("b.ll", format!("define i32 @main() {{\n ret i32 {POINTER_SIZE}\n}}"));
    folder.trilane("compare b.ll --target interp --target nyuzi").fails(&["status 4", "8"]);
    Ok(())
}

fn failures_are_reported(folder: &Folder) -> Verdict {
    folder.write("a.ll", "define i32 @main() {\n  br label %l\nl:\n  br label %l\n}");
    folder.trilane("compare a.ll --target nyuzi --time-limit 1").fails(&["nyuzi", "--time-limit"]);
    let run = folder.trilane("compare absent.ll").fails(&["absent.ll"]);
    assert_eq!((run.stdout.len(), run.stderr.lines().count()), (0, 1));
    Ok(())
}
