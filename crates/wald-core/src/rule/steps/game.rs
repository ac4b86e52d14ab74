//! A finite game: nature picks one of some θ, and the statistician a lottery of given actions in each cell.

use super::interior::{Block, Program};
use super::{Lottery, Sampled, Steps};
use crate::numeric::order::SortOn;
use crate::numeric::vector::add_scaled;
use crate::{Model, Monitor, Result};
use std::ops::Range;

/// The game's pieces.
pub struct Game<'a> {
    /// The law of the observation.
    pub model: &'a Model,
    /// Nature's choices, in rising order.
    pub thetas: &'a [f64],
    /// The cuts between the cells.
    pub cuts: &'a [f64],
    /// The actions that each cell may take.
    pub menus: &'a [Vec<f64>],
    /// An action's loss at a run of those θ.
    pub loss: &'a dyn Fn(f64, Range<usize>) -> Vec<f64>,
    /// About the game's value.
    pub scale: f64,
    /// A share of that which is too slight to matter.
    pub negligible: f64,
    /// The same for a probability.
    pub floor: f64,
}

/// Both sides' strategies, all but optimal, and positive throughout.
pub struct Play {
    /// The prior probability of each θ.
    pub weights: Vec<f64>,
    /// The risk there.
    pub risks: Vec<f64>,
    /// The lottery in each cell, in its menu's order.
    pub lotteries: Vec<Lottery>,
    /// The Bayes action in each cell, or the first on its menu where no θ gives it a probability.
    pub leaders: Vec<f64>,
    /// Each cell's probability at a run of θ, after the place of the first.
    pub probabilities: Vec<(usize, Vec<f64>)>,
}

impl Game<'_> {
    /// Solves the game to a relative gap, or as nearly as rounding allows.
    pub fn solve(&self, gap: f64, monitor: &Monitor) -> Result<Play> {
        let probabilities = self.probabilities();
        let mut program = Program { base: vec![0.0; self.thetas.len()], blocks: Vec::new() };
        let mut free = Vec::new();
        for (cell, (menu, (first, p))) in self.menus.iter().zip(&probabilities).enumerate() {
            let block = self.block(menu, *first, p);
            match &block.columns[..] {
                [only] => add_scaled(&mut program.base[block.first..], 1.0, only),
                [first, ..] if !first.is_empty() => {
                    free.push(cell);
                    program.blocks.push(block);
                }
                _ => {}
            }
        }
        let point = program.solve(gap, monitor)?;
        let mut lotteries: Vec<Lottery> = self.menus.iter().map(|menu| vec![(menu[0], 1.0)]).collect();
        let mut leaders: Vec<f64> = self.menus.iter().map(|menu| menu[0]).collect();
        let (mut shares, mut costs) = (point.shares.iter().copied(), &program.costs(&point.weights)[..]);
        for cell in free {
            let menu = &self.menus[cell];
            let own = costs.split_off(..menu.len()).unwrap_or_default();
            lotteries[cell] = menu.iter().copied().zip(shares.by_ref()).collect();
            leaders[cell] = menu[(0..menu.len()).min_by(|&a, &b| own[a].total_cmp(&own[b])).unwrap_or(0)];
        }
        let risks = each!(&program.risks(&point.shares), |risk| risk * self.scale);
        Ok(Play { weights: point.weights, risks, lotteries, leaders, probabilities })
    }

    fn probabilities(&self) -> Vec<(usize, Vec<f64>)> {
        let mut runs = vec![(0, Vec::new()); self.menus.len()];
        for (k, &theta) in self.thetas.iter().enumerate() {
            let (first, cells) = Sampled::new(self.model, theta).cells(self.cuts, self.floor);
            for ((start, run), p) in runs[first..].iter_mut().zip(cells) {
                if run.is_empty() {
                    *start = k;
                }
                run.resize(k - *start, 0.0);
                run.push(p);
            }
        }
        runs
    }

    /// What each action in one cell adds to the risk at each θ, over the scale.
    fn block(&self, menu: &[f64], first: usize, p: &[f64]) -> Block {
        let entry = |p: f64, loss: f64| Some(p * loss / self.scale).filter(|entry| *entry > self.negligible);
        let column = |&action: &f64| -> Vec<f64> {
            let losses = if p.is_empty() { Vec::new() } else { (self.loss)(action, first..first + p.len()) };
            p.iter()
                .zip(losses)
                .map(|(&p, loss)| entry(p, loss).map_or(0.0, |entry| entry.min(Program::HUGE)))
                .collect()
        };
        let columns: Vec<Vec<f64>> = menu.iter().map(column).collect();
        let matters = |k: &usize| columns.iter().any(|column| column[*k] > 0.0);
        let start = (0..p.len()).find(matters).unwrap_or(0);
        let end = (0..p.len()).rfind(matters).map_or(0, |last| last + 1);
        Block { first: first + start, columns: columns.iter().map(|column| column[start..end].to_vec()).collect() }
    }
}

impl Play {
    /// The statistician's rule, without the actions whose probability is below `least`.
    pub fn rule(&self, cuts: &[f64], least: f64) -> Steps {
        let kept = |lottery: &Lottery| {
            let least = least.min(0.5 / lottery.len() as f64);
            let mut kept: Lottery = lottery.iter().copied().filter(|entry| entry.1 >= least).collect();
            let total: f64 = kept.iter().map(|entry| entry.1).sum();
            kept.iter_mut().for_each(|entry| entry.1 /= total);
            kept.sort_on(|item| item.0);
            kept
        };
        Steps::new(cuts.to_vec(), self.lotteries.iter().map(kept).collect())
    }
}
