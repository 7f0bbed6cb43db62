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

    /// As [`places_by_name`](Self::places_by_name), but an id of the file wins over a name.
    pub fn places_by_id(&self) -> ByName<'_> {
        let ids = self.places.iter().map(|each| each.aliases.first().filter(|_| each.has_id_alias));
        with_ids(self.places_by_name(), ids)
    }

    pub fn transitions_by_id(&self) -> ByName<'_> {
        let all = self.transitions.iter();
        let ids = all.map(|each| each.aliases.first().filter(|_| each.has_id_alias));
        with_ids(self.transitions_by_name(), ids)
    }
}

fn with_ids<'a>(
    mut index: ByName<'a>,
    ids: impl Iterator<Item = Option<&'a (impl AsRef<str> + 'a)>>,
) -> ByName<'a> {
    let mut by_id = ByName::new();
    for (number, id) in (0..).zip(ids) {
        id.into_iter().for_each(|id| by_id.entry(id.as_ref()).or_default().push(number));
    }
    index.extend(by_id);
    index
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
