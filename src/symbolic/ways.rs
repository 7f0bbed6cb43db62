//! Finds a firing sequence to any reachable marking, by asking saturation how it came by it.
//!
//! Breadth-first layers would give shortest ways, but their diagrams are often far larger than that
//! of all reachable markings. Here each frame is run again, mostly from the cache, and notes what
//! made each child grow. The first growth that brought the marking in names the step before it.
//! That costs about what saturation did, once for any number of ways.

use hashbrown::HashMap;

use super::forest::{LOOKUP, NodeId};
use super::frame::{Frame, Image, Task};
use super::levels::tokens_in;
use super::relation::RelationId;
use super::saturation::Saturation;
use super::space::Space;
use crate::budget::Halt;
use crate::net::{Rows, Tokens};
use crate::structure::PtNet;

/// A task that added to the child of its target.
#[derive(Clone, Copy)]
struct Growth {
    task: Task,
    /// The child after it.
    child: NodeId,
    /// Whether the task fired a transition of this level, and was not part of the frame's image.
    is_firing: bool,
}

/// One level's part in a step: it goes from this local state to the one that it has afterwards.
#[derive(Clone, Copy)]
struct Origin {
    level: usize,
    local: u32,
}

pub(super) struct WayFinder {
    saturation: Saturation,
    /// For each image, its growths, by target and then in order.
    histories: HashMap<Image, Vec<Growth>>,
    columns: Rows<(u32, u32)>,
}

/// A marking on its way back to the initial one.
struct Rewinder<'a, 's> {
    finder: &'a mut WayFinder,
    space: &'a mut Space<'s>,
    net: &'a PtNet,
    locals: Vec<u32>,
    marking: Vec<Tokens>,
    /// The transitions that have been undone, the last of the way first.
    undone: Vec<u32>,
}

impl WayFinder {
    pub fn new(net: &PtNet, space: &Space<'_>) -> Self {
        Self {
            saturation: Saturation::new(space),
            histories: HashMap::new(),
            columns: net.columns(),
        }
    }

    /// A firing sequence from the initial marking to a reachable one.
    pub fn way_to(
        &mut self,
        marking: Vec<Tokens>,
        net: &PtNet,
        space: &mut Space<'_>,
    ) -> Result<Vec<u32>, Halt> {
        let node = space.singleton(&net.initial)?;
        let start = Image { node, relation: RelationId::IDENTITY, context: RelationId::NONE };
        let locals = space.levels.locals(&marking);
        let height = locals.len();
        let mut rewinder =
            Rewinder { finder: self, space, net, locals, marking, undone: Vec::new() };
        rewinder.rewind(height, start, &mut Vec::new())?;
        rewinder.undone.reverse();
        Ok(rewinder.undone)
    }

    fn history(
        &mut self,
        level: usize,
        image: Image,
        space: &mut Space<'_>,
    ) -> Result<&[Growth], Halt> {
        space.forest.budget.spend(LOOKUP)?;
        if !self.histories.contains_key(&image) {
            let (mut frame, mut history) = (Frame::new(level, space), Vec::new());
            frame.open(image, space)?;
            while let Some(task) = frame.next(space)? {
                space.forest.budget.spend(LOOKUP)?;
                let result = self.saturation.image(level.saturating_sub(1), task.image, space)?;
                if let Some(child) = frame.done(result, space)? {
                    history.push(Growth { task, child, is_firing: frame.is_saturating });
                }
            }
            history.sort_by_key(|growth| growth.task.target);
            self.histories.insert(image, history);
        }
        Ok(&self.histories[&image])
    }
}

impl Rewinder<'_, '_> {
    /// Undoes the transitions that saturating an image fired in the lowest `height` levels, and adds
    /// to `origins` how those levels stood before the image's own relation.
    fn rewind(
        &mut self,
        mut height: usize,
        mut image: Image,
        origins: &mut Vec<Origin>,
    ) -> Result<(), Halt> {
        while !self.space.is_idle(image) {
            let level = height - 1;
            let history = self.finder.history(level, image, self.space)?;
            let (local, below) = (self.locals[level], &self.locals[..level]);
            let history = &history[history.partition_point(|each| each.task.target < local)..];
            let history = &history[..history.partition_point(|each| each.task.target == local)];
            // Children only grow, and the last has the marking for certain.
            let lacks = |growth: &Growth| !self.space.forest.contains(growth.child, below);
            let Growth { task, is_firing, .. } =
                history[history[..history.len() - 1].partition_point(lacks)];
            let origin = Origin { level, local: task.source };
            if is_firing {
                let mut origins = vec![origin];
                self.rewind(level, task.image, &mut origins)?;
                self.undo(&origins)?;
            } else {
                origins.push(origin);
                height = level;
                image = task.image;
            }
        }
        Ok(())
    }

    /// Goes one step back, and finds a transition that makes that step.
    fn undo(&mut self, origins: &[Origin]) -> Result<(), Halt> {
        let mut after = Vec::new();
        for &Origin { level, local } in origins {
            let states = &self.space.levels.all[level];
            let (old, new) = (states.state(local), states.state(self.locals[level]));
            for &(place, _) in old.iter().chain(new) {
                let tokens =
                    std::mem::replace(&mut self.marking[place as usize], tokens_in(old, place));
                after.extend((tokens != tokens_in(old, place)).then_some((place, tokens)));
            }
            self.locals[level] = local;
        }
        after.sort_unstable();
        let columns = after.iter().map(|&(place, _)| self.finder.columns.row(place as usize));
        let candidates = columns.min_by_key(|column| column.len()).unwrap_or_default();
        self.space.forest.budget.spend(LOOKUP * (origins.len() + candidates.len()) as u64)?;
        let makes_the_step = |&transition: &u32| {
            let changes = self.net.transitions[transition as usize].iter().filter_map(|arcs| {
                let tokens = self.marking[arcs.place as usize];
                (arcs.after(tokens) != tokens).then(|| (arcs.place, arcs.after(tokens)))
            });
            self.net.is_enabled(transition, &self.marking) && changes.eq(after.iter().copied())
        };
        let transition = candidates.iter().map(|entry| entry.0).find(makes_the_step);
        self.undone.push(transition.expect("saturation fires only transitions of the net"));
        Ok(())
    }
}
