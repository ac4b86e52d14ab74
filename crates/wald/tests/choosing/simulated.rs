//! Tables with a known truth, and calls on them.

use crate::calls::{Table, options, with_saved};
use crate::support::Random;
use serde_json::Value;
use wald::{Options, Result};

pub fn choose_with(formula: &str, table: Table, options: &Options) -> Result<Value> {
    let (fit, rows) = wald::choose(formula, table, options)?;
    Ok(serde_json::to_value(fit.to_json(&rows)).unwrap())
}

#[track_caller]
pub fn choose(formula: &str, table: Table, text: &str) -> Value {
    choose_with(formula, table, &options(text).unwrap()).unwrap_or_else(|error| panic!("{formula} {text}: {error}"))
}

/// These options, with this as the saved prior.
pub fn under(saved: &Value, text: &str) -> Options {
    with_saved(options(format!("--prior @saved {text}").trim()).unwrap(), saved.to_string())
}

/// A saved two-level prior for normal rows, with one stratum about 0.
pub fn normal_prior(between: f64, within: f64) -> Value {
    let strata = serde_json::json!([{"weight": 1, "centre": 0, "between": between, "within": within}]);
    serde_json::json!({"format": 2, "model": "normal", "prior": {"family": "groups", "strata": strata}})
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The share of the truths that lie between two columns.
pub fn coverage(result: &Value, [lower, upper]: [&str; 2], truth: &[f64]) -> f64 {
    let [lower, upper] = [lower, upper].map(|name| crate::calls::column(result, name));
    mean(truth.iter().enumerate().map(|(i, truth)| f64::from(lower[i] <= *truth && *truth <= upper[i])))
}

/// A Poisson count, by inversion.
pub fn poisson(random: &mut Random, mean: f64) -> f64 {
    let (mut count, mut chance, mut left) = (0.0, (-mean).exp(), random.uniform());
    while left > chance && count < 2000.0 {
        left -= chance;
        count += 1.0;
        chance *= mean / count;
    }
    count
}

/// Groups of equal size, whose levels and units are normal on the link scale.
#[derive(Default)]
pub struct Archive {
    pub group: Vec<f64>,
    pub arm: Vec<f64>,
    pub theta: Vec<f64>,
    pub x: Vec<f64>,
    pub size: Vec<f64>,
}

impl Archive {
    /// `draw` turns the link of a unit's θ into θ, x and the model's argument.
    pub fn new(
        random: &mut Random,
        [groups, arms]: [usize; 2],
        [between, within]: [f64; 2],
        draw: impl Fn(&mut Random, f64) -> [f64; 3],
    ) -> Self {
        let mut table = Self::default();
        for group in 0..groups {
            let level = between * random.normal();
            for arm in 0..arms {
                let link = level + within * random.normal();
                let [theta, x, size] = draw(random, link);
                table.group.push(group as f64);
                table.arm.push(arm as f64);
                table.theta.push(theta);
                table.x.push(x);
                table.size.push(size);
            }
        }
        table
    }

    pub fn columns(&self) -> Vec<(&str, &[f64])> {
        vec![("group", &self.group), ("arm", &self.arm), ("x", &self.x), ("size", &self.size)]
    }
}

pub fn normal_row(random: &mut Random, theta: f64) -> [f64; 3] {
    let se = random.between(0.3, 1.2);
    [theta, theta + se * random.normal(), se]
}

pub fn poisson_row(random: &mut Random, link: f64) -> [f64; 3] {
    let exposure = random.between(2.0, 20.0);
    [link.exp(), poisson(random, link.exp() * exposure), exposure]
}
