//! The risk of a Bayes rule, S(θ)/θᵏ with S(θ) = E(δ − θ)²: its average over the prior, and its supremum.

use crate::bernstein::Polynomial;
use crate::lattice::{Lattice, Work};
use crate::rule::Rule;
use crate::{Interval, Model, Problem, Result, trapezoid};

/// The degree of the Taylor series, and the radius of Cauchy's circle in standard errors.
const DEGREE: usize = 25;
const CIRCLE: f64 = 5.0;

pub(crate) struct Risk<'a> {
    problem: &'a Problem,
    rule: Rule<'a>,
    /// Holds S less its sum over the lattice, at any θ.
    grid_error: Interval,
    /// The probability outside a window.
    depth: f64,
}

impl<'a> Risk<'a> {
    pub fn new(problem: &'a Problem, atoms: &[(f64, f64)], work: &'a Work) -> Result<Self> {
        let (lattice, grid_error) = match problem.model {
            Model::Normal(_) => trapezoid::grid(problem, atoms, work)?,
            _ => (Lattice::of_counts(problem, work), 0.0.into()),
        };
        let depth = (1e-15 / problem.contrast()).powi(2).max(1e-280);
        Ok(Self { problem, rule: Rule::new(lattice, atoms)?, grid_error, depth })
    }

    /// The risk at one θ. Outside the window, the squared error is at most W².
    fn at(&self, theta: f64) -> Result<Interval> {
        let window = self.rule.lattice.window(theta, self.depth)?;
        let inside: Interval = window.points.iter().map(|&(i, p)| p * self.rule.error(i, theta).square()).sum();
        let sum = (inside + (window.outside * self.problem.width().square()).up_to()) * self.rule.lattice.scaling;
        Ok((sum + self.grid_error) / Interval::from(theta).power(self.problem.loss as usize))
    }

    /// The Bayes risk.
    pub fn average(&self, atoms: &[(f64, f64)]) -> Result<Interval> {
        let weighted: Interval =
            atoms.iter().map(|&(theta, weight)| Ok(self.at(theta)? * weight)).sum::<Result<_>>()?;
        let average = weighted / atoms.iter().map(|atom| Interval::from(atom.1)).sum::<Interval>();
        Ok(Interval { low: average.low.max(0.0), ..average })
    }

    /// The coefficients of a polynomial in ε/r that is at least S(c + ε), for |ε| ≤ r within the range.
    fn series(&self, c: f64, r: f64) -> Result<Vec<Interval>> {
        let (problem, lattice) = (self.problem, &self.rule.lattice);
        let (window, size, [v0, v1, v2]) = (lattice.window(c, self.depth)?, problem.size(), problem.variance(c));
        // The likelihood ratio L = p_{c+ε}(y)/p_c(y) solves V(c + ε) L′ = m (y − c − ε) L. So its coefficients obey
        // (k + 1) V₀ aₖ₊₁ = (m (y − c) − k V₁) r aₖ − (m + (k − 1) V₂) r² aₖ₋₁.
        let factors = |k: f64| {
            let scale = Interval::from(r) / (v0 * (k + 1.0));
            [scale * size, scale * v1 * k, scale * (size + v2 * (k - 1.0)) * r]
        };
        let factors: Vec<[Interval; 3]> = (0..=DEGREE).map(|k| factors(k as f64)).collect();
        // With e = δ − c, the squared error is e² − 2eε + ε².
        let mut sums = [[Interval::from(0.0); 3]; DEGREE + 1];
        for &(i, p) in &window.points {
            let (distance, error) = (lattice.distance(i, c), self.rule.error(i, c));
            let (squared, mut before, mut term) = (error.square(), Interval::from(0.0), p);
            for (sums, &[slope, shift, back]) in sums.iter_mut().zip(&factors) {
                *sums = [sums[0] + term * squared, sums[1] + term * error, sums[2] + term];
                (before, term) = (term, (slope * distance - shift) * term - back * before);
            }
        }
        let mut series = vec![Interval::from(0.0); DEGREE + 3];
        for (k, &[squares, errors, ones]) in sums.iter().enumerate() {
            series[k] = series[k] + squares;
            series[k + 1] = series[k + 1] - errors * r * 2.0;
            series[k + 2] = series[k + 2] + ones * r * r;
        }
        series[0] = series[0] + self.remainder(c, r, window.outside);
        series.iter_mut().for_each(|coefficient| *coefficient = *coefficient * lattice.scaling);
        series[0] = series[0] + self.grid_error;
        Ok(series)
    }

    /// A bound on what the series leaves out, where the standard error at c is σ.
    ///
    /// (5) On the circle |ε| = λσ, E|L| ≤ e^{λ²/2}, so by Cauchy's estimate the terms past degree K add at most
    /// W² e^{λ²/2} q^{K+1}/(1 − q), with q = r/λσ. For real ε, E L² ≤ e^{r²/σ²}, so by Cauchy–Schwarz the points outside
    /// the window add at most W² √(outside × e^{r²/σ²}). Both are doubled, which covers the normal's scaling.
    fn remainder(&self, c: f64, r: f64, outside: Interval) -> Interval {
        let radius = Interval::from(r) / self.problem.standard_error(c);
        let q = radius / CIRCLE;
        let cauchy = Interval::from(0.5 * CIRCLE * CIRCLE).exp() * q.power(DEGREE + 1) / (-q + 1.0);
        let bound = (cauchy + (outside * radius.square().exp()).sqrt()) * self.problem.width().square() * 2.0;
        if q.high < 1.0 { bound.up_to() } else { f64::INFINITY.into() }
    }

    /// The greater of `known` and a bound on the risk from `low` to `high`.
    fn most_within(&self, low: f64, high: f64, known: f64) -> Result<f64> {
        let (c, k) = (0.5 * low + 0.5 * high, self.problem.loss as usize);
        let [start, end] = [low, high].map(|theta| Interval::from(theta) - c);
        let r = end.high.max(-start.low);
        let short = r <= 0.5 * self.problem.standard_error(c).low && (k == 0 || 3.0 * r <= c.abs());
        if !short && low < c && c < high {
            self.rule.lattice.work.spend(1)?;
            return self.most_within(c, high, self.most_within(low, c, known)?);
        }
        let squared_error = Polynomial::in_powers(&self.series(c, r)?, [start / r, end / r]);
        let power: Vec<Interval> = (0..=k).map(|j| f64::from(j == k).into()).collect();
        Ok(squared_error.most_over(Polynomial::in_powers(&power, [low.into(), high.into()]), known))
    }

    /// A bound on the risk over the whole range, which need be no closer than `known`.
    pub fn supremum(&self, known: f64) -> Result<f64> {
        self.most_within(self.problem.low, self.problem.high, known)
    }
}
