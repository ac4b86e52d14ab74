//! Small square matrices.

use crate::numeric::vector::dot;
use std::ops::{Index, IndexMut};

/// A square matrix, indexed by `[row, column]`.
#[derive(Debug, Clone, PartialEq)]
pub struct Matrix {
    size: usize,
    entries: Vec<f64>,
}

impl Matrix {
    /// The matrix whose entries a function of the row and the column gives.
    pub fn new(size: usize, entry: impl Fn(usize, usize) -> f64) -> Self {
        Self { size, entries: (0..size * size).map(|k| entry(k / size, k % size)).collect() }
    }

    /// The matrix with this diagonal, and 0 elsewhere.
    pub(crate) fn diagonal(entries: &[f64]) -> Self {
        Self::new(entries.len(), |i, j| if i == j { entries[i] } else { 0.0 })
    }

    /// The correlation matrix in which every pair has the same correlation.
    pub fn equicorrelated(size: usize, correlation: f64) -> Self {
        Self::new(size, |i, j| if i == j { 1.0 } else { correlation })
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.size
    }

    /// The rows, in order.
    pub fn rows(&self) -> impl Iterator<Item = &[f64]> {
        self.entries.chunks(self.size)
    }

    /// The rows and the columns at these places.
    pub fn select(&self, places: &[usize]) -> Self {
        Self::new(places.len(), |i, j| self[[places[i], places[j]]])
    }

    /// The correlations of a covariance matrix.
    pub fn correlations(&self) -> Self {
        let sd = |i: usize| self[[i, i]].sqrt();
        Self::new(self.size, |i, j| if i == j { 1.0 } else { self[[i, j]] / (sd(i) * sd(j)) })
    }

    /// The size of the largest leading block that is positive definite by more than rounding.
    pub(crate) fn definite_size(&self) -> usize {
        const ROUNDING: f64 = 1e-12;
        let root = self.root();
        (0..self.size).take_while(|&i| root[[i, i]].powi(2) > ROUNDING * self[[i, i]].abs()).count()
    }

    pub(super) fn scaled(&self, factor: f64) -> Self {
        Self::new(self.size, |i, j| factor * self[[i, j]])
    }

    /// This matrix, with `factor` times another added.
    pub(super) fn plus(&self, factor: f64, other: &Self) -> Self {
        Self::new(self.size, |i, j| self[[i, j]] + factor * other[[i, j]])
    }

    pub(super) fn transposed(&self) -> Self {
        Self::new(self.size, |i, j| self[[j, i]])
    }

    pub(super) fn times(&self, other: &Self) -> Self {
        Self::new(self.size, |i, j| (0..self.size).map(|k| self[[i, k]] * other[[k, j]]).sum())
    }

    /// A Aᵀ.
    pub(super) fn squared(&self) -> Self {
        self.times(&self.transposed())
    }

    pub(super) fn apply(&self, vector: &[f64]) -> Vec<f64> {
        self.rows().map(|row| dot(row, vector)).collect()
    }

    /// The lower-triangular L with L Lᵀ = A. A pivot that is lost to rounding is kept just above 0.
    pub(super) fn root(&self) -> Self {
        let mut root = self.scaled(0.0);
        for i in 0..self.size {
            for j in 0..=i {
                let rest = self[[i, j]] - (0..j).map(|k| root[[i, k]] * root[[j, k]]).sum::<f64>();
                root[[i, j]] = if i == j { rest.max(f64::EPSILON * self[[i, i]]).sqrt() } else { rest / root[[j, j]] };
            }
        }
        root
    }

    /// The inverse of a lower-triangular matrix.
    pub(super) fn lower_inverse(&self) -> Self {
        let mut inverse = self.scaled(0.0);
        for i in 0..self.size {
            for j in 0..=i {
                let known: f64 = (j..i).map(|k| self[[i, k]] * inverse[[k, j]]).sum();
                inverse[[i, j]] = (f64::from(i == j) - known) / self[[i, i]];
            }
        }
        inverse
    }

    /// The inverse of a positive definite matrix.
    pub(super) fn inverse(&self) -> Self {
        self.root().lower_inverse().transposed().squared()
    }
}

impl Index<[usize; 2]> for Matrix {
    type Output = f64;

    #[inline(always)]
    fn index(&self, [row, column]: [usize; 2]) -> &f64 {
        &self.entries[row * self.size + column]
    }
}

impl IndexMut<[usize; 2]> for Matrix {
    #[inline(always)]
    fn index_mut(&mut self, [row, column]: [usize; 2]) -> &mut f64 {
        &mut self.entries[row * self.size + column]
    }
}
