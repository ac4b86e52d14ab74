//! The rule's values that minimise the highest peak, by a barrier method.
//!
//! With φ_c the peak of R_c, which is convex in the values, and e_c the rise in the values across the cut, this
//! minimises v − μ Σ (ln(v − φ_c) + ln e_c) as μ falls to 0. The multipliers μ/(v − φ_c) are the prior's weights. Where
//! they are tiny the risk says little about the values, and the second term keeps those monotone and smooth.

use super::cuts::{Cuts, EXTRA, Peak, Row};
use super::histogram::{Bar, Histogram};
use crate::numeric::search::rising_root;
use crate::numeric::skyline::Skyline;
use crate::numeric::threads::Share;
use crate::numeric::vector::add_scaled;
use crate::numeric::work::SECOND;
use crate::numeric::{largest, smallest};
use crate::rule::{Polyline, Problem};
use crate::{Monitor, Result};

/// A large problem may take this many steps of the size of its first.
const MOST_STEPS: usize = 300;

/// The Newton matrix leaves out the tails of each gradient, and of each turn, below these shares. That narrows its band,
/// and changes only the path: the residual keeps the whole gradient.
const TRIMMED: [f64; 2] = [1e-5, 1e-2];

/// The error in a peak's height that is allowed, as a share of the gap.
const PEAK_ERROR: f64 = 1e-2;
/// A parabola errs by the cube of its reach, in resolutions, and never stands for a peak further off than this.
const LONGEST_REACH: f64 = 0.02;

/// The most corrections to a step, how much further along it each looks, and the factor from μ that it leaves alone.
const MOST_CORRECTIONS: usize = 6;
const AHEAD: f64 = 0.3;
const SPREAD: f64 = 3.0;

/// A rule with its peaks, and the best v for them.
struct Trial {
    /// e_c. They add up to the width of the target's values, and keep their digits where the values all but meet.
    rises: Vec<f64>,
    values: Vec<f64>,
    peaks: Vec<Peak>,
    ceiling: f64,
}

impl Trial {
    /// `risk` is about the highest peak, against which the others need only be found to a share of the gap.
    fn new(cuts: &Cuts, rises: Vec<f64>, starts: &[f64], mu: f64, risk: f64) -> Self {
        let values = cuts.values(&rises);
        let gap = mu * starts.len() as f64 / risk;
        let peaks = cuts.peaks(&values, starts, (PEAK_ERROR * gap).cbrt().min(LONGEST_REACH));
        Self { ceiling: ceiling(&peaks, mu), rises, values, peaks }
    }

    /// v − φ_c for each peak, and then e_c for each cut.
    fn slacks(&self) -> Vec<f64> {
        self.peaks.iter().map(|peak| self.ceiling - peak.height).chain(self.rises.iter().copied()).collect()
    }
}

/// The share by which each slack and each multiplier changes in a whole step.
struct Step {
    slacks: Vec<f64>,
    weights: Vec<f64>,
}

impl Step {
    /// How much of it the slacks can take, and the multipliers, and stay clear of 0.
    fn lengths(&self) -> [f64; 2] {
        [&self.slacks, &self.weights].map(|shares| 0.95 / (-smallest(shares.iter().copied())).max(0.95))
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
        let mut trial = Trial::new(&cuts, rises, &starts, 1.0, f64::INFINITY);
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

    /// The factored Newton system, as a function from the aim of each slack times its multiplier to a step.
    fn system<'s>(&'s self, slacks: &'s [f64]) -> impl Fn(&[f64]) -> Step + 's {
        let (peaks, size) = (&self.trial.peaks, self.trial.values.len());
        let expand = |peak: &Peak| {
            let [gradient, turn] = self.cuts.expansion(peak);
            ([gradient.trimmed(TRIMMED[0]), turn.trimmed(TRIMMED[1])], gradient)
        };
        let (rows, gradients): (Vec<[Row; 2]>, Vec<Row>) = peaks.iter().shared_map(32, expand).unzip();
        // Each slack falls by its row's product with the change in the values.
        let sign = (self.cuts.ends[1] - self.cuts.ends[0]).signum();
        let of_rise = |cut: usize| {
            let entries = [(cut > 0).then_some(sign), (cut < size).then_some(-sign)];
            Row { first: cut.saturating_sub(1), entries: entries.into_iter().flatten().collect() }
        };
        let (mut constraints, turns): (Vec<Row>, Vec<Row>) = rows.into_iter().map(|[row, turn]| (row, turn)).unzip();
        constraints.extend((0..=size).map(of_rise));
        let stiffness = each!(&self.multipliers, slacks, |w, s| w / s);
        let terms = stiffness.iter().zip(&constraints).chain(self.multipliers.iter().zip(&turns));
        let factor = sum_of_squares(size, &terms.map(|(weight, row)| (*weight, row)).collect::<Vec<_>>()).cholesky();
        // v is eliminated through its Schur complement.
        let mut border = Row { first: 0, entries: vec![0.0; size] };
        vectorised!(for (row, stiffness) in constraints.iter().zip(&stiffness[..peaks.len()]) {
            add_scaled(&mut border.entries[row.span()], *stiffness, &row.entries);
        });
        let tied = factor.solve(border.entries.clone());
        move |aims: &[f64]| {
            let (pull, mut side) = (each!(aims, slacks, |aim, slack| aim / slack), vec![0.0; size]);
            vectorised!(for (row, pull) in gradients.iter().chain(&constraints[peaks.len()..]).zip(&pull) {
                add_scaled(&mut side[row.span()], -pull, &row.entries);
            });
            let mut change = factor.solve(side);
            let total = |all: &[f64]| all[..peaks.len()].iter().sum::<f64>();
            let lift = (total(&pull) - 1.0 + border.dot(&change)) / (total(&stiffness) - border.dot(&tied));
            add_scaled(&mut change, lift, &tied);
            let of_slack =
                |i: usize| (if i < peaks.len() { lift } else { 0.0 } - constraints[i].dot(&change)) / slacks[i];
            let of_slacks: Vec<f64> = (0..slacks.len()).map(of_slack).collect();
            let of_weight = |i: usize| pull[i] / self.multipliers[i] - 1.0 - of_slacks[i];
            Step { weights: (0..slacks.len()).map(of_weight).collect(), slacks: of_slacks }
        }
    }

    /// A step toward the minimum, and the largest share by which Newton's own would change a slack or a multiplier.
    ///
    /// A few products of the two that fall far from μ would cut the step short. Each correction looks further along it,
    /// and aims those products back, at the price of a solve with the same factor.
    fn direction(&self, slacks: &[f64]) -> (Step, f64) {
        let (solve, mut aims) = (self.system(slacks), vec![self.mu; slacks.len()]);
        let mut step = solve(&aims);
        let distance = largest(step.slacks.iter().chain(&step.weights).map(|share| share.abs()));
        for _ in 0..MOST_CORRECTIONS {
            let lengths = step.lengths();
            if lengths == [1.0; 2] {
                break;
            }
            let [primal, dual] = lengths.map(|length| (length + AHEAD).min(1.0));
            for (i, aim) in aims.iter_mut().enumerate() {
                let product =
                    slacks[i] * self.multipliers[i] * (1.0 + primal * step.slacks[i]) * (1.0 + dual * step.weights[i]);
                *aim += (product.clamp(self.mu / SPREAD, self.mu * SPREAD) - product).max(-self.mu * SPREAD);
            }
            let corrected = solve(&aims);
            if corrected.lengths().iter().sum::<f64>() <= lengths.iter().sum::<f64>() {
                break;
            }
            step = corrected;
        }
        (step, distance)
    }

    /// One damped step. Says whether it was a whole one that changed no slack or multiplier by this share.
    fn step(&mut self, nearness: f64) -> bool {
        let (slacks, cuts) = (self.trial.slacks(), self.trial.peaks.len());
        let (step, distance) = self.direction(&slacks);
        let [mut length, dual_length] = step.lengths();
        let merit = |trial: &Trial| {
            let logs = trial.slacks().into_iter().zip(&slacks).map(|(new, old)| (new / old).ln());
            trial.ceiling - self.trial.ceiling - self.mu * logs.sum::<f64>()
        };
        let starts: Vec<f64> = self.trial.peaks.iter().map(|peak| peak.theta).collect();
        for tries_left in (0..8).rev() {
            let expected = each!(&slacks, &step.slacks, |slack, share| slack * (1.0 + length * share));
            let trial = Trial::new(&self.cuts, expected[cuts..].to_vec(), &starts, self.mu, self.trial.ceiling);
            // A peak at the end of its stretch moves with the rule, which the merit sees and the direction does not.
            let as_expected = trial.slacks().iter().zip(expected).all(|(slack, expected)| *slack > 0.5 * expected);
            if as_expected || merit(&trial) <= 0.1 * self.mu || tries_left == 0 && merit(&trial).is_finite() {
                self.trial = trial;
                break;
            }
            length *= 0.5;
        }
        for ((weight, share), slack) in self.multipliers.iter_mut().zip(step.weights).zip(self.trial.slacks()) {
            *weight = (*weight * (1.0 + dual_length * share)).max(0.02 * self.mu / slack).min(50.0 * self.mu / slack);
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
        self.trial = Trial::new(&self.cuts, pieces, &starts, self.mu, level);
        self.mu = self.mu.max((self.trial.ceiling - level) / starts.len() as f64);
        self.trial.ceiling = ceiling(&self.trial.peaks, self.mu);
        self.multipliers = each!(&self.trial.slacks(), |slack| self.mu / slack);
        true
    }

    /// The rule.
    pub fn rule(&self) -> Result<Polyline> {
        Polyline::new(self.cuts.knots.clone(), self.trial.values.clone())
    }

    /// The least favourable prior. For a continuous model, a cut's weight is SPREAD over the θ that its cell estimates.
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
    /// The rows and columns of a tile, whose sums stay in registers while all the terms pass.
    const ROWS: usize = 32;
    const COLUMNS: usize = 4;
    let mut first: Vec<usize> = (0..size).collect();
    for (_, row) in terms {
        first[row.span()].iter_mut().for_each(|first| *first = row.first.min(*first));
    }
    let mut sum = Skyline::new(first);
    let fill = |(block, rows): (usize, &mut [(usize, &mut [f64])])| {
        let (top, end) = (block * ROWS, block * ROWS + rows.len());
        let meeting = terms.iter().filter(|(_, row)| row.first < end && top < row.span().end);
        let parts: Vec<_> = meeting.map(|(weight, row)| (*row, block!(ROWS, |i| weight * row.at(top + i)))).collect();
        for left in (rows.iter().fold(top, |least, row| least.min(row.0))..end).step_by(COLUMNS) {
            let tile = vectorised!({
                let mut tile = [[0.0; ROWS]; COLUMNS];
                for (row, part) in &parts {
                    if row.first < left + COLUMNS {
                        for (j, sums) in tile.iter_mut().enumerate() {
                            let entry = row.at(left + j);
                            *sums = block!(ROWS, |i| entry.mul_add(part[i], sums[i]));
                        }
                    }
                }
                tile
            });
            for (i, (first, entries)) in rows.iter_mut().enumerate() {
                (left.max(*first)..(left + COLUMNS).min(top + i + 1))
                    .for_each(|j| entries[j - *first] = tile[j - left][i]);
            }
        }
    };
    sum.rows_mut().collect::<Vec<_>>().chunks_mut(ROWS).enumerate().shared_for_each(2, fill);
    sum
}
