//! A rule that carries its own values.

use crate::Result;

/// Estimates at rising pooled observations, joined by straight lines and constant beyond the ends.
#[derive(Debug, Clone)]
pub(crate) struct Steps {
    pub x: Vec<f64>,
    pub action: Vec<f64>,
}

impl Steps {
    pub fn new(x: Vec<f64>, action: Vec<f64>) -> Result<Self> {
        let sound = x.is_sorted() && x.iter().chain(&action).all(|value| value.is_finite());
        require!(
            sound && !x.is_empty() && x.len() == action.len(),
            "a rule's values need a rising `x`, and an `estimate` for each"
        );
        Ok(Self { x, action })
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
