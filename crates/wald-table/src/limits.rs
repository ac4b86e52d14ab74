//! Sizes past which a table is refused, and the sizes that work is cut into.

/// Bytes in one row of text.
pub const ROW_BYTES: usize = 4 << 20;
pub const COLUMNS: usize = 100_000;
/// Lines that are searched for the header.
pub const HEADER_LINES: usize = 1000;
/// Bytes of input that is piped, unpacked or decoded into a temporary file.
pub const SPOOL_BYTES: u64 = 16 << 30;
/// Files in a folder of Parquet.
#[cfg(feature = "parquet")]
pub const PARQUET_FILES: usize = 100_000;
/// Bytes of a workbook, unpacked.
#[cfg(feature = "xlsx")]
pub const WORKBOOK_BYTES: u64 = 2 << 30;
/// Cells in the used range of a sheet.
#[cfg(feature = "xlsx")]
pub const SHEET_CELLS: u64 = 100_000_000;

/// Text that one thread takes at a time. It stays in the core's cache together with its output.
pub const CHUNK_BYTES: usize = 128 << 10;
/// A batch ends with the chunk that brings it to this many rows, or this many wanted cells.
pub const BATCH_ROWS: usize = 1 << 20;
pub const BATCH_CELLS: usize = 4 << 20;
/// A temporary file stays in memory up to this size.
pub const SPOOL_MEMORY: usize = 4 << 20;

pub fn long_row() -> String {
    format!(
        "a row is longer than the limit of {} MiB. Check that this is a table, and that its quotes close.",
        ROW_BYTES >> 20
    )
}

pub fn many_columns(count: usize) -> String {
    format!("it has {count} columns, and the limit is {COLUMNS}. Keep only the columns that you need.")
}
