//! Each unit's results under a two-level prior.

use super::summary::TowardsGroups;
use super::{Fit, Table};
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::method::{Layout, Observed, Units};
use crate::command::estimate::observations::Observations;
use crate::command::estimate::{Detail, Rows};
use crate::groups::GroupPosteriors;
use crate::learn::{Shrinkage, Training};
use crate::{Posteriors, Result};
use std::sync::Arc;

pub(super) struct GroupUnits<'a> {
    fit: &'a Fit,
    call: &'a Call,
    units: Observations<'a>,
    /// The size to predict for each unit, or one for all.
    future: Option<Vec<f64>>,
    posteriors: GroupPosteriors<'a>,
}

impl<'a> GroupUnits<'a> {
    pub fn new(fit: &'a Fit, input: &'a Input) -> Result<Self> {
        if let Some(moderation) = &fit.moderation {
            input.variances.get_or_init(|| moderation.prior);
        }
        let Table { units, covariates, partition } = fit.plan.read(input, fit.regression.as_ref())?;
        let future = input.call.future_sizes(&*fit.plan.cost.family, input.frame, units.layout())?;
        let shifts = fit.regression.as_ref().map(|regression| regression.shifts(&covariates, units.sample.len()));
        let posteriors = GroupPosteriors::new(&fit.prior, fit.plan.rows(&units), &partition, shifts)
            .map_err(|error| input.call.blame_unit(error, units.groups.as_ref()))?;
        Ok(Self { fit, call: input.call, units, future, posteriors })
    }
}

impl Units for GroupUnits<'_> {
    fn layout(&self) -> Layout<'_> {
        self.units.layout()
    }

    fn posteriors(&self) -> Option<&dyn Posteriors> {
        Some(&self.posteriors)
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        let (cost, monitor) = (&self.fit.plan.cost, &self.call.options.monitor);
        let mut rows = self.call.describe(&self.posteriors, cost, detail)?;
        if self.call.has_threshold() {
            let kinds = self.units.kinds(&*cost.family)?;
            let training =
                Training { kinds: kinds.as_ref(), ..Training::new(&cost.family, &self.units.sample, monitor) };
            let groups = self.posteriors.dependence().filter(|_| self.fit.regression.is_none());
            self.call.allow_for_ties(&mut rows, (&self.posteriors, groups), cost, &training)?;
        }
        self.call.add_predictions(&*cost.family, &self.posteriors, self.future.as_deref(), &mut rows)?;
        let levels = self.posteriors.levels(monitor)?;
        // A finding is of a whole table, which one value's rows under `--by` are not.
        if self.fit.learnt.is_some() && self.call.options.by.is_none() {
            let raw = self.observed().raw;
            let found = Shrinkage::of_table(&self.posteriors, &cost.family, |i| (raw[i], 1.0), |i| levels[i], monitor)?;
            rows.tally.findings.extend(found.map(|shrinkage| Arc::new(TowardsGroups(shrinkage)) as _));
        }
        rows.push("group_estimate", levels);
        Ok(rows)
    }

    fn observed(&self) -> Observed {
        self.units.observed(&*self.fit.plan.cost.family)
    }
}
