//! Matching the metrics' names with those in a file.

use crate::Result;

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
