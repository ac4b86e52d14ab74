//! A stated prior as components, each checked against the family, cut to the range and weighed.

use super::typed::typed;
use super::update::explain;
use super::{Belief, Component};
use crate::distribution::{Density, Kernel, Law};
use crate::model::{Conjugate, Data, Pooling, likelihood_bump};
use crate::numeric::interval::Interval;
use crate::numeric::quadrature::Failure;
use crate::words::exact;
use crate::{Prior, Result};
use std::sync::Arc;

/// A difference of tails keeps its digits above this. A range that is narrower or further out is integrated.
const LEAST_MASS: f64 = 1e-3;

impl Belief {
    /// Adds a prior's components, with this share of the whole. `mixed` says whether it is part of a mixture.
    pub(super) fn add(&mut self, prior: &Prior, log_weight: f64, range: Interval, mixed: bool) -> Result<()> {
        match prior {
            Prior::Mixture(parts) => {
                let mut used = parts.iter().filter(|part| part.0 > 0.0);
                used.try_for_each(|(weight, part)| self.add(part, log_weight + weight.ln(), range, true))
            }
            Prior::Discrete { support, weights } => {
                let mut used = weights.iter().zip(support).filter(|atom| *atom.0 > 0.0);
                used.try_for_each(|(weight, atom)| {
                    self.add(&Law::Point(*atom).into(), log_weight + weight.ln(), range, true)
                })
            }
            Prior::Truncated(prior, inner) => self.add(prior, log_weight, range.intersect(*inner), mixed),
            Prior::Law(Law::Point(atom)) => {
                self.check_atom(*atom)?;
                self.add_component(prior, log_weight, range, mixed)
            }
            _ if self.family.has_discrete_parameter() => {
                self.add(&self.discretised(prior, &self.family.parameter_space())?, log_weight, range, mixed)
            }
            _ => self.add_component(prior, log_weight, range, mixed),
        }
    }

    fn add_component(&mut self, prior: &Prior, log_weight: f64, range: Interval, mixed: bool) -> Result<()> {
        let named = self.named(prior)?;
        let support = match prior {
            Prior::Uniform(support) => *support,
            _ => named.map_or(self.family.parameters(), |law| law.support()),
        };
        self.check_fits(prior, support, range)?;
        let (kernel, bumps) = self.kernel_of(prior, named, range)?;
        let closed = named.filter(|&law| matches!(law, Law::Point(_)) || self.family.update(law, Data::NONE).is_some());
        let (law, range) = (closed.map(|law| (law, law.log_constant())), range.intersect(support));
        let mut component = Component { log_weight, log_share: log_weight, law, kernel, range, bumps };
        if range.width() < 0.0 || range.width() == 0.0 && support.width() > 0.0 {
            return Ok(());
        }
        let normalised = named.filter(|law| law.is_proper() && !matches!(prior, Prior::Uniform(_)));
        match component.weigh(normalised, support, self.family.parameters()) {
            Ok(false) => return Ok(()),
            Ok(true) => {}
            Err(Failure::Diverges(_)) if normalised.is_some() => {
                refuse!("{prior} is past the limit of what can be cut to a range; use a less extreme prior")
            }
            Err(Failure::Diverges(_)) if !mixed => self.proper = false,
            Err(Failure::Diverges(_)) => {
                refuse!("{prior} is improper, so it has no weight in a mixture; use a proper prior there")
            }
            Err(failure) => return Err(explain(failure)),
        }
        self.components.push(component);
        Ok(())
    }

    /// The prior as a named law, if it is one for this family.
    pub(super) fn named(&self, prior: &Prior) -> Result<Option<Law>> {
        Ok(match *prior {
            Prior::Law(law) => Some(law),
            Prior::Conjugate { mean, strength } => {
                self.check_pseudo_mean(mean)?;
                self.family.law(Conjugate::new(mean, strength))
            }
            Prior::Flat | Prior::Uniform(_) => self.family.flat(),
            Prior::Jeffreys => self.family.jeffreys(),
            _ => None,
        })
    }

    /// The prior's log-density up to a constant, and the places and widths of its known peaks.
    pub(super) fn kernel_of(
        &self,
        prior: &Prior,
        named: Option<Law>,
        range: Interval,
    ) -> Result<(Kernel, Vec<(f64, f64)>)> {
        let family = self.family.clone();
        Ok(match (prior, named) {
            (_, Some(law)) => {
                let bump = law.is_proper().then(|| (law.bump().0.value, law.bump().1));
                (Arc::new(move |points, out| law.add_log_density(points, out)), bump.into_iter().collect())
            }
            (Prior::Density(density), _) => typed(density, false, range)?,
            (Prior::LogDensity(density), _) => typed(density, true, range)?,
            (&Prior::Conjugate { mean, strength }, _) => {
                let prior = Conjugate::new(mean, strength);
                let bump = likelihood_bump(&*family, Data { x: prior.total, size: strength });
                (
                    pointwise(move |theta| {
                        family.exponential().map_or(f64::NAN, |own| own.log_conjugate(&prior, theta))
                    }),
                    vec![bump],
                )
            }
            (Prior::Jeffreys, _) if !family.is_location() => {
                let (name, known) = (family.name(), family.exponential().is_some());
                require!(known, "Jeffreys's prior for `{name}` is not known; give a prior, such as flat or a density");
                (pointwise(move |theta| 0.5 * family.information(theta).ln()), Vec::new())
            }
            _ => (Arc::new(|_, _| {}), Vec::new()),
        })
    }

    /// Refuses a law on another space than θ's, unless a range shows that it is meant.
    fn check_fits(&self, prior: &Prior, support: Interval, range: Interval) -> Result<()> {
        let (family, space) = (&self.family, self.family.parameters());
        let deliberate = support.covers(range)
            || !matches!(prior, Prior::Law(law) if !matches!(law, Law::Point(_) | Law::Pareto { .. }));
        if deliberate && (space.covers(support) || range != space && support.intersect(range).width() > 0.0) {
            return Ok(());
        }
        let usual =
            family.flat().map_or(if family.is_location() { "normal" } else { "conjugate" }, |law| law.parts().0);
        let (prior, name, common) = (prior.brief(), family.name(), support.intersect(space));
        let or_range = if common.width() > 0.0 && common != space {
            format!(", or restrict the range to {common}")
        } else {
            String::new()
        };
        refuse!("the prior {prior} does not fit `{name}`, whose theta lies in {space}; use a {usual} prior{or_range}")
    }

    fn check_pseudo_mean(&self, mean: f64) -> Result<()> {
        let name = self.family.name();
        require!(
            self.family.exponential().is_some(),
            "`{name}` is no exponential family, so it takes no `conjugate` prior; name a law"
        );
        let possible = self.family.outcomes(1.0).interval();
        let holds = self.family.pooling() == Pooling::Statistic || possible.contains(mean);
        require!(holds, "the prior's mean {} does not fit `{name}`, whose observations lie in {possible}", exact(mean));
        Ok(())
    }
}

impl Component {
    /// Sets the component's weight and its share within its range, and says whether it has any. `normalised` is its
    /// law, if its kernel is that law's own density.
    fn weigh(
        &mut self,
        normalised: Option<Law>,
        support: Interval,
        space: Interval,
    ) -> std::result::Result<bool, Failure> {
        let mass = normalised.map(|law| if self.range.covers(support) { 1.0 } else { law.probability(self.range) });
        if let Some(mass) = mass.filter(|mass| *mass > LEAST_MASS) {
            self.log_share += mass.ln();
            return Ok(true);
        }
        let density = |range: Interval| Density::new(self.kernel.clone(), space, range, &self.bumps);
        let inside = density(self.range)?;
        if inside.log_mass == f64::NEG_INFINITY {
            return Ok(false);
        }
        // A component's weight is its share before the range cuts it.
        if normalised.is_none() {
            self.log_weight -= density(support.intersect(space)).map_or(inside.log_mass, |whole| whole.log_mass);
        }
        self.log_share = self.log_weight + inside.log_mass;
        self.bumps.extend(inside.modes);
        Ok(true)
    }
}

fn pointwise(log_density: impl Fn(f64) -> f64 + Send + Sync + 'static) -> Kernel {
    Arc::new(move |points, out| out.iter_mut().zip(&points.value).for_each(|(out, theta)| *out += log_density(*theta)))
}
