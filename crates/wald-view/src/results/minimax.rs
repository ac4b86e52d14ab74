//! `wald minimax`.

use super::risk::risk_chart;
use super::{COARSE, FINE, Figures};
use crate::chart::distribution::{bulk, draw, widened};
use crate::chart::{Ink, Mark, curve};
use crate::{Cells, Chart, Grid};
use wald::{Belief, Estimator, Minimax, Prior, Proof, Result, Term, Verdict};

/// Up to this many values of a count are drawn as dots.
const FEW_COUNTS: usize = 60;

pub(super) fn rule_name(verdict: Verdict) -> &'static str {
    if matches!(verdict, Verdict::Minimax | Verdict::NotLeastFavourable(_)) { "minimax rule" } else { "the rule" }
}

pub(super) fn prior_name(verdict: Verdict) -> &'static str {
    if verdict == Verdict::Minimax { "least favourable prior" } else { "prior" }
}

pub(super) fn bound_name(verdict: Verdict) -> &'static str {
    if verdict == Verdict::Minimax { "minimax risk" } else { "lower bound" }
}

/// The estimate for each observation, beside the usual one.
fn rule_chart(best: &Minimax) -> Result<Chart> {
    let (model, x) = (best.problem.model(), best.observations(300));
    let label = format!("estimate of {}", best.problem.cost().target());
    let mut chart = Chart::new("The rule", format!("x, observed from {model}"), label);
    if let Ok(usual) = Estimator::mle(&best.problem).apply(&x) {
        chart.add("mle", Mark::Line, Ink::Series(1), curve(&x, usual));
    }
    let mark = if model.outcomes().are_counts() && x.len() <= FEW_COUNTS { Mark::Dots } else { Mark::Line };
    // A rule that randomises has a dot for each estimate that it may give.
    let lotteries = best.rule.lotteries(&x.iter().map(|&x| model.pooled(x)).collect::<Result<Vec<_>>>()?)?;
    let points = x.iter().zip(&lotteries).flat_map(|(&x, lottery)| lottery.iter().map(move |entry| [x, entry.0]));
    chart.add(rule_name(best.verdict), if best.rule.randomises() { Mark::Dots } else { mark }, Ink::Series(0), points);
    chart.x.whole = x.iter().all(|x| x.fract() == 0.0);
    Ok(chart)
}

/// The rule's risk, which touches the bound at the prior's atoms.
fn bound_chart(best: &Minimax, steps: usize) -> Result<Chart> {
    let (own, usual) = (best.rule.risk(), Estimator::mle(&best.problem).risk());
    let rules = [(rule_name(best.verdict), &own), ("mle", &usual)];
    // The usual estimate may have no risk to show, as when its target is undefined for some x.
    let chart = |rules| risk_chart(best.problem.cost().loss(), rules, best.view(), steps);
    let mut chart = chart(&rules).or_else(|_| chart(&rules[..1]))?;
    if matches!(&chart.layers[..], [own, usual] if own.points == usual.points) {
        chart.layers.pop();
    }
    if best.risk.lower.is_finite() {
        chart.level(bound_name(best.verdict), Ink::Black, best.risk.lower);
    }
    if let Some(Prior::Discrete { support, .. }) = best.prior() {
        let label = format!("atoms of the {}", prior_name(best.verdict));
        chart.add(&label, Mark::Dots, Ink::Series(0), curve(support, own.risks(support)?));
    }
    Ok(chart)
}

/// The Bayes risks on their way to the limit.
pub(super) fn sequence_chart(terms: &[Term], diverges: bool, verdict: Verdict, upper: f64) -> Chart {
    let mut chart = Chart::new("The sequence of priors", "place in the sequence", "Bayes risk");
    let points = || terms.iter().zip(1..).map(|(term, place)| [f64::from(place), term.bayes_risk]);
    chart.add("", Mark::Line, Ink::Series(0), points());
    chart.add("Bayes risk", Mark::Dots, Ink::Series(0), points());
    if upper.is_finite() {
        let label = if verdict == Verdict::Minimax { "the limit" } else { "the rule's worst case" };
        chart.level(label, Ink::Black, upper);
    }
    (chart.x.whole, chart.y.logarithmic, chart.y.from_zero) = (true, diverges, !diverges);
    chart
}

fn prior_chart(best: &Minimax) -> Option<Chart> {
    let belief = Belief::new(best.prior()?, best.problem.model().family(), best.problem.range()).ok()?;
    let (prior, mut chart) =
        (belief.distribution().ok()?, Chart::new(format!("The {}", prior_name(best.verdict)), "theta", "density"));
    let span = if prior.atoms().next().is_some() { best.view() } else { bulk(&prior, 1e-3) };
    draw(&mut chart, &[("", Ink::Series(0), &prior)], widened(span, 0.04), 0.0);
    Some(chart)
}

/// A prior's atoms as a table, or else its name and its Bayes risk.
pub(super) fn prior_records(prior: Option<&Prior>, bayes_risk: f64, verdict: Verdict) -> Grid {
    let grid = Grid::new(format!("The {}", prior_name(verdict)));
    match prior {
        Some(Prior::Discrete { support, weights }) => {
            grid.numbers("theta", support.iter().copied()).numbers("weight", weights.iter().copied())
        }
        _ => grid.text("prior", prior.map(Prior::brief)).precise("bayes_risk", prior.map(|_| bayes_risk), 10),
    }
}

/// The prior or the sequence, as a table.
pub(super) fn proof_records(proof: &Proof, verdict: Verdict) -> Grid {
    match proof {
        Proof::Prior { prior, bayes_risk } => prior_records(Some(prior), *bayes_risk, verdict),
        Proof::Sequence { terms, .. } => Grid::new("The sequence of priors")
            .text("prior", terms.iter().map(|term| term.prior.brief()))
            .precise("bayes_risk", terms.iter().map(|term| term.bayes_risk), 10),
    }
}

impl Figures for Minimax {
    fn title(&self) -> String {
        "The minimax rule".into()
    }

    fn question(&self) -> String {
        format!("Which rule has the least worst case in estimating {}?", self.problem)
    }

    fn tables(&self) -> Vec<Grid> {
        /// An atom under this share of the largest is within the solver's error of 0, and is shown as 0.
        const NEGLIGIBLE: f64 = 1e-9;
        let mut grid = self.records();
        if let (Some(Prior::Discrete { .. }), Cells::Numbers(atoms, _)) = (self.prior(), &mut grid.columns[0].1) {
            let error = NEGLIGIBLE * atoms.iter().fold(0.0, |size, atom| atom.abs().max(size));
            atoms.iter_mut().filter(|atom| atom.abs() < error).for_each(|atom| *atom = 0.0);
        }
        vec![grid.shortened()]
    }

    fn charts(&self) -> Result<Vec<Chart>> {
        Ok(match &self.proof {
            Proof::Prior { .. } => vec![rule_chart(self)?, bound_chart(self, FINE)?],
            Proof::Sequence { terms, diverges: true } => {
                vec![sequence_chart(terms, true, self.verdict, self.risk.upper)]
            }
            Proof::Sequence { terms, .. } => {
                vec![sequence_chart(terms, false, self.verdict, self.risk.upper), bound_chart(self, FINE)?]
            }
        })
    }

    fn report_charts(&self) -> Result<Vec<Chart>> {
        let mut charts = self.charts()?;
        match self.proof {
            Proof::Prior { .. } => charts.extend(prior_chart(self)),
            Proof::Sequence { diverges: false, .. } => charts.push(rule_chart(self)?),
            Proof::Sequence { .. } => {}
        }
        Ok(charts)
    }

    fn sketch(&self) -> Result<Option<Chart>> {
        self.prior().map(|_| bound_chart(self, COARSE)).transpose()
    }

    fn records(&self) -> Grid {
        proof_records(&self.proof, self.verdict)
    }
}
