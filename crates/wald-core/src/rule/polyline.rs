//! A rule that carries its own values.

use crate::Result;

/// Estimates at rising pooled observations, joined by straight lines and constant beyond the ends.
#[derive(Debug, Clone)]
pub struct Polyline {
    pub x: Vec<f64>,
    pub action: Vec<f64>,
}

impl Polyline {
    pub fn new(x: Vec<f64>, action: Vec<f64>) -> Result<Self> {
        let sound = x.is_sorted() && x.iter().chain(&action).all(|value| value.is_finite());
        require!(
            sound && !x.is_empty() && x.len() == action.len(),
            "a rule's values need a rising `x`, and an `estimate` for each"
        );
        Ok(Self { x, action })
    }

    /// The observations at which the estimate passes a level.
    pub fn crossings(&self, level: f64) -> impl Iterator<Item = f64> {
        let cells = self.x.windows(2).zip(self.action.windows(2));
        let crossed = cells.filter(move |(_, d)| (d[0] > level) != (d[1] > level));
        crossed.map(move |(x, d)| x[0] + (x[1] - x[0]) * (level - d[0]) / (d[1] - d[0]))
    }

    pub fn at(&self, y: f64) -> f64 {
        match self.x.partition_point(|&x| x <= y) {
            0 => self.action[0],
            i if i == self.x.len() => self.action[i - 1],
            i => {
                self.action[i - 1]
                    + (self.action[i] - self.action[i - 1]) * (y - self.x[i - 1]) / (self.x[i] - self.x[i - 1])
            }
        }
    }
}
