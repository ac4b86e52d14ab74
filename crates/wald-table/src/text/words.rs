//! Words that stand where a number could.

#[path = "../../../wald/src/words/missing.rs"]
mod missing;

use super::number::is_number;

/// Whether this spells a missing value, and means nothing else in any column.
pub fn is_not_available(bare: &[u8]) -> bool {
    missing::NOT_AVAILABLE.iter().any(|word| word.as_bytes() == bare)
}

/// Whether this is how some program writes a missing number.
pub fn is_missing(bare: &[u8]) -> bool {
    is_not_available(bare) || missing::NULLS.iter().any(|word| word.as_bytes() == bare)
}

/// Whether a cell holds something that is neither a number nor missing.
pub fn is_word(bare: &[u8]) -> bool {
    !is_missing(bare) && !is_number(bare) && truth(bare).is_none()
}

pub fn truth(bare: &[u8]) -> Option<bool> {
    [false, true].into_iter().find(|&truth| bare.eq_ignore_ascii_case(if truth { b"true" } else { b"false" }))
}

/// Whether a publisher might put this in place of a small count.
pub fn suggests_suppression(bare: &[u8]) -> bool {
    const STEMS: [&str; 7] = ["suppr", "censor", "withheld", "redact", "masked", "confidential", "disclos"];
    let word = String::from_utf8_lossy(bare).to_lowercase();
    let is_range = word.split_once(['-', '–']).is_some_and(|(a, b)| is_number(a.as_bytes()) && is_number(b.as_bytes()));
    let sign = word.trim_matches(['(', ')', '[', ']']);
    STEMS.iter().any(|stem| word.contains(stem))
        || word.starts_with(['<', '>', '≤', '≥'])
        || is_range
        || matches!(sign, "*" | "**" | "***" | "c" | "d" | "s")
}

/// Whether text opens as only a note does: `Source: …`, `(14 rows)` or `[14 rows x 3 columns]`.
pub fn opens_note(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text).trim().to_lowercase();
    let heading = text.split_once(':').map(|(heading, _)| heading.trim_end_matches('s'));
    let counts_rows = text.starts_with(['(', '[']) && text.ends_with([')', ']']) && text.contains(" row");
    counts_rows || matches!(heading, Some("note" | "footnote" | "source" | "data source"))
}

/// Whether a line only draws a rule, as under the header in psql or Markdown.
pub fn is_rule(line: &[u8]) -> bool {
    let strokes = line.iter().filter(|byte| b"-=_".contains(byte)).count();
    let has_run = line.windows(3).any(|run| run.iter().all(|byte| b"-=_".contains(byte)));
    strokes > 0 && has_run && line.iter().all(|byte| b"-=_+|:,;\" \t".contains(byte))
}
