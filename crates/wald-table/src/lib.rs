//! Tables in and out of files, as columns.
//!
//! A [`Table`] is opened with the names of the columns that a calculation needs. It hands those over as numbers or
//! labels, and writes every row back out with new columns beside the old ones.
//!
//! ```
//! use wald_table::{Added, Column, Destination, Error, Kind, ReadOptions, Table, Want};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("batting.csv");
//! std::fs::write(&path, "Season report\nname;Hits\nAnn;3\nBo;NA\n")?;
//!
//! let table = Table::open(&path, &[Want::new("hits", Kind::Count)], &ReadOptions::default())?;
//! table.write(&Destination::File(path.clone()), &["half".into()], None, |batch| {
//!     let Column::Numbers(hits) = &batch.columns[0] else { unreachable!() };
//!     Ok::<_, Error>(Added { columns: vec![hits.iter().map(|x| x / 2.0).collect()], index: None })
//! })?;
//! assert_eq!(std::fs::read_to_string(&path)?, "name;Hits;half\nAnn;3;1.5\nBo;NA;\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod column;
mod error;
mod limits;
mod output;
mod pipeline;
mod read;
mod source;
mod table;
mod text;
mod write;

pub use column::{Added, Batch, Column, Form, Heading, Kind, Want};
pub use error::Error;
pub use limits::BATCH_ROWS;
pub use output::{Destination, Staged, check_writable, replace_file};
#[cfg(feature = "parquet")]
pub use source::parquet::hush_decoders;
pub use table::{ReadOptions, Table};
pub use write::added_names;
