//! The problem, and the law of the observation's length.

use super::angle::Angle;
use crate::numeric::special::gamma_peak;
use crate::numeric::vector::ln;
use crate::posterior::Lanes;
use crate::words::exact;
use crate::{Interval, Model, Monitor, Result, lanes};
use std::fmt;

/// The most means. Rounding in the log-density grows with their number, and is 1e-10 here.
pub const MOST_MEANS: f64 = 1e5;
/// The longest θ, in standard errors. Rounding in an estimate grows with its length, and is 1e-9 here.
const LONGEST: f64 = 1e6;

/// Several normal means, each seen through the same model, whose vector has a length in a range.
///
/// ```
/// use wald::{Interval, ball::{Ball, BallRule}};
/// let ball = Ball::new(wald::parse("normal(1)")?, 10.0, Interval::POSITIVE)?;
/// // At the origin, James–Stein has a risk of 2 in any dimension.
/// assert!((ball.risk(BallRule::stein(&ball, false)?)?.risks(&[0.0])?[0] - 2.0).abs() < 1e-10);
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Clone)]
pub struct Ball {
    /// The normal model of each mean.
    pub model: Model,
    /// The number of means, p.
    pub dimension: f64,
    /// Where |θ| lies.
    pub range: Interval,
    /// What watches the work.
    pub monitor: Monitor,
    pub(super) angle: Angle,
}

/// The observation at each of several lengths, under one θ.
pub(super) struct Sight {
    /// The log-density of the length, less [`Ball::log_surface`].
    pub log: Lanes,
    /// A.
    pub cosine: Lanes,
    /// 1 − A.
    pub rest: Lanes,
}

impl Sight {
    /// g − tA in one lane: by how much an estimate passes the expected projection of θ on its direction.
    #[inline(always)]
    pub(crate) fn overshoot(&self, i: usize, estimate: f64, t: f64) -> f64 {
        (estimate - t) + t * self.rest[i]
    }

    /// The expected loss in one lane.
    #[inline(always)]
    pub fn loss(&self, i: usize, estimate: f64, t: f64) -> f64 {
        self.overshoot(i, estimate, t).powi(2) + t * t * self.rest[i] * (1.0 + self.cosine[i])
    }
}

impl Ball {
    /// The problem for this many means of a normal model, with the length of θ in a range.
    pub fn new(model: Model, dimension: f64, range: Interval) -> Result<Self> {
        require!(
            crate::model::whole(dimension).is_some_and(|count| (1.0..=MOST_MEANS).contains(&count)),
            "the number of means must be a whole number from 1 to {}, not {}",
            exact(MOST_MEANS),
            exact(dimension)
        );
        require!(
            range.high >= 0.0 && (range.low >= 0.0 || range.low.is_infinite()),
            "theta is the length of a vector here, so its range cannot be {range}; a ball of radius 3 is 0..3"
        );
        // A model that says all or nothing is refused as it is for one mean.
        let model = crate::Problem::squared(model, Interval::LINE)?.model;
        let (dimension, range) = (dimension.round(), range.intersect(Interval::POSITIVE));
        let ball = Self { model, dimension, range, monitor: Monitor::default(), angle: Angle::new(dimension) };
        [range.low, range.high].into_iter().filter(|end| end.is_finite()).try_for_each(|end| ball.check_length(end))?;
        Ok(ball)
    }

    /// The standard error of each mean. Inside this module, lengths are counted in these.
    pub fn standard_error(&self) -> f64 {
        self.model.size().sqrt().recip()
    }

    /// The risk of the observation itself, which is the same at every θ.
    pub fn raw_risk(&self) -> f64 {
        self.dimension / self.model.size()
    }

    /// The same problem, with work on it reported to this monitor.
    pub fn watched(self, monitor: &Monitor) -> Self {
        Self { monitor: monitor.clone(), ..self }
    }

    /// Refuses a length of θ at which rounding would hide the risk.
    pub fn check_length(&self, theta: f64) -> Result<()> {
        require!(
            theta <= LONGEST * self.standard_error(),
            Limit: "a length of {} is past the limit of {} standard errors; use a shorter one",
            exact(theta),
            exact(LONGEST)
        );
        Ok(())
    }

    /// About the mean of |x| when |θ| = t. Its sd is between 0.6 and 1.
    pub(super) fn centre(&self, t: f64) -> f64 {
        (t * t + self.dimension - 0.5).sqrt()
    }

    /// The t with this centre, or 0.
    pub(super) fn radius(&self, centre: f64) -> f64 {
        (centre.max(0.0).powi(2) - (self.dimension - 0.5)).max(0.0).sqrt()
    }

    /// Radii across a span, with its ends, whose centres are evenly spaced and at most `step` apart.
    pub(super) fn radii(&self, span: Interval, step: f64) -> Vec<f64> {
        let (low, high) = (self.centre(span.low), self.centre(span.high));
        let centres = crate::numeric::spaced(low, high, 1 + ((high - low) / step).ceil() as usize);
        let inner = centres[1..centres.len() - 1].iter().map(|&centre| self.radius(centre));
        [span.low].into_iter().chain(inner).chain([span.high]).collect()
    }

    /// The relative rounding error of a risk at t.
    pub(super) fn noise(&self, t: f64) -> f64 {
        2e-14 + 4.0 * f64::EPSILON * (self.dimension + t)
    }

    /// ln (s^(p−1) / 2^(p/2−1) Γ(p/2)): the part of the log-density of |x| that does not depend on θ.
    #[inline(always)]
    pub(super) fn log_surface(&self, s: &Lanes) -> Lanes {
        let (p, over_root) = (self.dimension, self.dimension.sqrt().recip());
        let constant = gamma_peak(0.5 * p) + 0.5 * p + (2.0 * over_root).ln();
        lanes!(|i| constant + if p == 1.0 { 0.0 } else { (p - 1.0) * ln(s[i] * over_root) })
    }

    /// The observation at these lengths, when |θ| = t.
    pub(super) fn sight(&self, s: &Lanes, t: f64) -> Sight {
        crate::numeric::work::count(500);
        vectorised!({
            let cosines = self.angle.at(&lanes!(|i| s[i] * t));
            Sight {
                log: lanes!(|i| cosines.log[i] - 0.5 * (s[i] - t).powi(2)),
                cosine: cosines.mean,
                rest: cosines.rest,
            }
        })
    }
}

/// Up to a block's worth of values, with the last repeated to fill it.
pub(super) fn padded(values: &[f64]) -> Lanes {
    lanes!(|i| values[i.min(values.len() - 1)])
}

impl fmt::Display for Ball {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {} from ", exact(self.dimension), if self.dimension == 1.0 { "mean" } else { "means" })?;
        if self.model.n != 1.0 {
            write!(f, "{} observations of ", exact(self.model.n))?;
        }
        write!(f, "{}, under summed squared loss", self.model)?;
        match self.range {
            Interval::POSITIVE => Ok(()),
            range => write!(f, ", with the length of theta {}", range.in_words()),
        }
    }
}
