//! Streams the pages of a file into one list of places and one of transitions with their arcs.

use hashbrown::HashMap;

use super::Fault;
use super::labels::{self, Amount, ArcType, LAYOUT, PlaceLabels, TransitionLabels, required};
use crate::error::{Error, Result};
use crate::formats::xml::{Element, Position, Xml, error_at};
use crate::limits::Limits;
use crate::net::{ArcKind, Label, NetArc, PlaceId};

/// Reading stops at this many bad arcs.
const MAX_FAULTS: usize = 20;

pub(super) struct DraftPlace {
    pub labels: PlaceLabels,
    pub position: Position,
}

pub(super) struct DraftTransition {
    pub labels: TransitionLabels,
    /// The arcs with a plain weight, in their final form, since there may be tens of millions.
    pub weighted: Vec<NetArc>,
    pub inscribed: Vec<(PlaceId, ArcKind, Inscribed)>,
}

/// The tokens of an arc that are more than a number. A read arc's two halves share them.
pub(super) type Inscribed = std::rc::Rc<(Amount, Position)>;

/// A net with its pages and references resolved, and its terms still XML.
#[derive(Default)]
pub(super) struct Document {
    pub name: String,
    pub places: Vec<DraftPlace>,
    pub transitions: Vec<DraftTransition>,
    pub declarations: Vec<Element>,
}

/// What an id stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Node {
    /// Mentioned, and so far not defined.
    Missing,
    Place(u32),
    Transition(u32),
    Reference,
}

/// The number of an id.
type Symbol = u32;

struct Reference {
    symbol: Symbol,
    target: Symbol,
    to_place: bool,
    position: Position,
}

struct DraftArc {
    ends: [Symbol; 2],
    kind: ArcType,
    amount: Amount,
    position: Position,
}

#[derive(Default)]
struct Walk {
    document: Document,
    symbols: HashMap<String, Symbol>,
    nodes: Vec<Node>,
    references: Vec<Reference>,
    /// Arcs that came before one of their ends, or that end in a reference.
    waiting: Vec<DraftArc>,
    /// The ids of the pages that hold a WoPeD subprocess.
    subprocesses: Vec<Symbol>,
}

/// Reads the content of `<pnml>`, and the rest of the file.
pub(super) fn read(xml: &mut Xml<'_>, root: &Element, limits: &Limits) -> Result<Document> {
    let (mut walk, mut found) = (Walk::default(), false);
    while let Some(child) = xml.child()? {
        if child.name() != "net" {
            walk.element(xml, child, "pnml", false)?;
        } else if std::mem::replace(&mut found, true) {
            let message = "the file holds more than one <net>; save each in a file of its own";
            return Err(xml.error(child.position, message));
        } else {
            walk.document.name = child.attribute("id").unwrap_or_default().to_owned();
            walk.page(xml, &child, false)?;
        }
    }
    xml.finish()?;
    if !found {
        return Err(xml.error(root.position, "<pnml> holds no <net>"));
    }
    walk.finish(xml.file(), limits)
}

impl Walk {
    /// Reads the content of a `<net>` or a `<page>`.
    fn page(&mut self, xml: &mut Xml<'_>, page: &Element, in_subprocess: bool) -> Result<()> {
        while let Some(child) = xml.child()? {
            match (page.name(), child.name()) {
                (_, "page") => self.page(xml, &child, in_subprocess)?,
                ("page", "net") => {
                    let transitions = self.document.transitions.len();
                    self.page(xml, &child, true)?;
                    if self.document.transitions.len() > transitions {
                        let id = self.symbol(page.attribute("id").unwrap_or_default());
                        self.subprocesses.push(id);
                    }
                }
                ("net", "name") if !in_subprocess => {
                    let label = xml.tree(child, LAYOUT)?;
                    if !labels::text(&label).is_empty() {
                        self.document.name = labels::text(&label).to_owned();
                    }
                }
                (owner, _) => self.element(xml, child, owner, in_subprocess)?,
            }
        }
        Ok(())
    }

    fn element(
        &mut self,
        xml: &mut Xml<'_>,
        element: Element,
        owner: &str,
        in_subprocess: bool,
    ) -> Result<()> {
        if labels::is_inert(element.name()) {
            return xml.skip();
        }
        let element = xml.tree(element, LAYOUT)?;
        self.take(element, owner, in_subprocess).map_err(|fault| fault.in_file(xml.file()))
    }

    fn take(
        &mut self,
        mut element: Element,
        owner: &str,
        in_subprocess: bool,
    ) -> Result<(), Fault> {
        let position = element.position;
        match element.name() {
            "arc" | "inputArc" | "outputArc" | "inhibitorArc" => {
                let (kind, amount) = labels::arc(&mut element)?;
                let source = self.symbol(required(&element, "source")?);
                let ends = [source, self.symbol(required(&element, "target")?)];
                let arc = DraftArc { ends, kind, amount, position };
                if self.join(&arc).is_some() {
                    self.connect(arc);
                } else {
                    self.waiting.push(arc);
                }
            }
            "place" => {
                let symbol = self.symbol(required(&element, "id")?);
                // A subprocess repeats the places around the transition that it refines.
                if !(in_subprocess && matches!(self.nodes[symbol as usize], Node::Place(_))) {
                    self.define(&element, Node::Place(self.document.places.len() as u32))?;
                    self.document
                        .places
                        .push(DraftPlace { labels: labels::place(element)?, position });
                }
            }
            "transition" => {
                self.define(&element, Node::Transition(self.document.transitions.len() as u32))?;
                let labels = labels::transition(element)?;
                let (weighted, inscribed) = (Vec::new(), Vec::new());
                self.document.transitions.push(DraftTransition { labels, weighted, inscribed });
            }
            name @ ("referencePlace" | "referenceTransition") => {
                element.children.iter().try_for_each(|label| labels::pass_over(label, name))?;
                let symbol = self.define(&element, Node::Reference)?;
                let target = self.symbol(required(&element, "ref")?);
                let to_place = name == "referencePlace";
                self.references.push(Reference { symbol, target, to_place, position });
            }
            "declaration" => {
                let declarations = labels::structure(&mut element)?.map(|list| list.children);
                self.document.declarations.extend(declarations.into_iter().flatten());
            }
            _ => labels::pass_over(&element, owner)?,
        }
        Ok(())
    }

    fn symbol(&mut self, id: &str) -> Symbol {
        *self.symbols.entry_ref(id).or_insert_with(|| {
            self.nodes.push(Node::Missing);
            self.nodes.len() as Symbol - 1
        })
    }

    fn define(&mut self, element: &Element, node: Node) -> Result<Symbol, Fault> {
        let id = required(element, "id")?;
        let symbol = self.symbol(id);
        match std::mem::replace(&mut self.nodes[symbol as usize], node) {
            Node::Missing => Ok(symbol),
            _ => Err(Fault::at(element, format!("a second node has the id `{id}`"))),
        }
    }

    /// The id of a symbol, for a message. It searches them all.
    fn id(&self, symbol: Symbol) -> &str {
        self.symbols.iter().find(|entry| *entry.1 == symbol).map_or("", |entry| entry.0)
    }

    /// The place, the transition and the meaning of an arc, if its ends are known and fit it.
    fn join(&self, arc: &DraftArc) -> Option<(PlaceId, usize, &'static [ArcKind])> {
        let (place, transition, inward) = match arc.ends.map(|end| self.nodes[end as usize]) {
            [Node::Place(place), Node::Transition(transition)] => (place, transition, true),
            [Node::Transition(transition), Node::Place(place)] => (place, transition, false),
            _ => return None,
        };
        let kinds: &[ArcKind] = match (arc.kind, inward) {
            (ArcType::Normal, true) => &[ArcKind::Input],
            (ArcType::Normal, false) => &[ArcKind::Output],
            (ArcType::Inhibitor, true) => &[ArcKind::Inhibitor],
            (ArcType::Inhibitor, false) => return None,
            (ArcType::Reset, _) => &[ArcKind::Reset],
            (ArcType::Read, _) => &[ArcKind::Input, ArcKind::Output],
        };
        Some((PlaceId(place), transition as usize, kinds))
    }

    fn connect(&mut self, arc: DraftArc) {
        let Some((place, transition, kinds)) = self.join(&arc) else { return };
        let transition = &mut self.document.transitions[transition];
        match arc.amount {
            Amount::Plain(0) => {}
            Amount::Plain(weight) => {
                let arc = |&kind| NetArc { place, kind, label: Label::Weight(weight) };
                transition.weighted.extend(kinds.iter().map(arc));
            }
            amount => {
                let tokens = Inscribed::new((amount, arc.position));
                transition
                    .inscribed
                    .extend(kinds.iter().map(|&kind| (place, kind, tokens.clone())));
            }
        }
    }

    fn why_not_joined(&self, arc: &DraftArc) -> String {
        let [source, target] = arc.ends.map(|end| self.id(end));
        let cause = match arc.ends.map(|end| self.nodes[end as usize]) {
            [Node::Missing, _] => format!("dangles: no node has the id `{source}`"),
            [_, Node::Missing] => format!("dangles: no node has the id `{target}`"),
            [Node::Place(_), Node::Place(_)] => "joins two places".to_owned(),
            [Node::Transition(_), Node::Transition(_)] => "joins two transitions".to_owned(),
            _ => "is an inhibitor, and so must lead from a place to a transition".to_owned(),
        };
        format!("the arc from `{source}` to `{target}` {cause}")
    }

    /// Makes each reference stand for the node at the end of its chain.
    fn resolve_references(&mut self) -> Result<(), Fault> {
        let targets: HashMap<_, _> = self.references.iter().map(|r| (r.symbol, r.target)).collect();
        for reference in &self.references {
            let (mut chain, mut end) = (Vec::new(), reference.symbol);
            while self.nodes[end as usize] == Node::Reference && chain.len() <= targets.len() {
                chain.push(end);
                end = targets[&end];
            }
            let node = self.nodes[end as usize];
            let cause = match (node, reference.to_place) {
                (Node::Place(_), true) | (Node::Transition(_), false) => {
                    chain.into_iter().for_each(|link| self.nodes[link as usize] = node);
                    continue;
                }
                (Node::Missing, _) => format!("dangles: no node has the id `{}`", self.id(end)),
                (Node::Reference, _) => "leads into a cycle of references".to_owned(),
                (Node::Place(_), false) => "leads to a place".to_owned(),
                (Node::Transition(_), true) => "leads to a transition".to_owned(),
            };
            let message = format!("the reference `{}` {cause}", self.id(reference.symbol));
            return Err(Fault { position: reference.position, message });
        }
        Ok(())
    }

    fn finish(mut self, file: &str, limits: &Limits) -> Result<Document> {
        self.resolve_references().map_err(|fault| fault.in_file(file))?;
        let (mut faults, mut pacer) = (Vec::new(), limits.pacer());
        for arc in std::mem::take(&mut self.waiting) {
            pacer.tick()?;
            if self.join(&arc).is_some() {
                self.connect(arc);
            } else if faults.len() < MAX_FAULTS {
                faults.push(error_at(file, arc.position, self.why_not_joined(&arc)));
            }
        }
        if !faults.is_empty() {
            return Err(Error::from(faults));
        }
        // A subprocess takes the place of the transition whose id its page has.
        let mut refined = vec![false; self.document.transitions.len()];
        for &page in &self.subprocesses {
            if let Node::Transition(transition) = self.nodes[page as usize] {
                refined[transition as usize] = true;
            }
        }
        let mut refined = refined.into_iter();
        self.document.transitions.retain(|_| refined.next() == Some(false));
        Ok(self.document)
    }
}
