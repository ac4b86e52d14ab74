//! Each arm's posterior, test by test.

use super::excerpt::{least, named};
use super::{Estimates, Unit};
use crate::Chart;
use crate::chart::Ink;
use crate::chart::distribution::{bulk, draw, widened};
use crate::grid::clipped;
use wald::words::{exact, percent};
use wald::{Column, Distribution, Fit, Frame, Interval, Rows};

const MOST_TESTS: usize = 4;
/// There are so many colours.
const MOST_ARMS: usize = 6;

/// The arms of one test that are most likely to be best.
#[derive(Clone)]
pub(super) struct Test {
    name: Option<String>,
    pub arms: Vec<(Unit, Distribution)>,
    /// How many arms it has in all.
    size: usize,
}

/// The units of the first few tests, each with its name.
fn members(fit: &Fit, frame: &Frame, rows: &Rows) -> Vec<(Option<String>, Vec<usize>)> {
    let Some(column) = named(fit, frame, &fit.plan().options().group) else {
        return vec![(None, (0..rows.units()).collect())];
    };
    let key = |row: usize| match column {
        Column::Labels { codes, levels } => levels.get(codes[row] as usize).map(|_| f64::from(codes[row])),
        Column::Numbers(values) => Some(values[row]).filter(|value| !value.is_nan()),
    };
    let unit =
        |row: usize| rows.index.as_ref().filter(|_| rows.samples.is_some()).map_or(row, |index| index[row] as usize);
    let mut tests: Vec<(f64, Vec<usize>)> = Vec::new();
    for (key, unit) in (0..frame.rows).filter_map(|row| Some((key(row)?, unit(row)))).filter(|arm| arm.1 < rows.units())
    {
        match tests.iter().position(|test| test.0 == key) {
            Some(test) => tests[test].1.push(unit),
            None if tests.len() < MOST_TESTS => tests.push((key, vec![unit])),
            None => {}
        }
    }
    let finish = |(key, mut units): (f64, Vec<usize>)| {
        units.sort_unstable();
        units.dedup();
        let name = if let Column::Labels { levels, .. } = column { levels[key as usize].clone() } else { exact(key) };
        (Some(name), units)
    };
    tests.into_iter().map(finish).collect()
}

impl Test {
    /// The first tests in a frame. There are none if the fit gives no posteriors.
    pub fn first(fit: &Fit, frame: &Frame, rows: &Rows, unit: &dyn Fn(usize) -> Unit) -> Vec<Test> {
        let merit = rows.distinct("p_best").or(rows.distinct("estimate"));
        let tests = fit.with_posteriors(frame, |posteriors| {
            let test = |(name, units): (Option<String>, Vec<usize>)| {
                let keyed = units.iter().map(|&i| (merit.map_or(0.0, |merit| -merit[rows.place(i)]), i));
                let mut best: Vec<usize> = least(keyed, MOST_ARMS).into_iter().map(|kept| kept.1).collect();
                best.sort_unstable();
                let arms = best.into_iter().filter_map(|i| Some((unit(i), posteriors.of(i).ok()??))).collect();
                Test { name, arms, size: units.len() }
            };
            Ok(members(fit, frame, rows).into_iter().map(test).filter(|test| !test.arms.is_empty()).collect())
        });
        tests.unwrap_or_default()
    }
}

impl Estimates {
    pub(super) fn arms(&self) -> Vec<Chart> {
        self.excerpt.tests.iter().map(|test| self.test(test)).collect()
    }

    fn test(&self, test: &Test) -> Chart {
        let group = self.fit.plan().options().group.as_deref();
        let whose = match test.arms.len() < test.size {
            true => format!("the {} leading posteriors of {}", test.arms.len(), test.size),
            false => "each posterior".into(),
        };
        let title = match group.zip(test.name.as_ref()) {
            Some((group, name)) => format!("{group} {}: {whose}", clipped(name, 24)),
            None => whose[..1].to_uppercase() + &whose[1..],
        };
        let units: Vec<&Unit> = test.arms.iter().map(|arm| &arm.0).collect();
        let entry = |(label, unit): (String, &&Unit)| match self.excerpt.value(unit, "p_best") {
            chance if chance.is_nan() => clipped(&label, 30),
            chance => format!("{}: best with chance {}", clipped(&label, 24), percent(chance)),
        };
        let entries: Vec<String> = self.labels_without(&units, group).into_iter().zip(&units).map(entry).collect();
        let drawn: Vec<_> =
            test.arms.iter().enumerate().map(|(i, arm)| (&*entries[i], Ink::Series(i), &arm.1)).collect();
        let span = test.arms.iter().map(|arm| bulk(&arm.1, 1e-3)).reduce(Interval::hull).unwrap_or(Interval::LINE);
        let mut chart = Chart::new(title, self.scale(), "density");
        draw(&mut chart, &drawn, widened(span, 0.04), 0.0);
        chart
    }
}
