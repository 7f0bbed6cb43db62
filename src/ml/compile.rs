//! Turns terms into trees of closures.
//!
//! Local variables become offsets in a frame. A function copies what it uses of its surroundings
//! when it is made.

use std::sync::Arc;

use hashbrown::HashMap;

use super::calls::DeclaredCall;
use super::code::{binary, call, list, raise, repetition, select, sum, tuple};
use super::infer::Unifier;
use super::library::Exception;
use super::machine::{Body, CELL, Cause, Code, Frame, Machine, Run, ill_typed};
use super::object::{Closure, Object, Opaque, Primitive};
use super::syntax::At;
use super::term::{Constructor, Local, Match, Rules, Step, Term};
use super::{Effect, Effects, Type, Value};
use crate::diagnostic::{Source, Span};

/// The code of a whole expression, and what is known of it.
pub(super) struct Program {
    code: Code,
    frame_size: usize,
    /// The slots that it reads, in ascending order.
    pub variables: Vec<usize>,
    /// The slots that it may read outside delays.
    pub untimed_variables: Vec<usize>,
    pub effects: Effects,
}

impl Program {
    /// Failures point into `source`, or at the caller if there is none.
    pub fn new(term: &Term, unifier: &Unifier, source: Option<&Arc<Source>>) -> Self {
        let levels = vec![Level::default()];
        let variables = Vec::new();
        let effects = Effects::default();
        let mut compiler = Compiler {
            unifier,
            source,
            levels,
            variables,
            untimed_variables: Vec::new(),
            effects,
            in_delay: false,
            terms: 0,
        };
        let code = compiler.code(term, false);
        let Compiler { levels, mut variables, untimed_variables, effects, .. } = compiler;
        variables.sort_unstable();
        variables.dedup();
        Self { code, frame_size: levels[0].frame_size, variables, untimed_variables, effects }
    }

    #[inline]
    pub fn run(&self, machine: &mut Machine<'_>) -> Run<Value> {
        if machine.stack.len() < self.frame_size {
            machine.stack.resize_with(self.frame_size, Value::default);
        }
        self.code.run(machine, Frame { base: 0, function: None })
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Name {
    Local(Local),
    Slot(usize),
}

#[derive(Clone, Copy)]
enum Home {
    Frame(usize),
    Captured(usize),
    /// A function of the running closure.
    Member(u32),
}

/// A group of functions being compiled, or the expression around them all.
#[derive(Default)]
struct Level {
    homes: HashMap<Name, Home>,
    captured: Vec<Name>,
    /// The first offset that no variable in scope has.
    next: usize,
    frame_size: usize,
}

struct Compiler<'a> {
    unifier: &'a Unifier,
    source: Option<&'a Arc<Source>>,
    levels: Vec<Level>,
    variables: Vec<usize>,
    untimed_variables: Vec<usize>,
    effects: Effects,
    in_delay: bool,
    /// How many terms are compiled so far, which measures the work of running them.
    terms: u64,
}

impl Compiler<'_> {
    fn site(&self, at: At) -> Option<Span> {
        self.source.map(|source| source.span(at.range()))
    }

    fn level(&mut self) -> &mut Level {
        let innermost = self.levels.len() - 1;
        &mut self.levels[innermost]
    }

    fn allocate(&mut self, local: Local) -> usize {
        let level = self.level();
        // The alternatives of a pattern share their variables.
        if let Some(Home::Frame(offset)) = level.homes.get(&Name::Local(local)) {
            return *offset;
        }
        level.homes.insert(Name::Local(local), Home::Frame(level.next));
        level.next += 1;
        level.frame_size = level.frame_size.max(level.next);
        level.next - 1
    }

    fn load(&mut self, name: Name) -> Code {
        if let (Name::Slot(slot), 1) = (name, self.levels.len()) {
            self.variables.push(slot);
            self.untimed_variables.extend((!self.in_delay).then_some(slot));
            return Code::Slot(slot);
        }
        let Level { homes, captured, .. } = self.level();
        let home = *homes.entry(name).or_insert_with(|| {
            captured.push(name);
            Home::Captured(captured.len() - 1)
        });
        match home {
            Home::Frame(offset) => Code::Local(offset),
            Home::Captured(position) => Code::Captured(position),
            Home::Member(member) => Code::new(move |_, frame| match frame.function {
                Some(function) => Ok(Value::Opaque(Opaque { member, ..function.clone() })),
                None => ill_typed(),
            }),
        }
    }

    fn all(&mut self, terms: &[Term]) -> Vec<Code> {
        terms.iter().map(|term| self.code(term, false)).collect()
    }

    /// `tail` says that the term's value is the running function's result, so a call may reuse the frame.
    fn code(&mut self, term: &Term, tail: bool) -> Code {
        self.terms += 1;
        if let Some(value) = term.folded() {
            return Code::Constant(value);
        }
        match term {
            Term::Constant(value) => Code::Constant(value.clone()),
            Term::Local(local) => self.load(Name::Local(*local)),
            Term::Slot(slot) => self.load(Name::Slot(*slot)),
            Term::Unavailable(reason) => {
                let reason = reason.clone();
                Code::new(move |_, _| Cause::Unavailable(reason.clone()).fail())
            }
            Term::Effectful(effects, inner) => {
                for effect in effects.iter() {
                    self.effects.add(Effect {
                        in_delay: effect.in_delay | self.in_delay,
                        ..effect.clone()
                    });
                }
                self.code(inner, tail)
            }
            Term::Delay(time) => self.delay(time),
            Term::Tuple(parts) => tuple(self.all(parts)),
            Term::List(items) => list(self.all(items)),
            Term::Sum(operands) => sum(self.all(operands)),
            Term::Construct(constructor, argument) => self.construct(constructor, argument),
            Term::Select(record, label, inner) => {
                select(self.code(inner, false), self.field(record, label))
            }
            Term::Apply(parts, at) => self.application(parts, *at, tail),
            Term::And(parts) => self.junction(parts, Some(false), tail),
            Term::Or(parts) => self.junction(parts, Some(true), tail),
            Term::Sequence(parts) => self.junction(parts, None, tail),
            Term::If(parts) => self.choice(parts, tail),
            Term::While(parts) => {
                let before = self.terms;
                let [condition, body] = parts.each_ref().map(|part| self.code(part, false));
                repetition(condition, body, self.cost_since(before))
            }
            Term::Case(subject, rules) => self.case(subject, rules, tail),
            Term::Handle(body, rules) => self.handle(body, rules, tail),
            Term::Lambda(rules) => self.closure(&[(None, rules)]),
            Term::Let(steps, body) => self.let_in(steps, body, tail),
            Term::Raise(exception, at) => raise(self.code(exception, false), self.site(*at)),
        }
    }

    /// The fuel for one pass through what was compiled since `terms` was `before`.
    fn cost_since(&self, before: u64) -> u64 {
        4 + (self.terms - before) / 4
    }

    fn field(&self, record: &Type, label: &str) -> usize {
        self.unifier.shallow(record).known().and_then(|known| known.field(label)).unwrap_or(0)
    }

    fn delay(&mut self, time: &Term) -> Code {
        let outer = std::mem::replace(&mut self.in_delay, true);
        let time = self.code(time, false);
        self.in_delay = outer;
        Code::new(
            move |machine, frame| {
                if machine.skips_delays() { Ok(Value::Int(0)) } else { time.run(machine, frame) }
            },
        )
    }

    fn construct(&mut self, constructor: &Constructor, argument: &Term) -> Code {
        if let (Constructor::Cons, Term::Tuple(pair)) = (constructor, argument) {
            let (head, tail) = (self.code(&pair[0], false), self.code(&pair[1], false));
            return Code::new(move |machine, frame| {
                machine.spend(CELL)?;
                match (head.run(machine, frame)?, tail.run(machine, frame)?) {
                    (head, Value::List(tail)) => Ok(Value::List(tail.prepend(head, 1))),
                    (_, tail) => tail.wrong_form(),
                }
            });
        }
        let constructor = constructor.clone();
        let argument = self.code(argument, false);
        Code::new(move |machine, frame| {
            let argument = argument.run(machine, frame)?;
            machine.construct(&constructor, argument)
        })
    }

    /// Runs parts in order until one gives `decisive`: `false` for `andalso`, `true` for `orelse`,
    /// and none for `;`.
    fn junction(&mut self, parts: &[Term], decisive: Option<bool>, tail: bool) -> Code {
        let (first, last) = parts.split_at(parts.len() - 1);
        let first = self.all(first);
        let last = self.code(&last[0], tail);
        Code::new(move |machine, frame| {
            for part in &first {
                match decisive {
                    Some(truth) if part.holds(machine, frame)? == truth => {
                        return Ok(Value::Bool(truth));
                    }
                    Some(_) => {}
                    None => part.run(machine, frame)?.discard(),
                }
            }
            last.run(machine, frame)
        })
    }

    fn choice(&mut self, [condition, yes, no]: &[Term; 3], tail: bool) -> Code {
        let condition = self.code(condition, false);
        let (yes, no) = (self.code(yes, tail), self.code(no, tail));
        Code::new(move |machine, frame| {
            if condition.holds(machine, frame)? { &yes } else { &no }.run(machine, frame)
        })
    }

    fn application(&mut self, [function, argument]: &[Term; 2], at: At, tail: bool) -> Code {
        let mut function = function;
        let mut arguments = vec![argument];
        let site = self.site(at);
        while let Term::Apply(parts, _) = function {
            function = &parts[0];
            arguments.push(&parts[1]);
        }
        arguments.reverse();
        if let Term::Constant(Value::Opaque(declared)) = function
            && declared.body().is_some_and(|it| it.site.is_some() && it.arity == arguments.len())
        {
            let (parts, is_tuple) = match &arguments[..] {
                [Term::Tuple(parts)] if parts.len() > 1 => (self.all(parts), true),
                _ => (arguments.iter().map(|it| self.code(it, false)).collect(), false),
            };
            let call = DeclaredCall::new(declared.clone(), parts, is_tuple);
            return Code::new(move |machine, frame| {
                let result = call.run(machine, frame);
                result.inspect(|value| value.locate(&site)).map_err(|f| f.or_at(&site))
            });
        }
        let primitive = match function {
            Term::Constant(Value::Opaque(function)) => function.primitive(),
            _ => None,
        };
        match (primitive, &arguments[..]) {
            (Some((name, Primitive::Pair(run))), [Term::Tuple(pair)]) => {
                binary(name, run, self.code(&pair[0], false), self.code(&pair[1], false), site)
            }
            (Some((name, Primitive::Curried(run))), [a, b]) => {
                binary(name, run, self.code(a, false), self.code(b, false), site)
            }
            (Some((_, Primitive::Unary(run))), [only]) => {
                let only = self.code(only, false);
                Code::new(move |machine, frame| {
                    only.with(machine, frame, |machine, only| {
                        machine.primitive(&[only], |m| run(m, only)).map_err(|it| it.or_at(&site))
                    })
                })
            }
            _ => {
                // The library's own code has no position, so a failure in it needs this one.
                let foreign = |body: &Body| body.site.is_none() && site.is_some();
                let library = matches!(function, Term::Constant(Value::Opaque(f)) if f.body().is_some_and(foreign));
                let function = self.code(function, false);
                let arguments: Vec<Code> = arguments.iter().map(|a| self.code(a, false)).collect();
                let tail = tail && !library;
                Code::new(move |machine, frame| {
                    let result = call(machine, frame, &function, &arguments, tail);
                    result.inspect(|value| value.locate(&site)).map_err(|f| f.or_at(&site))
                })
            }
        }
    }

    /// Gives each variable of a pattern its offset.
    fn pattern(&mut self, pattern: &Match) -> Match {
        let mut all = |parts: &[Match]| parts.iter().map(|part| self.pattern(part)).collect();
        match pattern {
            Match::Any => Match::Any,
            Match::Constant(value) => Match::Constant(value.clone()),
            Match::Tuple(parts) => Match::Tuple(all(parts)),
            Match::List(items) => Match::List(all(items)),
            Match::Vector(items) => Match::Vector(all(items)),
            Match::Either(alternatives) => Match::Either(all(alternatives)),
            Match::Bind(local) => Match::Bind(self.allocate(*local) as Local),
            Match::Both(both) => {
                Match::Both(Box::new(both.each_ref().map(|part| self.pattern(part))))
            }
            Match::Construct(constructor, part) => {
                Match::Construct(constructor.clone(), Box::new(self.pattern(part)))
            }
            Match::Fields(record, fields) => {
                let mut parts = Vec::new();
                for (label, part) in fields {
                    let position = self.field(record, label);
                    parts.resize_with(parts.len().max(position + 1), || Match::Any);
                    parts[position] = self.pattern(part);
                }
                Match::Tuple(parts)
            }
        }
    }

    fn rules(&mut self, rules: &Rules, tail: bool) -> Vec<(Match, Code)> {
        let rules = rules.rules.iter().map(|(patterns, body)| {
            let next = self.level().next;
            let rule = (self.pattern(&patterns[0]), self.code(body, tail));
            self.level().next = next;
            rule
        });
        rules.collect()
    }

    fn case(&mut self, subject: &Term, rules: &Rules, tail: bool) -> Code {
        let subject = self.code(subject, false);
        let site = self.site(rules.at);
        let rules = self.rules(rules, tail);
        Code::new(move |machine, frame| {
            let subject = subject.run(machine, frame)?;
            match rules.iter().find(|rule| machine.bind(&rule.0, &subject, frame.base)) {
                Some((_, body)) => body.run(machine, frame),
                None => Exception::Match.raise().map_err(|failure| failure.or_at(&site)),
            }
        })
    }

    fn handle(&mut self, body: &Term, rules: &Rules, tail: bool) -> Code {
        let body = self.code(body, false);
        let rules = self.rules(rules, tail);
        Code::new(move |machine, frame| {
            let height = machine.stack.len();
            body.run(machine, frame).or_else(|failure| {
                let Cause::Exception(exception) = &failure.cause else { return Err(failure) };
                machine.stack.truncate(height);
                match rules.iter().find(|rule| machine.bind(&rule.0, exception, frame.base)) {
                    Some((_, handler)) => handler.run(machine, frame),
                    None => Err(failure),
                }
            })
        })
    }

    fn let_in(&mut self, steps: &[Step], body: &Term, tail: bool) -> Code {
        let next = self.level().next;
        let mut bindings = Vec::new();
        for step in steps {
            match step {
                Step::Val(pattern, value, at) => {
                    let value = self.code(value, false);
                    bindings.push((value, self.pattern(pattern), self.site(*at)));
                }
                Step::Functions(functions) => {
                    let group: Vec<_> = functions.iter().map(|f| (Some(f.0), &f.1)).collect();
                    let closure = self.closure(&group);
                    let first = self.allocate(functions[0].0);
                    bindings.push((closure, Match::Bind(first as Local), None));
                    for (member, (local, _)) in (0..).zip(functions).skip(1) {
                        let code = Code::new(move |machine, frame| {
                            match &machine.stack[frame.base + first] {
                                Value::Opaque(first) => {
                                    Ok(Value::Opaque(Opaque { member, ..first.clone() }))
                                }
                                _ => ill_typed(),
                            }
                        });
                        bindings.push((code, Match::Bind(self.allocate(*local) as Local), None));
                    }
                }
            }
        }
        let body = self.code(body, tail);
        self.level().next = next;
        Code::new(move |machine, frame| {
            for (value, pattern, site) in &bindings {
                let value = value.run(machine, frame)?;
                if !machine.bind(pattern, &value, frame.base) {
                    return Exception::Bind.raise().map_err(|failure| failure.or_at(site));
                }
            }
            body.run(machine, frame)
        })
    }

    /// The code that makes a group of functions. Its value is the first of them.
    fn closure(&mut self, group: &[(Option<Local>, &Rules)]) -> Code {
        let members =
            (0..).zip(group).filter_map(|(i, f)| Some((Name::Local(f.0?), Home::Member(i))));
        self.levels.push(Level { homes: members.collect(), ..Level::default() });
        let bodies: Arc<[Body]> = group.iter().map(|(_, rules)| self.body(rules)).collect();
        let captured = self.levels.pop().unwrap_or_default().captured;
        if captured.is_empty() {
            return Code::Constant(Object::Closure(Closure { bodies, captured: [].into() }).into());
        }
        let captured: Vec<Code> = captured.into_iter().map(|name| self.load(name)).collect();
        Code::new(move |machine, frame| {
            machine.spend(CELL + 3 * captured.len() as u64)?;
            let captured =
                captured.iter().map(|code| code.run(machine, frame)).collect::<Run<_>>()?;
            Ok(Object::Closure(Closure { bodies: bodies.clone(), captured }).into())
        })
    }

    fn body(&mut self, rules: &Rules) -> Body {
        let arity = rules.rules[0].0.len();
        let before = self.terms;
        self.level().frame_size = arity;
        let clauses = rules.rules.iter().map(|(patterns, body)| {
            self.level().next = arity;
            let patterns = patterns.iter().enumerate().map(|(offset, pattern)| {
                let Match::Bind(local) = pattern else { return self.pattern(pattern) };
                // A plain variable needs no copy: its offset is that of the argument.
                self.level().homes.insert(Name::Local(*local), Home::Frame(offset));
                Match::Any
            });
            (patterns.collect(), self.code(body, true))
        });
        let clauses = clauses.collect();
        Body {
            arity,
            cost: self.cost_since(before),
            frame_size: self.level().frame_size,
            clauses,
            site: self.site(rules.at),
        }
    }
}
