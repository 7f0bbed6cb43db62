//! Streams the pages of a file into one list of places and one of transitions with their arcs.

use std::rc::Rc;

use hashbrown::HashMap;

use super::Fault;
use super::dialect::{Dialect, Reading};
use super::draft::{Document, DraftPlace, DraftTransition, InscribedArc};
use super::labels::{
    self, Amount, ArcLabels, ArcType, LAYOUT, PlaceLabels, TransitionLabels, required,
};
use crate::error::{Error, Result};
use crate::formats::xml::{Element, Position, Xml, error_at};
use crate::limits::Limits;
use crate::net::{ArcKind, Label, NetArc, PlaceId};

/// Reading stops at this many bad arcs.
const MAX_FAULTS: usize = 20;

/// What an id stands for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Referent {
    /// Mentioned, and so far not defined.
    Missing,
    Place(u32),
    Transition(u32),
    /// A data store of Yasper, which the net leaves out with all its arcs.
    Store,
    Reference,
}

/// Stands for an id of the file. Ids are numbered in the order in which they are first met.
type Symbol = u32;

struct Reference {
    symbol: Symbol,
    target: Symbol,
    to_place: bool,
    position: Position,
}

struct DraftArc {
    /// The source and the target.
    ends: [Symbol; 2],
    labels: ArcLabels,
    position: Position,
}

/// Where an arc belongs in the net.
enum Attachment {
    /// It becomes an arc of each of these kinds.
    Between { place: PlaceId, transition: usize, kinds: &'static [ArcKind] },
    /// It joins a transition and a store, and so has no effect.
    Store,
}

#[derive(Default)]
struct Reader {
    reading: Reading,
    has_net: bool,
    document: Document,
    symbols: HashMap<String, Symbol>,
    /// By symbol.
    referents: Vec<Referent>,
    references: Vec<Reference>,
    /// Arcs that came before one of their ends, or that end in a reference.
    waiting: Vec<DraftArc>,
    /// The ids of the pages that hold a WoPeD subprocess.
    subprocesses: Vec<Symbol>,
}

/// Reads the content of `<pnml>`, and the rest of the file.
pub(super) fn read(
    xml: &mut Xml<'_>,
    root: &Element,
    reading: Reading,
    limits: &Limits,
) -> Result<Document> {
    let mut reader = Reader { reading, ..Reader::default() };
    reader.container(xml, root)?;
    xml.finish()?;
    if !reader.has_net {
        return Err(xml.error(root.position, "<pnml> holds no <net>"));
    }
    reader.finish(xml.file(), limits)
}

impl Reader {
    /// Reads the content of `<pnml>`, or of the `<module>` in which Oryx and ProM put an open net.
    fn container(&mut self, xml: &mut Xml<'_>, container: &Element) -> Result<()> {
        while let Some(child) = xml.child()? {
            match (container.name(), child.name()) {
                ("pnml", "module") => self.container(xml, &child)?,
                // The transitions that use the ports get the warning.
                ("module", "ports") => xml.skip()?,
                (_, "net") if self.has_net => {
                    let message =
                        "the file holds more than one <net>; save each in a file of its own";
                    return Err(xml.error(child.position, message));
                }
                ("module", "net") if child.attribute("type") == Some("CP-net") => {
                    let message = "an executable net of Oryx keeps its guards and data in \
                                   <toolspecific>, and is not supported";
                    return Err(xml.error(child.position, message));
                }
                (_, "net") => {
                    self.has_net = true;
                    self.reading.dialect = Dialect::of(&child);
                    self.document.name = child.attribute("id").unwrap_or_default().to_owned();
                    self.page(xml, &child, false)?;
                }
                (owner, _) => self.element(xml, child, owner, false)?,
            }
        }
        Ok(())
    }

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
        if matches!(element.name(), "finalmarkings" | "finalMarking") {
            let element = xml.tree(element, LAYOUT)?;
            self.document.final_markings.extend(super::finals::markings_in(element));
            return Ok(());
        } else if labels::is_inert(element.name()) {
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
                let labels = ArcLabels::read(&mut element, self.reading.dialect)?;
                let source = self.symbol(required(&element, "source")?);
                let ends = [source, self.symbol(required(&element, "target")?)];
                let arc = DraftArc { ends, labels, position };
                match self.attachment(&arc) {
                    Some(attachment) => self.attach(arc, attachment),
                    None => self.waiting.push(arc),
                }
            }
            "place" if labels::is_store(&element) => _ = self.define(&element, Referent::Store)?,
            "place" => {
                let symbol = self.symbol(required(&element, "id")?);
                // A subprocess repeats the places around the transition that it refines.
                if !(in_subprocess && matches!(self.referents[symbol as usize], Referent::Place(_)))
                {
                    self.define(&element, Referent::Place(self.document.places.len() as u32))?;
                    let labels = PlaceLabels::read(element, &mut self.reading)?;
                    self.document.places.push(DraftPlace { labels, position });
                }
            }
            "transition" => {
                self.define(
                    &element,
                    Referent::Transition(self.document.transitions.len() as u32),
                )?;
                let labels = TransitionLabels::read(element, &mut self.reading)?;
                self.document.transitions.push(DraftTransition { labels, ..Default::default() });
            }
            // A subnet of Yasper may keep the kind of the transition that it was made from.
            "type" if owner == "page" => _ = labels::is_xor(&element)?,
            name @ ("referencePlace" | "referenceTransition") => {
                element.children.iter().try_for_each(|label| labels::pass_over(label, name))?;
                let symbol = self.define(&element, Referent::Reference)?;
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
            self.referents.push(Referent::Missing);
            self.referents.len() as Symbol - 1
        })
    }

    fn define(&mut self, element: &Element, node: Referent) -> Result<Symbol, Fault> {
        let id = required(element, "id")?;
        let symbol = self.symbol(id);
        match std::mem::replace(&mut self.referents[symbol as usize], node) {
            Referent::Missing => Ok(symbol),
            _ => Err(Fault::at(element, format!("a second node has the id `{id}`"))),
        }
    }

    /// The id of a symbol, for a message. It searches them all.
    fn id(&self, symbol: Symbol) -> &str {
        self.symbols.iter().find(|entry| *entry.1 == symbol).map_or("", |entry| entry.0)
    }

    /// `None` unless both ends of the arc are known, and fit its kind.
    fn attachment(&self, arc: &DraftArc) -> Option<Attachment> {
        use Referent::{Place, Store, Transition};
        let (place, transition, inward) = match arc.ends.map(|end| self.referents[end as usize]) {
            [Place(place), Transition(transition)] => (place, transition, true),
            [Transition(transition), Place(place)] => (place, transition, false),
            [Store, Transition(_)] | [Transition(_), Store] => return Some(Attachment::Store),
            _ => return None,
        };
        let may_inhibit = inward || self.reading.dialect.has_undirected_inhibitors();
        let kinds: &[ArcKind] = match (arc.labels.kind, inward) {
            (ArcType::Normal, true) | (ArcType::Input, _) => &[ArcKind::Input],
            (ArcType::Normal, false) | (ArcType::Output, _) => &[ArcKind::Output],
            (ArcType::Inhibitor | ArcType::Inhibition, _) if may_inhibit => &[ArcKind::Inhibitor],
            (ArcType::Inhibitor | ArcType::Inhibition | ArcType::StoreAccess, _) => return None,
            (ArcType::Reset, _) => &[ArcKind::Reset],
            (ArcType::Read | ArcType::Test, _) => &[ArcKind::Input, ArcKind::Output],
        };
        Some(Attachment::Between { place: PlaceId(place), transition: transition as usize, kinds })
    }

    fn attach(&mut self, DraftArc { labels, position, .. }: DraftArc, attachment: Attachment) {
        let Attachment::Between { place, transition, kinds } = attachment else { return };
        let transition = &mut self.document.transitions[transition];
        match labels.amount {
            Amount::Plain(0) => {}
            Amount::Plain(weight) if labels.kind == ArcType::Test => {
                let tested = transition.tests.entry(place).or_default();
                *tested = weight.max(*tested);
            }
            Amount::Plain(weight) => {
                let arc = |&kind| NetArc { place, kind, label: Label::Weight(weight) };
                transition.weighted.extend(kinds.iter().map(arc));
            }
            amount => {
                let amount = Rc::new(amount);
                let arc =
                    |&kind| InscribedArc { place, kind, amount: Rc::clone(&amount), position };
                transition.inscribed.extend(kinds.iter().map(arc));
            }
        }
    }

    fn why_not_attached(&self, arc: &DraftArc) -> String {
        let [source, target] = arc.ends.map(|end| self.id(end));
        let cause = match arc.ends.map(|end| self.referents[end as usize]) {
            [Referent::Missing, _] => format!("dangles: no node has the id `{source}`"),
            [_, Referent::Missing] => format!("dangles: no node has the id `{target}`"),
            [Referent::Place(_) | Referent::Store, Referent::Place(_) | Referent::Store] => {
                "joins two places".to_owned()
            }
            [Referent::Transition(_), Referent::Transition(_)] => {
                "joins two transitions".to_owned()
            }
            _ if arc.labels.kind == ArcType::StoreAccess => {
                "has the kind of an arc to a store, but its place is none".to_owned()
            }
            _ => "is an inhibitor, and so must lead from a place to a transition".to_owned(),
        };
        format!("the arc from `{source}` to `{target}` {cause}")
    }

    /// Makes each reference stand for the node at the end of its chain.
    fn resolve_references(&mut self) -> Result<(), Fault> {
        let targets: HashMap<_, _> = self.references.iter().map(|r| (r.symbol, r.target)).collect();
        for reference in &self.references {
            let mut chain = Vec::new();
            let mut end = reference.symbol;
            while self.referents[end as usize] == Referent::Reference
                && chain.len() <= targets.len()
            {
                chain.push(end);
                end = targets[&end];
            }
            let node = self.referents[end as usize];
            let cause = match (node, reference.to_place) {
                (Referent::Place(_) | Referent::Store, true) | (Referent::Transition(_), false) => {
                    chain.into_iter().for_each(|link| self.referents[link as usize] = node);
                    continue;
                }
                (Referent::Missing, _) => format!("dangles: no node has the id `{}`", self.id(end)),
                (Referent::Reference, _) => "leads into a cycle of references".to_owned(),
                (Referent::Place(_) | Referent::Store, false) => "leads to a place".to_owned(),
                (Referent::Transition(_), true) => "leads to a transition".to_owned(),
            };
            let message = format!("the reference `{}` {cause}", self.id(reference.symbol));
            return Err(Fault { position: reference.position, message, is_about_time: false });
        }
        Ok(())
    }

    fn finish(mut self, file: &str, limits: &Limits) -> Result<Document> {
        self.resolve_references().map_err(|fault| fault.in_file(file))?;
        let mut faults = Vec::new();
        let mut pacer = limits.pacer();
        for arc in std::mem::take(&mut self.waiting) {
            pacer.tick()?;
            if let Some(attachment) = self.attachment(&arc) {
                self.attach(arc, attachment);
            } else if faults.len() < MAX_FAULTS {
                faults.push(error_at(file, arc.position, self.why_not_attached(&arc)));
            }
        }
        if !faults.is_empty() {
            return Err(Error::from(faults));
        }
        // A subprocess takes the place of the transition whose id its page has.
        let mut refined = vec![false; self.document.transitions.len()];
        for &page in &self.subprocesses {
            if let Referent::Transition(transition) = self.referents[page as usize] {
                refined[transition as usize] = true;
            }
        }
        let mut refined = refined.into_iter();
        self.document.transitions.retain(|_| refined.next() == Some(false));
        for transition in &mut self.document.transitions {
            transition.settle_tests(self.reading.dialect);
        }
        self.document.mark_silent_transitions();
        self.document.warnings = self.reading.warnings(file);
        Ok(self.document)
    }
}
