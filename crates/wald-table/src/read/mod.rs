//! Reading the wanted columns.

mod gather;
mod levels;
mod lookup;
mod notation;
mod terms;
mod totals;

use crate::column::Batch;
use crate::error::{Error, Result};
use crate::limits::{BATCH_CELLS, BATCH_ROWS};
use crate::pipeline::in_order;
use crate::source::{Chunk, Chunks};
use crate::table::{Extent, Table};
use gather::Gather;
use std::iter::Peekable;

impl Table {
    /// All rows of the wanted columns.
    pub fn read(&self) -> Result<Batch, Error> {
        let mut reader = Reader::new(self);
        let batch = reader.take(usize::MAX, |chunk| self.report(chunk))?;
        reader.finish();
        Ok(batch)
    }

    /// Shows `visit` the wanted columns a batch at a time, in constant memory.
    pub fn scan<E: From<Error>>(&self, mut visit: impl FnMut(&Batch) -> Result<(), E>) -> Result<(), E> {
        let mut reader = Reader::new(self);
        loop {
            let batch = reader.take(self.batch_lines(), |chunk| self.report(chunk))?;
            visit(&batch)?;
            if reader.is_done() {
                reader.finish();
                return Ok(());
            }
        }
    }

    /// The number of lines at which a batch ends.
    pub(crate) fn batch_lines(&self) -> usize {
        BATCH_ROWS.min(BATCH_CELLS / self.picks.len().max(1))
    }
}

/// One pass over the wanted columns.
pub struct Reader<'a> {
    table: &'a Table,
    /// The distinct wanted columns, sorted.
    only: Vec<usize>,
    chunks: Peekable<Chunks<'a>>,
    gathers: Vec<Gather>,
    rows: usize,
    /// The chunks so far.
    pub extents: Vec<Extent>,
}

impl<'a> Reader<'a> {
    pub fn new(table: &'a Table) -> Self {
        let mut only = table.positions();
        only.sort_unstable();
        only.dedup();
        let chunks = table.source.chunks(Some(&only)).peekable();
        Reader { table, only, chunks, gathers: table.gathers(), rows: 0, extents: Vec::new() }
    }

    /// The next chunks as one batch, until they hold this many lines.
    pub fn take(&mut self, lines: usize, report: impl Fn(&Chunk) + Sync) -> Result<Batch> {
        let Reader { table, only, chunks, gathers, rows, extents } = self;
        let (first_row, mut taken) = (*rows, 0);
        let chunks = std::iter::from_fn(|| {
            let chunk = (taken < lines).then(|| chunks.next())??;
            taken += chunk.as_ref().map_or(0, |chunk| chunk.lines);
            Some(chunk)
        });
        in_order(
            chunks,
            |chunk, parts| table.gather(chunk, only, parts),
            |chunk, parts: &mut Vec<Gather>, count| {
                let count = count.map_err(|fault| table.explain(*rows, fault))?;
                gathers.iter_mut().zip(parts).for_each(|(whole, part)| whole.absorb(part));
                extents.push(Extent { lines: chunk.lines, rows: count });
                *rows += count;
                report(&chunk);
                Ok(())
            },
        )?;
        let mut batch =
            Batch { first_row, rows: *rows - first_row, columns: gathers.iter_mut().map(Gather::take).collect() };
        if first_row == 0 && self.is_done() {
            self.table.extents.get_or_init(|| self.extents.clone());
            self.table.leave_out_totals(&mut batch)?;
        }
        Ok(batch)
    }

    pub fn is_done(&mut self) -> bool {
        self.chunks.peek().is_none()
    }

    /// Leaves the sizes of the chunks with the table, for later passes, and notes about the labels.
    pub fn finish(self) {
        for (gather, pick) in self.gathers.iter().zip(&self.table.picks) {
            if let Gather::Labels(_, levels) = gather {
                levels.doubts(&self.table.header()[pick.column]).into_iter().for_each(|doubt| self.table.note(doubt));
            }
        }
        self.table.extents.get_or_init(|| self.extents);
    }
}
