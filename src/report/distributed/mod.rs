//! Prefixes and derived tests: for a person, as JSON, as a chart and as TTCN-3.

mod chart;
mod ttcn3;

use serde_json::{Value, json};

pub(crate) use chart::chart;
pub(crate) use ttcn3::ttcn3;

use super::json::{self, Object, put};
use super::printable;
use super::size::plural;
use crate::limits::Stop;
use crate::unfold::{Action, Derived, Step, Test, Tester, Unfolding};

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", plural(count as u64))
}

fn lines(lines: Vec<String>, stopped: Option<Stop>) -> String {
    let last = stopped.map(|stop| format!("INCOMPLETE: stopped by {stop}."));
    lines.iter().chain(&last).map(|line| format!("{}\n", printable(line))).collect()
}

pub(crate) fn prefix_text(model: &str, prefix: &Unfolding<'_>) -> String {
    let size = [
        counted(prefix.events(), "event"),
        counted(prefix.conditions(), "condition"),
        counted(prefix.cutoffs().count(), "cut-off"),
    ];
    let (mut text, places) = (vec![format!("{model}: {}", size.join(", "))], prefix.counted());
    if !places.is_empty() {
        let places = counted(places.len(), "place");
        text.push(format!("On {places}, a condition stands for the number of tokens."));
    }
    lines(text, prefix.stopped)
}

pub(crate) fn prefix_json(model: &str, prefix: &Unfolding<'_>) -> Object {
    let mut object = json::head(model, prefix.stopped);
    put(&mut object, "events", prefix.events().to_string());
    put(&mut object, "conditions", prefix.conditions().to_string());
    put(&mut object, "cutoffs", prefix.cutoffs().count().to_string());
    put(&mut object, "counted_places", prefix.counted());
    object
}

/// The tests, step by step.
pub(crate) fn listing(model: &str, derived: &Derived) -> String {
    let mut text = vec![match (&derived.gaps, derived.tests.len(), derived.stopped) {
        (None, 0, None) => format!("{model}: no test exists for this purpose"),
        (None, 0, Some(_)) => format!("{model}: no test was found, but one may exist"),
        (_, tests, _) => format!("{model}: {}", counted(tests, "test")),
    }];
    if derived.maybe_larger && !derived.tests.is_empty() {
        text.push("A test with fewer events is not ruled out.".to_owned());
    }
    for (what, names) in derived.gaps.iter().flat_map(|gaps| {
        [
            ("Can never occur", &gaps.infeasible),
            ("Occur with no message to show it", &gaps.unobservable),
            ("Not reached", &gaps.unknown),
        ]
    }) {
        text.extend((!names.is_empty()).then(|| format!("{what}: {}", names.join(", "))));
    }
    for test in &derived.tests {
        let (events, signals) = (test.events(), test.coordinations());
        let size =
            format!("{}, {}", counted(events, "event"), counted(signals, "coordination message"));
        text.extend([String::new(), format!("test {}: {size}", test.name)]);
        text.push(format!("covers {}", test.covers.join(", ")));
        if test.lenient {
            text.push(
                "The analysis met its limit, so some failures will be inconclusive.".to_owned(),
            );
        }
        for tester in &test.testers {
            text.extend([String::new(), format!("  tester {} at {}", tester.name, tester.pco)]);
            steps(test, tester, &mut text);
        }
    }
    if !derived.tests.is_empty() {
        text.push(String::new());
        if derived.gaps.is_none() {
            text.push("* marks the actions of the purpose.".to_owned());
        }
        text.push("Any output or silence that is not listed is a failure.".to_owned());
    }
    lines(text, derived.stopped)
}

fn steps(test: &Test, tester: &Tester, text: &mut Vec<String>) {
    let actions: Vec<_> = tester.steps.iter().map(|step| test.describe(step)).collect();
    let width = actions.iter().map(|action| action.chars().count()).max().unwrap_or(0).min(40);
    for (at, (step, action)) in tester.steps.iter().zip(actions).enumerate() {
        let (mark, notes) = (if step.purpose { '*' } else { ' ' }, notes(at, step).join("; "));
        text.push(format!("  {:>4} {mark} {action:width$}  {notes}", at + 1).trim_end().to_owned());
    }
    text.push(format!("{:9}pass", ""));
}

/// What there is to say of a step besides its action.
fn notes(at: usize, step: &Step) -> Vec<String> {
    let mut notes = Vec::new();
    if step.after.as_slice() != at.checked_sub(1).as_slice() {
        let after: Vec<_> = step.after.iter().map(|cause| (cause + 1).to_string()).collect();
        notes.push(if after.is_empty() {
            "from the start".into()
        } else {
            format!("after {}", after.join(", "))
        });
    }
    let window = step.window;
    notes.extend(
        window.since.map(|send| format!("at least {} after step {}", window.earliest, send + 1)),
    );
    notes.extend((window.latest > 0.0).then(|| format!("within {}", window.latest)));
    let silence = step.tolerates_silence && matches!(step.action, Action::Receive(_));
    let tolerated = step.tolerates.iter().map(ToString::to_string);
    let tolerated: Vec<_> = tolerated.chain(silence.then(|| "silence".to_owned())).collect();
    notes.extend(
        (!tolerated.is_empty()).then(|| format!("inconclusive on {}", tolerated.join(", "))),
    );
    notes
}

fn test_json(test: &Test, object: &mut Object) {
    let testers = || test.testers.iter();
    put(
        object,
        "testers",
        Value::from_iter(testers().map(|t| (&*t.name, Value::from_iter(t.actions())))),
    );
    put(object, "pcos", Value::from_iter(testers().map(|each| (&*each.name, &*each.pco))));
    put(object, "events", test.events().to_string());
    put(object, "coordination_messages", test.coordinations().to_string());
    put(object, "covers", json!(test.covers));
    put(object, "lenient", test.lenient);
}

pub(crate) fn derived_json(model: &str, derived: &Derived) -> Object {
    let mut object = json::head(model, derived.stopped);
    put(&mut object, "found", !derived.tests.is_empty());
    match (&derived.gaps, derived.tests.first()) {
        (None, None) => put(&mut object, "testers", Object::new()),
        (None, Some(test)) => {
            test_json(test, &mut object);
            put(&mut object, "smallest", !derived.maybe_larger);
        }
        (Some(gaps), _) => {
            let tests = derived.tests.iter().map(|test| {
                let mut object = Object::new();
                put(&mut object, "name", &*test.name);
                put(&mut object, "found", true);
                test_json(test, &mut object);
                object
            });
            put(&mut object, "tests", Value::from_iter(tests));
            put(&mut object, "infeasible", json!(gaps.infeasible));
            put(&mut object, "unobservable", json!(gaps.unobservable));
            put(&mut object, "not_reached", json!(gaps.unknown));
        }
    }
    object
}

/// The result with the testers in full, which is what `run` takes.
pub(crate) fn executable(model: &str, derived: &Derived) -> String {
    let mut object = derived_json(model, derived);
    put(&mut object, "executable", json!(derived.tests));
    format!("{}\n", Value::from(object))
}
