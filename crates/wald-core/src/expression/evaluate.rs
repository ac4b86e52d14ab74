//! Evaluation over whole columns.

use super::{Binary, Expr, Node, Unary};
use crate::numeric::vector::{exp, exp_remainder, ln};
use std::borrow::Cow;

#[inline(always)]
fn sign(x: f64) -> f64 {
    if x.abs() > 0.0 { 1f64.copysign(x) } else { x }
}

/// `chosen`, unless either argument is NaN.
#[inline(always)]
fn strictly(a: f64, b: f64, chosen: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { chosen }
}

#[inline(always)]
fn choose(test: f64, then: f64, otherwise: f64) -> f64 {
    strictly(test, test, if test == 0.0 { otherwise } else { then })
}

impl Unary {
    pub(super) fn apply(self, a: f64) -> f64 {
        match self {
            Self::Negate => -a,
            Self::Exp => a.exp(),
            Self::Log => a.ln(),
            Self::Sqrt => a.sqrt(),
            Self::Abs => a.abs(),
            Self::Sign => sign(a),
            Self::ExpRemainder => exp_remainder(a),
            Self::Tanh => a.tanh(),
            Self::Floor => a.floor(),
            Self::Round => a.round(),
        }
    }

    fn apply_all(self, a: &[f64]) -> Vec<f64> {
        match self {
            Self::Exp => each!(a, |a| exp(a)),
            Self::Log => each!(a, |a| ln(a)),
            Self::ExpRemainder => each!(a, |a| exp_remainder(a)),
            Self::Negate => each!(a, |a| -a),
            Self::Sqrt => each!(a, |a| a.sqrt()),
            Self::Abs => each!(a, |a| a.abs()),
            Self::Sign => each!(a, |a| sign(a)),
            Self::Tanh | Self::Floor | Self::Round => each!(a, |a| self.apply(a)),
        }
    }
}

impl Binary {
    #[inline(always)]
    pub(super) fn apply(self, a: f64, b: f64) -> f64 {
        match self {
            Self::Add => a + b,
            Self::Subtract => a - b,
            Self::Multiply => a * b,
            Self::Divide => a / b,
            Self::Power => a.powf(b),
            Self::Min => strictly(a, b, a.min(b)),
            Self::Max => strictly(a, b, a.max(b)),
            Self::Less => strictly(a, b, f64::from(a < b)),
            Self::LessOrEqual => strictly(a, b, f64::from(a <= b)),
            Self::Greater => strictly(a, b, f64::from(a > b)),
            Self::GreaterOrEqual => strictly(a, b, f64::from(a >= b)),
            Self::Equal => strictly(a, b, f64::from(a == b)),
            Self::NotEqual => strictly(a, b, f64::from(a != b)),
        }
    }

    fn apply_all(self, a: &[f64], b: &[f64]) -> Vec<f64> {
        // Each arm names its operator, so that its loop has no branch.
        match (self, b) {
            (Self::Add, _) => each!(a, b, |a, b| a + b),
            (Self::Subtract, _) => each!(a, b, |a, b| a - b),
            (Self::Multiply, _) => each!(a, b, |a, b| a * b),
            (Self::Divide, _) => each!(a, b, |a, b| a / b),
            (Self::Min, _) => each!(a, b, |a, b| Self::Min.apply(a, b)),
            (Self::Max, _) => each!(a, b, |a, b| Self::Max.apply(a, b)),
            (Self::Power, [2.0]) => each!(a, |a| a * a),
            (Self::Power, [3.0]) => each!(a, |a| a * a * a),
            (Self::Power, [4.0]) => each!(a, |a| (a * a) * (a * a)),
            (Self::Power, &[power]) => powers(a, power),
            _ => each!(a, b, |a, b| self.apply(a, b)),
        }
    }
}

/// Each base to one power, in vector form where that loses no more than a few rounding errors.
fn powers(bases: &[f64], power: f64) -> Vec<f64> {
    if !(0.0..=16.0).contains(&power) || (2.0 * power).fract() != 0.0 {
        return each!(bases, |base| base.powf(power));
    }
    let mut values = if power.fract() == 0.0 { vec![1.0; bases.len()] } else { each!(bases, |base| base.sqrt()) };
    vectorised!(for _ in 0..power as usize {
        for (value, base) in values.iter_mut().zip(bases) {
            *value *= base;
        }
    });
    values
}

enum Values<'a> {
    One([f64; 1]),
    Many(Cow<'a, [f64]>),
}

impl Values<'_> {
    fn slice(&self) -> &[f64] {
        match self {
            Self::One(value) => value,
            Self::Many(values) => values,
        }
    }

    fn column(self, rows: usize) -> Vec<f64> {
        match self {
            Self::One([value]) => vec![value; rows],
            Self::Many(values) => values.into_owned(),
        }
    }
}

/// The common length of columns, of which those of length 1 stand for every row.
fn rows(columns: &[&[f64]]) -> usize {
    columns.iter().map(|column| column.len()).find(|&length| length != 1).unwrap_or(1)
}

impl Expr {
    /// The value in each row. A column of length 1 stands for every row.
    pub fn evaluate(&self, variables: &[&[f64]]) -> Vec<f64> {
        self.values(variables).column(rows(variables))
    }

    /// The value of an expression in θ and d.
    pub fn at(&self, theta: f64, action: f64) -> f64 {
        self.values(&[&[theta], &[1.0 - theta], &[action]]).slice()[0]
    }

    /// The values of an expression in θ and d.
    pub fn over(&self, theta: &[f64], action: &[f64]) -> Vec<f64> {
        self.evaluate(&[theta, &each!(theta, |theta| 1.0 - theta), action])
    }

    fn values<'a>(&self, variables: &[&'a [f64]]) -> Values<'a> {
        match &*self.0 {
            Node::Number(value) => Values::One([*value]),
            Node::Variable(i) => match variables[*i] {
                &[value] => Values::One([value]),
                column => Values::Many(column.into()),
            },
            Node::Unary(op, a) => match a.values(variables) {
                Values::One([a]) => Values::One([op.apply(a)]),
                Values::Many(a) => Values::Many(op.apply_all(&a).into()),
            },
            Node::Binary(op, a, b) => match (a.values(variables), b.values(variables)) {
                (Values::One([a]), Values::One([b])) => Values::One([op.apply(a, b)]),
                (a, b) => Values::Many(op.apply_all(a.slice(), b.slice()).into()),
            },
            Node::If(parts) => {
                let values = parts.each_ref().map(|part| part.values(variables));
                let columns = values.each_ref().map(Values::slice);
                let chosen = |row: usize| {
                    let [test, then, otherwise] = columns.map(|column| column[row.min(column.len() - 1)]);
                    choose(test, then, otherwise)
                };
                match rows(&columns) {
                    1 => Values::One([chosen(0)]),
                    rows => Values::Many((0..rows).map(chosen).collect()),
                }
            }
            Node::Call(callback, arguments) => {
                let values: Vec<Values> = arguments.iter().map(|argument| argument.values(variables)).collect();
                let rows = rows(&values.iter().map(Values::slice).collect::<Vec<_>>());
                let columns: Vec<Vec<f64>> = values.into_iter().map(|values| values.column(rows)).collect();
                let mut result = callback(&columns.iter().map(Vec::as_slice).collect::<Vec<_>>());
                result.resize(rows, f64::NAN);
                if rows == 1 { Values::One([result[0]]) } else { Values::Many(result.into()) }
            }
        }
    }
}
