//! Bounds on what a machine may cost.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use trilane_sim::nyuzi::Cost;

/// It parses from `area_mm2<=4` or `energy_joules<=1e-3`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
#[non_exhaustive]
pub enum Budget {
    /// The most square millimetres. A larger machine is not run.
    Area(f64),
    /// The most joules of a run; for several programs, of their geometric mean.
    Energy(f64),
}

impl Budget {
    pub(super) fn allows(self, cost: Cost) -> bool {
        match self {
            Budget::Area(most) => cost.area_mm2 <= most,
            Budget::Energy(most) => cost.energy_joules <= most,
        }
    }
}

impl FromStr for Budget {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (key, most) = text.split_once("<=").unwrap_or((text, ""));
        match (key.trim(), most.trim().parse::<f64>()) {
            ("area_mm2", Ok(most)) if most > 0.0 => Ok(Budget::Area(most)),
            ("energy_joules", Ok(most)) if most > 0.0 => Ok(Budget::Energy(most)),
            _ => Err(format!(
                "`{text}` is no budget; the forms are area_mm2<=4 and energy_joules<=0.001"
            )),
        }
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Budget::Area(most) => write!(out, "area_mm2<={most}"),
            Budget::Energy(most) => write!(out, "energy_joules<={most}"),
        }
    }
}

impl TryFrom<String> for Budget {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Budget> for String {
    fn from(budget: Budget) -> String {
        budget.to_string()
    }
}
