//! Units with their true posteriors, in place of their stand-ins'.

use super::StandIns;
use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::method::{Layout, Observed, Units};
use crate::command::estimate::{Detail, Rows};
use crate::posterior::Question;
use crate::{Distribution, Poisson, Posterior, Posteriors, Result};

/// Units whose errors follow Student's t, or else among which some counts are hidden or left out.
pub(super) struct TrueUnits<'a> {
    pub call: &'a Call,
    pub stand_ins: StandIns<'a>,
    /// The size to predict for each unit, or one for all.
    pub future: Option<Vec<f64>>,
}

impl<'a> TrueUnits<'a> {
    pub fn new(stand_ins: StandIns<'a>, input: &'a Input) -> Result<Self> {
        let (units, own) = (stand_ins.observations(), &*stand_ins.fit.plan.cost.family);
        // A group's future size is a number of rows or their weight, which is checked as an exposure is.
        let family = if units.inexact.raw().is_some() { &*Poisson::shared() } else { own };
        Ok(Self { call: input.call, future: input.call.future_sizes(family, input.frame, units.layout())?, stand_ins })
    }

    fn are_counts(&self) -> bool {
        self.stand_ins.observations().inexact.hidden().is_some()
    }

    fn with<T>(&self, work: impl Fn(&dyn Posteriors) -> Result<T>) -> Result<T> {
        if self.are_counts() { self.with_hidden(|all| work(all)) } else { self.with_student(|all| work(all)) }
    }
}

impl Posteriors for TrueUnits<'_> {
    fn units(&self) -> usize {
        self.stand_ins.observations().sample.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        self.with(|posteriors| posteriors.of(unit))
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        self.with(|posteriors| posteriors.answer(question))
    }
}

impl Units for TrueUnits<'_> {
    fn layout(&self) -> Layout<'_> {
        Layout { repeats: None, ..self.stand_ins.units().layout() }
    }

    fn posteriors(&self) -> Option<&dyn Posteriors> {
        Some(self)
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        if self.are_counts() { self.hidden_rows(detail) } else { self.student_rows(detail) }
    }

    fn observed(&self) -> Observed {
        self.stand_ins.units().observed()
    }

    fn updatable(&self, unit: usize) -> Result<Posterior> {
        require!(self.are_counts(), "this unit's variance is estimated, so its posterior cannot take more data");
        let hidden = unit < self.units() && self.hides(unit);
        require!(!hidden, "this unit's count is hidden, so its posterior cannot take more data");
        self.stand_ins.units().updatable(unit)
    }
}
