//! Each unit's results under a prior of its own.

use super::unit_belief;
use crate::command::estimate::bayes::log_likelihood;
use crate::command::estimate::observations::{Observations, of_row};
use crate::command::estimate::predict::PREDICTED;
use crate::command::estimate::{Detail, Fit, Rows};
use crate::learn::UnitPriors;
use crate::posterior::{Answer, NormalMixture, Question, over_units};
use crate::{Belief, Interval, Result};

/// Fills in a unit's values, given its belief and its place.
type Fill<'a> = &'a (dyn Fn(&Belief, usize, &mut [f64]) -> Result<()> + Sync);

impl Fit {
    /// Each unit's results, where `priors` move the `common` one. `future` holds the sizes to predict.
    pub(in crate::command::estimate) fn apply_unit_priors(
        &self,
        common: &Belief,
        priors: &UnitPriors,
        units: &Observations,
        future: Option<&[f64]>,
        detail: Detail,
    ) -> Result<Rows> {
        let (family, sample) = (common.family(), &units.sample);
        let (names, answers): (Vec<_>, Vec<_>) = self.wanted(detail).into_iter().unzip();
        let question = Question { cost: self.cost(), answers: &answers, monitor: &self.plan.options.monitor };
        // A missing unit's values stay empty.
        let each = |width: usize, fill: Fill| {
            over_units(sample.len(), width, |unit, out| match sample.x[unit].is_nan() {
                true => Ok(()),
                false => fill(&unit_belief(priors, common, units, unit)?, unit, out),
            })
        };
        let answer = |belief: &Belief, unit: usize, out: &mut [f64]| question.answer(belief, sample.data(unit), out);
        let whole = common.range() == Interval::LINE && priors.widening.len() == sample.len();
        let normals = NormalMixture::new(&priors.common(), &question, Some([&priors.shift, &priors.widening]));
        let as_data = priors.as_data(&**family, sample);
        let as_data =
            as_data.map(|(law, data)| Belief::new(&law.into(), family, common.range()).map(|belief| (belief, data)));
        let as_data = as_data.transpose()?;
        let columns = match (&as_data, normals.filter(|_| whole)) {
            (Some((belief, data)), _) => question.columns(belief, data)?,
            (_, Some(normals)) => normals.columns(&question, sample, &|unit, out| match sample.x[unit].is_nan() {
                true => answer(common, unit, out),
                false => answer(&unit_belief(priors, common, units, unit)?, unit, out),
            })?,
            _ => each(answers.len(), &answer)?,
        };
        let predicted = match (future, &as_data) {
            (None, _) => Vec::new(),
            (Some(sizes), Some((belief, data))) => self.predictions(belief, data, sizes)?,
            (Some(sizes), None) => each(PREDICTED.len(), &|belief, unit, out| {
                self.predict(&**family, &belief.posterior(sample.data(unit))?, of_row(sizes, unit), out)
            })?,
        };

        let mut rows = Rows::default();
        rows.tally.rows = sample.len();
        let named = names.into_iter().zip(columns).chain(PREDICTED.into_iter().zip(predicted));
        named.for_each(|(name, column)| rows.push(name, column));
        if self.collapsed() {
            rows.forget_uncertainty(sample);
        } else {
            rows.count_missing_sds();
        }
        if detail == Detail::Full {
            let question = Question { answers: &[Answer::LogEvidence], ..question };
            let evidence = each(1, &|belief, unit, out| question.answer(belief, sample.data(unit), out))?;
            rows.tally.log_likelihood = log_likelihood(common, units, |unit| evidence[0][unit]);
        }
        if common.conjugate().is_some() && (detail == Detail::Full || future.is_some()) {
            let weight = |unit: usize| match family.pseudo_data(priors.law(0, unit)) {
                _ if sample.size[unit].is_infinite() => 1.0,
                Some(prior) if prior.strength >= 0.0 && !sample.x[unit].is_nan() => {
                    1.0 / (1.0 + prior.strength / sample.size[unit])
                }
                _ => f64::NAN,
            };
            rows.push("data_weight", (0..sample.len()).map(weight).collect());
        }
        self.count_beyond(&mut rows, units.frequency.as_deref());
        Ok(rows)
    }
}
