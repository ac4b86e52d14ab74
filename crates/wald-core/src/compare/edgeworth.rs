//! The distribution of θ − ρ θ′ for two nearly normal laws, by Edgeworth's series through the sixth cumulant.

use crate::groups::link::Lanes;
use crate::numeric::normal_tail::NormalTail;
use crate::numeric::special::LN_ROOT_TWO_PI;
use crate::numeric::vector::LANES;
use crate::{Distribution, Law};

/// One distribution's mean and sd, and its third to sixth standardised cumulants.
#[derive(Clone, Copy)]
pub(super) struct Summary {
    mean: f64,
    pub sd: f64,
    higher: [f64; 4],
    /// The shape of a gamma law that is as far from normal.
    shape: f64,
}

/// The third to sixth cumulants, from those standardised moments.
fn cumulants([third, fourth, fifth, sixth]: [f64; 4]) -> [f64; 4] {
    [third, fourth - 3.0, fifth - 10.0 * third, sixth - 15.0 * fourth - 10.0 * third * third + 30.0]
}

impl Summary {
    /// By Stein's identity, each standardised moment of a conjugate law follows from the two before it.
    pub fn of_law(law: Law) -> Option<Self> {
        let shape = match law {
            Law::Normal { .. } => f64::INFINITY,
            Law::Gamma { shape, .. } => shape,
            Law::Beta { alpha, beta } => alpha.min(beta),
            _ => return None,
        };
        let ((mean, sd), [_, linear, square]) = (law.moments(), law.stein_kernel());
        let linear = linear / sd;
        let next = |n: f64, before: f64, last: f64| n / (1.0 - n * square) * ((1.0 - square) * before + linear * last);
        let third = next(2.0, 0.0, 1.0);
        let fourth = next(3.0, 1.0, third);
        let fifth = next(4.0, third, fourth);
        Some(Self { mean, sd, higher: cumulants([third, fourth, fifth, next(5.0, fourth, fifth)]), shape })
    }

    /// Of a mixture of normal laws, as Student's errors give.
    pub(crate) fn of_normals(theta: &Distribution) -> Option<Self> {
        let ((mean, sd), mut moments) = (theta.moments(), [0.0; 4]);
        for (weight, law) in theta.laws()? {
            let Law::Normal { mean: centre, sd: spread } = law else { return None };
            let (gap, variance) = ((centre - mean) / sd, (spread / sd).powi(2));
            let (mut before, mut last) = (gap, gap * gap + variance);
            for (order, moment) in (2..).zip(&mut moments) {
                (before, last) = (last, gap * last + f64::from(order) * variance * before);
                *moment += weight * last;
            }
        }
        // A gamma law's nth cumulant is (n − 1)! over its shape to the power n/2 − 1.
        let higher = cumulants(moments);
        let shape = |i: usize| (FACTORIALS[i] / (i + 3) as f64 / higher[i].abs()).powf(2.0 / (i + 1) as f64);
        Some(Self { mean, sd, higher, shape: crate::numeric::smallest((0..4).map(shape)) })
    }

    /// About the most that the series errs in a probability, for a difference that involves this distribution. Its
    /// first missing term falls as the shape to the power 5/2.
    pub fn error(&self) -> f64 {
        if self.shape < 1.5 { f64::INFINITY } else { 0.012 / (self.shape * self.shape * self.shape.sqrt()) }
    }
}

/// Those of 3 to 6.
const FACTORIALS: [f64; 4] = [6.0, 24.0, 120.0, 720.0];

/// Several summaries side by side, with each cumulant over its order's factorial.
pub(super) struct Cumulants {
    mean: Lanes,
    sd: Lanes,
    higher: [Lanes; 4],
}

impl Cumulants {
    pub fn new(of: [&Summary; LANES]) -> Self {
        let higher = std::array::from_fn(|order| block!(LANES, |i| of[i].higher[order] * FACTORIALS[order].recip()));
        Self { mean: block!(LANES, |i| of[i].mean), sd: block!(LANES, |i| of[i].sd), higher }
    }

    /// P(θ > ρ θ′ + d), where θ′ has the other's laws.
    pub fn exceeds(&self, other: &Self, ratio: f64, shift: f64) -> Lanes {
        let (normal, height) = (NormalTail::default(), (-LN_ROOT_TWO_PI).exp());
        vectorised!({
            let slope = block!(LANES, |i| -ratio * other.sd[i] / self.sd[i]);
            let own = block!(LANES, |i| 1.0 / (1.0 + slope[i] * slope[i]).sqrt());
            let z = block!(LANES, |i| (ratio * other.mean[i] + shift - self.mean[i]) * own[i] / self.sd[i]);
            let z = block!(LANES, |i| z[i].clamp(-30.0, 30.0));
            let (above, bell) = normal.over(&block!(LANES, |i| -z[i]));
            block!(LANES, |i| {
                let (x, y) = (own[i], slope[i] * own[i]);
                let [g3, g4, g5, g6] = [
                    self.higher[0][i] * x.powi(3) + other.higher[0][i] * y.powi(3),
                    self.higher[1][i] * x.powi(4) + other.higher[1][i] * y.powi(4),
                    self.higher[2][i] * x.powi(5) + other.higher[2][i] * y.powi(5),
                    self.higher[3][i] * x.powi(6) + other.higher[3][i] * y.powi(6),
                ];
                (above[i] + height * bell[i] * series(z[i], [g3, g4, g5, g6])).clamp(0.0, 1.0)
            })
        })
    }
}

/// Σ cₙ Heₙ₋₁(z), where the cₙ are the terms of exp(Σ gₙ tⁿ) up to the fourth order in the skewness.
#[inline(always)]
fn series(z: f64, [g3, g4, g5, g6]: [f64; 4]) -> f64 {
    let half_square = 0.5 * g3 * g3;
    let he2 = z * z - 1.0;
    let he3 = z * he2 - 2.0 * z;
    let he4 = z * he3 - 3.0 * he2;
    let he5 = z * he4 - 4.0 * he3;
    let he6 = z * he5 - 5.0 * he4;
    let he7 = z * he6 - 6.0 * he5;
    let he8 = z * he7 - 7.0 * he6;
    let he9 = z * he8 - 8.0 * he7;
    let he11 = z * (z * he9 - 9.0 * he8) - 10.0 * he9;
    let low = g3 * he2 + g4 * he3 + g5 * he4 + (g6 + half_square) * he5 + g3 * g4 * he6;
    low + (0.5 * g4 * g4 + g3 * g5) * he7 + half_square * (g3 * he8 / 3.0 + g4 * he9 + half_square * he11 / 6.0)
}
