//! How a message names an option.
//!
//! The library knows no flags. A message holds each option as a [`Setting`] and shows the name of
//! its field, such as `max_length`; the command line writes the same message with `--max-length`.

use std::fmt;

/// An option that a message or a report names. It displays as `max_length` or `time = ignore`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setting {
    /// The field or parameter, such as `max_length`.
    pub name: &'static str,
    /// The value that is meant, or for a list of names and values, the name of the entry.
    pub value: Option<String>,
}

/// How a front end writes an option, such as `--max-length` for `max_length`.
pub type Spelling = fn(&Setting) -> String;

impl From<&'static str> for Setting {
    fn from(name: &'static str) -> Self {
        Self { name, value: None }
    }
}

impl From<(&'static str, &str)> for Setting {
    fn from((name, value): (&'static str, &str)) -> Self {
        Self { name, value: Some(value.to_owned()) }
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        self.value.iter().try_for_each(|value| write!(f, " = {value}"))
    }
}

/// Text that names options: `Sentence::new("{} raises the limit", ["max_steps"])`, or with a
/// value, ``Sentence::new("`{}` drops the time", [("time", "ignore")])``.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Sentence {
    /// It has a `{}` for each of the settings.
    template: &'static str,
    settings: Vec<Setting>,
}

impl Sentence {
    pub fn new<S: Into<Setting>>(
        template: &'static str,
        settings: impl IntoIterator<Item = S>,
    ) -> Self {
        let settings: Vec<_> = settings.into_iter().map(Into::into).collect();
        debug_assert_eq!(template.matches("{}").count(), settings.len(), "{template}");
        Self { template, settings }
    }

    /// Text that names no option.
    pub fn plain(text: &'static str) -> Self {
        Self { template: text, settings: Vec::new() }
    }

    pub fn spelled(&self, spelling: Spelling) -> String {
        let names = self.settings.iter().map(spelling).chain([String::new()]);
        self.template.split("{}").zip(names).map(|(words, name)| format!("{words}{name}")).collect()
    }
}

impl fmt::Display for Sentence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(Setting::to_string))
    }
}
