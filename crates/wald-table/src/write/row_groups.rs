//! A Parquet file being written. Its leaves are encoded side by side in memory, and go out a row group at a time.

use crate::output::Output;
use crate::pipeline::lock;
use crate::source::parquet::{Leaf, Schema};
use bytes::Bytes;
use parquet::basic::Compression;
use parquet::column::page::{CompressedPage, PageWriteSpec, PageWriter};
use parquet::column::writer::{ColumnWriter, get_column_writer};
use parquet::errors::Result;
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesPtr};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use std::io::Write;
use std::sync::{Arc, Mutex};

/// A row group ends at about this size in memory, or at this many rows.
const GROUP_BYTES: usize = 24 << 20;
const GROUP_ROWS: usize = 1 << 20;

pub struct RowGroups {
    file: SerializedFileWriter<Output>,
    /// How each leaf is to be encoded, and the room for its pages.
    leaves: Vec<(WriterPropertiesPtr, Pages)>,
    /// The leaves of the open row group, if there is one.
    open: Vec<Encoding>,
    rows: usize,
}

struct Encoding {
    writer: ColumnWriter<'static>,
    /// The size of the values that it has been given.
    plain_bytes: usize,
}

#[derive(Clone)]
struct Pages(Arc<Mutex<TrackedWrite<Vec<u8>>>>);

impl PageWriter for Pages {
    fn write_page(&mut self, page: CompressedPage) -> Result<PageWriteSpec> {
        SerializedPageWriter::new(&mut lock(&self.0)).write_page(page)
    }

    fn close(&mut self) -> Result<()> {
        Ok(())
    }
}

fn properties(statistics: bool) -> WriterPropertiesPtr {
    let statistics = if statistics { EnabledStatistics::Page } else { EnabledStatistics::None };
    Arc::new(
        WriterProperties::builder().set_compression(Compression::SNAPPY).set_statistics_enabled(statistics).build(),
    )
}

impl RowGroups {
    pub fn new(output: Output, schema: &Schema) -> Result<RowGroups> {
        let mut file = SerializedFileWriter::new(output, schema.root()?, properties(true))?;
        schema.metadata().into_iter().for_each(|pair| file.append_key_value_metadata(pair));
        let leaf = |sortable| (properties(sortable), Pages(Arc::new(Mutex::new(TrackedWrite::new(Vec::new())))));
        let leaves = schema.sortable().map(leaf).collect();
        Ok(RowGroups { file, leaves, open: Vec::new(), rows: 0 })
    }

    pub fn append(&mut self, leaves: &[Leaf], rows: usize) -> Result<()> {
        if rows == 0 {
            return Ok(());
        } else if self.open.is_empty() {
            for (leaf, (properties, pages)) in self.file.schema_descr().columns().iter().zip(&self.leaves) {
                let writer = get_column_writer(leaf.clone(), properties.clone(), Box::new(pages.clone()));
                self.open.push(Encoding { writer, plain_bytes: 0 });
            }
        }
        let mut held = 0;
        for ((leaf, encoding), (_, pages)) in leaves.iter().zip(&mut self.open).zip(&self.leaves) {
            leaf.write(&mut encoding.writer)?;
            encoding.plain_bytes += leaf.values.bytes();
            // Pages that use a dictionary are held back until it is complete. They take about a quarter of the room.
            held += lock(&pages.0).bytes_written().max(encoding.plain_bytes / 4);
        }
        self.rows += rows;
        if self.rows >= GROUP_ROWS || held >= GROUP_BYTES { self.end_group() } else { Ok(()) }
    }

    fn end_group(&mut self) -> Result<()> {
        let mut group = self.file.next_row_group()?;
        for (Encoding { writer, plain_bytes }, (properties, pages)) in self.open.drain(..).zip(&mut self.leaves) {
            let closed = writer.close()?;
            // Dictionaries are slow to fill, so a column that gained nothing from one does without from then on.
            if closed.metadata.uncompressed_size() as usize > plain_bytes.max(self.rows * size_of::<u32>()) {
                *properties =
                    Arc::new(WriterProperties::clone(properties).into_builder().set_dictionary_enabled(false).build());
            }
            let mut pages = lock(&pages.0);
            pages.flush()?;
            let bytes = Bytes::from(std::mem::take(pages.inner_mut()));
            group.append_column(&bytes, closed)?;
            let mut room = Vec::from(bytes);
            room.clear();
            *pages = TrackedWrite::new(room);
        }
        self.rows = 0;
        group.close().map(drop)
    }

    pub fn finish(mut self) -> Result<Output> {
        if self.rows > 0 {
            self.end_group()?;
        }
        self.file.into_inner()
    }
}
