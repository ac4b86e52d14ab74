//! One polynomial on one panel, held as a Chebyshev series.

use super::vector::{LANES, add_scaled, dot};
use std::f64::consts::PI;
use std::sync::{LazyLock, OnceLock};

/// The nodes on a panel. They include its ends, so a jump cannot hide beside one.
pub const ORDER: usize = 32;
/// In half widths: the least and the most that a panel's end nodes move in, and the error in the place of a peak.
const LEAST_NUDGE: f64 = 1e-16;
const MOST_NUDGE: f64 = 1e-3;
const PEAK_TOLERANCE: f64 = 1e-9;

/// The extrema of the Chebyshev polynomial of degree N − 1, rising from −1 to 1.
pub fn nodes<const N: usize>() -> [f64; N] {
    std::array::from_fn(|i| (PI * (i as f64 / (N - 1) as f64 - 0.5)).sin())
}

/// Row i holds what the value at node i adds to each coefficient.
pub fn transform<const N: usize>() -> [[f64; N]; N] {
    let last = N - 1;
    let cosines: Vec<f64> = (0..2 * last).map(|m| (PI * m as f64 / last as f64).cos()).collect();
    let halved = |i: usize| if i == 0 || i == last { 0.5 } else { 1.0 };
    std::array::from_fn(|i| {
        std::array::from_fn(|k| 2.0 / last as f64 * halved(i) * halved(k) * cosines[k * (last - i) % (2 * last)])
    })
}

static NODES: LazyLock<[f64; ORDER]> = LazyLock::new(nodes);
static TRANSFORM: LazyLock<[[f64; ORDER]; ORDER]> = LazyLock::new(transform);
/// ∫ Tₖ over [−1, 1].
static AREAS: LazyLock<[f64; ORDER]> =
    LazyLock::new(|| std::array::from_fn(|k| if k % 2 == 0 { 2.0 / (1.0 - (k * k) as f64) } else { 0.0 }));

/// Σ cₖ Tₖ(t) at each t, by Clenshaw's recurrence.
#[inline(always)]
fn series_at<const N: usize>(coefficients: &[f64], t: &[f64; N]) -> [f64; N] {
    let (mut next, mut after) = ([0.0; N], [0.0; N]);
    for c in coefficients[1..].iter().rev() {
        for i in 0..N {
            (next[i], after[i]) = (2.0 * t[i] * next[i] + (c - after[i]), next[i]);
        }
    }
    for i in 0..N {
        next[i] = coefficients[0] + t[i] * next[i] - after[i];
    }
    next
}

fn series(coefficients: &[f64], t: f64) -> f64 {
    series_at(coefficients, &[t])[0]
}

/// The interpolant of a function's values at a panel's nodes.
#[derive(Debug, Clone)]
pub struct Panel {
    pub low: f64,
    pub high: f64,
    pub values: [f64; ORDER],
    /// Most panels are only integrated, which needs none.
    coefficients: OnceLock<[f64; ORDER]>,
    /// The largest size of a value.
    pub height: f64,
    /// The size of the last coefficients, which estimates the interpolant's error.
    pub error: f64,
}

impl Panel {
    /// Where to sample. The ends move in by a few rounding errors, so a jump on a break is seen from this side.
    pub fn nodes(low: f64, high: f64) -> [f64; ORDER] {
        let (middle, half) = (0.5 * low + 0.5 * high, 0.5 * high - 0.5 * low);
        let nudge = |end: f64| (2.0 * f64::EPSILON * end.abs()).max(LEAST_NUDGE * half).min(MOST_NUDGE * half);
        let mut nodes = NODES.map(|t| middle + half * t);
        (nodes[0], nodes[ORDER - 1]) = (low + nudge(low), high - nudge(high));
        nodes
    }

    pub fn new(low: f64, high: f64, values: [f64; ORDER]) -> Self {
        let last_terms = Self::last_terms();
        let mut error = 0.0;
        vectorised!(for row in last_terms {
            error += dot(row, &values).abs();
        });
        let height = values.iter().fold(0.0, |height, value| if value.abs() > height { value.abs() } else { height });
        Self { low, high, values, coefficients: OnceLock::new(), height, error }
    }

    fn coefficients(&self) -> &[f64; ORDER] {
        self.coefficients.get_or_init(|| {
            let (mut coefficients, transform) = ([0.0; ORDER], &*TRANSFORM);
            // With the middle value taken out first, a constant is reproduced exactly.
            let middle = Some(self.values[ORDER / 2]).filter(|value| value.is_finite()).unwrap_or(0.0);
            vectorised!(for (row, value) in transform.iter().zip(self.values) {
                add_scaled(&mut coefficients, value - middle, row);
            });
            coefficients[0] += middle;
            coefficients
        })
    }

    pub fn width(&self) -> f64 {
        self.high - self.low
    }

    /// Whether the panel is wider than a few rounding errors.
    pub fn is_divisible(&self) -> bool {
        self.width() > 16.0 * f64::EPSILON * (0.5 * self.low + 0.5 * self.high).abs()
    }

    fn local(&self, x: f64) -> f64 {
        (((x - self.low) - (self.high - x)) / self.width()).clamp(-1.0, 1.0)
    }

    pub fn at(&self, x: f64) -> f64 {
        series(self.coefficients(), self.local(x))
    }

    pub fn at_each(&self, x: [f64; LANES]) -> [f64; LANES] {
        let (coefficients, t) = (self.coefficients(), x.map(|x| self.local(x)));
        vectorised!(series_at(coefficients, &t))
    }

    pub fn integral(&self) -> f64 {
        let weights = Self::weights();
        self.width() * vectorised!(dot(&self.values, weights))
    }

    /// The Clenshaw–Curtis weight of each node, for a panel of width 1.
    pub fn weights() -> &'static [f64; ORDER] {
        static WEIGHTS: LazyLock<[f64; ORDER]> = LazyLock::new(|| TRANSFORM.map(|row| 0.5 * dot(&row, &*AREAS)));
        &WEIGHTS
    }

    /// What each node's value adds to each of the last coefficients, which estimate the error.
    pub fn last_terms() -> &'static [[f64; ORDER]; 4] {
        static TERMS: LazyLock<[[f64; ORDER]; 4]> =
            LazyLock::new(|| std::array::from_fn(|k| TRANSFORM.map(|row| row[ORDER - 4 + k])));
        &TERMS
    }

    /// The integral from the panel's start, as a function of where it ends: ∫ Tₖ = Tₖ₊₁/2(k + 1) − Tₖ₋₁/2(k − 1).
    pub fn primitive(&self) -> impl Fn(f64) -> f64 {
        let coefficients = self.coefficients();
        let c = |k: usize| coefficients.get(k).map_or(0.0, |c| if k == 0 { 2.0 * c } else { *c });
        let primitive: [f64; ORDER + 1] =
            std::array::from_fn(|k| if k == 0 { 0.0 } else { (c(k - 1) - c(k + 1)) / (2 * k) as f64 });
        let at_start: f64 = primitive.iter().enumerate().map(|(k, c)| if k % 2 == 0 { *c } else { -c }).sum();
        move |x| 0.5 * self.width() * (series(&primitive, self.local(x)) - at_start)
    }

    /// The interpolant's interior maxima, where its derivative falls through zero.
    pub fn peaks(&self) -> Vec<(f64, f64)> {
        const SAMPLES: usize = 3 * ORDER;
        static GRID: LazyLock<[f64; SAMPLES]> = LazyLock::new(nodes);
        let mut derivative = [0.0; ORDER + 1];
        for k in (1..ORDER).rev() {
            derivative[k - 1] = derivative[k + 1] + 2.0 * k as f64 * self.coefficients()[k];
        }
        derivative[0] *= 0.5;
        let grid = &*GRID;
        let slope = vectorised!(series_at(&derivative, grid));
        let turns = (1..SAMPLES).filter(|&i| slope[i - 1] > 0.0 && slope[i] <= 0.0);
        turns
            .map(|i| {
                let (left, right) = ((grid[i - 1], slope[i - 1]), (grid[i], slope[i]));
                let t = super::search::root_between(|t| series(&derivative, t), left, right, PEAK_TOLERANCE);
                (self.low + 0.5 * (t + 1.0) * self.width(), series(self.coefficients(), t))
            })
            .collect()
    }
}
