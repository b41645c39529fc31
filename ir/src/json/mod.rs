//! A function as JSON, for passes in any language. `docs/passes.md` describes the format.
//!
//! The JSON shows what a pass needs in order to reason, and not all that the IR knows. Each
//! instruction has an `id`, through which it keeps the rest: its origin, signature, alias tag and
//! branch weights. So any function can be shown, and one that comes back as it went is unchanged.
//!
//! ```
//! use trilane_ir::json::Question;
//!
//! let text = "define i32 @f(i32 %x) {\n %y = add i32 %x, 1\n ret i32 %y\n}";
//! let module = trilane_ir::parse("f.ll", text, "e-p:32:32")?;
//! let question = Question::new(&module, "f", module.bodies().next().unwrap().1);
//! let changed = question.read_answer(&question.text().replace(r#""add""#, r#""sub""#))?;
//! assert!(module.display_function("f", &changed).contains("sub i32"));
//! # Ok::<(), trilane_ir::Error>(())
//! ```

mod operation;
mod read;
mod write;

use serde::{Deserialize, Serialize};

pub use self::write::Question;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Block<I> {
    label: String,
    instructions: Vec<I>,
}

/// Fields of a pass's own are passed over, so that it may keep notes in its instructions.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Instruction {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dest: Option<String>,
    #[serde(flatten)]
    operation: Operation,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    ty: Option<String>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    labels: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    cases: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    flags: Vec<String>,
    #[serde(skip_deserializing)]
    effect: &'static str,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
}

/// What an instruction does to its operands.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Operation {
    op: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    predicate: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stride: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    align: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<String>,
}
