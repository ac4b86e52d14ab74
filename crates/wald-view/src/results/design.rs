//! `wald design`.

use super::Figures;
use crate::chart::{Ink, Mark};
use crate::{Chart, Grid};
use wald::{Design, Result};

impl Figures for Design {
    fn question(&self) -> String {
        Design::question(self)
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        let (title, size, label, goal) = match self {
            Self::Regret { goal, .. } => ("Regret against size", "units in each arm", "worst regret", *goal),
            Self::Profit { .. } => ("Gain against size", "units in each arm", "expected gain", None),
            Self::Risk { sample, goal, .. } => {
                let label = if sample.prior.is_some() { "Bayes risk" } else { "minimax risk" };
                ("Risk against size", "units in the sample", label, Some(*goal))
            }
        };
        let mut chart = Chart::new(title, size, label);
        chart.add(label, Mark::Line, Ink::Series(0), self.curve()?);
        chart.add(&format!("n = {}", self.n()), Mark::Dots, Ink::Series(1), [[self.n(), self.criterion().1]]);
        if let Some(goal) = goal {
            chart.level("goal", Ink::Black, goal);
        }
        chart.x.whole = true;
        chart.x.from_zero = true;
        chart.y.from_zero = true;
        Ok(vec![chart])
    }

    fn records(&self) -> Grid {
        let (name, value) = self.criterion();
        let grid = Grid::new("The design").precise("n", [self.n()], 16).numbers(name, [value]);
        match self {
            Self::Regret { usual: Some(usual), .. } => grid.precise("n_significance_test", [usual.n], 16),
            _ => grid,
        }
    }
}
