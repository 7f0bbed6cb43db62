//! Groups the places that seem to hold one token between them, such as the states of a process.
//!
//! A group is one level, with a local state for each of its places. That is the largest gain that
//! an order can bring. A group is only a guess, and a wrong one costs time, never exactness.

use hashbrown::{HashMap, HashSet};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;

use crate::structure::{PtNet, TokenGame};

/// Random runs are looked at this many times, in words of 64.
const SAMPLE_WORDS: usize = 8;

/// A transition with more pairs of an input and an output than this says little about any pair.
const MAX_PAIRS: usize = 64;
const MAX_ROUNDS: usize = 40;

/// What seeded random runs of the net have shown of each place.
pub(super) struct Sample {
    /// A bit for each look at which the place was marked.
    marked: Vec<[u64; SAMPLE_WORDS]>,
    /// Whether it ever held two tokens.
    pub is_counter: Vec<bool>,
    /// The work that had been done when a token was first taken from it.
    pub first_taken: Vec<u64>,
}

impl Sample {
    pub fn new(net: &PtNet) -> Self {
        let mut marked = vec![[0; SAMPLE_WORDS]; net.places()];
        let mut is_counter: Vec<_> = net.initial.iter().map(|&tokens| tokens > 1).collect();
        let (mut game, mut random) = (TokenGame::new(net), Pcg64Mcg::seed_from_u64(0));
        let mut first_taken = vec![u64::MAX; net.places()];
        let work_per_look = 40 + net.size() / 4;
        for look in 0..64 * SAMPLE_WORDS {
            let until = game.work + work_per_look;
            while game.work < until
                && let Some(&transition) = game.enabled().choose(&mut random)
            {
                game.fire(transition);
                game.work += 4;
                for arcs in &net.transitions[transition as usize] {
                    is_counter[arcs.place as usize] |= game.marking()[arcs.place as usize] > 1;
                    if arcs.change() < 0 {
                        first_taken[arcs.place as usize] =
                            first_taken[arcs.place as usize].min(game.work);
                    }
                }
            }
            for (bits, &tokens) in marked.iter_mut().zip(game.marking()) {
                bits[look / 64] |= u64::from(tokens > 0) << (look % 64);
            }
            // A run can be caught in a small part of the net.
            if game.enabled().is_empty() || look % 64 == 63 {
                game.go_to(&net.initial);
            }
        }
        Self { marked, is_counter, first_taken }
    }
}

/// How far to go in joining places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Joining {
    None,
    /// Only where a transition has one input and one output that are not in a group together.
    Forced,
    /// Also the likeliest pairs of other transitions.
    Likely,
}

#[derive(Default)]
struct Group {
    places: Vec<u32>,
    tokens: u64,
    marked: [u64; SAMPLE_WORDS],
    /// The transitions that take from a member, and that give to one.
    takers: HashSet<u32>,
    givers: HashSet<u32>,
}

impl Group {
    fn arcs(&self) -> usize {
        self.takers.len() + self.givers.len()
    }

    /// Whether nothing shows that the two can be marked at once.
    fn excludes(&self, other: &Self) -> bool {
        self.tokens + other.tokens <= 1
            && self.marked.iter().zip(other.marked).all(|(mine, theirs)| mine & theirs == 0)
            && self.takers.is_disjoint(&other.takers)
            && self.givers.is_disjoint(&other.givers)
    }
}

struct Grouper {
    groups: Vec<Group>,
    group_of: Vec<u32>,
}

/// Groups the places that have arcs. Two groups are joined when a transition moves a token from
/// one to the other, and they [exclude](Group::excludes) each other. `noise` varies the choices.
pub(super) fn find(
    net: &PtNet,
    sample: &Sample,
    joining: Joining,
    mut noise: Option<&mut Pcg64Mcg>,
) -> Vec<Vec<u32>> {
    let group = |place: usize| Group {
        places: vec![place as u32],
        tokens: if sample.is_counter[place] { 2 } else { net.initial[place] },
        marked: sample.marked[place],
        ..Group::default()
    };
    let groups = (0..net.places()).map(group).collect();
    let mut grouper = Grouper { groups, group_of: (0..net.places() as u32).collect() };
    let mut has_arcs = vec![false; net.places()];
    for (transition, all) in (0..).zip(&net.transitions) {
        for arcs in all {
            let group = &mut grouper.groups[arcs.place as usize];
            group.takers.extend((arcs.takes > 0).then_some(transition));
            group.givers.extend((arcs.gives > 0).then_some(transition));
            has_arcs[arcs.place as usize] = true;
        }
    }
    for _ in 0..MAX_ROUNDS {
        let has_joined = match joining {
            Joining::None => false,
            Joining::Forced => grouper.join_forced(net),
            Joining::Likely => grouper.join_forced(net) || grouper.join_likely(net, &mut noise),
        };
        if !has_joined {
            break;
        }
    }
    let groups = grouper.groups.into_iter().map(|group| group.places);
    groups.filter(|places| places.first().is_some_and(|&p| has_arcs[p as usize])).collect()
}

impl Grouper {
    /// The groups that a transition takes a token out of, and those that it puts one in.
    fn unbalanced(&self, net: &PtNet, transition: usize) -> (Vec<u32>, Vec<u32>) {
        let side = |change: i64| {
            let all = net.transitions[transition].iter().filter(|arcs| arcs.change() == change);
            let groups = all.map(|arcs| self.group_of[arcs.place as usize]);
            let mut groups: Vec<_> =
                groups.filter(|&g| self.groups[g as usize].tokens <= 1).collect();
            groups.sort_unstable();
            groups
        };
        let (from, to) = (side(-1), side(1));
        let without = |these: &[u32], those: &[u32]| {
            these.iter().copied().filter(|group| those.binary_search(group).is_err()).collect()
        };
        (without(&from, &to), without(&to, &from))
    }

    fn join_forced(&mut self, net: &PtNet) -> bool {
        let mut has_joined = false;
        for transition in 0..net.transitions.len() {
            let (from, to) = self.unbalanced(net, transition);
            if let ([from], [to]) = (&from[..], &to[..]) {
                has_joined |= self.join(*from, *to);
            }
        }
        has_joined
    }

    /// Joins pairs by the share of their arcs that move a token between them, the best first.
    fn join_likely(&mut self, net: &PtNet, noise: &mut Option<&mut Pcg64Mcg>) -> bool {
        let mut moves: HashMap<(u32, u32), Option<f64>> = HashMap::new();
        for transition in 0..net.transitions.len() {
            let (from, to) = self.unbalanced(net, transition);
            if from.len() * to.len() > MAX_PAIRS {
                continue;
            }
            let pairs = from.iter().flat_map(|&a| to.iter().map(move |&b| (a.min(b), a.max(b))));
            let mut is_possible = |&(a, b): &(u32, u32)| {
                let excludes = || self.groups[a as usize].excludes(&self.groups[b as usize]);
                moves.entry((a, b)).or_insert_with(|| excludes().then_some(0.0)).is_some()
            };
            let pairs: Vec<_> = pairs.filter(&mut is_possible).collect();
            for pair in &pairs {
                let rivals = pairs
                    .iter()
                    .filter(|(a, b)| [a, b].iter().any(|&&g| g == pair.0 || g == pair.1));
                let share = 1.0 / rivals.count() as f64;
                moves.entry(*pair).and_modify(|count| *count = count.map(|count| count + share));
            }
        }
        let mut pairs: Vec<_> =
            moves.into_iter().filter_map(|(pair, n)| Some((pair, n?))).collect();
        pairs.sort_unstable_by_key(|each| each.0);
        for ((a, b), count) in &mut pairs {
            let arcs = self.groups[*a as usize].arcs() + self.groups[*b as usize].arcs();
            *count *=
                noise.as_mut().map_or(1.0, |random| random.random_range(1.0..1.5)) / arcs as f64;
        }
        pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
        // A join changes what is forced around it, so a group takes part in one in each round,
        // unless it only takes in places that have no better offer.
        let members: Vec<_> =
            self.groups.iter().map(|g| g.places.first().copied().unwrap_or(0)).collect();
        let mut is_taken = vec![false; self.groups.len()];
        let mut has_joined = false;
        for ((a, b), _) in pairs {
            let [was_a, was_b] = [a, b].map(|g| std::mem::replace(&mut is_taken[g as usize], true));
            let is_leaf = |group: u32| self.groups[group as usize].arcs() == 2;
            let is_due = (!was_a || (!was_b && is_leaf(b))) && (!was_b || is_leaf(a));
            let [a, b] = [a, b].map(|group| self.group_of[members[group as usize] as usize]);
            has_joined |= is_due && a != b && self.join(a, b);
        }
        has_joined
    }

    fn join(&mut self, a: u32, b: u32) -> bool {
        let (first, second) = (&self.groups[a as usize], &self.groups[b as usize]);
        if !first.excludes(second) {
            return false;
        }
        let (kept, gone) = if first.arcs() >= second.arcs() { (a, b) } else { (b, a) };
        let gone = std::mem::take(&mut self.groups[gone as usize]);
        gone.places.iter().for_each(|&place| self.group_of[place as usize] = kept);
        let group = &mut self.groups[kept as usize];
        group.places.extend(gone.places);
        group.tokens += gone.tokens;
        group.marked.iter_mut().zip(gone.marked).for_each(|(mine, theirs)| *mine |= theirs);
        group.takers.extend(gone.takers);
        group.givers.extend(gone.givers);
        true
    }
}
