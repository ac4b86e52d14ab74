//! Numbers and lists as a reader wants them.

mod missing;

pub use missing::{NOT_AVAILABLE, NULLS};
pub use wald_core::words::*;

/// The column that an option names, with or without backticks.
pub fn column_name(text: &str) -> &str {
    text.trim().trim_matches('`')
}

/// The advice for a name that is none of `known`.
pub(crate) fn suggestion(name: &str, known: &[&str]) -> String {
    let likeness = |word: &str| strsim::jaro_winkler(&name.to_lowercase(), word);
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|word| likeness(word) > 0.8);
    let guess = nearest.map_or(String::new(), |word| format!("Did you mean `{word}`? "));
    format!("{guess}The choices are {}.", known.join(", "))
}

/// `name(a, b, c)`, with rounded numbers.
pub(crate) fn called(name: &str, numbers: &[f64]) -> String {
    format!("{name}({})", numbers.iter().map(|number| short(*number)).collect::<Vec<_>>().join(", "))
}
