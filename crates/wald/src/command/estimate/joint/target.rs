//! `--target`: a linear combination of the metrics, whose coefficients may use columns.

use crate::command::estimate::call::{Call, Input};
use crate::command::estimate::observations::of_row;
use crate::expression::Expr;
use crate::joint::{JointPosteriors, Marginals};
use crate::numeric::MAGNITUDES;
use crate::spec::{ColumnExpr, Syntax};
use crate::words::{exact, suggestion};
use crate::{Distribution, Error, Law, Posteriors, Result};

/// The variable of the first metric. Those before it have meanings of their own, and the columns follow the metrics.
const FIRST: usize = 4;

pub(super) struct Target {
    /// Each metric's coefficient, and then the constant.
    terms: Vec<Expr>,
    columns: Vec<ColumnExpr>,
}

impl Target {
    /// A metric goes by its name, or by its place as `theta1`, `theta2` and so on. Any other name is a column.
    pub fn new(call: &mut Call, text: &str, names: &[String]) -> Result<Self> {
        let (syntax, mut columns) = (Syntax::parse(text)?, Vec::<String>::new());
        let by_place: Vec<String> = (1..=names.len()).map(|place| format!("theta{place}")).collect();
        let expr = call.options.scope.bind(&syntax, &mut |place, name| {
            let found = [names, &by_place].into_iter().find_map(|known| known.iter().position(|known| known == name));
            if found.is_none() && (name.ends_with("theta") || !call.has_many_units()) {
                let known = if call.has_many_units() { names } else { &by_place };
                let advice = suggestion(name, &known.iter().map(String::as_str).collect::<Vec<_>>());
                return Err(place.error(format!("a --target combines the metrics, and `{name}` is not one. {advice}")));
            }
            columns.extend(found.is_none().then(|| name.into()));
            Ok(Expr::variable(FIRST + found.unwrap_or_else(|| names.len() + columns.len() - 1)))
        })?;
        let metrics = || FIRST..FIRST + names.len();
        let mut terms: Vec<Expr> = metrics().map(|metric| expr.derivative(metric)).collect();
        if expr.may_jump() || terms.iter().any(|slope| metrics().any(|metric| slope.uses(metric))) {
            return Err(
                syntax.error("a --target for several metrics must be linear in them, as in a - b or 0.7*a + 0.3*b")
            );
        }
        require!(
            terms.iter().any(|slope| slope.number() != Some(0.0)),
            "the --target `{text}` depends on no metric; put one of `{}` in it",
            names.join("`, `")
        );
        terms.push(metrics().fold(expr.clone(), |expr, metric| expr.substitute(metric, &0.0.into())));
        terms.iter().filter_map(Expr::number).try_for_each(check_size)?;
        Ok(Self { terms, columns: columns.iter().map(|name| call.column(name)).collect::<Result<_>>()? })
    }

    /// The values of the terms for these rows.
    pub fn terms(&self, input: &Input) -> Result<Terms> {
        let Input { call, frame, .. } = *input;
        let columns: Vec<_> = self.columns.iter().map(|column| call.values(column, frame)).collect::<Result<_>>()?;
        let mut variables = vec![&[0.0][..]; FIRST + self.terms.len() - 1];
        variables.extend(columns.iter().map(|column| &column[..]));
        let values = |term: &Expr| term.number().map_or_else(|| term.evaluate(&variables), |value| vec![value]);
        let terms: Vec<Vec<f64>> = self.terms.iter().map(values).collect();
        for row in (0..frame.rows).filter(|&row| !columns.is_empty() && columns.iter().all(|of| !of[row].is_nan())) {
            terms.iter().try_for_each(|term| check_size(of_row(term, row))).map_err(|error| error.at_row(row))?;
        }
        Ok(Terms { terms, varies: !columns.is_empty() })
    }
}

fn check_size(value: f64) -> Result<()> {
    let remedy = "it must be 0, or 1e-100 to 1e100 in size";
    match value == 0.0 || MAGNITUDES.contains(&value.abs()) {
        true => Ok(()),
        false => Err(Error::new(format!("a coefficient of the --target is {}, but {remedy}", exact(value)))),
    }
}

/// A target's coefficients and its constant, in each of which one value may stand for all rows.
pub(super) struct Terms {
    terms: Vec<Vec<f64>>,
    varies: bool,
}

impl Terms {
    fn of_row(&self, row: usize) -> (Vec<f64>, f64) {
        let mut values: Vec<f64> = self.terms.iter().map(|term| of_row(term, row)).collect();
        let constant = values.pop().unwrap_or(0.0);
        (values, constant)
    }

    /// The target's posteriors.
    pub fn posteriors<'a>(&'a self, table: JointPosteriors<'a>) -> Box<dyn Posteriors + 'a> {
        if self.varies { Box::new(EachRow { terms: self, table }) } else { Box::new(self.marginals(table, 0)) }
    }

    fn marginals<'a>(&self, table: JointPosteriors<'a>, row: usize) -> Marginals<'a> {
        let (coefficients, constant) = self.of_row(row);
        table.combination(coefficients, constant)
    }
}

/// The posteriors of a target that differs from row to row.
struct EachRow<'a> {
    terms: &'a Terms,
    table: JointPosteriors<'a>,
}

impl Posteriors for EachRow<'_> {
    fn units(&self) -> usize {
        self.table.metrics.units()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        let (coefficients, constant) = self.terms.of_row(unit);
        if coefficients.iter().chain([&constant]).any(|value| value.is_nan()) {
            return Ok(None);
        }
        match coefficients.iter().all(|slope| *slope == 0.0) {
            true => Ok(Some(Law::Point(constant).into())),
            false => self.terms.marginals(self.table, unit).of(unit),
        }
    }
}
