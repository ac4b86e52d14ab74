//! A coordinate u on the whole line for values in an interval, in which power tails fall exponentially.

use super::interval::Interval;
use super::vector::{exp, ln, ln_1p, small_sinh};
use std::f64::consts::LN_2;

/// Past this coordinate, on any chart, θ has left the normal range of an f64.
pub(crate) const FURTHEST: f64 = 709.0;

/// A value θ with 1 − θ and the logs of their sizes, each right to its last digits even where θ has rounded to 0 or 1.
#[derive(Debug, Clone, Copy)]
pub struct Point {
    /// θ.
    pub value: f64,
    /// 1 − θ.
    pub rest: f64,
    /// ln |θ|.
    pub log: f64,
    /// ln |1 − θ|.
    pub log_rest: f64,
}

impl Point {
    /// The point at this value.
    #[inline(always)]
    pub fn new(value: f64) -> Self {
        let rest = 1.0 - value;
        // The second term restores what rounding 1 − θ lost.
        let log_rest = ln(rest.abs()) + if value.abs() < 0.5 { ((1.0 - rest) - value) / rest } else { 0.0 };
        Self { value, rest, log: ln(value.abs()), log_rest }
    }
}

/// Many [`Point`]s, a column for each field.
#[derive(Debug, Clone, Default)]
pub struct Points {
    pub value: Vec<f64>,
    pub rest: Vec<f64>,
    pub log: Vec<f64>,
    pub log_rest: Vec<f64>,
}

impl Points {
    pub fn new(value: Vec<f64>) -> Self {
        let (rest, log) = (each!(&value, |v| 1.0 - v), each!(&value, |v| ln(v.abs())));
        Self { log_rest: each!(&value, |v| Point::new(v).log_rest), rest, log, value }
    }

    pub fn len(&self) -> usize {
        self.value.len()
    }

    pub fn is_empty(&self) -> bool {
        self.value.is_empty()
    }

    pub fn at(&self, i: usize) -> Point {
        Point { value: self.value[i], rest: self.rest[i], log: self.log[i], log_rest: self.log_rest[i] }
    }

    /// outᵢ += f(pointᵢ), at the widest vector width.
    #[inline(always)]
    pub fn add_to(&self, out: &mut [f64], f: impl Fn(Point) -> f64 + Copy) {
        vectorised!({
            // What a copy has captured by `move` cannot share memory with the output.
            let (f, logs) = ({ f }, self.log.iter().zip(&self.log_rest));
            for (((out, &value), &rest), (&log, &log_rest)) in out.iter_mut().zip(&self.value).zip(&self.rest).zip(logs)
            {
                *out += f(Point { value, rest, log, log_rest });
            }
        })
    }
}

impl From<Point> for Points {
    fn from(at: Point) -> Self {
        Self { value: vec![at.value], rest: vec![at.rest], log: vec![at.log], log_rest: vec![at.log_rest] }
    }
}

/// The map from u to θ: logistic between two ends, exponential from one end, and centre + scale × sinh u on the line.
#[derive(Debug, Clone, Copy)]
pub struct Chart {
    pub space: Interval,
    pub centre: f64,
    pub scale: f64,
}

impl Chart {
    pub fn new(space: Interval) -> Self {
        Self { space, centre: 0.0, scale: 1.0 }
    }

    pub fn coordinate(&self, value: f64) -> f64 {
        let Interval { low, high } = self.space;
        let value = self.space.clip(value);
        match (low.is_finite(), high.is_finite()) {
            (true, true) => (value - low).ln() - (high - value).ln(),
            (true, false) => (value - low).ln(),
            (false, true) => -(high - value).ln(),
            (false, false) => ((value - self.centre) / self.scale).asinh(),
        }
    }

    pub fn domain(&self, range: Interval) -> Interval {
        Interval::new(self.coordinate(range.low), self.coordinate(range.high))
    }

    pub fn value(&self, u: f64) -> f64 {
        let Interval { low, high } = self.space;
        match (low.is_finite(), high.is_finite()) {
            (true, true) => low + (high - low) / (1.0 + (-u).exp()),
            (true, false) => low + u.exp(),
            (false, true) => high - (-u).exp(),
            (false, false) => self.centre + self.scale * u.sinh(),
        }
    }

    /// The points at these coordinates, and ln dθ/du at each.
    pub fn points(&self, u: &[f64]) -> (Points, Vec<f64>) {
        super::work::count(300 + 30 * u.len());
        let Self { space: Interval { low, high }, centre, scale } = *self;
        match (low.is_finite(), high.is_finite()) {
            (true, true) => {
                let softening = each!(u, |u| ln_1p(exp(-u.abs())));
                let log = each!(u, &softening, |u, s| u.min(0.0) - s);
                let log_rest = each!(u, &softening, |u, s| (-u).min(0.0) - s);
                let width = high - low;
                let jacobian = each!(&log, &log_rest, |a, b| a + b + ln(width));
                let (value, rest) = (each!(u, |u| 1.0 / (1.0 + exp(-u))), each!(u, |u| 1.0 / (1.0 + exp(u))));
                if self.space == Interval::UNIT {
                    return (Points { value, rest, log, log_rest }, jacobian);
                }
                (Points::new(each!(&value, |p| low + width * p)), jacobian)
            }
            (true, false) => {
                let mut points = Points::new(each!(u, |u| low + exp(u)));
                if low == 0.0 {
                    points.log.copy_from_slice(u);
                    points.log_rest = each!(u, &points.log_rest, |u, log| if u > 700.0 { u } else { log });
                }
                (points, u.to_vec())
            }
            (false, true) => (Points::new(each!(u, |u| high - exp(-u))), each!(u, |u| -u)),
            (false, false) => {
                let growth = each!(u, |u| exp(u));
                let mut value =
                    each!(u, &growth, |u, e| if u.abs() < 0.5 { small_sinh(u) } else { 0.5 * (e - 1.0 / e) });
                value = each!(&value, |sinh| scale.mul_add(sinh, centre));
                let offset = scale.ln();
                let jacobian = each!(u, &growth, |u, e| offset
                    + if u.abs() < 20.0 { ln(0.5 * (e + 1.0 / e)) } else { u.abs() - LN_2 });
                let mut points = Points::new(value);
                for log in [&mut points.log, &mut points.log_rest] {
                    *log = each!(log, &jacobian, |log, far| if log == f64::INFINITY { far } else { log });
                }
                (points, jacobian)
            }
        }
    }

    /// Breakpoints in u for a bump at `centre` whose sd is about `spread`.
    pub fn around(&self, centre: f64, spread: f64) -> Vec<f64> {
        const STEPS: [f64; 5] = [-9.5, -3.5, 0.0, 3.5, 9.5];
        if self.space == Interval::LINE {
            return STEPS.iter().map(|step| self.coordinate(centre + step * spread)).collect();
        }
        let (u, width) = self.bump(centre, spread);
        STEPS.iter().map(|step| u + step * width).collect()
    }

    /// The place and the width in u of a bump at `centre` whose sd is about `spread`.
    pub fn bump(&self, centre: f64, spread: f64) -> (f64, f64) {
        let u = self.coordinate(centre).clamp(-700.0, 700.0);
        (u, (spread / self.slope(u)).min(1.5))
    }

    /// dθ/du.
    pub fn slope(&self, u: f64) -> f64 {
        match (self.space.low.is_finite(), self.space.high.is_finite()) {
            (true, true) => self.space.width() / (2.0 + 2.0 * u.cosh()),
            (true, false) => u.exp(),
            (false, true) => (-u).exp(),
            (false, false) => self.scale * u.cosh(),
        }
    }

    /// The change in u that moves θ by one rounding error.
    pub fn resolution(&self, u: f64) -> f64 {
        let rounding = match self.space == Interval::LINE {
            true => self.value(u).abs() / (self.scale * u.cosh()),
            false => 1.0,
        };
        f64::EPSILON * (u.abs() + rounding.min(1e15))
    }
}
