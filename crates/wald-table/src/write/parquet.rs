//! Parquet. Columns that came from Parquet keep their types.

use super::values::{Type, Typed, Value};
use super::{Encoder, Results};
use crate::column::Form;
use crate::error::{Fault, Result};
use crate::output::Output;
use crate::source::{Body, Chunk, Rows};
use crate::table::Table;
use arrow_array::builder::{ArrayBuilder, BooleanBuilder, Float64Builder, Int64Builder, StringBuilder};
use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{Field, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use std::io;
use std::sync::Arc;

/// A row group ends at this size in memory.
const GROUP_BYTES: usize = 24 << 20;

pub struct Parquet<'a> {
    schema: SchemaRef,
    /// The types of an input that is not Parquet.
    typed: Option<Typed<'a>>,
    forms: Vec<Form>,
}

enum Builder {
    Truth(BooleanBuilder),
    Integer(Int64Builder),
    Float(Float64Builder),
    Text(StringBuilder),
}

impl Builder {
    fn new(kind: Type) -> Builder {
        match kind {
            Type::Truth => Builder::Truth(BooleanBuilder::new()),
            Type::Integer | Type::Long => Builder::Integer(Int64Builder::new()),
            Type::Float | Type::Empty => Builder::Float(Float64Builder::new()),
            Type::Text => Builder::Text(StringBuilder::new()),
        }
    }

    fn push(&mut self, value: Value) {
        match (self, value) {
            (Builder::Truth(column), Value::Truth(truth)) => column.append_value(truth),
            (Builder::Integer(column), Value::Integer(number)) => column.append_value(number),
            (Builder::Float(column), Value::Float(number)) => column.append_value(number),
            (Builder::Text(column), Value::Text(text)) => column.append_value(text),
            (Builder::Truth(column), _) => column.append_null(),
            (Builder::Integer(column), _) => column.append_null(),
            (Builder::Float(column), _) => column.append_null(),
            (Builder::Text(column), _) => column.append_null(),
        }
    }

    fn finish(mut self) -> ArrayRef {
        let builder: &mut dyn ArrayBuilder = match &mut self {
            Builder::Truth(column) => column,
            Builder::Integer(column) => column,
            Builder::Float(column) => column,
            Builder::Text(column) => column,
        };
        builder.finish()
    }
}

fn field(name: String, kind: Type) -> Arc<Field> {
    Arc::new(Field::new(name, Builder::new(kind).finish().data_type().clone(), true))
}

fn type_of(form: &Form) -> Type {
    match form {
        Form::Number => Type::Float,
        Form::Truth => Type::Truth,
        Form::Text(_) => Type::Text,
    }
}

impl<'a> Parquet<'a> {
    pub fn new(table: &'a Table, added: &[String], forms: Vec<Form>) -> Result<Parquet<'a>> {
        let (mut fields, metadata, typed) = if let Body::Parquet(file) = &table.source.body {
            (file.schema().fields().to_vec(), file.schema().metadata().clone(), None)
        } else {
            let typed = Typed::survey(table)?;
            let fields = typed.keys(added).into_iter().zip(&typed.types).map(|(name, &kind)| field(name, kind));
            (fields.collect(), Default::default(), Some(typed))
        };
        fields.extend(added.iter().zip(&forms).map(|(name, form)| field(name.clone(), type_of(form))));
        Ok(Parquet { schema: Arc::new(Schema::new_with_metadata(fields, metadata)), typed, forms })
    }

    fn input_columns(&self, chunk: &Chunk) -> Result<(Vec<ArrayRef>, usize), Fault> {
        match (&chunk.rows, &self.typed) {
            (Rows::Arrow(batch), _) => Ok((batch.columns().to_vec(), batch.num_rows())),
            (Rows::Text(text), Some(typed)) => {
                let mut builders: Vec<Builder> = typed.types.iter().map(|&kind| Builder::new(kind)).collect();
                let rows = typed.table.source.dialect.each_row(text, |row| {
                    for (column, builder) in builders.iter_mut().enumerate() {
                        builder.push(typed.value(&row, column)?);
                    }
                    Ok(())
                })?;
                Ok((builders.into_iter().map(Builder::finish).collect(), rows))
            }
            (Rows::Text(_), None) => unreachable!("text has been surveyed"),
        }
    }
}

impl Encoder for Parquet<'_> {
    type Part = Option<RecordBatch>;
    type Writer = ArrowWriter<Output>;

    fn start(&self, output: Output) -> io::Result<Self::Writer> {
        // Each row group fills a column's dictionary before it gives up on one, and most estimates are all distinct.
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_page_size_limit(1 << 17)
            .build();
        Ok(ArrowWriter::try_new(output, self.schema.clone(), Some(properties))?)
    }

    fn encode(&self, chunk: &Chunk, results: Results, part: &mut Self::Part) -> Result<usize, Fault> {
        let (mut columns, rows) = self.input_columns(chunk)?;
        let slots = (0..rows).map(|row| results.slot(row)).collect::<Result<Vec<_>, _>>()?;
        for (form, values) in self.forms.iter().zip(&results.added.columns) {
            let mut builder = Builder::new(type_of(form));
            slots.iter().for_each(|&slot| builder.push(form.value(values[slot])));
            columns.push(builder.finish());
        }
        *part = Some(RecordBatch::try_new(self.schema.clone(), columns).map_err(|cause| Fault::in_row(0, cause))?);
        Ok(rows)
    }

    fn append(&self, writer: &mut Self::Writer, part: &mut Self::Part) -> io::Result<()> {
        if let Some(batch) = part.take() {
            writer.write(&batch)?;
        }
        if writer.memory_size() > GROUP_BYTES {
            writer.flush()?;
        }
        Ok(())
    }

    fn finish(&self, writer: Self::Writer) -> io::Result<Output> {
        Ok(writer.into_inner()?)
    }
}
