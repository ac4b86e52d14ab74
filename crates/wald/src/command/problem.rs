//! The problem, the prior and the rules that options state, and the words for bounds on their risks.

use crate::rule::{Estimator, Form, Problem};
use crate::spec::{PriorSpec, RuleSpec, SavedRule, Syntax};
use crate::words::{digits, exact, short};
use crate::{Bracket, Command, Cost, Interval, Loss, Model, Options, Prior, Result, SharedFamily, Worst};

impl Options {
    /// Refuses the calls of `risk` and `minimax` that have functions of their own.
    pub(super) fn check_one_estimate(&self, command: Command) -> Result<()> {
        let name = command.name();
        require!(
            !self.has_actions() && self.dim.is_none(),
            "`wald::{name}` is for one estimate; use `wald::action_{name}` for actions, `wald::ball_{name}` under \
             --dim, or `Request::answer` for any of them"
        );
        self.check(command)
    }

    /// The loss, target and range. Those left out come from a saved rule, and those that conflict with it are refused.
    pub(super) fn cost(&self, family: &SharedFamily, saved: Option<&SavedRule>) -> Result<std::sync::Arc<Cost>> {
        let loss = self.loss.as_deref().map(|loss| self.scope.loss(loss)).transpose()?;
        let target = self.target.as_deref().map(|target| self.scope.target(target)).transpose()?;
        let Some(SavedRule { name, estimator }) = saved else {
            return Ok(
                Cost::new(loss.unwrap_or(Loss::Squared), target, family, self.range.unwrap_or(Interval::LINE))?.into()
            );
        };
        let Problem { model, cost, .. } = &estimator.problem;
        require!(
            model.family().name() == family.name(),
            "{name} is a rule for {model}, not for `{}`; make a rule for this model",
            family.name()
        );
        let range = self.range.map(|range| range.intersect(family.parameters()).to_string());
        let pairs = [
            ("loss", loss.map(|loss| loss.to_string()), cost.loss.to_string()),
            ("target", target.map(|target| target.to_string()), cost.target().to_string()),
            ("range", range, cost.range.to_string()),
            ("n", self.n.map(exact), exact(model.n)),
        ];
        for (option, given, kept) in pairs {
            let differs = |given: &String| given.replace(' ', "") != kept.replace(' ', "");
            if let Some(given) = given.filter(differs) {
                refuse!(
                    "--{option} {given} conflicts with {name}, whose {option} is {kept}; leave --{option} out, or make a new rule"
                );
            }
        }
        Ok(cost.clone())
    }

    /// The problem that a model's text, these options and any saved rule state, and the rules for it.
    pub(super) fn problem(&self, model: &str) -> Result<(Problem, Vec<RuleSpec>)> {
        let model: Model = self.scope.model(model)?;
        let rules: Vec<RuleSpec> =
            self.rules.iter().map(|rule| self.scope.rule(rule, &**model.family())).collect::<Result<_>>()?;
        let saved: Vec<&SavedRule> = rules
            .iter()
            .filter_map(|rule| if let RuleSpec::Saved(saved) = rule { Some(&**saved) } else { None })
            .collect();
        let cost = self.cost(model.family(), saved.first().copied())?;
        let model =
            model.repeated(self.n.or(saved.first().map(|saved| saved.estimator.problem.model.n)).unwrap_or(1.0))?;
        let problem = Problem::new(model, cost)?.watched(&self.monitor);
        for SavedRule { name, estimator } in saved {
            let own = &estimator.problem;
            require!(
                own.to_string() == problem.to_string(),
                "{name} is a rule for {own}; that conflicts with {problem}"
            );
        }
        Ok((problem, rules))
    }

    /// `--prior`, as one prior for this problem.
    pub(super) fn given_prior(&self, problem: &Problem) -> Result<Option<Prior>> {
        let read = |text: &str| given(&self.scope.prior_spec(&Syntax::parse(text)?)?, problem).cloned();
        self.prior.as_deref().map(read).transpose()
    }

    /// The relative gap that a minimax rule must reach.
    pub(super) fn tolerance(&self, problem: &Problem) -> f64 {
        self.tol.unwrap_or_else(|| crate::minimax::default_tolerance(problem))
    }

    /// The estimator that a rule names for one problem, and whether it was solved to its tolerance.
    pub(super) fn estimator(&self, rule: &RuleSpec, problem: &Problem) -> Result<(Estimator, bool)> {
        let form = match rule {
            RuleSpec::Raw => Form::Raw,
            RuleSpec::Mle => Form::Mle,
            RuleSpec::Typed(function) => Form::Typed(function.clone()),
            RuleSpec::Bayes(prior) => Form::bayes(given(prior, problem)?, problem)?,
            RuleSpec::Saved(saved) => saved.estimator.form.clone(),
            RuleSpec::Minimax => {
                let saddle = crate::minimax::solve(problem, self.tolerance(problem), None)?;
                return Ok((saddle.useful_rule()?, saddle.bracket().gap() <= self.tolerance(problem)));
            }
            RuleSpec::Capped(prior, ratio) => {
                let belief = crate::Belief::new(given(prior, problem)?, problem.model.family(), problem.range())?;
                let capped = crate::minimax::Cap::new(given(prior, problem)?, &belief, *ratio)?.solve(problem, None)?;
                return Ok((capped.rule, capped.converged));
            }
        };
        Ok((Estimator::new(problem, form), true))
    }
}

/// The one prior that a spec names, for this problem.
pub(super) fn given<'a>(prior: &'a PriorSpec, problem: &Problem) -> Result<&'a Prior> {
    match prior {
        PriorSpec::Given(prior) => Ok(prior),
        PriorSpec::Saved(prior, saved) => {
            saved.check_model(problem.model.family().name())?;
            require!(
                saved.json["prior"]["covariates"].is_null(),
                "{} gives each row a prior of its own, from its covariates; use it with `estimate`, or learn one without them",
                saved.name
            );
            Ok(prior)
        }
        PriorSpec::Learn(_) => refuse!("a prior can be learnt only by `estimate`; --save it there, and use @file here"),
    }
}

/// A result as part of a sentence.
pub(crate) trait Describe {
    fn describe(&self) -> String;
}

impl Describe for Worst {
    /// The worst case and where it falls.
    fn describe(&self) -> String {
        let place = if self.theta.is_infinite() { self.theta.to_string() } else { short(self.theta) };
        let how = if self.by_search { " (found by search)" } else { "" };
        match (self.risk.is_finite(), self.attained) {
            _ if self.constant => format!("{} at every theta{how}", short(self.risk)),
            (true, true) => format!("{} at theta = {place}{how}", short(self.risk)),
            (true, false) => format!("{}, approached as theta -> {place}{how}", short(self.risk)),
            (false, true) => format!("inf at theta = {place}"),
            (false, false) => format!("inf: the risk is unbounded as theta -> {place}"),
        }
    }
}

impl Describe for Bracket {
    /// Both ends, rounded outward to the digits that tell them apart.
    fn describe(&self) -> String {
        let count = (2.5 - self.gap().log10()).clamp(4.0, 12.0);
        let outward = |value: f64, side: f64| {
            let nearest: f64 = digits(value, count as usize).parse().unwrap_or(value);
            let unit = 10f64.powf(value.abs().log10().floor() + 1.0 - count.floor());
            if (nearest - value) * side < 0.0 { digits(nearest + side * unit, count as usize) } else { exact(nearest) }
        };
        format!("between {} and {}", outward(self.lower, -1.0), outward(self.upper, 1.0))
    }
}
