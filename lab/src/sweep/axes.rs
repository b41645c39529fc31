//! What a sweep varies.

use std::str::FromStr;

/// Something that a sweep varies. It parses from `KEY=VALUE,VALUE,...`.
#[derive(Clone, Debug)]
pub struct Axis {
    /// A key of the machine, or `config`, `O`, `regs`, `callee-saved`, `allocator`, `vectorize`, `stack-size` or `D.MACRO`.
    pub key: String,
    /// What it is set to in turn.
    pub values: Vec<String>,
}

impl FromStr for Axis {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (key, values) = text.split_once('=').ok_or("the form is KEY=VALUE,VALUE,...")?;
        Ok(Self {
            key: key.trim().into(),
            values: values.split(',').map(|it| it.trim().into()).collect(),
        })
    }
}

/// Every combination of one value from each axis. The last axis changes fastest.
pub fn combinations(axes: &[Axis]) -> Vec<Vec<String>> {
    axes.iter().fold(vec![Vec::new()], |heads, axis| {
        let extended = heads.iter().flat_map(|head| {
            axis.values.iter().map(|value| [head, std::slice::from_ref(value)].concat())
        });
        extended.collect()
    })
}
