//! What the cells of a table say about how to read each other: the decimal mark, and which terms are numeric.

use crate::column::Kind;
use crate::error::show;
use crate::table::Table;
use crate::text::cell::{self, is_missing};
use crate::text::number::{self, Mark, is_number};

impl Table {
    /// The value of a wanted cell, with NaN for a missing one.
    #[inline(always)]
    pub(crate) fn number(&self, cell: &[u8], kind: Kind) -> Result<f64, String> {
        let has_point = || self.source.dialect.typed || matches!(self.mark.get(), Some(Some(Mark::Point)));
        match number::digits(cell).or_else(|| has_point().then(|| number::plain(cell))?) {
            Some(value) => Ok(value),
            None => self.spelt_number(cell::bare(cell), kind),
        }
    }

    fn spelt_number(&self, text: &[u8], kind: Kind) -> Result<f64, String> {
        if is_missing(text) {
            return Ok(f64::NAN);
        }
        let marked = text.iter().any(|byte| b".,".contains(byte));
        let mark = if marked { self.mark() } else { Some(Mark::Point) };
        let usual_point = !text.contains(&b',') && (self.source.dialect.separator != b';' || self.header().len() == 1);
        let mark = match mark {
            Some(mark) => mark,
            None if usual_point => Mark::Point,
            // Nothing shows the mark, so this cell is like `1,198` or is no number at all.
            None if kind == Kind::Count && text.contains(&b',') => Mark::Point,
            None if kind == Kind::Count || !is_number(text) => Mark::Comma,
            None => return Err(ambiguous(text)),
        };
        let quick = (mark == Mark::Point).then(|| number::plain(text)).flatten();
        quick.or_else(|| number::parse(text, mark)).ok_or_else(|| not_a_number(text, mark, kind))
    }

    /// The mark of the first wanted number that can be read only one way.
    fn mark(&self) -> Option<Mark> {
        let numeric = || self.picks.iter().filter(|pick| pick.kind != Kind::Label).map(|pick| pick.column).collect();
        *self.mark.get_or_init(|| self.mark_shown(numeric(), usize::MAX))
    }

    /// The mark for written numbers: that of the wanted columns, or else of the others near the top.
    pub(crate) fn written_mark(&self) -> Mark {
        let dialect = self.source.dialect;
        // Decimal commas are rare between commas, and not worth a search through a whole file of integers.
        let wanted = || if dialect.separator == b',' { self.mark.get().copied().flatten() } else { self.mark() };
        let shown = || wanted().or_else(|| self.mark_shown((0..dialect.width).collect(), 1));
        (!dialect.typed).then(shown).flatten().unwrap_or(Mark::Point)
    }

    fn mark_shown(&self, columns: Vec<usize>, chunks: usize) -> Option<Mark> {
        let mut mark = None;
        self.sample(&columns, chunks, |cell| {
            if mark.is_none() && (!self.source.dialect.typed || cell::quoted(cell).is_some()) {
                mark = Mark::shown_by(cell::bare(cell));
            }
            mark.is_some()
        });
        mark
    }

    /// Turns each term into labels unless most of its first values are numbers.
    pub(crate) fn settle_terms(&mut self) {
        const ENOUGH: usize = 10_000;
        for at in 0..self.picks.len() {
            if self.picks[at].kind == Kind::Term {
                let (mut numbers, mut values) = (0, 0);
                self.sample(&[self.picks[at].column], usize::MAX, |cell| {
                    values += usize::from(!is_missing(cell::bare(cell)));
                    numbers += usize::from(is_number(cell::bare(cell)));
                    values >= ENOUGH
                });
                if values > 0 && 2 * numbers <= values {
                    self.picks[at].kind = Kind::Label;
                }
            }
        }
    }

    /// Shows cells from the first chunks to `enough` until it says so. A fault ends the search; reading reports it.
    fn sample(&self, columns: &[usize], chunks: usize, mut enough: impl FnMut(&[u8]) -> bool) {
        let dialect = self.source.dialect;
        for chunk in self.source.chunks(None).take(chunks).map_while(Result::ok) {
            let Ok(text) = chunk.text() else { return };
            let mut records = crate::text::split::Records::new(&text, dialect.separator);
            while dialect.next_row(&mut records).is_some() {
                if columns.iter().filter_map(|&column| records.cells.get(column)).any(|cell| enough(cell)) {
                    return;
                }
            }
        }
    }
}

fn ambiguous(text: &[u8]) -> String {
    let [point, comma] = [Mark::Point, Mark::Comma].map(|mark| number::parse(text, mark).unwrap_or_default());
    let choice = format!("Add --decimal . to read it as {point}, or --decimal , to read it as {comma}.");
    format!("{} is ambiguous, since no other number shows the decimal mark. {choice}", show(text))
}

fn not_a_number(text: &[u8], mark: Mark, kind: Kind) -> String {
    let shown = show(text);
    if is_number(text) {
        let (mark, other) = (mark.symbol(), mark.other().symbol());
        format!(
            "{shown} is not a number with the decimal mark `{mark}`. Correct it, or add --decimal {other} if all are so."
        )
    } else if kind == Kind::Term {
        format!(
            "{shown} is not a number, though most of the column is. Correct it, or leave it empty if it is missing."
        )
    } else {
        format!("{shown} is not a number. Write it like -12.5, or leave it empty if it is missing.")
    }
}
