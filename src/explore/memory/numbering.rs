//! Turns the arcs that the workers logged into a graph numbered breadth-first, in parallel.
//!
//! A level is cut into chunks, which are numbered along the whole search. Each chunk claims its
//! targets with an atomic minimum, so a marking ends up with the first chunk that leads to it: the
//! one that a sequential search would have come from.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use rayon::prelude::*;

use crate::graph::{Graph, Node};
use crate::limits::{Limits, Stop};
use crate::store::{BLOCK, Id, MarkingId};

/// The markings in one job.
const CHUNK: usize = 2048;

/// Bytes of working space for each marking.
const BYTES_PER_MARKING: u64 = 32;

/// The arcs of the batches that one worker expanded.
#[derive(Default)]
pub(super) struct ArcLog {
    batches: Vec<Logged>,
    /// For each marking, the arcs of its batch up to and including its own.
    ends: Vec<u32>,
    targets: Vec<Id>,
}

#[derive(Clone, Copy)]
struct Logged {
    first: Id,
    markings: u32,
    /// Where its entries start in the log's two lists.
    ends: usize,
    targets: usize,
}

impl ArcLog {
    pub fn push(&mut self, first: Id, ends: &[u32], targets: &[Id]) {
        let markings = ends.len() as u32;
        self.batches.push(Logged {
            first,
            markings,
            ends: self.ends.len(),
            targets: self.targets.len(),
        });
        self.ends.extend_from_slice(ends);
        self.targets.extend_from_slice(targets);
    }

    /// The ends and the targets of a batch.
    fn rows(&self, batch: &Logged) -> (&[u32], &[Id]) {
        let ends = &self.ends[batch.ends..][..batch.markings as usize];
        (ends, &self.targets[batch.targets..][..ends.last().map_or(0, |&arcs| arcs as usize)])
    }
}

/// A graph, and how its nodes answer to the store's ids.
pub(in crate::explore) struct Numbered {
    pub graph: Graph,
    pub ids: Vec<MarkingId>,
    pub nodes: Vec<Node>,
}

/// The initial marking has id 0.
pub(super) fn number(logs: &[ArcLog], id_bound: usize, limits: &Limits) -> Result<Numbered, Stop> {
    let arcs: usize = logs.iter().map(|log| log.targets.len()).sum();
    limits.reserve(id_bound as u64 * BYTES_PER_MARKING + (arcs * size_of::<Node>()) as u64)?;
    let rows = rows_by_id(logs, id_bound);
    let claims: Vec<_> = (0..id_bound).into_par_iter().map(|_| AtomicU32::new(u32::MAX)).collect();
    let ids = breadth_first(&rows, &claims, limits)?;
    ids.par_iter()
        .enumerate()
        .for_each(|(node, &id)| claims[id as usize].store(node as Node, Relaxed));
    let nodes: Vec<_> = claims.into_iter().map(AtomicU32::into_inner).collect();

    let degree = |&id: &Id| rows[id as usize].len();
    let sizes: Vec<usize> =
        ids.par_chunks(CHUNK).map(|chunk| chunk.iter().map(degree).sum()).collect();
    let (mut offsets, mut targets) = (vec![0; ids.len() + 1], vec![0; arcs]);
    let (mut rest, mut chunks) = (&mut targets[..], Vec::new());
    for size in sizes {
        chunks.push((arcs - rest.len(), rest.split_off_mut(..size).unwrap_or_default()));
    }
    let chunks =
        (ids.par_chunks(CHUNK), offsets[1..].par_chunks_mut(CHUNK), chunks).into_par_iter();
    chunks.try_for_each(|(ids, ends, (start, targets))| {
        let mut filled = 0;
        for (&id, end) in ids.iter().zip(ends) {
            let row = rows[id as usize];
            targets[filled..]
                .iter_mut()
                .zip(row)
                .for_each(|(node, &id)| *node = nodes[id as usize]);
            filled += row.len();
            *end = start + filled;
        }
        limits.check_time()
    })?;
    let ids = ids.into_iter().map(MarkingId).collect();
    Ok(Numbered { graph: Graph::new(offsets, targets), ids, nodes })
}

/// Numbers the markings in the order of their ids, which reads and writes everything in sequence.
pub(super) fn as_found(
    logs: &[ArcLog],
    id_bound: usize,
    limits: &Limits,
) -> Result<Numbered, Stop> {
    let arcs: usize = logs.iter().map(|log| log.targets.len()).sum();
    limits.reserve(id_bound as u64 * BYTES_PER_MARKING / 2 + (arcs * size_of::<Node>()) as u64)?;
    let batches = batches_by_id(logs);
    let blocks: Vec<_> =
        batches.chunk_by(|(a, _), (b, _)| a.first / BLOCK as Id == b.first / BLOCK as Id).collect();
    let markings: usize = logs.iter().map(|log| log.ends.len()).sum();
    let (mut offsets, mut targets) = (vec![0; markings + 1], vec![0; arcs]);
    let (mut ids, mut nodes) = (vec![0; markings], vec![0; id_bound]);
    // Unused ids lie at the ends of blocks, so within a block ids and nodes differ by a constant.
    let (mut gaps, mut chunks) = (vec![0; id_bound.div_ceil(BLOCK as usize)], Vec::new());
    let mut rest = (&mut offsets[1..], &mut ids[..], &mut targets[..]);
    for block in blocks {
        let first = block[0].0.first;
        gaps[first as usize / BLOCK as usize] = first - (markings - rest.1.len()) as Id;
        let own = block.iter().map(|(batch, _)| batch.markings as usize).sum();
        let own_arcs = block.iter().map(|(batch, log)| log.rows(batch).1.len()).sum();
        chunks.push((
            block,
            arcs - rest.2.len(),
            rest.0.split_off_mut(..own).unwrap_or_default(),
            rest.1.split_off_mut(..own).unwrap_or_default(),
            rest.2.split_off_mut(..own_arcs).unwrap_or_default(),
        ));
    }
    let node_of = |id: Id| id - gaps[id as usize / BLOCK as usize];
    chunks.into_par_iter().try_for_each(|(block, start, offsets, ids, targets)| {
        ids.iter_mut().zip(block[0].0.first..).for_each(|(slot, id)| *slot = id);
        let (mut marking, mut arc) = (0, 0);
        for (batch, log) in block {
            let (ends, logged) = log.rows(batch);
            let offsets = offsets[marking..].iter_mut().zip(ends);
            offsets.for_each(|(offset, &end)| *offset = start + arc + end as usize);
            targets[arc..].iter_mut().zip(logged).for_each(|(node, &id)| *node = node_of(id));
            (marking, arc) = (marking + ends.len(), arc + logged.len());
        }
        limits.check_time()
    })?;
    nodes.par_iter_mut().enumerate().for_each(|(id, node)| *node = node_of(id as Id));
    let ids = ids.into_iter().map(MarkingId).collect();
    Ok(Numbered { graph: Graph::new(offsets, targets), ids, nodes })
}

fn batches_by_id(logs: &[ArcLog]) -> Vec<(&Logged, &ArcLog)> {
    let mut batches: Vec<_> =
        logs.iter().flat_map(|log| log.batches.iter().map(move |b| (b, log))).collect();
    batches.par_sort_unstable_by_key(|(batch, _)| batch.first);
    batches
}

fn rows_by_id(logs: &[ArcLog], id_bound: usize) -> Vec<&[Id]> {
    let batches = batches_by_id(logs);
    let mut rows = Vec::new();
    rows.par_extend(rayon::iter::repeat_n(&[][..], id_bound));
    // No batch crosses a block of ids.
    rows.par_chunks_mut(BLOCK as usize).enumerate().for_each(|(block, rows)| {
        let start = block * BLOCK as usize;
        let first = batches.partition_point(|(batch, _)| (batch.first as usize) < start);
        let end = start + rows.len();
        for (batch, log) in batches[first..].iter().take_while(|(b, _)| (b.first as usize) < end) {
            let ((ends, targets), mut from) = (log.rows(batch), 0);
            for (row, &to) in rows[batch.first as usize - start..].iter_mut().zip(ends) {
                *row = &targets[from..to as usize];
                from = to as usize;
            }
        }
    });
    rows
}

/// The ids in breadth-first order.
fn breadth_first(rows: &[&[Id]], claims: &[AtomicU32], limits: &Limits) -> Result<Vec<Id>, Stop> {
    // Appends the targets that chunk `number` is the first so far to reach.
    let claim = |chunk: &[Id], number: u32, claimed: &mut Vec<Id>| {
        for &id in chunk {
            for &target in rows[id as usize] {
                let claim = &claims[target as usize];
                if claim.load(Relaxed) > number && claim.fetch_min(number, Relaxed) > number {
                    claimed.push(target);
                }
            }
        }
    };
    let mut order = Vec::with_capacity(rows.len());
    order.push(0);
    claims[0].store(0, Relaxed);
    let (mut done, mut last_chunk, mut few) = (0, 0, Vec::new());
    let mut pacer = limits.pacer();
    while done < order.len() {
        let level = &order[std::mem::replace(&mut done, order.len())..];
        pacer.spend(level.len() as u64)?;
        if level.len() <= CHUNK {
            claim(level, last_chunk, &mut few);
            order.append(&mut few);
            continue;
        }
        let numbers = last_chunk + 1..last_chunk + 1 + level.len().div_ceil(CHUNK) as u32;
        last_chunk = numbers.end - 1;
        let mut claimed: Vec<Vec<Id>> = Vec::new();
        claimed.par_extend(level.par_chunks(CHUNK).zip(numbers.clone()).map(|(chunk, number)| {
            let mut claimed = Vec::with_capacity(2 * CHUNK);
            claim(chunk, number, &mut claimed);
            claimed
        }));
        claimed.par_iter_mut().zip(numbers).for_each(|(claimed, number)| {
            claimed.retain(|&id| claims[id as usize].load(Relaxed) == number);
        });
        claimed.iter().for_each(|claimed| order.extend_from_slice(claimed));
    }
    Ok(order)
}
