//! A small table, and its numbers rounded for a reader.

use wald::words;

/// The rows that a long table keeps at each end.
pub(crate) const ENDS: usize = 10;
/// A table of up to this many rows is shown whole.
pub(crate) const WHOLE: usize = 30;

/// One column's values.
#[derive(Debug, Clone, PartialEq)]
pub enum Cells {
    /// Numbers, with NaN for one that does not exist, and the significant digits that a reader needs.
    Numbers(Vec<f64>, usize),
    /// Text.
    Text(Vec<String>),
}

/// Named columns.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Grid {
    /// What the table shows.
    pub title: String,
    /// The columns.
    pub columns: Vec<(String, Cells)>,
    /// The row before which others were left out, and how many.
    pub gap: Option<(usize, usize)>,
    /// The columns that may go if there is no room, with the first to go last.
    pub spare: Vec<usize>,
}

impl Grid {
    pub(crate) fn new(title: impl Into<String>) -> Self {
        Self { title: title.into(), ..Self::default() }
    }

    pub(crate) fn numbers(self, name: &str, values: impl IntoIterator<Item = f64>) -> Self {
        self.precise(name, values, 4)
    }

    pub(crate) fn precise(mut self, name: &str, values: impl IntoIterator<Item = f64>, digits: usize) -> Self {
        self.columns.push((name.into(), Cells::Numbers(values.into_iter().collect(), digits)));
        self
    }

    pub(crate) fn text(mut self, name: &str, values: impl IntoIterator<Item = String>) -> Self {
        self.columns.push((name.into(), Cells::Text(values.into_iter().collect())));
        self
    }

    pub(crate) fn rows(&self) -> usize {
        self.columns.first().map_or(0, |(_, cells)| match cells {
            Cells::Numbers(values, _) => values.len(),
            Cells::Text(texts) => texts.len(),
        })
    }

    /// The table, or its first and last rows if it is long.
    pub(crate) fn shortened(mut self) -> Self {
        let rows = self.rows();
        if rows > WHOLE {
            for (_, cells) in &mut self.columns {
                match cells {
                    Cells::Numbers(values, _) => drop(values.drain(ENDS..rows - ENDS)),
                    Cells::Text(texts) => drop(texts.drain(ENDS..rows - ENDS)),
                }
            }
            self.gap = Some((ENDS, rows - 2 * ENDS));
        }
        self
    }
}

impl Cells {
    /// Each cell as it is shown. Numbers of similar size get the same decimals, so that they line up.
    pub(crate) fn shown(&self) -> Vec<String> {
        let (values, digits) = match self {
            Self::Text(texts) => return texts.iter().map(|text| clipped(text, 40)).collect(),
            Self::Numbers(values, digits) => (values, *digits),
        };
        let sizes = || values.iter().map(|value| value.abs()).filter(|size| size.is_normal());
        let (most, least) = (sizes().fold(0.0, f64::max), sizes().fold(f64::INFINITY, f64::min));
        let needed = |size: f64, digits: usize| (digits as f64 - 1.0 - size.log10().floor()).max(0.0) as usize;
        let decimals = needed(most, digits).max(needed(least.max(most / 1e3), 2));
        let rounded = |value: f64| format!("{value:.decimals$}");
        // Decimals that are 0 in every row are left out only if they are exact.
        let fixed = |value: &f64| value.is_finite() && *value != 0.0;
        let exact = (0..decimals.min(20)).find(|&few| {
            values.iter().filter(|value| fixed(value)).all(|value| format!("{value:.few$}").parse() == Ok(*value))
        });
        let plain = most == 0.0 || (1e-5..1e15).contains(&most);
        let show = |&value: &f64| match exact {
            _ if value.is_nan() => String::new(),
            _ if !plain || value.is_infinite() => words::digits(value, digits),
            Some(few) => format!("{:.few$}", value + 0.0),
            None if value != 0.0 && value.abs() < 0.1f64.powi(decimals as i32) => format!("{value:.1e}"),
            None => rounded(value + 0.0),
        };
        values.iter().map(show).collect()
    }

    /// Whether the column reads best against its right edge.
    pub(crate) fn is_numeric(&self) -> bool {
        let numeric = |text: &String| text.chars().all(|c| c.is_ascii_digit() || "+-.,%eE NA".contains(c));
        match self {
            Self::Numbers(..) => true,
            Self::Text(texts) => texts.iter().all(numeric) && texts.iter().any(|text| text.contains(char::is_numeric)),
        }
    }
}

/// A user's text on one line, without control characters, and cut to a length.
pub(crate) fn clipped(text: &str, most: usize) -> String {
    let mut letters = text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut kept: String = letters.by_ref().take(most - 1).collect();
    kept.extend(letters.next().map(|last| if letters.next().is_some() { '…' } else { last }));
    kept
}

/// A count with its thousands apart.
pub(crate) fn count(value: usize) -> String {
    if value < 1000 { value.to_string() } else { format!("{},{:03}", count(value / 1000), value % 1000) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_shares_its_decimals_and_never_rounds_to_zero() {
        let shown = |values: &[f64]| Cells::Numbers(values.to_vec(), 4).shown();
        assert_eq!(shown(&[12.3456, 0.5, f64::NAN]), ["12.35", "0.50", ""]);
        assert_eq!(shown(&[0.0, 0.1, 1.0]), ["0.0", "0.1", "1.0"]);
        assert_eq!(shown(&[2.0 / 3.0, 1e-30 / 3.0, f64::INFINITY]), ["0.66667", "3.3e-31", "inf"]);
        assert_eq!(shown(&[1e-9 / 3.0, 0.0]), ["3.333e-10", "0"]);
    }
}
