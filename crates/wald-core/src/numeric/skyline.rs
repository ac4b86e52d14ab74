//! Symmetric matrices whose rows start near the diagonal, and their Cholesky solve.

use super::vector::{add_scaled, dot};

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
    pub fn cholesky(mut self) -> Cholesky {
        let mut inverse = vec![0.0; self.first.len()];
        vectorised!(for i in 0..self.first.len() {
            let (done, rest) = self.entries.split_at_mut(self.offset[i]);
            let start = self.first[i];
            let row = &mut rest[..i + 1 - start];
            for j in start..i {
                let shared = start.max(self.first[j]);
                let above = &done[self.offset[j] + shared - self.first[j]..self.offset[j + 1] - 1];
                row[j - start] = (row[j - start] - dot(&row[shared - start..j - start], above)) * inverse[j];
            }
            let (before, diagonal) = (&row[..i - start], row[i - start]);
            let pivot = diagonal - dot(before, before);
            inverse[i] = if pivot > 1e-15 * diagonal { 1.0 / pivot.sqrt() } else { 0.0 };
        });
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
