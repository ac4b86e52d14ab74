//! Losses that are 0 in a window around the target, and one constant outside it.

use super::{Sampled, Steps};
use crate::Interval;
use crate::loss::{BayesAction, Cost, window_reach};
use crate::numeric::{largest, smallest};

/// How far a typed window's ends may stray among values of θ, as a share of its width.
const STRAY: f64 = 1e-11;

/// The window, on the scale on which its width is the same for every target.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    /// Whether that is the scale of logs, as for a window of ±10%.
    is_relative: bool,
    /// Half its width.
    pub eps: f64,
    /// How far its centre is above the target.
    shift: f64,
    /// The loss outside it.
    pub height: f64,
    /// Whether an estimate on its edge is known to be inside.
    pub is_closed: bool,
}

impl Window {
    /// The window of `within`, or of a typed loss such as `abs(d/g - 1) > 0.1`.
    pub fn of(cost: &Cost) -> Option<Self> {
        if let BayesAction::Window(eps) = cost.bayes_action {
            return Some(Self { is_relative: false, eps, shift: 0.0, height: 1.0, is_closed: true });
        } else if !cost.expr.may_jump()
            || !cost.has_known_corners()
            || !cost.kinks.is_empty()
            || !cost.range.is_bounded()
        {
            return None;
        }
        let thetas = [0.003, 0.21, 0.47, 0.78, 0.996].map(|share| cost.range.low + share * cost.range.width());
        let fits = |window: &Self| thetas.iter().all(|&theta| window.fits(cost, theta));
        [false, true]
            .into_iter()
            .filter_map(|is_relative| Self::between_corners(cost, is_relative, thetas[2]))
            .find(fits)
    }

    /// The window from a typed loss's first corner to its last.
    fn between_corners(cost: &Cost, is_relative: bool, theta: f64) -> Option<Self> {
        let plain = Self { is_relative, eps: 0.0, shift: 0.0, height: 0.0, is_closed: false };
        // At this target the corners are the offsets themselves, or the ratios.
        let corners = cost.corners(f64::from(is_relative));
        let [low, high] = [smallest(corners.iter().copied()), largest(corners)].map(|corner| plain.scaled(corner));
        let eps = crate::words::digits(0.5 * (high - low), 14).parse().ok().filter(|_| low < 0.0 && high > 0.0)?;
        let shift = Some(0.5 * (low + high)).filter(|shift| shift.abs() > STRAY * eps).unwrap_or(0.0);
        let window = Self { eps, shift, ..plain };
        let height = cost.at(theta, window.estimate(window.scaled(cost.target.at(theta)) + 2.0 * eps));
        let holds_edges = cost.target.is_identity() && [-eps, eps].iter().all(|&edge| cost.at(0.0, edge) == 0.0);
        let is_closed = !is_relative && shift == 0.0 && holds_edges;
        (eps.is_finite() && height.is_normal()).then_some(Self { height, is_closed, ..window })
    }

    /// Whether the loss at θ is this window's, just inside and outside each edge and at places between and beyond.
    fn fits(&self, cost: &Cost, theta: f64) -> bool {
        const PLACES: [f64; 7] = [0.03, 0.55, 1.0 - 10.0 * STRAY, 1.0 + 10.0 * STRAY, 1.3, 4.0, 50.0];
        let target = self.scaled(cost.target.at(theta));
        let places: Vec<f64> = PLACES.into_iter().flat_map(|place| [-place, place]).collect();
        let losses = cost.expr.over(&[theta], &each!(&places, |place| self.estimate(target + place * self.eps)));
        places.iter().zip(losses).all(|(place, loss)| loss == if place.abs() < 1.0 { 0.0 } else { self.height })
    }

    /// A target or an estimate, on the window's scale.
    pub fn scaled(&self, value: f64) -> f64 {
        if self.is_relative { value.ln() } else { value }
    }

    /// The target at a place on that scale.
    pub(crate) fn unscaled(&self, place: f64) -> f64 {
        if self.is_relative { place.exp() } else { place }
    }

    /// The estimate that serves the targets within ε of a place on that scale.
    pub fn estimate(&self, place: f64) -> f64 {
        self.unscaled(place + self.shift)
    }

    /// The target's values on that scale.
    pub fn hull(&self, cost: &Cost) -> Interval {
        let Interval { low, high } = cost.target.hull();
        Interval::new(self.scaled(low), self.scaled(high))
    }

    /// The risk of a monotone rule at a θ with this target: two tails, and shares of two cells.
    pub fn risk(&self, steps: &Steps, rises: bool, observation: &Sampled, target: f64) -> f64 {
        let target = self.scaled(target);
        let is_off = |estimate: f64, is_low: bool| {
            let centre = self.scaled(estimate).max(f64::MIN) - self.shift;
            (centre < target) == is_low && (centre - target).abs() > window_reach(centre.abs().min(1e300), self.eps)
        };
        let all_off = |lottery: &super::Lottery, is_low: bool| lottery.iter().all(|entry| is_off(entry.0, is_low));
        let first = steps.lotteries.partition_point(|lottery| all_off(lottery, rises)).min(steps.cuts.len());
        let last = steps.lotteries.partition_point(|lottery| !all_off(lottery, !rises)).max(1) - 1;
        let side = |cell: usize, is_first: bool| {
            let (low, high) = steps.ends(cell);
            let off = steps.lotteries[cell].iter().filter(|entry| is_off(entry.0, is_first == rises));
            let share: f64 = off.map(|entry| entry.1).sum();
            let outer = observation.tails(if is_first { low } else { high });
            let inner = if share > 0.0 { observation.tails(if is_first { high } else { low }) } else { outer };
            if is_first { outer.below + share * outer.up_to(inner) } else { outer.above + share * inner.up_to(outer) }
        };
        self.height * (side(first, true) + side(last, false)).min(1.0)
    }
}
