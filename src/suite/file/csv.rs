//! Reads an event log in CSV: a row is an event, and the rows of one case are a test.

use csv::{Reader, ReaderBuilder, StringRecord, Trim};
use hashbrown::HashMap;

use super::lifecycles::Lifecycles;
use super::{Builder, LogOptions, Written, dates};
use crate::diagnostic::{Diagnostic, Source};
use crate::error::Result;
use crate::limits::Limits;
use crate::setting::Sentence;

const SEPARATORS: [u8; 4] = *b",;\t|";

/// The usual headers of each column, the likeliest first, in lower case and with only their letters.
const CASE: &[&str] = &[
    "caseconceptname",
    "tconceptname",
    "traceconceptname",
    "caseid",
    "case",
    "traceid",
    "trace",
    "casename",
    "casekey",
    "casenumber",
    "processinstanceid",
    "instanceid",
    "testid",
    "test",
];
const ACTIVITY: &[&str] = &[
    "conceptname",
    "econceptname",
    "eventconceptname",
    "activity",
    "activityname",
    "eactivity",
    "event",
    "eventname",
    "task",
    "taskname",
    "action",
    "transition",
    "activityid",
    "activityen",
];
const TIMESTAMP: &[&str] = &[
    "timetimestamp",
    "etimetimestamp",
    "eventtimetimestamp",
    "timestamp",
    "completetimestamp",
    "endtimestamp",
    "completetime",
    "endtime",
    "enddate",
    "eventtime",
    "datetime",
    "ddmmyyyyhhmm",
    "starttimestamp",
    "starttime",
    "startdate",
    "time",
    "date",
];
const LIFECYCLE: &[&str] = &["lifecycletransition", "elifecycletransition", "lifecycle"];

fn reader(text: &str, separator: u8) -> Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(separator).trim(Trim::All).has_headers(false).flexible(true);
    builder.from_reader(text.as_bytes())
}

/// The rows that hold anything, each with its line.
fn rows(text: &str, separator: u8) -> impl Iterator<Item = (usize, StringRecord)> {
    // Text in memory with rows of any length gives no errors.
    let rows = reader(text, separator).into_records().flatten();
    let mut counted = (0, 1);
    let with_line = move |row: StringRecord| {
        let start = row.position().map_or(0, |position| position.byte() as usize);
        let start = text.len() - text[start..].trim_start_matches('\n').len();
        counted = (start, counted.1 + text[counted.0..start].matches('\n').count());
        (counted.1, row)
    };
    let is_filled = |row: &StringRecord| row.iter().any(|cell| !matches!(cell, "" | "\x1a"));
    // Spreadsheets may name the separator on a line of its own.
    rows.filter(move |row| is_filled(row) && !row[0].starts_with("sep=")).map(with_line)
}

struct Header<'a> {
    file: &'a str,
    line: usize,
    names: StringRecord,
}

impl Header<'_> {
    /// The column that the user names, or else the one with a usual name.
    fn find(&self, given: Option<&String>, usual: &[&str]) -> Result<Option<usize>> {
        let letters = |name: &str| name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        let like = |wanted: &str| self.names.iter().position(|name| letters(name) == wanted);
        let Some(given) = given else { return Ok(usual.iter().find_map(|name| like(name))) };
        let found =
            self.names.iter().position(|name| name == given).or_else(|| like(&letters(given)));
        let error =
            || self.error(format!("the log has no column `{given}`")).suggest(given, &self.names);
        Ok(Some(found.ok_or_else(error)?))
    }

    fn require(
        &self,
        setting: &'static str,
        given: Option<&String>,
        usual: &[&str],
    ) -> Result<usize> {
        let error = || {
            self.error(format!("no column of this log is known to hold the {setting}"))
                .advice(Sentence::new("name it with `{}`", [setting]))
                .note("a suite is in JSON Lines, XES or CSV, and comes after the model")
        };
        Ok(self.find(given, usual)?.ok_or_else(error)?)
    }

    fn error(&self, message: String) -> Diagnostic {
        let names = self.names.iter().map(|name| format!("`{name:.40}`")).collect::<Vec<_>>();
        let error = Diagnostic::error(message).at_line(self.file, self.line, None);
        error.note(format!("read as CSV, its columns are {}", names.join(", ")))
    }
}

pub(super) fn read(
    source: &Source,
    options: &LogOptions,
    builder: &mut Builder<'_>,
    limits: &Limits,
) -> Result<()> {
    let (file, text) = (&*source.file, &*source.text);
    let columns = |&separator: &u8| rows(text, separator).next().map(|(_, header)| header.len());
    let separator = SEPARATORS.into_iter().rev().max_by_key(columns).unwrap_or(b',');
    let mut rows = rows(text, separator);
    let Some((line, names)) = rows.next() else { return Ok(()) };
    let header = Header { file, line, names };
    let case = header.require("case", options.case.as_ref(), CASE)?;
    let activity = header.require("activity", options.activity.as_ref(), ACTIVITY)?;
    let timestamp = header.find(options.timestamp.as_ref(), TIMESTAMP)?;
    let lifecycle = header.find(None, LIFECYCLE)?;

    let (mut lifecycles, mut pacer) = (Lifecycles::new(builder.net), limits.pacer());
    let (mut numbers, mut cases) = (HashMap::<String, usize>::new(), Vec::new());
    let (mut steps, mut stamps, mut orders) = (Vec::new(), Vec::new(), Vec::new());
    for (line, row) in rows {
        pacer.spend(4)?;
        let error = |message| Diagnostic::error(message).at_line(file, line, None);
        if row.iter().skip(header.names.len()).any(|cell| !cell.is_empty()) {
            Err(error(format!(
                "this row has {} cells, and the header {}",
                row.len(),
                header.names.len()
            )))?;
        }
        let cell = |column: usize| {
            let cell = row.get(column).filter(|cell| !cell.is_empty());
            cell.ok_or_else(|| error(format!("this row has no `{}`", &header.names[column])))
        };
        if timestamp.is_none()
            && cases.is_empty()
            && let Some((name, _)) =
                header.names.iter().zip(&row).find(|(_, cell)| dates::is_date(cell))
        {
            let warning = Diagnostic::warning("the events are taken in the order of their rows");
            let advice = Sentence::new("`{}` orders them by that column", [("timestamp", name)]);
            builder.suite.warnings.push(warning.located(file).advice(advice));
        }
        let name = cell(case)?;
        let number = *numbers.entry_ref(name).or_insert_with(|| {
            cases.push((name.to_owned(), line));
            orders.push(Vec::new());
            cases.len() - 1
        });
        let stage = lifecycle.and_then(|column| cell(column).ok()).unwrap_or("complete");
        if let Some(name) = lifecycles.name(builder, cell(activity)?, stage) {
            orders[number].push(steps.len());
            steps.push(Some(
                builder.step(&Written { transition: name.into(), ..Written::default() }),
            ));
            stamps.extend(timestamp.map(cell).transpose()?.map(|stamp| (line, stamp.to_owned())));
        }
    }
    dates::sort(&mut orders, &stamps, file, limits)?;
    for ((name, line), events) in cases.into_iter().zip(orders) {
        let steps = events.into_iter().filter_map(|event| steps[event].take()).collect();
        builder.add_test(Some(name), line as u64, steps);
    }
    lifecycles.finish(&mut builder.suite)
}
