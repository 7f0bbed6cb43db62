//! Compiles the guard, inscriptions, delay and code segment of one transition.

use std::sync::Arc;

use bumpalo::Bump;
use hashbrown::HashMap;

use super::compile::Program;
use super::infer::Checker;
use super::machine::{Machine, Purpose};
use super::parser::{Parsed, Parser};
use super::syntax::{ExprNode, Form, Name};
use super::term::{Constructor, Term};
use super::types::Class;
use super::{
    Action, Bag, ColourSet, Compiled, Conjunct, Context, Environment, Equation, Expr, Guard,
    Inscription, Pattern, Type, Value,
};
use crate::diagnostic::{Diagnostic, Span};

/// What a slot holds.
#[derive(Clone, Debug)]
pub(crate) struct Variable {
    pub name: Arc<str>,
    pub colours: ColourSet,
    /// Set if the slot is a place's multiset over `colours` ([`Bag::to_value`]), and not a `var`:
    /// the number that [`Scope::with_places`] gave for the name.
    pub place: Option<usize>,
}

/// Gives the number and the colour set of the place with a name.
pub(crate) type Places<'a> = &'a dyn Fn(&str) -> Option<(usize, ColourSet)>;

/// Gives the number and the variables of each transition that a name may mean, or says why none.
type Transitions<'a> = &'a dyn Fn(&str) -> Result<Vec<(usize, &'a [Variable])>, String>;

/// A slot that tells a condition what is enabled in a marking.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Enabling {
    /// A `bool`: whether nothing is.
    Dead,
    /// A list with an item for each enabled binding of these transitions. The item is the list of
    /// the values of these variables.
    Bindings { transitions: Vec<usize>, variables: Vec<Arc<str>> },
}

/// What a slot stands for in a condition on a marking.
pub(crate) enum SlotMeaning {
    /// The multiset of the place with this number.
    Place(usize),
    Enabling(Enabling),
    /// A `var`, which has no value there.
    Variable(Arc<str>),
}

#[derive(Default)]
pub(super) struct Slots<'a> {
    variables: Vec<Variable>,
    by_name: HashMap<Arc<str>, usize>,
    places: Option<Places<'a>>,
    pub transitions: Option<Transitions<'a>>,
    /// By slot, those that are no variable or place.
    enablings: HashMap<usize, Enabling>,
}

impl Slots<'_> {
    fn slot(&mut self, name: &str, colours: ColourSet, place: Option<usize>) -> usize {
        if let Some(slot) = self.by_name.get(name) {
            return *slot;
        }
        let name: Arc<str> = name.into();
        self.by_name.insert(name.clone(), self.variables.len());
        self.variables.push(Variable { name, colours, place });
        self.variables.len() - 1
    }

    pub fn variable(&mut self, name: &str, colours: ColourSet) -> usize {
        self.slot(name, colours, None)
    }

    /// The slot and the type of a place's multiset.
    pub fn place(&mut self, name: &str) -> Option<(usize, Type)> {
        let (place, colours) = self.places?(name)?;
        let ty = colours.ty().clone().list();
        Some((self.slot(name, colours, Some(place)), ty))
    }

    /// Whether `dead` and `enabled` may be used here, and `word` is the name of no place.
    pub fn allows_enabling_word(&self, word: &str) -> bool {
        self.transitions.is_some() && self.places.and_then(|find| find(word)).is_none()
    }

    /// A new slot, which has no name.
    pub fn enabling(&mut self, enabling: Enabling) -> usize {
        let slot = self.variables.len();
        self.variables.push(Variable { name: "".into(), colours: ColourSet::unit(), place: None });
        self.enablings.insert(slot, enabling);
        slot
    }

    pub fn meaning(&self, slot: usize) -> SlotMeaning {
        let variable = &self.variables[slot];
        match (self.enablings.get(&slot), variable.place) {
            (Some(enabling), _) => SlotMeaning::Enabling(enabling.clone()),
            (None, Some(place)) => SlotMeaning::Place(place),
            (None, None) => SlotMeaning::Variable(variable.name.clone()),
        }
    }
}

/// Gives each `var` a slot when the transition's code first uses it. Cheap to make.
pub(crate) struct Scope<'a> {
    environment: &'a Environment,
    slots: Slots<'a>,
}

pub(super) fn parsed<T>(result: Parsed<T>) -> Compiled<T> {
    result.map_err(|error| vec![*error])
}

impl<'s> Scope<'s> {
    pub fn new(environment: &'s Environment) -> Self {
        Self { environment, slots: Slots::default() }
    }

    /// Lets the names of places stand for their multisets, ahead of declared names.
    pub fn with_places(mut self, places: Places<'s>) -> Self {
        self.slots.places = Some(places);
        self
    }

    /// Allows `dead`, `enabled T` and `enabled T {x = e}`, unless the model has taken those names.
    pub fn with_transitions(mut self, transitions: Transitions<'s>) -> Self {
        self.slots.transitions = Some(transitions);
        self
    }

    /// The slots so far.
    pub fn variables(&self) -> &[Variable] {
        &self.slots.variables
    }

    /// The slot of a declared `var`, made if need be. Use it to fix the order of slots.
    pub fn slot(&mut self, name: &str) -> Option<usize> {
        Some(self.slots.variable(name, self.environment.find_variable(name)?))
    }

    pub(super) fn parser<'a>(&self, arena: &'a Bump, text: &'a Span) -> Parser<'a> {
        Parser::new(arena, text, self.environment.fixities.clone())
    }

    pub(super) fn checker<'a>(&'a mut self, arena: &'a Bump, text: &Span) -> Checker<'a, 's> {
        let mut checker = Checker::new(arena, text.clone(), self.environment);
        checker.slots = Some(&mut self.slots);
        checker
    }

    /// Compiles and evaluates an untimed initial marking, where a blank is no tokens.
    pub fn marking(&mut self, text: &Span, colours: &ColourSet) -> Compiled<Bag> {
        if self.parser(&Bump::new(), text).is_blank() {
            return Ok(Bag::new());
        }
        let inscription: Inscription = self.inscription(text, colours)?;
        if let Some(slot) = inscription.variables().first() {
            let message = format!(
                "an initial marking cannot use the variable `{}`",
                self.variables()[*slot].name
            );
            return Err(vec![Diagnostic::error(message).at(text.clone())]);
        }
        inscription.produce(&[], &mut Context::new()).map_err(|error| vec![error])
    }

    /// `[a, b]`, the same without brackets, a list-valued expression or a blank.
    pub fn guard(&mut self, text: &Span) -> Compiled<Guard> {
        let arena = Bump::new();
        let mut parser = self.parser(&arena, text);
        let written = if parser.is_blank() { &[] } else { parsed(parser.conditions())? };
        let mut checker = self.checker(&arena, text);
        let mut conditions = Vec::new();
        let mut pending: Vec<&ExprNode<'_>> = written.iter().rev().collect();
        while let Some(node) = pending.pop() {
            if let Form::List(parts) | Form::And(parts) = node.form {
                pending.extend(parts.iter().rev());
                continue;
            }
            if let Form::Apply([ExprNode { form: Form::Name("::"), .. }, pair]) = node.form
                && let Form::Tuple([head, tail]) = pair.form
            {
                pending.extend([tail, head]);
                continue;
            }
            let (term, ty) = checker.infer(node);
            let list = checker.unifier.shallow(&ty).known().is_some_and(|k| k.arguments.len() == 1);
            checker.expect(node.at, &if list { Type::bool().list() } else { Type::bool() }, &ty);
            conditions.push((term, checker.span_of(node.at), checker.named_constants()));
            checker.mentions.clear();
        }
        checker.finish()?;
        let conjuncts = conditions.iter().map(|(term, span, named_constants)| {
            let sides = term.operands("=").into_iter().flat_map(|[a, b]| [(a, b), (b, a)]);
            let equations = sides.filter_map(|(pattern, value)| {
                let pattern = checker.read_backwards(pattern);
                let binds = !pattern.variables().is_empty();
                binds.then(|| Equation { pattern, value: checker.expr(value, span, Type::unit()) })
            });
            Conjunct {
                equations: equations.collect(),
                condition: Expr::new(
                    checker.program(term),
                    span.clone(),
                    Type::bool(),
                    named_constants.clone(),
                ),
            }
        });
        Ok(Guard::new(text.clone(), conjuncts.collect()))
    }

    /// An expression of the expected type, or of any.
    pub fn expr(&mut self, text: &Span, expected: Option<&Type>) -> Compiled<Expr> {
        let arena = Bump::new();
        let node = parsed(self.parser(&arena, text).whole_expression())?;
        let mut checker = self.checker(&arena, text);
        let ty = expected
            .map(|ty| checker.unifier.instantiate(ty))
            .unwrap_or_else(|| checker.unifier.fresh());
        let term = checker.check(&node, &ty);
        checker.finish()?;
        let ty = checker.unifier.generalise(&ty, 0);
        checker.finish().map(|()| checker.expr(&term, text, ty))
    }

    /// An integer or a real, with or without a leading `@+`, or an interval `@[a, b]`: see [`Expr::eval_time`].
    pub fn delay(&mut self, text: &Span) -> Compiled<Expr> {
        let arena = Bump::new();
        let mut parser = self.parser(&arena, text);
        parser.start_delay();
        let node = match parser.part(&parser.lexemes[parser.position..]).is_blank() {
            true => None,
            false => Some(parsed(parser.whole_expression())?),
        };
        let mut checker = self.checker(&arena, text);
        let ty = checker.unifier.fresh_in(Class::Number);
        let term = node.map_or(Term::Constant(Value::Int(0)), |node| checker.check(&node, &ty));
        checker.finish()?;
        Ok(checker.expr(&Term::Delay(Box::new(term)), text, checker.unifier.shallow(&ty)))
    }

    /// A whole code segment, `input (x); output (y); action e`. `None` if it has no action.
    pub fn action(&mut self, text: &Span) -> Compiled<Option<Action>> {
        let arena = Bump::new();
        let segment = parsed(self.parser(&arena, text).segment())?;
        let Some(body) = segment.action else { return Ok(None) };
        let mut checker = self.checker(&arena, text);
        let mut variable = |name: &Name<'_>| {
            let (term, ty) = checker.name(Name { text: arena.alloc_str(name.text), at: name.at });
            let Term::Slot(slot) = term else {
                checker.error(name.at, format!("`{}` is not a `var`", name.text));
                return (0, ty);
            };
            (slot, ty)
        };
        let inputs: Vec<usize> = segment.inputs.iter().map(|name| variable(name).0).collect();
        let (outputs, types): (Vec<_>, Vec<_>) = segment.outputs.iter().map(variable).unzip();
        let term = match &types[..] {
            [] => checker.infer(&body).0,
            [only] => checker.check(&body, only),
            _ => checker.check(&body, &Type::tuple(types)),
        };
        checker.finish()?;
        let body = checker.expr(&term, text, Type::unit());
        drop(checker);
        let colours = outputs.iter().map(|slot| self.variables()[*slot].colours.clone()).collect();
        Ok(Some(Action::new(body, inputs, outputs, colours)))
    }
}

impl Checker<'_, '_> {
    pub(super) fn program(&self, term: &Term) -> Program {
        Program::new(term, &self.unifier, Some(&self.span.source))
    }

    pub(super) fn expr(&self, term: &Term, span: &Span, ty: Type) -> Expr {
        Expr::new(self.program(term), span.clone(), ty, self.named_constants())
    }

    /// The value of a term that depends on nothing, if it is quickly found.
    pub(super) fn fold(&self, term: &Term) -> Option<Value> {
        term.folded().or_else(|| {
            let program = self.program(term);
            let mut context = Context { fuel: 10_000, ..Context::default() };
            let closed = program.variables.is_empty() && program.effects.is_pure();
            let mut machine = Machine::new(&mut context, &[], Purpose::Folding);
            closed.then(|| program.run(&mut machine).ok())?.filter(|_| machine.undecided.is_none())
        })
    }

    /// The pattern that finds a term's variables from its value: `(x, n + 1)` gives `(x, _)`.
    pub(super) fn read_backwards(&self, term: &Term) -> Pattern {
        self.pattern_of(term, &mut hashbrown::HashSet::new())
    }

    fn pattern_of(&self, term: &Term, seen: &mut hashbrown::HashSet<usize>) -> Pattern {
        let mut all =
            |parts: &[Term]| parts.iter().map(|part| self.pattern_of(part, seen)).collect();
        let pattern = match term {
            Term::Tuple(parts) => Pattern::Tuple(all(parts)),
            Term::List(items) => {
                Pattern::List(all(items), Box::new(Pattern::Constant(Value::list([]))))
            }
            Term::Slot(slot) if !seen.insert(*slot) => Pattern::Again(*slot),
            Term::Slot(slot) => {
                let colours = self.slots.as_ref().map(|slots| &slots.variables[*slot].colours);
                Pattern::Variable(*slot, colours.filter(|colours| colours.is_restricted()).cloned())
            }
            Term::Construct(constructor, argument) => match (constructor, &**argument) {
                (Constructor::Index, _) => {
                    Pattern::Index(Box::new(self.pattern_of(argument, seen)))
                }
                (Constructor::Union(tag), _) => {
                    Pattern::Union(*tag, Box::new(self.pattern_of(argument, seen)))
                }
                (Constructor::Cons, Term::Tuple(pair)) => {
                    let head = Box::new([self.pattern_of(&pair[0], seen)]);
                    Pattern::List(head, Box::new(self.pattern_of(&pair[1], seen)))
                }
                _ => Pattern::Any,
            },
            _ => return self.fold(term).map_or(Pattern::Any, Pattern::Constant),
        };
        pattern.simplified()
    }
}
