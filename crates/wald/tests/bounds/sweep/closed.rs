//! Minimax problems on closed ranges, with both ends of the bracket rechecked from the saved file.

use super::{Finding, Loss, log_uniform};
use crate::calls::with_saved;
use crate::recheck::{Plain, Recheck};
use crate::support::Random;
use wald::{Interval, Options};

/// What interval arithmetic may add to each end of a bracket.
const PROOF_SLACK: f64 = 1e-10;

/// A model with a range from 0.05 to 40 standard errors wide, or as much of that as its space allows.
fn model(random: &mut Random) -> (Plain, f64, f64) {
    let width = log_uniform(random, 0.05, 40.0);
    let on_edge = random.uniform() < 0.25;
    match random.pick(&[0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5]) {
        0 => {
            let sd = log_uniform(random, 1e-3, 1e3);
            let low = sd * random.between(-30.0, 30.0);
            (Plain::Normal(sd), low, low + sd * width)
        }
        1 => {
            let trials = log_uniform(random, 1.0, 2000.0).round();
            let low = if on_edge { 0.0 } else { random.uniform() * 0.9 };
            let angle = (low.sqrt().asin() + 0.5 * width / trials.sqrt()).min(std::f64::consts::FRAC_PI_2);
            (Plain::Binomial(trials), low, angle.sin().powi(2))
        }
        2 => {
            let (exposure, count) =
                (log_uniform(random, 1e-2, 1e4), if on_edge { 0.0 } else { log_uniform(random, 0.01, 300.0) });
            (Plain::Poisson(exposure), count / exposure, (count.sqrt() + 0.5 * width).powi(2) / exposure)
        }
        3 => {
            let (successes, low) = (log_uniform(random, 1.0, 50.0).round(), random.between(0.1, 0.8));
            (Plain::NegBinomial(successes), low, (low + width * low * ((1.0 - low) / successes).sqrt()).min(0.98))
        }
        family => {
            let (shape, low) = (log_uniform(random, 1.0, 300.0), log_uniform(random, 1e-3, 1e3));
            let model = if family == 4 { Plain::Gamma(shape) } else { Plain::Variance(2.0 * shape) };
            (model, low, low * (width / shape.sqrt()).min(4.0).exp())
        }
    }
}

/// A loss for the target g, in the language and as a function.
fn loss(random: &mut Random, model: Plain, low: f64, g: fn(f64) -> f64, spread: f64) -> (String, Loss) {
    let (a, q) = (random.between(-3.0, 3.0) / spread, random.between(0.05, 0.95));
    let positive = low > 0.0 && g(low) > 0.0;
    let pinball = model.is_discrete() || random.uniform() < 0.1;
    match random.pick(&[0, 0, 1, 2, 3, 4, 5, 6, 7]) {
        1 if positive => ("relative".into(), Box::new(move |t, d| (d / g(t) - 1.0).powi(2))),
        2 if positive => ("weighted(1/theta)".into(), Box::new(move |t, d| (d - g(t)).powi(2) / t)),
        3 => (format!("linex({a})"), Box::new(move |t, d| (a * (d - g(t))).exp_m1() - a * (d - g(t)))),
        4 if pinball => ("absolute".into(), Box::new(move |t, d| (d - g(t)).abs())),
        5 if pinball => (format!("quantile({q})"), Box::new(move |t, d| (g(t) - d) * (q - f64::from(g(t) < d)))),
        6 => ("(d - g)^4".into(), Box::new(move |t, d| (d - g(t)).powi(4))),
        7 => {
            let scale = spread * spread;
            let loss = move |t: f64, d: f64| (d - g(t)).powi(2) * (scale + (d - g(t)).powi(2));
            (format!("(d - g)^2 * ({scale} + (d - g)^2)"), Box::new(loss))
        }
        _ => ("squared".into(), Box::new(move |t, d| (d - g(t)).powi(2))),
    }
}

pub fn convex(random: &mut Random) -> Finding {
    let (model, low, high) = model(random);
    let (target, g): (&str, fn(f64) -> f64) = match random.pick(&[0, 0, 0, 0, 1, 2, 3]) {
        1 if low > 0.0 => ("log(theta)", f64::ln),
        2 if low > 0.0 => ("1/theta", f64::recip),
        3 if low >= 0.0 => ("theta^2", |theta| theta * theta),
        _ => ("theta", |theta| theta),
    };
    let (name, loss) = loss(random, model, low, g, (g(high) - g(low)).abs());
    examine(model, (low, high), (target, g), (name, loss), true)
}

/// A few counts, under a loss that stops growing.
pub fn not_convex(random: &mut Random) -> Finding {
    let (trials, low) = (log_uniform(random, 1.0, 40.0).round(), random.pick(&[0.0, 0.1, 0.3]));
    let (high, reach) = (random.pick(&[0.5, 0.8, 1.0]), log_uniform(random, 0.02, 0.2));
    let loss: (String, Loss) = match random.pick(&[0, 1, 2]) {
        0 => (format!("min((d - theta)^2, {reach}^2)"), Box::new(move |t, d| (d - t).powi(2).min(reach * reach))),
        1 => (
            format!("1 - exp(-((d - theta)/{reach})^2)"),
            Box::new(move |t, d| 1.0 - (-((d - t) / reach).powi(2)).exp()),
        ),
        _ => (format!("min(abs(d - theta), {reach})"), Box::new(move |t, d| (d - t).abs().min(reach))),
    };
    examine(Plain::Binomial(trials), (low, high), ("theta", |theta| theta), loss, false)
}

fn examine(
    model: Plain,
    (low, high): (f64, f64),
    (target, g): (&str, fn(f64) -> f64),
    (name, loss): (String, Loss),
    convex: bool,
) -> Finding {
    let call = format!("minimax '{}' --range {low}..{high} --target '{target}' --loss '{name}'", model.text());
    let range = Some(Interval::new(low, high));
    let options = Options { range, target: Some(target.into()), loss: Some(name.clone()), ..Options::default() };
    let reopened = wald::minimax(&model.text(), &options).and_then(|best| {
        let saved = best.to_save()?;
        let options = with_saved(Options { rules: vec!["@saved".into()], ..Options::default() }, saved.to_string());
        Ok((best, saved, wald::risk(&model.text(), &options)?.rules.remove(0)))
    });
    let (best, saved, assessed) = match reopened {
        Ok(found) => found,
        Err(error) => return Finding::refused(&call, &error),
    };
    let rule = assessed.curve.rule();
    // Across a corner the plain trapezoid rule is only of second order.
    let cornered = !model.is_discrete() && (name == "absolute" || name.starts_with("quantile"));
    let (points, slack) = if cornered { (40, 5e-7) } else { (200, 2e-11) };
    let recheck = Recheck { model, range: (low, high), target: &g, loss: &*loss };
    let contradiction = |per_sd: f64| {
        let worst = recheck.worst(rule, if cornered { 80.0 * per_sd } else { per_sd }, points);
        let bayes_risk = match &saved["prior"] {
            // The constant risk of this prior's rule is its Bayes risk.
            prior if prior["family"] == "beta" => recheck.worst(rule, per_sd, 1),
            prior => recheck.bayes_risk(prior, per_sd, if convex { 1 } else { 200 }),
        };
        let upper = best.risk.upper.min(assessed.worst.risk);
        let untrue = best.risk.lower > bayes_risk * (1.0 + slack) || upper < worst * (1.0 - slack);
        untrue.then(|| format!("{call}: {:?} and {upper} against {bayes_risk} and {worst}", best.risk))
    };
    // A rule may turn too sharply for the coarse sums, so only the fine ones can convict.
    if let Some(finding) = [8.0, 40.0, 3000.0][..if cornered { 2 } else { 3 }]
        .iter()
        .try_fold(String::new(), |_, &per_sd| contradiction(per_sd))
    {
        return Finding::False(finding);
    }
    let verified = match wald::verify("@saved", &with_saved(Options::default(), saved.to_string())) {
        Ok(proof) => {
            let above = best.risk.lower > proof.risk.lower * (1.0 + PROOF_SLACK);
            if above || proof.rule_is_proved && best.risk.upper < proof.risk.upper * (1.0 - PROOF_SLACK) {
                return Finding::False(format!("{call}: {:?} against the proved {:?}", best.risk, proof.risk));
            }
            Finding::Verified(proof.risk.gap() <= proof.tolerance)
        }
        Err(error) if error.cause == wald::Cause::Invalid => Finding::Reached,
        Err(_) => Finding::Verified(false),
    };
    // Without convexity no gap is promised.
    if best.converged() || !convex { verified } else { Finding::Missed(format!("{call}: gap {:.1e}", best.risk.gap())) }
}
