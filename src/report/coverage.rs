//! The result of `cover`.

use std::fmt::Write;

use num_bigint::BigUint;
use serde_json::{Value, json};

use super::generation::{put_size, size};
use super::json::{Object, put, put_skipped};
use super::size::{self, plural};
use super::{Table, printable, requirement};
use crate::count::{Answer, Count};
use crate::suite::{Coverage, Misfit, Requirement, Share};

impl Coverage {
    pub fn table(&self) -> Table {
        let mut table = Table::new(["criterion", "required", "covered", "percent"]);
        for (Answer { criterion, count, .. }, share) in self.criteria() {
            let is_least = matches!(count, Count::Bounded { .. } | Count::AtLeast(_));
            let percent =
                format!("{}{:.2}%", if is_least { "at least " } else { "" }, share.percent);
            table.row([
                self.requirements.label(*criterion),
                count.to_string(),
                share.covered.to_string(),
                percent,
            ]);
        }
        table
    }

    pub fn text(&self, model: &str, suite: &str) -> String {
        let (requirements, net) = (&self.requirements, &self.requirements.size.net);
        let mut text = size::text(model, &requirements.size);
        let _ = write!(text, "{}: {}", printable(suite), size(self.tests, self.steps));
        let misfits = self.misfits.len() as u64;
        text.extend((misfits > 0).then(|| {
            format!(", not counting {misfits} test{} that the model cannot follow", plural(misfits))
        }));
        if let Some(events) = self.skipped_events.filter(|&events| events > 0) {
            let _ = write!(text, "; {events} event{} skipped", plural(events));
        }
        if let Some(length) = requirements.options.max_length {
            let _ = write!(
                text,
                "\nThe figures are of what a test of at most {length} step{} can cover.",
                plural(length)
            );
        }
        let _ = write!(text, "\n\n{}", self.table());
        text.extend(requirements.uncounted().map(|line| format!("\n{}\n", printable(&line))));
        for (answer, share) in self.criteria() {
            let Some(missing) = share.missing.as_ref().filter(|missing| !missing.is_empty()) else {
                continue;
            };
            let cut = if is_whole(answer, share, missing) {
                ""
            } else {
                ", the first of more (see --limit)"
            };
            let _ = writeln!(text, "\nMissing from {}: {}{cut}", answer.criterion, missing.len());
            for each in missing {
                let _ = writeln!(text, "  {}", requirement::line(net, answer.criterion, each));
                if !answer.criterion.is_about_paths() {
                    let _ = writeln!(text, "    way: {}", requirement::way_text(net, &each.way));
                }
            }
        }
        text
    }

    pub fn json(&self, model: &str, suite: &str) -> Object {
        let (requirements, net) = (&self.requirements, &self.requirements.size.net);
        let mut object = size::json(model, &requirements.size);
        put(&mut object, "suite", suite);
        put_size(&mut object, self.tests, self.steps);
        put_skipped(&mut object, self.skipped_events);
        if let Some(length) = requirements.options.max_length {
            put(&mut object, "max_length", length.to_string());
        }
        let criterion = |(answer, share): (&Answer, &Share)| {
            let mut object = requirements.answer_json(answer);
            put(&mut object, "covered", share.covered.to_string());
            put(&mut object, "percent", share.percent);
            if let Some(missing) = &share.missing {
                let listed =
                    missing.iter().map(|each| requirement::json(net, answer.criterion, each));
                put(&mut object, "missing", Value::from_iter(listed));
                put(&mut object, "missing_complete", is_whole(answer, share, missing));
            }
            (answer.criterion.name(), object)
        };
        put(&mut object, "criteria", Value::from_iter(self.criteria().map(criterion)));
        put(&mut object, "misfits", Value::from_iter(self.misfits.iter().map(misfit_json)));
        object
    }
}

pub(super) fn is_whole(answer: &Answer, share: &Share, missing: &[Requirement]) -> bool {
    answer.count.exact() == Some(&(BigUint::from(share.covered) + missing.len()))
}

fn misfit_json(Misfit { test, line, step, message, marking, enabled }: &Misfit) -> Value {
    let (line, step) = (line.to_string(), step.to_string());
    json!({"test": test, "line": line, "step": step, "message": message, "marking": marking, "enabled": enabled})
}
