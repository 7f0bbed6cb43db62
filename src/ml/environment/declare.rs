//! Takes declarations one by one: each is parsed, checked and evaluated before the next.

use std::sync::Arc;

use bumpalo::Bump;

use super::{Environment, distinct};
use crate::diagnostic::{Diagnostic, Source, Span};
use crate::ml::compile::Program;
use crate::ml::infer::{Bound, Checker, Marks};
use crate::ml::machine::{Cause, Machine, Purpose};
use crate::ml::names::{Binding, Meaning, Names, Poison, TypeBinding};
use crate::ml::parser::{Lexeme, Parser};
use crate::ml::syntax::{Declaration, ExprNode, Form, Item};
use crate::ml::term::Term;
use crate::ml::{Compiled, Context, EffectKind, NamedConstants, Token, Type, Value, unquote};

/// The most files that one run of declarations may `use`, and how deep: files may use each other.
const MOST_FILES: usize = 1000;
const DEEPEST_USE: usize = 16;

/// The state of one call of [`Environment::declare`].
#[derive(Default)]
struct Declaring {
    errors: Vec<Diagnostic>,
    files: usize,
    depth: usize,
}

impl Environment {
    /// Takes a run of declarations and returns all their errors. A declaration that fails poisons
    /// its names: whatever uses one fails with the same errors (see [`distinct`]).
    pub fn declare(&mut self, text: &Span) -> Vec<Diagnostic> {
        let mut run = Declaring::default();
        self.declare_all(text, true, &mut run);
        distinct(&mut run.errors);
        run.errors
    }

    /// What some declarations of the library bind.
    pub(in crate::ml) fn library_names(text: &str) -> Compiled<Names> {
        let mut environment = Self { in_library: true, ..Self::default() };
        let errors = environment.declare(&Source::whole("the library", text).all());
        if errors.is_empty() { Ok(Arc::unwrap_or_clone(environment.names)) } else { Err(errors) }
    }

    fn declare_all(&mut self, text: &Span, with_settings: bool, run: &mut Declaring) {
        let arena = Bump::new();
        let mut parser = Parser::new(&arena, text, self.fixities.clone());
        while parser.peek().is_some() {
            if parser.eat(";") {
                continue;
            }
            let start = parser.position;
            // Moved in and out, so that a run of fixity declarations never copies the table.
            parser.fixities = std::mem::take(&mut self.fixities);
            let item = parser.item();
            self.fixities = std::mem::take(&mut parser.fixities);
            if item.is_err() {
                parser.recover(start);
            }
            let lexemes = &parser.lexemes[start..parser.position];
            let span = text.source.span(lexemes[0].at.to(lexemes[lexemes.len() - 1].at).range());
            let outcome = match item {
                Ok(Item::Use(file)) => self.load(&arena, &file, &span, run),
                Ok(item) if with_settings && self.apply_settings(&item, &span, run) => Ok(()),
                Ok(item) => self.take(&arena, &item, &span),
                Err(error) => Err(vec![*error]),
            };
            if let Err(errors) = outcome {
                self.poison(lexemes, &errors[..].into());
                run.errors.extend(errors);
            }
        }
    }

    fn take<'a>(&mut self, arena: &'a Bump, item: &Item<'a>, span: &Span) -> Compiled<()> {
        match item {
            Item::Declaration(declaration) => self.declaration(arena, declaration, span)?,
            Item::ColourSet(node) => self.declare_colour_set(arena, node, span)?,
            Item::Var(names, set) => {
                let colours = self.colours_named(set.text, span.source.span(set.at.range()))?;
                let binding = Binding::new(colours.ty().clone(), Meaning::Var(colours));
                names.iter().for_each(|name| self.bind(name.text, binding.clone()));
            }
            Item::Use(_) => {}
        }
        Arc::make_mut(&mut self.texts).push(format!("{};", span.text()));
        Ok(())
    }

    pub(super) fn bind(&mut self, name: &str, binding: Binding) {
        Arc::make_mut(&mut self.names).values.insert(name.into(), binding);
    }

    pub(super) fn bind_type(&mut self, name: &str, binding: TypeBinding) {
        Arc::make_mut(&mut self.names).types.insert(name.into(), binding);
    }

    fn declaration<'a>(
        &mut self,
        arena: &'a Bump,
        declaration: &Declaration<'a>,
        span: &Span,
    ) -> Compiled<()> {
        let mut checker = Checker::new(arena, span.clone(), self);
        let mut steps = Vec::new();
        checker.declarations(std::slice::from_ref(declaration), &mut steps);
        checker.finish()?;
        let Bound { values, types } = checker.unwind(Marks::default());
        let locals = values.iter().filter_map(|(_, binding)| match binding.meaning {
            Meaning::Local(local) => Some(Term::Local(local)),
            _ => None,
        });
        let term = Term::Let(steps, Box::new(Term::List(locals.collect())));
        let program =
            Program::new(&term, &checker.unifier, (!self.in_library).then_some(&span.source));
        let mut context = Context::new();
        let mut machine = Machine::new(&mut context, &[], Purpose::Declaration);
        let results = match program.run(&mut machine) {
            Ok(results) => Ok(results.items().cloned().unwrap_or_default()),
            // The model may never need these values, so only their use is an error.
            Err(failure) if matches!(failure.cause, Cause::Refused(..) | Cause::Unavailable(_)) => {
                Err(Arc::new(failure.diagnostic(span)))
            }
            Err(failure) => return Err(vec![failure.diagnostic(span)]),
        };
        let mut results = results.as_ref().map(|results| results.iter());
        let mut exported = Vec::new();
        let named_constants = checker.named_constants();
        for (name, mut binding) in values {
            // `val l = rev []` may be polymorphic, although it is no value, unless `ref` was applied.
            binding.scheme = match machine.made_reference {
                true => checker.unifier.close(&binding.scheme),
                false => checker.unifier.generalise(&binding.scheme, 0),
            };
            if let Meaning::Local(_) = binding.meaning {
                if results.is_err() || !binding.scheme.admits_equality() {
                    binding.effects = program.effects.clone();
                }
                binding.named_constants = named_constants.clone();
                binding.meaning = match &mut results {
                    Ok(results) => Meaning::Value(results.next().cloned().unwrap_or_default()),
                    Err(reason) => Meaning::Unavailable(Arc::clone(reason)),
                };
            }
            exported.push((name.to_owned(), binding));
        }
        checker.finish()?;
        let types: Vec<_> = types.into_iter().map(|(name, ty)| (name.to_owned(), ty)).collect();
        drop(checker);
        if program.effects.find(EffectKind::WritesReference).is_some() {
            self.stored_constants =
                NamedConstants::union([&self.stored_constants, &named_constants]);
        }
        if let Declaration::Structure { name, .. } = declaration {
            self.forget_structure(name.text);
        }
        exported.into_iter().for_each(|(name, binding)| self.bind(&name, binding));
        types.into_iter().for_each(|(name, ty)| self.bind_type(&name, ty));
        Ok(())
    }

    /// Unbinds the members of a structure, since a new one of the same name hides them all.
    fn forget_structure(&mut self, structure: &str) {
        let prefix = format!("{structure}.");
        let names = Arc::make_mut(&mut self.names);
        names.values.retain(|name, _| !name.starts_with(&prefix));
        names.types.retain(|name, _| !name.starts_with(&prefix));
    }

    /// The value of an expression within a declaration.
    pub(super) fn evaluate<'a>(
        &self,
        arena: &'a Bump,
        node: &ExprNode<'a>,
        ty: &Type,
        span: &Span,
    ) -> Compiled<Value> {
        let span = span.source.span(node.at.range());
        let mut checker = Checker::new(arena, span.clone(), self);
        let term = checker.check(node, ty);
        checker.finish()?;
        let program = Program::new(&term, &checker.unifier, Some(&span.source));
        let value = program.run(&mut Machine::new(&mut Context::new(), &[], Purpose::Declaration));
        value.map_err(|failure| vec![failure.diagnostic(&span)])
    }

    fn load<'a>(
        &mut self,
        arena: &'a Bump,
        file: &ExprNode<'a>,
        span: &Span,
        run: &mut Declaring,
    ) -> Compiled<()> {
        let file = self.evaluate(arena, file, &Type::string(), span)?;
        let file = file.text().unwrap_or_default();
        let source = match &self.loader {
            _ if run.files >= MOST_FILES || run.depth >= DEEPEST_USE => {
                Err("files use each other without end".into())
            }
            Some(loader) => loader(file, span),
            None => Err("files cannot be used here".into()),
        };
        let fail = |reason| {
            vec![Diagnostic::error(format!("cannot use `{file}`: {reason}")).at(span.clone())]
        };
        let source = source.map_err(fail)?;
        (run.files, run.depth) = (run.files + 1, run.depth + 1);
        self.declare_all(&source.all(), true, run);
        run.depth -= 1;
        Ok(())
    }

    /// If settings name what `item` declares, takes it with their expressions instead.
    fn apply_settings(&mut self, item: &Item<'_>, span: &Span, run: &mut Declaring) -> bool {
        let Item::Declaration(Declaration::Val(bindings)) = item else { return false };
        let mut text = String::new();
        let mut copied = span.range.start;
        let mut applied = Vec::new();
        for [pattern, value] in *bindings {
            let name = pattern.name().map(|name| name.text);
            let Some(index) = self.settings.iter().position(|s| Some(&*s.name) == name) else {
                continue;
            };
            // A `globref`'s value is `ref` applied to what follows the `=`.
            let value = match value.form {
                Form::Apply([_, inner]) if value.at.start == span.range.start => inner,
                _ => value,
            };
            let arena = Bump::new();
            let new = self.settings[index].value.clone();
            match Parser::new(&arena, &new, self.fixities.clone()).whole_expression() {
                Ok(node) => {
                    text.extend([
                        &span.source.text[copied..value.at.start],
                        &new.source.text[node.at.range()],
                    ]);
                    copied = value.at.end;
                    applied.push(index);
                }
                Err(error) => self.settings[index].outcome = Some(vec![*error]),
            }
        }
        let Some(first) = applied.first() else { return false };
        text.push_str(&span.source.text[copied..span.range.end]);
        let source = Source::whole(self.settings[*first].value.source.file.clone(), text);
        let before = run.errors.len();
        self.declare_all(&source.all(), false, run);
        applied
            .iter()
            .for_each(|i| self.settings[*i].outcome = Some(run.errors[before..].to_vec()));
        true
    }

    /// Poisons the names that a failed declaration seems to declare. It goes by the lexemes, since
    /// there may be no syntax tree.
    fn poison(&mut self, lexemes: &[Lexeme<'_>], errors: &Poison) {
        let mut keyword = "";
        let mut heading = false;
        let mut blocks = 0;
        let mut previous = "";
        // In `local`, the declarations that count lie one block deep.
        let outermost = isize::from(lexemes[0].text == "local");
        if matches!(lexemes[0].text, "use" | "open") {
            self.failed_import = Some(errors.clone());
        }
        for (position, lexeme) in lexemes.iter().enumerate() {
            blocks += lexeme.blocks();
            let text = lexeme.text;
            match text {
                _ if blocks > outermost => continue,
                "val" | "fun" | "exception" | "type" | "datatype" | "structure" | "colset"
                | "globref" => {
                    (keyword, heading) = (text, true);
                }
                "var" if position == 0 => (keyword, heading) = (text, true),
                "color" if position == 0 => (keyword, heading) = ("colset", true),
                "and" => heading = keyword != "colset",
                "=" | ":" | "of" => heading = false,
                _ if lexeme.token != Token::Name => {}
                _ if heading && matches!(keyword, "type" | "datatype" | "structure" | "colset") => {
                    self.bind_type(&unquote(text), TypeBinding::Poisoned(errors.clone()));
                }
                _ => {
                    let name = unquote(text);
                    let known = self.binding(&name);
                    let declared = match keyword {
                        "val" => heading && !known.is_some_and(|binding| binding.is_constructor()),
                        "datatype" => matches!(previous, "=" | "|"),
                        "colset" => {
                            known.is_none()
                                && matches!(
                                    previous,
                                    "with" | "|" | "index" | "union" | "+" | "(" | ","
                                )
                        }
                        _ => heading,
                    };
                    if declared {
                        self.bind(
                            &name,
                            Binding::new(Type::unit(), Meaning::Poisoned(errors.clone())),
                        );
                    }
                    heading &= matches!(keyword, "val" | "var");
                }
            }
            previous = text;
        }
    }
}
