//! The summary, profiles, configurations and checkpoints.

use crate::support::Folder;

const PROGRAM: &str = "define internal i32 @square(i32 %x) noinline {
  %y = mul i32 %x, %x
  ret i32 %y
}
define i32 @main(i32 %count) {
  %a = call i32 @square(i32 %count)
  %b = sub i32 %a, 1
  ret i32 %b
}";

#[test]
fn the_summary_adds_up_and_says_when_no_hardware_vouches_for_it() {
    let folder = Folder::with_program("move s1, -1; setcr s1, 21; load_v v1, 1024(s0); halt");
    let summary = folder.run("run p.s --set cores=3 --set forwarding=true --stats s.json").errors;
    let parts =
        summary.lines().filter_map(|line| line.split_whitespace().next()?.parse::<u64>().ok());
    let stats = folder.json("s.json");
    assert_eq!(stats["cycles"], parts.sum::<u64>(), "{summary}");
    assert!(
        summary.contains("cannot have forwarding=true") && summary.contains("bus busy"),
        "{summary}"
    );
    assert!(stats["threads"][11]["stalls"]["suspended"].as_u64() > Some(0));
    assert_eq!(
        (stats["input_hash"].as_str().unwrap().len(), &stats["config"]["l2"]["ways"]),
        (64, &8.into())
    );
}

#[test]
fn the_printed_configuration_reads_back() {
    let folder = Folder::with_program("halt");
    folder.write("m.toml", folder.run("config --set l2.replacement=plru").output);
    folder.run("run p.s --config m.toml --stats s.json");
    assert_eq!(folder.json("s.json")["beyond_the_rtl"][0], "l2.replacement=plru");
    folder.refuse("config --set sdram.cass=2", "did you mean `sdram.cas`?");
    folder.refuse("config --set bus.width=48", "try bus.width=64");
}

#[test]
fn a_profile_names_static_functions_and_their_lines() {
    let folder = Folder::with_program("");
    folder.write("p.ll", PROGRAM);
    let tables = folder
        .run("run --profile p.ll --annotate a --folded f --konata k --perfetto t.json")
        .errors;
    assert!(tables.contains(" square\n") && tables.contains("function\n"), "{tables}");
    assert!(
        folder.text("a").lines().any(|line| line.contains("mull_i") && line.ends_with("# p.ll:2"))
    );
    assert!(folder.text("f").contains(";main;square ") && folder.text("k").starts_with("Kanata"));
    assert!(
        folder.json("t.json").as_array().unwrap().iter().any(|event| event["name"] == "square")
    );
    folder.run("compile p.ll -o p.elf");
    folder.run("run p.elf --annotate from_elf");
    let places = |name| -> Vec<_> {
        folder
            .text(name)
            .lines()
            .filter_map(|line| Some(line.split_once("  # ")?.1.to_owned()))
            .collect()
    };
    assert_eq!(places("from_elf"), places("a"));
    folder.refuse("run p.ll --fast --konata k", "cannot be used with");
}

#[test]
fn a_checkpoint_measures_what_a_fast_forward_does() {
    let folder = Folder::with_program("");
    folder.write("p.ll", PROGRAM);
    folder.run("compile p.ll -o p.elf");
    folder.run("run p.elf --fast-forward square --cold --set l2.latency=9 --stats direct.json");
    folder.run("run p.elf --fast-forward square --checkpoint saved");
    folder.run("run p.elf --restore saved --set l2.latency=9 --stats restored.json");
    assert_eq!(folder.json("direct.json"), folder.json("restored.json"));
    folder.run("run p.elf --fast-forward square --set l2.latency=9 --stats warm.json");
    assert!(
        folder.json("warm.json")["cycles"].as_u64() < folder.json("direct.json")["cycles"].as_u64()
    );
    folder.run("run p.ll --max-cycles 200 --checkpoint timed");
    folder.run("run p.ll --restore timed --fast");
    folder.refuse("run p.ll --checkpoint late", "ran to its end");
    folder.refuse("run p.ll --restore p.ll", "p.ll: this is not a checkpoint");
    folder.refuse("run p.ll --fast-forward cube", "no symbol `cube`");
    folder.refuse("run p.ll --region", "before it began a region");
}
