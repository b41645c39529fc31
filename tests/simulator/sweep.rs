//! `trilane sweep`, here and on Slurm.

use std::time::Duration;

use crate::support::Folder;

const STREAM: &str = "li s1, 0x10000; move s2, 1500; 1: load_32 s3, (s1); add_i s1, s1, 64; sub_i s2, s2, 1; bnz s2, 1b
    move s1, 33; store_32 s1, 0x48(s10); halt";
const HUNDRED_POINTS: &str = "sweep p.s --vary sdram.cas=1,2,3,4,5,6,7,8,9,10 --vary l2.latency=5,6,7,8,9 --vary forwarding=false,true";

fn results(folder: &Folder) -> Vec<std::path::PathBuf> {
    let files = folder
        .path("broken/cache")
        .read_dir()
        .into_iter()
        .flatten()
        .map(|file| file.unwrap().path());
    files.filter(|path| path.extension().is_some_and(|it| it == "json")).collect()
}

fn killed_half_way_resumes(engine: &str) {
    let folder = Folder::with_program(STREAM);
    folder.run(&format!("{HUNDRED_POINTS} -o whole"));
    let broken = format!("{HUNDRED_POINTS} -o broken {engine}");
    let mut child = folder.start(&broken);
    while results(&folder).len() < 50 && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(2));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    std::fs::write(&results(&folder)[0], "{ damaged").unwrap();
    let errors = folder.run(&broken).errors;
    let pending: u32 = errors.split([',', ' ']).nth(4).unwrap().parse().unwrap();
    assert!((1..=55).contains(&pending), "{errors}");
    assert_eq!(folder.text("whole/results.csv").lines().count(), 101);
    assert_eq!(folder.text("broken/results.csv"), folder.text("whole/results.csv"));
    assert!(folder.run(&broken).errors.contains("100 points, 0 to run"));
}

#[test]
fn a_killed_sweep_resumes_to_the_same_table() {
    killed_half_way_resumes("--jobs 1");
}

#[test]
#[ignore = "needs Slurm, which .ci/with-slurm starts"]
fn a_killed_sweep_resumes_on_slurm() {
    killed_half_way_resumes("--engine slurm --jobs 6");
    let folder = Folder::with_program(STREAM);
    folder.refuse("sweep p.s --engine slurm --sbatch --partition=absent", "sbatch did not accept");
}

#[test]
fn a_point_is_what_run_gives_and_a_failed_one_is_a_row() {
    let folder = Folder::with_program(STREAM);
    folder.write("=<b>.s", ".globl _start\n_start: break\n");
    folder.write(
        "s.TOML",
        "files = ['p.s', '=<b>.s']\n[set]\nl2.sets = 64\n[vary]\nl1d.sets = [64, 48]\nO = [0, 2]",
    );
    folder.refuse("sweep s.TOML", "6 of 8 points failed");
    folder.run("run p.s --set l2.sets=64 --stats s.json");
    let points = &folder.json("sweep/results.json")["points"];
    assert_eq!(points[1]["stats"]["threads"], folder.json("s.json")["threads"]);
    assert!(points[2]["error"].as_str().unwrap().contains("try l1d.sets=64"));
    assert!(folder.text("sweep/results.csv").contains("\n'=<b>.s,64,0,"));
    let page = folder.text("sweep/report.html");
    assert!(page.contains("=&lt;b&gt;.s") && page.contains("<polyline") && !page.contains("<b>"));
    folder.refuse("sweep p.s --vary core=1,2", "did you mean `cores`?");
    folder.refuse("sweep p.s --vary seed=1 --vary seed=2", "must come once");
}

#[test]
fn outputs_are_checked_and_a_changed_program_runs_again() {
    let folder = Folder::with_program(
        "load_32 s1, 0x304(s10); store_32 s1, 0x48(s10); move s1, 10; store_32 s1, 0x48(s10); store_32 s0, 0x48(s10); halt",
    );
    folder.refuse("sweep p.s --vary cores=1,2", "1 of 2 points failed");
    assert!(
        folder
            .text("sweep/results.csv")
            .contains("the output differs from that of the first point in line 1")
    );
    folder.run("sweep p.s --vary cores=1,2 --check last-line");
    folder.write("p.out", "\x08\n\0");
    folder.refuse("sweep p.s", "1 of 1");
    folder.run("sweep p.s --set cores=2");
    folder.write("p.s", folder.text("p.s") + "nop\n");
    assert!(folder.run("sweep p.s --set cores=2").errors.contains("1 to run"));
}
