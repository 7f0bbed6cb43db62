//! Makes a call one process's part of a search by several.

use std::fmt::Debug;
use std::sync::Arc;

use super::job::Job;
use super::{Model, Options};
use crate::cluster::{Agreement, Link};
use crate::diagnostic::Diagnostic;
use crate::error::Result;
use crate::formats::cpnl;
use crate::limits::{Limits, Stop};
use crate::setting::Sentence;

impl Options {
    /// As [`run`](Self::run), for a call that a cluster can share. `question` is what all must agree on.
    pub(super) fn run_shared<T: Send>(
        &self,
        model: &Model,
        question: &(dyn Debug + Sync),
        work: impl FnOnce(&Job<'_>) -> Result<T> + Send,
    ) -> Result<T> {
        let Some(cluster) = &self.cluster else { return self.run(work) };
        if self.reductions.equivalence.is_some() {
            let conflict =
                Sentence::new("{} cannot be combined with several processes", ["equivalence"]);
            return Err(Diagnostic::error_on(conflict)
                .note("its classes are numbered as they are met")
                .into());
        }
        self.run(|job| {
            let mut text = Vec::new();
            cpnl::write(&model.net, &mut text)?;
            let net = &model.net;
            let options =
                (cluster.hosts.len(), &self.reductions, self.max_markings, self.spill.is_some());
            let options =
                format!("{question:?} {options:?} {:?} {:?}", net.time_mode(), net.time.horizon);
            let link = Arc::new(Link::open(cluster, Agreement::new(&text, &options), job.limits)?);
            job.stage("cluster", format_args!("rank {} of {}", link.rank(), link.size()))?;
            let limits = Limits { cluster: Some(Arc::clone(&link)), ..job.limits.clone() };
            let outcome = link.close(work(&Job { options: self, limits: &limits }));
            if let Some(loss) =
                link.failure().filter(|it| it.stopped_by() == Some(Stop::Peer) && outcome.is_ok())
            {
                self.warn(&[Diagnostic::warning(loss.diagnostics()[0].message.clone())])?;
            }
            outcome
        })
    }
}
