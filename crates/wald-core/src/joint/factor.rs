//! A block of rows under one normal component: the Cholesky factor L of each row's T = Σ + S, and all that follows.
//!
//! A missing cell has a row and a column of the identity in T and a residual of 0, so every lane does the same work.

use super::metrics::Rows;
use super::pieces::Piece;
use super::{Matrix, MultiNormal};
use crate::lanes;
use crate::numeric::special::LN_ROOT_TWO_PI;
use crate::numeric::vector::{LANES, dot, ln};
use crate::posterior::{Lanes, WIDTH};

/// Where row j starts in a packed lower triangle.
#[inline(always)]
pub(super) fn start(j: usize) -> usize {
    j * (j + 1) / 2
}

/// `from` − Σ aₖ bₖ, over the entries of `a`.
#[inline(always)]
fn less_products(mut from: Lanes, a: &[Lanes], b: &[Lanes]) -> Lanes {
    for k in 0..a.len() {
        let (a, b) = (&a[k], &b[k]);
        from = lanes!(|i| (-a[i]).mul_add(b[i], from[i]));
    }
    from
}

/// Σ aₖ bₖ.
#[inline(always)]
fn inner(a: &[Lanes], b: &[Lanes]) -> Lanes {
    let negative = less_products([0.0; WIDTH], a, b);
    lanes!(|i| -negative[i])
}

/// Σ aᵢ bᵢ across a block's rows. Its length is fixed, which spares [`dot`]'s loops.
#[inline(always)]
fn across(a: &Lanes, b: &Lanes) -> f64 {
    let mut sums = [0.0; LANES];
    for first in 0..WIDTH / LANES {
        for lane in 0..LANES {
            sums[lane] = a[first * LANES + lane].mul_add(b[first * LANES + lane], sums[lane]);
        }
    }
    ((sums[0] + sums[4]) + (sums[2] + sums[6])) + ((sums[1] + sums[5]) + (sums[3] + sums[7]))
}

#[derive(Clone)]
pub(super) struct Factor {
    /// L by rows, with one over each entry of its diagonal.
    lower: Vec<Lanes>,
    /// z = L⁻¹(x − μ).
    residual: Vec<Lanes>,
    /// The log-density of the cells that were observed.
    pub log_density: Lanes,
}

/// Sums over rows, each weighted by its share in one component. The matrices are packed lower triangles.
#[derive(Clone)]
pub(super) struct Scores {
    pub count: f64,
    /// Of u = T⁻¹(x − μ), the gradient in μ.
    pub pull: Vec<f64>,
    /// Of u uᵀ. The gradient in Σ is ½ (u uᵀ − T⁻¹).
    pub scatter: Vec<f64>,
    /// Of T⁻¹.
    pub precision: Vec<f64>,
}

impl Scores {
    pub fn zero(size: usize) -> Self {
        Self { count: 0.0, pull: vec![0.0; size], scatter: vec![0.0; start(size)], precision: vec![0.0; start(size)] }
    }
}

impl Factor {
    pub fn blank(size: usize) -> Self {
        let zero = [0.0; WIDTH];
        Self { lower: vec![zero; start(size)], residual: vec![zero; size], log_density: zero }
    }

    pub fn new(rows: &Rows, pattern: &Matrix, normal: &MultiNormal) -> Self {
        let mut factor = Self::blank(rows.metrics.len());
        factor.set(rows, pattern, normal);
        factor
    }

    pub fn set(&mut self, rows: &Rows, pattern: &Matrix, normal: &MultiNormal) {
        vectorised!({
            let (mut log, mut product) = ([0.0; WIDTH], [1.0; WIDTH]);
            for (j, cells) in rows.metrics.iter().enumerate() {
                let over = self.set_row(rows, pattern, &normal.covariance, j);
                let (row, centre) = (&self.lower[start(j)..start(j) + j], normal.mean[j]);
                let rest = less_products(lanes!(|i| cells.seen[i] * (cells.x[i] - centre)), row, &self.residual);
                let z = lanes!(|i| rest[i] * over[i]);
                self.residual[j] = z;
                log = lanes!(|i| log[i] - 0.5 * z[i] * z[i] - LN_ROOT_TWO_PI * cells.seen[i]);
                product = lanes!(|i| product[i] * over[i]);
                // Three factors of up to 1e±100 stay within an f64, and share one logarithm.
                if j % 3 == 2 || j + 1 == rows.metrics.len() {
                    log = lanes!(|i| log[i] + ln(product[i]));
                    product = [1.0; WIDTH];
                }
            }
            self.log_density = log;
        })
    }

    /// Fills row j of L, and returns one over its diagonal entry.
    #[inline(always)]
    fn set_row(&mut self, rows: &Rows, pattern: &Matrix, covariance: &Matrix, j: usize) -> Lanes {
        let (above, row) = self.lower.split_at_mut(start(j));
        let seen = &rows.metrics[j].seen;
        for k in 0..j {
            let (noise, signal, also) = (rows.noise(pattern, j, k), covariance[[j, k]], &rows.metrics[k].seen);
            let earlier = &above[start(k)..start(k + 1)];
            let rest = less_products(lanes!(|i| (seen[i] * also[i]).mul_add(signal, noise[i])), &row[..k], earlier);
            let over = &earlier[k];
            row[k] = lanes!(|i| rest[i] * over[i]);
        }
        let (noise, signal) = (rows.noise(pattern, j, j), covariance[[j, j]]);
        let total = lanes!(|i| seen[i].mul_add(signal, noise[i]) + (1.0 - seen[i]));
        let pivot = less_products(total, &row[..j], &row[..j]);
        row[j] = lanes!(|i| 1.0 / pivot[i].max(f64::EPSILON * total[i]).sqrt());
        row[j]
    }

    /// Replaces the entries of a vector, from the `first` that is not 0, by those of L⁻¹ times it.
    #[inline(always)]
    fn solve(&self, first: usize, vector: &mut [Lanes]) {
        for k in 0..vector.len() {
            let row = &self.lower[start(first + k) + first..start(first + k + 1)];
            let (rest, over) = (less_products(vector[k], &vector[..k], row), &row[k]);
            vector[k] = lanes!(|i| rest[i] * over[i]);
        }
    }

    /// Adds the rows to the scores, each with its share. `spare` is room to work in.
    pub(crate) fn add_scores(&self, rows: &Rows, share: &Lanes, scores: &mut Scores, spare: &mut Self) {
        let size = self.residual.len();
        // W = L⁻¹ is kept by columns, so that u = Wᵀz and T⁻¹ = WᵀW are inner products.
        let column = |j: usize| start(size) - start(size - j)..start(size) - start(size - j - 1);
        let Self { lower: inverse, residual: pull, .. } = spare;
        vectorised!({
            scores.count += crate::numeric::vector::sum(share);
            for (j, cells) in rows.metrics.iter().enumerate() {
                let own = &mut inverse[column(j)];
                own.fill([0.0; WIDTH]);
                own[0] = cells.seen;
                self.solve(j, own);
                let own = &inverse[column(j)];
                let u = inner(own, &self.residual[j..]);
                pull[j] = u;
                let weighted = lanes!(|i| share[i] * u[i]);
                scores.pull[j] += across(share, &u);
                for k in 0..=j {
                    scores.scatter[start(j) + k] += across(&weighted, &pull[k]);
                    scores.precision[start(j) + k] += across(share, &inner(own, &inverse[column(k)][j - k..]));
                }
            }
        })
    }

    /// The posterior of a·θ under this component, with a weight of 1.
    ///
    /// Let o mark the observed metrics and m the missing, with α = L⁻¹(Σa)ₒ and γ = L⁻¹(S aₒ − Σₒₘ aₘ). Starting from the
    /// prior, the mean is a·μ + α·z and the variance aᵀΣa − α·α. Starting from the data, they are aₒ·xₒ + aₘ·μₘ − γ·z and
    /// α·γ + aₘ·(Σa)ₘ. Whichever of α and γ is the shorter keeps the digits, however Σ and S differ in size.
    pub fn posterior(&self, rows: &Rows, pattern: &Matrix, normal: &MultiNormal, a: &[f64]) -> Piece {
        let used: Vec<usize> = (0..a.len()).filter(|&k| a[k] != 0.0).collect();
        let (mut alpha, mut gamma) = (Vec::with_capacity(a.len()), Vec::with_capacity(a.len()));
        vectorised!({
            let (mut raw, mut unseen, centre) = ([0.0; WIDTH], [0.0; WIDTH], dot(a, &normal.mean));
            let mut spread = 0.0;
            for (j, cells) in rows.metrics.iter().enumerate() {
                let (mut signal, mut error) = (0.0, [0.0; WIDTH]);
                for &k in &used {
                    let (noise, seen, a) = (rows.noise(pattern, j, k), &rows.metrics[k].seen, a[k]);
                    let covariance = normal.covariance[[j, k]];
                    signal += covariance * a;
                    error = lanes!(|i| error[i] + a * (noise[i] - (1.0 - seen[i]) * covariance));
                }
                alpha.push(lanes!(|i| cells.seen[i] * signal));
                gamma.push(lanes!(|i| cells.seen[i] * error[i]));
                let (a, mean) = (a[j], normal.mean[j]);
                spread += a * signal;
                raw = lanes!(|i| raw[i] + a * (cells.x[i] + (1.0 - cells.seen[i]) * mean));
                unseen = lanes!(|i| unseen[i] + (1.0 - cells.seen[i]) * a * signal);
            }
            self.solve(0, &mut alpha);
            self.solve(0, &mut gamma);
            let (from_prior, from_raw) = (inner(&alpha, &self.residual), inner(&gamma, &self.residual));
            let (signal, error, shared) = (inner(&alpha, &alpha), inner(&gamma, &gamma), inner(&alpha, &gamma));
            let mean = lanes!(|i| if error[i] <= signal[i] { raw[i] - from_raw[i] } else { centre + from_prior[i] });
            let variance = lanes!(|i| if error[i] <= signal[i] { shared[i] + unseen[i] } else { spread - signal[i] });
            Piece::whole(mean, lanes!(|i| variance[i].max(0.0)))
        })
    }
}
