//! The funnel plot: raw values against their precision, with the outliers named.

use super::noise::{Nodes, Noise, has_errors};
use super::{Estimates, Unit};
use crate::Chart;
use crate::chart::distribution::{extent, widened};
use crate::chart::{BREAK, Ink, Mark, spaced};
use crate::grid::clipped;
use std::sync::Arc;
use wald::{Fit, Interval, Observed};

/// The chance of a raw value beyond each of the inner and the outer limits: the 95% and 99.8% that are usual.
const INNER: f64 = 0.025;
const OUTER: f64 = 0.001;
const MOST_NAMED: usize = 8;
/// Points along a limit.
const STEPS: usize = 24;
/// Sizes that differ by more than this ratio get a logarithmic axis.
const WIDE: f64 = 30.0;

/// What a raw value is measured against.
#[derive(Clone)]
pub(super) struct Yardstick {
    pub noise: Arc<Noise>,
    centre: f64,
    /// The prior, if all units share one, and half the width of its central 68%.
    pub population: Option<(Arc<Nodes>, f64)>,
}

impl Yardstick {
    pub fn of(fit: &Fit, observed: &Observed) -> Option<Self> {
        let noise = Arc::new(Noise::under(fit)?);
        let units = observed.raw.iter().zip(&observed.size).filter(|(raw, size)| raw.is_finite() && size.is_finite());
        // The pooled estimate is a mean of the raw values, and a harmonic one where θ is a rate of waiting.
        let power = if has_errors(&noise.family) || noise.rises() { 1 } else { -1 };
        let add =
            |(total, weight): (f64, f64), (raw, size): (&f64, &f64)| (total + raw.powi(power) * size, weight + size);
        let (total, weight) = units.fold((0.0, 0.0), add);
        let pooled = (total / weight).powi(power);
        let population = super::prior(fit).filter(|_| super::shares_prior(fit)).map(|prior| {
            let nodes = Nodes::of(&prior);
            let spread = 0.5 * (nodes.quantile(0.84) - nodes.quantile(0.16));
            (Arc::new(nodes), spread)
        });
        // The values that are in view are not typical if others are hidden or were never listed.
        let options = fit.plan().options();
        let hidden = observed.raw.iter().zip(&observed.size).any(|(raw, &size)| raw.is_nan() && size > 0.0);
        let prior = (hidden || options.truncated.is_some()).then(|| super::prior(fit)).flatten();
        let centre = prior.map(|prior| prior.moments().0).filter(|mean| mean.is_finite()).unwrap_or(pooled);
        (weight > 0.0).then_some(Self { noise, centre, population })
    }

    /// Roughly how many standard deviations out a raw value is. The noise is taken halfway, which allows for skew.
    pub fn distance(&self, raw: f64, size: f64) -> f64 {
        let noise = self.noise.standard_error(0.5 * (raw + self.centre), size);
        (raw - self.centre).abs() / noise.hypot(self.population.as_ref().map_or(0.0, |population| population.1))
    }
}

impl Estimates {
    /// It needs a known law for the raw values, and raw values and sizes that differ.
    pub(super) fn funnel(&self) -> Option<Chart> {
        let (excerpt, yardstick) = (&self.excerpt, self.excerpt.yardstick.as_ref()?);
        let (noise, alike) = (&*yardstick.noise, Nodes::point(yardstick.centre));
        let mut units = self.scattered();
        units.retain(|unit| unit.raw.is_finite() && unit.size.is_normal());
        let sizes = Some(extent(units.iter().map(|unit| unit.size))).filter(|sizes| sizes.high > 1.05 * sizes.low)?;
        let raws = Some(extent(units.iter().map(|unit| unit.raw))).filter(|raws| raws.width() > 0.0)?;
        let by_error = has_errors(&noise.family);
        let across = |size: f64| if by_error { size.sqrt().recip() } else { size };
        let axis = self.size_name().unwrap_or_else(|| if by_error { "standard error" } else { "observations" }.into());
        let moderated = !self.fit.head(&excerpt.tally)["variances"].is_null();
        let axis = if moderated { format!("moderated {axis}") } else { axis };
        let mut chart = Chart::new("Raw values, and where chance would put them", axis, self.scale());
        let ends = extent([sizes.low, sizes.high].map(across).into_iter());
        chart.x.logarithmic = ends.high > WIDE * ends.low;

        let logs = spaced(widened(Interval::new(sizes.low.ln(), sizes.high.ln()), 0.02), STEPS);
        let limits = |population: &Nodes, tail: f64| {
            let side =
                |share: f64| logs.iter().map(move |log| [across(log.exp()), noise.limit(population, share, log.exp())]);
            side(tail).chain([BREAK]).chain(side(1.0 - tail)).collect::<Vec<_>>()
        };
        chart.add("95% if all were alike", Mark::Guide, Ink::Grey, limits(&alike, INNER));
        chart.add("99.8%", Mark::Guide, Ink::Series(1), limits(&alike, OUTER));
        let spread =
            yardstick.population.as_ref().filter(|population| population.1 > 0.0).map(|population| &*population.0);
        if let Some(population) = spread {
            chart.add("95% with the prior's spread", Mark::Guide, Ink::Series(2), limits(population, INNER));
        }
        chart.level("overall", Ink::Black, yardstick.centre);

        let is_beyond = |unit: &Unit, population: &Nodes, tail: f64| {
            !(tail..=1.0 - tail).contains(&noise.marginal(population, unit.raw, unit.size))
        };
        let is_outlier = |unit: &&Unit| {
            unit.size.is_normal()
                && is_beyond(unit, &alike, OUTER)
                && spread.is_none_or(|prior| is_beyond(unit, prior, INNER))
        };
        let outliers: Vec<&Unit> = excerpt.suspects.units().into_iter().filter(is_outlier).take(MOST_NAMED).collect();
        let point = |unit: &&Unit| [across(unit.size), unit.raw];
        chart.add(&self.crowd_name(units.len()), Mark::Dots, Ink::Series(0), units.iter().map(point));
        if !outliers.is_empty() {
            let names = self.labels(&outliers).iter().map(|label| clipped(label, 28)).collect();
            chart.add_named("furthest out", Ink::Series(1), outliers.iter().map(point), names);
        }
        // The limits for the smallest units may soar, so the raw values set the scale.
        let typical = (sizes.low * sizes.high).sqrt();
        let shown =
            raws.hull(extent([OUTER, 1.0 - OUTER].map(|share| noise.limit(&alike, share, typical)).into_iter()));
        chart.y.span = (shown.width() > 0.0).then(|| widened(shown, 0.06));
        Some(chart)
    }
}
