//! GPU launches. Blocks run one after another, so one copy of each shared variable serves them
//! all. Within a block, each thread in turn runs to its next barrier or to its end.

use super::execute::Thread;
use super::{Fault, Host, Interpreter, Stop};

/// CUDA's limit on the threads of one block.
const MAX_BLOCK_THREADS: u64 = 1024;

fn points([x, y, z]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..z).flat_map(move |z| (0..y).flat_map(move |y| (0..x).map(move |x| [x, y, z])))
}

impl<'m> Interpreter<'m> {
    /// Runs the kernel at the address `kernel` in every thread of a grid.
    /// `arguments` is the address of an array that holds the address of each argument.
    pub fn launch(
        &mut self,
        host: &mut dyn Host,
        kernel: u64,
        grid: [u32; 3],
        block: [u32; 3],
        arguments: u64,
    ) -> Result<(), Stop> {
        let threads =
            block.iter().fold(1, |product, &size| u64::from(size).saturating_mul(product));
        if !(1..=MAX_BLOCK_THREADS).contains(&threads) || grid.contains(&0) {
            let shape = format!("cannot launch a grid of {grid:?} blocks of {block:?} threads");
            let rule = format!("no size may be 0, and a block has at most {MAX_BLOCK_THREADS}");
            return Err(Fault::new(format!("{shape}: {rule}")).into());
        }
        let words = self.kernel_arguments(kernel, arguments)?;
        self.nested(|this| {
            for block_index in points(grid) {
                let mut waiting: Vec<Thread<'m>> = Vec::new();
                for thread_index in points(block) {
                    let mut thread = this.start(kernel, &words)?;
                    thread.grid = Some([thread_index, block, block_index, grid]);
                    waiting.push(thread);
                }
                while !waiting.is_empty() {
                    for thread in &mut waiting {
                        this.run(host, thread)?;
                    }
                    waiting.retain(|thread| !thread.frames.is_empty());
                }
            }
            Ok(())
        })
    }

    fn kernel_arguments(&self, kernel: u64, array: u64) -> Result<Vec<u64>, Fault> {
        let pointer_bytes = u64::from(self.module.pointer_bits / 8);
        let mut words = Vec::new();
        for (index, parameter) in (0..).zip(&self.defined_at(kernel)?.1.signature.params) {
            let address =
                self.memory.load(array.wrapping_add(index * pointer_bytes), pointer_bytes)?;
            let start = words.len();
            if parameter.by_value.is_some() {
                words.push(address);
            } else {
                self.memory.read(address, self.words.bytes(parameter.ty))?;
                words.resize(start + self.words.count(parameter.ty), 0);
                self.words.load(&self.memory, address, parameter.ty, &mut words[start..])?;
            }
        }
        Ok(words)
    }
}
