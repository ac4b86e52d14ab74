//! From a prior to a posterior: in closed form for a conjugate component, and otherwise by quadrature.

use super::{Belief, Component};
use crate::distribution::{Density, Distribution, Kernel, Law, Part, Parts};
use crate::model::{Data, Joint, likelihood_bump, log_evidence};
use crate::numeric::chart::Point;
use crate::numeric::quadrature::Failure;
use crate::words::{exact, short};
use crate::{Error, Result};
use std::sync::Arc;

/// A named law whose mass outside the range is below this is used whole.
const NEGLIGIBLE_MASS: f64 = 1e-18;

impl Belief {
    /// The prior itself, if it is proper.
    pub fn distribution(&self) -> Result<Distribution> {
        require!(self.proper, "the prior is improper; use a proper one, or give a bounded range");
        self.posterior(Data::NONE)
    }

    /// The distribution of θ given the data.
    pub fn posterior(&self, data: Data) -> Result<Distribution> {
        Ok(self.update(data, false)?.0)
    }

    /// The posterior, and ln ∫ e^−deviance dΛ if `evidence` asks for it. With the observation's
    /// [`log_peak`](crate::OneParameter::log_peak), that is its marginal log-likelihood.
    pub fn update(&self, data: Data, evidence: bool) -> Result<(Distribution, f64)> {
        let space = self.family.parameters();
        if data.size == f64::INFINITY {
            require!(
                self.range.contains(data.x),
                "the exact value {} lies outside the range {}",
                exact(data.x),
                self.range
            );
            return Ok((Distribution { range: self.range, space, ..Law::Point(data.x).into() }, f64::NAN));
        }
        // An improper prior gives the data no marginal density.
        let evidence = evidence && self.proper;
        let weighed = evidence || self.components.len() > 1;
        let (posterior, log_evidence) = self.mix(|component| self.update_component(component, data, weighed))?;
        Ok((posterior, if evidence { log_evidence } else { f64::NAN }))
    }

    /// The posterior under any likelihood, and the log of its integral over a proper prior. `bumps` are the
    /// likelihood's peaks with their widths, the main one first, and its kinks with a width of 0.
    pub(crate) fn update_by(&self, likelihood: &Kernel, bumps: &[(f64, f64)]) -> Result<(Distribution, f64)> {
        let (posterior, log_evidence) = self.mix(|component| match component.law {
            Some((atom @ Law::Point(at), _)) => {
                let mut log = [0.0];
                likelihood(&Point::new(at).into(), &mut log);
                Ok((log[0], Part::Law(atom)))
            }
            _ => self.integrate(component, likelihood.clone(), &[bumps, &component.bumps].concat()),
        })?;
        Ok((posterior, if self.proper { log_evidence } else { f64::NAN }))
    }

    /// The posterior from a sample that keeps its rows, with the log of its evidence as [`Self::update`] gives it.
    pub fn update_jointly(&self, sample: &Joint) -> Result<(Distribution, f64)> {
        match sample.exact() {
            Some(x) => self.update(Data { x, size: f64::INFINITY }, false),
            None => self.update_by(&sample.kernel(), &sample.bumps()),
        }
    }

    /// The mixture of the components' posteriors, each of which comes with the log of its evidence.
    fn mix(&self, update: impl Fn(&Component) -> Result<(f64, Part)>) -> Result<(Distribution, f64)> {
        let mut parts = Parts::new();
        for component in &self.components {
            let (log, part) = update(component)?;
            if log > f64::NEG_INFINITY {
                parts.push((log + component.log_weight, part));
            }
        }
        require!(!parts.is_empty(), "the observation is impossible under the prior; widen the prior or the range");
        Ok(Distribution::mixture(parts, self.range, self.family.parameters()))
    }

    fn update_component(&self, component: &Component, data: Data, evidence: bool) -> Result<(f64, Part)> {
        let (family, informative) = (&self.family, data.size > 0.0);
        let log_likelihood = |at: Point| if informative { -family.deviance(data, at) } else { 0.0 };
        let mut bump = None;
        if let Some((prior, constant)) = component.law {
            if let Law::Point(atom) = prior {
                return Ok((log_likelihood(Point::new(atom)), Part::Law(prior)));
            }
            let posterior = family.update(prior, data).filter(|_| informative).unwrap_or(prior);
            let cut = || posterior.tails(component.range.low).below + posterior.tails(component.range.high).above;
            let whole = component.range.covers(prior.support());
            if posterior.is_proper() && (whole || component.range == self.range && cut() < NEGLIGIBLE_MASS) {
                if !evidence {
                    return Ok((0.0, Part::Law(posterior)));
                }
                let log = if informative { log_evidence(&**family, data, prior, constant, posterior) } else { 0.0 };
                return Ok((log, Part::Law(posterior)));
            }
            bump = posterior.is_proper().then(|| (posterior.bump().0.value, posterior.bump().1));
        }
        if !informative {
            return self.integrate(component, Arc::new(|_, _| {}), &component.bumps);
        }
        let mut bumps = match bump {
            Some(bump) => vec![bump],
            None => [&[likelihood_bump(&**family, data)], &component.bumps[..]].concat(),
        };
        bumps.extend(family.kinks_in_theta(data.x, family.argument_for(data.size)).into_iter().map(|at| (at, 0.0)));
        let family = family.clone();
        self.integrate(component, Arc::new(move |points, out| family.add_log_likelihood(data, points, out)), &bumps)
    }

    /// A component times a likelihood, by quadrature.
    fn integrate(&self, component: &Component, likelihood: Kernel, bumps: &[(f64, f64)]) -> Result<(f64, Part)> {
        let prior = component.kernel.clone();
        let kernel: Kernel = Arc::new(move |points, out| {
            // The likelihood goes first, which spares the prior the far points that it rules out.
            likelihood(points, out);
            prior(points, out);
        });
        let density = Density::new(kernel, self.family.parameters(), component.range, bumps).map_err(explain)?;
        Ok((density.log_mass, Part::Density(Arc::new(density))))
    }
}

pub(super) fn explain(failure: Failure) -> Error {
    Error::new(match failure {
        Failure::Diverges(_) => "the posterior is improper: prior times likelihood has no finite integral. \
            Use a proper prior, or a range"
            .to_string(),
        Failure::Ragged { near: theta, .. } => {
            format!("the density is too ragged to integrate near theta = {}", short(theta))
        }
        Failure::Undefined(theta) => {
            format!("the prior's density is negative or undefined at theta = {}", short(theta))
        }
    })
}
