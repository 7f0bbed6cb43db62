//! The result of `mutate`: a suite's score and its survivors, or cost against score by criterion.

use serde_json::Value;

use super::generation::{put_size, size};
use super::json::{self, Object, put};
use super::requirement::{way_json, way_text};
use super::{Table, printable, size};
use crate::suite::{Entrant, Mutant, Nature, Study};

/// The natures that no score counts, with what a reader is told of them.
const SET_APART: [(Nature, &str); 3] = [
    (Nature::Equivalent, "no test tells them from the model"),
    (Nature::Permissive, "they pass every test, but allow more steps or pile up unseen tokens"),
    (Nature::Invalid, "they do not compile, or leave a variable without values"),
];

impl Entrant {
    /// Its tests and its steps.
    pub fn size(&self) -> Option<(u64, u64)> {
        let tests = self.tests.as_ref()?;
        Some((tests.len() as u64, tests.iter().map(|test| test.len() as u64).sum()))
    }
}

impl Study {
    fn count(&self, nature: &Nature) -> usize {
        self.mutants.iter().filter(|mutant| mutant.nature == *nature).count()
    }

    /// The user's own suite, if that is what was scored.
    fn own(&self) -> Option<&Entrant> {
        self.entrants.first().filter(|entrant| entrant.criterion.is_none())
    }

    /// The lines with which the result for a person starts.
    pub fn head(&self, model: &str) -> String {
        let (tried, possible) = (self.mutants.len(), self.possible);
        let drawn = match self.stopped_by {
            Some(_) => format!(" of {possible}"),
            None if tried < possible => format!(", drawn from {possible}"),
            None => String::new(),
        };
        let observed = match self.observed.as_deref() {
            None => "every place".to_owned(),
            Some([]) => "no place".to_owned(),
            Some(places) => places.join(", "),
        };
        let mut lines = vec![format!(
            "{model}: {tried} mutant{}{drawn}; tests observe {observed}",
            size::plural(tried as u64)
        )];
        let undecided =
            (Nature::Undecided, "no test that kills them was found, and they count as survivors");
        for (nature, meaning) in SET_APART.iter().chain([&undecided]) {
            let count = self.count(nature);
            lines.extend((count > 0).then(|| format!("  {count} {}: {meaning}", nature.name())));
        }
        lines.extend(self.stopped_by.map(|stop| {
            format!("INCOMPLETE: stopped by {stop}. The scores are of the mutants that were tried.")
        }));
        lines.iter().map(|line| format!("{}\n", printable(line))).collect()
    }

    /// Cost against score.
    pub fn table(&self) -> Table {
        let mut table =
            Table::new(["criterion", "reductions", "tests", "steps", "killed", "score"]);
        for (index, entrant) in self.entrants.iter().enumerate() {
            let names = entrant.reductions.names();
            let reductions = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
            let mut row = vec![
                entrant.criterion.map_or("suite", |criterion| criterion.name()).to_owned(),
                reductions,
            ];
            row.extend(match entrant.size() {
                Some((tests, steps)) => {
                    let killed = format!("{}/{}", self.killed(index), self.scored());
                    [
                        tests.to_string(),
                        steps.to_string(),
                        killed,
                        format!("{:.2}%", self.percent(index)),
                    ]
                }
                None => ["-"; 4].map(str::to_owned),
            });
            table.row(row);
        }
        table
    }

    /// The mutants that count and that no suite kills.
    pub fn survivors(&self) -> impl Iterator<Item = &Mutant> {
        self.mutants
            .iter()
            .filter(|mutant| mutant.nature.counts() && !mutant.killed.contains(&true))
    }

    pub fn text(&self, model: &str) -> String {
        let mut text = self.head(model) + "\n";
        if let Some((tests, steps)) = self.own().and_then(Entrant::size) {
            let (killed, scored) = (self.killed(0), self.scored());
            text += &format!(
                "{}: {killed} of {scored} killed, {:.2}%\n",
                size(tests, steps),
                self.percent(0)
            );
        } else {
            text += &self.table().to_string();
            let too_large = self.entrants.iter().any(|entrant| entrant.tests.is_none());
            text.extend(
                too_large.then_some("A dash marks a suite that is infinite or over --max-steps.\n"),
            );
        }
        text.extend(self.survivors().next().map(|_| "\nSurvivors:\n"));
        for mutant in self.survivors() {
            text += &format!("  {}\n", printable(&mutant.description));
            if let Nature::Killable(Some(way)) = &mutant.nature {
                text += &format!("    would be killed by: {}\n", way_text(&self.net, way));
            }
        }
        text
    }

    pub fn json(&self, model: &str) -> Object {
        let mut object = json::head(model, self.stopped_by);
        put(&mut object, "possible", self.possible.to_string());
        put(&mut object, "tried", self.mutants.len().to_string());
        for nature in SET_APART.iter().map(|(nature, _)| nature).chain([&Nature::Undecided]) {
            put(&mut object, nature.name(), self.count(nature).to_string());
        }
        put(&mut object, "scored", self.scored().to_string());
        match self.own() {
            Some(_) => object.extend(self.entrant_json(0)),
            None => put(
                &mut object,
                "suites",
                Value::from_iter((0..self.entrants.len()).map(|index| self.entrant_json(index))),
            ),
        }
        put(
            &mut object,
            "mutants",
            Value::from_iter(self.mutants.iter().map(|mutant| self.mutant_json(mutant))),
        );
        object
    }

    fn entrant_json(&self, index: usize) -> Object {
        let (mut object, entrant) = (Object::new(), &self.entrants[index]);
        if let Some(criterion) = entrant.criterion {
            put(&mut object, "criterion", criterion.name());
            put(&mut object, "reductions", entrant.reductions.names());
            put(&mut object, "too_large", entrant.tests.is_none());
        }
        if let Some((tests, steps)) = entrant.size() {
            put_size(&mut object, tests, steps);
            put(&mut object, "killed", self.killed(index).to_string());
            put(&mut object, "percent", self.percent(index));
        }
        object
    }

    fn mutant_json(&self, mutant: &Mutant) -> Object {
        let mut object = Object::new();
        put(&mut object, "kind", mutant.kind);
        put(&mut object, "change", &*mutant.description);
        put(&mut object, "nature", mutant.nature.name());
        put(&mut object, "killed", mutant.killed.contains(&true));
        if let Nature::Killable(Some(way)) = &mutant.nature {
            put(&mut object, "killing_test", way_json(&self.net, way));
        }
        object
    }
}
