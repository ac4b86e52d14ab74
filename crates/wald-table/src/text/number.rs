//! Numbers as people write them.

/// A decimal mark. The other of the two may separate thousands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Point,
    Comma,
}

impl Mark {
    pub fn other(self) -> Mark {
        if self == Mark::Point { Mark::Comma } else { Mark::Point }
    }

    pub fn symbol(self) -> char {
        if self == Mark::Point { '.' } else { ',' }
    }

    /// The only mark under which this text is a number, if there is just one.
    pub fn shown_by(text: &[u8]) -> Option<Mark> {
        if !text.iter().any(|byte| b".,".contains(byte)) {
            return None;
        }
        match (parse(text, Mark::Point), parse(text, Mark::Comma)) {
            (Some(_), None) => Some(Mark::Point),
            (None, Some(_)) => Some(Mark::Comma),
            _ => None,
        }
    }
}

/// The value of a short run of digits, which means the same under either mark.
#[inline(always)]
pub fn digits(text: &[u8]) -> Option<f64> {
    if text.is_empty() || text.len() > 15 {
        return None;
    }
    let add = |total: i64, byte: &u8| byte.is_ascii_digit().then(|| total * 10 + i64::from(byte - b'0'));
    text.iter().try_fold(0, add).map(|total| total as f64)
}

/// The value of a finite number in the notation of programs.
#[inline]
pub fn plain(text: &[u8]) -> Option<f64> {
    fast_float2::parse(text).ok().filter(|value: &f64| value.is_finite())
}

pub fn is_number(text: &[u8]) -> bool {
    parse(text, Mark::Point).or_else(|| parse(text, Mark::Comma)).is_some()
}

const CURRENCIES: [char; 5] = ['$', '€', '£', '¥', '₹'];

/// The value of a number with this decimal mark. It may have thousands separators, a typographic minus, and a
/// currency or percent sign.
pub fn parse(text: &[u8], mark: Mark) -> Option<f64> {
    let text = std::str::from_utf8(text).ok()?.trim();
    let (text, percent) = text.strip_suffix('%').map_or((text, false), |number| (number.trim_end(), true));
    let plain_of =
        |text: &str| text.strip_prefix(CURRENCIES).or(text.strip_suffix(CURRENCIES)).map(|rest| rest.trim().to_owned());
    let amount = plain_of(text).or_else(|| Some(format!("-{}", plain_of(text.strip_prefix(['-', '−'])?)?)));
    let text = amount.as_deref().filter(|_| !percent).unwrap_or(text);
    let (sign, text) = match text.strip_prefix(['-', '−']) {
        Some(rest) => (-1.0, rest),
        None => (1.0, text.strip_prefix('+').unwrap_or(text)),
    };
    if text.eq_ignore_ascii_case("inf") || text.eq_ignore_ascii_case("infinity") {
        return Some(sign * f64::INFINITY);
    }
    let (whole, rest) = text.split_at(text.find([mark.symbol(), 'e', 'E']).unwrap_or(text.len()));
    let mut spelt = ungrouped(whole, mark)?;
    match rest.strip_prefix(mark.symbol()) {
        Some(fraction) => spelt.extend([".", fraction]),
        None => spelt.push_str(rest),
    }
    // Moving the point rounds once, so that `27.2%` is the same float as `0.272`.
    let value = plain(spelt.as_bytes())?;
    Some(sign * if percent { plain((spelt + "e-2").as_bytes()).unwrap_or(value / 100.0) } else { value })
}

/// The digits of a whole part. Groups are of three, or of two before the last three as in India.
fn ungrouped(whole: &str, mark: Mark) -> Option<String> {
    let Some(gap) = whole.chars().find(|letter| !letter.is_ascii_digit()) else { return Some(whole.into()) };
    let groups: Vec<&str> = whole.split(gap).collect();
    let [first, middle @ .., last] = &groups[..] else { return None };
    let all_of = |size| first.len() <= size && middle.iter().all(|group| group.len() == size);
    let joined = groups.concat();
    ([mark.other().symbol(), ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’'].contains(&gap)
        && first.starts_with(|digit| digit != '0')
        && last.len() == 3
        && (all_of(3) || all_of(2))
        && joined.bytes().all(|byte| byte.is_ascii_digit()))
    .then_some(joined)
}
