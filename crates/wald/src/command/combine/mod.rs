//! `wald combine`: an unbiased but noisy estimate Y_U, and a precise one Y_R that may be biased.
//!
//! With Y_O = Y_R − Y_U, the statistic T = Y_O/√V_O is N(b, 1), where b is the scaled bias. Every estimate here is
//! Y_U + (V_UO/√V_O)(δ(T) − T) for some rule δ, and its risk is (V_UO²/V_O)(E(δ(T) − b)² + c).

mod pair;
mod rules;
mod summary;

use super::Options;
use crate::json::number;
use crate::minimax::{Bracket, Oracle, unit_normal};
use crate::words::exact;
use crate::{Interval, Result, RiskCurve};
pub use pair::Estimates;
use pair::Pair;
use rules::Setting;
use serde_json::{Value, json};

/// One way to use the two estimates.
pub struct Alternative {
    /// What it is called.
    pub name: &'static str,
    /// Its estimate.
    pub estimate: f64,
    /// Its largest mean squared error, over the biases allowed.
    pub max_risk: f64,
    /// The largest ratio of its risk to that of an oracle who knows the size of the bias.
    pub regret: f64,
    /// The risk of its δ.
    curve: RiskCurve,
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
    pair: Pair,
    oracle: Oracle,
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
    let (pair, tolerance, monitor) = (Pair::new(given)?, options.tol.unwrap_or(1e-4), &options.monitor);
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
    let bound = given.max_bias.map_or(f64::INFINITY, |bias| bias / pair.sd_difference);
    let (problem, oracle) = (
        unit_normal(Interval::new(-bound, bound), monitor)?,
        Oracle::new((0.1 * tolerance).clamp(2e-8, 1e-5), monitor)?,
    );
    let setting = Setting { problem: &problem, pair: &pair, oracle: &oracle };
    let (ours, regret, converged) = match given.max_bias {
        Some(_) => setting.minimax(tolerance)?,
        None => setting.adaptive(cap, tolerance)?,
    };
    let (estimate, max_risk) = (ours.estimate, ours.max_risk);
    let alternatives = [ours].into_iter().chain(setting.usual(given.precise[0])?).collect();
    Ok(Combination {
        estimate,
        max_risk,
        regret,
        alternatives,
        converged,
        given: *given,
        cap: options.cap,
        pair,
        oracle,
    })
}

impl Combination {
    /// The biases of Y_R, in the estimate's units, over which the risks are worth drawing.
    pub fn view(&self) -> Interval {
        let reach = self.given.max_bias.filter(|bias| *bias > 0.0).unwrap_or(8.0 * self.pair.sd_difference);
        Interval::new(-reach, reach)
    }

    /// An alternative's mean squared error at each bias of Y_R.
    pub fn risks(&self, alternative: &Alternative, biases: &[f64]) -> Result<Vec<f64>> {
        let risks = alternative.curve.risks(&each!(biases, |bias| bias / self.pair.sd_difference))?;
        Ok(risks.into_iter().map(|risk| self.pair.risk(risk)).collect())
    }

    /// The least worst case that is possible for one who knows that the bias is at most this large.
    pub fn oracle_risk(&self, bias: f64) -> f64 {
        self.pair.risk(self.oracle.risk(bias / self.pair.sd_difference))
    }

    /// What `--json` prints.
    pub fn to_json(&self) -> Value {
        let alternative = |a: &Alternative| json!({"name": a.name, "estimate": a.estimate, "max_risk": number(a.max_risk), "regret": number(a.regret)});
        json!({
            "estimate": self.estimate,
            "max_risk": number(self.max_risk),
            "regret": {"lower": number(self.regret.lower), "upper": number(self.regret.upper)},
            "t": self.pair.t,
            "rho": self.pair.rho,
            "alternatives": self.alternatives.iter().map(alternative).collect::<Value>(),
            "converged": self.converged,
            "summary": self.summary(),
        })
    }
}
