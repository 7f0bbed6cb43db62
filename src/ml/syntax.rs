//! Syntax trees. They live in an arena, so even a deep one costs nothing to drop.
//!
//! Patterns are parsed as expressions, and told apart when their types are inferred.

use std::ops::Range;

/// A range of bytes in the source being read.
#[derive(Clone, Copy, Debug)]
pub(super) struct At {
    pub start: usize,
    pub end: usize,
}

impl At {
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Name<'a> {
    pub text: &'a str,
    pub at: At,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ExprNode<'a> {
    pub form: Form<'a>,
    pub at: At,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Form<'a> {
    Int(i64),
    Word(i64),
    Real(f64),
    String(&'a str),
    Char(char),
    Name(&'a str),
    Wildcard,
    /// `#label`.
    Selector(&'a str),
    Tuple(&'a [ExprNode<'a>]),
    /// The fields, and whether a final `...` stands for more.
    Record(&'a [(Name<'a>, ExprNode<'a>)], bool),
    List(&'a [ExprNode<'a>]),
    Sequence(&'a [ExprNode<'a>]),
    /// A function and its argument. An infix operator is applied to a pair.
    Apply(&'a [ExprNode<'a>; 2]),
    /// A chain of `++` or of `+++`, kept flat because initial markings make long ones.
    Sum(Name<'a>, &'a [ExprNode<'a>]),
    And(&'a [ExprNode<'a>]),
    Or(&'a [ExprNode<'a>]),
    If(&'a [ExprNode<'a>; 3]),
    While(&'a [ExprNode<'a>; 2]),
    Case(&'a ExprNode<'a>, &'a [Clause<'a>]),
    Fn(&'a [Clause<'a>]),
    Let(&'a [Declaration<'a>], &'a ExprNode<'a>),
    Typed(&'a ExprNode<'a>, &'a TypeNode<'a>),
    Raise(&'a ExprNode<'a>),
    Handle(&'a ExprNode<'a>, &'a [Clause<'a>]),
    As(&'a [ExprNode<'a>; 2]),
    /// SML/NJ's pattern `(p | q)`.
    Alternatives(&'a [ExprNode<'a>]),
}

impl<'a> ExprNode<'a> {
    pub fn untyped(&self) -> &Self {
        let mut node = self;
        while let Form::Typed(inner, _) = node.form {
            node = inner;
        }
        node
    }

    /// The name, if that is all there is besides type annotations.
    pub fn name(&self) -> Option<Name<'a>> {
        match *self.untyped() {
            ExprNode { form: Form::Name(text), at } => Some(Name { text, at }),
            _ => None,
        }
    }
}

impl<'a> From<Name<'a>> for ExprNode<'a> {
    fn from(name: Name<'a>) -> Self {
        Self { form: Form::Name(name.text), at: name.at }
    }
}

/// A rule of a match, or a clause of a function with one pattern for each curried argument.
#[derive(Clone, Copy, Debug)]
pub(super) struct Clause<'a> {
    pub patterns: &'a [ExprNode<'a>],
    pub body: ExprNode<'a>,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum TypeNode<'a> {
    Variable(Name<'a>),
    Named(Name<'a>, &'a [TypeNode<'a>]),
    Tuple(&'a [TypeNode<'a>]),
    Record(&'a [(Name<'a>, TypeNode<'a>)]),
    Function(&'a [TypeNode<'a>; 2]),
}

/// What `type` or `datatype` defines.
#[derive(Clone, Copy, Debug)]
pub(super) struct TypeDefinition<'a, Body> {
    pub parameters: &'a [Name<'a>],
    pub name: Name<'a>,
    pub body: Body,
}

/// A constructor of a datatype, or an exception.
pub(super) type Variant<'a> = (Name<'a>, Option<TypeNode<'a>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fixity {
    Nonfix,
    Left(u8),
    Right(u8),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Declaration<'a> {
    /// Patterns and their expressions.
    Val(&'a [[ExprNode<'a>; 2]]),
    /// `fun` or `val rec`: each name, perhaps annotated, with its clauses.
    Fun(&'a [(ExprNode<'a>, &'a [Clause<'a>])]),
    Type(&'a [TypeDefinition<'a, TypeNode<'a>>]),
    /// The datatypes, and the abbreviations after `withtype`.
    Datatype(&'a [TypeDefinition<'a, &'a [Variant<'a>]>], &'a [TypeDefinition<'a, TypeNode<'a>>]),
    Exception(&'a [Variant<'a>]),
    /// `exception New = Old`.
    ExceptionAlias([Name<'a>; 2]),
    Local(&'a [Declaration<'a>], &'a [Declaration<'a>]),
    /// A datatype, and the declarations that alone see its constructors.
    Abstype(&'a Declaration<'a>, &'a [Declaration<'a>]),
    Structure {
        name: Name<'a>,
        signature: Option<&'a [Specification<'a>]>,
        body: &'a [Declaration<'a>],
    },
    Signature(Name<'a>, &'a [Specification<'a>]),
    /// All members of a structure: the body of `structure New = Old`.
    Include(Name<'a>),
    Open(&'a [Name<'a>]),
    /// A fixity, which the parser has taken in.
    Nothing,
}

/// A name that a signature lets through.
#[derive(Clone, Copy, Debug)]
pub(super) enum Specification<'a> {
    /// A value, a constructor or an exception.
    Value(Name<'a>),
    Type(Name<'a>),
    Structure(Name<'a>, &'a [Specification<'a>]),
    /// All that the signature of this name lets through.
    Include(Name<'a>),
}

/// What may stand at the top level.
#[derive(Clone, Copy, Debug)]
pub(super) enum Item<'a> {
    Declaration(Declaration<'a>),
    ColourSet(&'a ColourSetNode<'a>),
    Var(&'a [Name<'a>], Name<'a>),
    Use(ExprNode<'a>),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ColourSetNode<'a> {
    pub name: Name<'a>,
    pub kind: KindNode<'a>,
    pub timed: bool,
    /// The names after `declare`.
    pub declared: &'a [Name<'a>],
}

pub(super) type Bounds<'a> = [ExprNode<'a>; 2];

#[derive(Clone, Copy, Debug)]
pub(super) enum KindNode<'a> {
    Unit(Option<Name<'a>>),
    Bool(Option<[Name<'a>; 2]>),
    Int(Option<Bounds<'a>>),
    IntInf(Option<Bounds<'a>>),
    Real(Option<Bounds<'a>>),
    Time,
    String(Option<Bounds<'a>>, Option<Bounds<'a>>),
    Enum(&'a [Name<'a>]),
    Index(Name<'a>, Bounds<'a>),
    Product(&'a [Name<'a>]),
    Record(&'a [(Name<'a>, Name<'a>)]),
    List(Name<'a>, Option<Bounds<'a>>),
    Union(&'a [(Name<'a>, Option<Name<'a>>)]),
    SubsetBy(Name<'a>, ExprNode<'a>),
    SubsetWith(Name<'a>, ExprNode<'a>),
    Alias(Name<'a>),
}

/// A code segment.
pub(super) struct Segment<'a> {
    pub inputs: &'a [Name<'a>],
    pub outputs: &'a [Name<'a>],
    pub action: Option<ExprNode<'a>>,
}
