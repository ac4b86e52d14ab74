//! A prior that has met its model and range, and so can be updated.

mod bind;
mod discrete;
mod typed;
mod update;

use super::Prior;
use crate::Result;
use crate::distribution::{Kernel, Law};
use crate::model::SharedFamily;
use crate::numeric::chart::Points;
use crate::numeric::interval::Interval;
use crate::numeric::special::{log_add, log_sum_exp};

/// A prior for one family's θ, within a range.
///
/// ```
/// use wald::{Belief, Interval, Law, Model};
/// let model: Model = wald::parse("binomial(20)")?;
/// let belief = Belief::new(&wald::parse("beta(2, 3)")?, model.family(), Interval::LINE)?;
/// let posterior = belief.posterior(model.observe(7.0)?)?;
/// assert_eq!(posterior.law(), Some(Law::Beta { alpha: 9.0, beta: 16.0 }));
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Clone)]
pub struct Belief {
    family: SharedFamily,
    range: Interval,
    components: Vec<Component>,
    proper: bool,
}

#[derive(Clone)]
struct Component {
    /// The log of the factor that makes `kernel` this component's share of the prior.
    log_weight: f64,
    /// The log of that share.
    log_share: f64,
    /// The law, if it is a point mass or conjugate, with its [`Law::log_constant`].
    law: Option<(Law, f64)>,
    kernel: Kernel,
    range: Interval,
    /// Peaks with their widths, and kinks with a width of 0.
    bumps: Vec<(f64, f64)>,
}

impl Belief {
    /// Checks that the prior suits the family, and conditions it on the range.
    pub fn new(prior: &Prior, family: &SharedFamily, range: Interval) -> Result<Self> {
        let range = range.intersect(family.parameters());
        let mut belief = Self { family: family.clone(), range, components: Vec::new(), proper: true };
        match range.width() {
            0.0 => belief.add(&Law::Point(range.low).into(), 0.0, range, false)?,
            _ => belief.add(prior, 0.0, range, false)?,
        }
        if let Prior::Truncated(_, inner) = prior {
            belief.range = range.intersect(*inner);
        }
        let total = log_sum_exp(&belief.components.iter().map(|part| part.log_share).collect::<Vec<_>>());
        require!(
            total > f64::NEG_INFINITY,
            "the prior {} has no mass in {}; change the prior or the range",
            prior.brief(),
            belief.range
        );
        for component in belief.components.iter_mut().filter(|_| belief.proper) {
            component.log_weight -= total;
        }
        Ok(belief)
    }

    /// The family whose θ this is about.
    pub fn family(&self) -> &SharedFamily {
        &self.family
    }

    /// Where θ lies.
    pub fn range(&self) -> Interval {
        self.range
    }

    /// The number of parts in its mixture.
    pub fn components(&self) -> usize {
        self.components.len()
    }

    /// Whether the prior integrates to 1.
    pub fn is_proper(&self) -> bool {
        self.proper
    }

    /// The prior's law, if it is a single conjugate one that the range does not cut.
    pub fn conjugate(&self) -> Option<Law> {
        match self.components[..] {
            [Component { law: Some((law, _)), range, .. }] if range.covers(law.support()) => {
                (!matches!(law, Law::Point(_))).then_some(law)
            }
            _ => None,
        }
    }

    /// Whether every posterior is a mixture of named laws.
    pub(crate) fn is_closed_form(&self) -> bool {
        self.components.iter().all(|part| part.law.is_some_and(|(law, _)| part.range.covers(law.support())))
    }

    /// Each atom with the log of its probability, if the prior is nothing but point masses.
    pub(crate) fn point_masses(&self) -> Option<Vec<(f64, f64)>> {
        let atom = |part: &Component| {
            if let Some((Law::Point(at), _)) = part.law { Some((at, part.log_weight)) } else { None }
        };
        self.components.iter().map(atom).collect()
    }

    /// The point masses as (θ, probability), and the log-density of the rest at these points.
    pub fn measure(&self, points: &Points) -> (Vec<(f64, f64)>, Vec<f64>) {
        let (mut atoms, mut total) = (Vec::new(), vec![f64::NEG_INFINITY; points.len()]);
        for component in &self.components {
            if let Some((Law::Point(atom), _)) = component.law {
                atoms.push((atom, component.log_weight.exp()));
                continue;
            }
            let mut log = vec![component.log_weight; points.len()];
            (component.kernel)(points, &mut log);
            let log = each!(&log, &points.value, |log, at| if component.range.contains(at) {
                log
            } else {
                f64::NEG_INFINITY
            });
            total = each!(&total, &log, |total, log| log_add(total, log));
        }
        (atoms, total)
    }

    /// The prior's peaks with their widths, and its kinks and ends with a width of 0.
    pub fn bumps(&self) -> Vec<(f64, f64)> {
        let ends = self.components.iter().flat_map(|part| [(part.range.low, 0.0), (part.range.high, 0.0)]);
        let bumps = self.components.iter().flat_map(|part| part.bumps.iter().copied());
        bumps.chain(ends).filter(|bump| bump.0.is_finite()).collect()
    }
}
