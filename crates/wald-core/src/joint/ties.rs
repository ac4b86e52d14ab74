//! Units that may lie exactly on a threshold.
//!
//! Where many true values are exactly 0, a learnt mixture has a narrow component there, and half of it lies above 0.
//! Taken at its word, it would double a false discovery rate. So a component that the rows could not tell from a point
//! on the threshold counts, for the most part, as not beyond it.

use super::pieces::{Piece, Pieces, Source};
use crate::lanes;
use crate::numeric::vector::exp;
use crate::posterior::{Answer, Lanes, WIDTH};

/// The most of a component that is taken to be a point.
const MOST: f64 = 0.95;
/// The χ² against a point at which it is as likely as not.
const EVEN: f64 = 9.0;
/// A component with more than this share of the raw values' variance is no point, however few rows it has.
const NARROW: f64 = 0.2;

/// How finely the rows that a prior was learnt from could resolve it.
#[derive(Debug, Clone, PartialEq)]
pub struct Resolution {
    /// Their number.
    pub units: f64,
    /// Each metric's typical squared standard error.
    pub noise: Vec<f64>,
}

impl Resolution {
    /// The chance that a component of a·θ's prior is in truth a point at this value.
    fn chance_of_point(&self, a: &[f64], source: Source, value: f64) -> f64 {
        let total = source.variance + a.iter().zip(&self.noise).map(|(a, noise)| a * a * noise).sum::<f64>();
        let (count, share) = (source.weight * self.units, source.variance / total);
        // Learning leaves a point with about this share.
        let least = count.sqrt().recip() + super::learn::doubt(a.len() as f64, count);
        let misfit = count * ((source.mean - value).powi(2) / total + 0.5 * (share - least).max(0.0).powi(2));
        MOST * (-(share / NARROW).powi(4)).exp() / (1.0 + (0.5 * (misfit - EVEN)).exp())
    }

    /// The part of each row's probability of being beyond a threshold that may belong on it.
    pub(super) fn tied(&self, a: &[f64], pieces: &Pieces, answer: Answer) -> Lanes {
        const NEGLIGIBLE: f64 = 1e-9;
        let (Answer::Above(value) | Answer::Below(value)) = answer else { return [0.0; WIDTH] };
        let tied = |piece: &Piece| {
            let chance = self.chance_of_point(a, piece.source, value);
            (chance > NEGLIGIBLE).then(|| Piece { weight: lanes!(|i| chance * piece.weight[i]), ..*piece })
        };
        let block = Pieces(pieces.0.iter().filter_map(tied).collect()).block();
        let beyond = block.answer(answer, &crate::Loss::Squared);
        // A row with no weight there, or with an exact value, has a NaN here, and nothing is tied.
        lanes!(|i| (beyond[i] * exp(block.log_evidence[i])).max(0.0))
    }
}
