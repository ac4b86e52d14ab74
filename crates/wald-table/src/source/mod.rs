//! Where rows come from. Every source can be read again and again, in the same chunks.

mod delimited;
pub mod memory;
#[cfg(feature = "parquet")]
pub mod parquet;
mod store;
#[cfg(feature = "xlsx")]
mod xlsx;

use crate::column::Want;
use crate::error::{Error, Fault, Result};
use crate::text::header::{Header, SEPARATORS};
use crate::text::rows::Dialect;
use delimited::Delimited;
use std::borrow::Cow;
use std::path::Path;
use store::Store;

/// An opened table, before any column is picked.
pub struct Source {
    /// What messages call it.
    pub name: String,
    pub header: Header,
    pub dialect: Dialect,
    pub origin: Origin,
    pub body: Body,
}

pub enum Origin {
    Text {
        byte_order_mark: bool,
    },
    #[cfg(feature = "xlsx")]
    Sheet {
        name: String,
        /// The sheet's row number for each line of the rendered text.
        rows: Vec<u32>,
        has_siblings: bool,
    },
    /// Rows that are known by their number alone.
    Columns,
}

pub enum Body {
    Delimited(Delimited),
    #[cfg(feature = "parquet")]
    Parquet(parquet::Parquet),
}

/// Whole rows, as many as one thread takes at a time.
pub struct Chunk {
    pub rows: Rows,
    /// Counted from 1.
    pub first_line: usize,
    /// Line ends in the chunk: a cheap stand-in for the number of rows.
    pub lines: usize,
    /// The share of the table that has been read.
    pub done: f64,
}

pub enum Rows {
    Text(Vec<u8>),
    #[cfg(feature = "parquet")]
    Arrow(arrow_array::RecordBatch),
}

pub type Chunks<'a> = Box<dyn Iterator<Item = Result<Chunk>> + Send + 'a>;

impl Chunk {
    pub fn text(&self) -> Result<Cow<'_, [u8]>, Fault> {
        match &self.rows {
            Rows::Text(text) => Ok(Cow::Borrowed(text)),
            #[cfg(feature = "parquet")]
            Rows::Arrow(batch) => parquet::render(batch.columns(), batch.num_rows()).map(Cow::Owned),
        }
    }
}

impl Source {
    /// Opens a file by what it holds, whatever its name.
    pub fn open(path: &Path, wants: &[Want], sheet: Option<&str>) -> Result<Source> {
        let name = if path == "-" { "standard input".into() } else { path.display().to_string() };
        let (store, head) = Store::open(path).map_err(|cause| Error::reading(&name, cause))?;
        match &head[..] {
            #[cfg(feature = "xlsx")]
            [b'P', b'K', 3, 4, ..] => xlsx::open(name, store, wants, sheet),
            #[cfg(not(feature = "xlsx"))]
            [b'P', b'K', 3, 4, ..] => Err(crate::error::left_out(&name, "xlsx")),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                Err(Error::reading(&name, "it is an old or password-protected workbook. Save it as plain xlsx or CSV."))
            }
            _ if sheet.is_some() => Err(Error::new(format!("{name} is not an xlsx workbook, so leave out --sheet."))),
            #[cfg(feature = "parquet")]
            [b'P', b'A', b'R', b'1', 0x15, ..] => parquet::open(name, store),
            #[cfg(not(feature = "parquet"))]
            [b'P', b'A', b'R', b'1', 0x15, ..] => Err(crate::error::left_out(&name, "parquet")),
            _ => {
                let byte_order_mark = encoding_rs::Encoding::for_bom(&head).is_some();
                let store = store.decoded(&head).map_err(|cause| Error::reading(&name, cause))?;
                delimited::open(name, store, SEPARATORS, wants, Origin::Text { byte_order_mark })
            }
        }
    }

    /// The chunks from the start. With `only`, which is sorted, a columnar source leaves out the other columns.
    #[cfg_attr(not(feature = "parquet"), expect(unused_variables))]
    pub fn chunks(&self, only: Option<&[usize]>) -> Chunks<'_> {
        match &self.body {
            Body::Delimited(text) => text.chunks(self),
            #[cfg(feature = "parquet")]
            Body::Parquet(file) => file.chunks(&self.name, only),
        }
    }

    /// What a line of the text is called in the user's file.
    pub fn place(&self, line: usize) -> String {
        match &self.origin {
            Origin::Text { .. } => format!("line {line}"),
            #[cfg(feature = "xlsx")]
            Origin::Sheet { name, rows, .. } => format!("row {} of sheet {name}", rows.get(line - 1).unwrap_or(&0)),
            Origin::Columns => format!("row {line}"),
        }
    }
}
