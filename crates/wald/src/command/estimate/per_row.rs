//! A `--target`, `--above` or `--below` that uses columns, so that each row has a question of its own.

use super::Detail;
use super::applied::Applied;
use super::call::{Call, Input};
use super::method::Addition;
use super::observations::of_row;
use super::ties::Side;
use crate::actions::Action;
use crate::command::actions::variable;
use crate::expression::{Expr, THETA};
use crate::posterior::{Answer, Question, over_units};
use crate::spec::{ColumnExpr, Syntax};
use crate::words::exact;
use crate::{Cost, Error, Function, Interval, Loss, Posteriors, Result};
use std::sync::Arc;

/// An expression in θ and in some columns.
struct Target {
    function: Function,
    columns: Vec<ColumnExpr>,
}

pub(super) struct PerRow {
    target: Option<Target>,
    thresholds: [Option<ColumnExpr>; 2],
}

/// Takes from the options whatever uses columns, so that the method sees one question for all rows.
pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Addition>>> {
    let text = call.options.target.clone().filter(|_| call.formula.observed.len() == 1 && !call.needs.is_empty());
    let target = text.map(|text| Target::new(call, &text)).transpose()?.filter(|target| !target.columns.is_empty());
    let options = &mut call.options;
    if target.is_some() {
        call.target_of_row = options.target.take();
        options.above_each = options.above.take().map(exact).or(options.above_each.take());
        options.below_each = options.below.take().map(exact).or(options.below_each.take());
    }
    let [above, below] = [options.above_each.clone(), options.below_each.clone()];
    let mut threshold = |text: Option<String>| text.map(|text| call.expression(&Syntax::parse(&text)?)).transpose();
    let thresholds = [threshold(above)?, threshold(below)?];
    let uses_columns = target.is_some() || thresholds.iter().any(Option::is_some);
    call.per_row = uses_columns.then(|| Arc::new(PerRow { target, thresholds }));
    Ok(call.per_row.clone().map(|per_row| per_row as _))
}

impl Target {
    fn new(call: &mut Call, text: &str) -> Result<Self> {
        let mut names: Vec<String> = Vec::new();
        let syntax = Syntax::parse(text)?;
        let expr = call
            .options
            .scope
            .bind(&syntax, &mut |place, name| Ok(variable(place.text() == name, name, &mut names)))?;
        let columns = names.iter().map(|name| call.column(name)).collect::<Result<_>>()?;
        Ok(Self { function: Function { text: text.into(), expr }, columns })
    }

    /// The target for one unit, given each column's values, unless it lacks one.
    fn of(&self, values: &[Vec<f64>], unit: usize) -> Option<Function> {
        let own = || values.iter().map(|column| of_row(column, unit));
        let fixed = |expr: Expr, (i, value): (usize, f64)| expr.substitute(Action::FIRST_COLUMN + i, &value.into());
        let expr = own().enumerate().fold(self.function.expr.clone(), fixed);
        own().all(|value| !value.is_nan()).then(|| Function { text: self.function.text.clone(), expr })
    }
}

/// a and b, if the target is a + bθ with b > 0 and the loss's Bayes action moves with it; then also the power of b by
/// which the loss grows. Every answer follows from θ's own.
fn as_rescaling(target: &Function, loss: &Loss) -> Option<(f64, f64, i32)> {
    let power = match loss {
        Loss::Squared => 2,
        Loss::Absolute | Loss::Quantile(_) => 1,
        _ => return None,
    };
    let slope = target.expr.derivative(THETA).number().filter(|slope| *slope > 0.0 && slope.is_finite())?;
    (!target.expr.may_jump()).then(|| (target.expr.at(0.0, 0.0), slope, power)).filter(|found| found.0.is_finite())
}

/// The numbers that differ from this one by a few rounding errors.
fn to_rounding(value: f64) -> Interval {
    let error = (8.0 * f64::EPSILON * value.abs()).min(f64::MAX);
    Interval::new(value - error, value + error)
}

impl PerRow {
    /// The values of θ at which every row is exactly on one of its thresholds, as where a column is constant.
    pub fn shared_thetas(&self, Input { call, frame, .. }: &Input, cost: &Cost) -> Result<Vec<f64>> {
        let read = |column: &ColumnExpr| call.values(column, frame).map(|values| values.into_owned());
        let columns = self.target.iter().flat_map(|target| &target.columns);
        let (values, mut shared) = (columns.map(read).collect::<Result<Vec<_>>>()?, Vec::new());
        for threshold in self.thresholds.iter().flatten() {
            let at = read(threshold)?;
            let mut questions = (0..frame.rows).filter(|&row| !of_row(&at, row).is_nan()).filter_map(|row| {
                let own = self.target.as_ref().map(|target| target.of(&values, row));
                Some((own.unwrap_or_else(|| Some(cost.target.function.clone()))?, of_row(&at, row)))
            });
            let Some((first, value)) = questions.next() else { continue };
            let mut thetas = crate::loss::Target::new(first, cost.range).map_or(Vec::new(), |g| g.solutions(value));
            while let Some((g, value)) = questions.next().filter(|_| !thetas.is_empty()) {
                thetas.retain(|&theta| to_rounding(value).contains(g.expr.at(theta, 0.0)));
            }
            shared.extend(thetas);
        }
        Ok(shared)
    }

    /// One unit's answers, and then its chances of being beyond these thresholds, for its own target if it has one.
    fn describe(
        (question, thresholds): (&Question, &[(Side, f64)]),
        posterior: &crate::Distribution,
        target: Option<Function>,
        out: &mut [f64],
    ) -> Result<()> {
        let Cost { loss, family, range, .. } = question.cost;
        let with = |beyond: &dyn Fn(Side, f64) -> Answer| -> Vec<Answer> {
            question.answers.iter().copied().chain(thresholds.iter().map(|&(side, at)| beyond(side, at))).collect()
        };
        let Some((shift, slope, power)) = target.as_ref().and_then(|target| as_rescaling(target, loss)) else {
            let own = target.map(|target| Cost::new(loss.clone(), Some(target), family, *range)).transpose()?;
            let cost = own.as_ref().unwrap_or(question.cost);
            let answers = &with(&|side, at| side.of(at, cost));
            return Question { cost, answers, ..*question }.describe(posterior, f64::NAN, out);
        };
        let answers = &with(&|side, at| side.beyond(to_rounding((at - shift) / slope)));
        Question { answers, ..*question }.describe(posterior, f64::NAN, out)?;
        for (value, answer) in out.iter_mut().zip(answers) {
            match answer {
                Answer::Estimate | Answer::Quantile(_) => *value = shift + slope * *value,
                Answer::Sd => *value *= slope,
                Answer::ExpectedLoss => *value *= slope.powi(power),
                _ => {}
            }
        }
        Ok(())
    }
}

impl Addition for PerRow {
    fn streams(&self) -> bool {
        true
    }

    fn add(&self, applied: &mut Applied) -> Result<()> {
        let posteriors = applied.each("a threshold or a --target that uses columns")?;
        let of_units = |columns: &[ColumnExpr]| columns.iter().map(|column| applied.per_unit(column)).collect();
        let values: Result<Vec<Vec<f64>>> =
            self.target.as_ref().map_or(Ok(Vec::new()), |target| of_units(&target.columns));
        let (cost, monitor) = (applied.cost, &applied.call.options.monitor);
        let (values, mut wanted) = (values?, applied.call.wanted(cost, Detail::Full));
        wanted.retain(|(name, _)| self.target.is_some() && applied.rows.distinct(name).is_some());
        let answers: &[Answer] = &wanted.iter().map(|want| want.1).collect::<Vec<_>>();
        let mut thresholds = Vec::new();
        for (side, threshold) in Side::BOTH.into_iter().zip(&self.thresholds) {
            thresholds.extend(threshold.as_ref().map(|at| applied.per_unit(at)).transpose()?.map(|at| (side, at)));
        }
        let lower = applied.rows.column("lower").unwrap_or_default();
        let fill = |unit: usize, out: &mut [f64]| {
            let target = self.target.as_ref().map(|target| target.of(&values, unit));
            let Some(posterior) = posteriors.of(unit)?.filter(|_| !matches!(target, Some(None))) else { return Ok(()) };
            let own = |(side, at): &(Side, Vec<f64>)| (*side, if at[unit].is_nan() { 0.0 } else { at[unit] });
            let own: Vec<_> = thresholds.iter().map(own).collect();
            Self::describe((&Question { cost, answers, monitor }, &own), &posterior, target.flatten(), out)?;
            let lacking =
                out[wanted.len()..].iter_mut().zip(&thresholds).filter(|(_, threshold)| threshold.1[unit].is_nan());
            lacking.for_each(|(value, _)| *value = f64::NAN);
            // A prior that collapsed to a point says nothing but the estimate.
            if lower[unit].is_nan() {
                out[usize::from(answers.first() == Some(&Answer::Estimate))..].fill(f64::NAN);
            }
            Ok::<(), Error>(())
        };
        let columns =
            over_units(applied.count(), wanted.len() + thresholds.len(), fill).map_err(|error| applied.blame(error))?;
        let names = wanted.iter().map(|want| want.0).chain(thresholds.iter().map(|threshold| threshold.0.column()));
        names.zip(columns).for_each(|(name, column)| applied.push_units(name, column));
        Ok(())
    }
}
