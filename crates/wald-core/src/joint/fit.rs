//! A mixture of a given size, fitted from a start.
//!
//! The log-likelihood gains ½ ln w for each weight, and ½ ln |Σ (Σ + N)⁻¹| for each covariance, with N a typical noise.
//! That is next to nothing where Σ is large, and keeps a variance about one standard error of itself away from 0.

use super::factor::{Scores, start};
use super::quasi_newton::climb;
use super::training::Training;
use super::{Matrix, Mixture, MultiNormal};

/// Steps between changes of coordinates, which follow the mixture as it moves.
const ROUND: usize = 25;
const MOST_ROUNDS: usize = 40;
/// After a round that gains more than this for each unit, the coordinates may no longer suit, and a stall may be theirs.
const LONG_CLIMB: f64 = 0.05;

fn unpacked(size: usize, packed: &[f64]) -> Matrix {
    Matrix::new(size, |i, j| packed[start(i.max(j)) + i.min(j)])
}

/// A mixture, and what the rows say of each component.
#[derive(Clone)]
pub(super) struct Fitted {
    pub mixture: Mixture,
    pub log_likelihood: f64,
    pub scores: Vec<Scores>,
    pub converged: bool,
}

impl Fitted {
    pub fn at(training: &Training, mixture: Mixture) -> Self {
        let (log_likelihood, scores) = training.score(&mixture);
        Self { mixture, log_likelihood, scores, converged: false }
    }

    /// T̄: the harmonic mean of Σ + S over a component's rows and one typical row.
    pub fn total(&self, training: &Training, k: usize) -> Matrix {
        let typical = self.mixture[k].1.covariance.plus(1.0, &training.diagonal(|bulk| bulk.noise)).inverse();
        let Scores { count, precision, .. } = &self.scores[k];
        unpacked(training.size(), precision).plus(1.0, &typical).inverse().scaled(count + 1.0)
    }

    /// Climbs for up to so many rounds, until a few steps gain less than `tolerance`.
    pub(crate) fn improved(mut self, training: &Training, rounds: usize, tolerance: f64) -> Self {
        for _ in 0..rounds {
            let frame = Frame::around(training, &self);
            let f = |at: &[f64]| {
                let (mixture, roots) = frame.mixture(at);
                frame.objective(&Self::at(training, mixture), &roots)
            };
            let reach = frame.reach();
            let start = frame.objective(&self, &frame.mixture(&vec![0.0; reach.len()]).1);
            let climbed = climb(f, start, &reach, (ROUND, tolerance));
            self = Self::at(training, frame.mixture(&climbed.at).0);
            self.converged = climbed.level && climbed.gain < LONG_CLIMB * training.count + tolerance;
            if self.converged || training.monitor.is_stopped() {
                break;
            }
        }
        self
    }

    pub fn finished(self, training: &Training, tolerance: f64) -> Self {
        self.improved(training, MOST_ROUNDS, tolerance)
    }
}

/// One component's coordinates. With C Cᵀ = T̄/n, they are a in μ + C a, and a lower triangle E in L + C E D, where
/// Σ = L Lᵀ and D is diagonal. The information about each is then near 1, whatever the metrics' units.
struct Axes {
    log_weight: f64,
    mean: Vec<f64>,
    root: Matrix,
    /// C.
    scale: Matrix,
    /// D.
    stretch: Vec<f64>,
    /// √n.
    root_count: f64,
}

impl Axes {
    fn new((weight, normal): &(f64, MultiNormal), total: &Matrix, count: f64) -> Self {
        let (root, whole, root_count) = (normal.covariance.root(), total.root(), count.sqrt());
        let signal = whole.lower_inverse().times(&root).transposed();
        // The likelihood bends a column of L by its share of the signal, and the penalty bends a small one.
        let share = |column: &[f64]| column.iter().map(|entry| entry * entry).sum::<f64>();
        let stretch = signal.rows().map(|column| (1.5 * share(column) + 2.0 / root_count).sqrt().recip()).collect();
        let (mean, scale) = (normal.mean.clone(), whole.scaled(1.0 / root_count));
        Self { log_weight: weight.ln(), mean, root, scale, stretch, root_count }
    }
}

/// Coordinates around a mixture: for each component its log-weight, then a, then E by rows.
struct Frame {
    axes: Vec<Axes>,
    noise: Matrix,
    count: f64,
}

impl Frame {
    fn around(training: &Training, fitted: &Fitted) -> Self {
        let axes = |k: usize| Axes::new(&fitted.mixture[k], &fitted.total(training, k), fitted.scores[k].count + 1.0);
        let noise = training.diagonal(|bulk| bulk.noise);
        Self { axes: (0..fitted.mixture.len()).map(axes).collect(), noise, count: training.count }
    }

    /// The number of one component's coordinates.
    fn width(&self) -> usize {
        start(self.noise.size() + 1)
    }

    /// A step of √n is about as long as a component is wide.
    fn reach(&self) -> Vec<f64> {
        self.axes.iter().flat_map(|axes| vec![axes.root_count; self.width()]).collect()
    }

    /// The mixture at these coordinates, and each component's L.
    fn mixture(&self, at: &[f64]) -> (Mixture, Vec<Matrix>) {
        let size = self.noise.size();
        let component = |(axes, at): (&Axes, &[f64])| {
            let (a, lower) = at[1..].split_at(size);
            let mean = axes.scale.apply(a).iter().zip(&axes.mean).map(|(shift, mean)| mean + shift).collect();
            let change = Matrix::new(size, |i, j| if j <= i { lower[start(i) + j] * axes.stretch[j] } else { 0.0 });
            let root = axes.root.plus(1.0, &axes.scale.times(&change));
            let weight = (axes.log_weight + at[0] / axes.root_count).exp();
            ((weight, MultiNormal { mean, covariance: root.squared() }), root)
        };
        let (mut mixture, roots): (Mixture, _) = self.axes.iter().zip(at.chunks(self.width())).map(component).unzip();
        let total: f64 = mixture.iter().map(|part| part.0).sum();
        mixture.iter_mut().for_each(|part| part.0 /= total);
        (mixture, roots)
    }

    /// The penalised log-likelihood, and its gradient in these coordinates.
    fn objective(&self, fitted: &Fitted, roots: &[Matrix]) -> (f64, Vec<f64>) {
        let (size, units) = (self.noise.size(), self.count + 0.5 * self.axes.len() as f64);
        let (mut value, mut gradient) = (fitted.log_likelihood, Vec::new());
        for (k, (axes, root)) in self.axes.iter().zip(roots).enumerate() {
            let ((weight, normal), scores) = (&fitted.mixture[k], &fitted.scores[k]);
            let padded = normal.covariance.plus(1.0, &self.noise);
            let padded_root = padded.root();
            value +=
                0.5 * weight.ln() + (0..size).map(|i| (root[[i, i]] / padded_root[[i, i]]).abs().ln()).sum::<f64>();
            let by_covariance = unpacked(size, &scores.scatter).plus(-1.0, &unpacked(size, &scores.precision));
            let mut by_root = by_covariance.plus(-1.0, &padded.inverse()).times(root);
            (0..size).for_each(|i| by_root[[i, i]] += 1.0 / root[[i, i]]);
            let back = axes.scale.transposed();
            let by_change = back.times(&by_root);
            gradient.push((scores.count + 0.5 - units * weight) / axes.root_count);
            gradient.extend(back.apply(&scores.pull));
            (0..size).for_each(|i| gradient.extend((0..=i).map(|j| by_change[[i, j]] * axes.stretch[j])));
        }
        (value, gradient)
    }
}
