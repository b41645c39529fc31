//! Functional warming: the caches take the accesses of fast mode, in no time and with nothing counted.

use rand::Rng;

use super::Timing;
use super::cache::NO_LINE;
use crate::nyuzi::memory::line_of;
use crate::nyuzi::policy::{Access, Purpose};
use crate::nyuzi::trail::Step;

impl Timing {
    /// Follows the `steps` of a thread on `core`, in a memory of so many `lines`. With `has_code`, L1I takes
    /// the instructions that made them.
    pub fn warm(&mut self, core: usize, steps: &[Step], lines: u32, has_code: bool) {
        let (pipeline, l2) = (&mut self.cores[core], &mut self.l2);
        // The latest line that was read and the latest written, which change nothing if they come again.
        let (mut latest, mut code) = ([NO_LINE; 2], NO_LINE);
        for &Step { address, origin } in steps {
            let (pc, stores) = (origin & !3, origin & Step::STORES != 0);
            if has_code && std::mem::replace(&mut code, line_of(pc)) != code && code < lines {
                let access = Access { line: code, pc, core, purpose: Purpose::Fetch };
                if !pipeline.front.warm(access) {
                    l2.warm(access);
                }
            }
            let mut line = line_of(address);
            let last = line + u32::from(origin & Step::SPANS != 0);
            while line <= last && line < lines {
                if std::mem::replace(&mut latest[usize::from(stores)], line) != line {
                    let access = Access {
                        line,
                        pc,
                        core,
                        purpose: if stores { Purpose::Store } else { Purpose::Load },
                    };
                    let stray = pipeline.stray_store_way && stores;
                    if !pipeline.data.warm(access, || stray.then(|| self.shared.random.random()))
                        || stores
                    {
                        l2.warm(access);
                    }
                }
                line += 1;
            }
        }
    }
}
