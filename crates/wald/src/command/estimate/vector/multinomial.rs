//! Multinomial counts under a Dirichlet prior. Each category is a binomial count under its marginal beta prior.

use super::super::observations::{Groups, Observations, of_row};
use super::super::{Detail, Estimate, Fit, Rows};
use super::{Vector, VectorPrior, written};
use crate::command::Frame;
use crate::learn::{FEWEST_ROWS, Method, learn_dirichlet};
use crate::model::{Binomial, Dirichlet, Family, Multinomial, others, pooled};
use crate::posterior::Sample;
use crate::spec::Formula;
use crate::words::short;
use crate::{Belief, Error, Interval, Result};
use std::borrow::Cow;

/// Each category's name: its column, or else its place.
pub(super) fn categories(formula: &Formula) -> Result<Vec<String>> {
    let name = |(i, observed): (usize, &crate::spec::ColumnExpr)| match observed.expr.number() {
        Some(_) => (i + 1).to_string(),
        None => observed.text.replace('`', ""),
    };
    let names: Vec<String> = formula.observed.iter().enumerate().map(name).collect();
    let repeated = names.iter().enumerate().find(|(i, name)| names[..*i].contains(name));
    repeated.map_or(Ok(names.clone()), |(_, name)| refuse!("the category `{name}` is listed twice; list each once"))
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
    fn category(&self, category: usize) -> Observations<'_> {
        let of_unit = |counts: &[f64]| (counts[category], counts[category] + others(counts, category));
        let (x, size): (Vec<f64>, Vec<f64>) = self.values.chunks(self.width).map(of_unit).unzip();
        Observations {
            x: x.clone().into(),
            argument: size.clone().into(),
            sample: Sample { x, size },
            n: vec![1.0],
            frequency: self.frequency.as_deref().map(Cow::from),
            groups: None,
            pooled_constant: 0.0,
            repeats: Default::default(),
            missing: self.missing,
        }
    }
}

impl Estimate {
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
                *count = pooled(&Binomial, of_row(column, row), 1.0, f64::INFINITY).map_err(|error| {
                    let message = error.message.replace("`binomial`", "`multinomial`");
                    self.blame(Error::new(format!("category `{}`: {message}", source.text.trim_matches('`'))), row)
                })?;
            }
        }
        let rows = Counts { values, width, frequency, samples: None, pooled_constant: 0.0, missing };
        Ok(match self.groups(frame) {
            Some(groups) => rows.pooled(groups),
            None => rows,
        })
    }

    pub(super) fn learn_categories(&self, vector: &Vector, method: Method, frame: &Frame) -> Result<Vector> {
        let counts = self.counts(frame)?;
        let informative = |(_, counts, times): &(usize, &[f64], f64)| *times > 0.0 && counts.iter().any(|x| *x > 0.0);
        let units: Vec<_> = counts.present().filter(informative).map(|(_, counts, times)| (counts, times)).collect();
        let few = units.iter().map(|(_, times)| times).sum::<f64>() < FEWEST_ROWS;
        if few && self.options.prior.is_none() && self.options.rules.is_empty() {
            let jeffreys = Dirichlet::from_alpha(vec![0.5; counts.width]);
            let note = "No --prior was given and there are too few rows to learn one from, so this uses jeffreys.";
            return Ok(Vector { prior: VectorPrior::Dirichlet(jeffreys), notes: vec![note.into()], ..vector.clone() });
        }
        let (prior, collapsed) = learn_dirichlet(method, &units, &self.options.monitor)?;
        let note = match collapsed {
            true => format!(
                "The rows differ no more than chance allows, so the learnt prior is the point {} and the intervals \
                 are empty. --prior learn gives intervals.",
                written("", &prior.mean())
            ),
            false => format!(
                "Learnt prior: {}, which is worth {} trials. The intervals take it as known.",
                written("dirichlet", &prior.total),
                short(prior.strength)
            ),
        };
        Ok(Vector { prior: VectorPrior::Dirichlet(prior), notes: vec![note], collapsed, ..vector.clone() })
    }
}

impl Fit {
    pub(super) fn apply_dirichlet(
        &self,
        vector: &Vector,
        prior: &Dirichlet,
        frame: &Frame,
        detail: Detail,
    ) -> Result<Rows> {
        let (counts, cost) = (self.plan.counts(frame)?, &vector.cost);
        let groups = counts.samples.as_ref().map(|(groups, _)| groups);
        let future = self.plan.future_sizes(&Binomial, frame, groups)?;
        let of_category = |category: usize| {
            let belief = Belief::new(&prior.marginal(category).into(), &cost.family, Interval::LINE)?;
            self.posterior_rows(&belief, &counts.category(category), future.as_deref(), detail)
        };
        let parts: Result<Vec<Rows>> = (0..counts.width).map(of_category).collect();
        let parts = parts.map_err(|error| self.plan.blame_unit(error, groups))?;

        let mut rows = Rows { components: vector.categories.clone(), ..Rows::default() };
        for name in &parts[0].names {
            if name == "data_weight" {
                rows.push(name, parts[0].column(name).unwrap_or_default());
                continue;
            }
            for (part, category) in parts.iter().zip(&vector.categories) {
                rows.push(&format!("{name}_{category}"), part.column(name).unwrap_or_default());
            }
        }
        rows.tally.missing = counts.missing;
        rows.tally.without_sd = parts.iter().map(|part| part.tally.without_sd).sum();
        if detail == Detail::Full && prior.is_proper() {
            let of_units: f64 = counts.present().map(|(_, counts, times)| times * prior.log_marginal(counts)).sum();
            rows.tally.log_likelihood = Some(counts.pooled_constant + of_units);
        }
        if counts.values.len() == counts.width && !counts.values[0].is_nan() {
            rows.tally.explanation = explain(prior, &counts.values);
        }
        if let Some((groups, sizes)) = counts.samples {
            rows.spread_over(groups, sizes);
        }
        Ok(rows)
    }
}

/// The posterior of one unit, and the weights in its mean.
fn explain(prior: &Dirichlet, counts: &[f64]) -> Vec<String> {
    let posterior = Multinomial.observe(prior.clone(), counts.to_vec());
    let [own, other] = [counts.iter().sum(), prior.strength].map(|trials: f64| short(trials / posterior.strength));
    vec![
        format!("Posterior of theta: {}.", written("dirichlet", &posterior.total)),
        format!("Each posterior mean is a weighted mean: {own} x the data's share + {other} x the prior's."),
        format!("The next trial falls in the categories with probabilities {}.", written("", &posterior.mean())),
    ]
}
