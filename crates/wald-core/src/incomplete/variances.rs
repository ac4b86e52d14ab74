//! Estimated variances, each moderated by all the others.

use crate::Result;
use crate::learn::ascent::{Local, ascend};
use crate::learn::likelihood::of_component;
use crate::learn::{Component, ConjugateForm, Digest, Focus, Units};
use crate::posterior::Sample;

/// A variance below this share of the table's large ones is rounding residue. The variance of equal values comes out
/// near (1e-16 × their size)², so this allows for values up to a million times their sd.
const RESIDUE: f64 = 1e-20;
/// The rows that are looked at to find the large variances.
const ENOUGH_ROWS: usize = 4096;
/// The power of df + 1 that the square of a mean's standard error follows, and the sd of the belief that it does. That
/// decides only where the rows' own degrees of freedom hardly differ.
const POWER: (f64, f64) = (-1.0, 1.0);
/// The prior mean of 1/shape. Its exponential prior is nearly flat over the spreads that real tables have.
const TYPICAL_DISPERSION: f64 = 1.0;
/// The gain in log-posterior at which the fit stops, far below any that moves a moderated variance.
const LAST_GAIN: f64 = 1e-9;

/// The variance at or below which one of these is only the rounding residue of 0.
pub fn residue(variances: &[f64]) -> f64 {
    let usable = || variances.iter().copied().filter(|variance| *variance > 0.0 && variance.is_finite());
    let mut some: Vec<f64> = usable().step_by(1 + usable().count() / ENOUGH_ROWS).collect();
    match some.len() {
        0 => 0.0,
        count => RESIDUE * *some.select_nth_unstable_by((count - 1) * 3 / 4, f64::total_cmp).1,
    }
}

/// How the true variances differ: that of a row with d degrees of freedom is `scale` × (d + 1)^`power` × `df`/χ²(`df`).
///
/// ```
/// let prior = wald::incomplete::VariancePrior { df: 6.0, scale: 2.0, power: 0.0 };
/// assert_eq!(prior.moderate(0.0, 2.0), (1.5, 8.0));
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct VariancePrior {
    /// The degrees of freedom that each row gains from the others.
    pub df: f64,
    /// The typical variance.
    pub scale: f64,
    /// How that follows a row's degrees of freedom.
    pub power: f64,
}

impl VariancePrior {
    /// The posterior mode, from estimates on these degrees of freedom. Missing values, zeros and rounding residue stay
    /// out of it. With `trend` the scale follows the degrees of freedom, as a squared standard error does.
    pub fn learn(variances: &[f64], df: &[f64], frequency: Option<&[f64]>, trend: bool) -> Result<Self> {
        let least = residue(variances);
        let usable = |&variance: &f64| if variance > least && variance.is_finite() { variance } else { 0.0 };
        let sample = Sample { x: variances.iter().map(usable).collect(), size: df.to_vec() };
        let (all, _) = Units::select(ConjugateForm::Variance, &sample, frequency);
        require!(
            all.count > 0.0,
            "no row has a standard error above 0 on some degrees of freedom, so the variances cannot be learnt"
        );
        let some_df = all.size[0];
        let trend = trend && df.iter().any(|df| *df != some_df && df.is_finite());
        let units = Digest::of_part(&all).units(Focus::Sharp);
        let total = |of: &dyn Fn(usize) -> f64| (0..units.len()).map(|row| units.weight(row) * of(row)).sum::<f64>();
        let middle = total(&|row| units.size[row].ln_1p()) / units.count;
        let log_sizes: Vec<f64> = units.size.iter().map(|df| if trend { df.ln_1p() - middle } else { 0.0 }).collect();
        let start = vec![total(&|row| units.x[row].ln()) / units.count, -1.0, POWER.0];
        let summit = ascend(|at| log_posterior(&units, &log_sizes, at), start, &[2.0, 1.5, 1.0], LAST_GAIN);
        require!(summit.converged, "the variances could not be fitted; check the standard errors for slips");
        let power = if trend { summit.at[2] } else { 0.0 };
        // The scale is itself an estimate, on all the table's degrees of freedom at best.
        let df = 1.0 / (0.5 * summit.at[1].exp() + 1.0 / total(&|row| units.size[row]));
        Ok(Self { df, scale: (summit.at[0] - power * middle).exp(), power })
    }

    /// The typical variance of a row with these degrees of freedom.
    pub(crate) fn typical(&self, df: f64) -> f64 {
        if self.power == 0.0 { self.scale } else { self.scale * (df + 1.0).powf(self.power) }
    }

    /// A row's moderated variance and degrees of freedom. With none of its own, its variance is not looked at.
    pub fn moderate(&self, variance: f64, df: f64) -> (f64, f64) {
        self.moderate_towards(self.typical(df), variance, df)
    }

    /// The same, given the row's [`Self::typical`] variance.
    pub(super) fn moderate_towards(&self, typical: f64, variance: f64, df: f64) -> (f64, f64) {
        if df == f64::INFINITY || variance == f64::INFINITY {
            return (variance, df + self.df);
        }
        let share = df / (df + self.df);
        (if share > 0.0 { (1.0 - share) * typical + share * variance } else { typical }, df + self.df)
    }
}

/// In the log of the scale, the log of 1/shape, and the power.
fn log_posterior(units: &Units, log_sizes: &[f64], at: &[f64]) -> Local {
    let shifted = units.shifted(log_sizes.iter().map(|log_size| at[2] * log_size).collect());
    let component = Component { centre: at[0], spread: at[1] };
    // A derivative in the power is one in the centre, with each row weighted by its log size.
    let weighted = |power: i32| {
        let weights = log_sizes.iter().enumerate().map(|(row, log_size)| units.weight(row) * log_size.powi(power));
        of_component(&Units { frequency: Some(weights.collect()), ..shifted.borrowed() }, component)
    };
    let mut local = of_component(&shifted, component).tied(&[Some(0), Some(1)], 3);
    let once = weighted(1);
    local.add(2, [0.0, once.gradient[0], weighted(2).second(0, 0)]);
    *local.second_mut(2, 0) = once.second(0, 0);
    *local.second_mut(2, 1) = once.second(1, 0);
    let dispersion = at[1].exp() / TYPICAL_DISPERSION;
    local.add(1, [at[1] - dispersion, 1.0 - dispersion, -dispersion]);
    let z = (at[2] - POWER.0) / POWER.1;
    local.add(2, [-0.5 * z * z, -z / POWER.1, -POWER.1.powi(-2)]);
    local
}
