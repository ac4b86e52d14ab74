//! A new family from T, η, A, h and a carrier: Rayleigh speeds, p(x | θ) = (x/θ) e^{−x²/2θ}.

use wald::{Family, Interval, OneParameter, Options, Outcomes};

pub struct Rayleigh;

#[rustfmt::skip]
impl Family for Rayleigh {
    type Parameter = f64;
    type Observation = f64;
    type Statistic = f64;

    fn name(&self) -> &str { "rayleigh" }
    fn statistic(&self, x: f64) -> f64 { x * x }
    fn natural(&self, theta: f64) -> f64 { -0.5 / theta }
    fn log_partition(&self, theta: f64) -> f64 { theta.ln() }
    fn log_base(&self, x: f64) -> f64 { x.ln() }
    fn log_carrier(&self, theta: f64) -> f64 { -theta.ln() }
}

#[rustfmt::skip]
impl OneParameter for Rayleigh {
    fn parameters(&self) -> Interval { Interval::POSITIVE }
    fn outcomes(&self, _size: f64) -> Outcomes { Outcomes::Continuous(Interval::POSITIVE) }
}

fn main() -> wald::Result<()> {
    let mut options = Options { prior: Some("conjugate(8, 3)".into()), ..Default::default() };
    options.scope.families.push(std::sync::Arc::new(Rayleigh));
    println!("{}", wald::risk("rayleigh", &options)?.summary().join("\n"));

    options.pool = true;
    let (fit, rows) = wald::estimate("speed ~ rayleigh", &[("speed", &[2.1, 3.4, 1.2, 4.0])], &options)?;
    println!("{}", fit.summary(&rows.tally).join("\n"));
    Ok(())
}
