//! What a table showed, as sentences and as JSON.

use crate::json::number;
use crate::learn::{Assumed, Estimated, Findings, Heterogeneity, Population, Regression, Shrinkage};
use crate::learn::{Effect, Method};
use crate::words::{digits, percent, short};
use serde_json::{Value, json};
use wald_core::numeric::order::SortOn;

/// The most levels of a factor that the summary lists.
const MOST_LISTED: usize = 12;

/// The findings, the answer first. `about` says where covariates leave the population, or is empty.
pub(in crate::command::estimate) fn sentences(findings: &Findings, about: &str) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(population) = &findings.population {
        lines.extend(population_sentences(population, about));
    }
    lines.extend(findings.heterogeneity.map(|Heterogeneity { q, df, p_value, i_squared, .. }| {
        let p = p_words(p_value);
        format!("Heterogeneity: Q = {} on {} df ({p}), and I² = {}.", short(q), short(df), tenths(i_squared))
    }));
    lines.extend(findings.shrinkage.map(|Shrinkage { shrunk_by, error_saved }| {
        format!(
            "Rows are shrunk on average {} of the way to the centre, which saves an estimated {} of the raw values' \
             squared error.",
            tenths(shrunk_by),
            tenths(error_saved)
        )
    }));
    lines.extend(findings.assumed.map(|assumed| {
        let cause = match assumed {
            Assumed::OneEnd => "Every count is at the same end of its range, which only bounds theta",
            Assumed::SingleTrials => {
                "Single trials cannot tell units that differ from units that are alike (--pool-by joins a unit's trials)"
            }
        };
        format!("{cause}, so the prior's spread is assumed, not learnt.")
    }));
    lines
}

/// The units that took no part in the fit.
pub(in crate::command::estimate) fn unused(findings: &Findings) -> Vec<String> {
    let counted = |count: f64, one: &str, several: &str| match count {
        0.0 => None,
        1.0 => Some(format!("1 unit {one}")),
        _ => Some(format!("{} units {several}", short(count))),
    };
    let silent = counted(
        findings.uninformative,
        "says nothing about the prior, and was left out of the fit. It still has its results.",
        "say nothing about the prior, and were left out of the fit. They still have their results.",
    );
    silent.into_iter().collect()
}

fn population_sentences(Population { mean, sd, prediction }: &Population, about: &str) -> [String; 2] {
    let estimated = |name: &str, Estimated { estimate, lower, upper }: &Estimated| match estimate.is_finite() {
        true => format!("{name} {} (95% interval {} to {})", short(*estimate), short(*lower), short(*upper)),
        false => format!("tails too long for a finite {name}"),
    };
    [
        format!("The true values{about} have {} and {}.", estimated("mean", mean), estimated("sd", sd)),
        format!(
            "The 95% prediction interval for a new unit's true value{about} is {} to {}.",
            short(prediction.low),
            short(prediction.high)
        ),
    ]
}

/// A figure with its interval, as JSON.
pub(in crate::command::estimate) fn estimated(Estimated { estimate, lower, upper }: Estimated) -> Value {
    json!({"estimate": number(estimate), "lower": number(lower), "upper": number(upper)})
}

/// A p-value in words.
pub(in crate::command::estimate) fn p_words(p: f64) -> String {
    if p < 1e-4 { "p < 0.0001".into() } else { format!("p = {}", digits(p, 2)) }
}

/// A share, to a tenth of a percent.
fn tenths(share: f64) -> String {
    percent((1e3 * share).round() / 1e3)
}

/// Adds every number in those sentences to what `--json` prints.
pub(in crate::command::estimate) fn fields(findings: &Findings, head: &mut Value) {
    head["population"] = findings.population.map_or(Value::Null, |Population { mean, sd, prediction }| {
        let prediction = json!({"lower": number(prediction.low), "upper": number(prediction.high)});
        json!({"mean": estimated(mean), "sd": estimated(sd), "prediction": prediction})
    });
    if let Some(Heterogeneity { q, df, p_value, i_squared, .. }) = findings.heterogeneity {
        head["heterogeneity"] = json!({"q": q, "df": df, "p_value": p_value, "i_squared": i_squared});
    }
    head["shrunk_by"] = findings.shrinkage.map(|shrinkage| shrinkage.shrunk_by).into();
    head["error_saved"] = findings.shrinkage.map(|shrinkage| shrinkage.error_saved).into();
    head["units"] = json!({"fitted": findings.units, "exact": findings.exact, "uninformative": findings.uninformative});
}

/// The coefficients of a regression that this method fitted.
pub(in crate::command::estimate) fn coefficients(regression: &Regression, method: Method) -> Vec<String> {
    let heading = format!(
        "Their mean moves on the {} scale by these coefficients, each with its standard error:",
        regression.link
    );
    [heading].into_iter().chain(regression.terms.iter().map(|effect| term(effect, method))).collect()
}

fn term(Effect { term, levels, coefficients, standard_errors, .. }: &Effect, method: Method) -> String {
    let one = |i: usize| match standard_errors[i] {
        Some(error) => format!("{} ± {}", short(coefficients[i]), digits(error, 2)),
        None => format!("{} (no finite estimate)", short(coefficients[i])),
    };
    let Some(levels) = levels else { return format!("  {term}: {}", one(0)) };
    let (first, kind) = match method {
        Method::Default => (0, "shrunk towards 0".into()),
        _ => (1, format!("against {}", levels[0])),
    };
    let mut order: Vec<usize> = (first..levels.len()).collect();
    let mut more = String::new();
    if order.len() > MOST_LISTED {
        let evidence = |i: usize| standard_errors[i].map_or(0.0, |error| coefficients[i].abs() / error);
        order.sort_on(|&at| -evidence(at));
        more = format!(", and {} less marked levels that --json lists", order.split_off(MOST_LISTED).len());
    }
    let listed: Vec<String> = order.into_iter().map(|i| format!("{} {}", levels[i], one(i))).collect();
    format!("  {term} ({kind}): {}{more}", listed.join(", "))
}
