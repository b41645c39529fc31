//! One page that follows a program from its source to its cycles.
//!
//! ```
//! use trilane_lab::explain::{Compilation, Page};
//! use trilane_runtime::{BuildOptions, Input, Program, Target};
//!
//! let text = "define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}";
//! let program = Program::new(vec![Input::new("twice.ll", text)?], Target::Nyuzi)?;
//! let compilation = Compilation::new(program, &BuildOptions::default(), &[])?;
//! let selected = compilation.records()[0].print_after(&["select".parse()?], false);
//! assert!(selected.contains("add_i %y, %x, %x"));
//!
//! let mut page = Page::new("twice.ll");
//! page.add_source("twice.ll", text);
//! page.add_target(Target::Nyuzi, Ok(compilation));
//! assert!(page.to_html().starts_with("<!doctype html>"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compilation;
mod page;
mod run;

pub use compilation::Compilation;
pub use page::Page;
pub use run::Run;
