//! The `fit` and `precision` checks, in words.

use crate::command::estimate::Check;
use crate::learn::{Findings, GoodnessOfFit, Method, Precision};
use crate::words::digits;

/// A slope is named if its z-score is past this.
const MARKED: f64 = 2.5;

/// The checks of a prior that this method learnt. `hedged` says whether it allows for a shift with precision.
pub(in crate::command::estimate) fn checks(findings: &Findings, method: Method, hedged: bool) -> Vec<Check> {
    let fit = findings.fit.map(|fit| of_fit(fit, method));
    fit.into_iter().chain(findings.precision.map(|precision| of_precision(precision, hedged))).collect()
}

fn of_fit(fit: GoodnessOfFit, method: Method) -> Check {
    let gain = digits(fit.gain, 3);
    let message = match method {
        _ if fit.too_alike => "The rows agree more closely than their own noise allows, which no prior can explain. \
            Check that the standard errors or sizes are right, and that the rows are independent."
            .into(),
        _ if !fit.too_simple => "There is no sign that another shape of prior would suit the rows better.".into(),
        Method::Conjugate => format!(
            "One conjugate prior does not suit these rows: a mixture of two has a log-likelihood higher by {gain}. \
             The default, --prior learn, allows for that."
        ),
        _ => format!(
            "The true values may have more structure than the prior has kept: one more component would raise the \
             log-likelihood by {gain}. --covariates may explain it."
        ),
    };
    Check::new("fit", fit.passes(), message, &[("gain", fit.gain)])
}

fn of_precision(precision: Precision, hedged: bool) -> Check {
    let Precision { gain, mean_z, spread_z, .. } = precision;
    let figures = [("gain", gain), ("mean_z", mean_z), ("spread_z", spread_z)];
    if precision.passes() {
        let message = "There is no clear sign that the true values shift with the rows' precision.";
        return Check::new("precision", true, message.into(), &figures);
    }
    let least = MARKED.min(mean_z.abs().max(spread_z.abs()));
    let named = |z: f64, [up, down]: [&str; 2]| {
        (z.abs() >= least).then(|| format!("{} (z = {})", if z > 0.0 { up } else { down }, digits(z, 2)))
    };
    let shifts = [named(mean_z, ["higher", "lower"]), named(spread_z, ["more spread out", "less spread out"])];
    let shifts: Vec<String> = shifts.into_iter().flatten().collect();
    let shifts = if shifts.is_empty() { "different".into() } else { shifts.join(" and ") };
    let outcome = match hedged {
        true => {
            "One table cannot tell which, so each row's posterior is half of each reading. If you know that sizes \
            follow luck, --covariates 1 keeps one prior; --holdout tests a choice on later data."
        }
        false => "This fit takes the second reading. Under the first, its intervals cover some sizes too seldom.",
    };
    let message = format!(
        "The values of the more precise rows are {shifts}. Either small units really differ, or a unit's size \
         followed its luck, as when a batter who starts well is kept on. {outcome}"
    );
    Check::new("precision", false, message, &figures)
}
