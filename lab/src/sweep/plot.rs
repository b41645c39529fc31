//! Line plots of a sweep: one axis runs across, with a line for each setting of the others.

use std::io;

use plotters::coord::Shift;
use plotters::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::report::{Report, Row};
use crate::allocation::Purpose;

/// The stems of all the files that plots can have.
pub(super) const NAMES: [&str; 3] = ["cycles", "spills", "speedup"];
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
}

struct Figure<'a> {
    axis: &'a str,
    columns: Vec<&'a String>,
    lines: Vec<String>,
    panels: Vec<Panel<'a>>,
}

impl Report {
    /// Speed-up along the first axis; and if the allocator or its registers vary, cycles and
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
        let drawn = figures.into_iter().filter(|(.., figure)| !figure.panels.is_empty());
        drawn
            .map(|(name, title, figure)| Ok(Plot { name, title, svg: figure.svg(title)? }))
            .collect()
    }

    fn figure(&self, axis: usize, measure: impl Fn(&Row) -> Option<f64>) -> Figure<'_> {
        let axis = &self.axes[axis];
        let line = |row: &Row| self.label(row, axis);
        let (columns, column_of) = numbered(self.rows.iter().map(|row| &row.values[axis]));
        let (lines, line_of) = numbered(self.rows.iter().map(line));
        let mut panels = Vec::new();
        for rows in self.rows.chunk_by(|left, right| left.program == right.program) {
            let point = |row: &Row| {
                Some(((line_of[&line(row)], column_of[&row.values[axis]]), measure(row)?))
            };
            let good = rows.iter().filter(|row| row.error.is_none());
            panels
                .push(Panel { title: &rows[0].program, heights: good.filter_map(point).collect() });
        }
        panels.retain(|panel| !panel.heights.is_empty());
        Figure { axis, columns, lines, panels }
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
        let head = KEY_HEIGHT * (2 + self.lines.len().div_ceil(columns) as u32);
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
        let cells = area.split_vertically(head).1.split_evenly((rows, columns));
        self.panels
            .iter()
            .zip(&cells)
            .try_for_each(|(panel, cell)| self.draw_panel(panel, cell))?;
        area.present()
    }

    fn draw_panel(&self, panel: &Panel, area: &Area) -> Drawn {
        let highest = panel.heights.values().copied().fold(1.0, f64::max);
        let mut chart = ChartBuilder::on(area)
            .caption(panel.title, FONT)
            .margin(8)
            .x_label_area_size(36)
            .y_label_area_size(48)
            .build_cartesian_2d(-0.25..self.columns.len() as f64 - 0.75, 0.0..highest * 1.05)?;
        let column = |x: &f64| {
            let name = self.columns.get(*x as usize).filter(|_| x.fract() == 0.0);
            name.map_or_else(String::new, ToString::to_string)
        };
        chart
            .configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .x_labels(self.columns.len().min(12) + 1)
            .x_label_formatter(&column)
            .x_desc(self.axis)
            .y_labels(6)
            .y_label_formatter(&abbreviated)
            .label_style(FONT)
            .draw()?;
        for line in 0..self.lines.len() {
            let point = |column: usize| Some((column as f64, *panel.heights.get(&(line, column))?));
            let style = COLOURS[line % COLOURS.len()].filled().stroke_width(2);
            chart.draw_series(
                LineSeries::new((0..self.columns.len()).filter_map(point), style).point_size(2),
            )?;
        }
        Ok(())
    }
}
