//! Reads a file of equivalences: declarations, and `equivalence WHAT by KEY [with RELATION];`.

use std::sync::Arc;

use crate::diagnostic::{Diagnostic, Source, Span};
use crate::error::{Error, Result};
use crate::formats::cpnl::{Cursor, Name, Parsed};
use crate::limits::Limits;
use crate::ml::{Compiled, EffectKind, Environment, Expr, Scope, Type, Variable, distinct};
use crate::net::{ByName, Net};

const ITEMS: &[&str] = &["equivalence"];

/// One equivalence, on markings or on the bindings of one transition.
pub(super) struct Rule {
    pub key: Expr,
    /// Compares two keys in place of `=`.
    pub relation: Option<Expr>,
    /// For each slot of the key, its place or its position among the transition's variables.
    pub slots: Vec<usize>,
}

/// What has no rule is equivalent only to itself.
pub(super) struct Rules {
    pub markings: Option<Rule>,
    /// By transition.
    pub bindings: Vec<Option<Rule>>,
}

struct Clause {
    /// `None` for markings.
    transitions: Option<Vec<Name>>,
    key: Span,
    relation: Option<Span>,
}

struct Reader<'a> {
    net: &'a Net,
    environment: Environment,
    places: ByName<'a>,
    transitions: ByName<'a>,
    rules: Rules,
    errors: Vec<Diagnostic>,
}

impl Rules {
    /// Reads the file, or finds all its errors.
    pub fn parse(source: &Arc<Source>, net: &Net, limits: &Limits) -> Result<Self> {
        let bindings = net.transitions.iter().map(|_| None).collect();
        let mut reader = Reader {
            net,
            environment: net.environment.clone(),
            places: net.places_by_name(),
            transitions: net.transitions_by_name(),
            rules: Self { markings: None, bindings },
            errors: Vec::new(),
        };
        let mut cursor = Cursor::new(source);
        while !cursor.at_end() {
            limits.check_time()?;
            let start = cursor.span().range;
            let item = match cursor.eat("equivalence") {
                true => clause(&mut cursor).map(|clause| reader.add(&clause)),
                false => cursor.declaration(ITEMS).map(|text| reader.declare(&text)),
            };
            if let Err(error) = item {
                reader.errors.push(error);
                cursor.recover(ITEMS);
                if cursor.span().range == start {
                    cursor.bump();
                }
            }
        }
        let Reader { rules, mut errors, .. } = reader;
        distinct(&mut errors);
        if !errors.is_empty() {
            return Err(errors.into());
        }
        if rules.markings.is_none() && rules.bindings.iter().all(Option::is_none) {
            let error = Error::input("the file defines no equivalence");
            return Err(error.note("write `equivalence markings by KEY;`").or_in(&source.file));
        }
        Ok(rules)
    }
}

fn clause(cursor: &mut Cursor<'_>) -> Parsed<Clause> {
    let transitions = match cursor.eat("markings") {
        true => None,
        false => Some(cursor.names("`markings` or a transition")?),
    };
    cursor.expect("by")?;
    let key = cursor.expression_until(|next| next.peek() == "with" || next.starts_item(ITEMS))?;
    let relation = match cursor.eat("with") {
        true => Some(cursor.expression_until(|next| next.starts_item(ITEMS))?),
        false => None,
    };
    cursor.expect(";")?;
    Ok(Clause { transitions, key, relation })
}

fn error(span: &Span, message: String) -> Vec<Diagnostic> {
    vec![Diagnostic::error(message).at(span.clone())]
}

impl Reader<'_> {
    fn declare(&mut self, text: &Span) {
        self.errors.extend(self.environment.declare(text).into_iter().filter(Diagnostic::is_error));
    }

    fn add(&mut self, clause: &Clause) {
        let outcomes = match &clause.transitions {
            None => vec![self.add_markings(clause)],
            Some(names) => names.iter().map(|name| self.add_bindings(name, clause)).collect(),
        };
        self.errors.extend(outcomes.into_iter().filter_map(Result::err).flatten());
    }

    fn add_markings(&mut self, clause: &Clause) -> Compiled<()> {
        let find = |name: &str| match self.places.get(name)?[..] {
            [place] => Some((place as usize, self.net.places[place as usize].colours.clone())),
            _ => None,
        };
        let scope = self.environment.scope().with_places(&find);
        let rule = self.rule(scope, clause, "a marking", |variable| variable.place)?;
        match self.rules.markings.replace(rule) {
            Some(_) => Err(error(&clause.key, "markings have an equivalence already".to_owned())),
            None => Ok(()),
        }
    }

    fn add_bindings(&mut self, name: &Name, clause: &Clause) -> Compiled<()> {
        let Some(found) = self.transitions.get(&*name.text) else {
            let known = self.net.transitions.iter().map(|each| &*each.name).chain(["markings"]);
            let error = Diagnostic::error(format!("the model has no transition `{}`", name.text));
            return Err(vec![error.at(name.span.clone()).suggest(&name.text, known)]);
        };
        for at in found.iter().map(|&at| at as usize) {
            let transition = &self.net.transitions[at];
            let subject = format!("a binding of `{}`", transition.name);
            let slot = |variable: &Variable| {
                transition.variables.iter().position(|own| own.name == variable.name)
            };
            let rule = self.rule(self.environment.scope(), clause, &subject, slot)?;
            if self.rules.bindings[at].replace(rule).is_some() {
                let message = format!("`{}` has an equivalence already", transition.name);
                return Err(error(&name.span, message));
            }
        }
        Ok(())
    }

    fn rule(
        &self,
        mut scope: Scope<'_>,
        clause: &Clause,
        subject: &str,
        slot: impl Fn(&Variable) -> Option<usize>,
    ) -> Compiled<Rule> {
        let key = pure(scope.expr(&clause.key, None)?)?;
        let slots = scope.variables().iter().map(|variable| {
            let message = || format!("the variable `{}` has no value in {subject}", variable.name);
            slot(variable).ok_or_else(|| error(&clause.key, message()))
        });
        let slots = slots.collect::<Compiled<_>>()?;
        let relation = clause.relation.as_ref().map(|text| self.relation(text, key.ty()));
        if relation.is_none() && !key.ty().admits_equality() {
            let error = Diagnostic::error("`=` cannot compare keys that hold functions or reals");
            return Err(vec![error.at(clause.key.clone()).note("add `with` and a relation")]);
        }
        Ok(Rule { key, relation: relation.transpose()?, slots })
    }

    fn relation(&self, text: &Span, key: &Type) -> Compiled<Expr> {
        let ty = Type::function(Type::tuple([key.clone(), key.clone()]), Type::bool());
        let mut scope = self.environment.scope();
        let relation = pure(scope.expr(text, Some(&ty))?)?;
        match scope.variables().first() {
            Some(variable) => {
                Err(error(text, format!("a relation cannot use the variable `{}`", variable.name)))
            }
            None => Ok(relation),
        }
    }
}

/// References may be local ones, and evaluation refuses to write any other.
fn pure(expr: Expr) -> Compiled<Expr> {
    let impure = expr.effects().iter().find(|effect| effect.kind != EffectKind::WritesReference);
    if let Some(effect) = impure {
        return Err(error(&effect.span, format!("an equivalence cannot use `{}`", effect.name)));
    }
    Ok(expr)
}
