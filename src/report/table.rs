//! Rows of text, aligned for a terminal or quoted for a spreadsheet.

use std::fmt;

use super::printable;
use crate::count::Count;

/// The cells of one row of a [`Table`], each after the heading of its column.
pub type Row = Vec<(String, String)>;

/// How a row shows a huge count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Digits {
    /// For a person, as in `1.21e35`.
    Few,
    /// For a spreadsheet.
    All,
}

impl Digits {
    pub(super) fn show(self, count: &Count) -> String {
        match self {
            Self::Few => count.to_string(),
            Self::All => format!("{count:#}"),
        }
    }
}

/// The [rows](super::Report::rows) of results. It displays aligned, for a terminal.
///
/// The first column is aligned left. So is any other in which a cell holds no figure.
#[derive(Clone, Debug, Default)]
pub struct Table {
    has_heading: bool,
    rows: Vec<Vec<String>>,
}

pub(super) struct Column {
    width: usize,
    pub has_figures: bool,
}

impl Table {
    /// A table with the columns `headings`, and one for each other heading that some row has, in the
    /// order of the fullest row.
    pub fn of_rows(headings: &[&str], rows: &[Row]) -> Self {
        let mut headings = headings.to_vec();
        let fullest = rows.iter().max_by_key(|row| row.len());
        for (heading, _) in fullest.into_iter().chain(rows).flatten() {
            if !headings.contains(&heading.as_str()) {
                headings.push(heading);
            }
        }
        let mut table = Self::new(&headings);
        for row in rows {
            let cell = |heading| row.iter().find(|cell| cell.0 == heading).map_or("", |it| &it.1);
            table.row(headings.iter().copied().map(cell));
        }
        table
    }

    pub(super) fn new<S: ToString>(headings: impl IntoIterator<Item = S>) -> Self {
        let mut table = Self { has_heading: true, rows: Vec::new() };
        table.row(headings);
        table
    }

    pub(super) fn row<S: ToString>(&mut self, cells: impl IntoIterator<Item = S>) {
        self.rows.push(cells.into_iter().map(|cell| cell.to_string()).collect());
    }

    /// The headings, if there are any, and then the other rows.
    pub(super) fn rows(&self) -> &[Vec<String>] {
        &self.rows
    }

    pub(super) fn columns(&self) -> Vec<Column> {
        let mut columns: Vec<Column> = Vec::new();
        for (line, row) in self.rows.iter().enumerate() {
            columns.extend(
                (columns.len()..row.len()).map(|at| Column { width: 0, has_figures: at > 0 }),
            );
            for (column, cell) in columns.iter_mut().zip(row) {
                column.width = printable(cell).chars().count().max(column.width);
                column.has_figures &= is_figure(cell) || (line == 0 && self.has_heading);
            }
        }
        columns
    }

    /// The table as CSV, in which no cell can be taken for a formula.
    pub fn csv(&self) -> String {
        let columns = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let mut writer = csv::Writer::from_writer(Vec::new());
        for row in &self.rows {
            let cells =
                (0..columns).map(|column| inert(row.get(column).map_or("", String::as_str)));
            writer.write_record(cells).expect("rows of one length can be written to memory");
        }
        String::from_utf8_lossy(&writer.into_inner().unwrap_or_default()).into_owned()
    }
}

/// A spreadsheet runs a cell that starts like a formula, and shows it as text after an apostrophe.
fn inert(cell: &str) -> String {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '\t', '\r']);
    format!("{}{cell}", if is_formula { "'" } else { "" })
}

fn is_figure(cell: &str) -> bool {
    let digits = cell.trim_start_matches("at least ");
    digits.starts_with(|c: char| c.is_ascii_digit()) || ["", "-", "infinite"].contains(&cell)
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = self.columns();
        for row in &self.rows {
            let mut line = String::new();
            for (cell, &Column { width, has_figures: right }) in row.iter().zip(&columns) {
                let cell = printable(cell);
                let padding = " ".repeat(width - cell.chars().count());
                line.extend(if right {
                    [&*padding, &*cell, "  "]
                } else {
                    [&*cell, &*padding, "  "]
                });
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn awkward() -> Table {
        let mut table = Table::new(["name", "count"]);
        table.row(["=1+1", "7"]);
        table.row(["a\n\"b\"", "1102"]);
        table
    }

    #[test]
    fn figures_align_right_and_names_stay_on_their_line() {
        assert_eq!(awkward().to_string(), "name    count\n=1+1        7\na\\n\"b\"   1102\n");
    }

    #[test]
    fn a_spreadsheet_gets_no_formula() {
        assert_eq!(awkward().csv(), "name,count\n'=1+1,7\n\"a\n\"\"b\"\"\",1102\n");
    }
}
