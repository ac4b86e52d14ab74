//! The share of a table's units that is in each of some states.

use crate::learn::ascent::{Local, ascend};
use crate::model::Likelihood;
use crate::numeric::chart::Points;
use crate::numeric::special::normalise_logs;
use crate::numeric::threads::Share;
use crate::numeric::vector::add_scaled;
use crate::posterior::Sample;
use crate::{Error, Result};

/// The most states whose shares are learnt.
const MOST_STATES: usize = 100;
/// Units summed by one thread at a time.
const BLOCK: usize = 4096;

/// The shares that maximise the likelihood with one more unit in each state, so that none is ruled out; and whether
/// the search converged. `frequency` is how many units each one stands for.
pub fn learn_shares(
    family: &dyn Likelihood,
    states: &[f64],
    sample: &Sample,
    frequency: Option<&[f64]>,
) -> Result<(Vec<f64>, bool)> {
    let count = states.len();
    require!(count <= MOST_STATES, Limit: "shares are learnt for at most {MOST_STATES} states; give a prior");
    let points = Points::new(states.to_vec());
    let joint = |unit: usize, logs: &[f64]| {
        let mut joint = logs.to_vec();
        family.add_log_likelihood(sample.data(unit), &points, &mut joint);
        (normalise_logs(&mut joint), joint)
    };
    let units: Vec<usize> =
        (0..sample.len()).filter(|&unit| !sample.x[unit].is_nan() && sample.size[unit].is_normal()).collect();
    if let Some(&unit) = units.iter().find(|&&unit| !joint(unit, &vec![0.0; count]).0.is_finite()) {
        return Err(Error::new("this value is impossible in every state; correct it, or the states").at_row(unit));
    }
    let times = |unit: usize| frequency.map_or(1.0, |frequency| frequency[unit]);
    let total = count as f64 + units.iter().map(|&unit| times(unit)).sum::<f64>();
    // In the logs a of the shares, Σ ln Σ e^a p + Σ a − total × ln Σ e^a.
    let objective = |logs: &[f64]| {
        let block = |units: &[usize]| {
            let mut local = Local::zero(count);
            units.iter().for_each(|&unit| add_log_sum(&mut local, times(unit), joint(unit, logs)));
            local
        };
        let blocks: Vec<Local> = units.chunks(BLOCK).shared_map(1, block).collect();
        let mut local = blocks.iter().fold(Local::zero(count), |sum, block| sum.plus(1.0, block));
        let mut shares = logs.to_vec();
        add_log_sum(&mut local, -total, (normalise_logs(&mut shares), shares));
        logs.iter().enumerate().for_each(|(state, &log)| local.add(state, [log, 1.0, 0.0]));
        local.pin(0);
        local
    };
    let summit = ascend(objective, vec![0.0; count], &vec![2.0; count], 1e-9);
    let mut shares = summit.at;
    normalise_logs(&mut shares);
    Ok((shares, summit.converged))
}

/// Adds a multiple of a log-sum-exp, given its value and its terms' shares, which are its gradient.
fn add_log_sum(local: &mut Local, factor: f64, (value, shares): (f64, Vec<f64>)) {
    local.value += factor * value;
    for (i, &share) in shares.iter().enumerate() {
        local.add(i, [0.0, factor * share, factor * share]);
        add_scaled(&mut local.hessian[i * shares.len()..], -factor * share, &shares[..=i]);
    }
}
