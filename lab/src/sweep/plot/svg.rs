//! Drawing for print. Lengths are points, and whatever differs by colour differs by shape too.

use std::fmt::Write;

/// The width of one of a paper's two columns.
pub const COLUMN: f64 = 252.0;
pub const FONT: f64 = 7.5;
pub const LINE: f64 = 9.5;
pub const MARGIN: f64 = 3.0;
/// So many series can be told apart.
pub const SERIES: usize = 12;

/// Okabe and Ito's, which the colour-blind can tell apart, without their yellow.
const COLOURS: [&str; 7] =
    ["#0072b2", "#d55e00", "#007a59", "#a8507f", "#9a6a00", "#3d3d3d", "#000000"];
const DASHES: [&str; 4] = ["none", "4 1.5", "1 1.5", "5 1.5 1 1.5"];
const SHAPES: [&str; 6] = [
    "m-2.3 0a2.3 2.3 0 1 0 4.6 0a2.3 2.3 0 1 0-4.6 0z",
    "m-2-2h4v4h-4z",
    "m0-2.9 2.7 4.7h-5.4z",
    "m0-3 2.6 3-2.6 3-2.6-3z",
    "m0 2.9 2.7-4.7h-5.4z",
    "m-.8-2.8h1.6v2h2v1.6h-2v2h-1.6v-2h-2v-1.6h2z",
];
/// A ground, and what is drawn on each 4-point tile of it in which colour.
const FILLS: [(&str, &str, &str); SERIES] = [
    ("#1b4a73", "", ""),
    ("#ffffff", "M-1 1l2-2M0 4l4-4M3 5l2-2", "#000"),
    ("#f0b060", "", ""),
    ("#d4ead9", "M1.5 2h1", "#000"),
    ("#8a3500", "M-1 3l2 2M0 0l4 4M3-1l2 2", "#fff"),
    ("#ffffff", "", ""),
    ("#f3d3e4", "M0 0l4 4M4 0l-4 4", "#000"),
    ("#cfe6f7", "M2 0v4", "#000"),
    ("#00573f", "M1.5 2h1", "#fff"),
    ("#fbf3b0", "M0 2h4", "#000"),
    ("#8a8a8a", "", ""),
    ("#ffffff", "M2 0v4M0 2h4", "#000"),
];

pub fn escape(text: &str) -> String {
    let text = text.replace(|it: char| it.is_control() && it != '\n', " ");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// About how wide `text` is, and rather more than less.
pub fn width(text: &str) -> f64 {
    let em = |it: char| match it {
        'i' | 'l' | 'j' | 't' | 'f' | 'r' | '.' | ',' | ' ' | ':' | '/' | '(' | ')' => 0.32,
        'm' | 'w' | 'A'..='Z' | '%' => 0.8,
        _ if it.is_ascii() => 0.58,
        _ => 1.0,
    };
    FONT * text.chars().map(em).sum::<f64>()
}

/// `text` with as much of its start left out as it takes to fit `room`.
pub fn fitted(text: &str, room: f64) -> String {
    let starts = text
        .char_indices()
        .map(|it| it.0)
        .chain([text.len()])
        .skip(text.chars().count().saturating_sub(200));
    let start =
        starts.into_iter().find(|&it| width(&text[it..]) + if it > 0 { FONT } else { 0.0 } <= room);
    start.map_or("…".to_owned(), |it| format!("{}{}", if it > 0 { "…" } else { "" }, &text[it..]))
}

/// How a series is shown, by its number.
#[derive(Clone, Copy)]
pub enum Key {
    Line(usize),
    Marker(usize),
    Fill(usize),
}

/// A picture that is drawn from the top down.
pub struct Canvas {
    name: &'static str,
    pub width: f64,
    /// How far down it has got.
    pub y: f64,
    body: String,
    has_fills: bool,
}

impl Canvas {
    pub fn new(name: &'static str, width: f64) -> Self {
        Self { name, width, y: MARGIN, body: String::new(), has_fills: false }
    }

    /// `anchor` is `start`, `middle` or `end`, and `y` is half way up the letters.
    pub fn text(&mut self, at: (f64, f64), anchor: &str, text: &str) {
        self.text_with(at, anchor, text, "");
    }

    pub fn text_with(&mut self, (x, y): (f64, f64), anchor: &str, text: &str, attributes: &str) {
        let y = y + 0.35 * FONT;
        _ = writeln!(
            self.body,
            r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}" {attributes}>{}</text>"#,
            escape(text)
        );
    }

    pub fn turned_text(&mut self, at: (f64, f64), degrees: f64, anchor: &str, text: &str) {
        self.text_with(
            at,
            anchor,
            text,
            &format!(r#"transform="rotate({degrees} {:.1} {:.1})""#, at.0, at.1),
        );
    }

    pub fn stroke(&mut self, points: &[(f64, f64)], colour: &str, thickness: f64, dashes: &str) {
        let points = Vec::from_iter(points.iter().map(|(x, y)| format!("{x:.1},{y:.1}"))).join(" ");
        _ = writeln!(
            self.body,
            r#"<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{thickness}" stroke-dasharray="{dashes}"/>"#
        );
    }

    pub fn line(&mut self, points: &[(f64, f64)], series: usize) {
        self.stroke(points, COLOURS[series % COLOURS.len()], 0.9, DASHES[series % DASHES.len()]);
    }

    /// The first six are solid, and the next six hollow.
    pub fn marker(&mut self, (x, y): (f64, f64), series: usize) {
        let (colour, shape) = (COLOURS[series % COLOURS.len()], SHAPES[series % SHAPES.len()]);
        let fill = if series < SHAPES.len() { colour } else { "#fff" };
        _ = writeln!(
            self.body,
            r#"<path d="M{x:.1} {y:.1}{shape}" fill="{fill}" stroke="{colour}" stroke-width=".7"/>"#
        );
    }

    /// An error bar between two points, one above or beside the other.
    pub fn whisker(&mut self, from: (f64, f64), to: (f64, f64)) {
        let (across, up) = if from.1 == to.1 && from.0 != to.0 { (0.0, 1.8) } else { (3.2, 0.0) };
        let cap = |(x, y): (f64, f64)| [(x - across, y - up), (x + across, y + up), (x, y)];
        self.stroke(&[&cap(from)[..], &[to], &cap(to)].concat(), "#000", 0.6, "none");
    }

    pub fn rectangle(
        &mut self,
        (x, y): (f64, f64),
        (width, height): (f64, f64),
        fill: &str,
        edge: &str,
    ) {
        _ = writeln!(
            self.body,
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.2}" height="{height:.2}" fill="{fill}" stroke="{edge}" stroke-width=".4"/>"#
        );
    }

    pub fn bar(&mut self, corner: (f64, f64), size: (f64, f64), series: usize) {
        self.has_fills = true;
        self.rectangle(corner, size, &format!("url(#{}{})", self.name, series % SERIES), "#000");
    }

    /// A paragraph, whose lines start at `indent`.
    fn paragraph(&mut self, indent: f64, text: &str, attributes: &str) {
        let (room, mut lines) = (self.width - MARGIN - indent, Vec::<String>::new());
        for word in text.split(' ') {
            match lines.last_mut().filter(|it| width(it) + width(word) + 0.32 * FONT <= room) {
                Some(line) => *line += &format!(" {word}"),
                None => lines.push(fitted(word, room)),
            }
        }
        for line in lines {
            self.text_with((indent, self.y + LINE / 2.0), "start", &line, attributes);
            self.y += LINE;
        }
    }

    pub fn note(&mut self, text: &str) {
        self.paragraph(MARGIN, text, "");
    }

    /// A line of a list, after its `bullet`.
    pub fn item(&mut self, bullet: &str, text: &str) {
        self.text((MARGIN + 9.0, self.y + LINE / 2.0), "end", bullet);
        self.paragraph(MARGIN + 13.0, text, "");
    }

    /// In as many columns as fit.
    pub fn legend(&mut self, entries: &[(Key, String)]) {
        const SWATCH: f64 = 21.0;
        let widest = entries.iter().map(|it| width(&it.1)).fold(0.0, f64::max) + SWATCH + 6.0;
        let columns = (((self.width - MARGIN) / widest) as usize).max(1);
        for row in entries.chunks(columns) {
            let top = self.y;
            for (place, (key, label)) in row.iter().enumerate() {
                let (x, y) = (MARGIN + place as f64 * widest, top + LINE / 2.0);
                match *key {
                    Key::Fill(series) => self.bar((x + 2.0, y - 3.5), (15.0, 7.0), series),
                    Key::Line(series) => self.line(&[(x, y), (x + 18.0, y)], series),
                    Key::Marker(_) => {}
                }
                if let Key::Line(series) | Key::Marker(series) = *key {
                    self.marker((x + 9.0, y), series);
                }
                self.y = top;
                self.paragraph(x + SWATCH, label, "");
            }
        }
        self.y += 2.0;
    }

    pub fn finish(self, title: &str) -> String {
        let (Canvas { name, width, body, .. }, height) = (&self, (self.y + MARGIN).ceil());
        let pattern = |(index, (ground, path, ink)): (usize, &(&str, &str, &str))| {
            let figure = if path.is_empty() {
                String::new()
            } else {
                format!(
                    r#"<path d="{path}" stroke="{ink}" stroke-width=".6" stroke-linecap="round"/>"#
                )
            };
            format!(
                r#"<pattern id="{name}{index}" width="4" height="4" patternUnits="userSpaceOnUse"><rect width="4" height="4" fill="{ground}"/>{figure}</pattern>"#
            )
        };
        let patterns =
            String::from_iter(FILLS.iter().enumerate().filter(|_| self.has_fills).map(pattern));
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}pt\" height=\"{height}pt\" viewBox=\"0 0 {width} {height}\" \
             font-family=\"Helvetica, Arial, sans-serif\" font-size=\"{FONT}\">\n<title>{}</title>\n<defs>{patterns}</defs>\n\
             <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n",
            escape(title)
        )
    }
}
