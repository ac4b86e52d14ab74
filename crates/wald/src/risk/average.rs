//! Bayes risks: of a given rule, and of the best rule for a prior.

use super::RiskCurve;
use crate::numeric::chart::Chart;
use crate::numeric::interval::Interval;
use crate::numeric::quadrature::{ACCURACY, Failure, Integrand};
use crate::prior::Belief;
use crate::rule::Problem;
use crate::{Error, Result};
use rayon::prelude::*;
use std::cell::RefCell;

/// The largest observation, and the inverse of the smallest, at which a posterior is computed.
const REACH: f64 = 1e100;

impl RiskCurve {
    /// r_Λ(δ) = ∫ R(θ, δ) dΛ, for a proper prior.
    pub fn bayes_risk(&self, belief: &Belief) -> Result<f64> {
        let (prior, range, core) = (belief.distribution()?, self.rule.problem.range(), self.core(24));
        prior.check_resolved(true)?;
        let bends = self.bends(core)?;
        if bends.len() > 200 && self.rule.problem.model.outcomes().are_counts() && self.is_piecewise_smooth() {
            return self.mean_posterior_loss(belief);
        }
        // Past the last θ at which the risk can be computed, it goes on as the power of θ that it has become.
        let chart = Chart::new(self.rule.problem.model.family.parameters());
        let beyond = [(core.low, range.low), (core.high, range.high)].map(|(start, end)| {
            let mut ladder = if start == end { Vec::new() } else { self.ladder(start, end) };
            ladder.retain(|&theta| self.noise(theta) < 1e-6);
            ladder.last_chunk::<2>().copied()
        });
        let reach =
            Interval::new(beyond[0].map_or(range.low, |last| last[1]), beyond[1].map_or(range.high, |last| last[1]));
        let mut powers = [(0.0, 0.0); 2];
        for (power, last) in powers.iter_mut().zip(beyond) {
            let Some([before, last]) = last else { continue };
            let risks = self.risks(&[before, last])?;
            let slope = (risks[1] / risks[0]).ln() / (chart.coordinate(last) - chart.coordinate(before)).abs();
            *power = (
                risks[1],
                if (slope - slope.round()).abs() < 1e-4 {
                    slope.round()
                } else if slope.is_nan() {
                    0.0
                } else {
                    slope
                },
            );
        }
        let failure = RefCell::new(None);
        let f: Integrand = &|points, weight| {
            let live = |i: &usize| reach.contains(points.value[*i]) && (weight[*i] > -800.0 || points.len() == 1);
            let inside: Vec<usize> = (0..points.len()).filter(live).collect();
            let thetas: Vec<f64> = inside.iter().map(|&i| points.value[i]).collect();
            let mut factor = vec![0.0; points.len()];
            for i in (0..points.len()).filter(|&i| !reach.contains(points.value[i])) {
                let (at, side) = (points.at(i), usize::from(points.value[i] > reach.high));
                let far = if chart.space == Interval::LINE {
                    at.log + std::f64::consts::LN_2
                } else if chart.space.is_bounded() {
                    at.log - at.log_rest
                } else {
                    at.log
                };
                let distance = (far.abs() - chart.coordinate(reach.clip(at.value)).abs()).abs();
                (factor[i], weight[i]) = (powers[side].0.min(f64::MAX), weight[i] + powers[side].1.min(1e3) * distance);
            }
            match self.risks(&thetas) {
                Ok(risks) => inside.iter().zip(risks).for_each(|(&i, risk)| factor[i] = risk),
                Err(error) => drop(failure.replace(Some(error))),
            }
            factor
        };
        let hints = [bends, self.breaks(self.core(6))?.into_iter().take(40).collect()].concat();
        let risk = prior.integrate(f, &hints).map_err(|error| Error::new(format!("the risk {error}")));
        failure.take().map_or(risk, Err)
    }

    /// The same in the other order, Σ q(x) E[L(θ, δ(x)) | x], whose terms are smooth where R has a corner at each δ(x).
    fn mean_posterior_loss(&self, belief: &Belief) -> Result<f64> {
        let Problem { model, cost, monitor } = &self.rule.problem;
        let (chart, mut hints) = marginal_chart(&self.rule.problem, belief)?;
        hints.extend(self.kinks.iter().map(|&y| chart.coordinate(y)));
        let term = |(&y, weight): (&f64, &mut f64)| -> Result<f64> {
            monitor.check()?;
            if y > REACH {
                return Ok(f64::NAN);
            }
            let update = belief.update(model.data(y), true).ok();
            *weight +=
                update.as_ref().map_or(f64::NEG_INFINITY, |update| update.1 + model.family.log_peak(y, model.size()));
            match update.filter(|_| *weight > -600.0) {
                Some((posterior, _)) => cost.expected_loss(&posterior, self.rule.actions(&[y])?[0]),
                None => Ok(0.0),
            }
        };
        let failure = RefCell::new(None);
        let f: Integrand = &|points, weight| {
            let terms = points.value.par_iter().zip(weight).with_min_len(32).map(term).collect::<Result<_>>();
            terms.map_err(|error| failure.replace(Some(error))).unwrap_or(vec![0.0])
        };
        let risk = match model.over_outcomes(f, &chart, &hints, chart.space, ACCURACY) {
            Ok((risk, _)) => risk + model.roughness(f, &self.kinks),
            Err(_) => f64::INFINITY,
        };
        failure.take().map_or(Ok(risk), Err)
    }
}

/// A chart of the observation's marginal law, and breakpoints through its bulk.
fn marginal_chart(problem: &Problem, belief: &Belief) -> Result<(Chart, Vec<f64>)> {
    let (model, prior) = (&problem.model, belief.distribution()?);
    let places: Vec<f64> =
        [1e-9, 1e-3, 0.1, 0.5, 0.9, 0.999, 1.0 - 1e-9].map(|p| prior.quantile(crate::Tails::below(p))).to_vec();
    let ends = [belief.range().low, belief.range().high].into_iter().filter(|&end| !problem.is_open(end));
    let charts: Vec<_> = places.iter().copied().chain(ends).map(|theta| model.outcome_chart(theta)).collect();
    let spread = (charts[4].0.centre - charts[2].0.centre).abs();
    let chart = Chart { scale: charts[3].0.scale.max(spread), ..charts[3].0 };
    let hint = |(i, (own, around)): (usize, &(Chart, Vec<f64>))| {
        let points = if [0, 6].contains(&i) || i >= places.len() { &around[..] } else { &around[2..3] };
        points.iter().map(|&u| chart.coordinate(own.value(u))).collect::<Vec<_>>()
    };
    Ok((chart, charts.iter().enumerate().flat_map(hint).filter(|u| u.is_finite()).collect()))
}

/// r_Λ = ∫ ρ(x) q(x) dx: the least posterior expected loss, averaged over the marginal law of the observation.
/// The estimated numerical error is taken off, so that the result is a lower bound on the minimax risk.
pub(crate) fn least_bayes_risk(problem: &Problem, belief: &Belief) -> Result<f64> {
    let (Problem { model, cost, monitor }, (chart, hints)) = (problem, marginal_chart(problem, belief)?);
    let loss = |y: f64, weight: &mut f64, wanted: bool| -> Result<f64> {
        monitor.check()?;
        let Ok((posterior, log_evidence)) = belief.update(model.data(y), true) else {
            *weight = f64::NEG_INFINITY;
            return Ok(0.0);
        };
        *weight += log_evidence + model.family.log_peak(y, model.size());
        Ok(match (wanted, *weight > -600.0) {
            (false, _) => 1.0,
            (_, false) => 0.0,
            _ => cost.decide(&posterior).map_or(f64::INFINITY, |decision| decision.expected_loss),
        })
    };
    let scale_free = chart.space.low == 0.0 && !model.outcomes().are_counts();
    let reach = chart.space.intersect(Interval::new(if scale_free { 1.0 / REACH } else { -REACH }, REACH));
    let integral = |wanted: bool| -> Result<(f64, f64)> {
        let failure = RefCell::new(None);
        let f: Integrand = &|points, weight| {
            let each = points.value.par_iter().zip(weight).with_min_len(32);
            each.map(|(&y, weight)| loss(y, weight, wanted)).collect::<Result<_>>().unwrap_or_else(|error| {
                failure.replace(Some(error));
                vec![0.0]
            })
        };
        let outcome = model.over_outcomes(f, &chart, &hints, reach, 1e-11);
        match (failure.take(), outcome) {
            (Some(error), _) => Err(error),
            (_, Ok(integral)) => Ok(integral),
            (_, Err(Failure::Diverges(_))) => Ok((f64::INFINITY, 0.0)),
            (_, Err(Failure::Undefined(_))) => {
                refuse!("the Bayes risk of this prior could not be computed; use a less extreme one")
            }
        }
    };
    let (mut risk, error) = integral(true)?;
    risk *= 1.0 - error;
    // A very vague prior puts most observations past what an f64 holds. They count at the loss that the last
    // observations within reach have settled on, or else at 0.
    let mut settled = f64::INFINITY;
    for edge in [reach.low, reach.high].into_iter().filter(|edge| ![chart.space.low, chart.space.high].contains(edge)) {
        let (mut weight, nearer) = (edge.abs().ln(), edge.abs().powf(0.7).copysign(edge));
        let (last, before) = (loss(edge, &mut weight, true)?, loss(nearer, &mut nearer.abs().ln(), true)?);
        if weight > -60.0 {
            settled = settled.min(if last >= before * (1.0 - 1e-11) { last.min(before) } else { 0.0 });
        }
    }
    if settled.is_finite() {
        let (inside, error) = integral(false)?;
        risk += settled * (1.0 - inside * (1.0 + error)).max(0.0);
    }
    Ok(risk * (1.0 - 1e-12))
}
