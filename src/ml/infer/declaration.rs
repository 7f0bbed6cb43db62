//! The types of declarations, at the top level and within `let` alike.

use super::{Checker, TYPE_DEPTH};
use crate::ml::names::{Binding, Meaning, TypeBinding};
use crate::ml::syntax::{
    Clause, Declaration, ExprNode, Form, Name, TypeDefinition, TypeNode, Variant,
};
use crate::ml::term::{Constructor, Step};
use crate::ml::types::{Class, Head, Shape};
use crate::ml::{Type, Value, library};

/// Structures copy their members' names, so nested ones could double them again and again.
const MOST_NAMES: usize = 1 << 20;

/// The values and types bound since some point.
type Bound<'a> = (Vec<(&'a str, Binding)>, Vec<(&'a str, TypeBinding)>);

fn parameters(count: usize) -> impl Iterator<Item = Type> {
    (0..count as u32).map(|id| Type(Shape::Generic(id, Class::Any)))
}

impl<'a> Checker<'a, '_> {
    pub(super) fn marks(&self) -> (usize, usize) {
        (self.values.mark(), self.types.mark())
    }

    pub fn unwind(&mut self, marks: (usize, usize)) -> Bound<'a> {
        (self.values.unwind(marks.0), self.types.unwind(marks.1))
    }

    fn rebind(&mut self, (values, types): Bound<'a>, rename: impl Fn(&'a str) -> &'a str) {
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
        let (marks, arena) = (self.marks(), self.arena);
        match *declaration {
            Declaration::Val(bindings) => self.values(bindings, steps),
            Declaration::Fun(functions) => steps.push(self.functions(functions)),
            Declaration::Type(definitions) => {
                for TypeDefinition { parameters, name, body } in definitions {
                    let body = self.parameterised(parameters, *name, body);
                    self.types.bind(name.text, TypeBinding::Constructor(parameters.len(), body));
                }
            }
            Declaration::Datatype(definitions) => self.datatypes(definitions),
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
            Declaration::Structure(structure, body) => {
                self.declarations(body, steps);
                let bound = self.unwind(marks);
                self.rebind(bound, |name| arena.alloc_str(&format!("{}.{name}", structure.text)));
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
        self.rebind((bound, Vec::new()), |name| name);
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
                Form::Int(_) | Form::Real(_) | Form::String(_) | Form::Char(_) => {}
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

    fn datatypes(&mut self, definitions: &[TypeDefinition<'a, &'a [Variant<'a>]>]) {
        let mut types = Vec::new();
        for TypeDefinition { parameters: names, name, .. } in definitions {
            let ty = Type::new(Head::declared(name.text), parameters(names.len()));
            self.types.bind(name.text, TypeBinding::Constructor(names.len(), ty.clone()));
            types.push(ty);
        }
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

    fn open(&mut self, structure: Name<'a>) {
        let (prefix, arena) = (format!("{}.", structure.text), self.arena);
        let member = |name: &str| name.strip_prefix(&prefix).map(|name| &*arena.alloc_str(name));
        let (values, types) = self.environment.members(&prefix);
        let values =
            values.iter().map(|(name, binding)| (&**name, binding)).chain(self.values.iter());
        let types = types.iter().map(|(name, binding)| (&**name, binding)).chain(self.types.iter());
        let bound: Bound<'a> = (
            values.filter_map(|(name, binding)| Some((member(name)?, binding.clone()))).collect(),
            types.filter_map(|(name, binding)| Some((member(name)?, binding.clone()))).collect(),
        );
        let (count, before) = (bound.0.len() + bound.1.len(), self.marks());
        if count == 0 {
            let span = self.span_of(structure.at);
            self.report(self.environment.unknown("structure", structure.text, span));
        } else if count + before.0 + before.1 > MOST_NAMES {
            self.error(structure.at, format!("this makes more than {MOST_NAMES} names"));
        } else {
            self.rebind(bound, |name| name);
        }
    }
}
