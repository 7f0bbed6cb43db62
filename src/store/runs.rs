//! Many markings, read a short run at a time, so that a compressed store is never unfolded whole.

use rayon::prelude::*;

use super::Word;

/// The words in a run.
pub(super) const RUN_WORDS: usize = 1 << 16;

/// Runs of packed markings, in no order.
pub(crate) struct Runs<'a> {
    count: usize,
    read: Box<dyn Fn(usize) -> Vec<Word> + Sync + 'a>,
}

impl<'a> Runs<'a> {
    pub fn new(count: usize, read: impl Fn(usize) -> Vec<Word> + Sync + 'a) -> Self {
        Self { count, read: Box::new(read) }
    }

    /// Markings of `width` words that lie end to end.
    pub fn of(markings: &'a [Word], width: usize) -> Self {
        let runs: Vec<_> = markings.chunks(RUN_WORDS.next_multiple_of(width)).collect();
        Self::new(runs.len(), move |at| runs[at].to_vec())
    }

    pub fn map<'b>(&'b self, change: impl Fn(Vec<Word>) -> Vec<Word> + Sync + 'b) -> Runs<'b> {
        Runs::new(self.count, move |at| change((self.read)(at)))
    }

    pub fn iter(&self) -> impl Iterator<Item = Vec<Word>> {
        (0..self.count).map(&self.read)
    }

    pub fn par_iter(&self) -> impl ParallelIterator<Item = Vec<Word>> {
        (0..self.count).into_par_iter().map(&*self.read)
    }

    /// In pieces of at most `words`, for work that is slow enough to share more finely.
    pub fn par_pieces(&self, words: usize) -> impl ParallelIterator<Item = Vec<Word>> {
        self.par_iter().flat_map(move |run| Vec::from_iter(run.chunks(words).map(<[_]>::to_vec)))
    }
}
