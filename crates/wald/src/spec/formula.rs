//! Models, and formulas `OBSERVED ~ MODEL`.

use super::{Kind, Scope, Syntax};
use crate::Result;
use crate::expression::Expr;
use crate::model::{Binomial, Gamma, Model, NegBinomial, Normal, Poisson, SharedFamily, Variance};
use crate::words::suggestion;
use std::sync::Arc;

/// Each name's family, and the argument that the name fixes.
fn built_in() -> Vec<(&'static str, SharedFamily, Option<f64>)> {
    vec![
        ("normal", Arc::new(Normal), None),
        ("binomial", Arc::new(Binomial), None),
        ("bernoulli", Arc::new(Binomial), Some(1.0)),
        ("poisson", Arc::new(Poisson), None),
        ("gamma", Arc::new(Gamma), None),
        ("exponential", Arc::new(Gamma), Some(1.0)),
        ("negbinomial", Arc::new(NegBinomial), None),
        ("geometric", Arc::new(NegBinomial), Some(1.0)),
        ("variance", Arc::new(Variance), None),
    ]
}

/// Arithmetic on a table's columns. Its variables index a shared list of column names.
#[derive(Clone)]
pub(crate) struct ColumnExpr {
    pub text: String,
    pub expr: Expr,
}

#[derive(Clone)]
pub(crate) enum Likelihood {
    One {
        family: SharedFamily,
        argument: ColumnExpr,
    },
    Multinomial,
    /// Normal, with the variance unknown too.
    MeanAndVariance,
}

#[derive(Clone)]
pub(crate) struct Formula {
    /// One expression, or one for each category.
    pub observed: Vec<ColumnExpr>,
    pub likelihood: Likelihood,
}

impl Scope {
    /// Arithmetic on columns, whose names are added to `columns`.
    pub(crate) fn column_expr(&self, syntax: &Syntax, columns: &mut Vec<String>) -> Result<ColumnExpr> {
        let expr = self.bind(syntax, &mut |place, name| match name {
            "1 - theta" => Err(place.error("not a column")),
            "inf" | "Inf" if place.text() == name => Ok(f64::INFINITY.into()),
            _ => Ok(Expr::variable(columns.iter().position(|known| known == name).unwrap_or_else(|| {
                columns.push(name.into());
                columns.len() - 1
            }))),
        })?;
        Ok(ColumnExpr { text: syntax.text().into(), expr })
    }

    fn likelihood(&self, syntax: &Syntax, columns: &mut Vec<String>) -> Result<Likelihood> {
        let Some(name) = syntax.head() else { return Err(syntax.error("expected a model, such as binomial(20)")) };
        let own = self.families.iter().map(|family| (family.name(), family.clone(), None));
        let known: Vec<_> = own.chain(built_in()).collect();
        if name.eq_ignore_ascii_case("multinomial") {
            return syntax.arguments([]).map(|_| Likelihood::Multinomial);
        }
        let Some((_, family, fixed)) = known.iter().find(|known| known.0.eq_ignore_ascii_case(name)) else {
            let names: Vec<&str> = known.iter().map(|known| known.0).chain(["multinomial"]).collect();
            return Err(syntax.error(format!("unknown model `{name}`. {}", suggestion(name, &names))));
        };
        let constant = |value: f64| ColumnExpr { text: value.to_string(), expr: value.into() };
        let argument = match family.argument().filter(|_| fixed.is_none()) {
            None => syntax.arguments([]).map(|_| constant(fixed.unwrap_or(1.0)))?,
            Some((argument, default)) => match (syntax.optional_arguments([argument])?, default) {
                ([None], Some(default)) => constant(default),
                ([None], None) if name.eq_ignore_ascii_case("normal") => return Ok(Likelihood::MeanAndVariance),
                _ => self.column_expr(syntax.arguments([argument])?[0], columns)?,
            },
        };
        Ok(Likelihood::One { family: family.clone(), argument })
    }

    /// A one-parameter model with a number for its argument, such as `binomial(20)`.
    pub fn model(&self, text: &str) -> Result<Model> {
        let (syntax, mut columns) = (Syntax::parse(text)?, Vec::new());
        match self.likelihood(&syntax, &mut columns)? {
            Likelihood::One { family, argument } => match argument.expr.number() {
                Some(argument) => Model::new(family, argument),
                None => {
                    Err(syntax.error(format!("`{}` must be a number here, since there is no table", argument.text)))
                }
            },
            Likelihood::MeanAndVariance => Err(syntax.error("`sd` is missing; write normal(sd), as in normal(1)")),
            Likelihood::Multinomial => {
                Err(syntax.error("this needs a model with one parameter; use binomial for one category"))
            }
        }
    }

    pub(crate) fn formula(&self, text: &str, columns: &mut Vec<String>) -> Result<Formula> {
        let syntax = Syntax::parse(text)?;
        let Kind::Formula(sides) = &syntax.kind else {
            return Err(syntax.error("a formula is OBSERVED ~ MODEL, as in 'hits ~ binomial(at_bats)'"));
        };
        let items = if let Kind::Tuple(items) = &sides[0].kind { &items[..] } else { &sides[..1] };
        let observed = items.iter().map(|item| self.column_expr(item, columns)).collect::<Result<_>>()?;
        let likelihood = self.likelihood(&sides[1], columns)?;
        match (matches!(likelihood, Likelihood::Multinomial), items.len()) {
            (true, 1) => {
                Err(sides[0].error("`multinomial` needs a count for each category, as in (a, b, c) ~ multinomial"))
            }
            (false, 2..) => Err(sides[0].error("only `multinomial` observes several values")),
            _ => Ok(Formula { observed, likelihood }),
        }
    }
}
