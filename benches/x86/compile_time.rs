//! The whole process on one core, from IR text to an object file.

use crate::Setting;
use crate::process::{best_of, compilers};

pub fn print(setting: &Setting) {
    let blur = setting.blur.as_ref().map(|folder| ("blur", folder.join("blur.ll"), 20));
    let large = setting.large.clone().map(|path| ("large", path, 2));
    let inputs = blur.into_iter().chain(large).filter(|it| setting.wants("compile", it.0));
    for (index, (name, source, rounds)) in inputs.enumerate() {
        if index == 0 {
            println!("{:<16}{:>20}{:>20}{:>8}", "compile time", "trilane", "llc-19", "faster");
        }
        let objects = ["ours.o", "theirs.o"].map(|name| setting.path(name));
        for level in ["-O0", "-O2"] {
            let mut commands = compilers(level, &source, [&objects[0], &objects[1]]);
            let best = best_of(rounds, &mut commands, |usage| usage.seconds);
            print!("{:<16}", format!("{name} {level}"));
            for usage in &best {
                print!("{:>10.1} ms{:>4.0} MB", usage.seconds * 1e3, usage.megabytes);
            }
            println!("{:>7.1}x", best[1].seconds / best[0].seconds);
        }
    }
}
