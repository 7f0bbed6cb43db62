//! Firing a model by hand, one binding at a time.

use std::fmt;
use std::sync::Arc;

use super::{Model, Options};
use crate::condition::View;
use crate::diagnostic::Diagnostic;
use crate::engine::{Engine, lazy_engine};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::net::{Binding, Disabled, Net, PartialBinding, TransitionId};
use crate::report::{Marking, Step};
use crate::suite::Player;

/// A model in one of its markings, in which steps can be fired and taken back. It builds no graph,
/// so it serves huge and infinite nets too.
///
/// ```
/// use occurra::{Model, Step};
///
/// let mut game = Model::load("datasets/database.cpnl")?.play()?;
/// assert_eq!(game.enabled().len(), 3);
/// game.fire(&Step::new("SM").with("s", "d(1)"))?;
/// assert_eq!(game.marking().count("Sent"), 2);
///
/// let reasons = game.why_not(&Step::new("SM").with("s", "d(2)"))?;
/// assert_eq!(reasons[0].to_string(), "Passive lacks 1`e");
/// # Ok::<(), occurra::Error>(())
/// ```
pub struct TokenGame {
    engine: Arc<dyn Engine>,
    player: Player<'static>,
    history: Vec<Step>,
    /// For each step of `history`, its position among the bindings that were enabled.
    positions: Vec<u32>,
}

/// Evaluates the model on a thread whose stack is large enough for it.
fn evaluate<T: Send>(work: impl FnOnce(&Limits) -> Result<T> + Send) -> Result<T> {
    Options::one_thread().run(|job| work(job.limits))
}

impl Model {
    /// Starts a [`TokenGame`] in the initial marking. Each outcome of a random draw is a step of
    /// its own; a net with continuous draws can only be [simulated](Self::simulate).
    pub fn play(&self) -> Result<TokenGame> {
        Options::one_thread().run(|job| {
            let engine = lazy_engine(Arc::clone(&self.net), &job.lasting_limits())?;
            let player = Player::new(&engine)?;
            Ok(TokenGame { engine, player, history: Vec::new(), positions: Vec::new() })
        })
    }
}

impl TokenGame {
    /// The current marking.
    pub fn marking(&self) -> Marking {
        Marking::of(self.player.net(), &self.player.marking())
    }

    /// The steps that are enabled, by transition and then by the values of its variables.
    pub fn enabled(&self) -> Vec<Step> {
        let net = self.player.net();
        self.player.choices().map(|(_, binding)| Step::of(net, binding, None)).collect()
    }

    /// The steps that have been fired, with their times if the net keeps time.
    pub fn history(&self) -> &[Step] {
        &self.history
    }

    /// Fires the one enabled binding that `step` matches, and gives it in full. The step may leave
    /// out variables that the others determine.
    ///
    /// If none matches or several do, the error has the kind [`ErrorKind::Check`] and says why.
    /// After any error the game is where it was.
    pub fn fire(&mut self, step: &Step) -> Result<Step> {
        evaluate(|limits| {
            let matching = self.matching(step)?;
            let &[position] = &matching[..] else {
                return Err(self.refusal(step, &matching, limits)?);
            };
            let fired =
                self.player.fire(position).or_else(|error| self.replay().and(Err(error)))?;
            let fired = Step::of(self.player.net(), self.player.binding(fired.binding), fired.time);
            self.positions.push(position);
            self.history.push(fired.clone());
            Ok(fired)
        })
    }

    /// Why no enabled binding matches `step`. There is no reason just when one does.
    ///
    /// A transition, variable or value that the model lacks is an error.
    pub fn why_not(&mut self, step: &Step) -> Result<Vec<Disabled>> {
        let game = self;
        evaluate(move |limits| match game.matching(step)?.is_empty() {
            true => game.reasons(step, limits),
            false => Ok(Vec::new()),
        })
    }

    /// The value of an expression in the current marking, as JSON in the way of calls. A place
    /// stands for its multiset as in a condition, or for its number of tokens if it has no colours.
    ///
    /// ```
    /// let game = occurra::Model::load("datasets/database.cpnl")?.play()?;
    /// assert_eq!(game.evaluate("(size Inactive, enabled SM)")?, serde_json::json!([3, true]));
    /// # Ok::<(), occurra::Error>(())
    /// ```
    pub fn evaluate(&self, expression: &str) -> Result<serde_json::Value> {
        let (engine, cells) = (&self.engine, self.player.cells(self.player.state().clone()));
        evaluate(|_| View::of_setting(engine.net(), "expression", expression)?.json(engine, &cells))
    }

    /// Takes back the last step, and gives it.
    pub fn undo(&mut self) -> Result<Option<Step>> {
        self.positions.pop();
        let last = self.history.pop();
        evaluate(|_| self.replay()).map(|()| last)
    }

    /// Goes back to the initial marking.
    pub fn reset(&mut self) -> Result<()> {
        self.positions.clear();
        self.history.clear();
        evaluate(|_| self.replay())
    }

    /// Brings a fresh player to the end of the history, since one that has failed is void.
    fn replay(&mut self) -> Result<()> {
        self.player = Player::new(&self.engine)?;
        self.positions.iter().try_for_each(|&position| self.player.fire(position).map(drop))
    }

    /// The positions of the enabled bindings that `step` matches.
    fn matching(&self, step: &Step) -> Result<Vec<u32>> {
        let meanings = meanings(self.player.net(), step)?;
        let matches = |binding: &Binding| {
            let draws = binding.draws.iter().map(|draw| &*draw.text);
            meanings.iter().any(|meaning| meaning.matches(binding))
                && (step.draws.is_empty() || step.draws.iter().eq(draws))
        };
        Ok(self.player.choices().filter(|(_, it)| matches(it)).map(|(at, _)| at).collect())
    }

    fn reasons(&self, step: &Step, limits: &Limits) -> Result<Vec<Disabled>> {
        let net = self.player.net();
        let marking = self.player.marking();
        let enabled: Vec<_> = self.player.choices().map(|(_, binding)| binding.clone()).collect();
        let mut reasons = Vec::new();
        for meaning in meanings(net, step)? {
            reasons.extend(net.why_disabled(&meaning, &marking, &enabled, limits)?);
        }
        Ok(reasons)
    }

    /// The error for a step that matches no enabled binding, or several.
    fn refusal(&self, step: &Step, matching: &[u32], limits: &Limits) -> Result<Error> {
        let message = if let [one, other, ..] = matching {
            let enabled = self.enabled();
            let (one, other) = (&enabled[*one as usize], &enabled[*other as usize]);
            Diagnostic::error(format!("{step} is ambiguous: it may be {one} or {other}"))
        } else {
            let reasons = self.reasons(step, limits)?.into_iter().map(|reason| reason.to_string());
            reasons.fold(Diagnostic::error(format!("{step} is not enabled")), Diagnostic::note)
        };
        Ok(Error::new(ErrorKind::Check, message))
    }
}

/// What a step may mean. There are several meanings if transitions share its name as a label.
fn meanings(net: &Net, step: &Step) -> Result<Vec<PartialBinding>> {
    let Some(found) = net.transitions_by_name().remove(&*step.transition) else {
        let error = Diagnostic::error(format!("the model has no transition `{}`", step.transition));
        let known = net.transitions.iter().map(|transition| &*transition.name);
        return Err(error.suggest(&step.transition, known).into());
    };
    let meaning = |number| {
        let transition = net.transition(TransitionId(number));
        let mut values = vec![None; transition.variables.len()];
        for (name, text) in &step.binding {
            let Some(slot) = transition.variables.iter().position(|it| *it.name == **name) else {
                return Err(Error::input(format!(
                    "`{}` has no variable `{name}`",
                    transition.name
                )));
            };
            let unreadable = |why| Error::input(format!("`{text}` is no value of `{name}`: {why}"));
            values[slot] =
                Some(transition.variables[slot].colours.parse(text).map_err(unreadable)?);
        }
        Ok(PartialBinding { transition: TransitionId(number), values })
    };
    let meanings: Vec<_> = found.into_iter().map(meaning).collect();
    match meanings.iter().any(Result::is_ok) {
        true => Ok(meanings.into_iter().flatten().collect()),
        false => meanings.into_iter().collect(),
    }
}

impl fmt::Debug for TokenGame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TokenGame").field("history", &self.history).finish_non_exhaustive()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::net_from;
    use crate::testing::RandomNets;

    /// In a P/T net, a transition is given a cause just when the engine does not enable it.
    #[test]
    fn the_reasons_agree_with_the_engine() {
        let mut kinds = std::collections::HashSet::new();
        for text in RandomNets::ALL_FEATURES.take(24) {
            let model = Model::of(net_from(&text));
            let mut game = model.play().unwrap();
            for turn in 0..20 {
                let enabled = game.enabled();
                for transition in model.transitions() {
                    let step = Step::new(transition.name);
                    let reasons = game.reasons(&step, &Limits::default()).unwrap();
                    let has_cause = reasons != [Disabled::NoBinding];
                    assert_eq!(
                        has_cause,
                        !enabled.contains(&step),
                        "{step} {reasons:?} in\n{text}"
                    );
                    kinds.extend(reasons.iter().map(std::mem::discriminant));
                }
                let Some(step) = enabled.get(turn % enabled.len().max(1)) else { break };
                game.fire(step).unwrap();
            }
        }
        assert_eq!(kinds.len(), 5, "tokens, inhibitors, capacities, priorities, and no cause");
    }
}
