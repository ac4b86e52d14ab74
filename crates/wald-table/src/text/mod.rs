//! Delimited text. Sheets, Parquet files and tables in memory are rendered in it too, so one set of writers serves all.

pub mod cell;
pub mod header;
pub mod number;
pub mod rows;
pub mod split;
pub mod words;
