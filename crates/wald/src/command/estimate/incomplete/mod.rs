//! Rows whose variance is estimated, or whose count is hidden or left out.
//!
//! The ordinary method settles the prior, from observations that stand in for these rows. This one wraps it, and gives
//! the rows their true posteriors.

mod hidden;
mod small_counts;
mod stand_ins;
mod student;
mod units;
mod variances;

pub(super) use variances::Moderation;

use super::call::{Call, Input};
use super::learnt::{PriorFit, PriorPlan};
use super::method::{Fitted, Method, Units};
use super::observations::{Inexact, Reading, of_row};
use super::{Check, Tally};
use crate::incomplete::VariancePrior;
use crate::learn::Shrinkage;
use crate::spec::{ModelSpec, Saved, Syntax};
use crate::{Belief, Cost, Digest, Loss, Prior, Result};
use hidden::Gaps;
use serde_json::Value;
use stand_ins::StandIns;
use std::sync::Arc;

struct Plan {
    prior: Arc<PriorPlan>,
    /// The variances' prior, if it was saved with that of θ.
    saved: Option<VariancePrior>,
    /// Whether the variances are moderated.
    moderates: bool,
}

pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Method>>> {
    let in_groups = matches!(call.formula.likelihood, ModelSpec::MeanAndVariance);
    let Ok(prior) = call.prior_text().map(|text| text.map(Syntax::parse)) else { return Ok(None) };
    let prior = prior.transpose()?;
    let saved = call.saved_prior()?;
    // These priors for a group's mean and variance together let each group stand alone.
    let stands_alone = match (&prior, &saved) {
        (None, _) => !call.learns_by_default(),
        (_, Some(saved)) => saved.json["prior"]["family"] == "normalinvgamma",
        (Some(prior), _) => matches!(prior.head(), Some("jeffreys" | "flat" | "normalinvgamma")),
    };
    // A prior that was saved with a rule for `student` belongs to that model as it stands.
    let of_student = |saved: &Saved| saved.json["model"].as_str().is_some_and(|model| model.starts_with("student"));
    if in_groups && stands_alone || saved.as_ref().is_some_and(of_student) {
        return Ok(None);
    }
    let saved = saved.map(|saved| Moderation::saved(&saved, in_groups)).transpose()?.flatten();
    let moderated = saved.is_some() || call.prior_is_learnt();
    let Some(options) = call.read_as_they_come(moderated)? else { return Ok(None) };
    let Some(prior) = PriorPlan::new(call, options)? else { return Ok(None) };
    let counts = matches!(call.reading, Reading::Counts(_));
    require!(counts || prior.cap.is_none(), "a cap needs known standard errors, as in normal(se); leave out --cap");
    // A saved prior brings its cap with it.
    call.options.cap = prior.cap;
    require!(
        counts || !matches!(prior.cost.loss, Loss::KullbackLeibler),
        "the loss `kl` needs the model's sd; give it as in normal(2), or use `squared`"
    );
    Ok(Some(Arc::new(Plan { prior: Arc::new(prior), saved, moderates: in_groups || moderated && !counts })))
}

impl Method for Plan {
    fn cost(&self) -> &Arc<Cost> {
        self.prior.cost()
    }

    fn learns(&self) -> bool {
        self.prior.learns() || self.moderates && self.saved.is_none()
    }

    fn streams(&self) -> bool {
        self.prior.streams()
    }

    fn fit(self: Arc<Self>, input: &Input) -> Result<Arc<dyn Fitted>> {
        if let Some(saved) = self.saved {
            input.variances.get_or_init(|| saved);
        }
        let (mut blanks, mut gaps) = (None, None);
        if self.learns() {
            gaps = Gaps::of(input.observations()?)?;
            blanks = input.check_small_counts()?;
        }
        let prior = self.prior.clone().settle(input)?;
        let mut fit = Fit { prior, moderation: Moderation::of(input, self.saved.is_none())?, gaps, blanks };
        if self.prior.learns() && !matches!(input.observations()?.inexact, Inexact::Nothing) && !fit.prior.collapsed() {
            let shrinkage = fit.shrinkage(input)?;
            fit.prior.findings.iter_mut().for_each(|findings| findings.shrinkage = shrinkage);
        }
        Ok(Arc::new(fit))
    }

    fn digest(&self, input: &Input) -> Result<Digest> {
        require!(
            !self.moderates && matches!(input.observations()?.inexact, Inexact::Nothing),
            "estimated variances and hidden counts are learnt from the whole table, not from a digest of its parts"
        );
        self.prior.digest(input)
    }

    fn fit_digest(self: Arc<Self>, call: &Call, digest: &Digest) -> Result<Arc<dyn Fitted>> {
        require!(
            !self.moderates,
            "estimated variances are learnt from the whole table, not from a digest of its parts"
        );
        self.prior.clone().fit_digest(call, digest)
    }
}

struct Fit {
    prior: PriorFit,
    moderation: Option<Moderation>,
    /// What the rows that it was learnt from hide.
    gaps: Option<Gaps>,
    /// A doubt about those rows' blank counts.
    blanks: Option<Check>,
}

impl Fit {
    /// How far the units whose values are seen move, and the error that this saves.
    fn shrinkage(&self, input: &Input) -> Result<Option<Shrinkage>> {
        let stand_ins = StandIns::new(&self.prior, input)?;
        let centres = stand_ins.centres()?;
        let units = stand_ins.into_units(input)?;
        let (Some(posteriors), raw, layout) = (units.posteriors(), units.observed().raw, units.layout()) else {
            return Ok(None);
        };
        let raw_and_times = |unit: usize| (raw[unit], layout.times(unit));
        let (family, monitor) = (self.prior.belief.family(), &input.call.options.monitor);
        Shrinkage::of_table(posteriors, family, raw_and_times, |unit| of_row(&centres, unit), monitor)
    }
}

impl Fitted for Fit {
    fn units<'a>(&'a self, input: &'a Input) -> Result<Box<dyn Units + 'a>> {
        if let Some(moderation) = &self.moderation {
            input.variances.get_or_init(|| moderation.prior);
        }
        StandIns::new(&self.prior, input)?.into_units(input)
    }

    fn prior_json(&self) -> Option<Value> {
        self.prior.prior_json()
    }

    fn saved(&self, call: &Call) -> Result<Value> {
        let mut saved = self.prior.saved(call)?;
        self.moderation.iter().for_each(|moderation| moderation.save(&mut saved));
        Ok(saved)
    }

    fn summary(&self, call: &Call, tally: &Tally) -> Vec<String> {
        let mut lines = self.prior.summary(call, tally);
        lines.extend(self.moderation.iter().flat_map(|moderation| moderation.sentences(call)));
        lines.extend(self.gaps.iter().flat_map(Gaps::sentences));
        lines
    }

    fn legend(&self, call: &Call, tally: &Tally) -> Option<Vec<String>> {
        self.prior.legend(call, tally)
    }

    fn fields(&self, tally: &Tally, head: &mut Value) {
        self.prior.fields(tally, head);
        self.moderation.iter().for_each(|moderation| moderation.fields(head));
        self.gaps.iter().for_each(|gaps| gaps.fields(head));
    }

    fn checks(&self) -> Vec<Check> {
        self.blanks.iter().cloned().chain(self.prior.checks()).collect()
    }

    fn converged(&self) -> bool {
        self.prior.converged()
    }

    fn prior(&self) -> Option<(&Prior, &Belief)> {
        self.prior.prior()
    }
}
