//! A Parquet file or a folder of them, read a few thousand rows at a time.

mod categories;
mod damage;
mod folder;
mod hints;
mod leaf;
mod moment;
mod pass;
mod schema;
mod shape;
mod spelling;
mod union;
mod widen;

pub use leaf::{Leaf, Strings, Values};
pub use schema::{Field, Flat, Schema};
pub use spelling::render;

use super::store::{Reader, Store};
use super::{Body, Chunk, Chunks, Origin, Rows, Source};
use crate::error::{Error, Result};
use crate::text::header::Header;
use crate::text::rows::Dialect;
use damage::decode;
pub use damage::hush_decoders;
use folder::Key;
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::SchemaDescriptor;
use pass::Pass;
use shape::{Holds, Role, Shape};
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Parquet {
    parts: Vec<Part>,
    /// The columns that come after the files' own.
    keys: Vec<Key>,
    pub schema: Schema,
    shapes: Vec<Arc<Shape>>,
    /// The leaves of all the columns.
    leaves: SchemaDescriptor,
    roles: Vec<Role>,
}

/// Some rows of a column.
pub struct Column {
    shape: Arc<Shape>,
    pub leaves: Vec<Leaf>,
}

struct Part {
    place: Place,
    metadata: ParquetMetaData,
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

fn load(name: &str, file: &Shared) -> Result<(ParquetMetaData, Schema)> {
    decode(name, || {
        let metadata = ParquetMetaDataReader::new().parse_and_finish(file)?;
        let schema = Schema::of(metadata.file_metadata());
        Ok((metadata, schema))
    })
}

fn open_file(path: &Path) -> Result<Shared> {
    Store::open(path)
        .map(|store| Shared(Arc::new(store)))
        .map_err(|cause| Error::reading(&path.to_string_lossy(), cause))
}

pub fn open(name: String, store: Store) -> Result<Source> {
    let file = Shared(Arc::new(store));
    let (metadata, schema) = load(&name, &file)?;
    Parquet::source(name, vec![Part { place: Place::Open(file), metadata }], Vec::new(), schema)
}

pub fn open_folder(name: String, root: &Path) -> Result<Source> {
    let files = folder::files(root).map_err(|cause| Error::reading(&name, cause))?;
    let (mut keys, mut parts, mut united) = (folder::keys(root, &files), Vec::new(), None);
    for path in &files {
        let (file, shown) = (open_file(path)?, path.display().to_string());
        if !file.0.read(0, 4).is_ok_and(|head| head == b"PAR1") {
            return Err(Error::reading(&name, format!("it is a folder, and {shown} is not Parquet. Name one table.")));
        }
        let (metadata, schema) = load(&shown, &file)?;
        let schema = decode(&shown, || schema.of_folder())?;
        united = Some(match united {
            None => schema,
            Some(so_far) => union::of(&so_far, &schema).map_err(|clash| {
                // The first file is not the one to name if it has no values in that column.
                let clashes = |part: &Part| {
                    let earlier = Schema::of(part.metadata.file_metadata()).of_folder();
                    earlier.is_ok_and(|earlier| union::of(&earlier, &schema).is_err_and(|own| own == clash))
                };
                let other = files[parts.iter().position(clashes).unwrap_or(0)].display();
                let problem = format!("{other} and {shown} differ in {clash}");
                Error::reading(&name, format!("{problem}. Write the table again, or name one file."))
            })?,
        });
        parts.push(Part { place: Place::Closed(path.clone()), metadata });
    }
    let mut schema = united.unwrap_or_default();
    keys.retain(|key| schema.fields.iter().all(|field| field.name() != key.name));
    schema.fields.extend(keys.iter().map(Key::field));
    Parquet::source(name, parts, keys, schema)
}

impl Parquet {
    fn source(name: String, parts: Vec<Part>, keys: Vec<Key>, mut schema: Schema) -> Result<Source> {
        schema.loosen_categories(parts.iter().map(|part| part.metadata.num_row_groups()).sum());
        let names: Vec<String> = schema.fields.iter().map(|field| field.name().into()).collect();
        let leaves = decode(&name, || schema.root().map(SchemaDescriptor::new))?;
        let shapes: Vec<_> = schema.fields.iter().map(|field| Arc::new(Shape::of(field))).collect();
        let roles = shapes.iter().flat_map(|shape| shape.roles()).collect();
        let (dialect, body) =
            (Dialect::rendered(names.len()), Body::Parquet(Parquet { parts, keys, schema, shapes, leaves, roles }));
        Ok(Source { name, header: Header::of(names), dialect, origin: Origin::Columns, body, skipped: Vec::new() })
    }

    /// Whether a column holds bytes of no known meaning, which are spelt in hexadecimal.
    pub fn is_binary(&self, column: usize) -> bool {
        matches!(self.shapes[column].holds, Holds::Value(kind) if kind.is_binary())
    }

    pub fn chunks<'a>(&'a self, name: &'a str, only: Option<&[usize]>) -> Chunks<'a> {
        let total: f64 = self.parts.iter().map(|part| part.metadata.file_metadata().num_rows() as f64).sum();
        let only: Vec<usize> = only.map_or_else(|| (0..self.shapes.len()).collect(), <[usize]>::to_vec);
        let (mut part, mut pass, mut read) = (0, None, 0);
        let mut next = move || -> Result<Option<Chunk>> {
            // A failure ends the pass.
            let mut at = std::mem::replace(&mut part, usize::MAX);
            while at < self.parts.len() {
                let mut reading = pass.take().map_or_else(|| Pass::new(self, name, at, &only), Ok)?;
                let (leaves, lines) = reading.next()?;
                if lines > 0 {
                    (part, pass, read) = (at, Some(reading), read + lines);
                    let rows = Rows::Columns(self.columns(at, &only, leaves, lines));
                    return Ok(Some(Chunk { rows, first_line: read - lines + 1, lines, done: read as f64 / total }));
                }
                at += 1;
            }
            Ok(None)
        };
        Box::new(std::iter::from_fn(move || next().transpose()))
    }

    /// The columns that some leaves of a file make up, and those that its folders name.
    fn columns(&self, part: usize, only: &[usize], leaves: Vec<Leaf>, rows: usize) -> Vec<Column> {
        let stored = self.shapes.len() - self.keys.len();
        let keys = only.iter().filter_map(|column| self.keys.get(column.checked_sub(stored)?));
        let mut leaves = leaves.into_iter().chain(keys.map(|key| key.leaf(part, rows)));
        let column = |shape: &Arc<Shape>| Column {
            shape: shape.clone(),
            leaves: leaves.by_ref().take(shape.leaves.len()).collect(),
        };
        only.iter().map(|&at| &self.shapes[at]).map(column).collect()
    }
}
