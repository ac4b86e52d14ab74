//! Whether a covariate is a number or a factor.

use crate::column::Kind;
use crate::error::show;
use crate::table::Table;
use crate::text::cell;
use crate::text::number::is_number;
use crate::text::words::is_missing;
use std::collections::HashSet;

/// The values that are consulted.
const ENOUGH: usize = 10_000;
/// With this many distinct numbers for each distinct word, the words stand for numbers, however common they are.
const NUMBERS_PER_WORD: usize = 5;

/// What the first values of a column are.
#[derive(Default)]
struct Census {
    values: usize,
    numbers: usize,
    distinct: [HashSet<Vec<u8>>; 2],
    /// Runs of digits that the file stores as text.
    codes: usize,
    /// A code, or a whole number with a zero in front.
    example: Option<Vec<u8>>,
    padded: bool,
    fractions: bool,
}

impl Census {
    fn add(&mut self, text: &[u8], stored_as_text: bool) {
        let (numeric, digits) = (is_number(text), text.iter().all(u8::is_ascii_digit));
        let padded = digits && text.len() > 1 && text[0] == b'0';
        self.values += 1;
        self.numbers += usize::from(numeric);
        self.codes += usize::from(digits && stored_as_text);
        self.padded |= padded;
        self.fractions |= numeric && !digits;
        if padded || digits && stored_as_text && self.example.is_none() {
            self.example = Some(text.into());
        }
        self.distinct[usize::from(numeric)].insert(text.into());
    }

    fn is_numeric(&self) -> bool {
        let [words, numbers] = &self.distinct;
        2 * self.numbers > self.values || numbers.len() >= NUMBERS_PER_WORD * words.len()
    }

    /// An example, if the column's digits are codes.
    fn code(&self) -> Option<&[u8]> {
        self.example.as_deref().filter(|_| !self.fractions && (self.padded || self.codes == self.numbers))
    }
}

impl Table {
    /// Turns each term into labels unless its first values are quantities.
    pub(crate) fn settle_terms(&mut self) {
        for at in 0..self.picks.len() {
            let (column, mut census) = (self.picks[at].column, Census::default());
            if self.picks[at].kind != Kind::Term {
                continue;
            }
            self.sample(&[column], usize::MAX, |cell| {
                let text = cell::bare(cell);
                if !is_missing(text) && !self.is_declared_missing(text) {
                    census.add(text, self.source.dialect.typed && cell::quoted(cell).is_some());
                }
                census.values >= ENOUGH
            });
            if let Some(code) = census.code().filter(|_| census.is_numeric()) {
                let (name, code) = (show(&self.header()[column]), show(code));
                self.note(format!(
                    "{name} holds codes such as {code}, so it is a factor. For a slope, multiply it by 1."
                ));
            }
            if !census.is_numeric() || census.code().is_some() {
                self.picks[at].kind = Kind::Label;
            }
        }
    }
}
