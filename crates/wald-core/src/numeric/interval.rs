//! A stretch of the real line.

use crate::words::exact;
use crate::{Error, Result};
use std::fmt;

/// The values from `low` to `high`. Either end may be infinite.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Interval {
    /// Every real number.
    pub const LINE: Self = Self::new(f64::NEG_INFINITY, f64::INFINITY);
    /// From 0 up.
    pub const POSITIVE: Self = Self::new(0.0, f64::INFINITY);
    /// From 0 to 1.
    pub const UNIT: Self = Self::new(0.0, 1.0);

    /// The values from `low` to `high`.
    pub const fn new(low: f64, high: f64) -> Self {
        Self { low, high }
    }

    /// Whether the value lies here, ends included.
    #[inline(always)]
    pub fn contains(self, value: f64) -> bool {
        self.low <= value && value <= self.high
    }

    /// Whether all of `other` lies here.
    pub fn covers(self, other: Self) -> bool {
        self.low <= other.low && other.high <= self.high
    }

    /// Whether both ends are finite.
    pub fn is_bounded(self) -> bool {
        self.low.is_finite() && self.high.is_finite()
    }

    /// The common part. Its ends cross if there is none.
    pub fn intersect(self, other: Self) -> Self {
        Self::new(self.low.max(other.low), self.high.min(other.high))
    }

    /// The shortest interval that covers both.
    pub fn hull(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The nearest value that lies here.
    #[inline(always)]
    pub fn clip(self, value: f64) -> f64 {
        if value.is_nan() { value } else { value.max(self.low).min(self.high) }
    }

    /// Where a value lies, as words that can end a sentence.
    pub fn in_words(self) -> String {
        match (self.low.is_finite(), self.high.is_finite()) {
            (true, false) => format!("at least {}", exact(self.low)),
            (false, true) => format!("at most {}", exact(self.high)),
            _ => format!("in {self}"),
        }
    }

    /// `high − low`.
    pub fn width(self) -> f64 {
        self.high - self.low
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let end = |value: f64| if value.is_finite() { exact(value) } else { String::new() };
        write!(f, "{}..{}", end(self.low), end(self.high))
    }
}

impl Interval {
    /// `A..B`, where either end may be left out, and `number` reads the others.
    pub fn read(text: &str, number: impl Fn(&str) -> Result<f64>) -> Result<Self> {
        let Some((low, high)) = text.split_once("..").filter(|(_, high)| !high.starts_with('.')) else {
            refuse!(
                "`{text}` is not a range; write A..B, as in -3..3 or 0.1..0.4, and leave out an end that is infinite"
            )
        };
        let end = |text: &str, infinity: f64| if text.trim().is_empty() { Ok(infinity) } else { number(text) };
        Self::new(end(low, f64::NEG_INFINITY)?, end(high, f64::INFINITY)?).checked()
    }

    /// The interval, if it will do as a range.
    pub fn checked(self) -> Result<Self> {
        let ordered = self.low <= self.high && self.low < f64::INFINITY && self.high > f64::NEG_INFINITY;
        require!(ordered, "the range {}..{} is empty; put the lower end first", self.low, self.high);
        let in_reach = |end: f64| end == 0.0 || end.is_infinite() || super::MAGNITUDES.contains(&end.abs());
        require!(
            in_reach(self.low) && in_reach(self.high),
            Limit: "the range {self} is outside the limits of 1e-100 to 1e100; change its units"
        );
        Ok(self)
    }
}

impl std::str::FromStr for Interval {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::read(text, |end| end.trim().parse().map_err(|_| Error::new(format!("`{end}` is not a number"))))
    }
}
