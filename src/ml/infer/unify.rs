//! Unification with levels for generalisation (Rémy), classes for equality and overloading, and
//! unknown records of which some fields are known.
//!
//! Types can grow exponentially with the program, so all work here is drawn from a budget.

use std::sync::Arc;

use crate::ml::types::{Class, Head, Known, Shape, Type};

/// Types are at most this deep, which bounds recursion over them and over values too.
pub(in crate::ml) const TYPE_DEPTH: usize = 100;

#[derive(Clone)]
enum Unknown {
    Solved(Type),
    Open(Open),
}

#[derive(Clone)]
struct Open {
    /// How many generalising declarations enclose its outermost use.
    level: u32,
    class: Class,
    /// If it is a record: the fields that it is known to have.
    fields: Option<Vec<(Arc<str>, Type)>>,
}

#[derive(Clone)]
pub(in crate::ml) struct Unifier {
    unknowns: Vec<Unknown>,
    pub level: u32,
    budget: usize,
}

impl Unifier {
    pub fn new(text_length: usize) -> Self {
        Self { unknowns: Vec::new(), level: 0, budget: 1_000_000 + 100 * text_length }
    }

    /// Whether types grew too large, after which no answer means anything.
    pub fn is_exhausted(&self) -> bool {
        self.budget == 0
    }

    fn spend(&mut self, depth: usize) -> bool {
        self.budget = if depth > TYPE_DEPTH { 0 } else { self.budget.saturating_sub(1) };
        self.budget > 0
    }

    pub fn fresh(&mut self) -> Type {
        self.fresh_in(Class::Any)
    }

    pub fn fresh_in(&mut self, class: Class) -> Type {
        // Overloading is resolved once, by the whole top-level declaration: it is never generalised.
        let level = if class > Class::Equality { 0 } else { self.level };
        self.add(Open { level, class, fields: None })
    }

    /// A record with at least these fields. Like overloading, it is never generalised.
    pub fn flexible(&mut self, fields: Vec<(Arc<str>, Type)>) -> Type {
        for (_, field) in &fields {
            self.restrain(field, None, 0, Class::Any, 0);
        }
        self.add(Open { level: 0, class: Class::Any, fields: Some(fields) })
    }

    fn add(&mut self, open: Open) -> Type {
        self.unknowns.push(Unknown::Open(open));
        Type(Shape::Unknown(self.unknowns.len() as u32 - 1))
    }

    /// Follows solved unknowns at the top of a type.
    pub fn shallow(&self, ty: &Type) -> Type {
        let mut ty = ty;
        while let Shape::Unknown(id) = ty.0
            && let Unknown::Solved(solution) = &self.unknowns[id as usize]
        {
            ty = solution;
        }
        ty.clone()
    }

    fn open(&mut self, id: u32) -> Option<&mut Open> {
        match &mut self.unknowns[id as usize] {
            Unknown::Open(open) => Some(open),
            Unknown::Solved(_) => None,
        }
    }

    pub fn unify(&mut self, a: &Type, b: &Type) -> bool {
        self.unify_at(a, b, 0)
    }

    /// Unifies, or else leaves everything as it was.
    pub fn attempt(&mut self, a: &Type, b: &Type) -> bool {
        let before = self.unknowns.clone();
        let unified = self.unify(a, b);
        if !unified {
            self.unknowns = before;
        }
        unified
    }

    fn unify_at(&mut self, a: &Type, b: &Type, depth: usize) -> bool {
        let (a, b) = (self.shallow(a), self.shallow(b));
        self.spend(depth)
            && match (&a.0, &b.0) {
                (Shape::Known(a), Shape::Known(b)) => {
                    Arc::ptr_eq(a, b)
                        || a.head == b.head
                            && a.arguments.len() == b.arguments.len()
                            && (a.arguments.iter().zip(&b.arguments))
                                .all(|(a, b)| self.unify_at(a, b, depth + 1))
                }
                (Shape::Unknown(x), Shape::Unknown(y)) if x == y => true,
                // The younger points to the older, which keeps chains short.
                (Shape::Unknown(x), Shape::Unknown(y)) if x < y => self.solve(*y, &a, depth),
                (Shape::Unknown(id), _) => self.solve(*id, &b, depth),
                (_, Shape::Unknown(id)) => self.solve(*id, &a, depth),
                _ => false,
            }
    }

    fn solve(&mut self, id: u32, solution: &Type, depth: usize) -> bool {
        let Some(Open { level, class, fields }) = self.open(id).cloned() else { return false };
        let solved = self.restrain(solution, Some(id), level, class, depth)
            && fields.is_none_or(|fields| self.has_fields(solution, fields, depth + 1));
        if solved {
            self.unknowns[id as usize] = Unknown::Solved(solution.clone());
        }
        solved
    }

    fn has_fields(&mut self, record: &Type, fields: Vec<(Arc<str>, Type)>, depth: usize) -> bool {
        let Shape::Unknown(id) = record.0 else {
            let Some(known) = record.known() else { return false };
            return matches!(known.head, Head::Tuple | Head::Record(_))
                && fields.iter().all(|(label, ty)| {
                    known
                        .field(label)
                        .is_some_and(|i| self.unify_at(ty, &known.arguments[i], depth))
                });
        };
        let Some(open) = self.open(id).filter(|open| open.class <= Class::Equality) else {
            return false;
        };
        let class = open.class;
        let mut merged = open.fields.clone().unwrap_or_default();
        for (label, ty) in fields {
            let fits = match merged.iter().find(|(other, _)| *other == label) {
                Some((_, other)) => self.unify_at(&ty, other, depth),
                None => {
                    merged.push((label, ty.clone()));
                    self.restrain(&ty, Some(id), 0, class, depth)
                }
            };
            if !fits {
                return false;
            }
        }
        self.open(id).map(|open| open.fields = Some(merged)).is_some()
    }

    /// Checks that `ty` is in `class` and does not hold the unknown `own` (the occurs check), and
    /// lowers its unknowns to `level`.
    fn restrain(
        &mut self,
        ty: &Type,
        own: Option<u32>,
        level: u32,
        class: Class,
        depth: usize,
    ) -> bool {
        let ty = self.shallow(ty);
        if !self.spend(depth + ty.depth()) {
            return false;
        }
        match &ty.0 {
            Shape::Generic(..) => false,
            Shape::Unknown(id) => {
                let Some(open) = self.open(*id).filter(|_| Some(*id) != own) else { return false };
                if class > Class::Equality && open.fields.is_some() {
                    return false;
                }
                (open.level, open.class) = (open.level.min(level), open.class.max(class));
                let fields = open.fields.clone().unwrap_or_default();
                fields.iter().all(|(_, field)| self.restrain(field, own, level, class, depth + 1))
            }
            Shape::Known(known) => {
                let inner = if known.head == Head::Basic("ref") { Class::Any } else { class };
                is_in(known, class)
                    && (known.ground
                        || (known.arguments.iter())
                            .all(|part| self.restrain(part, own, level, inner, depth + 1)))
            }
        }
    }

    /// Keeps the unknowns of a type from being generalised at the current level, as for `ref []`.
    pub fn keep_monomorphic(&mut self, ty: &Type) {
        self.restrain(ty, None, self.level, Class::Any, 0);
    }

    /// Rebuilds a type with each variable replaced.
    fn map(
        &mut self,
        ty: &Type,
        depth: usize,
        replace: &mut impl FnMut(&mut Self, Type) -> Type,
    ) -> Type {
        let ty = self.shallow(ty);
        if !self.spend(depth + ty.depth()) {
            return Type::unit();
        }
        match ty.known() {
            Some(known) if known.ground => ty,
            Some(known) => {
                let parts = known.arguments.iter().map(|part| self.map(part, depth + 1, replace));
                Type::new(known.head.clone(), parts)
            }
            None => replace(self, ty),
        }
    }

    pub fn instantiate(&mut self, scheme: &Type) -> Type {
        let mut chosen = hashbrown::HashMap::new();
        self.map(scheme, 0, &mut |unifier, variable| match variable.0 {
            Shape::Generic(id, class) => {
                chosen.entry(id).or_insert_with(|| unifier.fresh_in(class)).clone()
            }
            _ => variable,
        })
    }

    /// Puts `arguments` for the parameters of a type constructor's definition.
    pub fn substitute(&mut self, body: &Type, arguments: &[Type]) -> Type {
        self.map(body, 0, &mut |_, variable| match variable.0 {
            Shape::Generic(id, _) => arguments.get(id as usize).cloned().unwrap_or(variable),
            _ => variable,
        })
    }

    /// Quantifies the unknowns of level `least` and above.
    pub fn generalise(&mut self, ty: &Type, least: u32) -> Type {
        self.map(ty, 0, &mut |unifier, variable| match variable.0 {
            Shape::Unknown(id) => match unifier.open(id) {
                Some(open) if open.level >= least => Type(Shape::Generic(id, open.class)),
                _ => variable,
            },
            _ => variable,
        })
    }

    /// Replaces each unknown with a type that nothing else has.
    pub fn close(&mut self, ty: &Type) -> Type {
        self.map(ty, 0, &mut |_, variable| match variable.0 {
            Shape::Unknown(_) => Type::new(Head::declared("?"), []),
            _ => variable,
        })
    }

    /// The type for a message. An unknown record shows the fields that it must have.
    pub fn describe(&mut self, ty: &Type) -> String {
        let ty = self.shallow(ty);
        if let Shape::Unknown(id) = ty.0
            && let Some(Open { fields: Some(fields), .. }) = self.open(id)
        {
            let labels: String = fields.iter().map(|(label, _)| format!("{label}, ")).collect();
            return format!("{{{labels}...}}");
        }
        self.generalise(&ty, 0).to_string()
    }

    /// Makes `int` of whatever is still overloaded.
    pub fn resolve_overloading(&mut self) {
        for unknown in &mut self.unknowns {
            if matches!(unknown, Unknown::Open(open) if open.class > Class::Equality) {
                *unknown = Unknown::Solved(Type::int());
            }
        }
    }
}

fn is_in(known: &Known, class: Class) -> bool {
    match class {
        Class::Any => true,
        Class::Equality => known.equality,
        Class::Ordered => {
            matches!(known.head, Head::Basic("int" | "word" | "real" | "string" | "char"))
        }
        Class::Number => matches!(known.head, Head::Basic("int" | "word" | "real")),
        Class::Whole => matches!(known.head, Head::Basic("int" | "word")),
    }
}
