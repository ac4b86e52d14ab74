//! The gradient of many normal rows at evenly spaced θ, where each row's next term is its last times a ratio.
//!
//! Between the nodes, which are h apart, g is the polynomial through the 16 nearest. That errs by at most
//! (15‼/2⁸)² h¹⁶ sup |g⁽¹⁶⁾|/16!. A row's term is c e^(−z²/2), with z = (θ − x)/σ, and by Cramér's bound on Hermite
//! functions its 16th derivative is at most 1.09 √16! c e^(−z²/4)/σ¹⁶. For σ from τ/2 to τ, c e^(−z²/4) is at most √5
//! times the term smoothed by N(0, τ²), so over an octave of σ those add up to at most √5 sup g. If s is the least σ,
//! the error is therefore under 34 (h/s)¹⁶ sup g.

use super::rows::RowKernels;
use crate::numeric::chebyshev::ORDER;
use crate::numeric::threads::Share;
use crate::numeric::vector::{LANES, add_scaled, exp, sum};
use crate::numeric::{largest, smallest};
use crate::{Monitor, Result};

/// The nodes behind one value.
const STENCIL: usize = 16;
const ERROR_CONSTANT: f64 = 34.0;
/// The nodes after which the terms are computed afresh, and the error that rounding may reach by then.
const RUN: usize = 32;
const ROUNDING: f64 = 1e-11;
/// A term whose log starts a run below this stays negligible to its end, and is taken as 0.
const VANISHING: f64 = -300.0;
/// The rows in the registers at once, and those that one thread takes at a time.
const ROWS: usize = 4 * LANES;
const STRETCH: usize = 1 << 13;

pub(super) struct Lattice {
    first: f64,
    step: f64,
    values: Vec<f64>,
}

impl Lattice {
    /// The gradient across the breaks, to this share of its supremum, if the rows suit and that saves work.
    pub fn of(
        rows: &RowKernels,
        offsets: &[f64],
        breaks: &[f64],
        share: f64,
        monitor: &Monitor,
    ) -> Result<Option<Self>> {
        let Some([x, size]) = rows.kernel.normal_columns().filter(|_| rows.len() >= STRETCH) else { return Ok(None) };
        let (low, high) = (breaks[0], breaks[breaks.len() - 1]);
        let step =
            ((share - ROUNDING) / ERROR_CONSTANT).powf(1.0 / STENCIL as f64) / largest(size.iter().copied()).sqrt();
        let runs = (((high - low) / step + (STENCIL + 1) as f64) / RUN as f64).ceil();
        // A row that a range has cut off peaks outside the breaks, where the supremum is not known. Far from 0, the
        // nodes would not be evenly spaced.
        let within = low <= smallest(x.iter().copied()) && largest(x.iter().copied()) <= high;
        let even = f64::EPSILON * low.abs().max(high.abs()) < ROUNDING * step;
        let pays = !rows.is_sorted() && runs * (RUN as f64) < (3 * ORDER * breaks.len()) as f64;
        if !(within && even && pays) {
            return Ok(None);
        }
        let mut lattice =
            Self { first: low - (STENCIL / 2) as f64 * step, step, values: vec![0.0; runs as usize * RUN] };
        let of_stretch = |start: usize| {
            monitor.check()?;
            let mut sums = vec![[0.0; LANES]; lattice.values.len()];
            for first in (start..x.len().min(start + STRETCH)).step_by(ROWS) {
                let some = first..x.len().min(first + ROWS);
                let columns = [&x[some.clone()], &size[some.clone()], &offsets[some.clone()], rows.roots(some)];
                lattice.add(columns, &mut sums);
            }
            Ok(sums.iter().map(|lanes| sum(lanes)).collect())
        };
        let parts = (0..x.len().div_ceil(STRETCH)).shared_map(1, |index| of_stretch(index * STRETCH));
        let parts: Vec<Vec<f64>> = parts.collect::<Result<_>>()?;
        parts.iter().for_each(|part| vectorised!(add_scaled(&mut lattice.values, 1.0, part)));
        Ok(Some(lattice))
    }

    /// Adds root × e^(offset − size (θ − x)²/2) at each node, for at most [`ROWS`] rows.
    fn add(&self, columns: [&[f64]; 4], sums: &mut [[f64; LANES]]) {
        let mut padded = [[0.0; ROWS]; 4];
        padded.iter_mut().zip(columns).for_each(|(padded, column)| padded[..column.len()].copy_from_slice(column));
        vectorised!({
            let ([x, size, offset, root], step) = (padded, self.step);
            let decay = block!(ROWS, |i| exp(-size[i] * step * step));
            for (run, sums) in sums.chunks_mut(RUN).enumerate() {
                let theta = self.first + (run * RUN) as f64 * step;
                let log = block!(ROWS, |i| offset[i] - 0.5 * size[i] * (theta - x[i]) * (theta - x[i]));
                let mut term =
                    block!(ROWS, |i| root[i] * exp(if log[i] < VANISHING { f64::NEG_INFINITY } else { log[i] }));
                let mut ratio = block!(ROWS, |i| exp((size[i] * step * (x[i] - theta - 0.5 * step)).min(-VANISHING)));
                for sums in sums {
                    let [a, b, c] = [LANES, 2 * LANES, 3 * LANES];
                    *sums = block!(LANES, |i| sums[i] + ((term[i] + term[a + i]) + (term[b + i] + term[c + i])));
                    term = block!(ROWS, |i| term[i] * ratio[i]);
                    ratio = block!(ROWS, |i| ratio[i] * decay[i]);
                }
            }
        })
    }

    /// The gradient at a θ between the breaks, by Neville's scheme.
    pub fn at(&self, theta: f64) -> f64 {
        let place = (theta - self.first) / self.step;
        let start = (place as usize + 1).saturating_sub(STENCIL / 2);
        let mut values: [f64; STENCIL] = std::array::from_fn(|k| self.values[start + k]);
        for order in 1..STENCIL {
            for k in 0..STENCIL - order {
                values[k] += (values[k + 1] - values[k]) * (place - (start + k) as f64) / order as f64;
            }
        }
        values[0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::learn::{ConjugateForm, Training, Units};
    use crate::numeric::spaced;
    use crate::{Interval, Normal, SharedFamily, posterior::Sample, solver::Measure};

    #[test]
    fn it_keeps_within_its_bound_of_the_plain_sum() {
        let (family, monitor): (SharedFamily, _) = (std::sync::Arc::new(Normal), Monitor::default());
        for (scale, octaves, share) in [(1.0, 0.0, 1e-4), (1e-30, 1.5, 1e-5), (1e12, 7.0, 1e-8), (3.0, 0.5, 1e-10)] {
            let wave = |rate: f64| (0..STRETCH + 77).map(move |i| (rate * i as f64).sin());
            let x = wave(1.0).map(|wave| 40.0 * scale * wave.powi(9)).collect();
            let size = wave(0.37).map(|wave| (scale * (octaves * wave * wave).exp2()).powi(-2)).collect();
            let sample = Sample { x, size };
            let training = Training { tolerance: 1e-9, ..Training::new(&family, &sample, &monitor) };
            let (units, span) = (Units::select(ConjugateForm::Normal, &sample, None).0, 40.0 * scale);
            let rows = RowKernels::new(units, Interval::new(-span, span), false, &training);
            let measure = Measure { atoms: spaced(-span, span, 12), weights: vec![1.0 / 12.0; 12] };
            let offsets = rows.offsets(&measure).unwrap();
            let lattice = Lattice::of(&rows, &offsets, &spaced(-span, span, 11), share, &monitor).unwrap().unwrap();
            let thetas = spaced(-span, span, 1001);
            let plain = rows.gradients(&offsets, &thetas).unwrap();
            let worst = largest(thetas.iter().zip(&plain).map(|(theta, plain)| (lattice.at(*theta) - plain).abs()));
            assert!(worst <= share * largest(plain), "at a scale of {scale}: {worst}");
        }
    }
}
