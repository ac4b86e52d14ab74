//! What a cap and an adaptive combination share: a game whose rule must return to the raw estimate far out.
//!
//! A rule that is cut off at some bound has unbounded risk beyond it. So a faint flat prior lies under everything, and
//! brings the Bayes rule back toward the raw estimate, into which it then fades. Past the fade the risk is the raw
//! estimate's, and so is known.

use super::game::{BayesRule, Game, Unit, cells};
use crate::rule::{Blend, Estimator, Form, Problem};
use crate::solver::Measure;
use crate::{Interval, Loss, Result};
use std::sync::Arc;

/// The flat prior's mass in one standard error.
pub(super) const FLOOR: f64 = 1e-7;
/// In standard errors past nature's span: where the fade ends, and where the rule no longer affects the risk.
const FADE: f64 = 8.0;
const CLEAR: f64 = 17.0;
/// The widest margin, in standard errors.
const WIDEST_MARGIN: f64 = 1000.0;

/// Nested closed spans of θ.
pub(super) struct Taper<'a> {
    problem: &'a Problem,
    /// Where nature plays.
    span: Interval,
    /// The flat prior's support, outside which the risk is the raw estimate's.
    pub outer: Interval,
    pins: Vec<(f64, f64)>,
}

/// A span widened by some standard errors on each side, within the range.
pub(super) fn widened(problem: &Problem, span: Interval, margin: f64) -> Interval {
    let (range, steps) = (problem.range(), (2.0 * margin).ceil() as usize);
    let reach = |start: f64, end: f64| {
        let approached = problem.is_open(end) && problem.pin(end).is_none();
        (0..steps).fold(start, |theta, _| {
            let (step, room) = (0.5 * problem.model.resolution(theta), (end - theta).abs());
            let step = if approached { step.min(0.3 * room) } else { step };
            if step < room { theta + step.copysign(end - start) } else { end }
        })
    };
    Interval::new(reach(span.low, range.low), reach(span.high, range.high))
}

impl<'a> Taper<'a> {
    /// For a rule that may be biased by `bias` standard errors, whose multipliers then fall as e^(−bias × distance).
    pub fn new(problem: &'a Problem, core: Interval, bias: f64) -> Self {
        let (range, margin) = (problem.range(), (6.0 - FLOOR.ln() / bias).min(WIDEST_MARGIN));
        let mut span = widened(problem, core, margin);
        let mut outer = widened(problem, span, CLEAR);
        let mut pins = Vec::new();
        // Where a count is certain the raw estimate has no risk, so that count must keep its raw estimate.
        for (end, other) in [(range.low, range.high), (range.high, range.low)] {
            let Some(pin) = problem.pin(end).filter(|_| outer.contains(end)) else { continue };
            let inside = problem.just_inside(end, other);
            for span in [&mut span, &mut outer] {
                *(if end == range.low { &mut span.low } else { &mut span.high }) = inside;
            }
            pins.push(pin);
        }
        Self { problem, span, outer, pins }
    }

    /// The game, with the flat prior added to `base`.
    pub fn game(&self, base: Vec<(f64, f64)>, unit: Unit<'a>, fineness: i32) -> Result<Game<'a>> {
        let mut game = Game::new(self.problem, self.span, fineness)?;
        let grid = cells(&self.problem.model, self.outer, 0.7)?;
        let middles = grid.windows(2).map(|cell| 0.5 * (cell[0] + cell[1]));
        let floor = middles.map(|theta| (theta, 0.7 * FLOOR / unit(theta)));
        let (atoms, weights) = base.into_iter().chain(floor).unzip();
        (game.base, game.unit, game.pins) = (Measure { atoms, weights }, unit, self.pins.clone());
        Ok(game)
    }

    /// The game's Bayes rule, fading into the raw estimate.
    pub fn rule(&self, game: &Game, bayes: BayesRule) -> Blend {
        let (within, reach) = game.unpinned();
        let faded = widened(self.problem, self.span, FADE);
        let within = within.intersect(self.observed(self.span));
        let reach = reach.intersect(self.observed(faded));
        // Clipping an estimate of θ to the range only lowers a named loss.
        let cost = &self.problem.cost;
        let clips = cost.target.is_identity() && !matches!(cost.loss, Loss::Typed(_));
        let outer = if clips && cost.range != cost.family.parameters() { Form::Mle } else { Form::Raw };
        Blend { inner: Form::Atoms(Arc::new(bayes.atoms)), outer, share: 1.0, within, reach }
    }

    /// The observations that are typical of a span. There is no limit on a side where the range itself ends nearby.
    fn observed(&self, span: Interval) -> Interval {
        let range = self.problem.range();
        let ends =
            |edge: f64, end: f64| edge == end || self.problem.pin(end).is_some_and(|pin| self.pins.contains(&pin));
        self.problem.model.typical(span, [ends(self.outer.low, range.low), ends(self.outer.high, range.high)])
    }

    /// A game over the outer span, on which to judge a finished rule.
    pub fn judge(&self, fineness: i32) -> Result<Game<'a>> {
        Game::new(self.problem, self.outer, fineness)
    }

    /// Whether a count at an end of the range keeps its raw estimate.
    pub fn is_pinned(&self) -> bool {
        !self.pins.is_empty()
    }

    /// Whether the outer span leaves none of the range out.
    pub fn covers_range(&self) -> bool {
        let range = self.problem.range();
        let reached = usize::from(self.outer.low == range.low) + usize::from(self.outer.high == range.high);
        reached + self.pins.len() == 2
    }

    pub fn estimator(&self, blend: Blend) -> Estimator {
        Estimator::new(self.problem, Form::Blend(Arc::new(blend)))
    }

    /// Brings a rule's worst case, in units of the raw risk, down to `most`. Risk is convex in the rule, so a little of
    /// the raw estimate does that.
    pub fn mended(&self, blend: Blend, worst: f64, most: f64) -> Estimator {
        self.estimator(Blend { share: if worst > most { (most - 1.0) / (worst - 1.0) } else { 1.0 }, ..blend })
    }
}

/// Spreads each weight over its neighbours, falling by `decay` at each step, as the multipliers will.
pub(super) fn smeared(mut measure: Measure, decay: f64) -> Measure {
    let weights = &mut measure.weights;
    (1..weights.len()).for_each(|k| weights[k] = weights[k].max(decay * weights[k - 1]));
    (1..weights.len()).rev().for_each(|k| weights[k - 1] = weights[k - 1].max(decay * weights[k]));
    weights.iter_mut().for_each(|weight| *weight = weight.max(FLOOR));
    measure.normalised()
}
