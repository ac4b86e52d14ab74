//! Rules that are constant on stretches of the observation, and may randomise there.

mod game;
mod interior;
mod sampled;
mod window;

pub use game::{Game, Play};
pub use sampled::Sampled;
pub use window::Window;

use super::{Estimator, Form};
use crate::numeric::{largest, smallest, sorted};
use crate::words::short;
use crate::{Model, Result};

/// Actions, each with the probability of taking it.
pub type Lottery = Vec<(f64, f64)>;

/// A lottery for each cell of the pooled observation. A cell holds the cut above it, and not the one below.
///
/// The cuts between counts lie halfway between them.
#[derive(Debug, Clone, PartialEq)]
pub struct Steps {
    /// The cuts, in rising order.
    pub cuts: Vec<f64>,
    /// The lotteries, of which there is one more.
    pub lotteries: Vec<Lottery>,
    /// Whether the actions rise with the observation, if they are monotone in it.
    pub rises: Option<bool>,
}

impl Steps {
    /// How far a lottery's probabilities may sum from 1, for those that were written with few digits.
    const SLACK: f64 = 1e-9;

    /// The rule with these cuts and lotteries, if they make one.
    pub fn checked(cuts: Vec<f64>, lotteries: Vec<Lottery>) -> Result<Self> {
        require!(
            cuts.is_sorted() && cuts.iter().all(|cut| cut.is_finite()) && lotteries.len() == cuts.len() + 1,
            "a rule's cuts must rise, with a choice below each and one above the last"
        );
        let is_sound = |lottery: &Lottery| {
            let total: f64 = lottery.iter().map(|entry| entry.1).sum();
            (total - 1.0).abs() < Self::SLACK && lottery.iter().all(|(action, p)| action.is_finite() && *p >= 0.0)
        };
        require!(lotteries.iter().all(is_sound), "each of a rule's choices needs probabilities that sum to 1");
        Ok(Self::new(cuts, lotteries))
    }

    /// The rule, less its empty cells, its impossible actions and the cuts that change nothing.
    pub fn new(cuts: Vec<f64>, lotteries: Vec<Lottery>) -> Self {
        let mut steps = Self { cuts: Vec::new(), lotteries: Vec::new(), rises: None };
        let mut low = f64::NEG_INFINITY;
        for (high, mut lottery) in cuts.into_iter().chain([f64::INFINITY]).zip(lotteries) {
            lottery.retain(|entry| entry.1 > 0.0);
            if high > low && steps.lotteries.last() != Some(&lottery) {
                steps.cuts.extend((!steps.lotteries.is_empty()).then_some(low));
                steps.lotteries.push(lottery);
            }
            low = low.max(high);
        }
        let precedes = |a: &Lottery, b: &Lottery| {
            largest(a.iter().map(|entry| entry.0)) <= smallest(b.iter().map(|entry| entry.0))
        };
        let is_ordered = |&rises: &bool| {
            steps.lotteries.array_windows().all(|[a, b]| if rises { precedes(a, b) } else { precedes(b, a) })
        };
        steps.rises = [true, false].into_iter().find(is_ordered);
        steps
    }

    /// The rule that takes these actions in turn. A count x covers x − ½ to x + ½, so a cut inside that randomises.
    pub(crate) fn in_turn(model: &Model, cuts: Vec<f64>, actions: &[f64]) -> Self {
        let space = model.outcomes().interval();
        let spread = if model.outcomes().are_counts() { 0.5 } else { 0.0 };
        let unless_beyond = |cut: f64| match cut {
            _ if cut <= space.low - spread => f64::NEG_INFINITY,
            _ if cut >= space.high + spread => f64::INFINITY,
            _ => cut,
        };
        let sure = actions.iter().map(|&action| vec![(action, 1.0)]).collect();
        let steps = Self::new(cuts.into_iter().map(unless_beyond).collect(), sure);
        if spread == 0.0 {
            return steps;
        }
        let around = |cut: &f64| [(cut - 0.5).floor() + 0.5, (cut + 0.5).ceil() - 0.5];
        let edges = sorted(steps.cuts.iter().flat_map(around).collect());
        let last = edges.last().map_or(space.low, |edge| edge + 0.5);
        let counts = edges.iter().map(|edge| edge - 0.5).chain([last]);
        let lotteries = counts.map(|count| steps.across(count - 0.5, count + 0.5)).collect();
        Self::new(edges.into_iter().map(unless_beyond).collect(), lotteries)
    }

    /// The lottery of an observation that is spread evenly over a stretch of length 1.
    fn across(&self, low: f64, high: f64) -> Lottery {
        let mut lottery = Lottery::new();
        for cell in self.cuts.partition_point(|&cut| cut <= low)..=self.cell(high) {
            let (from, to) = self.ends(cell);
            let share = to.min(high) - from.max(low);
            for &(action, p) in &self.lotteries[cell] {
                match lottery.iter_mut().find(|entry| entry.0 == action) {
                    Some(entry) => entry.1 += share * p,
                    None => lottery.push((action, share * p)),
                }
            }
        }
        lottery
    }

    fn cell(&self, y: f64) -> usize {
        self.cuts.partition_point(|&cut| cut < y)
    }

    /// The cuts below and above a cell.
    pub fn ends(&self, cell: usize) -> (f64, f64) {
        ends_of(&self.cuts, cell)
    }

    /// The lottery for a pooled observation.
    pub fn at(&self, y: f64) -> &Lottery {
        &self.lotteries[self.cell(y)]
    }

    /// The action for each pooled observation. One that is left to chance has none.
    pub(super) fn sure_actions(&self, model: &Model, pooled: &[f64]) -> Result<Vec<f64>> {
        let action = |&y: &f64| match self.at(y)[..] {
            [(action, _)] => Ok(action),
            _ => refuse!(
                "at x = {} the rule chooses its estimate by chance, so it has a lottery and no one estimate",
                short(y / model.pooling_factor())
            ),
        };
        pooled.iter().map(action).collect()
    }

    /// Whether any action is left to chance.
    pub fn randomises(&self) -> bool {
        self.lotteries.iter().any(|lottery| lottery.len() > 1)
    }

    /// Every action that may be taken, in rising order.
    pub fn actions(&self) -> Vec<f64> {
        sorted(self.lotteries.iter().flatten().map(|entry| entry.0).collect())
    }

    /// Actions with their probabilities at θ. One may be listed often, and tails below `floor` are not told apart.
    pub fn chances(&self, observation: &Sampled, floor: f64) -> (Vec<f64>, Vec<f64>) {
        let (first, cells) = observation.cells(&self.cuts, floor);
        let lotteries = self.lotteries[first..].iter().zip(cells);
        lotteries.flat_map(|(lottery, cell)| lottery.iter().map(move |&(action, p)| (action, p * cell))).unzip()
    }
}

/// The cuts below and above a cell, which are infinite at the ends.
pub(crate) fn ends_of(cuts: &[f64], cell: usize) -> (f64, f64) {
    let below = cell.checked_sub(1).map_or(f64::NEG_INFINITY, |before| cuts[before]);
    (below, cuts.get(cell).copied().unwrap_or(f64::INFINITY))
}

impl super::Problem {
    /// The loss as a window around the target, if it is one.
    pub fn window(&self) -> Option<Window> {
        Window::of(&self.cost)
    }
}

impl Estimator {
    /// Whether the estimate is left to chance at some observation, so that only [`Self::lotteries`] can give it.
    pub fn randomises(&self) -> bool {
        matches!(&self.form, Form::Steps(steps) if steps.randomises())
    }

    /// For each pooled observation, the estimates that the rule may give, each with its probability.
    pub fn lotteries(&self, pooled: &[f64]) -> Result<Vec<Lottery>> {
        Ok(match &self.form {
            Form::Steps(steps) => pooled.iter().map(|&y| steps.at(y).clone()).collect(),
            _ => self.actions(pooled)?.into_iter().map(|estimate| vec![(estimate, 1.0)]).collect(),
        })
    }
}
