//! The results of a sweep as tables: in full for CSV, and in brief for a reader.

use std::io;

use trilane_sim::nyuzi::{Cause, Cost, Counters, Rates};

use super::report::{Comparison, Mean, Report, Row, Values};
use crate::allocation::Purpose;

/// A column of a table whose rows are `T`.
pub(super) struct Column<'a, T> {
    pub name: String,
    pub meaning: String,
    cell: Box<dyn Fn(&T) -> String + 'a>,
}

fn column<'a, T>(name: &str, meaning: &str, cell: impl Fn(&T) -> String + 'a) -> Column<'a, T> {
    Column { name: name.into(), meaning: meaning.into(), cell: Box::new(cell) }
}

fn count(value: Option<u64>) -> String {
    value.map_or_else(String::new, |value| value.to_string())
}

fn decimal(value: Option<f64>, places: usize) -> String {
    value.map_or_else(String::new, |value| format!("{value:.places$}"))
}

/// A spreadsheet would take some texts for formulas.
fn inert(text: &str) -> String {
    let is_formula =
        text.starts_with(['=', '+', '-', '@', '\t', '\r']) && text.parse::<f64>().is_err();
    format!("{}{text}", if is_formula { "'" } else { "" })
}

fn cells<'a, T: 'a>(
    columns: &[Column<'_, T>],
    rows: impl IntoIterator<Item = &'a T>,
) -> Vec<Vec<String>> {
    let body = rows.into_iter().map(|row| columns.iter().map(|it| (it.cell)(row)).collect());
    [columns.iter().map(|it| it.name.clone()).collect()].into_iter().chain(body).collect()
}

pub(super) fn csv<T>(columns: &[Column<'_, T>], rows: &[T]) -> io::Result<Vec<u8>> {
    let mut writer = csv::Writer::from_writer(Vec::new());
    cells(columns, rows)
        .iter()
        .try_for_each(|row| writer.write_record(row.iter().map(|it| inert(it))))?;
    writer.into_inner().map_err(csv::IntoInnerError::into_error)
}

fn aligned(rows: &[Vec<String>]) -> String {
    let width =
        |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..rows[0].len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells: String =
            row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  ")).collect();
        format!("{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}

const SPEEDUP: &str = "The baseline's time over this one's";

fn comparison_columns<'a, T: 'a>(of: fn(&T) -> Comparison) -> [Column<'a, T>; 3] {
    let end =
        move |index: usize| move |it: &T| decimal(of(it).speedup_interval.map(|it| it[index]), 4);
    [
        column(
            "speedup_low",
            "The lower end of the speed-up's 95% confidence interval, from seeds or samples",
            end(0),
        ),
        column("speedup_high", "Its upper end", end(1)),
        column(
            "within_noise",
            "Whether that interval holds 1, or the baseline's seeds alone differ by as much",
            move |it| of(it).within_noise.to_string(),
        ),
    ]
}

fn cost_columns<'a, T: 'a>(
    of: fn(&T) -> Option<Cost>,
    area: fn(&T) -> Option<f64>,
) -> [Column<'a, T>; 2] {
    let energy =
        move |it: &T| of(it).map(|it| format!("{:.4e}", it.energy_joules)).unwrap_or_default();
    [
        column("energy_joules", "An estimate of the run's energy, for comparing machines", energy),
        column("area_mm2", "Likewise of the machine's area", move |it| decimal(area(it), 4)),
    ]
}

fn brief_speedup(Comparison { speedup, speedup_interval, within_noise }: Comparison) -> String {
    let margin = speedup_interval.map(|[low, high]| format!(" ±{:.3}", (high - low) / 2.0));
    format!(
        "{}{}{}",
        decimal(speedup, 2),
        margin.unwrap_or_default(),
        if within_noise { " ~" } else { "" }
    )
}

fn remarks<const N: usize>(all: [(bool, &str); N]) -> String {
    Vec::from_iter(all.into_iter().filter(|it| it.0).map(|it| it.1)).join(", ")
}

impl Report {
    fn axis_columns<'a, T: 'a>(
        &'a self,
        of: fn(&T) -> &Values,
    ) -> impl Iterator<Item = Column<'a, T>> {
        self.axes.iter().map(move |axis| {
            column(axis, "An axis of the sweep", move |it| {
                of(it).get(axis).cloned().unwrap_or_default()
            })
        })
    }

    fn label_columns(&self) -> Vec<Column<'_, Row>> {
        let program =
            column("program", "Its name, or its first file", |it: &Row| it.program.clone());
        [program].into_iter().chain(self.axis_columns(|it: &Row| &it.values)).collect()
    }

    /// Those of `purposes` whose instructions were counted: all or none.
    fn counted<'a>(&self, purposes: &'a [Purpose]) -> &'a [Purpose] {
        if self.rows.iter().any(|row| row.executed(Purpose::Spill).is_some()) {
            purposes
        } else {
            &[]
        }
    }

    fn time_column(&self) -> Column<'_, Row> {
        let cycles = |row: &Row| {
            row.timed().map(|run| self.figure(row).map_or(run.cycles as f64, |it| it.0))
        };
        match self.machine {
            Some(_) => column(
                "cycles",
                "Clock cycles; with several seeds, their mean. The other counts are the first seed's",
                move |row| decimal(cycles(row), 0),
            ),
            None => column(
                "seconds",
                "The program's wall-clock time; with several runs, their mean",
                |row| decimal(self.figure(row).map(|it| it.0), 6),
            ),
        }
    }

    /// Those of `results.csv`.
    pub(super) fn columns(&self) -> Vec<Column<'_, Row>> {
        let mut all = self.label_columns();
        all.push(self.time_column());
        let speedup = column("speedup", SPEEDUP, |row: &Row| decimal(row.comparison.speedup, 4));
        let error = column("error", "Why the point failed", |row: &Row| {
            row.error.clone().unwrap_or_default()
        });
        let comparison = comparison_columns(|row: &Row| row.comparison);
        if self.machine.is_none() {
            return all.into_iter().chain([speedup]).chain(comparison).chain([error]).collect();
        }
        let rate = |name, meaning, of: fn(Rates) -> Option<f64>| {
            column(name, meaning, move |row: &Row| {
                decimal(row.run().and_then(|it| of(it.rates)), 4)
            })
        };
        all.extend([
            column("instructions", "Instructions completed by all threads", |row: &Row| {
                count(row.run().map(|it| it.instructions))
            }),
            rate("ipc", "Those for each cycle", |it| it.ipc),
            rate("lane_use", "The share of vector instructions' lanes that were active", |it| {
                it.lane_use
            }),
            rate("l1i_hit_rate", "The share of fetches that hit L1I", |it| it.l1i_hit_rate),
            rate(
                "l1d_hit_rate",
                "The share of loads that hit L1D; one that misses is tried again, and counts again",
                |it| it.l1d_hit_rate,
            ),
            rate("l2_hit_rate", "The share of L2's requests that hit", |it| it.l2_hit_rate),
            rate(
                "bus_use",
                "The share of cycles in which the average channel's bus was in use",
                |it| it.bus_use,
            ),
            speedup,
        ]);
        all.extend(Cause::ALL.iter().map(|&cause| {
            let (name, meaning) = (
                format!("stalls.{}", cause.name()),
                format!("The average core's cycles: {}", cause.meaning()),
            );
            column(&name, &meaning, move |row: &Row| {
                count(row.timed().map(|run| run.stalls[cause]))
            })
        }));
        for &purpose in self.counted(Purpose::ADDED) {
            let name = |key| format!("executed.{}.{key}", purpose.name());
            all.extend([
                column(
                    &name("instructions"),
                    "How many of these the allocator's code ran",
                    move |row: &Row| count(row.executed(purpose).map(|it| it.instructions)),
                ),
                column(&name("cycles"), "The threads' cycles that they took", move |row: &Row| {
                    count(row.timed().and(row.executed(purpose)).map(|it| it.cycles))
                }),
            ]);
        }
        let counter = |name, meaning, places, of: fn(&Counters) -> Option<f64>| {
            column(name, meaning, move |row: &Row| {
                decimal(row.run().and_then(|it| of(it.counters.as_ref()?)), places)
            })
        };
        let end = |sign: f64| {
            move |row: &Row| {
                decimal(self.figure(row).and_then(|it| Some(it.0 * (1.0 + sign * it.1?))), 0)
            }
        };
        all.extend([
            counter("flops", "Floating-point operations of instructions", 0, |it| {
                Some(it.activity.flops as f64)
            }),
            counter("memory_bytes", "Bytes from and to SDRAM", 0, |it| {
                Some(it.activity.memory_bytes() as f64)
            }),
            counter("memory_latency", "The mean cycles of a read of SDRAM", 1, |it| {
                it.memory_latency
            }),
            counter(
                "row_hit_rate",
                "The share of SDRAM's accesses that hit an open row",
                4,
                |it| it.row_hit_rate,
            ),
            counter(
                "misprediction_rate",
                "The share of conditional branches after which fetch went the wrong way",
                4,
                |it| it.misprediction_rate,
            ),
            counter("prefetch_accuracy", "The share of prefetches that a load used", 4, |it| {
                it.prefetch_accuracy
            }),
            counter(
                "prefetch_coverage",
                "The share of the lines that loads needed which a prefetch brought",
                4,
                |it| it.prefetch_coverage,
            ),
            column(
                "cycles_low",
                "The lower end of the cycles' 95% confidence interval, from seeds or samples",
                end(-1.0),
            ),
            column("cycles_high", "Its upper end", end(1.0)),
        ]);
        all.extend(comparison);
        all.extend(cost_columns(Row::cost, |row| {
            row.cost().map(|it| it.area_mm2).or(row.skipped_area_mm2)
        }));
        all.extend([
            column(
                "skipped",
                "Whether it was over the area budget, and so not run",
                |row: &Row| row.skipped_area_mm2.is_some().to_string(),
            ),
            column(
                "sampled",
                "Whether all but the instructions are estimated from samples",
                |row: &Row| row.is_sampled().to_string(),
            ),
            column(
                "beyond_the_rtl",
                "The settings that the RTL cannot have, so that no hardware vouches for the result",
                |row: &Row| row.run().map(|run| run.beyond_the_rtl.join(" ")).unwrap_or_default(),
            ),
            error,
        ]);
        all
    }

    /// Those of `means.csv`.
    pub(super) fn mean_columns(&self) -> Vec<Column<'_, Mean>> {
        let flag = |name, meaning, of: fn(&Mean) -> bool| {
            column(name, meaning, move |it: &Mean| of(it).to_string())
        };
        let mut all = Vec::from_iter(self.axis_columns(|it: &Mean| &it.values));
        all.extend([
            column(
                "cycles",
                "The geometric mean over the programs, as are the other figures",
                |it: &Mean| decimal(it.cycles, 0),
            ),
            column("seconds", "The same as time", |it: &Mean| format!("{:.6e}", it.seconds)),
            column("speedup", SPEEDUP, |it: &Mean| decimal(it.comparison.speedup, 4)),
        ]);
        all.extend(comparison_columns(|it: &Mean| it.comparison));
        all.extend(cost_columns(|it: &Mean| it.cost, |it| it.cost.map(|it| it.area_mm2)));
        all.extend([
            flag("over_budget", "Whether it costs more than a budget allows", |it| it.over_budget),
            flag(
                "on_area_front",
                "Whether no machine within the budgets is both quicker and smaller",
                |it| it.on_area_front,
            ),
            flag("on_energy_front", "The same for energy", |it| it.on_energy_front),
            flag("sampled", "Whether any run was sampled", |it| it.sampled),
            flag("beyond_the_rtl", "Whether the RTL cannot be this machine", |it| {
                it.beyond_the_rtl
            }),
        ]);
        all
    }

    /// The header, then each point's main figures.
    pub(super) fn brief(&self) -> Vec<Vec<String>> {
        let mut all = self.label_columns();
        all.extend(self.counted(&[Purpose::Spill, Purpose::Reload]).iter().map(|&purpose| {
            column(&format!("{}s", purpose.name()), "", move |row: &Row| {
                count(row.executed(purpose).map(|it| it.instructions))
            })
        }));
        all.extend([
            self.time_column(),
            column("speedup", "", |row: &Row| brief_speedup(row.comparison)),
        ]);
        let main_stall = |row: &Row| {
            let waits = row.timed()?.stalls.iter().filter(|it| it.0 != Cause::Useful && it.1 > 0);
            let (cause, cycles) = waits.max_by_key(|it| it.1)?;
            Some(format!("{} {}%", cause.name(), 100 * cycles / row.timed()?.cycles.max(1)))
        };
        if self.machine.is_some() {
            all.extend([
                column("ipc", "", |row: &Row| decimal(row.run().and_then(|it| it.rates.ipc), 2)),
                column("bus", "", |row: &Row| {
                    decimal(row.run().and_then(|it| it.rates.bus_use), 2)
                }),
                column("main stall", "", move |row| main_stall(row).unwrap_or_default()),
            ]);
        }
        all.push(column("", "", |row: &Row| match &row.error {
            Some(error) => format!("error: {}", error.lines().next().unwrap_or_default()),
            None => remarks([
                (row.is_sampled(), "sampled"),
                (row.is_beyond_the_rtl(), "beyond the RTL"),
            ]),
        }));
        cells(&all, self.rows.iter().filter(|it| it.skipped_area_mm2.is_none()))
    }

    /// The same for the means, if they say more than the points do.
    pub(super) fn brief_means(&self) -> Option<Vec<Vec<String>>> {
        let mut all = Vec::from_iter(self.axis_columns(|it: &Mean| &it.values));
        all.push(column("speedup", "", |it: &Mean| brief_speedup(it.comparison)));
        all.extend(
            cost_columns(|it: &Mean| it.cost, |it| it.cost.map(|it| it.area_mm2))
                .into_iter()
                .filter(|_| self.machine.is_some()),
        );
        all.push(column("", "", |it: &Mean| {
            remarks([
                (self.is_baseline(&it.values), "baseline"),
                (it.over_budget, "over budget"),
                (it.on_area_front && self.varies(|it| it.area_mm2), "Pareto"),
                (it.sampled, "sampled"),
                (it.beyond_the_rtl, "beyond the RTL"),
            ])
        }));
        (self.means.len() > 1 && (self.programs.len() > 1 || !self.budgets.is_empty()))
            .then(|| cells(&all, &self.means))
    }

    /// Whether the machines differ in this cost.
    pub(super) fn varies(&self, price: fn(Cost) -> f64) -> bool {
        let prices = || self.means.iter().filter_map(|it| it.cost.map(price));
        prices().next().is_some_and(|first| prices().any(|it| it != first))
    }

    /// What a reader of the tables must know.
    pub fn remarks(&self) -> Vec<String> {
        let mut lines = Vec::new();
        if self.rows.iter().filter(|it| it.comparison.speedup.is_some()).count()
            > self.programs.len().max(1)
        {
            lines.push(format!("Speed-ups are over {}.", self.baseline_name()));
        }
        let chance = if self.machine.is_some() { "seeds" } else { "runs" };
        lines.extend(self.seed_spread.map(|spread| {
            format!("The baseline's {chance} differ by {:.1}%, and ~ marks a difference within that. --seeds N gives intervals.", 100.0 * (spread - 1.0))
        }));
        if self.rows.iter().any(|it| it.comparison.speedup_interval.is_some()) {
            let source = if self.seeds > 1 {
                format!("{} {chance}", self.seeds)
            } else {
                "the samples".to_owned()
            };
            lines.push(format!(
                "± is a 95% confidence interval from {source}, and ~ marks one that holds 1."
            ));
        }
        if !self.budgets.is_empty() {
            let budgets =
                Vec::from_iter(self.budgets.iter().map(ToString::to_string)).join(" and ");
            match self.rows.iter().filter(|it| it.skipped_area_mm2.is_some()).count() {
                0 => {}
                count => lines
                    .push(format!("{count} points are over the area budget, and were not run.")),
            }
            lines.push(match self.best() {
                Some(best) => format!(
                    "The best machine with {budgets}: {}, at a speed-up of {}.",
                    self.label(&best.values, &[]),
                    brief_speedup(best.comparison)
                ),
                None => format!("No machine that ran has {budgets}."),
            });
        }
        lines
    }

    /// The main figures, aligned for a terminal.
    pub fn text(&self) -> String {
        let heading = format!(
            "\nGeometric means over {} programs. Energy and area are estimates for comparing machines.\n",
            self.programs.len()
        );
        let heading = if self.machine.is_some() {
            heading
        } else {
            format!("\nGeometric means over {} programs.\n", self.programs.len())
        };
        aligned(&self.brief())
            + &self.brief_means().map(|it| heading + &aligned(&it)).unwrap_or_default()
    }
}
