//! The two engines that can advance a machine.

use serde::{Deserialize, Serialize};

/// How closely a run follows the hardware.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Mode {
    /// Results only, as quickly as possible.
    Fast,
    /// Cycle by cycle, with the pipelines, caches and SDRAM of the RTL.
    #[default]
    Timed,
}
