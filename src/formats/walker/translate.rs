//! Makes a net of GraphWalker models: a place for each vertex, which share one token, a place for
//! each variable, and a transition for each edge.

use std::fmt::Write;
use std::sync::Arc;

use hashbrown::{HashMap, HashSet};

use super::script::{Code, Variables};
use super::{Element, Graph};
use crate::diagnostic::Diagnostic;
use crate::error::{Error, Result};
use crate::formats::Overrides;
use crate::formats::cpnl::{self, quoted, string_literal};
use crate::limits::Limits;
use crate::net::{
    Net, WalkerCounter, WalkerEdge, WalkerElement, WalkerModel, WalkerStart, WalkerVertex,
};

/// The `val` that bounds the counters.
pub(crate) const BOUND: &str = "bound";

/// An element with the number of its model.
type Owned<'a> = (usize, &'a Element);

/// The models of a file as one graph, without what is blocked.
struct Joined<'a> {
    vertices: Vec<Owned<'a>>,
    edges: Vec<Owned<'a>>,
    model: WalkerModel,
}

pub(super) fn net(
    file: &Arc<str>,
    graphs: &[Graph],
    overrides: &Overrides,
    limits: &Limits,
) -> Result<Net> {
    let Joined { vertices, edges, mut model } = join(file, graphs)?;
    let mut variables = Variables::default();
    let mut initial = Code::default();
    for (number, graph) in graphs.iter().enumerate() {
        initial.append(&variables.actions(&graph.actions, number)?);
    }
    let entries = vertices.iter().map(|(model, vertex)| variables.actions(&vertex.actions, *model));
    let entries = entries.collect::<Result<Vec<_>>>()?;
    if let WalkerStart::Vertex(start) = model.start {
        initial.append(&entries[start]);
    }
    let mut scripts = Vec::new();
    for ((owner, edge), ends) in edges.iter().zip(&model.edges) {
        let guard = edge.guard.as_ref().map(|it| variables.guard(it, *owner)).transpose()?;
        let mut effect = variables.actions(&edge.actions, *owner)?;
        effect.append(&entries[ends.target]);
        scripts.push((guard.flatten(), effect));
    }

    let mut writer = Writer::new(graphs, &variables, &model);
    writer.places(&initial, &vertices);
    let labels = distinct(model.edges.iter().map(|edge| &edge.element), &mut HashSet::new());
    for (number, ((guard, effect), name)) in scripts.iter().zip(labels).enumerate() {
        let tags = [edges[number].1, vertices[model.edges[number].target].1];
        let tags = tags.iter().flat_map(|element| &element.requirements);
        writer.transition((number, &name), guard.as_ref(), effect, tags);
    }
    let Writer { text, variable_places, .. } = writer;
    let mut net = cpnl::parse_translation(file, text, overrides, limits)?;
    let guarded: HashSet<_> = scripts.iter().flat_map(|it| &it.0).flat_map(|it| &it.used).collect();
    for (number, (variable, place)) in variables.list.iter().zip(variable_places).enumerate() {
        if !variable.is_assigned {
            let warning =
                Diagnostic::warning(format!("no action gives `{}` a value", variable.name));
            net.warnings
                .push(warning.at(variable.first_use.clone()).note("it counts as undefined"));
        }
        let name = variable.ml.trim_matches(['@', '"']).to_owned();
        let limit = if guarded.contains(&number) { variables.greatest_literal } else { 0 };
        model.counters.extend(variable.is_counter.then_some(WalkerCounter {
            variable: name,
            place,
            limit,
        }));
    }
    net.walker = Some(Arc::new(model));
    Ok(net)
}

fn join<'a>(file: &str, graphs: &'a [Graph]) -> Result<Joined<'a>> {
    let owned = |of: fn(&Graph) -> &Vec<Element>| {
        let all = graphs.iter().enumerate();
        all.flat_map(move |(model, graph)| of(graph).iter().map(move |element| (model, element)))
    };
    let named = |(model, element): Owned<'_>| WalkerElement {
        model: graphs[model].name.clone(),
        id: element.id.clone(),
        name: element.name.clone(),
    };
    let error = |element: &Element, message: String| -> Error {
        Diagnostic::error(message).at_line(file, element.line, None).into()
    };
    let (mut vertices, mut walker_vertices) = (Vec::new(), Vec::new());
    let (mut numbers, mut states) = (HashMap::new(), HashMap::new());
    for (model, vertex) in owned(|graph| &graph.vertices) {
        let number = (!vertex.is_blocked).then_some(vertices.len());
        if numbers.insert((model, &*vertex.id), number).is_some() {
            return Err(error(vertex, format!("two vertices have the id `{}`", vertex.id)));
        }
        let Some(number) = number else { continue };
        let state = vertex.shared_state.as_ref().map(|it| *states.entry(it).or_insert(number));
        walker_vertices
            .push(WalkerVertex { element: named((model, vertex)), state: state.unwrap_or(number) });
        vertices.push((model, vertex));
    }
    let (mut edges, mut walker_edges) = (Vec::new(), Vec::new());
    for (model, edge) in owned(|graph| &graph.edges).filter(|(_, edge)| !edge.is_blocked) {
        let end = |id: &String| {
            let missing = || error(edge, format!("the edge `{}` names no vertex `{id}`", edge.id));
            numbers.get(&(model, &**id)).copied().ok_or_else(missing)
        };
        // The start edge may come from a `Start` that is no vertex.
        let is_start = graphs[model].start.as_ref() == Some(&edge.id);
        let source =
            edge.source.as_ref().filter(|id| !is_start || numbers.contains_key(&(model, &***id)));
        let target = edge.target.as_ref();
        let target =
            target.ok_or_else(|| error(edge, format!("the edge `{}` has no target", edge.id)))?;
        if let (source @ (None | Some(Some(_))), Some(target)) =
            (source.map(end).transpose()?, end(target)?)
        {
            let source = source.flatten();
            walker_edges.push(WalkerEdge { element: named((model, edge)), source, target });
            edges.push((model, edge));
        }
    }
    let start = graphs.iter().enumerate().find_map(|(model, graph)| {
        let is_start = |it: &Owned<'_>| it.0 == model && Some(&it.1.id) == graph.start.as_ref();
        let vertex = vertices.iter().position(is_start).map(WalkerStart::Vertex);
        vertex.or_else(|| edges.iter().position(is_start).map(WalkerStart::Edge))
    });
    let start = start.ok_or_else(|| {
        let error = match graphs.iter().find_map(|graph| graph.start.as_ref()) {
            Some(id) => {
                Diagnostic::error(format!("the start element `{id}` is missing, or blocked"))
            }
            None => Diagnostic::error("no model has a start element")
                .note("give `startElementId` in JSON, or an edge from a node `Start` in yEd")
                .note("models that share states must be in one JSON file"),
        };
        error.located(file)
    })?;
    let model =
        WalkerModel { vertices: walker_vertices, edges: walker_edges, start, counters: Vec::new() };
    Ok(Joined { vertices, edges, model })
}

/// A name of its own for each element. One whose name is missing or shared goes by its id too.
fn distinct<'a>(
    elements: impl Iterator<Item = &'a WalkerElement> + Clone,
    taken: &mut HashSet<String>,
) -> Vec<String> {
    let mut uses = HashMap::<&str, usize>::new();
    elements.clone().for_each(|element| *uses.entry(&element.name).or_default() += 1);
    let name = |WalkerElement { id, name, .. }: &WalkerElement| match &**name {
        "" => fresh(if id.is_empty() { "unnamed" } else { id }, taken),
        _ if uses[&**name] > 1 && !id.is_empty() => fresh(&format!("{name} ({id})"), taken),
        _ => fresh(name, taken),
    };
    elements.map(name).collect()
}

fn fresh(name: &str, taken: &mut HashSet<String>) -> String {
    let mut name = name.to_owned();
    while !taken.insert(name.clone()) {
        name += &format!(" {}", taken.len());
    }
    name
}

struct Writer<'a> {
    text: String,
    variables: &'a Variables,
    model: &'a WalkerModel,
    vertex_places: Vec<String>,
    variable_places: Vec<String>,
    /// The place that is marked before a start edge.
    start_place: String,
}

impl<'a> Writer<'a> {
    fn new(graphs: &[Graph], variables: &'a Variables, model: &'a WalkerModel) -> Self {
        let mut taken = HashSet::new();
        let vertex_places = distinct(model.vertices.iter().map(|it| &it.element), &mut taken);
        let variable_places = variables.list.iter().map(|variable| {
            let scope = variable.scope.map_or("global", |model| &graphs[model].name);
            match variables.scopes[&variable.name] {
                1 => fresh(&variable.name, &mut taken),
                _ => fresh(&format!("{scope}.{}", variable.name), &mut taken),
            }
        });
        let variable_places = variable_places.collect();
        let name = graphs.first().filter(|it| !it.name.is_empty()).map(|it| quoted(&it.name));
        let values = if variables.list.is_empty() {
            "val bound = ~1;\n"
        } else {
            include_str!("values.sml")
        };
        let text = format!("net {};\n{values}", name.unwrap_or_default());
        let start_place = quoted(&fresh("Start", &mut taken));
        Self { text, variables, model, vertex_places, variable_places, start_place }
    }

    fn place_of(&self, vertex: usize) -> String {
        quoted(&self.vertex_places[self.model.vertices[vertex].state])
    }

    /// Declares a function from the variables that `code` uses to their values after it.
    fn function(&mut self, name: &str, code: &Code) {
        let (tuple, types) = (self.variables.tuple(&code.used), " * VALUE".repeat(code.used.len()));
        _ = writeln!(
            self.text,
            "fun {name} ({tuple} : unit{types}) = let {}in {tuple} end;",
            code.ml
        );
    }

    fn places(&mut self, initial: &Code, vertices: &[Owned<'_>]) {
        if !initial.assigned.is_empty() {
            self.function("start'", initial);
            let unset = ", Unset".repeat(initial.used.len());
            _ = writeln!(self.text, "val initial' = start' ((){unset});");
        }
        for (number, variable) in self.variables.list.iter().enumerate() {
            let value = value_after("initial'", initial, number).unwrap_or_else(|| "Unset".into());
            let place = quoted(&self.variable_places[number]);
            _ = writeln!(
                self.text,
                "var {} : VALUE;\nplace {place} : VALUE = {value};",
                variable.ml
            );
        }
        let marked = match self.model.start {
            WalkerStart::Vertex(start) => Some(self.model.vertices[start].state),
            WalkerStart::Edge(_) => {
                _ = writeln!(self.text, "place {} = 1;", self.start_place);
                None
            }
        };
        for (number, vertex) in self.model.vertices.iter().enumerate() {
            if vertex.state == number {
                let (place, tokens) = (self.place_of(number), u8::from(marked == Some(number)));
                let alias = vertices[number].1.shared_state.as_ref();
                let alias = alias.map(|it| format!(" alias {}", quoted(it))).unwrap_or_default();
                _ = writeln!(self.text, "place {place}{alias} = {tokens};");
            }
        }
    }

    fn transition<'t>(
        &mut self,
        (number, name): (usize, &str),
        guard: Option<&Code>,
        effect: &Code,
        tags: impl Iterator<Item = &'t String>,
    ) {
        let edge = &self.model.edges[number];
        let (mut conditions, mut body) = (Vec::new(), String::new());
        let mut truth = guard.map(|guard| format!("truth' {}", guard.ml));
        match (edge.source, self.model.start == WalkerStart::Edge(number)) {
            (Some(source), false) => _ = write!(body, "in {}; ", self.place_of(source)),
            (None, false) => conditions.push("false".to_owned()),
            (None, true) => (truth, _) = (None, write!(body, "in {}; ", self.start_place)),
            // It is one transition that starts the walk, whatever its guard, and occurs within it.
            (Some(source), true) => {
                self.text += "colset FIRST = int with 0..1;\nvar first' : FIRST;\n";
                let (start, source) = (&self.start_place, self.place_of(source));
                _ = write!(body, "in {start}: first'; in {source}: 1 - first'; ");
                truth = truth.map(|truth| format!("(first' = 1 orelse {truth})"));
            }
        }
        conditions.extend(truth);
        _ = write!(body, "out {}; ", self.place_of(edge.target));
        let function = format!("effect{number}'");
        if !effect.assigned.is_empty() {
            self.function(&function, effect);
        }
        let call = format!("({function} {})", self.variables.tuple(&effect.used));
        let mut used = effect.used.clone();
        used.extend(guard.iter().flat_map(|guard| &guard.used));
        for number in used {
            let (variable, place) =
                (&self.variables.list[number], quoted(&self.variable_places[number]));
            let after = value_after(&call, effect, number);
            let bounded = after.iter().filter(|_| variable.is_counter);
            conditions.extend(bounded.map(|after| format!("within' ({after})")));
            _ = match after {
                Some(after) => write!(body, "in {place}: {}; out {place}: {after}; ", variable.ml),
                None => write!(body, "read {place}: {}; ", variable.ml),
            };
        }
        if !conditions.is_empty() {
            _ = write!(body, "guard {}; ", conditions.join(" andalso "));
        }
        match &*edge.element.name {
            "" => body += "silent; ",
            label if label != name => _ = write!(body, "alias {}; ", quoted(label)),
            _ => {}
        }
        for tag in tags.map(|tag| tag.trim()).filter(|tag| !tag.is_empty()) {
            _ = write!(body, "covers {}; ", string_literal(tag));
        }
        _ = writeln!(self.text, "transition {} {{ {body}}}", quoted(name));
    }
}

/// The value that `code` assigns to a variable, taken from the `tuple` that its function gives.
fn value_after(tuple: &str, code: &Code, variable: usize) -> Option<String> {
    let field = code.used.range(..variable).count() + 2;
    code.assigned.contains(&variable).then(|| format!("#{field} {tuple}"))
}
