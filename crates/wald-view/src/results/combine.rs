//! `wald combine`.

use super::Figures;
use crate::chart::{Ink, Mark, Scale, curve, spaced};
use crate::{Chart, Grid};
use wald::{Combination, Interval, Result};

impl Figures for Combination {
    fn title(&self) -> String {
        "Combining two estimates".into()
    }

    fn question(&self) -> String {
        "How should an unbiased estimate be combined with a more precise one that may be biased?".into()
    }

    fn sketch(&self) -> Result<Option<Chart>> {
        // Text has room for two curves: the combined estimate's and the unbiased one's.
        let mut chart = self.charts()?.remove(0);
        chart.layers.truncate(2);
        chart.y = Scale { span: None, from_zero: true, ..chart.y };
        Ok(Some(chart))
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        let mut chart = Chart::new("Risk against bias", "bias of the precise estimate", "mean squared error");
        let biases = spaced(self.view(), 240);
        for (i, alternative) in self.alternatives.iter().enumerate() {
            chart.add(alternative.name, Mark::Line, Ink::Series(i), curve(&biases, self.risks(alternative, &biases)?));
        }
        chart.add("oracle", Mark::Guide, Ink::Grey, curve(&biases, biases.iter().map(|&bias| self.oracle_risk(bias))));
        let top = self.max_risk.max(self.alternatives[1].max_risk);
        (chart.x.span, chart.y.span) = (Some(self.view()), Some(Interval::new(0.0, 1.6 * top)));
        Ok(vec![chart])
    }

    fn records(&self) -> Grid {
        let each = || self.alternatives.iter();
        Grid::new("The estimates side by side")
            .text("rule", each().map(|alternative| alternative.name.to_string()))
            .precise("estimate", each().map(|alternative| alternative.estimate), 6)
            .numbers("max_risk", each().map(|alternative| alternative.max_risk))
            .numbers("regret", each().map(|alternative| alternative.regret))
    }
}
