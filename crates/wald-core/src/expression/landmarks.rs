//! Where an expression may do something abrupt, so that quadrature can put a break there.

use super::{ACTION, Binary, Expr, Node, Unary};
use crate::numeric::interval::Interval;
use crate::numeric::search::root_between;
use crate::numeric::{largest, smallest, sorted, spaced};

/// Points inside the range at every scale, measured from 0 and from each end.
pub fn scan(range: Interval, per_decade: usize) -> Vec<f64> {
    let steps: Vec<f64> = spaced(-12.0, 14.0, 26 * per_decade).iter().map(|power| 10f64.powf(*power)).collect();
    // Each origin's points are made in order, so sorting has only to merge them.
    let signed: Vec<f64> = steps.iter().rev().map(|step| -step).chain(steps.iter().copied()).collect();
    let origins = sorted([0.0, range.low, range.high].into_iter().filter(|origin| origin.is_finite()).collect());
    let mut points: Vec<f64> = origins.iter().flat_map(|origin| signed.iter().map(move |step| origin + step)).collect();
    if range.is_bounded() {
        points.extend(spaced(range.low, range.high, 16 * per_decade));
    }
    points.retain(|point| range.low < *point && *point < range.high);
    sorted(points)
}

/// The places where f changes sign between the sorted points of a grid.
pub fn crossings(f: impl Fn(&[f64]) -> Vec<f64>, grid: &[f64]) -> Vec<f64> {
    let signed: Vec<(f64, f64)> = grid.iter().copied().zip(f(grid)).filter(|(_, value)| value.abs() > 0.0).collect();
    let changes = signed.windows(2).filter(|pair| (pair[0].1 > 0.0) != (pair[1].1 > 0.0));
    let root = |a: (f64, f64), b: (f64, f64)| match a.0 < 0.0 && b.0 > 0.0 && b.0 - a.0 < 1e-9 {
        true => 0.0,
        false => root_between(|x| f(&[x])[0], a, b, 0.0),
    };
    changes.take(64).map(|pair| root(pair[0], pair[1])).collect()
}

/// The most steps of one `floor` or `round` that are all found. Of more, only those to the levels nearest 0 are, and
/// quadrature finds the rest by halving its panels.
pub const MOST_STEPS: f64 = 4000.0;
const NEAREST_LEVELS: f64 = 100.0;

/// The number of whole numbers that these values pass, in turn.
fn count_steps(values: &[f64]) -> f64 {
    values.windows(2).map(|pair| (pair[1].floor() - pair[0].floor()).abs()).filter(|count| !count.is_nan()).sum()
}

/// The places where f passes a whole number between the sorted points of a grid.
fn steps(f: impl Fn(&[f64]) -> Vec<f64>, grid: &[f64]) -> Vec<f64> {
    let values = f(grid);
    let nearest = Interval::new(smallest(values.iter().copied()), largest(values.iter().copied())).clip(0.0).round();
    let reach = if count_steps(&values) <= MOST_STEPS { MOST_STEPS } else { NEAREST_LEVELS };
    let in_cell = |i: usize| {
        let (a, b, f) = (values[i - 1], values[i], &f);
        let first = (a.min(b).floor() + 1.0).max(nearest - reach);
        let count = if (a + b).is_nan() { 0.0 } else { a.max(b).floor().min(nearest + reach) - first + 1.0 };
        (0..count.min(2.0 * reach) as usize).map(move |k| {
            let level = first + k as f64;
            root_between(|x| f(&[x])[0] - level, (grid[i - 1], a - level), (grid[i], b - level), 0.0)
        })
    };
    (1..grid.len()).flat_map(in_cell).take(MOST_STEPS as usize).collect()
}

/// Which of an expression's parts to find the zeros of.
#[derive(Clone, Copy, PartialEq)]
pub enum Switches {
    /// Those that make corners, jumps and cusps.
    Corners,
    /// Those of every [landmark](Expr::landmarks).
    All,
}

impl Expr {
    /// The zeros of whatever lies under `abs`, `sign`, a root, a log, a power, a division, `exp` or `tanh`, the ties
    /// of `min`, `max` and comparisons, and the steps of `floor` and `round`. Kinks, jumps, poles, and the centres of
    /// narrow peaks and steep steps are all among them.
    ///
    /// `evaluate` gives an expression's values along the variable in which `grid` lies.
    pub fn landmarks(&self, grid: &[f64], evaluate: impl Fn(&Expr, &[f64]) -> Vec<f64>) -> Vec<f64> {
        self.zeros(Switches::All, grid, evaluate)
    }

    /// The same for one kind of switch.
    pub fn zeros(&self, kind: Switches, grid: &[f64], evaluate: impl Fn(&Expr, &[f64]) -> Vec<f64>) -> Vec<f64> {
        let (mut switches, mut exponents, stairs) = (Vec::new(), Vec::new(), self.stairs());
        self.walk(&mut |node| match &*node.0 {
            Node::Unary(Unary::Abs | Unary::Sign, a) => switches.push(a.clone()),
            // Two tests tie over whole stretches, and their own switches are the only jumps.
            Node::Binary(Binary::Min | Binary::Max, ..) if node.is_test() => {}
            Node::Binary(Binary::Min | Binary::Max, a, b) => switches.push(a.clone() - b),
            Node::Binary(op, a, b) if op.compares() => switches.push(a.clone() - b),
            _ if kind == Switches::Corners => switches.extend(node.radicand().cloned()),
            Node::Unary(Unary::Sqrt | Unary::Log, a) | Node::Binary(Binary::Power, a, _) => switches.push(a.clone()),
            Node::Binary(Binary::Divide, _, b) => switches.push(b.clone()),
            Node::Binary(Binary::Multiply, a, b) if a.number().is_none() && b.number().is_none() => {
                switches.extend([a.clone(), b.clone()]);
            }
            Node::Unary(Unary::Exp | Unary::Tanh, a) => exponents.push(a.clone()),
            _ => {}
        });
        let zeros = |of: Vec<Expr>| {
            of.into_iter().filter(|a| a.number().is_none()).flat_map(|a| crossings(|x| evaluate(&a, x), grid))
        };
        let jumps = stairs.iter().flat_map(|a| steps(|x| evaluate(a, x), grid));
        // Every grid is fine near 0 already.
        sorted(zeros(switches).chain(jumps).chain(zeros(exponents).filter(|zero| *zero != 0.0)).collect())
    }

    /// Whether this is a comparison, or several joined by `and` and `or`.
    fn is_test(&self) -> bool {
        match &*self.0 {
            Node::Binary(Binary::Min | Binary::Max, a, b) => a.is_test() && b.is_test(),
            Node::Binary(op, ..) => op.compares(),
            _ => false,
        }
    }

    /// What lies under each `floor` and `round`, shifted so that the steps are at its whole values.
    fn stairs(&self) -> Vec<Expr> {
        let mut stairs = Vec::new();
        self.walk(&mut |node| match &*node.0 {
            Node::Unary(Unary::Floor, a) => stairs.push(a.clone()),
            Node::Unary(Unary::Round, a) => stairs.push(a.clone() + 0.5),
            _ => {}
        });
        stairs
    }

    /// Whether a `floor` or a `round` is taken of something in θ alone.
    pub(crate) fn is_stepped(&self) -> bool {
        self.stairs().iter().any(|a| !a.uses(ACTION))
    }

    /// The places of all such steps in a range, unless there are too many.
    pub(crate) fn steps_in(&self, range: Interval) -> Option<Vec<f64>> {
        let grid = scan(range, 12);
        let of = |a: &Expr| {
            (count_steps(&a.over(&grid, &[0.0])) <= MOST_STEPS).then(|| steps(|theta| a.over(theta, &[0.0]), &grid))
        };
        Some(self.stairs().iter().filter(|a| !a.uses(ACTION)).map(of).collect::<Option<Vec<_>>>()?.concat())
    }

    /// The places where an expression in θ alone may not be smooth.
    pub fn kinks_in(&self, range: Interval) -> Vec<f64> {
        if self.polynomial().is_some() { Vec::new() } else { self.landmarks_in(range) }
    }

    /// The landmarks of an expression in θ alone.
    pub fn landmarks_in(&self, range: Interval) -> Vec<f64> {
        match self.monomial() {
            Some((_, 0.0 | 1.0, 0.0)) => Vec::new(),
            _ => self.landmarks(&scan(range, 12), |expr, theta| expr.over(theta, &[0.0])),
        }
    }
}
