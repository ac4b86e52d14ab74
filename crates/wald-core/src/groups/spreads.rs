//! What a two-level prior says of the true values.

use super::marginal::mixture;
use super::{GroupPrior, Stratum};
use crate::distribution::mixed_moments;
use crate::learn::{Estimated, Population};
use crate::{Interval, Tails};

/// The centre and the spreads of a learnt prior, on the link scale.
#[derive(Debug, Clone, Copy)]
pub struct Spreads {
    /// The mean of the groups' levels.
    pub centre: Estimated,
    /// The sd of the groups' levels.
    pub between: Estimated,
    /// The root mean square distance of a unit from its group's level.
    pub within: Estimated,
}

impl Spreads {
    /// The true values on θ's own scale, across all groups. An interval joins, in quadrature, the changes that taking
    /// the centre and each spread to the ends of their own intervals would make.
    pub fn population(&self, prior: &GroupPrior) -> Population {
        let moments = |[centre, between, within]: [f64; 3]| {
            let lone = GroupPrior { form: prior.form, strata: vec![Stratum { weight: 1.0, centre, between, within }] };
            let laws = lone.scenarios(0.5).into_iter().map(|(weight, law)| (weight, law.moments()));
            <[f64; 2]>::from(mixed_moments(&laws.collect::<Vec<_>>()))
        };
        let all = [self.centre, self.between, self.within];
        let middle = all.map(|value| value.estimate);
        let space = prior.scenarios(1.0)[0].1.support();
        let [mean, sd] = [(0, space), (1, Interval::POSITIVE)].map(|(order, range)| {
            let (estimate, mut squares) = (moments(middle)[order], [0.0; 2]);
            for (i, value) in all.iter().enumerate() {
                for end in [value.lower, value.upper] {
                    let mut moved = middle;
                    moved[i] = end;
                    let change = moments(moved)[order] - estimate;
                    squares[usize::from(change > 0.0)] += change * change;
                }
            }
            let [lower, upper] =
                [estimate - squares[0].sqrt(), estimate + squares[1].sqrt()].map(|end| range.clip(end));
            Estimated { estimate, lower, upper }
        });
        let (new_unit, tail) = (mixture(prior.scenarios(0.05).into_iter(), space), Tails::below(0.025));
        Population { mean, sd, prediction: Interval::new(new_unit.quantile(tail), new_unit.quantile(tail.flipped())) }
    }
}
