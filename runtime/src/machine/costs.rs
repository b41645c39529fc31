//! The table of what a machine's parts cost.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::Error;

/// Picojoules for each use, and square millimetres.
pub(super) type Part = [f64; 2];

/// Energy and area by part. [`CostTable::DEFAULT`] shows the form, and says what each figure is.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CostTable {
    format: u32,
    pub(super) source: String,
    pub(super) operations: Operations,
    pub(super) core: Core,
    pub(super) memory: Memory,
    arrays: Arrays,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Operations {
    pub add: Part,
    pub multiply: Part,
    pub float_add: Part,
    pub float_multiply: Part,
    pub logic: Part,
    pub shift: Part,
    pub divide: Part,
    pub float_divide: Part,
    pub sqrt: Part,
    pub double: Part,
    pub bytes: Part,
    pub unaligned: Part,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Core {
    pub instruction_pj: f64,
    pub area_mm2: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Memory {
    pub byte_pj: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Arrays {
    caches: Vec<[f64; 6]>,
    registers: Vec<[f64; 4]>,
}

impl Default for CostTable {
    fn default() -> Self {
        static PARSED: std::sync::LazyLock<CostTable> = std::sync::LazyLock::new(|| {
            CostTable::parse(CostTable::DEFAULT).expect("the default table is tested")
        });
        PARSED.clone()
    }
}

impl CostTable {
    /// The text of the default table.
    pub const DEFAULT: &str = include_str!("costs.toml");

    /// Reads a table of the user's own.
    pub fn read(path: &Path) -> Result<CostTable, Error> {
        let text = crate::files::read_to_string(path).map_err(Error::at(path))?;
        CostTable::parse(text.trim_start_matches('\u{feff}')).map_err(Error::at(path))
    }

    fn parse(text: &str) -> Result<CostTable, String> {
        let table: CostTable =
            toml::from_str(text).map_err(|it| it.to_string().trim_end().to_owned())?;
        let mut values =
            Vec::from_iter(toml::Value::try_from(&table).ok().map(|it| (String::new(), it)));
        while let Some((key, value)) = values.pop() {
            match value {
                toml::Value::Table(all) => {
                    values.extend(all.into_iter().map(|(own, it)| (format!("{key}.{own}"), it)))
                }
                toml::Value::Array(all) if all.is_empty() => {
                    return Err(format!("`{}` has no rows", &key[1..]));
                }
                toml::Value::Array(all) => {
                    values.extend(all.into_iter().map(|it| (key.clone(), it)))
                }
                toml::Value::Float(number) if !(0.0..1e15).contains(&number) => {
                    return Err(format!(
                        "`{}` has {number}, and a figure is from 0 to 10^15",
                        &key[1..]
                    ));
                }
                _ => {}
            }
        }
        match table.format {
            1 => Ok(table),
            other => Err(format!("this trilane reads format 1, not {other}")),
        }
    }

    /// A cache's picojoules for a word and for a line, its milliwatts, and its area.
    pub(super) fn cache(&self, ways: u32, bytes: u64) -> [f64; 4] {
        let rows = &self.arrays.caches;
        let of_its_ways = |&[own, ..]: &[f64; 6]| {
            let alike = rows.iter().filter(|it| it[0] == own);
            (own, interpolate(alike.map(|&[_, bytes, rest @ ..]| (bytes, rest)), bytes as f64))
        };
        interpolate(rows.iter().map(of_its_ways), ways.into())
    }

    /// The picojoules, milliwatts and area of one lane of a register file.
    pub(super) fn registers(&self, bytes: u32) -> [f64; 3] {
        interpolate(
            self.arrays.registers.iter().map(|&[bytes, rest @ ..]| (bytes, rest)),
            bytes.into(),
        )
    }
}

/// The figures at `x` on the straight line, in logarithms, through the two nearest of some points.
fn interpolate<const N: usize>(points: impl Iterator<Item = (f64, [f64; N])>, x: f64) -> [f64; N] {
    let mut points = Vec::from_iter(points);
    points.sort_by(|left, right| left.0.total_cmp(&right.0));
    points.dedup_by_key(|it| it.0);
    let next = points.partition_point(|it| it.0 < x).max(1).min(points.len() - 1);
    let [(from, low), (to, high)] = [points[next.saturating_sub(1)], points[next]];
    let share = Some((x / from).ln() / (to / from).ln()).filter(|it| it.is_finite()).unwrap_or(0.0);
    std::array::from_fn(|it| {
        Some(low[it] * (high[it] / low[it]).powf(share))
            .filter(|it| it.is_finite())
            .unwrap_or(low[it])
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_row_is_met_exactly_and_larger_caches_cost_more() {
        let table = CostTable::default();
        assert!((table.cache(4, 65536)[3] / 0.3088 - 1.0).abs() < 1e-9);
        for ways in [1, 2, 4, 8, 16, 32] {
            for bytes in (6..27).map(|it| 1 << it) {
                let [small, large] = [bytes, 2 * bytes].map(|it| table.cache(ways, it));
                assert!(
                    small[0] < large[0] && small[2] < large[2] && small[3] < large[3],
                    "{ways} {bytes}"
                );
            }
        }
    }

    #[test]
    fn a_wrong_figure_is_named() {
        let error = |old, new| CostTable::parse(&CostTable::DEFAULT.replace(old, new)).unwrap_err();
        assert_eq!(
            error("162.5", "-1"),
            "`memory.byte_pj` has -1, and a figure is from 0 to 10^15"
        );
        assert!(error("logic =", "logik =").contains("unknown field `logik`"));
    }
}
