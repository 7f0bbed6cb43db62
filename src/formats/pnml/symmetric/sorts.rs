//! Sorts, each of which becomes a colour set.

use hashbrown::{HashMap, HashSet};

use super::term::{Form, Term};
use super::{
    Key, MULTISET, Meaning, Namespace, Translation, Translator, constants, integer, literal,
    only_child, unique_names, unknown,
};
use crate::formats::pnml::Fault;
use crate::formats::pnml::labels::required;
use crate::formats::xml::Element;
use crate::ml::quote;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::formats::pnml) struct SortId(usize);

/// What a term gives: a value of a sort, or a multiset over it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Type {
    pub sort: SortId,
    pub multiset: bool,
}

impl Type {
    pub fn one(sort: SortId) -> Self {
        Self { sort, multiset: false }
    }

    pub fn many(sort: SortId) -> Self {
        Self { sort, multiset: true }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Dot,
    Bool,
    Integer,
    /// The integers from this one up.
    From(i64),
    Range(i64, i64),
    /// The number only tells enumerations apart, since two are never the same sort.
    Enumeration(usize),
    Product(Vec<SortId>),
}

/// The ML functions between a partition and the sort that it divides.
#[derive(Clone)]
pub(super) struct Partition {
    pub base: SortId,
    /// From an element of the partition to the multiset of its members.
    pub members: String,
    /// From a value of the base to its element.
    pub element_of: String,
}

struct Sort {
    /// As ML text.
    name: String,
    shape: Shape,
    /// Sorts whose terms may stand for each other have the same class, as do the ranges 1..3 and
    /// 0..9, or two products of those.
    class: usize,
    finite: bool,
    partition: Option<Partition>,
}

#[derive(Default)]
pub(super) struct Sorts {
    sorts: Vec<Sort>,
    /// The first sort of each shape.
    by_shape: HashMap<Shape, SortId>,
    /// The class of each shape. In a key every range is `Shape::Integer`, and a product holds the
    /// classes of its parts.
    classes: HashMap<Shape, usize>,
    names: HashSet<String>,
}

impl Sorts {
    pub fn reserve_names<'a>(&mut self, names: impl Iterator<Item = &'a str>) {
        self.names.extend(names.map(String::from));
    }

    /// The ML text of a name that no other sort has: `wish` if it is free.
    pub fn invent_name(&mut self, wish: &str) -> String {
        let mut name = wish.to_owned();
        while !self.names.insert(name.clone()) {
            name = format!("{name}'{}", self.names.len());
        }
        quote(&name).into()
    }

    pub fn shape(&self, sort: SortId) -> &Shape {
        &self.sorts[sort.0].shape
    }

    pub fn partition(&self, sort: SortId) -> Option<&Partition> {
        self.sorts[sort.0].partition.as_ref()
    }

    pub fn agree(&self, a: SortId, b: SortId) -> bool {
        self.sorts[a.0].class == self.sorts[b.0].class
    }

    pub fn is_finite(&self, sort: SortId) -> bool {
        self.sorts[sort.0].finite
    }

    pub fn is_integer(&self, sort: SortId) -> bool {
        matches!(self.shape(sort), Shape::Integer | Shape::From(_) | Shape::Range(..))
    }

    fn add(&mut self, name: String, shape: Shape) -> SortId {
        let (class, finite) = match &shape {
            Shape::Integer | Shape::From(_) => (Shape::Integer, false),
            Shape::Range(..) => (Shape::Integer, true),
            Shape::Product(parts) => {
                let classes = parts.iter().map(|part| SortId(self.sorts[part.0].class));
                (Shape::Product(classes.collect()), parts.iter().all(|&part| self.is_finite(part)))
            }
            other => (other.clone(), true),
        };
        let id = SortId(self.sorts.len());
        let class = *self.classes.entry(class).or_insert(id.0);
        self.by_shape.entry(shape.clone()).or_insert(id);
        self.sorts.push(Sort { name, shape, class, finite, partition: None });
        id
    }
}

impl Translator<'_> {
    /// The name of a sort's colour set, as ML text.
    pub fn sort_name(&self, sort: SortId) -> &str {
        &self.sorts.sorts[sort.0].name
    }

    /// The sort of a place or a variable.
    pub fn place_sort(&mut self, element: &Element) -> Translation<SortId> {
        match self.sort(element, None)? {
            Type { sort, multiset: false } => Ok(sort),
            _ => Err(Fault::at(element, "in a symmetric net a multiset cannot be a colour")),
        }
    }

    /// An enumeration of PIPE's token classes.
    pub fn token_classes(&mut self, classes: &[Box<str>]) -> SortId {
        let name = self.sorts.invent_name("Token");
        self.enumeration(name, classes.iter().map(|class| &**class))
    }

    pub(super) fn dot(&mut self) -> SortId {
        self.of_shape(Shape::Dot, None)
    }

    pub(super) fn boolean(&mut self) -> SortId {
        self.of_shape(Shape::Bool, None)
    }

    pub(super) fn integer(&mut self) -> SortId {
        self.of_shape(Shape::Integer, None)
    }

    /// Declares a sort of this shape under `name`. Without a name, an earlier one serves if there
    /// is one.
    pub(super) fn of_shape(&mut self, shape: Shape, name: Option<String>) -> SortId {
        if let (None, Some(&sort)) = (&name, self.sorts.by_shape.get(&shape)) {
            return sort;
        }
        let range = |low, high| format!("int with {} .. {}", literal(low), literal(high));
        let (wish, definition) = match &shape {
            Shape::Dot | Shape::Enumeration(_) => ("Dot", "unit".to_owned()),
            Shape::Bool => ("Boolean", "bool".to_owned()),
            Shape::Integer => ("Integer", "int".to_owned()),
            Shape::From(low) => {
                (if *low == 0 { "Natural" } else { "Positive" }, range(*low, i64::MAX))
            }
            Shape::Range(low, high) => ("Range", range(*low, *high)),
            Shape::Product(parts) => {
                let parts: Vec<_> = parts.iter().map(|&part| self.sort_name(part)).collect();
                ("Product", format!("product {}", parts.join(" * ")))
            }
        };
        let name = name.unwrap_or_else(|| self.sorts.invent_name(wish));
        self.colour_set(name, shape, &definition)
    }

    fn colour_set(&mut self, name: String, shape: Shape, definition: &str) -> SortId {
        let sort = self.sorts.add(name, shape);
        self.write(format!("colset {} = {definition};", self.sort_name(sort)));
        sort
    }

    fn enumeration<'n>(
        &mut self,
        name: String,
        constants: impl Iterator<Item = &'n str>,
    ) -> SortId {
        let constants: Vec<_> = constants.map(quote).collect();
        let shape = Shape::Enumeration(self.sorts.sorts.len());
        self.colour_set(name, shape, &format!("with {}", constants.join(" | ")))
    }

    /// Translates a sort, and declares it under `name` if one is given.
    pub(super) fn sort(&mut self, element: &Element, name: Option<String>) -> Translation<Type> {
        self.nested(element, |this| {
            let shape = match (element.name(), &element.children[..]) {
                // Files in pt-hlpng name the built-in sort without declaring it.
                ("usersort", _) if this.is_undeclared_dot(element) => Shape::Dot,
                ("usersort", _) => {
                    let ty = this.declared_sort(element, "declaration")?;
                    return Ok(this.alias(ty, name));
                }
                ("multisetsort", _) => {
                    return this.place_sort(only_child(element)?).map(Type::many);
                }
                ("productsort", [single]) => return this.sort(single, name),
                ("dot", _) | ("productsort", []) => Shape::Dot,
                ("productsort", parts) => {
                    let parts = parts.iter().map(|part| this.place_sort(part));
                    Shape::Product(parts.collect::<Translation<_>>()?)
                }
                ("bool", _) => Shape::Bool,
                ("integer", _) => Shape::Integer,
                ("natural", _) => Shape::From(0),
                ("positive", _) => Shape::From(1),
                ("finiteintrange", _) => {
                    match (integer(element, "start")?, integer(element, "end")?) {
                        (low, high) if low <= high => Shape::Range(low, high),
                        _ => return Err(Fault::at(element, "the range ends before it starts")),
                    }
                }
                ("finiteenumeration" | "cyclicenumeration", _) => {
                    return Err(Fault::at(
                        element,
                        "an enumeration must be a <namedsort> of its own",
                    ));
                }
                _ => return Err(unknown(element, "sort")),
            };
            Ok(Type::one(this.of_shape(shape, name)))
        })
    }

    fn is_undeclared_dot(&self, usersort: &Element) -> bool {
        usersort.attribute("declaration").is_some_and(|id| {
            id.eq_ignore_ascii_case("dot") && !self.declared.contains_key(&Key(Namespace::Sort, id))
        })
    }

    pub(super) fn declared_sort(&mut self, user: &Element, attribute: &str) -> Translation<Type> {
        match self.meaning(Namespace::Sort, user, attribute)? {
            Meaning::Sort(ty) => Ok(ty),
            _ => Err(unknown(user, "sort")),
        }
    }

    fn alias(&mut self, ty: Type, name: Option<String>) -> Type {
        if let Some(name) = name.filter(|_| !ty.multiset) {
            self.write(format!("colset {name} = {};", self.sort_name(ty.sort)));
        }
        ty
    }

    /// Translates a `<namedsort>` or a `<partition>`, and defines its constants.
    pub(super) fn sort_declaration(
        &mut self,
        element: &Element,
        name: String,
    ) -> Translation<Type> {
        let is_partition = element.name() == "partition";
        if !is_partition {
            let definition = only_child(element)?;
            if !matches!(definition.name(), "finiteenumeration" | "cyclicenumeration") {
                return self.sort(definition, Some(name));
            }
            if let Some(other) = definition.children.iter().find(|c| c.name() != "feconstant") {
                return Err(unknown(other, "constant"));
            }
        }
        let constants = constants(element);
        if constants.is_empty() {
            return Err(Fault::at(element, format!("the sort {name} has no values")));
        }
        let names = unique_names(&constants)?;
        let ty = Type::one(self.enumeration(name, names.iter().copied()));
        for (index, (constant, name)) in constants.iter().zip(names).enumerate() {
            let term = if self.value_names.get(name) == Some(&1) {
                Term::atom(quote(name), ty)
            } else {
                Term::new(format!("{}.col {index}", self.sort_name(ty.sort)), Form::Call, ty)
            };
            self.define(Namespace::Operator, required(constant, "id")?, Meaning::Value(term));
        }
        if is_partition {
            self.sorts.sorts[ty.sort.0].partition =
                Some(self.partition(element, ty.sort, &constants)?);
        }
        Ok(ty)
    }

    fn partition(
        &mut self,
        declaration: &Element,
        sort: SortId,
        elements: &[&Element],
    ) -> Translation<Partition> {
        let base = declaration.children.iter().find(|child| child.name() != "partitionelement");
        let base = base.ok_or_else(|| Fault::at(declaration, "<partition> names no sort"))?;
        let base = self.place_sort(base)?;
        let mut cases = Vec::new();
        for (index, element) in elements.iter().enumerate() {
            let members = self.sum(element.children.iter().collect(), Some(base), element)?;
            let pattern =
                if index + 1 == elements.len() { "_".to_owned() } else { index.to_string() };
            cases.push(format!("{pattern} => {members}"));
        }
        let [members, element_of, search, x, i] =
            ["members", "elementOf", "search", "x", "i"].map(|wish| self.invent_value_name(wish));
        let name = self.sort_name(sort);
        let cases = cases.join(" | ");
        let functions = [
            format!("fun {members} {x} = case {name}.ord {x} of {cases};"),
            format!(
                "fun {search} ({x}, {i}) = if {MULTISET}.cf ({x}, {members} ({name}.col {i})) > 0 \
                 then {name}.col {i} else {search} ({x}, {i} + 1);"
            ),
            format!("fun {element_of} {x} = {search} ({x}, 0);"),
        ];
        functions.into_iter().for_each(|function| self.write(function));
        Ok(Partition { base, members, element_of })
    }
}
