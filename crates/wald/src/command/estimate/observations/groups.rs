//! The rows that agree in some columns.

use crate::command::Column;
use crate::incomplete::Membership;
use crate::words::exact;

/// The samples that a table's rows form.
pub(in crate::command::estimate) struct Groups {
    /// Each sample's label, in order of first appearance. There are none under `--pool`.
    pub labels: Vec<String>,
    /// Each row's sample, or `u32::MAX` if it has none.
    pub of_row: Vec<u32>,
    pub count: usize,
}

impl Groups {
    /// The rows that agree in a column.
    pub fn of_column(column: Column) -> Self {
        let (labels, of_row) = match column {
            Column::Labels { codes, levels } => (levels.to_vec(), codes.to_vec()),
            Column::Numbers(values) => {
                let (mut labels, mut seen) = (Vec::new(), rustc_hash::FxHashMap::default());
                let mut code = |value: f64| {
                    *seen.entry((value + 0.0).to_bits().swap_bytes()).or_insert_with(|| {
                        labels.push(exact(value));
                        labels.len() as u32 - 1
                    })
                };
                let of_row = values.iter().map(|&value| if value.is_nan() { u32::MAX } else { code(value) }).collect();
                (labels, of_row)
            }
        };
        Self { count: labels.len(), labels, of_row }
    }

    /// The rows that agree in both.
    pub(super) fn crossed(self, other: Self) -> Self {
        let (mut labels, mut seen) = (Vec::new(), rustc_hash::FxHashMap::default());
        let mut code = |(a, b): (usize, usize)| {
            *seen.entry((a, b)).or_insert_with(|| {
                labels.push(format!("{}, {}", self.labels[a], other.labels[b]));
                labels.len() as u32 - 1
            })
        };
        let of_row =
            (0..self.of_row.len()).map(|row| self.of(row).zip(other.of(row)).map_or(u32::MAX, &mut code)).collect();
        Self { count: labels.len(), labels, of_row }
    }

    /// A row's sample, if it has one.
    pub fn of(&self, row: usize) -> Option<usize> {
        Some(self.of_row[row]).filter(|group| *group != u32::MAX).map(|group| group as usize)
    }

    /// Takes the rows with a missing value out of their samples.
    pub fn leave_out(&mut self, missing: impl Fn(usize) -> bool) {
        self.of_row.iter_mut().enumerate().filter(|(row, _)| missing(*row)).for_each(|(_, group)| *group = u32::MAX);
    }

    /// The same for the core, with how many observations each row stands for.
    pub fn members<'a>(&'a self, frequency: Option<&'a [f64]>) -> Membership<'a> {
        Membership { of_row: &self.of_row, samples: self.count, frequency }
    }

    pub fn rows_left_out(&self) -> usize {
        self.of_row.iter().filter(|group| **group == u32::MAX).count()
    }
}
