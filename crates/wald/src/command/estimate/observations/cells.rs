//! A column of counts in which some cells stand for a range: `<10`, `1-9`, or a word that `--censored` explains.

use crate::command::Column;
use crate::incomplete::HiddenCounts;
use crate::words::NOT_AVAILABLE;
use crate::{Error, Interval, Result};

/// What agencies print in place of a small count: parts of words, and whole marks.
const SUPPRESSION_WORDS: [&str; 9] =
    ["suppr", "supr", "confiden", "withh", "redact", "mask", "censor", "disclos", "small"];
const SUPPRESSION_MARKS: [&str; 8] = ["c", "d", "s", "x", "np", "dsu", "lne", "low"];

/// The most different ranges in one column.
const MOST_RANGES: u32 = 1000;

/// The words of `--censored`, each with its range.
#[derive(Clone, Default)]
pub(in crate::command::estimate) struct Censoring(Vec<(String, Interval)>);

/// What a cell holds.
#[derive(Clone, Copy)]
enum Cell {
    Count(f64),
    Range(Interval),
}

impl Censoring {
    /// From settings such as `Suppressed=0..9`. `number` reads an end.
    pub fn new(settings: &[String], number: impl Fn(&str) -> Result<f64>) -> Result<Self> {
        let mut words: Vec<(String, Interval)> = Vec::new();
        for setting in settings {
            let Some((word, range)) = setting.rsplit_once('=') else {
                refuse!("--censored takes WORD=A..B, as in 'Suppressed=0..9', not `{setting}`")
            };
            let range =
                Interval::read(range, &number).map_err(|error| error.within(format!("--censored {setting}")))?;
            let word = if NOT_AVAILABLE.contains(&word.trim()) { "" } else { word.trim() };
            require!(words.iter().all(|known| known.0 != word), "--censored gives `{word}` twice; give it one range");
            words.push((word.into(), range));
        }
        Ok(Self(words))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The range of a word, whatever its case.
    fn of_word(&self, word: &str) -> Option<Interval> {
        let exact = self.0.iter().find(|known| known.0 == word);
        exact.or_else(|| self.0.iter().find(|known| known.0.eq_ignore_ascii_case(word))).map(|known| known.1)
    }

    /// The range of a missing cell, or of a code such as −1.
    fn of_number(&self, value: f64) -> Option<Interval> {
        let matches = |word: &str| if value.is_nan() { word.is_empty() } else { word.parse() == Ok(value) };
        self.0.iter().find(|known| matches(&known.0)).map(|known| known.1)
    }

    fn number(&self, value: f64) -> Cell {
        self.of_number(value).map_or(Cell::Count(value), Cell::Range)
    }

    fn text(&self, text: &str) -> Option<Cell> {
        let text = text.trim();
        let range = self.of_word(text).map(Cell::Range);
        range.or_else(|| Some(self.number(text.parse().ok()?))).or_else(|| written_range(text).map(Cell::Range))
    }

    /// Each row's count, which is 0 where it is hidden, and what is hidden.
    pub fn read(&self, column: Column) -> Result<(Vec<f64>, HiddenCounts)> {
        let mut hidden = HiddenCounts::default();
        let mut place = |cell: Cell| match cell {
            Cell::Count(count) => (count, 0),
            Cell::Range(range) => (0.0, hidden.kind_of(range)),
        };
        let (counts, of_row) = match column {
            Column::Numbers(values) => values.iter().map(|&value| place(self.number(value))).unzip(),
            Column::Labels { codes, levels } => {
                // A level is read when it is first used, since `--where` may have left some out.
                let mut known = vec![None; levels.len() + 1];
                let mut cells = (Vec::with_capacity(codes.len()), Vec::with_capacity(codes.len()));
                for (row, &code) in codes.iter().enumerate() {
                    let level = levels.len().min(code as usize);
                    if known[level].is_none() {
                        let cell = match levels.get(level) {
                            Some(text) => self.text(text).ok_or_else(|| unknown_word(text).at_row(row))?,
                            None => self.number(f64::NAN),
                        };
                        let (count, kind) = place(cell);
                        require!(kind <= MOST_RANGES, Limit: "the counts have more than {MOST_RANGES} different ranges; use fewer");
                        known[level] = Some((count, kind));
                    }
                    cells.extend(known[level]);
                }
                cells
            }
        };
        Ok((counts, HiddenCounts { of_row, ..hidden }))
    }
}

/// The counts that a cell such as `<10`, `<=9`, `>100`, `100+` or `1-9` stands for.
fn written_range(text: &str) -> Option<Interval> {
    let count = |text: &str| {
        let digits = text.trim();
        digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse::<f64>().ok())?
    };
    let after = |signs: &[&str]| signs.iter().find_map(|sign| count(text.strip_prefix(sign)?));
    let between = |dash: &str| {
        let (low, high) = text.split_once(dash)?;
        Some(Interval::new(count(low)?, count(high)?))
    };
    let at_most = after(&["<=", "≤"]).or(after(&["<"]).map(|end| end - 1.0));
    let at_least =
        after(&[">=", "≥"]).or(after(&[">"]).map(|end| end + 1.0)).or(text.strip_suffix('+').and_then(count));
    match (at_most, at_least) {
        (Some(high), _) => Some(Interval::new(0.0, high)),
        (_, Some(low)) => Some(Interval::new(low, f64::INFINITY)),
        _ => ["-", "–", "..", " to "].into_iter().find_map(between),
    }
}

/// The refusal of a word among counts, with the likelier remedy first.
fn unknown_word(text: &str) -> Error {
    let plain = text.to_lowercase();
    let mark = plain.trim_matches(|c: char| !c.is_alphanumeric());
    let suppressed = SUPPRESSION_WORDS.iter().any(|word| plain.contains(word))
        || SUPPRESSION_MARKS.contains(&mark)
        || plain.contains(['*', '<', '^', '~']);
    Error::new(match suppressed {
        true => format!(
            "`{text}` is not a number. If it hides a small count, give that count's range, as in \
             --censored '{text}=0..9'; taking it as missing would bias every estimate"
        ),
        false => not_a_number(text),
    })
}

fn not_a_number(text: &str) -> String {
    format!("`{text}` is not a number. Correct it, or if it marks a missing value, add --missing '{text}'")
}

/// The refusal of a column of text where numbers are needed, at its first cell that is not one.
pub(super) fn not_numbers(codes: &[u32], levels: &[String]) -> Error {
    let words: Vec<bool> = levels.iter().map(|level| level.trim().parse::<f64>().is_err()).collect();
    let Some(row) = codes.iter().position(|&code| words.get(code as usize) == Some(&true)) else {
        return Error::new("it must hold numbers");
    };
    let text = &levels[codes[row] as usize];
    let message = match written_range(text.trim()) {
        Some(_) => format!(
            "`{text}` is a range, which only the observed count may be, as a column by itself and under a prior"
        ),
        None => not_a_number(text),
    };
    Error::new(message).at_row(row)
}
