//! What the cells of a table say about how to read each other: the decimal mark.

use crate::column::Kind;
use crate::error::show;
use crate::source::not_utf8;
use crate::table::Table;
use crate::text::cell;
use crate::text::number::{self, Mark, is_number};
use crate::text::words::{is_missing, suggests_suppression, truth};

/// A cell that is neither a number nor missing.
pub enum Unread {
    /// In a column of counts, where it may stand for a range of them.
    Word(Box<str>),
    Refused(String),
}

impl Table {
    /// The value of a wanted cell, with NaN for a missing one.
    #[inline(always)]
    pub(crate) fn number(&self, cell: &[u8], kind: Kind) -> Result<f64, Unread> {
        let has_point = || self.source.dialect.typed || matches!(self.mark.get(), Some(Some(Mark::Point)));
        match number::digits(cell).or_else(|| has_point().then(|| number::plain(cell))?) {
            Some(value) => Ok(value),
            None => self.spelt_number(cell::bare(cell), kind),
        }
    }

    #[inline]
    pub(crate) fn is_declared_missing(&self, bare: &[u8]) -> bool {
        self.missing.iter().any(|word| word.as_bytes() == bare)
    }

    fn spelt_number(&self, text: &[u8], kind: Kind) -> Result<f64, Unread> {
        if is_missing(text) || self.is_declared_missing(text) {
            return Ok(f64::NAN);
        } else if let Some(truth) = truth(text) {
            return Ok(f64::from(truth));
        }
        let marked = text.iter().any(|byte| b".,".contains(byte));
        let mark = if marked { self.mark() } else { Some(Mark::Point) };
        let usual_point = !text.contains(&b',') && (self.source.dialect.separator != b';' || self.header().len() == 1);
        let mark = match mark {
            Some(mark) => mark,
            None if usual_point && kind == Kind::Count && self.may_group_by_points(text) => {
                return Err(Unread::Refused(ambiguous(text)));
            }
            None if usual_point || text.starts_with(b"$") && self.source.dialect.separator != b';' => Mark::Point,
            // Nothing shows the mark, so this cell is like `1,198` or is no number at all.
            None if kind == Kind::Count && text.contains(&b',') => Mark::Point,
            None if kind == Kind::Count || !is_number(text) => Mark::Comma,
            None => return Err(Unread::Refused(ambiguous(text))),
        };
        let quick = (mark == Mark::Point).then(|| number::plain(text)).flatten();
        let is_share = kind == Kind::Count && text.ends_with(b"%");
        quick.or_else(|| number::parse(text, mark)).filter(|_| !is_share).ok_or_else(|| unread(text, mark, kind))
    }

    /// Whether a count such as `1.210` could be in thousands. Counts may be fractional, so nothing later would notice.
    fn may_group_by_points(&self, text: &[u8]) -> bool {
        let dialect = self.source.dialect;
        let [point, comma] = [Mark::Point, Mark::Comma].map(|mark| number::parse(text, mark));
        (dialect.typed || dialect.separator != b',')
            && comma.is_some()
            && point.is_some_and(|value| value.fract() != 0.0)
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

    /// Shows cells from the first chunks to `enough` until it says so. A fault ends the search; reading reports it.
    pub(super) fn sample(&self, columns: &[usize], chunks: usize, mut enough: impl FnMut(&[u8]) -> bool) {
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

#[cold]
fn unread(text: &[u8], mark: Mark, kind: Kind) -> Unread {
    let shown = show(text);
    let Ok(word) = std::str::from_utf8(text) else { return Unread::Refused(not_utf8(text)) };
    let if_missing = format!("add --missing '{}' if it stands for a missing value", shown.trim_matches('`'));
    Unread::Refused(if number::parse(text, mark.other()).is_some() && number::parse(text, mark).is_none() {
        let (mark, other) = (mark.symbol(), mark.other().symbol());
        format!(
            "{shown} is not a number with the decimal mark `{mark}`. Correct it, or add --decimal {other} if all are so."
        )
    } else if kind == Kind::Count {
        return Unread::Word(word.into());
    } else if kind == Kind::Term {
        format!(
            "{shown} is not a number, though the column is numeric. Correct it, put the column in factor(), or {if_missing}."
        )
    } else if suggests_suppression(text) {
        format!(
            "{shown} looks like a suppressed value. --censored reads one only in a column of counts, so {if_missing}."
        )
    } else {
        format!("{shown} is not a number. Write it like -12.5, or {if_missing}.")
    })
}
