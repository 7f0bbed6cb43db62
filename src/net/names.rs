//! Places and transitions by what users call them.
//!
//! A node's own name means that node alone. Any other name means all nodes that have it as an alias.

use hashbrown::HashMap;

use super::Net;

/// The numbers of the nodes that each name may mean.
pub(crate) type ByName<'a> = HashMap<&'a str, Vec<u32>>;

impl Net {
    pub fn places_by_name(&self) -> ByName<'_> {
        index(self.places.iter().map(|each| (&*each.name, &each.aliases[..])))
    }

    pub fn transitions_by_name(&self) -> ByName<'_> {
        index(self.transitions.iter().map(|each| (&*each.name, &each.aliases[..])))
    }
}

fn index<'a>(nodes: impl Iterator<Item = (&'a str, &'a [Box<str>])> + Clone) -> ByName<'a> {
    let mut index = ByName::new();
    for (number, (_, aliases)) in (0..).zip(nodes.clone()) {
        for alias in aliases {
            let numbers = index.entry(&**alias).or_default();
            numbers.extend((numbers.last() != Some(&number)).then_some(number));
        }
    }
    index.extend((0..).zip(nodes).map(|(number, (name, _))| (name, vec![number])));
    index
}
