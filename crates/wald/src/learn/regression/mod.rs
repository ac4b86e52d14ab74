//! `--covariates`: a prior whose centre is linear in them on the link scale, with one spread for all units.

mod design;
mod fit;
mod priors;

pub(crate) use design::Covariate;
pub(crate) use priors::UnitPriors;

use super::form::{Form, Mixture};
use super::units::Units;
use super::{Evidence, Learnt, Method};
use crate::words::{digits, short};
use crate::{Error, Result};
use design::{Design, Layout};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The most coefficients, a factor having one for each level.
const MOST_COEFFICIENTS: usize = 2000;
/// The most levels of a factor that the summary lists.
const MOST_LISTED: usize = 12;

/// How a prior's centre moves with the covariates. The prior itself is that of a unit with each numeric term at its
/// mean, and no factor's effect.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Regression {
    link: String,
    pub terms: Vec<Effect>,
    /// The lower triangle of the standardised coefficients' covariance, if priors are widened by it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    covariance: Vec<Vec<f64>>,
}

/// One term's part in a regression.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Effect {
    pub term: String,
    /// A factor's levels, sorted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub levels: Option<Vec<String>>,
    /// One for each level, or the slope of a numeric term.
    coefficients: Vec<f64>,
    standard_errors: Vec<Option<f64>>,
    /// What standardises a numeric term. A factor has 0 and 1.
    mean: f64,
    scale: f64,
}

impl Effect {
    /// The effect of a term before it is fitted. A factor's codes must be places among its sorted names.
    fn unfitted(term: &str, covariate: &Covariate, units: &Units) -> Result<Self> {
        let average = |f: &dyn Fn(usize) -> f64| {
            (0..units.len()).map(|row| units.weight(row) * f(row)).sum::<f64>() / units.count
        };
        let (levels, mean, scale, varies) = match covariate {
            Covariate::Levels { names, .. } => (Some(names.clone()), 0.0, 1.0, names.len() > 1),
            Covariate::Numbers(values) => {
                let mean = values[0] + average(&|row| values[row] - values[0]);
                // This is the sd of normal values, and has no square to overflow.
                let scale = 1.25 * average(&|row| (values[row] - mean).abs());
                (None, mean, scale, scale > 1e-14 * mean.abs())
            }
        };
        require!(varies, "the covariate `{term}` is constant, so it is collinear with the intercept; leave it out");
        require!(scale >= 1e-100, "the covariate `{term}` varies by less than 1e-100; change its units");
        Ok(Self { term: term.into(), levels, coefficients: Vec::new(), standard_errors: Vec::new(), mean, scale })
    }

    fn describe(&self, method: Method) -> String {
        let one = |i: usize| match self.standard_errors[i] {
            Some(error) => format!("{} ± {}", short(self.coefficients[i]), digits(error, 2)),
            None => format!("{} (no finite estimate)", short(self.coefficients[i])),
        };
        let Some(levels) = &self.levels else { return format!("  {}: {}", self.term, one(0)) };
        let (first, kind) = match method {
            Method::Default => (0, "shrunk towards 0".into()),
            _ => (1, format!("against {}", levels[0])),
        };
        let mut order: Vec<usize> = (first..levels.len()).collect();
        let mut more = String::new();
        if order.len() > MOST_LISTED {
            let evidence = |i: usize| self.standard_errors[i].map_or(0.0, |error| self.coefficients[i].abs() / error);
            order.sort_by(|&a, &b| evidence(b).total_cmp(&evidence(a)));
            more = format!(", and {} less marked levels that --json lists", order.split_off(MOST_LISTED).len());
        }
        let listed: Vec<String> = order.into_iter().map(|i| format!("{} {}", levels[i], one(i))).collect();
        format!("  {} ({kind}): {}{more}", self.term, listed.join(", "))
    }
}

impl Regression {
    /// What was saved with a prior, checked.
    pub fn from_json(json: &Value) -> Result<Self> {
        let regression: Self = serde_json::from_value(json.clone())
            .map_err(|error| Error::new(format!("its `covariates` are damaged ({error})")))?;
        let whole = |effect: &Effect| {
            let width = effect.levels.as_ref().map_or(1, Vec::len);
            width > 0 && effect.coefficients.len() == width && effect.scale > 0.0
        };
        let (covariance, unknowns) = (&regression.covariance, Layout::of(&regression.terms).unknowns);
        let square = covariance.is_empty() || covariance.iter().map(Vec::len).eq(1..=unknowns);
        require!(square && regression.terms.iter().all(whole), "its `covariates` have lists of the wrong length");
        Ok(regression)
    }

    /// The standardised coefficients, by unknown. The intercept is in the prior.
    fn unknowns(&self, layout: &Layout) -> Vec<f64> {
        let mut unknowns = vec![0.0; layout.unknowns];
        for (effect, place) in self.terms.iter().zip(&layout.places) {
            place.clone().zip(&effect.coefficients).for_each(|(i, value)| unknowns[i] = value * effect.scale);
        }
        unknowns
    }
}

/// What a method found.
struct Fitted {
    /// The prior, before the intercept moves it.
    mixture: Mixture,
    coefficients: Vec<f64>,
    covariance: Vec<Vec<f64>>,
    converged: bool,
}

/// Learns a prior with its regression. Each unit that informs it must have every covariate.
pub(crate) fn learn_with_covariates(
    method: Method,
    evidence: &Evidence,
    terms: &[(&str, Covariate)],
) -> Result<(Learnt, Regression)> {
    let form = Form::of(&**evidence.family)?;
    let (mut units, kept) = Units::select(form, evidence.sample, evidence.frequency);
    super::require_enough(&units, method)?;
    require!(
        !units.lie_at_one_end(),
        "every count is at the same end of its range, so covariates have nothing to explain; leave them out"
    );
    // A count of events, or a total shape, so far below 1 leaves even the intercept unbounded.
    require!(
        form == Form::Normal || (0..units.len()).any(|row| form.pair(units.data(row)).0 > 1e-6),
        "the rows say too little to fit covariates to; check the model's argument, or leave them out"
    );
    let covariates: Vec<Covariate> = terms.iter().map(|term| term.1.select(kept.as_deref())).collect();
    let unfitted = terms.iter().zip(&covariates).map(|(term, covariate)| Effect::unfitted(term.0, covariate, &units));
    let mut effects: Vec<Effect> = unfitted.collect::<Result<_>>()?;
    let design = Design::new(&effects, &covariates, units.len());
    let layout = &design.layout;
    require!(
        layout.unknowns <= MOST_COEFFICIENTS,
        "the covariates have {} coefficients, and the limit is {MOST_COEFFICIENTS}; merge a factor's levels, or leave it out",
        layout.unknowns
    );
    let factors: Vec<_> = layout.places.iter().filter(|place| place.start < layout.intercept).cloned().collect();
    // The default shrinks every level, so none is needed as a reference, and none can be collinear.
    let pinned: Vec<usize> = match method {
        Method::Default => (0..layout.intercept).collect(),
        _ => factors.iter().map(|levels| levels.start).collect(),
    };
    let free = layout.unknowns - pinned.len();
    require!(
        units.count >= (free + if method == Method::Default { 2 } else { 1 }) as f64,
        "too few rows to learn {free} coefficients and a spread from: there are {}; use fewer covariates",
        short(units.count)
    );
    design.require_independent(&units, &effects, &pinned)?;
    let fitter = fit::Fitter { units: &units, design: &design, monitor: evidence.monitor };
    let Fitted { mut mixture, mut coefficients, covariance, converged } = match method {
        Method::Default => fitter.blend(&factors)?,
        _ => fitter.conjugate(&pinned)?,
    };
    for (effect, place) in effects.iter_mut().zip(&layout.places) {
        // On a log scale, so flat a likelihood is one that rises for ever, as for a level with no events.
        let finite = |error: &f64| error.is_finite() && (form == Form::Normal || *error < 300.0);
        // Shrunk levels sum to 0, so each is a contrast with their mean.
        let with_mean = |i: usize| match method == Method::Default && effect.levels.is_some() {
            true => place.clone().map(|j| covariance[i.max(j)][i.min(j)]).sum::<f64>() / place.len() as f64,
            false => 0.0,
        };
        let of_mean = place.clone().map(with_mean).sum::<f64>() / place.len() as f64;
        let error = |i: usize| {
            Some((covariance[i][i] - 2.0 * with_mean(i) + of_mean).sqrt())
                .filter(finite)
                .map(|error| error / effect.scale)
        };
        effect.standard_errors = place.clone().map(error).collect();
        effect.coefficients = place.clone().map(|i| coefficients[i] / effect.scale).collect();
    }
    let intercept = std::mem::take(&mut coefficients[layout.intercept]);
    mixture.iter_mut().for_each(|part| part.1.centre += intercept);
    units.shift = Some(design.shifts(&coefficients).into());

    let laws: Vec<_> = mixture.iter().map(|&(weight, part)| (weight, form.law(part))).collect();
    let evidence = &Evidence {
        argument: evidence.argument.filter(|argument| terms.iter().all(|term| !term.0.contains(argument))),
        ..*evidence
    };
    let mut learnt = super::described(laws, converged, &super::Coarse::of(&units).sharp, evidence)?;
    let heading = format!(
        "That is the prior at the covariates' means. Its mean moves on the {} scale by these coefficients, \
         each with its standard error:",
        form.link_name()
    );
    learnt.notes.splice(1..1, [heading].into_iter().chain(effects.iter().map(|effect| effect.describe(method))));
    let covariance = if method == Method::Default { covariance } else { Vec::new() };
    Ok((learnt, Regression { link: form.link_name().into(), terms: effects, covariance }))
}
