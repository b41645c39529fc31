//! Random C programs from Csmith must print the checksum that they print natively.
//!
//! | variable | meaning | default |
//! |---|---|---|
//! | `CSMITH_COUNT` | how many programs to compare | 3 |
//! | `CSMITH_SEED` | the first seed | 1 |
//! | `CSMITH_TARGETS` | a list with commas | `x86,nyuzi` |
//! | `CSMITH_OPTIONS` | trilane's options | by the seed, one of [`OPTIONS`] |
//! | `CSMITH_FOLDER` | keeps the programs, for the next run and for `trilane reduce` | a temporary one |
//! | `TRILANE` | the command to test | this build's |
//!
//! Each program goes through `clang -O0` and `clang -O2`. One that is slow natively is not counted.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

const CLANG: &str = "clang-19";
const CLANG_OPTIONS: [&str; 2] = ["-w", "-I/usr/include/csmith"];
const OPTIONS: [&str; 5] = ["-O2", "-O2", "-O2", "-O0", "-O2 --regs 6"];
const SECONDS_FOR_TRILANE: &str = "600";

/// Ends a native run after 50 ms of processor time, however busy the host is.
const TIMER: &str = "#include <sys/time.h>
__attribute__((constructor)) static void start_timer(void) {
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 50000}, 0);
}
";

fn setting(name: &str, default: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| default.to_owned())
}

fn succeed(command: &mut Command) -> Output {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output
}

struct Corpus(PathBuf);

impl Corpus {
    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.0);
        command
    }

    /// Makes the files of a program unless they are there, and gives its output if it is quick.
    fn expected(&self, seed: u64) -> Option<Vec<u8>> {
        let path = self.0.join(format!("{seed}.out"));
        let output = fs::read(&path).unwrap_or_else(|_| {
            let output = self.generate(seed).unwrap_or_default();
            fs::write(&path, &output).unwrap();
            output
        });
        Some(output).filter(|output| !output.is_empty())
    }

    fn generate(&self, seed: u64) -> Option<Vec<u8>> {
        let source = format!("{seed}.c");
        succeed(self.command("csmith").args(["-s", &seed.to_string(), "-o", &source]));
        let native = Some(self.run_natively(&source)).filter(|it| it.status.success())?;
        // Csmith reaches packed members through plain pointers, which C takes to be aligned.
        let is_packed = fs::read_to_string(self.0.join(&source)).unwrap().contains("#pragma pack");
        for level in ["-O0", "-O2"] {
            let mut clang = self.command(CLANG);
            clang.args(CLANG_OPTIONS).args([level, "-mavx2", "-S", "-emit-llvm", &source]);
            clang.args(is_packed.then_some("-fmax-type-align=1"));
            succeed(clang.arg("-o").arg(format!("{seed}{level}.ll")));
        }
        Some(native.stdout)
    }

    fn run_natively(&self, source: &str) -> Output {
        let folder = tempfile::tempdir().unwrap();
        let [timer, program] = ["timer.h", "native"].map(|name| folder.path().join(name));
        fs::write(&timer, TIMER).unwrap();
        let mut clang = self.command(CLANG);
        clang.args(CLANG_OPTIONS).arg(source);
        succeed(clang.arg("-include").arg(timer).arg("-o").arg(&program));
        self.command(program).output().unwrap()
    }

    /// Runs trilane, and says what went wrong.
    fn mismatch(&self, arguments: &str, expected: &[u8]) -> Option<String> {
        let trilane = setting("TRILANE", env!("CARGO_BIN_EXE_trilane"));
        let mut command = self.command("timeout");
        command.args([SECONDS_FOR_TRILANE, &trilane]).args(arguments.split_whitespace());
        let Output { status, stdout, stderr } = command.output().unwrap();
        let [ours, errors, theirs] = [&stdout, &stderr, expected].map(String::from_utf8_lossy);
        let errors = errors.lines().take(3).collect::<Vec<_>>().join(" ");
        (!status.success() || ours != theirs)
            .then(|| format!("trilane {arguments}: {status}, {ours:?}, not {theirs:?}. {errors}"))
    }
}

#[test]
#[ignore = "needs csmith, clang-19 and x86-64 Linux"]
fn random_programs_print_the_native_checksum() {
    let temporary = tempfile::tempdir().unwrap();
    let corpus =
        Corpus(std::env::var_os("CSMITH_FOLDER").map_or(temporary.path().into(), PathBuf::from));
    fs::create_dir_all(&corpus.0).unwrap();

    let first: u64 = setting("CSMITH_SEED", "1").parse().expect("CSMITH_SEED is a number");
    let count: usize = setting("CSMITH_COUNT", "3").parse().expect("CSMITH_COUNT is a number");
    let targets = setting("CSMITH_TARGETS", "x86,nyuzi");

    let mut failures = 0;
    let programs = (first..).filter_map(|seed| Some((seed, corpus.expected(seed)?)));
    for (done, (seed, expected)) in (1..=count).zip(programs) {
        let options = setting("CSMITH_OPTIONS", OPTIONS[seed as usize % OPTIONS.len()]);
        for target in targets.split_terminator(',') {
            for level in ["-O0", "-O2"] {
                let run =
                    format!("run {seed}{level}.ll --target {target} --fast --verify {options}");
                if let Some(mismatch) = corpus.mismatch(&run, &expected) {
                    println!("{mismatch}");
                    failures += 1;
                }
            }
        }
        if done % 50 == 0 || done == count {
            println!(
                "{done} programs of seeds {first} to {seed} on {targets}: {failures} failures"
            );
        }
    }
    assert_eq!(failures, 0);
}
