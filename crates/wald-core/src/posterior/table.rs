//! The posteriors of a whole table.

use super::{Question, Sample, over_units};
use crate::{Belief, Data, Distribution, Error, Law, Result};
use std::sync::OnceLock;

/// The posteriors of a table's units: what stands between a fit and its columns.
///
/// Ranks, differences, selection and a summary's figures are functions of it. Only the first two methods are required;
/// a table that has a vector kernel replaces the third.
pub trait Posteriors: Sync {
    /// The number of units.
    fn units(&self) -> usize;

    /// One unit's posterior for θ, unless the unit is missing.
    fn of(&self, unit: usize) -> Result<Option<Distribution>>;

    /// A column for each answer: every unit's Bayes action, sd, quantiles and tail probabilities. A missing unit's are
    /// NaN, and an error names the first unit at fault as its row.
    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        over_units(self.units(), question.answers.len(), |unit, out| match self.of(unit)? {
            Some(posterior) => question.describe(&posterior, f64::NAN, out),
            None => Ok(()),
        })
    }

    /// The prior and the data that a unit's posterior comes from, if other units share that prior.
    fn update_of(&self, _unit: usize) -> Option<(&Belief, Data)> {
        None
    }

    /// How units depend on one another, unless they are independent.
    fn dependence(&self) -> Option<&dyn Dependence> {
        None
    }
}

/// Units in independent groups. Those of one group are independent given a node, a value of all that they share.
pub trait Dependence: Sync {
    /// The number of groups.
    fn groups(&self) -> usize;

    /// A group's units, rising. None is missing, and every unit that is not missing is in one group.
    fn members(&self, group: usize) -> &[u32];

    /// A unit's group, unless it is missing.
    fn group_of(&self, unit: usize) -> Option<usize>;

    /// A group's nodes. It must have members.
    fn nodes(&self, group: usize) -> Box<dyn Nodes + '_>;
}

/// A quadrature rule for what the units of one group share.
pub trait Nodes {
    /// Each node's posterior probability.
    fn weights(&self) -> &[f64];

    /// A member's posterior given one node.
    fn given(&self, node: usize, unit: usize) -> Distribution;

    /// The same for every node in turn, if each is one named law.
    fn laws(&self, unit: usize) -> Option<Vec<Law>>;
}

/// The posteriors of units that share one prior.
#[derive(Clone, Copy)]
pub struct CommonPrior<'a> {
    /// The prior.
    pub belief: &'a Belief,
    /// Each unit's data.
    pub sample: &'a Sample,
}

impl Posteriors for CommonPrior<'_> {
    fn units(&self) -> usize {
        self.sample.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        let data = self.sample.data(unit);
        (!data.x.is_nan()).then(|| self.belief.posterior(data)).transpose()
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        question.columns(self.belief, self.sample)
    }

    fn update_of(&self, unit: usize) -> Option<(&Belief, Data)> {
        Some((self.belief, self.sample.data(unit))).filter(|(_, data)| !data.x.is_nan())
    }
}

/// Units picked from some tables, in any order and with any repeats.
pub struct Gathered<'a> {
    tables: Vec<&'a dyn Posteriors>,
    /// The place of each table's first unit when they are laid end to end, and then their total.
    starts: Vec<usize>,
    places: Vec<u32>,
    groups: OnceLock<GatheredGroups>,
}

/// The picked units of tables that have groups.
struct GatheredGroups {
    /// Each group's table and its place there, rising.
    sources: Vec<(usize, usize)>,
    /// Where each group starts among the members, and then their total.
    starts: Vec<usize>,
    members: Vec<u32>,
}

impl<'a> Gathered<'a> {
    /// The units at these places in the tables laid end to end. A place past their end is a missing unit.
    pub fn new(tables: Vec<&'a dyn Posteriors>, places: Vec<u32>) -> Self {
        let mut starts = vec![0];
        tables.iter().for_each(|table| starts.push(starts[starts.len() - 1] + table.units()));
        Self { tables, starts, places, groups: OnceLock::new() }
    }

    /// The table that a unit comes from, and its place there.
    pub fn source(&self, unit: usize) -> Option<(&'a dyn Posteriors, usize)> {
        self.locate(unit).map(|(table, place)| (self.tables[table], place))
    }

    fn locate(&self, unit: usize) -> Option<(usize, usize)> {
        let place = self.places[unit] as usize;
        let table = self.starts.partition_point(|&start| start <= place) - 1;
        (table < self.tables.len()).then(|| (table, place - self.starts[table]))
    }

    /// A unit's table, and its group there.
    fn source_group(&self, unit: usize) -> Option<(usize, usize)> {
        let (table, place) = self.locate(unit)?;
        Some((table, self.tables[table].dependence()?.group_of(place)?))
    }

    fn gathered_groups(&self) -> &GatheredGroups {
        self.groups.get_or_init(|| {
            let keyed = (0..self.places.len()).filter_map(|unit| Some((self.source_group(unit)?, unit as u32)));
            let mut keyed: Vec<_> = keyed.collect();
            keyed.sort_unstable();
            let members = keyed.iter().map(|(_, unit)| *unit).collect();
            let mut groups = GatheredGroups { sources: Vec::new(), starts: vec![0], members };
            for group in keyed.chunk_by(|a, b| a.0 == b.0) {
                groups.starts.push(groups.starts[groups.sources.len()] + group.len());
                groups.sources.push(group[0].0);
            }
            groups
        })
    }
}

impl Posteriors for Gathered<'_> {
    fn units(&self) -> usize {
        self.places.len()
    }

    fn of(&self, unit: usize) -> Result<Option<Distribution>> {
        self.source(unit).map_or(Ok(None), |(table, place)| table.of(place))
    }

    fn answer(&self, question: &Question) -> Result<Vec<Vec<f64>>> {
        let mut joined = vec![Vec::new(); question.answers.len()];
        for (table, start) in self.tables.iter().zip(&self.starts) {
            let unit = |row: usize| self.places.iter().position(|&place| place as usize == start + row);
            let columns = table.answer(question).map_err(|error| Error { row: error.row.and_then(unit), ..error })?;
            joined.iter_mut().zip(columns).for_each(|(joined, column)| joined.extend(column));
        }
        let pick = |column: &Vec<f64>| {
            self.places.iter().map(|&place| column.get(place as usize).copied().unwrap_or(f64::NAN)).collect()
        };
        Ok(joined.iter().map(pick).collect())
    }

    fn update_of(&self, unit: usize) -> Option<(&Belief, Data)> {
        self.source(unit).and_then(|(table, place)| table.update_of(place))
    }

    /// The tables come from fits of one kind, so all have groups or none has.
    fn dependence(&self) -> Option<&dyn Dependence> {
        self.tables.first()?.dependence().map(|_| self as _)
    }
}

impl Dependence for Gathered<'_> {
    fn groups(&self) -> usize {
        self.gathered_groups().sources.len()
    }

    fn members(&self, group: usize) -> &[u32] {
        let groups = self.gathered_groups();
        &groups.members[groups.starts[group]..groups.starts[group + 1]]
    }

    fn group_of(&self, unit: usize) -> Option<usize> {
        self.gathered_groups().sources.binary_search(&self.source_group(unit)?).ok()
    }

    fn nodes(&self, group: usize) -> Box<dyn Nodes + '_> {
        let (table, group) = self.gathered_groups().sources[group];
        let dependence = self.tables[table].dependence().expect("a group comes from a table that has groups");
        Box::new(GatheredNodes { nodes: dependence.nodes(group), places: &self.places, start: self.starts[table] })
    }
}

struct GatheredNodes<'a> {
    nodes: Box<dyn Nodes + 'a>,
    places: &'a [u32],
    /// Where the nodes' own table starts.
    start: usize,
}

impl Nodes for GatheredNodes<'_> {
    fn weights(&self) -> &[f64] {
        self.nodes.weights()
    }

    fn given(&self, node: usize, unit: usize) -> Distribution {
        self.nodes.given(node, self.places[unit] as usize - self.start)
    }

    fn laws(&self, unit: usize) -> Option<Vec<Law>> {
        self.nodes.laws(self.places[unit] as usize - self.start)
    }
}
