//! `risk` and `minimax` under `--dim`.

use super::minimax::{prior_name, proof_records, rule_name, sequence_chart};
use super::risk::{risk_chart, risk_records, risk_table};
use super::{Answer, Show};
use crate::chart::{Ink, Mark, curve, spaced};
use crate::{Chart, Grid};
use serde_json::Value;
use wald::ball::{BallRisk, BallRule};
use wald::{BallComparison, BallMinimax, Interval, Prior, Proof, Result, Verdict};

/// The steps of a curve in a picture, and on a terminal.
const FINE: usize = 400;
const COARSE: usize = 60;

fn by_length(rules: &[(&str, &BallRisk)], view: Interval, steps: usize) -> Result<Chart> {
    let mut chart = risk_chart("summed squared", rules, view, steps)?;
    chart.x.label = "length of theta".into();
    Ok(chart)
}

fn compared(comparison: &BallComparison, steps: usize) -> Result<Chart> {
    let rules: Vec<_> = comparison.rules.iter().map(|rule| (rule.name.as_str(), &rule.curve)).collect();
    by_length(&rules, comparison.view, steps)
}

impl Show for BallComparison {
    fn question(&self) -> String {
        format!("How wrong can each rule be in estimating {}?", self.ball)
    }

    fn sentences(&self) -> Vec<String> {
        self.summary()
    }

    fn tables(&self) -> Vec<Grid> {
        vec![risk_table(&self.rules)]
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        // A picture shows no more of a bracket than this.
        const SEEN: f64 = 1e-3;
        let mut chart = compared(self, FINE)?;
        if let Some(best) = self.ball.minimax(SEEN).ok().filter(|best| best.bracket().gap() <= SEEN) {
            chart.level("minimax risk", Ink::Black, best.worst.risk);
        }
        Ok(vec![chart])
    }

    fn screen(&self, width: usize) -> Result<String> {
        Ok(super::tables(self, width) + "\n" + &compared(self, COARSE)?.text(width))
    }
}

impl Answer for BallComparison {
    fn records(&self) -> Grid {
        risk_records(&self.rules)
    }

    fn json(&self) -> Value {
        self.to_json()
    }

    fn reached_tolerance(&self) -> bool {
        self.converged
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
    let bound = if best.verdict == Verdict::Minimax { "minimax risk" } else { "lower bound" };
    chart.level(bound, Ink::Black, best.risk.lower);
    if let Some(Prior::Discrete { support: radii, .. }) = best.prior() {
        let label = format!("spheres of the {}", prior_name(best.verdict));
        chart.add(&label, Mark::Dots, Ink::Series(0), curve(radii, own.risks(radii)?));
    }
    Ok(chart)
}

impl Show for BallMinimax {
    fn question(&self) -> String {
        format!("Which rule has the least worst case in estimating {}?", self.ball)
    }

    fn sentences(&self) -> Vec<String> {
        self.summary()
    }

    fn tables(&self) -> Vec<Grid> {
        vec![self.records().shortened()]
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        let first = match &self.proof {
            Proof::Prior { .. } => rule_chart(self)?,
            Proof::Sequence { terms, .. } => sequence_chart(terms, false, self.verdict, self.risk.upper),
        };
        Ok(vec![first, bound_chart(self, FINE)?])
    }

    fn screen(&self, width: usize) -> Result<String> {
        Ok(super::tables(self, width) + "\n" + &bound_chart(self, COARSE)?.text(width))
    }
}

impl Answer for BallMinimax {
    fn records(&self) -> Grid {
        proof_records(&self.proof, self.verdict)
    }

    fn json(&self) -> Value {
        self.to_json()
    }

    fn reached_tolerance(&self) -> bool {
        self.converged()
    }

    fn to_save(&self) -> Result<Value> {
        BallMinimax::to_save(self)
    }
}
