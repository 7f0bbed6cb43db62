//! The words on the markings and arcs of a graph, in lines that keep the picture narrow.

use serde_json::Value;

use super::cut;
use crate::net::{Binding, Net};

const MAX_LINES: usize = 8;

/// A text is cut after this many characters, before it is wrapped.
const WRAPPED_CHARS: usize = 160;

/// Of more calls with one name and one result, only their number is shown.
const FEW_CALLS: usize = 2;

/// What an arc shows: a call, or else a binding.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct StepLabel {
    name: String,
    result: String,
    /// `None` if it is no call.
    arguments: Option<String>,
}

/// JSON without its quotes, which say nothing to a reader.
fn bare(value: &Value) -> String {
    let joined = |parts: &mut dyn Iterator<Item = String>| Vec::from_iter(parts).join(", ");
    match value {
        Value::String(text) if !text.is_empty() => text.clone(),
        Value::Array(items) => format!("[{}]", joined(&mut items.iter().map(bare))),
        Value::Object(fields) => {
            joined(&mut fields.iter().map(|(key, it)| format!("{key} {}", bare(it))))
        }
        other => other.to_string(),
    }
}

impl StepLabel {
    pub fn of(net: &Net, binding: &Binding) -> Self {
        let transition = net.transition(binding.transition);
        match net.call(binding).ok().flatten() {
            Some(call) => Self {
                name: call.name,
                result: call
                    .result
                    .map(|result| format!(" → {}", bare(&result)))
                    .unwrap_or_default(),
                arguments: Some(Vec::from_iter(call.args.values().map(bare)).join(", ")),
            },
            None if net.has_calls() => Self::plain(format!("τ {}", transition.name)),
            None if transition.silent => Self::plain(format!("τ {}", net.show_binding(binding))),
            None => Self::plain(net.show_binding(binding)),
        }
    }

    /// The same, with only the transition's name for a binding.
    pub fn brief(net: &Net, binding: &Binding) -> Self {
        let transition = net.transition(binding.transition);
        match net.has_calls() {
            true => Self::of(net, binding),
            false => Self::plain(format!(
                "{}{}",
                if transition.silent { "τ " } else { "" },
                transition.name
            )),
        }
    }

    fn plain(name: String) -> Self {
        Self { name, result: String::new(), arguments: None }
    }

    /// The label of an edge that stands for all these steps.
    pub fn bundle(mut steps: Vec<Self>, chars: usize) -> String {
        if steps.iter().any(|step| step.arguments.is_some()) {
            steps.sort_unstable();
        }
        steps.dedup();
        let mut lines = Vec::new();
        for alike in steps.chunk_by(|a, b| (&a.name, &a.result) == (&b.name, &b.result)) {
            let Self { name, result, .. } = &alike[0];
            let text = |step: &Self| {
                step.arguments.as_ref().map_or(name.clone(), |it| format!("{name}({it}){result}"))
            };
            match alike.len() {
                ..=FEW_CALLS => lines.extend(alike.iter().map(text)),
                calls => lines.push(format!("{calls}× {name}{result}")),
            }
        }
        first_lines(&lines, chars).join("\n")
    }
}

/// Breaks a line at spaces, and indents what follows. A sign stays with its tokens, and a variable
/// with its value. What is still too long is broken after a comma.
fn wrap(text: &str, chars: usize) -> Vec<String> {
    let mut phrases = Vec::<String>::new();
    let mut open = false;
    for word in text.split(' ') {
        match phrases.last_mut().filter(|_| open || matches!(word, "=" | "++")) {
            Some(phrase) => phrase.extend([" ", word]),
            None => phrases.push(word.to_owned()),
        }
        open = matches!(word, "=" | "+" | "−" | "→");
    }
    let mut lines = Vec::<String>::new();
    for phrase in &phrases {
        let is_long = phrase.chars().count() > chars;
        let parts = phrase.split_inclusive(|c| is_long && c == ',');
        for (at, part) in parts.enumerate() {
            match lines.last_mut() {
                Some(last) if last.chars().count() + part.chars().count() < chars => {
                    last.extend([if at == 0 { " " } else { "" }, part]);
                }
                // SVG drops plain spaces at the start of a text.
                Some(_) => lines.push(format!("\u{a0}\u{a0}{part}")),
                None => lines.push(part.to_owned()),
            }
        }
    }
    lines.iter().map(|line| cut(line, super::LINE_CHARS)).collect()
}

/// The first [`MAX_LINES`] lines, each wrapped at `chars` characters, and how many more there are.
pub(super) fn first_lines(lines: &[String], chars: usize) -> Vec<String> {
    let more = (lines.len() > MAX_LINES).then(|| format!("and {} more", lines.len() - MAX_LINES));
    let wrapped = |text: &String| wrap(&cut(&super::one_line(text), WRAPPED_CHARS), chars);
    lines.iter().take(MAX_LINES).flat_map(wrapped).chain(more).collect()
}
