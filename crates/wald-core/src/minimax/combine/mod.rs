//! Combining an unbiased but noisy estimate Y_U with a precise one Y_R that may be biased.
//!
//! With Y_O = Y_R − Y_U, the statistic T = Y_O/√V_O is N(b, 1), where b is the scaled bias. Every estimate here is
//! Y_U + (V_UO/√V_O)(δ(T) − T) for some rule δ, and its risk is (V_UO²/V_O)(E(δ(T) − b)² + c).

mod adaptive;
mod oracle;
mod pair;

pub use pair::Pair;

use super::{Bracket, solve};
use crate::expression::{Binary, Expr, Unary};
use crate::numeric::curve::Curve;
use crate::numeric::{largest, sorted, spaced};
use crate::rule::{Estimator, Form, OBSERVED, Problem};
use crate::{Function, Interval, Monitor, Result, RiskCurve};
use adaptive::adapt;
use oracle::{Oracle, unit_normal};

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

/// Two estimates, combined.
pub struct Combined {
    /// The combined estimate first, and then Y_U, Y_R, the efficient combination and the pre-test.
    pub alternatives: Vec<Alternative>,
    /// Without a bound on the bias, the least worst regret that any rule has; the upper end is this rule's.
    /// With one, this rule's worst regret within the bound.
    pub regret: Bracket,
    /// Whether the tolerance was reached.
    pub converged: bool,
    /// What turns these rules' risks into mean squared errors.
    pub units: RiskUnits,
}

/// A pair of estimates, with the risks of an oracle who knows the size of the bias.
pub struct RiskUnits {
    /// The estimates.
    pub pair: Pair,
    oracle: Oracle,
}

impl RiskUnits {
    /// An alternative's mean squared error at each bias of Y_R.
    pub fn risks(&self, alternative: &Alternative, biases: &[f64]) -> Result<Vec<f64>> {
        let risks = alternative.curve.risks(&each!(biases, |bias| bias / self.pair.sd_difference))?;
        Ok(risks.into_iter().map(|risk| self.pair.risk(risk)).collect())
    }

    /// The least worst case that is possible for one who knows that the bias is at most this large.
    pub fn oracle_risk(&self, bias: f64) -> f64 {
        self.pair.risk(self.oracle.risk(bias / self.pair.sd_difference))
    }
}

impl Pair {
    /// The minimax rule if the bias has a finite bound. Otherwise the rule with the least worst regret, among those
    /// whose risk is at most `cap` times Y_U's, which must be 1 or more.
    pub fn combine(self, max_bias: f64, cap: f64, tolerance: f64, monitor: &Monitor) -> Result<Combined> {
        require!(max_bias >= 0.0 && cap >= 1.0, "a bound on the bias is 0 or more, and a cap is 1 or more");
        let bound = max_bias / self.sd_difference;
        let problem = unit_normal(Interval::new(-bound, bound), monitor)?;
        let oracle = Oracle::new((0.1 * tolerance).clamp(2e-8, 1e-5), monitor)?;
        let setting = Setting { problem: &problem, pair: &self, oracle: &oracle };
        let (ours, regret, converged) =
            if max_bias.is_finite() { setting.minimax(tolerance)? } else { setting.adaptive(cap, tolerance)? };
        let alternatives = [ours].into_iter().chain(setting.usual()?).collect();
        Ok(Combined { alternatives, regret, converged, units: RiskUnits { pair: self, oracle } })
    }
}

/// What every rule is judged by.
struct Setting<'a> {
    /// Estimating the scaled bias b from T.
    problem: &'a Problem,
    pair: &'a Pair,
    oracle: &'a Oracle,
}

/// Our rule, the bracket on its regret, and whether that met the tolerance.
type Solved = (Alternative, Bracket, bool);

impl Setting<'_> {
    /// The bound on |b|.
    fn bound(&self) -> f64 {
        self.problem.range().high
    }

    /// The minimax rule within the bound.
    fn minimax(&self, tolerance: f64) -> Result<Solved> {
        // No rule's worst case is below 1/(1 + π²/τ²), so on a wide enough range clipping T is minimax.
        let wide = (std::f64::consts::PI / self.bound()).powi(2) < tolerance.max(1e-7);
        let saddle = (!wide).then(|| solve(self.problem, tolerance.min(1e-8), None)).transpose()?;
        let converged = saddle.as_ref().is_none_or(|saddle| saddle.bracket().gap() <= tolerance);
        let ours = self.assess("minimax", saddle.map_or(Estimator::mle(self.problem), |saddle| saddle.rule))?;
        let regret = Bracket {
            lower: (ours.regret * (1.0 - 3.0 * self.oracle.error)).max(1.0).min(ours.regret),
            upper: ours.regret,
        };
        Ok((ours, regret, converged))
    }

    /// The rule with the least worst regret, among those whose risk is at most `cap` times Y_U's.
    fn adaptive(&self, cap: f64, tolerance: f64) -> Result<Solved> {
        let Self { problem, pair, oracle } = self;
        if cap == 1.0 || pair.is_uninformative() {
            let regret = 1.0 + 1.0 / pair.c;
            return Ok((
                self.assess("adaptive", Estimator::raw(problem))?,
                Bracket { lower: regret, upper: regret },
                true,
            ));
        }
        let found = adapt(oracle, pair.c, 1.0 + (cap - 1.0) * (1.0 + pair.c), tolerance, &problem.monitor)?;
        let (estimate, max_risk, regret) = (pair.estimate(&found.rule)?, pair.risk(found.worst), found.regret);
        let ours = Alternative { name: "adaptive", estimate, max_risk, regret: regret.upper, curve: found.rule.risk() };
        Ok((ours, regret, regret.gap() <= tolerance))
    }

    /// Y_U, Y_R, the efficient combination and the pre-test.
    fn usual(&self) -> Result<[Alternative; 4]> {
        let t = || Expr::variable(OBSERVED);
        let typed = |name: &'static str, expr: Expr| {
            self.assess(name, Estimator::new(self.problem, Form::Typed(Function { text: name.into(), expr })))
        };
        let rejects = (t().unary(Unary::Abs) - CRITICAL).unary(Unary::Sign).binary(Binary::Max, 0.0.into());
        Ok([
            self.assess("unbiased", Estimator::raw(self.problem))?,
            Alternative { estimate: self.pair.precise, ..typed("precise", t() * self.pair.precise_slope())? },
            typed("efficient", t() * 0.0)?,
            typed("pre-test", t() * rejects)?,
        ])
    }

    fn assess(&self, name: &'static str, rule: Estimator) -> Result<Alternative> {
        let (estimate, curve) = (self.pair.estimate(&rule)?, rule.risk());
        let worst = curve.worst()?.risk;
        let regret = if worst.is_finite() { self.worst_regret(&curve)? } else { worst };
        Ok(Alternative { name, estimate, max_risk: self.pair.risk(worst), regret, curve })
    }

    /// sup (R(b) + c)/(r(|b|) + c) within the bound, for a symmetric rule whose risk is monotone from |b| = 16 on.
    fn worst_regret(&self, curve: &RiskCurve) -> Result<f64> {
        let (Self { pair: Pair { c, .. }, oracle, .. }, bound) = (self, self.bound());
        let regret = |(risk, &b): (f64, &f64)| (risk + c) / (oracle.risk(b) * (1.0 - oracle.error) + c);
        let regrets = |b: &[f64]| -> Result<Vec<f64>> { Ok(curve.risks(b)?.into_iter().zip(b).map(regret).collect()) };
        let near = bound.min(16.0);
        let ends = largest(regrets(&[0.0, if bound.is_finite() { bound } else { near }])?);
        let inside =
            (near > 0.0).then(|| Curve::bound(regrets, &sorted(spaced(0.0, near, 5)), 1e-6, 1e-9)).transpose()?;
        Ok(inside.map_or(ends, |top| top.1.max(ends)))
    }
}
