//! A prior on concentric spheres, and its Bayes rule.

use super::Ball;
use crate::numeric::vector::{exp, ln};
use crate::numeric::{largest, smallest};
use crate::posterior::{Lanes, WIDTH};
use crate::solver::Measure;
use crate::{Prior, lanes};

/// A shell whose log-probability is this far below another's is left out of a posterior.
const NEGLIGIBLE: f64 = 45.0;

/// A prior that is uniform on each of several spheres about the origin.
#[derive(Debug, Clone)]
pub struct Shells {
    /// The radii in standard errors, with their probabilities.
    pub(super) measure: Measure,
    /// Each shell's log-probability, and the length of x that it leads to.
    marks: Vec<(f64, f64)>,
}

impl Shells {
    pub(super) fn new(ball: &Ball, measure: Measure) -> Self {
        let marks = measure.weights.iter().zip(&measure.atoms).map(|(weight, &t)| (weight.ln(), ball.centre(t)));
        Self { marks: marks.collect(), measure }
    }

    /// The same prior, as point masses on the length of θ.
    pub fn prior(&self, ball: &Ball) -> Prior {
        let support = self.measure.atoms.iter().map(|t| ball.range.clip(t * ball.standard_error())).collect();
        Prior::Discrete { support, weights: self.measure.weights.clone() }
    }

    /// At each length s: the Bayes estimate E[t A(st) | s], and the log of the marginal density less
    /// [`Ball::log_surface`].
    pub(super) fn update(&self, ball: &Ball, s: &Lanes) -> (Lanes, Lanes) {
        let (low, high) = (smallest(*s), largest(*s));
        // A length d from a shell's centre has a log-density between −(d + 1)² and −(d − 1)²/2.
        let least = |(log, centre): &(f64, f64)| log - ((centre - low).max(high - centre) + 1.0).powi(2);
        let most = |(log, centre): &(f64, f64)| log - 0.5 * ((low - centre).max(centre - high) - 1.0).max(0.0).powi(2);
        let floor = largest(self.marks.iter().map(least)) - NEGLIGIBLE;
        let near = self.marks.iter().zip(&self.measure.atoms).filter(|(mark, _)| most(mark) >= floor);
        let sights: Vec<_> = near.map(|(mark, &t)| (mark.0, t, ball.sight(s, t))).collect();
        vectorised!({
            let (mut top, mut total, mut sum) = ([f64::NEG_INFINITY; WIDTH], [0.0; WIDTH], [0.0; WIDTH]);
            for (log_weight, _, sight) in &sights {
                top = lanes!(|i| top[i].max(log_weight + sight.log[i]));
            }
            for (log_weight, t, sight) in &sights {
                let share = lanes!(|i| exp((log_weight + sight.log[i] - top[i]).max(-600.0)));
                total = lanes!(|i| total[i] + share[i]);
                sum = lanes!(|i| sum[i] + share[i] * t * sight.cosine[i]);
            }
            (lanes!(|i| sum[i] / total[i]), lanes!(|i| top[i] + ln(total[i])))
        })
    }
}
