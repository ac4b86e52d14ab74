//! Formats that are text, row after row, and may be gzipped.

use super::{Encoder, Results};
use crate::column::Added;
use crate::error::Fault;
use crate::output::Output;
use crate::source::Chunk;
use crate::text::rows::{Dialect, Row};
use flate2::{Compression, write::GzEncoder};
use rayon::prelude::*;
use std::io::{self, Write};

/// How a text format spells a table.
pub trait Spelling: Sync {
    const TAKES_ANY_ROW: bool;
    /// What comes between two rows.
    const BETWEEN: &[u8];

    fn dialect(&self) -> Dialect;
    fn opening(&self) -> &[u8];
    fn closing(&self) -> &[u8];
    /// Whether a row with the right number of cells starts with the input's text for it.
    fn copies(&self) -> bool {
        false
    }
    /// The start of a row: its cells from the input.
    fn push_cells(&self, out: &mut Vec<u8>, row: &Row) -> Result<(), Fault>;
    /// The rest of a row, which is never empty.
    fn push_added(&self, out: &mut Vec<u8>, values: impl Iterator<Item = f64>);
}

pub struct Plain<S> {
    spelling: S,
    gzip: bool,
    /// The spelt results of a batch whose rows share them, in blocks of `BLOCK`.
    shared: Vec<Spelt>,
}

const BLOCK: usize = 4096;

struct Spelt {
    text: Vec<u8>,
    bounds: Vec<u32>,
}

#[derive(Default)]
pub struct Part {
    text: Vec<u8>,
    has_rows: bool,
}

pub struct Writer {
    output: Output,
    has_rows: bool,
}

impl<S: Spelling> Plain<S> {
    pub fn new(spelling: S, gzip: bool) -> Self {
        Plain { spelling, gzip, shared: Vec::new() }
    }

    fn spell_block(&self, added: &Added, block: usize) -> Spelt {
        let slots = block * BLOCK..added.slots().min((block + 1) * BLOCK);
        let mut spelt = Spelt { text: Vec::with_capacity(slots.len() * 21 * added.columns.len()), bounds: vec![0] };
        for slot in slots {
            self.spelling.push_added(&mut spelt.text, added.values(slot));
            spelt.bounds.push(spelt.text.len() as u32);
        }
        spelt
    }

    /// The spelt results of each row in a chunk, if rows share them.
    fn shared_by(&self, results: Results) -> Vec<&[u8]> {
        let find = |row| {
            let slot = results.added.slot(results.first + row);
            let Spelt { text, bounds } = &self.shared[slot / BLOCK];
            &text[bounds[slot % BLOCK] as usize..bounds[slot % BLOCK + 1] as usize]
        };
        let spelt: Vec<&[u8]> = (0..if self.shared.is_empty() { 0 } else { results.rows }).map(find).collect();
        // Touching them in a tight loop overlaps the cache misses, which the loop over rows would take one by one.
        std::hint::black_box(
            spelt.iter().fold(0, |sum, text| sum ^ text[0] ^ text[text.len() / 2] ^ text[text.len() - 1]),
        );
        spelt
    }

    /// Makes the text a gzip member of its own, so that chunks are packed in parallel.
    fn pack(&self, text: &mut Vec<u8>) -> io::Result<()> {
        if self.gzip && !text.is_empty() {
            let mut packer = GzEncoder::new(Vec::new(), Compression::new(2));
            packer.write_all(text)?;
            text.clone_from(&packer.finish()?);
        }
        Ok(())
    }

    fn put(&self, output: &mut Output, text: &[u8]) -> io::Result<()> {
        let mut text = text.to_vec();
        self.pack(&mut text)?;
        output.write_all(&text)
    }
}

impl<S: Spelling> Encoder for Plain<S> {
    type Part = Part;
    type Writer = Writer;
    const TAKES_ANY_ROW: bool = S::TAKES_ANY_ROW;

    fn start(&self, mut output: Output) -> io::Result<Writer> {
        self.put(&mut output, self.spelling.opening())?;
        Ok(Writer { output, has_rows: false })
    }

    fn prepare(&mut self, added: &Added) {
        self.shared.clear();
        if added.index.as_ref().is_some_and(|index| added.slots() <= index.len() / 3 && index.len() > BLOCK) {
            let blocks = (0..added.slots().div_ceil(BLOCK)).into_par_iter();
            self.shared = blocks.map(|block| self.spell_block(added, block)).collect();
        }
    }

    fn encode(&self, chunk: &Chunk, results: Results, part: &mut Part) -> Result<usize, Fault> {
        let out = &mut part.text;
        out.clear();
        let shared = self.shared_by(results);
        let push_added = |out: &mut Vec<u8>, row: usize| {
            match shared.get(row) {
                Some(spelt) => out.extend_from_slice(spelt),
                None => self.spelling.push_added(out, results.added.values(results.slot(row)?)),
            }
            Ok(())
        };
        let (dialect, text) = (self.spelling.dialect(), chunk.text()?);
        let rows = match self.spelling.copies().then(|| dialect.whole_lines(&text, results.rows)).flatten() {
            Some(lines) => {
                for (row, line) in lines.enumerate() {
                    out.extend_from_slice(line);
                    push_added(out, row)?;
                }
                results.rows
            }
            None => dialect.each_row(&text, |row| {
                if row.number > 0 {
                    out.extend_from_slice(S::BETWEEN);
                }
                self.spelling.push_cells(out, &row)?;
                push_added(out, row.number)
            })?,
        };
        part.has_rows = rows > 0;
        self.pack(out).map_err(|cause| Fault::in_row(0, cause))?;
        Ok(rows)
    }

    fn append(&self, writer: &mut Writer, part: &mut Part) -> io::Result<()> {
        if writer.has_rows && part.has_rows {
            self.put(&mut writer.output, S::BETWEEN)?;
        }
        writer.has_rows |= part.has_rows;
        writer.output.write_all(&part.text)
    }

    fn finish(&self, mut writer: Writer) -> io::Result<Output> {
        self.put(&mut writer.output, self.spelling.closing())?;
        Ok(writer.output)
    }
}
