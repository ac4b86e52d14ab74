//! What is believed about θ before the data.

mod belief;

pub use belief::Belief;

use crate::distribution::Law;
use crate::expression::Function;
use crate::numeric::interval::Interval;
use crate::words::{exact, short};
use std::fmt;

/// A prior as the user states it, before it meets a model.
///
/// ```
/// let prior: wald::Prior = wald::parse("0.8*beta(6,24) + 0.2*beta(1,1)")?;
/// assert_eq!(prior.brief(), "0.8*beta(6, 24) + 0.2*beta(1, 1)");
/// # Ok::<(), wald::Error>(())
/// ```
#[derive(Debug, Clone)]
pub enum Prior {
    /// A named distribution or a point mass.
    Law(Law),
    /// Pseudo-observations of the unit-size model, on top of the family's carrier.
    Conjugate {
        /// Their mean, μ.
        mean: f64,
        /// Their number, k.
        strength: f64,
    },
    /// Constant density on a bounded interval.
    Uniform(Interval),
    /// A density in θ, up to a constant.
    Density(Function),
    /// The log of a density in θ, up to a constant.
    LogDensity(Function),
    /// Constant density on the whole parameter space.
    Flat,
    /// Density proportional to the root of the Fisher information.
    Jeffreys,
    /// Point masses.
    Discrete {
        /// Where they lie.
        support: Vec<f64>,
        /// Their probabilities.
        weights: Vec<f64>,
    },
    /// Proper priors, each with its probability.
    Mixture(Vec<(f64, Prior)>),
    /// A prior conditioned on a range.
    Truncated(Box<Prior>, Interval),
}

impl From<Law> for Prior {
    fn from(law: Law) -> Self {
        Self::Law(law)
    }
}

impl Prior {
    /// The prior in a few words, with rounded numbers.
    pub fn brief(&self) -> String {
        match self {
            Self::Discrete { support, .. } if support.len() > 3 => format!("{} point masses", support.len()),
            Self::Mixture(parts)
                if parts.len() > 3 && parts.iter().all(|part| matches!(part.1, Self::Law(Law::Point(_)))) =>
            {
                format!("{} point masses", parts.len())
            }
            Self::Mixture(parts) if parts.len() > 3 => format!("a mixture of {} components", parts.len()),
            Self::Truncated(prior, range) => format!("{} on {range}", prior.brief()),
            _ => self.written(&short),
        }
    }

    fn written(&self, number: &dyn Fn(f64) -> String) -> String {
        let sum = |terms: Vec<(f64, String)>| {
            if let [(1.0, only)] = &terms[..] {
                return only.clone();
            }
            terms.iter().map(|(weight, term)| format!("{}*{term}", number(*weight))).collect::<Vec<_>>().join(" + ")
        };
        match self {
            Self::Law(law) => law.written(number),
            Self::Conjugate { mean, strength } => format!("conjugate({}, {})", number(*mean), number(*strength)),
            Self::Uniform(range) => format!("uniform({}, {})", number(range.low), number(range.high)),
            Self::Density(density) => format!("density({density})"),
            Self::LogDensity(density) => format!("logdensity({density})"),
            Self::Flat => "flat".into(),
            Self::Jeffreys => "jeffreys".into(),
            Self::Discrete { support, weights } => {
                sum(weights.iter().zip(support).map(|(w, v)| (*w, Law::Point(*v).written(number))).collect())
            }
            Self::Mixture(parts) => sum(parts.iter().map(|(w, part)| (*w, part.written(number))).collect()),
            Self::Truncated(prior, range) => format!("{} on {range}", prior.written(number)),
        }
    }
}

impl fmt::Display for Prior {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written(&exact))
    }
}
