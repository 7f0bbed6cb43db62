//! The declarations of a model: what they name, and what went wrong in them.

mod colour_set;
mod declare;

use std::fmt;
use std::sync::Arc;

use hashbrown::HashSet;

use super::names::{Binding, Meaning, Names, Poison, TypeBinding};
use super::parser::Fixities;
use super::{ColourSet, Compiled, Lexer, NamedConstants, Scope, Token, Type, library, unquote};
use crate::diagnostic::{Diagnostic, Source, Span};

/// Reads the file that a `use` names, or says why not. The span is that of the `use`.
pub(crate) type Loader = Arc<dyn Fn(&str, &Span) -> Result<Arc<Source>, String> + Send + Sync>;

/// Cheap to make and to clone. `UNIT`, `BOOL`, `INT`, `INTINF`, `REAL`, `TIME`, `STRING`, `P_HIGH`,
/// `P_NORMAL` and `P_LOW` are predeclared, and may be declared again.
#[derive(Clone, Default)]
pub(crate) struct Environment {
    names: Arc<Names>,
    pub(super) fixities: Fixities,
    texts: Arc<Vec<String>>,
    settings: Vec<Setting>,
    loader: Option<Loader>,
    /// The errors of the last `use` or `open` that failed, which may be why a name is unknown.
    failed_import: Option<Poison>,
    real_time: bool,
    discard_writes: bool,
    /// The constants named by declarations that assign to a reference. Any code may read them there.
    stored_constants: NamedConstants,
    /// It compiles code of the library. A failure in that is shown where the model calls it.
    in_library: bool,
}

#[derive(Clone)]
struct Setting {
    name: String,
    value: Span,
    /// The errors of the declaration that took it, if one did.
    outcome: Option<Vec<Diagnostic>>,
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.declarations()).finish()
    }
}

impl Environment {
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes `time ()` a real. Call it before declaring.
    pub fn set_real_time(&mut self, real: bool) {
        self.real_time = real;
    }

    /// Makes the functions that write to files or to the console do nothing. Call it before
    /// declaring.
    pub fn set_discard_writes(&mut self, discard: bool) {
        self.discard_writes = discard;
    }

    pub fn has_real_time(&self) -> bool {
        self.real_time
    }

    /// Without a loader, `use` is an error.
    pub fn set_loader(&mut self, loader: Loader) {
        self.loader = Some(loader);
    }

    /// Makes each later `val name = ...` take this expression. Call it before declaring.
    pub fn set(&mut self, name: &str, value: Span) {
        self.settings.retain(|setting| setting.name != name);
        self.settings.push(Setting { name: name.into(), value, outcome: None });
    }

    /// An error for each [`Self::set`] that met no `val`, or whose expression was wrong.
    pub fn setting_errors(&self) -> Vec<Diagnostic> {
        let errors = self.settings.iter().flat_map(|Setting { name, value, outcome }| {
            outcome.clone().unwrap_or_else(|| {
                let error = Diagnostic::error(format!("the model has no `val {name}` to set"))
                    .note("only a top-level `val` of one name can be set");
                vec![self.suggest(error.located(&value.source.file), name)]
            })
        });
        errors.collect()
    }

    /// The text of each declaration without errors, in order and ending in `;`, with settings applied
    /// and used files spliced in.
    pub fn declarations(&self) -> impl Iterator<Item = &str> {
        self.texts.iter().map(String::as_str)
    }

    /// The colour set that the text names, perhaps quoted.
    pub fn colour_set(&self, name: &Span) -> Compiled<ColourSet> {
        let mut tokens = Lexer::new(name);
        match (tokens.next(), tokens.next()) {
            (Some((Token::Name, range)), None) => self
                .colours_named(&unquote(&name.source.text[range.clone()]), name.source.span(range)),
            _ => Err(vec![Diagnostic::error("expected the name of a colour set").at(name.clone())]),
        }
    }

    fn colours_named(&self, name: &str, span: Span) -> Compiled<ColourSet> {
        match self.type_binding(name) {
            Some(TypeBinding::Colours(colours)) => Ok(colours),
            Some(TypeBinding::Poisoned(errors)) => Err(errors.to_vec()),
            Some(TypeBinding::Constructor(..)) => Err(vec![
                Diagnostic::error(format!("`{name}` is a type, but no colour set")).at(span),
            ]),
            None | Some(TypeBinding::Signature(_)) => Err(self.unknown("colour set", name, span)),
        }
    }

    /// The colour set of a declared `var`.
    pub fn find_variable(&self, name: &str) -> Option<ColourSet> {
        if let Meaning::Var(colours) = &self.names.values.get(name)?.meaning {
            Some(colours.clone())
        } else {
            None
        }
    }

    /// A colour set with all the values of a type, if that is made of the types of colour sets.
    pub fn colours_of_type(&self, ty: &Type) -> Option<ColourSet> {
        let declared = |ty: &Type| {
            self.names.types.values().find_map(|binding| match binding {
                TypeBinding::Colours(colours) if colours.ty() == ty => Some(colours.clone()),
                _ => None,
            })
        };
        ColourSet::of_type(ty, &declared)
    }

    pub fn stored_constants(&self) -> &NamedConstants {
        &self.stored_constants
    }

    pub fn scope(&self) -> Scope<'_> {
        Scope::new(self)
    }

    fn time(&self) -> Option<ColourSet> {
        ColourSet::standard(if self.real_time { "REAL" } else { "INT" })
            .map(|c| c.named("TIME", false, false).into_intinf())
    }

    pub(super) fn names(&self) -> &Names {
        &self.names
    }

    pub(super) fn type_binding(&self, name: &str) -> Option<TypeBinding> {
        self.model_type(name)
            .or_else(|| self.model_type(name.strip_suffix(".cs")?))
            .or_else(|| library::type_binding(name))
    }

    /// A type that the model declares, or a colour set that every model has.
    fn model_type(&self, name: &str) -> Option<TypeBinding> {
        self.names.types.get(name).cloned().or_else(|| match name {
            "TIME" | "time" | "ModelTime.time" | "CPN'Time.time" => {
                self.time().map(TypeBinding::Colours)
            }
            _ => ColourSet::standard(name).cloned().map(TypeBinding::Colours),
        })
    }

    /// What the model declares, or else a function of a colour set, or else the library's.
    pub(super) fn binding(&self, name: &str) -> Option<Binding> {
        if let Some(binding) = self.names.values.get(name) {
            return Some(binding.clone());
        }
        let found =
            self.method(name).or_else(|| library::binding_with_time(name, self.real_time))?;
        Some(if self.discard_writes { library::discarding(name, found) } else { found })
    }

    fn method(&self, name: &str) -> Option<Binding> {
        // Old models write `all'CS` for `CS.all`.
        let old_form = || name.split_once('\'').map(|(method, set)| (set, method));
        let (set, method) = name.rsplit_once('.').or_else(old_form)?;
        match self.model_type(set)? {
            TypeBinding::Colours(colours) => colours.method(method),
            TypeBinding::Poisoned(errors) => {
                Some(Binding::new(Type::unit(), Meaning::Poisoned(errors)))
            }
            TypeBinding::Constructor(..) | TypeBinding::Signature(_) => None,
        }
    }

    /// The errors for a name that means nothing.
    pub(super) fn unknown(&self, what: &str, name: &str, span: Span) -> Vec<Diagnostic> {
        if let Some(TypeBinding::Poisoned(errors)) =
            name.split('.').next().and_then(|s| self.names.types.get(s))
        {
            return errors.to_vec();
        }
        let error =
            self.suggest(Diagnostic::error(format!("unknown {what} `{name:.200}`")).at(span), name);
        self.failed_import.iter().flat_map(|errors| errors.iter().cloned()).chain([error]).collect()
    }

    /// Adds the declared name that may have been meant.
    fn suggest(&self, error: Diagnostic, name: &str) -> Diagnostic {
        // A generated model with many names and many errors would make this quadratic.
        let few = self.names.values.len() + self.names.types.len() < 2000;
        let names = self.names.values.keys().chain(self.names.types.keys()).take_while(|_| few);
        error.suggest(name, names.map(|name| &**name))
    }
}

/// Drops repeats, which arise when several pieces use one failed declaration.
pub(crate) fn distinct(diagnostics: &mut Vec<Diagnostic>) {
    let mut seen = HashSet::new();
    diagnostics.retain(|diagnostic| match diagnostic.span() {
        Some(span) => seen.insert((
            Arc::as_ptr(&span.source).addr(),
            span.range.start,
            diagnostic.message.clone(),
        )),
        None => seen.insert((0, 0, diagnostic.to_string())),
    });
}
