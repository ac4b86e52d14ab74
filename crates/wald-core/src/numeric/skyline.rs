//! Symmetric matrices whose rows start near the diagonal, and their Cholesky solve.

use super::vector::{add_scaled, dot};

/// The rows that are factored together: enough vectors to hide the latency of each one's sum.
const PANEL: usize = 32;
/// A pivot under this share of its diagonal entry is only rounding.
const LOST_PIVOT: f64 = 1e-15;

/// The lower triangle. Row i is stored from its first nonzero column to the diagonal, so a band costs linear time.
#[derive(Debug, Clone)]
pub struct Skyline {
    first: Vec<usize>,
    offset: Vec<usize>,
    entries: Vec<f64>,
}

impl Skyline {
    /// A zero matrix whose row i starts at column `first[i]`.
    pub fn new(first: Vec<usize>) -> Self {
        let mut offset = vec![0];
        for (i, first) in first.iter().enumerate() {
            offset.push(offset[i] + i + 1 - first);
        }
        Self { entries: vec![0.0; offset[first.len()]], first, offset }
    }

    /// Each row's first column, and its entries from there to the diagonal.
    pub fn rows_mut(&mut self) -> impl Iterator<Item = (usize, &mut [f64])> {
        let mut rest = &mut self.entries[..];
        self.first.iter().enumerate().map(move |(i, &first)| {
            let (row, later) = std::mem::take(&mut rest).split_at_mut(i + 1 - first);
            rest = later;
            (first, row)
        })
    }

    /// The work of filling the matrix with inner products of this length, and of factoring it.
    pub fn work(&self, length: usize) -> usize {
        self.entries.len() * (8 + length / 8 + self.entries.len() / (4 * self.first.len()).max(1))
    }

    pub fn diagonal_mut(&mut self, i: usize) -> &mut f64 {
        &mut self.entries[self.offset[i + 1] - 1]
    }

    /// Factors a positive semidefinite matrix as L Lᵀ. A pivot lost to rounding takes its unknown out of the system.
    ///
    /// A panel of rows is found a column at a time, with a row in each lane of a vector, so no sum runs across lanes.
    pub fn cholesky(mut self) -> Cholesky {
        let Self { first, offset, entries } = &mut self;
        let (mut inverse, mut columns) = (vec![0.0; first.len()], Vec::new());
        for top in (0..first.len()).step_by(PANEL) {
            let end = first.len().min(top + PANEL);
            let start = first[top..end].iter().fold(top, |least, first| least.min(*first));
            columns.clear();
            columns.resize(end - start, [0.0; PANEL]);
            for i in top..end {
                let row = columns[first[i] - start..].iter_mut().zip(&entries[offset[i]..offset[i + 1]]);
                row.for_each(|(column, entry)| column[i - top] = *entry);
            }
            vectorised!(for j in start..end {
                let shared = start.max(first[j]);
                let (done, rest) = columns[shared - start..].split_at_mut(j - shared);
                let row = &mut entries[offset[j] + shared - first[j]..offset[j + 1]];
                if j >= top {
                    row.iter_mut().zip(&*done).for_each(|(entry, column)| *entry = column[j - top]);
                }
                let mut column = rest[0];
                for (earlier, entry) in done.iter().zip(&*row) {
                    column = block!(PANEL, |i| (-entry).mul_add(earlier[i], column[i]));
                }
                rest[0] = column;
                if j >= top {
                    let pivot = rest[0][j - top];
                    inverse[j] = if pivot > LOST_PIVOT * row[j - shared] { 1.0 / pivot.sqrt() } else { 0.0 };
                }
                let scale = inverse[j];
                rest[0] = block!(PANEL, |i| column[i] * scale);
            });
        }
        Cholesky { factor: self, inverse }
    }
}

pub struct Cholesky {
    factor: Skyline,
    /// One over each diagonal entry of L.
    inverse: Vec<f64>,
}

impl Cholesky {
    /// The pivots, which are the squares of L's diagonal. One that was lost is 0.
    pub fn pivots(&self) -> impl Iterator<Item = f64> {
        self.inverse.iter().map(|inverse| if *inverse > 0.0 { inverse.powi(-2) } else { 0.0 })
    }

    /// Whether no pivot was lost.
    pub fn is_definite(&self) -> bool {
        self.inverse.iter().all(|inverse| *inverse > 0.0)
    }

    pub fn log_determinant(&self) -> f64 {
        self.pivots().map(f64::ln).sum()
    }

    /// The x with L Lᵀ x = b.
    pub fn solve(&self, mut b: Vec<f64>) -> Vec<f64> {
        let Skyline { first, offset, entries } = &self.factor;
        vectorised!({
            for i in 0..b.len() {
                b[i] = (b[i] - dot(&entries[offset[i]..offset[i + 1] - 1], &b[first[i]..i])) * self.inverse[i];
            }
            for i in (0..b.len()).rev() {
                b[i] *= self.inverse[i];
                let value = b[i];
                add_scaled(&mut b[first[i]..i], -value, &entries[offset[i]..offset[i + 1] - 1]);
            }
        });
        b
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ragged_systems_of_any_size_are_solved() {
        for (size, band) in [(1, 1), (2, 2), (31, 4), (32, 32), (33, 1), (70, 70), (150, 45)] {
            let first: Vec<usize> = (0..size).map(|i: usize| i.saturating_sub(i * 7 % band)).collect();
            let entry = |i: usize, j: usize| match i.min(j) < first[i.max(j)] {
                true => 0.0,
                false => ((i * j) as f64).cos() + if i == j { 2.0 * band as f64 } else { 0.0 },
            };
            let mut matrix = Skyline::new(first.clone());
            for (i, (first, row)) in matrix.rows_mut().enumerate() {
                row.iter_mut().enumerate().for_each(|(j, out)| *out = entry(i, first + j));
            }
            let right = (0..size).map(|i| (0..size).map(|j| entry(i, j) * j as f64).sum()).collect();
            let solution = matrix.cholesky().solve(right);
            assert!(solution.iter().enumerate().all(|(j, x)| (x - j as f64).abs() < 1e-11), "{size}: {solution:?}");
        }
    }
}
