//! The mean log-likelihood of a prior, as the solver sees it.

use super::rows::RowKernels;
use super::scales::{Scales, TOO_FINE};
use crate::Result;
use crate::numeric::chebyshev::Panel;
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::threads::Share;
use crate::numeric::vector::{add_scaled, dot};
use crate::numeric::{largest, smallest};
use crate::solver::{Columns, Measure, Objective};
use rayon::prelude::*;

/// The most multiplications in one Newton step, which is about a second's work.
const MOST_WORK: f64 = 3e10;
/// The rounding in a sum over the rows, beyond that of its terms.
pub(super) const SUM_ROUNDING: f64 = 1e-12;

/// F = mean ln q(xᵢ) + ∫ c dΛ, whose Hessian has uᵢ(θ) = √shareᵢ p_θ(xᵢ)/q(xᵢ).
pub(super) struct MeanLogLikelihood<'a> {
    /// The rows, in groups of like width. A narrow group reaches few atoms, and so adds only a band to the Hessian.
    pub groups: Vec<RowKernels<'a>>,
    /// The edges of the panels that suit each group, if there are several.
    pub own_breaks: Vec<&'a [f64]>,
    scales: &'a Scales,
    /// c: the gradient of the raw rows less that of these, at the last measure.
    pub correction: Option<Curve>,
}

impl<'a> MeanLogLikelihood<'a> {
    pub fn new(groups: Vec<RowKernels<'a>>, scales: &'a Scales) -> Self {
        Self { groups, own_breaks: Vec::new(), scales, correction: None }
    }

    /// Where atoms may lie.
    pub fn span(&self) -> crate::Interval {
        self.scales.span
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.groups.iter().map(RowKernels::len).sum()
    }

    /// These atoms, with weights from a few steps of EM.
    pub fn start(&self, atoms: Vec<f64>) -> Result<Measure> {
        if self.groups.iter().map(|rows| rows.work(&atoms)).sum::<f64>() > MOST_WORK {
            refuse!(Limit: "{TOO_FINE}")
        }
        let mut measure = Measure { weights: vec![1.0; atoms.len()], atoms }.normalised();
        let floor = 0.01 * smallest(self.groups.iter().map(RowKernels::least_share));
        for _ in 0..3 {
            let gradients = self.gradients(&self.state(&measure, None)?, &measure.atoms)?;
            measure.weights = each!(&measure.weights, &gradients, |weight, g| (weight * g).max(floor));
        }
        Ok(measure.normalised())
    }

    /// Sets the correction that makes the gradient at this measure the raw rows' own. There must be none yet.
    pub fn correct(&mut self, measure: &Measure, raw_gradient: &Curve) -> Result<()> {
        let nodes: Vec<f64> =
            raw_gradient.panels.iter().flat_map(|panel| Panel::nodes(panel.low, panel.high)).collect();
        let own = self.gradients(&self.state(measure, None)?, &nodes)?;
        let difference = |(panel, own): (&Panel, &[f64])| {
            Panel::new(panel.low, panel.high, std::array::from_fn(|i| panel.values[i] - own[i]))
        };
        let panels =
            raw_gradient.panels.iter().zip(own.chunks(nodes.len() / raw_gradient.panels.len())).map(difference);
        self.correction = Some(Curve { panels: panels.collect() });
        Ok(())
    }

    /// The rise in F from one measure to another, each given with its state, and the least rise in one row's term.
    pub fn gain(&self, from: (&Measure, &[Vec<f64>]), to: (&Measure, &[Vec<f64>])) -> (f64, f64) {
        let corrected = |measure: &Measure| -> f64 {
            measure.atoms.iter().zip(&measure.weights).map(|(atom, weight)| weight * self.correction_at(*atom)).sum()
        };
        let (mut gain, mut least) = (corrected(to.0) - corrected(from.0), f64::INFINITY);
        for ((rows, before), after) in self.groups.iter().zip(from.1).zip(to.1) {
            let rises = each!(before, after, |before, after| before - after);
            gain += rises.iter().zip(rows.roots(0..rows.len())).map(|(rise, root)| root * root * rise).sum::<f64>();
            least = least.min(smallest(rises));
        }
        (gain, least)
    }

    /// The gradient in the weights of these sorted atoms, and minus the Hessian, row by row. The Hessian only sets
    /// the pace of a search, so it takes each run of like rows as one.
    pub(crate) fn in_weights(&self, offsets: &[Vec<f64>], atoms: &[f64]) -> (Vec<f64>, Vec<f64>) {
        let count = atoms.len();
        let mut gradients: Vec<f64> = atoms.iter().map(|&theta| self.correction_at(theta)).collect();
        let mut hessian = vec![0.0; count * count];
        let of_group = |(kernels, offsets): (&RowKernels, &Vec<f64>)| {
            // The products are taken two vectors by two, so neighbours share a window.
            let of_pair = |pair: &[f64]| {
                let thetas = [pair[0], pair[pair.len() - 1]];
                let (runs, rows) =
                    kernels.whole_runs(kernels.reaching(thetas[0]).start..kernels.reaching(thetas[1]).end);
                let vectors = thetas.map(|theta| kernels.ratios_at(offsets, rows.clone(), theta));
                let [first, second] = vectors.each_ref().map(|u| vectorised!(dot(u, kernels.roots(rows.clone()))));
                let vectors = vectors.map(|u| kernels.projected(runs.clone(), u));
                Columns { gradients: [first, second, 0.0], first: runs.start, vectors }
            };
            let pairs: Vec<Columns> = atoms.chunks(2).shared_map(1, of_pair).collect();
            (Columns::gram(&pairs), pairs.iter().map(|pair| pair.gradients).collect::<Vec<_>>())
        };
        for (mut gram, pairs) in self.groups.iter().zip(offsets).shared_map(1, of_group) {
            gradients.iter_mut().enumerate().for_each(|(k, sum)| *sum += pairs[k / 2][k % 2]);
            for (i, (first, entries)) in gram.rows_mut().enumerate().take(count) {
                vectorised!(add_scaled(&mut hessian[i * count + first..][..entries.len()], 1.0, entries));
            }
        }
        for i in 0..count {
            (0..i).for_each(|j| hessian[j * count + i] = hessian[i * count + j]);
        }
        (gradients, hessian)
    }

    /// The gradient between these breaks, to this accuracy where it peaks. A wide group's term is smooth, so it is
    /// summed on its own few panels and then interpolated.
    pub fn gradient_curve(&self, offsets: &<Self as Objective>::State, breaks: &[f64], accuracy: f64) -> Result<Curve> {
        let (goal, noise) = (Goal::Maximum(accuracy), 0.1 * self.noise());
        if self.own_breaks.len() < 2 {
            return Curve::fit(|thetas| self.gradients(offsets, thetas), breaks, goal, noise);
        }
        let most = (accuracy / self.groups.len() as f64).max(self.noise());
        let term = |((rows, offsets), breaks): ((&RowKernels, &Vec<f64>), &&[f64])| {
            Curve::fit(|thetas| rows.gradients(offsets, thetas), breaks, Goal::Values(most), most)
        };
        let terms: Vec<Curve> =
            self.groups.iter().zip(offsets).zip(&self.own_breaks).shared_map(1, term).collect::<Result<_>>()?;
        Ok(Curve::sum(terms.iter().chain(&self.correction), breaks, goal, accuracy.max(noise)))
    }

    fn correction_at(&self, theta: f64) -> f64 {
        self.correction.as_ref().map_or(0.0, |curve| curve.at(theta))
    }

    /// One group's term around one atom. The first group's carries the correction.
    fn around(&self, group: usize, offsets: &[f64], stencil: &[f64; 3]) -> Columns {
        let kernels = &self.groups[group];
        let rows = kernels.reaching(stencil[1]);
        let u = stencil.map(|theta| kernels.ratios_at(offsets, rows.clone(), theta));
        let correction = |theta: f64| if group == 0 { self.correction_at(theta) } else { 0.0 };
        let gradients =
            [0, 1, 2].map(|i| vectorised!(dot(&u[i], kernels.roots(rows.clone()))) + correction(stencil[i]));
        let [below, here, above] = u;
        Columns { gradients, first: rows.start, vectors: [here, each!(&above, &below, |above, below| above - below)] }
    }
}

impl Objective for MeanLogLikelihood<'_> {
    /// The offsets of each group's rows.
    type State = Vec<Vec<f64>>;

    fn anchors(&self) -> Vec<f64> {
        vec![self.scales.span.low, self.scales.span.high]
    }

    fn breaks(&self) -> Vec<f64> {
        self.scales.breaks()
    }

    fn resolution(&self, theta: f64) -> f64 {
        self.scales.resolution(theta)
    }

    fn noise(&self) -> f64 {
        SUM_ROUNDING + largest(self.groups.iter().map(|rows| rows.kernel.rounding))
    }

    fn state(&self, measure: &Measure, _last: Option<&Self::State>) -> Result<Self::State> {
        self.groups.iter().shared_map(1, |rows| rows.offsets(measure)).collect()
    }

    fn gradients(&self, offsets: &Self::State, thetas: &[f64]) -> Result<Vec<f64>> {
        let terms = self.groups.iter().zip(offsets).shared_map(1, |(rows, offsets)| rows.gradients(offsets, thetas));
        let mut total: Vec<f64> = thetas.iter().map(|&theta| self.correction_at(theta)).collect();
        for term in terms.collect::<Result<Vec<_>>>()? {
            vectorised!(add_scaled(&mut total, 1.0, &term));
        }
        Ok(total)
    }

    fn columns(&self, offsets: &Self::State, stencils: &[[f64; 3]]) -> Result<Vec<Columns>> {
        let atoms = stencils.len();
        let terms = (0..self.groups.len() * atoms).into_par_iter().with_min_len(1 + 100_000 / self.rows());
        Ok(terms.map(|i| self.around(i / atoms, &offsets[i / atoms], &stencils[i % atoms])).collect())
    }
}
