//! The `trilane` command with one more replacement policy, written against the public interface.
//!
//! ```sh
//! cargo run --release --example own_policy -- sweep PROGRAM.c --vary l2.replacement=lru,ship
//! ```
//!
//! It is SHiP-PC, from Wu, Jaleel, Hasenplaugh, Martonosi, Steely and Emer, "SHiP: signature-based hit
//! predictor for high performance caching", MICRO 2011. It learns which instructions bring in lines that
//! are never used again, and lets those lines go first. So a scan does not flush a table that is in use.

use std::process::ExitCode;

use trilane::policy::{Access, Cache, Replace, Way};

/// The paper's sizes: predictions of two bits, and 16K counters of three.
const DISTANT: u8 = 3;
const SIGNATURES: usize = 1 << 14;
const SURE: u8 = 7;

#[derive(Clone, Copy)]
struct Line {
    /// How far off its next use is thought to be.
    distance: u8,
    /// The instruction that brought it in, and whether it has been used since.
    signature: usize,
    is_reused: bool,
}

struct Ship {
    sets: Vec<Vec<Line>>,
    /// By signature, how much reuse its lines have had lately.
    counters: Vec<u8>,
}

impl Ship {
    fn new(cache: &Cache) -> Ship {
        let empty = Line { distance: DISTANT, signature: 0, is_reused: true };
        Ship {
            sets: vec![vec![empty; cache.ways as usize]; cache.sets as usize],
            counters: vec![1; SIGNATURES],
        }
    }
}

impl Replace for Ship {
    fn hit(&mut self, set: usize, way: usize, _: Access) {
        let line = &mut self.sets[set][way];
        (line.distance, line.is_reused) = (0, true);
        self.counters[line.signature] = SURE.min(self.counters[line.signature] + 1);
    }

    fn replace(&mut self, set: usize, ways: &[Way], access: Access) -> usize {
        let lines = &mut self.sets[set];
        let way = ways.iter().position(|it| it.line.is_none()).unwrap_or_else(|| {
            // All lines age until one is distant.
            let gap = DISTANT - lines.iter().map(|it| it.distance).fold(0, u8::max);
            lines.iter_mut().for_each(|it| it.distance += gap);
            lines.iter().position(|it| it.distance == DISTANT).unwrap_or(0)
        });
        let victim = &mut self.counters[lines[way].signature];
        *victim = victim.saturating_sub((!lines[way].is_reused).into());
        let signature = access.pc as usize / 4 % SIGNATURES;
        let distance = if self.counters[signature] == 0 { DISTANT } else { DISTANT - 1 };
        lines[way] = Line { distance, signature, is_reused: false };
        way
    }
}

fn main() -> ExitCode {
    let mut registry = trilane::Registry::default();
    registry.policies.add_replacement("ship", Ship::new);
    trilane::main(&registry)
}

#[test]
fn a_scan_leaves_the_table_in_the_cache() -> Result<(), Box<dyn std::error::Error>> {
    use trilane_runtime::{BuildOptions, Input, Program, RunOptions, Simulation, Target};
    // Each of 20 rounds reads a table of 1,024 lines twice, and then 4,096 lines that are new.
    let text = ".globl main\nmain: move s0, 20; li s1, 0x200000
        1: move s5, 2; 4: li s2, 0x100000; li s3, 1024
        2: load_32 s4, (s2); add_i s2, s2, 64; sub_i s3, s3, 1; bnz s3, 2b
        sub_i s5, s5, 1; bnz s5, 4b; li s3, 4096
        3: load_32 s4, (s1); add_i s1, s1, 64; sub_i s3, s3, 1; bnz s3, 3b
        sub_i s0, s0, 1; bnz s0, 1b; ret\n";
    let program =
        Program::new(vec![Input::new("scan.s", text.replace(';', "\n"))?], Target::Nyuzi)?;
    let executable = program.executable(&BuildOptions::default())?;
    let [lru, ship] = ["lru", "ship"].map(|name| {
        let mut options = RunOptions::default();
        options.policies.add_replacement("ship", Ship::new);
        options.machine.set(&format!("l2.replacement={name}")).unwrap();
        let mut simulation = Simulation::new(&executable, &options).unwrap();
        simulation.run(&mut Vec::new(), &mut ()).unwrap();
        simulation.stats().l2.l2_misses - 20 * 4096
    });
    assert!(lru >= 20 * 1024 && ship < 3 * 1024, "{lru} {ship}");
    Ok(())
}
