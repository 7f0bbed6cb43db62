//! The operators of symmetric nets.
//!
//! Beyond the standard, and as the Model Checking Contest's models need: a tuple with a multiset
//! in it is a product of multisets, associative operators take any number of operands, enumerations
//! are ordered, and ranges are cyclic.

use super::sorts::{Shape, SortId, Type};
use super::term::{Form, Term};
use super::{
    MULTISET, Meaning, Namespace, Translation, Translator, integer, literal, only_child, unknown,
};
use crate::formats::pnml::Fault;
use crate::formats::pnml::labels::required;
use crate::formats::xml::Element;

/// The operands of an operator.
fn operands(operator: &Element) -> Translation<Vec<&Element>> {
    let terms = operator.children.iter().map(|child| match child.name() {
        "subterm" => only_child(child),
        _ => Err(Fault::at(child, format!("<{}> may hold only <subterm>", operator.name()))),
    });
    terms.collect()
}

fn exactly<const N: usize>(operator: &Element) -> Translation<[&Element; N]> {
    operands(operator)?.try_into().map_err(|found: Vec<_>| {
        let name = operator.name();
        let found = found.len();
        Fault::at(operator, format!("<{name}> takes {N} operands, not {found}"))
    })
}

/// The operands of an associative operator, and of those like it among them, so that a long chain
/// does not become a deep one in ML.
fn flattened(operator: &Element) -> Translation<Vec<&Element>> {
    let mut flat = Vec::new();
    let mut pending = vec![operator];
    while let Some(term) = pending.pop() {
        if term.name() == operator.name() {
            pending.extend(operands(term)?.into_iter().rev());
        } else {
            flat.push(term);
        }
    }
    Ok(flat)
}

fn no_operands(operator: &Element) -> Fault {
    Fault::at(operator, format!("<{}> has no operands", operator.name()))
}

impl Translator<'_> {
    /// Translates a term. The `expected` sort settles what would be ambiguous, and is not checked.
    pub(super) fn term(
        &mut self,
        element: &Element,
        expected: Option<SortId>,
    ) -> Translation<Term> {
        let term = self.nested(element, |this| this.operation(element, expected))?;
        Ok(self.spread(term, expected))
    }

    fn operation(&mut self, element: &Element, expected: Option<SortId>) -> Translation<Term> {
        match element.name() {
            "variable" => match self.parameters.get(required(element, "refvariable")?) {
                Some(parameter) => Ok(parameter.clone()),
                None => self.application(Namespace::Variable, element, "refvariable"),
            },
            "useroperator" => self.application(Namespace::Operator, element, "declaration"),
            "tuple" => self.tuple(element, expected),

            "dotconstant" => Ok(Term::atom("()", Type::one(self.dot()))),
            "booleanconstant" => {
                let text = match required(element, "value")?.trim() {
                    "true" | "1" => self.library[0].clone(),
                    "false" | "0" => self.library[1].clone(),
                    other => return Err(Fault::at(element, format!("`{other}` is not a boolean"))),
                };
                Ok(Term::atom(text, Type::one(self.boolean())))
            }
            "numberconstant" | "finiteintrangeconstant" => self.number(element),

            "and" => self.connective(element, "andalso"),
            "or" => self.connective(element, "orelse"),
            "not" => {
                let [operand] = exactly(element)?;
                let boolean = Type::one(self.boolean());
                let operand = self.term_of(operand, boolean)?;
                Ok(self.negation(operand))
            }
            "imply" => {
                let [premise, conclusion] = exactly(element)?;
                let boolean = Type::one(self.boolean());
                let premise = self.term_of(premise, boolean)?;
                let operands = [self.negation(premise), self.term_of(conclusion, boolean)?];
                Ok(Term::infix(&operands, "orelse", boolean))
            }

            "equality" => self.comparison(element, "="),
            "inequality" => self.comparison(element, "<>"),
            "lessthan" | "lt" | "ltp" => self.comparison(element, "<"),
            "lessthanorequal" | "leq" => self.comparison(element, "<="),
            "greaterthan" | "gt" | "gtp" => self.comparison(element, ">"),
            "greaterthanorequal" | "geq" => self.comparison(element, ">="),
            "successor" => self.neighbour(element, "succ", expected),
            "predecessor" => self.neighbour(element, "pred", expected),
            "partitionelementof" => {
                let [value] = exactly(element)?;
                let partition = self.declared_sort(element, "refpartition")?;
                let term = self.term(value, None)?;
                self.convert(self.element_of(term, partition.sort), partition, value)
            }

            "addition" => self.arithmetic(element, flattened(element)?, "+"),
            "mult" => self.arithmetic(element, flattened(element)?, "*"),
            "subtraction" => self.arithmetic(element, exactly::<2>(element)?.into(), "-"),
            "div" => self.arithmetic(element, exactly::<2>(element)?.into(), "div"),
            "mod" => self.arithmetic(element, exactly::<2>(element)?.into(), "mod"),

            "add" => self.sum(flattened(element)?, expected, element),
            "subtract" => self.difference(element, expected),
            "numberof" | "scalarproduct" => self.multiple(element, expected),
            "empty" => {
                let sort = self.sort(only_child(element)?, None)?.sort;
                Ok(Term::atom(format!("{MULTISET}.empty"), Type::many(sort)))
            }
            "all" => {
                let sort = self.place_sort(only_child(element)?)?;
                let name = self.finite_name(sort, element)?;
                Ok(Term::new(format!("{name}.all ()"), Form::Call, Type::many(sort)))
            }
            "cardinality" => {
                let [multiset] = exactly(element)?;
                let multiset = self.term(multiset, None)?.into_multiset();
                Ok(Term::call(&format!("{MULTISET}.size"), &[multiset], Type::one(self.integer())))
            }
            "cardinalityof" => {
                let [multiset, value] = exactly(element)?;
                let mut terms = [self.term(value, None)?, self.term(multiset, None)?];
                // The grammar does not give the order of the two.
                if terms[0].ty.multiset {
                    terms.reverse();
                }
                let [one, many] = terms;
                let terms =
                    [self.convert(one, Type::one(many.ty.sort), value)?, many.into_multiset()];
                Ok(Term::call(&format!("{MULTISET}.cf"), &terms, Type::one(self.integer())))
            }
            "contains" => {
                let [whole, part] = exactly(element)?;
                let part_term = self.term(part, None)?;
                let whole = self.term(whole, Some(part_term.ty.sort))?.into_multiset();
                let part_term = self.spread(part_term, Some(whole.ty.sort));
                let operands = [self.convert(part_term, whole.ty, part)?, whole];
                Ok(Term::infix(&operands, "<<=", Type::one(self.boolean())))
            }
            _ => Err(unknown(element, "term")),
        }
    }

    fn application(
        &mut self,
        namespace: Namespace,
        user: &Element,
        key: &str,
    ) -> Translation<Term> {
        let arguments = operands(user)?;
        match self.meaning(namespace, user, key)? {
            Meaning::Value(term) if arguments.is_empty() => Ok(term),
            Meaning::Function(callee, types) if types.len() == arguments.len() => {
                let terms = arguments.iter().zip(types).map(|(term, ty)| self.term_of(term, ty));
                let terms = terms.collect::<Translation<Vec<_>>>()?;
                Ok(Term::call(&callee.to_string(), &terms, callee.ty))
            }
            _ => {
                let id = required(user, key)?;
                let count = arguments.len();
                Err(Fault::at(user, format!("`{id}` does not take {count} operands")))
            }
        }
    }

    fn number(&mut self, element: &Element) -> Translation<Term> {
        let value = integer(element, "value")?;
        let sort = match element.children.first() {
            Some(sort) if element.name() == "finiteintrangeconstant" => self.place_sort(sort)?,
            _ => self.integer(),
        };
        match *self.sorts.shape(sort) {
            Shape::Range(low, high) if !(low..=high).contains(&value) => {
                Err(Fault::at(element, format!("{value} is not in its range, {low} to {high}")))
            }
            _ if !self.sorts.is_integer(sort) => Err(Fault::at(element, "expected a range")),
            _ => Ok(Term::atom(literal(value), Type::one(sort))),
        }
    }

    fn tuple(&mut self, element: &Element, expected: Option<SortId>) -> Translation<Term> {
        let operands = operands(element)?;
        let sorts = match (&operands[..], expected.map(|sort| self.sorts.shape(sort))) {
            ([], _) => return Ok(Term::atom("()", Type::one(self.dot()))),
            ([single], _) => return self.term(single, expected),
            (_, Some(Shape::Product(sorts))) if sorts.len() == operands.len() => sorts.clone(),
            _ => Vec::new(),
        };
        let mut parts = Vec::new();
        for (index, operand) in operands.into_iter().enumerate() {
            let part = self.term(operand, sorts.get(index).copied())?;
            parts.push(match sorts.get(index) {
                Some(&sort) => self.convert(part.clone(), Type { sort, ..part.ty }, operand)?,
                None => part,
            });
        }
        let own = Shape::Product(parts.iter().map(|part| part.ty.sort).collect());
        let sort =
            expected.filter(|_| !sorts.is_empty()).unwrap_or_else(|| self.of_shape(own, None));
        if parts.iter().all(|part| !part.ty.multiset) {
            return Ok(Term::tuple(&parts, Type::one(sort)));
        }
        let factors: Vec<_> = parts.into_iter().map(Term::into_multiset).collect();
        Ok(Term::call(&format!("{}.mult", self.sort_name(sort)), &factors, Type::many(sort)))
    }

    fn negation(&self, operand: Term) -> Term {
        let ty = operand.ty;
        Term::call(&self.library[2], &[operand], ty)
    }

    fn connective(&mut self, element: &Element, operator: &str) -> Translation<Term> {
        let boolean = Type::one(self.boolean());
        self.chain(element, flattened(element)?, operator, boolean)
    }

    fn arithmetic(
        &mut self,
        at: &Element,
        terms: Vec<&Element>,
        operator: &str,
    ) -> Translation<Term> {
        let integer = Type::one(self.integer());
        self.chain(at, terms, operator, integer)
    }

    fn chain(
        &mut self,
        at: &Element,
        operands: Vec<&Element>,
        operator: &str,
        ty: Type,
    ) -> Translation<Term> {
        if operands.is_empty() {
            return Err(no_operands(at));
        }
        let terms = operands.into_iter().map(|operand| self.term_of(operand, ty));
        Ok(Term::infix(&terms.collect::<Translation<Vec<_>>>()?, operator, ty))
    }

    fn comparison(&mut self, element: &Element, operator: &str) -> Translation<Term> {
        let [first, second] = exactly(element)?;
        let (left, right) = (self.term(first, None)?, self.term(second, None)?);
        // A value that is compared with an element of a partition stands for its own element.
        let left = self.element_of(left, right.ty.sort);
        let right = self.element_of(right, left.ty.sort);
        let is_order = !matches!(operator, "=" | "<>");
        let multiset = !is_order && (left.ty.multiset || right.ty.multiset);
        let ty = Type { sort: left.ty.sort, multiset };
        let mut sides = [self.convert(left, ty, first)?, self.convert(right, ty, second)?];
        let boolean = Type::one(self.boolean());
        if multiset {
            let same = Term::infix(&sides, "==", boolean);
            return Ok(if operator == "=" { same } else { self.negation(same) });
        }
        if is_order && !self.sorts.is_integer(ty.sort) {
            let ordinal = format!("{}.ord", self.finite_name(ty.sort, element)?);
            sides = sides.map(|side| Term::call(&ordinal, &[side], ty));
        }
        Ok(Term::infix(&sides, operator, boolean))
    }

    fn neighbour(
        &mut self,
        element: &Element,
        function: &str,
        expected: Option<SortId>,
    ) -> Translation<Term> {
        let [operand] = exactly(element)?;
        let term = self.term(operand, None)?;
        // A bare number takes the range that is expected of it.
        let sort = match expected {
            Some(expected) if !self.sorts.is_finite(term.ty.sort) => expected,
            _ => term.ty.sort,
        };
        let term = self.convert(term, Type::one(sort), operand)?;
        let ty = Type::one(sort);
        Ok(Term::call(&format!("{}.{function}", self.finite_name(sort, element)?), &[term], ty))
    }

    fn finite_name(&self, sort: SortId, user: &Element) -> Translation<&str> {
        let name = self.sort_name(sort);
        let message = || format!("<{}> needs a finite sort, and {name} is not", user.name());
        if self.sorts.is_finite(sort) { Ok(name) } else { Err(Fault::at(user, message())) }
    }

    /// The sum of values and multisets, all of one sort.
    pub(super) fn sum(
        &mut self,
        operands: Vec<&Element>,
        mut sort: Option<SortId>,
        at: &Element,
    ) -> Translation<Term> {
        let mut summands = Vec::new();
        for operand in operands {
            let term = self.term(operand, sort)?;
            let ty = Type::many(*sort.get_or_insert(term.ty.sort));
            summands.push(self.convert(term, ty, operand)?);
        }
        match (summands.len(), sort) {
            (0, Some(sort)) => Ok(Term::atom(format!("{MULTISET}.empty"), Type::many(sort))),
            (0, None) => Err(no_operands(at)),
            (1, _) => Ok(summands.remove(0)),
            _ => Ok(Term::sum(&summands)),
        }
    }

    /// Takes away no more of a colour than there is, as the contest's tools do.
    fn difference(&mut self, element: &Element, expected: Option<SortId>) -> Translation<Term> {
        let mut operands = operands(element)?;
        let taken = operands.split_off(operands.len().min(1));
        let whole = self.sum(operands, expected, element)?;
        let ty = whole.ty;
        let terms = [whole, self.sum(taken, Some(ty.sort), element)?];
        Ok(Term::call(&format!("{MULTISET}.monus"), &terms, ty))
    }

    fn multiple(&mut self, element: &Element, expected: Option<SortId>) -> Translation<Term> {
        let (count, counted) = match operands(element)?[..] {
            [] => return Err(no_operands(element)),
            [single] => return Ok(self.term(single, expected)?.into_multiset()),
            [count, ref counted @ ..] => (count, counted.to_vec()),
        };
        let integer = Type::one(self.integer());
        let count = self.term_of(count, integer)?.within(Form::Atom);
        let counted = match counted[..] {
            [single] => self.term(single, expected)?,
            _ => self.sum(counted, expected, element)?,
        };
        Ok(counted.times(&count))
    }
}
