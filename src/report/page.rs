//! One HTML page that needs no other file and runs no script. All text passes through `Escaped`.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};

use super::Table;
use super::picture::{Figure, Picture};
use crate::error::Result;
use crate::formats::Escaped;

/// An HTML page that needs no other file and runs no script. It displays as its HTML, and the pages
/// of several results collect into one.
///
/// ```
/// use occurra::{Criterion, Model, Options, PathOptions, Report};
///
/// let mut options = Options::default();
/// options.pictures = true;
/// let model = Model::load("datasets/database.cpnl")?;
/// let html = model.count(&[Criterion::Arcs], &PathOptions::default(), &options)?.page().to_string();
/// assert!(html.starts_with("<!DOCTYPE html>") && html.contains("<svg"));
/// # Ok::<(), occurra::Error>(())
/// ```
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Page {
    title: Option<String>,
    body: String,
}

impl Page {
    /// The start of the part about one model.
    pub(crate) fn titled(title: &str) -> Self {
        let mut page = Self { title: Some(title.to_owned()), body: String::new() };
        page.element("h1", title);
        page
    }

    /// Adds the body of another page. The first title is kept.
    pub(crate) fn append(&mut self, other: &Self) {
        self.title = self.title.take().or_else(|| other.title.clone());
        self.body += &other.body;
    }

    pub(crate) fn preformatted(&mut self, text: &str) {
        self.element("pre", text);
    }

    pub(crate) fn heading(&mut self, text: &str) {
        self.element("h2", text);
    }

    pub(crate) fn text(&mut self, text: &str) {
        self.element("p", text.trim());
    }

    fn element(&mut self, tag: &str, text: &str) {
        _ = writeln!(self.body, "<{tag}>{}</{tag}>", Escaped(text));
    }

    /// Each item may have a second line, in small print.
    pub(crate) fn list(&mut self, items: impl Iterator<Item = (String, Option<String>)>) {
        self.body += "<ul>\n";
        for (item, detail) in items {
            let detail = detail.map(|detail| format!("<br><small>{}</small>", Escaped(&detail)));
            _ = writeln!(self.body, "<li>{}{}</li>", Escaped(&item), detail.unwrap_or_default());
        }
        self.body += "</ul>\n";
    }

    pub(crate) fn table(&mut self, table: &Table) {
        self.bars(table, &[]);
    }

    /// A table with a bar at the end of each row after the headings. A full bar has length 1.
    pub(crate) fn bars(&mut self, table: &Table, lengths: &[f64]) {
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
    fn illustration(&mut self, heading: &str, figure: Result<Figure>) {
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

    pub(crate) fn net(&mut self, picture: Picture, caption: &str) {
        self.illustration("The net", Ok(Figure { picture, caption: caption.to_owned() }));
    }

    pub(crate) fn graph(&mut self, figure: Result<Figure>) {
        self.illustration("The occurrence graph", figure);
    }
}

impl FromIterator<Self> for Page {
    fn from_iter<I: IntoIterator<Item = Self>>(pages: I) -> Self {
        let mut whole = Self::default();
        pages.into_iter().for_each(|page| whole.append(&page));
        whole
    }
}

impl fmt::Display for Page {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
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
