//! The statistics as JSON.

mod number;
mod prior;
mod rule;

pub(crate) use number::{from_number, number, numbers, range_from_json, range_json, to_numbers};
pub use rule::saved_rule;
pub(crate) use rule::{FORMAT, NEWEST_FORMAT, with_format};

/// A value that `--json` and saved files hold.
pub trait ToJson {
    /// The value as a JSON object.
    fn to_json(&self) -> serde_json::Value;
}
