//! The nonparametric fit by exchange, for priors with many atoms, and for atoms that cannot slide because θ is discrete
//! or the likelihoods have corners.
//!
//! Each round adds the gradient's peaks to the support, and takes one Newton step in the weights alone, which leaves
//! the idle atoms with none. An atom moves by sharing its weight with the peak beside it, and then merging with that.
//! That only halves its error, so after a round that has gone well the step is in the atoms' places too.

use super::objective::MeanLogLikelihood;
use super::weights::newton_weights;
use crate::learn::{Training, Units};
use crate::numeric::order::SortOn;
use crate::numeric::vector::dot;
use crate::numeric::{largest, sorted};
use crate::solver::{Measure, Objective};
use crate::{Interval, Result};

/// The most rounds, and the most in a row that do not halve the gap.
const MOST_ROUNDS: usize = 200;
const PATIENCE: usize = 25;
/// Atoms closer than this many resolutions are merged, if that does not lower the likelihood.
const MERGE: f64 = 0.3;
/// The gap under which atoms are near enough to their places to slide.
const SLIDING_GAP: f64 = 1e-3;
/// In resolutions: the distance over which differences are taken, and the farthest that an atom slides in one step.
const NUDGE: f64 = 0.02;
const REACH: f64 = 0.5;
/// The most likelihoods that one look at every corner may take, which is a few seconds' work.
const MOST_WORK: f64 = 1e9;
/// The share of the best gap so far to which the next peaks are found.
const PEAK_SHARE: f64 = 1e-3;

/// The places, other than where it is level, at which the gradient can peak.
#[derive(Default)]
pub(super) struct Corners {
    places: Vec<f64>,
    /// Whether θ has no other values.
    are_all: bool,
}

impl Corners {
    /// The values of θ in the span if they are discrete, and otherwise the corners of the rows' likelihoods.
    pub fn of(units: &Units, span: Interval, training: &Training) -> Result<Self> {
        let family = &**training.family;
        let corners = match family.parameter_space().values_in(span) {
            Some(places) => Self { places, are_all: true },
            None => {
                let rows = (0..units.len()).filter(|_| family.exponential().is_none());
                let of_row = |row: usize| family.kinks_in_theta(units.x[row], family.argument_for(units.size[row]));
                Self { places: sorted(rows.flat_map(of_row).map(|place| span.clip(place)).collect()), are_all: false }
            }
        };
        require!(!corners.are_all || !corners.is_empty(), "theta has no value in the range; widen it");
        if corners.places.len() as f64 * units.len() as f64 > MOST_WORK {
            refuse!(Limit: "this model's prior is learnt from about 30,000 distinct rows at most; round the values, or \
                learn it from a sample of the rows and save it")
        }
        Ok(corners)
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// The least corner at or above each θ, or else the last.
    pub fn above(&self, thetas: &[f64]) -> Vec<f64> {
        let place = |theta: &f64| self.places.partition_point(|place| place < theta).min(self.places.len() - 1);
        sorted(thetas.iter().map(|theta| self.places[place(theta)]).collect())
    }

    /// The gradient's peaks as (θ, g), and its supremum if that is under `enough`.
    fn peaks(&self, at: &Iterate, enough: f64, accuracy: f64) -> Result<(Vec<(f64, f64)>, f64)> {
        let heights = at.objective.gradients(&at.state, &self.places)?;
        let beside = |k: usize| &heights[k.saturating_sub(1)..heights.len().min(k + 2)];
        let highest = (0..heights.len()).filter(|&k| beside(k).iter().all(|height| *height <= heights[k]));
        let peaks: Vec<(f64, f64)> = highest.map(|k| (self.places[k], heights[k])).collect();
        let top = largest(heights.iter().copied());
        // Only a prior that is right at the corners is worth the far longer look between them.
        if self.are_all || top > enough {
            return Ok((peaks, top));
        }
        let breaks = sorted([&self.places[..], &at.objective.breaks()].concat());
        let curve = at.objective.gradient_curve(&at.state, &breaks, accuracy)?;
        Ok((curve.peaks(), top.max(curve.supremum().1)))
    }
}

/// How a step may move atoms.
#[derive(Clone, Copy, PartialEq)]
enum Moves {
    Never,
    /// By sharing weight with a peak nearby, and merging with it.
    Merge,
    /// By Newton's step in their places too.
    Slide,
}

/// One unknown of a step.
struct Column {
    theta: f64,
    weight: f64,
    /// Whether it only serves to move the atom before it.
    is_nudge: bool,
}

/// A prior, with the objective's state there.
struct Iterate<'a> {
    objective: &'a MeanLogLikelihood<'a>,
    measure: Measure,
    state: Vec<Vec<f64>>,
}

impl<'a> Iterate<'a> {
    fn new(objective: &'a MeanLogLikelihood<'a>, measure: Measure) -> Result<Self> {
        let measure = measure.retain(|_, weight| weight > 0.0).normalised();
        Ok(Self { objective, state: objective.state(&measure, None)?, measure })
    }

    /// Whether another prior is no worse, and leaves no row far less likely. The mean could hide that for one row, and
    /// Newton steps only double a lost row's likelihood.
    fn admits(&self, next: &Self) -> bool {
        let (gain, worst) = self.objective.gain((&self.measure, &self.state), (&next.measure, &next.state));
        gain >= -self.objective.noise() && worst > -2.0
    }

    /// The columns of a step: the atoms, the added places, and a nudge above each atom that is to slide. An added place
    /// that such an atom can reach is left to it.
    fn columns(&self, added: &[f64], slides: bool) -> Vec<Column> {
        let Self { objective, measure: Measure { atoms, weights }, .. } = self;
        let mut columns: Vec<Column> = Vec::new();
        let mut reached = vec![false; added.len()];
        for (k, (&theta, &weight)) in atoms.iter().zip(weights).enumerate() {
            columns.push(Column { theta, weight, is_nudge: false });
            let resolution = objective.resolution(theta);
            let (nudge, reach) = (NUDGE * resolution, REACH * resolution);
            let room = Interval::new(objective.span().low, *atoms.get(k + 1).unwrap_or(&objective.span().high));
            if slides && room.low < theta - nudge && theta < theta + nudge && theta + nudge < room.high {
                columns.push(Column { theta: theta + nudge, weight: 0.0, is_nudge: true });
                let [first, end] = [-reach, reach].map(|side| added.partition_point(|place| *place < theta + side));
                reached[first..end].fill(true);
            }
        }
        let left = added.iter().zip(reached).filter(|(_, reached)| !reached);
        columns.extend(left.map(|(&theta, _)| Column { theta, weight: 0.0, is_nudge: false }));
        columns.sort_on(|item| item.theta);
        columns.dedup_by(|column, kept| column.theta == kept.theta);
        columns
    }

    /// The prior after one step, with these sorted places added to its support, unless no step gains.
    ///
    /// To move an atom of weight w by δ is to pass m = wδ/ε of it to a nudge ε away, with m of either sign. The
    /// gradient in m is εg′, and the second derivative has the further term ε²g″/w.
    fn stepped(&self, added: &[f64], level: f64, gap: f64, moves: Moves) -> Result<Option<Self>> {
        let Self { objective, state, .. } = self;
        let columns = self.columns(added, moves == Moves::Slide);
        let (count, atoms): (_, Vec<f64>) = (columns.len(), columns.iter().map(|column| column.theta).collect());
        let (mut gradients, mut hessian) = objective.in_weights(state, &atoms);
        gradients.iter_mut().for_each(|gradient| *gradient -= level);
        let nudges: Vec<usize> = (0..count).filter(|&k| columns[k].is_nudge).collect();
        let mirrored: Vec<f64> = nudges.iter().map(|&k| 2.0 * atoms[k - 1] - atoms[k]).collect();
        for (&k, below) in nudges.iter().zip(objective.gradients(state, &mirrored)?) {
            (0..count).for_each(|j| hessian[k * count + j] -= hessian[(k - 1) * count + j]);
            (0..count).for_each(|j| hessian[j * count + k] -= hessian[j * count + k - 1]);
            let [below, here, above] = [below - level, gradients[k - 1], gradients[k]];
            gradients[k] = 0.5 * (above - below);
            // Where g is too flat or bends upwards, this holds the step within a resolution.
            let bend = (2.0 * here - above - below).abs().max(gradients[k].abs() * NUDGE);
            hessian[k * count + k] += bend / columns[k - 1].weight;
        }
        let weights: Vec<f64> = columns.iter().map(|column| column.weight).collect();
        let signed: Vec<bool> = columns.iter().map(|column| column.is_nudge).collect();
        let target = newton_weights(&weights, &signed, &gradients, &hessian, gap.min(1.0));
        for length in [1.0, 0.8, 0.4, 0.1, 0.02, 0.002].into_iter().take(if moves == Moves::Slide { 3 } else { 6 }) {
            let mut moved = Measure {
                atoms: atoms.clone(),
                weights: each!(&weights, &target, |from, to| (1.0 - length) * from + length * to),
            };
            for &k in &nudges {
                let share = std::mem::take(&mut moved.weights[k]) / moved.weights[k - 1].max(f64::MIN_POSITIVE);
                moved.atoms[k - 1] = objective
                    .span()
                    .clip(atoms[k - 1] + share.clamp(-REACH / NUDGE, REACH / NUDGE) * (atoms[k] - atoms[k - 1]));
            }
            let moved = moved.retain(|_, weight| weight > 0.0);
            let mut last = 0;
            for reach in if moves != Moves::Never { &[MERGE, 0.1 * MERGE, 0.0][..] } else { &[0.0] } {
                let merged = merged(&moved, |theta| reach * objective.resolution(theta));
                if std::mem::replace(&mut last, merged.atoms.len()) == merged.atoms.len() {
                    continue;
                }
                let next = Self::new(objective, merged)?;
                if self.admits(&next) {
                    return Ok(Some(next));
                }
            }
        }
        Ok(None)
    }
}

/// The measure in which atoms that are within reach of each other have become one, at their mean.
pub(super) fn merged(measure: &Measure, reach: impl Fn(f64) -> f64) -> Measure {
    let mut atoms: Vec<(f64, f64)> = measure.atoms.iter().copied().zip(measure.weights.iter().copied()).collect();
    atoms.sort_on(|item| item.0);
    atoms.dedup_by(|(theta, weight), (kept, total)| {
        let near = *theta - *kept <= reach(*kept);
        if near {
            *total += *weight;
            *kept += (*theta - *kept) * (*weight / *total);
        }
        near
    });
    let (atoms, weights) = atoms.into_iter().unzip();
    Measure { atoms, weights }
}

/// The best prior that is found from a start, and its gap.
pub(super) fn solve(
    objective: &MeanLogLikelihood,
    corners: &Corners,
    start: Measure,
    tolerance: f64,
) -> Result<(Measure, f64)> {
    let mut at = Iterate::new(objective, start)?;
    let (mut best, mut record, mut patience) = ((at.measure.clone(), f64::INFINITY), f64::INFINITY, PATIENCE);
    for _ in 0..MOST_ROUNDS {
        let level = dot(&objective.gradients(&at.state, &at.measure.atoms)?, &at.measure.weights);
        let accuracy = (0.04 * tolerance).max(PEAK_SHARE * best.1.min(1.0) * f64::from(corners.is_empty()));
        let (peaks, top) = corners.peaks(&at, level + tolerance, accuracy)?;
        let gap = (top - level).max(0.0);
        if gap < best.1 {
            best = (at.measure.clone(), gap);
        }
        (record, patience) = if gap < 0.5 * record { (gap, PATIENCE) } else { (record, patience - 1) };
        if gap <= tolerance.max(objective.noise()) || patience == 0 {
            break;
        }
        let higher = peaks.into_iter().filter(|peak| peak.1 > level + 0.1 * tolerance).map(|peak| peak.0);
        let higher = sorted(higher.collect());
        let ways = match corners.is_empty() {
            true if gap < SLIDING_GAP && patience == PATIENCE => &[Moves::Slide, Moves::Merge][..],
            true => &[Moves::Merge],
            false => &[Moves::Never],
        };
        let next = ways.iter().find_map(|moves| at.stepped(&higher, level, gap, *moves).transpose());
        let Some(next) = next.transpose()? else { break };
        at = next;
    }
    Ok(best)
}

/// The prior with atoms that all but coincide made one, as where one has come to rest beside an end of the span, if it
/// can then still reach the tolerance.
pub(super) fn without_twins(objective: &MeanLogLikelihood, measure: Measure, tolerance: f64) -> Result<Measure> {
    let fewer = merged(&measure, |theta| 0.1 * MERGE * objective.resolution(theta));
    if fewer.atoms.len() == measure.atoms.len() {
        return Ok(measure);
    }
    let (fewer, gap) = solve(objective, &Corners::default(), fewer, tolerance)?;
    Ok(if gap <= tolerance && fewer.atoms.len() < measure.atoms.len() { fewer } else { measure })
}
