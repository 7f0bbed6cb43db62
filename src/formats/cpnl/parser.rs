//! The items of a `.cpnl` file. After an error it goes on with the next item.

use std::sync::Arc;

use super::properties::{FinalMarking, final_marking, property, starts_property};
use super::resolve::{self, InstanceItem, ModuleItem};
use super::transition::transition;
use super::{Cursor, Name, Parsed};
use crate::diagnostic::{Diagnostic, Source, Span, suggestion};
use crate::error::Result;
use crate::formats::modular::{Model, NodeName, PlaceText};
use crate::limits::Limits;
use crate::ml::Token;
use crate::net::{Direction, Port, PropertyText};
use crate::setting::Sentence;

pub(super) const ITEMS: &[&str] =
    &["place", "transition", "input", "output", "fusion", "module", "instance", "net"];

#[derive(Default)]
pub(super) struct File {
    pub name: String,
    pub real_time: bool,
    pub declarations: Vec<Span>,
    pub model: Model,
    pub final_markings: Vec<FinalMarking>,
    pub properties: Vec<PropertyText>,
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

struct Parser<'a> {
    cursor: Cursor<'a>,
    limits: &'a Limits,
    file: File,
    modules: Vec<ModuleItem>,
    has_header: bool,
}

pub(super) fn parse(source: &Arc<Source>, limits: &Limits) -> Result<File> {
    let (cursor, file) = (Cursor::new(source), File::default());
    let mut parser = Parser { cursor, limits, file, modules: Vec::new(), has_header: false };
    let mut top = ModuleItem::new(Name { text: String::new(), span: source.span(0..0) });
    parser.items(&mut top, false)?;
    let Parser { mut file, mut modules, has_header, .. } = parser;
    if top.is_empty() && !has_header && file.errors.is_empty() {
        let mut error = Diagnostic::error("there is no place, transition or instance in this file");
        if !file.properties.is_empty() {
            error = error.note("a file of properties goes to `verify`, after the model");
        }
        file.errors.push(error.located(&source.file));
    }
    modules.insert(0, top);
    file.model = resolve::resolve(modules, &mut file.errors, &mut file.warnings);
    Ok(file)
}

impl Parser<'_> {
    fn items(&mut self, module: &mut ModuleItem, nested: bool) -> Result<()> {
        while !(self.cursor.at_end() || nested && self.cursor.peek() == "}") {
            self.limits.check_time()?;
            let parsed = match self.cursor.peek() {
                "module" if !nested => {
                    self.module()?;
                    continue;
                }
                "equivalence" | "tester" if !nested => return Err(self.not_a_net().into()),
                _ => self.item(module, nested),
            };
            if let Err(error) = parsed {
                self.file.errors.push(error);
                self.cursor.recover(ITEMS);
            }
        }
        Ok(())
    }

    fn not_a_net(&self) -> Diagnostic {
        let (what, hint) = match self.cursor.peek() {
            "tester" => ("a test purpose", Sentence::plain("give it to `derive` after the model")),
            _ => ("an equivalence", Sentence::new("give it to `{}`", ["equivalence"])),
        };
        Diagnostic::error(format!("this file is {what}, not a net"))
            .at(self.cursor.span())
            .advice(hint)
    }

    fn item(&mut self, module: &mut ModuleItem, nested: bool) -> Parsed<()> {
        let cursor = &mut self.cursor;
        match cursor.peek() {
            ";" => _ = cursor.bump(),
            "place" | "fusion" | "input" | "output" => places(cursor, &mut module.places)?,
            "transition" => module.transitions.push(transition(cursor, &mut self.file.errors)?),
            "instance" => instances(cursor, &mut module.instances)?,
            _ if nested => {
                let error = cursor.expected("`place`, `fusion`, `transition`, `instance` or `}`");
                cursor.bump();
                return Err(error.note("declarations and modules belong outside modules"));
            }
            "net" => {
                cursor.bump();
                self.has_header = true;
                if cursor.peek() != ";" {
                    self.file.name = cursor.name("the name of the net")?.text;
                }
                cursor.expect(";")?;
            }
            "property" if starts_property(cursor, &self.file.declarations) => {
                self.file.properties.push(property(cursor)?);
            }
            "final"
                if cursor.peek_at(1) == "marking" && !declares_both(&self.file.declarations) =>
            {
                self.file.final_markings.push(final_marking(cursor)?);
            }
            "time" if cursor.peek_at(1) == "real" => {
                self.file.real_time = cursor.eat("time") && cursor.eat("real");
                cursor.expect(";")?;
            }
            word => {
                let unknown = word != "var" && cursor.kind_at(0) == Some(Token::Name);
                if unknown
                    && cursor.kind_at(1) == Some(Token::Name)
                    && let Some(note) = suggestion(word, ITEMS.iter().copied())
                {
                    let error = Diagnostic::error(format!("no item starts with `{word}`"));
                    return Err(error.at(cursor.bump()).note(note));
                }
                self.file.declarations.push(cursor.declaration(ITEMS)?);
            }
        }
        Ok(())
    }

    fn module(&mut self) -> Result<()> {
        match module_head(&mut self.cursor) {
            Ok(mut module) => {
                self.items(&mut module, true)?;
                self.file.errors.extend(self.cursor.expect("}").err());
                self.modules.push(module);
            }
            Err(error) => {
                self.file.errors.push(error);
                self.cursor.recover(ITEMS);
            }
        }
        Ok(())
    }
}

/// Whether `final marking` may be a call of the model's own function.
fn declares_both(declarations: &[Span]) -> bool {
    ["final", "marking"].iter().all(|word| super::properties::mentions(declarations, word))
}

/// `module M (A, B : C, D) {`, where `A` and `B` have the colour set `C`, and `D` has none.
fn module_head(cursor: &mut Cursor<'_>) -> Parsed<ModuleItem> {
    cursor.bump();
    let mut module = ModuleItem::new(cursor.name("the name of the module")?);
    if cursor.eat("(") {
        while cursor.peek() != ")" {
            let names = cursor.names("the name of a port")?;
            let colours = colours(cursor)?;
            let port = |name| PlaceText { colours: colours.clone(), ..PlaceText::new(node(name)) };
            module.places.extend(names.into_iter().map(port));
            if !cursor.eat(",") && !cursor.eat(";") {
                break;
            }
        }
        cursor.expect(")")?;
    }
    module.ports = module.places.len();
    cursor.expect("{")?;
    Ok(module)
}

pub(super) fn node(name: Name) -> NodeName {
    NodeName { name: name.text, id: None, aliases: Vec::new(), at: name.span }
}

/// The names after `alias`.
pub(super) fn aliases(cursor: &mut Cursor<'_>) -> Parsed<Vec<Box<str>>> {
    Ok(cursor.names("another name")?.into_iter().map(|name| name.text.into()).collect())
}

fn colours(cursor: &mut Cursor<'_>) -> Parsed<Option<Span>> {
    cursor.eat(":").then(|| Ok(cursor.name("the name of a colour set")?.span)).transpose()
}

/// Declares the places even if what follows their names is wrong, to spare errors at their arcs.
fn places(cursor: &mut Cursor<'_>, places: &mut Vec<PlaceText>) -> Parsed<()> {
    let word = cursor.bump();
    let names = cursor.names("the name of a place")?;
    let mut like = PlaceText::new(node(names[0].clone()));
    let parsed = place_clauses(cursor, word.text(), &mut like);
    like.malformed = parsed.is_err();
    places.extend(names.into_iter().map(|name| PlaceText {
        fusion: (word.text() == "fusion").then(|| name.text.clone()),
        node: NodeName { aliases: like.node.aliases.clone(), ..node(name) },
        ..like.clone()
    }));
    parsed
}

fn place_clauses(cursor: &mut Cursor<'_>, word: &str, place: &mut PlaceText) -> Parsed<()> {
    let direction = match word {
        "input" => Some(Direction::Input),
        "output" => Some(Direction::Output),
        _ => None,
    };
    loop {
        match (cursor.peek(), direction) {
            (":", _) if place.colours.is_none() => place.colours = colours(cursor)?,
            ("at", Some(direction)) if place.port.is_none() => {
                cursor.bump();
                let pco = cursor.name("the name of a PCO")?.text.into();
                place.port = Some(Port { direction, pco });
            }
            ("alias", _) => {
                cursor.bump();
                place.node.aliases.extend(aliases(cursor)?);
            }
            ("capacity", _) if place.capacity.is_none() => {
                cursor.bump();
                place.capacity = Some(cursor.expression_until(|cursor| {
                    matches!(cursor.peek(), "=" | "alias") || cursor.starts_item(ITEMS)
                })?);
            }
            ("=", _) if place.initial.is_none() => {
                cursor.bump();
                place.initial = Some(cursor.expression_until(|cursor| {
                    let clause = cursor.peek() == "capacity"
                        && matches!(cursor.kind_at(1), Some(Token::Int));
                    clause || cursor.starts_item(ITEMS)
                })?);
            }
            (_, Some(_)) if place.port.is_none() => {
                return Err(cursor.expected("`at` and the name of a PCO"));
            }
            _ => return cursor.expect(";").map(drop),
        }
    }
}

/// `instance A, B = M (P, Q);`
fn instances(cursor: &mut Cursor<'_>, instances: &mut Vec<InstanceItem>) -> Parsed<()> {
    cursor.bump();
    let names = cursor.names("the name of the instance")?;
    cursor.expect("=")?;
    let module = cursor.name("the name of a module")?;
    let mut sockets = Vec::new();
    if cursor.eat("(") && !cursor.eat(")") {
        sockets = cursor.names("the name of a place")?;
        cursor.expect(")")?;
    }
    let instance = |name| InstanceItem { name, module: module.clone(), sockets: sockets.clone() };
    instances.extend(names.into_iter().map(instance));
    cursor.expect(";").map(drop)
}
