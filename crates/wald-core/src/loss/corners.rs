//! Where a loss changes abruptly, as offsets d − g and ratios d/g that hold at every θ.

use crate::expression::{Expr, Switches};
use crate::numeric::order::SortOn;
use crate::numeric::sorted;

/// Two places this close, against their size, differ only by the rounding of the search for them.
const SAME_PLACE: f64 = 1e-12;

/// Places in d that move with the target g.
#[derive(Debug, Clone, Default)]
pub struct Corners {
    offsets: Vec<f64>,
    ratios: Vec<f64>,
    /// Whether these account for every place that was found.
    pub complete: bool,
    /// Whether a fractional power makes L singular at d = g.
    pub cusp: bool,
}

/// A value of θ, with its g and a grid of actions around that.
pub(super) struct Trial {
    pub theta: f64,
    pub g: f64,
    pub grid: Vec<f64>,
}

impl Corners {
    /// Corners at these offsets alone.
    pub(super) fn at(offsets: &[f64]) -> Self {
        Self { offsets: offsets.to_vec(), complete: true, ..Self::default() }
    }

    /// The places of these switches that recur in all the trials.
    pub(super) fn find(expr: &Expr, switches: Switches, trials: &[Trial]) -> Self {
        let places = |trial: &Trial| expr.zeros(switches, &trial.grid, |expr, d| expr.over(&[trial.theta], d));
        let mut found: Vec<(f64, Vec<f64>)> = trials.iter().map(|trial| (trial.g, places(trial))).collect();
        // An offset keeps the most digits where g is least.
        found.sort_on(|item| item.0.abs());
        let near = |a: f64, b: f64, g: f64| (a - b).abs() <= SAME_PLACE * (a.abs() + g.abs());
        let recurs = |place: &dyn Fn(f64) -> f64| {
            let holding = found.iter().filter(|(g, places)| places.iter().any(|&d| near(d, place(*g), *g)));
            2 * holding.count() > found.len()
        };
        let mut corners = Self::default();
        for (g, d) in found.iter().flat_map(|(g, places)| places.iter().map(move |d| (*g, *d))) {
            let offset = if near(d, g, 0.0) { 0.0 } else { d - g };
            if corners.actions(g).any(|known| near(known, d, g)) {
                continue;
            } else if recurs(&|g| g + offset) {
                corners.offsets.push(offset);
            } else if d != 0.0 && recurs(&|own| own * (d / g)) {
                corners.ratios.push(d / g);
            }
        }
        let explained =
            |(g, places): &(f64, Vec<f64>)| places.iter().all(|&d| corners.actions(*g).any(|known| near(known, d, *g)));
        Self { complete: found.iter().all(explained), ..corners }
    }

    /// The same with a corner at d = g.
    pub(super) fn with_target(mut self) -> Self {
        self.offsets.push(0.0);
        Self { offsets: sorted(self.offsets), ..self }
    }

    /// The corners in d at this value of the target.
    pub fn actions(&self, g: f64) -> impl Iterator<Item = f64> {
        self.offsets.iter().map(move |offset| g + offset).chain(self.ratios.iter().map(move |ratio| g * ratio))
    }

    /// The corners in the target at this d.
    pub fn targets(&self, d: f64) -> impl Iterator<Item = f64> {
        self.offsets.iter().map(move |offset| d - offset).chain(self.ratios.iter().map(move |ratio| d / ratio))
    }
}
