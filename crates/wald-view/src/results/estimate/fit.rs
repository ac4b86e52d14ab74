//! Pictures of what the prior does to a table: how well it fits, and how far it shrinks.

use super::noise::Noise;
use super::{Estimates, Unit};
use crate::Chart;
use crate::chart::distribution::{bulk, draw, extent, widened};
use crate::chart::{Ink, Mark, spaced};
use crate::grid::count;
use wald::numeric::order::SortOn;
use wald::{Interval, Tails};

/// The values of θ, over all units, that the implied share of each bin is averaged over.
const DRAWS: usize = 6000;
/// The same where each is a search for a quantile of a unit's own prior.
const OWN_DRAWS: usize = 2000;
const GOLDEN_SECTION: f64 = 0.618_033_988_749_894_9;
const MOST_BINS: usize = 40;

/// Bins across all but the outermost raw values. Counts out of one size get edges between their possible values.
fn edges(noise: &Noise, units: &[&Unit]) -> Option<Vec<f64>> {
    let mut raws: Vec<f64> = units.iter().map(|unit| unit.raw).filter(|raw| raw.is_finite()).collect();
    raws.sort_on(|raw| *raw);
    let seen = Interval::new(*raws.get(raws.len() / 200)?, raws[raws.len() - 1 - raws.len() / 200]);
    let crowd: f64 = units.iter().map(|unit| unit.frequency).sum();
    let (bins, size) = ((crowd.sqrt().ceil() as usize).clamp(5, MOST_BINS), units[0].size);
    if noise.is_lattice() && units.iter().all(|unit| unit.size == size) {
        let counts = (seen.width() * size).round() + 1.0;
        let step = (counts / (2 * bins) as f64).ceil();
        return Some(
            (0..=(counts / step).ceil() as usize).map(|bin| seen.low + (bin as f64 * step - 0.5) / size).collect(),
        );
    }
    // An irregular margin keeps the edges off round values, where raw values pile up.
    (seen.width() > 0.0).then(|| spaced(widened(seen, 0.01 * GOLDEN_SECTION), bins))
}

impl Estimates {
    /// The units that stand for the table: a fair sample, and those that stand out.
    pub(super) fn scattered(&self) -> Vec<&Unit> {
        let excerpt = &self.excerpt;
        let mut units =
            [&excerpt.sample, &excerpt.highest, &excerpt.lowest, &excerpt.suspects].map(|list| list.units()).concat();
        units.sort_on(|unit| unit.place as f64);
        units.dedup_by_key(|unit| unit.place);
        units
    }

    /// The legend's entry for so many dots.
    pub(super) fn crowd_name(&self, drawn: usize) -> String {
        match drawn < self.excerpt.present {
            true => format!("{} of {} units", count(drawn), count(self.excerpt.present)),
            false => "a unit".into(),
        }
    }

    pub(super) fn raw_target(&self, unit: &Unit) -> f64 {
        if unit.raw.is_nan() { unit.raw } else { self.fit.cost().target.at(unit.raw) }
    }

    /// The raw values against the distribution that the prior and the noise together imply for them.
    pub(super) fn marginal(&self) -> Option<Chart> {
        let (yardstick, options) = (self.excerpt.yardstick.as_ref()?, self.fit.plan().options());
        let mut units = self.excerpt.sample.units();
        // Where some values are hidden or were never listed, those in view are not a sample of the marginal.
        let hidden = units.iter().any(|unit| unit.raw.is_nan() && unit.size > 0.0);
        if hidden || options.truncated.is_some() {
            return None;
        }
        units.retain(|unit| !unit.raw.is_nan() && unit.size.is_normal());
        let edges = edges(&yardstick.noise, &units)?;
        let implied = self.implied(&units, &edges)?;
        let weigh = |units: &mut dyn Iterator<Item = &&Unit>| units.map(|unit| unit.frequency).sum::<f64>();
        let seen = edges.iter().map(|&edge| weigh(&mut units.iter().filter(|unit| unit.raw <= edge)));
        let (seen, drawn): (Vec<f64>, f64) = (seen.collect(), weigh(&mut units.iter()));
        let times = self.excerpt.present as f64 / self.excerpt.sample.units().len() as f64;
        let axis = if times > 1.0 { format!("units, judged from {}", count(units.len())) } else { "units".into() };
        let mut chart = Chart::new("Raw values, and what the prior implies", self.scale(), axis);
        let bins = || 0..edges.len() - 1;
        let steps =
            bins().flat_map(|bin| [edges[bin], edges[bin + 1]].map(|edge| [edge, times * (seen[bin + 1] - seen[bin])]));
        chart.add("raw values", Mark::Area, Ink::Grey, steps);
        let expected =
            |bin: usize| [0.5 * (edges[bin] + edges[bin + 1]), times * drawn * (implied[bin + 1] - implied[bin])];
        chart.add("expected from the prior and the noise", Mark::Line, Ink::Series(0), bins().map(expected));
        chart.y.from_zero = true;
        Some(chart)
    }

    /// The share of these units' raw values that is expected up to each edge.
    fn implied(&self, units: &[&Unit], edges: &[f64]) -> Option<Vec<f64>> {
        let yardstick = self.excerpt.yardstick.as_ref()?;
        let shared = yardstick.population.as_ref().map(|population| &population.0);
        let mut units: Vec<&Unit> =
            units.iter().copied().filter(|unit| shared.is_some() || unit.prior.is_some()).collect();
        units.sort_on(|unit| unit.size);
        let each = if shared.is_some() { DRAWS } else { OWN_DRAWS }.checked_div(units.len())?.max(1);
        let (mut below, mut weight) = (vec![0.0; edges.len()], 0.0);
        for (turn, unit) in units.iter().enumerate() {
            // Each unit takes evenly spaced quantiles, shifted so that neighbours in size fill each other's gaps.
            let shares =
                (0..each).map(|draw| (draw as f64 + (0.5 + turn as f64 * GOLDEN_SECTION).fract()) / each as f64);
            let own = |share: f64| unit.prior.as_ref().map_or(f64::NAN, |prior| prior.quantile(Tails::below(share)));
            let thetas: Vec<f64> =
                shares.map(|share| shared.map_or_else(|| own(share), |prior| prior.quantile(share))).collect();
            for (below, &edge) in below.iter_mut().zip(edges) {
                *below += unit.frequency
                    * thetas.iter().copied().map(yardstick.noise.below(edge, unit.size, false)).sum::<f64>();
            }
            weight += unit.frequency * each as f64;
        }
        Some(below.into_iter().map(|below| below / weight).collect())
    }

    /// Raw against shrunk values.
    pub(super) fn shrinkage(&self) -> Option<Chart> {
        let points: Vec<[f64; 2]> =
            self.scattered().iter().map(|unit| [self.raw_target(unit), unit.estimate]).collect();
        let [raws, estimates] = [0, 1].map(|axis| extent(points.iter().map(|point| point[axis])));
        if raws.low >= raws.high || estimates.low > estimates.high {
            return None;
        }
        let mut chart = Chart::new("Raw values and estimates", format!("raw {}", self.target_scale()), "estimate");
        chart.add("estimate = raw value", Mark::Guide, Ink::Grey, [[raws.low; 2], [raws.high; 2]]);
        // Where the raw values are mostly noise, their scale would flatten the estimates.
        let near = widened(estimates, 0.75).intersect(widened(raws.hull(estimates), 0.04));
        chart.y.span = (estimates.width() > 1e-3 * raws.width()).then_some(near);
        chart.add(&self.crowd_name(points.len()), Mark::Dots, Ink::Series(0), points);
        Some(chart)
    }

    /// The prior alone: how the true values are spread.
    pub(super) fn prior_chart(&self) -> Option<Chart> {
        let prior = self.prior()?;
        let title = if self.fit.plan().learns() { "The learnt prior" } else { "The prior" };
        let title = format!("{title}{}", if self.shares_prior() { "" } else { ", at the covariates' means" });
        let mut chart = Chart::new(title, self.scale(), "density");
        draw(&mut chart, &[("true values", Ink::Series(0), &prior)], widened(bulk(&prior, 5e-3), 0.04), 0.0);
        Some(chart)
    }
}
