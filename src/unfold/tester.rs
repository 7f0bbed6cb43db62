//! Testers, and how one behaves. Verdict analysis, the test system's net and execution all follow
//! [`Progress`], so they agree.
//!
//! A tester is a partial order of steps, listed in an order in which they can be done. It acts as
//! soon as it may. An output first *arrives*, and is received once the steps before it are done.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

/// A port's name, and a value as CPN ML if the port has colours.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Message {
    #[serde(rename = "message")]
    pub name: Box<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Box<str>>,
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            None => f.write_str(&self.name),
            Some(value)
                if value.starts_with(['(', '{', '[']) && value.ends_with([')', '}', ']']) =>
            {
                write!(f, "{} {value}", self.name)
            }
            Some(value) => write!(f, "{} ({value})", self.name),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Action {
    Send(Message),
    Receive(Message),
    /// Sends the coordination message with this number to a tester, by its position in the test.
    Signal {
        number: usize,
        to: usize,
    },
    /// Receives a coordination message.
    Await {
        number: usize,
        from: usize,
    },
    /// Waits until no output has come for so many seconds.
    Quiet(f64),
}

/// When the output of a step may come, in the units of the model's delays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Window {
    /// The step, a send, from which `earliest` is measured.
    pub since: Option<usize>,
    pub earliest: f64,
    /// Measured from when the step is first awaited.
    pub latest: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Step {
    #[serde(flatten)]
    pub action: Action,
    /// The earlier steps that are done before it.
    pub after: Vec<usize>,
    /// For a receive, the earlier steps that are done, or have arrived, before it can arrive.
    pub arrives_after: Vec<usize>,
    /// Whether it is an action of the purpose.
    pub purpose: bool,
    /// The unexpected outputs that the model allows while the step is awaited.
    pub tolerates: BTreeSet<Message>,
    /// Whether the model allows that nothing comes.
    pub tolerates_silence: bool,
    pub window: Window,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Tester {
    pub name: Box<str>,
    pub pco: Box<str>,
    pub steps: Vec<Step>,
}

/// The verdict of a tester that meets an output or a silence that it does not expect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Departure {
    Inconclusive,
    Fail,
}

impl Departure {
    fn unless(tolerated: bool) -> Self {
        if tolerated { Self::Inconclusive } else { Self::Fail }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Status {
    Pending,
    Arrived,
    Done,
}

/// The status of each of a tester's steps.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Progress(Box<[Status]>);

impl Progress {
    pub fn start(tester: &Tester) -> Self {
        Self(vec![Status::Pending; tester.steps.len()].into())
    }

    pub fn passed(&self) -> bool {
        self.0.iter().rev().all(|&status| status == Status::Done)
    }

    pub fn is_done(&self, step: usize) -> bool {
        self.0[step] == Status::Done
    }

    fn all_done(&self, steps: &[usize]) -> bool {
        steps.iter().all(|&step| self.is_done(step))
    }

    /// The steps that the tester can do without waiting.
    pub fn ready<'a>(&'a self, tester: &'a Tester) -> impl Iterator<Item = usize> + 'a {
        (0..self.0.len()).filter(|&at| {
            let step = &tester.steps[at];
            let due = match step.action {
                Action::Send(_) | Action::Signal { .. } => self.0[at] == Status::Pending,
                Action::Receive(_) => self.0[at] == Status::Arrived,
                Action::Await { .. } | Action::Quiet(_) => false,
            };
            due && self.all_done(&step.after)
        })
    }

    /// The steps for which an output or a coordination message may come next.
    pub fn awaited<'a>(&'a self, tester: &'a Tester) -> impl Iterator<Item = usize> + 'a {
        (0..self.0.len()).filter(|&at| self.0[at] == Status::Pending).filter(|&at| {
            let step = &tester.steps[at];
            match step.action {
                Action::Receive(_) => {
                    step.arrives_after.iter().all(|&cause| self.0[cause] != Status::Pending)
                }
                Action::Await { .. } | Action::Quiet(_) => self.all_done(&step.after),
                Action::Send(_) | Action::Signal { .. } => false,
            }
        })
    }

    /// The awaited step that receives this output. If there is none, the verdict.
    pub fn expects(&self, tester: &Tester, output: &Message) -> Result<usize, Departure> {
        let mut tolerated = true;
        for at in self.awaited(tester) {
            match &tester.steps[at] {
                Step { action: Action::Receive(expected), .. } if expected == output => {
                    return Ok(at);
                }
                step => tolerated &= step.tolerates.contains(output),
            }
        }
        Err(Departure::unless(tolerated))
    }

    /// The verdict if the timer runs out now.
    pub fn on_silence(&self, tester: &Tester) -> Departure {
        Departure::unless(self.awaited(tester).all(|step| tester.steps[step].tolerates_silence))
    }

    pub fn arrive(&mut self, step: usize) {
        self.0[step] = Status::Arrived;
    }

    pub fn finish(&mut self, step: usize) {
        self.0[step] = Status::Done;
    }
}

impl Step {
    pub(super) fn new(action: Action) -> Self {
        Self {
            // A missing coordination message is not something seen of the implementation.
            tolerates_silence: matches!(action, Action::Await { .. }),
            action,
            after: Vec::new(),
            arrives_after: Vec::new(),
            purpose: false,
            tolerates: BTreeSet::new(),
            window: Window::default(),
        }
    }

    pub fn waits(&self) -> bool {
        matches!(self.action, Action::Receive(_) | Action::Await { .. } | Action::Quiet(_))
    }

    pub fn quiet_seconds(&self) -> Option<f64> {
        if let Action::Quiet(seconds) = self.action { Some(seconds) } else { None }
    }
}

impl Tester {
    /// Whether it does its steps in the order of their list, and awaits one at a time.
    pub fn is_chain(&self) -> bool {
        let mut progress = Progress::start(self);
        self.steps.iter().enumerate().all(|(at, step)| {
            let next = progress.ready(self).next();
            let alone = match step.waits() {
                true => next.is_none() && progress.awaited(self).eq([at]),
                false => next == Some(at),
            };
            progress.finish(at);
            alone
        })
    }

    /// Its sends and receives on the way to pass, such as `send CONreq`.
    pub fn actions(&self) -> impl Iterator<Item = String> + '_ {
        self.steps.iter().filter_map(|step| match &step.action {
            Action::Send(message) => Some(format!("send {message}")),
            Action::Receive(message) => Some(format!("receive {message}")),
            Action::Signal { .. } | Action::Await { .. } | Action::Quiet(_) => None,
        })
    }
}

/// Names `test.testers[tester].steps[position]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct StepId {
    pub tester: usize,
    pub position: usize,
}

/// One row of the sequence chart of a run to pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Moment {
    Step(StepId),
    /// An occurrence of this binding of the component.
    Event(String),
}

/// Testers that run together.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Test {
    pub name: String,
    pub testers: Vec<Tester>,
    /// The transitions that occur in every run to pass.
    pub covers: Vec<Box<str>>,
    /// Set if the analysis met its budget, so that some departures are inconclusive although they
    /// may be failures.
    pub lenient: bool,
    /// One run to pass.
    #[serde(skip)]
    pub story: Vec<Moment>,
}

impl Test {
    pub fn step(&self, id: StepId) -> &Step {
        &self.testers[id.tester].steps[id.position]
    }

    /// A step in words, such as `signal 1 to B`.
    pub fn describe(&self, step: &Step) -> String {
        match &step.action {
            Action::Send(message) => format!("send {message}"),
            Action::Receive(message) => format!("receive {message}"),
            Action::Signal { number, to } => {
                format!("signal {number} to {}", self.testers[*to].name)
            }
            Action::Await { number, from } => {
                format!("await {number} from {}", self.testers[*from].name)
            }
            Action::Quiet(seconds) => format!("quiet {seconds} s"),
        }
    }

    /// The time of all `quiet` steps. Any tester may have to wait that much longer.
    pub fn quiet_seconds(&self) -> f64 {
        let steps = self.testers.iter().flat_map(|tester| &tester.steps);
        steps.filter_map(Step::quiet_seconds).fold(0.0, |sum, seconds| sum + seconds)
    }

    /// Whether its testers do the same steps in the same order, whatever their timers.
    pub fn acts_like(&self, other: &Self) -> bool {
        fn steps(test: &Test) -> impl Iterator<Item = (&str, &Action, &[usize])> {
            let testers = test.testers.iter();
            testers.flat_map(|it| {
                it.steps.iter().map(|step| (&*it.pco, &step.action, &step.after[..]))
            })
        }
        steps(self).eq(steps(other))
    }

    pub fn events(&self) -> usize {
        self.story.iter().filter(|moment| matches!(moment, Moment::Event(_))).count()
    }

    pub fn coordinations(&self) -> usize {
        let steps = self.testers.iter().flat_map(|tester| &tester.steps);
        steps.filter(|step| matches!(step.action, Action::Signal { .. })).count()
    }
}
