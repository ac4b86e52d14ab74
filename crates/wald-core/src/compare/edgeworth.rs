//! The distribution of θ − ρ θ′ for two nearly normal laws, by Edgeworth's series through the sixth cumulant.

use crate::Law;
use crate::groups::link::Lanes;
use crate::numeric::normal_tail::NormalTail;
use crate::numeric::special::LN_ROOT_TWO_PI;
use crate::numeric::vector::LANES;

/// A bound on the series' error in a probability, for a difference that involves this law. Measured against
/// quadrature, it falls as the least shape to the power 5/2.
pub(super) fn error(law: Law) -> f64 {
    let shape = match law {
        Law::Normal { .. } => return 0.0,
        Law::Gamma { shape, .. } => shape,
        Law::Beta { alpha, beta } => alpha.min(beta),
        _ => return f64::INFINITY,
    };
    if shape < 1.5 { f64::INFINITY } else { 0.012 / (shape * shape * shape.sqrt()) }
}

/// Several laws' means and sds, and their third to sixth standardised cumulants, each over its order's factorial.
pub(super) struct Cumulants {
    mean: Lanes,
    sd: Lanes,
    higher: [Lanes; 4],
}

impl Cumulants {
    /// Of up to [`LANES`] laws, with the last repeated to fill the vectors.
    pub fn new(laws: &[Law]) -> Self {
        let [mut mean, mut sd, mut linear, mut square] = [[0.0; LANES]; 4];
        for i in 0..LANES {
            let law = laws[i.min(laws.len() - 1)];
            (mean[i], sd[i]) = law.moments();
            [_, linear[i], square[i]] = law.stein_kernel();
        }
        let mut higher = [[0.0; LANES]; 4];
        vectorised!(for i in 0..LANES {
            // By Stein's identity, each standardised moment follows from the two before it.
            let (linear, square) = (linear[i] / sd[i], square[i]);
            let next =
                |n: f64, before: f64, last: f64| n * ((1.0 - square) * before + linear * last) / (1.0 - n * square);
            let third = next(2.0, 0.0, 1.0);
            let fourth = next(3.0, 1.0, third);
            let fifth = next(4.0, third, fourth);
            let sixth = next(5.0, fourth, fifth);
            higher[0][i] = third / 6.0;
            higher[1][i] = (fourth - 3.0) / 24.0;
            higher[2][i] = (fifth - 10.0 * third) / 120.0;
            higher[3][i] = (sixth - 15.0 * fourth - 10.0 * third * third + 30.0) / 720.0;
        });
        Self { mean, sd, higher }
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
