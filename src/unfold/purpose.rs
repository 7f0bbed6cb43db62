//! Test purposes: a sequence of sends and receives for each tester, and orders between them.
//!
//! ```text
//! tester A at user { asked: send DATreq: (n, _); quiet 0.5; }
//! tester B at peer { got: receive DT: n [n > 0]; }
//! order asked < got;
//! ```

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use hashbrown::HashMap;

use super::component::{Component, Pco};
use super::matching::{Candidates, PatternCompiler};
use super::order::topological;
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::error::Result;
use crate::formats::cpnl::{Cursor, Name, Parsed};
use crate::limits::Limits;
use crate::net::{Direction, PlaceId};

const ITEMS: &[&str] = &["tester", "order"];
const DECLARATIONS: &[&str] = &["val", "var", "fun", "colset"];

/// The most seconds of a `quiet` step: a day.
pub(super) const MAX_QUIET: f64 = 86_400.0;

/// Names an action of a purpose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ActionId {
    pub pco: Pco,
    /// Among the actions of that PCO's tester.
    pub position: usize,
}

/// What a tester of a purpose does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Item {
    Action(ActionId),
    /// With its position among the purpose's `quiet` steps.
    Quiet(Pco, usize),
}

impl Item {
    pub fn pco(self) -> Pco {
        match self {
            Self::Action(ActionId { pco, .. }) | Self::Quiet(pco, _) => pco,
        }
    }
}

/// A `send` or a `receive` that a purpose asks for.
#[derive(Clone, Debug)]
pub(super) struct PurposeAction {
    pub direction: Direction,
    pub candidates: Candidates,
    /// The actions of other testers that come before it, with none but `quiet` steps between.
    pub after: Vec<ActionId>,
}

/// A purpose that has been read. The order of its actions has no cycle.
#[derive(Clone, Debug)]
pub(crate) struct Purpose {
    /// The testers that it names, in its order.
    pub testers: Vec<(Box<str>, Pco)>,
    /// By PCO, the actions of its tester in their order.
    pub(super) actions: Vec<Vec<PurposeAction>>,
    /// An embedding knows nothing of these.
    pub(super) quiets: Vec<(Pco, Duration)>,
    /// Each item before the next of its tester, and the orders as they are written.
    pub(super) orders: BTreeSet<(Item, Item)>,
}

impl Purpose {
    /// Reads a purpose, or finds all its errors.
    pub fn parse(source: &Arc<Source>, component: &Component, limits: &Limits) -> Result<Self> {
        let net = component.net();
        let ports = net.place_ids().filter(|&place| net.place(place).port.is_some());
        let mut parser = Parser {
            cursor: Cursor::new(source),
            component,
            pcos: component.pcos.iter().map(|pco| &**pco).zip(0..).collect(),
            ports: ports.map(|place| (&*net.place(place).name, place)).collect(),
            purpose: Self {
                testers: Vec::new(),
                actions: vec![Vec::new(); component.pcos.len()],
                quiets: Vec::new(),
                orders: BTreeSet::new(),
            },
            named: HashMap::new(),
            taken: vec![false; component.pcos.len()],
            labels: HashMap::new(),
            orders: Vec::new(),
            patterns: PatternCompiler::new(component, limits),
            errors: Vec::new(),
        };
        while !parser.cursor.at_end() {
            limits.check_time()?;
            let start = parser.cursor.span().range;
            if let Err(error) = parser.item() {
                parser.errors.push(error);
                parser.cursor.recover(ITEMS);
                if parser.cursor.span().range == start {
                    parser.cursor.bump();
                }
            }
        }
        limits.check_time()?;
        parser.finish().map_err(|error| error.or_in(&source.file))
    }
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    component: &'a Component,
    pcos: HashMap<&'a str, Pco>,
    ports: HashMap<&'a str, PlaceId>,
    purpose: Purpose,
    named: HashMap<String, Pco>,
    /// Whether each PCO has a tester.
    taken: Vec<bool>,
    labels: HashMap<String, Item>,
    orders: Vec<(Name, Name)>,
    patterns: PatternCompiler<'a>,
    errors: Vec<Diagnostic>,
}

fn error(span: &Span, message: String) -> Diagnostic {
    Diagnostic::error(message).at(span.clone())
}

impl Parser<'_> {
    fn item(&mut self) -> Parsed<()> {
        if self.cursor.eat("tester") {
            self.tester()
        } else if self.cursor.eat("order") {
            let mut earlier = self.cursor.name("a label")?;
            self.cursor.expect("<")?;
            loop {
                let later = self.cursor.name("a label")?;
                self.orders.push((std::mem::replace(&mut earlier, later.clone()), later));
                if !self.cursor.eat("<") {
                    return self.cursor.expect(";").map(drop);
                }
            }
        } else if DECLARATIONS.contains(&self.cursor.peek()) {
            let text = self.cursor.declaration(ITEMS)?;
            self.errors.extend(self.patterns.declare(&text));
            Ok(())
        } else {
            Err(self.cursor.expected("`tester`, `order` or a declaration"))
        }
    }

    fn tester(&mut self) -> Parsed<()> {
        let name = self.cursor.name("the name of a tester")?;
        self.cursor.expect("at")?;
        let at = self.cursor.name("the name of a PCO")?;
        let &pco = self.pcos.get(&*at.text).ok_or_else(|| {
            error(&at.span, format!("the component has no PCO `{}`", at.text))
                .suggest(&at.text, self.component.pcos.iter().map(|pco| &**pco))
        })?;
        if std::mem::replace(&mut self.taken[pco], true) {
            return Err(error(&at.span, format!("there is a tester at `{}` already", at.text)));
        }
        if self.named.insert(name.text.clone(), pco).is_some() {
            return Err(error(&name.span, format!("there is a tester `{}` already", name.text)));
        }
        self.purpose.testers.push((name.text.into(), pco));
        self.cursor.expect("{")?;
        let mut last = None;
        while !self.cursor.eat("}") {
            if self.cursor.at_end() || self.cursor.starts_item(ITEMS) {
                return Err(self.cursor.expected("`}`"));
            }
            match self.labelled(pco) {
                Ok(item) => self.purpose.orders.extend(last.replace(item).map(|last| (last, item))),
                Err(error) => {
                    self.errors.push(error);
                    self.cursor.recover(ITEMS);
                }
            }
        }
        self.cursor.eat(";");
        Ok(())
    }

    fn labelled(&mut self, pco: Pco) -> Parsed<Item> {
        let label =
            (self.cursor.peek_at(1) == ":").then(|| self.cursor.name("a label")).transpose()?;
        label.iter().for_each(|_| _ = self.cursor.bump());
        let item = match self.cursor.eat("quiet") {
            true => Item::Quiet(pco, self.purpose.quiets.len()),
            false => Item::Action(ActionId { pco, position: self.purpose.actions[pco].len() }),
        };
        if let Some(Name { text, span, .. }) = label
            && self.labels.insert(text.clone(), item).is_some()
        {
            return Err(error(&span, format!("the label `{text}` is used twice")));
        }
        match item {
            Item::Quiet(..) => self.quiet(pco).map(|()| item),
            Item::Action(_) => self.action(pco).map(|()| item),
        }
    }

    fn quiet(&mut self, pco: Pco) -> Parsed<()> {
        let seconds = self.cursor.peek().parse().ok().filter(|it| *it > 0.0 && *it <= MAX_QUIET);
        let wanted =
            || self.cursor.expected(&format!("a number of seconds above 0, up to {MAX_QUIET}"));
        self.purpose.quiets.push((pco, Duration::from_secs_f64(seconds.ok_or_else(wanted)?)));
        self.cursor.bump();
        if self.cursor.peek() != "}" {
            self.cursor.expect(";")?;
        }
        Ok(())
    }

    fn action(&mut self, pco: Pco) -> Parsed<()> {
        let direction = match self.cursor.peek() {
            "send" => Direction::Input,
            "receive" => Direction::Output,
            _ => return Err(self.cursor.expected("`send`, `receive` or `quiet`")),
        };
        self.cursor.bump();
        let name = self.cursor.name("the name of a message")?;
        let port = self.port(&name, pco, direction)?;
        let colon = self.cursor.eat(":");
        let bare = !colon && matches!(self.cursor.peek(), ";" | "}" | "[" | "send" | "receive");
        let start = self.cursor.span().range;
        // `[` opens a list at the start of the pattern or after an operator, and else the guard.
        let guard_starts = |cursor: &Cursor<'_>| {
            let before = cursor.gap();
            let operator = before.source.text[..before.range.end].ends_with([':', '^', '@']);
            cursor.peek() == "[" && cursor.span().range != start && !operator
        };
        let pattern = (!bare).then(|| self.cursor.expression_until(guard_starts)).transpose()?;
        let guard = (self.cursor.peek() == "[").then(|| self.cursor.expression(&[])).transpose()?;
        if self.cursor.peek() != "}" {
            self.cursor.expect(";")?;
        }
        let candidates = self.patterns.candidates(port, pattern, guard).unwrap_or_else(|errors| {
            self.errors.extend(errors);
            Candidates::default()
        });
        self.purpose.actions[pco].push(PurposeAction { direction, candidates, after: Vec::new() });
        Ok(())
    }

    fn port(&self, name: &Name, pco: Pco, direction: Direction) -> Parsed<PlaceId> {
        let net = self.component.net();
        let text = &*name.text;
        let &place = self.ports.get(text).ok_or_else(|| {
            let ports = net.places.iter().filter(|place| place.port.is_some());
            error(&name.span, format!("the component has no message `{text}`"))
                .suggest(text, ports.map(|place| &*place.name))
        })?;
        let complaint = match &net.place(place).port {
            Some(port) if self.component.pco_of_place(place) != Some(pco) => {
                format!("is at `{}`, not at `{}`", port.pco, self.component.pcos[pco])
            }
            Some(port) if port.direction == direction => return Ok(place),
            _ if direction == Direction::Input => "is an output: a tester receives it".to_owned(),
            _ => "is an input: a tester sends it".to_owned(),
        };
        Err(error(&name.span, format!("`{text}` {complaint}")))
    }

    fn finish(mut self) -> Result<Purpose> {
        let mut orders = Vec::new();
        for (earlier, later) in &self.orders {
            let [from, to] = [earlier, later].map(|label| {
                let found = self.labels.get(&label.text).copied();
                if found.is_none() {
                    let mut known: Vec<_> = self.labels.keys().map(String::as_str).collect();
                    known.sort_unstable();
                    let text = format!("no action has the label `{}`", label.text);
                    self.errors.push(error(&label.span, text).suggest(&label.text, known));
                }
                found
            });
            orders.extend(from.zip(to).map(|(from, to)| (from, to, &later.span)));
        }
        if !self.errors.is_empty() {
            return Err(self.errors.into());
        }
        let actions = &mut self.purpose.actions;
        if actions.iter().all(Vec::is_empty) {
            let error = Diagnostic::error("the purpose has no action");
            return Err(error.note("write one as in `tester A at user { receive DT; }`").into());
        }
        let ids = actions
            .iter()
            .enumerate()
            .flat_map(|(pco, all)| (0..all.len()).map(move |position| ActionId { pco, position }));
        let quiets =
            self.purpose.quiets.iter().enumerate().map(|(at, quiet)| Item::Quiet(quiet.0, at));
        let mut items: Vec<_> = ids.map(Item::Action).chain(quiets).collect();
        items.sort_unstable();
        let node = |item: Item| items.partition_point(|&other| other < item);
        self.purpose.orders.extend(orders.iter().map(|&(from, to, _)| (from, to)));
        let mut causes = vec![Vec::new(); items.len()];
        self.purpose.orders.iter().for_each(|&(from, to)| causes[node(to)].push(node(from)));
        for (at, item) in items.iter().enumerate() {
            let Item::Action(to) = *item else { continue };
            let (mut pending, mut seen) = (causes[at].clone(), BTreeSet::new());
            while let Some(cause) = pending.pop() {
                match items[cause] {
                    _ if !seen.insert(cause) => {}
                    Item::Quiet(..) => pending.extend(&causes[cause]),
                    Item::Action(from) => actions[to.pco][to.position]
                        .after
                        .extend((from.pco != to.pco).then_some(from)),
                }
            }
        }
        let mut stuck = vec![true; causes.len()];
        topological(&causes, |node| node).into_iter().for_each(|node| stuck[node] = false);
        match orders.iter().find(|&&(from, to, _)| stuck[node(from)] && stuck[node(to)]) {
            Some((.., span)) => {
                Err(error(span, "the order of the actions has a cycle".into()).into())
            }
            None => Ok(self.purpose),
        }
    }
}
