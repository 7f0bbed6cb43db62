//! The result of `mutate`: a suite's score and its survivors, or cost against score by criterion.

use std::sync::Arc;

use super::json::{self, Keys};
use super::words::{self, counted, printable, suite_size};
use super::{Page, Report, Step, Table};
use crate::count::Criterion;
use crate::limits::Stop;
use crate::reduce::Reductions;
use crate::setting::Spelling;
use crate::suite::{Killability, Misfit, Study};

/// How many small faults in a model its suites reveal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MutationScores {
    /// The limit that left some of the drawn mutants untried.
    pub stopped_by: Option<Stop>,
    /// How many mutants the model has, tried or not.
    pub possible: usize,
    /// How many of those that were tried count in a score: the killable and the undecided.
    pub scored: usize,
    /// The suite that was given, or else one for each criterion and reduction.
    pub suites: Vec<SuiteScore>,
    /// The mutants that were tried.
    pub mutants: Vec<MutantOutcome>,
    /// The tests of the given suite that the model cannot follow. They kill nothing.
    pub misfits: Vec<Misfit>,
    /// If that suite is a log, how many of its events are no step of any test.
    pub skipped_events: Option<u64>,
    /// The names of the places that tests observe, unless they observe all.
    observed: Option<Vec<String>>,
    /// What kills a mutant besides the places.
    also_observed: Option<&'static str>,
    model: Arc<str>,
    pub(crate) pictures: Page,
}

/// The size and the score of one suite.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SuiteScore {
    /// The criterion that it was generated for. `None` for the suite that was given.
    pub criterion: Option<Criterion>,
    /// The reductions that it was generated under.
    pub reductions: Reductions,
    /// Whether it is infinite or has too many steps. Then it was not made, and its figures are 0.
    pub too_large: bool,
    /// The number of its tests.
    pub tests: u64,
    /// The number of steps in all of them.
    pub steps: u64,
    /// How many mutants it kills.
    pub killed: usize,
    /// Of the mutants that count, rounded down to two decimals.
    pub percent: f64,
}

/// One small fault, and what the suites did to it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MutantOutcome {
    /// The mutation operator.
    pub kind: &'static str,
    /// What was changed, in the model's own words.
    pub change: String,
    /// What any test can do to it. Its JSON key is `nature`.
    pub class: MutantClass,
    /// Whether some suite kills it.
    pub killed: bool,
    /// A shortest test that would kill it, if no suite does.
    pub killing_test: Option<Vec<Step>>,
}

/// What tests of the model can do to a mutant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum MutantClass {
    /// Some test tells it from the model.
    Killable,
    /// It enables the same bindings and shows the same tokens, after any test.
    Equivalent,
    /// It passes every test too, but enables more bindings or piles up tokens that no test sees.
    Permissive,
    /// It is no net: its text does not compile, or a variable gets no values.
    Invalid,
    /// The search for a test that kills it gave up.
    Undecided,
}

impl MutantClass {
    /// The classes that a reader is told of, each with its meaning.
    const EXPLAINED: [(Self, &str); 4] = [
        (Self::Equivalent, "no test tells them from the model"),
        (Self::Permissive, "they pass every test, but allow more steps or pile up unseen tokens"),
        (Self::Invalid, "they do not compile, or leave a variable without values"),
        (Self::Undecided, "no test that kills them was found, and they count as survivors"),
    ];

    /// Its name in results.
    pub fn name(self) -> &'static str {
        match self {
            Self::Killable => "killable",
            Self::Equivalent => "equivalent",
            Self::Permissive => "permissive",
            Self::Invalid => "invalid",
            Self::Undecided => "undecided",
        }
    }
}

impl SuiteScore {
    fn keys(&self) -> Keys {
        let origin = self.criterion.map(|criterion| {
            Keys::default()
                .value("criterion", criterion.name())
                .value("reductions", self.reductions.names())
                .value("too_large", self.too_large)
        });
        let score = Keys::default()
            .figure("tests", self.tests)
            .figure("steps", self.steps)
            .figure("killed", self.killed)
            .value("percent", self.percent);
        origin.unwrap_or_default().and((!self.too_large).then_some(score))
    }
}

impl MutantOutcome {
    fn keys(&self) -> Keys {
        Keys::default()
            .value("kind", self.kind)
            .value("change", &*self.change)
            .value("nature", self.class.name())
            .value("killed", self.killed)
            .value("killing_test", self.killing_test.as_deref().map(Step::list))
    }

    fn killing_line(&self) -> Option<String> {
        let test = Step::line(self.killing_test.as_ref()?);
        Some(format!("would be killed by: {}", printable(&test)))
    }
}

super::result!(MutationScores);

impl MutationScores {
    pub(crate) fn of(study: &Study) -> Self {
        let suites = study.scored_suites.iter().enumerate().map(|(index, suite)| {
            let tests = suite.tests.as_deref().unwrap_or_default();
            SuiteScore {
                criterion: suite.criterion,
                reductions: suite.reductions.clone(),
                too_large: suite.tests.is_none(),
                tests: tests.len() as u64,
                steps: tests.iter().map(|test| test.len() as u64).sum(),
                killed: study.killed(index),
                percent: if suite.tests.is_some() { study.percent(index) } else { 0.0 },
            }
        });
        let mutants = study.mutants.iter().map(|mutant| {
            let (class, test) = match &mutant.killability {
                Killability::Killable(test) => (MutantClass::Killable, test.as_ref()),
                Killability::Equivalent => (MutantClass::Equivalent, None),
                Killability::Permissive => (MutantClass::Permissive, None),
                Killability::Invalid => (MutantClass::Invalid, None),
                Killability::Undecided => (MutantClass::Undecided, None),
            };
            MutantOutcome {
                kind: mutant.kind,
                change: mutant.description.clone(),
                class,
                killed: mutant.killed.contains(&true),
                killing_test: test.map(|test| Step::timed(&study.net, test)),
            }
        });
        Self {
            stopped_by: study.stopped_by,
            possible: study.possible,
            scored: study.scored(),
            suites: suites.collect(),
            mutants: mutants.collect(),
            misfits: Vec::new(),
            skipped_events: None,
            observed: study.observed.clone(),
            also_observed: match study.net.has_calls() {
                true => Some("the calls and their results"),
                false if study.net.is_plain() || study.observed.is_none() => None,
                false => Some("the binding of each step, with every variable of it"),
            },
            model: Arc::clone(&study.net.file),
            pictures: Page::default(),
        }
    }

    /// The mutants that count in a score and that no suite kills.
    pub fn survivors(&self) -> impl Iterator<Item = &MutantOutcome> {
        let counts = |class| matches!(class, MutantClass::Killable | MutantClass::Undecided);
        self.mutants.iter().filter(move |mutant| counts(mutant.class) && !mutant.killed)
    }

    fn count(&self, class: MutantClass) -> usize {
        self.mutants.iter().filter(|mutant| mutant.class == class).count()
    }

    /// The user's own suite, if that is what was scored.
    fn given(&self) -> Option<&SuiteScore> {
        self.suites.first().filter(|suite| suite.criterion.is_none())
    }

    /// The lines with which the result for a person starts.
    fn head(&self) -> String {
        let drawn = match self.stopped_by {
            Some(_) => format!(" of {}", self.possible),
            None if self.mutants.len() < self.possible => format!(", drawn from {}", self.possible),
            None => String::new(),
        };
        let observed = match self.observed.as_deref() {
            None => "every place".to_owned(),
            Some([]) => "no place".to_owned(),
            Some(places) => places.join(", "),
        };
        let tried = counted(self.mutants.len(), "mutant");
        let mut lines = vec![format!("{}: {tried}{drawn}; tests observe {observed}", self.model)];
        lines.extend(self.also_observed.map(|what| format!("  they also observe {what}")));
        for (class, meaning) in MutantClass::EXPLAINED {
            let count = self.count(class);
            lines.extend((count > 0).then(|| format!("  {count} {}: {meaning}", class.name())));
        }
        let incomplete = words::incomplete(self.stopped_by);
        lines.extend(
            incomplete.map(|line| line + " The scores are of the mutants that were tried."),
        );
        words::lines(lines)
    }

    /// Cost against score.
    fn table(&self) -> Table {
        let mut table =
            Table::new(["criterion", "reductions", "tests", "steps", "killed", "score"]);
        for suite in &self.suites {
            let names = suite.reductions.names();
            let reductions = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            let figures = [
                suite.tests.to_string(),
                suite.steps.to_string(),
                format!("{}/{}", suite.killed, self.scored),
                format!("{:.2}%", suite.percent),
            ];
            let figures = figures.map(|figure| if suite.too_large { "-".into() } else { figure });
            let criterion = suite.criterion.map_or("suite", Criterion::name).to_owned();
            table.row([criterion, reductions].into_iter().chain(figures));
        }
        table
    }

    fn keys(&self) -> Keys {
        let mut keys = Keys::head(self.stopped_by)
            .figure("possible", self.possible)
            .figure("tried", self.mutants.len());
        for (class, _) in MutantClass::EXPLAINED {
            keys = keys.figure(class.name(), self.count(class));
        }
        let suites = self.given().map_or_else(
            || Keys::default().value("suites", json::list(&self.suites, SuiteScore::keys)),
            SuiteScore::keys,
        );
        keys.figure("scored", self.scored)
            .and(suites)
            .value(
                "notes",
                self.also_observed.map(|what| vec![format!("tests also observe {what}")]),
            )
            .value("mutants", json::list(&self.mutants, MutantOutcome::keys))
            .some_figure("skipped_events", self.skipped_events)
    }
}

impl Report for MutationScores {
    fn text(&self, spelling: Spelling) -> String {
        let mut text = self.head() + "\n";
        if let Some(SuiteScore { tests, steps, killed, percent, .. }) = self.given() {
            let size = suite_size(*tests, *steps);
            text += &format!("{size}: {killed} of {} killed, {percent:.2}%\n", self.scored);
        } else {
            text += &self.table().to_string();
        }
        if self.suites.iter().any(|suite| suite.too_large) {
            let limit = spelling(&"max_steps".into());
            text += &format!("A dash marks a suite that is infinite or over {limit}.\n");
        }
        text.extend(self.survivors().next().map(|_| "\nSurvivors:\n"));
        for mutant in self.survivors() {
            text += &format!("  {}\n", printable(&mutant.change));
            text.extend(mutant.killing_line().map(|line| format!("    {line}\n")));
        }
        text
    }

    fn page(&self) -> Page {
        let mut page = Page::titled(&format!("Mutation score on {}", self.model));
        page.text(&self.head());
        let scores: Vec<_> = self.suites.iter().map(|suite| suite.percent / 100.0).collect();
        page.bars(&self.table(), &scores);
        if self.survivors().next().is_some() {
            page.heading("Survivors");
            page.list(
                self.survivors().map(|mutant| (mutant.change.clone(), mutant.killing_line())),
            );
        }
        page.append(&self.pictures);
        page
    }
}
