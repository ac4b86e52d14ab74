//! The Bayes rule for point masses, at each point of a lattice.
//!
//! Under the loss (d − θ)²/θᵏ it is the mean of T, which takes the atom t with probability ∝ w t⁻ᵏ p_t(y).

use crate::lattice::Lattice;
use crate::{Interval, Result};

/// Each atom is followed until its probabilities are this small.
const DEPTH: f64 = 1e-200;

pub(crate) struct Rule<'a> {
    pub lattice: Lattice<'a>,
    first: i64,
    /// From point `first` on: Σ w t⁻ᵏ p_t(y) (t − c)ʲ for j = 0, 1, 2, over the atoms whose windows hold the point.
    sums: Vec<[Interval; 3]>,
    /// Holds Σ w t⁻ᵏ p_t(y) over the other atoms, at any point.
    others: Interval,
}

/// The value c in the range that moments at a point are taken about. Any will do, and a near one rounds less.
fn centre(lattice: &Lattice, i: i64) -> f64 {
    lattice.distance(i, 0.0).high.clamp(lattice.problem.low, lattice.problem.high)
}

impl<'a> Rule<'a> {
    pub fn new(lattice: Lattice<'a>, atoms: &[(f64, f64)]) -> Result<Self> {
        let problem = lattice.problem;
        let first = lattice.window(problem.low, DEPTH)?.points[0].0;
        let last = lattice.window(problem.high, DEPTH)?.points.last().map_or(first, |point| point.0);
        let count = (last - first + 1) as usize;
        // A point that is kept costs several times the memory of one that is visited.
        lattice.work.spend(count.saturating_mul(4))?;
        let mut rule = Self { lattice, first, sums: vec![[0.0.into(); 3]; count], others: 0.0.into() };
        for &(theta, weight) in atoms {
            let weight = lattice.scaling * weight / Interval::from(theta).power(problem.loss as usize);
            let window = lattice.window(theta, DEPTH)?;
            rule.others = rule.others + (weight * window.outside).up_to();
            for (i, p) in window.points.into_iter().filter(|point| (first..=last).contains(&point.0)) {
                let (sums, offset) =
                    (&mut rule.sums[(i - first) as usize], Interval::from(theta) - centre(&lattice, i));
                let terms = [weight * p, weight * p * offset, weight * p * offset.square()];
                *sums = [0, 1, 2].map(|j| sums[j] + terms[j]);
            }
        }
        Ok(rule)
    }

    /// E(T − c)ʲ at point i, for j = 1 or 2. The atoms that were left out have |t − c| ≤ W.
    fn moment(&self, i: i64, j: usize) -> Interval {
        let most = self.lattice.problem.width().power(j).plus_or_minus();
        let Some(sums) = usize::try_from(i - self.first).ok().and_then(|place| self.sums.get(place)) else {
            return most;
        };
        ((sums[j] + self.others * most) / (sums[0] + self.others)).and(most)
    }

    /// δ(yᵢ) − θ, for a θ in the range.
    pub fn error(&self, i: i64, theta: f64) -> Interval {
        let error = Interval::from(centre(&self.lattice, i)) - theta + self.moment(i, 1);
        error.and(self.lattice.problem.range() - theta)
    }

    /// E(T − θ)² at point i.
    pub fn spread(&self, i: i64, theta: f64) -> Interval {
        let shift = Interval::from(centre(&self.lattice, i)) - theta;
        self.moment(i, 2) + self.moment(i, 1) * shift * 2.0 + shift.square()
    }
}
