//! The order in which a transition's variables get their values.

use crate::diagnostic::Diagnostic;
use crate::ml::{Conjunct, Equation, Expr, Pattern, Summand, Value};
use crate::net::{ArcKind, Label, Net, PlaceId, Transition};

/// The most assignments that may be tried in a row for variables that nothing binds.
const MAX_RANGE: u128 = 1 << 26;

/// A pattern that binds no new variable only rules out assignments. At most so many are joined.
const MAX_FILTERS: usize = 8;

/// A pattern on an input arc that takes part in the join.
#[derive(Clone, Debug)]
pub(crate) struct Atom {
    pub place: PlaceId,
    pub pattern: Pattern,
    variables: Vec<usize>,
}

/// What a transition's inputs and guard offer for binding its variables.
#[derive(Debug)]
pub(super) struct Sources {
    pub atoms: Vec<Atom>,
    /// The other summands of the input arcs, if they have no effects. Each is evaluated once its
    /// variables are bound, to give up early where the place lacks its tokens.
    needs: Vec<(PlaceId, Summand)>,
}

impl Sources {
    pub fn of(net: &Net, transition: &Transition) -> Self {
        let mut parts = Vec::new();
        for arc in transition.arcs.iter().filter(|arc| arc.kind == ArcKind::Input) {
            if let Label::Term(term) = &arc.label {
                let pure = term.effects().iter().all(|effect| effect.in_delay);
                parts.extend(term.summands().iter().map(|part| (arc.place, part, pure)));
            }
        }
        let exact = |part: &Summand| part.pattern().is_some_and(|(_, pattern)| pattern.is_exact());
        parts.sort_by_key(|(_, part, _)| !exact(part));
        let mut sources = Self { atoms: Vec::new(), needs: Vec::new() };
        let (mut covered, mut filters) = (vec![false; transition.variables.len()], 0);
        for (place, part, pure) in parts {
            if let Some((_, pattern)) = part.pattern() {
                let variables = pattern.variables();
                let binds = variables.iter().any(|&slot| !covered[slot]);
                if binds || (exact(part) && !variables.is_empty() && filters < MAX_FILTERS) {
                    filters += usize::from(!binds);
                    variables.iter().for_each(|&slot| covered[slot] = true);
                    // The tokens of a place need no check against its own colour set.
                    let pattern = match pattern {
                        Pattern::Variable(slot, Some(set)) if *set == net.place(place).colours => {
                            Pattern::Variable(*slot, None)
                        }
                        _ => pattern.clone(),
                    };
                    sources.atoms.push(Atom { place, pattern, variables });
                    if exact(part) {
                        continue;
                    }
                }
            }
            sources.needs.extend(pure.then(|| (place, part.clone())));
        }
        sources
    }
}

/// A part of a token that is known before the token is chosen.
#[derive(Clone, Debug)]
pub(crate) struct Key {
    /// Positions in nested tuples.
    pub path: Vec<usize>,
    source: KeySource,
}

#[derive(Clone, Debug)]
enum KeySource {
    Slot(usize),
    Constant(Value),
}

impl Key {
    pub fn wanted<'a>(&'a self, slots: &'a [Value]) -> &'a Value {
        match &self.source {
            KeySource::Slot(slot) => &slots[*slot],
            KeySource::Constant(value) => value,
        }
    }
}

/// The part of `token` at the end of a [`Key::path`].
pub(crate) fn part_at<'a>(token: &'a Value, path: &[usize]) -> &'a Value {
    path.iter().fold(token, |value, &at| match value {
        Value::Tuple(items) => &items[at],
        other => other,
    })
}

/// Matches an atom against the tokens of its place.
#[derive(Clone, Debug)]
pub(crate) struct Join {
    pub atom: usize,
    pub place: PlaceId,
    pub keys: Vec<Key>,
    /// How many keys are a token's first parts. In `(x, y, z)` with `x` and `z` bound it is 1: `x`
    /// selects a range of the sorted tokens, and `z` does not.
    pub leading: usize,
}

impl Join {
    fn new(number: usize, atom: &Atom, bound: &[bool]) -> Self {
        let mut join = Self { atom: number, place: atom.place, keys: Vec::new(), leading: 0 };
        join.add_keys(&atom.pattern, &mut Vec::new(), bound, &mut true);
        join
    }

    fn add_keys(&mut self, part: &Pattern, path: &mut Vec<usize>, bound: &[bool], lead: &mut bool) {
        let source = match part {
            Pattern::Constant(value) => KeySource::Constant(value.clone()),
            Pattern::Variable(slot, _) | Pattern::Again(slot) if bound[*slot] => {
                KeySource::Slot(*slot)
            }
            Pattern::Tuple(parts) => {
                for (at, part) in parts.iter().enumerate() {
                    path.push(at);
                    self.add_keys(part, path, bound, lead);
                    path.pop();
                }
                return;
            }
            _ => return *lead = false,
        };
        self.keys.push(Key { path: path.clone(), source });
        self.leading += usize::from(*lead);
    }
}

#[derive(Clone, Debug)]
pub(super) enum Move {
    Join(Join),
    Test(Expr),
    Solve(Equation),
    /// Tries every value of a variable's colour set.
    Range(usize),
    /// Gives up if the place lacks these tokens.
    Need(PlaceId, Summand),
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub what: Move,
    /// The slots that it is the first to fill.
    pub binds: Vec<usize>,
}

/// When the conjuncts of the guard are evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Guards {
    /// As soon as their variables are bound. One may then raise an exception for an assignment
    /// that a later input would have ruled out.
    Early,
    /// After the inputs, and in the order written.
    Late,
}

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    pub(super) steps: Vec<Step>,
}

impl Plan {
    pub fn joins(&self) -> impl Iterator<Item = &Join> {
        self.steps.iter().filter_map(|step| match &step.what {
            Move::Join(join) => Some(join),
            _ => None,
        })
    }
}

pub(super) struct Planner<'a> {
    net: &'a Net,
    transition: &'a Transition,
    sources: &'a Sources,
    bound: Vec<bool>,
    conjuncts: Vec<&'a Conjunct>,
    needs: Vec<&'a (PlaceId, Summand)>,
    steps: Vec<Step>,
}

impl<'a> Planner<'a> {
    pub fn new(net: &'a Net, transition: &'a Transition, sources: &'a Sources) -> Self {
        Self {
            net,
            transition,
            sources,
            bound: vec![false; transition.variables.len()],
            conjuncts: transition.guard.iter().flat_map(|guard| guard.conjuncts()).collect(),
            needs: sources.needs.iter().collect(),
            steps: Vec::new(),
        }
    }

    /// A plan whose join starts at the atom `first`.
    pub fn plan(mut self, first: usize, guards: Guards) -> Result<Plan, Diagnostic> {
        let atoms = &self.sources.atoms;
        let mut left: Vec<_> = (0..atoms.len()).collect();
        let mut next = (first < left.len()).then_some(first);
        while let Some(number) = next.map(|at| left.remove(at)) {
            let join = Join::new(number, &atoms[number], &self.bound);
            self.push(Move::Join(join), &atoms[number].variables);
            if guards == Guards::Early {
                self.add_conjuncts();
            }
            // Pure filters come first, then atoms that share a variable with those before.
            next = (0..left.len()).min_by_key(|&at| {
                let variables = &atoms[left[at]].variables;
                (!self.knows(variables), !variables.iter().any(|&slot| self.bound[slot]))
            });
        }
        if guards == Guards::Late && !self.conjuncts.is_empty() {
            self.add_needs();
        }
        self.add_conjuncts();
        self.add_ranges()?;
        Ok(Plan { steps: self.steps })
    }

    fn knows(&self, variables: &[usize]) -> bool {
        variables.iter().all(|&slot| self.bound[slot])
    }

    fn push(&mut self, what: Move, variables: &[usize]) {
        let new = variables.iter().filter(|&&slot| !std::mem::replace(&mut self.bound[slot], true));
        self.steps.push(Step { what, binds: new.copied().collect() });
    }

    fn add_needs(&mut self) {
        let (ready, later) = self.needs.iter().partition(|need| self.knows(need.1.variables()));
        self.needs = later;
        let ready: Vec<&(PlaceId, Summand)> = ready;
        ready
            .into_iter()
            .for_each(|(place, part)| self.push(Move::Need(*place, part.clone()), &[]));
    }

    /// Adds every conjunct that can be tested or solved, the first written first.
    fn add_conjuncts(&mut self) {
        let mut at = 0;
        while let Some(&conjunct) = self.conjuncts.get(at) {
            let solves = |equation: &&Equation| {
                self.knows(equation.value.variables()) && !self.knows(&equation.pattern.variables())
            };
            if self.knows(conjunct.condition.variables()) {
                self.push(Move::Test(conjunct.condition.clone()), &[]);
                self.conjuncts.remove(at);
            } else if let Some(equation) = conjunct.equations.iter().find(solves) {
                self.push(Move::Solve(equation.clone()), &equation.pattern.variables());
                if equation.pattern.is_exact() {
                    self.conjuncts.remove(at);
                }
                at = 0;
            } else {
                at += 1;
            }
        }
    }

    fn add_ranges(&mut self) -> Result<(), Diagnostic> {
        let variables = &self.transition.variables;
        let outputs = self.transition.action.as_ref().map_or(&[][..], |action| action.outputs());
        if let Some(&slot) = outputs.iter().find(|&&slot| self.is_read_early(slot)) {
            return Err(
                self.error(slot, "is an output of the code segment, but is needed before it")
            );
        }
        let mut in_a_row = 1_u128;
        loop {
            let free = (0..variables.len()).filter(|s| !self.bound[*s] && !outputs.contains(s));
            // A variable that an equation can solve, or that the guard does not test, comes last.
            let slot = free.min_by_key(|slot| {
                let mut equations = self.conjuncts.iter().flat_map(|each| &each.equations);
                let solvable = equations.any(|each| each.pattern.variables().contains(slot));
                let tested = self.conjuncts.iter().any(|c| c.condition.variables().contains(slot));
                (self.range(*slot).is_none(), solvable, !tested, self.range(*slot))
            });
            let Some(slot) = slot else { return Ok(()) };
            let Some(size) = self.range(slot) else {
                let colours = variables[slot].colours.name();
                if self.transition.made_up().contains(&slot) {
                    return Err(self
                        .error(slot, "gets its value from the implementation's answer")
                        .note(format!(
                            "{colours} has too many values for a graph; `test` and `run` need none"
                        )));
                }
                return Err(self.error(slot, "cannot be bound").note(format!(
                    "no pattern on an input arc and no equation in the guard gives it a value, \
                     and {colours} has too many values to try each"
                )));
            };
            in_a_row = in_a_row.saturating_mul(size);
            if in_a_row > MAX_RANGE {
                return Err(self.error(slot, "has too many values to list").note(format!(
                    "{in_a_row} assignments would have to be tried, and the limit is {MAX_RANGE}"
                )));
            }
            self.add_needs();
            self.push(Move::Range(slot), &[slot]);
            let before = self.steps.len();
            self.add_conjuncts();
            if self.steps.len() > before || self.needs.iter().any(|n| self.knows(n.1.variables())) {
                in_a_row = 1;
            }
        }
    }

    /// How many values the variable takes when nothing binds it, if that is allowed.
    fn range(&self, slot: usize) -> Option<u128> {
        let colours = &self.transition.variables[slot].colours;
        colours.size().filter(|_| self.net.ranges_freely || colours.is_small())
    }

    /// Whether enabling, or the code segment itself, depends on the variable.
    fn is_read_early(&self, slot: usize) -> bool {
        let transition = self.transition;
        let arcs = transition.arcs.iter().filter_map(|arc| match (arc.kind, &arc.label) {
            (ArcKind::Input | ArcKind::Inhibitor, Label::Term(term)) => Some(term.variables()),
            _ => None,
        });
        (arcs.chain(transition.guard.iter().map(|guard| guard.variables())))
            .chain(transition.action.iter().map(|action| action.variables()))
            .any(|variables| variables.contains(&slot))
    }

    /// An error about a variable, at the first guard, arc, action or delay that uses it.
    fn error(&self, slot: usize, fault: &str) -> Diagnostic {
        let transition = self.transition;
        let name = &transition.name;
        let variable = &transition.variables[slot].name;
        let error = Diagnostic::error(format!("variable {variable} of transition {name} {fault}"));
        let arcs = transition.arcs.iter().filter_map(|arc| match &arc.label {
            Label::Term(term) => Some((term.variables(), term.span())),
            Label::Weight(_) => None,
        });
        let results = transition.call.iter().flat_map(|call| &call.result).map(|result| &result.0);
        let mut inscriptions = (transition
            .guard
            .iter()
            .map(|guard| (guard.variables(), guard.span())))
        .chain(arcs)
        .chain(transition.action.iter().map(|action| (action.variables(), action.span())))
        .chain(transition.delay.iter().chain(results).map(|it| (it.variables(), it.span())));
        match inscriptions.find(|(variables, _)| variables.contains(&slot)) {
            Some((_, span)) => error.at(span.clone()),
            None => error.or_in(&self.net.file),
        }
    }
}
