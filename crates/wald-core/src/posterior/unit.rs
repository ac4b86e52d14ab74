//! A posterior that remembers where it came from.

use crate::Result;
use crate::distribution::{Distribution, Tails};
use crate::model::{Data, Joint, Model, Pooling};
use crate::numeric::interval::Interval;
use crate::prior::{Belief, Prior};

/// The distribution of θ after some data. It dereferences to a [`Distribution`], and can take more data.
///
/// ```
/// let model: wald::Model = wald::parse("binomial(20)")?;
/// let posterior = wald::Posterior::new(&model, &wald::parse("beta(2, 3)")?, 7.0)?;
/// assert_eq!(posterior.mean(), Some(0.36));
/// assert_eq!(posterior.update(&wald::parse("binomial(5)")?, 3.0)?.mean(), Some(0.4));
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Clone)]
pub struct Posterior {
    belief: Belief,
    data: Data,
    /// The observations themselves, where no statistic is sufficient.
    rows: Joint,
    distribution: Distribution,
}

impl Posterior {
    /// The posterior after observing x.
    pub fn new(model: &Model, prior: &Prior, x: f64) -> Result<Self> {
        Self::from_belief(Belief::new(prior, model.family(), Interval::LINE)?, model.observe(x)?)
    }

    /// The posterior from a prior that is already bound to its family and range.
    pub fn from_belief(belief: Belief, data: Data) -> Result<Self> {
        let mut rows = Joint::default();
        if belief.family().pooling() == Pooling::Rows {
            rows.push(belief.family(), data, 1.0)?;
        }
        Ok(Self { distribution: belief.posterior(data)?, belief, data, rows })
    }

    /// The posterior from a sample that has no sufficient statistic.
    pub fn from_rows(belief: Belief, rows: Joint) -> Result<Self> {
        let data = Data { x: f64::NAN, size: f64::NAN };
        Ok(Self { distribution: belief.update_jointly(&rows)?.0, belief, data, rows })
    }

    /// The posterior after also observing x, from a model of the same family.
    pub fn update(&self, model: &Model, x: f64) -> Result<Self> {
        let family = self.belief.family();
        require!(model.family().name() == family.name(), "this posterior is for `{}`, not `{model}`", family.name());
        if family.pooling() != Pooling::Rows {
            return Self::from_belief(self.belief.clone(), self.data.pool(model.observe(x)?, family.pooling()));
        }
        let same_space = model.family().parameter_space() == family.parameter_space();
        require!(
            same_space,
            "this posterior is for a theta in {}, which `{model}` does not share",
            family.parameters()
        );
        let mut rows = self.rows.clone();
        rows.push(model.family(), model.observe(x)?, 1.0)?;
        Self::from_rows(self.belief.clone(), rows)
    }

    /// All that has been observed, or NaN for a sample that has no sufficient statistic.
    pub fn data(&self) -> Data {
        self.data
    }

    /// The prior.
    pub fn belief(&self) -> &Belief {
        &self.belief
    }

    /// The mean, if it exists.
    pub fn mean(&self) -> Option<f64> {
        Some(self.moments().0).filter(|mean| mean.is_finite())
    }

    /// The standard deviation, if it exists.
    pub fn sd(&self) -> Option<f64> {
        Some(self.moments().1).filter(|sd| sd.is_finite())
    }

    /// The distribution of a future observation from a model of the same family.
    pub fn predictive(&self, future: &Model) -> Result<super::Predictive<'_>> {
        let family = self.belief.family();
        require!(future.family().name() == family.name(), "this posterior is for `{}`, not `{future}`", family.name());
        super::Predictive::new(&**family, self, future.size())
    }

    /// The equal-tailed interval at this level.
    pub fn interval(&self, level: f64) -> Interval {
        let tail = Tails::below(0.5 * (1.0 - level));
        Interval::new(self.quantile(tail), self.quantile(tail.flipped()))
    }
}

impl std::ops::Deref for Posterior {
    type Target = Distribution;

    fn deref(&self) -> &Distribution {
        &self.distribution
    }
}
