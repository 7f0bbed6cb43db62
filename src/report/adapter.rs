//! The Python class through which a net is tested: its methods, and its source.
//!
//! A name of the model gets into the source only as an identifier or as a string literal.

use std::fmt::Write;

use hashbrown::HashSet;
use unicode_ident::{is_xid_continue, is_xid_start};

use crate::net::{Net, Transition};

const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif \
    else except finally for from global if import in is lambda nonlocal not or pass raise return try \
    while with yield self";

const SERVER: &str = include_str!("adapter_server.py.txt");

/// A method of a system under test: a call of the net, or a transition if it has no calls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Operation {
    /// Its name in the model.
    pub name: String,
    /// That name as a Python identifier, which no other operation has.
    pub identifier: String,
    /// The name of each argument in the model, and as a Python identifier.
    pub parameters: Vec<(String, String)>,
    /// Whether the model says what it returns.
    pub returns: bool,
    /// Whether it is a silent transition, which a system need not have.
    pub silent: bool,
}

/// What [`Model::adapter`](crate::Model::adapter) writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AdapterKind {
    /// A Python class with a method to fill in for each operation.
    Class,
    /// That class in a whole program, which speaks the protocol of adapters.
    Standalone,
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c| c == '_' || is_xid_start(c))
        && name.chars().all(is_xid_continue)
        // Python renames such a name inside a class, or gives it a meaning.
        && !name.starts_with("__")
        && !KEYWORDS.split_whitespace().any(|keyword| keyword == name)
}

/// A distinct identifier for each name. A name that is one already stays as it is.
fn identifiers(names: &[&str]) -> Vec<String> {
    let mut taken: HashSet<_> = names.iter().map(|&name| name.to_owned()).collect();
    let identifier = |&name: &&str| {
        if is_identifier(name) {
            return name.to_owned();
        }
        let words = name.split(|c| c == '_' || !is_xid_continue(c)).filter(|it| !it.is_empty());
        let mut text = Vec::from_iter(words).join("_");
        if !text.starts_with(is_xid_start) {
            text.insert_str(0, "n_");
        }
        while !is_identifier(&text) || !taken.insert(text.clone()) {
            text.push('_');
        }
        text
    };
    names.iter().map(identifier).collect()
}

/// The slots of the variables that a system is given.
fn arguments(transition: &Transition) -> Vec<usize> {
    let all = || (0..transition.variables.len()).collect();
    transition.call.as_ref().map_or_else(all, |call| call.arguments.clone())
}

/// Each operation with its transitions, in the order of the file.
fn grouped(net: &Net) -> Vec<(Operation, Vec<&Transition>)> {
    let (mut groups, mut numbers) = (Vec::<Vec<_>>::new(), hashbrown::HashMap::new());
    let (mut names, has_calls) = (Vec::new(), net.has_calls());
    for transition in net.transitions.iter().filter(|it| it.call.is_some() == has_calls) {
        let name = transition.call.as_ref().map_or(&*transition.name, |call| &call.name);
        let number = *numbers.entry(name).or_insert_with(|| {
            names.push(name);
            groups.push(Vec::new());
            groups.len() - 1
        });
        groups[number].push(transition);
    }
    let operations = names.iter().zip(identifiers(&names)).zip(groups);
    let operations = operations.map(|((name, identifier), group)| {
        let mut seen = HashSet::new();
        let all = group
            .iter()
            .flat_map(|it| arguments(it).into_iter().map(|slot| &*it.variables[slot].name));
        let given = Vec::from_iter(all.filter(|name| seen.insert(*name)));
        let operation = Operation {
            name: (*name).to_owned(),
            identifier,
            parameters: given.iter().map(|&it| it.to_owned()).zip(identifiers(&given)).collect(),
            returns: group.iter().filter_map(|it| it.call.as_ref()).any(|it| it.result.is_some()),
            silent: !has_calls && group[0].silent,
        };
        (operation, group)
    });
    operations.collect()
}

pub(crate) fn operations(net: &Net) -> Vec<Operation> {
    grouped(net).into_iter().map(|(operation, _)| operation).collect()
}

/// A string in JSON is one in Python too.
fn literal(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Its quotes are all escaped, so none can end the docstring.
fn docstring(text: &str) -> String {
    format!("\"\"{}\"\"", literal(text))
}

fn write_method(text: &mut String, operation: &Operation, group: &[&Transition]) {
    let (mut parameters, mut kinds) = ("self".to_owned(), Vec::new());
    let first = group[0];
    let has = |transition: &Transition, name: &str| {
        arguments(transition).into_iter().any(|slot| *transition.variables[slot].name == *name)
    };
    let mut is_optional = false;
    for (name, identifier) in &operation.parameters {
        is_optional |= !group.iter().all(|it| has(it, name));
        let kind = if first.call.is_some() { "Any" } else { "str" };
        _ = write!(
            parameters,
            ", {identifier}: {kind}{}",
            if is_optional { " = None" } else { "" }
        );
        let variable = group.iter().flat_map(|it| &it.variables).find(|it| *it.name == **name);
        kinds.extend(variable.map(|it| format!("{name}: {}", it.colours.name())));
    }
    let result = group.iter().find_map(|it| it.call.as_ref()?.result.as_ref());
    let colours = result.map(|(_, colours)| format!(" returns {}", colours.name()));
    let signature =
        format!("{}({}){}", operation.name, kinds.join(", "), colours.unwrap_or_default());
    let returned = if operation.returns { "Any" } else { "None" };
    _ = writeln!(text, "\n    def {}({parameters}) -> {returned}:", operation.identifier);
    _ = writeln!(text, "        {}", docstring(&signature));
    text.extend((!operation.silent).then_some("        raise NotImplementedError\n"));
}

pub(crate) fn source(net: &Net, kind: AdapterKind) -> String {
    let (groups, is_whole) = (grouped(net), kind == AdapterKind::Standalone);
    let mut text = docstring(&format!("Connects {} to an implementation.", net.file)) + "\n\n";
    if is_whole {
        text += "import json\nimport os\nimport sys\nimport traceback\nimport unicodedata\n";
    }
    text += if is_whole || net.has_calls() { "from typing import Any\n\n\n" } else { "\n" };
    let values = match net.has_calls() {
        true => {
            "Values are as in JSON: an index is its number, a constant its name, and `Row 0` is\n    \
             {\"Row\": 0}. To raise an exception is to fail the test."
        }
        false => {
            "Arguments are texts in CPN ML. To raise an exception is to fail the test. A method\n    \
             `places` may give the tokens of any places after each step, as in {\"Idle\": 1}."
        }
    };
    _ = writeln!(
        text,
        "class System:\n    \"\"\"The system under test. Each test gets a fresh one, and then calls \
         any `close` on it.\n\n    {values}\n    \"\"\"\n\n    def __init__(self) -> None:\n        \
         \"\"\"Brings the implementation to the state of the initial marking.\"\"\""
    );
    groups.iter().for_each(|(operation, group)| write_method(&mut text, operation, group));
    if is_whole {
        text +=
            "\n\n# For each name in the model, that of its method and those of its parameters.\n";
        text += "METHODS: dict[str, tuple[str, dict[str, str]]] = {\n";
        for (Operation { name, identifier, parameters, .. }, _) in &groups {
            let pairs =
                parameters.iter().map(|it| format!("{}: {}", literal(&it.0), literal(&it.1)));
            let pairs = Vec::from_iter(pairs).join(", ");
            _ = writeln!(text, "    {}: ({}, {{{pairs}}}),", literal(name), literal(identifier));
        }
        text += "}\n\n\n";
        text += SERVER;
    }
    text
}

#[cfg(test)]
mod tests {
    use super::identifiers;

    #[test]
    fn any_names_become_distinct_identifiers() {
        let names = ["a b", "a_b", "a-b", "if", "2nd", "", "__init__", "größe", "x'"];
        let expected = ["a_b_", "a_b", "a_b__", "if_", "n_2nd", "n_", "init", "größe", "x"];
        assert_eq!(identifiers(&names), expected);
    }
}
