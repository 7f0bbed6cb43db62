//! One HTML page that needs no other file and runs no script. All text passes through `Escaped`.

use std::fmt::Write;

use super::Table;
use super::picture::{Figure, Picture};
use crate::error::Result;
use crate::formats::Escaped;

#[derive(Default)]
pub(crate) struct Page {
    title: Option<String>,
    body: String,
}

impl Page {
    /// Starts the part about one model. The first gives the page its title.
    pub fn part(&mut self, title: &str) {
        self.title.get_or_insert_with(|| title.to_owned());
        self.element("h1", title);
    }

    pub fn heading(&mut self, text: &str) {
        self.element("h2", text);
    }

    pub fn text(&mut self, text: &str) {
        self.element("p", text.trim());
    }

    fn element(&mut self, tag: &str, text: &str) {
        _ = writeln!(self.body, "<{tag}>{}</{tag}>", Escaped(text));
    }

    /// Each item may have a second line, in small print.
    pub fn list(&mut self, items: impl Iterator<Item = (String, Option<String>)>) {
        self.body += "<ul>\n";
        for (item, detail) in items {
            let detail = detail.map(|detail| format!("<br><small>{}</small>", Escaped(&detail)));
            _ = writeln!(self.body, "<li>{}{}</li>", Escaped(&item), detail.unwrap_or_default());
        }
        self.body += "</ul>\n";
    }

    pub fn table(&mut self, table: &Table) {
        self.bars(table, &[]);
    }

    /// A table with a bar at the end of each row after the headings. A full bar has length 1.
    pub fn bars(&mut self, table: &Table, lengths: &[f64]) {
        let columns = table.columns();
        self.body += "<table>\n";
        for (line, row) in table.rows().iter().enumerate() {
            let tag = if line == 0 { "th" } else { "td" };
            self.body += "<tr>";
            for (cell, column) in row.iter().zip(&columns) {
                let class = if column.has_figures { " class=\"figure\"" } else { "" };
                _ = write!(self.body, "<{tag}{class}>{}</{tag}>", Escaped(cell));
            }
            if let Some(length) = line.checked_sub(1).and_then(|line| lengths.get(line)) {
                let percent = 100.0 * length.clamp(0.0, 1.0);
                _ = write!(
                    self.body,
                    r#"<td class="track"><div class="bar" style="width: {percent:.1}%"></div></td>"#
                );
            }
            self.body += "</tr>\n";
        }
        self.body += "</table>\n";
    }

    /// A picture that cannot be drawn leaves its reason, since the figures matter more.
    pub fn figure(&mut self, heading: &str, figure: Result<Figure>) {
        self.heading(heading);
        match figure.and_then(|Figure { picture, caption }| Ok((picture.svg()?, caption))) {
            Ok((svg, caption)) => {
                let fit = r#"<label><input type="checkbox" checked> fit to the page</label>"#;
                let caption = format!("<figcaption>{} {fit}</figcaption>", Escaped(&caption));
                _ = writeln!(
                    self.body,
                    "<figure>{caption}\n<div class=\"picture\">{svg}</div></figure>"
                );
            }
            Err(error) => self.text(&format!("Not drawn: {error}")),
        }
    }

    pub fn net(&mut self, picture: Picture, caption: &str) {
        self.figure("The net", Ok(Figure { picture, caption: caption.to_owned() }));
    }

    pub fn finish(&self) -> String {
        format!(
            r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{}</title>
<style>
{}</style>
</head>
<body>
{}</body>
</html>
"#,
            Escaped(self.title.as_deref().unwrap_or("occurra")),
            include_str!("page.css"),
            self.body
        )
    }
}
