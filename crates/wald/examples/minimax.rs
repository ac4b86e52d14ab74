//! Solves a typed problem: a normal mean that is known to lie within three standard errors of 0.

use std::sync::Arc;
use wald::minimax::{Settings, minimax};
use wald::{Interval, Model, Normal, Problem};

fn main() -> wald::Result<()> {
    let model = Model::new(Arc::new(Normal), 1.0)?;
    let problem = Problem::squared(model, Interval::new(-3.0, 3.0))?;
    let answer = minimax(&problem, &Settings::default())?;
    let risk = answer.certificate.bracket();
    println!("{:?}, by {:?}: the minimax risk lies in {}..{}", answer.verdict, answer.method(), risk.lower, risk.upper);
    println!("x = 2.5 is estimated as {}", answer.certificate.rule.apply(&[2.5])?[0]);
    Ok(())
}
