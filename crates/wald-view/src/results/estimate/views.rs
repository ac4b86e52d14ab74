//! Which picture a call gets.

use super::Estimates;
use crate::Chart;
use crate::grid::WHOLE;
use wald::{Command, Error, Result};

/// The pictures of `estimate` and `choose` that can be asked for by name.
pub const VIEWS: [&str; 7] = ["forest", "caterpillar", "funnel", "fit", "posterior", "shrinkage", "prior"];

impl Estimates {
    /// A picture's panels, of which there are none if this fit cannot give it.
    fn panels(&self, name: &str) -> Vec<Chart> {
        let one = |chart: Option<Chart>| chart.into_iter().collect();
        match name {
            "forest" => self.forests(),
            "caterpillar" if self.excerpt.column("estimate").is_some() => self.caterpillar(),
            "funnel" => one(self.funnel()),
            "fit" => one(self.marginal()),
            "posterior" => self.update().map_or_else(|| self.arms(), |chart| vec![chart]),
            "shrinkage" => one(self.shrinkage()),
            "prior" => one(self.prior_chart()),
            _ => Vec::new(),
        }
    }

    pub(super) fn named_view(&self, name: &str) -> Result<Vec<Chart>> {
        let need = match name {
            "caterpillar" => "one estimate for each unit",
            "funnel" => "raw values of one parameter that differ, from units that differ in size",
            "fit" => "raw values that differ, none of them hidden, and a proper prior for one parameter",
            "posterior" => "a prior for one parameter",
            "shrinkage" => "a raw value and an estimate for each unit",
            "prior" => "one proper prior for one parameter",
            "forest" => "results",
            _ => return Err(Error::new(format!("there is no view `{name}`; the views are {}", VIEWS.join(", ")))),
        };
        let refusal = || Error::new(format!("the view `{name}` needs {need}; choose another with --view"));
        Some(self.panels(name)).filter(|panels| !panels.is_empty()).ok_or_else(refusal)
    }

    /// The views that suit the call, the best first, and how many of them make its picture.
    fn suitable(&self) -> (&'static [&'static str], usize) {
        let (excerpt, plan) = (&self.excerpt, self.fit.plan());
        match excerpt.present {
            _ if excerpt.units == 1 || plan.command() == Command::Choose => (&["posterior", "forest"], 1),
            _ if plan.options().rank || plan.options().top.is_some() => {
                (&["caterpillar", "funnel", "fit", "forest"], 1)
            }
            _ if plan.has_frequencies() && !plan.pools() => (&["fit", "forest"], 1),
            0..=WHOLE => (&["forest", "funnel"], 1),
            _ => (&["funnel", "fit", "shrinkage", "forest"], 2),
        }
    }

    /// The panels of the call's picture, or of its report.
    pub(super) fn chosen(&self, for_report: bool) -> Vec<Chart> {
        let (names, most) = self.suitable();
        let views = names.iter().map(|name| self.panels(name)).filter(|panels| !panels.is_empty());
        views.take(if for_report && self.excerpt.units > 1 { names.len() } else { most }).flatten().collect()
    }
}
