//! `wald risk` and `wald minimax` for a choice among actions.

use super::minimax::{bound_name, prior_records};
use super::{COARSE, FINE, Figures};
use crate::chart::{Ink, Mark, curve, spaced};
use crate::{Chart, Grid};
use wald::actions::{Choice, Steps};
use wald::{ActionMinimax, ActionRisks, Interval, Prior, Result, Verdict};

/// Up to this many states are drawn as dots, and up to the second number of rules get a panel of probabilities.
const FEW_STATES: usize = 60;
const FEW_RULES: usize = 3;

/// The θ at which curves are drawn, and how.
fn places(choice: &Choice, view: Interval, steps: usize) -> (Vec<f64>, Mark) {
    match &choice.states {
        Some(states) if states.len() <= FEW_STATES => (states.clone(), Mark::Dots),
        Some(states) => (states.iter().copied().step_by(states.len().div_ceil(steps)).collect(), Mark::Line),
        None => (spaced(view, steps).into_iter().filter(|&theta| choice.allows(theta)).collect(), Mark::Line),
    }
}

fn risk_chart(choice: &Choice, rules: &[(&str, &Steps)], view: Interval, steps: usize) -> Chart {
    let (mut chart, (thetas, mark)) = (Chart::new("Risk", "theta", "expected loss"), places(choice, view, steps));
    for (i, (name, rule)) in rules.iter().enumerate() {
        chart.add(name, mark, Ink::Series(i), curve(&thetas, choice.risks(rule, &thetas)));
    }
    chart.y.from_zero = true;
    chart
}

/// Each action's probability against θ.
fn action_chart(choice: &Choice, title: &str, rule: &Steps, view: Interval) -> Chart {
    let (mut chart, (thetas, mark)) = (Chart::new(title, "theta", "probability"), places(choice, view, FINE));
    let probabilities: Vec<Vec<f64>> = thetas.iter().map(|&theta| choice.probabilities(rule, theta)).collect();
    for (i, action) in choice.actions.iter().enumerate() {
        chart.add(&action.name, mark, Ink::Series(i), curve(&thetas, probabilities.iter().map(|p| p[i])));
    }
    chart.y.span = Some(Interval::UNIT);
    chart
}

/// A table with a column for each action's probability.
fn with_probabilities(grid: Grid, choice: &Choice, rows: &[Vec<f64>]) -> Grid {
    let column = |grid: Grid, (i, action): (usize, &wald::actions::Action)| {
        grid.numbers(&format!("p_{}", action.name), rows.iter().map(|row| row[i]))
    };
    choice.actions.iter().enumerate().fold(grid, column)
}

fn curves(risks: &ActionRisks, steps: usize) -> Chart {
    let rules: Vec<_> = risks.rules.iter().map(|rule| (&*rule.name, &rule.curve.rule)).collect();
    risk_chart(&risks.choice, &rules, risks.view, steps)
}

impl Figures for ActionRisks {
    fn question(&self) -> String {
        format!("How much can each rule lose in choosing {}?", ActionRisks::question(self))
    }

    fn tables(&self) -> Vec<Grid> {
        let mut grid = Grid { title: "The risk, and each action's probability".into(), ..self.records() };
        if self.rules.len() == 1 {
            grid.columns.remove(0);
        }
        vec![if self.rules.len() > FEW_RULES { grid.shortened() } else { grid }]
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        let rules = self.rules.iter().filter(|_| self.rules.len() <= FEW_RULES);
        let actions = rules
            .map(|rule| action_chart(&self.choice, &format!("What {} does", rule.name), &rule.curve.rule, self.view));
        Ok([curves(self, FINE)].into_iter().chain(actions).collect())
    }

    fn sketch(&self) -> Result<Option<Chart>> {
        Ok(self.choice.states.is_none().then(|| curves(self, COARSE)))
    }

    fn records(&self) -> Grid {
        let points = || self.rules.iter().flat_map(|rule| rule.at.iter().map(move |point| (rule, point)));
        let grid = Grid::default()
            .text("rule", points().map(|(rule, _)| rule.name.clone()))
            .precise("theta", points().map(|(_, point)| point.theta), 8)
            .numbers("risk", points().map(|(_, point)| point.risk));
        let rows: Vec<_> = points().map(|(rule, point)| rule.curve.probabilities(point.theta)).collect();
        with_probabilities(grid, &self.choice, &rows)
    }
}

fn rule_table(best: &ActionMinimax) -> Grid {
    let stretches = best.stretches();
    let grid = Grid::new("The rule")
        .text("x_from", stretches.iter().map(|stretch| best.rounded(stretch.from)))
        .text("x_to", stretches.iter().map(|stretch| best.rounded(stretch.to)));
    let rows: Vec<_> = stretches.into_iter().map(|stretch| stretch.probabilities).collect();
    with_probabilities(grid, &best.choice, &rows)
}

impl Figures for ActionMinimax {
    fn question(&self) -> String {
        format!("Which rule has the least worst case in choosing {}?", ActionMinimax::question(self))
    }

    fn tables(&self) -> Vec<Grid> {
        let tables = [rule_table(self), self.records()].into_iter().map(Grid::shortened);
        tables.filter(|_| self.verdict != Verdict::Infinite).collect()
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        let (choice, is_minimax) = (&self.choice, self.verdict == Verdict::Minimax);
        let (view, name) = (choice.view(&[&self.rule]), if is_minimax { "minimax rule" } else { "the rule" });
        let mut chart = risk_chart(choice, &[(name, &self.rule)], view, FINE);
        if self.risk.lower.is_finite() {
            chart.level(bound_name(self.verdict), Ink::Black, self.risk.lower);
        }
        if let (Some(Prior::Discrete { support, .. }), None) = (&self.prior, &choice.states) {
            let shown: Vec<f64> = support.iter().copied().filter(|&theta| view.contains(theta)).collect();
            chart.add(
                "atoms of the prior",
                Mark::Dots,
                Ink::Series(0),
                curve(&shown, choice.risks(&self.rule, &shown)),
            );
        }
        Ok(vec![action_chart(choice, "What the rule does", &self.rule, view), chart])
    }

    fn records(&self) -> Grid {
        prior_records(self.prior.as_ref(), self.risk.lower, self.verdict)
    }
}
