//! Copies each module once per instance, parents before children.

use hashbrown::HashMap;

use super::compile::{CompiledModule, CompiledPlace, Compiler};
use super::naming::{Names, Naming};
use super::{Instance, Model, NodeName};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::limits::{Limits, Pacer};
use crate::ml::distinct;
use crate::net::{Net, Place, PlaceId, Transition};

/// Instances nest at most so deep.
const MAX_DEPTH: usize = 100;

/// Instances add at most so many nodes and arcs: a few lines can describe exponentially many.
const MAX_COPIES: u64 = 10_000_000;

/// No more errors are listed, since showing the position of each takes a pass over the file.
const MAX_ERRORS: usize = 200;

/// Adds the model's places and transitions to `net`, which has its declarations. `errors` are
/// those found so far, and are reported together with the rest.
pub(in crate::formats) fn flatten(
    mut net: Net,
    model: &Model,
    naming: Naming,
    mut errors: Vec<Diagnostic>,
    limits: &Limits,
) -> Result<Net> {
    let mut pacer = limits.pacer();
    let mut compiler = Compiler { environment: &net.environment, errors: &mut errors };
    let compiled = model.modules.iter().map(|module| compiler.module(module, &mut pacer));
    let compiled = compiled.collect::<Result<Vec<_>, _>>()?;
    check_sockets(model, &compiled, &mut errors);
    let mut flat = Flat {
        model,
        naming,
        pacer,
        counts: vec![0; compiled.len()],
        compiled,
        places: Vec::new(),
        transitions: Vec::new(),
        place_names: Names::default(),
        transition_names: Names::default(),
        fusions: HashMap::new(),
        errors,
    };
    match check_size(model) {
        Ok(()) => model.roots.iter().try_for_each(|&root| flat.copy(root, "", &[]))?,
        Err(error) => flat.errors.push(error),
    }
    if !flat.errors.is_empty() {
        if flat.errors.len() > MAX_ERRORS {
            flat.errors.truncate(MAX_ERRORS);
            flat.errors.push(Diagnostic::error("there are more errors than can be listed"));
        }
        distinct(&mut flat.errors);
        return Err(Error::from(flat.errors).or_in(&net.file));
    }
    (net.places, net.transitions) = (flat.places, flat.transitions);
    for (place, names) in net.places.iter_mut().zip(flat.place_names.settle()) {
        (place.name, place.aliases) = names;
    }
    for (transition, names) in net.transitions.iter_mut().zip(flat.transition_names.settle()) {
        (transition.name, transition.aliases) = names;
    }
    Ok(net)
}

fn check_sockets(model: &Model, compiled: &[CompiledModule], errors: &mut Vec<Diagnostic>) {
    for (parent, module) in model.modules.iter().enumerate() {
        for instance in &module.instances {
            for &(port, socket) in &instance.sockets {
                let inner = &compiled[instance.module].places[port];
                if let (
                    Some(CompiledPlace { place: inner, .. }),
                    Some(CompiledPlace { place: outer, .. }),
                ) = (inner, &compiled[parent].places[socket])
                    && !same_colours(inner, outer)
                {
                    let message = format!(
                        "port `{}` has colour set `{}`, but its socket `{}` has `{}`",
                        model.modules[instance.module].places[port].node.name,
                        inner.colours.name(),
                        module.places[socket].node.name,
                        outer.colours.name(),
                    );
                    errors.push(Diagnostic::error(message).at(instance.at.clone()));
                }
            }
        }
    }
}

/// Whether two places can be one. Two sets that are both `product INT * INT` will do, but a range or
/// a subset must be the very same set.
fn same_colours(a: &Place, b: &Place) -> bool {
    let (a, b) = (&a.colours, &b.colours);
    let alike = a == b || a.ty() == b.ty() && !a.is_restricted() && !b.is_restricted();
    alike && a.is_timed() == b.is_timed()
}

/// Refuses a hierarchy that is cyclic, too deep or too large, without expanding it.
fn check_size(model: &Model) -> Result<(), Diagnostic> {
    let mut sizes = vec![Measured::Not; model.modules.len()];
    let mut total = 0_u64;
    for instance in model.roots.iter().flat_map(|&root| &model.modules[root].instances) {
        total = total.saturating_add(size_of(model, instance, 1, &mut sizes)?.parts);
        if total > MAX_COPIES {
            let message = format!("the instances have more than {MAX_COPIES} nodes and arcs");
            return Err(Diagnostic::error(message).at(instance.at.clone()));
        }
    }
    Ok(())
}

/// Of one instance of a module, with the instances inside it.
#[derive(Clone, Copy)]
struct Size {
    /// Nodes and arcs.
    parts: u64,
    /// How deep instances nest inside it.
    levels: usize,
}

#[derive(Clone, Copy)]
enum Measured {
    Not,
    /// Its instances are being measured, so meeting it again is a cycle.
    Begun,
    Done(Size),
}

fn size_of(
    model: &Model,
    instance: &Instance,
    depth: usize,
    sizes: &mut [Measured],
) -> Result<Size, Diagnostic> {
    let module = &model.modules[instance.module];
    let fail = |message| Err(Diagnostic::error(message).at(instance.at.clone()));
    match sizes[instance.module] {
        Measured::Begun => fail(format!("`{}` contains an instance of itself", module.name)),
        Measured::Done(size) if depth + size.levels <= MAX_DEPTH => Ok(size),
        Measured::Not if depth <= MAX_DEPTH => {
            sizes[instance.module] = Measured::Begun;
            let arcs: usize = module.transitions.iter().map(|each| 1 + each.arcs.len()).sum();
            let mut size = Size { parts: (1 + module.places.len() + arcs) as u64, levels: 0 };
            for inner in &module.instances {
                let inner = size_of(model, inner, depth + 1, sizes)?;
                size.parts = size.parts.saturating_add(inner.parts);
                size.levels = size.levels.max(inner.levels + 1);
            }
            sizes[instance.module] = Measured::Done(size);
            Ok(size)
        }
        _ => fail(format!("instances are nested more than {MAX_DEPTH} deep")),
    }
}

struct Flat<'a> {
    model: &'a Model,
    naming: Naming,
    pacer: Pacer<'a>,
    compiled: Vec<CompiledModule>,
    /// The instances of each module so far.
    counts: Vec<usize>,
    places: Vec<Place>,
    transitions: Vec<Transition>,
    place_names: Names,
    transition_names: Names,
    /// The place of each fusion set, and its first member.
    fusions: HashMap<&'a str, (PlaceId, &'a NodeName)>,
    errors: Vec<Diagnostic>,
}

impl Flat<'_> {
    /// Adds an instance, given the place of each port that has a socket.
    fn copy(&mut self, index: usize, path: &str, sockets: &[(usize, PlaceId)]) -> Result<()> {
        let module = &self.model.modules[index];
        self.counts[index] += 1;
        let naming = self.naming;
        let number = self.counts[index];
        let names = |node: &NodeName| naming.candidates(node, &module.name, path, number);
        let mut ids = vec![None; module.places.len()];
        sockets.iter().for_each(|&(port, socket)| ids[port] = Some(socket));
        for (local, (text, id)) in module.places.iter().zip(&mut ids).enumerate() {
            self.pacer.spend(16)?;
            *id = self.place(index, local, *id);
            if let Some(id) = id {
                self.place_names.add(id.index(), names(&text.node), &text.node.aliases);
            }
        }
        for (text, transition) in module.transitions.iter().zip(&self.compiled[index].transitions) {
            self.pacer.spend(16 + transition.arcs.len() as u64)?;
            let mut transition = transition.clone();
            for arc in &mut transition.arcs {
                arc.place = ids[arc.place.index()].unwrap_or_default();
            }
            self.transition_names.add(
                self.transitions.len(),
                names(&text.node),
                &text.node.aliases,
            );
            self.transitions.push(transition);
        }
        for instance in &module.instances {
            self.pacer.spend(16)?;
            let sockets = instance.sockets.iter();
            let sockets: Vec<_> =
                sockets.filter_map(|&(port, at)| Some((port, ids[at]?))).collect();
            self.copy(instance.module, &format!("{path}{}.", instance.name), &sockets)?;
        }
        Ok(())
    }

    /// The flat place for a module's place. `None` only after an error.
    fn place(&mut self, module: usize, local: usize, socket: Option<PlaceId>) -> Option<PlaceId> {
        let text = &self.model.modules[module].places[local];
        let CompiledPlace { place, errors } = self.compiled[module].places[local].as_mut()?;
        if socket.is_some() {
            return socket;
        }
        let sound = errors.is_empty();
        self.errors.append(errors);
        let fresh = PlaceId(self.places.len() as u32);
        if let Some(set) = &text.fusion {
            let (id, first) = *self.fusions.entry(set).or_insert((fresh, &text.node));
            if id != fresh {
                if let Some(what) = difference(&self.places[id.index()], place)
                    .filter(|_| sound && self.errors.len() <= MAX_ERRORS)
                {
                    let message = format!("the members of fusion set `{set}` differ in {what}");
                    let error = Diagnostic::error(message).at(text.node.at.clone());
                    self.errors.push(error.note(format!("the first member is at {}", first.at)));
                    self.compiled[module].places[local] = None;
                }
                return Some(id);
            }
        }
        self.places.push(place.clone());
        Some(fresh)
    }
}

fn difference(a: &Place, b: &Place) -> Option<&'static str> {
    let stamps = |place: &Place| {
        let term = place.initial_term.as_ref()?;
        Some(term.span().text().split_whitespace().collect::<String>())
    };
    if !same_colours(a, b) {
        Some("colour set")
    } else if a.initial != b.initial || stamps(a) != stamps(b) {
        Some("initial marking")
    } else {
        (a.capacity != b.capacity).then_some("capacity")
    }
}
