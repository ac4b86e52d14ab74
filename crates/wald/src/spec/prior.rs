//! Priors.

use super::{Kind, Saved, Scope, Syntax};
use crate::expression::Binary;
use crate::learn::Method;
use crate::words::{exact, suggestion};
use crate::{Interval, Law, Prior, Result};

const NAMES: [&str; 17] = [
    "lognormal",
    "pareto",
    "student",
    "normal",
    "beta",
    "gamma",
    "invgamma",
    "conjugate",
    "point",
    "uniform",
    "density",
    "logdensity",
    "flat",
    "jeffreys",
    "learn",
    "dirichlet",
    "normalinvgamma",
];

/// How far from 1 a mixture's weights may sum, which allows for weights that were typed to three decimals.
const WEIGHT_ROUNDING: f64 = 2e-3;

/// What `--prior` may say.
#[derive(Clone)]
pub(crate) enum PriorSpec {
    Given(Prior),
    /// A saved prior, with what was saved beside it.
    Saved(Prior, Saved),
    Learn(Method),
}

impl Scope {
    /// A prior in any form but `learn`.
    pub fn prior(&self, text: &str) -> Result<Prior> {
        self.given_prior(&Syntax::parse(text)?)
    }

    /// A member of a sequence of priors that is written in `m`.
    pub(crate) fn prior_at(&self, text: &str, m: f64) -> Result<Prior> {
        let in_name = |c: char| c.is_alphanumeric() || c == '_';
        let alone = |at: &usize| !text[..*at].ends_with(in_name) && !text[at + 1..].starts_with(in_name);
        let places: Vec<usize> = text.match_indices('m').map(|found| found.0).filter(alone).collect();
        require!(!places.is_empty(), "the --sequence `{text}` has no m in it; write one such as normal(0, m)");
        let mut member = text.to_string();
        places.iter().rev().for_each(|&at| member.replace_range(at..=at, &exact(m)));
        self.prior(&member)
    }

    pub(crate) fn prior_spec(&self, syntax: &Syntax) -> Result<PriorSpec> {
        if let Kind::Saved(name) = syntax.kind {
            let saved = self.open_saved(name)?;
            return Ok(PriorSpec::Saved(saved.prior(self)?, saved));
        }
        if syntax.head() != Some("learn") {
            return self.given_prior(syntax).map(PriorSpec::Given);
        }
        Ok(PriorSpec::Learn(match syntax.optional_arguments(["method"])? {
            [None] => Method::Default,
            [Some(method)] if method.text() == "conjugate" => Method::Conjugate,
            [Some(method)] if method.text() == "npmle" => Method::Npmle,
            [Some(method)] => {
                let advice = suggestion(method.text(), &["conjugate", "npmle"]);
                return Err(method.error(format!("unknown way to learn a prior, `{}`. {advice}", method.text())));
            }
        }))
    }

    pub(crate) fn given_prior(&self, syntax: &Syntax) -> Result<Prior> {
        let law = |names, of: fn([f64; 2]) -> Law| self.constants(syntax, names).map(of).map(Prior::Law);
        let prior = match (&syntax.kind, syntax.head()) {
            (Kind::Saved(name), _) => self.open_saved(name)?.prior(self)?,
            (Kind::Binary(Binary::Add | Binary::Multiply, _), _) => self.mixture(syntax)?,
            (_, Some("normal")) if syntax.names("var") => {
                let [mean, variance] = self.constants(syntax, ["mean", "var"])?;
                require!(variance >= 0.0, "the prior's `var` is {}, but it must not be negative", exact(variance));
                Law::Normal { mean, sd: variance.sqrt() }.into()
            }
            (_, Some("gamma")) if syntax.names("scale") => {
                let [shape, scale] = self.constants(syntax, ["shape", "scale"])?;
                require!(scale > 0.0, "the prior's `scale` is {}, but it must be positive", exact(scale));
                Law::Gamma { shape, rate: 1.0 / scale }.into()
            }
            (_, Some("lognormal")) => law(["mu", "sigma"], |[mu, sigma]| Law::LogNormal { mu, sigma })?,
            (_, Some("pareto")) => law(["shape", "scale"], |[shape, scale]| Law::Pareto { shape, scale })?,
            (_, Some("normal")) => law(["mean", "sd"], |[mean, sd]| Law::Normal { mean, sd })?,
            (_, Some("beta")) => law(["alpha", "beta"], |[alpha, beta]| Law::Beta { alpha, beta })?,
            (_, Some("gamma")) => law(["shape", "rate"], |[shape, rate]| Law::Gamma { shape, rate })?,
            (_, Some("invgamma")) => law(["shape", "scale"], |[shape, scale]| Law::InvGamma { shape, scale })?,
            (_, Some("student")) => {
                let [centre, scale, df] = self.constants(syntax, ["centre", "scale", "df"])?;
                Law::Student { centre, scale, df }.into()
            }
            (_, Some("point")) => self.constants(syntax, ["v"]).map(|[value]| Law::Point(value).into())?,
            (_, Some("conjugate")) => {
                self.constants(syntax, ["mean", "k"]).map(|[mean, strength]| Prior::Conjugate { mean, strength })?
            }
            (_, Some("uniform")) => {
                self.constants(syntax, ["a", "b"]).map(|[a, b]| Prior::Uniform(Interval::new(a, b)))?
            }
            (_, Some("density")) => Prior::Density(self.in_theta(syntax.arguments(["expression"])?[0])?),
            (_, Some("logdensity")) => Prior::LogDensity(self.in_theta(syntax.arguments(["expression"])?[0])?),
            (_, Some("flat")) => syntax.arguments([]).map(|_| Prior::Flat)?,
            (_, Some("jeffreys")) => syntax.arguments([]).map(|_| Prior::Jeffreys)?,
            (_, Some("learn")) => {
                return Err(syntax.error("a prior can be learnt only by `estimate`, from a table; give one here"));
            }
            (_, Some("dirichlet")) => {
                return Err(syntax.error("the prior `dirichlet` fits only the `multinomial` model"));
            }
            (_, Some("normalinvgamma")) => {
                return Err(syntax.error("the prior `normalinvgamma` fits only `normal` with no sd, under --pool"));
            }
            (_, Some(name)) => {
                return Err(syntax.error(format!("unknown prior `{name}`. {}", suggestion(name, &NAMES))));
            }
            _ => return Err(syntax.error("expected a prior, such as beta(2, 3) or 0.8*beta(6, 24) + 0.2*beta(1, 1)")),
        };
        checked(prior).map_err(|error| syntax.error(error))
    }

    fn mixture(&self, syntax: &Syntax) -> Result<Prior> {
        let term = |term: &Syntax| match &term.kind {
            Kind::Binary(Binary::Multiply, sides) => match self.constant(&sides[0]) {
                Ok(weight) => Ok((weight, self.given_prior(&sides[1])?)),
                Err(_) => Ok((self.constant(&sides[1])?, self.given_prior(&sides[0])?)),
            },
            _ => Err(term.error("each part of a mixture needs a weight, as in 0.8*beta(6, 24) + 0.2*beta(1, 1)")),
        };
        Ok(Prior::Mixture(syntax.terms().into_iter().map(term).collect::<Result<_>>()?))
    }
}

/// The prior, if its numbers make sense. Shapes and rates of 0 are the improper limits of their families.
pub(super) fn checked(prior: Prior) -> Result<Prior> {
    let weights: Vec<f64> = match &prior {
        Prior::Law(Law::Normal { mean, sd: 0.0 }) => return Ok(Law::Point(*mean).into()),
        Prior::Law(Law::LogNormal { mu, .. }) if !crate::numeric::MAGNITUDES.contains(&mu.exp()) => {
            refuse!("`mu` is {}, but it is the mean of log(theta), and must be from -230 to 230", exact(*mu))
        }
        Prior::Law(Law::LogNormal { mu, sigma: 0.0 }) => return Ok(Law::Point(mu.exp()).into()),
        Prior::Law(law @ Law::Student { .. }) if !law.is_proper() => {
            refuse!("`student` needs a positive `scale` and `df`")
        }
        Prior::Law(law) => {
            let signed = ["mean", "centre", "value", "mu"];
            let bad = law.parts().1.into_iter().find(|(name, value)| {
                if signed.contains(name) {
                    !value.is_finite()
                } else {
                    *value < 0.0 || value.is_infinite() && *name != "sd"
                }
            });
            let Some((name, value)) = bad else { return Ok(prior) };
            refuse!("the prior's `{name}` is {}, but it must be positive and finite", exact(value));
        }
        Prior::Conjugate { strength, .. } if *strength < 0.0 => refuse!("`k` must not be negative"),
        Prior::Uniform(range) if range.width() <= 0.0 || !range.is_bounded() => {
            refuse!("uniform(a, b) needs a below b, and both finite")
        }
        Prior::Discrete { support, weights } => {
            require!(support.len() == weights.len(), "`support` and `weights` differ in length");
            require!(support.iter().all(|atom| atom.is_finite()), "the `support` must be finite");
            weights.clone()
        }
        Prior::Mixture(parts) => parts.iter().map(|part| part.0).collect(),
        _ => return Ok(prior),
    };
    let total: f64 = weights.iter().sum();
    require!(weights.iter().all(|weight| *weight >= 0.0), "a mixture's weights must not be negative");
    require!(
        (total - 1.0).abs() < WEIGHT_ROUNDING,
        "a mixture's weights must sum to 1, not {}",
        crate::words::short(total)
    );
    Ok(prior)
}
