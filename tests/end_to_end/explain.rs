//! `trilane explain`: its text, its graphs, and the data in its page. `.ci/page` tests the script.

use libtest_mimic::Trial;
use serde_json::Value;

use crate::support::{Folder, Verdict, project, trials};

pub fn trials() -> Vec<Trial> {
    trials![
        the_page_has_the_code_that_compile_makes,
        the_page_has_the_cycles_that_run_counts,
        every_allocator_explains_itself,
        passes_are_printed_with_their_difference,
        the_frame_and_the_scavenger_are_printed,
        graphs_have_loops_and_dominators,
        only_named_files_reach_the_page,
        what_cannot_be_explained_is_refused,
    ]
}

fn page(folder: &Folder, options: &str) -> Value {
    folder.trilane(&format!("explain {options} -o page.html")).succeeds();
    let html = String::from_utf8(folder.read("page.html")).unwrap();
    let data = html.split_once(r#"id="data">"#).unwrap().1.split_once("</script>").unwrap().0;
    serde_json::from_str(data).unwrap()
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn assembly(dump: &Value) -> impl Iterator<Item = &Value> {
    let ids = items(&items(&dump["stages"]).last().unwrap()["listing"]["lines"]);
    ids.iter().map(|id| &dump["lines"][id.as_u64().unwrap() as usize])
}

fn the_page_has_the_code_that_compile_makes(folder: &Folder) -> Verdict {
    let options = format!("{} --regs 7", folder.copy(&project("tests/cases/odd_vectors.ll")));
    let page = page(folder, &format!("{options} --no-run --abi lp64"));
    for target in items(&page["targets"]) {
        let name = target["name"].as_str().unwrap();
        let compile = format!("compile {options} --abi lp64 --target {name}");
        let text = folder.trilane(&compile).succeeds().stdout;
        let text: Vec<_> =
            text.lines().map(str::trim).filter(|it| !it.starts_with(".cfi_")).collect();
        assert!(!items(&target["dumps"]).is_empty(), "{}", target["error"]);
        if name != "ptx" {
            folder.trilane(&format!("{compile} -o {name}.o")).succeeds();
        }
        for dump in items(&target["dumps"]) {
            let lines: Vec<_> = assembly(dump).map(|it| it["text"].as_str().unwrap()).collect();
            assert!(text.windows(lines.len()).any(|it| it == lines), "{name} {}", dump["name"]);
            if name != "ptx" {
                fields_spell_the_object(dump, &folder.read(&format!("{name}.o")), name == "nyuzi");
            }
        }
    }
    Ok(())
}

fn fields_spell_the_object(dump: &Value, object: &[u8], has_words: bool) {
    let mut bytes = Vec::new();
    for line in assembly(dump).filter(|line| line["heading"] != true) {
        let bits: String =
            items(&line["fields"]).iter().map(|it| it[1].as_str().unwrap()).collect();
        let byte = |index: usize| u8::from_str_radix(&bits[8 * index..][..8], 2).unwrap();
        let (start, count) = (line["offset"].as_u64().unwrap() as usize, bits.len() / 8);
        bytes.extend((0..count).map(|it| (start + it, byte(if has_words { 3 - it } else { it }))));
    }
    let is_there =
        |start: usize| bytes.iter().all(|(at, byte)| object.get(start + at) == Some(byte));
    assert!(!bytes.is_empty() && (0..object.len()).any(is_there), "{}", dump["name"]);
}

fn the_page_has_the_cycles_that_run_counts(folder: &Folder) -> Verdict {
    let options = folder.copy(&project("examples/saxpy.ll")) + " --set l1d.ways=1";
    let output = folder.trilane(&format!("run {options} --stats run.json")).succeeds().stdout;
    let page = page(folder, &format!("{options} --one-target --window 500..1500"));
    let (run, stats) = (&page["run"], folder.json("run.json"));
    let counts = items(&run["costs"]).iter().map(|cost| cost[1].as_u64().unwrap());
    assert_eq!((&run["cycles"], &run["output"]), (&stats["cycles"], &output.into()));
    assert_eq!(counts.sum::<u64>(), stats["instructions"]);

    let skipping = format!("{options} --fast-forward printf");
    folder.trilane(&format!("run {skipping} --stats rest.json")).succeeds();
    let rest = self::page(folder, &format!("{skipping} --one-target"));
    assert_eq!(rest["run"]["cycles"], folder.json("rest.json")["cycles"]);

    // A thread's intervals leave no gap, and each useful one is the issue of a completed instruction.
    let intervals: Vec<_> =
        items(&run["intervals"]).iter().filter(|interval| interval[0] == 0).collect();
    assert!(intervals.len() > 50 && intervals.windows(2).all(|pair| pair[0][4] == pair[1][3]));
    for interval in intervals.iter().filter(|interval| interval[2] == 0) {
        let issues = |it: &&Value| it[1] == interval[1] && items(&it[3]).contains(&interval[3]);
        assert_eq!(items(&run["passages"]).iter().find(issues).unwrap()[5], false, "{interval}");
    }
    Ok(())
}

fn every_allocator_explains_itself(folder: &Folder) -> Verdict {
    let file = folder.copy(&project("examples/lessons/linear-scan.ll"));
    for allocator in trilane::Registry::default().names() {
        let line = format!("explain {file} -O0 --regs 6 --allocator {allocator} --print-after");
        let liveness = folder.trilane(&format!("{line} liveness")).succeeds().stdout;
        assert!(liveness.contains("6 on offer, at most 7 values live"), "{liveness}");
        assert!(liveness.contains("memory"), "{liveness}");
        let decisions = folder.trilane(&format!("{line} decisions")).succeeds().stdout;
        assert!(decisions.contains("%ax takes s"), "{allocator}: {decisions}");
        assert!(!decisions.contains("r0.") && !decisions.contains(".read"), "{decisions}");
    }
    Ok(())
}

fn passes_are_printed_with_their_difference(folder: &Folder) -> Verdict {
    let body = "%p = getelementptr i32, ptr %0, i32 3\n %dead = mul i32 %1, %1\n \
                %x = load i32, ptr %p\n %2 = add i32 %x, 0\n ret i32 %2";
    folder.write("f.ll", format!("define i32 @f(ptr %0, i32 %1) {{\nstart:\n {body}\n}}"));
    let text = folder.trilane("explain f.ll --print-after all --diff").succeeds().stdout;
    for part in ["; @f after gvn\n", "-  %2 = add i32 %x, 0\n", "+  ret i32 %x\n", "-  %dead = "] {
        assert!(text.contains(part), "{part}: {text}");
    }
    let text = folder.trilane("explain f.ll --print-after select").succeeds().stdout;
    assert!(text.contains("load_32 %x, 12(%0)") && !text.contains("getelementptr"), "{text}");
    let text = folder.trilane("explain f.ll --print-after select --target x86").succeeds().stdout;
    assert!(text.contains("mov.32 %x, [%0 + 12]"), "{text}");
    folder.trilane("explain f.ll --print-after hoist").fails(&["hoist", "--print-after all"]);
    Ok(())
}

fn the_frame_and_the_scavenger_are_printed(folder: &Folder) -> Verdict {
    let file = folder.copy(&project("examples/lessons/emergency.ll"));
    let explain = |regs| {
        let line = format!("explain {file} --regs {regs} --print-after decisions,frame");
        folder.trilane(&line).succeeds().stdout
    };
    let (tight, roomy) = (explain(3), explain(8));
    assert!(tight.contains("waits in an emergency slot"), "{tight}");
    assert!(tight.contains("sp+0           4 bytes  emergency slot"), "{tight}");
    assert!(roomy.contains("which is free there") && !roomy.contains("emergency"), "{roomy}");
    Ok(())
}

fn graphs_have_loops_and_dominators(folder: &Folder) -> Verdict {
    let body = "br label %\"a\\22&\"\n\"a\\22&\":\n br label %inner\ninner:\n \
                br i1 %c, label %inner, label %latch\nlatch:\n \
                br i1 %c, label %\"a\\22&\", label %done\ndone:\n ret void";
    folder.write("f.ll", format!("define void @f(i1 %c) {{\nstart:\n {body}\n}}"));
    let flow = folder.trilane("explain f.ll --dot cfg").succeeds().stdout;
    let shape: Vec<_> = flow.lines().filter_map(|line| line.split(['[', '{']).next()).collect();
    let nested =
        "  b0 |  subgraph cluster_1 |  b1 |  subgraph cluster_2 |  b2 |  }|  b3 |  }|  b4 ";
    assert!(shape.join("|").contains(nested), "{flow}");
    assert!(flow.contains("b3 -> b1 [style=dashed]\n  b3 -> b4\n"), "{flow}");
    let tree = folder.trilane("explain f.ll --dot dominators").succeeds().stdout;
    assert!(tree.contains(r#"b1 [label="\"a\\22&amp;\""]"#), "{tree}");
    assert!(tree.ends_with("  b0 -> b1\n  b1 -> b2\n  b2 -> b3\n  b3 -> b4\n}\n"), "{tree}");
    Ok(())
}

fn only_named_files_reach_the_page(folder: &Folder) -> Verdict {
    let debug = "!0 = !DILocation(line: 1, scope: !1)\n!1 = distinct !DISubprogram(file: !2)\n\
                 !2 = !DIFile(filename: \"notes.c\", directory: \".\")";
    folder.write(
        "f.ll",
        format!("\u{feff}define void @f() {{\r\n ret void, !dbg !0\r\n}}\r\n{debug}"),
    );
    folder.write("notes.c", "private words");
    let alone = page(folder, "f.ll");
    assert_eq!(alone["sources"][0]["lines"][0], "define void @f() {");
    assert!(!alone.to_string().contains("private words"));
    let both = page(folder, "f.ll --source ./notes.c");
    assert_eq!(both["sources"][1]["lines"][0], "private words");
    assert_eq!(both["files"].to_string(), r#"[["f.ll",0],["notes.c",1]]"#);
    Ok(())
}

fn what_cannot_be_explained_is_refused(folder: &Folder) -> Verdict {
    folder.write("a.ll", "define i32 @main() {\n ret i32 0\n}");
    folder.write("a.s", "nop");
    folder.write("data.ll", "@x = global i32 1");
    for (options, parts) in [
        ("a.s", &["only IR and C"][..]),
        ("data.ll", &["no function"]),
        ("a.ll --function f", &["`f`", "main"]),
        ("a.ll --target interp", &["interpreter"]),
        ("a.ll --window 900000..900001", &["900000", "outside the run"]),
        ("a.ll --fast-forward absent", &["`absent`"]),
        ("a.ll --set cores=0 --no-run", &["cores"]),
        ("a.ll --source absent.c", &["absent.c"]),
    ] {
        folder.trilane(&format!("explain {options} -o page.html")).fails(parts);
    }
    assert!(!folder.path("page.html").exists());
    folder.trilane("explain a.ll -o a.ll").fails(&["both an input and an output"]);
    folder.write(
        "b.ll",
        "declare i32 @absent()\ndefine i32 @main() {\n %x = call i32 @absent()\n ret i32 %x\n}",
    );
    assert!(page(folder, "b.ll")["unrun"].as_str().unwrap().contains("absent"));
    Ok(())
}
