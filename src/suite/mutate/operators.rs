//! The small faults that make mutants of a net.
//!
//! A mutant keeps the net's places, transitions and slots, so a binding means the same in both.

use std::ops::Range;

use hashbrown::{HashMap, HashSet};

use crate::diagnostic::{Source, Span};
use crate::ml::{Bag, ColourSet, Kind, Lexer, Scope, Token, Value, quote, unquote};
use crate::net::{ArcKind, Label, Net, NetArc, PlaceId, Tokens, Transition, TransitionId};

/// Each word on the left is mistaken for the one on the right.
#[rustfmt::skip]
const CONFUSIONS: &[(&str, &str)] = &[
    ("=", "<>"), ("<>", "="), ("<", "<="), ("<=", "<"), (">", ">="), (">=", ">"),
    ("+", "-"), ("-", "+"), ("*", "+"), ("div", "mod"), ("mod", "div"), ("--", "++"),
    ("andalso", "orelse"), ("orelse", "andalso"), ("true", "false"), ("false", "true"),
];

/// A description quotes this many bytes on each side of a change.
const CONTEXT: usize = 30;

#[derive(Clone, Debug)]
pub(super) enum Mutation {
    /// Changes the arc at this index among those of the transition.
    Arc(TransitionId, usize, ArcChange),
    /// Rewrites the guard, or with `None` removes it.
    Guard(TransitionId, Option<Rewrite>),
    /// Gives the place these initial tokens.
    Marking(PlaceId, Bag),
}

#[derive(Clone, Debug)]
pub(super) enum ArcChange {
    Remove,
    Reverse,
    Move(PlaceId),
    Weigh(Tokens),
    Double,
    Rewrite(Rewrite),
}

/// Replaces some bytes of the source that holds an inscription or a guard.
#[derive(Clone, Debug)]
pub(super) struct Rewrite {
    range: Range<usize>,
    with: String,
}

impl Rewrite {
    fn apply(&self, old: &Span) -> Span {
        let text = &old.source.text;
        let before = &text[old.range.start..self.range.start];
        let after = &text[self.range.end..old.range.end];
        Source::whole("mutant", format!("{before} {} {after}", self.with)).all()
    }

    fn describe(&self, old: &Span) -> String {
        let text = &old.source.text;
        let start =
            text.floor_char_boundary(self.range.start.saturating_sub(CONTEXT)).max(old.range.start);
        let end = text.ceil_char_boundary(self.range.end + CONTEXT).min(old.range.end);
        let [dots_before, dots_after] =
            [start > old.range.start, end < old.range.end].map(|cut| if cut { "..." } else { "" });
        let show = |middle: &str| {
            let shown = format!(
                "{dots_before}{}{middle}{}{dots_after}",
                &text[start..self.range.start],
                &text[self.range.end..end]
            );
            shown.split_whitespace().collect::<Vec<_>>().join(" ")
        };
        format!("{} becomes {}", show(&text[self.range.clone()]), show(&self.with))
    }
}

/// Every mutation, in the order of the net.
pub(super) fn mutations(net: &Net) -> Vec<Mutation> {
    let neighbours = neighbours(net);
    let constants = next_constants(net);
    let mut mutations = Vec::new();
    for (id, transition) in net.transition_ids().zip(&net.transitions) {
        let slips = |text: &Span| slips(text, transition, &constants);
        for (index, arc) in transition.arcs.iter().enumerate() {
            let mut changes = vec![ArcChange::Remove];
            let moves_tokens = matches!(arc.kind, ArcKind::Input | ArcKind::Output);
            changes.extend(moves_tokens.then_some(ArcChange::Reverse));
            changes.extend(neighbours[arc.place.index()].map(ArcChange::Move));
            match &arc.label {
                _ if !moves_tokens && arc.kind != ArcKind::Inhibitor => {}
                Label::Weight(weight) => {
                    let weights =
                        [weight.checked_add(1), weight.checked_sub(1).filter(|&less| less > 0)];
                    changes.extend(weights.into_iter().flatten().map(ArcChange::Weigh));
                }
                Label::Term(term) => {
                    changes.extend(moves_tokens.then_some(ArcChange::Double));
                    changes.extend(slips(term.span()).into_iter().map(ArcChange::Rewrite));
                }
            }
            mutations.extend(changes.into_iter().map(|change| Mutation::Arc(id, index, change)));
        }
        if let Some(guard) = transition.guard.as_ref().filter(|guard| !guard.conjuncts().is_empty())
        {
            let mut rewrites = slips(guard.span());
            for text in guard.conjuncts().iter().map(|conjunct| conjunct.condition.span()) {
                let dropped = (guard.conjuncts().len() > 1).then(|| "true".to_owned());
                let texts = [format!("not ({})", text.text())].into_iter().chain(dropped);
                rewrites.extend(texts.map(|with| Rewrite { range: text.range.clone(), with }));
            }
            mutations.push(Mutation::Guard(id, None));
            mutations
                .extend(rewrites.into_iter().map(|rewrite| Mutation::Guard(id, Some(rewrite))));
        }
    }
    for (id, place) in net.place_ids().zip(&net.places) {
        let held = place.initial.iter().next().map(|(colour, _)| Bag::of(colour.clone(), 1));
        let token = held.clone().or_else(|| Some(Bag::of(any_value(&place.colours)?, 1)));
        let has_room = place.capacity.is_none_or(|capacity| place.initial.size() < capacity.into());
        let bags = match place.initial_term {
            // Its tokens have time stamps or are drawn, which a bag cannot say.
            Some(_) => [Some(Bag::new()), None],
            None => [
                held.map(|token| place.initial.saturating_sub(&token)),
                token.filter(|_| has_room).and_then(|token| place.initial.checked_add(&token)),
            ],
        };
        mutations.extend(bags.into_iter().flatten().map(|bag| Mutation::Marking(id, bag)));
    }
    mutations
}

fn any_value(colours: &ColourSet) -> Option<Value> {
    colours.value(0).or_else(|| matches!(colours.kind(), Kind::Int(None)).then_some(Value::Int(0)))
}

/// For each place, the next place with the same colour set. After the last comes the first.
fn neighbours(net: &Net) -> Vec<Option<PlaceId>> {
    let mut later = HashMap::new();
    let mut neighbours = vec![None; net.places.len()];
    for index in (0..net.places.len()).rev().chain((0..net.places.len()).rev()) {
        let id = PlaceId(index as u32);
        let colours = &net.places[index].colours;
        neighbours[index] = later.insert(colours, id).filter(|&other| other != id);
    }
    neighbours
}

/// For each constant of an enumeration that a place holds, the next one.
fn next_constants(net: &Net) -> HashMap<&str, &str> {
    let mut open: Vec<&ColourSet> = net.places.iter().map(|place| &place.colours).collect();
    let (mut seen, mut next) = (HashSet::new(), HashMap::new());
    while let Some(colours) = open.pop() {
        match colours.kind() {
            _ if !seen.insert(colours) => {}
            Kind::Enum(names) if names.len() > 1 => {
                next.extend(
                    names
                        .iter()
                        .zip(names.iter().cycle().skip(1))
                        .map(|(name, after)| (&**name, &**after)),
                );
            }
            Kind::Product(parts) => open.extend(parts),
            Kind::Record(fields) => open.extend(fields.iter().map(|field| &field.colours)),
            Kind::Union(variants) => {
                open.extend(variants.iter().filter_map(|(_, argument)| argument.as_ref()))
            }
            Kind::List { element: inner, .. } | Kind::Subset(inner) => open.push(inner),
            _ => {}
        }
    }
    next
}

/// Slips of one word: an operator, a number off by one, another variable or another constant.
fn slips(text: &Span, transition: &Transition, constants: &HashMap<&str, &str>) -> Vec<Rewrite> {
    let mut rewrites = Vec::new();
    for (token, range) in Lexer::new(text) {
        let word = &text.source.text[range.clone()];
        let mut add = |with: String| rewrites.push(Rewrite { range: range.clone(), with });
        if let Some((_, other)) = CONFUSIONS.iter().find(|(one, _)| *one == word) {
            add((*other).to_owned());
        } else if let (Token::Int, Ok(number)) = (token, word.replace('~', "-").parse::<i64>()) {
            let near = [number.checked_add(1), number.checked_sub(1)].into_iter().flatten();
            near.for_each(|number| add(number.to_string().replace('-', "~")));
        } else if token == Token::Name {
            let name = unquote(word);
            let variables = &transition.variables;
            let variable =
                variables.iter().position(|variable| *variable.name == *name).and_then(|slot| {
                    let mut others = variables[slot + 1..].iter().chain(&variables[..slot]);
                    others
                        .find(|other| other.colours == variables[slot].colours)
                        .map(|other| &*other.name)
                });
            variable
                .or(constants.get(&*name).copied())
                .into_iter()
                .for_each(|other| add(quote(other).into_owned()));
        }
    }
    rewrites
}

impl Mutation {
    /// What it changes: one of four kinds.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Arc(_, _, ArcChange::Remove | ArcChange::Reverse | ArcChange::Move(_)) => "arc",
            Self::Arc(..) => "inscription",
            Self::Guard(..) => "guard",
            Self::Marking(..) => "marking",
        }
    }

    pub fn describe(&self, net: &Net) -> String {
        match self {
            Self::Arc(id, index, change) => {
                let (name, arc) = (&net.transition(*id).name, &net.transition(*id).arcs[*index]);
                let kind = match arc.kind {
                    ArcKind::Input => "input from",
                    ArcKind::Output => "output to",
                    ArcKind::Inhibitor | ArcKind::Empty | ArcKind::Unready => "inhibitor on",
                    ArcKind::Reset | ArcKind::Drain => "reset of",
                };
                let change = match (change, &arc.label) {
                    (ArcChange::Rewrite(rewrite), Label::Term(term)) => {
                        rewrite.describe(term.span())
                    }
                    (ArcChange::Move(place), _) => format!("moved to {}", net.place(*place).name),
                    (ArcChange::Weigh(weight), _) => format!("the weight becomes {weight}"),
                    (ArcChange::Reverse, _) => "reversed".to_owned(),
                    (ArcChange::Double, _) => "doubled".to_owned(),
                    _ => "removed".to_owned(),
                };
                format!("{name}, {kind} {}: {change}", net.place(arc.place).name)
            }
            Self::Guard(id, rewrite) => {
                let transition = net.transition(*id);
                let change = rewrite
                    .as_ref()
                    .zip(transition.guard.as_ref())
                    .map(|(rewrite, guard)| rewrite.describe(guard.span()));
                format!("{}, guard: {}", transition.name, change.as_deref().unwrap_or("removed"))
            }
            Self::Marking(id, bag) => {
                format!("{} starts with {}", net.place(*id).name, net.show_tokens(*id, bag))
            }
        }
    }

    /// The mutant, unless its text does not compile.
    pub fn apply(&self, net: &Net) -> Option<Net> {
        let mut mutant = net.clone();
        match self {
            Self::Arc(id, index, change) => {
                let arcs = &mut mutant.transitions[id.index()].arcs;
                let NetArc { place, kind, label } = &mut arcs[*index];
                match (change, &*label) {
                    (ArcChange::Rewrite(rewrite), Label::Term(term)) => {
                        let text = rewrite.apply(term.span());
                        *label = Label::Term(compile(net, *id, |scope| {
                            scope.inscription(&text, term.colours()).ok()
                        })?);
                    }
                    (ArcChange::Move(other), _) => *place = *other,
                    (ArcChange::Weigh(weight), _) => *label = Label::Weight(*weight),
                    (ArcChange::Reverse, _) if *kind == ArcKind::Input => *kind = ArcKind::Output,
                    (ArcChange::Reverse, _) => *kind = ArcKind::Input,
                    (ArcChange::Double, _) => arcs.push(arcs[*index].clone()),
                    _ => drop(arcs.remove(*index)),
                }
            }
            Self::Guard(id, rewrite) => {
                let guard = &mut mutant.transitions[id.index()].guard;
                if let Some((rewrite, old)) = rewrite.as_ref().zip(guard.take()) {
                    *guard = Some(compile(net, *id, |scope| {
                        scope.guard(&rewrite.apply(old.span())).ok()
                    })?);
                }
            }
            Self::Marking(id, bag) => {
                let place = &mut mutant.places[id.index()];
                (place.initial, place.initial_term) = (bag.clone(), None);
            }
        }
        Some(mutant)
    }
}

/// Compiles a guard or an inscription with the transition's variables in their old slots. `None`
/// if it does not compile, or uses a further variable.
fn compile<T>(
    net: &Net,
    id: TransitionId,
    compile_text: impl FnOnce(&mut Scope<'_>) -> Option<T>,
) -> Option<T> {
    let mut scope = net.environment.scope();
    let variables = &net.transition(id).variables;
    variables.iter().try_for_each(|variable| scope.slot(&variable.name).map(drop))?;
    compile_text(&mut scope).filter(|_| scope.variables().len() == variables.len())
}
