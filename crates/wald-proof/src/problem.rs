//! The problems that can be proved. Each number is exactly the `f64` that it holds.

use crate::{Interval, Result, require};

/// The law of one observation, whose mean is θ times its trials or exposure.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Model {
    /// With this standard deviation.
    Normal(f64),
    /// With this many trials.
    Binomial(f64),
    /// With this exposure.
    Poisson(f64),
}

/// The loss (d − θ)²/θᵏ, by its k.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Loss {
    /// (d − θ)².
    Squared = 0,
    /// (d − θ)²/θ.
    OverTheta = 1,
    /// (d − θ)²/θ².
    Relative = 2,
}

/// A prior.
#[derive(Debug, Clone, PartialEq)]
pub enum Prior {
    /// Values of θ, each with a weight. Its probability is its exact share of their total.
    Atoms(Vec<(f64, f64)>),
    /// beta(α, β), for the binomial on 0..1 under squared error.
    Beta(f64, f64),
}

/// Estimating θ from n observations, when it lies from `low` to `high`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "the sentence above names them")]
pub struct Problem {
    pub model: Model,
    pub n: f64,
    pub loss: Loss,
    pub low: f64,
    pub high: f64,
}

fn is_whole(value: f64) -> bool {
    value >= 1.0 && value.fract() == 0.0
}

impl Problem {
    /// Refuses whatever the proofs would not hold for. NaN fails every test.
    pub(crate) fn check(&self, prior: &Prior) -> Result<()> {
        let Self { model, n, loss, low, high } = *self;
        require(is_whole(n), "`n` must be a whole number, 1 or more")?;
        require(low.is_finite() && high.is_finite(), "the range must be closed at both ends")?;
        require(low <= high, "the range is empty")?;
        let (sound, space) = match model {
            Model::Normal(sd) => (sd > 0.0 && sd.is_finite(), true),
            // Under this limit the product is exact.
            Model::Binomial(trials) => (is_whole(trials) && trials * n <= 1e15, low >= 0.0 && high <= 1.0),
            Model::Poisson(exposure) => (exposure > 0.0 && exposure * n * high <= 1e15, low >= 0.0),
        };
        require(sound, "the model's argument must be positive, and its counts at most 1e15")?;
        require(space, "the range reaches outside the model's values of theta")?;
        let defined = loss == Loss::Squared || low > 0.0 || loss == Loss::Relative && high < 0.0;
        require(defined, "the loss is undefined at theta = 0, so a range that reaches it is open")?;
        match prior {
            Prior::Atoms(atoms) => {
                require(atoms.iter().all(|atom| low <= atom.0 && atom.0 <= high), "an atom lies outside the range")?;
                let weights = atoms.iter().all(|atom| atom.1 > 0.0 && atom.1.is_finite());
                require(weights && !atoms.is_empty(), "the prior's weights must be positive")
            }
            Prior::Beta(alpha, beta) => {
                let whole = matches!(model, Model::Binomial(_)) && loss == Loss::Squared && (low, high) == (0.0, 1.0);
                require(whole, "a beta prior is proved only for the binomial on 0..1 under squared error")?;
                require([alpha, beta].iter().all(|shape| **shape > 0.0 && shape.is_finite()), "the prior is improper")
            }
        }
    }

    /// The m for which the sample's mean y, whose expectation is θ, has the variance V(θ)/m.
    pub(crate) fn size(&self) -> Interval {
        match self.model {
            Model::Normal(sd) => Interval::from(self.n) / sd / sd,
            Model::Binomial(trials) => (trials * self.n).into(),
            Model::Poisson(exposure) => Interval::from(self.n) * exposure,
        }
    }

    /// V(c + ε), by its coefficients of 1, ε and ε². V(θ) is 1, θ(1 − θ) or θ.
    pub(crate) fn variance(&self, c: f64) -> [Interval; 3] {
        let c = Interval::from(c);
        match self.model {
            Model::Normal(_) => [1.0.into(), 0.0.into(), 0.0.into()],
            Model::Binomial(_) => [c * (-c + 1.0), c * -2.0 + 1.0, (-1.0).into()],
            Model::Poisson(_) => [c, 1.0.into(), 0.0.into()],
        }
    }

    /// The standard error of y at θ.
    pub(crate) fn standard_error(&self, theta: f64) -> Interval {
        (self.variance(theta)[0] / self.size()).sqrt()
    }

    pub(crate) fn range(&self) -> Interval {
        Interval { low: self.low, high: self.high }
    }

    /// W, which no Bayes rule's error exceeds.
    pub(crate) fn width(&self) -> Interval {
        Interval::from(self.high) - self.low
    }

    /// Roughly how many times the largest loss is the least risk. It only says how small to make the error terms.
    pub(crate) fn contrast(&self) -> f64 {
        let errors = 1.0 + self.width().high / self.standard_error(0.5 * (self.low + self.high)).high;
        let ratio = (self.high / self.low).max(self.low / self.high);
        errors * errors * ratio.powi(self.loss as i32)
    }
}
