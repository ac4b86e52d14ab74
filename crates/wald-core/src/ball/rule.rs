//! Rules that point along the observation, and priors that treat every direction alike.

use super::problem::padded;
use super::{Ball, Shells};
use crate::expression::{Expr, Function, scan};
use crate::minimax::Term;
use crate::numeric::order::SortOn;
use crate::posterior::WIDTH;
use crate::solver::Measure;
use crate::{Belief, Interval, Law, Prior, Result};

/// The length of an estimate, from the length of the observation.
#[derive(Clone)]
pub enum BallRule {
    /// This multiple of the observation. 1 is the raw estimate.
    Linear(f64),
    /// The observation, with its length clipped to the range.
    Mle,
    /// James–Stein: (1 − (p − 2) σ²/|x|²) x.
    Stein,
    /// The same, but never past the origin.
    SteinPlus,
    /// An expression in x, which is the length, as for one mean.
    Typed(Function),
    /// The Bayes rule for a prior on spheres.
    Shells(Shells),
}

/// A proper prior that treats every direction alike.
#[derive(Clone)]
pub enum BallPrior {
    /// Independent normal means about 0, with this sd.
    Normal(f64),
    /// Spheres.
    Shells(Shells),
}

impl BallPrior {
    /// What a prior means for many means: a normal about 0 is that of each one, and point masses are radii.
    pub fn new(ball: &Ball, prior: &Prior) -> Result<Self> {
        if let Prior::Law(Law::Normal { mean: 0.0, sd }) = *prior
            && (f64::MIN_POSITIVE..f64::INFINITY).contains(&sd)
        {
            require!(
                ball.range == Interval::POSITIVE,
                "a normal prior reaches outside the range; leave the range out, or give the radii of spheres, as in point(2)"
            );
            return Ok(Self::Normal(sd));
        }
        let belief = Belief::new(prior, ball.model.family(), Interval::LINE)?;
        let law = belief.distribution().ok().filter(|law| law.atoms().count() == law.parts.len());
        let Some(law) = law else {
            refuse!(
                "the prior {} does not fit many means; use normal(0, sd) for each of them, or the radii of spheres, \
                 as in 0.2*point(0) + 0.8*point(3)",
                prior.brief()
            )
        };
        let mut atoms: Vec<(f64, f64)> = law.atoms().filter(|atom| atom.1 > 0.0).collect();
        atoms.sort_on(|item| item.0);
        for &(radius, _) in &atoms {
            require!(
                ball.range.contains(radius),
                "the prior has a radius of {radius}, outside {}; move it",
                ball.range
            );
            ball.check_length(radius)?;
        }
        let (atoms, weights) =
            atoms.into_iter().map(|(radius, weight)| (radius / ball.standard_error(), weight)).unzip();
        Ok(Self::Shells(Shells::new(ball, Measure { atoms, weights })))
    }

    /// Its Bayes rule.
    pub fn rule(&self, ball: &Ball) -> BallRule {
        match self {
            Self::Normal(sd) => BallRule::Linear(1.0 / (1.0 + (ball.standard_error() / sd).powi(2))),
            Self::Shells(shells) => BallRule::Shells(shells.clone()),
        }
    }
}

impl Ball {
    /// A prior with its Bayes risk, below which no rule's worst case can be.
    pub fn term(&self, prior: Prior) -> Result<Term> {
        let belief = BallPrior::new(self, &prior)?;
        let bayes_risk = match belief.rule(self) {
            BallRule::Linear(share) => share * self.raw_risk(),
            rule => self.risk(rule)?.bayes_risk(&belief)? * (1.0 - super::risk::ACCURACY - self.noise(0.0)),
        };
        Ok(Term { prior, bayes_risk })
    }

    fn evaluate(&self, expr: &Expr, x: &[f64]) -> Vec<f64> {
        let mut values = expr.evaluate(&[x, &[0.0], &[self.model.n], &[self.model.argument]]);
        values.resize(x.len(), values.first().copied().unwrap_or(f64::NAN));
        values
    }
}

impl BallRule {
    /// The raw estimate.
    pub const RAW: Self = Self::Linear(1.0);

    /// The James–Stein rule, or its positive part.
    pub fn stein(ball: &Ball, positive: bool) -> Result<Self> {
        require!(
            ball.dimension >= 3.0,
            "the James–Stein rule needs at least 3 means; with fewer, nothing dominates `raw`"
        );
        Ok(if positive { Self::SteinPlus } else { Self::Stein })
    }

    /// The length of the estimate for each length of the observation. A negative one points the other way.
    pub fn apply(&self, ball: &Ball, x: &[f64]) -> Vec<f64> {
        let unit = ball.standard_error();
        self.standardised(ball, &each!(x, |x| x / unit)).into_iter().map(|estimate| estimate * unit).collect()
    }

    /// The same, in standard errors.
    pub(super) fn standardised(&self, ball: &Ball, s: &[f64]) -> Vec<f64> {
        let (unit, excess) = (ball.standard_error(), ball.dimension - 2.0);
        match self {
            Self::Linear(share) => each!(s, |s| share * s),
            Self::Mle => each!(s, |s| s.max(ball.range.low / unit).min(ball.range.high / unit)),
            Self::Stein => each!(s, |s| s - excess / s),
            Self::SteinPlus => each!(s, |s| (s - excess / s).max(0.0)),
            Self::Typed(rule) => each!(&ball.evaluate(&rule.expr, &each!(s, |s| s * unit)), |length| length / unit),
            Self::Shells(shells) => {
                s.chunks(WIDTH).flat_map(|s| shells.update(ball, &padded(s)).0.into_iter().take(s.len())).collect()
            }
        }
    }

    /// The lengths of x, in standard errors, at which the rule is not smooth.
    pub(super) fn kinks(&self, ball: &Ball) -> Vec<f64> {
        let unit = ball.standard_error();
        let kinks = match self {
            Self::Mle => vec![ball.range.low, ball.range.high],
            Self::SteinPlus => vec![(ball.dimension - 2.0).sqrt() * unit],
            Self::Typed(rule) => rule.expr.landmarks(&scan(Interval::POSITIVE, 12), |expr, x| ball.evaluate(expr, x)),
            _ => Vec::new(),
        };
        kinks.into_iter().map(|x| x / unit).filter(|s| s.is_normal() && *s > 0.0).collect()
    }
}
