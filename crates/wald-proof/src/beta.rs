//! The binomial under a beta prior, whose Bayes rule (x + α)/(m + α + β) has a quadratic risk.

use crate::bernstein::Polynomial;
use crate::{Interval, Problem, Proof};

pub(crate) fn prove(problem: &Problem, alpha: f64, beta: f64) -> Proof {
    let (m, alpha) = (problem.size(), Interval::from(alpha));
    let k = alpha + beta;
    // The risk is (mθ(1 − θ) + (α − kθ)²)/(m + k)², and its mean under the prior is αβ/(k(k + 1)(m + k)).
    let whole = [0.0.into(), 1.0.into()];
    let risk = Polynomial::in_powers(&[alpha.square(), m - alpha * k * 2.0, k.square() - m], whole);
    let worst_case = risk.most_over(Polynomial::in_powers(&[(m + k).square()], whole), 0.0);
    let bayes_risk = alpha * beta / (k * (k + 1.0) * (m + k));
    Proof { bayes_risk: Interval { low: bayes_risk.low.max(0.0), ..bayes_risk }, worst_case }
}
