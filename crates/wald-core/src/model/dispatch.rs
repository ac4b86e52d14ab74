//! Any likelihood in terms of [`Data`], as the rest of the library uses it. An exponential family answers with its own
//! closed forms and vector kernels, and any other with its density.

use super::{Conjugate, ConjugateForm, Data, Likelihood, Measure, Outcomes, Pooling, QuadraticVariance, Space};
use crate::distribution::Law;
use crate::numeric::chart::{Point, Points};
use crate::numeric::interval::Interval;
use crate::numeric::vector::exp;

impl dyn Likelihood + '_ {
    /// The least interval in which θ lies.
    pub fn parameters(&self) -> Interval {
        self.parameter_space().hull()
    }

    /// Whether θ is whole, or one of a list of values.
    pub fn has_discrete_parameter(&self) -> bool {
        !matches!(self.parameter_space(), Space::Real(_))
    }

    /// Where an observation of this size lies.
    pub fn outcomes(&self, size: f64) -> Outcomes {
        self.exponential().map_or_else(|| self.sample_space(self.argument_for(size)), |family| family.outcomes(size))
    }

    /// The name of the first argument, and its default.
    pub fn argument(&self) -> Option<(&'static str, Option<f64>)> {
        self.arguments().first().map(|first| (first.name, first.default))
    }

    /// What the first argument measures.
    pub fn measure(&self) -> Measure {
        self.arguments().first().map_or(Measure::Amount, |first| first.measure)
    }

    /// Whether the first argument is a scale that was itself estimated, on the degrees of freedom in the second.
    pub fn has_estimated_scale(&self) -> bool {
        self.arguments().get(1).is_some_and(|second| second.measure == Measure::DegreesOfFreedom)
    }

    /// How many unit-size observations one with this argument is worth, or what is wrong with the argument.
    pub fn size(&self, argument: f64) -> Result<f64, &'static str> {
        match self.exponential() {
            Some(family) => family.size(argument),
            None => self.fault_in(argument).map_or_else(|| self.measure().size(argument), Err),
        }
    }

    /// The argument of an observation with this size.
    pub fn argument_for(&self, size: f64) -> f64 {
        if self.measure() == Measure::Scale { 1.0 / size.sqrt() } else { size }
    }

    /// How observations pool.
    pub fn pooling(&self) -> Pooling {
        self.sufficiency()
    }

    /// What [`Data`] keeps of an observation: T(x), or else x itself.
    pub fn statistic(&self, x: f64) -> f64 {
        self.exponential().map_or(x, |family| family.statistic(x))
    }

    /// Minus the log-likelihood, up to a term that does not depend on θ. It is infinite where the data are impossible.
    pub fn deviance(&self, data: Data, at: Point) -> f64 {
        match self.exponential() {
            Some(family) => family.fused_deviance(data, at),
            None => -self.log_density(data.x, at, self.argument_for(data.size)),
        }
    }

    /// The log-density of the observation x, plus its [`Self::deviance`].
    pub fn log_peak(&self, x: f64, size: f64) -> f64 {
        self.exponential().map_or(0.0, |family| family.log_peak(x, size))
    }

    /// Subtracts the deviance of one observation at each θ.
    pub(crate) fn add_log_likelihood(&self, data: Data, points: &Points, out: &mut [f64]) {
        match self.exponential() {
            Some(family) => family.add_log_likelihood(data, points, out),
            None => self.add_log_densities(data.x, points, self.argument_for(data.size), out),
        }
    }

    /// `offset` less the deviance, for each observation at one θ. One size or offset may stand for all.
    pub fn log_likelihoods(&self, x: &[f64], size: &[f64], offset: &[f64], at: Point) -> Vec<f64> {
        if let Some(family) = self.exponential() {
            return family.log_likelihoods(x, size, offset, at);
        }
        let logs = match self.measure() {
            Measure::Scale => self.log_densities_at(x, at, &each!(size, |size| 1.0 / size.sqrt())),
            _ => self.log_densities_at(x, at, size),
        };
        each!(&logs, offset, |log, offset| log + offset)
    }

    /// e^(offset − deviance), for each observation at one θ.
    pub fn likelihoods(&self, x: &[f64], size: &[f64], offset: &[f64], at: Point, out: &mut [f64]) {
        if let Some(family) = self.exponential() {
            return family.likelihoods(x, size, offset, at, out);
        }
        let rows = x.len().min(out.len());
        let logs = self.log_likelihoods(&x[..rows], &size[..rows], &offset[..rows], at);
        vectorised!(out.iter_mut().zip(&logs).for_each(|(out, log)| *out = exp(*log)));
    }

    /// The mean of the statistic of one unit, or NaN if it is not known.
    pub fn mean(&self, theta: f64) -> f64 {
        self.exponential().map_or_else(|| self.moments(theta).0, |family| family.mean(theta))
    }

    /// Its mean and variance, or NaN if they are not known.
    pub fn moments(&self, theta: f64) -> (f64, f64) {
        match self.exponential() {
            Some(family) => family.moments(theta),
            None => self.mean_and_sd(theta, 1.0).map_or((f64::NAN, f64::NAN), |(mean, sd)| (mean, sd * sd)),
        }
    }

    /// The mean and sd of an observation of this size, if they are known.
    pub(crate) fn pooled_moments(&self, theta: f64, size: f64) -> Option<(f64, f64)> {
        let Some(family) = self.exponential() else { return self.mean_and_sd(theta, self.argument_for(size)) };
        let unit = || family.moments(theta);
        match family.pooling() {
            Pooling::Sum => Some((size * unit().0, (size * unit().1).sqrt())),
            Pooling::Mean => Some((unit().0, (unit().1 / size).sqrt())),
            _ => None,
        }
    }

    /// The information about θ in one unit.
    pub fn information(&self, theta: f64) -> f64 {
        self.exponential().map_or_else(|| self.standard_error(theta, 1.0).powi(-2), |family| family.information(theta))
    }

    /// The standard error at θ of the usual estimate from an observation of this size.
    pub(crate) fn error_at(&self, theta: f64, size: f64) -> f64 {
        match self.exponential() {
            Some(family) => 1.0 / (size * family.information(theta)).sqrt(),
            None => self.standard_error(theta, self.argument_for(size)),
        }
    }

    /// The usual estimate.
    pub fn raw(&self, data: Data) -> f64 {
        match self.exponential() {
            Some(family) => family.raw(data),
            None => self.usual_estimate(data.x, self.argument_for(data.size)),
        }
    }

    /// The posterior from a named law, if that is conjugate.
    pub fn update(&self, prior: Law, data: Data) -> Option<Law> {
        match self.exponential() {
            Some(family) => family.update(prior, data),
            None => self.conjugate_update(prior, data.x, self.argument_for(data.size)),
        }
    }

    /// The flat prior as a conjugate law, if it is one.
    pub fn flat(&self) -> Option<Law> {
        self.exponential().map_or_else(|| self.conjugate_limits()[0], |family| family.flat())
    }

    /// Jeffreys's prior as a conjugate law, if it is one.
    pub fn jeffreys(&self) -> Option<Law> {
        self.exponential().map_or_else(|| self.conjugate_limits()[1], |family| family.jeffreys())
    }

    /// An exponential family's [`conjugate_form`](super::OneParameter::conjugate_form).
    pub fn conjugate_form(&self) -> Option<ConjugateForm> {
        self.exponential()?.conjugate_form()
    }

    /// An exponential family's [`law`](super::OneParameter::law).
    pub fn law(&self, prior: Conjugate) -> Option<Law> {
        self.exponential()?.law(prior)
    }

    /// An exponential family's [`pseudo_data`](super::OneParameter::pseudo_data).
    pub fn pseudo_data(&self, prior: Law) -> Option<Conjugate> {
        self.exponential()?.pseudo_data(prior)
    }

    /// An exponential family's [`least_favourable`](super::OneParameter::least_favourable).
    pub fn least_favourable(&self, size: f64) -> Option<(Law, f64)> {
        self.exponential()?.least_favourable(size)
    }

    /// An exponential family's [`quadratic_variance`](super::OneParameter::quadratic_variance).
    pub fn quadratic_variance(&self) -> Option<QuadraticVariance> {
        self.exponential()?.quadratic_variance()
    }

    /// An exponential family's [`threshold`](super::OneParameter::threshold).
    pub fn threshold(&self, y: f64, size: f64) -> Option<Law> {
        self.exponential()?.threshold(y, size)
    }

    /// An exponential family's [`count_ratios`](super::OneParameter::count_ratios).
    pub fn count_ratios(&self, theta: Law, size: f64, counts: &[f64]) -> Option<Vec<f64>> {
        self.exponential()?.count_ratios(theta, size, counts)
    }

    /// Each row's statistic and size, by a vector kernel. It returns false if the rows must be read one at a time.
    pub fn read_all(&self, observed: &[f64], arguments: &[f64], n: f64, x: &mut [f64], size: &mut [f64]) -> bool {
        self.exponential().is_some_and(|family| family.read_all(observed, arguments, n, x, size))
    }
}

impl Measure {
    /// The size of an observation whose first argument has this measure and value, or what is wrong with the value.
    #[inline(always)]
    pub(super) fn size(self, argument: f64) -> Result<f64, &'static str> {
        match self {
            Self::Amount if argument >= 0.0 && argument.is_finite() => Ok(argument),
            Self::Amount => Err("must be finite and not negative"),
            Self::Count => {
                super::whole(argument).filter(|count| *count >= 0.0).ok_or("must be a whole number, 0 or more")
            }
            Self::Scale if argument >= 0.0 => Ok(1.0 / (argument * argument)),
            Self::Scale => Err("must not be negative"),
            Self::DegreesOfFreedom | Self::Other => super::prelude::positive(argument),
        }
    }
}
