//! Rows of text, aligned for a terminal or quoted for a spreadsheet.

use std::borrow::Cow;
use std::fmt;

/// Users' text with its control characters spelled out, so that it stays on one line and cannot
/// command a terminal.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return text.into();
    }
    let spelled = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(spelled).collect::<String>().into()
}

/// The first column is aligned left. So is any other in which a cell holds no figure.
#[derive(Clone, Debug, Default)]
pub(crate) struct Table {
    has_heading: bool,
    rows: Vec<Vec<String>>,
}

pub(crate) struct Column {
    width: usize,
    pub has_figures: bool,
}

impl Table {
    pub fn new<S: ToString>(headings: impl IntoIterator<Item = S>) -> Self {
        let mut table = Self { has_heading: true, rows: Vec::new() };
        table.row(headings);
        table
    }

    pub fn row<S: ToString>(&mut self, cells: impl IntoIterator<Item = S>) {
        self.rows.push(cells.into_iter().map(|cell| cell.to_string()).collect());
    }

    /// The headings, if there are any, and then the other rows.
    pub fn rows(&self) -> &[Vec<String>] {
        &self.rows
    }

    pub fn columns(&self) -> Vec<Column> {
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
