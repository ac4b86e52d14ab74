//! The estimates of a rule that may leave some to chance. No coin is flipped: such a row gets its lottery instead.

use crate::command::estimate::rows::Values;
use crate::command::minimax::lottery_in_words;
use crate::loss::Shape;
use crate::spec::RuleSpec;
use crate::words::digits;
use crate::{Cost, Estimator, Result};
use rustc_hash::FxHashMap;

/// What a rule gives some observations.
pub(in crate::command::estimate) struct Drawn {
    /// Each one's estimate, or NaN where that is left to chance.
    pub estimates: Vec<f64>,
    /// The lotteries in words, each with the places of the observations that get it.
    lotteries: Vec<(String, Vec<usize>)>,
}

impl Drawn {
    pub const LEGEND: &str =
        "Where the rule chooses by chance, `estimate` is empty and `lottery` lists what to draw it from.";

    /// Whether a rule could randomise. One for a continuous model, or under a convex loss, never needs to.
    pub fn may_randomise(cost: &Cost, rule: &RuleSpec) -> bool {
        match rule {
            RuleSpec::Minimax => cost.shape == Shape::NotConvex && cost.family.outcomes(1.0).are_counts(),
            RuleSpec::Saved(saved) => saved.estimator.randomises(),
            _ => false,
        }
    }

    pub fn new(rule: &Estimator, pooled: &[f64]) -> Result<Self> {
        if !rule.randomises() {
            return Ok(Self { estimates: rule.actions_of_many(pooled)?, lotteries: Vec::new() });
        }
        let mut alike: FxHashMap<u64, Vec<usize>> = FxHashMap::default();
        pooled.iter().enumerate().for_each(|(place, y)| alike.entry(y.to_bits()).or_default().push(place));
        let mut drawn = Self { estimates: vec![f64::NAN; pooled.len()], lotteries: Vec::new() };
        for places in alike.into_values() {
            match &rule.lotteries(&[pooled[places[0]]])?[0] {
                sure if sure.len() == 1 => places.iter().for_each(|&place| drawn.estimates[place] = sure[0].0),
                lottery => drawn.lotteries.push((lottery_in_words(lottery, |value| digits(value, 15)), places)),
            }
        }
        Ok(drawn)
    }

    /// The column of lotteries for so many rows, from each group of rows and what it was given.
    pub fn column<'a>(rows: usize, groups: impl Iterator<Item = (&'a [u32], &'a Self)>) -> (Vec<f64>, Values) {
        let (mut column, mut words) = (vec![f64::NAN; rows], Vec::new());
        for (group, drawn) in groups {
            for (lottery, places) in &drawn.lotteries {
                places.iter().for_each(|&place| column[group[place] as usize] = words.len() as f64);
                words.push(lottery.clone());
            }
        }
        (column, Values::Words(words))
    }
}
