//! Which units belong together.

use crate::Result;
use rayon::prelude::*;

/// The units whose results are held at once, beside the finished columns.
const WAVE: usize = 1 << 16;

/// Units sorted into groups.
#[derive(Debug, Clone)]
pub struct Partition {
    of_unit: Vec<u32>,
    /// Where each group starts among the members, and where the last ends.
    starts: Vec<usize>,
    members: Vec<u32>,
}

impl Partition {
    /// The code of a unit that is in no group.
    pub const NONE: u32 = u32::MAX;

    /// From each unit's group, counted from 0.
    pub fn new(of_unit: Vec<u32>) -> Self {
        let grouped = || of_unit.iter().enumerate().filter(|(_, group)| **group != Self::NONE);
        let groups = grouped().map(|(_, group)| *group as usize + 1).max().unwrap_or(0);
        let mut starts = vec![0; groups + 1];
        grouped().for_each(|(_, group)| starts[*group as usize + 1] += 1);
        (0..groups).for_each(|group| starts[group + 1] += starts[group]);
        let mut members = vec![0; starts[groups]];
        let mut next = starts.clone();
        for (unit, group) in grouped() {
            members[next[*group as usize]] = unit as u32;
            next[*group as usize] += 1;
        }
        Self { of_unit, starts, members }
    }

    /// The same groups, with only the units that pass.
    pub(crate) fn filtered(&self, keep: impl Fn(usize) -> bool) -> Self {
        let code = |(unit, group): (usize, &u32)| if keep(unit) { *group } else { Self::NONE };
        Self::new(self.of_unit.iter().enumerate().map(code).collect())
    }

    /// The number of groups, some of which may be empty.
    pub fn groups(&self) -> usize {
        self.starts.len() - 1
    }

    /// A group's units, rising.
    pub fn members(&self, group: usize) -> &[u32] {
        &self.members[self.starts[group]..self.starts[group + 1]]
    }

    /// The members of each group that has some.
    pub fn lists(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.groups()).map(|group| self.members(group)).filter(|members| !members.is_empty())
    }

    /// A unit's group.
    pub(crate) fn group_of(&self, unit: usize) -> Option<usize> {
        Some(self.of_unit[unit]).filter(|group| *group != Self::NONE).map(|group| group as usize)
    }

    /// `width` columns, from a function that fills in a group's values, one member's after another's. They start as
    /// NaN, which a unit in no group keeps. An error names the group's first unit, unless it names another.
    pub(crate) fn columns(
        &self,
        width: usize,
        fill: impl Fn(usize, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Vec<Vec<f64>>> {
        let mut columns = vec![vec![f64::NAN; self.of_unit.len()]; width];
        let mut first = 0;
        while first < self.groups() && width > 0 {
            let last = self.starts.partition_point(|start| *start < self.starts[first] + WAVE).min(self.groups());
            let members = &self.members[self.starts[first]..self.starts[last]];
            let mut values = vec![f64::NAN; members.len() * width];
            let mut rest = &mut values[..];
            let mut take = |group| rest.split_off_mut(..self.members(group).len() * width).map(|out| (group, out));
            let parts: Vec<(usize, &mut [f64])> = (first..last).filter_map(&mut take).collect();
            let blame = |group, error: crate::Error| match error.row {
                Some(_) => error,
                None => error.at_row(self.members(group)[0] as usize),
            };
            let outcomes = parts.into_par_iter().filter(|(_, out)| !out.is_empty());
            let outcomes = outcomes.map(|(group, out)| fill(group, out).map_err(|error| blame(group, error)));
            outcomes.find_first(Result::is_err).unwrap_or(Ok(()))?;
            for (unit, values) in members.iter().zip(values.chunks(width)) {
                columns.iter_mut().zip(values).for_each(|(column, value)| column[*unit as usize] = *value);
            }
            first = last;
        }
        Ok(columns)
    }
}
