//! The posterior of one number in each row of a block, as a mixture of normals.

use crate::distribution::{Distribution, Part};
use crate::numeric::vector::{exp, ln};
use crate::posterior::{self, Block, Lanes, WIDTH};
use crate::{Interval, Law, lanes};

/// One component of each row's mixture.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    pub weight: Lanes,
    pub mean: Lanes,
    pub variance: Lanes,
}

impl Piece {
    /// The only component.
    pub fn whole(mean: Lanes, variance: Lanes) -> Self {
        Self { weight: [1.0; WIDTH], mean, variance }
    }
}

/// Each row's mixture. Its mean is NaN in a row that has none.
#[derive(Clone, Default)]
pub(super) struct Pieces(pub Vec<Piece>);

/// Replaces log-weights by probabilities, and returns the log of each row's total.
pub(super) fn normalise(weights: &mut [Lanes]) -> Lanes {
    vectorised!({
        let (mut top, mut total) = ([f64::NEG_INFINITY; WIDTH], [0.0; WIDTH]);
        for weight in weights.iter() {
            top = lanes!(|i| top[i].max(weight[i]));
        }
        // Products of weights smaller than this would be subnormal numbers, which are slow.
        const LEAST_LOG: f64 = -400.0;
        for weight in weights.iter_mut() {
            let log = lanes!(|i| weight[i] - top[i]);
            let scaled = lanes!(|i| exp(log[i].max(LEAST_LOG)));
            *weight = lanes!(|i| if log[i] < LEAST_LOG { 0.0 } else { scaled[i] });
            total = lanes!(|i| total[i] + weight[i]);
        }
        let over = lanes!(|i| 1.0 / total[i]);
        for weight in weights.iter_mut() {
            *weight = lanes!(|i| weight[i] * over[i]);
        }
        lanes!(|i| top[i] + ln(total[i]))
    })
}

impl Pieces {
    /// The normal with each row's mean and variance.
    pub fn moments(&self) -> Piece {
        vectorised!({
            let (mut mean, mut variance) = ([0.0; WIDTH], [0.0; WIDTH]);
            for piece in &self.0 {
                mean = lanes!(|i| mean[i] + piece.weight[i] * piece.mean[i]);
            }
            for Piece { weight, mean: own, variance: within } in &self.0 {
                variance = lanes!(|i| variance[i] + weight[i] * (within[i] + (own[i] - mean[i]).powi(2)));
            }
            Piece::whole(mean, variance)
        })
    }

    /// The law of this number plus `factor` times an independent one.
    pub fn plus(&self, factor: f64, other: &Self) -> Self {
        let sum = |a: &Piece, b: &Piece| Piece {
            weight: lanes!(|i| a.weight[i] * b.weight[i]),
            mean: lanes!(|i| a.mean[i] + factor * b.mean[i]),
            variance: lanes!(|i| a.variance[i] + factor * factor * b.variance[i]),
        };
        Self(self.0.iter().flat_map(|a| other.0.iter().map(move |b| sum(a, b))).collect())
    }

    /// The same shape, moved to this mean and stretched to this variance.
    pub fn matched(mut self, mean: &Lanes, variance: &Lanes) -> Self {
        let own = self.moments();
        let ratio = lanes!(|i| if own.variance[i] > 0.0 { variance[i] / own.variance[i] } else { 1.0 });
        for piece in &mut self.0 {
            piece.mean = lanes!(|i| mean[i] + (piece.mean[i] - own.mean[i]) * ratio[i].sqrt());
            piece.variance = lanes!(|i| piece.variance[i] * ratio[i]);
        }
        self
    }

    /// The mixture in which `other` has this share. Only what has a share is computed.
    pub fn mixed(share: f64, own: impl FnOnce() -> Self, other: impl FnOnce() -> Self) -> Self {
        let scaled = |pieces: Self, share: f64| {
            pieces.0.into_iter().map(move |piece| Piece { weight: lanes!(|i| share * piece.weight[i]), ..piece })
        };
        let own = if share < 1.0 { own() } else { Self::default() };
        let other = if share > 0.0 { other() } else { Self::default() };
        Self(scaled(own, 1.0 - share).chain(scaled(other, share)).collect())
    }

    /// The block that gives every row's quantiles and tails.
    pub fn block(&self) -> Block {
        let mut parts = Vec::with_capacity(self.0.len());
        vectorised!(for Piece { weight, mean, variance } in &self.0 {
            parts.push(posterior::Part::new(lanes!(|i| ln(weight[i])), *mean, variance));
        });
        Block::new(parts)
    }

    /// One row's distribution, if it has one.
    pub fn distribution(&self, lane: usize) -> Option<Distribution> {
        let part = |piece: &Piece| {
            let (mean, sd) = (piece.mean[lane], piece.variance[lane].sqrt());
            (piece.weight[lane].ln(), Part::Law(if sd == 0.0 { Law::Point(mean) } else { Law::Normal { mean, sd } }))
        };
        let parts = self.0.iter().filter(|piece| piece.weight[lane] > 0.0).map(part);
        let known = self.0.iter().all(|piece| !(piece.mean[lane] + piece.weight[lane]).is_nan());
        known.then(|| Distribution::mixture(parts.collect(), Interval::LINE, Interval::LINE).0)
    }
}
