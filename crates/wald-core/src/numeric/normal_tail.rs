//! The normal distribution function, in a form that the compiler turns into vector code.

use super::chebyshev::{nodes, transform};
use super::vector::exp;
use std::array::from_fn;
use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};
use std::sync::LazyLock;

/// Φ(−z) = e^{−z²/2} t P(2t − 1) for z ≥ 0, with t = 1/(1 + z/4) and P a Chebyshev series.
const TERMS: usize = 22;
static TAIL_SERIES: LazyLock<[f64; TERMS]> = LazyLock::new(|| {
    let values = nodes::<TERMS>().map(|node| match 0.5 * (node + 1.0) {
        0.0 => FRAC_2_SQRT_PI * FRAC_1_SQRT_2 / 8.0,
        t => 0.5 * xsf::erfcx(4.0 * (1.0 / t - 1.0) * FRAC_1_SQRT_2) / t,
    });
    let transform = transform::<TERMS>();
    from_fn(|k| values.iter().zip(&transform).map(|(value, row)| value * row[k]).sum())
});

/// Φ, right in relative terms down to z = −37, and 0 beyond. Make one outside a loop, and call it inside
/// [`vectorised!`].
#[derive(Clone, Copy)]
pub struct NormalTail([f64; TERMS]);

impl Default for NormalTail {
    fn default() -> Self {
        Self(*TAIL_SERIES)
    }
}

impl NormalTail {
    /// Φ(z) and e^{−z²/2} for each z of a block, whose steps overlap.
    #[inline(always)]
    pub fn over<const N: usize>(&self, z: &[f64; N]) -> ([f64; N], [f64; N]) {
        let t = block!(N, |i| 4.0 / (4.0 + z[i].abs()));
        // Clenshaw's recurrence.
        let (twice, mut next, mut after) = (block!(N, |i| 4.0 * t[i] - 2.0), [0.0; N], [0.0; N]);
        for c in self.0[1..].iter().rev() {
            (next, after) = (block!(N, |i| twice[i].mul_add(next[i], c - after[i])), next);
        }
        // Inside a branch, `exp` would be taken one lane at a time.
        let bell = block!(N, |i| exp(-0.5 * (z[i] * z[i]).min(1400.0)));
        let bell = block!(N, |i| if z[i].abs() > 37.0 { 0.0 } else { bell[i] });
        let tail = block!(N, |i| bell[i] * t[i] * (self.0[0] + 0.5 * twice[i] * next[i] - after[i]));
        (block!(N, |i| if z[i] < 0.0 { tail[i] } else { 1.0 - tail[i] }), bell)
    }

    /// The same for one z.
    #[inline(always)]
    pub fn at(&self, z: f64) -> (f64, f64) {
        let ([below], [bell]) = self.over(&[z]);
        (below, bell)
    }
}
