//! A location θ, observed with a double-exponential error.

use super::{Argument, Arguments, Likelihood, Measure, Outcomes, Space};
use crate::distribution::Kernel;
use crate::numeric::chart::Point;
use crate::numeric::interval::Interval;
use crate::numeric::order::SortOn;
use crate::numeric::vector::ln;
use std::sync::Arc;

/// A location θ, with p(x | θ) = e^{−|x − θ|/scale} / (2 scale).
#[derive(Debug, Clone, Copy)]
pub struct Laplace;

impl Likelihood for Laplace {
    fn name(&self) -> &str {
        "laplace"
    }

    fn parameter_space(&self) -> Space {
        Space::Real(Interval::LINE)
    }

    fn sample_space(&self, _scale: f64) -> Outcomes {
        Outcomes::Continuous(Interval::LINE)
    }

    #[inline(always)]
    fn log_density(&self, x: f64, theta: Point, scale: f64) -> f64 {
        -(x - theta.value).abs() / scale - ln(2.0 * scale)
    }

    /// Σ wᵢ |xᵢ − θ| is straight between the sorted observations, so it is kept at each, with its slope onward.
    fn joint_log_density(&self, x: &[f64], scales: &[f64], times: &[f64]) -> Option<Kernel> {
        let mut rows: Vec<(f64, f64)> = (0..x.len()).map(|i| (x[i], times[i] / scales[i])).collect();
        rows.sort_on(|item| item.0);
        let total: f64 = rows.iter().map(|row| row.1).sum();
        let constant: f64 = scales.iter().zip(times).map(|(scale, times)| times * ln(2.0 * scale)).sum();
        let mut slope = -total;
        let mut knots: Vec<[f64; 3]> = Vec::new();
        for &(at, weight) in &rows {
            slope += 2.0 * weight;
            knots.push([at, 0.0, slope]);
        }
        // The heights are built outward from the median, where they matter, so that an outlier costs them no digits.
        let median = knots.partition_point(|knot| knot[2] < 0.0).min(knots.len() - 1);
        let least = constant + rows.iter().map(|(at, weight)| weight * (at - knots[median][0]).abs()).sum::<f64>();
        let rise = |before: [f64; 3], after: [f64; 3]| before[2] * (after[0] - before[0]);
        (median + 1..knots.len()).for_each(|i| knots[i][1] = knots[i - 1][1] + rise(knots[i - 1], knots[i]));
        (0..median).rev().for_each(|i| knots[i][1] = knots[i + 1][1] - rise(knots[i], knots[i + 1]));
        let height = move |theta: f64| {
            let after = knots.partition_point(|knot| knot[0] <= theta);
            let slope = after.checked_sub(1).map_or(-total, |before| knots[before][2]);
            let [at, height, _] = knots[if after > median { after - 1 } else { after }];
            least + (height + slope * (theta - at))
        };
        Some(Arc::new(move |points, out| out.iter_mut().zip(&points.value).for_each(|(out, at)| *out -= height(*at))))
    }

    fn arguments(&self) -> Arguments {
        smallvec::smallvec![Argument::new("scale", Measure::Scale)]
    }

    fn kinks_in_x(&self, theta: f64, _scale: f64) -> Vec<f64> {
        vec![theta]
    }

    fn tails(&self, x: f64, theta: f64, scale: f64) -> Option<crate::Tails> {
        let tails = crate::Tails::below(0.5 * (-(x - theta).abs() / scale).exp());
        Some(if x < theta { tails } else { tails.flipped() })
    }

    fn is_location(&self) -> bool {
        true
    }

    fn mean_and_sd(&self, theta: f64, scale: f64) -> Option<(f64, f64)> {
        Some((theta, std::f64::consts::SQRT_2 * scale))
    }
}
