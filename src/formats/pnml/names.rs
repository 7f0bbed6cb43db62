//! Gives things names that no other has.

use hashbrown::HashMap;

/// What a file calls a thing.
#[derive(Clone, Debug, Default)]
pub(super) struct Naming {
    /// Unique among the things that are named together.
    pub id: Box<str>,
    /// The name that the user gave, or empty.
    pub label: Box<str>,
}

impl Naming {
    /// The thing's name, which is its label if `by_label` and else its id, and the other as an
    /// alias.
    pub fn into_names(self, by_label: bool) -> (Box<str>, Vec<Box<str>>) {
        let (name, other) = if by_label { (self.label, self.id) } else { (self.id, self.label) };
        let aliases = if other.is_empty() || other == name { Vec::new() } else { vec![other] };
        (name, aliases)
    }
}

/// Tells for each `(id, label)` whether it is named by its label. It is named by its id instead if
/// the label is empty, is another's label too, or is the id by which another is named.
pub(super) fn by_label<'a>(things: impl Iterator<Item = (&'a str, &'a str)>) -> Vec<bool> {
    let things: Vec<_> = things.collect();
    let mut owners = HashMap::with_capacity(things.len());
    let mut labelled = vec![true; things.len()];
    for (index, &(_, label)) in things.iter().enumerate() {
        let first = *owners.entry(label).or_insert(index);
        if first != index || label.is_empty() {
            (labelled[first], labelled[index]) = (false, false);
        }
    }
    let mut by_id: Vec<_> = (0..things.len()).filter(|&index| !labelled[index]).collect();
    while let Some(index) = by_id.pop() {
        if let Some(&rival) = owners.get(things[index].0)
            && std::mem::take(&mut labelled[rival])
        {
            by_id.push(rival);
        }
    }
    labelled
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_label_gives_way_to_an_id_that_is_needed() {
        let things =
            [("a", "x"), ("b", "x"), ("c", "a"), ("d", "c"), ("e", "f"), ("f", "y"), ("g", "")];
        assert_eq!(by_label(things.into_iter()), [false, false, false, false, true, true, false]);
    }
}
