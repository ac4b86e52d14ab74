//! Tables of units whose true values are known, and the reference fits.

use crate::calls::{column, number, try_estimate};
use crate::support::Random;
use serde_json::Value;
use wald::{Column, Frame};

pub const MODELS: [&str; 6] = ["normal", "poisson", "binomial", "negbinomial", "gamma", "variance"];

/// Named columns, with `x` and `n` first, and each row's true θ.
#[derive(Clone)]
pub struct Units {
    pub model: String,
    pub columns: Vec<(&'static str, Vec<f64>)>,
    pub theta: Vec<f64>,
}

impl Units {
    pub fn given(model: &str, x: &[f64], n: &[f64]) -> Self {
        let n = n.iter().cycle().take(x.len()).copied().collect();
        Self { model: model.into(), columns: vec![("x", x.to_vec()), ("n", n)], theta: Vec::new() }
    }

    /// One observation for each value of θ on the model's link scale.
    pub fn draw(model: &str, links: &[f64], random: &mut Random) -> Self {
        let mut one = |link: f64| {
            let (rate, p, n) = (link.exp(), 1.0 / (1.0 + (-link).exp()), random.between(4.0, 24.0).floor());
            let mut sum = |of: &dyn Fn(f64) -> f64| (0..n as usize).map(|_| of(random.uniform())).sum::<f64>();
            match model {
                "binomial" => (p, sum(&|u| f64::from(u < p)), n),
                "negbinomial" => (p, sum(&|u| (u.ln() / (1.0 - p).ln()).floor()), n),
                "gamma" => (rate, sum(&|u| -u.ln() / rate), n),
                "variance" => (rate, sum(&|u| -u.ln() * rate / n), 2.0 * n),
                "poisson" => {
                    let exposure = random.between(2.0, 12.0);
                    let (mut time, mut events) = (0.0, -1.0);
                    while time < exposure * rate {
                        (time, events) = (time - random.uniform().ln(), events + 1.0);
                    }
                    (rate, events, exposure)
                }
                _ => {
                    let se = random.between(0.25, 0.75);
                    (link, link + se * random.normal(), se)
                }
            }
        };
        let (theta, x, n): (Vec<f64>, Vec<f64>, Vec<f64>) = links.iter().map(|link| one(*link)).collect();
        Self { theta, ..Self::given(model, &x, &n) }
    }

    /// Units whose links come from one distribution.
    pub fn of_shape(model: &str, rows: usize, shape: impl Fn(&mut Random) -> f64, random: &mut Random) -> Self {
        Self::draw(model, &(0..rows).map(|_| shape(random)).collect::<Vec<_>>(), random)
    }

    pub fn with(mut self, name: &'static str, values: Vec<f64>) -> Self {
        self.columns.push((name, values));
        self
    }

    pub fn formula(&self) -> String {
        format!("x ~ {}(n)", self.model)
    }

    pub fn table(&self) -> Vec<(&str, &[f64])> {
        self.columns.iter().map(|(name, values)| (*name, &values[..])).collect()
    }

    pub fn attempt(&self, options: &str) -> wald::Result<Value> {
        try_estimate(&self.formula(), &self.table(), options)
    }

    #[track_caller]
    pub fn estimate(&self, options: &str) -> Value {
        self.attempt(options).unwrap_or_else(|error| panic!("{} {options}: {error}", self.model))
    }

    /// The share of the intervals that hold the true value.
    pub fn coverage(&self, result: &Value) -> f64 {
        let (lower, upper) = (column(result, "lower"), column(result, "upper"));
        let holds = |row: &usize| lower[*row] <= self.theta[*row] && self.theta[*row] <= upper[*row];
        (0..self.theta.len()).filter(holds).count() as f64 / self.theta.len() as f64
    }
}

/// Some of the units' rows, for a plan that needs all their columns.
pub fn frame(units: &Units, rows: std::ops::Range<usize>) -> Frame<'_> {
    let columns = units.columns.iter().map(|column| Column::Numbers(&column.1[rows.clone()])).collect();
    Frame { rows: rows.len(), columns }
}

/// The largest distance between two results' estimates and limits, in posterior sds.
pub fn distance(first: &Value, second: &Value) -> f64 {
    let sds = column(first, "posterior_sd");
    let pairs = ["estimate", "lower", "upper"].map(|name| column(first, name).into_iter().zip(column(second, name)));
    let gaps = pairs.into_iter().flat_map(|pairs| pairs.zip(&sds).map(|((a, b), sd)| (a - b).abs() / sd));
    gaps.fold(0.0, |most, gap| if gap.is_nan() { f64::INFINITY } else { gap.max(most) })
}

pub fn summary(result: &Value) -> String {
    result["summary"].as_array().unwrap().iter().map(|line| line.as_str().unwrap()).collect::<Vec<_>>().join("\n")
}

pub fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(number).collect()
}

/// The tables and fits that `tests/reference/fits.py` wrote.
pub fn reference_fits() -> Vec<(Units, Value)> {
    let read = |line: &str| {
        let case: Value = serde_json::from_str(line).unwrap();
        let [x, n, a, group] = ["x", "n", "a", "group"].map(|name| numbers(&case["table"][name]));
        (Units::given(case["model"].as_str().unwrap(), &x, &n).with("a", a).with("group", group), case)
    };
    include_str!("../reference/fits.jsonl").lines().map(read).collect()
}
