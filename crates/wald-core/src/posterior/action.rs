//! The Bayes action: the d that minimises the posterior expected loss.

use super::closed;
use crate::distribution::{Distribution, Tails};
use crate::expression::{ACTION, Expr, THETA, Unary};
use crate::loss::{BayesAction, Cost};
use crate::model::Data;
use crate::{Error, Result};
use std::sync::Arc;

/// An action with its posterior expected loss.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Decision {
    /// The estimate.
    pub action: f64,
    /// E L(θ, action) under the posterior. It is infinite for a mean without a variance, or a median without a mean.
    pub expected_loss: f64,
}

impl Cost {
    /// The Bayes action under this distribution of θ.
    ///
    /// ```
    /// use wald::{Cost, Interval, Law, Loss, Model};
    /// let model: Model = wald::parse("poisson")?;
    /// let cost = Cost::new(Loss::Absolute, None, model.family(), Interval::LINE)?;
    /// let median = cost.decide(&Law::Gamma { shape: 1.0, rate: 1.0 }.into())?.action;
    /// assert!((median - 2f64.ln()).abs() < 1e-14);
    /// # Ok::<(), wald::Error>(())
    /// ```
    pub fn decide(&self, theta: &Distribution) -> Result<Decision> {
        if let Some(near) = self.near(theta)? {
            return near.decide(theta);
        }
        let decision = match self.bayes_action {
            BayesAction::Mean => {
                let (mean, sd) = self.target.moments(theta)?;
                Decision { action: mean, expected_loss: sd * sd }
            }
            BayesAction::WeightedMean => self.weighted_mean(theta)?,
            BayesAction::Quantile { .. } | BayesAction::MatchedMean => self.with_loss(theta, self.action(theta)?)?,
            BayesAction::ExponentialMean(a) => self.linex(theta, a)?,
            BayesAction::Window(eps) => self.likeliest_window(theta, eps)?,
            BayesAction::Search => self.minimise(theta)?,
        };
        self.checked(decision.action).map(|_| decision)
    }

    /// The action, if there is one.
    fn checked(&self, action: f64) -> Result<f64> {
        let cause = || match self.bayes_action {
            BayesAction::Mean => format!("the posterior mean of {} does not exist, so the", self.target()),
            _ => "the".into(),
        };
        require!(
            action.is_finite(),
            "{} posterior expected loss under `{}` is infinite, or past the largest number, for every estimate; \
             use the `absolute` loss, a stronger prior or a bounded range",
            cause(),
            self.loss
        );
        Ok(action)
    }

    /// Whether the Bayes action has a formula, which spares a search.
    pub(super) fn has_closed_form(&self) -> bool {
        !matches!(self.bayes_action, BayesAction::Window(_) | BayesAction::Search)
    }

    /// The Bayes action alone, which may cost less than its expected loss.
    pub fn action(&self, theta: &Distribution) -> Result<f64> {
        match self.bayes_action {
            _ if let Some(near) = self.near(theta)? => near.action(theta),
            BayesAction::Quantile { level, .. } => self.checked(self.target.quantile(theta, Tails::below(level))),
            BayesAction::MatchedMean => self.checked(self.match_means(theta)?),
            _ => self.decide(theta).map(|decision| decision.action),
        }
    }

    pub(super) fn expect(&self, theta: &Distribution, h: &Expr, action: f64) -> Result<f64> {
        theta.expect(h, action, &self.kinks_at(action)).map_err(|e| Error::new(format!("the loss `{}` {e}", self.loss)))
    }

    /// E L(θ, d) for any d.
    pub fn expected_loss(&self, theta: &Distribution, action: f64) -> Result<f64> {
        match self.bayes_action {
            BayesAction::Mean => self.target.moments(theta).map(|(mean, sd)| sd * sd + (mean - action).powi(2)),
            BayesAction::Window(eps) => Ok(self.miss_probability(theta, action, eps)),
            BayesAction::Quantile { level, scale } => self.pinball(theta, level, scale, action),
            _ => self.expect(theta, &self.expr, action),
        }
    }

    fn with_loss(&self, theta: &Distribution, action: f64) -> Result<Decision> {
        let expected_loss = if action.is_finite() { self.expected_loss(theta, action)? } else { f64::INFINITY };
        Ok(Decision { action, expected_loss })
    }

    /// d = E[w g] / E[w].
    fn weighted_mean(&self, theta: &Distribution) -> Result<Decision> {
        let weight = self.weight.clone().unwrap_or(1.0.into());
        let closed = || closed::weighted_mean(theta, &weight).or_else(|| closed::polynomial_mean(theta, &weight));
        if let Some(decision) = self.target.is_identity().then(closed).flatten() {
            return Ok(decision);
        }
        let total = self.expect(theta, &weight, 0.0)?;
        if total.is_finite() {
            return self.with_loss(theta, self.expect(theta, &(weight * self.target.expr()), 0.0)? / total);
        }
        // Only the value of g at the weight's pole can have a finite loss.
        for pole in [theta.range.low, theta.range.high].iter().chain(&self.kinks) {
            let decision = self.with_loss(theta, self.target.at(*pole))?;
            if decision.expected_loss.is_finite() {
                return Ok(decision);
            }
        }
        self.with_loss(theta, f64::NAN)
    }

    /// The expected loss, where that is `scale` times the pinball loss, whose action is the q-quantile of g.
    fn pinball(&self, theta: &Distribution, q: f64, scale: f64, action: f64) -> Result<f64> {
        let closed = self.target.is_identity().then(|| closed::pinball(theta, q, action)).flatten();
        closed.map_or_else(|| self.expect(theta, &self.expr, action), |loss| Ok(scale * loss))
    }

    /// d = −ln E e^{−a g} / a. With m = E g, the loss is K = ln E e^{−a(g − m)}, and d = m − K/a.
    fn linex(&self, theta: &Distribution, a: f64) -> Result<Decision> {
        let mean = self.target.moments(theta)?.0;
        if !mean.is_finite() {
            return self.with_loss(theta, f64::NAN);
        }
        let cumulant = match self.target.is_identity().then(|| closed::cumulant(theta, -a, mean)).flatten() {
            Some(cumulant) => cumulant,
            None => match self.expect(theta, &self.expr, mean)? {
                // At d = m the loss is e^K − 1.
                loss if loss.is_finite() => loss.ln_1p(),
                _ => theta.log_expect(&((Expr::variable(ACTION) - self.target.expr()) * a).unary(Unary::Exp), mean),
            },
        };
        Ok(Decision { action: mean - cumulant / a, expected_loss: cumulant })
    }

    /// Under Kullback–Leibler loss, p_d has the predictive mean: μ(d) = E μ(θ).
    fn match_means(&self, theta: &Distribution) -> Result<f64> {
        let x = match self.family.quadratic_variance() {
            Some(form) => form.moments_of_mean(theta).0,
            None => {
                let family = self.family.clone();
                let mean =
                    Arc::new(move |columns: &[&[f64]]| columns[0].iter().map(|&theta| family.mean(theta)).collect());
                self.expect(theta, &Expr::call(mean, vec![Expr::variable(THETA)]), 0.0)?
            }
        };
        Ok(if x.is_finite() { self.family.raw(Data { x, size: 1.0 }) } else { f64::NAN })
    }
}
