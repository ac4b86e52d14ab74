//! What `--prior` may say for several metrics.

use super::correlation::read_matrix;
use crate::joint::{Correlation, JointPrior, Matrix, MultiNormal};
use crate::numeric::MAGNITUDES;
use crate::spec::{Kind, Syntax};
use crate::{Result, Scope};

/// The prior for these metrics, unless it is to be learnt.
pub(super) fn read(scope: &Scope, text: &str, names: &[String]) -> Result<Option<JointPrior>> {
    let syntax = Syntax::parse(text)?;
    match (&syntax.kind, syntax.head()) {
        (Kind::Saved(name), _) => super::saved::read(&scope.open_saved(name)?, names).map(Some),
        (_, Some("normal")) => Ok(Some(normal(scope, &syntax, names)?.into())),
        (_, Some("flat" | "jeffreys")) => syntax.arguments([]).map(|_| Some(JointPrior::FLAT)),
        (Kind::Name("learn"), _) => Ok(None),
        _ => Err(syntax.error(
            "this prior does not fit several metrics; use learn, flat, @file, or a normal such as normal((0, 0), (1, 2), corr=0.5)",
        )),
    }
}

/// `normal(mean, sd, corr=0)`, in which the mean and the sd are each one number for all the metrics, or a list.
fn normal(scope: &Scope, syntax: &Syntax, names: &[String]) -> Result<MultiNormal> {
    let [mean, sd, corr, variance] = syntax.optional_arguments(["mean", "sd", "corr", "var"])?;
    let (Some(mean), Some(spread), true) = (mean, sd.or(variance), sd.is_none() || variance.is_none()) else {
        return Err(syntax.error("write normal(mean, sd), as in normal(0, 1) or normal((0, 0), (1, 2), corr=0.5)"));
    };
    let means = each(scope, mean, "means", names.len())?;
    let mut sds = each(scope, spread, if sd.is_some() { "sds" } else { "variances" }, names.len())?;
    if sds.iter().any(|sd| *sd <= 0.0) {
        return Err(spread.error("every metric's spread must be above 0"));
    }
    sds.iter_mut().filter(|_| variance.is_some()).for_each(|variance| *variance = variance.sqrt());
    let correlation = match corr {
        Some(Syntax { kind: Kind::Saved(name), .. }) => read_matrix(scope, name, names)?,
        Some(corr) => {
            let value =
                Correlation::shared_by(names.len(), scope.constant(corr)?).map_err(|error| corr.error(error))?;
            Matrix::equicorrelated(names.len(), value)
        }
        None => Matrix::equicorrelated(names.len(), 0.0),
    };
    Ok(MultiNormal::new(means, &sds, &correlation))
}

/// A number for each metric.
fn each(scope: &Scope, syntax: &Syntax, what: &str, count: usize) -> Result<Vec<f64>> {
    let values = match &syntax.kind {
        Kind::Tuple(items) => items.iter().map(|item| scope.constant(item)).collect::<Result<_>>()?,
        _ => vec![scope.constant(syntax)?; count],
    };
    if values.len() != count {
        return Err(syntax.error(format!(
            "the prior has {} {what} for {count} metrics; give one for each, or one for all",
            values.len()
        )));
    }
    match values.iter().all(|value| *value == 0.0 || MAGNITUDES.contains(&value.abs())) {
        true => Ok(values),
        false => {
            Err(syntax.error(format!("the prior's {what} must be 0, or 1e-100 to 1e100 in size; change the units")))
        }
    }
}
