//! Risks and worst cases, with sizes and θ over many powers of ten, priors with atoms, and losses of every shape.

use super::{Finding, Loss, log_uniform};
use crate::calls::options;
use crate::recheck::Plain;
use crate::support::Random;
use wald::Estimator;

/// A model, a θ inside its space, and a wide prior. `most` bounds the variance of a count.
fn model(random: &mut Random, most: f64) -> (Plain, f64, String) {
    let (scale, shape) = (log_uniform(random, 1e-30, 1e30), log_uniform(random, 3.0, 1e9));
    let round = |value: f64| format!("{value:.2e}").parse::<f64>().unwrap();
    match random.pick(&[0, 1, 1, 2, 2, 3, 4, 5]) {
        0 => {
            let wide = scale * log_uniform(random, 1.0, 1e6);
            (Plain::Normal(scale), round(wide * random.normal()), format!("normal(0, {wide:e})"))
        }
        1 => {
            let rare = round(log_uniform(random, 1e-7, 0.5));
            let trials = log_uniform(random, 1.0, most / rare).round();
            let flipped = trials < most && random.uniform() < 0.3;
            (Plain::Binomial(trials), if flipped { 1.0 - rare } else { rare }, "beta(1, 1)".into())
        }
        2 => (
            Plain::Poisson(log_uniform(random, 1e-3, most) / scale),
            round(scale),
            format!("gamma(1, {:e})", 1.0 / scale),
        ),
        3 => {
            let theta = round(log_uniform(random, 10.0 / most.sqrt(), 0.95));
            (Plain::NegBinomial(log_uniform(random, 0.2, 100.0)), theta, "beta(1, 1)".into())
        }
        4 => (Plain::Gamma(2.0 + shape), round(scale), format!("gamma(1, {:e})", 1.0 / scale)),
        _ => (Plain::Variance(shape), round(scale), format!("invgamma(3, {scale:e})")),
    }
}

/// E L(θ, δ(X)). A smooth term needs only some of very many counts.
fn risk(model: Plain, rule: &Estimator, (loss, smooth): (&Loss, bool), theta: f64) -> f64 {
    let grid = model.grid_at(theta, if smooth { 40.0 } else { 1000.0 });
    let bell = smooth && matches!(model, Plain::Binomial(_) | Plain::Poisson(_));
    let stride = if bell { 1 + grid.len() / 1000 } else { 1 };
    let (x, p): (Vec<f64>, Vec<f64>) = grid.iter().zip(model.probabilities(&grid, theta)).step_by(stride).unzip();
    stride as f64 * rule.apply(&x).unwrap().iter().zip(p).map(|(&d, p)| p * loss(theta, d)).sum::<f64>()
}

pub fn examine(random: &mut Random) -> Finding {
    let smooth = random.uniform() < 0.65;
    let (model, centre, slab) = model(random, if smooth { 1e8 } else { 1e4 });
    let se = model.standard_error(centre);
    // A window's edge falls on no estimate.
    let reach = se * random.between(0.5, 3.0);
    let (name, loss): (String, Loss) = match (smooth, random.pick(&[0, 1, 2])) {
        (true, 0) if centre > 0.0 => ("relative".into(), Box::new(|t, d| (d / t - 1.0).powi(2))),
        (true, _) => ("squared".into(), Box::new(|t, d| (d - t).powi(2))),
        (_, 0) => ("absolute".into(), Box::new(|t, d| (d - t).abs())),
        (_, 1) => (format!("within({reach:e})"), Box::new(move |t, d| f64::from((d - t).abs() > reach))),
        _ => (format!("min(abs(d - theta), {reach:e})"), Box::new(move |t, d| (d - t).abs().min(reach))),
    };
    let (low, high) = match model {
        Plain::Normal(_) => (centre - 1e3 * se - centre.abs(), centre + 1e3 * se + centre.abs()),
        Plain::Binomial(_) | Plain::NegBinomial(_) => (0.5 * centre, 0.5 * (1.0 + centre).min(8.0 * centre)),
        _ => (0.25 * centre, 4.0 * centre),
    };
    let near = |steps: f64| (centre + steps * se).clamp(low, high);
    let spike = log_uniform(random, 1e-3, 0.9);
    let rules = [
        "raw".into(),
        format!("bayes({slab})"),
        format!("bayes({spike}*point({centre:e}) + {}*{slab})", 1.0 - spike),
        format!(
            "bayes(0.5*point({centre:e}) + 0.3*point({:e}) + 0.2*point({high:e}))",
            near(random.between(-30.0, 30.0))
        ),
    ];
    let rule = &rules[if name == "squared" {
        random.pick(&[0, 1, 2, 2, 2, 3])
    } else if smooth || name == "absolute" {
        random.pick(&[0, 3])
    } else {
        0
    }];
    let closed = !smooth || name == "relative" || random.uniform() < 0.5;
    let (range, at) =
        (if closed { format!(" --range {low:e}..{high:e}") } else { String::new() }, near(random.between(-5.0, 5.0)));
    let call = format!("--rule {rule} --loss {name} --at {at:e}{range}");
    let found = wald::risk(&model.text(), &options(&call).unwrap());
    let call = format!("risk '{}' {call}", model.text());
    let found = match found {
        Ok(mut comparison) => comparison.rules.remove(0),
        Err(error) => return Finding::refused(&call, &error),
    };
    // Across a jump, or a sharp turn between far atoms, a grid is only of first order.
    let plain = if smooth { *rule != rules[3] } else { model.is_discrete() };
    let slack = if plain { 1e-6 } else { 2e-2 };
    let floor = 1e-12 * loss(centre, centre + se);
    let truth = |theta: f64| risk(model, found.curve.rule(), (&loss, smooth), theta);
    let highest = [-8.0, -5.0, -4.0, -3.0, 0.0, 3.0, 4.0, 5.0, 8.0]
        .map(|steps| truth(near(steps)))
        .into_iter()
        .fold(0.0, f64::max);
    let (ours, worst, exact) = (found.at[0].risk, found.worst.risk, truth(at));
    match (ours - exact).abs() <= slack * exact + floor && worst >= highest * (1.0 - slack) {
        true => Finding::Reached,
        false => {
            Finding::False(format!("{call}: {ours:e} for {exact:e}, and a worst case of {worst:e} for {highest:e}"))
        }
    }
}
