//! Score tests of one conjugate prior, which spare most of the tables that it suits the search for a mixture.
//!
//! Let f be a row's marginal likelihood, and c and s the prior's centre and spread. Skewness has the score f_cs/f, and
//! kurtosis (f_ss − f_s)/f. For a normal row they are Hermite polynomials, with variances 1.5 ρ²I and 1.5 ρ⁴, where I is
//! its information about c and ρ the weight of its data. Those stand for every model, since a sum of squared scores is
//! too noisy. A spike, which the moments may miss, has the score f_spike/f − 1, less its regression on f_c/f and f_s/f.

use super::form::Component;
use super::marginal::{BLOCK, Terms};
use super::units::Units;
use crate::numeric::vector::{dot, exp};
use std::ops::Range;

/// Fewer units than this leave the tests too weak.
const FEWEST_UNITS: f64 = 30.0;
/// The χ² of the two moments, and the z-score of a spike, that call for the search. They are far below any alarm.
const SUSPECT_MOMENTS: f64 = 3.0;
const SUSPECT_SPIKE: f64 = 2.2;
/// Where spikes are tried, in the prior's sds from its centre, and their share of its variance.
const SPIKES: [f64; 9] = [0.0, -1.0, 1.0, -0.5, 0.5, -1.5, 1.5, -2.0, 2.0];
const NARROWING: f64 = 0.05;

/// Whether the rows show no sign against the conjugate prior that suits them best.
pub(super) fn passes(units: &Units, prior: Component) -> bool {
    let variance = units.form.link_variance(prior);
    let spikes = SPIKES.map(|at| units.form.component(prior.centre + at * variance.sqrt(), NARROWING * variance));
    let add = |rows: Range<usize>, (own, other): &mut (Terms, Terms), sums: &mut [f64]| {
        let (weights, columns) = (units.weights(rows.clone()), units.block(rows));
        let mut sums = sums.as_chunks_mut::<4>().0.iter_mut();
        let mut add_four = |columns: [[f64; BLOCK]; 4]| {
            let pairs = sums.next().into_iter().flatten().zip(&columns);
            vectorised!(for (sum, column) in pairs {
                *sum += dot(weights, column);
            });
        };
        units.fill(prior, columns, own);
        let (c, s) = (&own.centre, &own.spread);
        add_four(vectorised!({
            let rho = block!(BLOCK, |i| (own.centre_centre[i].abs() * variance).min(1.0));
            [
                block!(BLOCK, |i| own.centre_spread[i] + c[i] * s[i]),
                block!(BLOCK, |i| 1.5 * rho[i] * rho[i] * own.centre_centre[i].abs()),
                block!(BLOCK, |i| own.spread_spread[i] + s[i] * s[i] - s[i]),
                block!(BLOCK, |i| 1.5 * (rho[i] * rho[i]) * (rho[i] * rho[i])),
            ]
        }));
        // A score with its products: by itself, and by the prior's two.
        let products = |u: &[f64; BLOCK]| {
            vectorised!([
                *u,
                block!(BLOCK, |i| u[i] * u[i]),
                block!(BLOCK, |i| u[i] * c[i]),
                block!(BLOCK, |i| u[i] * s[i])
            ])
        };
        add_four(products(c));
        add_four(products(s));
        for spike in spikes {
            units.fill(spike, columns, other);
            add_four(products(&vectorised!(block!(BLOCK, |i| exp(other.value[i] - own.value[i]) - 1.0))));
        }
    };
    let sums = units.sum(4 * (3 + SPIKES.len()), || (Terms::ZERO, Terms::ZERO), add);
    let [[skew, of_skew, kurtosis, of_kurtosis], [c, cc, _, cs], [s, ss, ..], spikes @ ..] = sums.as_chunks().0 else {
        return false;
    };
    let is_quiet = |[u, uu, uc, us]: &[f64; 4]| {
        let [by_c, by_s] = [uc * ss - us * cs, us * cc - uc * cs].map(|minor| minor / (cc * ss - cs * cs));
        u - by_c * c - by_s * s < SUSPECT_SPIKE * (uu - by_c * uc - by_s * us).sqrt()
    };
    let moments = skew * skew / of_skew + kurtosis * kurtosis / of_kurtosis;
    units.count >= FEWEST_UNITS && moments < SUSPECT_MOMENTS && spikes.iter().all(is_quiet)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::{Coarse, ConjugateForm, GoodnessOfFit, Training, conjugate, table::survey};
    use crate::numeric::special::normal_below_inverse;
    use crate::{Monitor, Normal, SharedFamily, posterior::Sample};

    #[test]
    fn they_pass_most_tables_that_one_prior_suits_and_none_that_the_search_would_fail() {
        let (family, monitor): (SharedFamily, _) = (std::sync::Arc::new(Normal), Monitor::default());
        let mut state = 1u64;
        let mut normal = || {
            state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            normal_below_inverse(((state >> 12) as f64 + 0.5) / (1u64 << 52) as f64)
        };
        let shapes: [fn(f64, f64) -> f64; 6] = [
            |z, _| z,
            |z, _| z + 0.12 * z * z,
            |z, other| z * (0.4 * other).exp(),
            |z, other| 0.6 * z + other.signum(),
            |z, other| if other > 1.1 { 0.8 } else { z },
            |z, other| if other > 2.6 { 6.0 } else { z },
        ];
        let (mut spared, mut alarms) = (0, 0);
        for table in 0..180 {
            let size: Vec<f64> = (0..40 + 3 * table).map(|_| (3.0 + normal()).exp()).collect();
            let x = size.iter().map(|size| shapes[table % 6](normal(), normal()) + normal() / size.sqrt()).collect();
            let sample = Sample { x, size };
            let units = Units::select(ConjugateForm::Normal, &sample, None).0;
            let passed = passes(&units, conjugate::fit(&units, &units, &units).unwrap().0);
            let blend = survey(&Coarse::of(&units), 2, &Training::new(&family, &sample, &monitor)).unwrap();
            let alarm = GoodnessOfFit::of_lone(&blend, &units).unwrap().too_simple;
            assert!(!(passed && alarm), "table {table}");
            spared += usize::from(passed && table % 6 == 0);
            alarms += usize::from(alarm);
        }
        assert!(spared >= 16 && alarms >= 40, "{spared} of 30 were spared, and {alarms} of 180 failed");
    }
}
