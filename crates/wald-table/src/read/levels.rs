//! The distinct labels of a column.

use crate::column::Column;
use crate::error::show;
use crate::text::words::is_missing;
use std::collections::HashMap;
use unicode_normalization::UnicodeNormalization;

/// The code of each distinct label. All are in UTF-8.
#[derive(Default)]
pub struct Levels(HashMap<Box<[u8]>, u32>);

impl Levels {
    /// A label's code, unless it is not in UTF-8.
    pub fn code(&mut self, label: &[u8]) -> Option<u32> {
        let next = self.0.len() as u32;
        let known = self.0.get(label).copied();
        known.or_else(|| std::str::from_utf8(label).is_ok().then(|| *self.0.entry(label.into()).or_insert(next)))
    }

    fn in_order(&self) -> Vec<&str> {
        let mut labels = vec![""; self.0.len()];
        self.0.iter().for_each(|(label, &code)| labels[code as usize] = std::str::from_utf8(label).unwrap_or_default());
        labels
    }

    pub fn names(&self) -> Vec<String> {
        self.in_order().into_iter().map(String::from).collect()
    }

    /// Takes a chunk's labels, and gives their codes here. Accents are composed, so that two spellings of `é` agree.
    pub fn absorb(&mut self, local: &mut Levels) -> Vec<u32> {
        let recode = |label: &str| match label.trim() {
            "" => None,
            label if label.is_ascii() => self.code(label.as_bytes()),
            label => self.code(label.nfc().collect::<String>().as_bytes()),
        };
        let codes = local.in_order().into_iter().map(recode).map(|code| code.unwrap_or(Column::MISSING)).collect();
        local.0.clear();
        codes
    }

    /// Sentences about labels that may not be what the user means.
    pub fn doubts(&self, column: &str) -> Vec<String> {
        let (labels, column) = (self.in_order(), show(column));
        let mut seen: HashMap<String, &str> = HashMap::new();
        let may_have_twin = |label: &&&str| {
            label.ends_with('.') || label.bytes().any(|byte| byte.is_ascii_uppercase() || !byte.is_ascii())
        };
        let mut twins = labels.iter().filter(may_have_twin).filter_map(|&label| {
            let folded = label.trim_end_matches('.').nfkc().collect::<String>().to_lowercase();
            let plain =
                self.0.get(folded.as_bytes()).map(|&code| labels[code as usize]).filter(|&plain| plain != label);
            Some((seen.insert(folded, label).or(plain)?, label))
        });
        let case = twins.next().map(|(one, other)| {
            let more = match twins.count() {
                0 => String::new(),
                1 => " So does 1 more pair.".into(),
                more => format!(" So do {more} more pairs."),
            };
            let how = if one.to_lowercase() == other.to_lowercase() { "case" } else { "how they are typed" };
            format!("In {column}, {} and {} differ only in {how}, and are kept apart.{more}", show(one), show(other))
        });
        let word = labels.iter().find(|label| is_missing(label.as_bytes())).map(|label| {
            format!("In {column}, {} is taken as a label. If it is missing, add --missing '{label}'.", show(label))
        });
        case.into_iter().chain(word).collect()
    }
}
