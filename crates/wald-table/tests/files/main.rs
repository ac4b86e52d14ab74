//! Tables as people save them, read and written through the public API.

#[cfg(feature = "parquet")]
mod columnar;
mod exports;
#[cfg(feature = "parquet")]
mod folders;
mod fuzz;
mod large;
mod numbers;
mod reading;
#[cfg(unix)]
mod replacing;
#[cfg(feature = "xlsx")]
mod sheets;
mod support;
mod writing;
