//! Writing every row with its new columns.

mod batches;
mod delimited;
mod json;
#[cfg(feature = "parquet")]
mod parquet;
mod plain;
#[cfg(feature = "parquet")]
mod row_groups;
mod values;
#[cfg(feature = "xlsx")]
mod xlsx;

use crate::column::{Added, Batch, Form, Heading};
use crate::error::{Error, Fault, Result};
use crate::output::{Destination, Format, Output, Staged};
use crate::pipeline::in_order;
use crate::source::Chunk;
use crate::table::Table;
use batches::Batches;
use std::io;

/// The names that added columns get: all prefixed `wald_`, as often as it takes for none to be in the header.
pub fn added_names(header: &[String], added: &[String]) -> Vec<String> {
    let mut names = added.to_vec();
    while names.iter().any(|name| header.contains(name)) {
        names.iter_mut().for_each(|name| name.insert_str(0, "wald_"));
    }
    names
}

/// A format. Chunks are encoded on many threads, and the parts are appended in order.
trait Encoder: Sync {
    type Part: Default;
    type Writer: Send;
    /// Whether encoding can find nothing wrong with rows that have been read.
    const TAKES_ANY_ROW: bool = false;

    fn start(&self, output: Output) -> io::Result<Self::Writer>;
    /// Looks over a batch's results before its chunks are encoded.
    fn prepare(&mut self, _added: &Added) {}
    /// Encodes a chunk that holds these rows of the batch, and counts the rows that it found.
    fn encode(&self, chunk: &Chunk, results: Results, part: &mut Self::Part) -> Result<usize, Fault>;
    fn append(&self, writer: &mut Self::Writer, part: &mut Self::Part) -> io::Result<()>;
    fn finish(&self, writer: Self::Writer) -> io::Result<Output>;
}

/// The added values for one chunk.
#[derive(Clone, Copy)]
struct Results<'a> {
    added: &'a Added,
    /// The chunk's first row in the batch.
    first: usize,
    rows: usize,
}

impl Results<'_> {
    /// Where a row's values are. A file that has grown since it was read has rows without any.
    #[inline]
    fn slot(&self, row: usize) -> Result<usize, Fault> {
        if row < self.rows { Ok(self.added.slot(self.first + row)) } else { Err(changed()) }
    }
}

#[cold]
fn changed() -> Fault {
    Fault::in_row(0, "the file changed while it was being read. Run again when nothing is writing to it.")
}

/// One call of [`Table::write`].
struct Job<'a> {
    table: &'a Table,
    to: &'a Destination,
    added: usize,
    known: Option<&'a Batch>,
    compute: &'a mut dyn FnMut(&Batch) -> Result<Added>,
}

impl Table {
    /// Writes every row and column, unchanged and in order, and then the `added` columns (see [`added_names`]).
    ///
    /// `compute` gives their values for each batch of up to about a million rows. It is called at least once, with
    /// batches that do not depend on the number of threads. `known`, the result of [`Table::read`], saves parsing
    /// the numbers again. If anything fails, the destination is left as it was.
    pub fn write<E: From<Error>>(
        &self,
        to: &Destination,
        added: &[Heading],
        known: Option<&Batch>,
        compute: impl FnMut(&Batch) -> Result<Added, E>,
    ) -> Result<(), E> {
        Ok(self.stage(to, added, known, compute)?.commit()?)
    }

    /// Does the work of [`Table::write`], short of replacing the file.
    pub fn stage<E: From<Error>>(
        &self,
        to: &Destination,
        added: &[Heading],
        known: Option<&Batch>,
        mut compute: impl FnMut(&Batch) -> Result<Added, E>,
    ) -> Result<Staged, E> {
        // The work is not generic in the caller's types, so that it is compiled here and only once.
        let mut failure = None;
        let mut compute = |batch: &Batch| {
            compute(batch).map_err(|error| {
                failure = Some(error);
                Error::new("")
            })
        };
        let written = Job { table: self, to, added: added.len(), known, compute: &mut compute }.run(added);
        written.map_err(|error| failure.unwrap_or_else(|| error.into()))
    }

    fn is_at(&self, to: &Destination) -> bool {
        let real = |path: Option<&std::path::Path>| path?.canonicalize().ok();
        real(self.path.as_deref()).is_some_and(|input| Some(input) == real(to.path()))
    }
}

impl Job<'_> {
    fn run(self, added: &[Heading]) -> Result<Staged> {
        let Job { table, to, .. } = self;
        let (names, forms): (Vec<_>, Vec<Form>) = added.iter().cloned().map(|new| (new.name, new.form)).unzip();
        let names = added_names(table.header(), &names);
        #[cfg(feature = "xlsx")]
        if matches!(table.source.origin, crate::source::Origin::Sheet { has_siblings: true, .. }) && table.is_at(to) {
            return Err(to.failed(io::Error::other("its other sheets would be lost. Write to a new file.")));
        }
        if !table.source.skipped.is_empty() && table.is_at(to) {
            let problem = "the notes or descriptions around its rows would be lost. Write to a new file.";
            return Err(to.failed(io::Error::other(problem)));
        }
        match to.format()? {
            (Format::Json, gzip) => self.drive(plain::Plain::new(json::Json::new(table, &names, forms)?, gzip)),
            #[cfg(feature = "parquet")]
            (Format::Parquet, _) => self.drive(parquet::Parquet::new(table, &names, forms)?),
            #[cfg(feature = "xlsx")]
            (Format::Xlsx, _) => self.drive(xlsx::Xlsx::new(table, &names, forms, to)?),
            (format, gzip) => {
                self.drive(plain::Plain::new(delimited::Delimited::new(table, &names, forms, format, to), gzip))
            }
        }
    }

    fn drive<C: Encoder>(self, mut encoder: C) -> Result<Staged> {
        let Job { table, to, compute, .. } = self;
        let failed = |cause| to.failed(cause);
        let mut batches = Batches::new(table, self.known);
        let mut chunks = table.source.chunks(None);
        let mut started = None;
        loop {
            let (batch, counts, last) = batches.next_batch()?;
            let (added, first_row) = (compute(&batch)?, batch.first_row);
            if !added.fills(batch.rows, self.added) {
                return Err(failed(io::Error::other("the computed columns do not match the rows")));
            }
            drop(batch);
            encoder.prepare(&added);
            let mut writer = match started.take() {
                Some(writer) => writer,
                None => {
                    let output = Output::open(to, last && C::TAKES_ANY_ROW).map_err(failed)?;
                    encoder.start(output).map_err(failed)?
                }
            };
            let mut next = 0;
            let items = counts.into_iter().map(|rows| {
                let first = next;
                next += rows;
                let chunk = chunks.next().unwrap_or_else(|| Err(table.explain(first_row + first, changed())))?;
                Ok((chunk, Results { added: &added, first, rows }))
            });
            in_order(
                items,
                |(chunk, results), part| encoder.encode(chunk, *results, part),
                |(chunk, results), part, found| {
                    let found = found.and_then(|rows| if rows == results.rows { Ok(()) } else { Err(changed()) });
                    found.map_err(|fault| table.explain(first_row + results.first, fault))?;
                    table.report(&chunk);
                    encoder.append(&mut writer, part).map_err(failed)
                },
            )?;
            if last {
                batches.finish();
                let output = encoder.finish(writer).map_err(failed)?;
                return Ok(Staged { output, to: to.clone(), durable: table.is_at(to) });
            }
            started = Some(writer);
        }
    }
}
