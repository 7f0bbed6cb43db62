//! Types. They are immutable and shared; what inference learns is in a `Unifier`.

use std::cmp::Ordering;
use std::fmt;
use std::sync::{Arc, LazyLock};

/// An ML type. Two colour sets with equal types can exchange tokens.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Type(pub(super) Shape);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// An unknown of one run of inference.
    Unknown(u32),
    /// A quantified variable, replaced at each use.
    Generic(u32, Class),
    Known(Arc<Known>),
}

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Known {
    pub head: Head,
    pub arguments: Box<[Type]>,
    /// It holds no variable, so traversals can pass it by.
    pub ground: bool,
    /// It holds no function.
    pub equality: bool,
    pub depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Head {
    /// A type constructor of the library, such as `int` or `list`.
    Basic(&'static str),
    Function,
    /// `unit` is the tuple of nothing.
    Tuple,
    /// With the labels in the order of [`compare_labels`].
    Record(Arc<[Arc<str>]>),
    Declared(Declared),
}

/// A datatype, which is distinct from every other whatever its name.
#[derive(Clone, Debug)]
pub(super) struct Declared(Arc<str>);

impl PartialEq for Declared {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Declared {}

/// What a type variable may stand for. Each class lies within those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Class {
    Any,
    Equality,
    /// What `<` compares.
    Ordered,
    /// What `+` adds.
    Number,
    /// What `div` divides.
    Whole,
}

/// Numeric labels go by their value.
pub(super) fn compare_labels(a: &str, b: &str) -> Ordering {
    let key = |label: &str| label.parse::<u64>().unwrap_or(u64::MAX);
    key(a).cmp(&key(b)).then_with(|| a.cmp(b))
}

impl Head {
    pub fn declared(name: &str) -> Self {
        Self::Declared(Declared(name.into()))
    }
}

impl Known {
    /// Where a tuple or record keeps a field.
    pub fn field(&self, label: &str) -> Option<usize> {
        match &self.head {
            Head::Tuple => label.parse::<usize>().ok()?.checked_sub(1),
            Head::Record(labels) => labels.binary_search_by(|l| compare_labels(l, label)).ok(),
            _ => None,
        }
        .filter(|position| *position < self.arguments.len())
    }
}

macro_rules! simple_types {
    ($($visibility:vis $name:ident),*) => {$(
        $visibility fn $name() -> Self {
            static TYPE: LazyLock<Type> =
                LazyLock::new(|| Type::new(Head::Basic(stringify!($name)), []));
            TYPE.clone()
        }
    )*};
}

impl Type {
    simple_types!(pub bool, pub int, pub(super) real, pub(super) string, pub(super) char, pub(super) word, pub(super) exn);

    pub(super) fn new(head: Head, arguments: impl IntoIterator<Item = Self>) -> Self {
        let arguments: Box<[Self]> = arguments.into_iter().collect();
        let ground = arguments.iter().all(Self::is_ground);
        let equality = head == Head::Basic("ref")
            || head != Head::Function && arguments.iter().all(Self::admits_equality);
        let depth = 1 + arguments.iter().map(Self::depth).max().unwrap_or(0);
        Self(Shape::Known(Arc::new(Known { head, arguments, ground, equality, depth })))
    }

    pub fn unit() -> Self {
        Self::new(Head::Tuple, [])
    }

    /// The type of lists, and so of multisets, of `self`.
    pub fn list(self) -> Self {
        Self::new(Head::Basic("list"), [self])
    }

    pub(super) fn timed(self) -> Self {
        Self::new(Head::Basic("timed"), [self])
    }

    pub fn tuple(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::new(Head::Tuple, parts)
    }

    /// From fields in the order of [`compare_labels`].
    pub(super) fn record(fields: Vec<(Arc<str>, Self)>) -> Self {
        let (labels, types): (Vec<_>, Vec<_>) = fields.into_iter().unzip();
        let numbered = labels.iter().zip(1_usize..).all(|(label, i)| label.parse() == Ok(i));
        let tuple = numbered && labels.len() != 1;
        Self::new(if tuple { Head::Tuple } else { Head::Record(labels.into()) }, types)
    }

    pub fn function(from: Self, to: Self) -> Self {
        Self::new(Head::Function, [from, to])
    }

    /// Whether values can be compared and hashed: it holds no function.
    pub fn admits_equality(&self) -> bool {
        self.known().is_none_or(|known| known.equality)
    }

    pub(super) fn known(&self) -> Option<&Known> {
        if let Shape::Known(known) = &self.0 { Some(known) } else { None }
    }

    pub(super) fn is_ground(&self) -> bool {
        self.known().is_some_and(|known| known.ground)
    }

    pub(super) fn depth(&self) -> usize {
        self.known().map_or(0, |known| known.depth)
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut writer = TypeWriter::default();
        writer.write(self, 0);
        f.write_str(&writer.text)
    }
}

/// Writes a type, cut short where it gets too long to read.
#[derive(Default)]
struct TypeWriter {
    text: String,
    variables: Vec<u32>,
}

impl TypeWriter {
    /// `tightness` is 1 left of an arrow and 2 within a tuple or before a constructor.
    fn write(&mut self, ty: &Type, tightness: u8) {
        let known = match &ty.0 {
            _ if self.text.len() > 300 => return self.text.push_str("..."),
            Shape::Generic(_, Class::Whole) => return self.text.push_str("int"),
            Shape::Generic(_, Class::Number) => return self.text.push_str("number"),
            Shape::Generic(_, Class::Ordered) => return self.text.push_str("number or string"),
            Shape::Generic(id, Class::Equality) => return self.variable("''", *id),
            Shape::Generic(id, Class::Any) | Shape::Unknown(id) => return self.variable("'", *id),
            Shape::Known(known) => known,
        };
        match (&known.head, &*known.arguments) {
            (Head::Tuple, []) => self.text.push_str("unit"),
            (Head::Tuple, parts) => self.join(parts, " * ", tightness > 1, |_| 2),
            (Head::Function, parts) => {
                self.join(parts, " -> ", tightness > 0, |i| u8::from(i == 0))
            }
            (Head::Record(labels), fields) => {
                for (i, (label, field)) in labels.iter().zip(fields).enumerate() {
                    self.text.extend([if i == 0 { "{" } else { ", " }, label, ": "]);
                    self.write(field, 0);
                }
                self.text.push('}');
            }
            (Head::Basic(name), arguments) => self.applied(name, arguments),
            (Head::Declared(name), arguments) => self.applied(&name.0, arguments),
        }
    }

    fn applied(&mut self, name: &str, arguments: &[Type]) {
        self.join(arguments, ", ", arguments.len() > 1, |_| 2);
        self.text.extend([if arguments.is_empty() { "" } else { " " }, name]);
    }

    fn join(&mut self, parts: &[Type], between: &str, enclose: bool, tightness: fn(usize) -> u8) {
        self.text.extend(enclose.then_some('('));
        for (i, part) in parts.iter().enumerate() {
            self.text.extend((i > 0).then_some(between));
            self.write(part, tightness(i));
        }
        self.text.extend(enclose.then_some(')'));
    }

    fn variable(&mut self, prefix: &str, id: u32) {
        if !self.variables.contains(&id) {
            self.variables.push(id);
        }
        let position = self.variables.iter().take_while(|seen| **seen != id).count();
        self.text.push_str(prefix);
        self.text.extend(('a'..='z').cycle().nth(position));
    }
}
