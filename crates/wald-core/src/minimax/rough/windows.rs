//! Minimax under a window such as `within`, for a monotone target and a monotone likelihood ratio.
//!
//! The best rules are then monotone, so a rule is the cuts at which it moves from one window to the next. Whether some
//! rule misses with a chance of at most α is settled in one pass, which puts each cut as low as the θ so far allow.
//! Where the pass fails, the θ that forced the cuts form a least favourable prior.

use super::{proof, stepped};
use crate::loss::window_reach;
use crate::minimax::Saddle;
use crate::numeric::chart::Point;
use crate::numeric::order::SortOn;
use crate::numeric::search::rising_root;
use crate::numeric::work::{SECOND, measured};
use crate::numeric::{largest, spaced};
use crate::rule::{Problem, Sampled, Steps, Window};
use crate::solver::Measure;
use crate::{Interval, Result, Tails};

/// The most windows, and the most work on all the passes.
const MOST_WINDOWS: f64 = 200_000.0;
const MOST_WORK: usize = 6 * SECOND;
/// Windows to a standard error at first.
const FIRST_DENSITY: f64 = 6.0;
/// A prior's atoms are further apart than a window is wide by this share, so that no estimate serves two.
const STRETCH: f64 = 1e-9;
/// The least chance of a miss that is told from 0.
const LEAST_RISK: f64 = 1e-300;
/// How closely a cut is placed, as a share of the search's first step.
const CUT_ERROR: f64 = 1e-9;
/// The share of the risk that is given up so that rounding undoes no cut.
const ROOM: f64 = 1e-5;

/// A θ, and the run of windows that hold it.
#[derive(Clone, Copy)]
struct Demand {
    theta: f64,
    first: usize,
    last: usize,
}

/// Demands in the order of their windows. Cuts are held times `sign`, so that they rise in that order.
struct Ladder<'a> {
    problem: &'a Problem,
    demands: Vec<Demand>,
    windows: usize,
    sign: f64,
}

/// The cut above each window, with the demand that forced it, as far as the pass went.
struct Pass {
    cuts: Vec<(f64, Option<usize>)>,
    /// The demand that could not be met.
    failure: Option<usize>,
}

/// The target's values, and how many windows start within one's width.
#[derive(Clone, Copy)]
struct Lattice<'a> {
    problem: &'a Problem,
    window: Window,
    hull: Interval,
    /// The half-width that the rule counts on.
    eps: f64,
    density: usize,
}

/// The rule and its proof, if the problem is of this kind and its windows are not too many.
pub(super) fn solve(problem: &Problem, tolerance: f64) -> Result<Option<Saddle>> {
    let Problem { model, cost, monitor } = problem;
    let is_ordered =
        cost.target.rising().is_some() && !cost.target.expr().may_jump() && model.family.exponential().is_some();
    let Some(window) = problem.window().filter(|_| is_ordered) else { return Ok(None) };
    let (range, hull) = (problem.range(), window.hull(cost));
    // Windows that may not hold their own edges must overlap.
    let eps = window.eps * if window.is_closed { 1.0 } else { 1.0 - STRETCH };
    let place = |theta: f64| window.scaled(cost.target.at(range.clip(theta)));
    let error = |theta: f64| (place(theta + model.resolution(theta)) - place(theta)).abs();
    let density = 2.0 * eps * FIRST_DENSITY / largest(spaced(range.low, range.high, 9).into_iter().map(error));
    let mut lattice = Lattice { problem, window, hull, eps, density: density.ceil().max(1.0) as usize };
    if hull.width() <= 2.0 * window.eps * (1.0 + 2.0 * STRETCH) {
        let estimate = window.estimate(0.5 * hull.low + 0.5 * hull.high);
        return covered(problem, estimate).map(|saddle| Some(saddle).filter(|saddle| saddle.worst.risk == 0.0));
    } else if !(..=MOST_WINDOWS).contains(&lattice.cells()) {
        return Ok(None);
    }
    let allowance = monitor.allowing(MOST_WORK);
    let mut lower = (Measure { atoms: vec![range.low], weights: vec![1.0] }, 0.0);
    let risk = loop {
        monitor.check()?;
        let (is_met, work) = measured(|| {
            lattice.raise(&mut lower, tolerance);
            lattice.ladder().pass(lower.1 * (1.0 + 0.5 * tolerance), &[]).failure.is_none()
        });
        if is_met {
            break lower.1 * (1.0 + 0.5 * tolerance);
        } else if 2.0 * lattice.cells() > MOST_WINDOWS || !allowance.afford(4 * work) {
            break lattice.ladder().threshold(lower.1, 0.1 * tolerance.max(1e-4)).high;
        }
        lattice.density *= 2;
    };
    Saddle::new(stepped(problem, lattice.rule(risk)), proof(lower.0, lower.1 * window.height)).map(Some)
}

/// The answer where one window holds the whole range.
fn covered(problem: &Problem, estimate: f64) -> Result<Saddle> {
    let prior = Measure { atoms: vec![problem.range().low], weights: vec![1.0] };
    Saddle::new(crate::minimax::constant(problem, estimate), proof(prior, 0.0))
}

impl<'a> Lattice<'a> {
    fn step(&self) -> f64 {
        2.0 * self.eps / self.density as f64
    }

    /// The number of steps that cover the target's values, up to rounding.
    fn cells(&self) -> f64 {
        (self.hull.width() / self.step() * (1.0 - 4.0 * f64::EPSILON)).ceil()
    }

    /// The θ at which the target is at a place on the window's scale, or comes nearest to it.
    fn theta(&self, place: f64) -> f64 {
        let target = self.window.unscaled(self.hull.clip(place));
        self.problem.range().clip(self.problem.cost.target.crossings(target).next().unwrap_or(target))
    }

    /// The ladder on which each of so many places is held by `density` windows, and makes these demands.
    fn ladder_of<const N: usize>(&self, places: usize, thetas: impl Fn(f64) -> [f64; N]) -> Ladder<'a> {
        let windows = (places + 1).saturating_sub(self.density).max(1);
        let demands = |place: usize| {
            let (first, last) = ((place + 1).saturating_sub(self.density), place.min(windows - 1));
            thetas(place as f64).map(|theta| Demand { theta, first, last })
        };
        let rises = Sampled::rises(&self.problem.model) == (self.problem.cost.target.rising() == Some(true));
        let sign = if rises { 1.0 } else { -1.0 };
        Ladder { problem: self.problem, demands: (0..places).flat_map(demands).collect(), windows, sign }
    }

    /// The demands of every θ. Between two edges of windows the chance of a hit has one peak, so both ends suffice.
    fn ladder(&self) -> Ladder<'a> {
        let edge = |place: f64| self.theta(self.hull.low + place * self.step());
        self.ladder_of(self.cells() as usize, |cell| [edge(cell), edge(cell + 1.0)])
    }

    /// Replaces a prior and its Bayes risk by the best that points of the lattice give, if that is clearly better.
    fn raise(&self, lower: &mut (Measure, f64), tolerance: f64) {
        /// Up to this many points, a prior is worth finding to its last digits.
        const FEW: usize = 400;
        let step = 2.0 * self.window.eps * (1.0 + STRETCH) / self.density as f64;
        let points = (self.hull.width() / step) as usize + 1;
        let ladder = self.ladder_of(points, |point| [self.theta(self.hull.low + point * step)]);
        let goal = (lower.1 * (1.0 + 0.05 * tolerance)).max(LEAST_RISK);
        if ladder.pass(goal, &[]).failure.is_some() {
            let risk = ladder.threshold(goal, if points <= FEW { 1e-9 } else { 0.02 * tolerance }).low;
            if let Some(found) = ladder.prior(risk, &self.window).filter(|found| found.1 > lower.1) {
                *lower = found;
            }
        }
    }

    /// A rule that misses with a chance of at most `risk`. Of those, it keeps near the usual estimate.
    fn rule(&self, risk: f64) -> Steps {
        let (ladder, model) = (self.ladder(), &self.problem.model);
        // Windows a whole width apart are placed with one rounding each, so that no θ falls between them.
        let estimate = |window: usize| {
            let first = self.hull.low + self.eps + (window % self.density) as f64 * self.step();
            (2.0 * self.eps).mul_add((window / self.density) as f64, first)
        };
        let mut estimates: Vec<f64> = (0..ladder.windows).map(estimate).collect();
        estimates[ladder.windows - 1] = estimates[ladder.windows - 1].max(self.hull.high - self.eps);
        let usual = |estimate: &f64| match model.centre(self.theta(estimate + 0.5 * self.step())) {
            centre if model.outcomes().are_counts() => centre.floor() + 0.5,
            centre => centre,
        };
        let highest = ladder.mirrored().pass(risk, &[]);
        let highest = if highest.failure.is_none() { highest.cuts } else { Vec::new() };
        let floors: Vec<f64> =
            estimates.iter().zip(highest.iter().rev()).map(|(d, high)| (ladder.sign * usual(d)).min(-high.0)).collect();
        // Rounding may undo a cut that is as high as it can be, so the floors leave a little room.
        let passes = [ladder.pass(risk * (1.0 + ROOM), &floors), ladder.pass(risk, &[])];
        let pass = passes.iter().find(|pass| pass.failure.is_none()).unwrap_or(&passes[1]);
        let mut cuts: Vec<f64> = pass.cuts.iter().map(|cut| ladder.sign * cut.0).collect();
        cuts.resize(ladder.windows - 1, ladder.sign * f64::INFINITY);
        if ladder.sign < 0.0 {
            cuts.reverse();
            estimates.reverse();
        }
        Steps::in_turn(model, cuts, &each!(&estimates, |place| self.window.estimate(place)))
    }
}

impl Ladder<'_> {
    /// The same demands from the other end.
    fn mirrored(&self) -> Self {
        let top = self.windows - 1;
        let mirror = |demand: &Demand| Demand { first: top - demand.last, last: top - demand.first, ..*demand };
        Self { demands: self.demands.iter().rev().map(mirror).collect(), sign: -self.sign, ..*self }
    }

    fn tails(&self, law: &Sampled, cut: f64) -> Tails {
        if self.sign > 0.0 { law.tails(cut) } else { law.tails(-cut).flipped() }
    }

    /// The lowest cuts, but no lower than any `floors`, at which each θ is missed with a chance of at most `risk`.
    fn pass(&self, risk: f64, floors: &[f64]) -> Pass {
        let model = &self.problem.model;
        let (mut cuts, observation) = (Vec::<(f64, Option<usize>)>::new(), Sampled::new(model, self.demands[0].theta));
        for (place, demand) in self.demands.iter().enumerate() {
            let law = observation.at(demand.theta);
            let room = risk - demand.first.checked_sub(1).map_or(0.0, |below| self.tails(&law, cuts[below].0).below);
            if room < 0.0 || room.is_nan() {
                return Pass { cuts, failure: Some(place) };
            } else if demand.last + 1 == self.windows {
                continue;
            }
            if cuts.len() == demand.last {
                let (cut, cause) = cuts.last().copied().unwrap_or((f64::NEG_INFINITY, None));
                cuts.push((cut.max(floors.get(demand.last).copied().unwrap_or(cut)), cause));
            }
            let spare = |cut: f64| (room.max(LEAST_RISK) / self.tails(&law, cut).above).ln().min(1e3);
            let (cut, centre) = (cuts[demand.last].0, self.sign * model.centre(demand.theta));
            if spare(cut) < 0.0 {
                let sd = model.moments(demand.theta).map_or(centre.abs(), |moments| moments.1);
                let step = if sd > 0.0 { 0.05 * sd } else { 0.05 };
                let start = if cut.is_finite() { cut } else { centre };
                cuts[demand.last] = (rising_root(spare, start, step, CUT_ERROR * step).max(cut), Some(place));
            }
        }
        Pass { cuts, failure: None }
    }

    /// Two risks with this relative gap, of which a pass meets only the higher. It does not meet `unmet`.
    fn threshold(&self, unmet: f64, gap: f64) -> Interval {
        let mut risks = Interval::new(unmet.max(LEAST_RISK), 1.0);
        let mut leap = if unmet > LEAST_RISK { 1.0 + 8.0 * gap.max(1e-4) } else { f64::INFINITY };
        while risks.high > risks.low * (1.0 + gap.max(1e-12)) {
            let risk = (risks.low.sqrt() * risks.high.sqrt()).min(risks.low * leap);
            *(if self.pass(risk, &[]).failure.is_some() { &mut risks.low } else { &mut risks.high }) = risk;
            leap = leap.powi(4);
        }
        risks
    }

    /// The θ that make a risk impossible, with the weights for which the cuts between them are Bayes, and their chance of a miss.
    fn prior(&self, risk: f64, window: &Window) -> Option<(Measure, f64)> {
        let Problem { model, cost, .. } = self.problem;
        let Pass { cuts, failure } = self.pass(risk, &[]);
        let (mut demand, mut above, mut log) = (self.demands[failure?], f64::INFINITY, 0.0);
        let mut chain: Vec<(f64, f64, f64)> = Vec::new();
        loop {
            let (cut, cause) = demand.first.checked_sub(1).map_or((f64::NEG_INFINITY, None), |below| cuts[below]);
            let law = Sampled::new(model, demand.theta);
            chain.push((demand.theta, log, self.tails(&law, cut).below + self.tails(&law, above).above));
            let Some(before) = cause.map(|cause| self.demands[cause]) else { break };
            let y = if model.outcomes().are_counts() { (self.sign * cut).round() } else { self.sign * cut };
            let data = model.data(model.outcomes().interval().clip(y));
            let [own, other] = [demand, before].map(|demand| model.family.deviance(data, Point::new(demand.theta)));
            let [high, low] = [demand, before].map(|demand| window.scaled(cost.target.at(demand.theta)));
            if high - low <= 2.0 * window_reach(high.abs().max(low.abs()), window.eps) || !(other - own).is_finite() {
                return None;
            }
            (demand, above, log) = (before, cut, log + other - own);
        }
        chain.sort_on(|item| item.0);
        let top = largest(chain.iter().map(|link| link.1));
        let (atoms, weights) = chain.iter().map(|link| (link.0, (link.1 - top).exp())).unzip();
        let prior = Measure { atoms, weights }.normalised();
        let bayes_risk: f64 = prior.weights.iter().zip(&chain).map(|(weight, link)| weight * link.2).sum();
        Some((prior.retain(|_, weight| weight > 0.0), bayes_risk * (1.0 - super::ROUNDING)))
    }
}
