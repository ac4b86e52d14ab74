//! The rule's values that minimise the highest peak, by a barrier method.
//!
//! With φ_c the peak of R_c, which is convex in the values, and e_c the rise in the values across the cut, this
//! minimises v − μ Σ (ln(v − φ_c) + ln e_c) as μ falls to 0. The multipliers μ/(v − φ_c) are the prior's weights. Where
//! they are tiny the risk says little about the values, and the second term keeps those monotone and smooth.

use super::cuts::{Cuts, EXTRA, Peak, Row};
use super::histogram::{Bar, Histogram};
use crate::numeric::search::rising_root;
use crate::numeric::skyline::Skyline;
use crate::numeric::vector::add_scaled;
use crate::numeric::work::SECOND;
use crate::numeric::{largest, smallest};
use crate::rule::{Polyline, Problem};
use crate::{Monitor, Result};
use rayon::prelude::*;

/// A large problem may take this many steps of the size of its first.
const MOST_STEPS: usize = 300;

/// The Newton matrix leaves out the tails of each gradient, and of each turn, below these shares. That narrows its band,
/// and changes only the path: the residual keeps the whole gradient.
const TRIMMED: [f64; 2] = [1e-5, 1e-2];

/// A rule with its peaks, and the best v for them.
struct Trial {
    /// e_c. They add up to the width of the target's values, and keep their digits where the values all but meet.
    rises: Vec<f64>,
    values: Vec<f64>,
    peaks: Vec<Peak>,
    ceiling: f64,
}

impl Trial {
    fn new(cuts: &Cuts, rises: Vec<f64>, starts: &[f64], mu: f64) -> Self {
        let values = cuts.values(&rises);
        let peaks = cuts.peaks(&values, starts);
        Self { ceiling: ceiling(&peaks, mu), rises, values, peaks }
    }

    /// v − φ_c for each peak, and then e_c for each cut.
    fn slacks(&self) -> Vec<f64> {
        self.peaks.iter().map(|peak| self.ceiling - peak.height).chain(self.rises.iter().copied()).collect()
    }
}

/// The v at which the multipliers sum to 1.
fn ceiling(peaks: &[Peak], mu: f64) -> f64 {
    let top = largest(peaks.iter().map(|peak| peak.height));
    let shortfall = |log: f64| -peaks.iter().map(|peak| mu / (top - peak.height + log.exp())).sum::<f64>().ln();
    top + rising_root(shortfall, mu.ln(), 1.0, 1e-6).exp()
}

/// The work of one Newton step: finding each peak, and a banded system.
fn step_work(cuts: &Cuts, trial: &Trial) -> usize {
    let band = cuts.expansion(&trial.peaks[trial.rises.len() / 2])[0].entries.len();
    trial.peaks.len() * (3000 + band * (100 + band / 8))
}

pub(super) struct Barrier<'a> {
    problem: &'a Problem,
    pub monitor: Monitor,
    pub cuts: Cuts<'a>,
    trial: Trial,
    mu: f64,
    /// One for each slack.
    multipliers: Vec<f64>,
}

impl<'a> Barrier<'a> {
    /// Starts from the estimate that is clipped to the range, pulled in a little.
    pub fn new(problem: &'a Problem, knots: Vec<f64>, grid: Vec<f64>) -> Self {
        let (model, target) = (&problem.model, &problem.cost.target);
        let raw = |y: f64| problem.range().clip(model.family.raw(model.data(y)));
        let cuts = Cuts::new(problem, knots, grid);
        let inner = cuts.knots.iter().map(|&y| target.at(raw(y)));
        let values: Vec<f64> = [cuts.ends[0]].into_iter().chain(inner).chain([cuts.ends[1]]).collect();
        let even = target.hull().width() / (values.len() - 1) as f64;
        let pull = (0.5 * model.resolution(problem.range().low) / problem.range().width()).min(0.3);
        let rises = values.windows(2).map(|pair| (1.0 - pull) * (pair[1] - pair[0]).abs() + pull * even).collect();
        let starts: Vec<f64> =
            values[1..].iter().chain(&[values[0]; EXTRA]).map(|&value| cuts.estimated(value)).collect();
        let mut trial = Trial::new(&cuts, rises, &starts, 1.0);
        let mu = 0.1 * largest(trial.peaks.iter().map(|peak| peak.height)) / starts.len() as f64;
        trial.ceiling = ceiling(&trial.peaks, mu);
        let monitor = problem.monitor.allowing(4 * SECOND + MOST_STEPS * step_work(&cuts, &trial));
        Self { problem, monitor, cuts, multipliers: each!(&trial.slacks(), |slack| mu / slack), trial, mu }
    }

    /// How far v may be above the least that it can be, as a share.
    pub fn gap(&self) -> f64 {
        self.mu * self.multipliers.len() as f64 / self.trial.ceiling
    }

    /// Multiplies μ by a factor, and takes Newton steps until the minimum is near. Says whether it came near.
    pub fn descend(&mut self, factor: f64, nearness: f64) -> Result<bool> {
        self.mu *= factor;
        for _ in 0..50 {
            self.monitor.check()?;
            if !self.monitor.afford(step_work(&self.cuts, &self.trial)) {
                break;
            }
            if self.step(nearness) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The change in each slack under a full Newton step.
    fn direction(&self, slacks: &[f64]) -> Vec<f64> {
        let (peaks, size) = (&self.trial.peaks, self.trial.values.len());
        let expand = |peak: &Peak| {
            let [gradient, turn] = self.cuts.expansion(peak);
            ([gradient.trimmed(TRIMMED[0]), turn.trimmed(TRIMMED[1])], gradient)
        };
        let (rows, gradients): (Vec<[Row; 2]>, Vec<Row>) = peaks.par_iter().with_min_len(32).map(expand).unzip();
        // Each slack falls by its row's product with the change in the values.
        let sign = (self.cuts.ends[1] - self.cuts.ends[0]).signum();
        let of_rise = |cut: usize| {
            let entries = [(cut > 0).then_some(sign), (cut < size).then_some(-sign)];
            Row { first: cut.saturating_sub(1), entries: entries.into_iter().flatten().collect() }
        };
        let of_rises: Vec<Row> = (0..=size).map(of_rise).collect();
        let constraints: Vec<&Row> = rows.iter().map(|[row, _]| row).chain(&of_rises).collect();
        let (stiffness, pull) =
            (each!(&self.multipliers, slacks, |w, s| w / s), each!(slacks, |slack| self.mu / slack));
        let curvatures = self.multipliers.iter().copied().zip(rows.iter().map(|[_, turn]| turn));
        let terms: Vec<(f64, &Row)> =
            stiffness.iter().copied().zip(constraints.iter().copied()).chain(curvatures).collect();
        let (mut side, mut border) = (vec![0.0; size], Row { first: 0, entries: vec![0.0; size] });
        for (i, row) in constraints.iter().enumerate() {
            let whole = gradients.get(i).unwrap_or(row);
            add_scaled(&mut side[whole.span()], -pull[i], &whole.entries);
            add_scaled(&mut border.entries[row.span()], if i < peaks.len() { stiffness[i] } else { 0.0 }, &row.entries);
        }
        // v is eliminated through its Schur complement.
        let factor = sum_of_squares(size, &terms).cholesky();
        let (mut change, tied) = (factor.solve(side), factor.solve(border.entries.clone()));
        let total = |all: &[f64]| all[..peaks.len()].iter().sum::<f64>();
        let lift = (total(&pull) - 1.0 + border.dot(&change)) / (total(&stiffness) - border.dot(&tied));
        add_scaled(&mut change, lift, &tied);
        constraints
            .iter()
            .enumerate()
            .map(|(i, row)| if i < peaks.len() { lift } else { 0.0 } - row.dot(&change))
            .collect()
    }

    /// One damped step. Says whether it was a whole one that changed no slack or multiplier by this share.
    fn step(&mut self, nearness: f64) -> bool {
        let (slacks, cuts) = (self.trial.slacks(), self.trial.peaks.len());
        let of_slacks = self.direction(&slacks);
        let of_weight = |i: usize| (self.mu - self.multipliers[i] * (slacks[i] + of_slacks[i])) / slacks[i];
        let of_weights: Vec<f64> = (0..slacks.len()).map(of_weight).collect();
        let shares = [(&of_slacks, &slacks), (&of_weights, &self.multipliers)]
            .map(|(change, old)| each!(change, old, |a, b| a / b));
        let [mut length, dual_length] = [0, 1].map(|i| 0.95 / (-smallest(shares[i].iter().copied())).max(0.95));
        let distance = largest(shares.iter().flatten().map(|share| share.abs()));

        let merit = |trial: &Trial| {
            let logs = trial.slacks().into_iter().zip(&slacks).map(|(new, old)| (new / old).ln());
            trial.ceiling - self.trial.ceiling - self.mu * logs.sum::<f64>()
        };
        let starts: Vec<f64> = self.trial.peaks.iter().map(|peak| peak.theta).collect();
        for tries_left in (0..8).rev() {
            let rises = each!(&slacks[cuts..], &of_slacks[cuts..], |rise, change| rise + length * change);
            let trial = Trial::new(&self.cuts, rises, &starts, self.mu);
            // A peak at the end of its stretch moves with the rule, which the merit sees and the direction does not.
            let expected = each!(&slacks, &of_slacks, |slack, change| slack + length * change);
            let as_expected = trial.slacks().iter().zip(expected).all(|(slack, expected)| *slack > 0.5 * expected);
            if as_expected || merit(&trial) <= 0.1 * self.mu || tries_left == 0 && merit(&trial).is_finite() {
                self.trial = trial;
                break;
            }
            length *= 0.5;
        }
        for ((weight, change), slack) in self.multipliers.iter_mut().zip(of_weights).zip(self.trial.slacks()) {
            *weight = (*weight + dual_length * change).max(0.02 * self.mu / slack).min(50.0 * self.mu / slack);
        }
        distance < nearness && length == 1.0
    }

    /// Halves each cell whose ripple passes this share of the risk. Says whether there was one.
    pub fn refine(&mut self, roughness: f64) -> bool {
        let (Trial { rises, values, peaks, ceiling: level }, knots) = (&self.trial, &self.cuts.knots);
        let (mut finer, mut pieces, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        let (own, extra) = peaks.split_at(rises.len());
        for (cut, peak) in own.iter().enumerate() {
            let inner = !self.cuts.is_discrete() && (1..knots.len()).contains(&cut);
            let allowed = roughness * level + 0.1 * (level - peak.height);
            let parts = if inner && self.cuts.ripple(values, cut - 1, peak.theta) > allowed { 2 } else { 1 };
            finer.extend((parts == 2).then(|| 0.5 * (knots[cut - 1] + knots[cut])).iter().chain(knots.get(cut)));
            pieces.extend(vec![rises[cut] / parts as f64; parts]);
            starts.extend(vec![peak.theta; parts]);
        }
        if finer.len() == knots.len() {
            return false;
        }
        starts.extend(extra.iter().map(|peak| peak.theta));
        let level = *level;
        self.cuts = Cuts::new(self.problem, finer, self.cuts.grid().to_vec());
        self.trial = Trial::new(&self.cuts, pieces, &starts, self.mu);
        self.mu = self.mu.max((self.trial.ceiling - level) / starts.len() as f64);
        self.trial.ceiling = ceiling(&self.trial.peaks, self.mu);
        self.multipliers = each!(&self.trial.slacks(), |slack| self.mu / slack);
        true
    }

    /// The rule.
    pub fn rule(&self) -> Result<Polyline> {
        Polyline::new(self.cuts.knots.clone(), self.trial.values.clone())
    }

    /// The least favourable prior. For a continuous model, a cut's weight is spread over the θ that its cell estimates.
    pub fn prior(&self) -> Histogram {
        let (range, values) = (self.problem.range(), &self.trial.values);
        let bar = |(peak, &mass): (&Peak, &f64)| {
            let cut = peak.cut;
            let inside = range.low < peak.theta && peak.theta < range.high && (1..values.len()).contains(&cut);
            let estimated = |knot: usize| self.cuts.estimated(values[knot]);
            let [a, b] =
                if inside && !self.cuts.is_discrete() { [cut - 1, cut].map(estimated) } else { [peak.theta; 2] };
            // Far in a tail, many cuts share one peak that lies in none of their cells.
            let (low, high) =
                if (a - peak.theta) * (b - peak.theta) > 0.0 { (peak.theta, peak.theta) } else { (a.min(b), a.max(b)) };
            Bar { low, high, mass }
        };
        Histogram::new(self.trial.peaks.iter().zip(&self.multipliers).map(bar).collect())
    }
}

/// Σ weight × row rowᵀ.
fn sum_of_squares(size: usize, terms: &[(f64, &Row)]) -> Skyline {
    /// Rows of the sum that are filled together, so that each term is read from memory less often.
    const BLOCK: usize = 16;
    let mut first: Vec<usize> = (0..size).collect();
    for (_, row) in terms {
        first[row.span()].iter_mut().for_each(|first| *first = row.first.min(*first));
    }
    let mut sum = Skyline::new(first);
    let fill = |(block, rows): (usize, &mut [(usize, &mut [f64])])| {
        let start = block * BLOCK;
        vectorised!(for (weight, row) in terms {
            for i in row.first.max(start)..row.span().end.min(start + rows.len()) {
                let ((first, entries), part) = (&mut rows[i - start], &row.entries[..=i - row.first]);
                add_scaled(&mut entries[row.first - *first..], weight * part[part.len() - 1], part);
            }
        })
    };
    sum.rows_mut().collect::<Vec<_>>().par_chunks_mut(BLOCK).enumerate().with_min_len(4).for_each(fill);
    sum
}
