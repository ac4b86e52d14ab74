//! From a game's lotteries to a rule that changes its action at a few cuts.
//!
//! Where two actions share some cells, giving the lower observations to one and the higher to the other does no worse
//! if each keeps its probability, under a monotone likelihood ratio. The probability is taken under the prior, weighted
//! by how much the two losses differ.

use super::{Choice, Steps};
use crate::Interval;
use crate::numeric::largest;
use crate::numeric::search::root_between;
use crate::numeric::vector::dot;
use crate::rule::{Play, Sampled, ends_of};
use std::ops::Range;

/// A solved game.
pub(super) struct Solved<'a> {
    pub choice: &'a Choice,
    pub thetas: &'a [f64],
    pub losses: &'a [Vec<f64>],
    pub cuts: &'a [f64],
    pub play: &'a Play,
}

impl Solved<'_> {
    /// The rule that takes the Bayes actions in their turn, with each cut placed to keep the lotteries' probabilities.
    pub(crate) fn tidied(&self) -> Steps {
        let leaders = &self.play.leaders;
        let mut runs: Vec<Range<usize>> = Vec::new();
        for run in leaders.chunk_by(|a, b| a == b) {
            let start = runs.last().map_or(0, |last| last.end);
            runs.push(start..start + run.len());
        }
        // A run is shared between the cuts on its two sides at the cell where its action is surest.
        let surest = |run: &Range<usize>| {
            run.clone().max_by(|&a, &b| self.share(a, leaders[a]).total_cmp(&self.share(b, leaders[b]))).unwrap_or(0)
        };
        let cut = |[below, above]: &[Range<usize>; 2]| {
            let first = if below.start == 0 { 0 } else { surest(below) };
            let end = if above.end == leaders.len() { above.end } else { surest(above) + 1 };
            self.cut(first..end, [leaders[below.start], leaders[above.start]]).unwrap_or(self.cuts[below.end - 1])
        };
        let actions: Vec<f64> = runs.iter().map(|run| leaders[run.start]).collect();
        Steps::in_turn(&self.choice.model, runs.array_windows().map(cut).collect(), &actions)
    }

    fn share(&self, cell: usize, action: f64) -> f64 {
        self.play.lotteries[cell].iter().find(|entry| entry.0 == action).map_or(0.0, |entry| entry.1)
    }

    /// The cut in some cells at which what the lower action gains from the upper equals what it gives up.
    fn cut(&self, cells: Range<usize>, [lower, upper]: [f64; 2]) -> Option<f64> {
        let differences =
            each!(&self.losses[lower as usize], &self.losses[upper as usize], |a, b| (a - b).abs().min(1e250));
        let stakes = each!(&self.play.weights, &differences, |weight, difference| weight * difference);
        let mass = |cell: usize, action: f64| {
            let (first, p) = &self.play.probabilities[cell];
            self.share(cell, action) * dot(&stakes[*first..], p)
        };
        let mut gained = 0.0;
        for cell in cells.clone() {
            let given_up: f64 = (cell + 1..cells.end).map(|later| mass(later, lower)).sum();
            let [kept, taken] = [lower, upper].map(|action| mass(cell, action));
            if gained + taken >= given_up && kept + taken > 0.0 {
                return Some(self.quantile(cell, &stakes, (given_up + kept - gained) / (kept + taken)));
            }
            gained += taken;
        }
        None
    }

    /// The observation that has this share of a cell's probability below it, under these weights on θ.
    fn quantile(&self, cell: usize, stakes: &[f64], share: f64) -> f64 {
        /// A share this near 0 or 1 is what is left of the interior-point method's barrier.
        const SLIGHT: f64 = 1e-10;
        let model = &self.choice.model;
        let (low, high) = ends_of(self.cuts, cell);
        if share < SLIGHT {
            return low;
        } else if share > 1.0 - SLIGHT {
            return high;
        }
        let (first, p) = &self.play.probabilities[cell];
        let masses = each!(&stakes[*first..first + p.len()], p, |stake, p| stake * p);
        let (total, top) = (masses.iter().sum::<f64>(), largest(masses.iter().copied()));
        let places = (*first..).zip(&masses).filter(|(_, mass)| **mass > 1e-14 * top).map(|(k, _)| k);
        let laws: Vec<_> = places.map(|k| (k, Sampled::new(model, self.thetas[k]))).collect();
        let starts: Vec<_> = laws.iter().map(|(_, law)| law.tails(low)).collect();
        let excess = |y: f64| {
            let below = laws.iter().zip(&starts).map(|((k, law), start)| stakes[*k] * start.up_to(law.tails(y)));
            below.sum::<f64>() / total - share
        };
        let mut span = Interval::new(low, high);
        if !span.is_bounded() {
            let thetas = Interval::new(self.thetas[0], self.thetas[self.thetas.len() - 1]);
            let likely = model.likely_over(thetas, 700.0);
            let spread = if model.outcomes().are_counts() { 0.5 } else { 0.0 };
            span = span.intersect(Interval::new(likely.low - spread, likely.high + spread));
        }
        root_between(excess, (span.low, -share), (span.high, 1.0 - share), 1e-13 * span.width().min(1.0))
    }
}
