//! Sampling models: one short file a family, behind [`Likelihood`].

mod binomial;
mod conjugate;
mod derived;
mod dispatch;
mod family;
mod gamma;
mod hypergeometric;
mod incomplete;
mod joint;
mod laplace;
mod likelihood;
mod mean_variance;
mod multinomial;
mod negbinomial;
mod normal;
mod poisson;
mod prelude;
mod sampling;
mod student;
mod uniform;
mod variance;

pub use binomial::Binomial;
pub use conjugate::{Conjugate, ConjugateForm, Statistic};
pub use family::{Family, OneParameter, Outcomes, Pooling, QuadraticVariance, log_evidence};
pub use gamma::Gamma;
pub use hypergeometric::Hypergeometric;
pub use incomplete::{Gap, Incomplete};
pub use joint::Joint;
pub use laplace::Laplace;
pub use likelihood::{Argument, Arguments, Likelihood, Measure, Space};
pub use mean_variance::{MeanAndVariance, NormalInvGamma, Scatter};
pub use multinomial::{Dirichlet, Multinomial, others};
pub use negbinomial::NegBinomial;
pub use normal::Normal;
pub use poisson::Poisson;
pub use student::Student;
pub use uniform::Uniform;
pub use variance::Variance;
pub(crate) use {family::likelihood_bump, joint::EXACT_VALUES_DIFFER};

use crate::Result;
use crate::numeric::MAGNITUDES;
use crate::numeric::chart::Point;
use crate::numeric::interval::Interval;
use crate::words::exact;
use std::fmt;
use std::sync::Arc;

/// A value within this share of a whole number is one, as a rate times its denominator is.
const ROUNDING: f64 = 1e-12;

/// A model of one θ, shared.
pub type SharedFamily = Arc<dyn Likelihood>;

/// Each built-in model's name, its family, and the argument that the name fixes.
#[inline(never)]
pub fn built_in() -> Vec<(&'static str, SharedFamily, Option<f64>)> {
    vec![
        ("normal", Arc::new(Normal), None),
        ("binomial", Arc::new(Binomial), None),
        ("bernoulli", Arc::new(Binomial), Some(1.0)),
        ("poisson", Arc::new(Poisson), None),
        ("gamma", Arc::new(Gamma), None),
        ("exponential", Arc::new(Gamma), Some(1.0)),
        ("negbinomial", Arc::new(NegBinomial), None),
        ("geometric", Arc::new(NegBinomial), Some(1.0)),
        ("variance", Arc::new(Variance), None),
        ("student", Arc::new(Student::default()), None),
        ("laplace", Arc::new(Laplace), None),
        ("uniform", Arc::new(Uniform), None),
        ("hypergeometric", Arc::new(Hypergeometric::default()), None),
    ]
}

/// All that a sample says about θ.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Data {
    /// The pooled statistic: a sum or a mean, as the family's [`Pooling`] says.
    pub x: f64,
    /// The number of unit-size observations that it is worth. 0 is no information, and infinity is an exact value.
    pub size: f64,
}

impl Data {
    /// No information.
    pub const NONE: Self = Self { x: 0.0, size: 0.0 };

    /// Two independent samples as one. Its statistic is NaN if none is sufficient.
    pub fn pool(self, other: Self, pooling: Pooling) -> Self {
        let size = self.size + other.size;
        let x = match pooling {
            Pooling::Mean if self.size == 0.0 || other.size == f64::INFINITY => other.x,
            Pooling::Mean => self.x + (other.x - self.x) * (other.size / size),
            Pooling::Sum | Pooling::Statistic => self.x + other.x,
            Pooling::Largest | Pooling::Rows if self.size == 0.0 => other.x,
            Pooling::Largest | Pooling::Rows if other.size == 0.0 => self.x,
            Pooling::Largest => self.x.max(other.x),
            Pooling::Rows => f64::NAN,
        };
        Self { x, size }
    }
}

/// The whole number that a value is, up to the rounding of the arithmetic that gave it.
#[inline(always)]
pub fn whole(value: f64) -> Option<f64> {
    let rounded = crate::numeric::vector::round(value);
    ((value - rounded).abs() <= ROUNDING * value.abs()).then_some(rounded)
}

/// A family with its argument and a sample size: the law of what is observed, given θ.
///
/// ```
/// let model: wald::Model = wald::parse("normal(sd=2)")?;
/// assert_eq!(model.repeated(10.0)?.size(), 2.5);
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Clone)]
pub struct Model {
    /// The likelihood.
    pub family: SharedFamily,
    /// One observation's sd, trials, exposure and so on.
    pub argument: f64,
    /// The number of independent observations.
    pub n: f64,
    size: f64,
}

impl Model {
    /// One observation with this argument: its sd, trials, exposure and so on. A family with no argument takes 1.
    pub fn new(family: SharedFamily, argument: f64) -> Result<Self> {
        let size = size_of(&*family, argument)?;
        Ok(Self { family, argument, n: 1.0, size })
    }

    /// n equal observations that are together worth this size.
    pub(crate) fn of_size(family: &SharedFamily, size: f64, n: f64) -> Result<Self> {
        let one = Self { family: family.clone(), argument: family.argument_for(size / n), n: 1.0, size };
        Ok(Self { size, ..one.repeated(n)? })
    }

    /// n independent observations, of which the mean is reported, or the largest where that is sufficient.
    pub fn repeated(&self, n: f64) -> Result<Self> {
        require!(
            whole(n).is_some_and(|n| (0.0..=1e18).contains(&n)),
            "the number of observations must be a whole number from 0 to 1e18, not {}",
            exact(n)
        );
        let name = self.family.name();
        let known = n <= 1.0 || !matches!(self.family.pooling(), Pooling::Statistic | Pooling::Rows);
        require!(
            known,
            "the mean of several `{name}` observations is not sufficient; give the rows themselves, and pool them"
        );
        Ok(Self { n, size: if n == 0.0 { 0.0 } else { self.size / self.n * n }, ..self.clone() })
    }

    /// The family.
    pub fn family(&self) -> &SharedFamily {
        &self.family
    }

    /// The number of unit-size observations that the sample is worth.
    pub fn size(&self) -> f64 {
        self.size
    }

    /// The values that the pooled observation can take.
    pub fn outcomes(&self) -> Outcomes {
        self.family.outcomes(self.size)
    }

    /// The pooled observation over the reported one: n where observations add, and otherwise 1.
    pub fn pooling_factor(&self) -> f64 {
        if self.family.pooling() == Pooling::Sum { self.n } else { 1.0 }
    }

    /// The pooled observation, from a reported value that is checked to be possible.
    pub fn pooled(&self, x: f64) -> Result<f64> {
        pooled(&*self.family, x, self.pooling_factor(), self.size)
    }

    /// What a pooled observation says about θ.
    pub fn data(&self, pooled: f64) -> Data {
        Data { x: self.family.statistic(pooled), size: self.size }
    }

    /// What a reported value says about θ. In an exponential family a count may be fractional, as a weighted one is.
    pub fn observe(&self, x: f64) -> Result<Data> {
        let total = x * self.pooling_factor();
        let weighted = self.family.exponential().is_some() && self.n == 1.0 && whole(total).is_none();
        if weighted && self.outcomes().interval().contains(total) && MAGNITUDES.contains(&total) {
            return Ok(self.data(total));
        }
        Ok(self.data(self.pooled(x)?))
    }

    /// The statistic and the log-peak of each pooled observation, ready for [`OneParameter::log_likelihoods`].
    pub fn prepare(&self, pooled: &[f64]) -> (Vec<f64>, Vec<f64>) {
        pooled.iter().map(|&y| (self.family.statistic(y), self.family.log_peak(y, self.size))).unzip()
    }

    /// The log-density of each pooled observation at θ.
    pub(crate) fn log_densities(&self, pooled: &[f64], at: Point) -> Vec<f64> {
        let (statistics, peaks) = self.prepare(pooled);
        self.family.log_likelihoods(&statistics, &[self.size], &peaks, at)
    }

    /// The mean and sd of the pooled observation at θ, if they are known.
    pub fn moments(&self, theta: f64) -> Option<(f64, f64)> {
        self.family.pooled_moments(theta, self.size)
    }

    /// The standard error of the usual estimate at θ, from the Fisher information.
    pub fn standard_error(&self, theta: f64) -> f64 {
        self.family.error_at(theta, self.size)
    }

    /// The pooled observations that are possible at θ.
    pub fn support(&self, theta: f64) -> Interval {
        self.family.support(theta, self.family.argument_for(self.size))
    }

    /// The pooled observations at which the density has a corner or a jump.
    pub fn kinks(&self, theta: f64) -> Vec<f64> {
        self.family.kinks_in_x(theta, self.family.argument_for(self.size))
    }

    /// The values of θ at which the likelihood of a pooled observation has one.
    pub(crate) fn likelihood_kinks(&self, pooled: f64) -> Vec<f64> {
        self.family.kinks_in_theta(pooled, self.family.argument_for(self.size))
    }
}

/// Whether an argument is within the limits.
#[inline(always)]
fn is_in_reach(argument: f64) -> bool {
    argument == 0.0 || argument == f64::INFINITY || MAGNITUDES.contains(&argument.abs())
}

/// The size of one observation with this argument.
pub fn size_of(family: &dyn Likelihood, argument: f64) -> Result<f64> {
    let name = || family.argument().map_or("size", |(name, _)| name);
    match family.size(argument) {
        Ok(size) if is_in_reach(argument) => Ok(size),
        Ok(_) => {
            refuse!("`{}` is {}, outside the limits of 1e-100 to 1e100; change its units", name(), exact(argument))
        }
        Err(rule) => refuse!("`{}` is {}, but it {rule}", name(), exact(argument)),
    }
}

/// x × `factor`, if an observation of this size can take that value.
pub fn pooled(family: &dyn Likelihood, x: f64, factor: f64, size: f64) -> Result<f64> {
    let outcomes = family.outcomes(size);
    let (interval, shown) = (outcomes.interval(), || exact(x));
    require!(
        x.abs() <= *MAGNITUDES.end(),
        "the value {} is past the limit of 1e100; correct it, or change its units",
        shown()
    );
    let value = match (outcomes.are_counts().then(|| whole(x * factor)), factor) {
        (None, _) => x * factor,
        (Some(Some(count)), _) => count,
        (Some(None), 1.0) => {
            refuse!("the value {} is not a whole number; `{}` needs the count itself", shown(), family.name())
        }
        (Some(None), n) => refuse!("{} is not the mean of {n} counts; give it in full, as total/{n}", shown()),
    };
    require!(
        value >= interval.low,
        "the value {} is below {}, the least that `{}` can give",
        shown(),
        exact(interval.low / factor),
        family.name()
    );
    let name = || family.argument().map_or("size", |(name, _)| name);
    let most = || exact(interval.high / factor);
    require!(
        value <= interval.high,
        "the value {} is more than {}, the most that its `{}` allows; check both",
        shown(),
        most(),
        name()
    );
    Ok(value)
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.family.argument() {
            Some(_) => {
                let values: Vec<String> = [self.argument].into_iter().chain(self.family.further()).map(exact).collect();
                write!(f, "{}({})", self.family.name(), values.join(", "))
            }
            None => f.write_str(self.family.name()),
        }
    }
}
