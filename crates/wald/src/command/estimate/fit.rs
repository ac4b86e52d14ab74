//! A call whose prior or rule is settled.

use super::applied::Applied;
use super::call::Input;
use super::method::Units;
use super::parts::Fits;
use super::{Check, Detail, Estimate, Observed, Rows, Tally};
use crate::command::Frame;
use crate::json::{number, range_json};
use crate::{Belief, Cost, Digest, Distribution, Posterior, Posteriors, Prior, Result};
use serde::Serialize;
use serde_json::{Value, json};

/// A settled prior or rule, which can be applied to the same rows or to new ones.
#[derive(Clone)]
pub struct Fit {
    pub(super) plan: Estimate,
    pub(super) fits: Fits,
}

impl Estimate {
    /// Settles the prior, learning it from the frame if the call says so.
    pub fn fit(&self, frame: &Frame) -> Result<Fit> {
        let unread = self.no_rows();
        self.fit_input(&self.input(if self.learns() { frame } else { &unread })?)
    }

    fn fit_input(&self, input: &Input) -> Result<Fit> {
        Ok(Fit { plan: self.clone(), fits: self.parts.fit(input)? })
    }

    /// [`Self::fit`], and [`Fit::apply`] to the same rows, which are read and checked only once.
    pub fn fit_and_apply(&self, frame: &Frame, detail: Detail) -> Result<(Fit, Rows)> {
        let input = self.input(frame)?;
        let fit = self.fit_input(&input)?;
        fit.apply_input(&input, detail).map(|rows| (fit, rows))
    }

    /// The summary of one part of a table, for [`Self::fit_digest`]. [`Digest`] has an example.
    ///
    /// A call with `--pool-by`, `--covariates`, `--group` or `--by` needs the whole table, and is refused.
    pub fn digest(&self, frame: &Frame) -> Result<Digest> {
        self.parts.digest(&self.input(frame)?)
    }

    /// Learns the prior from the merged digests of a table's parts. The `gap` of `learn(npmle)` is then the digest's.
    pub fn fit_digest(&self, digest: &Digest) -> Result<Fit> {
        Ok(Fit { plan: self.clone(), fits: self.parts.fit_digest(&self.call, digest)? })
    }

    /// A frame with the columns that the call needs, and no rows.
    pub fn no_rows(&self) -> Frame<'static> {
        Frame { rows: 0, columns: vec![crate::Column::Numbers(&[]); self.needs().len()] }
    }
}

impl Fit {
    /// The loss, the target and the range. For a vector θ they are those of one component.
    pub fn cost(&self) -> &Cost {
        self.plan.parts.method().cost()
    }

    /// The call.
    pub fn plan(&self) -> &Estimate {
        &self.plan
    }

    /// The prior that was given or learnt, for a one-parameter model.
    pub fn prior(&self) -> Option<&Prior> {
        Some(self.fits.single()?.prior()?.0)
    }

    /// The same prior, bound to the model and the range.
    pub fn belief(&self) -> Option<&Belief> {
        Some(self.fits.single()?.prior()?.1)
    }

    /// The level of the intervals.
    pub fn level(&self) -> f64 {
        self.plan.call.level()
    }

    /// The columns that [`Self::apply`] gives, with no rows in them.
    pub fn heading(&self, detail: Detail) -> Result<Rows> {
        self.apply(&self.plan.no_rows(), detail)
    }

    /// Their names.
    pub fn names(&self, detail: Detail) -> Result<Vec<String>> {
        Ok(self.heading(detail)?.names)
    }

    /// The results for a frame's rows. They must all be in one frame unless the call [streams](Estimate::streams).
    pub fn apply(&self, frame: &Frame, detail: Detail) -> Result<Rows> {
        self.apply_input(&self.plan.input(frame)?, detail)
    }

    fn apply_input(&self, input: &Input, detail: Detail) -> Result<Rows> {
        self.plan.parts.with_units(&self.fits, input, |units| {
            let mut applied = Applied::new(input, self.cost(), units, detail)?;
            self.plan.additions.iter().try_for_each(|addition| addition.add(&mut applied))?;
            applied.count_beyond();
            Ok(applied.finish())
        })
    }

    fn with_units<T>(&self, frame: &Frame, work: impl FnOnce(&dyn Units) -> Result<T>) -> Result<T> {
        self.plan.parts.with_units(&self.fits, &self.plan.input(frame)?, work)
    }

    /// What each unit's own data say about θ.
    pub fn observed(&self, frame: &Frame) -> Result<Observed> {
        self.with_units(frame, |units| Ok(units.observed()))
    }

    /// The usual estimate of the target for each unit, to set beside the results.
    pub fn raw(&self, frame: &Frame) -> Result<Vec<f64>> {
        let target = |theta: f64| if theta.is_nan() { theta } else { self.cost().target.at(theta) };
        Ok(self.observed(frame)?.raw.into_iter().map(target).collect())
    }

    /// Does some work on the posteriors of a frame's units.
    pub fn with_posteriors<T>(&self, frame: &Frame, work: impl FnOnce(&dyn Posteriors) -> Result<T>) -> Result<T> {
        self.with_units(frame, |units| {
            let Some(distinct) = units.posteriors() else { refuse!("only a prior for one parameter gives posteriors") };
            match units.layout().repeats {
                Some(places) => work(&crate::posterior::Gathered::new(vec![distinct], places.to_vec())),
                None => work(distinct),
            }
        })
    }

    /// The priors of some units, where covariates give each unit its own.
    pub fn own_priors(&self, frame: &Frame, places: &[usize]) -> Result<Vec<Option<Distribution>>> {
        self.with_units(frame, |units| Ok(places.iter().map(|&unit| units.own_prior(unit)).collect()))
    }

    /// One unit's posterior for θ, under any fit.
    pub fn distribution(&self, frame: &Frame, unit: usize) -> Result<Distribution> {
        let of = |posteriors: &dyn Posteriors| if unit < posteriors.units() { posteriors.of(unit) } else { Ok(None) };
        self.with_posteriors(frame, of)?.map_or_else(|| refuse!("there is no observation at place {unit}"), Ok)
    }

    /// The same in the form that can take more data, where the unit has one prior and one pooled observation.
    pub fn posterior(&self, frame: &Frame, unit: usize) -> Result<Posterior> {
        self.with_units(frame, |units| units.updatable(unit))
    }

    /// Whether everything that was solved for reached its tolerance.
    pub fn converged(&self, tally: &Tally) -> bool {
        tally.unconverged == 0 && self.fits.converged()
    }

    /// How well the rows bear out what the fit assumes.
    pub fn checks(&self, tally: &Tally) -> Vec<Check> {
        [self.fits.checks(), tally.checks.clone()].concat()
    }

    /// What `--save` writes, and `@file` reads: the prior, or else the rule.
    pub fn saved(&self) -> Result<Value> {
        self.fits.saved(&self.plan.call)
    }

    /// Everything that `--json` prints but the rows.
    pub fn head(&self, tally: &Tally) -> Value {
        let cost = self.cost();
        let mut head = json!({
            "formula": self.plan.call.text,
            "prior": null,
            "log_likelihood": tally.log_likelihood.map(number),
            "loss": cost.loss.to_string(),
            "target": self.plan.call.target_text(cost),
            "range": range_json(cost.range),
            "level": self.level(),
            "gap": null,
        });
        self.fits.fields(tally, &mut head);
        self.beyond_fields(tally, &mut head);
        tally.findings.iter().for_each(|finding| finding.fields(&mut head));
        head["checks"] = json!(self.checks(tally));
        head["missing"] = tally.missing.into();
        head["exact"] = json!(tally.exact);
        head["left_out"] = tally.left_out.into();
        head["converged"] = self.converged(tally).into();
        head["summary"] = self.summary(tally).into();
        head
    }

    /// What `--json` prints, for rows computed in [`Detail::Full`].
    pub fn to_json<'a>(&self, rows: &'a Rows) -> impl Serialize + 'a {
        #[derive(Serialize)]
        struct Output<'a> {
            #[serde(flatten)]
            head: Value,
            rows: &'a Rows,
        }
        Output { head: self.head(&rows.tally), rows }
    }
}
