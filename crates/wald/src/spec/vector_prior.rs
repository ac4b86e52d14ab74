//! Priors for the models whose θ is a vector, from text and from saved files.

use super::{Kind, PriorSpec, Scope, Syntax};
use crate::json::{from_number, to_numbers};
use crate::learn::Method;
use crate::model::{Dirichlet, NormalInvGamma};
use crate::numeric::MAGNITUDES;
use crate::words::exact;
use crate::{Prior, Result};
use serde_json::Value;

/// What `--prior` may say for a multinomial model.
#[derive(Clone)]
pub(crate) enum DirichletSpec {
    Given(Dirichlet),
    Learn(Method),
}

impl Scope {
    /// The prior for these categories.
    pub(crate) fn dirichlet(&self, text: &str, categories: &[String]) -> Result<DirichletSpec> {
        let syntax = Syntax::parse(text)?;
        let alpha = match (&syntax.kind, syntax.head()) {
            (Kind::Saved(name), _) => {
                let saved = self.open_saved(name)?;
                saved_alpha(&saved.json["prior"], categories).map_err(|error| saved.damaged(error))?
            }
            (Kind::Call("dirichlet", arguments), _) if arguments.iter().all(|(name, _)| name.is_none()) => {
                arguments.iter().map(|(_, argument)| self.constant(argument)).collect::<Result<_>>()?
            }
            (_, Some("dirichlet")) => return Err(syntax.error("give a number for each category, in order and unnamed")),
            _ => match self.prior_spec(&syntax)? {
                PriorSpec::Given(Prior::Jeffreys) => vec![0.5],
                PriorSpec::Given(Prior::Flat) => vec![1.0],
                PriorSpec::Learn(method) if method != Method::Npmle => return Ok(DirichletSpec::Learn(method)),
                _ => {
                    let choices = "dirichlet(...), jeffreys, flat, learn or learn(conjugate)";
                    return Err(syntax.error(format!("this prior does not fit `multinomial`; use {choices}")));
                }
            },
        };
        let alpha = if let [each] = alpha[..] { vec![each; categories.len()] } else { alpha };
        let (given, needed) = (alpha.len(), categories.len());
        require!(
            given == needed,
            "the prior `dirichlet` has {given} numbers for {needed} categories; give one for each"
        );
        alpha.iter().try_for_each(|&alpha| check_size("alpha", alpha))?;
        Ok(DirichletSpec::Given(Dirichlet::from_alpha(alpha)))
    }

    /// The prior for a normal mean and variance.
    pub(crate) fn normal_inv_gamma(&self, text: &str) -> Result<NormalInvGamma> {
        const NAMES: [&str; 4] = ["mean", "k", "shape", "scale"];
        let syntax = Syntax::parse(text)?;
        let [mean, k, shape, scale] = match (&syntax.kind, syntax.head()) {
            (Kind::Saved(name), _) => {
                let saved = self.open_saved(name)?;
                let prior = &saved.json["prior"];
                require!(prior["family"] == "normalinvgamma", "{name} holds no `normalinvgamma` prior; --save one");
                let read = |field: &str| from_number(&prior[field], field).map_err(|error| saved.damaged(error));
                [read("mean")?, read("k")?, read("shape")?, read("scale")?]
            }
            (_, Some("normalinvgamma")) => self.constants(&syntax, NAMES)?,
            (_, Some("jeffreys")) => return syntax.arguments([]).map(|_| NormalInvGamma::JEFFREYS),
            (_, Some("flat")) => return syntax.arguments([]).map(|_| NormalInvGamma::FLAT),
            _ => {
                return Err(syntax.error(
                    "this prior does not fit `normal` with no sd; use normalinvgamma(mean, k, shape, scale), jeffreys \
                     or flat, or give the sd as in normal(2)",
                ));
            }
        };
        // Without a scale the prior is a power of the variance, and any power will do.
        let shape_size = if scale == 0.0 { shape.abs() } else { shape };
        NAMES.iter().zip([mean.abs(), k, shape_size, scale]).try_for_each(|(name, value)| check_size(name, value))?;
        Ok(NormalInvGamma { mean, k, shape, scale })
    }
}

fn check_size(name: &str, value: f64) -> Result<()> {
    let sound = value == 0.0 || MAGNITUDES.contains(&value);
    require!(sound, "the prior's `{name}` is {}, but it must be positive, from 1e-100 to 1e100", exact(value));
    Ok(())
}

/// A saved α. If the formula has the saved categories in another order, α follows it.
fn saved_alpha(prior: &Value, categories: &[String]) -> Result<Vec<f64>> {
    require!(prior["family"] == "dirichlet", "it holds no `dirichlet` prior, which `multinomial` needs");
    let alpha = to_numbers(&prior["alpha"], "alpha")?;
    let saved = prior["categories"].as_array().filter(|saved| saved.len() == categories.len());
    let by_name = |category: &String| alpha.get(saved?.iter().position(|name| name == category)?).copied();
    Ok(categories.iter().map(by_name).collect::<Option<_>>().unwrap_or_else(|| alpha.clone()))
}
