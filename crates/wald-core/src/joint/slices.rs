//! One marginal of a density in two dimensions: the integral across each slice, tabulated as a curve of its log.

use super::LogDensity;
use crate::distribution::{Density, Distribution, Kernel, Part};
use crate::numeric::chart::{Chart, Points};
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::modes::modes;
use crate::numeric::quadrature::{Failure, integrate_to, probes};
use crate::numeric::special::LN_ROOT_TWO_PI;
use crate::numeric::{MAGNITUDES, largest, sorted};
use crate::{Interval, Result};
use std::cell::Cell;
use std::sync::Arc;

/// How far below its peak a marginal's log-density is tabulated. Beyond that it goes on in a straight line, which is
/// exact for a tail that falls as a power.
const DEPTH: f64 = 45.0;
/// The errors that a slice's integral and the table of their logs aim for. A density with more noise than the first
/// pair allows gets the second.
const ACCURACIES: [(f64, f64); 2] = [(1e-11, 1e-9), (1e-8, 3e-7)];
/// The most values of the density that one table may take.
const MOST_VALUES: usize = 3_000_000;

pub(super) const UNRESOLVED: &str = "the density cannot be integrated to six digits: it is improper, or too narrow for its \
    distance from 0; give a stronger prior, or centre and rescale the data";

pub(super) struct Slices<'a> {
    log_density: &'a LogDensity,
    /// The parameter that is held in a slice, its chart, and the other one's.
    axis: usize,
    along: Chart,
    across: Chart,
    values_used: Cell<usize>,
}

/// Where a marginal's mass lies.
pub(super) struct Extent {
    /// Coordinates around the modes, out to where the density is negligible.
    breaks: Vec<f64>,
    /// Each mode and its width.
    bumps: Vec<(f64, f64)>,
    top: f64,
}

/// Coordinates at and around some modes.
fn around(peaks: &[(f64, f64, f64)]) -> Vec<f64> {
    let relevant = peaks.iter().filter(|peak| peak.2 > peaks[0].2 - DEPTH);
    relevant.flat_map(|(u, width, _)| [-10.0, -3.0, 3.0, 10.0].map(|step| u + step * width)).collect()
}

impl<'a> Slices<'a> {
    pub fn new(log_density: &'a LogDensity, axis: usize, ranges: [Interval; 2]) -> Self {
        let [along, across] = [axis, 1 - axis].map(|k| Chart::new(ranges[k]));
        Self { log_density, axis, along, across, values_used: Cell::new(0) }
    }

    /// The log of the integral across the slice at a value: to this accuracy, or else roughly, from its highest mode.
    fn log_integral(&self, value: f64, accuracy: Option<f64>) -> f64 {
        let slice = |points: &Points, out: &mut [f64]| {
            let (held, free) = (&vec![value; points.len()], &points.value);
            self.values_used.set(self.values_used.get() + points.len());
            let logs = if self.axis == 0 { (self.log_density)(held, free) } else { (self.log_density)(free, held) };
            out.iter_mut().zip(logs).for_each(|(out, log)| *out += log);
            Vec::new()
        };
        let peaks = modes(&slice, &self.across, Interval::LINE, &[-1.0, 1.0]);
        let Some(&(_, width, height)) = peaks.first() else { return f64::NEG_INFINITY };
        match accuracy.map(|accuracy| integrate_to(accuracy, &slice, &self.across, Interval::LINE, &around(&peaks))) {
            None => height + width.ln() + LN_ROOT_TWO_PI,
            Some(Ok(integral)) => integral.log(),
            Some(Err(Failure::Diverges(_))) => f64::INFINITY,
            Some(Err(_)) => f64::NAN,
        }
    }

    /// Where the mass lies, by rough integrals. It refuses mass that runs out to sizes that no parameter has.
    pub fn extent(&self) -> Result<Extent> {
        let rough = |points: &Points, out: &mut [f64]| {
            out.iter_mut().zip(&points.value).for_each(|(out, &value)| *out += self.log_integral(value, None));
            Vec::new()
        };
        let height = |u: f64| crate::numeric::quadrature::sample(&rough, &self.along, &[u]).0[0];
        let horizon = Interval::new(MAGNITUDES.start().ln(), MAGNITUDES.end().ln());
        let peaks = modes(&rough, &self.along, horizon, &[-1.0, 1.0]);
        require!(
            !peaks.is_empty(),
            "the density has no peak, so it is improper or nowhere defined; check it, or give a stronger prior"
        );
        let (places, top) = (probes(horizon, &around(&peaks)), peaks[0].2);
        let heights: Vec<f64> = places.iter().map(|&u| height(u)).collect();
        // A tail that falls as slowly as this is still followed, in its straight line.
        require!(
            heights[0].max(heights[heights.len() - 1]) < top - 0.1 * DEPTH,
            "the distribution is improper, since its density has no finite integral; give a stronger prior, or more data"
        );
        let inside: Vec<usize> = (0..places.len()).filter(|&i| heights[i] >= top - DEPTH).collect();
        let (Some(&first), Some(&last)) = (inside.first(), inside.last()) else { refuse!(Limit: "{UNRESOLVED}") };
        let edge = |mut inner: f64, mut outer: f64| {
            for _ in 0..12 {
                let middle = 0.5 * (inner + outer);
                *(if height(middle) >= top - DEPTH { &mut inner } else { &mut outer }) = middle;
            }
            inner
        };
        let low = edge(places[first], places[first.saturating_sub(1)]);
        let high = edge(places[last], places[(last + 1).min(places.len() - 1)]);
        let resolved = |u: f64| self.resolved(u, peaks[0].0);
        let breaks = sorted(
            [low, high].into_iter().chain(peaks.iter().map(|peak| peak.0.clamp(low, high))).map(resolved).collect(),
        );
        let bumps = peaks.iter().map(|&(u, width, _)| (self.along.value(u), width * self.along.slope(u)));
        Ok(Extent { breaks, bumps: bumps.take(8).collect(), top })
    }

    /// A coordinate, moved towards a mode until the value there keeps eight digits of its distance from a finite end.
    fn resolved(&self, mut u: f64, mode: f64) -> f64 {
        while (u - mode).abs() > 1.0 && self.along.slope(u) < 1e-8 * self.along.value(u).abs() {
            u += (mode - u).signum();
        }
        u
    }

    /// The log of the marginal density against the coordinate, less the extent's top.
    fn table(&self, extent: &Extent, (of_slices, of_table): (f64, f64)) -> Option<Curve> {
        self.values_used.set(0);
        let log = |&u: &f64| {
            let log = self.log_integral(self.along.value(u), Some(of_slices)) - extent.top;
            (log.is_finite() && self.values_used.get() < MOST_VALUES).then_some(log).ok_or(())
        };
        let curve =
            Curve::fit(|places| places.iter().map(log).collect(), &extent.breaks, Goal::Values(of_table), 0.0).ok()?;
        (largest(curve.panels.iter().map(|panel| panel.error)) <= of_table && extent.breaks.len() > 1).then_some(curve)
    }

    /// The marginal distribution, and the log of the density's whole integral.
    pub fn marginal(&self, extent: &Extent) -> Result<(Distribution, f64)> {
        let Some(curve) = ACCURACIES.into_iter().find_map(|accuracy| self.table(extent, accuracy)) else {
            refuse!(Limit: "{UNRESOLVED}")
        };
        let (chart, known) = (self.along, Interval::new(extent.breaks[0], extent.breaks[extent.breaks.len() - 1]));
        let step = 0.01 * known.width();
        let slopes = [known.low, known.high - step].map(|from| (curve.at(from + step) - curve.at(from)) / step);
        let kernel: Kernel = Arc::new(move |points: &Points, out: &mut [f64]| {
            for (out, &value) in out.iter_mut().zip(&points.value) {
                // A value that rounds to a finite end stays just inside it. One that overflows has no number.
                let (u, space) = (chart.coordinate(value), chart.space);
                let inside = || chart.coordinate(value.clamp(space.low.next_up(), space.high.next_down()));
                let u = if u.is_finite() {
                    u
                } else if value.is_normal() {
                    inside()
                } else {
                    f64::NAN
                };
                let near = known.clip(u);
                *out += if u.is_nan() { u } else { curve.at(near) + (u - near) * slopes[usize::from(u > near)] };
            }
        });
        let range = chart.space;
        let Ok(density) = Density::new(kernel, range, range, &extent.bumps) else { refuse!(Limit: "{UNRESOLVED}") };
        let parts = smallvec::smallvec![(density.log_mass + extent.top, Part::Density(Arc::new(density)))];
        Ok(Distribution::mixture(parts, range, range))
    }
}
