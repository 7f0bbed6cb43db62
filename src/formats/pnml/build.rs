//! Turns a document into a net: names its nodes, and compiles its declarations and terms.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::draft::{Document, DraftPlace, DraftTransition, InscribedArc};
use super::finals::add_final_markings;
use super::labels::{Amount, LogEvent};
use super::names::{Naming, by_label};
use super::symmetric::{SortId, Translator};
use super::{Fault, xor};
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::error::{Error, Result};
use crate::formats::xml::{Position, error_at};
use crate::limits::Limits;
use crate::ml::{Bag, ColourSet, Environment, Kind, Value};
use crate::net::{ArcKind, Label, NORMAL_PRIORITY, Net, NetArc, Place, Tokens, Transition};

struct Builder<'a> {
    file: &'a Arc<str>,
    environment: Environment,
    translator: Translator<'a>,
    /// The sort of PIPE's token classes, if the net uses more than one.
    classes: Option<SortId>,
    places: Vec<Place>,
    /// The sort of each place, or `None` where it holds plain tokens.
    sorts: Vec<Option<SortId>>,
}

pub(super) fn net(
    document: Document,
    file: &Arc<str>,
    environment: Environment,
    limits: &Limits,
) -> Result<Net> {
    let classes = token_classes(&document);
    let Document { name, places, transitions: drafts, declarations, final_markings, warnings } =
        document;
    let mut translator = Translator::new(&declarations).map_err(|fault| fault.in_file(file))?;
    let classes = (classes.len() > 1).then(|| translator.token_classes(&classes));
    let mut builder =
        Builder { file, environment, translator, classes, places: Vec::new(), sorts: Vec::new() };
    builder.declare()?;
    let bad_settings = builder.environment.setting_errors();
    if !bad_settings.is_empty() {
        return Err(Error::from(bad_settings).or_in(file));
    }

    let mut pacer = limits.pacer();
    let labelled = by_label(places.iter().map(|place| id_and_label(&place.labels.naming)));
    for (place, labelled) in places.into_iter().zip(labelled) {
        pacer.spend(16)?;
        builder.place(place, labelled)?;
    }

    let labelled = by_label(drafts.iter().map(|draft| id_and_label(&draft.labels.naming)));
    let is_xor: Vec<_> = drafts.iter().map(|draft| draft.labels.is_xor).collect();
    let transitions = drafts.into_iter().zip(labelled).map(|(draft, labelled)| {
        pacer.spend(16 + 64 * draft.inscribed.len() as u64)?;
        builder.transition(draft, labelled)
    });
    let transitions = transitions.collect::<Result<_>>()?;
    let transitions = xor::expand_all(transitions, &is_xor, &builder.places, &mut pacer)?;

    let Builder { environment, places, .. } = builder;
    let mut net = Net {
        file: Arc::clone(file),
        name,
        environment,
        places,
        transitions,
        warnings,
        ranges_freely: true,
        ..Net::default()
    };
    add_final_markings(&mut net, &final_markings);
    if !net.has_priorities() {
        net.transitions.iter_mut().for_each(|transition| transition.priority = NORMAL_PRIORITY);
    }
    Ok(net)
}

fn id_and_label(naming: &Naming) -> (&str, &str) {
    (&naming.id, &naming.label)
}

/// The classes of which some marking or arc has a token.
fn token_classes(document: &Document) -> Vec<Box<str>> {
    let markings = document.places.iter().map(|place| &place.labels.marking);
    let arcs = document.transitions.iter().flat_map(|transition| &transition.inscribed);
    let counts = markings.chain(arcs.map(|arc| &*arc.amount)).flat_map(|amount| match amount {
        Amount::Classes(counts) => &counts[..],
        _ => &[],
    });
    let used: BTreeSet<_> =
        counts.filter(|(_, count)| *count > 0).map(|(class, _)| class).collect();
    used.into_iter().cloned().collect()
}

/// The tokens of a marking or an arc, ready to compile.
enum Translated {
    Plain(Tokens),
    Ml(Span),
}

impl Builder<'_> {
    fn fault(&self, fault: Fault) -> Error {
        fault.in_file(self.file)
    }

    fn span(&self, origin: String, position: Position, text: String) -> Span {
        Source::embedded(Arc::clone(self.file), origin, position.line as usize, text).all()
    }

    /// Passes on the declarations that the translator has written since the last call.
    fn declare(&mut self) -> Result<()> {
        for (position, text) in self.translator.take_declarations() {
            let text = self.span("a declaration, as CPN ML".to_owned(), position, text);
            let errors = self.environment.declare(&text);
            if errors.iter().any(Diagnostic::is_error) {
                return Err(errors.into());
            }
        }
        Ok(())
    }

    fn translate(
        &mut self,
        amount: &Amount,
        sort: Option<SortId>,
        position: Position,
        origin: impl FnOnce(&Self) -> String,
    ) -> Result<Translated> {
        let text = match (amount, self.classes) {
            (Amount::Plain(_) | Amount::Black(_), _) | (Amount::Classes(_), None) => {
                return Ok(Translated::Plain(amount.count().unwrap_or_default()));
            }
            (Amount::Classes(counts), Some(_)) => Translator::class_counts(counts),
            (Amount::Term(term), _) => {
                self.translator.multiset(term, sort).map_err(|fault| self.fault(fault))?
            }
        };
        self.declare()?;
        Ok(Translated::Ml(self.span(origin(self), position, text)))
    }

    fn place(&mut self, DraftPlace { labels, position }: DraftPlace, labelled: bool) -> Result<()> {
        let (name, aliases) = labels.naming.into_names(labelled);
        let sort = labels.sort.map(|sort| self.translator.place_sort(&sort)).transpose();
        let sort = sort.map_err(|fault| self.fault(fault))?.or(self.classes);
        let colours = match sort {
            Some(sort) => {
                self.declare()?;
                let origin = format!("the sort of {name}");
                let text = self.translator.sort_name(sort).to_owned();
                self.environment.colour_set(&self.span(origin, position, text))?
            }
            None => ColourSet::unit(),
        };
        let origin = |_: &Self| format!("the initial marking of {name}, as CPN ML");
        let fail = |cause: &str| error_at(self.file, position, format!("the place {name} {cause}"));
        let (initial, initial_text) =
            match self.translate(&labels.marking, sort, position, origin)? {
                Translated::Ml(text) => {
                    (self.environment.scope().marking(&text, &colours)?, Some(text))
                }
                Translated::Plain(count) if count == 0 || is_plain(&colours) => {
                    (Bag::of(Value::Unit, count), None)
                }
                Translated::Plain(_) => {
                    return Err(fail("has colours, but a number as its initial marking").into());
                }
            };
        if labels.capacity.is_some_and(|capacity| initial.size() > capacity.into()) {
            return Err(fail("starts with more tokens than its capacity").into());
        }
        let capacity = labels.capacity;
        self.places.push(Place {
            has_id_alias: labelled && !aliases.is_empty(),
            aliases,
            capacity,
            initial_text,
            ..Place::new(name, colours, initial)
        });
        self.sorts.push(sort);
        Ok(())
    }

    fn transition(&mut self, draft: DraftTransition, labelled: bool) -> Result<Transition> {
        let DraftTransition { labels, weighted: mut arcs, inscribed, .. } = draft;
        let (name, mut aliases) = labels.naming.into_names(labelled);
        let has_id_alias = labelled && !aliases.is_empty();
        if let LogEvent::Named(event) = labels.log_event {
            aliases.push(event);
        }
        let mut guard = None;
        if let Some(condition) = &labels.condition {
            let text = self.translator.condition(condition).map_err(|fault| self.fault(fault))?;
            self.declare()?;
            let origin = format!("the condition of {name}, as CPN ML");
            guard = Some(self.span(origin, condition.position, text));
        }
        let mut texts = Vec::new();
        for InscribedArc { place, kind, amount, position } in inscribed {
            let origin = |builder: &Self| {
                let place = &builder.places[place.index()].name;
                format!("the arc between {place} and {name}, as CPN ML")
            };
            match self.translate(&amount, self.sorts[place.index()], position, origin)? {
                Translated::Plain(0) => {}
                Translated::Plain(weight) => {
                    arcs.push(NetArc { place, kind, label: Label::Weight(weight) });
                }
                Translated::Ml(text) => texts.push((place, kind, text)),
            }
        }
        arcs.iter_mut().try_for_each(|arc| self.fit_weight(arc, &name))?;

        let mut transition = Transition::new(name);
        if guard.is_some() || !texts.is_empty() {
            let mut scope = self.environment.scope();
            for (place, kind, text) in texts {
                let term = scope.inscription(&text, &self.places[place.index()].colours)?;
                arcs.push(NetArc { place, kind, label: Label::Term(term) });
            }
            transition.guard = guard.map(|text| scope.guard(&text)).transpose()?;
            transition.variables = scope.variables().to_vec();
        }
        arcs.shrink_to_fit();
        Ok(Transition {
            aliases,
            has_id_alias,
            arcs,
            priority: labels.priority,
            silent: labels.silent,
            ..transition
        })
    }

    /// Checks an arc that has only a weight against a place with colours. A reset arc needs no
    /// colours, and an inhibitor arc of weight 1 asks for an empty place. Any other is an error.
    fn fit_weight(&self, arc: &mut NetArc, transition: &str) -> Result<()> {
        let index = arc.place.index();
        if self.sorts[index].is_none() || is_plain(&self.places[index].colours) {
            return Ok(());
        }
        match (arc.kind, &arc.label) {
            (ArcKind::Reset, _) => {}
            (ArcKind::Inhibitor, Label::Weight(1)) => arc.kind = ArcKind::Empty,
            _ => {
                let place = &self.places[index].name;
                let message = format!(
                    "the arc between {place} and {transition} does not say which colours it takes"
                );
                return Err(Error::input(message).or_in(self.file));
            }
        }
        Ok(())
    }
}

fn is_plain(colours: &ColourSet) -> bool {
    matches!(colours.kind(), Kind::Unit(_))
}
