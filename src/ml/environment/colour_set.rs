//! Declarations of colour sets.

use std::sync::Arc;

use bumpalo::Bump;
use hashbrown::HashSet;

use super::Environment;
use crate::diagnostic::{Diagnostic, Span};
use crate::ml::colour::Members;
use crate::ml::machine::{Machine, Purpose, Run};
use crate::ml::names::{Binding, Meaning, TypeBinding};
use crate::ml::syntax::{At, Bounds, ColourSetNode, ExprNode, KindNode, Name};
use crate::ml::term::Constructor;
use crate::ml::types::{Head, compare_labels};
use crate::ml::{ColourSet, Compiled, Context, Field, Kind, NamedConstants, Type, Value};

/// A subset of a colour set with more values than this is not listed.
const MOST_FILTERED: u128 = 1 << 21;

impl Environment {
    pub(super) fn declare_colour_set<'a>(
        &mut self,
        arena: &'a Bump,
        node: &ColourSetNode<'a>,
        span: &Span,
    ) -> Compiled<()> {
        let name = node.name.text;
        let mut builder =
            Builder { environment: self, arena, span, name: node.name, constructors: Vec::new() };
        let colours = builder.build(&node.kind)?;
        if let Some(message) = colours.size_error() {
            return builder.fail(node.name.at, message);
        }
        let declares = |word| node.declared.iter().any(|name| name.text == word);
        let colours = colours.named(name, node.timed, declares("all"));
        let constructors = builder.constructors;
        // In old models, `declare ms` makes the name stand for the multiset of all values.
        if (declares("ms") || declares("all") && colours.size().is_some_and(|size| size < 1 << 12))
            && let Ok(all) =
                colours.all(&mut Machine::new(&mut Context::new(), &[], Purpose::Declaration))
            && (declares("ms")
                || self
                    .binding(name)
                    .is_none_or(|known| known.built_in && known.scheme == Type::exn()))
        {
            let binding = Binding::new(colours.ty().clone().list(), Meaning::Value(all));
            let binding = Binding { named_constants: NamedConstants::within(&colours), ..binding };
            self.bind(name, Binding { multiset: true, ..binding });
        }
        constructors.into_iter().for_each(|(name, binding)| self.bind(&name, binding));
        self.bind_type(name, TypeBinding::Colours(colours));
        Ok(())
    }
}

struct Builder<'e, 'a> {
    environment: &'e Environment,
    arena: &'a Bump,
    span: &'e Span,
    name: Name<'a>,
    constructors: Vec<(Arc<str>, Binding)>,
}

/// All the results, or all the errors.
fn gather<T>(results: impl Iterator<Item = Compiled<T>>) -> Compiled<Vec<T>> {
    let mut errors = Vec::new();
    let all =
        results.filter_map(|result| result.map_err(|more| errors.extend(more)).ok()).collect();
    if errors.is_empty() { Ok(all) } else { Err(errors) }
}

impl<'a> Builder<'_, 'a> {
    fn fail<T>(&self, at: At, message: impl Into<String>) -> Compiled<T> {
        Err(vec![Diagnostic::error(message).at(self.span.source.span(at.range()))])
    }

    fn part(&self, name: &Name<'_>) -> Compiled<ColourSet> {
        self.environment.colours_named(name.text, self.span.source.span(name.at.range()))
    }

    fn evaluate(&self, node: &ExprNode<'a>, ty: &Type) -> Compiled<Value> {
        self.environment.evaluate(self.arena, node, ty, self.span)
    }

    fn bounds<T: PartialOrd>(
        &self,
        nodes: &Bounds<'a>,
        ty: &Type,
        convert: fn(&Value) -> Option<T>,
    ) -> Compiled<(T, T)> {
        let values = gather(nodes.iter().map(|node| self.evaluate(node, ty)))?;
        let at = nodes[0].at.to(nodes[1].at);
        match convert(&values[0]).zip(convert(&values[1])) {
            Some((low, high)) if low <= high => Ok((low, high)),
            Some(_) => self.fail(at, "this range is empty"),
            None => self.fail(at, "these bounds are not two lengths or two single characters"),
        }
    }

    fn ints(&self, nodes: &Bounds<'a>) -> Compiled<(i64, i64)> {
        self.bounds(nodes, &Type::int(), |value| value.int().ok())
    }

    fn lengths(&self, nodes: &Option<Bounds<'a>>) -> Compiled<Option<(u64, u64)>> {
        let length = |value: &Value| value.int().ok()?.try_into().ok();
        nodes.map(|nodes| self.bounds(&nodes, &Type::int(), length)).transpose()
    }

    fn all_differ<'n>(&self, mut names: impl Iterator<Item = &'n Name<'n>>) -> Compiled<()> {
        let mut seen = HashSet::new();
        match names.find(|name| !seen.insert(name.text)) {
            Some(name) => {
                self.fail(name.at, format!("`{}` appears twice in this colour set", name.text))
            }
            None => Ok(()),
        }
    }

    fn constructor(&mut self, name: &Name<'_>, ty: Type, meaning: Meaning) -> Arc<str> {
        let name: Arc<str> = name.text.into();
        self.constructors.push((name.clone(), Binding::new(ty, meaning)));
        name
    }

    fn build(&mut self, node: &KindNode<'a>) -> Compiled<ColourSet> {
        let own = Type::new(Head::declared(self.name.text), []);
        let (kind, ty) = match node {
            KindNode::Alias(name) => return self.part(name),
            KindNode::IntInf(range) => {
                return Ok(self.build(&KindNode::Int(*range))?.into_intinf());
            }
            KindNode::Time => return self.part(&Name { text: "ModelTime.time", ..self.name }),
            KindNode::SubsetBy(base, function) => return self.filtered(self.part(base)?, function),
            KindNode::SubsetWith(base, members) => return self.listed(self.part(base)?, members),
            KindNode::Unit(name) => {
                let name = name.map(|name| {
                    self.constructor(&name, Type::unit(), Meaning::Constant(Value::Unit))
                });
                (Kind::Unit(name), Type::unit())
            }
            KindNode::Bool(names) => {
                self.all_differ(names.iter().flatten())?;
                let mut constant = |name, truth| {
                    self.constructor(&name, Type::bool(), Meaning::Constant(Value::Bool(truth)))
                };
                (
                    Kind::Bool(names.map(|[no, yes]| [constant(no, false), constant(yes, true)])),
                    Type::bool(),
                )
            }
            KindNode::Int(range) => {
                (Kind::Int(range.map(|range| self.ints(&range)).transpose()?), Type::int())
            }
            KindNode::Real(range) => {
                let range =
                    range.map(|range| self.bounds(&range, &Type::real(), |v| v.float().ok()));
                (Kind::Real(range.transpose()?), Type::real())
            }
            KindNode::String(range, length) => {
                let range = range
                    .map(|r| self.bounds(&r, &Type::string(), |v| v.text().ok()?.parse().ok()));
                (
                    Kind::String { characters: range.transpose()?, length: self.lengths(length)? },
                    Type::string(),
                )
            }
            KindNode::Enum(names) => {
                self.all_differ(names.iter())?;
                let constant = |(i, name)| {
                    self.constructor(name, own.clone(), Meaning::Constant(Value::Enum(i)))
                };
                (Kind::Enum((0..).zip(*names).map(constant).collect()), own)
            }
            KindNode::Index(name, range) => {
                let (low, high) = self.ints(range)?;
                let ty = Type::function(Type::int(), own.clone());
                let constructor =
                    self.constructor(name, ty, Meaning::Constructor(Constructor::Index));
                (Kind::Index { constructor, low, high }, own)
            }
            KindNode::Product(names) => {
                let parts = gather(names.iter().map(|name| self.part(name)))?;
                let ty = Type::tuple(parts.iter().map(|part| part.ty().clone()));
                (Kind::Product(parts), ty)
            }
            KindNode::Record(fields) => self.record(fields)?,
            KindNode::List(element, length) => {
                let element = self.part(element)?;
                let ty = element.ty().clone().list();
                (Kind::List { element, length: self.lengths(length)? }, ty)
            }
            KindNode::Union(variants) => (self.union(variants, &own)?, own),
        };
        Ok(ColourSet::new(self.name.text, kind, ty, Members::All))
    }

    fn record(&self, fields: &[(Name<'a>, Name<'a>)]) -> Compiled<(Kind, Type)> {
        self.all_differ(fields.iter().map(|field| &field.0))?;
        let mut fields = gather(fields.iter().enumerate().map(|(declared, (label, set))| {
            Ok(Field { label: label.text.into(), colours: self.part(set)?, declared })
        }))?;
        fields.sort_by(|a, b| compare_labels(&a.label, &b.label));
        let ty = Type::record(
            fields.iter().map(|f| (f.label.clone(), f.colours.ty().clone())).collect(),
        );
        Ok((Kind::Record(fields), ty))
    }

    fn union(&mut self, variants: &[(Name<'a>, Option<Name<'a>>)], own: &Type) -> Compiled<Kind> {
        self.all_differ(variants.iter().map(|variant| &variant.0))?;
        let arguments =
            gather(variants.iter().map(|v| v.1.map(|set| self.part(&set)).transpose()))?;
        let variants = (0..).zip(variants).zip(arguments).map(|((tag, (name, _)), argument)| {
            let (ty, meaning) = match &argument {
                None => (own.clone(), Meaning::Constant(Value::Union(tag, None))),
                Some(from) => (
                    Type::function(from.ty().clone(), own.clone()),
                    Meaning::Constructor(Constructor::Union(tag)),
                ),
            };
            (self.constructor(name, ty, meaning), argument)
        });
        Ok(Kind::Union(variants.collect()))
    }

    fn subset(&self, base: ColourSet, members: Members) -> ColourSet {
        let ty = base.ty().clone();
        ColourSet::new(self.name.text, Kind::Subset(base), ty, members)
    }

    fn filtered(&self, base: ColourSet, node: &ExprNode<'a>) -> Compiled<ColourSet> {
        let function = self.evaluate(node, &Type::function(base.ty().clone(), Type::bool()))?;
        let Some(size) = base.size().filter(|size| *size <= MOST_FILTERED) else {
            return Ok(self.subset(base, Members::Chosen(function)));
        };
        let mut context = Context::new();
        context.fuel += 100 * size as u64;
        let mut machine = Machine::new(&mut context, &[], Purpose::Declaration);
        let members = base.values().filter_map(|value| {
            let chosen = machine.call(&function, value.clone()).and_then(|truth| truth.truth());
            chosen.map(|chosen| chosen.then_some(value)).transpose()
        });
        let span = self.span.source.span(node.at.range());
        let mut members: Vec<_> =
            members.collect::<Run<_>>().map_err(|failure| vec![failure.diagnostic(&span)])?;
        members.sort_by_cached_key(|member| base.listed_position(member));
        Ok(self.subset(base, Members::listed(members)))
    }

    fn listed(&self, base: ColourSet, node: &ExprNode<'a>) -> Compiled<ColourSet> {
        let list = self.evaluate(node, &base.ty().clone().list())?;
        let mut context = Context::new();
        let mut machine = Machine::new(&mut context, &[], Purpose::Declaration);
        let members = list.items().into_iter().flat_map(|list| list.runs());
        let members =
            members.map(|(value, _)| base.pay_for(value, 1, &mut machine).map(|()| value.clone()));
        let span = self.span.source.span(node.at.range());
        let members: Vec<_> = members.collect::<Run<_>>().map_err(|f| vec![f.diagnostic(&span)])?;
        match members.iter().find(|value| !base.contains(value)) {
            Some(value) => {
                self.fail(node.at, format!("`{:.200}` is not in {}", base.show(value), base.name()))
            }
            None => Ok(self.subset(base, Members::listed(members))),
        }
    }
}
