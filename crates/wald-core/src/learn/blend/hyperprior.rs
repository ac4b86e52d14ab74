//! What is believed about a mixture before the rows are seen. It is vague, and it moves with the rows' units.

use crate::learn::ascent::Local;
use crate::learn::form::{Component, ConjugateForm};
use crate::learn::units::Units;
use crate::numeric::smallest;
use crate::numeric::special::{ln_gamma, log_add};
use std::f64::consts::{LN_2, PI};

/// How fast the log-density falls at a wall.
const STEEPNESS: f64 = 8.0;
/// Under a smaller shape, an interval would round to a point.
const LEAST_SHAPE: f64 = 1e-3;
/// The least shape of a variance's posterior. Near 1 its mean is many times any value that the row makes likely.
const LEAST_POSTERIOR_SHAPE: f64 = 2.5;

/// The widest that a component with this centre may be, for a row of this size. A wider prior takes several.
pub(super) fn widest_spread(form: ConjugateForm, size: f64, centre: f64) -> f64 {
    let least_strength = match form {
        ConjugateForm::Normal => 0.0,
        ConjugateForm::Poisson | ConjugateForm::Gamma => LEAST_SHAPE,
        ConjugateForm::Variance => LEAST_SHAPE.max(LEAST_POSTERIOR_SHAPE - 0.5 * size),
        ConjugateForm::Binomial | ConjugateForm::NegBinomial => LEAST_SHAPE * (1.0 + centre.abs().exp()),
    };
    -least_strength.ln()
}

/// How readily a named value is given an atom.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Favour {
    /// Only where it holds about half of the units or more.
    IfMajor,
    /// Readily on a long table. A short one could not refute an atom that would draw in its estimates.
    IfLong,
    /// Readily on any table.
    Always,
}

#[derive(Clone, Copy)]
pub(super) struct Hyperprior {
    pub favour: Favour,
    /// A component as wide as the raw estimates, by their median and a quantile, which an outlier cannot move.
    pub typical: Component,
    /// Its sd on the link scale.
    pub scale: f64,
    /// The spread about which the density falls to nothing, if there is one.
    wall: f64,
}

impl Hyperprior {
    pub fn new(units: &Units) -> Self {
        let positions = units.positions(units.pooled_centre());
        let centre = units.quantile(&positions, 0.5);
        let distances: Vec<f64> = positions.iter().map(|position| (position - centre).abs()).collect();
        let noise = units.quantile(&units.informations(centre), 0.5).sqrt().recip();
        // A normal's 60% point of |z| is 0.84. On a log scale, rows that say little do not justify a scale past 1.
        let limit = if units.form == ConjugateForm::Normal { f64::INFINITY } else { 1.0 };
        let scale = (units.quantile(&distances, 0.6) / 0.84).max(noise.min(limit));
        let typical = units.form.component(centre, scale * scale);
        let wall = match units.form {
            ConjugateForm::Variance => widest_spread(units.form, smallest(units.size.iter().copied()), centre),
            _ => f64::INFINITY,
        };
        Self {
            favour: Favour::IfMajor,
            typical: Component { spread: typical.spread.min(wall), ..typical },
            scale,
            wall,
        }
    }

    /// The log-density of a centre, which is Cauchy, with its two derivatives.
    pub fn centre(&self, centre: f64) -> [f64; 3] {
        let scale = 1.5 * self.scale;
        let z = (centre - self.typical.centre) / scale;
        let root = z.hypot(1.0);
        let (sine, cosine) = (z / root, 1.0 / root);
        let value = -2.0 * root.ln() - (PI * scale).ln();
        [value, -2.0 * sine * cosine / scale, -2.0 * (cosine * cosine - sine * sine) * (cosine / scale).powi(2)]
    }

    /// The log-density of a spread, with its two derivatives. With v the dispersion over twice the typical one (or over
    /// half of it, for one component of several), the density of v is ½ (1 + v)^(−3/2). It is flat in the variance near 0,
    /// which keeps intervals wide enough on few rows.
    pub fn spread(&self, spread: f64, alone: bool) -> [f64; 3] {
        let log = spread - self.typical.spread + if alone { -LN_2 } else { LN_2 };
        let share = 1.0 / (1.0 + (-log).exp());
        let past = (STEEPNESS * (spread - self.wall)).min(200.0).exp();
        [
            log - LN_2 - 1.5 * log_add(0.0, log) - past,
            1.0 - 1.5 * share - STEEPNESS * past,
            -1.5 * share * (1.0 - share) - STEEPNESS * STEEPNESS * past,
        ]
    }

    /// Adds the log-density of the log-weights, where the weights are uniform on the simplex, and scales the weights in
    /// the likelihood of so many units to a sum of 1. The first component is given `bias` more units.
    pub fn add_weights(&self, mixture: &[(f64, Component)], units: f64, bias: f64, local: &mut Local) {
        let total = units + bias + mixture.len() as f64;
        local.add(2, [bias * mixture[0].0.ln(), bias, 0.0]);
        local.value += ln_gamma(mixture.len() as f64);
        for (i, (weight, _)) in mixture.iter().enumerate() {
            local.add(3 * i + 2, [weight.ln(), 1.0 - total * weight, -total * weight]);
            for (j, (other, _)) in mixture[..=i].iter().enumerate() {
                *local.second_mut(3 * i + 2, 3 * j + 2) += total * weight * other;
            }
        }
    }
}
