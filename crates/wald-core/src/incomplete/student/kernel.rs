//! What a row under Student's t says about a normal component of the prior.

use super::nodes::Nodes;
use crate::lanes;
use crate::learn::{BLOCK, Columns, Component, ConjugateForm, RowKernel, Terms};
use crate::numeric::largest;
use crate::numeric::vector::{ln, rough_exp};
use crate::posterior::{Lanes, WIDTH};

/// Minus the log of the relative error. It swings about 0 from row to row, and moves no fit by a hundredth of its doubt.
const ACCURACY: f64 = 9.0;
/// Past these degrees of freedom, rows are normal as far as a prior's fit can tell.
const NEARLY_NORMAL: f64 = 500.0;
/// Rows with fewer than these share a class.
const FEWEST_DF: f64 = 0.01;
/// Classes of rows in each unit of ln(1 + 1/df), on which the t's shape depends evenly.
const CLASSES: f64 = 50.0;
/// A row that needs more nodes lies over 1e30 standard errors from the component.
const MOST_NODES: f64 = 1000.0;

/// The marginal likelihood of rows in classes of like degrees of freedom.
pub(super) struct StudentKernel(Vec<Nodes>);

impl StudentKernel {
    /// The kernel and each row's class, unless every row is as good as normal.
    pub fn new(df: &[f64]) -> Option<(Self, Vec<u32>)> {
        let places = each!(df, |df| if df > 0.0 { CLASSES * ln(1.0 + 1.0 / df.max(FEWEST_DF)) } else { 0.0 });
        let classes: Vec<u32> = places.into_iter().map(|place| (place + 0.5) as u32).collect();
        let mut totals = vec![(0.0, 0.0); classes.iter().max().map_or(0, |&last| last as usize + 1)];
        for (&class, df) in classes.iter().zip(df).filter(|(_, df)| **df > 0.0) {
            let (rows, reciprocals) = &mut totals[class as usize];
            *rows += 1.0;
            *reciprocals += df.recip();
        }
        let harmonic_mean = |&(rows, reciprocals): &(f64, f64)| (rows / reciprocals).min(NEARLY_NORMAL);
        let nodes: Vec<Nodes> = totals.iter().map(|total| Nodes::new(harmonic_mean(total), ACCURACY)).collect();
        nodes.iter().any(|nodes| nodes.df < NEARLY_NORMAL).then_some((Self(nodes), classes))
    }
}

impl RowKernel for StudentKernel {
    fn fill(&self, _: ConjugateForm, component: Component, columns: Columns, out: &mut Terms) {
        let Columns { x, size, shift, stretch, kind } = columns;
        let variance = component.spread.exp();
        let rows = x.len().min(BLOCK);
        for start in (0..rows).step_by(WIDTH) {
            let row = |i: usize| (start + i).min(rows - 1);
            let distance = lanes!(|i| x[row(i)] - component.centre - shift.get(row(i)).unwrap_or(&0.0));
            let nodes: [Nodes; WIDTH] = std::array::from_fn(|i| self.0[kind[row(i)] as usize]);
            let variance = lanes!(|i| variance * stretch.get(row(i)).map_or(1.0, |stretch| stretch.exp()));
            let terms = marginal(&distance, &lanes!(|i| size[row(i)]), &variance, &nodes);
            (0..WIDTH.min(rows - start)).for_each(|i| out.set(start + i, terms.each_ref().map(|column| column[i])));
        }
    }
}

/// ln Σ wⱼ N(distance; variance + 1/(λⱼ size)) over the normal's peak, with its derivatives as in [`Terms`].
///
/// Variances are measured in `total`, that at λ = 1. With q a node's precision and m its squared distance, each
/// derivative is made of the posterior means of q, qm, q², q²m and q²m².
fn marginal(distance: &Lanes, size: &Lanes, variance: &Lanes, nodes: &[Nodes; WIDTH]) -> [Lanes; 6] {
    vectorised!({
        let over_total = lanes!(|i| 1.0 / (variance[i] + 1.0 / size[i]));
        let share = lanes!(|i| variance[i] * over_total[i]);
        let noise_share = lanes!(|i| (over_total[i] / size[i]).max(f64::MIN_POSITIVE));
        let square = lanes!(|i| (distance[i] * over_total[i] * distance[i]).min(1e250));
        let log_root = lanes!(|i| 0.5 * ln(noise_share[i]));
        // The marginal is at least about that of a normal row, and at least the t at the mean squared distance.
        let df = lanes!(|i| nodes[i].df);
        let mean_square = lanes!(|i| ((square[i] + share[i]) / noise_share[i]).min(1e290));
        let of_t = lanes!(|i| 0.5 * (df[i] + 1.0) * ln(1.0 + mean_square[i] / df[i]));
        let depth = lanes!(|i| of_t[i].min(0.5 * square[i] - log_root[i]));
        let count = largest(lanes!(|i| nodes[i].needed(depth[i]))).min(MOST_NODES);

        let (half_df, step) = (lanes!(|i| 0.5 * df[i]), lanes!(|i| nodes[i].step));
        let (up, down) = (lanes!(|i| rough_exp(step[i])), lanes!(|i| rough_exp(-step[i])));
        let mut precision = lanes!(|i| rough_exp(nodes[i].first));
        let mut noise = lanes!(|i| noise_share[i] / precision[i]);
        let mut log = lanes!(|i| nodes[i].log_peak + half_df[i] * (1.0 + nodes[i].first) + depth[i] + log_root[i]);
        let mut sums = [[0.0; WIDTH]; 6];
        for _ in 0..count as usize {
            for i in 0..WIDTH {
                let q = 1.0 / (share[i] + noise[i]);
                let m = (square[i] * q).min(1e8);
                let term = rough_exp((log[i] - half_df[i] * precision[i] - 0.5 * m).min(500.0)) * q.sqrt();
                let (once, twice) = (term * q, term * q * q);
                sums[0][i] += term;
                sums[1][i] += once;
                sums[2][i] += once * m;
                sums[3][i] += twice;
                sums[4][i] += twice * m;
                sums[5][i] += twice * m * m;
                log[i] -= half_df[i] * step[i];
                precision[i] *= down[i];
                noise[i] *= up[i];
            }
        }
        let total = lanes!(|i| sums[0][i].max(f64::MIN_POSITIVE));
        let [q, qm, qq, qqm, qqmm] = [1, 2, 3, 4, 5].map(|k| lanes!(|i| sums[k][i] / total[i]));
        let pull = lanes!(|i| distance[i] * over_total[i]);
        let centre = lanes!(|i| pull[i] * q[i]);
        let spread = lanes!(|i| 0.5 * share[i] * (qm[i] - q[i]));
        [
            lanes!(|i| ln(total[i]) - depth[i]),
            centre,
            spread,
            lanes!(|i| (qm[i] - q[i]) * over_total[i] - centre[i] * centre[i]),
            lanes!(|i| 0.5 * share[i] * pull[i] * (qqm[i] - 3.0 * qq[i]) - centre[i] * spread[i]),
            lanes!(|i| {
                0.25 * share[i] * share[i] * (qqmm[i] - 6.0 * qqm[i] + 3.0 * qq[i]) + spread[i] * (1.0 - spread[i])
            }),
        ]
    })
}
