//! Many integrals against one density, on the nodes that were found for it.

use super::chart::{Chart, Points};
use super::chebyshev::{ORDER, Panel};
use super::quadrature::{Integral, Integrand};
use super::vector::{dot, ln};

/// The relative error that is accepted, and the log of the share below which a stretch is negligible.
const ACCURACY: f64 = 3e-12;
const NEGLIGIBLE: f64 = -34.0;

/// An integral over panels, that of the integrand's size, and the size of the panels' last Chebyshev terms.
#[derive(Debug, Clone, Copy, Default)]
pub struct Sums {
    pub sum: f64,
    pub size: f64,
    pub error: f64,
}

impl Sums {
    /// Adds panels, given the integrand at each one's nodes times its width.
    pub fn add(&mut self, terms: &[f64]) {
        let (weights, last_terms) = (Panel::weights(), Panel::last_terms());
        vectorised!(for terms in terms.as_chunks::<ORDER>().0 {
            let mut sizes = *terms;
            for size in &mut sizes {
                *size = size.abs();
            }
            self.sum += dot(terms, weights);
            self.size += dot(&sizes, weights);
            for row in last_terms {
                self.error += dot(terms, row).abs();
            }
        });
    }
}

/// The nodes of an integral's panels, followed by the probes beyond them.
pub struct Nodes {
    points: Points,
    /// The density at each node, times its panel's width. Its integral is 1.
    masses: Vec<f64>,
    /// At each probe, the log of the density times the width that it stands for.
    beyond: Vec<f64>,
}

impl Nodes {
    pub fn new(integral: &Integral, chart: &Chart) -> Self {
        let (panels, area) = (&integral.curve.panels, integral.curve.integral());
        let nodes = panels.iter().flat_map(|panel| Panel::nodes(panel.low, panel.high));
        let u: Vec<f64> = nodes.chain(integral.beyond.iter().map(|probe| probe.0)).collect();
        let masses = panels.iter().flat_map(|panel| panel.values.map(|value| value * (panel.width() / area))).collect();
        let log_mass = integral.log();
        Self {
            points: chart.points(&u).0,
            masses,
            beyond: integral.beyond.iter().map(|probe| probe.1 - log_mass).collect(),
        }
    }

    /// The mean of f, if these nodes resolve it and it stays negligible beyond them. f must have no narrow features.
    pub fn mean(&self, f: Integrand) -> Option<f64> {
        let count = self.masses.len();
        let mut weight = [&vec![0.0; count][..], &self.beyond].concat();
        let mut factor = f(&self.points, &mut weight);
        factor.resize(weight.len(), factor.first().copied().unwrap_or(1.0));
        let terms = each!(&factor[..count], &self.masses, |factor, mass| factor * mass);
        let mut sums = Sums::default();
        sums.add(&terms);
        let Sums { sum, size, error } = sums;
        let floor = size.ln() + NEGLIGIBLE;
        let heights = each!(&weight[count..], &factor[count..], |weight, factor| weight + ln(factor.abs()));
        // A factor past the range of an f64 comes with a weight.
        let plain = weight[..count].iter().zip(&factor).all(|(weight, factor)| *weight == 0.0 || *factor == 0.0);
        let contained =
            heights.iter().zip(&self.beyond).all(|(height, own)| *height < floor || *own == f64::NEG_INFINITY);
        (plain && contained && error <= ACCURACY * size && size.is_normal()).then_some(sum)
    }
}
