//! The mean log-likelihood of a prior, as the solver sees it.

use super::rows::RowKernels;
use super::scales::{Scales, TOO_FINE};
use crate::Result;
use crate::numeric::chart::Point;
use crate::numeric::chebyshev::Panel;
use crate::numeric::curve::Curve;
use crate::numeric::vector::dot;
use crate::solver::{Columns, Measure, Objective};
use rayon::prelude::*;

/// The most multiplications in one Newton step, which is about a second's work.
const MOST_WORK: f64 = 3e10;

/// F = mean ln q(xᵢ) + ∫ c dΛ, whose Hessian has uᵢ(θ) = √shareᵢ p_θ(xᵢ)/q(xᵢ).
pub(super) struct MeanLogLikelihood<'a> {
    pub rows: RowKernels<'a>,
    pub scales: &'a Scales,
    pub breaks: &'a [f64],
    /// c: the gradient of the raw rows less that of these, at the last measure.
    pub correction: Option<Curve>,
}

impl MeanLogLikelihood<'_> {
    /// Atoms near every row, with weights from a few steps of EM.
    pub fn start(&self) -> Result<Measure> {
        let atoms = self.scales.first_atoms();
        require!(self.rows.work(&atoms) <= MOST_WORK, "{TOO_FINE}");
        let mut measure = Measure { weights: vec![1.0; atoms.len()], atoms }.normalised();
        let floor = 0.01 * self.rows.least_share();
        for _ in 0..3 {
            let gradients = self.gradients(&self.state(&measure, None)?, &measure.atoms)?;
            measure.weights = each!(&measure.weights, &gradients, |weight, g| (weight * g).max(floor));
        }
        Ok(measure.normalised())
    }

    /// Sets the correction that makes the gradient at this measure the raw rows' own.
    pub fn correct(&mut self, measure: &Measure, raw_gradient: &Curve) -> Result<()> {
        let nodes: Vec<f64> =
            raw_gradient.panels.iter().flat_map(|panel| Panel::nodes(panel.low, panel.high)).collect();
        let own = self.rows.gradients(&self.rows.offsets(measure)?, &nodes)?;
        let difference = |(panel, own): (&Panel, &[f64])| {
            Panel::new(panel.low, panel.high, std::array::from_fn(|i| panel.values[i] - own[i]))
        };
        let panels =
            raw_gradient.panels.iter().zip(own.chunks(nodes.len() / raw_gradient.panels.len())).map(difference);
        self.correction = Some(Curve { panels: panels.collect() });
        Ok(())
    }

    /// The measure without the atoms whose loss moves the gradient by far less than the tolerance.
    pub fn pruned(&self, measure: &Measure, offsets: &Vec<f64>, tolerance: f64) -> Result<Measure> {
        let stencils: Vec<[f64; 3]> = measure.atoms.iter().map(|&theta| [theta; 3]).collect();
        let columns = self.columns(offsets, &stencils)?;
        // Without an atom, g there rises by about w |u|².
        let needed = |k: &usize| {
            let (u, slack) = (&columns[*k].vectors[0], 1.0 - columns[*k].gradients[1]);
            let rise = measure.weights[*k] * vectorised!(dot(u, u));
            rise > 0.1 * tolerance || rise > slack
        };
        let kept = (0..stencils.len()).filter(needed).map(|k| (measure.atoms[k], measure.weights[k]));
        let (atoms, weights) = kept.unzip();
        Ok(Measure { atoms, weights }.normalised())
    }

    fn correction_at(&self, theta: f64) -> f64 {
        self.correction.as_ref().map_or(0.0, |curve| curve.at(theta))
    }
}

impl Objective for MeanLogLikelihood<'_> {
    /// The rows' offsets.
    type State = Vec<f64>;

    fn anchors(&self) -> Vec<f64> {
        vec![self.scales.span.low, self.scales.span.high]
    }

    fn breaks(&self) -> Vec<f64> {
        self.breaks.to_vec()
    }

    fn resolution(&self, theta: f64) -> f64 {
        self.scales.resolution(theta)
    }

    fn noise(&self) -> f64 {
        1e-12 + self.rows.kernel.rounding
    }

    fn state(&self, measure: &Measure, _last: Option<&Vec<f64>>) -> Result<Vec<f64>> {
        self.rows.offsets(measure)
    }

    fn gradients(&self, offsets: &Vec<f64>, thetas: &[f64]) -> Result<Vec<f64>> {
        let own = self.rows.gradients(offsets, thetas)?;
        Ok(own.into_iter().zip(thetas).map(|(g, &theta)| g + self.correction_at(theta)).collect())
    }

    fn columns(&self, offsets: &Vec<f64>, stencils: &[[f64; 3]]) -> Result<Vec<Columns>> {
        let around = |stencil: &[f64; 3]| {
            let rows = self.rows.reaching(stencil[1]);
            let u = stencil.map(|theta| {
                let mut u = vec![0.0; rows.len()];
                self.rows.ratios(offsets, rows.clone(), Point::new(theta), &mut u);
                u
            });
            let gradient =
                |i: usize| vectorised!(dot(&u[i], self.rows.roots(rows.clone()))) + self.correction_at(stencil[i]);
            let (gradients, [below, here, above]) = ([0, 1, 2].map(gradient), u);
            Columns {
                gradients,
                first: rows.start,
                vectors: [here, each!(&above, &below, |above, below| above - below)],
            }
        };
        Ok(stencils.par_iter().with_min_len(1 + 100_000 / self.rows.len()).map(around).collect())
    }
}
