//! Kernels without branches, which the compiler turns into vector code inside [`vectorised!`].
//!
//! Sums run in eight fixed lanes, so that results don't depend on the vector width.

use std::f64::consts::{LOG2_E, SQRT_2};
use std::mem::MaybeUninit;

/// Compiles the body for each vector width, and runs the widest that this processor has.
/// Whatever the body calls must be `#[inline(always)]` to benefit.
#[macro_export]
macro_rules! vectorised {
    ($body:expr) => {
        $crate::numeric::vector::widest(
            #[inline(always)]
            || $body,
        )
    };
}

/// The bound makes the body a plain `FnOnce`. Any other closure is called through a shim, which is not inlined when the
/// body is long, and then runs without vector instructions.
#[inline(always)]
pub fn widest<R>(body: impl FnOnce() -> R) -> R {
    match pulp::Arch::new() {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(simd) => simd.vectorize(body),
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V3(simd) => simd.vectorize(body),
        #[cfg(target_arch = "x86_64")]
        _ => narrowest(body),
        #[cfg(not(target_arch = "x86_64"))]
        other => other.dispatch(body),
    }
}

/// The body for a processor without AVX2, which would bloat each of its callers if it were inlined.
#[cfg(target_arch = "x86_64")]
#[cold]
#[inline(never)]
fn narrowest<R>(body: impl FnOnce() -> R) -> R {
    body()
}

/// An array of this length with a value for each place. Inside [`vectorised!`] its loop becomes vector code.
#[macro_export]
macro_rules! block {
    ($length:expr, |$i:ident| $value:expr) => {{
        let mut block = [0.0; $length];
        for ($i, out) in block.iter_mut().enumerate() {
            *out = $value;
        }
        block
    }};
}

pub const LANES: usize = 8;

/// ln 2 in two parts, the first with enough trailing zeros that its product with an exponent is exact.
const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// 1.5 × 2⁵²: adding it rounds to an integer, which is left in the low bits.
const ROUNDER: f64 = 6_755_399_441_055_744.0;

/// The nearest whole number. Unlike the standard rounding, it is no call to the C library outside [`vectorised!`].
#[inline(always)]
pub(crate) fn round(x: f64) -> f64 {
    const ALL_WHOLE: f64 = (1u64 << 52) as f64;
    if x.abs() < ALL_WHOLE { ((x.abs() + ALL_WHOLE) - ALL_WHOLE).copysign(x) } else { x }
}

/// The polynomial with these coefficients, from the constant up.
#[inline(always)]
pub fn horner<const N: usize>(x: f64, coefficients: &[f64; N]) -> f64 {
    let mut sum = coefficients[N - 1];
    let mut i = N - 1;
    while i > 0 {
        i -= 1;
        sum = sum.mul_add(x, coefficients[i]);
    }
    sum
}

/// eˣ = 2ᵏ eʳ, with |r| ≤ ½ ln 2 and a Taylor series in r.
#[inline(always)]
pub fn exp(x: f64) -> f64 {
    const TAYLOR: [f64; 14] = {
        let (mut terms, mut i) = ([1.0; 14], 1);
        while i < 14 {
            terms[i] = terms[i - 1] / i as f64;
            i += 1;
        }
        terms
    };
    let x = x.clamp(-750.0, 710.0);
    let k = x.mul_add(LOG2_E, ROUNDER) - ROUNDER;
    let r = k.mul_add(-LN_2_LOW, k.mul_add(-LN_2_HIGH, x));
    // 2ᵏ comes in two factors, which reach the subnormal numbers and infinity.
    let half = k.mul_add(0.5, ROUNDER) - ROUNDER;
    let power = |k: f64| f64::from_bits((k + (ROUNDER + 1023.0)).to_bits() << 52);
    horner(r, &TAYLOR) * power(half) * power(k - half)
}

/// A bound on the relative error of [`rough_exp`].
pub(crate) const ROUGH_EXP_ERROR: f64 = 4e-10;

/// eˣ in about half the time, with fewer terms, and with x held within ±700.
#[inline(always)]
pub fn rough_exp(x: f64) -> f64 {
    const TAYLOR: [f64; 9] = [1., 1., 1. / 2., 1. / 6., 1. / 24., 1. / 120., 1. / 720., 1. / 5040., 1. / 40320.];
    let x = x.clamp(-700.0, 700.0);
    let biased = x.mul_add(LOG2_E, ROUNDER + 1023.0);
    let r = (biased - (ROUNDER + 1023.0)).mul_add(-std::f64::consts::LN_2, x);
    horner(r, &TAYLOR) * f64::from_bits(biased.to_bits() << 52)
}

/// (atanh(s) − s)/s³, for |s| ≤ 0.172.
#[inline(always)]
pub(crate) fn atanh_remainder(s: f64) -> f64 {
    const SERIES: [f64; 10] =
        [1. / 3., 1. / 5., 1. / 7., 1. / 9., 1. / 11., 1. / 13., 1. / 15., 1. / 17., 1. / 19., 1. / 21.];
    horner(s * s, &SERIES)
}

/// ln x = k ln 2 + 2 atanh((m − 1)/(m + 1)), with x = 2ᵏ m and m near 1.
#[inline(always)]
pub fn ln(x: f64) -> f64 {
    const TWO_TO_54: f64 = 18_014_398_509_481_984.0;
    let subnormal = x < f64::MIN_POSITIVE;
    let bits = (if subnormal { x * TWO_TO_54 } else { x }).to_bits();
    let k = f64::from_bits((bits >> 52) | ROUNDER.to_bits()) - (ROUNDER + 1023.0) - if subnormal { 54.0 } else { 0.0 };
    let m = f64::from_bits((bits & ((1 << 52) - 1)) | 1f64.to_bits());
    let (k, m) = if m > SQRT_2 { (k + 1.0, 0.5 * m) } else { (k, m) };
    let s = (m - 1.0) / (m + 1.0);
    let value = k.mul_add(LN_2_HIGH, k.mul_add(LN_2_LOW, 2.0 * (s * s * s).mul_add(atanh_remainder(s), s)));
    let value = if x < f64::INFINITY { value } else { x };
    let value = if x == 0.0 { f64::NEG_INFINITY } else { value };
    if x < 0.0 { f64::NAN } else { value }
}

/// ln(1 + x), which restores what rounding 1 + x lost.
#[inline(always)]
pub(crate) fn ln_1p(x: f64) -> f64 {
    let sum = 1.0 + x;
    ln(sum) + if x.abs() < 1.0 { (x - (sum - 1.0)) / sum } else { 0.0 }
}

/// eˣ − 1 − x, without cancellation near 0.
#[inline(always)]
pub(crate) fn exp_remainder(x: f64) -> f64 {
    const SERIES: [f64; 9] =
        [1. / 2., 1. / 6., 1. / 24., 1. / 120., 1. / 720., 1. / 5040., 1. / 40320., 1. / 362880., 1. / 3628800.];
    if x.abs() < 0.1 { x * x * horner(x, &SERIES) } else { exp(x) - 1.0 - x }
}

/// sinh x, for |x| ≤ ½.
#[inline(always)]
pub(crate) fn small_sinh(x: f64) -> f64 {
    const SERIES: [f64; 8] =
        [1., 1. / 6., 1. / 120., 1. / 5040., 1. / 362880., 1. / 39916800., 1. / 6227020800., 1. / 1307674368000.];
    x * horner(x * x, &SERIES)
}

/// Σ aᵢ bᵢ, over the shorter of the two. Call it inside [`vectorised!`].
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let length = a.len().min(b.len());
    let ((a, a_rest), (b, b_rest)) = (a[..length].as_chunks::<LANES>(), b[..length].as_chunks::<LANES>());
    let mut lanes = [0.0; LANES];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..LANES {
            lanes[lane] = a[lane].mul_add(b[lane], lanes[lane]);
        }
    }
    let mut sum = 0.0;
    for (a, b) in a_rest.iter().zip(b_rest) {
        sum = a.mul_add(*b, sum);
    }
    sum + total(lanes)
}

/// Σ xᵢ. Call it inside [`vectorised!`].
#[inline(always)]
pub fn sum(x: &[f64]) -> f64 {
    let (chunks, rest) = x.as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for chunk in chunks {
        add_scaled(&mut lanes, 1.0, chunk);
    }
    rest.iter().chain(&lanes).sum()
}

/// The four inner products of two vectors with two others, all of one length.
pub fn dots(a: [&[f64]; 2], b: [&[f64]; 2]) -> [[f64; 2]; 2] {
    // The compiler finds no vectors in four sums at once, so they are spelt out.
    struct Products<'a>([&'a [f64]; 2], [&'a [f64]; 2]);
    impl pulp::WithSimd for Products<'_> {
        type Output = [[f64; 2]; 2];

        #[inline(always)]
        fn with_simd<S: pulp::Simd>(self, simd: S) -> Self::Output {
            let (Self(a, b), mut lanes) = (self, [[0.0; LANES]; 4]);
            let count = a[0].len() / LANES;
            let chunks = |vector| &<[f64]>::as_chunks::<LANES>(vector).0[..count];
            let (a0, a1, b0, b1) = (chunks(a[0]), chunks(a[1]), chunks(b[0]), chunks(b[1]));
            // Places, not zipped iterators, which a build with less inlining would leave as calls.
            for i in 0..count {
                let pairs = [(&a0[i], &b0[i]), (&a0[i], &b1[i]), (&a1[i], &b0[i]), (&a1[i], &b1[i])];
                for k in 0..4 {
                    let (a, b) = (S::as_simd_f64s(pairs[k].0).0, S::as_simd_f64s(pairs[k].1).0);
                    let sums = S::as_mut_simd_f64s(&mut lanes[k]).0;
                    for j in 0..sums.len() {
                        sums[j] = simd.mul_add_f64s(a[j], b[j], sums[j]);
                    }
                }
            }
            let (whole, mut sums) = (a[0].len() / LANES * LANES, [[0.0; 2]; 2]);
            for (k, lanes) in lanes.into_iter().enumerate() {
                sums[k / 2][k % 2] = total(lanes) + dot(&a[k / 2][whole..], &b[k % 2][whole..]);
            }
            sums
        }
    }
    pulp::Arch::new().dispatch(Products(a, b))
}

#[inline(always)]
fn total(lanes: [f64; LANES]) -> f64 {
    ((lanes[0] + lanes[4]) + (lanes[2] + lanes[6])) + ((lanes[1] + lanes[5]) + (lanes[3] + lanes[7]))
}

/// yᵢ += a xᵢ. Call it inside [`vectorised!`].
#[inline(always)]
pub(crate) fn add_scaled(y: &mut [f64], a: f64, x: &[f64]) {
    for (y, x) in y.iter_mut().zip(x) {
        *y = a.mul_add(*x, *y);
    }
}

/// A column that `fill` writes in full. Zeroing it first would cost a short column more than its arithmetic does.
///
/// # Safety
/// `fill` must write every place.
#[inline(always)]
unsafe fn column(length: usize, fill: impl FnOnce(&mut [MaybeUninit<f64>])) -> Vec<f64> {
    let mut out = Vec::with_capacity(length);
    vectorised!(fill(&mut out.spare_capacity_mut()[..length]));
    // SAFETY: the caller has written that many.
    unsafe { out.set_len(length) };
    out
}

/// f(xᵢ) for each i, at the widest vector width.
#[inline(always)]
pub fn map(x: &[f64], f: impl Fn(f64) -> f64) -> Vec<f64> {
    // SAFETY: the output is as long as x.
    unsafe {
        column(
            x.len(),
            #[inline(always)]
            |out| {
                for (out, x) in out.iter_mut().zip(x) {
                    out.write(f(*x));
                }
            },
        )
    }
}

/// f(aᵢ, bᵢ) for each i. An argument of length 1 stands for every i.
#[inline(always)]
pub(crate) fn map_pairs(a: &[f64], b: &[f64], f: impl Fn(f64, f64) -> f64 + Copy) -> Vec<f64> {
    let length = if a.len() == 1 { b.len() } else { a.len() };
    // SAFETY: each arm writes as many places as it has values, and the last also any that remain.
    unsafe {
        column(
            length,
            #[inline(always)]
            |out| {
                // What a copy has captured by `move` cannot share memory with the output, which a long kernel needs.
                let f = { f };
                match (a, b) {
                    (&[a], b) => {
                        for (out, b) in out.iter_mut().zip(b) {
                            out.write(f(a, *b));
                        }
                    }
                    (a, &[b]) => {
                        for (out, a) in out.iter_mut().zip(a) {
                            out.write(f(*a, b));
                        }
                    }
                    (a, b) => {
                        for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
                            out.write(f(*a, *b));
                        }
                        out[b.len().min(length)..].fill(MaybeUninit::new(0.0));
                    }
                }
            },
        )
    }
}

/// A closure that is always inlined, as the argument of [`map`] must be.
#[macro_export]
macro_rules! each {
    ($x:expr, |$a:ident| $body:expr) => {
        $crate::numeric::vector::map(
            $x,
            #[inline(always)]
            |$a| $body,
        )
    };
    ($x:expr, $y:expr, move |$a:ident, $b:ident| $body:expr) => {
        $crate::numeric::vector::map_pairs(
            $x,
            $y,
            #[inline(always)]
            move |$a, $b| $body,
        )
    };
    ($x:expr, $y:expr, |$a:ident, $b:ident| $body:expr) => {
        $crate::numeric::vector::map_pairs(
            $x,
            $y,
            #[inline(always)]
            |$a, $b| $body,
        )
    };
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::spaced;

    fn agree(inputs: &[f64], ours: &[f64], exact: fn(f64) -> f64) {
        for (&x, &value) in inputs.iter().zip(ours) {
            let want = exact(x);
            let close = (value - want).abs() <= 1e-15 * want.abs() + 1e-323;
            assert!(close || value == want || value.is_nan() && want.is_nan(), "at {x}: {value}, not {want}");
        }
    }

    #[test]
    fn kernels_match_the_scalar_functions() {
        let special = [0.0, -1.0, 5e-324, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        let powers = [spaced(-760.0, 720.0, 20_011), special.to_vec()].concat();
        agree(&powers, &each!(&powers, |x| exp(x)), f64::exp);
        for x in spaced(-700.0, 700.0, 20_011) {
            assert!((rough_exp(x) / x.exp() - 1.0).abs() < ROUGH_EXP_ERROR, "at {x}");
        }
        let numbers = [powers.iter().map(|x| x.exp()).collect(), spaced(0.5, 2.0, 5003), special.to_vec()].concat();
        agree(&numbers, &each!(&numbers, |x| ln(x)), f64::ln);
        agree(&numbers, &each!(&numbers, |x| ln_1p(x)), f64::ln_1p);
        let both = [numbers, powers].concat();
        agree(&both, &each!(&both, |x| round(x)), f64::round_ties_even);
    }
}
