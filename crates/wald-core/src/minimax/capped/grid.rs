//! A proper prior, outlined so that it can be turned into point masses at any resolution.

use crate::minimax::taper::widened;
use crate::numeric::chart::Points;
use crate::numeric::quadrature::gauss;
use crate::numeric::{sorted, spaced};
use crate::rule::Problem;
use crate::{Belief, Interval, Result, Tails};

/// The prior is followed over at most this many standard errors on each side of its median.
const FURTHEST: f64 = 1000.0;
/// An atom with less mass is lost under the flat prior that a cap adds.
const NEGLIGIBLE: f64 = 1e-13;

pub struct PriorGrid {
    belief: Belief,
    /// Sorted values of θ, between which the prior's density is plain.
    edges: Vec<f64>,
    /// The span that holds all but 1e-4 of the prior on each side.
    middle: Interval,
    pub median: f64,
    /// The interquartile range.
    pub spread: f64,
}

impl PriorGrid {
    pub(super) fn new(belief: &Belief) -> Result<Self> {
        let distribution = belief.distribution()?;
        let at_odds = |log: f64| Tails { below: 1.0 / (1.0 + (-log).exp()), above: 1.0 / (1.0 + log.exp()) };
        let quantiles = spaced(-21.0, 21.0, 57).into_iter().map(|log| distribution.quantile(at_odds(log)));
        let mut edges = sorted(quantiles.collect());
        let bulk = Interval::new(edges[0], edges[edges.len() - 1]);
        let around = |(centre, width): (f64, f64)| [-5.0, -2.5, 0.0, 2.5, 5.0].map(|step| centre + step * width);
        edges.extend(belief.bumps().into_iter().take(40).flat_map(around).filter(|theta| bulk.contains(*theta)));
        let [low, median, high] = [0.25, 0.5, 0.75].map(|p| distribution.quantile(Tails::below(p)));
        let middle = Interval::new(distribution.quantile(at_odds(-9.2)), distribution.quantile(at_odds(9.2)));
        Ok(Self { belief: belief.clone(), edges: sorted(edges), middle, median, spread: high - low })
    }

    /// The span that holds all but about 1e-9 of the prior, or as much of it as is followed, and whether that is
    /// nearly all of it.
    pub(super) fn core(&self, problem: &Problem) -> (Interval, bool) {
        let bulk = Interval::new(self.edges[0], self.edges[self.edges.len() - 1]);
        let core = match problem.model.march(bulk.low, bulk.high, 1.0, FURTHEST as usize) {
            Some(_) => bulk,
            None => bulk.intersect(widened(problem, Interval::new(self.median, self.median), FURTHEST)),
        };
        (core, core.covers(self.middle))
    }

    /// The prior on a span as point masses: two for each cell, which match its first four moments.
    pub(super) fn discretised(&self, cells: &[f64]) -> Vec<(f64, f64)> {
        let span = Interval::new(cells[0], cells[cells.len() - 1]);
        let edges =
            sorted(self.edges.iter().copied().filter(|edge| span.contains(*edge)).chain(cells.to_vec()).collect());
        let (theta, width): (Vec<f64>, Vec<f64>) = edges.windows(2).flat_map(|cell| gauss(cell[0], cell[1])).unzip();
        let (mut atoms, log_density) = self.belief.measure(&Points::new(theta.clone()));
        let masses: Vec<(f64, f64)> = (0..theta.len()).map(|i| (theta[i], width[i] * log_density[i].exp())).collect();
        let cell_of = |node: &(f64, f64)| cells.partition_point(|&edge| edge <= node.0);
        for cell in masses.chunk_by(|a, b| cell_of(a) == cell_of(b)) {
            let moment = |centre: f64, k: i32| cell.iter().map(|(t, mass)| mass * (t - centre).powi(k)).sum::<f64>();
            let (mass, first) = (moment(0.0, 0), cell[0].0);
            let mean = first + moment(first, 1) / mass;
            let sd = (moment(mean, 2) / mass).sqrt();
            let skew = 0.5 * moment(mean, 3) / mass / sd.powi(3);
            let [low, high] = [-1.0, 1.0].map(|side| skew + side * skew.hypot(1.0));
            match low.is_finite() {
                true => atoms.extend(
                    [(low, high), (high, -low)].map(|(z, w)| (span.clip(mean + sd * z), mass * w / (high - low))),
                ),
                false => atoms.push((mean, mass)),
            }
        }
        atoms.retain(|(theta, mass)| span.contains(*theta) && *mass > NEGLIGIBLE && mass.is_finite());
        atoms
    }
}
