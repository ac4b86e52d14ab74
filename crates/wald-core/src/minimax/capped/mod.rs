//! Hodges and Lehmann's restricted Bayes rule: the least Bayes risk among rules whose risk is at most a ratio times the
//! raw estimate's, at every θ.
//!
//! By duality it is the Bayes rule for Λ + Q/ρ, where ρ(θ) is the raw risk and the measure Q maximises
//! r(Λ + Q/ρ) − ratio × mass of Q.

mod grid;
mod ratio;
mod standardised;
mod start;
mod table;
mod thinned;

pub use table::{CappedTable, Rows, Trade};

use super::game::{BayesRule, Game, cells};
use super::smooth::solve_refining;
use super::taper::Taper;
use crate::loss::Shape;
use crate::numeric::spaced;
use crate::risk::MOST_WORK;
use crate::rule::{Estimator, Form, Problem};
use crate::solver::{Mass, Measure, Solution, maximise_near};
use crate::words::{exact, short};
use crate::{Belief, Interval, Prior, Result};
use grid::PriorGrid;
use ratio::RiskRatio;

/// The duality gap to reach, as a share of the raw estimate's Bayes risk.
const TOLERANCE: f64 = 2e-5;
/// A ratio must pass the least that any rule meets by this share, or the multipliers grow without bound.
const LEAST_ROOM: f64 = 1e-4;
/// Multipliers with less mass than this suggest that the cap does not bind.
const SLACK_MASS: f64 = 1e-2;

/// A prior and a ratio, ready for any sample size.
pub struct Cap {
    prior: Prior,
    grid: PriorGrid,
    ratio: f64,
}

/// The capped rule for one problem.
#[derive(Clone)]
pub struct Capped {
    /// The rule.
    pub rule: Estimator,
    /// A bound on its risk over the raw estimate's, at every θ.
    pub worst: f64,
    /// What it saves in Bayes risk against the raw estimate, and what the uncapped rule does.
    pub savings: [f64; 2],
    /// Whether a count at an end of the range must keep its raw estimate.
    pub pinned: bool,
    /// Whether the solver reached its tolerance. The rule meets the cap either way.
    pub converged: bool,
    /// The raw estimate's Bayes risk.
    raw_risk: f64,
    /// Q, which is a good start for a problem of about the same size.
    multipliers: Measure,
    fineness: i32,
}

impl Capped {
    /// A rule that needed no solving, with its worst ratio.
    fn plain(rule: Estimator, worst: f64) -> Self {
        let multipliers = Measure::default();
        Self { rule, worst, savings: [0.0; 2], pinned: false, converged: true, raw_risk: 0.0, multipliers, fineness: 0 }
    }
}

impl Cap {
    /// A cap at this ratio, for a prior and the belief that it gives on the range.
    pub fn new(prior: &Prior, belief: &Belief, ratio: f64) -> Result<Self> {
        require!(ratio > 0.0 && ratio <= 1e4, "a cap is a ratio from 0 to 10000, such as 1.25, not {}", exact(ratio));
        require!(
            belief.is_proper(),
            "a cap trades against a prior's Bayes risk, and {} is improper; give a proper prior",
            prior.brief()
        );
        Ok(Self { prior: prior.clone(), grid: PriorGrid::new(belief)?, ratio })
    }

    /// About the largest bias that the cap permits, in standard errors: the b at which E L(θ, g(θ + Z + b)) reaches the
    /// ratio times its value at b = 0. That is √(ratio − 1) for a quadratic loss, and less for a steeper one.
    fn bias(&self, problem: &Problem) -> f64 {
        let (quadratic, cost, theta) = ((self.ratio - 1.0).max(0.0).sqrt(), &problem.cost, self.grid.median);
        if cost.weight.is_some() {
            return quadratic;
        }
        let (g, z) = (cost.target.at(theta), spaced(-6.0, 6.0, 25));
        let error = 1e3 * (cost.target.at(theta + 1e-3 * problem.model.resolution(theta)) - g);
        let risk = |b: f64| -> f64 {
            let losses = cost.expr.over(&[theta], &each!(&z, |z| cost.actions.clip(g + error * (z + b))));
            losses.iter().zip(&z).map(|(loss, z)| loss * (-0.5 * z * z).exp()).sum()
        };
        let permitted = |b: &f64| 0.5 * (risk(*b) + risk(-b)) <= 1.01 * self.ratio * risk(0.0);
        (0..8).map(|k| quadratic * 0.8f64.powi(k)).find(permitted).unwrap_or(quadratic)
    }

    /// The capped rule. `near` is the answer for a sample of about the same size.
    pub fn solve(&self, problem: &Problem, near: Option<&Capped>) -> Result<Capped> {
        let (model, ratio, raw) = (&problem.model, self.ratio, Estimator::raw(problem));
        require!(
            model.family.exponential().is_some() && model.moments(self.grid.median).is_some(),
            "a cap needs a normal, binomial, Poisson, gamma, negative binomial or variance model, and {model} is not one"
        );
        require!(
            problem.cost.shape == Shape::Smooth,
            "a cap needs a smooth convex loss, such as squared, relative or linex, and `{}` is not one",
            problem.cost.loss
        );
        if problem.range().width() == 0.0 {
            return Ok(Capped::plain(Estimator::mle(problem), 0.0));
        }
        model.check_resolved(self.grid.median)?;
        let (core, whole) = self.grid.core(problem);
        let taper = Taper::new(problem, core, self.bias(problem));
        require!(
            near.is_some()
                || raw.risk_within(MOST_WORK).risks(&[0.5 * (taper.outer.low + taper.outer.high)])?[0].is_finite(),
            "the raw estimate's risk is infinite for {problem}, so there is nothing to set a cap against"
        );
        let cells = cells(model, Interval::new(core.low, core.high.max(core.low.next_up())), 0.7)?;
        let mut prior = self.grid.discretised(&cells);
        prior.iter_mut().for_each(|atom| atom.0 = taper.outer.clip(atom.0));

        let coarse = RiskRatio::new(problem, &taper, -1)?;
        let raw_risk = |theta: f64| coarse.raw_risk(theta);
        // The prior is counted in units of the raw estimate's Bayes risk, which a point at a rate of 0 makes 0.
        let least = 1e-9 * raw_risk(taper.outer.clip(core.high + model.resolution(core.high)));
        let unit = prior.iter().map(|&(theta, mass)| mass * raw_risk(theta)).sum::<f64>().max(least);
        let game = taper.game(prior.iter().map(|&(theta, mass)| (theta, mass / unit)).collect(), &raw_risk, -1)?;
        // A prior that is too wide to follow saves next to nothing, and the part that is followed would overstate that.
        let counted = if whole { &prior[..] } else { &[] };
        let most = coarse.greatest_saving(counted);
        let pinned = taper.is_pinned();
        let as_raw = Capped { savings: [0.0, most], pinned, raw_risk: unit, ..Capped::plain(raw, 1.0) };
        if ratio <= 1.0 && !self.leaves_room(problem, &taper, &game)? {
            return Ok(as_raw);
        }

        let (game, solution) = self.multipliers(problem, game, &prior, near)?;
        let (fineness, Solution { measure: multipliers, state, gap, .. }) = (game.fineness, solution);
        let fine = RiskRatio::new(problem, &taper, fineness + 1)?;
        // A cap that doesn't bind leaves the Bayes rule as it is.
        if taper.covers_range() && !pinned && multipliers.weights.iter().sum::<f64>() < SLACK_MASS {
            let rule = Estimator::new(problem, Form::bayes(&self.prior, problem)?);
            let worst = fine.worst(&rule)?;
            if worst <= ratio {
                return Ok(Capped { rule, worst, savings: [most; 2], multipliers, fineness, ..as_raw });
            }
        }
        let blend = taper.rule(&game, state);
        let worst = fine.worst(&taper.estimator(blend.clone()))?;
        require!(
            worst <= ratio || ratio > 1.0 && worst.is_finite(),
            "no rule was found that meets a cap of {}; raise it",
            exact(ratio)
        );
        let rule = taper.mended(blend, worst, ratio);
        let converged = gap <= TOLERANCE && worst <= ratio * (1.0 + 10.0 * TOLERANCE);
        let worst = worst.min(ratio).max(if taper.covers_range() { 0.0 } else { 1.0 });
        Ok(Capped {
            savings: [coarse.saving(&rule, counted)?, most],
            rule,
            worst,
            pinned,
            converged,
            raw_risk: unit,
            multipliers,
            fineness,
        })
    }

    /// For a ratio of at most 1: whether any rule does better than that. If none does, a ratio of 1 leaves the raw
    /// estimate, and a lower one is refused.
    fn leaves_room(&self, problem: &Problem, taper: &Taper, game: &Game) -> Result<bool> {
        let mut least = 1.0;
        if taper.covers_range() {
            let mut contest = game.refined()?;
            contest.base = Measure::default();
            let opening = contest.opening();
            least = solve_refining(contest, Mass::Unit, &opening, None, 0.1 * LEAST_ROOM)?.solution.level;
        }
        let room = least <= self.ratio * (1.0 - LEAST_ROOM);
        require!(
            room || self.ratio == 1.0,
            "no rule meets a cap of {} for {problem}: every rule's risk somewhere reaches {} times the raw estimate's. \
             Raise the cap, or narrow the range",
            exact(self.ratio),
            short(least)
        );
        Ok(room)
    }

    /// Q, with the game on whose nodes it was found.
    fn multipliers<'a>(
        &self,
        problem: &Problem,
        game: Game<'a>,
        prior: &[(f64, f64)],
        near: Option<&Capped>,
    ) -> Result<(Game<'a>, Solution<BayesRule>)> {
        // Under a ratio of 1 the raw estimate cannot mend an excess, so the solver aims lower.
        let mass = Mass::Priced(self.ratio * if self.ratio > 1.0 { 1.0 } else { 1.0 - 2.0 * TOLERANCE });
        let start = start::opening(&game, prior, self.bias(problem));
        let near = near.filter(|near| !near.multipliers.atoms.is_empty());
        let carried = near.map(|near| start::carried(self.grid.median, near, problem, &game));
        // Nodes that were fine enough for a neighbour are not checked again, since the finished rule is judged.
        if near.is_some_and(|near| near.fineness == game.fineness) {
            let solution = maximise_near(&game, mass, carried.as_ref(), &start, TOLERANCE)?;
            return Ok((game, solution));
        }
        solve_refining(game, mass, &start, carried, TOLERANCE).map(|outcome| (outcome.game, outcome.solution))
    }
}
