//! Ranks, and the choice among arms.

mod choice;
mod decision;
mod ranks;

use super::applied::Applied;
use super::call::Call;
use super::method::Addition;
use super::observations::Groups;
use crate::compare::Best;
use crate::groups::Partition;
use crate::{Command, Posteriors, Result};
use std::sync::Arc;

struct Compare {
    choice: Option<choice::Plan>,
    ranks: Option<ranks::Plan>,
    /// The place among the needs of the column of `--by`.
    by: Option<usize>,
    /// That of the column that names units.
    label: Option<usize>,
}

pub(super) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Addition>>> {
    let choice = (call.command == Command::Choose).then(|| choice::Plan::new(call)).transpose()?;
    let ranks = ranks::Plan::new(call)?;
    if choice.is_none() && ranks.is_none() {
        require!(!call.options.lowest, "--lowest says which way --rank and --top count; give one, or leave it out");
        return Ok(None);
    }
    require!(call.has_many_units(), "units are compared in a table with a row or a sample for each; name its columns");
    require!(call.frequency.is_none(), "units that are compared need a row each; repeat the rows in place of --freq");
    let label = call.options.label.clone().map(|name| call.labels(&name));
    let label = label.or(choice.as_ref().and_then(choice::Plan::control_column));
    let by = call.options.by.clone().map(|name| call.labels(&name));
    Ok(Some(Arc::new(Compare { choice, ranks, by, label })))
}

impl Addition for Compare {
    fn streams(&self) -> bool {
        false
    }

    fn add(&self, applied: &mut Applied) -> Result<()> {
        let asker = if self.choice.is_some() { "`choose`" } else { "a rank" };
        // The posteriors of several metrics are their target's own.
        let by_row = applied.call.target_of_row.is_some() && applied.call.formula.observed.len() == 1;
        require!(
            !by_row && applied.cost.target.rising() == Some(true),
            "{asker} orders the units by theta, and this --target would order them otherwise; leave it out, and \
             use --lowest if less is better"
        );
        let gathered = applied.layout.repeats.map(|_| applied.each(asker)).transpose()?;
        let posteriors = gathered.as_ref().map_or(applied.distinct(asker)?, |gathered| gathered as &dyn Posteriors);
        let is_bare = |name: &str| applied.rows.distinct(name).is_some_and(|ends| ends.iter().all(|end| end.is_nan()));
        require!(
            !is_bare("lower") || is_bare("estimate"),
            "the prior collapsed to a point, which gives no basis for comparing units; use the default --prior"
        );
        let by = self.by.map(|need| applied.codes(need, "--by")).transpose()?;
        let table = Table { posteriors, by, label: self.label };
        self.choice.iter().try_for_each(|choice| choice.add(&table, applied))?;
        self.ranks.iter().try_for_each(|ranks| ranks.add(&table, applied))
    }

    fn legend(&self, call: &Call) -> Vec<String> {
        let choice = self.choice.iter().flat_map(|choice| choice.legend(call));
        choice.chain(self.ranks.iter().flat_map(|ranks| ranks.legend(call))).collect()
    }
}

/// The units that are compared.
struct Table<'a> {
    posteriors: &'a dyn Posteriors,
    /// Each unit's value of `--by`, within which it is compared.
    by: Option<Vec<u32>>,
    label: Option<usize>,
}

impl Table<'_> {
    /// A unit's label is its own, or else its sample's.
    fn name(&self, applied: &Applied, unit: usize) -> Name {
        let samples = applied.layout.samples.map(|samples| samples.0);
        let row = samples.map_or(Some(unit), |samples| samples.of_row.iter().position(|own| *own as usize == unit));
        let label = self.label.zip(row).and_then(|(need, row)| match applied.frame.columns[need] {
            crate::Column::Labels { codes, levels } => levels.get(codes[row] as usize).cloned(),
            crate::Column::Numbers(values) => {
                Some(values[row]).filter(|value| !value.is_nan()).map(crate::words::exact)
            }
        });
        let label = label.or_else(|| samples?.labels.get(unit).cloned());
        Name { label, row: row.unwrap_or(unit) + 1 }
    }
}

/// A unit's label, if it has one, and its first row, counted from 1.
#[derive(Debug, serde::Serialize)]
struct Name {
    label: Option<String>,
    row: usize,
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.label {
            Some(label) => write!(f, "`{label}`"),
            None => write!(f, "row {}", self.row),
        }
    }
}

impl Applied<'_> {
    /// Each unit's code in the column at this place among the needs, which the `option` names.
    fn codes(&self, need: usize, option: &str) -> Result<Vec<u32>> {
        self.layout.codes(Groups::of_column(self.frame.columns[need]).of_row, &format!("the column of {option}"))
    }
}

impl Call {
    fn best(&self) -> Best {
        if self.options.lowest { Best::Lowest } else { Best::Highest }
    }

    /// Which θ is the best, as a word.
    pub(super) fn best_word(&self) -> &'static str {
        if self.options.lowest { "lowest" } else { "highest" }
    }
}

/// The units that agree in both codes.
fn crossed(first: Vec<u32>, second: Option<&[u32]>) -> Partition {
    let Some(second) = second else { return Partition::new(first) };
    let mut known = rustc_hash::FxHashMap::default();
    let code = |(first, second): (u32, &u32)| {
        let next = known.len() as u32;
        if first == Partition::NONE { first } else { *known.entry((first, *second)).or_insert(next) }
    };
    Partition::new(first.into_iter().zip(second).map(code).collect())
}
