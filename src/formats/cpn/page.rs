//! The places, transitions and arcs of one page.

use std::sync::Arc;

use hashbrown::HashMap;

use crate::diagnostic::{Diagnostic, Source, Span};
use crate::formats::modular::{ArcText, Module, NodeName, PlaceText, TransitionText, identifier};
use crate::formats::xml::Element;
use crate::ml::Lexer;
use crate::net::ArcKind;

pub(super) struct Page<'a> {
    /// Without its instances, which need the other pages.
    pub module: Module,
    /// The position of each place, by its id.
    pub places: HashMap<&'a str, usize>,
    /// The substitution transitions, each with its `<subst>`.
    pub substitutions: Vec<(NodeName, &'a Element)>,
    /// They matter only if the page has an instance.
    pub errors: Vec<Diagnostic>,
}

/// Gives each piece of text its page and node.
struct Reader<'a> {
    file: &'a Arc<str>,
    page: String,
}

/// `fusions` gives the fusion set of a place, by its id.
pub(super) fn read<'a>(
    file: &Arc<str>,
    element: &'a Element,
    fusions: &HashMap<&str, String>,
) -> Page<'a> {
    let name = element.child("pageattr").and_then(|attributes| attributes.attribute("name"));
    let name = one_line(name.or(element.attribute("id")).unwrap_or_default());
    let reader = Reader { file, page: name.clone() };
    let mut page = Page {
        module: Module { name, ..Module::default() },
        places: HashMap::new(),
        substitutions: Vec::new(),
        errors: Vec::new(),
    };
    let repeated =
        |node: &NodeName| Diagnostic::error("another node has this id").at(node.at.clone());
    for place in element.children_named("place") {
        let text = reader.place(place, fusions);
        if page.places.insert(id(place), page.module.places.len()).is_some() {
            page.errors.push(repeated(&text.node));
        }
        page.module.places.push(text);
    }
    // A substitution transition maps to `None`, so that its arcs, which mean nothing, are skipped.
    let mut transitions = HashMap::new();
    for transition in element.children_named("trans") {
        let node = reader.node("transition", transition);
        let subst = transition.child("subst");
        let position = subst.is_none().then_some(page.module.transitions.len());
        if transitions.insert(id(transition), position).is_some() {
            page.errors.push(repeated(&node));
        }
        match subst {
            Some(subst) => page.substitutions.push((node, subst)),
            None => {
                page.module.transitions.push(reader.transition(node, transition, &mut page.errors))
            }
        }
    }
    for arc in element.children_named("arc") {
        let added = reader.arc(arc, &page.places, &transitions, &mut page.module);
        page.errors.extend(added.err());
    }
    let constraints = element.children_named("constraints").flat_map(|list| &list.children);
    page.errors.extend(constraints.take(1).map(|constraint| {
        let at = reader.span("a constraint", constraint.position.line, constraint.name());
        Diagnostic::error("Declare constraints are not supported").at(at)
    }));
    page
}

pub(super) fn id(element: &Element) -> &str {
    element.attribute("id").unwrap_or_default()
}

/// The name with one space for each line break, since those only make it fit its node.
pub(super) fn one_line(name: &str) -> String {
    name.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The name, or the id of a node that has none.
fn shown(node: &NodeName) -> &str {
    node.id.as_deref().filter(|_| node.name.is_empty()).unwrap_or(&node.name)
}

impl Reader<'_> {
    fn span(&self, what: &str, line: u32, text: &str) -> Span {
        let origin = format!("page {}, {what}", self.page);
        Source::embedded(Arc::clone(self.file), origin, line as usize, text).all()
    }

    /// The inscription in a child of `element`, without a final `;`. `None` if it is blank.
    fn inscription(&self, element: &Element, child: &str, what: &str) -> Option<Span> {
        let text = element.child(child)?.child("text")?;
        let mut tokens = Lexer::of_text(&text.text).map(|(_, range)| range);
        let first = tokens.next()?;
        let last = tokens.filter(|range| &text.text[range.clone()] != ";").last();
        let end = last.map_or(first.end, |last| last.end);
        Some(self.span(what, text.text_line, &text.text).source.span(first.start..end))
    }

    fn node(&self, kind: &str, element: &Element) -> NodeName {
        let text = element.child("text").or_else(|| element.child("name")?.child("text"));
        let typed = text.map_or("", |text| text.text.trim());
        let name = one_line(typed);
        let id = id(element);
        let shown = if name.is_empty() { id } else { &name };
        let at = self.span(&format!("{kind} {shown}"), element.position.line, shown);
        let aliases = vec![identifier(&name).into(), typed.into()];
        NodeName { name, id: Some(id.to_owned()), aliases, at }
    }

    fn place(&self, element: &Element, fusions: &HashMap<&str, String>) -> PlaceText {
        let mut place = PlaceText::new(self.node("place", element));
        let of = |what: &str| format!("{what} of {}", shown(&place.node));
        place.colours = self.inscription(element, "type", &of("colour set"));
        place.initial = self.inscription(element, "initmark", &of("initial marking"));
        let tag = || Some(element.child("fusioninfo")?.attribute("name")?.to_owned());
        place.fusion = fusions.get(id(element)).cloned().or_else(tag).filter(|set| !set.is_empty());
        place.node.aliases.extend(place.fusion.as_deref().map(Box::from));
        place
    }

    fn transition(
        &self,
        node: NodeName,
        element: &Element,
        errors: &mut Vec<Diagnostic>,
    ) -> TransitionText {
        let name = shown(&node).to_owned();
        let text =
            |child, what: &str| self.inscription(element, child, &format!("{what} of {name}"));
        if let Some(channel) = text("channel", "channel") {
            errors.push(Diagnostic::error("synchronous channels are not supported").at(channel));
        }
        TransitionText {
            guard: text("cond", "guard"),
            delay: text("time", "delay"),
            delays_stamps: true,
            code: text("code", "code segment"),
            priority: text("priority", "priority"),
            ..TransitionText::new(node)
        }
    }

    fn arc(
        &self,
        element: &Element,
        places: &HashMap<&str, usize>,
        transitions: &HashMap<&str, Option<usize>>,
        module: &mut Module,
    ) -> Result<(), Diagnostic> {
        let line = element.position.line;
        let error = |message: String| {
            let what = format!("arc {}", id(element));
            Diagnostic::error(message).at(self.span(&what, line, &what))
        };
        let end = |name| element.child(name).and_then(|end| end.attribute("idref"));
        let lost = |kind| error(format!("this arc does not end at a {kind} of its page"));
        let transition = end("transend").and_then(|id| transitions.get(id));
        let Some(transition) = *transition.ok_or_else(|| lost("transition"))? else {
            return Ok(());
        };
        let place = *end("placeend").and_then(|id| places.get(id)).ok_or_else(|| lost("place"))?;
        let orientation = element.attribute("orientation").unwrap_or_default();
        let kinds: &[ArcKind] = match orientation.to_ascii_lowercase().as_str() {
            "ptot" => &[ArcKind::Input],
            "ttop" => &[ArcKind::Output],
            "bothdir" => &[ArcKind::Input, ArcKind::Output],
            "inhibitor" => &[ArcKind::Unready],
            "reset" => &[ArcKind::Drain],
            _ => return Err(error(format!("`{orientation}` is not an orientation of an arc"))),
        };
        let transition = &mut module.transitions[transition];
        let p = shown(&module.places[place].node);
        let t = shown(&transition.node);
        let what = match kinds {
            [ArcKind::Output] => format!("arc from {t} to {p}"),
            [_] => format!("arc from {p} to {t}"),
            _ => format!("arc between {p} and {t}"),
        };
        let label = self.inscription(element, "annot", &what);
        let blank = label.is_none();
        let label = label.unwrap_or_else(|| self.span(&what, line, &what));
        transition.arcs.push(ArcText { place, kinds, label, blank });
        Ok(())
    }
}
