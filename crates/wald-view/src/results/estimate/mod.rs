//! `wald estimate`.

mod excerpt;
mod pictures;

pub use excerpt::Excerpt;

use super::Show;
use crate::grid::{ENDS, WHOLE, count};
use crate::{Cells, Chart, Grid};
use excerpt::Unit;
use std::collections::BTreeMap;
use wald::{Fit, Result, words};

/// The input's cells, for the rows that [`Excerpt::rows`] lists.
#[derive(Clone, Default)]
pub struct Inputs {
    /// What the table is called.
    pub name: String,
    /// The names of its columns.
    pub header: Vec<String>,
    /// The columns that the call uses.
    pub used: Vec<usize>,
    /// The text of each row's cells.
    pub cells: BTreeMap<usize, Vec<String>>,
}

/// A fit with its results, ready to be shown.
pub struct Estimates {
    /// The prior or rule.
    pub fit: Fit,
    /// The results.
    pub excerpt: Excerpt,
    /// The input beside them.
    pub inputs: Inputs,
}

impl Excerpt {
    /// The input rows whose cells are shown. There are none if rows were pooled.
    pub fn rows(&self) -> Vec<usize> {
        let shown = self.first.iter().chain(&self.last).chain(self.extremes.iter().flatten());
        shown.filter(|unit| unit.sample.is_none()).map(|unit| unit.place).collect()
    }

    /// Where a column is among the results.
    fn column(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|known| known == name)
    }
}

impl Estimates {
    /// The input's columns for these units, or else their samples' labels and sizes.
    fn described(&self, title: &str, units: &[&Unit]) -> Grid {
        let mut grid = Grid::new(title);
        let samples: Vec<_> = units.iter().filter_map(|unit| unit.sample.as_ref()).collect();
        if let Some((label, _)) = samples.first() {
            if label.is_some() {
                let needs = self.fit.plan().needs().iter();
                let name = needs.filter(|need| need.role == wald::Role::Label).map(|need| &*need.name).next();
                grid = grid.text(name.unwrap_or("group"), samples.iter().filter_map(|sample| sample.0.clone()));
            }
            return grid.numbers("n", samples.iter().map(|sample| sample.1));
        }
        for (i, name) in self.inputs.header.iter().enumerate() {
            let cell = |unit: &&Unit| self.inputs.cells.get(&unit.place).and_then(|row| row.get(i)).cloned();
            grid = grid.text(name, units.iter().map(|unit| cell(unit).unwrap_or_default()));
            grid.spare.extend((!self.inputs.used.contains(&i)).then_some(i));
        }
        grid
    }

    /// The significant digits that show an estimate to at least two digits of its uncertainty.
    fn digits(&self, units: &[&Unit]) -> usize {
        let excerpt = &self.excerpt;
        let spread =
            excerpt.column("posterior_sd").map(|sd| (sd, 1.0)).or(excerpt.column("max_risk").map(|risk| (risk, 0.5)));
        let ratio = |unit: &&Unit| spread.map(|(i, power)| unit.values[0].abs() / unit.values[i].powf(power));
        let sharpest = units.iter().filter_map(ratio).filter(|ratio| ratio.is_finite()).fold(1.0, f64::max);
        (sharpest.log10() as usize + 3).clamp(4, 15)
    }

    fn grid(&self, title: &str, units: &[&Unit]) -> Grid {
        let (mut grid, digits) = (self.described(title, units), self.digits(units));
        for (i, name) in self.excerpt.names.iter().enumerate() {
            let located = ["estimate", "lower", "upper"].contains(&&**name);
            grid = grid.precise(name, units.iter().map(|unit| unit.values[i]), if located { digits } else { 4 });
        }
        grid
    }

    /// What to call each unit: its first text, or else its first cell that the formula does not use, or its place.
    fn labels(&self, units: &[&Unit]) -> Vec<String> {
        let grid = self.described("", units);
        let texts = |column: &&(String, Cells)| matches!(column.1, Cells::Text(_)) && !column.1.is_numeric();
        let pooled =
            grid.columns.first().filter(|column| self.fit.plan().pools() && matches!(column.1, Cells::Text(_)));
        let distinct =
            |column: &&(String, Cells)| column.1.shown().iter().collect::<std::collections::BTreeSet<_>>().len();
        let named = grid.columns.iter().filter(texts).rev().max_by_key(distinct);
        match pooled.or(named).or(grid.spare.first().map(|&i| &grid.columns[i])) {
            Some((name, cells)) if cells.is_numeric() => {
                cells.shown().iter().map(|cell| format!("{name} {cell}")).collect()
            }
            Some((_, cells)) => cells.shown(),
            None if self.excerpt.units == 1 => vec![String::new(); units.len()],
            None => units.iter().map(|unit| format!("row {}", unit.place + 1)).collect(),
        }
    }
}

impl Show for Estimates {
    fn question(&self) -> String {
        let head = self.fit.head(&self.excerpt.tally);
        let formula = head["formula"].as_str().unwrap_or_default();
        let target = match (&*self.target(), self.fit.belief().map(|belief| belief.family().name())) {
            ("theta", Some("normal")) => "the true mean".into(),
            ("theta", Some("binomial" | "negbinomial")) => "the true probability".into(),
            ("theta", Some("poisson" | "gamma")) => "the true rate".into(),
            ("theta", Some("variance")) => "the true variance".into(),
            (target, _) => target.to_string(),
        };
        let of = if self.inputs.name.is_empty() { String::new() } else { format!(" of {}", self.inputs.name) };
        let units = if self.fit.plan().pools() { "samples" } else { "rows" };
        match self.excerpt.units {
            1 => format!("What is {target}, given {formula}?"),
            all => format!("What is {target} in each of the {} {units}{of}, given {formula}?", count(all)),
        }
    }

    fn sentences(&self) -> Vec<String> {
        self.fit.summary(&self.excerpt.tally)
    }

    fn headlines(&self) -> Vec<String> {
        let excerpt = &self.excerpt;
        let ends = excerpt.extremes.iter().filter(|_| excerpt.components.is_empty());
        let units: Vec<&Unit> = ends.filter_map(|units| units.first()).collect();
        let labels = self.labels(&units);
        let [highest, lowest] = units[..] else { return Vec::new() };
        let value = |unit: &Unit| {
            let shown = |i: usize| words::digits(unit.values[i], self.digits(&[unit]));
            let bounds = excerpt.column("lower").zip(excerpt.column("upper"));
            match bounds.filter(|bounds| !unit.values[bounds.0].is_nan()) {
                Some((lower, upper)) => format!("{} (from {} to {})", shown(0), shown(lower), shown(upper)),
                None => shown(0),
            }
        };
        let name = |i: usize| labels[i].replace('`', "'");
        vec![match highest.place == lowest.place {
            true => format!("The estimate is {}.", value(highest)),
            false => format!(
                "The highest estimate is {}, for {}. The lowest is {}, for {}.",
                value(highest),
                name(0),
                value(lowest),
                name(1)
            ),
        }]
    }

    fn tables(&self) -> Vec<Grid> {
        let Excerpt { first, last, units, .. } = &self.excerpt;
        vec![match *units <= WHOLE {
            true => self.grid("The estimates", &first.iter().collect::<Vec<_>>()),
            false => Grid {
                gap: Some((ENDS, units - 2 * ENDS)),
                ..self.grid("The first and last estimates", &first[..ENDS].iter().chain(last).collect::<Vec<_>>())
            },
        }]
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        Ok(self.panels())
    }

    fn details(&self) -> Result<(Vec<Grid>, Vec<Chart>)> {
        let (excerpt, mut charts) = (&self.excerpt, self.panels());
        if excerpt.units == 1 || !excerpt.components.is_empty() {
            return Ok((self.tables(), charts));
        }
        let [highest, lowest] = &excerpt.extremes;
        if excerpt.units <= WHOLE {
            let mut units: Vec<&Unit> = excerpt.first.iter().collect();
            let key = |unit: &Unit| if unit.values[0].is_nan() { f64::INFINITY } else { -unit.values[0] };
            units.sort_by(|a, b| key(a).total_cmp(&key(b)));
            charts.push(self.forest("Each unit", &units));
            return Ok((vec![self.grid("The estimates, from the highest to the lowest", &units)], charts));
        }
        let both: Vec<&Unit> = highest.iter().chain(lowest.iter().rev()).collect();
        charts.push(self.forest("The highest and lowest units", &both));
        let table = |title: &str, units: &[Unit]| self.grid(title, &units.iter().collect::<Vec<_>>());
        Ok((vec![table("The highest estimates", highest), table("The lowest estimates", lowest)], charts))
    }
}
