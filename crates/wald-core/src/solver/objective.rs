//! What the solver asks of its clients.

use super::Measure;
use crate::Result;
use crate::numeric::skyline::Skyline;
use crate::numeric::threads::Share;
use crate::numeric::vector::{add_scaled, dot, dots};

/// A concave function F of a measure on a closed range, with Hessian ∂²F/∂w(θ)∂w(θ′) = −u(θ)·u(θ′).
pub trait Objective: Sync {
    /// Whatever g and u need to know about the measure.
    type State: Sync;

    /// The sorted places at which an atom stays put: the ends of the range, and any kinks of g between them.
    fn anchors(&self) -> Vec<f64>;
    /// Sorted edges of panels that cover the range, include the anchors, and are a few resolutions wide.
    fn breaks(&self) -> Vec<f64>;
    /// The distance over which g can change shape: about one standard error.
    fn resolution(&self, theta: f64) -> f64;
    /// The relative gap below which rounding errors in g hide any progress.
    fn noise(&self) -> f64;

    /// The state at a measure. The last state may give good first guesses.
    fn state(&self, measure: &Measure, last: Option<&Self::State>) -> Result<Self::State>;
    /// g at each θ.
    fn gradients(&self, state: &Self::State, thetas: &[f64]) -> Result<Vec<f64>>;
    /// g and u around each atom, which is given as the three values θ − ε, θ and θ + ε. An F that is a sum of
    /// terms, each with windows of its own, may give all the atoms' columns for one term after another.
    fn columns(&self, state: &Self::State, stencils: &[[f64; 3]]) -> Result<Vec<Columns>>;

    /// Whether θ takes only the anchors' values.
    fn is_finite(&self) -> bool {
        false
    }

    /// Charges the solver's own work, and says whether it may go on.
    fn afford(&self, _work: usize) -> bool {
        true
    }
}

/// The objective around one atom. u is zero outside a window.
pub struct Columns {
    /// g at θ − ε, θ and θ + ε.
    pub gradients: [f64; 3],
    /// Where the window starts.
    pub first: usize,
    /// u(θ), and u(θ + ε) − u(θ − ε). A finite objective, whose atoms never move, leaves the second empty.
    pub vectors: [Vec<f64>; 2],
}

impl Columns {
    /// The gradients around each of so many atoms and the [`Self::gram`] matrix, summed over the terms of F.
    pub(super) fn summed(columns: &[Self], atoms: usize) -> (Vec<[f64; 3]>, Skyline) {
        let total =
            |k: usize| [0, 1, 2].map(|i| columns[k..].iter().step_by(atoms).map(|term| term.gradients[i]).sum());
        let mut grams: Vec<Skyline> = columns.chunks(atoms).map(Self::gram).collect();
        if grams.len() > 1 {
            let mut firsts: Vec<usize> = (0..2 * atoms).collect();
            for gram in &mut grams {
                firsts.iter_mut().zip(gram.rows_mut()).for_each(|(least, (first, _))| *least = first.min(*least));
            }
            let mut sum = Skyline::new(firsts);
            for gram in &mut grams {
                for ((least, sum), (first, row)) in sum.rows_mut().zip(gram.rows_mut()) {
                    add_scaled(&mut sum[first - least..], 1.0, row);
                }
            }
            grams = vec![sum];
        }
        ((0..atoms).map(total).collect(), grams.swap_remove(0))
    }

    /// The inner products of every two vectors. Atoms whose windows don't meet leave the matrix banded.
    pub fn gram(columns: &[Self]) -> Skyline {
        // Where observations fall as θ rises, as under a rate, the windows are counted from the other end.
        let falling = columns[0].first > columns[columns.len() - 1].first;
        let window = |k: usize| {
            let (first, end) = (columns[k].first, columns[k].first + columns[k].vectors[0].len());
            if falling { usize::MAX - end..usize::MAX - first } else { first..end }
        };
        let mut reach: Vec<usize> = (0..columns.len()).map(|k| window(k).end).collect();
        (1..reach.len()).for_each(|k| reach[k] = reach[k].max(reach[k - 1]));
        let nearest = |k: usize| reach.partition_point(|&end| end <= window(k).start).min(k);
        let mut gram = Skyline::new((0..2 * columns.len()).map(|row| 2 * nearest(row / 2)).collect());
        // An atom's two rows are filled together, so that each vector is read once for four products.
        let fill = |(own, rows): (&Self, &mut [(usize, &mut [f64])])| {
            let (first, end) = (rows[0].0, own.first + own.vectors[0].len());
            for (j, other) in columns[first / 2..].iter().take(rows[1].1.len() / 2).enumerate() {
                let (from, to) = (own.first.max(other.first), end.min(other.first + other.vectors[0].len()));
                if from < to && own.vectors[1].is_empty() {
                    let [a, b] = [own, other].map(|at| &at.vectors[0][from - at.first..to - at.first]);
                    rows[0].1[2 * j] = vectorised!(dot(a, b));
                } else if from < to {
                    let [a, b] =
                        [own, other].map(|at| at.vectors.each_ref().map(|u| &u[from - at.first..to - at.first]));
                    for ((_, entries), products) in rows.iter_mut().zip(dots(a, b)) {
                        entries[2 * j..].iter_mut().zip(products).for_each(|(entry, product)| *entry = product);
                    }
                }
            }
        };
        let mut rows: Vec<_> = gram.rows_mut().collect();
        if columns.iter().map(|columns| columns.vectors[0].len()).sum::<usize>() < 10_000 {
            columns.iter().zip(rows.chunks_mut(2)).for_each(fill);
        } else {
            columns.iter().zip(rows.chunks_mut(2)).shared_for_each(1, fill);
        }
        gram
    }
}
