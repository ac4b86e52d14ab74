//! Text to a syntax tree, with the usual precedence: `-x^2` is `-(x^2)`.

use crate::expression::Binary;
use crate::{Error, Result};
use std::ops::Range;

/// The most characters in one expression, and the deepest that it may nest.
const LONGEST: usize = 4000;
const DEEPEST: usize = 100;

/// A symbol comes before any that it starts with.
const COMPARISONS: [(&str, Binary); 6] = [
    ("<=", Binary::LessOrEqual),
    (">=", Binary::GreaterOrEqual),
    ("==", Binary::Equal),
    ("!=", Binary::NotEqual),
    ("<", Binary::Less),
    (">", Binary::Greater),
];

#[derive(Debug, Clone)]
pub(crate) struct Syntax<'a> {
    pub kind: Kind<'a>,
    source: &'a str,
    span: Range<usize>,
    depth: usize,
}

#[derive(Debug, Clone)]
pub(crate) enum Kind<'a> {
    Number(f64),
    Name(&'a str),
    /// `"Total"`, which only a column of labels is compared with.
    Text(&'a str),
    /// `@name`.
    Saved(&'a str),
    /// A name with its arguments, each perhaps named.
    Call(&'a str, Vec<(Option<&'a str>, Syntax<'a>)>),
    Tuple(Vec<Syntax<'a>>),
    Negate(Box<Syntax<'a>>),
    Binary(Binary, Box<[Syntax<'a>; 2]>),
    /// `observed ~ model`.
    Formula(Box<[Syntax<'a>; 2]>),
}

impl<'a> Syntax<'a> {
    pub fn parse(source: &'a str) -> Result<Self> {
        require!(source.chars().count() <= LONGEST, "an expression may have at most {LONGEST} characters; shorten it");
        let mut parser = Parser { source, at: 0, depth: 0 };
        if let Some(name) = source.trim().strip_prefix('@') {
            return parser.node(Kind::Saved(name), 0);
        }
        let mut tree = parser.expression()?;
        if parser.eat("~") {
            let model = parser.sum()?;
            tree = parser.node(Kind::Formula(Box::new([tree, model])), 0)?;
        }
        match parser.rest().is_empty() {
            true => Ok(tree),
            false => Err(parser.expected("an operator such as * or the end (put backticks round a name with spaces)")),
        }
    }

    /// The text that this node was read from.
    pub fn text(&self) -> &'a str {
        self.source[self.span.clone()].trim()
    }

    /// An error that points at this node.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        pointing(self.source, self.span.start, self.text().chars().count(), message)
    }

    /// The name of a call or a bare word, which is a call without arguments.
    pub fn head(&self) -> Option<&'a str> {
        if let Kind::Name(name) | Kind::Call(name, _) = self.kind { Some(name) } else { None }
    }

    /// A call's arguments in the order of `names`, whether they were given by position or by name.
    pub fn optional_arguments<const N: usize>(&self, names: [&str; N]) -> Result<[Option<&Syntax<'a>>; N]> {
        let found = self.arguments_among(&names)?;
        Ok(std::array::from_fn(|i| found[i]))
    }

    /// The same for any number of names.
    pub fn arguments_among(&self, names: &[&str]) -> Result<Vec<Option<&Syntax<'a>>>> {
        let mut found = vec![None; names.len()];
        let Kind::Call(head, arguments) = &self.kind else { return Ok(found) };
        let usage = || {
            if names.is_empty() {
                format!("`{head}` takes no arguments")
            } else {
                format!("write {head}({})", names.join(", "))
            }
        };
        for (name, argument) in arguments {
            let place = match name {
                Some(name) => names.iter().position(|known| known == name),
                None => found.iter().position(Option::is_none),
            };
            match (place.filter(|&place| found[place].is_none()), name) {
                (Some(place), _) => found[place] = Some(argument),
                (None, Some(name)) => {
                    return Err(argument.error(format!("`{name}` is unknown or repeated; {}", usage())));
                }
                (None, None) => return Err(argument.error(format!("too many arguments; {}", usage()))),
            }
        }
        Ok(found)
    }

    /// The same, where all are required.
    pub fn arguments<const N: usize>(&self, names: [&str; N]) -> Result<[&Syntax<'a>; N]> {
        let found = self.optional_arguments(names)?;
        match found.iter().position(Option::is_none) {
            Some(i) => Err(self.missing(names[i], &names)),
            None => Ok(found.map(|argument| argument.unwrap_or(self))),
        }
    }

    /// Whether a call gives an argument by this name.
    pub fn names(&self, name: &str) -> bool {
        matches!(&self.kind, Kind::Call(_, arguments) if arguments.iter().any(|argument| argument.0 == Some(name)))
    }

    /// The error for a call that lacks one of its arguments.
    pub fn missing(&self, name: &str, names: &[&str]) -> Error {
        self.error(format!("`{name}` is missing; write {}({})", self.head().unwrap_or(""), names.join(", ")))
    }

    /// Whether this is a comparison, or several joined by `and` and `or`.
    pub fn is_test(&self) -> bool {
        matches!(self.kind, Kind::Binary(op, _) if op.compares() || matches!(op, Binary::Min | Binary::Max))
    }

    /// The terms of a sum.
    pub fn terms(&self) -> Vec<&Syntax<'a>> {
        match &self.kind {
            Kind::Binary(Binary::Add, sides) => sides.iter().flat_map(Syntax::terms).collect(),
            _ => vec![self],
        }
    }
}

fn pointing(source: &str, start: usize, length: usize, message: impl std::fmt::Display) -> Error {
    let indent = source[..start].chars().count();
    let skipped = indent.saturating_sub(60);
    let shown: String = source.chars().skip(skipped).take(120).map(|c| if c.is_control() { ' ' } else { c }).collect();
    Error::new(format!("{message}\n  {shown}\n  {}{}", " ".repeat(indent - skipped), "^".repeat(length.clamp(1, 60))))
}

fn in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_' || c == '.'
}

struct Parser<'a> {
    source: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn rest(&mut self) -> &'a str {
        let rest = self.source[self.at..].trim_start();
        self.at = self.source.len() - rest.len();
        rest
    }

    fn eat(&mut self, symbol: &str) -> bool {
        let found = self.rest().starts_with(symbol);
        self.at += if found { symbol.len() } else { 0 };
        found
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let rest = &self.source[self.at..];
        let taken = &rest[..rest.find(|c| !keep(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn expected(&self, what: &str) -> Error {
        pointing(self.source, self.at, 1, format!("syntax error: expected {what}"))
    }

    fn node(&self, kind: Kind<'a>, start: usize) -> Result<Syntax<'a>> {
        let below = match &kind {
            Kind::Call(_, arguments) => arguments.iter().map(|argument| argument.1.depth).max(),
            Kind::Tuple(items) => items.iter().map(|item| item.depth).max(),
            Kind::Negate(inner) => Some(inner.depth),
            Kind::Binary(_, sides) | Kind::Formula(sides) => Some(sides[0].depth.max(sides[1].depth)),
            _ => None,
        };
        let depth = below.unwrap_or(0) + 1;
        require!(depth <= DEEPEST, "an expression may nest at most {DEEPEST} operations deep; simplify it");
        let end = if self.at > start { self.at } else { self.source.len() };
        Ok(Syntax { kind, source: self.source, span: start..end, depth })
    }

    fn chain(
        &mut self,
        operators: [(&str, Binary); 2],
        operand: fn(&mut Self) -> Result<Syntax<'a>>,
    ) -> Result<Syntax<'a>> {
        let mut left = operand(self)?;
        while let Some(&(_, op)) = operators.iter().find(|(symbol, _)| self.eat(symbol)) {
            let (start, right) = (left.span.start, operand(self)?);
            left = self.node(Kind::Binary(op, Box::new([left, right])), start)?;
        }
        Ok(left)
    }

    /// Arithmetic, or tests on it. A test is 1 or 0, so `or` is the larger of two and `and` the smaller.
    fn expression(&mut self) -> Result<Syntax<'a>> {
        self.joined(("or", Binary::Max), |parser| parser.joined(("and", Binary::Min), Self::comparison))
    }

    fn joined(
        &mut self,
        (word, op): (&str, Binary),
        operand: fn(&mut Self) -> Result<Syntax<'a>>,
    ) -> Result<Syntax<'a>> {
        let mut left = operand(self)?;
        while self.rest().strip_prefix(word).is_some_and(|rest| !rest.starts_with(in_name)) {
            self.eat(word);
            let (start, sides) = (left.span.start, [left, operand(self)?]);
            if let Some(side) = sides.iter().find(|side| !side.is_test()) {
                return Err(side.error(format!("`{word}` joins comparisons, as in a > 0 {word} b > 0")));
            }
            left = self.node(Kind::Binary(op, Box::new(sides)), start)?;
        }
        Ok(left)
    }

    fn comparison(&mut self) -> Result<Syntax<'a>> {
        let left = self.sum()?;
        let Some(&(_, op)) = COMPARISONS.iter().find(|(symbol, _)| self.eat(symbol)) else {
            return if self.rest().starts_with('=') { Err(self.expected("`==`, which compares")) } else { Ok(left) };
        };
        let (start, right) = (left.span.start, self.sum()?);
        let test = self.node(Kind::Binary(op, Box::new([left, right])), start)?;
        match COMPARISONS.iter().any(|(symbol, _)| self.rest().starts_with(symbol)) {
            true => Err(self.expected("`and` between two comparisons, as in 0 < x and x < 1")),
            false => Ok(test),
        }
    }

    /// What lies between this quote and the next like it.
    fn quoted(&mut self, quote: char, closing: &str) -> Result<&'a str> {
        self.at += 1;
        let inside = self.take_while(|c| c != quote);
        if self.eat(&quote.to_string()) { Ok(inside) } else { Err(self.expected(closing)) }
    }

    fn sum(&mut self) -> Result<Syntax<'a>> {
        self.chain([("+", Binary::Add), ("-", Binary::Subtract)], |parser| {
            parser.chain([("*", Binary::Multiply), ("/", Binary::Divide)], Self::signed)
        })
    }

    fn signed(&mut self) -> Result<Syntax<'a>> {
        self.depth += 1;
        require!(self.depth <= DEEPEST, "an expression may nest at most {DEEPEST} operations deep; simplify it");
        self.rest();
        let start = self.at;
        let tree = if self.eat("-") || self.eat("−") {
            let inner = self.signed()?;
            self.node(Kind::Negate(Box::new(inner)), start)?
        } else if self.eat("+") {
            self.signed()?
        } else {
            let base = self.atom(start)?;
            match self.eat("^") || self.eat("**") {
                true => self
                    .signed()
                    .and_then(|power| self.node(Kind::Binary(Binary::Power, Box::new([base, power])), start))?,
                false => base,
            }
        };
        self.depth -= 1;
        Ok(tree)
    }

    fn name(&mut self) -> &'a str {
        self.take_while(in_name)
    }

    fn atom(&mut self, start: usize) -> Result<Syntax<'a>> {
        let kind = match self.rest().chars().next() {
            Some('0'..='9' | '.') => {
                self.take_while(|c| c.is_ascii_digit() || c == '.');
                let rest = &self.source[self.at..];
                let exponent = rest.strip_prefix(['e', 'E']).map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
                if let Some(digits) = exponent.filter(|digits| digits.starts_with(|c: char| c.is_ascii_digit())) {
                    self.at = self.source.len() - digits.len();
                    self.take_while(|c| c.is_ascii_digit());
                }
                let number = self.source[start..self.at].parse();
                Kind::Number(
                    number.map_err(|_| {
                        pointing(self.source, start, self.at - start, "syntax error: this is not a number")
                    })?,
                )
            }
            Some('`') => Kind::Name(self.quoted('`', "a closing backtick")?),
            Some(quote @ ('"' | '\'')) => Kind::Text(self.quoted(quote, "a closing quote")?),
            Some('@') => Kind::Saved(self.take_while(|c| c != ',' && c != ')')[1..].trim()),
            Some('(') => {
                let mut items: Vec<_> = self.list()?.into_iter().map(|item| item.1).collect();
                match items.len() {
                    0 => return Err(pointing(self.source, start, 2, "syntax error: the brackets are empty")),
                    1 => return Ok(Syntax { span: start..self.at, ..items.remove(0) }),
                    _ => Kind::Tuple(items),
                }
            }
            Some(c) if c.is_alphabetic() || c == '_' => {
                let name = self.name();
                if self.rest().starts_with('(') { Kind::Call(name, self.list()?) } else { Kind::Name(name) }
            }
            _ => return Err(self.expected("a number, a name or `(`")),
        };
        self.node(kind, start)
    }

    /// `(a, name = b)`.
    fn list(&mut self) -> Result<Vec<(Option<&'a str>, Syntax<'a>)>> {
        let mut items = Vec::new();
        self.eat("(");
        while !self.eat(")") {
            if !items.is_empty() && !self.eat(",") {
                return Err(self.expected("`,` or `)`"));
            }
            self.rest();
            let (start, name) = (self.at, self.name());
            let named = !name.is_empty() && !self.rest().starts_with("==") && self.eat("=");
            self.at = if named { self.at } else { start };
            items.push((named.then_some(name), self.expression()?));
        }
        Ok(items)
    }
}
