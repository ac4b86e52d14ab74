//! `risk` and `minimax` under `--dim`.

use super::minimax::{bound_name, prior_name, proof_records, rule_name, sequence_chart};
use super::risk::{risk_chart, risk_records, risk_table};
use super::{COARSE, FINE, Figures};
use crate::chart::{Ink, Mark, curve, spaced};
use crate::{Chart, Grid};
use wald::ball::{BallRisk, BallRule};
use wald::{BallComparison, BallMinimax, DRAWN_GAP, Interval, Prior, Proof, Result};

fn by_length(rules: &[(&str, &BallRisk)], view: Interval, steps: usize) -> Result<Chart> {
    let mut chart = risk_chart("summed squared", rules, view, steps)?;
    chart.x.label = "length of theta".into();
    Ok(chart)
}

fn compared(comparison: &BallComparison, steps: usize) -> Result<Chart> {
    let rules: Vec<_> = comparison.rules.iter().map(|rule| (rule.name.as_str(), &rule.curve)).collect();
    by_length(&rules, comparison.view, steps)
}

impl Figures for BallComparison {
    fn question(&self) -> String {
        format!("How wrong can each rule be in estimating {}?", self.ball)
    }

    fn tables(&self) -> Vec<Grid> {
        vec![risk_table(&self.rules)]
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        let mut chart = compared(self, FINE)?;
        if let Some(best) = self.ball.minimax(DRAWN_GAP).ok().filter(|best| best.bracket().gap() <= DRAWN_GAP) {
            chart.level("minimax risk", Ink::Black, best.worst.risk);
        }
        Ok(vec![chart])
    }

    fn sketch(&self) -> Result<Option<Chart>> {
        compared(self, COARSE).map(Some)
    }

    fn records(&self) -> Grid {
        risk_records(&self.rules)
    }
}

/// The rule to set beside the result's: the one that dominates it, or else the MLE.
fn rival(best: &BallMinimax) -> (&'static str, BallRule) {
    if best.stein_at_origin.is_some() { ("stein_plus", BallRule::SteinPlus) } else { ("mle", BallRule::Mle) }
}

/// The length of the estimate for each length of the observation.
fn rule_chart(best: &BallMinimax) -> Result<Chart> {
    let (ball, (name, other)) = (&best.ball, rival(best));
    let longest = ball.risk(best.rule.clone())?.view().high.hypot(ball.raw_risk().sqrt()) + 3.0 * ball.standard_error();
    let x = spaced(Interval::new(0.0, longest), FINE);
    let mut chart = Chart::new("The rule", "length of x", "length of the estimate");
    chart.add(name, Mark::Line, Ink::Series(1), curve(&x, other.apply(ball, &x)));
    chart.add(rule_name(best.verdict), Mark::Line, Ink::Series(0), curve(&x, best.rule.apply(ball, &x)));
    Ok(chart)
}

/// The rule's risk, which touches the bound on the prior's spheres.
fn bound_chart(best: &BallMinimax, steps: usize) -> Result<Chart> {
    let (name, other) = rival(best);
    let (own, other) = (best.ball.risk(best.rule.clone())?, best.ball.risk(other)?);
    let mut chart = by_length(&[(rule_name(best.verdict), &own), (name, &other)], own.view(), steps)?;
    chart.level(bound_name(best.verdict), Ink::Black, best.risk.lower);
    if let Some(Prior::Discrete { support: radii, .. }) = best.prior() {
        let label = format!("spheres of the {}", prior_name(best.verdict));
        chart.add(&label, Mark::Dots, Ink::Series(0), curve(radii, own.risks(radii)?));
    }
    Ok(chart)
}

impl Figures for BallMinimax {
    fn question(&self) -> String {
        format!("Which rule has the least worst case in estimating {}?", self.ball)
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        let first = match &self.proof {
            Proof::Prior { .. } => rule_chart(self)?,
            Proof::Sequence { terms, .. } => sequence_chart(terms, false, self.verdict, self.risk.upper),
        };
        Ok(vec![first, bound_chart(self, FINE)?])
    }

    fn sketch(&self) -> Result<Option<Chart>> {
        bound_chart(self, COARSE).map(Some)
    }

    fn records(&self) -> Grid {
        proof_records(&self.proof, self.verdict)
    }
}
