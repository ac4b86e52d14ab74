//! Hodges and Lehmann's restricted Bayes rule: the least Bayes risk among rules whose risk is at most a ratio times the
//! raw estimate's, at every θ.
//!
//! By duality it is the Bayes rule for Λ + Q/ρ, where ρ(θ) is the raw risk and the measure Q maximises
//! r(Λ + Q/ρ) − ratio × mass of Q.

use super::game::Game;
use super::guard::{Guard, smeared, widened};
use super::smooth::play;
use crate::loss::Shape;
use crate::numeric::chart::Points;
use crate::numeric::quadrature::gauss;
use crate::numeric::{sorted, spaced};
use crate::rule::{Blend, Estimator, Form, Problem};
use crate::solver::{Mass, Measure, maximise};
use crate::words::{exact, short};
use crate::{Belief, Interval, Prior, Result, Tails};

/// The duality gap to reach, as a share of the raw estimate's Bayes risk.
const TOLERANCE: f64 = 2e-5;
/// The rule follows the prior over at most this many standard errors on each side of its median, and is raw beyond.
const FURTHEST: f64 = 1000.0;

/// A prior and a ratio, ready for any sample size.
pub(crate) struct Cap {
    prior: Prior,
    belief: Belief,
    pub ratio: f64,
    /// Sorted values of θ, between which the prior's density is plain.
    edges: Vec<f64>,
    pub median: f64,
    /// The prior's interquartile range.
    pub spread: f64,
}

/// The capped rule for one problem.
#[derive(Clone)]
pub(crate) struct Capped {
    pub rule: Estimator,
    /// A bound on its risk over the raw estimate's, at every θ.
    pub worst: f64,
    /// What it saves in Bayes risk against the raw estimate, and what the uncapped rule does.
    pub savings: [f64; 2],
    /// Whether a count at an end of the range must keep its raw estimate.
    pub pinned: bool,
    pub converged: bool,
    /// Q, which is a good start for a problem of about the same size.
    multipliers: Measure,
    fineness: i32,
}

impl Cap {
    pub fn new(prior: &Prior, belief: &Belief, ratio: f64) -> Result<Self> {
        require!(ratio > 0.0 && ratio <= 1e4, "a cap is a ratio from 0 to 10000, such as 1.25, not {}", exact(ratio));
        require!(
            belief.is_proper(),
            "a cap trades against a prior's Bayes risk, and {} is improper; give a proper --prior",
            prior.brief()
        );
        let distribution = belief.distribution()?;
        let at_odds = |log: f64| Tails { below: 1.0 / (1.0 + (-log).exp()), above: 1.0 / (1.0 + log.exp()) };
        let quantiles = spaced(-21.0, 21.0, 57).into_iter().map(|log| distribution.quantile(at_odds(log)));
        let mut edges = sorted(quantiles.collect());
        let bulk = Interval::new(edges[0], edges[edges.len() - 1]);
        let around = |(centre, width): (f64, f64)| [-5.0, -2.5, 0.0, 2.5, 5.0].map(|step| centre + step * width);
        edges.extend(belief.bumps().into_iter().take(40).flat_map(around).filter(|theta| bulk.contains(*theta)));
        let [low, median, high] = [0.25, 0.5, 0.75].map(|p| distribution.quantile(Tails::below(p)));
        let spread = high - low;
        Ok(Self { prior: prior.clone(), belief: belief.clone(), ratio, edges: sorted(edges), median, spread })
    }

    /// The prior on a span as point masses: two for each cell, which match its first four moments.
    fn discretised(&self, cells: &[f64]) -> Vec<(f64, f64)> {
        let span = Interval::new(cells[0], cells[cells.len() - 1]);
        let edges =
            sorted(self.edges.iter().copied().filter(|edge| span.contains(*edge)).chain(cells.to_vec()).collect());
        let (theta, width): (Vec<f64>, Vec<f64>) = edges.windows(2).flat_map(|cell| gauss(cell[0], cell[1])).unzip();
        let (mut atoms, log_density) = self.belief.measure(&Points::new(theta.clone()));
        let masses: Vec<(f64, f64)> = (0..theta.len()).map(|i| (theta[i], width[i] * log_density[i].exp())).collect();
        let cell_of = |node: &(f64, f64)| cells.partition_point(|&edge| edge <= node.0);
        for cell in masses.chunk_by(|a, b| cell_of(a) == cell_of(b)) {
            let moment = |centre: f64, k: i32| cell.iter().map(|(t, mass)| mass * (t - centre).powi(k)).sum::<f64>();
            let (mass, first) = (moment(0.0, 0), cell[0].0);
            let mean = first + moment(first, 1) / mass;
            let sd = (moment(mean, 2) / mass).sqrt();
            let skew = 0.5 * moment(mean, 3) / mass / sd.powi(3);
            let [low, high] = [-1.0, 1.0].map(|side| skew + side * skew.hypot(1.0));
            match low.is_finite() {
                true => atoms.extend(
                    [(low, high), (high, -low)].map(|(z, w)| (span.clip(mean + sd * z), mass * w / (high - low))),
                ),
                false => atoms.push((mean, mass)),
            }
        }
        atoms.retain(|(theta, mass)| span.contains(*theta) && *mass > 1e-13 && mass.is_finite());
        atoms
    }

    /// The capped rule. `near` is the answer for a sample of about the same size.
    pub fn solve(&self, problem: &Problem, near: Option<&Capped>) -> Result<Capped> {
        let (model, ratio, raw) = (&problem.model, self.ratio, Estimator::raw(problem));
        require!(
            problem.cost.shape == Shape::Smooth,
            "a cap needs a smooth convex loss, such as squared, relative or linex, and `{}` is not one",
            problem.cost.loss
        );
        let bulk = Interval::new(self.edges[0], self.edges[self.edges.len() - 1]);
        let wide = model.march(bulk.low, bulk.high, 1.0, FURTHEST as usize).is_none();
        let core = if wide {
            bulk.intersect(widened(problem, Interval::new(self.median, self.median), FURTHEST))
        } else {
            bulk
        };
        let bias = (ratio - 1.0).max(0.0).sqrt();
        let guard = Guard::new(problem, core, bias);
        if near.is_none() {
            let inside = 0.5 * (guard.outer.low + guard.outer.high);
            require!(
                raw.risk().risks(&[inside])?[0].is_finite(),
                "the raw estimate's risk is infinite for {problem}, so there is nothing to set a cap against"
            );
        }
        if ratio <= 1.0 && !guard.covers_range() {
            require!(ratio == 1.0, "{}", self.impossible(problem, 1.0));
        }
        let coarse = guard.judge(-1)?;
        let coarse_raw = raw.actions(&coarse.nodes().y)?;
        let raw_risk = |theta: f64| problem.unbiased_risk(theta).unwrap_or_else(|| coarse.risk(&coarse_raw, theta));

        let cells = model.march(core.low, core.high.max(core.low.next_up()), 0.7, usize::MAX).unwrap_or_default();
        let mut prior = self.discretised(&cells);
        prior.iter_mut().for_each(|atom| atom.0 = guard.outer.clip(atom.0));
        let bayes_risk = |actions: &[f64]| prior.iter().map(|(t, mass)| mass * coarse.risk(actions, *t)).sum::<f64>();
        let raw_bayes_risk =
            bayes_risk(&coarse_raw).max(1e-9 * raw_risk(guard.outer.clip(core.high + model.resolution(core.high))));
        let base = prior.iter().map(|&(theta, mass)| (theta, mass / raw_bayes_risk)).collect();
        let game = guard.game(base, &raw_risk, -1)?;
        if ratio <= 1.0 {
            let mut contest = game.refined()?;
            contest.base = Measure::default();
            let opening = contest.opening();
            let least =
                if guard.covers_range() { play(contest, Mass::Unit, opening, 1e-7)?.solution.level } else { 1.0 };
            if least > ratio * (1.0 - 1e-4) {
                require!(ratio == 1.0, "{}", self.impossible(problem, least));
                let (pinned, multipliers) = (guard.is_pinned(), Measure::default());
                return Ok(Capped {
                    rule: raw,
                    worst: 1.0,
                    savings: [0.0, 1.0],
                    fineness: 0,
                    pinned,
                    converged: true,
                    multipliers,
                });
            }
        }

        let start =
            near.filter(|near| !near.multipliers.atoms.is_empty()).map(|near| self.carried(near, problem, &game));
        let price = ratio * (1.0 - if ratio > 1.0 { 0.0 } else { 2.0 * TOLERANCE });
        // Nodes that were fine enough for a neighbour are not checked again, since the finished rule is judged below.
        let (game, solution) =
            match start.map(|start| maximise(&game, Mass::Priced(price), &start, TOLERANCE)).transpose()? {
                Some(solution) if solution.gap <= TOLERANCE && near.is_some_and(|near| near.fineness < 0) => {
                    (game, solution)
                }
                warm => {
                    let start = warm
                        .filter(|warm| warm.gap <= TOLERANCE)
                        .map_or_else(|| opening(&game, &prior, bias), |warm| warm.measure);
                    play(game, Mass::Priced(price), start, TOLERANCE).map(|outcome| (outcome.game, outcome.solution))?
                }
            };
        let fineness = game.fineness;
        let (multipliers, solved) = (solution.measure.clone(), solution.gap <= TOLERANCE);
        let blend = guard.rule(&game, solution.state);

        let judge = guard.judge(fineness + 1)?;
        let fine_raw = raw.actions(&judge.nodes().y)?;
        let worst_of = |rule: &Estimator| {
            judge
                .worst(rule, |t, risk| risk / problem.unbiased_risk(t).unwrap_or_else(|| judge.risk(&fine_raw, t)))
                .map(|top| top.1)
        };
        let (support, weights) = prior.iter().copied().unzip();
        let uncapped = Estimator::bayes(problem, &Prior::Discrete { support, weights });
        let saving =
            |rule: &Estimator| rule.actions(&coarse.nodes().y).map(|actions| raw_bayes_risk - bayes_risk(&actions));
        let most = uncapped.and_then(|rule| saving(&rule)).unwrap_or(0.0);
        let pinned = guard.is_pinned();
        // A cap that doesn't bind leaves the Bayes rule as it is.
        if guard.covers_range() && !pinned && multipliers.weights.iter().sum::<f64>() < 1e-2 {
            let rule = Estimator::new(problem, Form::bayes(&self.prior, problem)?);
            let worst = worst_of(&rule)?;
            if worst <= ratio {
                return Ok(Capped { rule, worst, savings: [most; 2], fineness, pinned, converged: true, multipliers });
            }
        }
        // Risk is convex in the rule, so a little of the raw estimate mends whatever excess is left.
        let worst = worst_of(&guard.estimator(blend.clone()))?;
        require!(
            worst <= ratio || ratio > 1.0 && worst.is_finite(),
            "no rule was found that meets a cap of {}; raise it",
            exact(ratio)
        );
        let share = if worst > ratio { (ratio - 1.0) / (worst - 1.0) } else { 1.0 };
        let rule = guard.estimator(Blend { share, ..blend });
        let converged = solved && worst <= ratio * (1.0 + 10.0 * TOLERANCE);
        let worst = worst.min(ratio).max(if guard.covers_range() { 0.0 } else { 1.0 });
        Ok(Capped { savings: [saving(&rule)?, most], fineness, rule, worst, pinned, converged, multipliers })
    }

    /// A neighbour's multipliers, each at the same number of standard errors from the prior's median.
    fn carried(&self, near: &Capped, problem: &Problem, game: &Game) -> Measure {
        let (span, old) = (game.span, &near.multipliers);
        let stretch = (near.rule.problem.model.size() / problem.model.size()).sqrt();
        let edge = |theta: f64| theta.clamp(span.low, span.high);
        let mut moved = old.clone();
        for theta in &mut moved.atoms {
            // A count's standard error grows with θ, so far above the median the stretch compounds.
            let local = near.rule.problem.model.resolution(*theta) / near.rule.problem.model.resolution(self.median);
            let power = if *theta > self.median { 2.0 - 2.0 / (1.0 + local) } else { 2.0 * local / (1.0 + local) };
            *theta = edge(self.median + (*theta - self.median) * stretch.powf(power));
        }
        let last = moved.atoms.len() - 1;
        (moved.atoms[0], moved.atoms[last]) = (span.low, span.high);
        moved
    }

    fn impossible(&self, problem: &Problem, least: f64) -> String {
        format!(
            "no rule meets a cap of {} for {problem}: every rule's risk somewhere reaches {} times the raw estimate's. \
             Raise the cap, or narrow the --range",
            exact(self.ratio),
            short(least)
        )
    }
}

/// Multipliers to start from: the prior, spread out as far as the permitted bias requires.
fn opening(game: &Game, prior: &[(f64, f64)], bias: f64) -> Measure {
    let mut measure = game.opening();
    measure.weights.fill(0.0);
    for &(theta, mass) in prior {
        let k = measure.atoms.partition_point(|&atom| atom < theta).min(measure.atoms.len() - 1);
        measure.weights[k] += mass;
    }
    smeared(measure, (-0.6 * bias).exp())
}
