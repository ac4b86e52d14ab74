//! Arithmetic that the user types: densities, losses, targets, rules and columns.

mod calculus;
mod evaluate;
mod landmarks;
mod rounded;
mod shared;
mod wide;

pub use landmarks::{MOST_STEPS, Switches, crossings, scan};
pub use shared::Shared;
use std::sync::Arc;

/// The variables of an expression in θ. A rule's x takes θ's place.
pub const THETA: usize = 0;
/// `1 - theta` is a variable of its own, so that it keeps its digits near θ = 1.
pub const REST: usize = 1;
pub const ACTION: usize = 2;

/// A function supplied by the caller. It gets columns of equal length and returns one of that length.
pub type Callback = Arc<dyn Fn(&[&[f64]]) -> Vec<f64> + Send + Sync>;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Unary {
    Negate,
    Exp,
    Log,
    Sqrt,
    Abs,
    Sign,
    /// eˣ − 1 − x.
    ExpRemainder,
    Tanh,
    Floor,
    /// To the nearest whole number, with halves away from 0.
    Round,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
    Min,
    Max,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Equal,
    NotEqual,
}

impl Binary {
    /// Whether the value is 1 where a relation holds, and 0 where it does not.
    pub fn compares(self) -> bool {
        use Binary::*;
        matches!(self, Less | LessOrEqual | Greater | GreaterOrEqual | Equal | NotEqual)
    }
}

pub enum Node {
    Number(f64),
    Variable(usize),
    Unary(Unary, Expr),
    Binary(Binary, Expr, Expr),
    /// A test, the value where it is not 0, and the value where it is.
    If([Expr; 3]),
    Call(Callback, Vec<Expr>),
}

/// An expression tree, cheap to clone.
#[derive(Clone)]
pub struct Expr(Arc<Node>);

/// An expression with the text that it was read from.
#[derive(Clone)]
pub struct Function {
    pub text: String,
    pub expr: Expr,
}

impl std::fmt::Display for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::fmt::Debug for Function {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.text)
    }
}

impl From<f64> for Expr {
    fn from(value: f64) -> Self {
        Self(Arc::new(Node::Number(value)))
    }
}

impl Expr {
    pub fn variable(index: usize) -> Self {
        Self(Arc::new(Node::Variable(index)))
    }

    pub fn call(callback: Callback, arguments: Vec<Expr>) -> Self {
        Self(Arc::new(Node::Call(callback, arguments)))
    }

    pub fn unary(self, op: Unary) -> Self {
        self.number().map_or_else(|| Self(Arc::new(Node::Unary(op, self))), |value| op.apply(value).into())
    }

    /// Joins two expressions, folding constants and identities.
    pub fn binary(self, op: Binary, other: Expr) -> Self {
        use Binary::*;
        match (self.number(), op, other.number()) {
            (Some(a), _, Some(b)) => op.apply(a, b).into(),
            (Some(0.0), Add, _) | (Some(1.0), Multiply, _) => other,
            (_, Add | Subtract, Some(0.0)) | (_, Multiply | Divide | Power, Some(1.0)) => self,
            _ => Self(Arc::new(Node::Binary(op, self, other))),
        }
    }

    /// `then` where this is not 0, and `otherwise` where it is. The value that is not chosen may be anything.
    pub fn choose(self, then: Expr, otherwise: Expr) -> Self {
        match self.number() {
            Some(0.0) => otherwise,
            Some(test) if !test.is_nan() => then,
            _ => Self(Arc::new(Node::If([self, then, otherwise]))),
        }
    }

    pub fn power(self, exponent: f64) -> Self {
        self.binary(Binary::Power, exponent.into())
    }

    /// The operation at the top of the tree.
    pub fn node(&self) -> &Node {
        &self.0
    }

    pub fn number(&self) -> Option<f64> {
        if let Node::Number(value) = *self.0 { Some(value) } else { None }
    }

    pub fn is_variable(&self, index: usize) -> bool {
        matches!(*self.0, Node::Variable(i) if i == index)
    }

    /// Calls `visit` on this node and on every node below it.
    fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        match &*self.0 {
            Node::Number(_) | Node::Variable(_) => {}
            Node::Unary(_, a) => a.walk(visit),
            Node::Binary(_, a, b) => [a, b].into_iter().for_each(|side| side.walk(visit)),
            Node::If(parts) => parts.iter().for_each(|part| part.walk(visit)),
            Node::Call(_, arguments) => arguments.iter().for_each(|argument| argument.walk(visit)),
        }
    }

    fn any(&self, test: impl Fn(&Expr) -> bool) -> bool {
        let mut found = false;
        self.walk(&mut |node| found |= test(node));
        found
    }

    /// Whether the value depends on this variable.
    pub fn uses(&self, index: usize) -> bool {
        self.any(|node| node.is_variable(index) || index == THETA && node.is_variable(REST))
    }

    /// Whether this variable itself appears, in an expression whose variables are columns.
    pub fn mentions(&self, index: usize) -> bool {
        self.any(|node| node.is_variable(index))
    }

    /// Whether the value may jump.
    pub fn may_jump(&self) -> bool {
        self.any(|node| match *node.0 {
            Node::Binary(op, ..) => op.compares(),
            Node::Call(..) | Node::If(_) | Node::Unary(Unary::Sign | Unary::Floor | Unary::Round, _) => true,
            _ => false,
        })
    }

    /// Whether a root or a fractional power is taken of something that is 0 at this θ and d.
    pub fn has_cusp(&self, theta: f64, action: f64) -> bool {
        self.any(|node| node.radicand().is_some_and(|a| a.at(theta, action) == 0.0))
    }

    /// What is under the root or the fractional power, if this is one.
    fn radicand(&self) -> Option<&Expr> {
        match &*self.0 {
            Node::Unary(Unary::Sqrt, a) => Some(a),
            Node::Binary(Binary::Power, a, b) if b.number().is_none_or(|power| power.fract() != 0.0) => Some(a),
            _ => None,
        }
    }

    /// Whether a caller's function is involved, about which nothing is known between the points tried.
    pub fn calls_out(&self) -> bool {
        self.any(|node| matches!(*node.0, Node::Call(..)))
    }
}

macro_rules! operator {
    ($name:ident, $method:ident, $op:ident) => {
        impl<T: Into<Expr>> std::ops::$name<T> for Expr {
            type Output = Expr;
            fn $method(self, other: T) -> Expr {
                self.binary(Binary::$op, other.into())
            }
        }
    };
}
operator!(Add, add, Add);
operator!(Sub, sub, Subtract);
operator!(Mul, mul, Multiply);
operator!(Div, div, Divide);

impl From<&Expr> for Expr {
    fn from(expr: &Expr) -> Self {
        expr.clone()
    }
}
