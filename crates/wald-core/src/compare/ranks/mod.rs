//! Each unit's rank among all, with its doubt. Given a unit's θ, its rank is 1 plus the count of others that are better.

mod count;
mod exact;
mod long;
mod profile;
mod standings;

use super::Best;
use super::cells::{Accuracy, Line, Values};
use super::sweep::Slice;
use crate::numeric::chebyshev::ORDER;
use crate::posterior::Dependence;
use crate::{Distribution, Monitor, Posteriors, Result};

/// The most units whose ranks are exact, if they are independent and if they are in groups.
const MOST_EXACT: [usize; 2] = [600, 200];
/// A node with less probability than this is left out.
const NEGLIGIBLE: f64 = 1e-5;

/// How many units count as the best.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Top {
    /// This many.
    Count(usize),
    /// This share of them, to the nearest unit and at least one.
    Share(f64),
}

/// What is asked about the ranks.
#[derive(Clone, Copy)]
pub struct Ranking<'a> {
    /// Which θ has rank 1.
    pub best: Best,
    /// The level of the ranks' equal-tailed intervals, if ranks are wanted.
    pub level: Option<f64>,
    /// The best units, if the chance of being among them is wanted.
    pub top: Option<Top>,
    /// Stops the work.
    pub monitor: &'a Monitor,
}

/// A column for each result, with NaN for a missing unit or for what was not asked. Ties are broken at random.
#[derive(Debug, Clone)]
pub struct Ranks {
    /// The posterior mean of the rank, and its interval's lower and upper ends.
    pub rank: [Vec<f64>; 3],
    /// The chance of being among the best.
    pub p_top: Vec<f64>,
    /// The number of units that are ranked.
    pub units: usize,
    /// The number that count as the best, if that was asked.
    pub top: Option<usize>,
    /// Whether the count of better units had its exact distribution, and not one with its first three cumulants.
    pub exact: bool,
}

impl Ranks {
    fn empty(length: usize, units: usize, ranking: &Ranking, exact: bool) -> Self {
        let top = ranking.top.map(|top| match top {
            Top::Count(count) => count.min(units),
            Top::Share(share) => ((share * units as f64).round() as usize).max(1).min(units),
        });
        let column = vec![f64::NAN; length];
        Self { rank: [column.clone(), column.clone(), column.clone()], p_top: column, units, top, exact }
    }

    fn set(&mut self, unit: usize, [mean, lower, upper, p_top]: [f64; 4]) {
        [self.rank[0][unit], self.rank[1][unit], self.rank[2][unit]] =
            [mean.clamp(1.0, self.units as f64), lower, upper];
        self.p_top[unit] = p_top;
    }
}

/// Ranks the units: exactly if they are a few hundred, and otherwise in time that grows as n log n.
pub fn rank(posteriors: &dyn Posteriors, ranking: &Ranking) -> Result<Ranks> {
    let dependence = posteriors.dependence();
    let most = MOST_EXACT[usize::from(dependence.is_some())];
    let present = |unit: usize| Some((unit, posteriors.of(unit).map_err(|error| error.at_row(unit)).transpose()?));
    let first = (0..posteriors.units()).filter_map(present).take(most + 1).map(|(unit, theta)| Ok((unit, theta?)));
    let (units, thetas): (Vec<usize>, Vec<Distribution>) = first.collect::<Result<_>>()?;
    let exact = units.len() <= most;
    let accuracy = if exact && dependence.is_none() { Accuracy::EXACT } else { Accuracy::CLOSE };
    let line = Line::new(thetas.iter(), ranking.best, accuracy);
    if !exact {
        return long::rank(posteriors, &line, ranking);
    }
    let mut ranks = Ranks::empty(posteriors.units(), units.len(), ranking, true);
    let mut field = Field::default();
    match dependence {
        Some(dependence) => (0..dependence.groups()).for_each(|group| field.add(dependence, group)),
        None => field = Field { groups: vec![Group { units, weights: vec![1.0], first: 0 }], thetas },
    }
    exact::rank(&field, &line, ranking, &mut ranks)?;
    Ok(ranks)
}

/// Groups of units, with each unit's posterior given each of its group's nodes. Independent units make one group, which
/// has one node.
#[derive(Default)]
struct Field {
    groups: Vec<Group>,
    /// By group, then by node, then by unit.
    thetas: Vec<Distribution>,
}

struct Group {
    units: Vec<usize>,
    weights: Vec<f64>,
    /// Where its distributions start.
    first: usize,
}

impl Field {
    fn add(&mut self, dependence: &dyn Dependence, group: usize) {
        let units: Vec<usize> = dependence.members(group).iter().map(|unit| *unit as usize).collect();
        if units.is_empty() {
            return;
        }
        let (nodes, first) = (dependence.nodes(group), self.thetas.len());
        let kept = nodes.weights().iter().enumerate().filter(|(_, weight)| **weight > NEGLIGIBLE);
        let total: f64 = kept.clone().map(|(_, weight)| weight).sum();
        for (node, _) in kept.clone() {
            self.thetas.extend(units.iter().map(|unit| nodes.given(node, *unit)));
        }
        self.groups.push(Group { units, weights: kept.map(|(_, weight)| weight / total).collect(), first });
    }
}

/// The mean, the variance and the third cumulant of a count, at each of a cell's nodes.
type Cumulants = [Values; 3];

/// Those of one unit's count of 0 or 1.
#[inline(always)]
fn bernoulli(p: &Values) -> Cumulants {
    let variance = block!(ORDER, |k| p[k] * (1.0 - p[k]));
    [*p, variance, block!(ORDER, |k| variance[k] * (1.0 - 2.0 * p[k]))]
}

fn add_scaled(sums: &mut Cumulants, weight: f64, more: &Cumulants) {
    vectorised!(crate::numeric::vector::add_scaled(sums.as_flattened_mut(), weight, more.as_flattened()));
}

impl Group {
    /// The places of the units' distributions given a node.
    fn at(&self, node: usize) -> std::ops::Range<usize> {
        self.first + node * self.units.len()..self.first + (node + 1) * self.units.len()
    }

    /// Of the number of its units that are better than each place, given each node.
    fn cumulants(&self, slice: &Slice) -> Vec<Cumulants> {
        let given = |node: usize| {
            let (active, idle) = slice.among(self.at(node));
            let add = |[a, b, c]: [f64; 3], p: f64| [a + p, b + p * (1.0 - p), c + p * (1.0 - p) * (1.0 - 2.0 * p)];
            let mut sums = idle.fold([0.0; 3], add).map(|sum| [sum; ORDER]);
            active.iter().for_each(|unit| add_scaled(&mut sums, 1.0, &bernoulli(&unit.above)));
            sums
        };
        (0..self.weights.len()).map(given).collect()
    }
}

/// Whether a count moves by so many of its sds across a cell that the cell's nodes cannot follow its distribution.
fn moves_too_far([mean, variance, _]: &Cumulants) -> bool {
    const MOST_SDS: f64 = 8.0;
    (1..ORDER).map(|k| (mean[k] - mean[k - 1]).abs() / (variance[k].max(0.0) + 0.5).sqrt()).sum::<f64>() > MOST_SDS
}
