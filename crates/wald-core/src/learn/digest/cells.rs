//! The cells of one band of sizes, each holding the moments of its rows.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A variance under this share of its mean square is only rounding.
const ROUNDING: f64 = 1e-9;
/// Log sizes whose mean square is under this are one size.
const SAME_SIZE: f64 = 1e-12;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Band {
    /// A cell is 2 to this power times as wide as the finest.
    pub level: u32,
    pub cells: FxHashMap<i64, Cell>,
    /// The rows whose raw estimate is at the lower end of the space, and at the upper.
    pub ends: [Cell; 2],
}

/// Weighted moments of places (link, log size), measured from the first one.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Cell {
    pub weight: f64,
    base: [f64; 2],
    sum: [f64; 2],
    /// The link squared, the link times the log size, and the log size squared.
    products: [f64; 3],
}

impl Cell {
    pub fn at(base: [f64; 2], weight: f64) -> Self {
        Self { weight, base, ..Self::default() }
    }

    #[inline(always)]
    pub fn absorb(&mut self, other: &Self) {
        if self.weight == 0.0 {
            self.base = other.base;
        }
        let ([a, b], [sum_a, sum_b]) = ([other.base[0] - self.base[0], other.base[1] - self.base[1]], other.sum);
        let moved = [sum_a + other.weight * a, sum_b + other.weight * b];
        self.weight += other.weight;
        self.sum = [self.sum[0] + moved[0], self.sum[1] + moved[1]];
        self.products[0] += other.products[0] + a * (sum_a + moved[0]);
        self.products[1] += other.products[1] + a * moved[1] + b * sum_a;
        self.products[2] += other.products[2] + b * (sum_b + moved[1]);
    }

    /// The mean and the covariance, as its Cholesky factor.
    pub fn moments(&self) -> Moments {
        let [a, b] = self.sum.map(|sum| sum / self.weight);
        let [aa, ab, bb] = self.products.map(|sum| sum / self.weight);
        let root = |variance: f64, scale: f64| if variance > ROUNDING * scale { variance.sqrt() } else { 0.0 };
        let size_sd = root(bb - b * b, bb.max(SAME_SIZE));
        let along = if size_sd > 0.0 { (ab - a * b) / size_sd } else { 0.0 };
        let across = root(aa - a * a - along * along, aa);
        Moments { link: self.base[0] + a, log_size: self.base[1] + b, size_sd, along, across }
    }
}

/// A cell's places are (link + along × s + across × t, log_size + size_sd × s), for standardised s and t.
pub(super) struct Moments {
    pub link: f64,
    pub log_size: f64,
    pub size_sd: f64,
    pub along: f64,
    pub across: f64,
}

/// The most cells that a band may have, before its level is `wide` and from then on.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub cells: usize,
    pub wide: u32,
    pub cells_if_wide: usize,
}

impl Band {
    /// Adds a cell whose key is at `level`, which is no coarser than this band's.
    #[inline(always)]
    pub fn add(&mut self, key: i64, level: u32, cell: &Cell, budget: Budget) {
        self.cells.entry(key >> (self.level - level)).or_default().absorb(cell);
        while self.cells.len() > if self.level < budget.wide { budget.cells } else { budget.cells_if_wide } {
            self.coarsen(self.next_level());
        }
    }

    /// The first level at which two cells become one.
    #[cold]
    fn next_level(&self) -> u32 {
        let mut keys: Vec<i64> = self.cells.keys().copied().collect();
        keys.sort_unstable();
        self.level + keys.windows(2).map(|pair| i64::BITS - (pair[0] ^ pair[1]).leading_zeros()).min().unwrap_or(1)
    }

    #[cold]
    fn coarsen(&mut self, level: u32) {
        let (old, steps) = (std::mem::take(&mut self.cells), level - self.level);
        self.cells.reserve(old.len());
        old.into_iter().for_each(|(key, cell)| self.cells.entry(key >> steps).or_default().absorb(&cell));
        self.level = level;
    }

    pub fn merge(&mut self, other: Self, budget: Budget) {
        if other.level > self.level {
            self.coarsen(other.level);
        }
        other.cells.iter().for_each(|(key, cell)| self.add(*key, other.level, cell, budget));
        self.ends.iter_mut().zip(&other.ends).for_each(|(end, other)| end.absorb(other));
    }
}
