//! A distribution known only by its log-density.

use super::Tails;
use crate::numeric::chart::{Chart, Points};
use crate::numeric::chebyshev::Panel;
use crate::numeric::interval::Interval;
use crate::numeric::modes::modes;
use crate::numeric::quadrature::{Failure, Integral, Integrand, integrate};
use crate::numeric::reweigh::Nodes;
use crate::numeric::search::{halley, root_between};
use std::sync::{Arc, OnceLock};

/// A curve is right to 1e-13 of the whole, so a tail below this is integrated by itself to keep ten digits.
pub(super) const SMALL_TAIL: f64 = 1e-3;
/// A bump narrower than this share of its place keeps its digits only when it is measured from its mode.
pub(super) const NARROW: f64 = 1e-2;
/// Newton's error is the square of its step, so one of this share of a panel is the last.
const LAST_STEP: f64 = 1e-9;
/// A smaller variance may have lost terms to underflow.
const LEAST_VARIANCE: f64 = 1e-250;

/// Adds a log-density, up to a constant, at each point.
pub type Kernel = Arc<dyn Fn(&Points, &mut [f64]) + Send + Sync>;

/// A kernel integrated over a range, and kept as a Chebyshev curve.
pub struct Density {
    kernel: Kernel,
    pub chart: Chart,
    pub range: Interval,
    integral: Integral,
    area: f64,
    nodes: OnceLock<Nodes>,
    /// The log of the kernel's integral.
    pub log_mass: f64,
    /// The places of the modes, highest first, each with its width in θ.
    pub modes: Vec<(f64, f64)>,
    /// Where the kernel may have a corner or a jump.
    kinks: Vec<f64>,
}

impl Density {
    /// `bumps` are places where mass may be, each with its width, or 0 for a kink or a peak of unknown width.
    /// The first sets the scale.
    pub fn new(kernel: Kernel, space: Interval, range: Interval, bumps: &[(f64, f64)]) -> Result<Self, Failure> {
        let f: Integrand = &|points, weight| {
            kernel(points, weight);
            Vec::new()
        };
        let (centre, spread) =
            bumps.iter().copied().find(|(at, width)| (at + width).is_finite() && *width > 0.0).unwrap_or((0.0, 1.0));
        let mut chart = Chart { space, centre: range.clip(centre), scale: 8.0 * spread };
        let mut found: Vec<(f64, f64)> = Vec::new();
        for attempt in 0.. {
            let hints = hints(&chart, bumps.iter().chain(&found));
            let peaks = modes(f, &chart, chart.domain(range), &hints);
            let relevant = peaks.iter().filter(|peak| peak.2 > peaks[0].2 - 800.0).take(32);
            found = relevant.map(|&(u, width, _)| (chart.value(u), width * chart.slope(u))).collect();
            // On the line, a peak that is narrow and far from the chart's centre needs a chart of its own.
            match (peaks.first(), found.first()) {
                (Some(peak), Some(&(at, width))) if space == Interval::LINE && attempt < 4 && peak.1 < 1e-3 => {
                    chart = Chart { space, centre: at, scale: 8.0 * width };
                }
                _ => break,
            }
        }
        let kinks = bumps.iter().filter(|bump| bump.1 == 0.0 || found.is_empty());
        // A bump that is about as wide as a mode beside it hides nothing from that mode's panels.
        let covered = |&(at, width): &(f64, f64)| {
            found.iter().any(|mode| width > 0.5 * mode.1 && (at - mode.0).abs() < 3.0 * mode.1)
        };
        let centres = bumps.iter().filter(|bump| !covered(bump)).map(|bump| chart.coordinate(bump.0));
        let hints: Vec<f64> = hints(&chart, kinks.chain(&found)).into_iter().chain(centres).collect();
        let integral = integrate(f, &chart, chart.domain(range), &hints)?;
        let (area, log_mass) = (integral.curve.integral(), integral.log());
        let kinks = bumps.iter().filter(|bump| bump.1 == 0.0).map(|bump| bump.0).collect();
        Ok(Self { kernel, chart, range, integral, area, nodes: OnceLock::new(), log_mass, modes: found, kinks })
    }

    /// The ends of the range, and the kinks at which the density jumps.
    pub fn jumps(&self) -> Vec<f64> {
        /// The step to each side of a kink, against its size, and the change in the log that makes it a jump.
        const STEP: f64 = 1e-13;
        const LEAST_JUMP: f64 = 1e-3;
        let [before, after] = [-STEP, STEP].map(|step| {
            let mut logs = vec![0.0; self.kinks.len()];
            (self.kernel)(
                &Points::new(self.kinks.iter().map(|at| at + step * at.abs().max(1e-200)).collect()),
                &mut logs,
            );
            logs
        });
        let jumps = (0..self.kinks.len()).filter(|&i| (before[i] - after[i]).abs() > LEAST_JUMP);
        jumps.map(|i| self.kinks[i]).chain([self.range.low, self.range.high]).collect()
    }

    /// The mean of a function without narrow features, if the density's own nodes serve for it.
    pub fn quick_mean(&self, f: Integrand) -> Option<f64> {
        self.nodes.get_or_init(|| Nodes::new(&self.integral, &self.chart)).mean(f)
    }

    /// The mean and the sd, if the density's own nodes serve for them.
    pub fn quick_moments(&self) -> Option<(f64, f64)> {
        let centre = self.modes.first()?.0;
        let centre = if self.modes[0].1 < NARROW * centre.abs() && self.modes.len() == 1 { centre } else { 0.0 };
        let mean = centre + self.quick_mean(&|points, _| each!(&points.value, |theta| theta - centre))?;
        let variance = self.quick_mean(&|points, _| each!(&points.value, |theta| (theta - mean) * (theta - mean)))?;
        (variance > LEAST_VARIANCE).then(|| (mean, variance.sqrt()))
    }

    pub fn add_log_density(&self, points: &Points, out: &mut [f64]) {
        (self.kernel)(points, out);
        out.iter_mut().for_each(|log| *log -= self.log_mass);
    }

    /// The relative rounding error of the density's values.
    pub fn noise(&self) -> f64 {
        self.integral.noise
    }

    pub fn breaks(&self) -> Vec<f64> {
        self.integral.curve.breaks()
    }

    pub fn density(&self, value: f64) -> f64 {
        let mut log = [0.0];
        self.add_log_density(&Points::new(vec![value]), &mut log);
        if self.range.contains(value) && !log[0].is_nan() { log[0].exp() } else { 0.0 }
    }

    pub fn tails(&self, value: f64) -> Tails {
        let u = self.chart.coordinate(self.range.clip(value));
        let (below, above) = self.integral.curve.split_integral(u);
        let (below, above) = (below / self.area, above / self.area);
        let tail = |domain: Interval| {
            let f: Integrand = &|points, weight| {
                self.add_log_density(points, weight);
                Vec::new()
            };
            let hints = [self.breaks(), vec![u]].concat();
            integrate(f, &self.chart, domain.intersect(self.chart.domain(self.range)), &hints)
                .map_or(0.0, |i| i.value())
        };
        match (below < SMALL_TAIL, above < SMALL_TAIL) {
            (true, _) => Tails::below(tail(Interval::new(f64::NEG_INFINITY, u))),
            (_, true) => Tails::below(tail(Interval::new(u, f64::INFINITY))).flipped(),
            _ => Tails { below, above },
        }
    }

    /// The quantile read from the curve, which is right where neither tail is small.
    pub fn central_quantile(&self, at: Tails) -> f64 {
        let mut left = at.below * self.area;
        for panel in &self.integral.curve.panels {
            let area = panel.integral();
            if area >= left {
                let u = place_of_area(panel, left, 1e-15 * self.area);
                return self.range.clip(self.chart.value(u));
            }
            left -= area;
        }
        self.range.high
    }
}

/// Where the integral from a panel's start reaches `area`, to within `rounding`.
fn place_of_area(panel: &Panel, area: f64, rounding: f64) -> f64 {
    let primitive = panel.primitive();
    let excess = |u: f64| Some(primitive(u) - area).filter(|excess| excess.abs() > rounding).unwrap_or(0.0);
    // The trapezoid rule on the nodes comes near enough for Newton's steps.
    let (nodes, mut left) = (Panel::nodes(panel.low, panel.high), area);
    let start = nodes.array_windows().zip(panel.values.array_windows()).find_map(|([low, high], [a, b])| {
        let piece = 0.5 * (a + b) * (high - low);
        left -= piece;
        (left <= 0.0).then(|| high + left / piece * (high - low))
    });
    let newton = |u: f64| match (panel.low..=panel.high).contains(&u) {
        true => [excess(u), panel.at(u), 0.0],
        false => [f64::NAN; 3],
    };
    let is_fine = |(_, step): (f64, f64), _| step.abs() < LAST_STEP * panel.width();
    let ends = || ((panel.low, -area), (panel.high, panel.integral() - area));
    halley(newton, start.unwrap_or(panel.high), panel.width(), is_fine)
        .unwrap_or_else(|| root_between(excess, ends().0, ends().1, 1e-14 * panel.width()))
}

fn hints<'a>(chart: &Chart, bumps: impl Iterator<Item = &'a (f64, f64)>) -> Vec<f64> {
    bumps
        .flat_map(|&(at, width)| if width > 0.0 { chart.around(at, width) } else { vec![chart.coordinate(at)] })
        .collect()
}
