//! What a stubborn set must hold because it holds a transition, as an and/or graph.
//!
//! The nodes are the transitions, then groups of them such as all that add to one place. A group
//! needs all its members. An enabled transition needs the groups that could disable it, that it
//! could disable, or that do not commute with it. A disabled one needs one *excuse*: for something
//! that it lacks, the group that could supply it. On an expanded net a transition is a binding;
//! otherwise it stands for all its bindings, and a place for the number of its tokens.

use hashbrown::HashMap;

use crate::error::Result;
use crate::net::{
    ArcKind, GroundArcs, GroundNet, Label, Net, NetArc, PlaceId, Priority, Rows, Transition, rules,
};

/// A transition by its number or, past the last transition, a group of them.
pub(crate) type DependencyNode = u32;

/// A condition on a place's tokens that disables a transition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Lack {
    place: u32,
    /// The place holds at least `bound` tokens, rather than fewer.
    too_many: bool,
    bound: u64,
}

impl Lack {
    /// Holds in every marking. It stands for a reason that numbers of tokens do not show, such as
    /// a missing colour.
    const ALWAYS: Self = Self { place: 0, too_many: true, bound: 0 };

    #[inline]
    pub fn holds(self, tokens: &[u64]) -> bool {
        (tokens.get(self.place as usize).copied().unwrap_or(0) >= self.bound) == self.too_many
    }
}

/// How a transition touches a place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Use {
    Needs,
    /// More tokens can disable it.
    Shuns,
    Adds,
    Takes,
    Resets,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Group {
    /// All transitions that use this place in this way.
    Users(u32, Use),
    /// All transitions of this priority.
    Level(Priority),
    /// All transitions at least as urgent as this.
    Urgent(Priority),
    /// All that could enable some binding of a transition that is not expanded.
    Helpers(DependencyNode),
}

/// How one transition uses places, what can disable it, and its priority.
#[derive(Default)]
struct Profile {
    uses: Vec<(u32, Use)>,
    lacks: Vec<Lack>,
    priority: Priority,
}

/// The and/or graph, with its edges in both directions.
pub(crate) struct Dependencies {
    transitions: usize,
    nodes: usize,
    pub has_priorities: bool,
    needed_by: Rows<DependencyNode>,
    excused_by: Rows<(DependencyNode, Lack)>,
    needs: Rows<DependencyNode>,
    excuses: Rows<Excuse>,
}

/// A lack, and the group that could supply it, if there is any.
type Excuse = (Lack, Option<DependencyNode>);

impl Dependencies {
    /// The graph in which each binding is a transition. Nothing depends on those that are dead.
    pub fn of_bindings(net: &GroundNet, is_dead: &[bool]) -> Self {
        let profile = |transition: usize| {
            let arcs =
                if is_dead[transition] { GroundArcs::default() } else { net.arcs(transition) };
            let priority = net.priority(transition);
            let Profile { mut uses, mut lacks, .. } = Profile::default();
            lacks.extend(is_dead[transition].then_some(Lack::ALWAYS));
            for (list, how) in [(arcs.inputs, Use::Needs), (arcs.inhibitors, Use::Shuns)] {
                for arc in list {
                    uses.push((arc.place, how));
                    let too_many = how == Use::Shuns;
                    lacks.push(Lack { place: arc.place, too_many, bound: arc.weight });
                }
            }
            let how = |change: i64| if change > 0 { Use::Adds } else { Use::Takes };
            uses.extend(arcs.changes().map(|(place, change)| (place, how(change))));
            uses.extend(arcs.resets.iter().flat_map(|&at| [(at, Use::Resets), (at, Use::Takes)]));
            Profile { uses, lacks, priority }
        };
        Self::new((0..net.transition_count()).map(profile).collect(), false)
    }

    /// The graph of a net that is not expanded, in which a transition stands for all its bindings.
    pub fn of_transitions(net: &Net) -> Result<Self> {
        let mut profiles: Vec<_> = net.transitions.iter().map(|each| profile(net, each)).collect();
        for rule in rules(net)?.iter().flatten() {
            let empty = |place: &PlaceId| Lack { place: place.0, too_many: false, bound: 1 };
            profiles[rule.id.index()].lacks.extend(rule.needs.iter().map(empty));
        }
        Ok(Self::new(profiles, true))
    }

    fn new(mut profiles: Vec<Profile>, has_bindings: bool) -> Self {
        let mut builder = Builder { first: profiles.len(), ..Builder::default() };
        for (node, profile) in (0..).zip(&mut profiles) {
            profile.uses.sort_unstable();
            profile.uses.dedup();
            builder.enlist(node, profile);
        }
        builder.rank(&profiles);
        for (node, profile) in (0..).zip(&profiles) {
            builder.add_conflicts(node, profile);
            builder.add_excuses(node, profile, has_bindings);
        }
        let Builder { first, groups, needs, excuses, levels, .. } = builder;
        let nodes = first + groups.len();
        Self {
            transitions: first,
            nodes,
            has_priorities: levels.len() > 1,
            needed_by: Rows::grouped(nodes, || needs.iter().map(|&(by, on)| (on as usize, by))),
            excused_by: Rows::grouped(nodes, || {
                excuses
                    .iter()
                    .filter_map(|&(of, (lack, group))| Some((group? as usize, (of, lack))))
            }),
            needs: Rows::grouped(nodes, || needs.iter().map(|&(by, on)| (by as usize, on))),
            excuses: Rows::grouped(first, || excuses.iter().map(|&(of, it)| (of as usize, it))),
        }
    }

    pub fn transitions(&self) -> usize {
        self.transitions
    }

    pub fn nodes(&self) -> usize {
        self.nodes
    }

    #[inline]
    pub fn is_group(&self, node: DependencyNode) -> bool {
        node as usize >= self.transitions
    }

    #[inline]
    pub fn needed_by(&self, node: DependencyNode) -> &[DependencyNode] {
        self.needed_by.row(node as usize)
    }

    /// The transitions that a group excuses, each while it has this lack.
    #[inline]
    pub fn excused_by(&self, node: DependencyNode) -> &[(DependencyNode, Lack)] {
        self.excused_by.row(node as usize)
    }

    #[inline]
    pub fn excuses(&self, transition: DependencyNode) -> &[Excuse] {
        self.excuses.row(transition as usize)
    }

    /// What a group needs, or a transition while it is enabled.
    #[inline]
    pub fn needs(&self, node: DependencyNode) -> &[DependencyNode] {
        self.needs.row(node as usize)
    }
}

/// What any binding of a transition may do.
fn profile(net: &Net, transition: &Transition) -> Profile {
    let mut profile = Profile { priority: transition.priority, ..Profile::default() };
    let mut arcs: Vec<_> = transition.arcs.iter().collect();
    arcs.sort_by_key(|arc| (arc.place, arc.kind));
    for arcs in arcs.chunk_by(|a, b| a.place == b.place) {
        let (place, only_tests) = (arcs[0].place, transition.action.is_none() && is_test(arcs));
        for arc in arcs {
            let uses: &[Use] = match arc.kind {
                _ if only_tests => &[Use::Needs],
                ArcKind::Input => &[Use::Needs, Use::Takes],
                ArcKind::Output => &[Use::Adds],
                ArcKind::Inhibitor | ArcKind::Empty | ArcKind::Unready => &[Use::Shuns],
                ArcKind::Reset | ArcKind::Drain => &[Use::Resets, Use::Takes],
            };
            let capacity = net.place(place).capacity.map(|_| Use::Shuns);
            profile.uses.extend(uses.iter().copied().chain(capacity).map(|how| (place.0, how)));
            if matches!(arc.kind, ArcKind::Empty | ArcKind::Unready) {
                profile.lacks.push(Lack { place: place.0, too_many: true, bound: 1 });
            }
        }
    }
    profile
}

/// Whether the arcs to one place put back just what they take.
fn is_test(arcs: &[&NetArc]) -> bool {
    let [input, output] = arcs else { return false };
    (input.kind, output.kind) == (ArcKind::Input, ArcKind::Output)
        && match (&input.label, &output.label) {
            (Label::Weight(a), Label::Weight(b)) => a == b,
            (Label::Term(a), Label::Term(b)) => {
                a.span().text() == b.span().text() && a.effects().is_pure()
            }
            _ => false,
        }
}

/// A group without members gets no node: nothing can delete it.
#[derive(Default)]
struct Builder {
    /// The node of the first group.
    first: usize,
    groups: HashMap<Group, DependencyNode>,
    /// A node, and one that it needs.
    needs: Vec<(DependencyNode, DependencyNode)>,
    excuses: Vec<(DependencyNode, Excuse)>,
    /// The priorities, the most urgent first.
    levels: Vec<Priority>,
    /// The most urgent priority among the users of a place.
    most_urgent: HashMap<(u32, Use), Priority>,
}

impl Builder {
    fn node(&mut self, group: Group) -> DependencyNode {
        let next = (self.first + self.groups.len()) as DependencyNode;
        *self.groups.entry(group).or_insert(next)
    }

    fn need(&mut self, node: DependencyNode, group: Group) {
        self.needs.extend(self.groups.get(&group).map(|&group| (node, group)));
    }

    fn enlist(&mut self, transition: DependencyNode, profile: &Profile) {
        for &(place, how) in &profile.uses {
            let group = self.node(Group::Users(place, how));
            self.needs.push((group, transition));
        }
    }

    fn rank(&mut self, profiles: &[Profile]) {
        self.levels = profiles.iter().map(|profile| profile.priority).collect();
        self.levels.sort_unstable();
        self.levels.dedup();
        if self.levels.len() < 2 {
            return;
        }
        for (transition, Profile { uses, priority, .. }) in (0..).zip(profiles) {
            let level = self.node(Group::Level(*priority));
            self.needs.push((level, transition));
            for &used in uses {
                let most = self.most_urgent.entry(used).or_insert(*priority);
                *most = (*most).min(*priority);
            }
        }
        let mut above = None;
        for priority in self.levels.clone() {
            let urgent = self.node(Group::Urgent(priority));
            self.need(urgent, Group::Level(priority));
            self.needs.extend(above.replace(urgent).map(|above| (urgent, above)));
        }
    }

    fn add_conflicts(&mut self, transition: DependencyNode, profile: &Profile) {
        let mut wakes_urgent = false;
        for &(place, how) in &profile.uses {
            let (rivals, helped): (&[Use], _) = match how {
                // Whatever takes from a place needs it or resets it.
                Use::Needs if profile.uses.binary_search(&(place, Use::Takes)).is_ok() => {
                    (&[], None)
                }
                Use::Needs => (&[Use::Takes], None),
                Use::Shuns => (&[Use::Adds], None),
                Use::Adds => (&[Use::Shuns, Use::Resets], Some(Use::Needs)),
                Use::Takes => (&[Use::Needs, Use::Resets], Some(Use::Shuns)),
                Use::Resets => (&[Use::Adds], None),
            };
            rivals.iter().for_each(|&rival| self.need(transition, Group::Users(place, rival)));
            let most = helped.and_then(|helped| self.most_urgent.get(&(place, helped)));
            wakes_urgent |= most.is_some_and(|&most| most < profile.priority);
        }
        // More urgent transitions must stay disabled. If it can enable one, it disables its peers.
        let level = self.levels.partition_point(|&each| each < profile.priority);
        if let Some(level) = (level + usize::from(wakes_urgent)).checked_sub(1) {
            self.need(transition, Group::Urgent(self.levels[level]));
        }
    }

    fn add_excuses(&mut self, transition: DependencyNode, profile: &Profile, has_bindings: bool) {
        for &lack in &profile.lacks {
            let cure = if lack.too_many { Use::Takes } else { Use::Adds };
            let group = self.groups.get(&Group::Users(lack.place, cure));
            self.excuses
                .push((transition, (lack, group.copied().filter(|_| lack != Lack::ALWAYS))));
        }
        if has_bindings {
            // Even an enabled transition has disabled bindings, which must stay so.
            let helpers = self.node(Group::Helpers(transition));
            self.needs.push((transition, helpers));
            self.excuses.push((transition, (Lack::ALWAYS, Some(helpers))));
            for &(place, how) in &profile.uses {
                match how {
                    Use::Needs => self.need(helpers, Group::Users(place, Use::Adds)),
                    Use::Shuns => self.need(helpers, Group::Users(place, Use::Takes)),
                    _ => {}
                }
            }
        }
    }
}
