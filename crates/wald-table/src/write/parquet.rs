//! Parquet. Columns that came from Parquet keep their types.

use super::row_groups::RowGroups;
use super::values::{Type, Typed, Value};
use super::{Encoder, Results};
use crate::column::Form;
use crate::error::{Fault, Result};
use crate::output::Output;
use crate::source::parquet::{Field, Flat, Leaf, Schema, Values};
use crate::source::{Body, Chunk, Rows};
use crate::table::Table;
use std::io;

pub struct Parquet<'a> {
    schema: Schema,
    /// The types of an input that is not Parquet.
    typed: Option<Typed<'a>>,
    forms: Vec<Form>,
}

/// Adds a row to a flat column.
#[inline]
fn push(leaf: &mut Leaf, value: Value) {
    let mut present = true;
    match (&mut leaf.values, value) {
        (Values::Truth(column), Value::Truth(truth)) => column.push(truth),
        (Values::Int64(column), Value::Integer(number)) => column.push(number),
        (Values::Double(column), Value::Float(number)) => column.push(number),
        (Values::Bytes(column), Value::Text(text)) => column.push(text.as_bytes()),
        _ => present = false,
    }
    leaf.definition.push(present.into());
}

/// An added column, whose rows are in these slots.
fn added_leaf(form: &Form, values: &[f64], slots: &[usize]) -> Leaf {
    let (mut leaf, numbers) = (Leaf::new(Flat::from(form).stored()), slots.iter().map(|&slot| values[slot]));
    if let Values::Double(column) = &mut leaf.values {
        column.extend(numbers);
        leaf.definition.extend(column.iter().map(|number| i16::from(!number.is_nan())));
        column.retain(|number| !number.is_nan());
    } else {
        numbers.for_each(|number| push(&mut leaf, form.value(number)));
    }
    leaf
}

impl From<Type> for Flat {
    fn from(kind: Type) -> Flat {
        match kind {
            Type::Truth => Flat::Truth,
            Type::Integer | Type::Long => Flat::Integer,
            Type::Float | Type::Empty => Flat::Float,
            Type::Text => Flat::Text,
        }
    }
}

impl From<&Form> for Flat {
    fn from(form: &Form) -> Flat {
        match form {
            Form::Number => Flat::Float,
            Form::Truth => Flat::Truth,
            Form::Text(_) => Flat::Text,
        }
    }
}

impl<'a> Parquet<'a> {
    pub fn new(table: &'a Table, added: &[String], forms: Vec<Form>) -> Result<Parquet<'a>> {
        let (mut schema, typed) = match &table.source.body {
            Body::Parquet(file) => (file.schema.clone(), None),
            Body::Delimited(_) => (Schema::default(), Some(Typed::survey(table)?)),
        };
        if let Some(typed) = &typed {
            let names = typed.keys(added);
            schema.fields.extend(names.iter().zip(&typed.types).map(|(name, &kind)| Field::flat(name, kind.into())));
        }
        schema.fields.extend(added.iter().zip(&forms).map(|(name, form)| Field::flat(name, form.into())));
        Ok(Parquet { schema, typed, forms })
    }

    fn input_leaves(&self, chunk: &Chunk) -> Result<(Vec<Leaf>, usize), Fault> {
        match (&chunk.rows, &self.typed) {
            (Rows::Columns(columns), _) => {
                Ok((columns.iter().flat_map(|column| &column.leaves).cloned().collect(), chunk.lines))
            }
            (Rows::Text(text), Some(typed)) => {
                let mut leaves: Vec<_> = typed.types.iter().map(|&kind| Leaf::new(Flat::from(kind).stored())).collect();
                let rows = typed.table.source.dialect.each_row(text, |row| {
                    for (column, leaf) in leaves.iter_mut().enumerate() {
                        push(leaf, typed.value(&row, column)?);
                    }
                    Ok(())
                })?;
                Ok((leaves, rows))
            }
            (Rows::Text(_), None) => unreachable!("text has been surveyed"),
        }
    }
}

impl Encoder for Parquet<'_> {
    /// Each leaf, and the number of rows.
    type Part = (Vec<Leaf>, usize);
    type Writer = RowGroups;

    fn start(&self, output: Output) -> io::Result<RowGroups> {
        Ok(RowGroups::new(output, &self.schema)?)
    }

    fn encode(&self, chunk: &Chunk, results: Results, part: &mut Self::Part) -> Result<usize, Fault> {
        let (mut leaves, rows) = self.input_leaves(chunk)?;
        let slots = (0..rows).map(|row| results.slot(row)).collect::<Result<Vec<_>, _>>()?;
        leaves.extend(
            self.forms.iter().zip(&results.added.columns).map(|(form, values)| added_leaf(form, values, &slots)),
        );
        *part = (leaves, rows);
        Ok(rows)
    }

    fn append(&self, writer: &mut RowGroups, (leaves, rows): &mut Self::Part) -> io::Result<()> {
        Ok(writer.append(leaves, *rows)?)
    }

    fn finish(&self, writer: RowGroups) -> io::Result<Output> {
        Ok(writer.finish()?)
    }
}
