//! The units of a table's parts, as those of one table.

use super::Slice;
use crate::command::estimate::call::Input;
use crate::command::estimate::method::{Layout, Observed, Units};
use crate::command::estimate::observations::Groups;
use crate::command::estimate::{Detail, Rows};
use crate::posterior::Gathered;
use crate::{Error, Posterior, Posteriors, Result};

type Part<'a> = (&'a Slice<'a>, Box<dyn Units + 'a>);

/// A unit's part and its place there, unless it is in none.
type Source = Option<(usize, usize)>;

pub(super) struct Joined<'a> {
    parts: &'a [Part<'a>],
    sources: Vec<Source>,
    samples: Option<(Groups, Vec<f64>)>,
    frequency: Option<Vec<f64>>,
    posteriors: Option<Gathered<'a>>,
    missing: usize,
    left_out: usize,
}

/// The samples of all parts in order of first appearance, each with its source.
fn samples(parts: &[Part], rows: usize) -> Result<(Groups, Vec<f64>, Vec<Source>)> {
    let mut of_rows = vec![None; rows];
    for (part, (slice, units)) in parts.iter().enumerate() {
        let Some((groups, _)) = units.layout().samples else { continue };
        slice.rows.iter().enumerate().for_each(|(own, &row)| of_rows[row] = groups.of(own).map(|unit| (part, unit)));
    }
    let (mut all, mut counts, mut sources) =
        (Groups { labels: Vec::new(), of_row: Vec::new(), count: 0 }, vec![], vec![]);
    let (mut known, mut labels) = (rustc_hash::FxHashMap::default(), rustc_hash::FxHashSet::default());
    for (row, source) in of_rows.into_iter().enumerate() {
        let Some(((part, unit), (groups, sizes))) = source.and_then(|at| Some((at, parts[at.0].1.layout().samples?)))
        else {
            all.of_row.push(u32::MAX);
            continue;
        };
        let place = *known.entry((part, unit)).or_insert(sources.len());
        if place == sources.len() {
            if let Some(label) = groups.labels.get(unit).filter(|label| !labels.insert(*label)) {
                let message = format!("the sample `{label}` has two values of --by; add that column to --pool-by");
                return Err(Error::new(message).at_row(row));
            }
            all.labels.extend(groups.labels.get(unit).cloned());
            counts.push(sizes[unit]);
            sources.push(Some((part, unit)));
        }
        all.of_row.push(place as u32);
    }
    Ok((Groups { count: sources.len(), ..all }, counts, sources))
}

impl<'a> Joined<'a> {
    pub fn new(parts: &'a [Part<'a>], input: &Input, left_out: usize) -> Result<Self> {
        let rows = input.frame.rows;
        let (samples, sources) = if parts[0].1.layout().samples.is_some() {
            samples(parts, rows).map(|(groups, counts, sources)| (Some((groups, counts)), sources))?
        } else {
            let mut sources = vec![None; rows];
            for (part, (slice, _)) in parts.iter().enumerate() {
                slice.rows.iter().enumerate().for_each(|(own, &row)| sources[row] = Some((part, own)));
            }
            (None, sources)
        };
        let used: usize = parts.iter().map(|(slice, units)| slice.rows.len() - units.layout().missing).sum();
        let missing = rows - left_out - used;
        let mut joined = Self { parts, sources, samples, frequency: None, posteriors: None, missing, left_out };
        let layouts = joined.layouts();
        joined.frequency = layouts[0].frequency.map(|_| joined.each(|part, unit| layouts[part].times(unit), 0.0));
        let tables: Option<Vec<&dyn Posteriors>> = parts.iter().map(|(_, units)| units.posteriors()).collect();
        joined.posteriors = tables.map(|tables| {
            let ends = tables.iter().scan(0, |end, table| Some(std::mem::replace(end, *end + table.units())));
            let starts: Vec<usize> = ends.collect();
            Gathered::new(tables, joined.each(|part, unit| (starts[part] + layouts[part].place(unit)) as u32, u32::MAX))
        });
        Ok(joined)
    }

    fn layouts(&self) -> Vec<Layout<'a>> {
        self.parts.iter().map(|(_, units)| units.layout()).collect()
    }

    /// A value for each unit, from its part and its place there.
    fn each<T: Copy>(&self, value: impl Fn(usize, usize) -> T, none: T) -> Vec<T> {
        self.sources.iter().map(|source| source.map_or(none, |(part, unit)| value(part, unit))).collect()
    }
}

impl Units for Joined<'_> {
    fn layout(&self) -> Layout<'_> {
        let samples = self.samples.as_ref().map(|(groups, counts)| (groups, &counts[..]));
        Layout { samples, repeats: None, frequency: self.frequency.as_deref(), missing: self.missing }
    }

    fn posteriors(&self) -> Option<&dyn Posteriors> {
        self.posteriors.as_ref().map(|posteriors| posteriors as _)
    }

    fn rows(&self, detail: Detail) -> Result<Rows> {
        let layouts = self.layouts();
        let of_part = |(part, (_, units)): (usize, &Part)| {
            let unit = |own: usize| self.sources.iter().position(|source| *source == Some((part, own)));
            let rows = units.rows(detail).map_err(|error| layouts[part].blame_first(error));
            rows.map_err(|error| Error { row: error.row.and_then(unit), ..error })
        };
        let parts: Vec<Rows> = self.parts.iter().enumerate().map(of_part).collect::<Result<_>>()?;
        let mut rows =
            Rows { components: parts[0].components.clone(), words: parts[0].words.clone(), ..Rows::default() };
        for name in &parts[0].names {
            let columns: Vec<_> = parts.iter().map(|part| part.distinct(name)).collect();
            let value = |part: usize, unit| columns[part].map_or(f64::NAN, |column| column[layouts[part].place(unit)]);
            rows.push(name, self.each(value, f64::NAN));
        }
        for (mut part, (slice, _)) in parts.into_iter().zip(self.parts) {
            part.tally.rows = slice.rows.len();
            rows.tally.add(part.tally);
        }
        rows.tally.left_out = self.left_out;
        Ok(rows)
    }

    fn observed(&self) -> Observed {
        let parts: Vec<Observed> = self.parts.iter().map(|(_, units)| units.observed()).collect();
        let of = |column: &[f64], unit: usize| column.get(unit).copied().unwrap_or(f64::NAN);
        Observed {
            raw: self.each(|part, unit| of(&parts[part].raw, unit), f64::NAN),
            size: self.each(|part, unit| of(&parts[part].size, unit), 0.0),
        }
    }

    fn own_prior(&self, unit: usize) -> Option<crate::Distribution> {
        let (part, own) = self.sources[unit]?;
        self.parts[part].1.own_prior(own)
    }

    fn updatable(&self, unit: usize) -> Result<Posterior> {
        let Some(&Some((part, own))) = self.sources.get(unit) else {
            refuse!("there is no observation at place {unit}")
        };
        self.parts[part].1.updatable(own)
    }
}
