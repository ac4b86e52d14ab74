//! Interval arithmetic. A correctly rounded result is within one step of the truth, so each end moves out by one.

use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// The real numbers from `low` to `high`. Neither is NaN, `low` is never +∞, and `high` is never −∞.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Interval {
    /// The lower end.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl From<f64> for Interval {
    fn from(value: f64) -> Self {
        if value.is_finite() { Self { low: value, high: value } } else { Self::LINE }
    }
}

impl Interval {
    const LINE: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY };

    fn outward(low: f64, high: f64) -> Self {
        Self { low: low.next_down(), high: high.next_up() }
    }

    /// The hull of four rounded values. A NaN among them, from 0 × ∞ or ∞ ÷ ∞, makes their sum NaN.
    fn around([a, b, c, d]: [f64; 4]) -> Self {
        match (a + b + c + d).is_nan() {
            true => Self::LINE,
            false => Self::outward(a.min(b).min(c.min(d)), a.max(b).max(c.max(d))),
        }
    }

    /// From 0 to the upper end, for a quantity that is not negative and of which only a bound is known.
    pub(crate) fn up_to(self) -> Self {
        Self { low: 0.0, high: self.high }
    }

    /// The same, for a quantity of either sign.
    pub(crate) fn plus_or_minus(self) -> Self {
        Self { low: -self.high, high: self.high }
    }

    /// The common part of two intervals that both hold a value.
    pub(crate) fn and(self, other: Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    pub(crate) fn square(self) -> Self {
        let product = self * self;
        Self { low: product.low.max(0.0), ..product }
    }

    /// The square root, of a quantity that is not negative.
    pub(crate) fn sqrt(self) -> Self {
        Self::outward(self.low.max(0.0).sqrt(), self.high.sqrt())
    }

    pub(crate) fn power(self, exponent: usize) -> Self {
        (0..exponent).fold(1.0.into(), |product: Self, _| product * self)
    }

    /// The exponential. For |x| ≤ ¼, the series through x¹³ is off by at most e^¼ 4⁻¹⁴/14! < 6e-20, and a larger x is
    /// halved first, since eˣ = (e^{x/2})².
    pub fn exp(self) -> Self {
        match self.high.max(-self.low) {
            f64::INFINITY => Self { low: 0.0, high: f64::INFINITY },
            size if size > 0.25 => (self * 0.5).exp().square(),
            _ => {
                let series = (1..=13).rev().fold(Self::from(1.0), |rest, k| self * rest / f64::from(k) + 1.0);
                series + Self::from(6e-20).plus_or_minus()
            }
        }
    }
}

impl Neg for Interval {
    type Output = Self;
    fn neg(self) -> Self {
        Self { low: -self.high, high: -self.low }
    }
}

impl<T: Into<Interval>> Add<T> for Interval {
    type Output = Self;
    fn add(self, other: T) -> Self {
        let other = other.into();
        Self::outward(self.low + other.low, self.high + other.high)
    }
}

impl<T: Into<Interval>> Sub<T> for Interval {
    type Output = Self;
    fn sub(self, other: T) -> Self {
        let other = other.into();
        Self::outward(self.low - other.high, self.high - other.low)
    }
}

impl<T: Into<Interval>> Mul<T> for Interval {
    type Output = Self;
    fn mul(self, other: T) -> Self {
        let Self { low, high } = other.into();
        Self::around([self.low * low, self.low * high, self.high * low, self.high * high])
    }
}

impl<T: Into<Interval>> Div<T> for Interval {
    type Output = Self;
    fn div(self, other: T) -> Self {
        match other.into() {
            Self { low, high } if low <= 0.0 && high >= 0.0 => Self::LINE,
            Self { low, high } => Self::around([self.low / low, self.low / high, self.high / low, self.high / high]),
        }
    }
}

impl Sum for Interval {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(0.0.into(), Add::add)
    }
}
