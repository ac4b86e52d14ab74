//! A symmetric game, solved on the upper half of its span. Each atom there stands for itself and its mirror image.
//!
//! The Bayes risk is concave, so a symmetric game has a symmetric least favourable prior.

use super::game::{BayesRule, Game};
use crate::Result;
use crate::solver::{Columns, Mass, Measure, Objective, Solution, maximise_near};
use std::f64::consts::FRAC_1_SQRT_2;

struct Folded<'a> {
    game: &'a Game<'a>,
    centre: f64,
    /// The node at the centre.
    middle: usize,
}

/// What [`maximise_near`] gives, in less than half the time.
pub(super) fn maximise(
    game: &Game,
    near: Option<&Measure>,
    start: &Measure,
    tolerance: f64,
) -> Result<Solution<BayesRule>> {
    let folded = Folded { game, centre: 0.5 * (game.span.low + game.span.high), middle: game.nodes().len() / 2 };
    let half = maximise_near(
        &folded,
        Mass::Unit,
        near.map(|near| folded.half(near)).as_ref(),
        &folded.half(start),
        tolerance,
    )?;
    Ok(Solution { measure: folded.whole(&half.measure), ..half })
}

impl Folded<'_> {
    /// The upper half of a measure. An atom at the centre belongs to both halves.
    fn half(&self, whole: &Measure) -> Measure {
        let slight = 1e-3 * self.resolution(self.centre);
        let mut half = whole.retain(|theta, _| theta > self.centre - slight);
        if half.atoms[0] < self.centre + slight {
            (half.atoms[0], half.weights[0]) = (self.centre, 0.5 * half.weights[0]);
        }
        half.normalised()
    }

    fn whole(&self, half: &Measure) -> Measure {
        let span = self.game.span;
        let share = |(&theta, &weight): (&f64, &f64)| (theta, if theta == self.centre { weight } else { 0.5 * weight });
        let upper = || half.atoms.iter().zip(&half.weights).map(share);
        let mirror = |(theta, weight): (f64, f64)| (span.low + (span.high - theta), weight);
        let (atoms, weights) = upper().rev().filter(|atom| atom.0 != self.centre).map(mirror).chain(upper()).unzip();
        Measure { atoms, weights }
    }

    /// u for an atom and its image together, over the nodes above the centre. The image's u is minus u reversed.
    fn fold(&self, mut columns: Columns) -> Columns {
        let below = (self.middle + 1).saturating_sub(columns.first);
        for u in &mut columns.vectors {
            let (lower, upper) = u.split_at_mut(below);
            upper.iter_mut().zip(lower.iter().rev().skip(1)).for_each(|(own, image)| *own -= image);
            *u = each!(upper, |entry| FRAC_1_SQRT_2 * entry);
        }
        Columns { first: columns.first + below, ..columns }
    }
}

impl Objective for Folded<'_> {
    type State = BayesRule;

    fn anchors(&self) -> Vec<f64> {
        vec![self.centre, self.game.span.high]
    }

    fn breaks(&self) -> Vec<f64> {
        [self.centre].into_iter().chain(self.game.breaks().into_iter().filter(|&edge| edge > self.centre)).collect()
    }

    fn resolution(&self, theta: f64) -> f64 {
        self.game.resolution(theta)
    }

    fn noise(&self) -> f64 {
        self.game.noise()
    }

    fn afford(&self, work: usize) -> bool {
        self.game.afford(work)
    }

    fn state(&self, half: &Measure, _: Option<&BayesRule>) -> Result<BayesRule> {
        let mut rule = self.game.bayes_rule_from(self.middle, &self.whole(half), None)?;
        rule.actions
            .splice(..0, rule.actions[1..].iter().rev().map(|d| self.centre - (d - self.centre)).collect::<Vec<_>>());
        rule.hessian_scale.splice(..0, rule.hessian_scale[1..].iter().rev().copied().collect::<Vec<_>>());
        Ok(rule)
    }

    fn gradients(&self, rule: &BayesRule, thetas: &[f64]) -> Result<Vec<f64>> {
        self.game.gradients(rule, thetas)
    }

    fn columns(&self, rule: &BayesRule, stencils: &[[f64; 3]]) -> Result<Vec<Columns>> {
        Ok(self.game.columns(rule, stencils)?.into_iter().map(|columns| self.fold(columns)).collect())
    }
}
