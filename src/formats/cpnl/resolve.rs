//! Finds what each name of a place or a module refers to. Either may be used before it is declared.

use hashbrown::HashMap;

use super::Name;
use crate::diagnostic::{Diagnostic, Span};
use crate::formats::modular::{ArcText, Instance, Model, Module, PlaceText, TransitionText};
use crate::net::ArcKind;

/// Looking for a near name reads all names, so only the first errors get one.
const SUGGESTIONS: usize = 50;

pub(super) struct ModuleItem {
    pub name: Name,
    /// The first places are the ports.
    pub ports: usize,
    pub places: Vec<PlaceText>,
    pub transitions: Vec<TransitionItem>,
    pub instances: Vec<InstanceItem>,
}

pub(super) struct TransitionItem {
    pub text: TransitionText,
    pub arcs: Vec<ArcItem>,
}

pub(super) struct ArcItem {
    pub place: Name,
    pub kinds: &'static [ArcKind],
    pub label: Option<Span>,
}

pub(super) struct InstanceItem {
    pub name: Name,
    pub module: Name,
    pub sockets: Vec<Name>,
}

impl ModuleItem {
    pub fn new(name: Name) -> Self {
        Self { name, ports: 0, places: Vec::new(), transitions: Vec::new(), instances: Vec::new() }
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty() && self.transitions.is_empty() && self.instances.is_empty()
    }
}

/// The things of one kind that a scope declares, by name.
struct Table<'a> {
    what: &'static str,
    positions: HashMap<&'a str, (usize, &'a Span)>,
}

impl<'a> Table<'a> {
    fn new(
        what: &'static str,
        names: impl Iterator<Item = (&'a str, &'a Span)>,
        errors: &mut Vec<Diagnostic>,
    ) -> Self {
        let mut positions = HashMap::new();
        for (position, (name, span)) in names.enumerate() {
            let (first, at) = *positions.entry(name).or_insert((position, span));
            if first != position {
                let error = Diagnostic::error(format!("there is already {what} named `{name}`"));
                let error = error.at(span.clone());
                errors.push(match errors.len() {
                    ..SUGGESTIONS => error.note(format!("the first is at {at}")),
                    _ => error,
                });
            }
        }
        Self { what, positions }
    }

    fn find(&self, name: &Name, errors: &mut Vec<Diagnostic>) -> Option<usize> {
        let found = self.positions.get(name.text.as_str()).map(|entry| entry.0);
        if found.is_none() {
            let error = Diagnostic::error(format!("`{}` is not {} here", name.text, self.what));
            let error = error.at(name.span.clone());
            errors.push(match errors.len() {
                ..SUGGESTIONS => error.suggest(&name.text, self.positions.keys().copied()),
                _ => error,
            });
        }
        found
    }
}

/// The first module is the file's top level. What cannot be resolved is left out.
pub(super) fn resolve(
    items: Vec<ModuleItem>,
    errors: &mut Vec<Diagnostic>,
    warnings: &mut Vec<Diagnostic>,
) -> Model {
    let heads: Vec<_> = items.iter().map(|item| (item.name.clone(), item.ports)).collect();
    let table = Table::new("a module", heads.iter().map(|(n, _)| (&*n.text, &n.span)), errors);
    let modules: Vec<_> =
        items.into_iter().map(|item| module(item, &table, &heads, errors)).collect();
    let mut used = vec![false; modules.len()];
    modules.iter().flat_map(|module| &module.instances).for_each(|each| used[each.module] = true);
    for ((name, _), _) in heads.iter().zip(used).skip(1).filter(|(_, used)| !used) {
        let warning = Diagnostic::warning(format!("module `{}` has no instance", name.text));
        warnings.push(warning.at(name.span.clone()));
    }
    Model { modules, roots: vec![0] }
}

fn module(
    item: ModuleItem,
    modules: &Table<'_>,
    heads: &[(Name, usize)],
    errors: &mut Vec<Diagnostic>,
) -> Module {
    let nodes = item.places.iter().map(|place| &place.node);
    let places = Table::new("a place", nodes.map(|node| (&*node.name, &node.at)), errors);
    let nodes = item.transitions.iter().map(|transition| &transition.text.node);
    Table::new("a transition", nodes.map(|node| (&*node.name, &node.at)), errors);
    let names = item.instances.iter().map(|instance| &instance.name);
    Table::new("an instance", names.map(|name| (&*name.text, &name.span)), errors);

    let mut transitions = Vec::with_capacity(item.transitions.len());
    for TransitionItem { mut text, arcs } in item.transitions {
        for arc in arcs {
            let Some(place) = places.find(&arc.place, errors) else { continue };
            let blank = arc.label.is_none();
            let label = arc.label.unwrap_or(arc.place.span);
            text.arcs.push(ArcText { place, kinds: arc.kinds, label, blank });
        }
        transitions.push(text);
    }

    let mut instances = Vec::new();
    for InstanceItem { name, module: of, sockets } in item.instances {
        let found: Vec<_> = sockets.iter().map(|socket| places.find(socket, errors)).collect();
        let Some(module) = modules.find(&of, errors) else { continue };
        let ports = heads[module].1;
        if ports != sockets.len() {
            let module = &of.text;
            let given = sockets.len();
            let message = format!("`{module}` needs a place for each port: {ports}, not {given}");
            errors.push(Diagnostic::error(message).at(of.span));
            continue;
        }
        let sockets = found.into_iter().enumerate().filter_map(|(port, at)| Some((port, at?)));
        instances.push(Instance {
            name: name.text,
            at: name.span,
            module,
            sockets: sockets.collect(),
        });
    }
    drop(places);
    Module { name: item.name.text, places: item.places, transitions, instances }
}
