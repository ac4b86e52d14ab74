//! The picture of one unit: from the prior to the posterior.

use super::Estimates;
use crate::Chart;
use crate::chart::distribution::{bulk, density, draw, widened};
use crate::chart::{Ink, Mark};
use wald::Interval;
use wald::words::percent;

impl Estimates {
    pub(super) fn update(&self) -> Option<Chart> {
        let posterior = self.excerpt.posterior.as_ref()?;
        let (prior, own) = (self.prior().filter(|_| self.shares_prior()), bulk(posterior, 2e-3));
        let title = match (&prior, self.fit.belief()) {
            (Some(_), _) => "Prior and posterior",
            (None, Some(belief)) if !belief.is_proper() => "The posterior, from an improper prior",
            (None, _) => "The posterior",
        };
        let mut chart = Chart::new(title, self.scale(), "density");
        let near = if own.width() > 0.0 { widened(own, 1.5) } else { Interval::LINE };
        let span = prior.as_ref().map_or(own, |prior| own.hull(bulk(prior, 5e-3).intersect(near)));
        // A point mass at an end of the range needs room beside it.
        let range = if posterior.atoms().next().is_some() { Interval::LINE } else { self.fit.cost().range };
        let span = widened(span, 0.04).intersect(range);
        if let Some((shaded, _)) = density(posterior, bulk(posterior, 0.5 * (1.0 - self.fit.level()))) {
            chart.add(&format!("{} interval", percent(self.fit.level())), Mark::Area, Ink::Series(0), shaded);
        }
        let mut drawn: Vec<_> = prior.iter().map(|prior| ("prior", Ink::Series(1), prior)).collect();
        drawn.push(("posterior", Ink::Series(0), posterior));
        draw(&mut chart, &drawn, span, 0.0);
        if let (Some(unit), "theta") = (self.excerpt.first.first(), &*self.target()) {
            for (label, ink, theta) in [("estimate", Ink::Black, unit.estimate), ("raw", Ink::Grey, unit.raw)] {
                if span.contains(theta) {
                    chart.upright(label, ink, theta);
                }
            }
        }
        Some(chart)
    }
}
