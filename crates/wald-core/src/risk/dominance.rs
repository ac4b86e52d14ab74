//! Where each rule is the best, and which rules it dominates.

use super::RiskCurve;
use crate::numeric::search::root_between;
use crate::numeric::{sorted, spaced};
use crate::{Interval, Result};

/// Risks that differ by less than this share are equal.
const TIE: f64 = 1e-8;
/// How closely two risks' crossing is placed, as a share of its bracket.
const PLACE: f64 = 1e-10;

/// A risk as a function of θ.
pub trait RiskFunction {
    /// The risk at each θ.
    fn risks(&self, thetas: &[f64]) -> Result<Vec<f64>>;
    /// Values of θ that show every feature of the risk, and its tails.
    fn grid(&self) -> Result<Vec<f64>>;
}

impl RiskFunction for RiskCurve {
    fn risks(&self, thetas: &[f64]) -> Result<Vec<f64>> {
        self.risks(thetas)
    }

    fn grid(&self) -> Result<Vec<f64>> {
        if let Some(states) = &self.states {
            return Ok(states.clone());
        }
        let core = self.core(24);
        let mut breaks = self.breaks(core)?;
        if breaks.len() > 2000 {
            // Of very many corners, those that are close together show nothing new.
            breaks.dedup_by(|next, kept| *next - *kept < 0.02 * self.rule().problem().model.resolution(*kept));
        }
        let per_panel = (400 / breaks.len()).clamp(3, 100);
        let tails = self.tails(core).flat_map(|(start, end)| self.ladder(start, end).into_iter().take(16));
        Ok(breaks
            .windows(2)
            .flat_map(|ends| spaced(ends[0], ends[1], per_panel))
            .chain([core.low])
            .chain(tails)
            .collect())
    }
}

/// How one rule stands against the others.
#[derive(Default)]
pub struct Standing {
    /// The stretches of θ on which no other rule does better.
    pub best_on: Vec<Interval>,
    /// The rules, by position, that this one is never worse than and somewhere better than.
    pub dominates: Vec<usize>,
    /// An earlier rule, by position, whose risk is the same everywhere.
    pub same_as: Option<usize>,
}

/// Every rule's risk on one grid of θ.
struct RiskTable<'a, C> {
    curves: &'a [C],
    grid: Vec<f64>,
    risks: Vec<Vec<f64>>,
}

/// The standing of each rule on a range.
pub fn standings<C: RiskFunction>(curves: &[C], range: Interval) -> Result<Vec<Standing>> {
    if curves.len() < 2 {
        return Ok(vec![Standing::default()]);
    }
    let grid = sorted(curves.iter().map(C::grid).collect::<Result<Vec<_>>>()?.concat());
    let table =
        RiskTable { curves, risks: curves.iter().map(|curve| curve.risks(&grid)).collect::<Result<_>>()?, grid };
    let somewhere = |a: usize, b: usize| (0..table.grid.len()).any(|i| table.beats(a, b, i));
    let same_as = |a: usize| (0..a).find(|&b| !somewhere(a, b) && !somewhere(b, a));
    let rules = 0..curves.len();
    let leads = table.leads(&rules.clone().filter(|&a| same_as(a).is_none()).collect::<Vec<_>>(), range);
    let standing = |a: usize| Standing {
        best_on: leads.iter().filter(|lead| lead.0 == same_as(a).unwrap_or(a)).map(|lead| lead.1).collect(),
        dominates: rules.clone().filter(|&b| somewhere(a, b) && !somewhere(b, a)).collect(),
        same_as: same_as(a),
    };
    Ok(rules.clone().map(standing).collect())
}

impl<C: RiskFunction> RiskTable<'_, C> {
    fn beats(&self, a: usize, b: usize, i: usize) -> bool {
        self.risks[a][i] < self.risks[b][i] * (1.0 - TIE)
    }

    /// The range in stretches, each with the best of these rules. A lead passes only to a rule that is clearly better,
    /// and it passes where the two curves cross.
    fn leads(&self, rules: &[usize], range: Interval) -> Vec<(usize, Interval)> {
        let Self { curves, grid, risks } = self;
        let winner = |i: usize| rules.iter().copied().min_by(|&a, &b| risks[a][i].total_cmp(&risks[b][i])).unwrap_or(0);
        let decided = (0..grid.len()).find(|&i| rules.iter().all(|&b| b == winner(i) || self.beats(winner(i), b, i)));
        let (mut leads, mut leader, mut from, mut ahead) = (Vec::new(), winner(decided.unwrap_or(0)), range.low, 0);
        for i in 1..grid.len() {
            let next = winner(i);
            if self.beats(next, leader, i) {
                let excess = |theta: f64| -> Result<f64> {
                    Ok(curves[leader].risks(&[theta])?[0] - curves[next].risks(&[theta])?[0])
                };
                let [a, b] = [ahead, i].map(|i| (grid[i], risks[leader][i] - risks[next][i]));
                let crossing = root_between(|theta| excess(theta).unwrap_or(0.0), a, b, PLACE * (b.0 - a.0));
                leads.push((leader, Interval::new(from, crossing)));
                (leader, from) = (next, crossing);
            }
            ahead = if leader == next { i } else { ahead };
        }
        leads.push((leader, Interval::new(from, range.high)));
        leads
    }
}
