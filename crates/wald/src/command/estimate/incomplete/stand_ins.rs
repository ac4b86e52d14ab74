//! The units as the ordinary method sees them, which gives each one its prior.

use super::units::TrueUnits;
use crate::command::estimate::call::Input;
use crate::command::estimate::covariates::MovedUnits;
use crate::command::estimate::learnt::PriorFit;
use crate::command::estimate::method::{Fitted, Units};
use crate::command::estimate::observations::{Inexact, Observations};
use crate::incomplete::Priors;
use crate::learn::Hedged;
use crate::{Belief, Result};

pub(super) struct StandIns<'a> {
    pub fit: &'a PriorFit,
    seen: Seen<'a>,
}

enum Seen<'a> {
    /// Under a prior that depends on a unit's size at most.
    Alike(Box<dyn Units + 'a>, &'a Observations<'a>),
    /// Under covariates, which change what is missing.
    Moved(Box<MovedUnits<'a>>),
}

impl<'a> StandIns<'a> {
    pub fn new(fit: &'a PriorFit, input: &'a Input) -> Result<Self> {
        let seen = match &fit.regression {
            Some(regression) => Seen::Moved(Box::new(fit.moved_units(regression, input)?)),
            None => Seen::Alike(fit.units(input)?, input.observations()?),
        };
        Ok(Self { fit, seen })
    }

    /// The units with their true posteriors.
    pub fn into_units(self, input: &'a Input) -> Result<Box<dyn Units + 'a>> {
        if !matches!(self.observations().inexact, Inexact::Nothing) {
            return Ok(Box::new(TrueUnits::new(self, input)?));
        }
        Ok(match self.seen {
            Seen::Alike(units, _) => units,
            Seen::Moved(units) => units,
        })
    }

    /// The units with their stand-ins' posteriors.
    pub fn units(&self) -> &dyn Units {
        match &self.seen {
            Seen::Alike(units, _) => &**units,
            Seen::Moved(units) => &**units,
        }
    }

    pub fn observations(&self) -> &Observations<'a> {
        match &self.seen {
            Seen::Alike(_, observations) => observations,
            Seen::Moved(moved) => &moved.units,
        }
    }

    /// Does some work with the units' priors.
    pub fn with_priors<T>(&self, work: impl FnOnce(Priors) -> T) -> T {
        let (belief, sample) = (&self.fit.belief, &self.observations().sample);
        match (&self.seen, &self.fit.trend) {
            (Seen::Moved(moved), _) => work(Priors::Own(&moved.each())),
            (_, Some(trend)) => work(Priors::Hedged(&Hedged { belief, trend, sample })),
            _ => work(Priors::Common(belief)),
        }
    }

    /// The mean of each unit's prior, or one for all.
    pub fn centres(&self) -> Result<Vec<f64>> {
        let mean = |belief: &Belief| Ok(belief.distribution()?.moments().0);
        match &self.seen {
            Seen::Alike(..) => Ok(vec![mean(&self.fit.belief)?]),
            Seen::Moved(moved) => (0..moved.units.sample.len()).map(|unit| mean(&moved.each().belief(unit)?)).collect(),
        }
    }
}
