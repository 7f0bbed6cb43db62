//! Tables, JSON, pictures, HTML and exports. It makes text, and leaves printing to `cli`.

pub(crate) mod compare;
mod count;
mod coverage;
pub(crate) mod distributed;
pub(crate) mod generation;
pub(crate) mod graph;
pub(crate) mod json;
mod mutation;
pub(crate) mod orbits;
mod page;
mod pages;
pub(crate) mod picture;
pub(crate) mod requirement;
pub(crate) mod size;
pub(crate) mod standard;
pub(crate) mod suite;
mod table;
pub(crate) mod verdicts;

pub(crate) use page::Page;
pub(crate) use table::{Table, printable};

use crate::results::GraphSize;

/// One model's result, in each form that a batch can print.
pub(crate) trait Report {
    fn size(&self) -> &GraphSize;

    /// For a person. `model` is the argument as typed.
    fn text(&self, model: &str) -> String;

    /// Adds the keys that follow those of the size.
    fn json(&self, object: &mut json::Object);

    /// The cells that follow those of the size in a batch's table, each with its heading.
    /// A spreadsheet gets `every_digit`.
    fn row(&self, every_digit: bool) -> Vec<(&'static str, String)>;
}
