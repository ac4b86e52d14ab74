//! A Parquet file, read as Arrow batches.

use super::store::{Reader, Store};
use super::{Body, Chunk, Chunks, Origin, Rows, Source};
use crate::error::{Error, Fault, Result};
use crate::text::cell;
use crate::text::header::Header;
use crate::text::rows::Dialect;
use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_schema::{ArrowError, DataType, SchemaRef};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::file::reader::{ChunkReader, Length};
use std::fmt::Display;
use std::io::BufReader;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

pub struct Parquet {
    file: Shared,
    metadata: ArrowReaderMetadata,
}

#[derive(Clone)]
struct Shared(Arc<Store>);

impl Length for Shared {
    fn len(&self) -> u64 {
        self.0.len
    }
}

impl ChunkReader for Shared {
    type T = BufReader<Reader<Arc<Store>>>;

    fn get_read(&self, at: u64) -> parquet::errors::Result<Self::T> {
        Ok(BufReader::new(Reader { store: self.0.clone(), at }))
    }

    fn get_bytes(&self, at: u64, size: usize) -> parquet::errors::Result<bytes::Bytes> {
        let block = self.0.read(at, size)?;
        if block.len() == size { Ok(block.into()) } else { Err(std::io::Error::other("it ends too soon").into()) }
    }
}

/// Runs a decoder, which may panic on a damaged file.
fn decode<T, E: Display>(name: &str, step: impl FnOnce() -> Result<T, E>) -> Result<T> {
    let remedy = "Write it again, compressed with snappy, zstd or gzip.";
    let failed = |cause: &dyn Display| Error::reading(name, format!("{cause}. {remedy}"));
    catch_unwind(AssertUnwindSafe(step)).map_err(|_| failed(&"it is damaged"))?.map_err(|cause| failed(&cause))
}

pub fn open(name: String, store: Store) -> Result<Source> {
    let file = Shared(Arc::new(store));
    let metadata = decode(&name, || ArrowReaderMetadata::load(&file, Default::default()))?;
    let names: Vec<String> = metadata.schema().fields().iter().map(|field| field.name().clone()).collect();
    let (dialect, body) = (Dialect::rendered(names.len()), Body::Parquet(Parquet { file, metadata }));
    Ok(Source { name, header: Header::of(names), dialect, origin: Origin::Columns, body })
}

impl Parquet {
    pub fn schema(&self) -> &SchemaRef {
        self.metadata.schema()
    }

    pub fn chunks<'a>(&'a self, name: &'a str, only: Option<&[usize]>) -> Chunks<'a> {
        let total = self.metadata.metadata().file_metadata().num_rows();
        let columns = only.map_or(ProjectionMask::all(), |only| {
            ProjectionMask::roots(self.metadata.parquet_schema(), only.iter().copied())
        });
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.clone(), self.metadata.clone())
            .with_batch_size(((1 << 18) / self.schema().fields().len().max(1)).clamp(16, 8192))
            .with_projection(columns);
        let mut reader = match decode(name, || builder.build()) {
            Ok(reader) => Some(reader),
            Err(error) => return Box::new(std::iter::once(Err(error))),
        };
        let mut read = 0;
        Box::new(std::iter::from_fn(move || {
            let mut batches = reader.take()?;
            Some(decode(name, || batches.next().transpose()).transpose()?.map(|batch| {
                reader = Some(batches);
                let (first_line, lines) = (read + 1, batch.num_rows());
                read += lines;
                Chunk { rows: Rows::Arrow(batch), first_line, lines, done: read as f64 / total as f64 }
            }))
        }))
    }
}

/// The values of a numeric column, with NaN for null.
pub fn numbers(array: &ArrayRef) -> Option<Vec<f64>> {
    let floats = array.data_type().is_numeric().then(|| cast(array, &DataType::Float64).ok())??;
    Some(floats.as_primitive::<Float64Type>().iter().map(|value| value.unwrap_or(f64::NAN)).collect())
}

/// Columns as typed text.
pub fn render(columns: &[ArrayRef], rows: usize) -> Result<Vec<u8>, Fault> {
    let unprintable =
        |row, cause: ArrowError| Fault::in_row(row, format!("{cause}. Write Parquet to keep such a column."));
    let columns =
        columns.iter().map(printable).collect::<Result<Vec<_>, _>>().map_err(|cause| unprintable(0, cause))?;
    let options = FormatOptions::new();
    let formatters = columns.iter().map(|array| ArrayFormatter::try_new(array, &options));
    let formatters = formatters.collect::<Result<Vec<_>, _>>().map_err(|cause| unprintable(0, cause))?;
    let nulls: Vec<_> = columns.iter().map(|array| array.logical_nulls()).collect();
    let (mut text, mut spelt) = (Vec::new(), String::new());
    for row in 0..rows {
        let mut written = Ok(());
        cell::push_record(&mut text, 0..columns.len(), b',', |out, column| {
            if nulls[column].as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                return;
            }
            spelt.clear();
            if let Err(cause) = formatters[column].value(row).write(&mut spelt) {
                written = Err(unprintable(row, cause));
            }
            match columns[column].data_type() {
                kind if kind.is_primitive() || *kind == DataType::Boolean => cell::push(out, spelt.as_bytes(), b','),
                _ => cell::push_typed(out, spelt.as_bytes()),
            }
        });
        written?;
        text.push(b'\n');
    }
    Ok(text)
}

/// Unpacks a dictionary, and moves zoned times to UTC, which needs no table of time zones.
fn printable(array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    match array.data_type() {
        DataType::Dictionary(_, values) => printable(&cast(array, values)?),
        DataType::Timestamp(unit, Some(_)) => cast(array, &DataType::Timestamp(*unit, Some("+00:00".into()))),
        _ => Ok(array.clone()),
    }
}
