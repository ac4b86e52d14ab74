//! An opened table.

use crate::column::{Column, Kind, Want};
use crate::error::{Error, Fault, Result, show};
use crate::limits;
use crate::pipeline::lock;
use crate::source::{Chunk, Source, memory};
use crate::text::number::Mark;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

/// What a file cannot always say for itself.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The sheet of a workbook: the option `--sheet`.
    pub sheet: Option<String>,
    /// The decimal mark, `.` or `,`: the option `--decimal`.
    pub decimal: Option<char>,
    /// More spellings of a missing value: the option `--missing`.
    pub missing: Vec<String>,
    /// The encoding of text that is not in UTF-8 and has no byte-order mark: the option `--encoding`.
    pub encoding: Option<String>,
}

/// A table, and the columns that are wanted from it. Its rows stay in the file until they are read or written.
pub struct Table {
    pub(crate) source: Source,
    pub(crate) path: Option<PathBuf>,
    pub(crate) picks: Vec<Pick>,
    /// The decimal mark, once an option or a search of the wanted columns has had its say.
    pub(crate) mark: OnceLock<Option<Mark>>,
    /// The size of every chunk, after one whole pass.
    pub(crate) extents: OnceLock<Vec<Extent>>,
    /// The user's spellings of a missing value.
    pub(crate) missing: Vec<String>,
    notes: Mutex<Vec<String>>,
    progress: Option<Box<dyn Fn(f64) + Send + Sync>>,
}

/// A wanted column, found.
#[derive(Clone, Copy)]
pub(crate) struct Pick {
    pub column: usize,
    /// `Term` here is a term that has turned out to be numeric.
    pub kind: Kind,
}

#[derive(Clone, Copy)]
pub(crate) struct Extent {
    pub lines: usize,
    pub rows: usize,
}

impl Table {
    /// Opens delimited text (perhaps packed), Parquet or xlsx, and finds the wanted columns. `-` is standard input.
    pub fn open(path: &Path, wants: &[Want], options: &ReadOptions) -> Result<Table, Error> {
        let mark = match options.decimal {
            None => OnceLock::new(),
            Some('.') => Some(Mark::Point).into(),
            Some(',') => Some(Mark::Comma).into(),
            Some(other) => {
                return Err(Error::new(format!("--decimal is `.` or `,`, not {}.", show(other.to_string()))));
            }
        };
        let source = Source::open(path, wants, options)?;
        if source.dialect.width > limits::COLUMNS {
            return Err(Error::reading(&source.name, limits::many_columns(source.dialect.width)));
        }
        let pick = |want: &Want| Ok(Pick { column: source.header.position(&want.name)?, kind: want.kind });
        let picks: Result<_, String> = wants.iter().map(pick).collect();
        let picks = picks.map_err(|problem| Error::new(format!("{}: {problem}", source.name)))?;
        let missing = options.missing.iter().map(|word| word.trim().into()).collect();
        let mut table = Table {
            path: Some(if path == "-" { "/dev/stdin".into() } else { path.into() }),
            mark,
            missing,
            ..Table::new(source, picks)
        };
        #[cfg(feature = "xlsx")]
        table.refuse_unsaved_formulas()?;
        #[cfg(feature = "parquet")]
        table.settle_binary_columns()?;
        table.settle_terms();
        Ok(table)
    }

    /// A table of these columns, all of them wanted. A column of whole numbers is written without fractions.
    ///
    /// # Panics
    /// If there is not one name for each column.
    pub fn from_columns(names: Vec<String>, columns: Vec<Column>) -> Table {
        assert_eq!(names.len(), columns.len(), "one name for each column");
        let kind = |values: &Column| if matches!(values, Column::Numbers(_)) { Kind::Number } else { Kind::Label };
        let picks = columns.iter().enumerate().map(|(column, values)| Pick { column, kind: kind(values) }).collect();
        Table::new(memory::render(names, &columns), picks)
    }

    fn new(source: Source, picks: Vec<Pick>) -> Table {
        let (mark, extents, notes) = (OnceLock::new(), OnceLock::new(), Mutex::new(source.skipped.clone()));
        Table { source, path: None, picks, mark, extents, missing: Vec::new(), notes, progress: None }
    }

    #[cfg(feature = "xlsx")]
    fn refuse_unsaved_formulas(&self) -> Result<()> {
        use crate::source::{Body, Origin};
        let (Origin::Sheet { unsaved, .. }, Body::Delimited(body)) = (&self.source.origin, &self.source.body) else {
            return Ok(());
        };
        let wanted = self.positions();
        let first = unsaved.iter().filter(|(line, column)| *line >= body.first_line && wanted.contains(column)).min();
        let Some(&(line, column)) = first else { return Ok(()) };
        let place = format!("{}, {}, column {}", self.name(), self.source.place(line), show(&self.header()[column]));
        Err(Error::new(format!(
            "{place}: this formula has no saved value. Open the workbook in a spreadsheet, and save it."
        )))
    }

    /// Bytes can only be labels, though their hexadecimal may look like a number.
    #[cfg(feature = "parquet")]
    fn settle_binary_columns(&mut self) -> Result<()> {
        let crate::source::Body::Parquet(file) = &self.source.body else { return Ok(()) };
        for pick in self.picks.iter_mut().filter(|pick| file.is_binary(pick.column)) {
            if !matches!(pick.kind, Kind::Label | Kind::Term) {
                let (name, column) = (&self.source.name, show(&self.source.header.names[pick.column]));
                return Err(Error::new(format!(
                    "{name}: the column {column} holds bytes, not numbers. Cast it to a number."
                )));
            }
            pick.kind = Kind::Label;
        }
        Ok(())
    }

    /// Sentences for the user about how the table was read: what was skipped or left out, and doubtful labels.
    /// They are complete once every row has been read.
    pub fn notes(&self) -> Vec<String> {
        lock(&self.notes).clone()
    }

    pub(crate) fn note(&self, sentence: String) {
        let mut notes = lock(&self.notes);
        if !notes.contains(&sentence) {
            notes.push(sentence);
        }
    }

    /// The refusal for the first wanted column that has no values, to give in place of one that it caused.
    pub fn empty_column(&self, all: &crate::Batch) -> Option<Error> {
        let (_, pick) = all.columns.iter().zip(&self.picks).find(|(column, _)| column.is_empty())?;
        let column = show(&self.header()[pick.column]);
        Some(Error::new(format!(
            "{}: the column {column} has no values. Check that it is the one you mean.",
            self.name()
        )))
    }

    /// What messages call the table: its path, or "standard input".
    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// The names of all columns.
    pub fn header(&self) -> &[String] {
        &self.source.header.names
    }

    /// The position in the header of each wanted column.
    pub fn positions(&self) -> Vec<usize> {
        self.picks.iter().map(|pick| pick.column).collect()
    }

    /// Has `report` called, on any thread, with the share of the current pass that is done.
    pub fn on_progress(&mut self, report: impl Fn(f64) + Send + Sync + 'static) {
        self.progress = Some(Box::new(report));
    }

    pub(crate) fn report(&self, chunk: &Chunk) {
        if let Some(report) = &self.progress {
            report(chunk.done);
        }
    }

    /// The message for a fault in the chunk that starts at `first_row`.
    pub(crate) fn explain(&self, first_row: usize, fault: Fault) -> Error {
        let column = fault.column.map_or(String::new(), |at| format!(", column {}", show(&self.header()[at])));
        Error::new(format!("{}, {}{column}: {}", self.name(), self.place(first_row + fault.row), fault.problem))
    }
}

impl std::fmt::Debug for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_struct("Table").field("name", &self.name()).field("header", &self.header()).finish_non_exhaustive()
    }
}
