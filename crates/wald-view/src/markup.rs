//! Users' text inside HTML and SVG.

/// The text, with nothing left in it that markup would act on or that XML forbids.
pub fn escaped(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for letter in text.chars() {
        match letter {
            '&' => safe.push_str("&amp;"),
            '<' => safe.push_str("&lt;"),
            '>' => safe.push_str("&gt;"),
            '"' => safe.push_str("&quot;"),
            '\u{fffe}' | '\u{ffff}' => safe.push(' '),
            _ => safe.push(if letter.is_control() && letter != '\n' { ' ' } else { letter }),
        }
    }
    safe
}
