//! Gives each node of the flat net the shortest of its names that no other node has.

use hashbrown::{HashMap, HashSet};

use super::NodeName;

/// How a node is told from others of its name.
#[derive(Clone, Copy)]
pub(in crate::formats) enum Naming {
    /// `outer.inner.Name`, by the names of the instances.
    Paths,
    /// `Page'Name 2`, as in the reports of CPN Tools, and else by its id.
    Pages,
}

impl Naming {
    /// What a node could be called in instance `number` of its module, best first.
    pub(super) fn candidates(
        self,
        node: &NodeName,
        module: &str,
        path: &str,
        number: usize,
    ) -> Vec<String> {
        let name = node.name.clone();
        match (self, &node.id) {
            (Self::Pages, Some(id)) if name.is_empty() => {
                vec![name.clone(), name, id.clone(), format!("{id} {number}")]
            }
            (Self::Pages, Some(id)) => {
                let long = format!("{}'{} {number}", identifier(module), identifier(&name));
                vec![name, long, id.clone(), format!("{id} {number}")]
            }
            _ if path.is_empty() => vec![name.clone(), name],
            _ => vec![name, format!("{path}{}", node.name)],
        }
    }
}

/// The name with `_` for each character that an identifier cannot hold.
pub(in crate::formats) fn identifier(name: &str) -> String {
    name.replace(|c: char| !c.is_alphanumeric() && c != '\'', "_")
}

/// What each node might be called.
#[derive(Default)]
pub(super) struct Names(Vec<Choices>);

struct Choices {
    /// Possible names, best first. The node gets the first that no other node has at that rank.
    candidates: Vec<String>,
    aliases: Vec<Box<str>>,
}

impl Names {
    /// Names the next node, or adds to the aliases of an earlier one, as a port does to its socket.
    pub fn add(&mut self, node: usize, candidates: Vec<String>, aliases: &[Box<str>]) {
        match self.0.get_mut(node) {
            None => self.0.push(Choices { candidates, aliases: aliases.to_vec() }),
            Some(Choices { aliases: known, .. }) => {
                known.extend(candidates.into_iter().take(LISTED).map(Box::from));
                known.extend_from_slice(aliases);
            }
        }
    }

    /// The name and the aliases of each node.
    pub fn settle(self) -> impl Iterator<Item = (Box<str>, Vec<Box<str>>)> {
        let names = self.unique();
        self.0.into_iter().zip(names).map(|(Choices { candidates, aliases }, name)| {
            let mut all: Vec<Box<str>> =
                candidates.into_iter().take(LISTED).map(Box::from).collect();
            all.extend(aliases);
            all.retain(|alias| !alias.is_empty() && *alias != name);
            let mut seen = HashSet::new();
            all.retain(|alias| seen.insert(alias.clone()));
            (name, all)
        })
    }

    fn unique(&self) -> Vec<Box<str>> {
        let mut names: Vec<Option<&str>> = vec![None; self.0.len()];
        let mut taken = HashSet::new();
        for level in 0..=LISTED {
            let at_level =
                || self.0.iter().map(|node| node.candidates.get(level).map_or("", String::as_str));
            let mut counts: HashMap<&str, u32> = HashMap::new();
            at_level().for_each(|candidate| *counts.entry(candidate).or_default() += 1);
            for (name, candidate) in names.iter_mut().zip(at_level()) {
                let unique = !candidate.is_empty() && counts[candidate] == 1;
                if name.is_none() && unique && taken.insert(candidate) {
                    *name = Some(candidate);
                }
            }
            if !names.contains(&None) {
                break;
            }
        }
        // Only quoted names that imitate a path are left. Each node's number sets it apart.
        let numbered = |node: usize| {
            let mut name = self.0[node].candidates[0].clone();
            loop {
                name = format!("{name} #{}", node + 1);
                if !taken.contains(name.as_str()) {
                    return name.into();
                }
            }
        };
        let names = names.iter().enumerate();
        names.map(|(node, name)| name.map_or_else(|| numbered(node), Box::from)).collect()
    }
}

/// A node's first so many candidates are also its aliases. The next, such as `ID17 2`, is its name
/// only if those are all taken.
const LISTED: usize = 3;
