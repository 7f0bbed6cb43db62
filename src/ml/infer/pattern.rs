//! The types of patterns.

use super::Checker;
use super::expression::literal;
use crate::ml::Type;
use crate::ml::names::{Binding, Meaning};
use crate::ml::syntax::{ExprNode, Form, Name};
use crate::ml::term::{Constructor, Match};

impl<'a> Checker<'a, '_> {
    /// Checks a pattern and binds its variables, none of which may be bound already since `mark`.
    pub(super) fn pattern(&mut self, node: &ExprNode<'a>, expected: &Type, mark: usize) -> Match {
        let checked = self.nested(node.at, |checker| checker.pattern_form(node, expected, mark));
        checked.unwrap_or(Match::Any)
    }

    fn pattern_form(&mut self, node: &ExprNode<'a>, expected: &Type, mark: usize) -> Match {
        if let Some((value, ty)) = literal(node.form) {
            self.expect(node.at, expected, &ty);
            return Match::Constant(value);
        }
        match node.form {
            Form::Wildcard => Match::Any,
            Form::Name(text) => self.name_pattern(Name { text, at: node.at }, expected, mark),
            Form::Tuple(parts) => {
                let types: Vec<Type> = parts.iter().map(|_| self.unifier.fresh()).collect();
                self.expect(node.at, expected, &Type::tuple(types.clone()));
                Match::Tuple(
                    parts.iter().zip(&types).map(|(p, ty)| self.pattern(p, ty, mark)).collect(),
                )
            }
            Form::List(items) => {
                let element = self.unifier.fresh();
                self.expect(node.at, expected, &element.clone().list());
                Match::List(items.iter().map(|item| self.pattern(item, &element, mark)).collect())
            }
            Form::Record(fields, flexible) => {
                let fields = self.sort_fields(fields.to_vec());
                let types: Vec<_> =
                    fields.iter().map(|f| (f.0.clone(), self.unifier.fresh())).collect();
                let record = match flexible {
                    true => self.flexible_record(node.at, types.clone()),
                    false => Type::record(types.clone()),
                };
                self.expect(node.at, expected, &record);
                let fields = fields.into_iter().zip(&types);
                let fields =
                    fields.map(|((label, p), (_, ty))| (label, self.pattern(&p, ty, mark)));
                Match::Fields(record, fields.collect())
            }
            Form::Typed(inner, annotation) => {
                let ty = self.annotation(annotation);
                self.expect(node.at, expected, &ty);
                self.pattern(inner, &ty, mark)
            }
            Form::As(both) => Match::Both(Box::new(both.map(|p| self.pattern(&p, expected, mark)))),
            Form::Apply([ExprNode { form: Form::Name(name), at }, argument]) => {
                let (binding, mention) = (self.binding(name), self.mentions.len());
                binding.iter().for_each(|binding| self.mention(binding));
                if let Some(Binding {
                    meaning: Meaning::Constructor(constructor), scheme, ..
                }) = binding
                {
                    let ty = self.unifier.instantiate(&scheme);
                    let [from, to] = self.as_function(*at, &ty);
                    self.expect(node.at, expected, &to);
                    let argument = self.pattern(argument, &from, mark);
                    if let (Constructor::Index, Match::Constant(index)) = (&constructor, &argument)
                    {
                        self.narrow_mention(mention, &to, index);
                    }
                    return Match::Construct(constructor, Box::new(argument));
                }
                match binding.map(|binding| binding.meaning) {
                    Some(Meaning::Poisoned(errors)) => self.report(errors.iter().cloned()),
                    _ => self.error(*at, format!("`{name}` is not a constructor with an argument")),
                }
                let unknown = self.unifier.fresh();
                self.pattern(argument, &unknown, mark)
            }
            _ => {
                self.error(node.at, "this is not a pattern");
                Match::Any
            }
        }
    }

    fn name_pattern(&mut self, name: Name<'a>, expected: &Type, mark: usize) -> Match {
        let binding = self.binding(name.text);
        binding.iter().filter(|known| known.is_constructor()).for_each(|known| self.mention(known));
        match binding {
            Some(Binding { meaning: Meaning::Constant(value), scheme, .. }) => {
                let ty = self.unifier.instantiate(&scheme);
                self.expect(name.at, expected, &ty);
                return Match::Constant(value);
            }
            Some(Binding { meaning: Meaning::Constructor(_), .. }) => {
                self.error(name.at, format!("the constructor `{}` needs an argument", name.text));
            }
            _ if self.values.is_bound_since(mark, name.text) => {
                self.error(name.at, format!("`{}` is bound twice in one pattern", name.text));
            }
            _ => {}
        }
        let local = self.new_local();
        self.values.bind(name.text, Binding::new(expected.clone(), Meaning::Local(local)));
        Match::Bind(local)
    }
}
