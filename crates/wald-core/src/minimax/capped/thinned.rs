//! Capped rules for counts of very many sizes, from those of a few.
//!
//! A count X of size n holds a count X₀ of any smaller size n₀ = an, whose law given X is free of θ. If the capped rule
//! at n₀ is X₀/n₀ + s(X₀), take δ(X) = X/n + a E[s(X₀) | X]. By Jensen's inequality, δ's risk less the raw estimate's
//! is at most a² times the same at n₀, at every θ. So δ meets the cap, and saves at least a² times as much.
//!
//! Where the prior is wide against a standard error, the saving itself falls as 1/n², and little is lost even at a = ½.

use super::table::Trade;
use super::{Cap, Capped};
use crate::numeric::chart::Point;
use crate::numeric::threads::Share;
use crate::numeric::vector::exp;
use crate::numeric::{largest, sorted};
use crate::risk::mean;
use crate::rule::{Memo, Problem, Problems};
use crate::{Model, Result, RiskCurve};
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The sizes that may be solved, in each doubling.
const STEPS: i32 = 64;
/// A size serves larger ones while the largest loses at most this share of the raw estimate's Bayes risk.
const MOST_LOST: f64 = 0.01;
/// A solve costs in proportion to its multipliers, so each this many of them keep the sizes another step apart.
const MULTIPLIERS_TO_A_STEP: usize = 40;

/// Whether the raw estimate is the mean of counts that add, under a weighted squared error.
pub(super) fn suits(problem: &Problem) -> bool {
    problem.model.outcomes().are_counts() && problem.raw_is_unbiased()
}

/// A size that was solved.
struct Base {
    capped: Arc<Capped>,
    /// It tabulates the rule.
    curve: RiskCurve,
}

/// The rule for a size from that of a smaller one.
pub(super) struct Thinned<'a> {
    base: &'a Base,
    /// The next larger size that was solved.
    next: Option<&'a Capped>,
    model: Model,
}

impl Thinned<'_> {
    /// a.
    fn share(&self) -> f64 {
        self.base.capped.rule.problem.model.size() / self.model.size()
    }

    pub fn trade(&self, rows: f64) -> Trade {
        let base = &*self.base.capped;
        let mut own = Trade::of(base, rows * self.share().powi(2));
        // What the uncapped rule saves is interpolated as a power of the size.
        if let Some(next) = self.next.filter(|next| next.savings[1] > 0.0 && base.savings[1] > 0.0) {
            let way = self.share().ln() / (base.rule.problem.model.size() / next.rule.problem.model.size()).ln();
            own.savings[1] = rows * base.savings[1] * (next.savings[1] / base.savings[1]).powf(way);
        }
        Trade { worst: own.worst.max(1.0 + self.share() * (own.worst - 1.0)), ..own }
    }

    pub fn actions(&self, counts: &[f64]) -> Result<Vec<f64>> {
        let Problem { model: part, cost, .. } = &self.base.capped.rule.problem;
        if part.size() == self.model.size() {
            return self.base.curve.actions(counts);
        }
        let rest = Model::of_size(&part.family, self.model.size() - part.size(), 1.0)?;
        let action = |&x: &f64| {
            let (a, raw) = (self.share(), x / self.model.size());
            let sd = (a * (1.0 - a)).sqrt() * self.model.moments(raw).map_or(0.0, |moments| moments.1);
            // Two counts to an sd give the whole sum to 14 digits, by Poisson's summation formula.
            let (stride, reach) = ((0.5 * sd).floor().max(1.0), 8.0 * sd + 8.0);
            let first = (a * x - reach).floor().max(x - rest.outcomes().interval().high).max(0.0);
            let last = (a * x + reach).ceil().min(part.outcomes().interval().high).min(x);
            let y: Vec<f64> = (0..=((last - first) / stride) as u32).map(|i| first + stride * f64::from(i)).collect();
            let at = Point::new(raw);
            let logs = each!(&part.log_densities(&y, at), &rest.log_densities(&each!(&y, |y| x - y), at), |a, b| a + b);
            let top = largest(logs.iter().copied());
            let weights = each!(&logs, |log| exp(log - top));
            let size = part.size();
            let shifts = each!(&self.base.curve.actions(&y)?, &y, |d, y| d - y / size);
            Ok(cost.range.clip(raw + a * mean(&weights, &shifts) / weights.iter().sum::<f64>()))
        };
        counts.par_iter().with_min_len(256).map(action).collect()
    }
}

/// Groups of rows whose sizes lie between two steps.
struct Cell<'a> {
    steps: [i32; 2],
    groups: &'a [&'a [u32]],
}

impl Cell<'_> {
    /// Whether its sizes are as quickly solved themselves as the ends of its halves.
    fn is_sparse(&self) -> bool {
        self.groups.len() <= 2
    }
}

/// Whether the rule at one size serves well enough at all those up to another, so many steps on.
fn serves(low: &Capped, high: &Capped, steps: i32) -> bool {
    let share = low.rule.problem.model.size() / high.rule.problem.model.size();
    let lost = high.savings[0] - share * share * low.savings[0];
    let least_steps = (high.multipliers.atoms.len() / MULTIPLIERS_TO_A_STEP).clamp(1, STEPS as usize / 4);
    steps as usize <= least_steps || lost <= MOST_LOST * high.raw_risk
}

/// Passes each group, in rising order of size, to `apply` with its rule. Doublings are halved until their lower ends serve.
pub(super) fn each<R: Send>(
    cap: &Cap,
    memo: &Memo<Capped>,
    problems: &Problems,
    groups: &[&[u32]],
    apply: impl Fn(&[u32], Thinned) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let Problem { model, monitor, .. } = problems.of(groups[0])?;
    let size_at = |step: i32| match (f64::from(step) / f64::from(STEPS)).exp2() {
        size if model.family.size(size).is_ok() => size,
        size => size.floor(),
    };
    let doubling = |group: &[u32]| {
        let step = STEPS * problems.size(group).log2().round() as i32;
        if size_at(step) <= problems.size(group) { step } else { step - STEPS }
    };
    let doublings = groups.chunk_by(|a, b| doubling(a) == doubling(b));
    let mut cells: Vec<Cell> =
        doublings.map(|groups| Cell { steps: [0, STEPS].map(|more| doubling(groups[0]) + more), groups }).collect();
    // Positive numbers sort as their bits do.
    let mut solved = BTreeMap::<u64, Base>::new();
    while !cells.is_empty() {
        let needs = |cell: &Cell| match cell.is_sparse() {
            true => cell.groups.iter().map(|group| problems.size(group)).collect(),
            false => cell.steps.map(size_at).to_vec(),
        };
        let sizes = sorted(cells.iter().flat_map(needs).filter(|size| !solved.contains_key(&size.to_bits())).collect());
        let base = |size: &f64, capped: &Arc<Capped>| {
            Ok((size.to_bits(), Base { capped: capped.clone(), curve: capped.rule.risk() }))
        };
        solved.extend(memo.each(
            &monitor,
            &sizes,
            |&size| problems.sized(size, 1.0),
            |p, near| cap.solve(p, near),
            base,
        )?);
        for cell in std::mem::take(&mut cells) {
            let Cell { steps: [low, high], groups } = cell;
            let at = |step: i32| &*solved[&size_at(step).to_bits()].capped;
            if cell.is_sparse() || serves(at(low), at(high), high - low) {
                continue;
            }
            let middle = (low + high) / 2;
            let (below, above) =
                groups.split_at(groups.partition_point(|group| problems.size(group) < size_at(middle)));
            cells.extend([Cell { steps: [low, middle], groups: below }, Cell { steps: [middle, high], groups: above }]);
        }
    }
    let one = |group: &&[u32]| {
        let Some((_, base)) = solved.range(..=problems.size(group).to_bits()).next_back() else {
            refuse!(Inconsistent: "a row's size lies below every size that was solved")
        };
        let next = solved.range(problems.size(group).to_bits() + 1..).next().map(|(_, next)| &*next.capped);
        apply(group, Thinned { base, next, model: problems.of(group)?.model })
    };
    groups.iter().shared_map(1, one).collect()
}
