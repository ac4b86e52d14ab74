//! A `--target`, `--above` or `--below` that uses columns, so that each row has a question of its own.

use super::Detail;
use super::applied::Applied;
use super::call::Call;
use super::method::Addition;
use crate::actions::Action;
use crate::command::actions::variable;
use crate::expression::{Expr, THETA};
use crate::posterior::{Answer, Question, over_units};
use crate::spec::{ColumnExpr, Syntax};
use crate::words::exact;
use crate::{Cost, Error, Function, Loss, Posteriors, Result};
use std::sync::Arc;

/// The question for a threshold.
type Side = fn(f64) -> Answer;

/// An expression in θ and in some columns.
struct Target {
    function: Function,
    columns: Vec<ColumnExpr>,
}

struct PerRow {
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
    Ok((target.is_some() || thresholds.iter().any(Option::is_some))
        .then(|| Arc::new(PerRow { target, thresholds }) as _))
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
        let fixed = |expr: Expr, (i, column): (usize, &Vec<f64>)| {
            expr.substitute(Action::FIRST_COLUMN + i, &column[unit].into())
        };
        let expr = values.iter().enumerate().fold(self.function.expr.clone(), fixed);
        values.iter().all(|column| !column[unit].is_nan()).then(|| Function { text: self.function.text.clone(), expr })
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

impl PerRow {
    /// One unit's answers, for its own target.
    fn describe(question: &Question, posterior: &crate::Distribution, target: Function, out: &mut [f64]) -> Result<()> {
        let Cost { loss, family, range, .. } = question.cost;
        let Some((shift, slope, power)) = as_rescaling(&target, loss) else {
            let cost = &Cost::new(loss.clone(), Some(target), family, *range)?;
            return Question { cost, ..*question }.describe(posterior, f64::NAN, out);
        };
        let of_theta = |answer: &Answer| match *answer {
            Answer::Above(value) => Answer::Above((value - shift) / slope),
            Answer::Below(value) => Answer::Below((value - shift) / slope),
            other => other,
        };
        let answers = &question.answers.iter().map(of_theta).collect::<Vec<_>>();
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
        let (values, mut wanted) = (values?, applied.call.wanted(Detail::Full));
        wanted.retain(|(name, _)| self.target.is_some() && applied.rows.distinct(name).is_some());
        let sides: [(&str, Side); 2] = [("p_above", Answer::Above), ("p_below", Answer::Below)];
        let mut thresholds = Vec::new();
        for ((name, side), threshold) in sides.into_iter().zip(&self.thresholds) {
            thresholds.extend(
                threshold.as_ref().map(|column| applied.per_unit(column)).transpose()?.map(|at| (name, side, at)),
            );
        }
        let lower = applied.rows.column("lower").unwrap_or_default();
        let (cost, monitor) = (applied.cost, &applied.call.options.monitor);
        let fill = |unit: usize, out: &mut [f64]| {
            let Some(posterior) = posteriors.of(unit)? else { return Ok(()) };
            let own = |(_, side, at): &(_, Side, Vec<f64>)| side(if at[unit].is_nan() { 0.0 } else { at[unit] });
            let answers: Vec<Answer> = wanted.iter().map(|want| want.1).chain(thresholds.iter().map(own)).collect();
            let question = Question { cost, answers: &answers, monitor };
            match self.target.as_ref().map(|target| target.of(&values, unit)) {
                Some(Some(target)) => Self::describe(&question, &posterior, target, out)?,
                Some(None) => {}
                None => question.describe(&posterior, f64::NAN, out)?,
            }
            let lacking =
                out[wanted.len()..].iter_mut().zip(&thresholds).filter(|(_, threshold)| threshold.2[unit].is_nan());
            lacking.for_each(|(value, _)| *value = f64::NAN);
            // A prior that collapsed to a point says nothing but the estimate.
            let unsure =
                out.iter_mut().zip(&answers).filter(|(_, answer)| lower[unit].is_nan() && **answer != Answer::Estimate);
            unsure.for_each(|(value, _)| *value = f64::NAN);
            Ok::<(), Error>(())
        };
        let columns =
            over_units(applied.count(), wanted.len() + thresholds.len(), fill).map_err(|error| applied.blame(error))?;
        let names = wanted.iter().map(|want| want.0).chain(thresholds.iter().map(|threshold| threshold.0));
        names.zip(columns).for_each(|(name, column)| applied.push_units(name, column));
        Ok(())
    }
}
