//! The minimax rule for a problem, or a verdict on a rule or a prior that is claimed to be the answer.

use super::trace::{Attempt, Method, Trace};
use super::{Bracket, Proof, Saddle, Term, default_tolerance, follow, search};
use crate::loss::Shape;
use crate::numeric::spaced;
use crate::risk::MOST_WORK;
use crate::rule::{Estimator, Problem};
use crate::solver::Stop;
use crate::{Loss, Prior, Result};

/// The widest gap at which a rule is taken to be the one minimax rule.
const UNIQUE_GAP: f64 = 1e-6;
/// A lighter atom may be only what the solver's barrier left, and proves nothing.
const LEAST_WEIGHT: f64 = 1e-6;

/// Priors that are claimed to be least favourable.
#[derive(Clone)]
pub enum Priors<'a> {
    /// One proper prior.
    One(Prior),
    /// A prior for each m = 1, 10, 100, …
    Sequence(&'a dyn Fn(f64) -> Result<Prior>),
}

/// What [`minimax`] is asked for. It finds whichever end of the bracket is not given.
#[derive(Clone, Default)]
pub struct Settings<'a> {
    /// The relative gap to reach, if not the [default](default_tolerance).
    pub tolerance: Option<f64>,
    /// A rule to check, which gives the upper end.
    pub rule: Option<Estimator>,
    /// Priors to check, which give the lower end.
    pub priors: Option<Priors<'a>>,
}

/// What the bracket shows.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Verdict {
    /// The rule is minimax, to within the tolerance.
    Minimax,
    /// Every rule's worst case is infinite.
    Infinite,
    /// The rule that was given is not minimax: another has a worst case of only this.
    NotMinimax(f64),
    /// The priors that were given are not least favourable: another reaches this Bayes risk.
    NotLeastFavourable(f64),
    /// The bracket is wider than the tolerance, and settles nothing.
    Undecided,
}

impl Verdict {
    /// The verdict on a bracket whose rule, or whose priors, may have been given. `best` is the solver's own bracket.
    pub fn of(
        risk: Bracket,
        tolerance: f64,
        [rule_given, priors_given]: [bool; 2],
        best: impl FnOnce() -> Result<Bracket>,
    ) -> Result<Self> {
        if risk.lower == f64::INFINITY {
            return Ok(Self::Infinite);
        } else if risk.gap() <= tolerance {
            return Ok(Self::Minimax);
        }
        let best = best()?;
        let clearly = |lower: f64, upper: f64| Bracket { lower, upper }.gap() > tolerance;
        Ok(match (rule_given, priors_given) {
            (true, _) if clearly(best.upper, risk.upper) => Self::NotMinimax(best.upper),
            (false, true) if clearly(risk.lower, best.lower) => Self::NotLeastFavourable(best.lower),
            _ => Self::Undecided,
        })
    }
}

/// The result of [`minimax`].
#[derive(Clone)]
pub struct Answer {
    /// The rule and the priors, with the bracket between them.
    pub certificate: Saddle,
    /// What the bracket shows.
    pub verdict: Verdict,
    /// The relative gap that was asked for.
    pub tolerance: f64,
    /// The methods that were tried, in order. There are none if what was given closed the bracket.
    pub attempts: Vec<Attempt>,
    /// Whether it is proved that no other rule is minimax.
    pub unique: bool,
    /// Whether the priors given leave the bracket open, where the solver's own would close it.
    pub weak_priors: bool,
}

/// The minimax rule for a problem, with a bracket on its risk. A bracket that stays wide is a verdict, and no error.
pub fn minimax(problem: &Problem, settings: &Settings) -> Result<Answer> {
    let tolerance = settings.tolerance.unwrap_or_else(|| default_tolerance(problem));
    require!(tolerance > 0.0 && tolerance < 1.0, "a tolerance is a relative gap between 0 and 1");
    let (mut trace, mut found) = (Trace::new(tolerance), None);
    let mut solved = || -> Result<Saddle> {
        let saddle = found.take().map_or_else(|| search(problem, None, &mut trace), Ok)?;
        Ok(found.insert(saddle).clone())
    };
    let (rule, worst) = match &settings.rule {
        Some(rule) => (rule.clone(), rule.risk_within(MOST_WORK).worst()?),
        None => solved().map(|saddle| (saddle.rule, saddle.worst))?,
    };
    let proof = match &settings.priors {
        Some(Priors::One(prior)) => Proof::of(problem, prior.clone())?,
        Some(Priors::Sequence(prior)) => {
            // Bayes risks can diverge only if every rule's worst case is infinite, and not just this one's.
            let goal = if worst.risk.is_finite() { worst.risk } else { solved()?.worst.risk };
            let limited = problem.allowing(MOST_WORK);
            follow(goal * (1.0 - tolerance), |m| Term::new(&limited, prior(m)?))?
        }
        None => solved()?.proof,
    };
    let certificate = Saddle { rule, worst, proof }.checked()?;
    let given = [settings.rule.is_some(), settings.priors.is_some()];
    let verdict = Verdict::of(certificate.bracket(), tolerance, given, || solved().map(|best| best.bracket()))?;
    let closes = |best: Saddle| Bracket { upper: worst.risk, ..best.bracket() }.gap() <= tolerance;
    let weak_priors = verdict == Verdict::Undecided && settings.priors.is_some() && found.is_some_and(closes);
    let unique = verdict == Verdict::Minimax && certificate.proves_uniqueness(given != [false; 2])?;
    Ok(Answer { certificate, verdict, tolerance, attempts: trace.attempts, unique, weak_priors })
}

impl Answer {
    /// The method that closed the bracket, if one had to.
    pub fn method(&self) -> Option<Method> {
        self.attempts.iter().find(|attempt| attempt.stop == Stop::Converged).map(|attempt| attempt.method)
    }
}

impl Saddle {
    /// Every minimax rule is Bayes for a least favourable prior. So there is only one if such a prior exists, and has
    /// only one Bayes rule. A prior that is only nearly least favourable proves nothing.
    fn proves_uniqueness(&self, given: bool) -> Result<bool> {
        let Proof::Prior { prior, .. } = &self.proof else { return Ok(false) };
        Ok(self.bracket().gap() <= UNIQUE_GAP
            && has_one_bayes_rule(&self.rule.problem, prior)
            && self.confines_the_prior()?
            && (!given || self.is_bayes_for(prior)))
    }

    /// Whether a least favourable prior exists. It cannot escape through an end that is closed, one where a count is
    /// certain, or one toward which the risk falls away.
    fn confines_the_prior(&self) -> Result<bool> {
        let problem = &self.rule.problem;
        if problem.closure().is_some() {
            return Ok(true);
        }
        let curve = self.rule.risk_within(MOST_WORK);
        let mut open = curve.tails(curve.core(24)).filter(|&(_, end)| problem.pin(end).is_none());
        let confined = open.all(|(start, end)| curve.ends_below(0.999 * self.worst.risk, start, end) == Ok(true));
        problem.monitor.check().map(|()| confined)
    }

    /// Whether the rule is the prior's own Bayes rule, on rare observations as on common ones.
    fn is_bayes_for(&self, prior: &Prior) -> bool {
        let Problem { model, cost, .. } = &self.rule.problem;
        let span = model.likely_over(self.rule.risk().core(3), 10.0);
        let whole = |y: f64| if model.outcomes().are_counts() { y.round() } else { y };
        let y: Vec<f64> = spaced(span.low, span.high, 33).into_iter().map(whole).collect();
        let own = Estimator::bayes(&self.rule.problem, prior).and_then(|bayes| bayes.actions(&y));
        let (Ok(own), Ok(given)) = (own, self.rule.actions(&y)) else { return false };
        // An estimate is as uncertain as the square root of the gap, in standard errors.
        let agree = |((&y, own), given): ((&f64, f64), f64)| {
            let theta = cost.range.clip(model.family.raw(model.data(y)));
            let [below, above] = [-1.0, 1.0].map(|side| cost.range.clip(theta + side * model.resolution(theta)));
            own == given
                || (own - given).abs() <= UNIQUE_GAP.sqrt() * (cost.target.at(above) - cost.target.at(below)).abs()
        };
        y.iter().zip(own).zip(given).all(agree)
    }
}

/// Whether the loss is strictly convex, and every observation is possible under the prior.
fn has_one_bayes_rule(problem: &Problem, prior: &Prior) -> bool {
    let (cost, space) = (&problem.cost, problem.model.family.parameters());
    let charges = |atom: f64| cost.weight.as_ref().is_none_or(|weight| weight.at(atom, 0.0) > 0.0);
    let informative = |atom: f64| space.low < atom && atom < space.high && charges(atom);
    let covers = match prior {
        Prior::Discrete { support, weights } => {
            support.iter().zip(weights).any(|(t, w)| informative(*t) && *w > LEAST_WEIGHT)
        }
        _ => cost.range.width() > 0.0,
    };
    cost.shape == Shape::Smooth && !matches!(cost.loss, Loss::Typed(_)) && covers && !problem.model.has_moving_support()
}
