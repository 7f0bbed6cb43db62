//! The types of patterns.

use super::Checker;
use super::expression::literal;
use crate::ml::Type;
use crate::ml::names::{Binding, Meaning};
use crate::ml::syntax::{ExprNode, Form, Name};
use crate::ml::term::{Constructor, Match};
use crate::ml::types::Head;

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
            Form::Alternatives(alternatives) => self.alternatives(alternatives, expected, mark),
            Form::Apply(
                [
                    ExprNode { form: Form::Name("Vector.fromList"), .. },
                    ExprNode { form: Form::List(items), .. },
                ],
            ) => {
                let element = self.unifier.fresh();
                self.expect(
                    node.at,
                    expected,
                    &Type::new(Head::Basic("vector"), [element.clone()]),
                );
                Match::Vector(items.iter().map(|item| self.pattern(item, &element, mark)).collect())
            }
            Form::Apply([ExprNode { form: Form::Name(name), at }, argument]) => {
                let binding = self.binding(name);
                let mention = self.mentions.len();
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

    /// The first alternative binds the variables, and each other must bind the same ones.
    fn alternatives(&mut self, nodes: &[ExprNode<'a>], expected: &Type, mark: usize) -> Match {
        let before = self.values.mark();
        let awaited_before = self.awaited.clone();
        let mut alternatives = vec![self.pattern(&nodes[0], expected, mark)];
        let awaited_after = self.awaited.take();
        let variables: Vec<_> = match awaited_before.zip(awaited_after.as_ref()) {
            Some((all, left)) => {
                all.into_iter().filter(|each| left.iter().all(|other| other.0 != each.0)).collect()
            }
            None => self.values.iter().skip(before).map(|(name, it)| (name, it.clone())).collect(),
        };
        for node in &nodes[1..] {
            self.awaited = Some(variables.clone());
            alternatives.push(self.pattern(node, expected, mark));
            if let Some((name, _)) = self.awaited.take().unwrap_or_default().first() {
                self.error(node.at, format!("this alternative does not bind `{name}`"));
            }
        }
        self.awaited = awaited_after;
        Match::Either(alternatives)
    }

    /// A variable in an alternative after the first.
    fn bind_again(&mut self, name: Name<'a>, expected: &Type) -> Match {
        let awaited = self.awaited.get_or_insert_default();
        let found =
            awaited.iter().position(|each| each.0 == name.text).map(|at| awaited.remove(at));
        let Some((_, Binding { scheme, meaning: Meaning::Local(local), .. })) = found else {
            self.error(name.at, format!("each alternative must bind `{}` once", name.text));
            return Match::Any;
        };
        self.expect(name.at, expected, &scheme);
        Match::Bind(local)
    }

    fn name_pattern(&mut self, name: Name<'a>, expected: &Type, mark: usize) -> Match {
        // An exception of the library such as `Normal` is a variable where no exception is matched.
        let is_variable = |known: &Binding| {
            known.built_in
                && known.scheme == Type::exn()
                && !name.text.contains('.')
                && self.unifier.shallow(expected) != Type::exn()
        };
        let binding = self.binding(name.text).filter(|known| !is_variable(known));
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
            _ if self.awaited.is_some() => return self.bind_again(name, expected),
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
