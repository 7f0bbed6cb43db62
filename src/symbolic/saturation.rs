//! Saturation (Ciardo, Marmorstein and Siminiceanu, 2003): all that a set of markings can reach.
//!
//! A node is *saturated* when no transition whose top level is at or below its own adds to it. Every
//! node is saturated as soon as it is made, from the bottom up, so the diagrams on the way stay close
//! to the final one in size. Unions of saturated nodes are saturated.
//!
//! *Generalised* saturation (Molnár and Majzik, 2019) hands a transition that only reads its upper
//! levels down to the highest level that it changes, as part of a *context*. That makes for far fewer
//! diagrams on the way where processes read each other's state, but there can be many contexts.
//!
//! There is one [`Frame`] for each level in place of a recursion. So the work can pause and go on,
//! and the garbage collector knows every node that is in use.

use hashbrown::HashMap;

use super::cache::{Cache, Entry};
use super::forest::{Forest, LOOKUP, NodeId};
use super::frame::{Frame, Image};
use super::relation::RelationId;
use super::space::Space;
use crate::budget::Halt;
use crate::net::Tokens;

/// Nodes are first collected at this many bytes, or at a sixteenth of the memory limit.
const FIRST_COLLECTION: u64 = 384 << 20;

pub(super) struct Saturation {
    frames: Vec<Frame>,
    /// The frames from `level` to `root` are open.
    level: usize,
    root: usize,
    /// The bytes at which nodes are next collected. `None` while the caller holds nodes of its own.
    pub collect_at: Option<u64>,
}

impl Saturation {
    pub fn new(space: &Space<'_>) -> Self {
        let frames = (0..=space.levels.top()).map(|level| Frame::new(level, space)).collect();
        Self { frames, level: 0, root: 0, collect_at: None }
    }

    /// Starts on all that one marking can reach.
    pub fn of_marking(marking: &[Tokens], space: &mut Space<'_>) -> Result<Self, Halt> {
        let (mut saturation, node) = (Self::new(space), space.singleton(marking)?);
        let image = Image { node, relation: RelationId::IDENTITY, context: RelationId::NONE };
        saturation.start(space.levels.top(), image, space)?;
        Ok(saturation)
    }

    /// Lets garbage be collected from now on, which voids every node that the caller holds.
    pub fn collecting(self, space: &Space<'_>) -> Self {
        let bytes = FIRST_COLLECTION.min(space.forest.budget.limits.memory / 16);
        Self { collect_at: Some(bytes), ..self }
    }

    /// Starts on the saturated image of a node of this level.
    fn start(&mut self, level: usize, image: Image, space: &mut Space<'_>) -> Result<(), Halt> {
        (self.level, self.root) = (level, level);
        self.frames[level].open(image, space)
    }

    /// The saturated image of a node of this level, without a pause.
    pub fn image(
        &mut self,
        level: usize,
        image: Image,
        space: &mut Space<'_>,
    ) -> Result<NodeId, Halt> {
        if let Some(known) = space.known(image) {
            return Ok(known);
        }
        self.start(level, image, space)?;
        self.resume(u64::MAX, space)?.ok_or(Halt::Effort)
    }

    /// Goes on for about `work`, and gives the result if that was enough. An error is final.
    pub fn resume(&mut self, work: u64, space: &mut Space<'_>) -> Result<Option<NodeId>, Halt> {
        let pause_at = space.forest.budget.left().saturating_sub(work);
        loop {
            let frame = &mut self.frames[self.level];
            if let Some(task) = frame.next(space)? {
                space.forest.budget.spend(LOOKUP)?;
                match space.known(task.image) {
                    Some(image) => _ = frame.done(image, space)?,
                    None => {
                        self.level -= 1;
                        self.frames[self.level].open(task.image, space)?;
                    }
                }
            } else {
                let result = frame.finish(space)?;
                let entry =
                    Entry { node: frame.image.node, operand: space.operand(frame.image), result };
                space.saturated_images.insert(entry, &space.forest.budget)?;
                if self.level == self.root {
                    return Ok(Some(result));
                }
                self.level += 1;
                self.frames[self.level].done(result, space)?;
            }
            if self.collect_at.is_some_and(|limit| bytes(space) > limit) {
                self.collect(space)?;
            }
            if space.forest.budget.left() < pause_at {
                return Ok(None);
            }
        }
    }

    /// Keeps what the open frames hold, and the images of that, since those will be asked for again.
    #[cold]
    fn collect(&mut self, space: &mut Space<'_>) -> Result<(), Halt> {
        let before = bytes(space);
        let Space { forest, saturated_images, .. } = space;
        forest.budget.spend(before / 2)?;
        let mut marks = forest.no_marks();
        for frame in &mut self.frames[self.level..=self.root] {
            frame.update_nodes(|node| {
                forest.mark(node, &mut marks);
                node
            });
        }
        let mut kept: Vec<_> = saturated_images.entries().filter(|e| marks.has(e.node)).collect();
        *saturated_images = Cache::default();
        kept.iter().for_each(|entry| forest.mark(entry.result, &mut marks));
        forest.sweep(&mut marks);
        for entry in &mut kept {
            (entry.node, entry.result) = (marks.moved(entry.node), marks.moved(entry.result));
        }
        *saturated_images = Cache::of(kept);
        for frame in &mut self.frames[self.level..=self.root] {
            frame.update_nodes(|node| marks.moved(node));
        }
        // What was dropped may have to be made again, so the threshold always grows a little.
        self.collect_at = Some((before + before / 4).max(3 * bytes(space)));
        Ok(())
    }

    /// The binary logarithm of a number of markings that are known to be reachable.
    pub fn progress(&self, space: &Space<'_>) -> f64 {
        let mut known = HashMap::new();
        let of_frame = |frame: &Frame| {
            let counts = frame.edges().map(|edge| log_count(&space.forest, edge.child, &mut known));
            counts.fold(f64::NEG_INFINITY, log_sum)
        };
        self.frames[self.level..=self.root].iter().map(of_frame).fold(0.0, f64::max)
    }
}

/// About what the nodes and the caches take. It is counted from their contents, so that
/// collections come at the same points on every machine.
#[inline]
fn bytes(space: &Space<'_>) -> u64 {
    let cached = space.saturated_images.len() + space.forest.unions.len();
    (8 * (space.forest.size() + space.forest.node_count()) + 20 * cached) as u64
}

fn log_count(forest: &Forest<'_>, node: NodeId, known: &mut HashMap<NodeId, f64>) -> f64 {
    if node == NodeId::TERMINAL {
        return 0.0;
    }
    if let Some(&count) = known.get(&node) {
        return count;
    }
    let counts = forest.edges(node).iter().map(|edge| log_count(forest, edge.child, known));
    let count = counts.fold(f64::NEG_INFINITY, log_sum);
    known.insert(node, count);
    count
}

fn log_sum(left: f64, right: f64) -> f64 {
    let (less, more) = (left.min(right), left.max(right));
    if less == f64::NEG_INFINITY { more } else { more + (1.0 + (less - more).exp2()).log2() }
}
