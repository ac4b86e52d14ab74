//! Multinomial counts under a Dirichlet prior. Each category is a binomial count under its marginal beta prior.

use super::call::{Call, Input};
use super::method::{Fitted, Layout, Method, Units};
use super::observations::{Groups, of_row};
use super::{Detail, Rows, Tally};
use crate::command::Frame;
use crate::json::{FORMAT, NEWEST_FORMAT, from_number};
use crate::learn::{Broad, FEWEST_ROWS, SharePosteriors, Shares};
use crate::model::{Dirichlet, Family, Multinomial, others};
use crate::numeric::MAGNITUDES;
use crate::posterior::{CommonPrior, Sample, distinct};
use crate::spec::{DirichletSpec, ModelSpec};
use crate::words::{called, percent, short};
use crate::{Belief, Cost, Interval, Result};
use serde_json::{Value, json};
use std::borrow::Cow;
use std::sync::Arc;

struct Categories {
    /// The loss for one category's probability.
    cost: Arc<Cost>,
    names: Vec<String>,
    prior: DirichletSpec,
    /// The components for outliers that were saved with the prior.
    outliers: Vec<Broad>,
}

pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Method>>> {
    let ModelSpec::Multinomial = call.formula.likelihood else { return Ok(None) };
    call.only("`multinomial`", &["freq", "predict"])?;
    let names = call.formula.names("category")?;
    let prior = match call.prior_text()? {
        Some(prior) => call.options.scope.dirichlet(prior, &names)?,
        None if call.learns_by_default() => DirichletSpec::Learn(crate::learn::Method::Default),
        None => DirichletSpec::Given(Dirichlet::from_alpha(vec![0.5; names.len()])),
    };
    let learnable = call.has_many_units() || !matches!(prior, DirichletSpec::Learn(_));
    require!(learnable, "a prior is learnt from a table of many units; for one, give a --prior such as jeffreys");
    let cost = call.options.cost(&Multinomial::category(), None)?;
    Ok(Some(Arc::new(Categories { cost, names, prior, outliers: saved_outliers(call)? })))
}

/// The components for outliers, if the prior is a saved one that has them.
fn saved_outliers(call: &Call) -> Result<Vec<Broad>> {
    let Some(saved) = call.saved_prior()? else { return Ok(Vec::new()) };
    let read = || {
        let broad = |json: &Value| {
            let strength = (!json["strength"].is_null()).then(|| from_number(&json["strength"], "strength"));
            Ok(Broad { weight: from_number(&json["weight"], "weight")?, strength: strength.transpose()? })
        };
        let listed = saved.json["prior"]["outliers"].as_array().into_iter().flatten();
        let outliers: Vec<Broad> = listed.map(broad).collect::<Result<_>>()?;
        let sound = |broad: &Broad| broad.weight > 0.0 && broad.strength.is_none_or(|size| MAGNITUDES.contains(&size));
        let total: f64 = outliers.iter().map(|broad| broad.weight).sum();
        require!(
            total < 1.0 && outliers.iter().all(sound),
            "its `outliers` need positive numbers, and weights under 1"
        );
        Ok(outliers)
    };
    read().map_err(|error| saved.damaged(error))
}

/// The counts of each unit, which is a row or a sample of rows. A missing unit's are all NaN.
struct Counts<'a> {
    values: Vec<f64>,
    width: usize,
    frequency: Option<Cow<'a, [f64]>>,
    /// The samples, each with its number of rows.
    samples: Option<(Groups, Vec<f64>)>,
    /// For pooled rows, their joint log-likelihood less the samples'.
    pooled_constant: f64,
    missing: usize,
}

impl Counts<'_> {
    /// The counts of each unit that is present, and how many units it stands for.
    fn present(&self) -> impl Iterator<Item = (usize, &[f64], f64)> {
        let times = |unit: usize| self.frequency.as_ref().map_or(1.0, |frequency| frequency[unit]);
        let units = self.values.chunks(self.width).enumerate();
        units.filter(|(_, counts)| !counts[0].is_nan()).map(move |(unit, counts)| (unit, counts, times(unit)))
    }

    fn pooled(self, mut groups: Groups) -> Self {
        let (mut values, mut rows) = (vec![0.0; groups.count * self.width], vec![0.0; groups.count]);
        groups.leave_out(|row| self.values[row * self.width].is_nan());
        let mut pooled_constant = 0.0;
        for (row, counts, times) in self.present() {
            let Some(group) = groups.of(row) else { continue };
            values[group * self.width..].iter_mut().zip(counts).for_each(|(sum, x)| *sum += times * x);
            rows[group] += times;
            pooled_constant += times * Multinomial.log_base(counts.to_vec());
        }
        for (counts, rows) in values.chunks_mut(self.width).zip(&rows) {
            pooled_constant -= Multinomial.log_base(counts.to_vec());
            if *rows == 0.0 {
                counts.fill(f64::NAN);
            }
        }
        let missing = groups.rows_left_out();
        Self { values, frequency: None, samples: Some((groups, rows)), pooled_constant, missing, ..self }
    }

    /// One category against all the others.
    fn category(&self, category: usize) -> Sample {
        let of_unit = |counts: &[f64]| (counts[category], counts[category] + others(counts, category));
        let (x, size) = self.values.chunks(self.width).map(of_unit).unzip();
        Sample { x, size }
    }

    fn layout(&self) -> Layout<'_> {
        let samples = self.samples.as_ref().map(|(groups, rows)| (groups, &rows[..]));
        Layout { samples, repeats: None, frequency: self.frequency.as_deref(), missing: self.missing }
    }
}

impl Call {
    fn counts<'a>(&self, frame: &Frame<'a>) -> Result<Counts<'a>> {
        let (observed, frequency) = (&self.formula.observed, self.frequencies(frame)?);
        let columns: Vec<_> = observed.iter().map(|column| self.values(column, frame)).collect::<Result<_>>()?;
        let (width, mut missing) = (columns.len(), 0);
        let mut values = vec![f64::NAN; frame.rows * width];
        for (row, counts) in values.chunks_mut(width).enumerate() {
            if columns.iter().chain(&frequency).any(|column| of_row(column, row).is_nan()) {
                missing += 1;
                continue;
            }
            for ((count, column), source) in counts.iter_mut().zip(&columns).zip(observed) {
                *count = Multinomial::count(of_row(column, row)).map_err(|error| {
                    self.blame(error.within(format!("category `{}`", source.text.trim_matches('`'))), row)
                })?;
            }
        }
        let rows = Counts { values, width, frequency, samples: None, pooled_constant: 0.0, missing };
        Ok(match self.groups(frame) {
            Some(groups) => rows.pooled(groups),
            None => rows,
        })
    }
}

impl Method for Categories {
    fn cost(&self) -> &Arc<Cost> {
        &self.cost
    }

    fn learns(&self) -> bool {
        matches!(self.prior, DirichletSpec::Learn(_))
    }

    fn fit(self: Arc<Self>, input: &Input) -> Result<Arc<dyn Fitted>> {
        let call = input.call;
        let fitted =
            |prior, note, collapsed| Ok(Arc::new(DirichletFit { plan: self.clone(), prior, note, collapsed }) as _);
        let method = match &self.prior {
            DirichletSpec::Learn(method) => *method,
            DirichletSpec::Given(prior) => {
                let note = call.given_prior_sentence(&called("dirichlet", &prior.total));
                return fitted(Shares { main: prior.clone(), outliers: self.outliers.clone() }, note, false);
            }
        };
        let counts = call.counts(input.frame)?;
        let informative = |(_, counts, times): &(usize, &[f64], f64)| *times > 0.0 && counts.iter().any(|x| *x > 0.0);
        let units: Vec<_> = counts.present().filter(informative).map(|(_, counts, times)| (counts, times)).collect();
        if units.iter().map(|(_, times)| times).sum::<f64>() < FEWEST_ROWS && call.has_default_prior() {
            let note = "No --prior was given and there are too few rows to learn one from, so this uses jeffreys.";
            return fitted(Dirichlet::from_alpha(vec![0.5; counts.width]).into(), note.into(), false);
        }
        let (prior, collapsed) = Shares::learn(method, &units, &call.options.monitor)?;
        let note = match collapsed {
            true => format!(
                "The rows differ no more than chance allows, so the learnt prior is the point {} and the intervals \
                 are empty. --prior learn gives intervals.",
                called("", &prior.main.mean())
            ),
            false => format!(
                "Learnt prior: {}, which is worth {} trials. The intervals take it as known.",
                called("dirichlet", &prior.main.total),
                short(prior.main.strength)
            ),
        };
        fitted(prior, note, collapsed)
    }
}

struct DirichletFit {
    plan: Arc<Categories>,
    prior: Shares,
    note: String,
    /// Whether a learnt prior is one point, which leaves no basis for an interval.
    collapsed: bool,
}

impl Fitted for DirichletFit {
    fn units<'a>(&'a self, input: &'a Input) -> Result<Box<dyn Units + 'a>> {
        let (call, counts) = (input.call, input.call.counts(input.frame)?);
        let future = call.future_sizes(&*self.plan.cost.family, input.frame, counts.layout())?;
        Ok(Box::new(CountedUnits { fit: self, call, counts, future }))
    }

    fn prior_json(&self) -> Option<Value> {
        let mut json = json!({"family": "dirichlet", "alpha": self.prior.main.total, "categories": self.plan.names});
        if !self.prior.outliers.is_empty() {
            let broad = |broad: &Broad| json!({"weight": broad.weight, "strength": broad.strength});
            json["outliers"] = self.prior.outliers.iter().map(broad).collect();
        }
        Some(json)
    }

    fn saved(&self, _call: &Call) -> Result<Value> {
        let format = if self.prior.outliers.is_empty() { FORMAT } else { NEWEST_FORMAT };
        Ok(json!({"format": format, "model": "multinomial", "prior": self.prior_json()}))
    }

    fn summary(&self, _call: &Call, _tally: &Tally) -> Vec<String> {
        let share: f64 = self.prior.outliers.iter().map(|broad| broad.weight).sum();
        let outliers =
            format!("Broader priors beside it allow for the {} of units that are unlike the rest.", percent(share));
        [self.note.clone()].into_iter().chain((share > 0.0).then_some(outliers)).collect()
    }

    fn legend(&self, _call: &Call, _tally: &Tally) -> Option<Vec<String>> {
        self.collapsed.then(Vec::new)
    }
}

struct CountedUnits<'a> {
    fit: &'a DirichletFit,
    call: &'a Call,
    counts: Counts<'a>,
    future: Option<Vec<f64>>,
}

impl CountedUnits<'_> {
    /// Each unit's results for one category.
    fn of_category(&self, category: usize, detail: Detail) -> Result<Rows> {
        let (cost, future, all) = (&self.fit.plan.cost, self.future.as_deref(), self.counts.category(category));
        let belief = &Belief::new(&self.fit.prior.main.marginal(category).into(), &cost.family, Interval::LINE)?;
        let repeats = future.is_none_or(|sizes| sizes.len() == 1).then(|| distinct(&all.x, &all.size)).flatten();
        let layout = Layout { repeats: repeats.as_ref().map(|(_, places)| &places[..]), ..Layout::default() };
        let posteriors = CommonPrior { belief, sample: repeats.as_ref().map_or(&all, |(unique, _)| unique) };
        let mut rows = self.call.describe(&posteriors, cost, detail).map_err(|error| layout.blame_first(error))?;
        self.call.add_conjugate_columns(&posteriors, future, self.fit.collapsed, &mut rows)?;
        rows.index = repeats.map(|(_, places)| places);
        rows.expand();
        Ok(rows)
    }

    /// The same under a mixture, whose weights depend on all of a unit's counts.
    fn of_mixture(&self, all: &SharePosteriors, category: usize, detail: Detail) -> Result<Rows> {
        let posteriors = all.of_category(category);
        let mut rows = self.call.describe(&posteriors, &self.fit.plan.cost, detail)?;
        self.call.add_predictions(&*self.fit.plan.cost.family, &posteriors, self.future.as_deref(), &mut rows)?;
        Ok(rows)
    }
}

impl Units for CountedUnits<'_> {
    fn layout(&self) -> Layout<'_> {
        self.counts.layout()
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        let (counts, prior) = (&self.counts, &self.fit.prior);
        let mixed = (!prior.outliers.is_empty()).then(|| prior.given(&counts.values));
        let part = |category: usize| match &mixed {
            Some(all) => self.of_mixture(all, category, detail),
            None => self.of_category(category, detail),
        };
        let parts = (0..counts.width).map(part).collect::<Result<_>>()?;
        let mut rows = Rows::of_components(&self.fit.plan.names, parts, &["data_weight"]);
        if detail == Detail::Full && prior.main.is_proper() {
            let units: Vec<_> = counts.present().map(|(_, counts, times)| (counts, times)).collect();
            rows.tally.log_likelihood = Some(counts.pooled_constant + prior.log_likelihood(&units));
        }
        if counts.values.len() == counts.width && !counts.values[0].is_nan() && mixed.is_none() {
            rows.tally.explanation = explain(&prior.main, &counts.values);
        }
        Ok(rows)
    }
}

/// The posterior of one unit, and the weights in its mean.
fn explain(prior: &Dirichlet, counts: &[f64]) -> Vec<String> {
    let posterior = Multinomial.observe(prior.clone(), counts.to_vec());
    let [own, other] = [counts.iter().sum(), prior.strength].map(|trials: f64| short(trials / posterior.strength));
    vec![
        format!("Posterior of theta: {}.", called("dirichlet", &posterior.total)),
        format!("Each posterior mean is a weighted mean: {own} x the data's share + {other} x the prior's."),
        format!("The next trial falls in the categories with probabilities {}.", called("", &posterior.mean())),
    ]
}
