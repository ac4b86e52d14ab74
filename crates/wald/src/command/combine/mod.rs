//! `wald combine`: an unbiased but noisy estimate Y_U, and a precise one Y_R that may be biased.
//!
//! With Y_O = Y_R − Y_U, the statistic T = Y_O/√V_O is N(b, 1), where b is the scaled bias. Every estimate here is
//! Y_U + (V_UO/√V_O)(δ(T) − T) for some rule δ, and its risk is (V_UO²/V_O)(E(δ(T) − b)² + c).

mod pair;
mod summary;

use super::Options;
use crate::minimax::{Bracket, Oracle, adapt, solve, unit_normal};
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::{sorted, spaced};
use crate::prior::number;
use crate::rule::{Estimator, Form};
use crate::spec::RuleSpec;
use crate::words::exact;
use crate::{Interval, Result, RiskCurve};
pub use pair::Estimates;
use pair::Pair;
use serde_json::{Value, json};

/// The usual pre-test keeps the efficient combination unless |T| passes this.
const CRITICAL: f64 = 1.959_963_984_540_054;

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
    options.only("`combine`", &["cap", "tol"])?;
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
    let typed = |text: String| match options.scope.rule(&text, &**problem.model.family())? {
        RuleSpec::Typed(rule) => Ok(Estimator::new(&problem, Form::Typed(rule))),
        _ => Ok::<_, crate::Error>(Estimator::raw(&problem)),
    };
    let assess = |name: &'static str, rule: Estimator| -> Result<Alternative> {
        let (estimate, curve) = (pair.estimate(&rule)?, rule.risk());
        let (worst, regret) = (curve.worst()?.risk, worst_regret(&curve, &oracle, pair.c, bound)?);
        let regret = if worst.is_finite() { regret } else { worst };
        Ok(Alternative { name, estimate, max_risk: pair.risk(worst), regret, curve })
    };

    let (ours, regret, converged) = if given.max_bias.is_some() {
        // No rule's worst case is below 1/(1 + π²/τ²), so on a wide enough range clipping T is minimax.
        let wide = (std::f64::consts::PI / bound).powi(2) < tolerance.max(1e-7);
        let saddle = (!wide).then(|| solve(&problem, tolerance.min(1e-8), None)).transpose()?;
        let converged = saddle.as_ref().is_none_or(|saddle| saddle.bracket().gap() <= tolerance);
        let ours = assess("minimax", saddle.map_or(Estimator::mle(&problem), |saddle| saddle.rule))?;
        let regret = Bracket { lower: ours.regret * (1.0 - 3.0 * oracle.error), upper: ours.regret };
        (ours, regret, converged)
    } else if cap == 1.0 || pair.is_uninformative() {
        let regret = 1.0 + 1.0 / pair.c;
        (assess("adaptive", Estimator::raw(&problem))?, Bracket { lower: regret, upper: regret }, true)
    } else {
        let found = adapt(&oracle, pair.c, 1.0 + (cap - 1.0) * (1.0 + pair.c), tolerance, monitor)?;
        let (estimate, max_risk, regret) = (pair.estimate(&found.rule)?, pair.risk(found.worst), found.regret);
        let ours = Alternative { name: "adaptive", estimate, max_risk, regret: regret.upper, curve: found.rule.risk() };
        (ours, regret, regret.gap() <= tolerance)
    };
    let (estimate, max_risk) = (ours.estimate, ours.max_risk);
    let alternatives = vec![
        ours,
        assess("unbiased", Estimator::raw(&problem))?,
        Alternative {
            estimate: given.precise[0],
            ..assess("precise", typed(format!("x * {}", exact(pair.precise_slope())))?)?
        },
        assess("efficient", typed("0 * x".into())?)?,
        assess("pre-test", typed(format!("x * max(sign(abs(x) - {CRITICAL}), 0)"))?)?,
    ];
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

/// sup (R(b) + c)/(r(|b|) + c) over |b| ≤ `bound`, for a symmetric rule whose risk is monotone from |b| = 16 on.
fn worst_regret(curve: &RiskCurve, oracle: &Oracle, c: f64, bound: f64) -> Result<f64> {
    let regrets = |b: &[f64]| -> Result<Vec<f64>> {
        Ok(curve
            .risks(b)?
            .iter()
            .zip(b)
            .map(|(risk, &b)| (risk + c) / (oracle.risk(b) * (1.0 - oracle.error) + c))
            .collect())
    };
    let near = bound.min(16.0);
    let ends = crate::numeric::largest(regrets(&[0.0, if bound.is_finite() { bound } else { near }])?);
    let breaks = sorted(spaced(0.0, near, 5));
    let inside = (near > 0.0).then(|| Curve::fit(regrets, &breaks, Goal::Maximum(1e-6), 1e-9)).transpose()?;
    Ok(inside.map_or(ends, |curve| curve.supremum().1.max(ends)))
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
