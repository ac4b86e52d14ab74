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

impl Belief {
    /// Adds a prior's components, with this share of the whole. `mixed` says whether it is part of a mixture.
    pub(super) fn add(&mut self, prior: &Prior, log_weight: f64, range: Interval, mixed: bool) -> Result<()> {
        let (family, space) = (self.family.clone(), self.family.parameters());
        let pointwise = |f: Box<dyn Fn(f64) -> f64 + Send + Sync>| -> Kernel {
            Arc::new(move |points, out| out.iter_mut().zip(&points.value).for_each(|(out, theta)| *out += f(*theta)))
        };
        let named = match *prior {
            Prior::Law(law) => Some(law),
            Prior::Conjugate { mean, strength } => {
                self.check_pseudo_mean(mean)?;
                family.law(Conjugate::new(mean, strength))
            }
            Prior::Flat | Prior::Uniform(_) => family.flat(),
            Prior::Jeffreys => family.jeffreys(),
            _ => None,
        };
        let support = match prior {
            Prior::Uniform(support) => *support,
            _ => named.map_or(space, |law| law.support()),
        };
        let deliberate = support.covers(range) || !matches!(prior, Prior::Law(law) if !matches!(law, Law::Point(_)));
        if !deliberate || !space.covers(support) && (range == space || support.intersect(range).width() <= 0.0) {
            let usual = family.flat().map_or("conjugate", |law| law.parts().0);
            let (prior, name, common) = (prior.brief(), family.name(), support.intersect(space));
            let or_range = if common.width() > 0.0 && common != space {
                format!(", or say --range {common}")
            } else {
                String::new()
            };
            refuse!(
                "the prior {prior} does not fit `{name}`, whose theta lies in {space}; use a {usual} prior{or_range}"
            );
        }
        let (kernel, bumps): (Kernel, _) = match (prior, named) {
            (_, Some(law)) => {
                let bump = law.is_proper().then(|| (law.bump().0.value, law.bump().1));
                (Arc::new(move |points, out| law.add_log_density(points, out)), bump.into_iter().collect())
            }
            (Prior::Mixture(parts), _) => {
                let mut used = parts.iter().filter(|part| part.0 > 0.0);
                return used.try_for_each(|(weight, part)| self.add(part, log_weight + weight.ln(), range, true));
            }
            (Prior::Discrete { support, weights }, _) => {
                let atoms = weights.iter().zip(support).map(|(weight, atom)| (*weight, Law::Point(*atom).into()));
                return self.add(&Prior::Mixture(atoms.collect()), log_weight, range, mixed);
            }
            (Prior::Truncated(prior, inner), _) => return self.add(prior, log_weight, range.intersect(*inner), mixed),
            (Prior::Density(density), _) => typed(density, false, range)?,
            (Prior::LogDensity(density), _) => typed(density, true, range)?,
            (&Prior::Conjugate { mean, strength }, _) => {
                let prior = Conjugate::new(mean, strength);
                let bump = likelihood_bump(&*family, Data { x: prior.total, size: strength });
                (pointwise(Box::new(move |theta| family.log_conjugate(&prior, theta))), vec![bump])
            }
            (Prior::Jeffreys, _) => {
                (pointwise(Box::new(move |theta| 0.5 * family.information(theta).ln())), Vec::new())
            }
            _ => (Arc::new(|_, _| {}), Vec::new()),
        };
        let closed = named.filter(|&law| matches!(law, Law::Point(_)) || self.family.update(law, Data::NONE).is_some());
        let law = closed.map(|law| (law, law.log_constant()));
        let range = range.intersect(support);
        let mut component = Component { log_weight, log_share: log_weight, law, kernel, range, bumps };
        if range.width() < 0.0 || range.width() == 0.0 && support.width() > 0.0 {
            return Ok(());
        }
        let normalised = named.is_some_and(|law| law.is_proper()) && !matches!(prior, Prior::Uniform(_));
        let mass =
            named.filter(|_| normalised).map(|law| if range.covers(support) { 1.0 } else { law.probability(range) });
        // A difference of tails keeps its digits unless the range is narrow or far out.
        if let Some(mass) = mass.filter(|mass| *mass > 1e-3) {
            component.log_share += mass.ln();
        } else {
            match Density::new(component.kernel.clone(), space, range, &component.bumps) {
                Ok(inside) if inside.log_mass == f64::NEG_INFINITY => return Ok(()),
                Ok(inside) => {
                    // A component's weight is its share before the range cuts it.
                    let whole =
                        || Density::new(component.kernel.clone(), space, support.intersect(space), &component.bumps);
                    let log_total =
                        if normalised { 0.0 } else { whole().map_or(inside.log_mass, |whole| whole.log_mass) };
                    component.log_weight -= log_total;
                    component.log_share = component.log_weight + inside.log_mass;
                    component.bumps.extend(inside.modes);
                }
                Err(Failure::Diverges(_)) if normalised => {
                    refuse!("{prior} is past the limit of what can be cut to a range; use a less extreme prior")
                }
                Err(Failure::Diverges(_)) if !mixed => self.proper = false,
                Err(Failure::Diverges(_)) => {
                    refuse!("{prior} is improper, so it has no weight in a mixture; use a proper prior there")
                }
                Err(failure) => return Err(explain(failure)),
            }
        }
        self.components.push(component);
        Ok(())
    }

    fn check_pseudo_mean(&self, mean: f64) -> Result<()> {
        let possible = self.family.outcomes(1.0).interval();
        let (holds, name) =
            (self.family.pooling() == Pooling::Statistic || possible.contains(mean), self.family.name());
        require!(holds, "the prior's mean {} does not fit `{name}`, whose observations lie in {possible}", exact(mean));
        Ok(())
    }
}
