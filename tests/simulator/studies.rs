//! Sweeps of suites: listed programs, baselines, seeds, budgets and plots.

use crate::support::Folder;

/// Stores to `count` lines and reads them back, so that the seed matters.
fn program(count: u32) -> String {
    format!(
        ".globl main\nmain: move s4, 4; 2: li s1, 0x100000; li s2, {count}
         1: store_32 s2, (s1); load_32 s3, -8192(s1); add_f s3, s3, s3; add_i s1, s1, 64; sub_i s2, s2, 1; bnz s2, 1b
         sub_i s4, s4, 1; bnz s4, 2b; move s0, 0; ret\n"
    )
    .replace(';', "\n")
}

fn suite() -> Folder {
    let folder = Folder::with_program("");
    std::fs::create_dir(folder.path("suite")).unwrap();
    folder.write("suite/small.s", program(300));
    folder.write("suite/large.s", program(3000));
    folder.write("s.toml", "programs = [{ files = ['small.s'] }, { name = 'big', files = ['large.s'] }]\neach.folder = 'suite'\n");
    folder
}

#[test]
fn means_are_over_a_named_baseline_and_seeds_give_intervals() {
    let folder = suite();
    let said =
        folder.run("sweep s.toml --vary l2.sets=64,1024 --baseline l2.sets=256 --seeds 3").errors;
    assert!(
        said.contains("6 points") && said.contains("over l2.sets=256") && said.contains("3 seeds"),
        "{said}"
    );
    let results = folder.json("sweep/results.json");
    let speedup = |it: &serde_json::Value| it["speedup"].as_f64().unwrap();
    let (points, mean) = (&results["points"], &results["means"][2]);
    assert_eq!((speedup(&points[0]), &points[5]["program"]), (1.0, &"big".into()));
    assert!((speedup(mean) - (speedup(&points[2]) * speedup(&points[5])).sqrt()).abs() < 1e-9);
    assert!(mean["speedup_interval"][0].as_f64() < Some(speedup(mean)) && speedup(mean) > 1.1);
    folder.run("run suite/large.s --set l2.sets=1024 --set seed=3 --stats one.json");
    assert_eq!(points[5]["runs"][2].as_f64(), folder.json("one.json")["cycles"].as_f64());
    assert_eq!(folder.text("sweep/means.csv").lines().count(), 4);
    folder.refuse("sweep s.toml --vary cores=1,2 --baseline threads=2", "not `threads=2`");
    folder.refuse("sweep s.toml --only tiny", "the choices are: small, big");
}

#[test]
fn with_one_seed_a_difference_within_the_baselines_spread_is_marked() {
    let folder = suite();
    folder.run("sweep s.toml --only small --vary queue.l2=8,9 --vary forwarding=false,true");
    let points = folder.json("sweep/results.json")["points"].as_array().unwrap().clone();
    let marks = Vec::from_iter(
        points.iter().map(|it| (it["runs"].as_array().unwrap().len(), it["within_noise"] == true)),
    );
    assert_eq!(marks, [(5, false), (1, false), (1, true), (1, false)]);
}

#[test]
fn a_budget_skips_large_machines_and_the_plots_say_what_they_show() {
    let folder = suite();
    let line = "sweep s.toml --vary l2.sets=64,1024,16384 --vary lanes=16,4 --budget area_mm2<=8 --seeds 2";
    let said = folder.run(line).errors;
    assert!(
        said.contains("12 points, 8 to run") && said.contains("area_mm2<=8: l2.sets=1024"),
        "{said}"
    );
    let results = folder.json("sweep/results.json");
    assert!(
        results["points"][4]["skipped_area_mm2"].as_f64() > Some(8.0)
            && results["points"][4]["stats"].is_null()
    );
    let front = Vec::from_iter(
        results["means"].as_array().unwrap().iter().map(|it| it["on_area_front"] == true),
    );
    assert!(front[1] && front[3], "{front:?}");
    for (name, label) in [
        ("speedup", "Baseline: l2.sets=64 lanes=16"),
        ("programs", "Error bars"),
        ("stalls", "store_queue"),
        ("pareto", "estimated area"),
        ("energy", "estimated energy"),
        ("heatmap", "lanes"),
        ("roofline", "GB/s"),
    ] {
        let plot = folder.text(&format!("sweep/{name}.svg"));
        assert!(
            plot.starts_with("<svg xmlns") && plot.contains(label) && !plot.contains("NaN"),
            "{name}"
        );
        assert!(name == "roofline" || plot.contains("† Beyond the RTL"), "{name}");
    }
    let page = folder.text("sweep/report.html");
    let columns = folder.text("sweep/results.csv").lines().next().unwrap().to_owned();
    assert!(columns.split(',').all(|it| page.contains(&format!("<tr><td>{it}</td>"))));
    assert!(page.contains("--budget 'area_mm2&lt;=8'") && page.contains("refresh_interval = 750"));
    folder.refuse("sweep s.toml --budget area<4 --fast", "is no budget");
}

#[test]
fn a_program_that_does_not_compile_is_one_error() {
    let folder = suite();
    folder.write("suite/large.s", "nonsense\n");
    folder.refuse("sweep s.toml --vary cores=1,2,4 --vary config=fpga", "1 of 4 points failed");
    assert!(folder.text("sweep/results.csv").contains("\nbig,*,fpga,"));
    folder.write("s.toml", "[[programs]]\nfiles = ['${NO_SUCH_SUITE}/a.c']");
    folder.refuse("sweep s.toml", "s.toml: it needs a path in the variable NO_SUCH_SUITE");
    folder.write("s.toml", "[[programs]]\nfile = 'a.c'");
    folder.refuse("sweep s.toml", "line 2");
}

#[test]
fn machines_have_names_and_speed_ups_allow_for_their_clocks() {
    let folder = suite();
    folder.run("sweep s.toml --only small --vary config=fpga,ddr4,hbm --set cores=1");
    let points = &folder.json("sweep/results.json")["points"];
    let [slow, quick] = [0, 1].map(|it| points[it]["stats"]["cycles"].as_f64().unwrap());
    assert!((points[1]["speedup"].as_f64().unwrap() / (40.0 * slow / quick) - 1.0).abs() < 1e-9);
    assert_eq!(points[2]["stats"]["config"]["cores"], 1);
    folder.refuse("run suite/small.s --config ddr5", "fpga, ddr4, hbm");
    folder.refuse("config --set prefetcher=strid", "none, next-line, stride");
}

#[test]
fn sampled_figures_are_marked_everywhere() {
    let folder = suite();
    let flag = "--sample=2000:200:200";
    assert!(
        folder.run(&format!("run suite/large.s {flag}")).errors.contains("with 95% confidence")
    );
    folder.run(&format!("sweep s.toml --vary l2.sets=64,1024 {flag}"));
    for (name, mark) in [
        ("results.csv", ",true,,"),
        ("results.json", "cycles_high"),
        ("report.html", "<td>sampled"),
        ("speedup.svg", "Sampled"),
    ] {
        assert!(folder.text(&format!("sweep/{name}")).contains(mark), "{name}");
    }
    folder.write("long.s", program(30_000));
    assert!(folder.run("compare long.s --target nyuzi --sample").output.contains("sampled"));
    folder.refuse("run suite/large.s --sample --profile", "cannot be used with");
    folder.write("sampled.toml", "files = ['long.s']\nsample = true\n");
    folder.refuse("sweep sampled.toml --max-cycles 99999999 -o cut", "1 of 1 points failed");
    assert!(folder.text("cut/results.csv").contains("sampling cannot be used with"));
}
