//! The JavaScript of guards and actions, translated to CPN ML over the functions of `values.sml`.

use std::collections::BTreeSet;

use hashbrown::HashMap;
use logos::Logos;

use crate::diagnostic::{Diagnostic, Span};
use crate::error::{Error, Result};
use crate::formats::cpnl::string_literal;

const MAX_NESTING: usize = 100;

const SUBSET: &str = "a script may have integers, Booleans, strings, variables, assignments, `if`, \
                      `? :`, comparisons, and `+ - * % ! && ||`";

/// Words of JavaScript that are no variables.
const RESERVED: [&str; 19] = [
    "break", "case", "class", "continue", "delete", "do", "else", "for", "function", "if", "in",
    "new", "null", "return", "switch", "this", "throw", "typeof", "while",
];

/// The binary operators, from the loosest to the tightest, each with its function.
const OPERATORS: [&[(&str, &str)]; 6] = [
    &[("||", "")],
    &[("&&", "")],
    &[("==", "equal'"), ("!=", "unequal'"), ("===", "same'"), ("!==", "other'")],
    &[("<", "less'"), ("<=", "atMost'"), (">", "greater'"), (">=", "atLeast'")],
    &[("+", "plus'"), ("-", "minus'")],
    &[("*", "times'"), ("%", "remainder'")],
];

#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip(r"\s+|//[^\n]*|/\*([^*]|\*+[^*/])*\*+/", allow_greedy = true))]
enum Token {
    #[regex(r"[\p{XID_Start}_$][\p{XID_Continue}$]*")]
    Name,
    #[regex(r"[0-9][0-9a-zA-Z_.]*")]
    Number,
    #[regex(r#""[^"\\\n]*"|'[^'\\\n]*'"#)]
    Text,
    #[regex(r"[=!]==?|[-+*%<>]=|\+\+|--|&&|\|\||[-+*%<>=!?:;,.(){}]")]
    Sign,
}

pub(super) struct Variable {
    /// The number of its model, or `None` in the scope that all share.
    pub scope: Option<usize>,
    pub name: String,
    /// Its name in CPN ML.
    pub ml: String,
    pub first_use: Span,
    pub is_assigned: bool,
    /// It is assigned a sum, a difference or a product.
    pub is_counter: bool,
}

#[derive(Default)]
pub(super) struct Variables {
    pub list: Vec<Variable>,
    numbers: HashMap<(Option<usize>, String), usize>,
    /// In how many scopes each name is used.
    pub scopes: HashMap<String, usize>,
    pub greatest_literal: u64,
}

/// An expression, or declarations that bind the variables anew.
#[derive(Clone, Default)]
pub(super) struct Code {
    pub ml: String,
    /// The variables that it reads or assigns.
    pub used: BTreeSet<usize>,
    pub assigned: BTreeSet<usize>,
}

impl Code {
    pub fn append(&mut self, other: &Self) {
        self.ml += &other.ml;
        self.used.extend(&other.used);
        self.assigned.extend(&other.assigned);
    }
}

impl Variables {
    /// A guard, unless its script is empty.
    pub fn guard(&mut self, script: &Span, model: usize) -> Result<Option<Code>> {
        let mut parser = Parser::new(self, script, model);
        let is_empty = matches!(parser.peek(0), "" | ";");
        let ml = (!is_empty).then(|| parser.expression()).transpose()?;
        while parser.eat(";") {}
        parser.expect("")?;
        Ok(ml.map(|ml| Code { ml, ..parser.code }))
    }

    pub fn actions(&mut self, scripts: &[Span], model: usize) -> Result<Code> {
        let mut all = Code::default();
        for script in scripts {
            let mut parser = Parser::new(self, script, model);
            let ml = parser.statements("")?;
            all.append(&Code { ml, ..parser.code });
        }
        Ok(all)
    }

    /// These variables as a tuple. It starts with `()`, so that one variable makes a tuple too.
    pub fn tuple<'a>(&self, numbers: impl IntoIterator<Item = &'a usize>) -> String {
        let names = numbers.into_iter().map(|&number| format!(", {}", self.list[number].ml));
        format!("((){})", names.collect::<String>())
    }

    fn number(&mut self, scope: Option<usize>, at: Span) -> usize {
        let name = at.text().to_owned();
        *self.numbers.entry((scope, name.clone())).or_insert_with(|| {
            let uses = self.scopes.entry_ref(&*name).or_default();
            *uses += 1;
            // No name of JavaScript has a prime, and every function of `values.sml` ends in one.
            let is_free = name.starts_with(|c: char| c.is_ascii_lowercase())
                && crate::ml::quote(&name) == name
                && !["nil", "ref", "bound"].contains(&&*name);
            let ml = match *uses {
                1 if is_free => name.clone(),
                uses => format!("{name}'{uses}"),
            };
            let ml = crate::formats::cpnl::quoted(&ml);
            let (is_assigned, is_counter) = (false, false);
            self.list.push(Variable { scope, name, ml, first_use: at, is_assigned, is_counter });
            self.list.len() - 1
        })
    }
}

struct Parser<'a> {
    variables: &'a mut Variables,
    scope: Option<usize>,
    /// The last one is empty, and never passed.
    tokens: Vec<(Option<Token>, Span)>,
    at: usize,
    depth: usize,
    /// How many sums, differences and products have been read.
    computations: usize,
    code: Code,
}

impl<'a> Parser<'a> {
    fn new(variables: &'a mut Variables, script: &Span, model: usize) -> Self {
        let (start, end) = (script.range.start, script.range.end);
        let tokens = Token::lexer(script.text()).spanned();
        let tokens = tokens
            .map(|(token, at)| (token.ok(), script.source.span(start + at.start..start + at.end)));
        let tokens = tokens.chain([(None, script.source.span(end..end))]).collect();
        // GraphWalker runs such a script wholly in the common scope.
        let scope = (!script.text().contains("global.")).then_some(model);
        Self { variables, scope, tokens, at: 0, depth: 0, computations: 0, code: Code::default() }
    }

    fn peek(&self, ahead: usize) -> &str {
        self.tokens.get(self.at + ahead).map_or("", |(_, span)| span.text())
    }

    fn bump(&mut self) -> Span {
        let span = self.tokens[self.at].1.clone();
        self.at = (self.at + 1).min(self.tokens.len() - 1);
        span
    }

    fn eat(&mut self, text: &str) -> bool {
        (self.peek(0) == text).then(|| self.bump()).is_some()
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.refusal()) }
    }

    fn refusal(&self) -> Error {
        let message = match self.peek(0) {
            "" => "the script ends too early".to_owned(),
            text => format!("`{text}` is not supported here"),
        };
        Diagnostic::error(message).at(self.tokens[self.at].1.clone()).note(SUBSET).into()
    }

    /// Goes one level deeper. The caller restores `depth`.
    fn descend(&mut self) -> Result<usize> {
        if self.depth == MAX_NESTING {
            let error = Diagnostic::error(format!("a script nests at most {MAX_NESTING} deep"));
            return Err(error.at(self.bump()).into());
        }
        self.depth += 1;
        Ok(self.depth - 1)
    }

    fn statements(&mut self, end: &str) -> Result<String> {
        let mut ml = String::new();
        while !self.eat(end) {
            ml += &self.statement()?;
        }
        Ok(ml)
    }

    fn statement(&mut self) -> Result<String> {
        let depth = self.descend()?;
        let ml = if self.eat(";") {
            String::new()
        } else if self.eat("{") {
            self.statements("}")?
        } else if self.eat("if") {
            self.conditional()?
        } else {
            let declares = self.eat("var") || self.eat("let") || self.eat("const");
            let mut ml = self.assignment(declares)?.0;
            while self.eat(",") {
                ml += &self.assignment(declares)?.0;
            }
            // A line end stands for a semicolon.
            let (last, next) = (&self.tokens[self.at - 1].1, &self.tokens[self.at].1);
            let is_new_line = last.source.text[last.range.end..next.range.start].contains('\n');
            if !(self.eat(";") || is_new_line || matches!(self.peek(0), "" | "}")) {
                return Err(self.refusal());
            }
            ml
        };
        self.depth = depth;
        Ok(ml)
    }

    fn conditional(&mut self) -> Result<String> {
        self.expect("(")?;
        let condition = self.expression()?;
        self.expect(")")?;
        let yes = self.statement()?;
        let no = if self.eat("else") { self.statement()? } else { String::new() };
        let all = self.variables.tuple(&self.code.assigned);
        let branch = |body| format!("let val _ = () {body}in {all} end");
        Ok(format!("val {all} = if truth' {condition} then {} else {} ", branch(yes), branch(no)))
    }

    /// Gives the declarations, and the variable that is assigned.
    fn assignment(&mut self, declares: bool) -> Result<(String, String)> {
        let prefix = matches!(self.peek(0), "++" | "--").then(|| self.bump());
        let number = self.variable()?;
        let (name, computations) = (self.variables.list[number].ml.clone(), self.computations);
        let signs = ["=", "++", "--", "+=", "-=", "*=", "%="];
        let sign = match prefix {
            Some(sign) => sign,
            None if signs.contains(&self.peek(0)) => self.bump(),
            None if declares => return Ok((String::new(), name)),
            None => return Err(self.refusal()),
        };
        let (before, value) = match sign.text() {
            "=" if self.peek(1) == "=" => {
                let depth = self.descend()?;
                let inner = self.assignment(false)?;
                self.depth = depth;
                inner
            }
            "=" => (String::new(), self.expression()?),
            "++" => (String::new(), self.apply("-", &name, "(Number ~1)")),
            "--" => (String::new(), self.apply("-", &name, "(Number 1)")),
            compound => {
                let operand = self.expression()?;
                (String::new(), self.apply(&compound[..1], &name, &operand))
            }
        };
        let variable = &mut self.variables.list[number];
        variable.is_assigned = true;
        variable.is_counter |= self.computations > computations;
        self.code.assigned.insert(number);
        Ok((format!("{before}val {name} = {value} "), name))
    }

    fn variable(&mut self) -> Result<usize> {
        if self.peek(0) == "global" && self.peek(1) == "." {
            self.at += 2;
        }
        if self.tokens[self.at].0 != Some(Token::Name) || RESERVED.contains(&self.peek(0)) {
            return Err(self.refusal());
        }
        let name = self.bump();
        if matches!(self.peek(0), "(" | "." | "[") {
            let error = Diagnostic::error("calls, properties and arrays are not supported");
            return Err(error.at(name).note(SUBSET).into());
        }
        let number = self.variables.number(self.scope, name);
        self.code.used.insert(number);
        Ok(number)
    }

    /// Every expression is an atom of CPN ML, or in parentheses.
    fn expression(&mut self) -> Result<String> {
        let depth = self.descend()?;
        let mut ml = self.binary(0)?;
        if self.eat("?") {
            let yes = self.expression()?;
            self.expect(":")?;
            ml = format!("(if truth' {ml} then {yes} else {})", self.expression()?);
        }
        self.depth = depth;
        Ok(ml)
    }

    fn binary(&mut self, level: usize) -> Result<String> {
        let Some(operators) = OPERATORS.get(level) else { return self.unary() };
        let (depth, mut left) = (self.depth, self.binary(level + 1)?);
        while let Some((sign, _)) = operators.iter().find(|(sign, _)| self.eat(sign)) {
            self.descend()?;
            let right = self.binary(level + 1)?;
            left = self.apply(sign, &left, &right);
        }
        self.depth = depth;
        Ok(left)
    }

    fn apply(&mut self, sign: &str, left: &str, right: &str) -> String {
        self.computations += usize::from(matches!(sign, "+" | "-" | "*"));
        let checked = |operand: &str| {
            let mut used = self.code.used.iter().map(|&number| &self.variables.list[number]);
            let variable =
                used.find(|it| it.ml == operand && matches!(sign, "+" | "-" | "*" | "%"));
            variable.map_or(operand.to_owned(), |it| {
                let origin = self.tokens[0].1.source.origin.as_deref().unwrap_or_default();
                let message =
                    string_literal(&format!("`{}` has no value yet in the {origin}", it.name));
                format!("(set' {message} {operand})")
            })
        };
        let (left, right) = (checked(left), checked(right));
        let mut operators = OPERATORS.iter().copied().flatten();
        match (sign, operators.find(|it| it.0 == sign).map_or("", |it| it.1)) {
            ("||", _) => format!("(case {left} of v' => if truth' v' then v' else {right})"),
            ("&&", _) => format!("(case {left} of v' => if truth' v' then {right} else v')"),
            (_, function) => format!("({function} ({left}, {right}))"),
        }
    }

    fn unary(&mut self) -> Result<String> {
        if matches!(self.peek(0), "!" | "-" | "+") {
            let (sign, depth) = (self.bump(), self.descend()?);
            let operand = self.unary()?;
            self.depth = depth;
            return Ok(match sign.text() {
                "!" => format!("(not' {operand})"),
                "-" => format!("(minus' (Number 0, {operand}))"),
                _ => format!("(minus' ({operand}, Number 0))"),
            });
        }
        let ml = match (self.tokens[self.at].0, self.peek(0)) {
            (_, "(") => {
                self.bump();
                let inner = self.expression()?;
                return self.expect(")").map(|()| inner);
            }
            (_, truth @ ("true" | "false")) => format!("(Truth {truth})"),
            (_, "undefined") => "Unset".to_owned(),
            (Some(Token::Text), text) => {
                format!("(Text {})", string_literal(&text[1..text.len() - 1]))
            }
            (Some(Token::Number), digits) => {
                // JavaScript's numbers are exact only up to 2^53.
                let number = digits.parse::<u64>().ok().filter(|&number| number <= 1 << 53);
                let number = number.ok_or_else(|| self.refusal())?;
                self.variables.greatest_literal = self.variables.greatest_literal.max(number);
                format!("(Number {number})")
            }
            _ => return self.variable().map(|number| self.variables.list[number].ml.clone()),
        };
        self.bump();
        Ok(ml)
    }
}
