//! `wald combine`: an unbiased but noisy estimate Y_U, and a precise one Y_R that may be biased.

mod summary;

pub use crate::minimax::Alternative;

use super::Options;
use crate::json::number;
use crate::minimax::{Bracket, Combined, Pair, RiskUnits};
use crate::words::exact;
use crate::{Interval, Result, ToJson};
use serde_json::{Value, json};

/// The relative gap to reach, unless another is asked for.
const TOLERANCE: f64 = 1e-4;

/// Two estimates of one quantity.
#[derive(Debug, Clone, Copy, Default, PartialEq, serde::Deserialize)]
pub struct Estimates {
    /// The unbiased estimate and its standard error.
    pub unbiased: [f64; 2],
    /// The precise estimate, which may be biased, and its standard error.
    pub precise: [f64; 2],
    /// Their covariance. Give this or `corr`.
    pub cov: Option<f64>,
    /// Their correlation.
    pub corr: Option<f64>,
    /// A bound on the size of the precise estimate's bias, in its own units.
    pub max_bias: Option<f64>,
}

impl Estimates {
    fn pair(&self) -> Result<Pair> {
        let (sd_u, sd_r) = (self.unbiased[1], self.precise[1]);
        require!(
            self.max_bias.is_none_or(|bias| bias >= 0.0 && bias.is_finite()),
            "--max-bias must be 0 or more, and finite"
        );
        let corr = match (self.cov, self.corr) {
            (Some(cov), None) => cov / sd_u / sd_r,
            (None, Some(corr)) => corr,
            (Some(_), Some(_)) => refuse!("--cov and --corr say the same thing; give only one of them"),
            (None, None) => refuse!(
                "give --cov or --corr, between the two estimates. It is 0 if they come from independent samples. If the \
                 precise one is efficient when it has no bias, the covariance is its variance: --cov {}",
                crate::words::digits(sd_r * sd_r, 10)
            ),
        };
        Pair::new(self.unbiased, self.precise, corr)
    }
}

/// The result of [`combine`].
pub struct Combination {
    /// The combined estimate.
    pub estimate: f64,
    /// Its largest mean squared error.
    pub max_risk: f64,
    /// Without a bound on the bias, the least worst regret that any rule has; the upper end is this rule's.
    /// With one, this rule's worst regret within the bound.
    pub regret: Bracket,
    /// The combined estimate first, and then Y_U, Y_R, the efficient combination and the pre-test.
    pub alternatives: Vec<Alternative>,
    /// Whether the tolerance was reached.
    pub converged: bool,
    given: Estimates,
    cap: Option<f64>,
    units: RiskUnits,
}

/// Combines two estimates by the rule with the least worst regret, or by the minimax rule if the bias has a bound.
/// Of the options it takes `cap` and `tol`.
///
/// ```
/// let given = wald::Estimates { unbiased: [10.0, 2.0], precise: [11.0, 1.0], cov: Some(0.0), ..Default::default() };
/// let combined = wald::combine(&given, &Default::default())?;
/// assert!(10.0 < combined.estimate && combined.estimate < 10.8 && combined.regret.gap() < 1e-4);
/// # Ok::<(), wald::Error>(())
/// ```
pub fn combine(given: &Estimates, options: &Options) -> Result<Combination> {
    options.check(crate::Command::Combine)?;
    let pair = given.pair()?;
    require!(
        options.cap.is_none() || given.max_bias.is_none(),
        "within --max-bias the risk is already below the unbiased estimate's, so --cap adds nothing; leave one out"
    );
    let cap = options.cap.unwrap_or(f64::INFINITY);
    require!(
        cap >= 1.0,
        "no rule meets a cap of {}: with no bound on the bias, none has a lower worst case than the unbiased estimate. \
         Give a cap of 1 or more, or a --max-bias",
        exact(cap)
    );
    let max_bias = given.max_bias.unwrap_or(f64::INFINITY);
    let Combined { alternatives, regret, converged, units } =
        pair.combine(max_bias, cap, options.tol.unwrap_or(TOLERANCE), &options.monitor)?;
    let Alternative { estimate, max_risk, .. } = alternatives[0];
    Ok(Combination { estimate, max_risk, regret, alternatives, converged, given: *given, cap: options.cap, units })
}

impl Combination {
    /// The biases of Y_R, in the estimate's units, over which the risks are worth drawing.
    pub fn view(&self) -> Interval {
        let reach = self.given.max_bias.filter(|bias| *bias > 0.0).unwrap_or(8.0 * self.units.pair.sd_difference);
        Interval::new(-reach, reach)
    }

    /// An alternative's mean squared error at each bias of Y_R.
    pub fn risks(&self, alternative: &Alternative, biases: &[f64]) -> Result<Vec<f64>> {
        self.units.risks(alternative, biases)
    }

    /// The least worst case that is possible for one who knows that the bias is at most this large.
    pub fn oracle_risk(&self, bias: f64) -> f64 {
        self.units.oracle_risk(bias)
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> Value {
        let alternative = |a: &Alternative| json!({"name": a.name, "estimate": a.estimate, "max_risk": number(a.max_risk), "regret": number(a.regret)});
        json!({
            "estimate": self.estimate,
            "max_risk": number(self.max_risk),
            "regret": self.regret.to_json(),
            "t": self.units.pair.t,
            "rho": self.units.pair.rho,
            "alternatives": self.alternatives.iter().map(alternative).collect::<Value>(),
            "converged": self.converged,
            "summary": self.summary(),
        })
    }
}
