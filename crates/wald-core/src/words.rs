//! Numbers and lists as a reader wants them.

/// The shortest text that reads back as the same number.
pub fn exact(value: f64) -> String {
    if value == 0.0 || (1e-5..1e16).contains(&value.abs()) { format!("{value}") } else { format!("{value:e}") }
}

/// A number rounded to this many significant digits.
pub fn digits(value: f64, count: usize) -> String {
    exact(format!("{value:.*e}", count.max(1) - 1).parse().unwrap_or(value))
}

/// A number to four significant digits, or to the unit where that is finer.
pub fn short(value: f64) -> String {
    if (1e4..1e12).contains(&value.abs()) { exact(value.round()) } else { digits(value, 4) }
}

/// A share as a percentage.
pub fn percent(share: f64) -> String {
    format!("{}%", digits(100.0 * share, 3))
}
