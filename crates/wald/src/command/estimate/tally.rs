//! Totals over a table's rows.

use super::Check;
use super::method::Finding;
use std::sync::Arc;

/// What a summary needs to know about the rows. Tallies of batches add up.
#[derive(Debug, Clone, Default)]
pub struct Tally {
    /// The rows read.
    pub rows: usize,
    /// Those with a missing value.
    pub missing: usize,
    /// Those that fail `--where`.
    pub left_out: usize,
    /// Those whose standard error is 0.
    pub(super) exact: super::observations::ExactRows,
    /// The tests that these rows were put to. Of several batches', a failed one is kept.
    pub(super) checks: Vec<Check>,
    /// What was found in the table as a whole.
    pub(super) findings: Vec<Arc<dyn Finding>>,
    /// The marginal log-likelihood, if it was asked for and exists.
    pub log_likelihood: Option<f64>,
    /// Results whose posterior has no sd.
    pub(super) without_sd: usize,
    /// Problems that were solved short of their tolerance.
    pub(super) unconverged: usize,
    /// The units' probabilities of being above and below the thresholds.
    pub(super) beyond: [super::beyond::Beyond; 2],
    /// What a cap costs and gives.
    pub(super) trade: super::cap::Trade,
    /// Whether a rule had no estimate for some row that has a value.
    pub(super) unanswered: bool,
    /// The posterior in words, where there is only one.
    pub(super) explanation: Vec<String>,
    /// A range to suggest for a minimax rule.
    pub(super) advice: Option<String>,
}

impl Tally {
    /// Adds the next batch's tally.
    pub fn add(&mut self, next: Self) {
        let both = self.log_likelihood.zip(next.log_likelihood).map(|(a, b)| a + b);
        self.log_likelihood = if self.rows == 0 { next.log_likelihood } else { both };
        self.explanation = if self.rows == 0 { next.explanation } else { Vec::new() };
        self.exact.add(next.exact, self.rows);
        self.rows += next.rows;
        self.missing += next.missing;
        self.left_out += next.left_out;
        for check in next.checks {
            match self.checks.iter_mut().find(|known| known.name == check.name) {
                Some(known) if known.passed => *known = check,
                Some(_) => {}
                None => self.checks.push(check),
            }
        }
        if self.findings.is_empty() {
            self.findings = next.findings;
        }
        self.without_sd += next.without_sd;
        self.unconverged += next.unconverged;
        self.trade.add(next.trade);
        self.beyond.iter_mut().zip(next.beyond).for_each(|(side, next)| side.add(next));
        self.unanswered |= next.unanswered;
        self.advice = self.advice.take().or(next.advice);
    }
}
