//! Translates the declarations and terms of a symmetric net to CPN ML.
//!
//! Sorts, constants, variables and operators keep the names that the file gives them, so that
//! suites, settings and equivalences speak of the net in its own terms. PNML refers to them by id,
//! and so lets names repeat: a constant whose name is ambiguous is written by its position.
//!
//! Terms are checked here, so that a message can point at the XML. Declarations may come in any
//! order, and each is translated when it is first needed.

mod operators;
mod sorts;
mod term;
#[cfg(test)]
mod tests;

use hashbrown::HashMap;
pub(super) use sorts::SortId;
use sorts::{Sorts, Type};
use term::Term;

use super::Fault;
use super::labels::required;
use super::names::by_label;
use crate::formats::xml::{Element, Position};
use crate::ml::quote;
use crate::net::Tokens;

/// The longest chain of declarations and terms, each of which needs the next.
const MAX_DEPTH: usize = 2000;

/// The values of the ML library that translations use, and that a model's names may hide.
const LIBRARY: [&str; 3] = ["true", "false", "not"];

/// The structure of the ML library that translations use. No sort may hide it.
const MULTISET: &str = "Multiset";

type Translation<T> = Result<T, Fault>;

/// PNML's ids are unique in a file, but GreatSPN and TAPAAL keep them so only within a kind.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Namespace {
    Sort,
    Variable,
    Operator,
}

impl Namespace {
    fn noun(self) -> &'static str {
        match self {
            Self::Sort => "sort",
            Self::Variable => "variable",
            Self::Operator => "constant or operator",
        }
    }
}

/// What a declaration has become.
#[derive(Clone)]
enum Meaning {
    Sort(Type),
    /// A variable, a constant or an operator without parameters.
    Value(Term),
    /// The function's name as a term of its result's type, and the types of its parameters.
    Function(Term, Vec<Type>),
}

struct Declared<'a> {
    /// The declaration, which for a constant is that of its sort.
    element: &'a Element,
    /// Its name as ML text. It is empty for a constant, which is named when its sort is translated.
    name: String,
    /// Its translation has begun. To meet it again before it has a meaning is to find a cycle.
    started: bool,
    meaning: Option<Meaning>,
}

#[derive(Default)]
pub(super) struct Translator<'a> {
    declared: HashMap<(Namespace, &'a str), Declared<'a>>,
    /// How many values bear each name.
    value_names: HashMap<String, usize>,
    /// The ML text of the names in [`LIBRARY`].
    library: [String; 3],
    sorts: Sorts,
    /// The parameters of the operator that is being translated, by id.
    parameters: HashMap<&'a str, Term>,
    depth: usize,
    /// The position of the declaration or term that is being translated.
    position: Position,
    output: Vec<(Position, String)>,
    /// Numbers the names that are made up, as in `x'1`.
    invented: usize,
}

/// The id and the name of a declaration or a constant.
fn naming(element: &Element) -> Translation<(&str, &str)> {
    // TAPAAL gives each constant the name of its sort, which makes it go by its id.
    Ok((required(element, "id")?, element.attribute("name").unwrap_or_default().trim()))
}

/// A name for each element that none of the others has, not yet quoted.
fn unique_names<'a>(elements: &[&'a Element]) -> Translation<Vec<&'a str>> {
    let namings =
        elements.iter().map(|element| naming(element)).collect::<Translation<Vec<_>>>()?;
    let labelled = by_label(namings.iter().copied());
    Ok(namings.iter().zip(labelled).map(|(&(id, name), by)| if by { name } else { id }).collect())
}

/// The constants that the declaration of a sort brings with it.
fn constants(declaration: &Element) -> Vec<&Element> {
    let own = declaration.children.iter().flat_map(|sort| sort.children_named("feconstant"));
    own.chain(declaration.children_named("partitionelement")).collect()
}

impl<'a> Translator<'a> {
    /// Translates the declarations: see [`Self::take_declarations`].
    pub fn new(declarations: &'a [Element]) -> Translation<Self> {
        let mut sorts = Vec::new();
        let mut variables = Vec::new();
        let mut operators = Vec::new();
        for declaration in declarations {
            match declaration.name() {
                "namedsort" | "partition" => sorts.push(declaration),
                "variabledecl" => variables.push(declaration),
                "namedoperator" => operators.push(declaration),
                _ => return Err(unknown(declaration, "declaration")),
            }
        }
        let mut this = Self::default();
        this.name_all(&sorts, &variables, &operators)?;
        this.library = LIBRARY.map(|name| this.library_name(name));
        // Variables come last, so that they hide the constants of the same name.
        let kinds = [Namespace::Sort, Namespace::Operator, Namespace::Variable];
        for (namespace, elements) in kinds.into_iter().zip([sorts, operators, variables]) {
            for element in elements {
                this.meaning(namespace, element, "id")?;
            }
        }
        Ok(this)
    }

    fn name_all(
        &mut self,
        sorts: &[&'a Element],
        variables: &[&'a Element],
        operators: &[&'a Element],
    ) -> Translation<()> {
        let sort_names = unique_names(sorts)?;
        self.sorts.reserve_names(sort_names.iter().copied());
        for (&sort, name) in sorts.iter().zip(sort_names) {
            let name =
                if name == MULTISET { self.sorts.invent_name(name) } else { quote(name).into() };
            self.enter(Namespace::Sort, sort, sort, name)?;
            let constants = constants(sort);
            for (constant, name) in constants.iter().zip(unique_names(&constants)?) {
                *self.value_names.entry_ref(name).or_default() += 1;
                self.enter(Namespace::Operator, constant, sort, String::new())?;
            }
        }
        for (&variable, name) in variables.iter().zip(unique_names(variables)?) {
            *self.value_names.entry_ref(name).or_default() += 1;
            self.enter(Namespace::Variable, variable, variable, quote(name).into())?;
        }
        for (&operator, name) in operators.iter().zip(unique_names(operators)?) {
            let name = self.invent_value_name(name);
            self.enter(Namespace::Operator, operator, operator, name)?;
        }
        Ok(())
    }

    fn enter(
        &mut self,
        namespace: Namespace,
        named: &'a Element,
        element: &'a Element,
        name: String,
    ) -> Translation<()> {
        let id = required(named, "id")?;
        let declared = Declared { element, name, started: false, meaning: None };
        match self.declared.insert((namespace, id), declared) {
            Some(_) => {
                Err(Fault::at(named, format!("a second {} has the id `{id}`", namespace.noun())))
            }
            None => Ok(()),
        }
    }

    /// The ML text of a name that no other value has: `wish` if it is free.
    fn invent_value_name(&mut self, wish: &str) -> String {
        let mut name = wish.to_owned();
        while self.value_names.contains_key(&name) || LIBRARY.contains(&&*name) {
            self.invented += 1;
            name = format!("{wish}'{}", self.invented);
        }
        let text = quote(&name).into();
        self.value_names.insert(name, 1);
        text
    }

    /// A name for one of the [`LIBRARY`] values. If the model has its own `not`, this declares
    /// `val not'1 = not` before that is hidden, and returns `not'1`.
    fn library_name(&mut self, name: &str) -> String {
        if !self.value_names.contains_key(name) {
            return name.to_owned();
        }
        let kept = self.invent_value_name(name);
        self.write(format!("val {kept} = {name};"));
        kept
    }

    fn write(&mut self, declaration: String) {
        self.output.push((self.position, declaration));
    }

    /// The ML declarations written since the last call. They must be compiled before any text that
    /// the translator has returned.
    pub fn take_declarations(&mut self) -> Vec<(Position, String)> {
        std::mem::take(&mut self.output)
    }

    /// Runs `inner` one level deeper and at the position of `element`, within [`MAX_DEPTH`].
    fn nested<T>(
        &mut self,
        element: &Element,
        inner: impl FnOnce(&mut Self) -> Translation<T>,
    ) -> Translation<T> {
        if self.depth == MAX_DEPTH {
            let message = format!("declarations and terms nest more than {MAX_DEPTH} deep");
            return Err(Fault::at(element, message));
        }
        let outer = std::mem::replace(&mut self.position, element.position);
        self.depth += 1;
        let result = inner(self);
        self.depth -= 1;
        self.position = outer;
        result
    }

    /// The meaning of the id in an attribute of `user`, translating its declaration if need be.
    fn meaning(
        &mut self,
        namespace: Namespace,
        user: &Element,
        attribute: &str,
    ) -> Translation<Meaning> {
        let id = required(user, attribute)?;
        let noun = namespace.noun();
        let Some(declared) = self.declared.get_mut(&Key(namespace, id)) else {
            return Err(Fault::at(user, format!("no {noun} has the id `{id}`")));
        };
        if let Some(meaning) = &declared.meaning {
            return Ok(meaning.clone());
        }
        if std::mem::replace(&mut declared.started, true) {
            return Err(Fault::at(user, format!("the {noun} `{id}` is defined by itself")));
        }
        let element = declared.element;
        let name = declared.name.clone();
        let meaning = self.nested(element, |this| match (namespace, element.name()) {
            (Namespace::Sort, _) => this.sort_declaration(element, name).map(Meaning::Sort),
            (Namespace::Variable, _) => this.variable(element, name),
            (Namespace::Operator, "namedoperator") => this.operator(element, name),
            (Namespace::Operator, _) => {
                this.meaning(Namespace::Sort, element, "id")?;
                this.meaning(namespace, user, attribute)
            }
        })?;
        self.define(namespace, id, meaning.clone());
        Ok(meaning)
    }

    fn define(&mut self, namespace: Namespace, id: &str, meaning: Meaning) {
        if let Some(declared) = self.declared.get_mut(&Key(namespace, id)) {
            declared.meaning = Some(meaning);
        }
    }

    fn variable(&mut self, declaration: &Element, name: String) -> Translation<Meaning> {
        let sort = self.place_sort(only_child(declaration)?)?;
        self.write(format!("var {name} : {};", self.sort_name(sort)));
        Ok(Meaning::Value(Term::atom(name, Type::one(sort))))
    }

    fn operator(&mut self, declaration: &'a Element, name: String) -> Translation<Meaning> {
        let mut parameters = HashMap::new();
        let mut patterns = Vec::new();
        let mut types = Vec::new();
        for parameter in declaration.children_named("parameter").flat_map(|list| &list.children) {
            let (id, label) = naming(parameter)?;
            let ty = self.sort(only_child(parameter)?, None)?;
            let text = self.invent_value_name(if label.is_empty() { id } else { label });
            let multiset = if ty.multiset { " ms" } else { "" };
            patterns.push(format!("{text} : {}{multiset}", self.sort_name(ty.sort)));
            parameters.insert(id, Term::atom(text, ty));
            types.push(ty);
        }
        let Some(definition) = declaration.child("def") else {
            return Err(Fault::at(declaration, "<namedoperator> has no <def>"));
        };
        let outer = std::mem::replace(&mut self.parameters, parameters);
        let body = self.term(only_child(definition)?, None)?;
        self.parameters = outer;
        let callee = Term::atom(name, body.ty);
        if types.is_empty() {
            self.write(format!("val {callee} = {body};"));
            return Ok(Meaning::Value(callee));
        }
        self.write(format!("fun {callee} ({}) = {body};", patterns.join(", ")));
        Ok(Meaning::Function(callee, types))
    }

    /// The ML text of a marking or an inscription, for a place of a sort or of plain tokens.
    pub fn multiset(&mut self, term: &Element, sort: Option<SortId>) -> Translation<String> {
        self.position = term.position;
        let sort = sort.unwrap_or_else(|| self.dot());
        Ok(self.term_of(term, Type::many(sort))?.to_string())
    }

    /// The ML text of a guard.
    pub fn condition(&mut self, term: &Element) -> Translation<String> {
        self.position = term.position;
        let boolean = Type::one(self.boolean());
        Ok(self.term_of(term, boolean)?.to_string())
    }

    /// The ML text of so many tokens of each of PIPE's classes.
    pub fn class_counts(counts: &[(Box<str>, Tokens)]) -> String {
        let counts = counts.iter().filter(|(_, count)| *count > 0);
        let terms: Vec<_> =
            counts.map(|(class, count)| format!("{count}` {}", quote(class))).collect();
        if terms.is_empty() { format!("{MULTISET}.empty") } else { terms.join(" ++ ") }
    }
}

/// A key of `Translator::declared` whose id may be borrowed for less than `'a`.
#[derive(Hash)]
struct Key<'a>(Namespace, &'a str);

impl hashbrown::Equivalent<(Namespace, &str)> for Key<'_> {
    fn equivalent(&self, key: &(Namespace, &str)) -> bool {
        (self.0, self.1) == *key
    }
}

fn only_child(element: &Element) -> Translation<&Element> {
    match &element.children[..] {
        [child] => Ok(child),
        _ => Err(Fault::at(element, format!("<{}> must hold one element", element.name()))),
    }
}

fn unknown(element: &Element, noun: &str) -> Fault {
    Fault::at(element, format!("<{}> is not a {noun} of symmetric nets", element.name()))
}

fn integer(element: &Element, attribute: &str) -> Translation<i64> {
    let text = required(element, attribute)?;
    let message = || format!("`{attribute}` must be an integer of 64 bits, not `{text}`");
    text.trim().parse().map_err(|_| Fault::at(element, message()))
}

/// An integer as ML writes it.
fn literal(number: i64) -> String {
    number.to_string().replace('-', "~")
}
