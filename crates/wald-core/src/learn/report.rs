//! What was learnt, in sentences for an analyst.

use super::form::{Component, ConjugateForm};
use super::likelihood::by_row;
use super::units::Units;
use crate::words::{digits, percent, short};
use crate::{Belief, Distribution, Interval, Law, Prior, Result, SharedFamily, Tails};

/// The z-score past which the prior is said to shift with the rows' precision.
const SIGNIFICANT: f64 = 3.0;
/// The most rows whose posteriors are looked at.
const MOST_ROWS: usize = 1000;

/// The prior's centre and spread.
pub(super) fn shape(prior: &Distribution) -> String {
    let (mean, sd) = prior.moments();
    let [low, median, high] = [0.025, 0.5, 0.975].map(|p| prior.quantile(Tails::below(p)));
    // Long tails make the moments say little about most units.
    let centre = match sd < high - low {
        true => format!("mean {} and sd {}", short(mean), short(sd)),
        false => format!("median {} and long tails", short(median)),
    };
    format!("Its centre and spread: {centre}, with 95% of true values between {} and {}.", short(low), short(high))
}

/// How far the rows move, and the squared error that this saves: given the data, the raw estimate's error is the
/// posterior variance plus the square of its distance from the posterior mean.
pub(super) fn shrinkage(units: &Units, family: &SharedFamily, prior: &Prior) -> Result<Option<String>> {
    // A range would need quadrature for each row, and can only save more.
    let belief = Belief::new(prior, family, Interval::LINE)?;
    let centre = belief.distribution()?.quantile(Tails::below(0.5));
    let (mut errors, mut shares) = ([0.0; 2], Vec::new());
    // Rows are taken at even steps through the units, so that each stands for as many.
    let (step, mut passed) = (units.count / MOST_ROWS as f64, 0.0);
    for row in 0..units.len() {
        let steps = |passed: f64| (passed / step + 0.5).floor();
        let times = match units.len() <= MOST_ROWS {
            true => units.weight(row),
            false => steps(passed + units.weight(row)) - steps(passed),
        };
        passed += units.weight(row);
        let Some(Ok(posterior)) = (times > 0.0).then(|| belief.posterior(units.data(row))) else { continue };
        let ((mean, sd), raw) = (posterior.moments(), family.raw(units.data(row)));
        errors = [errors[0] + times * sd * sd, errors[1] + times * (sd * sd + (raw - mean).powi(2))];
        if raw != centre {
            shares.push((times, ((raw - mean) / (raw - centre)).clamp(0.0, 1.0)));
        }
    }
    let share =
        shares.iter().map(|(w, share)| w * share).sum::<f64>() / shares.iter().map(|share| share.0).sum::<f64>();
    let saved = 1.0 - errors[0] / errors[1];
    Ok((share + saved).is_finite().then(|| {
        let [share, saved] = [share, saved].map(|part| percent((1e3 * part).round() / 1e3));
        format!(
            "Rows are shrunk on average {share} of the way to the centre, \
             which saves an estimated {saved} of the raw values' squared error."
        )
    }))
}

/// A remark if the prior shifts with the rows' precision, by the score test for ln size as a covariate, with a robust
/// variance. `argument` is the model's argument as the user wrote it.
pub(super) fn precision(units: &Units, laws: &[(f64, Law)], argument: Option<&str>) -> Option<String> {
    let mixture: Vec<(f64, Component)> = laws.iter().map(|&(weight, law)| (weight, units.form.of_law(law))).collect();
    let scores: Vec<f64> = by_row(units, &mixture).into_iter().map(|row| row.1).collect();
    let total = |f: &dyn Fn(usize) -> f64| (0..units.len()).map(|row| units.weight(row) * f(row)).sum::<f64>();
    let log_size = |row: usize| (units.size[row] / units.size[0]).ln();
    let middle = total(&|row| scores[row].powi(2) * log_size(row)) / total(&|row| scores[row].powi(2));
    let term = |row: usize| scores[row] * (log_size(row) - middle);
    let z = total(&term) / total(&|row| term(row).powi(2)).sqrt();
    if !z.is_finite() || (0..units.len()).all(|row| log_size(row).abs() < 1e-9) {
        return None;
    }
    if z.abs() < SIGNIFICANT {
        return Some("There is no sign that the true values shift with the rows' precision.".into());
    }
    let option = argument.map_or("--covariates".into(), |argument| format!("--covariates 'log({argument})'"));
    let precise = if units.form == ConjugateForm::Normal { "More precise rows" } else { "Larger, more precise rows" };
    Some(format!(
        "{precise} tend to have {} true values (z = {}), so one prior for all pulls the noisy rows too {}. \
         To let the prior shift with precision, add {option}.",
        if z > 0.0 { "higher" } else { "lower" },
        digits(z, 2),
        if z > 0.0 { "high" } else { "low" },
    ))
}

/// A warning where the rows cannot show the prior's spread.
pub(super) fn caveat(units: &Units) -> Option<String> {
    let cause = match units.form {
        _ if units.lie_at_one_end() => "Every count is at the same end of its range, which only bounds theta",
        ConjugateForm::Binomial if units.size.iter().all(|trials| *trials == 1.0) => {
            "Single trials cannot tell units that differ from units that are alike (--pool-by joins a unit's trials)"
        }
        _ => return None,
    };
    Some(format!("{cause}, so the prior's spread is assumed, not learnt."))
}
