//! Answers under one gamma prior for many rows. A posterior's rate only scales them, and counts give few shapes.

use super::rows::{Answer, Question, Sample, over_stretches};
use crate::loss::BayesAction;
use crate::{Belief, Law, Result};
use rustc_hash::FxHashMap;

/// The rows whose shapes are answered ahead, and the most shapes among them that repay it.
const TRIAL: usize = 1 << 14;
const MOST_SHAPES: usize = TRIAL / 16;
/// Fewer rows than this are not worth the trial.
const FEWEST: usize = 64;
/// The rates whose squares are safe.
const RATES: std::ops::Range<f64> = 1e-100..1e100;

impl Question<'_> {
    /// The power of θ's unit that an answer carries, if it has one.
    fn dimension(&self, answer: &Answer) -> Option<i32> {
        match (answer, self.cost.bayes_action) {
            (Answer::ExpectedLoss, BayesAction::Mean) => Some(2),
            (Answer::Estimate | Answer::ExpectedLoss, BayesAction::Mean | BayesAction::Quantile { .. }) => Some(1),
            (Answer::Sd | Answer::Quantile(_), _) => Some(1),
            _ => None,
        }
    }

    /// A column for each answer, if the prior is a gamma, every answer scales with θ, and shapes repeat.
    pub(super) fn by_scaling(&self, belief: &Belief, sample: &Sample) -> Option<Result<Vec<Vec<f64>>>> {
        let suits = sample.len() >= FEWEST
            && belief.family().pooling() == crate::Pooling::Sum
            && self.cost.target.is_identity();
        let Some(Law::Gamma { shape, rate }) = belief.conjugate().filter(|_| suits) else { return None };
        let dimensions: Vec<i32> = self.answers.iter().map(|answer| self.dimension(answer)).collect::<Option<_>>()?;
        // A count of events adds to the shape, and a waiting time to the rate.
        let [events, exposures] = if belief.family().outcomes(1.0).are_counts() {
            [&sample.x, &sample.size]
        } else {
            [&sample.size, &sample.x]
        };
        let key = |shape: f64| shape.to_bits().swap_bytes();
        let at_unit_rate = |shape: f64| {
            let mut answers = vec![0.0; self.answers.len()];
            self.describe(&Law::Gamma { shape, rate: 1.0 }.into(), f64::NAN, &mut answers).ok().map(|()| answers)
        };
        let trial = events.iter().step_by((sample.len() / TRIAL).max(1)).map(|events| shape + events);
        let mut shapes = FxHashMap::default();
        trial.filter(|shape| *shape > 0.0).for_each(|shape| _ = shapes.insert(key(shape), shape));
        if shapes.len() > MOST_SHAPES.min(sample.len() / 2) {
            return None;
        }
        let (mut places, mut known) = (FxHashMap::default(), vec![vec![f64::NAN]; self.answers.len()]);
        for (key, answers) in shapes.into_iter().filter_map(|(key, shape)| Some((key, at_unit_rate(shape)?))) {
            places.insert(key, known[0].len());
            known.iter_mut().zip(answers).for_each(|(column, answer)| column.push(answer));
        }
        // A row with another shape gets the first place in `known`, which holds NaN, and so takes the general path.
        let find = |events: f64| places.get(&key(shape + events)).map_or(0, |place| *place);
        let kernel = |first: usize, out: &mut [&mut [f64]]| {
            let rows = first..first + out[0].len();
            let places: Vec<usize> = events[rows.clone()].iter().map(|events| find(*events)).collect();
            let scales = each!(&exposures[rows], |exposure| match rate + exposure {
                rate if RATES.contains(&rate) => 1.0 / rate,
                _ => f64::NAN,
            });
            for ((column, answers), &dimension) in out.iter_mut().zip(&known).zip(&dimensions) {
                column.iter_mut().zip(&places).for_each(|(cell, place)| *cell = answers[*place]);
                vectorised!(for (cell, scale) in column.iter_mut().zip(&scales) {
                    let value = *cell * scale * if dimension == 2 { *scale } else { 1.0 };
                    *cell = if value.abs() < f64::MIN_POSITIVE { 0.0 } else { value };
                });
            }
            self.monitor.check()
        };
        let general = |row: usize, out: &mut [f64]| self.answer(belief, sample.data(row), out);
        Some(over_stretches((sample.len(), self.answers.len()), 2048, kernel, general))
    }
}
