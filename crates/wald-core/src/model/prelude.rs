//! What the built-in families share.

pub use super::{Conjugate, ConjugateForm, Data, Family, Measure, OneParameter, Outcomes, Pooling, QuadraticVariance};
pub use crate::distribution::Law;
pub use crate::numeric::chart::Point;
pub use crate::numeric::interval::Interval;
pub use crate::numeric::special::{LN_ROOT_TWO_PI, count_peak, deviance, gamma_peak};
pub use crate::numeric::vector::ln;

/// Implements [`Family`] for the unit-size model with T(x) = x. Each carrier is flat in η, so it is |η′(θ)|.
/// h is what is left of the log-density after η x − A, at any θ.
macro_rules! scalar_family {
    ($family:ty, $name:literal, natural: $natural:expr, log_partition: $partition:expr, log_carrier: $carrier:expr) => {
        impl $family {
            /// The family as any likelihood. A crate that converts it for itself compiles all its kernels again.
            #[inline(never)]
            pub fn shared() -> super::SharedFamily {
                std::sync::Arc::new(Self)
            }
        }

        impl Family for $family {
            type Parameter = f64;
            type Observation = f64;
            type Statistic = f64;

            fn name(&self) -> &str {
                $name
            }
            fn statistic(&self, x: f64) -> f64 {
                x
            }
            fn natural(&self, theta: f64) -> f64 {
                (($natural) as fn(f64) -> f64)(theta)
            }
            fn log_partition(&self, theta: f64) -> f64 {
                (($partition) as fn(f64) -> f64)(theta)
            }
            fn log_carrier(&self, theta: f64) -> f64 {
                (($carrier) as fn(f64) -> f64)(theta)
            }
            fn log_base(&self, x: f64) -> f64 {
                let log_density = self.log_peak(x, 1.0) - self.deviance(Data { x, size: 1.0 }, Point::new(0.5));
                log_density - self.natural(0.5) * x + self.log_partition(0.5)
            }
        }
    };
}
pub(super) use scalar_family;

pub fn positive(argument: f64) -> Result<f64, &'static str> {
    if argument > 0.0 && argument.is_finite() { Ok(argument) } else { Err("must be positive and finite") }
}
