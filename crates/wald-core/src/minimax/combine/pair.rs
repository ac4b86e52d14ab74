//! Two estimates, checked and put in standard form.

use crate::Result;
use crate::numeric::MAGNITUDES;
use crate::rule::Estimator;
use crate::words::{exact, short};

/// A ρ of less than this size is taken as this, which moves no estimate or risk by a digit.
const LEAST_RHO: f64 = 1e-20;

/// Y_U and Y_R, in terms of their difference Y_O.
pub struct Pair {
    unbiased: f64,
    pub(super) precise: f64,
    /// √V_O.
    pub sd_difference: f64,
    /// V_UO/√V_O.
    loading: f64,
    /// T.
    pub t: f64,
    /// The correlation of Y_U and Y_O.
    pub rho: f64,
    /// 1/ρ² − 1.
    pub c: f64,
}

impl Pair {
    /// From the unbiased estimate and the precise one, each with its standard error, and their correlation.
    pub fn new([unbiased, sd_u]: [f64; 2], [precise, sd_r]: [f64; 2], corr: f64) -> Result<Self> {
        require!(
            unbiased.abs().max(precise.abs()) <= *MAGNITUDES.end() && !(unbiased + precise).is_nan(),
            "each estimate must be a number of size at most 1e100"
        );
        require!(
            MAGNITUDES.contains(&sd_u) && MAGNITUDES.contains(&sd_r),
            "each standard error must be positive, from 1e-100 to 1e100"
        );
        require!(
            corr.abs() <= 1.0 + 1e-12,
            "that covariance is impossible: it implies a correlation of {}. With these standard errors it must lie between \
             -{1} and {1}",
            short(corr),
            short(sd_u * sd_r)
        );
        let sd_difference = ((sd_u - sd_r).powi(2) + 2.0 * (1.0 - corr).max(0.0) * sd_u * sd_r).sqrt();
        require!(
            sd_difference > 1e-7 * sd_u,
            "the difference of the estimates has variance 0, so it is all bias and there is nothing to combine; check the \
             standard errors and the covariance"
        );
        let rho = (corr * sd_r - sd_u) / sd_difference;
        let clear = rho.abs().max(LEAST_RHO).copysign(rho);
        let c = (1.0 - corr * corr) * (sd_r / sd_difference / clear).powi(2);
        require!(
            c >= 1e-12,
            "with a correlation of {} and these standard errors, some combination has next to no variance, and every \
             rule's regret is all but infinite; check them",
            exact(corr)
        );
        let t = (precise - unbiased) / sd_difference;
        require!(
            t.abs() <= *MAGNITUDES.end(),
            "the estimates are more than 1e100 standard errors apart; check their units"
        );
        Ok(Self { unbiased, precise, sd_difference, loading: clear * sd_u, t, rho, c })
    }

    /// Whether Y_O says too little about the error in Y_U to change any digit of its risk.
    pub fn is_uninformative(&self) -> bool {
        self.rho.abs() < 1e-8
    }

    /// Y_U + (V_UO/√V_O)(δ(T) − T).
    pub(super) fn estimate(&self, rule: &Estimator) -> Result<f64> {
        Ok(self.unbiased + if self.rho == 0.0 { 0.0 } else { self.loading } * (rule.actions(&[self.t])?[0] - self.t))
    }

    /// The estimate's mean squared error, from that of δ.
    pub(super) fn risk(&self, of_rule: f64) -> f64 {
        self.loading * self.loading * (of_rule + self.c)
    }

    /// δ(T)/T for the rule whose estimate is Y_R.
    pub(super) fn precise_slope(&self) -> f64 {
        1.0 + self.sd_difference / self.loading
    }
}
