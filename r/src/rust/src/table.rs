//! R's vectors as the library's columns. Doubles are not copied.

use savvy::{IntegerSexp, ListSexp, RealSexp, StringSexp, TypedSexp, savvy_err};
use wald::Column;

enum Vector {
    Numbers(RealSexp),
    Labels(Vec<u32>, Vec<String>),
}

/// Each column is doubles, or a list of its codes, counted from 1, and their labels.
pub struct Held(Vec<Vector>);

impl Held {
    pub fn new(columns: &ListSexp) -> savvy::Result<Self> {
        let vector = |column: savvy::Sexp| match column.into_typed() {
            TypedSexp::Real(numbers) => Ok(Vector::Numbers(numbers)),
            TypedSexp::List(pair) => {
                let part = |place: usize| {
                    pair.get_by_index(place).ok_or_else(|| savvy_err!("a column of labels has two parts"))
                };
                let levels: Vec<String> = StringSexp::try_from(part(1)?)?.iter().map(String::from).collect();
                // NA is the least integer, so like any code without a label it becomes the code for a missing value.
                let code =
                    |&code: &i32| if (1..=levels.len() as i32).contains(&code) { code as u32 - 1 } else { u32::MAX };
                Ok(Vector::Labels(IntegerSexp::try_from(part(0)?)?.iter().map(code).collect(), levels))
            }
            _ => Err(savvy_err!("a column is doubles or labels")),
        };
        columns.values_iter().map(vector).collect::<savvy::Result<_>>().map(Self)
    }

    pub fn columns(&self) -> Vec<Column<'_>> {
        let columns = self.0.iter().map(|vector| match vector {
            Vector::Numbers(numbers) => Column::Numbers(numbers.as_slice()),
            Vector::Labels(codes, levels) => Column::Labels { codes, levels },
        });
        columns.collect()
    }
}

/// A cell's text.
pub fn cell(column: &Column, row: usize) -> String {
    match column {
        Column::Numbers(values) if values[row].is_nan() => String::new(),
        Column::Numbers(values) => wald::words::digits(values[row], if values[row].fract() == 0.0 { 15 } else { 6 }),
        Column::Labels { codes, levels } => levels.get(codes[row] as usize).cloned().unwrap_or_default(),
    }
}
