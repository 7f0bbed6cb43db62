//! Place/transition nets in the text formats of TINA and LoLA. Each is translated to `.cpnl`.

mod lola;
mod ndr;
mod priorities;
#[cfg(test)]
mod tests;
mod tina;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::Arc;

use hashbrown::HashMap;

pub(super) use self::lola::{KEYWORDS, SIGNS};
use self::priorities::Blocking;
use super::Overrides;
use super::cpnl::{self, quoted};
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::error::Result;
use crate::limits::Limits;
use crate::net::{MAX_TOKENS, Net, TimeMode, Tokens};
use crate::setting::Sentence;

/// The reader of one format.
type Reader = fn(&Arc<Source>, &Limits) -> Result<PlainNet>;

/// Reads the text, if it starts like one of these formats.
pub(super) fn read(
    source: &Arc<Source>,
    overrides: &Overrides,
    limits: &Limits,
) -> Option<Result<Net>> {
    let reader: Reader = match &*source.text {
        text if lola::recognises(text) => lola::read,
        text if tina::recognises(text) => tina::read,
        text if ndr::recognises(text) => ndr::read,
        _ => return None,
    };
    Some(reader(source, limits).and_then(|net| {
        if let Some(interval) = &net.interval
            && overrides.time.mode != Some(TimeMode::Ignore)
        {
            let advice = Sentence::new("`{}` gives the net without them", [("time", "ignore")]);
            let error = Diagnostic::error("firing intervals are not supported");
            return Err(error.at(interval.clone()).advice(advice).into());
        }
        cpnl::parse_translation(&source.file, net.translate(limits)?, overrides, limits)
    }))
}

/// A net whose nodes arise as they are named.
#[derive(Default)]
struct PlainNet {
    name: String,
    places: Nodes<Tokens>,
    transitions: Nodes<BTreeMap<usize, Arcs>>,
    /// A transition, one over which it has priority, and where that is said.
    priorities: Vec<(usize, usize, Span)>,
    /// The first firing interval that restricts time.
    interval: Option<Span>,
}

/// Nodes in the order of their first mention.
#[derive(Default)]
struct Nodes<T> {
    list: Vec<Node<T>>,
    numbers: HashMap<String, usize>,
}

struct Node<T> {
    name: String,
    label: Option<String>,
    /// The tokens of a place, or the arcs of a transition by place.
    content: T,
}

impl<T: Default> Nodes<T> {
    fn number(&mut self, name: &str) -> usize {
        *self.numbers.entry_ref(name).or_insert_with(|| {
            self.list.push(Node { name: name.to_owned(), label: None, content: T::default() });
            self.list.len() - 1
        })
    }
}

/// All the arcs between one transition and one place.
#[derive(Clone, Copy, Default)]
struct Arcs {
    taken: Tokens,
    given: Tokens,
    /// The place must hold this many, which may be among those taken.
    tested: Tokens,
    /// The place must hold fewer than this.
    below: Option<Tokens>,
}

#[derive(Clone, Copy)]
enum ArcKind {
    Input,
    Output,
    Test,
    Inhibitor,
}

fn add(total: &mut Tokens, more: Tokens, at: &Span) -> Result<()> {
    let sum = total.checked_add(more).filter(|&sum| sum <= MAX_TOKENS);
    *total = sum.ok_or_else(|| Diagnostic::error("this is too many tokens").at(at.clone()))?;
    Ok(())
}

impl PlainNet {
    fn add_arc(
        &mut self,
        (transition, place): (usize, usize),
        (kind, weight): (ArcKind, Tokens),
        at: &Span,
    ) -> Result<()> {
        let arcs = self.transitions.list[transition].content.entry(place).or_default();
        match kind {
            ArcKind::Input => add(&mut arcs.taken, weight, at)?,
            ArcKind::Output => add(&mut arcs.given, weight, at)?,
            ArcKind::Test => arcs.tested = arcs.tested.max(weight),
            ArcKind::Inhibitor => arcs.below = Some(arcs.below.unwrap_or(weight).min(weight)),
        }
        Ok(())
    }

    fn translate(&self, limits: &Limits) -> Result<String> {
        let mut text = String::new();
        if !self.name.is_empty() {
            _ = writeln!(text, "net {};", quoted(&self.name));
        }
        for place in &self.places.list {
            _ = writeln!(text, "place {} = {};", place.heading(), place.content);
        }
        let blocking = priorities::resolve(self, limits)?;
        for (number, (transition, blocking)) in
            self.transitions.list.iter().zip(&blocking).enumerate()
        {
            self.translate_transition(&mut text, number, transition, blocking);
        }
        Ok(text)
    }

    /// A transition with several cases has a variable that says which of them holds.
    fn translate_transition(
        &self,
        text: &mut String,
        number: usize,
        transition: &Node<BTreeMap<usize, Arcs>>,
        Blocking { level, cases }: &Blocking,
    ) {
        let variable = format!("case{number}");
        if cases.len() > 1 {
            _ = writeln!(text, "colset CASE{number} = int with 0..{};", cases.len() - 1);
            _ = writeln!(text, "var {variable} : CASE{number};");
        }
        _ = write!(text, "transition {} {{", transition.heading());
        level.iter().for_each(|level| _ = write!(text, " priority {level};"));
        if cases.is_empty() {
            text.push_str(" guard false;");
        }
        let mut places: Vec<_> = cases.iter().flat_map(BTreeMap::keys).collect();
        places.extend(transition.content.keys());
        places.sort_unstable();
        places.dedup();
        for place in places {
            let arcs = transition.content.get(place).copied().unwrap_or_default();
            let ranges = || cases.iter().map(|case| case.get(place).copied().unwrap_or_default());
            let weights: [(_, Vec<_>); 4] = [
                ("in", vec![arcs.taken]),
                ("read", ranges().map(|range| range.least - arcs.taken).collect()),
                ("inhibitor", ranges().map(|range| range.below.unwrap_or(0)).collect()),
                ("out", vec![arcs.given]),
            ];
            let name = quoted(&self.places.list[*place].name);
            for (word, weights) in weights.iter().filter(|it| it.1.iter().any(|&it| it > 0)) {
                _ = match weights.iter().all(|&weight| weight == weights[0]) {
                    true => write!(text, " {word} {name}: {};", weights[0]),
                    false => write!(text, " {word} {name}: List.nth ({weights:?}, {variable});"),
                };
            }
        }
        text.push_str(" }\n");
    }
}

impl<T> Node<T> {
    fn heading(&self) -> String {
        match self.label.as_ref().filter(|label| !label.is_empty() && **label != self.name) {
            Some(label) => format!("{} alias {}", quoted(&self.name), quoted(label)),
            None => quoted(&self.name),
        }
    }
}
