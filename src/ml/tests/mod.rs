//! Tests of the language, of the pieces of a net, and of the limits.

mod cases;
mod inscriptions;
mod language;
mod limits;

use super::{Context, Environment};
use crate::diagnostic::{Diagnostic, Source, Span};

fn text(text: &str) -> Span {
    Source::whole("test", text).all()
}

fn messages(errors: &[Diagnostic]) -> String {
    errors.iter().map(|error| format!("{error}\n")).collect()
}

fn declared(declarations: &str) -> Environment {
    let mut environment = Environment::new();
    assert_eq!(messages(&environment.declare(&text(declarations))), "");
    environment
}

/// The truth of a condition, or the errors of compiling or running it.
fn truth(environment: &Environment, condition: &str) -> Result<bool, String> {
    let expr = environment.scope().expr(&text(condition), Some(&super::Type::bool()));
    let mut context = Context { fuel: 3_000_000, ..Context::default() };
    expr.map_err(|errors| messages(&errors))?.holds(&[], &mut context).map_err(|e| e.to_string())
}

/// Each line is a condition that must hold.
fn all_hold(declarations: &str, conditions: &str) {
    let environment = declared(declarations);
    let lines = conditions.lines().filter(|line| !line.trim().is_empty());
    let outcomes = lines.map(|line| (line, truth(&environment, line)));
    assert_eq!(outcomes.filter(|outcome| outcome.1 != Ok(true)).collect::<Vec<_>>(), []);
}

/// Each condition must fail with a message that holds the text beside it.
fn all_fail(declarations: &str, cases: &[(&str, &str)]) {
    let environment = declared(declarations);
    for (condition, message) in cases {
        let outcome = truth(&environment, condition);
        assert!(
            outcome.as_ref().is_err_and(|e| e.contains(message)),
            "{condition:.80}: {outcome:?}"
        );
    }
}
