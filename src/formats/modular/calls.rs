//! Compiles the `call` and `covers` clauses of a transition.

use super::{NodeName, TransitionText};
use crate::diagnostic::{Diagnostic, Span};
use crate::ml::{ColourSet, Compiled, Environment, Scope, Value};
use crate::net::{CallClause, Transition};

pub(in crate::formats) struct CallText {
    pub name: NodeName,
    pub arguments: Vec<NodeName>,
    pub result: Option<Span>,
}

fn refusal(message: impl Into<String>, at: &Span) -> Vec<Diagnostic> {
    vec![Diagnostic::error(message).at(at.clone())]
}

/// Gives a transition the clauses of a text. `scope` has the transition's variables, and may get more.
pub(in crate::formats) fn add_clauses(
    environment: &Environment,
    scope: &mut Scope<'_>,
    text: &TransitionText,
    transition: &mut Transition,
) -> Compiled<()> {
    for tag in &text.tags {
        let strings = ColourSet::string();
        match strings.parse(tag.text()) {
            Ok(Value::String(tag)) if !transition.tags.contains(&tag) => transition.tags.push(tag),
            Ok(_) => {}
            Err(_) => return Err(refusal("a tag is a text in quotes", tag)),
        }
    }
    let Some(call) = &text.call else { return Ok(()) };
    let mut arguments = Vec::new();
    for NodeName { name, at, .. } in &call.arguments {
        match scope.slot(name) {
            None => return Err(refusal(format!("`{name}` is not declared by `var`"), at)),
            Some(slot) if arguments.contains(&slot) => {
                return Err(refusal(format!("this call has the argument `{name}` twice"), at));
            }
            Some(slot) => arguments.push(slot),
        }
    }
    let result = call.result.as_ref().map(|text| {
        let expr = scope.expr(text, None)?;
        if !expr.effects().is_pure() {
            let message =
                "a result must follow from the variables, with no draw, clock or reference";
            return Err(refusal(message, text));
        }
        let message = format!("a result must be made of colour sets, and `{}` is none", expr.ty());
        let colours =
            environment.colours_of_type(expr.ty()).ok_or_else(|| refusal(message, text))?;
        Ok((expr, colours))
    });
    let result = result.transpose()?;
    let token =
        result.as_ref().and_then(|(expr, colours)| scope.inscription(expr.span(), colours).ok());
    let patterns = token.iter().flat_map(|it| it.summands()).filter_map(|it| it.pattern());
    let shown = patterns.flat_map(|(_, pattern)| pattern.variables()).collect();
    let name = call.name.name.clone();
    transition.call = Some(CallClause { name, arguments, result, shown }.into());
    Ok(())
}
