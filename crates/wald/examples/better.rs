//! Finds P(θ_A > θ_B) for two conversion rates: 148 in 7,997 and 42 in 2,606, under a uniform prior.

use std::sync::Arc;
use wald::compare::chance_above;
use wald::{Binomial, Law, Model, Posterior};

fn main() -> wald::Result<()> {
    let prior = Law::Beta { alpha: 1.0, beta: 1.0 }.into();
    let a = Posterior::new(&Model::new(Arc::new(Binomial), 7997.0)?, &prior, 148.0)?;
    let b = Posterior::new(&Model::new(Arc::new(Binomial), 2606.0)?, &prior, 42.0)?;
    println!("P(theta_A > theta_B) = {:.8}", chance_above(&a, &b)?);
    Ok(())
}
