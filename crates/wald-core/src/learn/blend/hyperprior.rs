//! What is believed about a mixture before the rows are seen. It is vague, and it moves with the rows' units.

use crate::learn::ascent::Local;
use crate::learn::form::{Component, ConjugateForm};
use crate::learn::units::Units;
use crate::numeric::special::{ln_gamma, log_add};
use std::f64::consts::{LN_2, PI};

pub(super) struct Hyperprior {
    /// A component as wide as the raw estimates, by their median and a quantile, which an outlier cannot move.
    pub typical: Component,
    /// Its sd on the link scale.
    pub scale: f64,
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
        Self { typical: units.form.component(centre, scale * scale), scale }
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
        [log - LN_2 - 1.5 * log_add(0.0, log), 1.0 - 1.5 * share, -1.5 * share * (1.0 - share)]
    }

    /// Adds the log-density of the log-weights, where the weights are uniform on the simplex, and scales the weights in
    /// the likelihood of so many units to a sum of 1.
    pub fn add_weights(&self, mixture: &[(f64, Component)], units: f64, local: &mut Local) {
        let total = units + mixture.len() as f64;
        local.value += ln_gamma(mixture.len() as f64);
        for (i, (weight, _)) in mixture.iter().enumerate() {
            local.add(3 * i + 2, [weight.ln(), 1.0 - total * weight, -total * weight]);
            for (j, (other, _)) in mixture[..=i].iter().enumerate() {
                *local.second_mut(3 * i + 2, 3 * j + 2) += total * weight * other;
            }
        }
    }
}
