//! `wald risk`.

use super::{COARSE, FINE, Figures};
use crate::chart::{Ink, Mark, curve, spaced};
use crate::{Chart, Grid};
use wald::risk::RiskFunction;
use wald::{Assessment, Comparison, Interval, Result, RiskPoint};

/// Named risk curves across a stretch of θ, at this many steps.
pub(super) fn risk_chart(
    loss: impl std::fmt::Display,
    rules: &[(&str, &impl RiskFunction)],
    view: Interval,
    steps: usize,
) -> Result<Chart> {
    let mut chart = Chart::new(format!("Risk under {loss} loss"), "theta", "risk");
    let thetas = spaced(view, steps);
    let risks: Vec<Vec<f64>> = rules.iter().map(|rule| rule.1.risks(&thetas)).collect::<Result<_>>()?;
    // A curve that soars leaves the picture, so that the others can still be told apart.
    let peak = |risks: &Vec<f64>| risks.iter().copied().filter(|risk| risk.is_finite()).fold(0.0, f64::max);
    let lowest = risks.iter().map(peak).filter(|peak| *peak > 0.0).fold(f64::INFINITY, f64::min);
    let top = if risks.iter().any(|risks| peak(risks) > 5.0 * lowest) { 4.0 * lowest } else { f64::INFINITY };
    for (i, ((name, _), risks)) in rules.iter().zip(risks).enumerate() {
        let note = match risks.iter().copied().fold(f64::INFINITY, f64::min) {
            f64::INFINITY => " (infinite)",
            least if least > top => " (above the chart)",
            _ => "",
        };
        chart.add(&format!("{name}{note}"), Mark::Line, Ink::Series(i), curve(&thetas, risks));
    }
    (chart.x.span, chart.y.from_zero) = (Some(view), true);
    chart.y.span = top.is_finite().then(|| Interval::new(0.0, top));
    Ok(chart)
}

fn curves(comparison: &Comparison, steps: usize) -> Result<Chart> {
    let rules: Vec<_> = comparison.rules.iter().map(|rule| (&*rule.name, &rule.curve)).collect();
    risk_chart(comparison.problem.cost().loss(), &rules, comparison.view, steps)
}

fn with_points<'a>(grid: Grid, points: impl Iterator<Item = &'a RiskPoint> + Clone) -> Grid {
    grid.precise("theta", points.clone().map(|point| point.theta), 8)
        .numbers("risk", points.clone().map(|point| point.risk))
        .numbers("bias", points.clone().map(|point| point.bias))
        .numbers("variance", points.map(|point| point.variance))
}

/// The rules' risks side by side, for a reader.
pub(super) fn risk_table<C>(rules: &[Assessment<C>]) -> Grid {
    let grid = Grid::new("The risk at each theta");
    let grid = match rules {
        [rule] => {
            /// A bias under this many sds is rounding error, and is shown as the 0 that it is.
            const ROUNDING: f64 = 1e-11;
            let rounding = |point: &RiskPoint| point.bias.abs() < ROUNDING * point.variance.sqrt().min(f64::MAX);
            let clean =
                |point: &RiskPoint| RiskPoint { bias: if rounding(point) { 0.0 } else { point.bias }, ..*point };
            with_points(grid, rule.at.iter().map(clean).collect::<Vec<_>>().iter())
        }
        rules => {
            let grid = grid.precise("theta", rules[0].at.iter().map(|point| point.theta), 8);
            rules.iter().fold(grid, |grid, rule| grid.numbers(&rule.name, rule.at.iter().map(|point| point.risk)))
        }
    };
    grid.shortened()
}

/// Every rule's risk at every point, for a program.
pub(super) fn risk_records<C>(rules: &[Assessment<C>]) -> Grid {
    let names = rules.iter().flat_map(|rule| rule.at.iter().map(|_| rule.name.clone()));
    with_points(Grid::default().text("rule", names), rules.iter().flat_map(|rule| &rule.at))
}

impl Figures for Comparison {
    fn title(&self) -> String {
        "The risk of each rule".into()
    }

    fn question(&self) -> String {
        format!("How wrong can each rule be in estimating {}?", self.problem)
    }

    fn tables(&self) -> Vec<Grid> {
        vec![risk_table(&self.rules)]
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        let mut chart = curves(self, FINE)?;
        if let Some(level) = self.minimax_risk() {
            chart.level("minimax risk", Ink::Black, level);
        }
        Ok(vec![chart])
    }

    fn sketch(&self) -> Result<Option<Chart>> {
        curves(self, COARSE).map(Some)
    }

    fn records(&self) -> Grid {
        risk_records(&self.rules)
    }
}
