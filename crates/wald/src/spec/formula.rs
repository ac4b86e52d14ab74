//! Models, and formulas `OBSERVED ~ MODEL`.

use super::{Kind, Scope, Syntax};
use crate::Result;
use crate::expression::Expr;
use crate::model::{Argument, Model, SharedFamily, built_in};
use crate::words::suggestion;

/// Arithmetic on a table's columns. Its variables index a shared list of column names.
#[derive(Clone)]
pub(crate) struct ColumnExpr {
    pub text: String,
    pub expr: Expr,
}

#[derive(Clone)]
pub(crate) enum ModelSpec {
    /// A family and its first argument. The family has been given the others, unless [`Formula::varies`].
    One {
        family: SharedFamily,
        argument: ColumnExpr,
    },
    Multinomial,
    /// Normal, with the variance unknown too.
    MeanAndVariance,
    /// Several normal means, with a standard error for each.
    Normals(Vec<ColumnExpr>),
}

#[derive(Clone)]
pub(crate) struct Formula {
    /// One expression, or one for each category.
    pub observed: Vec<ColumnExpr>,
    pub likelihood: ModelSpec,
    /// The model's arguments after the first, such as `student`'s df.
    pub further: Vec<ColumnExpr>,
}

impl Formula {
    /// Whether an argument after the first differs among rows, so that each row has a family of its own.
    pub fn varies(&self) -> bool {
        self.further.iter().any(|argument| argument.expr.number().is_none())
    }

    /// The name of each observed value, which is a `kind` such as "metric": its column, or else its place.
    pub fn names(&self, kind: &str) -> Result<Vec<String>> {
        let mut names: Vec<String> = Vec::new();
        for ColumnExpr { text, expr } in &self.observed {
            let name = expr.number().map_or_else(|| text.replace('`', ""), |_| (names.len() + 1).to_string());
            require!(!names.contains(&name), "the {kind} `{name}` is listed twice; list each once");
            names.push(name);
        }
        Ok(names)
    }
}

/// A column's place in a list, to which it is added if it is new.
pub(crate) fn place_among(columns: &mut Vec<String>, name: &str) -> usize {
    columns.iter().position(|known| known == name).unwrap_or_else(|| {
        columns.push(name.into());
        columns.len() - 1
    })
}

fn constant(value: f64) -> ColumnExpr {
    ColumnExpr { text: value.to_string(), expr: value.into() }
}

impl Scope {
    /// Arithmetic on columns, whose names are added to `columns`.
    pub(crate) fn column_expr(&self, syntax: &Syntax, columns: &mut Vec<String>) -> Result<ColumnExpr> {
        let expr = self.bind(syntax, &mut |place, name| match name {
            "1 - theta" => Err(place.error("not a column")),
            "inf" | "Inf" if place.text() == name => Ok(f64::INFINITY.into()),
            _ => Ok(Expr::variable(place_among(columns, name))),
        })?;
        Ok(ColumnExpr { text: syntax.text().into(), expr })
    }

    /// The model, and its arguments after the first.
    fn likelihood(&self, syntax: &Syntax, columns: &mut Vec<String>) -> Result<(ModelSpec, Vec<ColumnExpr>)> {
        let Some(name) = syntax.head() else { return Err(syntax.error("expected a model, such as binomial(20)")) };
        let own = self.families.iter().map(|family| (family.name(), family.clone(), None));
        let known: Vec<_> = own.chain(built_in()).collect();
        if name.eq_ignore_ascii_case("multinomial") {
            return syntax.arguments([]).map(|_| (ModelSpec::Multinomial, Vec::new()));
        }
        let Some((_, family, fixed)) = known.iter().find(|known| known.0.eq_ignore_ascii_case(name)) else {
            let names: Vec<&str> = known.iter().map(|known| known.0).chain(["multinomial"]).collect();
            return Err(syntax.error(format!("unknown model `{name}`. {}", suggestion(name, &names))));
        };
        let declared = if fixed.is_none() { family.arguments().to_vec() } else { Vec::new() };
        if name.eq_ignore_ascii_case("normal") && !declared.is_empty() && syntax.arguments([]).is_ok() {
            return Ok((ModelSpec::MeanAndVariance, Vec::new()));
        }
        let mut further = self.model_arguments(syntax, &declared, columns)?;
        let argument = if further.is_empty() { constant(fixed.unwrap_or(1.0)) } else { further.remove(0) };
        let family = match further.iter().map(|argument| argument.expr.number()).collect::<Option<Vec<f64>>>() {
            Some(values) if !values.is_empty() => family.given(&values).map_err(|error| syntax.error(error))?,
            _ => family.clone(),
        };
        Ok((ModelSpec::One { family, argument }, further))
    }

    /// Each declared argument's expression, or its default.
    fn model_arguments(
        &self,
        call: &Syntax,
        declared: &[Argument],
        columns: &mut Vec<String>,
    ) -> Result<Vec<ColumnExpr>> {
        let names: Vec<&str> = declared.iter().map(|argument| argument.name).collect();
        let value = |(given, declared): (Option<&Syntax>, &Argument)| match given {
            Some(given) => self.column_expr(given, columns),
            None => declared.default.map(constant).ok_or_else(|| call.missing(declared.name, &names)),
        };
        call.arguments_among(&names)?.into_iter().zip(declared).map(value).collect()
    }

    /// A one-parameter model with numbers for its arguments, such as `binomial(20)`.
    pub fn model(&self, text: &str) -> Result<Model> {
        let (syntax, mut columns) = (Syntax::parse(text)?, Vec::new());
        match self.likelihood(&syntax, &mut columns)? {
            (ModelSpec::One { family, argument }, _) => match argument.expr.number().filter(|_| columns.is_empty()) {
                Some(argument) => Model::new(family, argument),
                None => {
                    let name = columns.first().unwrap_or(&argument.text);
                    Err(syntax.error(format!("`{name}` must be a number here, since there is no table")))
                }
            },
            (ModelSpec::MeanAndVariance, _) => Err(syntax.error("`sd` is missing; write normal(sd), as in normal(1)")),
            _ => Err(syntax.error("this needs a model with one parameter; use binomial for one category")),
        }
    }

    /// The standard errors in `normal(se_a, se_b)`, one for each of `count` observed values.
    fn standard_errors(&self, call: &Syntax, count: usize, columns: &mut Vec<String>) -> Result<Vec<ColumnExpr>> {
        match &call.kind {
            Kind::Call(_, errors) if errors.len() == count && errors.iter().all(|error| error.0.is_none()) => {
                errors.iter().map(|error| self.column_expr(&error.1, columns)).collect()
            }
            _ => Err(call.error(format!(
                "{count} observed values need {count} standard errors in their order, as in (a, b) ~ normal(se_a, se_b)"
            ))),
        }
    }

    pub(crate) fn formula(&self, text: &str, columns: &mut Vec<String>) -> Result<Formula> {
        let syntax = Syntax::parse(text)?;
        let Kind::Formula(sides) = &syntax.kind else {
            return Err(syntax.error("a formula is OBSERVED ~ MODEL, as in 'hits ~ binomial(at_bats)'"));
        };
        let items = if let Kind::Tuple(items) = &sides[0].kind { &items[..] } else { &sides[..1] };
        let observed = items.iter().map(|item| self.column_expr(item, columns)).collect::<Result<_>>()?;
        if items.len() > 1 && sides[1].head().is_some_and(|name| name.eq_ignore_ascii_case("normal")) {
            let likelihood = ModelSpec::Normals(self.standard_errors(&sides[1], items.len(), columns)?);
            return Ok(Formula { observed, likelihood, further: Vec::new() });
        }
        let (likelihood, further) = self.likelihood(&sides[1], columns)?;
        match (matches!(likelihood, ModelSpec::Multinomial), items.len()) {
            (true, 1) => {
                Err(sides[0].error("`multinomial` needs a count for each category, as in (a, b, c) ~ multinomial"))
            }
            (false, 2..) => Err(sides[0].error("only `multinomial` and `normal` observe several values")),
            _ => Ok(Formula { observed, likelihood, further }),
        }
    }
}
