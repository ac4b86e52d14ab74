//! Square matrices whose rows are short stretches around a dominant diagonal, and their LU solve.

use super::vector::{add_scaled, dot};

/// A row's entries from column `first` on.
#[derive(Debug, Clone)]
pub struct Row {
    pub first: usize,
    pub entries: Vec<f64>,
}

/// L and U in place, without pivoting. L has a unit diagonal.
pub struct Band {
    rows: Vec<Row>,
}

impl Band {
    /// Factors the matrix. Row i must include column i.
    pub fn factor(mut rows: Vec<Row>) -> Self {
        vectorised!(for i in 0..rows.len() {
            let (done, rest) = rows.split_at_mut(i);
            let row = &mut rest[0];
            for (j, above) in done.iter().enumerate().skip(row.first) {
                let upper = &above.entries[j - above.first..];
                let at = j - row.first;
                if row.entries.len() < at + upper.len() {
                    row.entries.resize(at + upper.len(), 0.0);
                }
                let multiple = row.entries[at] / upper[0];
                row.entries[at] = multiple;
                add_scaled(&mut row.entries[at + 1..at + upper.len()], -multiple, &upper[1..]);
            }
        });
        Self { rows }
    }

    /// Row i of L, the diagonal of U, and row i of U beyond it.
    fn parts(&self, i: usize) -> (&[f64], f64, &[f64]) {
        let (lower, rest) = self.rows[i].entries.split_at(i - self.rows[i].first);
        (lower, rest[0], &rest[1..])
    }

    /// The x with A x = b.
    pub fn solve(&self, mut b: Vec<f64>) -> Vec<f64> {
        for i in 0..b.len() {
            let lower = self.parts(i).0;
            b[i] -= vectorised!(dot(lower, &b[i - lower.len()..i]));
        }
        for i in (0..b.len()).rev() {
            let (_, diagonal, upper) = self.parts(i);
            b[i] = (b[i] - vectorised!(dot(upper, &b[i + 1..][..upper.len()]))) / diagonal;
        }
        b
    }

    /// The x with Aᵀ x = b.
    pub fn solve_transposed(&self, mut b: Vec<f64>) -> Vec<f64> {
        for i in 0..b.len() {
            let (_, diagonal, upper) = self.parts(i);
            let value = b[i] / diagonal;
            b[i] = value;
            vectorised!(add_scaled(&mut b[i + 1..][..upper.len()], -value, upper));
        }
        for i in (0..b.len()).rev() {
            let (lower, value) = (self.parts(i).0, b[i]);
            vectorised!(add_scaled(&mut b[i - lower.len()..i], -value, lower));
        }
        b
    }
}
