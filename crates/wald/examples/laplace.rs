//! A likelihood that is no exponential family, from its density alone: p(x | θ) = e^{−|x − θ|/b} / 2b.

use wald::{Argument, Arguments, Interval, Likelihood, Measure, Options, Outcomes, Point, Space};

pub struct DoubleExponential;

#[rustfmt::skip]
impl Likelihood for DoubleExponential {
    fn name(&self) -> &str { "doubleexp" }
    fn parameter_space(&self) -> Space { Space::Real(Interval::LINE) }
    fn sample_space(&self, _b: f64) -> Outcomes { Outcomes::Continuous(Interval::LINE) }
    fn log_density(&self, x: f64, theta: Point, b: f64) -> f64 { -(x - theta.value).abs() / b - (2.0 * b).ln() }

    // What else is known of it.
    fn arguments(&self) -> Arguments { vec![Argument::new("b", Measure::Scale)].into() }
    fn is_location(&self) -> bool { true }
    fn kinks_in_x(&self, theta: f64, _b: f64) -> Vec<f64> { vec![theta] }
}

fn main() -> wald::Result<()> {
    let mut plain = Options::default();
    plain.scope.families.push(std::sync::Arc::new(DoubleExponential));
    let under = |prior: &str| Options { prior: Some(prior.into()), ..plain.clone() };

    let (fit, rows) = wald::estimate("2.5 ~ doubleexp(1)", &[], &under("normal(0, 2)"))?;
    println!("{}\n", fit.summary(&rows.tally).join("\n"));
    println!("{}\n", wald::risk("doubleexp(1)", &under("normal(0, 2)"))?.summary().join("\n"));

    let bounded = Options { range: Some(Interval::new(-2.0, 2.0)), ..plain.clone() };
    println!("{}\n", wald::minimax("doubleexp(1)", &bounded)?.summary().join("\n"));

    let x = [-4.1, -3.2, -2.9, -2.4, 0.3, 2.2, 2.8, 3.1, 3.9, 5.0];
    let (fit, rows) = wald::estimate("x ~ doubleexp(1)", &[("x", &x)], &under("learn(npmle)"))?;
    println!("{}", fit.summary(&rows.tally).join("\n"));
    Ok(())
}
