//! What is believed about a mixture before the rows are seen. It is vague, and it moves with the rows' units.

use crate::learn::ascent::Local;
use crate::learn::form::{Component, Form};
use crate::learn::units::Units;
use crate::numeric::special::{ln_gamma, log_add};

pub(super) fn knob(name: &str, default: f64) -> f64 {
    static ALL: std::sync::LazyLock<Vec<(String, f64)>> = std::sync::LazyLock::new(|| {
        std::env::vars().filter_map(|(k, v)| Some((k.strip_prefix("K_")?.to_string(), v.parse().ok()?))).collect()
    });
    ALL.iter().find(|k| k.0 == name).map_or(default, |k| k.1)
}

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
        let limit = if units.form == Form::Normal { f64::INFINITY } else { 1.0 };
        let scale = (units.quantile(&distances, 0.6) / 0.84).max(noise.min(limit));
        Self { typical: units.form.component(centre, scale * scale), scale }
    }

    /// The log-density of a centre, which is Cauchy, with its two derivatives.
    pub fn centre(&self, centre: f64) -> [f64; 3] {
        let scale = knob("CS", 1.5) * self.scale;
        let z = (centre - self.typical.centre) / scale;
        let root = z.hypot(1.0);
        let (sine, cosine) = (z / root, 1.0 / root);
        let value = -2.0 * root.ln() - (std::f64::consts::PI * scale).ln();
        [value, -2.0 * sine * cosine / scale, -2.0 * (cosine * cosine - sine * sine) * (cosine / scale).powi(2)]
    }

    /// The log-density of a spread, with its two derivatives. With v the dispersion over the typical one,
    /// v/(1 + v) is beta: near 0 it is flat in the variance for a lone component, and flat in the sd for one of several.
    pub fn spread(&self, spread: f64, alone: bool) -> [f64; 3] {
        let (a, b) = if alone { (knob("A1", 1.0), knob("B1", 0.5)) } else { (knob("A", 0.5), knob("B", 0.5)) };
        let log = spread - self.typical.spread - if alone { knob("O1", 0.0) } else { knob("O", 0.0) };
        let share = 1.0 / (1.0 + (-log).exp());
        let constant = ln_gamma(a + b) - ln_gamma(a) - ln_gamma(b);
        [constant + a * log - (a + b) * log_add(0.0, log), a - (a + b) * share, -(a + b) * share * (1.0 - share)]
    }

    /// Adds the Dirichlet log-density of the log-weights, and scales the weights of `units` rows to a sum of 1.
    pub fn add_weights(&self, mixture: &[(f64, Component)], units: f64, local: &mut Local) {
        let (k, each) = (mixture.len() as f64, knob("G", 1.0));
        let total = units + k * each;
        local.value += ln_gamma(k * each) - k * ln_gamma(each);
        for (i, (weight, _)) in mixture.iter().enumerate() {
            local.add(3 * i + 2, [each * weight.ln(), each - total * weight, -total * weight]);
            for (j, (other, _)) in mixture[..=i].iter().enumerate() {
                *local.second_mut(3 * i + 2, 3 * j + 2) += total * weight * other;
            }
        }
    }
}
