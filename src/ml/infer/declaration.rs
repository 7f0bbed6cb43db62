//! The types of declarations, at the top level and within `let` alike.

use super::{Checker, TYPE_DEPTH};
use crate::ml::names::{Binding, Meaning, TypeBinding};
use crate::ml::syntax::{
    Clause, Declaration, ExprNode, Form, Name, TypeDefinition, TypeNode, Variant,
};
use crate::ml::term::{Constructor, Step};
use crate::ml::types::{Class, Head, Shape};
use crate::ml::{Type, Value, library};

/// The values and types bound since some point, in order.
#[derive(Default)]
pub(in crate::ml) struct Bound<'a> {
    pub values: Vec<(&'a str, Binding)>,
    pub types: Vec<(&'a str, TypeBinding)>,
}

impl Bound<'_> {
    pub fn len(&self) -> usize {
        self.values.len() + self.types.len()
    }
}

/// How many values and types were bound at some point. The default is the start.
#[derive(Clone, Copy, Default)]
pub(in crate::ml) struct Marks {
    pub values: usize,
    pub types: usize,
}

fn parameters(count: usize) -> impl Iterator<Item = Type> {
    (0..count as u32).map(|id| Type(Shape::Generic(id, Class::Any)))
}

impl<'a> Checker<'a, '_> {
    pub(super) fn marks(&self) -> Marks {
        Marks { values: self.values.mark(), types: self.types.mark() }
    }

    /// Unbinds all since `marks`, and returns it.
    pub fn unwind(&mut self, marks: Marks) -> Bound<'a> {
        Bound { values: self.values.unwind(marks.values), types: self.types.unwind(marks.types) }
    }

    pub(super) fn rebind(
        &mut self,
        Bound { values, types }: Bound<'a>,
        rename: impl Fn(&'a str) -> &'a str,
    ) {
        values.into_iter().for_each(|(name, binding)| self.values.bind(rename(name), binding));
        types.into_iter().for_each(|(name, binding)| self.types.bind(rename(name), binding));
    }

    /// Binds what is declared, and appends what must be evaluated.
    pub fn declarations(&mut self, declarations: &[Declaration<'a>], steps: &mut Vec<Step>) {
        for declaration in declarations {
            let mark = self.type_variables.mark();
            self.declaration(declaration, steps);
            self.type_variables.unwind(mark);
        }
    }

    fn declaration(&mut self, declaration: &Declaration<'a>, steps: &mut Vec<Step>) {
        let marks = self.marks();
        match *declaration {
            Declaration::Val(bindings) => self.values(bindings, steps),
            Declaration::Fun(functions) => steps.push(self.functions(functions)),
            Declaration::Type(definitions) => self.abbreviations(definitions),
            Declaration::Datatype(datatypes, abbreviations) => {
                self.datatypes(datatypes, abbreviations)
            }
            Declaration::ExceptionAlias([new, old]) => match self.binding(old.text) {
                Some(binding) if binding.is_constructor() => {
                    self.values.bind(new.text, Binding { built_in: false, ..binding });
                }
                _ => self.error(old.at, format!("`{}` is not an exception", old.text)),
            },
            Declaration::Exception(exceptions) => {
                for (name, argument) in exceptions {
                    let argument = argument.map(|ty| self.annotation(&ty));
                    self.values.bind(name.text, library::new_exception(name.text, argument));
                }
            }
            Declaration::Local(hidden, shown) => {
                self.declarations(hidden, steps);
                let inner = self.marks();
                self.declarations(shown, steps);
                let bound = self.unwind(inner);
                self.unwind(marks);
                self.rebind(bound, |name| name);
            }
            Declaration::Abstype(datatypes, body) => {
                self.declaration(datatypes, steps);
                let inner = self.marks();
                self.declarations(body, steps);
                let bound = self.unwind(inner);
                self.values.unwind(marks.values);
                self.rebind(bound, |name| name);
            }
            Declaration::Structure { name, signature, body } => {
                self.structure(name, signature, body, steps)
            }
            Declaration::Signature(name, specifications) => self.signature(name, specifications),
            Declaration::Include(structure) => {
                let members = self.members(structure);
                self.rebind(members, |name| name);
            }
            Declaration::Open(structures) => structures.iter().for_each(|name| self.open(*name)),
            Declaration::Nothing => {}
        }
    }

    fn values(&mut self, bindings: &[[ExprNode<'a>; 2]], steps: &mut Vec<Step>) {
        let mut bound = Vec::new();
        for [pattern, value] in bindings {
            let mark = self.values.mark();
            self.unifier.level += 1;
            let (term, ty) = self.infer(value);
            let (general, multiset) = (self.is_value(value), self.is_multiset(value));
            steps.push(Step::Val(self.pattern(pattern, &ty, mark), term, pattern.at));
            self.unifier.level -= 1;
            if !general {
                self.unifier.keep_monomorphic(&ty);
            }
            for (name, binding) in self.values.unwind(mark) {
                let scheme = self.unifier.generalise(&binding.scheme, self.unifier.level + 1);
                bound.push((name, Binding { scheme, multiset, ..binding }));
            }
        }
        self.rebind(Bound { values: bound, types: Vec::new() }, |name| name);
    }

    /// The value restriction: only what cannot make a reference may be polymorphic.
    fn is_value(&self, node: &ExprNode<'a>) -> bool {
        let mut pending = vec![node];
        while let Some(node) = pending.pop() {
            match node.untyped().form {
                Form::Tuple(parts) | Form::List(parts) => pending.extend(parts),
                Form::Record(fields, _) => pending.extend(fields.iter().map(|field| &field.1)),
                Form::Apply([ExprNode { form: Form::Name(name), .. }, argument])
                    if *name != "ref" && self.binding(name).is_some_and(|b| b.is_constructor()) =>
                {
                    pending.push(argument);
                }
                Form::Name(_) | Form::Fn(_) | Form::Selector(_) => {}
                Form::Int(_) | Form::Word(_) | Form::Real(_) | Form::String(_) | Form::Char(_) => {}
                _ => return false,
            }
        }
        true
    }

    fn functions(&mut self, functions: &[(ExprNode<'a>, &'a [Clause<'a>])]) -> Step {
        let mark = self.values.mark();
        self.unifier.level += 1;
        let mut signatures = Vec::new();
        for (head, clauses) in functions {
            // A curried function's type is as deep as it has arguments.
            let arity = clauses[0].patterns.len().min(TYPE_DEPTH + 1);
            let from: Vec<Type> = (0..arity).map(|_| self.unifier.fresh()).collect();
            let to = self.unifier.fresh();
            let ty = from.iter().rfold(to.clone(), |to, from| Type::function(from.clone(), to));
            if let Form::Typed(_, annotation) = head.form {
                let annotation = self.annotation(annotation);
                self.expect(head.at, &annotation, &ty);
            }
            let multiset = clauses.iter().any(|clause| self.is_multiset(&clause.body));
            let local = self.new_local();
            let binding = Binding { multiset, ..Binding::new(ty, Meaning::Local(local)) };
            self.values.bind(head.name().map_or("", |name| name.text), binding);
            signatures.push((local, from, to));
        }
        let bodies =
            functions.iter().zip(signatures).map(|((head, clauses), (local, from, to))| {
                (local, self.rules(clauses, &from, &to, head.at))
            });
        let step = Step::Functions(bodies.collect());
        self.unifier.level -= 1;
        for (name, binding) in self.values.unwind(mark) {
            let scheme = self.unifier.generalise(&binding.scheme, self.unifier.level + 1);
            self.values.bind(name, Binding { scheme, ..binding });
        }
        step
    }

    /// A type in which `names` are the generic variables from 0.
    fn parameterised(&mut self, names: &[Name<'a>], owner: Name<'a>, body: &TypeNode<'a>) -> Type {
        let mark = self.type_variables.mark();
        for (name, parameter) in names.iter().zip(parameters(names.len())) {
            self.bind_type_variable(name.text, parameter);
        }
        let ty = self.annotation(body);
        if let Some((free, _)) = self.type_variables.unwind(mark).get(names.len()) {
            self.error(owner.at, format!("`{free}` is not a parameter of `{}`", owner.text));
        }
        ty
    }

    fn abbreviations(&mut self, definitions: &[TypeDefinition<'a, TypeNode<'a>>]) {
        for TypeDefinition { parameters, name, body } in definitions {
            let body = self.parameterised(parameters, *name, body);
            self.types.bind(name.text, TypeBinding::Constructor(parameters.len(), body));
        }
    }

    fn datatypes(
        &mut self,
        definitions: &[TypeDefinition<'a, &'a [Variant<'a>]>],
        abbreviations: &[TypeDefinition<'a, TypeNode<'a>>],
    ) {
        let mut types = Vec::new();
        for TypeDefinition { parameters: names, name, .. } in definitions {
            let ty = Type::new(Head::declared(name.text), parameters(names.len()));
            self.types.bind(name.text, TypeBinding::Constructor(names.len(), ty.clone()));
            types.push(ty);
        }
        self.abbreviations(abbreviations);
        for (definition, ty) in definitions.iter().zip(types) {
            for (tag, (name, argument)) in (0..).zip(definition.body) {
                let binding = match argument {
                    None => Binding::new(ty.clone(), Meaning::Constant(Value::Union(tag, None))),
                    Some(from) => {
                        let from = self.parameterised(definition.parameters, definition.name, from);
                        let meaning = Meaning::Constructor(Constructor::Union(tag));
                        Binding::new(Type::function(from, ty.clone()), meaning)
                    }
                };
                self.values.bind(name.text, binding);
            }
        }
    }
}
