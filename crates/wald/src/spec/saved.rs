//! Saved priors and rules, read back from JSON.

use super::prior::checked;
use super::{Kind, Scope, Syntax};
use crate::json::{NEWEST_FORMAT, from_number, range_from_json, to_numbers};
use crate::rule::{Blend, Estimator, Form, Polyline, Problem};
use crate::{Cost, Error, Interval, Law, Model, Prior, Result};
use serde_json::Value;
use std::sync::Arc;

/// A saved file whose version has been checked.
#[derive(Clone)]
pub(crate) struct Saved {
    pub name: String,
    pub json: Arc<Value>,
}

/// A rule with the problem that it was made for.
#[derive(Clone)]
pub(crate) struct SavedRule {
    pub name: String,
    pub estimator: Estimator,
}

/// A field that must be text.
pub(crate) fn text<'a>(object: &'a Value, name: &str) -> Result<&'a str> {
    object[name].as_str().ok_or_else(|| Error::new(format!("`{name}` is missing, or is not text")))
}

impl Scope {
    /// The saved file that some text names, if it is `@name`.
    pub(crate) fn saved(&self, text: &str) -> Result<Option<Saved>> {
        if let Kind::Saved(name) = Syntax::parse(text)?.kind { self.open_saved(name).map(Some) } else { Ok(None) }
    }

    pub(crate) fn open_saved(&self, name: &str) -> Result<Saved> {
        let json: Value =
            serde_json::from_str(self.text_of(name)?.trim_start_matches('\u{feff}')).map_err(|error| {
                Error::new(format!("{name} is not a saved prior or rule ({error}); write one with --save"))
            })?;
        match json["format"].as_u64() {
            Some(1..=NEWEST_FORMAT) => Ok(Saved { name: name.into(), json: Arc::new(json) }),
            Some(format) if format > NEWEST_FORMAT => {
                refuse!("{name} has format version {format}, which is newer than this wald reads; upgrade wald")
            }
            _ => {
                refuse!("{name} is not a saved prior or rule, since it has no `format` version; write one with --save")
            }
        }
    }

    /// The rule that `@name` stands for.
    pub fn saved_estimator(&self, name: &str) -> Result<Estimator> {
        Ok(self.open_saved(name)?.rule(self)?.estimator)
    }

    /// The prior that [`Prior::to_json`] wrote.
    pub(crate) fn prior_from_json(&self, object: &Value) -> Result<Prior> {
        let number = |name: &str| from_number(&object[name], name);
        let prior = match text(object, "family")? {
            "normal" => Law::Normal { mean: number("mean")?, sd: number("sd")? }.into(),
            "beta" => Law::Beta { alpha: number("alpha")?, beta: number("beta")? }.into(),
            "gamma" => Law::Gamma { shape: number("shape")?, rate: number("rate")? }.into(),
            "invgamma" => Law::InvGamma { shape: number("shape")?, scale: number("scale")? }.into(),
            "student" => Law::Student { centre: number("centre")?, scale: number("scale")?, df: number("df")? }.into(),
            "lognormal" => Law::LogNormal { mu: number("mu")?, sigma: number("sigma")? }.into(),
            "pareto" => Law::Pareto { shape: number("shape")?, scale: number("scale")? }.into(),
            "conjugate" => Prior::Conjugate { mean: number("mean")?, strength: number("k")? },
            "uniform" => Prior::Uniform(Interval::new(number("a")?, number("b")?)),
            "density" => Prior::Density(self.target(text(object, "expression")?)?),
            "logdensity" => Prior::LogDensity(self.target(text(object, "expression")?)?),
            "flat" => Prior::Flat,
            "jeffreys" => Prior::Jeffreys,
            "discrete" => Prior::Discrete {
                support: to_numbers(&object["support"], "support")?,
                weights: to_numbers(&object["weights"], "weights")?,
            },
            "mixture" => {
                let weights = to_numbers(&object["weights"], "weights")?;
                let Some(components) = object["components"].as_array().filter(|list| list.len() == weights.len())
                else {
                    refuse!("`components` should be a list as long as `weights`")
                };
                let parts =
                    weights.into_iter().zip(components).map(|(weight, part)| Ok((weight, self.prior_from_json(part)?)));
                Prior::Mixture(parts.collect::<Result<_>>()?)
            }
            family => refuse!("the prior's family `{family}` does not fit this model"),
        };
        let prior = checked(prior)?;
        Ok(match object.get("range") {
            Some(range) => Prior::Truncated(Box::new(prior), range_from_json(range)?),
            None => prior,
        })
    }

    fn form_from_json(&self, rule: &Value, problem: &Problem) -> Result<Form> {
        let numbers = |name: &str| to_numbers(&rule[name], name);
        Ok(match text(rule, "form")? {
            "raw" => Form::Raw,
            "mle" => Form::Mle,
            "bayes" => Form::bayes(&self.prior_from_json(&rule["prior"])?, problem)?,
            "values" => Form::Polyline(Arc::new(Polyline::new(numbers("x")?, numbers("estimate")?)?)),
            "steps" => Form::Steps(Arc::new(crate::command::steps_from_json(rule)?)),
            "blend" => Form::Blend(Arc::new(Blend {
                inner: self.form_from_json(&rule["inner"], problem)?,
                outer: self.form_from_json(&rule["outer"], problem)?,
                share: from_number(&rule["share"], "share")?,
                within: range_from_json(&rule["within"])?,
                reach: range_from_json(&rule["reach"])?,
            })),
            "expression" => match self.rule(text(rule, "expression")?, &**problem.model.family())? {
                super::RuleSpec::Typed(function) => Form::Typed(function),
                _ => refuse!("`expression` should be arithmetic in x"),
            },
            form => refuse!("the rule's form `{form}` is unknown"),
        })
    }
}

impl Saved {
    /// Names the file in an error about its content.
    pub fn damaged(&self, error: Error) -> Error {
        Error::new(format!("{} cannot be used: {}", self.name, error.message))
    }

    /// Refuses a file whose x and theta are the lengths of vectors.
    fn check_one_mean(&self) -> Result<()> {
        let (name, dimension) = (&self.name, self.json["dim"].as_f64().unwrap_or(f64::NAN));
        require!(
            dimension.is_nan(),
            "{name} is for {dimension} means; use it in `risk` or `minimax`, with --dim {dimension}"
        );
        Ok(())
    }

    /// Refuses a prior that was saved for another family.
    pub fn check_model(&self, family: &str) -> Result<()> {
        self.check_one_mean()?;
        let own = self.json["model"].as_str().and_then(|model| model.split('(').next()).unwrap_or(family);
        require!(own == family, "{} is a prior for `{own}`, not for `{family}`; learn one for this model", self.name);
        Ok(())
    }

    /// The saved prior, or a saved minimax rule's least favourable prior.
    pub fn prior(&self, scope: &Scope) -> Result<Prior> {
        require!(self.json["prior"].is_object(), "{} holds no prior; if it is a rule, use --rule @{0}", self.name);
        scope.prior_from_json(&self.json["prior"]).map_err(|error| self.damaged(error))
    }

    pub fn rule(&self, scope: &Scope) -> Result<SavedRule> {
        require!(self.json["rule"].is_object(), "{} holds no rule; if it is a prior, use --prior @{0}", self.name);
        let problem = self.problem(scope)?;
        let form = scope.form_from_json(&self.json["rule"], &problem).map_err(|error| self.damaged(error))?;
        Ok(SavedRule { name: self.name.clone(), estimator: Estimator { form, problem } })
    }

    /// The model and the range that a saved rule is for.
    pub fn model_and_range(&self, scope: &Scope) -> Result<(Model, Interval)> {
        let model = scope.model(text(&self.json, "model")?)?.repeated(from_number(&self.json["n"], "n")?)?;
        Ok((model, range_from_json(&self.json["range"])?.checked()?))
    }

    /// The problem that a saved rule is for.
    pub fn problem(&self, scope: &Scope) -> Result<Problem> {
        self.check_one_mean()?;
        let read = || {
            let (json, (model, range)) = (&*self.json, self.model_and_range(scope)?);
            let (loss, target) = (scope.loss(text(json, "loss")?)?, scope.target(text(json, "target")?)?);
            let cost = Cost::new(loss, Some(target), model.family(), range)?;
            Problem::new(model, cost)
        };
        read().map_err(|error| self.damaged(error))
    }
}
