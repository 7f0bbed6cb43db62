//! The result of `count`.

use serde_json::{Value, json};

use super::json::{self, Object, put};
use super::{Report, Table, printable, size};
use crate::count::{Answer, Count, Criterion, Obstacle, scientific};
use crate::results::{GraphSize, RequirementCounts};

impl RequirementCounts {
    /// The JSON object of one criterion.
    pub fn answer_json(&self, answer: &Answer) -> Object {
        let mut object = Object::new();
        put(&mut object, "kind", answer.count.kind());
        match &answer.count {
            Count::Exact(count) | Count::AtLeast(count) => {
                put(&mut object, "count", count.to_string())
            }
            Count::Bounded { lower_log10, upper_log10 } => {
                put(&mut object, "lower_log10", *lower_log10);
                put(&mut object, "upper_log10", *upper_log10);
            }
            Count::Infinite => {}
        }
        match (answer.criterion, &self.infeasible) {
            (Criterion::KMarkingPaths, _) => put(&mut object, "k", self.options.k),
            (Criterion::Transitions, Some(infeasible)) => {
                put(&mut object, "infeasible", json::names(&self.size.net, infeasible));
            }
            _ => {}
        }
        if !answer.method.is_empty() && answer.count != Count::Infinite {
            put(&mut object, "method", &*answer.method);
        }
        if let Some(obstacle) = answer.obstacle {
            let obstacle = json!({
                "scc_markings": obstacle.markings.to_string(),
                "first_marking": obstacle.first_marking.to_string(),
                "more_effort_may_help": obstacle.more_effort_may_help,
            });
            put(&mut object, "obstacle", obstacle);
        }
        if let Some(estimate) = answer.estimate {
            let estimate = json!({
                "lower_log10": estimate.lower_log10,
                "confidence_percent": (100.0 * estimate.confidence).round(),
                "seed": self.options.estimate.unwrap_or_default().to_string(),
            });
            put(&mut object, "estimate", estimate);
        }
        object
    }

    fn criteria_json(&self, answers: &[Answer]) -> Value {
        answers.iter().map(|answer| (answer.criterion.name(), self.answer_json(answer))).collect()
    }

    /// A criterion's name for a person.
    pub fn label(&self, criterion: Criterion) -> String {
        match criterion {
            Criterion::KMarkingPaths => format!("{criterion} (k = {})", self.options.k),
            _ => criterion.to_string(),
        }
    }

    pub(super) fn table(&self, answers: &[Answer]) -> Table {
        let has_methods = answers.iter().any(|answer| !answer.method.is_empty());
        let mut table =
            Table::new(&["criterion", "requirements", "method"][..2 + usize::from(has_methods)]);
        for Answer { criterion, count, method, .. } in answers {
            table.row([self.label(*criterion), count.to_string(), method.clone()]);
        }
        table
    }

    /// The line on the transitions that `all-transitions` leaves out.
    pub(super) fn uncounted(&self) -> Option<String> {
        let net = self.get(Criterion::Transitions).map(|_| &self.size.net)?;
        match self.infeasible.as_deref() {
            None => self.unseen.as_ref().map(|unseen| size::unseen(net, unseen)),
            Some([]) => None,
            Some(ids) => {
                Some(format!("Infeasible, since they can never occur: {}.", size::names(net, ids)))
            }
        }
    }

    /// The table of some answers, and what is to be said of those that are not exact.
    fn answers_text(&self, answers: &[Answer], mut notes: Vec<String>) -> String {
        let mut obstacles: Vec<_> = answers.iter().filter_map(|answer| answer.obstacle).collect();
        obstacles.dedup();
        for obstacle in obstacles.into_iter().filter(|_| !self.options.bounds_only) {
            let blocked = answers.iter().filter(|answer| answer.obstacle == Some(obstacle));
            let names: Vec<_> = blocked.map(|answer| answer.criterion.name()).collect();
            notes.push(format!("In the way of {}:", names.join(", ")));
            notes.push(obstacle_text(obstacle));
        }
        for Answer { criterion, estimate, .. } in answers {
            notes.extend(estimate.map(|estimate| {
                let least = scientific(estimate.lower_log10, f64::floor);
                let percent = 100.0 * estimate.confidence;
                format!("Sampled, not proved: {criterion} is at least {least}, with {percent:.0}% confidence.")
            }));
        }
        let notes: String = notes.iter().map(|note| format!("{}\n", printable(note))).collect();
        format!("\n{}{}{notes}", self.table(answers), if notes.is_empty() { "" } else { "\n" })
    }
}

fn obstacle_text(Obstacle { markings, first_marking, more_effort_may_help }: Obstacle) -> String {
    let advice = match more_effort_may_help {
        true => "A higher --effort may give the exact count.",
        false => "A higher --effort is unlikely to give more than tighter bounds.",
    };
    format!("  the SCC of marking {first_marking}, with {markings} markings. {advice}")
}

impl Report for RequirementCounts {
    fn size(&self) -> &GraphSize {
        &self.size
    }

    fn text(&self, model: &str) -> String {
        let (mut text, mut notes) = (size::text(model, &self.size), Vec::new());
        if let Some(length) = self.options.max_length {
            let plural = size::plural(length);
            text += &format!(
                "The figures are of what a test of at most {length} step{plural} can cover.\n"
            );
        }
        notes.extend(self.uncounted());
        if self.arcs_dropped {
            notes
                .push("The arcs did not fit in memory, so paths are bounded by size alone.".into());
        }
        text += &self.answers_text(&self.answers, notes);
        if let Some(full) = &self.unreduced {
            text += "\nThe full graph, unreduced:\n";
            text += &self.answers_text(full, Vec::new());
        }
        text
    }

    fn json(&self, object: &mut Object) {
        if let Some(length) = self.options.max_length {
            put(object, "max_length", length.to_string());
        }
        put(object, "criteria", self.criteria_json(&self.answers));
        if let (Some(answers), Some(Value::Object(full))) =
            (&self.unreduced, object.get_mut("unreduced"))
        {
            put(full, "criteria", self.criteria_json(answers));
        }
    }

    fn row(&self, every_digit: bool) -> Vec<(&'static str, String)> {
        let cell = |Answer { criterion, count, .. }: &Answer| {
            (criterion.name(), if every_digit { format!("{count:#}") } else { count.to_string() })
        };
        self.answers.iter().map(cell).collect()
    }
}
