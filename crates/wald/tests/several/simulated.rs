//! Tables of several metrics whose true values are known.

use crate::calls::options;
use crate::support::Random;
use wald::{Fit, Options, Rows};

/// How the true values are distributed.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shape {
    /// Normal, with this correlation between every pair.
    Normal(f64),
    /// Unrelated, and each 0 four times in five.
    SparseApart,
    /// All 0 together four times in five, and otherwise related.
    SparseTogether,
    /// Unrelated, with Student's tails on 2 degrees of freedom.
    HeavyApart,
    /// Three tight clusters.
    Clusters,
    /// Near a curve.
    Curve,
}

#[derive(Debug, Clone, Copy)]
pub struct Design {
    pub shape: Shape,
    pub rows: usize,
    pub metrics: usize,
    /// A typical standard error.
    pub noise: f64,
    pub corr: f64,
    /// The share of missing cells, in every metric but the first.
    pub missing: f64,
}

/// A column for each metric.
pub struct Simulated {
    pub theta: Vec<Vec<f64>>,
    pub x: Vec<Vec<f64>>,
    pub se: Vec<Vec<f64>>,
}

fn related(random: &mut Random, size: usize, correlation: f64) -> Vec<f64> {
    let shared = random.normal();
    (0..size).map(|_| correlation.sqrt() * shared + (1.0 - correlation).sqrt() * random.normal()).collect()
}

impl Shape {
    fn draw(self, random: &mut Random, size: usize) -> Vec<f64> {
        let (chance, own) = (random.uniform(), related(random, size, 0.0));
        let each = |j: usize| match self {
            Self::SparseApart => 3.0 * own[j] * f64::from(random.uniform() < 0.2),
            Self::HeavyApart => own[j] / (-random.uniform().ln()).sqrt(),
            Self::Clusters => 2.0 * (((3.0 * chance).floor() + 1.0) * (j + 1) as f64).sin() + 0.3 * own[j],
            _ => 2.0 * (3.0 * chance * (1 + j % 3) as f64 + j as f64).cos() + 0.15 * own[j],
        };
        match self {
            Self::Normal(correlation) => related(random, size, correlation),
            Self::SparseTogether => {
                related(random, size, 0.7).iter().map(|z| 3.0 * z * f64::from(chance < 0.2)).collect()
            }
            _ => (0..size).map(each).collect(),
        }
    }
}

impl Design {
    pub fn new(shape: Shape, rows: usize, metrics: usize) -> Self {
        Self { shape, rows, metrics, noise: 1.0, corr: 0.0, missing: 0.0 }
    }

    pub fn simulate(self, random: &mut Random) -> Simulated {
        let [mut theta, mut x, mut se] = [(); 3].map(|_| vec![Vec::new(); self.metrics]);
        for _ in 0..self.rows {
            let (truth, errors) = (self.shape.draw(random, self.metrics), related(random, self.metrics, self.corr));
            let size = 0.4 * random.normal();
            for j in 0..self.metrics {
                let error = self.noise * (size + 0.2 * random.normal()).exp();
                let absent = j > 0 && random.uniform() < self.missing;
                theta[j].push(truth[j]);
                x[j].push(if absent { f64::NAN } else { truth[j] + error * errors[j] });
                se[j].push(error);
            }
        }
        Simulated { theta, x, se }
    }
}

impl Simulated {
    /// The fit of all the metrics, `m0`, `m1` and so on, with these options.
    pub fn estimate_with(&self, options: &Options) -> (Fit, Rows) {
        let names = |letter: char| (0..self.x.len()).map(|j| format!("{letter}{j}")).collect::<Vec<_>>();
        let (metrics, errors) = (names('m'), names('s'));
        let columns = metrics.iter().zip(&self.x).chain(errors.iter().zip(&self.se));
        let table: Vec<(&str, &[f64])> = columns.map(|(name, values)| (name.as_str(), &values[..])).collect();
        wald::estimate(&format!("({}) ~ normal({})", metrics.join(", "), errors.join(", ")), &table, options).unwrap()
    }

    pub fn estimate(&self, text: &str) -> (Fit, Rows) {
        self.estimate_with(&options(text).unwrap())
    }

    /// One metric's estimates from its own column.
    pub fn alone(&self, j: usize) -> Vec<f64> {
        let (_, rows) =
            wald::estimate("x ~ normal(se)", &[("x", &self.x[j]), ("se", &self.se[j])], &Options::default()).unwrap();
        rows.column("estimate").unwrap()
    }
}
