//! A file that gives calls and tags to the transitions of a model in any format.

use std::sync::Arc;

use super::Cursor;
use super::resolve::TransitionItem;
use super::transition::transition;
use crate::diagnostic::{Diagnostic, Source};
use crate::error::Result;
use crate::formats::modular::add_clauses;
use crate::ml::Compiled;
use crate::net::Net;

/// Reads declarations, and transitions that have only `call` and `covers` clauses.
pub(in crate::formats) fn add_calls(net: &mut Net, source: &Arc<Source>) -> Result<()> {
    let (mut cursor, mut items, mut errors) = (Cursor::new(source), Vec::new(), Vec::new());
    while !cursor.at_end() {
        let parsed = if cursor.eat(";") {
            Ok(())
        } else if cursor.peek() == "transition" {
            transition(&mut cursor, &mut errors).map(|item| items.push(item))
        } else {
            let declared =
                cursor.declaration(&["transition"]).map(|it| net.environment.declare(&it));
            declared.map(|found| errors.extend(found.into_iter().filter(Diagnostic::is_error)))
        };
        if let Err(error) = parsed {
            errors.push(error);
            cursor.recover(&["transition"]);
        }
    }
    errors.extend(items.iter().filter_map(|item| add(net, item).err()).flatten());
    if errors.is_empty() { Ok(()) } else { Err(errors.into()) }
}

/// A label that several transitions share means all of them.
fn add(net: &mut Net, TransitionItem { text, arcs }: &TransitionItem) -> Compiled<()> {
    let (name, refusal) =
        (&text.node.name, |message: String| Diagnostic::error(message).at(text.node.at.clone()));
    let others = [&text.guard, &text.code, &text.delay, &text.priority];
    if !arcs.is_empty()
        || others.iter().any(|clause| clause.is_some())
        || text.silent
        || text.window.is_some()
    {
        return Err(vec![refusal(
            "in a file of calls, a transition has only `call` and `covers`".into(),
        )]);
    }
    let Some(found) = net.transitions_by_name().get(&**name).map(|found| found.to_vec()) else {
        let names = net.transitions.iter().map(|each| &*each.name);
        return Err(vec![
            refusal(format!("the model has no transition `{name}`")).suggest(name, names),
        ]);
    };
    for at in found {
        let (transition, mut scope) = (&mut net.transitions[at as usize], net.environment.scope());
        transition.variables.iter().for_each(|variable| _ = scope.slot(&variable.name));
        add_clauses(&net.environment, &mut scope, text, transition)?;
        transition.variables = scope.variables().to_vec();
    }
    Ok(())
}
