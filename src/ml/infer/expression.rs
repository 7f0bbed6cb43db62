//! The types of expressions.

use super::Checker;
use crate::ml::names::{Binding, Meaning};
use crate::ml::object::{as_constructor, constructor_function};
use crate::ml::syntax::{At, Clause, ExprNode, Form, Name};
use crate::ml::term::{Constructor, Match, Rules, Term};
use crate::ml::types::Head;
use crate::ml::{Effect, Effects, Real, Type, Value};

type Typed = (Term, Type);

/// The value and type of a literal.
pub(super) fn literal(form: Form<'_>) -> Option<(Value, Type)> {
    Some(match form {
        Form::Int(number) => (Value::Int(number), Type::int()),
        Form::Word(bits) => (crate::ml::library::word(bits), Type::word()),
        Form::Real(number) => (Value::Real(Real::new(number)), Type::real()),
        Form::String(text) => (Value::String(text.into()), Type::string()),
        Form::Char(c) => (Value::Int(u32::from(c).into()), Type::char()),
        Form::Tuple([]) | Form::Record([], false) => (Value::Unit, Type::unit()),
        _ => return None,
    })
}

impl<'a> Checker<'a, '_> {
    pub fn infer(&mut self, node: &ExprNode<'a>) -> Typed {
        let typed = self.nested(node.at, |checker| checker.infer_form(node));
        typed.unwrap_or_else(|| self.failed())
    }

    pub fn check(&mut self, node: &ExprNode<'a>, expected: &Type) -> Term {
        let (term, found) = self.infer(node);
        self.expect(node.at, expected, &found);
        term
    }

    fn check_all(&mut self, nodes: &[ExprNode<'a>], expected: &Type) -> Vec<Term> {
        nodes.iter().map(|node| self.check(node, expected)).collect()
    }

    fn failed(&mut self) -> Typed {
        (Term::UNIT, self.unifier.fresh())
    }

    fn infer_form(&mut self, node: &ExprNode<'a>) -> Typed {
        if let Some((value, ty)) = literal(node.form) {
            return (Term::Constant(value), ty);
        }
        match node.form {
            Form::Name(text) => self.name(Name { text, at: node.at }),
            Form::Apply([function, argument]) => self.application(function, argument, node.at),
            Form::Sum(operator, operands) => self.sum(operator, operands),
            Form::Tuple(parts) => {
                let (terms, types): (_, Vec<_>) = parts.iter().map(|part| self.infer(part)).unzip();
                (Term::Tuple(terms), Type::tuple(types))
            }
            Form::And(parts) => (Term::And(self.check_all(parts, &Type::bool())), Type::bool()),
            Form::Or(parts) => (Term::Or(self.check_all(parts, &Type::bool())), Type::bool()),
            Form::If([condition, yes, no]) => {
                let condition = self.check(condition, &Type::bool());
                let (yes, ty) = self.infer(yes);
                (Term::If(Box::new([condition, yes, self.check(no, &ty)])), ty)
            }
            _ => self.infer_rarer(node),
        }
    }

    /// Apart from [`Self::infer_form`], so that the forms that nest deeply have small frames.
    #[inline(never)]
    fn infer_rarer(&mut self, node: &ExprNode<'a>) -> Typed {
        let result = self.unifier.fresh();
        match node.form {
            Form::Selector(label) => {
                let record = self.flexible_record(node.at, vec![(label.into(), result.clone())]);
                let local = self.new_local();
                let body = Term::Select(record.clone(), label.into(), Box::new(Term::Local(local)));
                let rules = Rules { rules: vec![(vec![Match::Bind(local)], body)], at: node.at };
                (Term::Lambda(rules), Type::function(record, result))
            }
            Form::Record(fields, false) => {
                let fields =
                    fields.iter().map(|(label, node)| (*label, self.infer(node))).collect();
                let fields = self.sort_fields(fields).into_iter();
                let (terms, types) = fields.map(|(label, (term, ty))| (term, (label, ty))).unzip();
                (Term::Tuple(terms), Type::record(types))
            }
            Form::List(items) => (Term::List(self.check_all(items, &result)), result.list()),
            Form::Sequence(parts) => {
                let (terms, mut types): (_, Vec<_>) = parts.iter().map(|p| self.infer(p)).unzip();
                (Term::Sequence(terms), types.pop().unwrap_or(result))
            }
            Form::While([condition, body]) => {
                let parts = [self.check(condition, &Type::bool()), self.infer(body).0];
                (Term::While(Box::new(parts)), Type::unit())
            }
            Form::Case(subject, rules) => {
                let (subject, ty) = self.infer(subject);
                (Term::Case(Box::new(subject), self.rules(rules, &[ty], &result, node.at)), result)
            }
            Form::Handle(body, rules) => {
                let body = Box::new(self.check(body, &result));
                (Term::Handle(body, self.rules(rules, &[Type::exn()], &result, node.at)), result)
            }
            Form::Fn(rules) => {
                let from = self.unifier.fresh();
                let rules = self.rules(rules, std::slice::from_ref(&from), &result, node.at);
                (Term::Lambda(rules), Type::function(from, result))
            }
            Form::Let(declarations, body) => {
                let marks = self.marks();
                let mut steps = Vec::new();
                self.declarations(declarations, &mut steps);
                let (body, ty) = self.infer(body);
                self.unwind(marks);
                (Term::Let(steps, Box::new(body)), ty)
            }
            Form::Typed(inner, annotation) => {
                let ty = self.annotation(annotation);
                (self.check(inner, &ty), ty)
            }
            Form::Raise(exception) => {
                (Term::Raise(Box::new(self.check(exception, &Type::exn())), node.at), result)
            }
            _ => {
                self.error(node.at, "this is a pattern, but an expression is expected");
                (Term::UNIT, result)
            }
        }
    }

    pub(super) fn rules(
        &mut self,
        clauses: &[Clause<'a>],
        from: &[Type],
        to: &Type,
        at: At,
    ) -> Rules {
        let rules = clauses.iter().map(|clause| {
            let mark = self.values.mark();
            let patterns = clause.patterns.iter().zip(from);
            let patterns = patterns.map(|(node, ty)| self.pattern(node, ty, mark)).collect();
            let body = self.check(&clause.body, to);
            self.values.unwind(mark);
            (patterns, body)
        });
        Rules { rules: rules.collect(), at }
    }

    pub fn name(&mut self, name: Name<'a>) -> Typed {
        if self.values.get(name.text).is_none()
            && let Some((slot, ty)) = self.slots.as_mut().and_then(|slots| slots.place(name.text))
        {
            return (Term::Slot(slot), ty);
        }
        if let Some(typed) = self.condition_word(name) {
            return typed;
        }
        let Some(binding) = self.binding(name.text) else {
            self.report(self.environment.unknown("name", name.text, self.span_of(name.at)));
            return self.failed();
        };
        self.mention(&binding);
        let Binding { scheme, meaning, mut effects, built_in, .. } = binding;
        let term = match meaning {
            Meaning::Value(value) | Meaning::Constant(value) => Term::Constant(value),
            Meaning::Constructor(constructor) => Term::Constant(constructor_function(constructor)),
            Meaning::Local(local) => Term::Local(local),
            Meaning::Unavailable(reason) => Term::Unavailable(reason),
            Meaning::Var(colours) => match &mut self.slots {
                Some(slots) => Term::Slot(slots.variable(name.text, colours)),
                None => {
                    let message = "is a `var`, which has a value only within a transition";
                    self.error(name.at, format!("`{}` {message}", name.text));
                    Term::UNIT
                }
            },
            Meaning::Poisoned(errors) => {
                self.report(errors.iter().cloned());
                return self.failed();
            }
        };
        if built_in {
            for effect in std::mem::take(&mut effects).iter() {
                effects.add(Effect {
                    name: name.text.into(),
                    span: self.span_of(name.at),
                    ..*effect
                });
            }
        }
        (with_effects(effects, term), self.unifier.instantiate(&scheme))
    }

    /// Whether `name` still means what the library says.
    fn is_built_in(&self, name: &str) -> bool {
        self.binding(name).is_some_and(|binding| binding.built_in)
    }

    fn application(&mut self, function: &ExprNode<'a>, argument: &ExprNode<'a>, at: At) -> Typed {
        if let Form::Selector(label) = function.form {
            return self.selection(label, argument, at);
        }
        if let Some(term) = self.enabled(function, argument, at) {
            return (term, Type::bool());
        }
        let timing =
            function.name().filter(|n| n.text.starts_with('@') && self.is_built_in(n.text));
        let first_mention = self.mentions.len();
        let (callee, ty) = match (timing, argument.form) {
            // Models write ``1`x @+ 5`` for ``1`x @++ 5``.
            (Some(Name { text: "@+", at }), Form::Tuple([left, _])) if self.is_multiset(left) => {
                self.name(Name { text: "@++", at })
            }
            // `mult` of a record takes a tuple, as in CPN Tools, or else a record.
            (None, Form::Record(..)) if let Some(name) = self.record_product(function) => {
                self.name(name)
            }
            _ => self.infer(function),
        };
        let [from, to] = self.as_function(function.at, &ty);
        let mut argument = self.argument(argument, &from);
        if let (Some(_), Term::Tuple(pair)) = (timing, &mut argument)
            && let Some(time) = pair.pop()
        {
            pair.push(Term::Delay(Box::new(time)));
        }
        let (effects, callee) = match callee {
            Term::Effectful(effects, callee) => (effects, *callee),
            callee => (Effects::default(), callee),
        };
        let constructor = callee.constant().and_then(as_constructor);
        if let (Some(Constructor::Index), Some(index)) = (&constructor, argument.constant())
            && function.name().is_some()
        {
            self.narrow_mention(first_mention, &to, index);
        }
        let term = match constructor {
            Some(constructor) => Term::construct(constructor, argument),
            None => Term::Apply(Box::new([callee, argument]), at),
        };
        (with_effects(effects, term), to)
    }

    /// The name of the `mult` that takes a record, if `function` is the `mult` of a colour set.
    fn record_product(&self, function: &ExprNode<'a>) -> Option<Name<'a>> {
        let Name { text, at } = function.name()?;
        let set = text.strip_suffix(".mult").or(text.strip_prefix("mult'"))?;
        let text = self.arena.alloc_str(&format!("{set}.mult_fields"));
        self.binding(text).map(|_| Name { text, at })
    }

    fn selection(&mut self, label: &str, record: &ExprNode<'a>, at: At) -> Typed {
        let (term, ty) = self.infer(record);
        let known = self.unifier.shallow(&ty);
        let field = match known.known().map(|k| k.field(label).map(|i| k.arguments[i].clone())) {
            Some(Some(field)) => field,
            Some(None) => {
                let shown = self.unifier.describe(&ty);
                self.error(at, format!("the type `{shown}` has no field `{label}`"));
                return self.failed();
            }
            None => {
                let field = self.unifier.fresh();
                let wanted = self.flexible_record(at, vec![(label.into(), field.clone())]);
                self.expect(record.at, &wanted, &ty);
                field
            }
        };
        (Term::Select(ty, label.into(), Box::new(term)), field)
    }

    pub(super) fn as_function(&mut self, at: At, ty: &Type) -> [Type; 2] {
        if let Some(known) = self.unifier.shallow(ty).known()
            && let (Head::Function, [from, to]) = (&known.head, &*known.arguments)
        {
            return [from.clone(), to.clone()];
        }
        let [from, to] = [self.unifier.fresh(), self.unifier.fresh()];
        if !self.unifier.unify(ty, &Type::function(from.clone(), to.clone())) {
            let shown = self.unifier.describe(ty);
            self.error(
                at,
                format!("this is given an argument, but its type `{shown}` is no function"),
            );
        }
        [from, to]
    }

    /// Checks a written tuple part by part, so that an error points at the operand at fault.
    fn argument(&mut self, node: &ExprNode<'a>, expected: &Type) -> Term {
        if let Form::Tuple(parts @ [_, ..]) = node.form
            && let Some(known) = self.unifier.shallow(expected).known()
            && known.head == Head::Tuple
            && known.arguments.len() == parts.len()
        {
            let parts = parts.iter().zip(&known.arguments);
            return Term::Tuple(parts.map(|(part, ty)| self.check(part, ty)).collect());
        }
        self.check(node, expected)
    }

    fn sum(&mut self, operator: Name<'a>, operands: &[ExprNode<'a>]) -> Typed {
        if self.is_built_in(operator.text) {
            let ty = self.unifier.fresh().list();
            return (Term::Sum(self.check_all(operands, &ty)), ty);
        }
        let arena = self.arena;
        let nested = operands[1..].iter().fold(operands[0], |left, right| {
            let at = left.at.to(right.at);
            let pair = ExprNode { form: Form::Tuple(arena.alloc([left, *right])), at };
            ExprNode { form: Form::Apply(arena.alloc([operator.into(), pair])), at }
        });
        self.infer(&nested)
    }

    /// Whether an expression is written as a multiset, in some branch at least.
    pub fn is_multiset(&self, node: &ExprNode<'a>) -> bool {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            match node.form {
                Form::Sum(..) => return true,
                Form::Name(name) if self.binding(name).is_some_and(|b| b.multiset) => return true,
                Form::Apply([inner, _]) | Form::Typed(inner, _) | Form::Let(_, inner) => {
                    pending.push(inner)
                }
                Form::If([_, branches @ ..]) => pending.extend(branches),
                Form::Case(_, rules) | Form::Fn(rules) => {
                    pending.extend(rules.iter().map(|r| &r.body))
                }
                _ => {}
            }
        }
        false
    }
}

fn with_effects(effects: Effects, term: Term) -> Term {
    if effects.is_pure() { term } else { Term::Effectful(effects, Box::new(term)) }
}
