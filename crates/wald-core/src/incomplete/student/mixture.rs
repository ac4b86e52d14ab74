//! A row's posterior under Student's t and a prior of normals and atoms: a normal for each component and each node.

use super::nodes::Nodes;
use crate::distribution::ROUNDING;
use crate::loss::BayesAction;
use crate::numeric::normal_tail::NormalTail;
use crate::numeric::order::SortOn;
use crate::numeric::search::{halley, tail_miss};
use crate::numeric::special::{LN_ROOT_TWO_PI, log_add};
use crate::numeric::vector::{LANES, dot, exp, sum};
use crate::numeric::{largest, smallest};
use crate::posterior::{Answer, Question, WIDTH};
use crate::{Belief, Data, Law, Tails};
use smallvec::SmallVec;
use std::f64::consts::LN_2;

/// Minus the log of the relative error, which is a twentieth of what tiles allow.
const ACCURACY: f64 = 26.0;
/// Past this many nodes, or this many atoms, quadrature is quicker.
const MOST_NODES: f64 = 1024.0;
const MOST_ATOMS: usize = 8;
/// Past these degrees of freedom the t is the normal to every digit that is kept.
const NORMAL_DF: f64 = 1e18;
/// Halley's error is the cube of the miss, as long as the step is short against the narrowest part.
const LAST_MISS: f64 = 1e-4;
const LAST_STEP: f64 = 1e-3;
/// A miss that needs no further step.
const NO_MISS: f64 = 1e-12;

/// A proper prior of normals and a few atoms.
#[derive(Clone)]
pub(super) struct NormalPrior {
    /// Each normal's log-probability, mean and variance.
    normals: Vec<[f64; 3]>,
    /// Each atom's place and log-probability, in rising order.
    atoms: Vec<(f64, f64)>,
}

impl NormalPrior {
    pub fn of(belief: &Belief) -> Option<Self> {
        let mut prior = Self { normals: Vec::new(), atoms: Vec::new() };
        for (weight, law) in belief.is_closed_form().then(|| belief.distribution().ok()?.laws())?? {
            match law {
                Law::Normal { mean, sd } => prior.normals.push([weight.ln(), mean, sd * sd]),
                Law::Point(at) => prior.atoms.push((at, weight.ln())),
                _ => return None,
            }
        }
        prior.atoms.sort_on(|atom| atom.0);
        (!prior.normals.is_empty() && prior.atoms.len() <= MOST_ATOMS).then_some(prior)
    }

    /// The prior that gives a row half the posterior of each of two, and their mean evidence. Each half's weight undoes
    /// its own evidence.
    pub(crate) fn hedged_with(&self, other: &Self, data: Data, df: f64) -> Option<Self> {
        let evidence = |prior: &Self| Some(ScaleMixture::new(prior, data, df, &[])?.log_evidence);
        let halves = [(self, evidence(self)?), (other, evidence(other)?)];
        let log_quarter = log_add(halves[0].1, halves[1].1) - 2.0 * LN_2;
        let mut both = Self { normals: Vec::new(), atoms: Vec::new() };
        for (half, log_evidence) in halves {
            let change = log_quarter - log_evidence;
            both.normals.extend(half.normals.iter().map(|&[log, mean, variance]| [log + change, mean, variance]));
            both.atoms.extend(half.atoms.iter().map(|&(at, log)| (at, log + change)));
        }
        both.atoms.sort_on(|atom| atom.0);
        Some(both)
    }

    /// How far below its peak the t density matters, as a log. What lies further is negligible in the marginal, in the
    /// variance, and in the probability beyond each threshold.
    fn depth(&self, data: Data, nodes: &Nodes, answers: &[Answer]) -> f64 {
        let mut farthest = 0.0f64;
        // By Jensen's inequality, the marginal is at least the t density at the mean squared distance.
        let surprise = smallest(self.normals.iter().map(|&[log_weight, mean, variance]| {
            let square = ((data.x - mean).powi(2) + variance) * data.size;
            farthest = farthest.max(square);
            nodes.fall(square) - log_weight
        }));
        let threshold = |answer: &Answer| match *answer {
            Answer::Above(value) | Answer::Below(value) => nodes.fall((data.x - value).powi(2) * data.size),
            _ => 0.0,
        };
        largest(answers.iter().map(threshold).chain([surprise])) + farthest.ln_1p()
    }
}

/// Weighted normals, in whole vectors.
struct Normals {
    weight: Vec<f64>,
    mean: Vec<f64>,
    sd: Vec<f64>,
}

pub(super) struct ScaleMixture {
    normals: Normals,
    /// The nodes of each component, which lie together.
    nodes: usize,
    /// Each atom's place and probability.
    atoms: SmallVec<[(f64, f64); 2]>,
    /// The least sd of a normal.
    narrowest: f64,
    log_evidence: f64,
    pub data_weight: f64,
}

impl ScaleMixture {
    /// The posterior, with enough nodes for these answers.
    pub fn new(prior: &NormalPrior, data: Data, df: f64, answers: &[Answer]) -> Option<Self> {
        Self::with_noise(prior, (data, df), 0.0, answers)
    }

    /// The distribution of a future value whose true variance is `ratio` times this one's.
    pub fn future(prior: &NormalPrior, row: (Data, f64), ratio: f64) -> Option<Self> {
        let atoms = prior.atoms.iter().map(|&(at, log_weight)| [log_weight, at, 0.0]);
        let prior = NormalPrior { normals: prior.normals.iter().copied().chain(atoms).collect(), atoms: Vec::new() };
        Self::with_noise(&prior, row, ratio, &[])
    }

    fn with_noise(prior: &NormalPrior, (data, df): (Data, f64), ratio: f64, answers: &[Answer]) -> Option<Self> {
        let nodes = Nodes::new(df.min(NORMAL_DF), ACCURACY);
        let needed = Some(nodes.needed(prior.depth(data, &nodes, answers))).filter(|needed| *needed <= MOST_NODES)?;
        let count = (needed as usize).next_multiple_of(LANES);
        let places: Vec<f64> = (0..count).map(|node| nodes.first - node as f64 * nodes.step).collect();
        let log_weights = each!(&places, |u| nodes.log_weight(u));
        let noises = each!(&places, |u| exp(-u) / data.size);
        let at_atom = |&(at, log_weight): &(f64, f64)| {
            (at, log_weight + super::log_peak(nodes.df) - nodes.fall((data.x - at).powi(2) * data.size))
        };
        let mut atoms: SmallVec<[(f64, f64); 2]> = prior.atoms.iter().map(at_atom).collect();

        let parts = count * prior.normals.len();
        let column = || {
            let mut column = Vec::with_capacity(parts.next_multiple_of(WIDTH));
            column.resize(parts, 0.0);
            column
        };
        let (mut weight, mut mean, mut sd, mut root, mut share) = (column(), column(), column(), column(), column());
        let (top, total, data_weight) = vectorised!({
            for (k, &[log_weight, centre, variance]) in prior.normals.iter().enumerate() {
                let distance = data.x - centre;
                let run = k * count..(k + 1) * count;
                let (weight, mean) = (&mut weight[run.clone()][..count], &mut mean[run.clone()][..count]);
                let (sd, root) = (&mut sd[run.clone()][..count], &mut root[run.clone()][..count]);
                let share = &mut share[run][..count];
                let (noises, log_weights) = (&noises[..count], &log_weights[..count]);
                for j in 0..count {
                    let precision = 1.0 / (variance + noises[j]);
                    share[j] = variance * precision;
                    weight[j] = log_weight + log_weights[j] - 0.5 * distance * precision * distance;
                    mean[j] = share[j] * data.x + noises[j] * precision * centre;
                    sd[j] = ((share[j] + ratio) * noises[j]).sqrt();
                    root[j] = precision.sqrt();
                }
            }
            let mut tops = [f64::NEG_INFINITY; LANES];
            for logs in weight.as_chunks::<LANES>().0 {
                for j in 0..LANES {
                    tops[j] = if logs[j] > tops[j] { logs[j] } else { tops[j] };
                }
            }
            let top = largest(tops.into_iter().chain(atoms.iter().map(|atom| atom.1)));
            let se = data.size.sqrt().recip();
            for (weight, root) in weight.iter_mut().zip(&root) {
                *weight = exp((*weight - top).max(-800.0)) * root * se;
            }
            atoms.iter_mut().for_each(|atom| atom.1 = (atom.1 - top).exp());
            let total = sum(&weight) + atoms.iter().map(|atom| atom.1).sum::<f64>();
            let over_total = 1.0 / total;
            weight.iter_mut().for_each(|weight| *weight *= over_total);
            (top, total, dot(&weight, &share))
        });
        atoms.iter_mut().for_each(|atom| atom.1 /= total);
        let log_evidence = top + total.ln();
        let narrowest = smallest(sd.iter().step_by(count).copied());
        let normals = Normals { weight, mean, sd }.padded(WIDTH);
        log_evidence.is_finite().then_some(Self { normals, nodes: count, atoms, narrowest, log_evidence, data_weight })
    }

    /// Fills in the answers, unless a quantile does not settle.
    pub fn describe(&self, question: &Question, out: &mut [f64]) -> Option<()> {
        let components = self.normals.merged(self.nodes);
        let mean = dot(&components.weight, &components.mean) + self.atoms.iter().map(|(at, p)| p * at).sum::<f64>();
        let variance =
            components.squares_about(mean) + self.atoms.iter().map(|(at, p)| p * (at - mean).powi(2)).sum::<f64>();
        for (out, answer) in out.iter_mut().zip(question.answers) {
            *out = match (*answer, question.cost.bayes_action) {
                (Answer::Estimate, BayesAction::Quantile { level, .. }) => {
                    self.quantile(Tails::below(level), &components)?
                }
                (Answer::Estimate, _) => mean,
                (Answer::ExpectedLoss, _) => variance,
                (Answer::Sd, _) => variance.sqrt(),
                (Answer::Quantile(at), _) => self.quantile(at, &components)?,
                (Answer::Above(value), _) => self.beyond(value, -1.0),
                (Answer::Below(value), _) => self.beyond(value, 1.0),
                (Answer::LogEvidence, _) => self.log_evidence,
            };
        }
        Some(())
    }

    /// The probability below a value on the side 1, and above it on the side −1.
    fn beyond(&self, value: f64, side: f64) -> f64 {
        let atoms = self.atoms.iter().filter(|atom| side * atom.0 < side * value);
        (self.normals.tail::<WIDTH>(value, side)[0] + atoms.map(|atom| atom.1).sum::<f64>()).min(1.0)
    }

    /// Walks in from the end with the smaller tail, past each atom that does not reach it.
    fn quantile(&self, at: Tails, components: &Normals) -> Option<f64> {
        let (mut goal, side) = if at.below <= at.above { (at.below, 1.0) } else { (at.above, -1.0) };
        for place in 0..self.atoms.len() {
            let (atom, probability) = self.atoms[if side > 0.0 { place } else { self.atoms.len() - 1 - place }];
            let before = self.normals.tail::<WIDTH>(atom, side)[0];
            if before > goal {
                break;
            } else if before + probability >= goal * (1.0 - ROUNDING) {
                return Some(atom);
            }
            goal -= probability;
        }
        let whole = components.merged(components.weight.len());
        let start = whole.mean[0] + side * whole.sd[0] * Tails::below(goal / whole.weight[0]).score();
        let reach = whole.sd[0];
        let rough = halley(
            |u| tail_miss(components.tail::<LANES>(u, side), goal, side),
            start,
            reach,
            |_, miss| miss.abs() < 0.1,
        )?;
        let narrowest = self.narrowest;
        let is_fine = |(_, step): (f64, f64), miss: f64| {
            miss.abs() < NO_MISS || miss.abs() < LAST_MISS && step.abs() < LAST_STEP * narrowest
        };
        halley(|u| tail_miss(self.normals.tail::<WIDTH>(u, side), goal, side), rough, reach, is_fine)
    }
}

impl Normals {
    /// Each run of this many as one normal with the same probability, mean and variance.
    fn merged(&self, run: usize) -> Self {
        let count = (self.weight.len() / run).next_multiple_of(LANES);
        let mut merged = Self { weight: vec![0.0; count], mean: vec![0.0; count], sd: vec![1.0; count] };
        vectorised!(for k in 0..self.weight.len() / run {
            let [weight, mean, sd] = [&self.weight, &self.mean, &self.sd].map(|all| &all[k * run..][..run]);
            let total = sum(weight);
            if total > f64::MIN_POSITIVE {
                merged.weight[k] = total;
                merged.mean[k] = dot(weight, mean) / total;
                merged.sd[k] =
                    (squares_about(merged.mean[k], [weight, mean, sd]) / total).sqrt().max(sd[0].min(1e-150));
            }
        });
        merged
    }

    fn squares_about(&self, centre: f64) -> f64 {
        squares_about(centre, [&self.weight, &self.mean, &self.sd])
    }

    /// The probability on one side of a value, the density, and the density's slope. `N` normals go side by side.
    fn tail<const N: usize>(&self, value: f64, side: f64) -> [f64; 3] {
        let normal = NormalTail::default();
        let [weights, means, sds] = [&self.weight, &self.mean, &self.sd].map(|column| column.as_chunks::<N>().0);
        let peak = (-LN_ROOT_TWO_PI).exp();
        vectorised!({
            let (mut tails, mut densities, mut slopes) = ([0.0; N], [0.0; N], [0.0; N]);
            for ((weight, mean), sd) in weights.iter().zip(means).zip(sds) {
                let (mut over_sd, mut z) = ([0.0; N], [0.0; N]);
                for j in 0..N {
                    over_sd[j] = 1.0 / sd[j];
                    z[j] = side * (value - mean[j]) * over_sd[j];
                }
                let (tail, bell) = normal.over(&z);
                for j in 0..N {
                    let density = weight[j] * bell[j] * over_sd[j];
                    tails[j] += weight[j] * tail[j];
                    densities[j] += density;
                    slopes[j] -= density * z[j] * over_sd[j];
                }
            }
            [sum(&tails), peak * sum(&densities), side * peak * sum(&slopes)]
        })
    }

    /// The same with weightless normals added, up to whole blocks of this many.
    fn padded(mut self, block: usize) -> Self {
        let count = self.weight.len().next_multiple_of(block);
        self.weight.resize(count, 0.0);
        self.mean.resize(count, 0.0);
        self.sd.resize(count, 1.0);
        self
    }
}

/// Σ weight × E(θ − centre)², over whole vectors of normals.
#[inline(always)]
fn squares_about(centre: f64, [weight, mean, sd]: [&[f64]; 3]) -> f64 {
    let mut sums = [0.0; LANES];
    let [weight, mean, sd] = [weight, mean, sd].map(|column| column.as_chunks::<LANES>().0);
    for ((weight, mean), sd) in weight.iter().zip(mean).zip(sd) {
        for j in 0..LANES {
            sums[j] += weight[j] * (sd[j] * sd[j] + (mean[j] - centre) * (mean[j] - centre));
        }
    }
    sum(&sums)
}
