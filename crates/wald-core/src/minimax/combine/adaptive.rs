//! Armstrong, Kline and Sun's adaptive rule: for T ~ N(b, 1), the δ that minimises the worst regret
//! sup (R(b) + c)/(r(|b|) + c), where r is the minimax risk of one who knows a bound on b.
//!
//! A regret of 1 + a allows the risk R(b) ≤ r + a (r + c), and a cap may allow less. For a given a, the game in units
//! of that allowance gives a prior that no rule with a smaller regret can answer, and so the next a. This is
//! Dinkelbach's iteration, which climbs to the least regret from below.

use super::oracle::{Oracle, unit_normal};
use crate::minimax::Bracket;
use crate::minimax::smooth::solve_refining;
use crate::minimax::taper::{Taper, smeared};
use crate::numeric::search::rising_root;
use crate::risk::MOST_WORK;
use crate::rule::Estimator;
use crate::solver::{Mass, Measure, Objective};
use crate::{Interval, Monitor, Result};

const MOST_ROUNDS: usize = 30;

/// The adaptive rule for T.
pub struct Adaptive {
    pub rule: Estimator,
    /// The least worst regret lies here. The upper end is this rule's.
    pub regret: Bracket,
    /// sup R(b).
    pub worst: f64,
}

/// The rule with the least worst regret among those with R(b) ≤ `most` everywhere, which must exceed 1.
pub(crate) fn adapt(oracle: &Oracle, c: f64, most: f64, tolerance: f64, monitor: &Monitor) -> Result<Adaptive> {
    let problem = unit_normal(Interval::LINE, monitor)?;
    let allowance = |excess: f64, r: f64| (r + excess * (r + c)).min(most);
    let mut excess = 0.4 * (1.0 + (1.0 / c).ln_1p()) / (1.0 + c);
    let bias = (allowance(excess, 1.0) - 1.0).sqrt();
    let taper = Taper::new(&problem, Interval::new(-3.0, 3.0), bias);
    let (mut near, mut lower) = (None, 0.0f64);
    // The estimate is as uncertain as the square root of the gap, so the game is played well past the tolerance.
    let precision = (0.01 * tolerance).clamp(1e-8, 1e-6);
    let (monitor, mut rounds) = (monitor.allowing(MOST_WORK), 0..MOST_ROUNDS);
    loop {
        let unit = move |b: f64| allowance(excess, oracle.risk(b));
        let mut game = taper.game(Vec::new(), &unit, 0)?;
        (game.kinks, game.monitor) = (vec![0.0], monitor.clone());
        let Measure { atoms, .. } = game.opening();
        let weights = atoms.iter().map(|b| if b.abs() < 1.0 { 1.0 } else { 0.0 }).collect();
        let opening = smeared(Measure { atoms, weights }, (-0.6 * bias.min(1.0)).exp());
        let mut outcome = solve_refining(game, Mass::Unit, &opening, near.take(), precision)?;
        let measure = outcome.solution.measure;

        // Every rule's average risk under the prior is at least its Bayes risk, so its allowances must add up to that.
        outcome.game.base = Measure::default();
        let risks = outcome.game.gradients(&outcome.game.state(&measure, None)?, &measure.atoms)?;
        let bayes_risk = risks.iter().zip(&measure.weights).map(|(risk, w)| risk * w).sum::<f64>() - outcome.error;
        let atoms = || measure.atoms.iter().zip(&measure.weights);
        let allowed = |other: f64| atoms().map(|(&b, w)| w * allowance(other, oracle.risk(b)) / unit(b)).sum::<f64>();
        let next = rising_root(|log| allowed(log.exp()) - bayes_risk, excess.ln(), 0.1, 1e-12).exp().min(1.0 / c);
        lower = lower.max(next);
        if (next - excess).abs() > 0.1 * tolerance * excess && rounds.next().is_some() && monitor.afford(0) {
            (excess, near) = (next, Some(measure).filter(|_| next < 1.2 * excess));
            continue;
        }

        let blend = taper.rule(&outcome.game, outcome.solution.state);
        let mut judge = taper.judge(outcome.game.fineness + 1)?;
        judge.kinks = vec![0.0];
        let worst = judge.worst(&taper.estimator(blend.clone()), |_, risk| risk)?.1;
        let rule = taper.mended(blend, worst, most);
        // Past the outer span R is 1, and r only grows.
        let upper = judge.worst(&rule, |b, risk| (risk + c) / (oracle.risk(b) + c))?.1;
        let regret = Bracket { lower: (1.0 + lower) * (1.0 - oracle.error), upper: upper * (1.0 + oracle.error) };
        return Ok(Adaptive {
            rule,
            regret: Bracket { lower: regret.lower.max(1.0), ..regret },
            worst: worst.min(most),
        });
    }
}
