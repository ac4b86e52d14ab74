//! What stays true of a categorical column when it is written again. Each row group then has a dictionary of its
//! own, whose labels are in the order in which they appear.

use polars_arrow_format::ipc;
use serde_json::{Value, json};

/// Drops Arrow's claim that the dictionary is in order. If `pooled`, the labels of several dictionaries may come
/// together, and need wider codes. Polars records its labels and codes by itself.
pub fn loosen_hint(hint: &mut ipc::Field, pooled: bool) {
    let mut keys = hint.custom_metadata.iter().flatten().filter_map(|pair| pair.key.as_ref());
    let is_of_polars = keys.any(|key| key.starts_with("_PL_"));
    if let Some(dictionary) = &mut hint.dictionary {
        dictionary.is_ordered = false;
        if pooled && !is_of_polars && dictionary.index_type.as_ref().is_some_and(|codes| codes.bit_width < 32) {
            dictionary.index_type = Some(Box::new(ipc::Int { bit_width: 32, is_signed: true }));
        }
    }
    hint.children.iter_mut().flatten().for_each(|child| loosen_hint(child, pooled));
}

/// The metadata of pandas without its categoricals, for which fastparquet would take one dictionary to serve the
/// whole file. Arrow's readers know them from their own schema.
pub fn loosen_pandas(text: String) -> Option<String> {
    if !text.contains("\"categorical\"") {
        return Some(text);
    }
    let mut all: Value = serde_json::from_str(&text).ok()?;
    for column in all.get_mut("columns")?.as_array_mut()? {
        if column["pandas_type"] == "categorical" {
            column["pandas_type"] = json!("object");
            column["numpy_type"] = json!("object");
            column["metadata"] = Value::Null;
        }
    }
    Some(all.to_string())
}
