//! The results of a sweep as one page that needs no script and no other file.

use std::fmt::Write;

use super::plot::{Plot, escape};
use super::report::Report;
use super::table::Column;

const STYLE: &str = "body{font:15px system-ui,sans-serif;margin:2em auto;max-width:70em;padding:0 1em}
table{border-collapse:collapse}td,th{padding:.15em .7em;text-align:left;vertical-align:top}
.figures{overflow-x:auto;white-space:nowrap}tr:nth-child(even){background:#f4f4f4}
[role=img]{display:inline-block;vertical-align:top;margin:0 1em 1em 0;zoom:1.5}svg{max-width:100%;height:auto}";

fn table(rows: &[Vec<String>]) -> String {
    let row = |(index, row): (usize, &Vec<String>)| {
        let tag = if index == 0 { "th" } else { "td" };
        format!(
            "<tr>{}</tr>\n",
            String::from_iter(row.iter().map(|cell| format!("<{tag}>{}</{tag}>", escape(cell))))
        )
    };
    format!("<table>\n{}</table>\n", String::from_iter(rows.iter().enumerate().map(row)))
}

fn glossary<T>(file: &str, columns: Vec<Column<'_, T>>) -> String {
    let header = vec![format!("Column of {file}"), "Meaning".to_owned()];
    table(&Vec::from_iter(
        [header].into_iter().chain(columns.into_iter().map(|it| vec![it.name, it.meaning])),
    ))
}

impl Report {
    /// How it was made, the `plots`, the tables, and what their columns mean.
    pub(super) fn html(&self, plots: &[Plot]) -> String {
        let mut page = format!(
            "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>trilane sweep</title>\n<style>{STYLE}</style>\n\
             <h1>trilane sweep</h1>\n<p>Made by trilane {} with <code>{}</code></p>\n",
            escape(&self.version),
            escape(&self.command)
        );
        match &self.machine {
            None => page += "<p>The machine is the x86-64 host. Its runs took turns.</p>\n",
            Some(machine) => {
                _ = writeln!(
                    page,
                    "<details><summary>The machine, before the axes are set. Its energy and area are estimates for comparing \
                     machines.</summary><pre>{}</pre></details>",
                    escape(&machine.describe())
                )
            }
        }
        self.remarks().iter().for_each(|line| _ = writeln!(page, "<p>{}</p>", escape(line)));
        for Plot { title, svg, .. } in plots {
            _ = writeln!(page, r#"<div role="img" aria-label="{}">{svg}</div>"#, escape(title));
        }
        if let Some(means) = self.brief_means() {
            let programs = escape(&self.programs.join(", "));
            _ = writeln!(
                page,
                "<h2>Geometric means</h2>\n<p>Over {programs}.</p><div class=\"figures\">{}</div>",
                table(&means)
            );
        }
        _ = writeln!(
            page,
            "<h2>All points</h2>\n<div class=\"figures\">{}</div>",
            table(&self.brief())
        );
        page += "<h2>Columns</h2>\n<p>Above, <code>bus</code> is <code>bus_use</code>, and <code>main stall</code> the largest \
                 of the <code>stalls</code> but <code>useful</code>, as a share of the cycles.</p>\n";
        page + &glossary("results.csv", self.columns())
            + &glossary("means.csv", self.mean_columns())
            + "</html>\n"
    }
}
