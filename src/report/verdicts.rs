//! The verdicts of a run: for a person, as JSON, and as the JUnit XML that CI servers show.

use std::fmt::Write;

use hashbrown::{HashMap, HashSet};
use serde_json::{Value, json};

use super::json::{self, Object, put};
use super::printable;
use super::size::plural;
use crate::formats::xml::Escaped;
use crate::limits::Stop;
use crate::suite::{Outcome, Verdict};

const VERDICTS: [&str; 4] = ["pass", "fail", "error", "inconclusive"];

fn tally(outcomes: &[Outcome]) -> [usize; 4] {
    VERDICTS.map(|name| outcomes.iter().filter(|outcome| outcome.verdict.name() == name).count())
}

/// Each test that did not pass, and then the totals.
pub(crate) fn text(outcomes: &[Outcome], stopped_by: Option<Stop>) -> String {
    let mut text = String::new();
    for Outcome { name, verdict, .. } in outcomes {
        if let Some(message) =
            verdict.message().filter(|_| verdict.is_bad() || stopped_by.is_none())
        {
            let _ = writeln!(text, "{} {}", verdict.name().to_uppercase(), printable(name));
            message.lines().for_each(|line| _ = writeln!(text, "  {}", printable(line)));
        }
    }
    let (tests, [passed, failed, errors, inconclusive]) = (outcomes.len(), tally(outcomes));
    let _ = write!(text, "{tests} test{}: {passed} passed, {failed} failed", plural(tests as u64));
    text.extend((errors > 0).then(|| format!(", {errors} error{}", plural(errors as u64))));
    text.extend((inconclusive > 0).then(|| format!(", {inconclusive} inconclusive")));
    text.extend(stopped_by.map(|stop| format!("\nINCOMPLETE: stopped by {stop}.")));
    text + "\n"
}

pub(crate) fn json(model: &str, outcomes: &[Outcome], stopped_by: Option<Stop>) -> Object {
    let mut object = json::head(model, stopped_by);
    for (key, count) in
        ["passed", "failed", "errors", "inconclusive"].into_iter().zip(tally(outcomes))
    {
        put(&mut object, key, count.to_string());
    }
    let test = |Outcome { name, verdict, .. }: &Outcome| {
        let mut test = json!({"name": name, "verdict": verdict.name()});
        verdict.message().into_iter().for_each(|message| test["message"] = message.into());
        test
    };
    put(&mut object, "tests", Value::from_iter(outcomes.iter().map(test)));
    object
}

/// An inconclusive test is a skipped one.
pub(crate) fn junit(suite: &str, outcomes: &[Outcome]) -> String {
    let (suite, tests, [_, failures, errors, skipped]) =
        (Escaped(suite), outcomes.len(), tally(outcomes));
    let time =
        outcomes.iter().map(|outcome| outcome.duration).sum::<std::time::Duration>().as_secs_f64();
    let totals = format!(
        r#"name="{suite}" tests="{tests}" failures="{failures}" errors="{errors}" time="{time:.3}""#
    );
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n");
    let _ = writeln!(xml, r#"  <testsuite {totals} skipped="{skipped}">"#);
    for (Outcome { verdict, duration, .. }, name) in outcomes.iter().zip(case_names(outcomes)) {
        let time = duration.as_secs_f64();
        let _ = write!(xml, r#"    <testcase name="{name}" classname="{suite}" time="{time:.3}""#);
        let (element, message) = match verdict {
            Verdict::Pass => {
                xml += "/>\n";
                continue;
            }
            Verdict::Fail(message) => ("failure", message),
            Verdict::Error(message) => ("error", message),
            Verdict::Inconclusive(message) => ("skipped", message),
        };
        let (headline, message) =
            (Escaped(message.lines().next().unwrap_or_default()), Escaped(message));
        let _ = writeln!(
            xml,
            ">\n      <{element} message=\"{headline}\">{message}</{element}>\n    </testcase>"
        );
    }
    xml + "  </testsuite>\n</testsuites>\n"
}

/// The escaped name of each test case. CI servers merge cases of one name, so a second `a` becomes
/// `a (2)`, or takes the next number if some test has that name too.
fn case_names(outcomes: &[Outcome]) -> Vec<String> {
    let names: Vec<_> = outcomes.iter().map(|outcome| Escaped(&outcome.name).to_string()).collect();
    let taken: HashSet<&str> = names.iter().map(String::as_str).collect();
    let mut last_numbers = HashMap::<&str, u64>::new();
    let distinct = names.iter().map(|name| {
        let number = last_numbers.entry(name).or_default();
        loop {
            *number += 1;
            match format!("{name} ({number})") {
                _ if *number == 1 => return name.clone(),
                numbered if !taken.contains(numbered.as_str()) => return numbered,
                _ => {}
            }
        }
    });
    distinct.collect()
}
