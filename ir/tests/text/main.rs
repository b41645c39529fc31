//! Parsing, verifying, linking and printing, through the public interface.

mod damage;
mod errors;
mod json;
mod link;
mod meaning;
mod syntax;

use trilane_ir::{Error, Module};

const LAYOUT: &str = "e-i64:64-i128:128";

fn parse(text: &str) -> Result<Module, Error> {
    trilane_ir::parse("test.ll", text, LAYOUT)
}
