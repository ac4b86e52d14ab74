//! A rule and a proof, and the bracket between them.

use crate::risk::{MOST_WORK, least_bayes_risk};
use crate::rule::{Estimator, Problem};
use crate::words::short;
use crate::{Belief, Prior, Result, Worst};

/// The most by which rounding may put a Bayes risk above a worst case, as a share.
pub(super) const CROSSING: f64 = 1e-8;

/// Two numbers between which a true value lies.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Bracket {
    /// The lower end.
    pub lower: f64,
    /// The upper end.
    pub upper: f64,
}

impl Bracket {
    /// The width as a share of the upper end.
    pub fn gap(self) -> f64 {
        if self.lower >= self.upper { 0.0 } else { 1.0 - self.lower / self.upper }
    }
}

/// One prior of a sequence.
#[derive(Debug, Clone)]
pub struct Term {
    /// The prior.
    pub prior: Prior,
    /// Its Bayes risk.
    pub bayes_risk: f64,
}

/// Why no rule's worst case can be lower.
#[derive(Debug, Clone)]
pub enum Proof {
    /// Even the Bayes rule for this prior has this much risk on average.
    Prior {
        /// The prior.
        prior: Prior,
        /// Its Bayes risk.
        bayes_risk: f64,
    },
    /// The same for priors whose Bayes risks climb.
    Sequence {
        /// The priors in order.
        terms: Vec<Term>,
        /// Whether the Bayes risks grow without bound.
        diverges: bool,
    },
}

impl Proof {
    /// The lower bound that it proves.
    pub fn bound(&self) -> f64 {
        match self {
            Self::Prior { bayes_risk, .. } => *bayes_risk,
            Self::Sequence { diverges: true, .. } => f64::INFINITY,
            Self::Sequence { terms, .. } => terms.last().map_or(0.0, |term| term.bayes_risk),
        }
    }

    /// The proof that one proper prior gives.
    pub fn of(problem: &Problem, prior: Prior) -> Result<Self> {
        Term::new(&problem.allowing(MOST_WORK), prior)
            .map(|Term { prior, bayes_risk }| Self::Prior { prior, bayes_risk })
    }
}

impl Term {
    /// A prior, cut to the range, with its Bayes risk.
    pub fn new(problem: &Problem, prior: Prior) -> Result<Self> {
        let (range, family) = (problem.range(), problem.model.family());
        let belief = Belief::new(&prior, family, range)?;
        require!(
            belief.is_proper(),
            "the prior {} is improper, so it has no Bayes risk; give a proper one, or a sequence of them",
            prior.brief()
        );
        let whole = range == family.parameters() || matches!(prior, Prior::Law(law) if range.covers(law.support()));
        let prior = if whole { prior } else { Prior::Truncated(Box::new(prior), range) };
        Ok(Self { bayes_risk: least_bayes_risk(problem, &belief)?, prior })
    }
}

/// A certificate: a rule for a problem, and a proof that no rule does much better.
#[derive(Clone)]
pub struct Saddle {
    /// The rule, which holds its problem.
    pub rule: Estimator,
    /// Its worst case, which is the upper end.
    pub worst: Worst,
    /// The priors whose Bayes risk is the lower end.
    pub proof: Proof,
}

impl Saddle {
    /// A rule, whose worst case is found here, against a proof.
    pub fn new(rule: Estimator, proof: Proof) -> Result<Self> {
        Ok(Self { worst: rule.risk_within(MOST_WORK).worst()?, rule, proof })
    }

    /// Refuses ends that cross by more than rounding, since one of them is then wrong.
    pub fn checked(self) -> Result<Self> {
        let (lower, upper) = (self.proof.bound(), self.worst.risk);
        require!(
            lower <= upper * (1.0 + CROSSING) + f64::MIN_POSITIVE,
            Inconsistent: "in estimating {}, a Bayes risk of {} came out above a worst case of {}, which is impossible; \
             narrow the range, or change the units",
            self.rule.problem,
            short(lower),
            short(upper)
        );
        Ok(self)
    }

    /// Where the minimax risk lies.
    pub fn bracket(&self) -> Bracket {
        // Ends that have been checked cross by no more than rounding.
        Bracket { lower: self.proof.bound().min(self.worst.risk), upper: self.worst.risk }
    }

    /// The rule, unless every rule is as bad.
    pub fn useful_rule(&self) -> Result<Estimator> {
        require!(
            self.proof.bound().is_finite(),
            "every rule's worst case is infinite for {}, so none is minimax; give a bounded range, or a weighted loss",
            self.rule.problem
        );
        Ok(self.rule.clone())
    }

    /// Tightens the best answer so far with this one, and returns the gap that is left.
    pub fn join(self, best: &mut Option<Self>) -> f64 {
        let joined = match best.take() {
            Some(best) => best.tightened(self),
            None => self,
        };
        best.insert(joined).bracket().gap()
    }

    /// The better rule and the better proof of two.
    pub fn tightened(self, other: Self) -> Self {
        let proof = if other.proof.bound() > self.proof.bound() { other.proof } else { self.proof };
        let (rule, worst) =
            if other.worst.risk < self.worst.risk { (other.rule, other.worst) } else { (self.rule, self.worst) };
        Self { rule, worst, proof }
    }
}
