//! Both ends of a bracket, recomputed by plain sums that share no code with the library.

use serde_json::Value;
use wald::Estimator;

/// A model with its argument.
#[derive(Debug, Clone, Copy)]
pub enum Plain {
    Normal(f64),
    Binomial(f64),
    Poisson(f64),
    Gamma(f64),
    NegBinomial(f64),
    Variance(f64),
}

impl Plain {
    pub fn text(self) -> String {
        match self {
            Self::Normal(sd) => format!("normal({sd})"),
            Self::Binomial(trials) => format!("binomial({trials})"),
            Self::Poisson(exposure) => format!("poisson({exposure})"),
            Self::Gamma(shape) => format!("gamma({shape})"),
            Self::NegBinomial(successes) => format!("negbinomial({successes})"),
            Self::Variance(df) => format!("variance({df})"),
        }
    }

    pub fn is_discrete(self) -> bool {
        matches!(self, Self::Binomial(_) | Self::Poisson(_) | Self::NegBinomial(_))
    }

    /// Every count that matters, or a grid that is even in x or in ln x.
    pub fn grid(self, low: f64, high: f64, per_sd: f64) -> Vec<f64> {
        let even =
            |from: f64, to: f64, step: f64| (0..=((to - from) / step) as usize).map(move |i| from + step * i as f64);
        let logs = |least: f64, most: f64, shape: f64| {
            let (below, above) = (9.0 / shape.sqrt() + 36.0 / shape, (1.0 + 10.0 / shape.sqrt() + 40.0 / shape).ln());
            even(least.ln() - below, most.ln() + above, (1.0 / shape.sqrt()).min(1.0) / per_sd).map(f64::exp).collect()
        };
        match self {
            Self::Normal(sd) => even(low - 10.0 * sd, high + 10.0 * sd, sd / per_sd).collect(),
            Self::Binomial(trials) => even(0.0, trials, 1.0).collect(),
            Self::Poisson(exposure) => {
                even(0.0, high * exposure + 12.0 * (high * exposure).sqrt() + 30.0, 1.0).collect()
            }
            Self::NegBinomial(r) => even(0.0, (r + 10.0 * r.sqrt() + 45.0) / low, 1.0).collect(),
            Self::Gamma(shape) => logs(shape / high, shape / low, shape),
            Self::Variance(df) => logs(low, high, 0.5 * df),
        }
    }

    /// The same for one θ, which leaves out the counts far below the mean.
    pub fn grid_at(self, theta: f64, per_sd: f64) -> Vec<f64> {
        let (mean, most) = match self {
            Self::Binomial(trials) => (trials * theta, trials),
            Self::Poisson(exposure) => (exposure * theta, f64::INFINITY),
            _ => return self.grid(theta, theta, per_sd),
        };
        let reach = 12.0 * mean.min(most - mean).sqrt() + 30.0;
        ((mean - reach).max(0.0) as u64..=(mean + reach).min(most) as u64).map(|count| count as f64).collect()
    }

    /// The standard error of the usual estimate.
    pub fn standard_error(self, theta: f64) -> f64 {
        match self {
            Self::Normal(sd) => sd,
            Self::Binomial(trials) => (theta * (1.0 - theta) / trials).sqrt(),
            Self::Poisson(exposure) => (theta / exposure).sqrt(),
            Self::Gamma(shape) => theta / shape.sqrt(),
            Self::NegBinomial(r) => theta * ((1.0 - theta) / r).sqrt(),
            Self::Variance(df) => theta * (2.0 / df).sqrt(),
        }
    }

    /// The probability of each grid point.
    pub fn probabilities(self, grid: &[f64], theta: f64) -> Vec<f64> {
        // For counts, the ratio of each probability to the one before it, multiplied outward from the mean.
        let by_ratios = |mean: f64, ratio: &dyn Fn(f64) -> f64| {
            let (mut p, start) = (vec![0.0; grid.len()], ((mean - grid[0]).round() as usize).min(grid.len() - 1));
            p[start] = 1.0;
            (start + 1..p.len()).for_each(|i| p[i] = p[i - 1] * ratio(grid[i]));
            (0..start).rev().for_each(|i| p[i] = p[i + 1] / ratio(grid[i + 1]));
            p
        };
        let scaled =
            |shape: f64, mean: f64| grid.iter().map(|x| (shape * ((x / mean).ln() + 1.0 - x / mean)).exp()).collect();
        let p: Vec<f64> = match self {
            Self::Normal(sd) => grid.iter().map(|x| (-0.5 * ((x - theta) / sd).powi(2)).exp()).collect(),
            Self::Binomial(n) => by_ratios(n * theta, &|x| (n - x + 1.0) / x * theta / (1.0 - theta)),
            Self::Poisson(exposure) => by_ratios(exposure * theta, &|x| exposure * theta / x),
            Self::NegBinomial(r) => by_ratios(r * (1.0 - theta) / theta, &|x| (x + r - 1.0) / x * (1.0 - theta)),
            Self::Gamma(shape) => scaled(shape, shape / theta),
            Self::Variance(df) => scaled(0.5 * df, theta),
        };
        let total: f64 = p.iter().sum();
        p.into_iter().map(|p| p / total).collect()
    }
}

/// A model on a closed range, with a loss L(θ, d) and its target.
pub struct Recheck<'a> {
    pub model: Plain,
    pub range: (f64, f64),
    pub target: &'a (dyn Fn(f64) -> f64 + Sync),
    pub loss: &'a (dyn Fn(f64, f64) -> f64 + Sync),
}

/// The least value of a function with one minimum between two points, by golden section.
fn least(f: impl Fn(f64) -> f64, (mut a, mut b): (f64, f64), steps: usize) -> f64 {
    const GOLDEN: f64 = 0.618_033_988_749_894_9;
    let (mut left, mut right) = (b - GOLDEN * (b - a), a + GOLDEN * (b - a));
    let (mut at_left, mut at_right) = (f(left), f(right));
    for _ in 0..steps {
        if at_left < at_right {
            (b, right, at_right) = (right, left, at_left);
            left = b - GOLDEN * (b - a);
            at_left = f(left);
        } else {
            (a, left, at_left) = (left, right, at_right);
            right = a + GOLDEN * (b - a);
            at_right = f(right);
        }
    }
    at_left.min(at_right)
}

/// A saved prior as point masses, with a flat stretch cut into this many pieces.
fn atoms(prior: &Value, pieces: f64) -> Vec<(f64, f64)> {
    let number = |value: &Value| value.as_f64().unwrap();
    let list = |name: &str| prior[name].as_array().unwrap().iter();
    match prior["family"].as_str().unwrap() {
        "discrete" => list("support").map(number).zip(list("weights").map(number)).collect(),
        "point" => vec![(number(&prior["value"]), 1.0)],
        "uniform" => {
            let (low, high) = (number(&prior["a"]), number(&prior["b"]));
            (0..pieces as usize).map(|i| (low + (high - low) * (i as f64 + 0.5) / pieces, 1.0 / pieces)).collect()
        }
        "mixture" => (list("weights").map(number).zip(list("components")))
            .flat_map(|(share, part)| atoms(part, pieces).into_iter().map(move |(t, w)| (t, share * w)))
            .collect(),
        other => panic!("{other} is not made of points and flat stretches"),
    }
}

impl Recheck<'_> {
    /// The Bayes risk of a saved prior. Each least loss is sought in this many equal parts of the target's values, which
    /// a loss that is not convex needs.
    pub fn bayes_risk(&self, prior: &Value, per_sd: f64, parts: u32) -> f64 {
        let ((low, high), mut total) = (self.range, 0.0);
        let (atoms, grid) = (atoms(prior, 8.0 * per_sd), self.model.grid(low, high, per_sd));
        assert!(atoms.iter().all(|(theta, weight)| (low..=high).contains(theta) && *weight >= 0.0));
        assert!((atoms.iter().map(|atom| atom.1).sum::<f64>() - 1.0).abs() < 1e-12);
        let p: Vec<Vec<f64>> = atoms.iter().map(|atom| self.model.probabilities(&grid, atom.0)).collect();
        let ends = [low, high].map(self.target);
        for j in 0..grid.len() {
            let joint = atoms.iter().zip(&p).map(|((theta, weight), p)| (*theta, weight * p[j]));
            let joint: Vec<(f64, f64)> = joint.filter(|atom| atom.1 > 1e-22).collect();
            let expected = |d: f64| joint.iter().map(|(theta, mass)| mass * (self.loss)(*theta, d)).sum::<f64>();
            let edge = |i: u32| ends[0].min(ends[1]) + (ends[1] - ends[0]).abs() * f64::from(i) / f64::from(parts);
            let steps = if parts == 1 { 64 } else { 20 };
            total += (0..parts).map(|i| least(expected, (edge(i), edge(i + 1)), steps)).fold(f64::INFINITY, f64::min);
        }
        total
    }

    /// The largest risk of a rule that a grid and a search around its peaks can find.
    pub fn worst(&self, rule: &Estimator, per_sd: f64, points: usize) -> f64 {
        let ((low, high), model) = (self.range, self.model);
        let grid = model.grid(low, high, per_sd);
        let actions = rule.lotteries(&grid).unwrap();
        let risk = |theta: f64| {
            let terms = model.probabilities(&grid, theta).into_iter().zip(&actions).filter(|term| term.0 > 1e-25);
            terms
                .flat_map(|(p, lottery)| lottery.iter().map(move |(d, chance)| p * chance * (self.loss)(theta, *d)))
                .sum::<f64>()
        };
        // Points crowd toward the ends, where a count's standard error is least.
        let place =
            |i: usize| low + (high - low) * (0.5 * std::f64::consts::PI * i as f64 / points as f64).sin().powi(2);
        let thetas: Vec<f64> = (0..=points).map(|i| place(i).min(high)).collect();
        let risks: Vec<f64> = thetas.iter().map(|&theta| risk(theta)).collect();
        let peaks = (1..points).filter(|&i| risks[i] >= risks[i - 1].max(risks[i + 1]));
        let summits = peaks.map(|i| -least(|theta| -risk(theta), (thetas[i - 1], thetas[i + 1]), 18));
        summits.chain(risks.iter().copied()).fold(0.0, f64::max)
    }
}
