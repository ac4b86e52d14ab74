//! The metrics' names, and matching them with those in a file.

use crate::Result;
use crate::spec::{ColumnExpr, Formula};

/// Each metric's name: its column, or else its place.
pub(super) fn of_formula(formula: &Formula) -> Result<Vec<String>> {
    let mut names: Vec<String> = Vec::new();
    for ColumnExpr { text, expr } in &formula.observed {
        let name = expr.number().map_or_else(|| text.replace('`', ""), |_| (names.len() + 1).to_string());
        require!(!names.contains(&name), "the metric `{name}` is listed twice; list each once");
        names.push(name);
    }
    Ok(names)
}

/// Each metric's place among those of a file. They are matched by name if the file has them all, and otherwise by
/// place, unless that would put a name that it does have in another's place.
pub(super) fn places(names: &[String], listed: &[String]) -> Result<Vec<usize>> {
    let found: Vec<Option<usize>> = names.iter().map(|name| listed.iter().position(|other| other == name)).collect();
    if let Some(places) = found.iter().copied().collect() {
        return Ok(places);
    }
    let in_place = found.iter().enumerate().all(|(place, found)| found.is_none_or(|found| found == place));
    require!(
        in_place && listed.len() == names.len(),
        "it is for the {} metrics ({}), and the formula has the {} metrics ({}); make them agree",
        listed.len(),
        listed.join(", "),
        names.len(),
        names.join(", ")
    );
    Ok((0..names.len()).collect())
}
