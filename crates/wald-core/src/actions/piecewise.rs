//! A loss as pieces in θ. Most losses are straight on each, and then have an expectation in closed form.

use crate::expression::{Binary, Expr, Node, REST, THETA, Unary};
use crate::{Interval, Law};
use smallvec::{SmallVec, smallvec};

/// `level` + `slope` × θ, or any smooth curve if they are NaN.
#[derive(Debug, Clone, Copy, PartialEq)]
struct Line {
    level: f64,
    slope: f64,
}

/// Lines, each with the θ at which it ends. Values at single points are not kept.
#[derive(Debug, Clone)]
pub(super) struct Piecewise(SmallVec<[(f64, Line); 4]>);

impl Line {
    const CURVED: Self = Self { level: f64::NAN, slope: f64::NAN };

    fn flat(level: f64) -> Self {
        Self { level, slope: 0.0 }
    }

    fn constant(self) -> Option<f64> {
        (self.slope == 0.0).then_some(self.level)
    }

    fn times(self, factor: f64) -> Self {
        Self { level: self.level * factor, slope: self.slope * factor }
    }

    fn plus(self, other: Self) -> Self {
        Self { level: self.level + other.level, slope: self.slope + other.slope }
    }

    fn at(self, theta: f64) -> f64 {
        self.constant().unwrap_or(self.level + self.slope * theta)
    }
}

/// An operation's value on constants.
fn folded(expr: Expr) -> Line {
    expr.number().map_or(Line::CURVED, Line::flat)
}

impl Piecewise {
    /// The pieces of an expression whose later variables have these values, if every corner can be placed.
    pub fn of(expr: &Expr, values: &[f64]) -> Option<Self> {
        let whole = |line: Line| Some(Self(smallvec![(f64::INFINITY, line)]));
        match expr.node() {
            Node::Number(value) => whole(Line::flat(*value)),
            Node::Variable(THETA) => whole(Line { level: 0.0, slope: 1.0 }),
            Node::Variable(REST) => whole(Line { level: 1.0, slope: -1.0 }),
            Node::Variable(index) => whole(Line::flat(values[index - super::Action::FIRST_COLUMN])),
            Node::Unary(op, a) => Self::of(a, values)?.unary(*op),
            Node::Binary(op, a, b) => Self::of(a, values)?.binary(*op, &Self::of(b, values)?),
            Node::If([test, then, otherwise]) => {
                let test = Self::of(test, values)?;
                let part = |branch: &Expr, holds: bool| {
                    let keep = |test: Line, line: Line| {
                        Some(if (test.constant()? != 0.0) == holds { line } else { Line::flat(0.0) })
                    };
                    test.join(
                        &Self::of(branch, values)?,
                        |_, _| Some(Line::flat(1.0)),
                        |test, line, _| keep(test, line),
                    )
                };
                part(then, true)?.binary(Binary::Add, &part(otherwise, false)?)
            }
            Node::Call(..) => None,
        }
    }

    fn unary(&self, op: Unary) -> Option<Self> {
        let switch = |a: Line, _| match op {
            _ if a.constant().is_some() => Some(Line::flat(1.0)),
            Unary::Negate | Unary::Exp | Unary::ExpRemainder => Some(Line::flat(1.0)),
            Unary::Floor | Unary::Round => None,
            _ => Some(a),
        };
        let value = |a: Line, _, side: f64| {
            Some(match (op, a.constant()) {
                (_, Some(a)) => folded(Expr::from(a).unary(op)),
                (Unary::Negate, _) => a.times(-1.0),
                (Unary::Abs, _) => a.times(side),
                (Unary::Sign, _) => Line::flat(side),
                _ => Line::CURVED,
            })
        };
        self.join(self, switch, value)
    }

    fn binary(&self, op: Binary, other: &Self) -> Option<Self> {
        use Binary::*;
        let switch = |a: Line, b: Line| match op {
            _ if a.constant().is_some() && b.constant().is_some() => Some(Line::flat(1.0)),
            Add | Subtract | Multiply => Some(Line::flat(1.0)),
            Divide => Some(b),
            Power => Some(a),
            _ => Some(a.plus(b.times(-1.0))),
        };
        let value = |a: Line, b: Line, side: f64| {
            Some(match (op, a.constant(), b.constant()) {
                (_, Some(a), Some(b)) => folded(Expr::from(a).binary(op, b.into())),
                (Add, ..) => a.plus(b),
                (Subtract, ..) => a.plus(b.times(-1.0)),
                (Multiply, Some(a), _) => b.times(a),
                (Multiply, _, Some(b)) => a.times(b),
                (Divide, _, Some(b)) => a.times(1.0 / b),
                (Multiply | Divide | Power, ..) => Line::CURVED,
                (Min | Max, ..) if (side > 0.0) == (op == Max) => a,
                (Min | Max, ..) => b,
                _ => folded(Expr::from(side).binary(op, 0.0.into())),
            })
        };
        self.join(other, switch, value)
    }

    /// Combines two sets of pieces. Each pair of lines is cut where its `switch` is 0, and `value` is told that line's
    /// sign. A switch that is curved, or missing, has zeros that cannot be placed.
    fn join(
        &self,
        other: &Self,
        switch: impl Fn(Line, Line) -> Option<Line>,
        value: impl Fn(Line, Line, f64) -> Option<Line>,
    ) -> Option<Self> {
        let (mut pieces, mut low, mut i, mut j) = (SmallVec::new(), f64::NEG_INFINITY, 0, 0);
        while low < f64::INFINITY {
            let ((a_end, a), (b_end, b)) = (self.0[i], other.0[j]);
            let high = a_end.min(b_end);
            let switch = switch(a, b).filter(|line| !(line.level + line.slope).is_nan())?;
            let zero = -switch.level / switch.slope;
            match switch.constant() {
                Some(level) => pieces.push((high, value(a, b, if level == 0.0 { 0.0 } else { level.signum() })?)),
                None => {
                    let beyond = switch.slope.signum();
                    if zero > low {
                        pieces.push((zero.min(high), value(a, b, -beyond)?));
                    }
                    if zero < high {
                        pieces.push((high, value(a, b, beyond)?));
                    }
                }
            }
            i += usize::from(a_end == high);
            j += usize::from(b_end == high);
            low = high;
        }
        Some(Self(pieces))
    }

    /// Where the pieces meet.
    pub fn corners(&self) -> Vec<f64> {
        self.0.iter().map(|piece| piece.0).filter(|end| end.is_finite()).collect()
    }

    /// Each line with its stretch of a range.
    fn within(&self, range: Interval) -> impl Iterator<Item = (Interval, Line)> {
        let starts = [f64::NEG_INFINITY].into_iter().chain(self.0.iter().map(|piece| piece.0));
        let pieces =
            starts.zip(&self.0).map(move |(low, &(high, line))| (Interval::new(low, high).intersect(range), line));
        pieces.filter(|(stretch, _)| stretch.width() > 0.0)
    }

    /// Whether the loss is straight on every piece of a range, and nowhere below 0.
    pub(crate) fn is_straight_and_positive(&self, range: Interval) -> bool {
        let is_positive = |line: Line, theta: f64| line.at(theta) >= -1e-14 * line.level.abs();
        self.within(range).all(|(stretch, line)| {
            line.level.is_finite() && is_positive(line, stretch.low) && is_positive(line, stretch.high)
        })
    }

    /// The expectation of straight pieces under a law, if that has a closed form.
    ///
    /// E[θ − mean; θ > c] = v(c) f(c), where v is the law's Stein kernel and f its density.
    pub fn expectation(&self, law: Law) -> Option<f64> {
        let (mean, support) = (law.moments().0, law.support());
        let kernel = |c: f64| match law {
            Law::Normal { sd, .. } => Some(sd * sd),
            Law::Beta { alpha, beta } => Some(c * (1.0 - c) / (alpha + beta)),
            Law::Gamma { rate, .. } => Some(c / rate),
            _ => None,
        };
        let excess = |c: f64| {
            Some(kernel(c)?).map(|v| if support.low < c && c < support.high { v * law.density(c) } else { 0.0 })
        };
        let of_piece = |(stretch, line): (Interval, Line)| {
            let tilt =
                if line.slope == 0.0 { 0.0 } else { line.slope * (excess(stretch.low)? - excess(stretch.high)?) };
            Some(line.at(mean) * law.probability(stretch) + tilt)
        };
        self.within(support).filter(|(_, line)| line.constant() != Some(0.0)).map(of_piece).sum()
    }
}
