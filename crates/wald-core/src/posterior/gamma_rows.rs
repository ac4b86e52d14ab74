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
        let posterior = |row: usize| {
            Some((shape + events[row], rate + exposures[row]))
                .filter(|&(shape, rate)| shape > 0.0 && (1e-100..1e100).contains(&rate))
        };
        let key = |shape: f64| shape.to_bits().swap_bytes();
        let at_unit_rate = |shape: f64| {
            let mut answers = vec![0.0; self.answers.len()];
            self.describe(&Law::Gamma { shape, rate: 1.0 }.into(), f64::NAN, &mut answers).ok().map(|()| answers)
        };
        let trial = (0..sample.len()).step_by((sample.len() / TRIAL).max(1)).filter_map(posterior);
        let shapes: FxHashMap<u64, f64> = trial.map(|(shape, _)| (key(shape), shape)).collect();
        if shapes.len() > MOST_SHAPES.min(sample.len() / 2) {
            return None;
        }
        let (mut places, mut known) = (FxHashMap::default(), vec![Vec::new(); self.answers.len()]);
        for (key, answers) in shapes.into_iter().filter_map(|(key, shape)| Some((key, at_unit_rate(shape)?))) {
            places.insert(key, places.len());
            known.iter_mut().zip(answers).for_each(|(column, answer)| column.push(answer));
        }
        let kernel = |first: usize, out: &mut [&mut [f64]]| {
            // Each row's place in `known` and its scale. A row with another shape gets NaN, and so the general path.
            let find = |row| posterior(row).and_then(|(shape, rate)| Some((*places.get(&key(shape))?, 1.0 / rate)));
            let scaled: Vec<_> = (first..first + out[0].len()).map(|row| find(row).unwrap_or((0, f64::NAN))).collect();
            for ((column, answers), &dimension) in out.iter_mut().zip(&known).zip(&dimensions) {
                for (cell, &(place, scale)) in column.iter_mut().zip(&scaled) {
                    let value = answers.get(place).unwrap_or(&0.0) * if dimension == 2 { scale * scale } else { scale };
                    *cell = if value.abs() < f64::MIN_POSITIVE { 0.0 } else { value };
                }
            }
            self.monitor.check()
        };
        let general = |row: usize, out: &mut [f64]| self.answer(belief, sample.data(row), out);
        Some(over_stretches((sample.len(), self.answers.len()), 2048, kernel, general))
    }
}
