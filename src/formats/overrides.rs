//! Applies the values and the markings that the user sets in a model, and makes the environment in
//! which its declarations are read.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::modular::set_initial;
use super::{Overrides, read_text};
use crate::diagnostic::{Diagnostic, Source};
use crate::error::{Error, Result};
use crate::ml::Environment;
use crate::net::Net;

impl Overrides {
    /// An environment with these values set, whose `use` reads the files beside `file`.
    pub(super) fn environment(&self, file: &str) -> Environment {
        let mut environment = Environment::new();
        environment.set_discard_writes(self.discard_writes);
        let folder = Path::new(file).parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new(".")).to_owned();
        let used = Arc::clone(&self.used_files);
        environment.set_loader(Arc::new(move |name, _| {
            let path = used_file(&folder, name)?;
            read_text(&used[used.push(path)]).map_err(|error| error.to_string())
        }));
        for (name, value) in &self.values {
            environment
                .set(name, Source::of_setting(("values", &**name).into(), value.as_str()).all());
        }
        environment
    }

    /// Makes the transitions silent whose name or alias fits a pattern.
    pub(super) fn silence(&self, net: &mut Net) -> Result<()> {
        for text in &self.silent {
            let (pattern, mut is_used) = (wildmatch::WildMatch::new(text), false);
            for transition in &mut net.transitions {
                let fits = transition
                    .aliases
                    .iter()
                    .chain([&transition.name])
                    .any(|name| pattern.matches(name));
                transition.silent |= fits;
                is_used |= fits;
            }
            if !is_used {
                let error = Diagnostic::error("no transition has such a name")
                    .at(Source::of_setting("silent".into(), &**text).all())
                    .note("`*` stands for any text, and `?` for any one character");
                return Err(error.into());
            }
        }
        Ok(())
    }

    /// Replaces initial markings.
    pub(super) fn mark(&self, net: &mut Net) -> Result<()> {
        let mut errors = Vec::new();
        for (name, text) in &self.markings {
            let text = Source::of_setting(("markings", &**name).into(), text.as_str()).all();
            let marked = find_place(net, name)
                .map_err(|error| {
                    vec![error.at(Source::of_setting("markings".into(), &**name).all())]
                })
                .and_then(|place| set_initial(&net.environment, &mut net.places[place], &text));
            errors.extend(marked.err().into_iter().flatten());
        }
        if errors.is_empty() { Ok(()) } else { Err(Error::from(errors).or_in(&net.file)) }
    }
}

/// Finds a file in the model's folder or below it, and no other. Models often hold a path on their
/// author's machine, so the path's last part is tried as well.
fn used_file(folder: &Path, name: &str) -> Result<PathBuf, String> {
    let name = name.replace('\\', "/");
    let last = name.rsplit('/').next().unwrap_or_default();
    let inside = |path: &PathBuf| match (path.canonicalize(), folder.canonicalize()) {
        (Ok(path), Ok(folder)) => path.starts_with(folder) && path.is_file(),
        _ => false,
    };
    let path = [folder.join(&name), folder.join(last)].into_iter().find(inside);
    path.ok_or_else(|| format!("there is no file `{last}` beside the model"))
}

/// The place with a name, or else the only one with such an alias.
pub(super) fn find_place(net: &Net, name: &str) -> Result<usize, Diagnostic> {
    if let Some(place) = net.places.iter().position(|place| *place.name == *name) {
        return Ok(place);
    }
    let known_as = |&place: &usize| net.places[place].aliases.iter().any(|alias| **alias == *name);
    let found: Vec<usize> = (0..net.places.len()).filter(known_as).collect();
    match found[..] {
        [place] => Ok(place),
        [] => Err(Diagnostic::error(format!("there is no place `{name}`"))
            .suggest(name, net.places.iter().map(|place| &*place.name))),
        _ => {
            let names = found.iter().take(8).map(|&place| format!("`{}`", net.places[place].name));
            let message = format!("{} places are called `{name}`", found.len());
            let names = names.collect::<Vec<_>>().join(", ");
            Err(Diagnostic::error(message).note(format!("name one of them, such as {names}")))
        }
    }
}
