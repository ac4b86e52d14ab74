//! The rules δ for T, each with its estimate, worst risk and regret.

use super::Alternative;
use super::pair::Pair;
use crate::expression::{Binary, Expr, Unary};
use crate::minimax::{Bracket, Oracle, adapt, solve};
use crate::numeric::curve::Curve;
use crate::numeric::{largest, sorted, spaced};
use crate::rule::{Estimator, Form, OBSERVED, Problem};
use crate::{Function, Result, RiskCurve};

/// The usual pre-test keeps the efficient combination unless |T| passes this.
const CRITICAL: f64 = 1.959_963_984_540_054;

/// What every rule is judged by.
pub(super) struct Setting<'a> {
    /// Estimating the scaled bias b from T.
    pub problem: &'a Problem,
    pub pair: &'a Pair,
    pub oracle: &'a Oracle,
}

/// Our rule, the bracket on its regret, and whether that met the tolerance.
type Solved = (Alternative, Bracket, bool);

impl Setting<'_> {
    /// The bound on |b|.
    fn bound(&self) -> f64 {
        self.problem.range().high
    }

    /// The minimax rule within the bound.
    pub fn minimax(&self, tolerance: f64) -> Result<Solved> {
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
    pub fn adaptive(&self, cap: f64, tolerance: f64) -> Result<Solved> {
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
    pub fn usual(&self, precise: f64) -> Result<[Alternative; 4]> {
        let t = || Expr::variable(OBSERVED);
        let typed = |name: &'static str, expr: Expr| {
            self.assess(name, Estimator::new(self.problem, Form::Typed(Function { text: name.into(), expr })))
        };
        let rejects = (t().unary(Unary::Abs) - CRITICAL).unary(Unary::Sign).binary(Binary::Max, 0.0.into());
        Ok([
            self.assess("unbiased", Estimator::raw(self.problem))?,
            Alternative { estimate: precise, ..typed("precise", t() * self.pair.precise_slope())? },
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
