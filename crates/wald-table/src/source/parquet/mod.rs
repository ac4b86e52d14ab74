//! A Parquet file or a folder of them, read a few thousand rows at a time.

mod categories;
mod damage;
mod folder;
mod leaf;
mod moment;
mod schema;
mod shape;
mod spelling;

pub use leaf::{Leaf, Strings, Values};
pub use schema::{Field, Flat, Schema};
pub use spelling::render;

use super::store::{Reader, Store};
use super::{Body, Chunk, Chunks, Origin, Rows, Source};
use crate::error::{Error, Result};
use crate::text::header::Header;
use crate::text::rows::Dialect;
use damage::decode;
use folder::Key;
use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::file::metadata::{ParquetMetaData, ParquetMetaDataReader};
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};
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
    let (mut keys, mut parts, mut first) = (folder::keys(root, &files), Vec::new(), None);
    for path in &files {
        let (file, shown) = (open_file(path)?, path.display().to_string());
        if !file.0.read(0, 4).is_ok_and(|head| head == b"PAR1") {
            return Err(Error::reading(&name, format!("it is a folder, and {shown} is not Parquet. Name one table.")));
        }
        let (metadata, schema) = load(&shown, &file)?;
        let schema = decode(&shown, || schema.of_folder())?;
        let columns = || -> Vec<_> {
            schema.fields.iter().map(|field| (field.stored.name().to_owned(), Shape::of(field))).collect()
        };
        if first.get_or_insert_with(|| (schema.clone(), columns())).1 != columns() {
            let problem = format!("{} and {shown} differ in their columns or types", files[0].display());
            return Err(Error::reading(&name, format!("{problem}. Write the table again, or name one file.")));
        }
        parts.push(Part { place: Place::Closed(path.clone()), metadata });
    }
    let (mut schema, _) = first.unwrap_or_default();
    keys.retain(|key| schema.fields.iter().all(|field| field.stored.name() != key.name));
    schema.fields.extend(keys.iter().map(Key::field));
    Parquet::source(name, parts, keys, schema)
}

impl Parquet {
    fn source(name: String, parts: Vec<Part>, keys: Vec<Key>, mut schema: Schema) -> Result<Source> {
        schema.loosen_categories(parts.iter().map(|part| part.metadata.num_row_groups()).sum());
        let names: Vec<String> = schema.fields.iter().map(|field| field.stored.name().into()).collect();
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
                let mut reading = pass.take().map_or_else(|| Pass::new(self, at, &only), Ok)?;
                let (leaves, lines) = decode(name, || reading.next())?;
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

/// A pass over some columns of one file.
struct Pass<'a> {
    table: &'a Parquet,
    file: Arc<Shared>,
    metadata: &'a ParquetMetaData,
    /// The wanted leaves, by their places among the file's.
    leaves: Vec<(usize, ColumnDescPtr)>,
    next_group: usize,
    /// A reader for each wanted leaf of the present row group, and the rows that they have left.
    readers: Vec<ColumnReader>,
    left: usize,
}

impl<'a> Pass<'a> {
    fn new(table: &'a Parquet, part: usize, only: &[usize]) -> Result<Self> {
        let Part { place, metadata } = &table.parts[part];
        let file = Arc::new(match place {
            Place::Open(file) => file.clone(),
            Place::Closed(path) => open_file(path)?,
        });
        let all = metadata.file_metadata().schema_descr();
        let wanted = (0..all.num_columns()).filter(|&leaf| only.binary_search(&all.get_column_root_idx(leaf)).is_ok());
        let leaves = wanted.map(|leaf| (leaf, all.column(leaf))).collect();
        Ok(Pass { table, file, metadata, leaves, next_group: 0, readers: Vec::new(), left: 0 })
    }

    /// The next rows of each leaf, and their number, which is 0 at the end.
    fn next(&mut self) -> parquet::errors::Result<(Vec<Leaf>, usize)> {
        let most = ((1 << 18) / self.table.shapes.len().max(1)).clamp(16, 8192);
        let mut leaves: Vec<_> = self.leaves.iter().map(|(_, leaf)| Leaf::new(leaf.physical_type())).collect();
        let mut rows = 0;
        while rows < most && self.has_rows()? {
            let more = self.left.min(most - rows);
            for ((leaf, reader), (_, about)) in leaves.iter_mut().zip(&mut self.readers).zip(&self.leaves) {
                leaf.read(reader, about, more)?;
            }
            rows += more;
            self.left -= more;
        }
        for (leaf, (at, about)) in leaves.iter_mut().zip(&self.leaves) {
            if about.max_def_level() < self.table.leaves.columns()[*at].max_def_level() {
                leaf.make_optional(rows);
            }
            leaf.drop_padding(&self.table.roles[*at].filled);
        }
        Ok((leaves, rows))
    }

    /// Whether there are more rows. It moves on to the next row group if it must.
    fn has_rows(&mut self) -> parquet::errors::Result<bool> {
        while self.left == 0 {
            let Some(group) = self.metadata.row_groups().get(self.next_group) else { return Ok(false) };
            self.next_group += 1;
            self.left = group.num_rows().try_into()?;
            self.readers.clear();
            for (at, about) in &self.leaves {
                let pages = SerializedPageReader::new(self.file.clone(), group.column(*at), self.left, None)?;
                self.readers.push(get_column_reader(about.clone(), Box::new(pages)));
            }
        }
        Ok(true)
    }
}
