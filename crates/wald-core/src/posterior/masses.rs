//! The answers for many rows under a prior of point masses. Their quantiles jump, so tiles would not serve, and a
//! posterior is so few numbers that a block of rows is done at once in vector form.

use super::contenders::Contenders;
use super::rows::{Answer, Question, Sample, over_stretches};
use crate::distribution::{ROUNDING, Tails};
use crate::loss::BayesAction;
use crate::model::Data;
use crate::numeric::chart::Point;
use crate::numeric::order::SortOn;
use crate::numeric::vector::{add_scaled, exp, exp_remainder, ln_1p};
use crate::prior::Belief;
use crate::{Cost, Result};

/// The rows done at once.
const BLOCK: usize = 256;

/// The posteriors of a block of rows.
pub struct Masses {
    /// For each atom, its probability in each row.
    pub probabilities: Vec<Vec<f64>>,
    /// ln Σ wₖ e^−devianceₖ for each row.
    pub log_evidence: Vec<f64>,
}

impl Masses {
    /// From each atom's log-weight plus its log-likelihood in each row.
    pub fn new(mut probabilities: Vec<Vec<f64>>) -> Self {
        let rows = probabilities[0].len();
        let (mut top, mut total) = (vec![f64::NEG_INFINITY; rows], vec![0.0; rows]);
        vectorised!({
            for logs in &probabilities {
                for (top, &log) in top.iter_mut().zip(logs) {
                    *top = if log > *top { log } else { *top };
                }
            }
            for p in &mut probabilities {
                for ((p, top), total) in p.iter_mut().zip(&top).zip(&mut total) {
                    *p = exp(*p - top);
                    *total += *p;
                }
            }
        });
        let share = each!(&total, |total| 1.0 / total);
        vectorised!(for p in &mut probabilities {
            for (p, share) in p.iter_mut().zip(&share) {
                *p *= share;
            }
        });
        Self { probabilities, log_evidence: each!(&top, &total, |top, total| top + crate::numeric::vector::ln(total)) }
    }

    /// Σ pₖ vₖ for each row.
    pub(super) fn mean(&self, values: impl Iterator<Item = f64>) -> Vec<f64> {
        let mut sum = vec![0.0; self.log_evidence.len()];
        vectorised!(for (p, value) in self.probabilities.iter().zip(values) {
            add_scaled(&mut sum, value, p);
        });
        sum
    }

    /// Σ pₖ f(vₖ, cᵢ) for each row i.
    #[inline(always)]
    fn mean_of(&self, values: &[f64], column: &[f64], f: impl Fn(f64, f64) -> f64) -> Vec<f64> {
        let mut sum = vec![0.0; column.len()];
        vectorised!(for (p, &value) in self.probabilities.iter().zip(values) {
            for ((sum, p), &own) in sum.iter_mut().zip(p).zip(column) {
                *sum += p * f(value, own);
            }
        });
        sum
    }

    /// The quantile of rising values, counted from the end with the smaller tail.
    fn quantile(&self, values: &[f64], at: Tails) -> Vec<f64> {
        let (mut passed, mut found) = (vec![0.0; self.log_evidence.len()], vec![f64::NAN; self.log_evidence.len()]);
        let rising = at.below <= at.above;
        let goal = if rising { at.below * (1.0 - ROUNDING) } else { at.above * (1.0 + ROUNDING) };
        vectorised!(for step in 0..values.len() {
            let k = if rising { step } else { values.len() - 1 - step };
            let value = values[k];
            for ((passed, found), p) in passed.iter_mut().zip(&mut found).zip(&self.probabilities[k]) {
                *found = if *passed < goal { value } else { *found };
                *passed += p;
            }
        });
        found
    }

    /// The Bayes actions, for a loss that has a closed form. `g` is the target at each atom, and `mean` its mean.
    fn actions(&self, cost: &Cost, theta: &[f64], g: &[f64], mean: &[f64]) -> Vec<f64> {
        match (cost.bayes_action, &cost.weight) {
            (BayesAction::Mean, _) => mean.to_vec(),
            (BayesAction::Quantile { level, .. }, _) => self.quantile(g, Tails::below(level)),
            (BayesAction::ExponentialMean(a), _) => {
                let excess = self.mean_of(
                    g,
                    mean,
                    #[inline(always)]
                    |g, mean| exp_remainder(a * (mean - g)),
                );
                each!(mean, &excess, |mean, excess| mean - ln_1p(excess) / a)
            }
            (BayesAction::MatchedMean, _) => {
                let means = self.mean(theta.iter().map(|&theta| cost.family.mean(theta)));
                means.into_iter().map(|x| cost.family.raw(Data { x, size: 1.0 })).collect()
            }
            (_, Some(weight)) => {
                let w = weight.over(theta, &[0.0]);
                each!(&self.mean(w.iter().zip(g).map(|(w, g)| w * g)), &self.mean(w.iter().copied()), |a, b| a / b)
            }
            _ => vec![f64::NAN; mean.len()],
        }
    }
}

impl Question<'_> {
    /// A column for each answer. There are none if an action has to be searched for.
    pub(super) fn under_masses(
        &self,
        belief: &Belief,
        mut atoms: Vec<(f64, f64)>,
        sample: &Sample,
    ) -> Option<Result<Vec<Vec<f64>>>> {
        let target = &self.cost.target;
        atoms.sort_on(|item| target.at(item.0));
        let (theta, g): (Vec<f64>, Vec<f64>) = atoms.iter().map(|atom| (atom.0, target.at(atom.0))).unzip();
        let contenders = if self.searches() { Some(Contenders::of(self.cost, &theta)?) } else { None };
        let atoms: Vec<(Point, f64)> = atoms.iter().map(|&(at, log_weight)| (Point::new(at), log_weight)).collect();
        let kernel = |first: usize, out: &mut [&mut [f64]]| {
            let rows = first..first + out[0].len();
            let (x, size) = (&sample.x[rows.clone()], &sample.size[rows]);
            let logs = |&(at, log_weight): &(Point, f64)| belief.family().log_likelihoods(x, size, &[log_weight], at);
            let masses = Masses::new(atoms.iter().map(logs).collect());
            for (out, values) in out.iter_mut().zip(self.of_masses(&masses, &theta, &g, contenders.as_ref())) {
                // A row that is missing, exact or impossible has no finite evidence, and is left to the general path.
                out.copy_from_slice(&each!(&values, &masses.log_evidence, |value, log| value + 0.0 * log));
            }
            self.monitor.check()
        };
        Some(over_stretches((sample.len(), self.answers.len()), BLOCK, kernel, |row, out| {
            self.answer(belief, sample.data(row), out)
        }))
    }

    fn of_masses(&self, masses: &Masses, theta: &[f64], g: &[f64], contenders: Option<&Contenders>) -> Vec<Vec<f64>> {
        let mean = masses.mean(g.iter().copied());
        let closed = || (masses.actions(self.cost, theta, g, &mean), None);
        let (actions, losses) = contenders.map_or_else(closed, |contenders| contenders.decide(masses));
        let column = |answer: &Answer| match *answer {
            Answer::Estimate => actions.clone(),
            Answer::ExpectedLoss if let Some(losses) = &losses => losses.clone(),
            Answer::ExpectedLoss => {
                let terms = masses.probabilities.iter().zip(theta);
                let terms =
                    terms.map(|(p, &theta)| each!(p, &self.cost.expr.over(&[theta], &actions), |p, loss| p * loss));
                terms.reduce(|sum, term| each!(&sum, &term, |a, b| a + b)).unwrap_or_default()
            }
            Answer::Sd => each!(
                &masses.mean_of(
                    g,
                    &mean,
                    #[inline(always)]
                    |g, mean| (g - mean) * (g - mean)
                ),
                |variance| variance.sqrt()
            ),
            Answer::Quantile(at) => masses.quantile(g, at),
            Answer::Above(value) => each!(&masses.mean(g.iter().map(|&g| f64::from(g > value))), |p| p.min(1.0)),
            Answer::Below(value) => each!(&masses.mean(g.iter().map(|&g| f64::from(g < value))), |p| p.min(1.0)),
            Answer::LogEvidence => masses.log_evidence.clone(),
        };
        self.answers.iter().map(column).collect()
    }
}
