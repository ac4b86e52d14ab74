//! The Bayes risk of a given rule.

use super::grid::MOST_CORNERS;
use super::marginal::{over_marginal, sum_over_marginal};
use super::{DEPTH, RiskCurve, mean};
use crate::error::FirstError;
use crate::numeric::chart::{Chart, Point};
use crate::numeric::interval::Interval;
use crate::numeric::quadrature::Integrand;
use crate::numeric::spaced;
use crate::prior::Belief;
use crate::{Distribution, Error, Result};

/// A noisier risk cannot show the power of a tail.
const MOST_NOISE: f64 = 1e-6;
/// A power this near a whole number is that number, which may decide whether the average is finite.
const WHOLE_POWER: f64 = 1e-4;

/// Past the last θ at which the risk can be computed, it goes on as the power of θ that it has become.
#[derive(Clone, Copy, Default)]
struct PowerTail {
    /// That θ, and the risk there.
    theta: f64,
    risk: f64,
    power: f64,
}

impl PowerTail {
    /// The tail toward an open end, or none if the core reaches the end.
    fn new(curve: &RiskCurve, chart: &Chart, start: f64, end: f64) -> Result<Self> {
        let mut ladder = if start == end { Vec::new() } else { curve.ladder(start, end) };
        ladder.retain(|&theta| curve.noise(theta) < MOST_NOISE);
        let Some(&[before, theta]) = ladder.last_chunk() else { return Ok(Self { theta: end, ..Self::default() }) };
        let risks = curve.risks(&[before, theta])?;
        let power = match (risks[1] / risks[0]).ln() / (chart.coordinate(theta) - chart.coordinate(before)).abs() {
            slope if slope.is_nan() => 0.0,
            slope if (slope - slope.round()).abs() < WHOLE_POWER => slope.round(),
            slope => slope.min(1e3),
        };
        Ok(Self { theta, risk: risks[1].min(f64::MAX), power })
    }

    /// The log of the factor by which the risk has grown at a point, which may be past what an f64 holds.
    fn log_growth(&self, chart: &Chart, at: Point) -> f64 {
        let coordinate = match chart.space {
            Interval::LINE => at.log + std::f64::consts::LN_2,
            space if space.is_bounded() => at.log - at.log_rest,
            _ => at.log,
        };
        self.power * (coordinate.abs() - chart.coordinate(self.theta).abs()).abs()
    }
}

impl RiskCurve {
    /// r_Λ(δ) = ∫ R(θ, δ) dΛ, for a proper prior.
    pub fn bayes_risk(&self, belief: &Belief) -> Result<f64> {
        let problem = &self.rule.problem;
        if let Some(atoms) = belief.point_masses() {
            let (thetas, weights): (Vec<f64>, Vec<f64>) =
                atoms.into_iter().map(|(theta, log)| (theta, log.exp())).unzip();
            if !thetas
                .iter()
                .any(|&theta| [problem.range().low, problem.range().high].contains(&theta) && problem.is_open(theta))
            {
                return Ok(mean(&weights, &self.risks(&thetas)?));
            }
        }
        let (prior, range, core) = (belief.distribution()?, problem.range(), self.core(24));
        prior.check_resolved(true)?;
        let corners = self.corners_in_theta(core)?;
        if corners.len() > 200 && self.steps().is_none() && problem.model.outcomes().are_counts() {
            // In the other order, Σ q(x) E[L(θ, δ(x)) | x], the terms are smooth where R has a corner at each δ(x).
            let loss = |posterior: &Distribution, action: f64| problem.cost.expected_loss(posterior, action);
            let space = problem.model.outcomes().interval();
            let counts = if problem.is_closed() { problem.model.likely_over(range, DEPTH) } else { space };
            if self.is_piecewise_smooth() {
                let loss = |posterior: &Distribution, y| loss(posterior, self.rule.actions(&[y])?[0]);
                return Ok(over_marginal(problem, belief, &loss, space, &self.kinks)?.0);
            } else if counts.width() < MOST_CORNERS {
                let actions = self.actions(
                    &spaced(counts.low, counts.high, counts.width() as usize + 1)
                        .into_iter()
                        .map(f64::round)
                        .collect::<Vec<_>>(),
                )?;
                let loss = |posterior: &Distribution, y: f64| loss(posterior, actions[(y - counts.low) as usize]);
                return sum_over_marginal(problem, belief, &loss, counts).map(|risk| risk.max(0.0));
            }
        }
        let chart = Chart::new(problem.model.family.parameters());
        let (below, above) =
            (PowerTail::new(self, &chart, core.low, range.low)?, PowerTail::new(self, &chart, core.high, range.high)?);
        let (reach, failure) = (Interval::new(below.theta, above.theta), FirstError::default());
        let f: Integrand = &|points, weight| {
            let live = |i: &usize| reach.contains(points.value[*i]) && (weight[*i] > -800.0 || points.len() == 1);
            let inside: Vec<usize> = (0..points.len()).filter(live).collect();
            let thetas: Vec<f64> = inside.iter().map(|&i| points.value[i]).collect();
            let mut factor = vec![0.0; points.len()];
            inside.iter().zip(failure.or(self.risks(&thetas), Vec::new)).for_each(|(&i, risk)| factor[i] = risk);
            for i in (0..points.len()).filter(|&i| !reach.contains(points.value[i])) {
                let tail = if points.value[i] > reach.high { above } else { below };
                (factor[i], weight[i]) = (tail.risk, weight[i] + tail.log_growth(&chart, points.at(i)));
            }
            factor
        };
        let hints = [corners, self.graded_panels(self.core(6))].concat();
        let risk = prior.integrate(f, &hints).map_err(|error| Error { message: format!("the risk {error}"), ..error });
        failure.raise().and(risk)
    }
}
