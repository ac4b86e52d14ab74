//! A function as piecewise Chebyshev series with a checked error. Integrals, suprema and tabulated rules all use it.

use super::chebyshev::{ORDER, Panel};
use super::vector::LANES;
use super::{largest, sorted};
use crate::numeric::order::SortOn;

/// Only an error under this share of the height can be rounding.
const MOST_ROUNDING: f64 = 1e-6;

/// What a fit must get right.
#[derive(Debug, Clone, Copy)]
pub enum Goal {
    /// Each value, to this absolute error.
    Values(f64),
    /// Each value that could be the largest, to this share of the largest.
    Maximum(f64),
    /// The integral, to this share of ∫ |f|.
    Area(f64),
}

#[derive(Debug, Clone, Default)]
pub struct Curve {
    pub panels: Vec<Panel>,
}

/// Halvings of one panel, enough to close in on a jump or an integrable pole.
const MOST_ROUNDS: usize = 110;
/// Panels added by halving. Past this the error stays, and is reported.
const MOST_SPLITS: usize = 3000;

/// After this many, an integral's panel whose error looks like rounding is left as it is.
const PATIENT_SPLITS: usize = 32;

impl Curve {
    /// Halves panels between the sorted `breaks` until each meets the goal, or its error is within `noise` times its
    /// height. `f` gets all of a round's nodes at once.
    pub fn fit<E>(
        mut f: impl FnMut(&[f64]) -> Result<Vec<f64>, E>,
        breaks: &[f64],
        goal: Goal,
        noise: f64,
    ) -> Result<Self, E> {
        let mut panels: Vec<Panel> = Vec::new();
        let mut pending: Vec<(f64, f64)> = breaks.windows(2).map(|ends| (ends[0], ends[1])).collect();
        // The errors of the panels that were last halved, and the lower ends of those whose error is only noise.
        let (mut parents, mut noisy): (Vec<f64>, Vec<f64>) = Default::default();
        for round in 0.. {
            let nodes: Vec<f64> = pending.iter().flat_map(|&(low, high)| Panel::nodes(low, high)).collect();
            let values = f(&nodes)?;
            let fresh = pending.drain(..).zip(values.as_chunks::<ORDER>().0);
            panels.extend(fresh.map(|((low, high), values)| Panel::new(low, high, *values)));
            if round == MOST_ROUNDS || panels.len() > 2 * breaks.len() + MOST_SPLITS {
                break;
            }
            if matches!(goal, Goal::Area(_)) && panels.len() > breaks.len() + PATIENT_SPLITS {
                // Halving cleans at least one side of a kink, and neither side of rounding errors.
                let halves = panels[panels.len() - 2 * parents.len()..].chunks(2).zip(&parents);
                let stuck =
                    |half: &Panel, parent: f64| 0.25 * parent < half.error && half.error < MOST_ROUNDING * half.height;
                let both = halves.filter(|(halves, parent)| halves.iter().all(|half| stuck(half, **parent)));
                noisy = sorted(both.flat_map(|(halves, _)| halves.iter().map(|half| half.low)).chain(noisy).collect());
            }
            parents.clear();
            let scale = match goal {
                Goal::Values(_) => 1.0,
                Goal::Maximum(_) => largest(panels.iter().flat_map(|panel| panel.values)),
                Goal::Area(_) => panels.iter().map(absolute_area).sum(),
            };
            panels.retain(|panel| {
                let rough = match goal {
                    Goal::Values(most) => panel.error > most,
                    Goal::Maximum(share) => {
                        let spread = panel.height - super::smallest(panel.values);
                        panel.error > share * scale.abs() && panel.height + 0.2 * spread + 30.0 * panel.error >= scale
                    }
                    Goal::Area(share) => panel.error * panel.width() > share * scale,
                };
                let middle = 0.5 * panel.low + 0.5 * panel.high;
                let split = rough
                    && panel.is_divisible()
                    && panel.error > noise * panel.height
                    && noisy.binary_search_by(|low| low.total_cmp(&panel.low)).is_err();
                if split {
                    parents.push(panel.error);
                    pending.extend([(panel.low, middle), (middle, panel.high)]);
                }
                !split
            });
            if pending.is_empty() {
                break;
            }
        }
        panels.sort_on(|item| item.low);
        Ok(Self { panels })
    }

    /// The sum of some curves, fitted as any other function is.
    pub fn sum<'a>(terms: impl Iterator<Item = &'a Self> + Clone, breaks: &[f64], goal: Goal, noise: f64) -> Self {
        let total = |x: &[f64]| {
            let (mut total, mut values) = (vec![0.0; x.len()], Vec::with_capacity(x.len()));
            for term in terms.clone() {
                values.clear();
                term.extend_at(x, &mut values);
                vectorised!(super::vector::add_scaled(&mut total, 1.0, &values));
            }
            Ok::<_, std::convert::Infallible>(total)
        };
        let Ok(sum) = Self::fit(total, breaks, goal, noise);
        sum
    }

    /// Where a positive function is largest between the breaks, and a bound on it that allows for every error.
    pub fn bound<E>(
        f: impl FnMut(&[f64]) -> Result<Vec<f64>, E>,
        breaks: &[f64],
        accuracy: f64,
        noise: f64,
    ) -> Result<(f64, f64), E> {
        let (place, top) = Self::fit(f, breaks, Goal::Maximum(accuracy), noise)?.supremum();
        Ok((place, top * (1.0 + accuracy + noise)))
    }

    fn index(&self, x: f64) -> usize {
        self.panels.partition_point(|panel| panel.high < x).min(self.panels.len() - 1)
    }

    /// The value at x, or at the nearer end.
    pub fn at(&self, x: f64) -> f64 {
        self.panels[self.index(x)].at(x)
    }

    /// Appends the value at each x. Neighbours that share a panel are evaluated together.
    pub fn extend_at(&self, mut x: &[f64], values: &mut Vec<f64>) {
        while let Some(&first) = x.first() {
            let panel = &self.panels[self.index(first)];
            let shared = x[1..].iter().take(LANES - 1).take_while(|x| panel.low < **x && **x <= panel.high).count();
            let (now, later) = x.split_at(1 + shared);
            values.extend(&panel.at_each(std::array::from_fn(|i| now[i.min(shared)]))[..now.len()]);
            x = later;
        }
    }

    /// The ends of the roughest panel, wherever halving closed in to less than this width. A kink or a jump lies there.
    pub fn kinks(&self, width: f64) -> Vec<f64> {
        let runs = self.panels.split(|panel| panel.width() >= width);
        let roughest =
            runs.filter_map(|run| run.iter().max_by(|a, b| (a.error / a.width()).total_cmp(&(b.error / b.width()))));
        roughest.flat_map(|panel| [panel.low, panel.high]).collect()
    }

    pub fn breaks(&self) -> Vec<f64> {
        self.panels.iter().map(|panel| panel.low).chain(self.panels.last().map(|panel| panel.high)).collect()
    }

    pub fn integral(&self) -> f64 {
        self.panels.iter().map(Panel::integral).sum()
    }

    /// ∫ |f|.
    pub fn absolute_integral(&self) -> f64 {
        self.panels.iter().map(absolute_area).sum()
    }

    /// The integrals below and above x.
    pub fn split_integral(&self, x: f64) -> (f64, f64) {
        let (before, from) = self.panels.split_at(self.index(x));
        let part = from[0].primitive()(x);
        (before.iter().map(Panel::integral).sum::<f64>() + part, from.iter().map(Panel::integral).sum::<f64>() - part)
    }

    /// Every local maximum as (place, value), in order. An end or a break counts if the curve falls away from it.
    pub fn peaks(&self) -> Vec<(f64, f64)> {
        let mut peaks = Vec::new();
        let rises_to_end = |panel: &Panel| panel.values[ORDER - 1] >= panel.values[ORDER - 2];
        for (i, panel) in self.panels.iter().enumerate() {
            let before = i.checked_sub(1).map(|i| &self.panels[i]);
            if panel.values[0] >= panel.values[1] && before.is_none_or(rises_to_end) {
                peaks.push((panel.low, before.map_or(panel.values[0], |b| b.values[ORDER - 1].max(panel.values[0]))));
            }
            peaks.extend(panel.peaks());
        }
        peaks.extend(self.panels.last().filter(|last| rises_to_end(last)).map(|p| (p.high, p.values[ORDER - 1])));
        peaks
    }

    /// The place of the largest value, and a bound on the function that includes the interpolation error.
    pub fn supremum(&self) -> (f64, f64) {
        let mut best = (f64::NAN, f64::NEG_INFINITY);
        for panel in &self.panels {
            if !panel.error.is_finite() {
                return (panel.low, f64::INFINITY);
            }
            let mut nodes = Panel::nodes(panel.low, panel.high);
            (nodes[0], nodes[ORDER - 1]) = (panel.low, panel.high);
            // Where halving has closed in on a jump, the nodes are all the numbers that there are.
            let (peaks, error) = if panel.is_divisible() { (panel.peaks(), panel.error) } else { (Vec::new(), 0.0) };
            for (place, value) in nodes.into_iter().zip(panel.values).chain(peaks) {
                if value + error > best.1 {
                    best = (place, value + error);
                }
            }
        }
        best
    }
}

fn absolute_area(panel: &Panel) -> f64 {
    let (sizes, weights) = (panel.values.map(f64::abs), Panel::weights());
    panel.width() * vectorised!(super::vector::dot(&sizes, weights))
}
