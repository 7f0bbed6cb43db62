//! What each command puts on its HTML page.

use super::picture::{Figure, Picture};
use super::requirement::{self, way_text};
use super::{Page, size};
use crate::limits::Limits;
use crate::reduce::Reduced;
use crate::results::RequirementCounts;
use crate::suite::{Coverage, Nature, Study};

impl RequirementCounts {
    pub fn page(&self, model: &str, reduced: &Reduced, limits: &Limits, page: &mut Page) {
        page.part(&format!("Requirements of {model}"));
        page.text(&size::text(model, &self.size));
        page.table(&self.table(&self.answers));
        if let Some(full) = &self.unreduced {
            page.heading("The full graph, unreduced");
            page.table(&self.table(full));
        }
        let infeasible = self.infeasible.as_deref().unwrap_or_default();
        let picture = Picture::of(&self.size.net).shaded(infeasible.iter().map(|id| id.index()));
        page.net(
            picture,
            if infeasible.is_empty() { "" } else { "Grey transitions can never occur." },
        );
        page.figure("The occurrence graph", Figure::sketch(reduced, None, limits));
    }
}

impl Coverage {
    pub fn page(&self, model: &str, suite: &str, reduced: &Reduced, limits: &Limits) -> Page {
        let (mut page, size) = (Page::default(), &self.requirements.size);
        page.part(&format!("What {suite} covers of {model}"));
        page.text(&size::text(model, size));
        page.text(&super::generation::size(self.tests, self.steps));
        let shares: Vec<_> = self.shares.iter().map(|share| share.percent / 100.0).collect();
        page.bars(&self.table(), &shares);
        if !self.misfits.is_empty() {
            page.heading("Tests that the model cannot follow");
            page.list(self.misfits.iter().map(|misfit| {
                let line = format!("{}, step {}: {}", misfit.test, misfit.step, misfit.message);
                (line, None)
            }));
        }
        let infeasible = self.requirements.infeasible.iter().flatten().map(|id| id.index());
        let picture = Picture::of(&size.net).painted(&self.transitions).shaded(infeasible);
        page.net(picture, "Green is covered, red is not, and grey can never occur.");
        page.figure("The occurrence graph", Figure::sketch(reduced, self.charted.as_ref(), limits));
        for (answer, share) in self.criteria() {
            let Some(missing) = share.missing.as_ref().filter(|missing| !missing.is_empty()) else {
                continue;
            };
            let cut = if super::coverage::is_whole(answer, share, missing) {
                ""
            } else {
                ", the first of more"
            };
            page.heading(&format!("Missing from {}: {}{cut}", answer.criterion, missing.len()));
            page.list(missing.iter().map(|each| {
                let way =
                    (!answer.criterion.is_about_paths()).then(|| way_text(&size.net, &each.way));
                (
                    requirement::line(&size.net, answer.criterion, each),
                    way.map(|way| format!("way: {way}")),
                )
            }));
        }
        page
    }
}

impl Study {
    pub fn page(&self, model: &str) -> Page {
        let mut page = Page::default();
        page.part(&format!("Mutation score on {model}"));
        page.text(&self.head(model));
        let scores: Vec<_> =
            (0..self.entrants.len()).map(|index| self.percent(index) / 100.0).collect();
        page.bars(&self.table(), &scores);
        if self.survivors().next().is_some() {
            page.heading("Survivors");
            page.list(self.survivors().map(|mutant| match &mutant.nature {
                Nature::Killable(Some(way)) => (
                    mutant.description.clone(),
                    Some(format!("would be killed by: {}", way_text(&self.net, way))),
                ),
                _ => (mutant.description.clone(), None),
            }));
        }
        page.net(Picture::of(&self.net), "");
        page
    }
}
