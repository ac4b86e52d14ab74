//! How a missing number is spelt. `wald-table` compiles this file too, so that it need not wait for this crate.

/// The spellings of a missing value that mean nothing else in any column.
pub const NOT_AVAILABLE: [&str; 8] = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NAN"];
/// What programs also write for a missing number, and a column of text may hold as a label.
pub const NULLS: [&str; 6] = [".", "NULL", "null", "\\N", "None", "<NA>"];
