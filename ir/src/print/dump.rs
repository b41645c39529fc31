//! A function as separate lines, under names that last from pass to pass.

use cranelift_entity::SecondaryMap;

use super::Printer;
use super::function::{FunctionPrinter, Naming};
use crate::{Block, Function, Module, Value};

/// A function at any stage of compilation. What the source does not name goes by its index.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Dump {
    /// The `define` line.
    pub header: String,
    /// The name of each block.
    pub labels: SecondaryMap<Block, String>,
    /// The text of each instruction.
    pub lines: SecondaryMap<Value, String>,
    /// The name of each parameter and result, without its `%`.
    pub names: SecondaryMap<Value, Option<String>>,
}

impl Module {
    /// Prints `function`, which is called `name`.
    pub fn dump_function(&self, name: &str, function: &Function) -> Dump {
        let mut printer = Printer::new(self);
        let mut printer = FunctionPrinter::new(&mut printer, function, Naming::Lasting);
        let header = printer.header(name, ["", ""]);
        let (mut labels, mut lines) = (SecondaryMap::new(), SecondaryMap::new());
        for &block in &function.layout {
            labels[block] = printer.block(block)[1..].to_owned();
            function.blocks[block].iter().for_each(|&it| lines[it] = printer.line(block, it));
        }
        Dump { header, labels, lines, names: printer.values }
    }
}
