//! A Parquet file or a folder of them, read as Arrow batches.

mod folder;
mod spelling;

pub use spelling::{numbers, render};

use super::store::{Reader, Store};
use super::{Body, Chunk, Chunks, Origin, Rows, Source};
use crate::error::{Error, Result};
use crate::text::header::Header;
use crate::text::rows::Dialect;
use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{Field, Schema, SchemaRef};
use folder::Key;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::file::reader::{ChunkReader, Length};
use std::fmt::Display;
use std::io::BufReader;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Parquet {
    parts: Vec<Part>,
    /// The columns that come after the files' own.
    keys: Vec<Key>,
    schema: SchemaRef,
}

struct Part {
    place: Place,
    metadata: ArrowReaderMetadata,
}

/// A folder's files are open only while they are read, since there may be thousands.
enum Place {
    Open(Shared),
    Closed(PathBuf),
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
    let remedy = "Write it again, compressed with snappy, zstd, lz4 or gzip.";
    let failed = |cause: &dyn Display| Error::reading(name, format!("{cause}. {remedy}"));
    catch_unwind(AssertUnwindSafe(step)).map_err(|_| failed(&"it is damaged"))?.map_err(|cause| failed(&cause))
}

fn load(name: &str, file: &Shared) -> Result<ArrowReaderMetadata> {
    decode(name, || ArrowReaderMetadata::load(file, Default::default()))
}

fn open_file(path: &Path) -> Result<Shared> {
    Store::open(path)
        .map(|store| Shared(Arc::new(store)))
        .map_err(|cause| Error::reading(&path.to_string_lossy(), cause))
}

pub fn open(name: String, store: Store) -> Result<Source> {
    let file = Shared(Arc::new(store));
    let metadata = load(&name, &file)?;
    let schema = metadata.schema().clone();
    Ok(Parquet { parts: vec![Part { place: Place::Open(file), metadata }], keys: Vec::new(), schema }.source(name))
}

pub fn open_folder(name: String, root: &Path) -> Result<Source> {
    let files = folder::files(root).map_err(|cause| Error::reading(&name, cause))?;
    let (mut keys, mut parts) = (folder::keys(root, &files), Vec::<Part>::new());
    let columns = |metadata: &ArrowReaderMetadata| -> Vec<Field> {
        metadata
            .schema()
            .fields()
            .iter()
            .map(|field| Field::new(field.name(), field.data_type().clone(), true))
            .collect()
    };
    for path in &files {
        let (file, shown) = (open_file(path)?, path.display());
        if !file.0.read(0, 4).is_ok_and(|head| head == b"PAR1") {
            return Err(Error::reading(&name, format!("it is a folder, and {shown} is not Parquet. Name one table.")));
        }
        let metadata = load(&shown.to_string(), &file)?;
        if parts.first().is_some_and(|first| columns(&first.metadata) != columns(&metadata)) {
            let problem = format!("{} and {shown} differ in their columns or types", files[0].display());
            return Err(Error::reading(&name, format!("{problem}. Write the table again, or name one file.")));
        }
        parts.push(Part { place: Place::Closed(path.clone()), metadata });
    }
    let mut fields = columns(&parts[0].metadata);
    keys.retain(|key| fields.iter().all(|field| *field.name() != key.name));
    fields.extend(keys.iter().map(|key| Field::new(&key.name, key.column(0, 0).data_type().clone(), true)));
    Ok(Parquet { parts, keys, schema: Arc::new(Schema::new(fields)) }.source(name))
}

impl Parquet {
    fn source(self, name: String) -> Source {
        let names: Vec<String> = self.schema.fields().iter().map(|field| field.name().clone()).collect();
        let (dialect, body) = (Dialect::rendered(names.len()), Body::Parquet(self));
        Source { name, header: Header::of(names), dialect, origin: Origin::Columns, body, skipped: Vec::new() }
    }

    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    pub fn chunks<'a>(&'a self, name: &'a str, only: Option<&[usize]>) -> Chunks<'a> {
        let total: i64 = self.parts.iter().map(|part| part.metadata.metadata().file_metadata().num_rows()).sum();
        let only: Vec<usize> = only.map_or_else(|| (0..self.schema.fields().len()).collect(), <[usize]>::to_vec);
        let (mut part, mut reader, mut read) = (0, None, 0);
        let mut next = move || -> Result<Option<RecordBatch>> {
            // A failure ends the pass.
            let mut at = std::mem::replace(&mut part, usize::MAX);
            while at < self.parts.len() {
                let mut batches = reader.take().map_or_else(|| self.reader(name, at, &only), Ok)?;
                if let Some(batch) = decode(name, || batches.next().transpose())? {
                    (part, reader) = (at, Some(batches));
                    return self.with_keys(name, batch, at, &only).map(Some);
                }
                at += 1;
            }
            Ok(None)
        };
        Box::new(std::iter::from_fn(move || {
            Some(next().transpose()?.map(|batch| {
                let (first_line, lines) = (read + 1, batch.num_rows());
                read += lines;
                Chunk { rows: Rows::Arrow(batch), first_line, lines, done: read as f64 / total as f64 }
            }))
        }))
    }

    fn stored_columns(&self) -> usize {
        self.schema.fields().len() - self.keys.len()
    }

    fn reader(&self, name: &str, part: usize, only: &[usize]) -> Result<ParquetRecordBatchReader> {
        let Part { place, metadata } = &self.parts[part];
        let file = match place {
            Place::Open(file) => file.clone(),
            Place::Closed(path) => open_file(path)?,
        };
        let stored = only.iter().copied().filter(|&column| column < self.stored_columns());
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file, metadata.clone())
            .with_batch_size(((1 << 18) / self.schema.fields().len().max(1)).clamp(16, 8192))
            .with_projection(ProjectionMask::roots(metadata.parquet_schema(), stored));
        decode(name, || builder.build())
    }

    /// The batch with the columns that its file's folders name.
    fn with_keys(&self, name: &str, batch: RecordBatch, part: usize, only: &[usize]) -> Result<RecordBatch> {
        if self.keys.is_empty() {
            return Ok(batch);
        }
        let keys = only.iter().filter_map(|column| self.keys.get(column.checked_sub(self.stored_columns())?));
        let columns = batch.columns().iter().cloned().chain(keys.map(|key| key.column(part, batch.num_rows())));
        let rows = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        decode(name, || {
            RecordBatch::try_new_with_options(Arc::new(self.schema.project(only)?), columns.collect(), &rows)
        })
    }
}
