//! Every unit's whole distribution of rank. Given the nodes, the count of better units is Poisson-binomial.

use super::count::Count;
use super::{Field, Group, Ranking, Ranks, add_scaled, moves_too_far};
use crate::Result;
use crate::compare::cells::Line;
use crate::compare::sweep::{Slice, Step, sweep};
use crate::numeric::chebyshev::ORDER;

/// A probability below this is within the quadrature's error of 0. One that misses a level by less reaches it.
const RESOLUTION: f64 = 1e-12;

pub(super) fn rank(field: &Field, line: &Line, ranking: &Ranking, ranks: &mut Ranks) -> Result<()> {
    // For each group and each of its units, the probability of each rank.
    let mut tables: Vec<_> = field.groups.iter().map(|group| vec![vec![0.0; ranks.units]; group.units.len()]).collect();
    sweep(line, &field.thetas, ranking.monitor, |slice| {
        if slice.divisible && is_too_wide(field, slice) {
            return Step::Halve;
        }
        let (totals, owns): (Vec<Count>, Vec<Vec<Count>>) =
            field.groups.iter().map(|group| counts(group, slice)).unzip();
        let mut after = vec![Count::surely(0); totals.len()];
        (1..totals.len()).rev().for_each(|group| after[group - 1] = after[group].plus(&totals[group]));
        let mut before = Count::surely(0);
        for (group, (table, owns)) in tables.iter_mut().zip(owns).enumerate() {
            let others = std::cell::LazyCell::new(|| before.plus(&after[group]));
            for (chances, own) in table.iter_mut().zip(owns).filter(|(_, own)| !own.chances.is_empty()) {
                let count = if totals.len() > 1 { others.plus(&own) } else { own };
                let places = chances.iter_mut().skip(count.least).zip(&count.chances);
                places.for_each(|(sum, density)| *sum += slice.spot.cell.integral(density));
            }
            before = before.plus(&totals[group]);
        }
        Step::Next
    })?;
    for (unit, chances) in field.groups.iter().flat_map(|group| &group.units).zip(tables.iter().flatten()) {
        ranks.set(*unit, summarise(chances, ranking.level, ranks.top));
    }
    Ok(())
}

fn is_too_wide(field: &Field, slice: &Slice) -> bool {
    let mut total = [[0.0; ORDER]; 3];
    for group in &field.groups {
        for (weight, given) in group.weights.iter().zip(group.cumulants(slice)) {
            if moves_too_far(&given) {
                return true;
            }
            add_scaled(&mut total, *weight, &given);
        }
    }
    moves_too_far(&total)
}

/// The count of a group's units, and for each of them the count of the others times its own density.
fn counts(group: &Group, slice: &Slice) -> (Count, Vec<Count>) {
    let (mut total, mut owns) = (Count::default(), vec![Count::default(); group.units.len()]);
    for (node, weight) in group.weights.iter().enumerate() {
        let (active, idle) = slice.among(group.at(node));
        let mut count = Count::surely(0);
        for p in idle.filter(|p| *p > 0.0) {
            if p == 1.0 { count.least += 1 } else { count.include(&[p; ORDER]) }
        }
        active.iter().for_each(|unit| count.include(&unit.above));
        for unit in active {
            let density = unit.density.map(|density| weight * density);
            owns[unit.index - group.at(node).start].add(&density, &count.without(&unit.above));
        }
        total.add(&[*weight; ORDER], &count);
    }
    (total, owns)
}

/// The mean rank, its interval, and the chance of being among the best.
fn summarise(chances: &[f64], level: Option<f64>, top: Option<usize>) -> [f64; 4] {
    let total: f64 = chances.iter().sum();
    let quantile = |share: f64| {
        let mut below = 0.0;
        let reaches = |chance: &f64| {
            below += chance / total;
            below >= share - RESOLUTION
        };
        chances.iter().position(reaches).map_or(chances.len(), |place| place + 1) as f64
    };
    let mean = 1.0 + chances.iter().enumerate().map(|(better, chance)| better as f64 * chance).sum::<f64>() / total;
    let [mean, lower, upper] =
        level.map_or([f64::NAN; 3], |level| [mean.max(1.0), quantile(0.5 - 0.5 * level), quantile(0.5 + 0.5 * level)]);
    let p_top = top.map_or(f64::NAN, |top| (chances[..top].iter().sum::<f64>() / total).min(1.0));
    [mean, lower, upper, if p_top < RESOLUTION { 0.0 } else { p_top }]
}
