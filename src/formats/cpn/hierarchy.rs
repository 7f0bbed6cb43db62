//! Joins the pages: fusion sets, substitution transitions and the instance tree.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::page::{self, Page, id};
use crate::diagnostic::Diagnostic;
use crate::formats::modular::{Instance, Model, Module, NodeName};
use crate::formats::xml::{Element, error_at};

/// Makes a module of each page. A page with no instance gives an empty module.
pub(super) fn model(
    file: &Arc<str>,
    cpnet: &Element,
    errors: &mut Vec<Diagnostic>,
    warnings: &mut Vec<Diagnostic>,
) -> Model {
    let fusions = fusions(cpnet);
    let elements: Vec<_> = cpnet.children_named("page").collect();
    let mut pages: Vec<_> = elements.iter().map(|page| page::read(file, page, &fusions)).collect();
    let positions: HashMap<_, _> = elements.iter().map(|page| id(page)).zip(0..).collect();
    let tree: Vec<_> = cpnet.children_named("instances").flat_map(|all| &all.children).collect();
    // Instances are numbered in the order of the tree.
    let mut order = HashMap::new();
    tree.iter().for_each(|root| number_substitutions(root, &mut order));
    for parent in 0..pages.len() {
        let mut substitutions = std::mem::take(&mut pages[parent].substitutions);
        let rank = |node: &NodeName| node.id.as_deref().and_then(|id| order.get(id)).copied();
        substitutions.sort_by_key(|(node, _)| rank(node).unwrap_or(usize::MAX));
        for (node, subst) in substitutions {
            match instance(node, subst, &pages[parent], &pages, &positions, warnings) {
                Ok(instance) => pages[parent].module.instances.push(instance),
                Err(error) => pages[parent].errors.push(error),
            }
        }
    }

    let mut roots = Vec::new();
    for root in &tree {
        match root.attribute("page").and_then(|page| positions.get(page)) {
            Some(&page) => roots.push(page),
            None => errors.push(error_at(file, root.position, "this instance is of no known page")),
        }
    }
    if tree.is_empty() {
        roots = top_pages(&pages);
    }
    let used = reachable(&pages, &roots);
    let mut modules = Vec::new();
    for ((page, element), used) in pages.into_iter().zip(elements).zip(used) {
        if used {
            errors.extend(page.errors);
        } else if !page.module.transitions.is_empty() {
            let message = format!("page {} has no instance, so it is left out", page.module.name);
            warnings.push(Diagnostic::warning(message).at_line(
                file,
                element.position.line as usize,
                None,
            ));
        }
        modules.push(if used { page.module } else { Module::default() });
    }
    Model { modules, roots }
}

/// The name of the fusion set of each member, by its id.
fn fusions(cpnet: &Element) -> HashMap<&str, String> {
    let mut members = HashMap::new();
    let mut names = HashSet::new();
    for set in cpnet.children_named("fusion") {
        let name = match set.attribute("name").unwrap_or_default() {
            name if !name.is_empty() && names.insert(name) => name.to_owned(),
            name => format!("{name}{}", id(set)),
        };
        let places =
            set.children_named("fusion_elm").filter_map(|member| member.attribute("idref"));
        members.extend(places.map(|place| (place, name.clone())));
    }
    members
}

fn number_substitutions<'a>(instance: &'a Element, order: &mut HashMap<&'a str, usize>) {
    let next = order.len();
    if let Some(transition) = instance.attribute("trans") {
        order.entry(transition).or_insert(next);
    }
    instance.children.iter().for_each(|inner| number_substitutions(inner, order));
}

fn instance(
    node: NodeName,
    subst: &Element,
    parent: &Page<'_>,
    pages: &[Page<'_>],
    positions: &HashMap<&str, usize>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Instance, Diagnostic> {
    let Some(&module) = subst.attribute("subpage").and_then(|page| positions.get(page)) else {
        return Err(Diagnostic::error("the subpage of this transition is missing").at(node.at));
    };
    let mut sockets = Vec::new();
    let pairs = subst.attribute("portsock").unwrap_or_default().split(['(', ')']);
    for (port, socket) in pairs.filter_map(|pair| pair.split_once(',')) {
        match (pages[module].places.get(port.trim()), parent.places.get(socket.trim())) {
            (Some(&port), Some(&socket)) => sockets.push((port, socket)),
            _ => {
                let message = format!("the assignment of {port} to {socket} names a missing place");
                warnings.push(Diagnostic::warning(message).at(node.at.clone()));
            }
        }
    }
    Ok(Instance { name: node.name, at: node.at, module, sockets })
}

/// The pages that no other page uses. A page that only a cycle reaches is added, so that the cycle
/// is reported.
fn top_pages(pages: &[Page<'_>]) -> Vec<usize> {
    let instances = pages.iter().flat_map(|page| &page.module.instances);
    let subpages: HashSet<_> = instances.map(|instance| instance.module).collect();
    let mut roots: Vec<_> = (0..pages.len()).filter(|page| !subpages.contains(page)).collect();
    let used = reachable(pages, &roots);
    roots.extend((0..pages.len()).filter(|&page| !used[page]));
    roots
}

fn reachable(pages: &[Page<'_>], roots: &[usize]) -> Vec<bool> {
    let (mut used, mut pending) = (vec![false; pages.len()], roots.to_vec());
    while let Some(page) = pending.pop() {
        if !std::mem::replace(&mut used[page], true) {
            pending.extend(pages[page].module.instances.iter().map(|instance| instance.module));
        }
    }
    used
}
