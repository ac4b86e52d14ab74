//! `wald estimate`.

mod arms;
mod excerpt;
mod fit;
mod funnel;
mod intervals;
mod names;
mod noise;
mod update;
mod views;

pub use excerpt::Excerpt;
pub use views::VIEWS;

use super::Show;
use crate::grid::{ENDS, WHOLE, count};
use crate::{Cells, Chart, Grid};
use excerpt::Unit;
use std::collections::BTreeMap;
use wald::numeric::order::SortOn;
use wald::{Distribution, Fit, Result, Tally, Values, words};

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

/// The column that `--label` names. An exact spelling wins over one in another letter case.
pub fn label_column(header: &[String], label: &str) -> Option<usize> {
    let label = words::column_name(label);
    let similar = || header.iter().position(|name| name.to_lowercase() == label.to_lowercase());
    header.iter().position(|name| name == label).or_else(similar)
}

/// A result column as it is shown or written, with its numbers turned into the words that they stand for.
pub fn result_cells(values: Vec<f64>, meaning: &Values, digits: usize) -> Cells {
    let words = |word: &dyn Fn(f64) -> String| {
        Cells::Text(values.iter().map(|&value| if value.is_nan() { String::new() } else { word(value) }).collect())
    };
    match meaning {
        Values::Numbers => Cells::Numbers(values, digits),
        Values::Truths => words(&|value| (value == 1.0).to_string()),
        Values::Words(names) => words(&|value| names[value as usize].clone()),
    }
}

/// The prior, if it is a proper one for one parameter.
fn prior(fit: &Fit) -> Option<Distribution> {
    fit.belief().filter(|belief| belief.is_proper())?.distribution().ok()
}

/// Whether that is every unit's prior, and not only that of a unit with average covariates.
fn shares_prior(fit: &Fit) -> bool {
    let head = fit.head(&Tally::default());
    ["covariates", "trend"].iter().all(|key| head["prior"].get(key).is_none())
}

impl Estimates {
    fn prior(&self) -> Option<Distribution> {
        prior(&self.fit)
    }

    fn shares_prior(&self) -> bool {
        shares_prior(&self.fit)
    }

    /// The input's columns for these units, or else their samples' labels and sizes. What is `sent` to others has
    /// only the labels and the columns that the call uses.
    fn described(&self, title: &str, units: &[&Unit], sent: bool) -> Grid {
        let mut grid = Grid::new(title);
        let samples: Vec<_> = units.iter().filter_map(|unit| unit.sample.as_ref()).collect();
        if let Some((label, _)) = samples.first() {
            if label.is_some() {
                let name = self.fit.plan().options().pool_by.as_deref().unwrap_or("group").replace('`', "");
                grid = grid.text(&name, samples.iter().filter_map(|sample| sample.0.clone()));
            }
            return grid.numbers("n", samples.iter().map(|sample| sample.1));
        }
        let (labels, chosen) = (self.label_columns(), self.fit.plan().options().label.is_some());
        for (i, name) in self.inputs.header.iter().enumerate() {
            let (used, label) = (self.inputs.used.contains(&i), labels.contains(&i));
            if sent && !used && !label {
                continue;
            }
            let cell = |unit: &&Unit| {
                let cell = self.inputs.cells.get(&unit.place)?.get(i)?;
                Some(if sent && !label { names::rounded(cell) } else { cell.clone() })
            };
            grid.spare.extend((!(used || label && (sent || chosen))).then_some(grid.columns.len()));
            grid = grid.text(name, units.iter().map(|unit| cell(unit).unwrap_or_default()));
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

    fn grid(&self, title: &str, units: &[&Unit], sent: bool) -> Grid {
        let (mut grid, digits) = (self.described(title, units, sent), self.digits(units));
        for (i, (name, meaning)) in self.excerpt.names.iter().zip(&self.excerpt.meanings).enumerate() {
            let located = ["estimate", "lower", "upper"].contains(&&**name);
            let (values, spare) = (units.iter().map(|unit| unit.values[i]).collect(), usize::from(sent));
            grid.columns.push((
                format!("{}{name}", self.excerpt.prefix),
                result_cells(values, meaning, if located { digits } else { 4 } - spare),
            ));
        }
        grid
    }

    /// The whole table, or its first and last rows.
    fn ends(&self, sent: bool) -> Grid {
        let Excerpt { first, last, units, .. } = &self.excerpt;
        match *units <= WHOLE {
            true => self.grid("The estimates", &first.iter().collect::<Vec<_>>(), sent),
            false => Grid {
                gap: Some((ENDS, units - 2 * ENDS)),
                ..self.grid("The first and last estimates", &first[..ENDS].iter().chain(last).collect::<Vec<_>>(), sent)
            },
        }
    }

    /// The tables of a report.
    fn sent_tables(&self) -> Vec<Grid> {
        let excerpt = &self.excerpt;
        let (highest, lowest) = (excerpt.highest.units(), excerpt.lowest.units());
        if excerpt.units == 1 || highest.is_empty() || self.fit.plan().command() == wald::Command::Choose {
            return vec![self.ends(true)];
        } else if excerpt.units > WHOLE {
            return vec![
                self.grid("The highest estimates", &highest, true),
                self.grid("The lowest estimates", &lowest, true),
            ];
        }
        let mut units: Vec<&Unit> = excerpt.first.iter().collect();
        units.sort_on(|unit| if unit.estimate.is_nan() { f64::INFINITY } else { -unit.estimate });
        vec![self.grid("The estimates, from the highest to the lowest", &units, true)]
    }
}

impl Show for Estimates {
    fn title(&self) -> String {
        let plan = self.fit.plan();
        match plan.command() {
            _ if plan.needs().is_empty() => format!("An estimate of {}", self.target()),
            wald::Command::Choose => format!("Choosing by {}", self.scale()),
            _ if self.target() != "theta" => format!("Estimates of {}", self.target()),
            _ => format!("Estimates of {}", self.scale()),
        }
    }

    fn question(&self) -> String {
        let formula = self.fit.plan().formula();
        let target = match (&*self.target(), self.fit.plan().family().map(|family| family.name())) {
            ("theta", Some("normal" | "student")) => "the true mean".into(),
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

    fn summary(&self) -> Vec<String> {
        [self.fit.summary(&self.excerpt.tally), self.excerpt.notes.clone()].concat()
    }

    fn warnings(&self) -> usize {
        self.fit.checks(&self.excerpt.tally).iter().filter(|check| !check.passed).count()
    }

    fn headlines(&self) -> Vec<String> {
        let excerpt = &self.excerpt;
        let ends = [&excerpt.highest, &excerpt.lowest].into_iter();
        // A choice opens with its own answer.
        let ends = ends.filter(|_| self.fit.plan().command() != wald::Command::Choose);
        let units: Vec<&Unit> = ends.filter_map(|list| list.units().first().copied()).collect();
        let labels = self.labels(&units);
        let [highest, lowest] = units[..] else { return Vec::new() };
        let value = |unit: &Unit| {
            let shown = |i: usize| words::digits(unit.values[i], self.digits(&[unit]) - 1);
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
        vec![self.ends(false)]
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        Ok(self.chosen(false))
    }

    fn view(&self, name: &str) -> Result<Vec<Chart>> {
        self.named_view(name)
    }

    fn details(&self) -> Result<(Vec<Grid>, Vec<Chart>)> {
        Ok((self.sent_tables(), self.chosen(true)))
    }
}
