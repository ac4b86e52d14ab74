//! A rule's risk at each length of θ, by error-controlled quadrature over the length of the observation.

use super::problem::{Sight, padded};
use super::{Ball, BallPrior, BallRule};
use crate::error::FirstError;
use crate::numeric::chart::{Chart, Points};
use crate::numeric::quadrature::{Failure, Integrand, SIMPLE_POLE, integrate_to, pole_order};
use crate::numeric::threads::Share;
use crate::posterior::WIDTH;
use crate::risk::{MOST_WORK, RiskFunction};
use crate::words::short;
use crate::{Error, Interval, Monitor, Result, RiskPoint};

/// The relative error that an integral aims for.
pub(super) const ACCURACY: f64 = 1e-12;

/// The risk function of a rule for many means.
#[derive(Clone)]
pub struct BallRisk {
    /// The problem.
    pub ball: Ball,
    /// The rule.
    pub rule: BallRule,
    pub(super) kinks: Vec<f64>,
    /// Whether the rule has a pole that makes its risk infinite at every θ.
    pub(super) singular: bool,
}

/// What is averaged at each length, given the observation at each block of them.
type Factor<'a> = &'a dyn Fn(&[f64], &[Sight]) -> Vec<f64>;
/// The same for one length, from the observation, its lane and the estimate there.
type Term<'a> = &'a dyn Fn(&Sight, usize, f64) -> f64;

impl Ball {
    /// A rule's risk function, with a limit on the work that is done through it.
    pub fn risk(&self, rule: BallRule) -> Result<BallRisk> {
        let kinks = rule.kinks(self);
        let between_kinks =
            kinks.windows(2).map(|pair| 0.5 * (pair[0] + pair[1])).chain(kinks.first().map(|first| 0.5 * first));
        let probes: Vec<f64> =
            between_kinks.filter(|s| *s > 1e-6 && *s < self.centre(0.0)).chain([0.0137, 0.537]).collect();
        // The quadrature would take a gap near the origin for overflow.
        if let Some(place) = rule.standardised(self, &probes).iter().position(|estimate| estimate.is_nan()) {
            return Err(self.undefined_at(probes[place]));
        }
        let square: Integrand = &|points, logs| {
            let estimates = rule.standardised(self, &points.value);
            for ((log, s), estimate) in logs.iter_mut().zip(&points.value).zip(estimates) {
                // A pole at the origin may be tamed by how rarely x falls near it.
                *log = 2.0 * estimate.abs().min(f64::MAX).ln() + (self.dimension - 1.0) * s.ln();
            }
            Vec::new()
        };
        let pole = |at: &f64| pole_order(square, *at, Interval::POSITIVE) > SIMPLE_POLE;
        let singular = matches!(rule, BallRule::Typed(_)) && kinks.iter().chain([&0.0]).any(pole);
        self.monitor.check()?;
        let ball = Self { monitor: self.monitor.allowing(MOST_WORK), ..self.clone() };
        Ok(BallRisk { ball, rule, kinks, singular })
    }

    fn undefined_at(&self, s: f64) -> Error {
        let x = short(s * self.standard_error());
        Error::new(format!("the rule's estimate is not a number at x = {x}; define it for every length from 0 up"))
    }

    /// The mean of a factor over the length of x, when |θ| = t.
    fn mean(&self, t: f64, kinks: &[f64], accuracy: f64, factor: Factor) -> Result<f64> {
        // Within this of the origin the log of the length is the better coordinate, since a rule may soar there.
        const NEAR: f64 = 12.0;
        let centre = self.centre(t);
        let chart =
            Chart { space: if centre < NEAR { Interval::POSITIVE } else { Interval::LINE }, centre, scale: 8.0 };
        let steps = [-9.5, -3.5, 0.0, 3.5, 9.5].map(|step| centre + step);
        let places = steps.iter().chain(kinks.iter().filter(|kink| (**kink - centre).abs() < 40.0));
        let hints: Vec<f64> = places.filter(|s| **s > 0.0).map(|&s| chart.coordinate(s)).collect();
        let f = |points: &Points, logs: &mut [f64]| {
            let lengths = each!(&points.value, |s| s.max(0.0));
            let sight = |(s, logs): (&[f64], &mut [f64])| {
                let (sight, surface) = (self.sight(&padded(s), t), vectorised!(self.log_surface(&padded(s))));
                logs.iter_mut().enumerate().for_each(|(i, log)| *log += sight.log[i] + surface[i]);
                sight
            };
            factor(&lengths, &lengths.chunks(WIDTH).zip(logs.chunks_mut(WIDTH)).map(sight).collect::<Vec<_>>())
        };
        let accuracy = accuracy.max(self.noise(t));
        let near = |s: f64| short(s * self.standard_error());
        match integrate_to(accuracy, &f, &chart, chart.domain(Interval::POSITIVE), &hints) {
            Ok(integral) => Ok(integral.value()),
            Err(Failure::Diverges(infinity)) => Ok(infinity),
            Err(Failure::Undefined(s)) => Err(self.undefined_at(s)),
            Err(Failure::Ragged { near: s, .. }) => {
                refuse!(Limit: "it is too ragged near x = {} for its risk to be found; use a smoother rule", near(s))
            }
        }
    }
}

impl RiskFunction for BallRisk {
    fn risks(&self, thetas: &[f64]) -> Result<Vec<f64>> {
        self.risks(thetas)
    }

    fn grid(&self) -> Result<Vec<f64>> {
        Ok(self.thetas())
    }
}

impl BallRisk {
    /// The same curve, with work on it reported to this monitor from now on.
    pub fn watched(mut self, monitor: &Monitor) -> Self {
        self.ball.monitor = monitor.clone();
        self
    }

    fn mean(&self, t: f64, term: Term) -> Result<f64> {
        let factor = |lengths: &[f64], sights: &[Sight]| {
            let estimates = self.rule.standardised(&self.ball, lengths).into_iter().enumerate();
            estimates.map(|(i, estimate)| term(&sights[i / WIDTH], i % WIDTH, estimate)).collect()
        };
        self.ball.monitor.metered(0, || self.ball.mean(t, &self.kinks, ACCURACY, &factor))
    }

    /// The risks at these lengths, all in standard errors.
    pub(super) fn standardised(&self, radii: &[f64]) -> Result<Vec<f64>> {
        let risk = |&t: &f64| match self.rule {
            _ if self.singular => Ok(f64::INFINITY),
            BallRule::Linear(share) => Ok(share * share * self.ball.dimension + ((1.0 - share) * t).powi(2)),
            // The quadrature would take an estimate that overflows where x is likely for the end of the numbers.
            _ if self.rule.standardised(&self.ball, &[self.ball.centre(t) + 3.137])[0].powi(2).is_infinite() => {
                Ok(f64::INFINITY)
            }
            _ => self.mean(t, &|sight, i, estimate| sight.loss(i, estimate, t)),
        };
        radii.iter().shared_map(8, risk).collect()
    }

    /// The risk at each length of θ.
    pub fn risks(&self, thetas: &[f64]) -> Result<Vec<f64>> {
        let unit = self.ball.standard_error();
        Ok(each!(&self.standardised(&each!(thetas, |theta| theta / unit))?, |risk| risk * unit * unit))
    }

    /// The risk at each length of θ, with its two parts. The bias lies along θ, and is negative where it points to the
    /// origin. The variance is summed over the means.
    pub fn points(&self, thetas: &[f64]) -> Result<Vec<RiskPoint>> {
        let unit = self.ball.standard_error();
        let point = |(&theta, risk): (&f64, f64)| {
            let t = theta / unit;
            let (bias, variance) = match self.rule {
                _ if risk.is_infinite() => (f64::NAN, f64::INFINITY),
                BallRule::Linear(share) => ((share - 1.0) * t + 0.0, share * share * self.ball.dimension),
                _ => self.bias_and_variance(t)?,
            };
            Ok(RiskPoint { theta, risk, bias: bias * unit, variance: variance * unit * unit })
        };
        thetas.iter().zip(self.risks(thetas)?).map(point).collect()
    }

    /// The estimate's mean has the length m = E gA, and its variance is its risk were θ that long.
    fn bias_and_variance(&self, t: f64) -> Result<(f64, f64)> {
        let bias =
            if t == 0.0 { 0.0 } else { self.mean(t, &|sight, i, g| (g - t) * sight.cosine[i] - t * sight.rest[i])? };
        Ok((bias, self.mean(t, &|sight, i, estimate| sight.loss(i, estimate, t + bias))?))
    }

    /// The risk averaged over a prior.
    pub fn bayes_risk(&self, prior: &BallPrior) -> Result<f64> {
        const OF_RISKS: f64 = 1e-10;
        let unit = self.ball.standard_error();
        let average = match prior {
            BallPrior::Shells(shells) => {
                let risks = self.standardised(&shells.measure.atoms)?;
                risks.iter().zip(&shells.measure.weights).map(|(risk, weight)| risk * weight).sum()
            }
            // The length of θ is sd times that of an observation about the origin.
            BallPrior::Normal(sd) => {
                let (ratio, first) = (sd / unit, FirstError::default());
                let (centre, reach) = (self.ball.centre(0.0), 12.0);
                self.ball.check_length(sd * (centre + reach))?;
                let risks = |lengths: &[f64], _: &[Sight]| {
                    let radii = each!(lengths, |length| ratio * length.min(centre + reach));
                    first.or(self.standardised(&radii), || vec![0.0; lengths.len()])
                };
                let features: Vec<f64> = self.features().into_iter().map(|t| t / ratio).collect();
                let average = self.ball.mean(0.0, &features, OF_RISKS.max(self.ball.noise(ratio * centre)), &risks);
                first.raise().and(average)?
            }
        };
        Ok(average * unit * unit)
    }
}
