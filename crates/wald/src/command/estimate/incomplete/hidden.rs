//! Each unit's results where some counts are hidden or left out.

use super::units::TrueUnits;
use crate::command::estimate::learnt::log_likelihood;
use crate::command::estimate::method::{Layout, Units};
use crate::command::estimate::observations::{Observations, of_row};
use crate::command::estimate::predict::PREDICTED;
use crate::command::estimate::{Detail, Rows};
use crate::incomplete::CensoredPosteriors;
use crate::json::range_json;
use crate::posterior::{Answer, Gathered, Question, over_units};
use crate::words::short;
use crate::{Distribution, Interval, Posteriors, Result};
use serde_json::Value;

/// What a table hides.
pub(super) struct Gaps {
    /// The units whose count is only known to lie in a range.
    censored: f64,
    listed: Option<Interval>,
}

impl Gaps {
    /// What these units hide, if anything. It must not be everything.
    pub fn of(units: &Observations) -> Result<Option<Self>> {
        let Some(hidden) = units.inexact.hidden() else { return Ok(None) };
        let present = || (0..units.sample.len()).filter(|&unit| !units.sample.x[unit].is_nan());
        let first = present().next().and_then(|unit| hidden.interval(unit));
        require!(
            first.is_none_or(|first| first.low > 0.0 && first.high.is_finite())
                || present().any(|unit| hidden.interval(unit) != first),
            "every count is hidden in the same range, which only bounds theta, so no prior can be learnt; give a --prior"
        );
        let censored = present().filter(|&unit| units.inexact.hides(unit)).map(|unit| units.layout().times(unit)).sum();
        Ok(Some(Self { censored, listed: hidden.listed }))
    }

    pub fn sentences(&self) -> Vec<String> {
        let censored = (self.censored > 0.0).then(|| {
            let counts = if self.censored == 1.0 { "count is" } else { "counts are" };
            format!(
                "{} {counts} only known to lie in a range, which the prior and the estimates allow for.",
                short(self.censored)
            )
        });
        let listed = self.listed.map(|listed| {
            format!("Only units with a count in {listed} are listed. The prior is that of all units, listed or not.")
        });
        censored.into_iter().chain(listed).collect()
    }

    pub fn fields(&self, head: &mut Value) {
        head["censored"] = (self.censored + 0.0).into();
        head["truncated"] = self.listed.map(range_json).into();
    }
}

/// The posteriors that every unit has if its stand-in is taken at its word.
struct Plain<'a>(&'a dyn Posteriors, Layout<'a>);

impl Posteriors for Plain<'_> {
    fn units(&self) -> usize {
        self.1.repeats.map_or(self.0.units(), <[u32]>::len)
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        self.0.of(self.1.place(unit))
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        match self.1.repeats {
            Some(places) => Gathered::new(vec![self.0], places.to_vec()).answer(question),
            None => self.0.answer(question),
        }
    }
}

impl TrueUnits<'_> {
    pub fn hides(&self, unit: usize) -> bool {
        self.stand_ins.observations().inexact.hides(unit)
    }

    pub fn with_hidden<T>(&self, work: impl FnOnce(&CensoredPosteriors) -> Result<T>) -> Result<T> {
        let (units, Observations { sample, inexact, .. }) = (self.stand_ins.units(), self.stand_ins.observations());
        let (Some(distinct), Some(hidden)) = (units.posteriors(), inexact.hidden()) else {
            refuse!(Inconsistent: "hidden counts have lost their stand-ins")
        };
        let plain = &Plain(distinct, units.layout());
        self.stand_ins.with_priors(|priors| work(&CensoredPosteriors { plain, priors, sample, hidden }))
    }

    /// Puts values for the hidden counts in the place of their stand-ins', in a column that is there.
    fn replace(&self, rows: &mut Rows, name: &str, value: impl Fn(usize) -> f64) {
        if let Some(place) = rows.names.iter().position(|known| known == name) {
            let hidden = rows.columns[place].iter_mut().enumerate().filter(|(unit, _)| self.hides(*unit));
            hidden.for_each(|(unit, old)| *old = value(unit));
        }
    }

    fn amend_predictions(&self, sizes: &[f64], rows: &mut Rows) -> Result<()> {
        let predicted = over_units(self.units(), PREDICTED.len(), |unit, out| {
            let Some(theta) = self.hides(unit).then(|| self.of(unit)).transpose()?.flatten() else { return Ok(()) };
            self.call.predict(&*self.stand_ins.fit.plan.cost.family, &theta, of_row(sizes, unit), out)
        })?;
        PREDICTED.iter().zip(predicted).for_each(|(name, column)| self.replace(rows, name, |unit| column[unit]));
        Ok(())
    }

    /// The stand-ins' rows, amended, so that a batch has the same columns whether or not it hides a count.
    pub fn hidden_rows(&self, detail: Detail) -> Result<Rows> {
        let (call, fit, units) = (self.call, self.stand_ins.fit, self.stand_ins.observations());
        let (cost, layout) = (&*fit.plan.cost, self.stand_ins.units().layout());
        let mut rows = self.stand_ins.units().rows(detail).map_err(|error| layout.blame_first(error))?;
        rows.index = layout.repeats.map(<[u32]>::to_vec);
        rows.expand();
        let answers: Vec<Answer> = call.wanted(cost, detail).into_iter().map(|wanted| wanted.1).collect();
        let question = Question { cost, answers: &answers, monitor: &call.options.monitor };
        self.with_hidden(|posteriors| posteriors.amend(&question, &mut rows.columns[..answers.len()]))?;
        rows.count_missing_sds();
        if let Some(sizes) = &self.future {
            self.amend_predictions(sizes, &mut rows)?;
        }
        if fit.collapsed() {
            rows.forget_uncertainty(&units.sample);
        }
        self.replace(&mut rows, "data_weight", |_| f64::NAN);
        if detail == Detail::Full {
            let evidence = call.ask(self, cost, &[Answer::LogEvidence])?;
            rows.tally.log_likelihood = log_likelihood(&fit.belief, units, self.layout(), &evidence[0]);
        }
        if self.units() == 1 && self.hides(0) {
            rows.tally.explanation.clear();
        }
        Ok(rows)
    }
}
