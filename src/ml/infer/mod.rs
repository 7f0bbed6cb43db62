//! Type inference after Hindley and Milner, which also resolves names.
//!
//! An error is recorded and inference goes on with an unknown type, so one run finds them all.
//! The terms of a run with errors are never compiled.

mod declaration;
mod enabling;
mod expression;
mod pattern;
mod structure;
mod unify;

use std::sync::Arc;

use bumpalo::Bump;

pub(super) use declaration::{Bound, Marks};
pub(super) use unify::{TYPE_DEPTH, Unifier};

use super::names::{Binding, Scoped, TypeBinding};
use super::scope::Slots;
use super::syntax::{At, Name, TypeNode};
use super::term::Local;
use super::types::{Class, Head, Shape, compare_labels};
use super::{Compiled, Environment, NESTING, NamedConstants, Type, Value};
use crate::diagnostic::{Diagnostic, Span};

/// After this many errors in one piece, more would only hide the first.
const MOST_ERRORS: usize = 50;

pub(super) struct Checker<'a, 's> {
    arena: &'a Bump,
    pub span: Span,
    environment: &'a Environment,
    /// Present within a transition, where `var`s may be used.
    pub slots: Option<&'a mut Slots<'s>>,
    pub unifier: Unifier,
    pub values: Scoped<'a, Binding>,
    pub types: Scoped<'a, TypeBinding>,
    type_variables: Scoped<'a, Type>,
    /// Records that were used by some of their fields, and must be fully known in the end.
    flexible: Vec<(Type, At)>,
    /// The named constants of each name that was met and has any.
    pub mentions: Vec<NamedConstants>,
    /// While a later alternative of `(p | q)` is checked: the variables of the first that it has
    /// yet to bind.
    awaited: Option<Vec<(&'a str, Binding)>>,
    locals: Local,
    depth: usize,
    errors: Vec<Diagnostic>,
}

impl<'a> Checker<'a, '_> {
    pub fn new(arena: &'a Bump, span: Span, environment: &'a Environment) -> Self {
        Self {
            arena,
            unifier: Unifier::new(span.range.len()),
            span,
            environment,
            slots: None,
            values: Scoped::new(),
            types: Scoped::new(),
            type_variables: Scoped::new(),
            flexible: Vec::new(),
            mentions: Vec::new(),
            awaited: None,
            locals: 0,
            depth: 0,
            errors: Vec::new(),
        }
    }

    pub fn span_of(&self, at: At) -> Span {
        self.span.source.span(at.range())
    }

    pub fn error(&mut self, at: At, message: impl Into<String>) {
        self.report([Diagnostic::error(message).at(self.span_of(at))]);
    }

    pub fn report(&mut self, errors: impl IntoIterator<Item = Diagnostic>) {
        let room = if self.unifier.is_exhausted() { 0 } else { MOST_ERRORS - self.errors.len() };
        self.errors.extend(errors.into_iter().take(room));
    }

    /// Makes each number whose type is still open an `int`, and gives the errors.
    pub fn finish(&mut self) -> Compiled<()> {
        self.unifier.resolve_overloading();
        for (record, at) in std::mem::take(&mut self.flexible) {
            if self.errors.is_empty() && self.unifier.shallow(&record).known().is_none() {
                let error = Diagnostic::error("cannot tell which record or tuple this is");
                let error =
                    error.note("annotate it with its type, as in `fun f (r : PACKET) = ...`");
                self.report([error.at(self.span_of(at))]);
            }
        }
        let mut errors = std::mem::take(&mut self.errors);
        if self.unifier.is_exhausted() {
            errors.push(Diagnostic::error("the types here grow too large").at(self.span.clone()));
        }
        super::distinct(&mut errors);
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    /// The constants that all the code checked so far names.
    pub fn named_constants(&self) -> NamedConstants {
        NamedConstants::union(&self.mentions)
    }

    fn mention(&mut self, binding: &Binding) {
        self.mentions.extend(
            Some(NamedConstants::of(binding)).filter(|named_constants| !named_constants.is_empty()),
        );
    }

    /// For `d 3` with a constant argument, makes `mentions[position]` name that one value of `d`.
    fn narrow_mention(&mut self, position: usize, ty: &Type, argument: &Value) {
        if let (Value::Int(index), Some(mention)) = (argument, self.mentions.get_mut(position)) {
            *mention = NamedConstants::constant(&self.unifier.shallow(ty), Value::Index(*index));
        }
    }

    /// Reports at `at` unless what was `found` there can have the `expected` type.
    pub fn expect(&mut self, at: At, expected: &Type, found: &Type) {
        if !self.unifier.unify(expected, found) {
            let [wanted, given] = [expected, found].map(|ty| self.unifier.generalise(ty, 0));
            let (expected, found) = (self.unifier.describe(expected), self.unifier.describe(found));
            let error =
                Diagnostic::error(format!("expected type `{expected}`, but found `{found}`"));
            let error = match expected == found {
                true => error.note("they differ, or one would have to contain itself"),
                false if is_count_for_colour(self.span_of(at).text(), &wanted, &given) => {
                    error.note("`` ` `` binds tighter than arithmetic: write 1`(x + 1)")
                }
                false if is_stamp_for_append(&wanted, &given) => {
                    error.note("lists are joined by `^^`, since `@` gives a time stamp")
                }
                false => error,
            };
            self.report([error.at(self.span_of(at))]);
        }
    }

    /// Goes one level down, or reports that the limit is reached.
    fn nested<T>(&mut self, at: At, check: impl FnOnce(&mut Self) -> T) -> Option<T> {
        if self.depth >= NESTING {
            if self.errors.is_empty() {
                self.error(at, super::too_deep());
            }
            return None;
        }
        self.depth += 1;
        let checked = check(self);
        self.depth -= 1;
        Some(checked)
    }

    fn new_local(&mut self) -> Local {
        self.locals += 1;
        self.locals - 1
    }

    fn binding(&self, name: &str) -> Option<Binding> {
        self.values.get(name).cloned().or_else(|| self.environment.binding(name))
    }

    /// Puts fields in their stored order, and drops and reports repeated labels.
    fn sort_fields<T>(&mut self, mut fields: Vec<(Name<'a>, T)>) -> Vec<(Arc<str>, T)> {
        fields.sort_by(|a, b| compare_labels(a.0.text, b.0.text));
        fields.dedup_by(|(label, _), (kept, _)| {
            let repeated = label.text == kept.text;
            if repeated {
                self.error(label.at, format!("the field `{}` appears twice", label.text));
            }
            repeated
        });
        fields.into_iter().map(|(label, field)| (label.text.into(), field)).collect()
    }

    fn flexible_record(&mut self, at: At, fields: Vec<(Arc<str>, Type)>) -> Type {
        let record = self.unifier.flexible(fields);
        self.flexible.push((record.clone(), at));
        record
    }

    /// The type that an annotation stands for.
    pub fn annotation(&mut self, node: &TypeNode<'a>) -> Type {
        match *node {
            TypeNode::Variable(name) => self.type_variable(name.text),
            TypeNode::Named(name, arguments) => {
                let ty = self.nested(name.at, |checker| checker.named_type(name, arguments));
                ty.flatten().unwrap_or_else(|| self.unifier.fresh())
            }
            TypeNode::Tuple(parts) => Type::tuple(parts.iter().map(|part| self.annotation(part))),
            TypeNode::Record(fields) => {
                let fields =
                    fields.iter().map(|(label, ty)| (*label, self.annotation(ty))).collect();
                Type::record(self.sort_fields(fields))
            }
            TypeNode::Function([from, to]) => {
                Type::function(self.annotation(from), self.annotation(to))
            }
        }
    }

    /// A written type variable is an ordinary unknown: code may turn out less general than it says.
    fn type_variable(&mut self, name: &'a str) -> Type {
        if let Some(ty) = self.type_variables.get(name) {
            return ty.clone();
        }
        let class = if name.starts_with("''") { Class::Equality } else { Class::Any };
        let ty = self.unifier.fresh_in(class);
        self.bind_type_variable(name, ty.clone());
        ty
    }

    pub fn bind_type_variable(&mut self, name: &'a str, ty: Type) {
        self.type_variables.bind(name, ty);
    }

    fn named_type(&mut self, name: Name<'a>, arguments: &[TypeNode<'a>]) -> Option<Type> {
        let arguments: Vec<Type> = arguments.iter().map(|ty| self.annotation(ty)).collect();
        let local = self.types.get(name.text).cloned();
        let (arity, body) = match local.or_else(|| self.environment.type_binding(name.text)) {
            Some(TypeBinding::Constructor(arity, body)) => (arity, body),
            Some(TypeBinding::Colours(colours)) => (0, colours.ty().clone()),
            Some(TypeBinding::Poisoned(errors)) => {
                self.report(errors.iter().cloned());
                return None;
            }
            None | Some(TypeBinding::Signature(_)) => {
                self.report(self.environment.unknown("type", name.text, self.span_of(name.at)));
                return None;
            }
        };
        if arity != arguments.len() {
            let message = format!("the type `{}` takes {arity} type argument(s)", name.text);
            self.error(name.at, message);
            return None;
        }
        Some(self.unifier.substitute(&body, &arguments))
    }
}

/// Whether a multiset stands where a number should, as the left operand of ``1`x + 1`` does.
fn is_count_for_colour(text: &str, expected: &Type, found: &Type) -> bool {
    text.contains('`')
        && (is_any_number(expected) || *expected == Type::int())
        && has_head(found, "list")
}

/// Whether two types clash as they do where `@` is meant as in Standard ML: in its right operand,
/// or in its result.
fn is_stamp_for_append(expected: &Type, found: &Type) -> bool {
    let clash =
        |list, other| has_head(list, "list") && (is_any_number(other) || has_head(other, "timed"));
    clash(expected, found) || clash(found, expected)
}

fn is_any_number(ty: &Type) -> bool {
    matches!(ty.0, Shape::Generic(_, Class::Number))
}

fn has_head(ty: &Type, name: &'static str) -> bool {
    ty.known().is_some_and(|known| known.head == Head::Basic(name))
}
