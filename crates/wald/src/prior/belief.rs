//! A prior that has met its model and range, and so can be updated.

use super::Prior;
use crate::distribution::{Density, Distribution, Kernel, Law, Part, Parts};
use crate::expression::{Function, scan};
use crate::model::{Conjugate, Data, Pooling, SharedFamily, log_evidence};
use crate::numeric::chart::{Point, Points};
use crate::numeric::interval::Interval;
use crate::numeric::quadrature::Failure;
use crate::numeric::special::log_add;
use crate::numeric::vector::ln;
use crate::words::{exact, short};
use crate::{Error, Result};
use std::sync::Arc;

/// A named law whose mass outside the range is below this is used whole.
const NEGLIGIBLE_MASS: f64 = 1e-18;

/// A prior for one family's θ, within a range.
///
/// ```
/// use wald::{Belief, Interval, Law, Model};
/// let model: Model = "binomial(20)".parse()?;
/// let belief = Belief::new(&"beta(2, 3)".parse()?, model.family(), Interval::LINE)?;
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
        let total = belief.components.iter().fold(f64::NEG_INFINITY, |sum, part| log_add(sum, part.log_share));
        require!(
            total > f64::NEG_INFINITY,
            "the prior {} has no mass in {}; change the prior or the --range",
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

    /// The point masses as (θ, probability), and the log-density of the rest at these points.
    pub(crate) fn measure(&self, points: &Points) -> (Vec<(f64, f64)>, Vec<f64>) {
        let (mut atoms, mut total) = (Vec::new(), vec![f64::NEG_INFINITY; points.len()]);
        for component in &self.components {
            if let Some((Law::Point(atom), _)) = component.law {
                atoms.push((atom, component.log_weight.exp()));
                continue;
            }
            let mut log = vec![component.log_weight; points.len()];
            (component.kernel)(points, &mut log);
            for ((total, log), theta) in total.iter_mut().zip(log).zip(&points.value) {
                *total = if component.range.contains(*theta) { log_add(*total, log) } else { *total };
            }
        }
        (atoms, total)
    }

    /// The prior's peaks with their widths, and its kinks and ends with a width of 0.
    pub(crate) fn bumps(&self) -> Vec<(f64, f64)> {
        let ends = self.components.iter().flat_map(|part| [(part.range.low, 0.0), (part.range.high, 0.0)]);
        let bumps = self.components.iter().flat_map(|part| part.bumps.iter().copied());
        bumps.chain(ends).filter(|bump| bump.0.is_finite()).collect()
    }

    fn add(&mut self, prior: &Prior, log_weight: f64, range: Interval, mixed: bool) -> Result<()> {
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
                let bump = self.likelihood_bump(Data { x: prior.total, size: strength });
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
        if !(normalised && range.covers(support)) {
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

    /// Where the likelihood peaks, and its width.
    fn likelihood_bump(&self, data: Data) -> (f64, f64) {
        // An estimate on the edge of the space is moved in by half an observation.
        let inside = |theta: f64| self.family.parameters().low < theta && theta < self.family.parameters().high;
        let tries = [0.0, 0.5, -0.5].map(|shift| move || self.family.raw(Data { x: data.x + shift, ..data }));
        let theta = tries.iter().map(|raw| raw()).find(|theta| inside(*theta)).unwrap_or(f64::NAN);
        (theta, 1.0 / (data.size * self.family.information(theta)).sqrt())
    }

    /// The prior itself, if it is proper.
    pub fn distribution(&self) -> Result<Distribution> {
        require!(self.proper, "the prior is improper; use a proper one, or give a bounded --range");
        self.posterior(Data::NONE)
    }

    /// The distribution of θ given the data.
    pub fn posterior(&self, data: Data) -> Result<Distribution> {
        Ok(self.update(data, false)?.0)
    }

    /// The posterior, and ln ∫ e^−deviance dΛ if `evidence` asks for it. With the observation's
    /// [`log_peak`](crate::OneParameter::log_peak), that is its marginal log-likelihood.
    pub(crate) fn update(&self, data: Data, evidence: bool) -> Result<(Distribution, f64)> {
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
        let (mut parts, evidence) = (Parts::new(), evidence && self.proper);
        for component in &self.components {
            let (log, part) = self.update_component(component, data, evidence || self.components.len() > 1)?;
            if log > f64::NEG_INFINITY {
                parts.push((log + component.log_weight, part));
            }
        }
        require!(!parts.is_empty(), "the observation is impossible under the prior; widen the prior or the --range");
        let (posterior, log_evidence) = Distribution::mixture(parts, self.range, space);
        Ok((posterior, if evidence { log_evidence } else { f64::NAN }))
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
        let (family, prior) = (family.clone(), component.kernel.clone());
        let kernel: Kernel = Arc::new(move |points, out| {
            prior(points, out);
            if informative {
                family.add_log_likelihood(data, points, out);
            }
        });
        let bumps: Vec<(f64, f64)> = match bump {
            Some(bump) => vec![bump],
            None => {
                informative.then(|| self.likelihood_bump(data)).into_iter().chain(component.bumps.clone()).collect()
            }
        };
        let density = Density::new(kernel, self.family.parameters(), component.range, &bumps).map_err(explain)?;
        Ok((density.log_mass, Part::Density(Arc::new(density))))
    }
}

fn explain(failure: Failure) -> Error {
    Error::new(match failure {
        Failure::Diverges(_) => "the posterior is improper: prior times likelihood has no finite integral. \
            Use a proper prior, or a --range"
            .to_string(),
        Failure::Undefined(theta) => {
            format!("the prior's density is negative or undefined at theta = {}", short(theta))
        }
    })
}

/// The kernel and landmarks of a typed density, or of a typed log-density.
fn typed(density: &Function, logarithmic: bool, range: Interval) -> Result<(Kernel, Vec<(f64, f64)>)> {
    let expr = density.expr.clone();
    let kernel: Kernel = Arc::new(move |points, out| {
        let logs = match logarithmic {
            true => expr.evaluate(&[&points.value, &points.rest, &[0.0]]),
            false => each!(&expr.evaluate_scaled(points, &[0.0], out), |value| ln(value)),
        };
        out.iter_mut().zip(logs).for_each(|(out, log)| *out += log);
    });
    let landmarks = density.expr.landmarks_in(range);
    let between = landmarks.windows(2).map(|pair| 0.5 * (pair[0] + pair[1]));
    let grid = crate::numeric::sorted(
        scan(range, if density.expr.calls_out() { 400 } else { 40 }).into_iter().chain(between).collect(),
    );
    let mut logs = vec![0.0; grid.len()];
    kernel(&Points::new(grid.clone()), &mut logs);
    let values = density.expr.over(&grid, &[0.0]);
    let faults = (0..grid.len()).filter(|&i| logs[i].is_nan() && (values[i] < 0.0 || grid[i].abs() < 1e2));
    if let Some(i) = faults.min_by(|&a, &b| grid[a].abs().ln().abs().total_cmp(&grid[b].abs().ln().abs())) {
        let fault = if values[i] < 0.0 { "negative" } else { "not a number" };
        refuse!("the density {density} is {fault} at theta = {}; correct it, or give a --range", short(grid[i]));
    }
    let tops = (1..grid.len().saturating_sub(1)).filter(|&i| logs[i] > logs[i - 1].max(logs[i + 1]) + 1e-9);
    let tops = tops.take(64).map(|i| (grid[i], 0.25 * (grid[i + 1] - grid[i - 1])));
    Ok((kernel, landmarks.iter().map(|&at| (at, 0.0)).chain(tops).collect()))
}
