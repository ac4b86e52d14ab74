//! The Bayes action of each unit in a table.

use super::Action;
use super::piecewise::Piecewise;
use crate::distribution::Part;
use crate::expression::Expr;
use crate::numeric::smallest;
use crate::posterior::over_units;
use crate::{Distribution, Error, Interval, Monitor, Posteriors, Result};
use std::borrow::Cow;

/// Each unit's Bayes action. A unit that is missing, or lacks one of its own numbers, has NaN throughout.
pub struct Decisions {
    /// The place of the action with the least expected loss, or of the first of several.
    pub places: Vec<f64>,
    /// For each action, its posterior expected loss in each unit.
    pub expected_losses: Vec<Vec<f64>>,
}

/// An action's loss for one unit's own numbers.
#[derive(Clone)]
pub(super) struct OwnLoss<'a> {
    action: &'a Action,
    values: &'a [f64],
    /// Its pieces, if they are straight.
    straight: Option<Piecewise>,
    kinks: Vec<f64>,
}

impl<'a> OwnLoss<'a> {
    /// The loss, checked on the range that θ fills, if it fills one.
    pub fn new(action: &'a Action, values: &'a [f64], range: Option<Interval>) -> Result<Self> {
        let mut loss = Self { action, values, straight: None, kinks: Vec::new() };
        let Some(range) = range else { return Ok(loss) };
        let pieces = Piecewise::of(&action.loss.expr, values);
        loss.kinks = pieces.as_ref().map_or_else(|| loss.in_theta().kinks_in(range), Piecewise::corners);
        loss.kinks.retain(|kink| range.contains(*kink));
        loss.straight = pieces.filter(|pieces| pieces.is_straight_and_positive(range));
        if loss.straight.is_none() {
            action.check_on(&loss.in_theta(), range, &loss.kinks)?;
        }
        Ok(loss)
    }

    fn in_theta(&self) -> Expr {
        let own = (Action::FIRST_COLUMN..).zip(self.values);
        own.fold(self.action.loss.expr.clone(), |expr, (index, &value)| expr.substitute(index, &value.into()))
    }

    /// E L(θ), part by part.
    pub fn expected(&self, posterior: &Distribution) -> Result<f64> {
        let mut total = 0.0;
        let (mut atoms, mut weights) = (Vec::new(), Vec::new());
        for (weight, part) in posterior.parts.iter().filter(|part| part.0 > 0.0) {
            match part.atom() {
                Some(atom) => {
                    atoms.push(atom);
                    weights.push(*weight);
                }
                None => total += weight * self.expected_under(posterior, part)?,
            }
        }
        for ((atom, weight), loss) in atoms.iter().zip(weights).zip(self.at(&atoms)) {
            if loss.is_nan() || loss < -super::rounding(*atom) {
                return Err(self.action.fault(*atom, loss));
            }
            total += weight * loss;
        }
        Ok(total.max(0.0))
    }

    fn at(&self, thetas: &[f64]) -> Vec<f64> {
        if thetas.is_empty() {
            return Vec::new();
        }
        let rests = each!(thetas, |theta| 1.0 - theta);
        let columns: Vec<&[f64]> = [thetas, &rests].into_iter().chain(self.values.chunks(1)).collect();
        self.action.loss.expr.evaluate(&columns)
    }

    fn expected_under(&self, posterior: &Distribution, part: &Part) -> Result<f64> {
        let closed = match (part, &self.straight) {
            (Part::Law(law), Some(pieces)) if posterior.range.covers(law.support()) => pieces.expectation(*law),
            _ => None,
        };
        let by_quadrature = || {
            let alone = posterior.only(part);
            alone.check_resolved(true)?;
            let expected = alone.expect(&self.in_theta(), 0.0, &self.kinks);
            expected.map_err(|error| Error::new(format!("the loss of `{}` {error}", self.action.name)))
        };
        closed.map_or_else(by_quadrature, Ok)
    }
}

/// Each unit's Bayes action. `columns` hold the units' own numbers, of which one may stand for all, and `range` is where
/// θ lies, unless it takes only some states.
pub fn decide_each(
    actions: &[Action],
    posteriors: &dyn Posteriors,
    columns: &[&[f64]],
    range: Option<Interval>,
    monitor: &Monitor,
) -> Result<Decisions> {
    Action::check_list(actions)?;
    let uses_columns =
        |action: &Action| (0..columns.len()).any(|i| action.loss.expr.mentions(Action::FIRST_COLUMN + i));
    let common = |action| (!uses_columns(action)).then(|| OwnLoss::new(action, &[], range)).transpose();
    let common: Vec<Option<OwnLoss>> = actions.iter().map(common).collect::<Result<_>>()?;
    let decide = |unit: usize, out: &mut [f64]| {
        monitor.check()?;
        let values: Vec<f64> = columns.iter().map(|column| column[unit.min(column.len() - 1)]).collect();
        let Some(posterior) = posteriors.of(unit)?.filter(|_| !values.iter().any(|value| value.is_nan())) else {
            return Ok(());
        };
        for ((action, common), out) in actions.iter().zip(&common).zip(&mut out[1..]) {
            let own = || OwnLoss::new(action, &values, range).map(Cow::Owned);
            *out = common.as_ref().map(Cow::Borrowed).map_or_else(own, Ok)?.expected(&posterior)?;
        }
        let least = smallest(out[1..].iter().copied());
        require!(
            least.is_finite(),
            "every action's expected loss is infinite; use a stronger prior, a range or losses that grow more slowly"
        );
        out[0] = out[1..].iter().position(|loss| *loss <= least * (1.0 + super::TIED)).unwrap_or(0) as f64;
        Ok(())
    };
    let mut expected_losses = over_units(posteriors.units(), 1 + actions.len(), decide)?;
    Ok(Decisions { places: expected_losses.remove(0), expected_losses })
}
