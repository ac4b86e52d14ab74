//! Finding the header, and the wanted columns in it.

use super::cell;
use super::number::is_number;
use super::split::{Records, line_starts};
use crate::column::Want;
use crate::error::{list, show};
use crate::limits;

/// A line read as a header.
pub struct Header {
    pub separator: u8,
    /// The cells as they are spelt.
    pub cells: Vec<Vec<u8>>,
    pub names: Vec<String>,
    /// Where the rows start.
    pub end: usize,
    /// The file has spaces where this has commas.
    pub is_spaced: bool,
}

/// Separators to try. A lone column gets the first, which leaves its decimal commas whole.
pub const SEPARATORS: &[u8] = b";,\t|";

impl Header {
    /// The first line that holds the wanted columns, or else the line that comes nearest. A `#` line is the
    /// header only if no other line will do.
    pub fn find(text: &[u8], separators: &[u8], wants: &[Want]) -> Option<Header> {
        let starts = || line_starts(text).take(limits::HEADER_LINES);
        let comment = |start: &usize| text[*start] == b'#';
        let mut nearest: Option<(_, Header)> = None;
        for start in starts().filter(|start| !comment(start)).chain(starts().filter(comment)) {
            let readings = separators.iter().rev().filter_map(|&separator| Header::at(text, start, separator));
            let scored = readings.map(|header| (header.holds(wants), header));
            let Some((held, header)) = scored.max_by_key(|(held, header)| (*held, header.names.len())) else {
                continue;
            };
            if held == wants.len() && (held > 0 || !comment(&start)) || header.names.len() > limits::COLUMNS {
                return Some(header);
            }
            let words = header.names.iter().filter(|name| !name.is_empty() && !is_number(name.as_bytes())).count();
            let score = (held, !comment(&start), words);
            if nearest.as_ref().is_none_or(|(best, _)| score > *best) {
                nearest = Some((score, header));
            }
        }
        nearest.map(|(_, header)| header)
    }

    fn at(text: &[u8], start: usize, separator: u8) -> Option<Header> {
        let mut records = Records::new(&text[start..], separator);
        records.next_record().filter(|record| !record.runaway_quote)?;
        let name = |cell: &&[u8]| cell::escaped(&cell::content(cell)).trim().to_owned();
        let names: Vec<String> = records.cells.iter().map(name).collect();
        let cells = records.cells.iter().map(|cell| cell.to_vec()).collect();
        names.iter().any(|name| !name.is_empty()).then(|| Header {
            separator,
            cells,
            names,
            end: start + records.at,
            is_spaced: false,
        })
    }

    /// A header that is not a line of any text.
    pub fn of(names: Vec<String>) -> Header {
        let spell = |name: &String| {
            let mut spelt = Vec::new();
            cell::push(&mut spelt, name.as_bytes(), b',');
            spelt
        };
        Header { separator: b',', cells: names.iter().map(spell).collect(), names, end: 0, is_spaced: false }
    }

    /// How many of the wanted columns it has.
    pub fn holds(&self, wants: &[Want]) -> usize {
        let names: Vec<String> = self.names.iter().map(|name| fold(name)).collect();
        wants.iter().filter(|want| names.contains(&fold(&want.name)) || self.numbered(&want.name).is_some()).count()
    }

    #[cfg(feature = "xlsx")]
    pub fn holds_all(&self, wants: &[Want]) -> bool {
        self.holds(wants) == wants.len()
    }

    /// The column that `rate_7` stands for: the seventh, if its name is `rate` and another has that name too.
    fn numbered(&self, want: &str) -> Option<usize> {
        let (name, place) = want.rsplit_once('_')?;
        let (name, at) = (fold(name), place.parse::<usize>().ok()?.checked_sub(1)?);
        let repeated = || self.names.iter().filter(|other| fold(other) == name).nth(1).is_some();
        (fold(self.names.get(at)?) == name && repeated()).then_some(at)
    }

    /// The position of a column. An exact spelling wins over one in another letter case.
    pub fn position(&self, want: &str) -> Result<usize, String> {
        let folded = fold(want);
        let mut found: Vec<usize> = (0..self.names.len()).filter(|&at| fold(&self.names[at]) == folded).collect();
        let exact = |at: &usize| self.names[*at] == want;
        if found.iter().any(exact) {
            found.retain(exact);
        }
        match found[..] {
            [] => self.numbered(want).ok_or_else(|| self.lacks(want)),
            [only] => Ok(only),
            [first, second, ..] => {
                let (one, other) = (&self.names[first], &self.names[second]);
                Err(if one == other {
                    let (first, second) = (first + 1, second + 1);
                    let choice = format!("{} or {}", show(format!("{one}_{first}")), show(format!("{one}_{second}")));
                    format!("columns {first} and {second} are both named {}. Write {choice} to pick one.", show(one))
                } else {
                    let (want, one, other) = (show(want), show(one), show(other));
                    format!("{want} could be {one} or {other}, which differ only in case. Spell it as the header does.")
                })
            }
        }
    }

    fn lacks(&self, want: &str) -> String {
        if self.names.iter().any(|name| name.contains('\0')) {
            return "this is not a text table. Save it as CSV, xlsx or Parquet, or add --encoding utf-16le if it is in that.".into();
        }
        let likeness = |name: &&String| (strsim::jaro_winkler(&fold(name), &fold(want)) * 1000.0) as u32;
        let nearest = self.names.iter().rev().max_by_key(likeness).filter(|name| likeness(name) >= 700);
        let hint = if !want.is_ascii() && self.cells.iter().any(|cell| std::str::from_utf8(cell).is_err()) {
            format!(" The header is not in UTF-8. {}", crate::source::encoding::NAME_IT)
        } else {
            nearest.map_or(String::new(), |name| format!(" Did you mean {}?", show(name)))
        };
        format!("there is no column {}. The columns are {}.{hint}", show(want), list(&self.names))
    }
}

/// A name as it is compared. NumPy writes `# ` before the first name.
fn fold(name: &str) -> String {
    name.strip_prefix("# ").unwrap_or(name).trim().to_lowercase()
}
