//! Line plots of a sweep: one axis runs across, with a line for each setting of the others.

use std::io;

use plotters::coord::Shift;
use plotters::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::report::{Report, Row};
use crate::allocation::Purpose;

/// The stems of all the files that plots can have.
pub(super) const NAMES: [&str; 4] = ["cycles", "spills", "speedup", "area"];
const PANEL: (u32, u32) = (360, 270);
const COLUMNS: usize = 3;
const KEY_HEIGHT: u32 = 20;
const FONT: (&str, u32) = ("sans-serif", 15);
/// Okabe and Ito's, which the colour-blind can tell apart.
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<io::Error>>;

/// One figure of a sweep, with a panel for each program.
pub(super) struct Plot {
    /// A stem for its file's name.
    pub name: &'static str,
    /// What it shows.
    pub title: &'static str,
    /// The picture.
    pub svg: String,
}

/// The heights of one program's points, by line and by column.
struct Panel<'a> {
    title: &'a str,
    heights: FxHashMap<(usize, usize), f64>,
    /// How far across each stands, if not at its column.
    places: FxHashMap<(usize, usize), f64>,
}

struct Figure<'a> {
    axis: &'a str,
    columns: Vec<&'a String>,
    lines: Vec<String>,
    panels: Vec<Panel<'a>>,
    /// What a reader must know of the figures.
    notes: Vec<&'static str>,
}

impl Report {
    /// Speed-up along the first axis, and against area if that varies; and if the allocator or its registers vary, cycles and
    /// executed spills against registers.
    pub(super) fn plots(&self) -> io::Result<Vec<Plot>> {
        let position = |key: &str| self.axes.iter().position(|axis| axis == key);
        let cycles = |row: &Row| row.speedup.and(row.cycles().map(|cycles| cycles as f64));
        let spills = |row: &Row| {
            let count = |purpose| row.executed(purpose).map(|it| it.instructions as f64);
            Some(count(Purpose::Spill)? + count(Purpose::Reload)?)
        };
        let mut figures = Vec::new();
        if let Some(axis) = position("regs").or(position("allocator")) {
            figures.push((NAMES[0], "Cycles", self.figure(axis, cycles)));
            figures.push((NAMES[1], "Spills and reloads executed", self.figure(axis, spills)));
        }
        if !self.axes.is_empty() {
            figures.push((
                NAMES[2],
                "Speed-up over the first point",
                self.figure(0, |row| row.speedup),
            ));
        }
        let area = |row: &Row| row.cost().map(|it| it.area_mm2);
        if numbered(self.rows.iter().filter_map(area).map(f64::to_bits)).0.len() > 1 {
            let mut figure = self.figure_across(0, |row| row.speedup, area);
            figure.notes.push("Areas are estimates for comparing machines");
            figures.push((
                NAMES[3],
                "Speed-up against area",
                Figure { axis: "area (mm²)", ..figure },
            ));
        }
        let drawn = figures.into_iter().filter(|(.., figure)| !figure.panels.is_empty());
        drawn
            .map(|(name, title, figure)| Ok(Plot { name, title, svg: figure.svg(title)? }))
            .collect()
    }

    fn figure(&self, axis: usize, measure: impl Fn(&Row) -> Option<f64>) -> Figure<'_> {
        self.figure_across(axis, measure, |_| None)
    }

    fn figure_across(
        &self,
        axis: usize,
        measure: impl Fn(&Row) -> Option<f64>,
        place: impl Fn(&Row) -> Option<f64>,
    ) -> Figure<'_> {
        let axis = &self.axes[axis];
        let line = |row: &Row| self.label(row, axis);
        let (columns, column_of) = numbered(self.rows.iter().map(|row| &row.values[axis]));
        let (lines, line_of) = numbered(self.rows.iter().map(line));
        let mut panels = Vec::new();
        for rows in self.rows.chunk_by(|left, right| left.program == right.program) {
            let points = |measure: &dyn Fn(&Row) -> Option<f64>| {
                let key = |row: &Row| (line_of[&line(row)], column_of[&row.values[axis]]);
                let good = rows.iter().filter(|row| row.error.is_none());
                good.filter_map(|row| Some((key(row), measure(row)?))).collect()
            };
            panels.push(Panel {
                title: &rows[0].program,
                heights: points(&measure),
                places: points(&place),
            });
        }
        panels.retain(|panel| !panel.heights.is_empty());
        let is_beyond = self.rows.iter().any(|row| !row.beyond_the_rtl().is_empty());
        let notes = Vec::from_iter(
            is_beyond
                .then_some("Outside the validated range: the RTL cannot be some of these machines"),
        );
        Figure { axis, columns, lines, panels, notes }
    }
}

/// The different `items`, in the order in which they first come, and the index of each.
fn numbered<T: std::hash::Hash + Eq + Clone>(
    items: impl Iterator<Item = T>,
) -> (Vec<T>, FxHashMap<T, usize>) {
    let mut seen = FxHashSet::default();
    let distinct: Vec<T> = items.filter(|item| seen.insert(item.clone())).collect();
    let indices = distinct.iter().cloned().zip(0..).collect();
    (distinct, indices)
}

fn abbreviated(number: &f64) -> String {
    let units = [(1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (scale, unit) = units.into_iter().find(|it| *number >= it.0).unwrap_or((1.0, ""));
    format!("{}{unit}", (number / scale * 100.0).round() / 100.0)
}

impl Figure<'_> {
    fn svg(&self, title: &str) -> io::Result<String> {
        let mut text = String::new();
        self.draw(title, &mut text).map_err(io::Error::other)?;
        Ok(text)
    }

    fn draw(&self, title: &str, text: &mut String) -> Drawn {
        let columns = self.panels.len().min(COLUMNS);
        let rows = self.panels.len().div_ceil(columns);
        let width = PANEL.0 * columns.max(2) as u32;
        let head =
            KEY_HEIGHT * (2 + (self.lines.len().div_ceil(columns) + self.notes.len()) as u32);
        let area = SVGBackend::with_string(text, (width, head + PANEL.1 * rows as u32))
            .into_drawing_area();
        area.fill(&WHITE)?;
        area.draw(&Text::new(title, (10, 8), ("sans-serif", 20)))?;
        for (index, line) in self.lines.iter().enumerate().filter(|it| !it.1.is_empty()) {
            let x = 10 + (index % columns) as i32 * PANEL.0 as i32;
            let y = (2 + index / columns) as i32 * KEY_HEIGHT as i32 - 4;
            area.draw(&Circle::new((x + 5, y + 5), 5, COLOURS[index % COLOURS.len()].filled()))?;
            area.draw(&Text::new(&**line, (x + 16, y), FONT))?;
        }
        for (note, row) in self.notes.iter().zip(1..) {
            area.draw(&Text::new(*note, (10, (head - KEY_HEIGHT * row - 4) as i32), FONT))?;
        }
        let cells = area.split_vertically(head).1.split_evenly((rows, columns));
        self.panels
            .iter()
            .zip(&cells)
            .try_for_each(|(panel, cell)| self.draw_panel(panel, cell))?;
        area.present()
    }

    fn draw_panel(&self, panel: &Panel, area: &Area) -> Drawn {
        let highest = panel.heights.values().copied().fold(1.0, f64::max);
        let (is_placed, places) = (!panel.places.is_empty(), || panel.places.values().copied());
        let (least, most) = (places().fold(f64::MAX, f64::min), places().fold(0.0, f64::max));
        let margin = ((most - least) / 6.0).max(most / 1000.0);
        let across = if is_placed {
            least - margin..most + margin
        } else {
            -0.25..self.columns.len() as f64 - 0.75
        };
        let mut chart = ChartBuilder::on(area)
            .caption(panel.title, FONT)
            .margin(8)
            .x_label_area_size(36)
            .y_label_area_size(48)
            .build_cartesian_2d(across, 0.0..highest * if is_placed { 1.15 } else { 1.05 })?;
        let column = |x: &f64| {
            if is_placed {
                return ((x * 1e4).round() / 1e4).to_string();
            }
            let name = self.columns.get(*x as usize).filter(|_| x.fract() == 0.0);
            name.map_or_else(String::new, ToString::to_string)
        };
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .x_labels(if is_placed { 5 } else { self.columns.len().min(12) + 1 })
            .x_label_formatter(&column)
            .x_desc(self.axis)
            .y_labels(6)
            .y_label_formatter(&abbreviated)
            .label_style(FONT)
            .draw()?;
        for line in 0..self.lines.len() {
            let point = |column: usize| {
                let place = panel.places.get(&(line, column)).copied();
                Some((place.unwrap_or(column as f64), *panel.heights.get(&(line, column))?))
            };
            // A point's column no longer shows, so it has its value beside it.
            let label = |(column, name): (usize, &&String)| {
                Some(
                    EmptyElement::at(point(column).filter(|_| is_placed)?)
                        + Text::new(name.to_string(), (-8, -16), FONT),
                )
            };
            chart.draw_series(self.columns.iter().enumerate().filter_map(label))?;
            let style = COLOURS[line % COLOURS.len()].filled().stroke_width(2);
            chart.draw_series(
                LineSeries::new((0..self.columns.len()).filter_map(point), style).point_size(2),
            )?;
        }
        Ok(())
    }
}
