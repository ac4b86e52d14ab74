//! Where rows come from. Every source can be read again and again, in the same chunks.

#[cfg(feature = "xlsx")]
mod archive;
mod delimited;
pub mod encoding;
mod margins;
pub mod memory;
#[cfg(feature = "parquet")]
pub mod parquet;
mod row_names;
mod spaced;
mod store;
#[cfg(feature = "xlsx")]
mod xlsx;

use crate::column::Want;
use crate::error::{Error, Fault, Result, show};
use crate::table::ReadOptions;
use crate::text::header::Header;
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
    /// Sentences about the lines between the header and the end that are not rows.
    pub skipped: Vec<String>,
}

pub enum Origin {
    Text {
        /// The input has a byte-order mark, or the output needs one to show that it is now in UTF-8.
        byte_order_mark: bool,
    },
    #[cfg(feature = "xlsx")]
    Sheet {
        name: String,
        /// The sheet's row number for each line of the rendered text.
        rows: Vec<u32>,
        has_siblings: bool,
        /// The line and column of each formula that has no saved value.
        unsaved: Vec<(usize, usize)>,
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
    Columns(Vec<parquet::Column>),
}

pub type Chunks<'a> = Box<dyn Iterator<Item = Result<Chunk>> + Send + 'a>;

/// The message for a cell that is not in UTF-8.
pub fn not_utf8(cell: &[u8]) -> String {
    format!("{} is not in UTF-8. {}", show(crate::text::cell::content(cell)), encoding::NAME_IT)
}

impl Chunk {
    pub fn text(&self) -> Result<Cow<'_, [u8]>, Fault> {
        match &self.rows {
            Rows::Text(text) => Ok(Cow::Borrowed(text)),
            #[cfg(feature = "parquet")]
            Rows::Columns(columns) => Ok(Cow::Owned(parquet::render(columns, self.lines))),
        }
    }
}

impl Source {
    /// Opens a file by what it holds, whatever its name.
    pub fn open(path: &Path, wants: &[Want], options: &ReadOptions) -> Result<Source> {
        let name = if path == "-" { "standard input".into() } else { path.display().to_string() };
        let given = options.encoding.as_deref().map(encoding::named).transpose().map_err(Error::new)?;
        #[cfg(feature = "parquet")]
        if path != "-" && path.is_dir() && options.sheet.is_none() {
            return parquet::open_folder(name, path);
        }
        let store = Store::open(path).map_err(|cause| Error::reading(&name, cause))?;
        let head = store.read(0, 8).map_err(|cause| Error::reading(&name, cause))?;
        match &head[..] {
            #[cfg(feature = "xlsx")]
            [b'P', b'K', 3, 4, ..] => xlsx::open(name, store, wants, options),
            #[cfg(not(feature = "xlsx"))]
            [b'P', b'K', 3, 4, ..] => Err(crate::error::left_out(&name, "xlsx")),
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                Err(Error::reading(&name, "it is an old or password-protected workbook. Save it as plain xlsx or CSV."))
            }
            _ if options.sheet.is_some() => {
                Err(Error::new(format!("{name} is not an xlsx workbook, so leave out --sheet.")))
            }
            #[cfg(feature = "parquet")]
            [b'P', b'A', b'R', b'1', 0x15, ..] => parquet::open(name, store),
            #[cfg(not(feature = "parquet"))]
            [b'P', b'A', b'R', b'1', 0x15, ..] => Err(crate::error::left_out(&name, "parquet")),
            _ => {
                let marked = encoding_rs::Encoding::for_bom(&head).map(|(encoding, _)| encoding);
                let encoding = marked.or(given).unwrap_or(encoding_rs::UTF_8);
                let store = encoding::decode(store, encoding).map_err(|cause| Error::reading(&name, cause))?;
                let byte_order_mark = marked.is_some() || encoding != encoding_rs::UTF_8;
                delimited::open(name, store, wants, options, Origin::Text { byte_order_mark })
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
