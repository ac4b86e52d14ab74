//! The pictures of an estimate.

use super::{Estimates, Unit};
use crate::Chart;
use crate::chart::distribution::{bulk, density, draw, hull, widened};
use crate::chart::{Ink, Mark, spaced};
use crate::grid::{clipped, count};
use wald::words::percent;
use wald::{Distribution, Interval, Posterior};

const BREAK: [f64; 2] = [f64::NAN; 2];
const MOST_PANELS: usize = 6;

/// The stretch that holds the finite values.
fn extent(values: impl Iterator<Item = f64>) -> Interval {
    let none = Interval::new(f64::INFINITY, f64::NEG_INFINITY);
    values.filter(|value| value.is_finite()).fold(none, |span, value| hull(span, Interval::new(value, value)))
}

impl Estimates {
    pub(super) fn target(&self) -> String {
        self.fit.cost().target().to_string()
    }

    fn prior(&self) -> Option<Distribution> {
        self.fit.belief().filter(|belief| belief.is_proper())?.distribution().ok()
    }

    pub(super) fn panels(&self) -> Vec<Chart> {
        let excerpt = &self.excerpt;
        match &excerpt.posterior {
            Some(posterior) => vec![self.update(posterior)],
            None if !excerpt.components.is_empty() => {
                let panel = |name: &String| self.first_units(name, "probability", &format!("_{name}"));
                excerpt.components.iter().take(MOST_PANELS).map(panel).collect()
            }
            None if excerpt.sample.iter().all(|drawn| drawn.1.raw.is_nan()) => {
                vec![self.first_units("Estimates", &self.target(), "")]
            }
            None => [self.shrinkage()].into_iter().chain(self.population()).collect(),
        }
    }

    /// From the prior to the posterior.
    fn update(&self, posterior: &Posterior) -> Chart {
        let (prior, own) = (self.prior(), bulk(posterior, 2e-3));
        let title = if prior.is_some() { "Prior and posterior" } else { "The posterior, from an improper prior" };
        let mut chart = Chart::new(title, "theta", "density");
        let near = if own.width() > 0.0 { widened(own, 1.5) } else { Interval::LINE };
        let span = prior.as_ref().map_or(own, |prior| hull(own, bulk(prior, 5e-3).intersect(near)));
        let span = widened(span, 0.04).intersect(widened_range(posterior));
        if let Some((shaded, _)) = density(posterior, posterior.interval(self.fit.level())) {
            chart.add(&format!("{} interval", percent(self.fit.level())), Mark::Area, Ink::Series(0), shaded);
        }
        let mut drawn: Vec<_> = prior.iter().map(|prior| ("prior", Ink::Series(1), prior)).collect();
        drawn.push(("posterior", Ink::Series(0), posterior));
        draw(&mut chart, &drawn, span, 0.0);
        if let (Some(unit), "theta") = (self.excerpt.first.first(), &*self.target()) {
            for (label, ink, theta) in [("estimate", Ink::Black, unit.values[0]), ("raw", Ink::Grey, unit.raw)] {
                if span.contains(theta) {
                    chart.add(label, Mark::Guide, ink, [[theta, f64::NEG_INFINITY], [theta, f64::INFINITY]]);
                }
            }
        }
        chart
    }

    /// The units that stand for the table: a fair sample, and the extremes.
    fn scattered(&self) -> Vec<&Unit> {
        let excerpt = &self.excerpt;
        let mut units: Vec<&Unit> =
            excerpt.sample.iter().map(|drawn| &drawn.1).chain(excerpt.extremes.iter().flatten()).collect();
        units.sort_by_key(|unit| unit.place);
        units.dedup_by_key(|unit| unit.place);
        units
    }

    /// Raw against shrunk values.
    fn shrinkage(&self) -> Chart {
        let (units, target) = (self.scattered(), self.target());
        let mut chart = Chart::new("Raw values and estimates", format!("raw value of {target}"), "estimate");
        let (raws, estimates) =
            (extent(units.iter().map(|unit| unit.raw)), extent(units.iter().map(|unit| unit.values[0])));
        chart.add("estimate = raw value", Mark::Guide, Ink::Grey, [[raws.low; 2], [raws.high; 2]]);
        // Where the raw values are mostly noise, their scale would flatten the estimates.
        let near = widened(estimates, 0.75).intersect(widened(hull(raws, estimates), 0.04));
        chart.y.span = (estimates.width() > 1e-3 * raws.width()).then_some(near);
        let present =
            self.excerpt.units.saturating_sub(if self.fit.plan().pools() { 0 } else { self.excerpt.tally.missing });
        let label = match units.len() < present {
            true => format!("{} of {} units", count(units.len()), count(present)),
            false => "a unit".into(),
        };
        chart.add(&label, Mark::Dots, Ink::Series(0), units.iter().map(|unit| [unit.raw, unit.values[0]]));
        chart
    }

    /// The prior, over a histogram of the raw values where those are on its scale.
    fn population(&self) -> Option<Chart> {
        let prior = self.prior()?;
        let title = if self.fit.plan().learns() { "The learnt prior" } else { "The prior" };
        let moves = self.fit.head(&self.excerpt.tally)["prior"].get("covariates").is_some();
        let mut chart =
            Chart::new(format!("{title}{}", if moves { ", at the covariates' means" } else { "" }), "theta", "density");
        let comparable = self.target() == "theta" && !self.fit.plan().has_frequencies();
        let mut raws: Vec<f64> =
            self.excerpt.sample.iter().map(|drawn| drawn.1.raw).filter(|raw| comparable && raw.is_finite()).collect();
        raws.sort_by(f64::total_cmp);
        let (mut span, mut height) = (bulk(&prior, 0.01), 0.0);
        let trimmed = raws.len() / 100;
        if let Some(seen) = raws.get(trimmed).map(|&low| Interval::new(low, raws[raws.len() - 1 - trimmed])) {
            span = hull(seen, if seen.width() > 0.0 { span.intersect(widened(seen, 1.0)) } else { span });
            if seen.width() > 0.0 {
                let edges = spaced(seen, ((raws.len() as f64).sqrt().ceil() as usize).clamp(3, 40));
                let below = |edge: f64| raws.partition_point(|&raw| raw < edge || raw == edge && edge >= seen.high);
                let mut steps = Vec::new();
                for bin in edges.windows(2) {
                    let level = (below(bin[1]) - below(bin[0])) as f64 / raws.len() as f64 / (bin[1] - bin[0]);
                    steps.extend([[bin[0], level], [bin[1], level]]);
                    height = level.max(height);
                }
                chart.add("raw values", Mark::Area, Ink::Grey, steps);
            }
        }
        draw(&mut chart, &[("prior", Ink::Series(1), &prior)], widened(span, 0.04), height);
        Some(chart)
    }

    /// Units down the page, each with its interval and its raw value.
    pub(super) fn forest(&self, title: &str, units: &[&Unit]) -> Chart {
        let mut chart = self.intervals(title, &self.target(), units, "");
        chart.add("raw value", Mark::Rings, Ink::Grey, units.iter().zip(0..).map(|(unit, i)| [unit.raw, f64::from(i)]));
        chart
    }

    /// The same without raw values, for the columns whose names end in `suffix`.
    fn intervals(&self, title: &str, axis: &str, units: &[&Unit], suffix: &str) -> Chart {
        let mut chart = Chart::new(title, axis, "");
        chart.y.names = self.labels(units).iter().map(|label| clipped(label, 24)).collect();
        let column = |name: &str| self.excerpt.column(&format!("{name}{suffix}"));
        let rows = || units.iter().zip(0..).map(|(unit, i)| (&unit.values, f64::from(i)));
        if let (Some(lower), Some(upper)) = (column("lower"), column("upper")) {
            let bars = rows().flat_map(|(values, i)| [[values[lower], i], [values[upper], i], BREAK]);
            chart.add(&format!("{} interval", percent(self.fit.level())), Mark::Line, Ink::Series(0), bars);
        }
        let estimate = column("estimate").unwrap_or(0);
        chart.add("estimate", Mark::Dots, Ink::Series(0), rows().map(|(values, i)| [values[estimate], i]));
        chart
    }

    /// The same for the units at the top of the table.
    fn first_units(&self, title: &str, axis: &str, suffix: &str) -> Chart {
        let units: Vec<&Unit> = self.excerpt.first.iter().collect();
        match units.len() < self.excerpt.units {
            true => self.intervals(&format!("{title}, in the first {} units", units.len()), axis, &units, suffix),
            false => self.intervals(title, axis, &units, suffix),
        }
    }
}

/// Where a posterior may be drawn: its range, with room for a point mass at an end.
fn widened_range(posterior: &Posterior) -> Interval {
    if posterior.atoms().next().is_some() { Interval::LINE } else { posterior.belief().range() }
}
