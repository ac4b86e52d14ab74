//! Reading one file's leaves, in the types of its table.

use super::damage::decode;
use super::union::{Typed, typed_leaves};
use super::widen::widen;
use super::{Leaf, Parquet, Part, Place, Schema, Shared, open_file};
use crate::error::{Error, Result, show};
use parquet::column::reader::{ColumnReader, get_column_reader};
use parquet::file::metadata::ParquetMetaData;
use parquet::file::serialized_reader::SerializedPageReader;
use parquet::schema::types::ColumnDescPtr;
use std::sync::Arc;

/// A pass over some columns of one file.
pub struct Pass<'a> {
    name: String,
    table: &'a Parquet,
    file: Arc<Shared>,
    metadata: &'a ParquetMetaData,
    /// The wanted leaves, by their places among the file's.
    leaves: Vec<(usize, ColumnDescPtr)>,
    /// The types of all the file's leaves.
    types: Vec<Typed>,
    next_group: usize,
    /// A reader for each wanted leaf of the present row group, and the rows that they have left.
    readers: Vec<ColumnReader>,
    left: usize,
}

impl<'a> Pass<'a> {
    pub fn new(table: &'a Parquet, name: &str, part: usize, only: &[usize]) -> Result<Self> {
        let Part { place, metadata } = &table.parts[part];
        let (file, name) = match place {
            Place::Open(file) => (Arc::new(file.clone()), name.into()),
            Place::Closed(path) => (Arc::new(open_file(path)?), path.display().to_string()),
        };
        let types = Schema::of(metadata.file_metadata()).fields.iter().flat_map(typed_leaves).collect();
        let all = metadata.file_metadata().schema_descr();
        let wanted = (0..all.num_columns()).filter(|&leaf| only.binary_search(&all.get_column_root_idx(leaf)).is_ok());
        let leaves = wanted.map(|leaf| (leaf, all.column(leaf))).collect();
        Ok(Pass { name, table, file, metadata, leaves, types, next_group: 0, readers: Vec::new(), left: 0 })
    }

    /// The next rows of each leaf, and their number, which is 0 at the end.
    pub fn next(&mut self) -> Result<(Vec<Leaf>, usize)> {
        let (leaves, rows) = decode(&self.name.clone(), || self.read())?;
        let fit = |(mut leaf, (at, about)): (Leaf, &(usize, ColumnDescPtr))| {
            let (common, role) = (self.table.leaves.column(*at), &self.table.roles[*at]);
            if about.max_def_level() < common.max_def_level() {
                leaf.make_optional(rows);
            }
            leaf.drop_padding(&role.filled);
            let values =
                widen(leaf.values, &self.types[*at], &(common.self_type_ptr(), role.kind)).ok_or_else(|| {
                    let column = show(self.table.leaves.get_column_root(*at).name());
                    let problem =
                        format!("a value in {column} does not fit the type that the other files give that column");
                    Error::reading(&self.name, format!("{problem}. Write the table again, or name one file."))
                })?;
            Ok(Leaf { values, ..leaf })
        };
        Ok((leaves.into_iter().zip(&self.leaves).map(fit).collect::<Result<_>>()?, rows))
    }

    /// The same, as the file stores them.
    fn read(&mut self) -> parquet::errors::Result<(Vec<Leaf>, usize)> {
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
