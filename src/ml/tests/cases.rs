//! The language and the library against SML/NJ 110.79, with the library of CPN Tools' simulator
//! loaded into it.
//!
//! Each row of a table in `cases/` is an expression, a tab, and what SML/NJ printed for it: a value,
//! or `raise` and the name of an exception. `cases/declarations.sml` is in scope.

use super::{declared, truth};

fn check(table: &str) {
    let environment = declared(include_str!("cases/declarations.sml"));
    let mut wrong = String::new();
    for row in table.lines() {
        let (expression, expected) = row.split_once('\t').unwrap();
        let condition = match expected.strip_prefix("raise ") {
            Some(name) => format!("(({expression}); false) handle e => exnName e = \"{name}\""),
            None => format!("({expression}) = ({expected})"),
        };
        match truth(&environment, &condition) {
            Ok(true) => {}
            outcome => wrong.push_str(&format!("{row}\n    {outcome:?}\n")),
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn the_language() {
    check(include_str!("cases/language.tsv"));
}

#[test]
fn the_basis() {
    check(include_str!("cases/basis.tsv"));
}

#[test]
fn the_library_of_cpn_tools() {
    check(include_str!("cases/cpn_tools.tsv"));
}
