//! Polynomials on an interval, as Σ bᵢ C(n, i) uⁱ (1 − u)ⁿ⁻ⁱ with u running from 0 to 1 across it.

use crate::Interval;

/// The search for a maximum stops within this share of it, or after this many halvings.
const SLACK: f64 = 1e-13;
const MOST_HALVINGS: usize = 30;

#[derive(Clone)]
pub(crate) struct Polynomial(Vec<Interval>);

impl Polynomial {
    /// Σ aₖ lᵏ, where l is the straight line with these values at the two ends.
    pub fn in_powers(coefficients: &[Interval], line: [Interval; 2]) -> Self {
        let (&leading, rest) = coefficients.split_last().expect("a polynomial has a coefficient");
        let horner = |sum: Self, &a: &Interval| Self(sum.times(line).0.into_iter().map(|b| b + a).collect());
        rest.iter().rev().fold(Self(vec![leading]), horner)
    }

    /// The product with a straight line, which has one degree more.
    pub fn times(&self, [start, end]: [Interval; 2]) -> Self {
        let n = self.0.len();
        let at = |i: Option<usize>| i.and_then(|i| self.0.get(i)).copied().unwrap_or(0.0.into());
        let product =
            |i: usize| (at(Some(i)) * start * (n - i) as f64 + at(i.checked_sub(1)) * end * i as f64) / n as f64;
        Self((0..=n).map(product).collect())
    }

    /// The same polynomial, with as many coefficients as another.
    fn raised_to(self, other: &Self) -> Self {
        (self.0.len()..other.0.len()).fold(self, |raised, _| raised.times([1.0.into(); 2]))
    }

    /// The same polynomial on each half of its interval, by de Casteljau's averages.
    fn halves(&self) -> [Self; 2] {
        let (mut row, mut left, mut right) = (self.0.clone(), Vec::new(), Vec::new());
        while let (Some(&first), Some(&last)) = (row.first(), row.last()) {
            left.push(first);
            right.insert(0, last);
            row = row.windows(2).map(|pair| (pair[0] + pair[1]) * 0.5).collect();
        }
        [Self(left), Self(right)]
    }

    /// The greater of `known` and a bound on this polynomial over a positive one of no higher degree.
    pub fn most_over(&self, divisor: Self, known: f64) -> f64 {
        most_ratio(self, &divisor.raised_to(self), known, MOST_HALVINGS)
    }
}

/// (6) If every qᵢ is positive, then p/q is a weighted mean of the pᵢ/qᵢ, so it is at most their greatest.
fn most_ratio(p: &Polynomial, q: &Polynomial, known: f64, halvings: usize) -> f64 {
    let ratio = |(&p, &q): (&Interval, &Interval)| if q.low > 0.0 { (p / q).high } else { f64::INFINITY };
    let ratios: Vec<f64> = p.0.iter().zip(&q.0).map(ratio).collect();
    let bound = ratios.iter().fold(known, |most, ratio| most.max(*ratio));
    // The first and last are values at the ends, so no bound could be lower than those.
    let reached = known.max(ratios[0]).max(ratios[ratios.len() - 1]);
    if halvings == 0 || bound <= reached * (1.0 + SLACK) || bound.is_infinite() {
        return bound;
    }
    let ([p0, p1], [q0, q1]) = (p.halves(), q.halves());
    most_ratio(&p1, &q1, most_ratio(&p0, &q0, reached, halvings - 1), halvings - 1)
}
