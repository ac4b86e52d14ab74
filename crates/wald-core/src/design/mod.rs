//! How large a test or a sample should be: by regret, by profit, or by the risk of estimating.
//!
//! A test gives each arm the same number of units, and ships the arm that looks best, with ties broken at random.

mod counts;
mod profit;
mod regret;
mod sample;
mod significance;
mod size;

pub use profit::{Plan, Rollout};
pub use regret::{Regret, Trial};
pub use sample::{Sample, SampleRisk};
pub use significance::UsualSize;

use crate::Result;
use crate::words::exact;

/// The most arms in a test.
pub const MOST_ARMS: f64 = 10_000.0;

/// The number of arms, if a test can have so many.
fn checked_arms(arms: f64) -> Result<f64> {
    let is_count = arms.fract() == 0.0 && (2.0..=MOST_ARMS).contains(&arms);
    require!(is_count, "a test has a whole number of arms, from 2 to {MOST_ARMS}, not {}", exact(arms));
    Ok(arms)
}
