//! The posterior of one group's level in one stratum, on evenly spaced nodes.
//!
//! The trapezoid rule converges faster than any power of the step on such a smooth bump, and follows a skewed tail for
//! as far as it matters.

use super::link::Lanes;
use super::prior::{FARTHEST, Mean, Stratum};
use super::rows::{Row, Terms};
use crate::learn::ConjugateForm;
use crate::numeric::special::{LN_ROOT_TWO_PI, normalise_logs};
use crate::numeric::vector::{LANES, exp};

/// How finely a level is followed.
#[derive(Clone, Copy)]
pub(super) struct Resolution {
    /// The shortest and the longest step, in sds of the level. It is the longest unless the units' laws are narrow.
    steps: [f64; 2],
    /// The nodes go on until the density has fallen by e to the minus this.
    drop: f64,
}

impl Resolution {
    /// For a group's likelihood and its score, to about 1e-4. One vector of nodes commonly does.
    pub(crate) const LIKELIHOOD: Self = Self { steps: [1.1, 1.1], drop: 6.0 };
    /// For its units' posteriors.
    pub(crate) const POSTERIORS: Self = Self { steps: [0.25, 0.8], drop: 11.0 };
}

/// Laws that lie this many of their sds apart still make a mixture without lumps, to 1e-5.
pub(super) const SMOOTH: f64 = 1.4;
/// The longest step on a log or logit scale, where a likelihood bends within that distance however wide the bump.
const LONGEST_STEP: f64 = 0.75;
/// The most moves towards the mode, and the most nodes.
const MOST_MOVES: usize = 60;
const MOST_NODES: usize = 400;

/// One value of the level.
#[derive(Debug, Clone, Copy)]
pub(super) struct Node {
    /// The level less the stratum's centre.
    pub deviation: f64,
    pub centre: Mean,
    /// Its probability, given the stratum.
    pub weight: f64,
    /// The rows' likelihood there.
    pub terms: Terms<f64>,
}

pub(super) struct Lattice {
    pub nodes: Vec<Node>,
    pub step: f64,
    /// The log of the group's marginal likelihood.
    pub log_evidence: f64,
}

/// A group's rows in one stratum.
pub(super) struct Level<'a> {
    pub form: ConjugateForm,
    pub rows: &'a [Row],
    pub stratum: Stratum,
    pub resolution: Resolution,
}

impl Level<'_> {
    /// The nodes at these deviations, each with its log-density for a weight.
    fn at(&self, deviations: Lanes) -> [Node; LANES] {
        let Stratum { centre, between, within, .. } = self.stratum;
        let levels = deviations.map(|deviation| centre + deviation);
        let centres = match self.form {
            ConjugateForm::Normal => levels,
            _ => vectorised!(block!(LANES, |i| exp(levels[i].clamp(-FARTHEST, FARTHEST)))),
        };
        let mut sums = Terms::default();
        vectorised!(for row in self.rows {
            sums.add(&row.terms(&centres, within * within));
        });
        std::array::from_fn(|i| Node {
            deviation: deviations[i],
            centre: Mean(centres[i]),
            weight: sums.value[i] - 0.5 * (deviations[i] / between).powi(2),
            terms: sums.lane(i),
        })
    }

    /// The mode and the sd, if each row's position were normal.
    fn guess(&self) -> (f64, f64) {
        let Stratum { centre, between, within, .. } = self.stratum;
        let (mut pull, mut precision) = (0.0, between.powi(-2));
        for row in self.rows {
            let (position, noise) = row.position(centre);
            let weight = 1.0 / (within * within + noise);
            pull += weight * (position - centre);
            precision += weight;
        }
        (pull / precision, precision.sqrt().recip())
    }

    /// A unit's law moves by up to its own sd when the level moves by √v, so a narrow stratum takes a finer step.
    fn step(&self, sd: f64) -> f64 {
        let [least, most] = self.resolution.steps;
        let share = (SMOOTH / (1.0 + (sd / self.stratum.within).powi(2)).sqrt()).clamp(least, most);
        if self.form == ConjugateForm::Normal { share * sd } else { (share * sd).min(LONGEST_STEP) }
    }

    /// Nodes about the mode, and their step. Each move is Newton's, from the highest node of the last.
    fn central(&self) -> ([Node; LANES], f64) {
        let prior_precision = self.stratum.between.powi(-2);
        let (mut mode, sd) = self.guess();
        let mut step = self.step(sd);
        let mut reach = 16.0 * step;
        for moves in 1.. {
            let nodes = self.at(block!(LANES, |i| mode + (i as f64 - 3.5) * step));
            let best = nodes.iter().fold(&nodes[0], |best, node| if node.weight > best.weight { node } else { best });
            let precision = (-best.terms.level_level).max(0.0) + prior_precision;
            let newton = (best.terms.level - best.deviation * prior_precision) / precision;
            let inside = (best.deviation - mode).abs() < 3.0 * step;
            // A row with heavy tails may flatten the top of the bump, so the step grows only by stages.
            let wanted = self.step(precision.sqrt().recip()).min(2.5 * step);
            if inside && (0.5 * wanted..=1.15 * wanted).contains(&step) || moves == MOST_MOVES {
                return (nodes, step);
            }
            let most =
                if inside { step } else { reach.max(if self.form == ConjugateForm::Normal { 0.0 } else { 1.0 }) };
            mode = best.deviation + newton.max(-most).min(most);
            step = wanted;
            reach *= 2.0;
        }
        unreachable!("the last move returns")
    }

    pub fn lattice(&self) -> Lattice {
        let (central, step) = self.central();
        let mut nodes = Vec::with_capacity(3 * LANES);
        nodes.extend(central);
        let mut ends = [central[0], central[LANES - 1]];
        loop {
            let floor = crate::numeric::largest(nodes.iter().map(|node| node.weight)) - self.resolution.drop;
            let below = match ends.map(|end| end.weight > floor && nodes.len() < MOST_NODES) {
                [false, false] => break,
                [true, true] => LANES / 2,
                [true, false] => LANES,
                [false, true] => 0,
            };
            let place = |i: usize| match i.checked_sub(below) {
                None => ends[0].deviation - (below - i) as f64 * step,
                Some(above) => ends[1].deviation + (above + 1) as f64 * step,
            };
            let more = self.at(std::array::from_fn(place));
            ends = [if below > 0 { more[0] } else { ends[0] }, if below < LANES { more[LANES - 1] } else { ends[1] }];
            nodes.extend(more);
        }
        let mut weights: Vec<f64> = nodes.iter().map(|node| node.weight).collect();
        let log_evidence = normalise_logs(&mut weights) + (step / self.stratum.between).ln() - LN_ROOT_TWO_PI;
        nodes.iter_mut().zip(weights).for_each(|(node, weight)| node.weight = weight);
        Lattice { nodes, step, log_evidence }
    }
}

impl Lattice {
    /// A posterior mean.
    pub fn mean(&self, f: impl Fn(&Node) -> f64) -> f64 {
        self.nodes.iter().map(|node| node.weight * f(node)).sum()
    }

    /// The posterior means of one row's terms.
    pub(crate) fn mean_terms(&self, row: &Row, variance: f64) -> Terms<f64> {
        let mut mean = Terms::<f64>::default();
        for nodes in self.nodes.chunks(LANES) {
            let terms = row.terms(&block!(LANES, |i| nodes[i.min(nodes.len() - 1)].centre.0), variance);
            for (i, node) in nodes.iter().enumerate() {
                mean.level += node.weight * terms.level[i];
                mean.level_level += node.weight * terms.level_level[i];
                mean.level_within += node.weight * terms.level_within[i];
            }
        }
        mean
    }

    /// The rows' pull on the level, and their information about it.
    pub(crate) fn pull_and_information(&self, between: f64) -> (f64, f64) {
        let information = self.mean(|node| -node.terms.level_level).max(0.0);
        // The two forms are equal, and each keeps its digits where the other is a small difference.
        let pull = match information * between * between < 1.0 {
            true => self.mean(|node| node.terms.level),
            false => self.mean(|node| node.deviation) / (between * between),
        };
        (pull, information)
    }
}
