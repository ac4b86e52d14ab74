//! Pictures of units with their intervals: the forest plot and the caterpillar plot.

use super::noise::Noise;
use super::{Estimates, Unit};
use crate::Chart;
use crate::chart::distribution::{bulk, extent, widened};
use crate::chart::{Ink, Mark};
use crate::grid::{Cells, clipped, count};
use wald::Interval;
use wald::numeric::order::SortOn;
use wald::words::percent;

/// The most units that get a line each, with their names.
pub const NAMED: usize = 60;
/// The most intervals across a caterpillar plot.
const LEGS: usize = 200;
/// How far a raw value is drawn above its estimate, in lines.
const APART: f64 = 0.36;
const MOST_PANELS: usize = 6;
const UNKNOWN: Interval = Interval { low: f64::NAN, high: f64::NAN };

/// Ends for bars, each of which lies along a line of the plot.
fn bars(spans: impl Iterator<Item = (Interval, f64)>) -> Vec<[f64; 2]> {
    spans.flat_map(|(span, line)| [[span.low, line], [span.high, line]]).collect()
}

/// `0.27 (0.21 to 0.33)` for each value and its interval, all to the same decimals.
fn in_figures(values: &[(f64, Interval)]) -> Vec<String> {
    let all: Vec<f64> = values.iter().flat_map(|(value, span)| [*value, span.low, span.high]).collect();
    let size = all.iter().map(|value| value.abs()).filter(|size| size.is_finite()).fold(0.0, f64::max);
    let width = values.iter().map(|value| value.1.width()).filter(|width| *width > 0.0).fold(size, f64::min);
    let digits = (size.log10().floor() - width.log10().floor()).clamp(1.0, 10.0) as usize + 2;
    let decimals = (digits as f64 - 1.0 - size.log10().floor()).max(0.0) as usize;
    let shown = match (1e-4..1e9).contains(&size) {
        true => {
            all.iter().map(|value| if value.is_nan() { String::new() } else { format!("{value:.decimals$}") }).collect()
        }
        false => Cells::Numbers(all, digits).shown(),
    };
    let words = |three: &[String]| match three {
        [value, low, high] if !low.is_empty() => format!("{value} ({low} to {high})").trim().replace('-', "−"),
        _ => three[0].replace('-', "−"),
    };
    shown.chunks(3).map(words).collect()
}

impl Estimates {
    /// A result's interval, from the columns that are named so around `lower` and `upper`.
    fn span(&self, unit: &Unit, before: &str, after: &str) -> Interval {
        let end = |end: &str| self.excerpt.value(unit, &format!("{before}{end}{after}"));
        Interval { low: end("lower"), high: end("upper") }
    }

    fn interval_name(&self) -> String {
        format!("{} interval", percent(self.fit.level()))
    }

    /// A line for each unit, `offset` below its name, with a value and its interval.
    fn lines(
        &self,
        title: &str,
        axis: &str,
        units: &[&Unit],
        what: &str,
        values: &[(f64, Interval)],
        offset: f64,
    ) -> Chart {
        let mut chart = Chart::new(title, axis, "");
        chart.y.names = self.labels(units).iter().map(|label| clipped(label, 24)).collect();
        chart.y.asides = in_figures(values);
        let lines = || values.iter().zip(0..).map(|(value, line)| (value, f64::from(line) + offset));
        if values.iter().any(|value| !value.1.low.is_nan()) {
            chart.add(
                &self.interval_name(),
                Mark::Bars,
                Ink::Series(0),
                bars(lines().map(|(value, line)| (value.1, line))),
            );
        }
        if values.iter().any(|value| !value.0.is_nan()) {
            chart.add(what, Mark::Dots, Ink::Series(0), lines().map(|(value, line)| [value.0, line]));
        }
        chart
    }

    /// Units down the page, each with its raw and its shrunk interval, and then the population.
    pub(super) fn forest(&self, title: &str, units: &[&Unit]) -> Chart {
        let mut values: Vec<_> = units.iter().map(|unit| (unit.estimate, self.span(unit, "", ""))).collect();
        let mut chart = self.lines(title, &self.target_scale(), units, "estimate", &values, APART / 2.0);
        let noise = Noise::under(&self.fit);
        let own = |unit: &Unit| {
            let span = noise.as_ref()?.interval(unit.raw, unit.size, self.fit.level());
            (self.target() == "theta").then_some(span)
        };
        let lines = || units.iter().zip(0..).map(|(unit, line)| (unit, f64::from(line) - APART / 2.0));
        if units.iter().any(|unit| !unit.raw.is_nan()) {
            chart.add("", Mark::Bars, Ink::Grey, bars(lines().filter_map(|(unit, line)| Some((own(unit)?, line)))));
            chart.add("raw value", Mark::Rings, Ink::Grey, lines().map(|(unit, line)| [self.raw_target(unit), line]));
        }
        if let Some([mean, new]) = self.population() {
            let (line, mark) = (units.len() as f64, if self.shares_prior() { "" } else { " *" });
            chart.y.names.extend([format!("Population mean{mark}"), format!("A new unit{mark}")]);
            if !mark.is_empty() {
                chart.x.label += "   (* at the covariates' means)";
            }
            chart.upright("", Ink::Grey, mean.0);
            chart.add("", Mark::Bars, Ink::Series(1), bars([(mean.1, line), (new.1, line + 1.0)].into_iter()));
            chart.add("population", Mark::Diamonds, Ink::Series(1), [[mean.0, line]]);
            values.extend([mean, new]);
            chart.y.asides = in_figures(&values);
        }
        if let Some(column) = self.excerpt.column("action") {
            let values = units.iter().map(|unit| unit.values[column]).collect();
            let actions = super::result_cells(values, &self.excerpt.meanings[column], 0).shown();
            chart
                .y
                .asides
                .iter_mut()
                .zip(actions)
                .for_each(|(aside, action)| *aside += &format!(" {}", clipped(&action, 16)));
        }
        // One unit with hardly any data must not squeeze the others together.
        let shrunk = extent(values.iter().flat_map(|(value, span)| [*value, span.low, span.high]));
        let all = extent(chart.layers.iter().flat_map(|layer| &layer.points).map(|point| point[0]));
        let raws = extent(units.iter().map(|unit| self.raw_target(unit)));
        let near = widened(shrunk, 1.0).hull(widened(raws, 0.05).intersect(widened(shrunk, 3.0)));
        chart.x.span = (shrunk.width() > 0.05 * raws.width()).then(|| widened(all.intersect(near), 0.03));
        chart
    }

    /// The mean of a learnt population with its interval, and the interval for a new unit.
    fn population(&self) -> Option<[(f64, Interval); 2]> {
        let prior = (self.fit.plan().learns() && self.target() == "theta").then(|| self.prior())?;
        let population = &self.fit.head(&self.excerpt.tally)["population"];
        let figure = |of: &str, field: &str| population[of][field].as_f64();
        let span = |of: &str| Some(Interval { low: figure(of, "lower")?, high: figure(of, "upper")? });
        // A prior that has collapsed to a point says nothing about a new unit.
        let new = span("prediction").or_else(|| Some(bulk(prior.as_ref()?, 0.5 * (1.0 - self.fit.level()))));
        let mean = figure("mean", "estimate").or_else(|| Some(prior.as_ref()?.moments().0))?;
        let [around, new] = [span("mean"), new].map(|span| span.filter(|span| span.width() > 0.0).unwrap_or(UNKNOWN));
        Some([(mean, around), (f64::NAN, new)])
    }

    /// Every unit if they are few, and else the highest and the lowest.
    pub(super) fn forests(&self) -> Vec<Chart> {
        let excerpt = &self.excerpt;
        if !excerpt.components.is_empty() {
            return excerpt.components.iter().take(MOST_PANELS).map(|name| self.component(name)).collect();
        }
        let mut units = excerpt.sample.units();
        units.sort_on(|unit| unit.place as f64);
        if excerpt.present <= NAMED {
            return vec![self.forest("Estimates, beside the raw values", &units)];
        }
        let both: Vec<&Unit> =
            excerpt.highest.units().into_iter().chain(excerpt.lowest.units().into_iter().rev()).collect();
        match both.is_empty() {
            true => vec![self.forest("The first units", &excerpt.first.iter().collect::<Vec<_>>())],
            false => vec![self.forest(&format!("The highest and lowest of {}", count(excerpt.present)), &both)],
        }
    }

    /// One component of a vector θ, for the units at the top of the table.
    fn component(&self, name: &str) -> Chart {
        let (units, suffix): (Vec<&Unit>, _) = (self.excerpt.first.iter().collect(), format!("_{name}"));
        let value =
            |unit: &&Unit| (self.excerpt.value(unit, &format!("estimate{suffix}")), self.span(unit, "", &suffix));
        let title = match units.len() < self.excerpt.units {
            true => format!("{name}, in the first {} units", units.len()),
            false => name.into(),
        };
        self.lines(&title, name, &units, "estimate", &units.iter().map(value).collect::<Vec<_>>(), 0.0)
    }

    /// The units in order with their intervals, and under a ranking the intervals of the best ranks.
    pub(super) fn caterpillar(&self) -> Vec<Chart> {
        let excerpt = &self.excerpt;
        let sign = if self.fit.plan().options().lowest { 1.0 } else { -1.0 };
        let mut units = excerpt.sample.units();
        units.sort_on(|unit| excerpt.column("rank").map_or(sign * unit.estimate, |rank| unit.values[rank]));
        let (mut chart, leaders) = match excerpt.present <= NAMED {
            true => {
                let values: Vec<_> = units.iter().map(|unit| (unit.estimate, self.span(unit, "", ""))).collect();
                (self.lines("Estimates, in order", &self.target_scale(), &units, "estimate", &values, 0.0), units)
            }
            false => (self.legs(&units), excerpt.leaders.units()),
        };
        if let Some([(mean, _), _]) = self.population() {
            let draw = if chart.y.names.is_empty() { Chart::level } else { Chart::upright };
            draw(&mut chart, "population mean", Ink::Series(1), mean);
        }
        [chart].into_iter().chain(self.ranks(&leaders)).collect()
    }

    /// Many units from left to right, of which evenly spaced ones are drawn.
    fn legs(&self, units: &[&Unit]) -> Chart {
        let (present, drawn) = (self.excerpt.present, units.len().min(LEGS));
        let title = match drawn < present {
            true => format!("{drawn} of the {} estimates, in order", count(present)),
            false => "Estimates, in order".into(),
        };
        let mut chart = Chart::new(title, "place in the order", self.target_scale());
        let legs = || {
            let picked = (0..drawn).map(|leg| leg * (units.len() - 1) / (drawn - 1).max(1));
            picked.map(|at| (units[at], (1.0 + (at * (present - 1)) as f64 / (units.len() - 1) as f64).round()))
        };
        let upright =
            bars(legs().map(|(unit, place)| (self.span(unit, "", ""), place))).into_iter().map(|[y, x]| [x, y]);
        chart.add(&self.interval_name(), Mark::Bars, Ink::Series(0), upright);
        chart.add("estimate", Mark::Dots, Ink::Series(0), legs().map(|(unit, place)| [place, unit.estimate]));
        chart.x.whole = true;
        chart
    }

    fn ranks(&self, units: &[&Unit]) -> Option<Chart> {
        let excerpt = &self.excerpt;
        let column = ["rank", "p_top"].into_iter().find(|name| excerpt.column(name).is_some())?;
        let values: Vec<_> =
            units.iter().map(|unit| (excerpt.value(unit, column), self.span(unit, "rank_", ""))).collect();
        let end = if self.fit.plan().options().lowest { "lowest" } else { "highest" };
        let title = if units.len() < excerpt.present { format!("The first {}", units.len()) } else { "Ranks".into() };
        if column == "p_top" {
            let mut chart =
                self.lines(&title, &format!("chance of being among the {end}"), units, "p_top", &values, 0.0);
            chart.x.from_zero = true;
            return Some(chart);
        }
        let mut chart =
            self.lines(&title, &format!("rank, where 1 is the {end}"), units, "expected rank", &values, 0.0);
        chart.y.asides =
            values.iter().map(|(rank, span)| format!("{rank:.1} ({:.0} to {:.0})", span.low, span.high)).collect();
        chart.x.whole = true;
        Some(chart)
    }
}
