//! The columns of `wald choose`.

use super::decision::{Decision, Tests};
use super::{Table, crossed};
use crate::command::estimate::applied::Applied;
use crate::command::estimate::call::Call;
use crate::command::estimate::observations::Groups;
use crate::command::estimate::rows::Values;
use crate::compare::{Best, Choice, Choosing, Contrasts, choose};
use crate::words::{percent, suggestion};
use crate::{Error, Result};
use std::sync::Arc;

/// The most values of the control's column that a refusal lists.
const MOST_LISTED: usize = 12;

/// The number of tests whose chosen arm has no raw value, or a worse one than another arm.
fn led_by_prior(choice: &Choice, choosing: &Choosing, raw: &[f64]) -> usize {
    let sign = if choosing.best == Best::Lowest { -1.0 } else { 1.0 };
    let is_led = |arms: &&[u32]| {
        let chosen =
            arms.iter().find(|arm| choice.chosen[**arm as usize] == 1.0).and_then(|arm| raw.get(*arm as usize));
        chosen.is_some_and(|own| own.is_nan() || arms.iter().any(|arm| sign * raw[*arm as usize] > sign * own))
    };
    choosing.tests.lists().filter(is_led).count()
}

pub(super) struct Plan {
    /// The place among the needs of the column that names the tests.
    tests: Option<usize>,
    /// That of the control's column, and the control's value there.
    control: Option<(usize, String)>,
}

impl Plan {
    pub fn new(call: &mut Call) -> Result<Self> {
        let tests = call.options.group.clone().map(|name| call.labels(&name));
        let Some(control) = call.options.control.clone() else { return Ok(Self { tests, control: None }) };
        let sides = control.split_once('=').map(|(column, value)| (column.trim(), value.trim().trim_matches('"')));
        let Some((column, value)) = sides.filter(|(column, value)| !column.is_empty() && !value.is_empty()) else {
            refuse!("--control takes a column and the control's value in it, as in arm=A")
        };
        Ok(Self { tests, control: Some((call.labels(column), value.into())) })
    }

    pub fn control_column(&self) -> Option<usize> {
        self.control.as_ref().map(|control| control.0)
    }

    /// Whether each unit is a control. A number matches however it is written.
    fn controls(applied: &Applied, need: usize, value: &str) -> Result<Vec<bool>> {
        let Groups { labels, of_row, .. } = Groups::of_column(applied.frame.columns[need]);
        let same_number = |label: &str| label.parse::<f64>().is_ok_and(|number| value.parse() == Ok(number));
        let matches: Vec<bool> = labels.iter().map(|label| label.trim() == value || same_number(label)).collect();
        if !matches.contains(&true) && applied.frame.rows > 0 {
            let known: Vec<&str> = labels.iter().take(MOST_LISTED).map(String::as_str).collect();
            let (column, advice) = (&applied.call.needs[need].name, suggestion(value, &known));
            refuse!("no row has `{value}` in the column `{column}`, so no test has a control. {advice}");
        }
        let codes = applied.layout.codes(of_row, "the column of --control")?;
        Ok(codes.into_iter().map(|code| matches.get(code as usize) == Some(&true)).collect())
    }

    pub fn add(&self, table: &Table, applied: &mut Applied) -> Result<()> {
        let call = applied.call;
        let codes = self.tests.map_or_else(|| Ok(vec![0; applied.count()]), |need| applied.codes(need, "--group"))?;
        let tests = crossed(codes, table.by.as_deref());
        let controls = self.control.as_ref().map(|(need, value)| Self::controls(applied, *need, value)).transpose()?;
        let choosing = Choosing {
            tests: &tests,
            best: call.best(),
            controls: controls.as_deref(),
            level: call.level(),
            monitor: &call.options.monitor,
        };
        let choice = choose(table.posteriors, &choosing).map_err(|error| applied.blame(error))?;
        if applied.frame.rows > 0 {
            let counts = Tests::of(&choice.verdicts);
            if counts.decided == 0 {
                return Err(Error::new(counts.refusal(self.tests.is_some())));
            }
            let mut decision = Decision::new(counts, &choice, &choosing, |unit| table.name(applied, unit));
            if call.has_default_prior() && !call.learns_by_default() {
                decision.led_by_prior = led_by_prior(&choice, &choosing, &applied.units.observed().raw);
            }
            applied.rows.tally.findings.insert(0, Arc::new(decision));
        }
        let Choice { p_best, expected_loss, chosen, contrasts, .. } = choice;
        applied.push_units("p_best", p_best);
        applied.push_units("expected_loss", expected_loss);
        applied.push_units("chosen", chosen);
        applied.rows.set_values("chosen", Values::Truths);
        if let Some(Contrasts { p_better, difference, lift }) = contrasts {
            applied.push_units("p_better", p_better);
            for (name, columns) in [("difference", difference), ("lift", lift)] {
                for (end, column) in ["", "_lower", "_upper"].into_iter().zip(columns) {
                    applied.push_units(&format!("{name}{end}"), column);
                }
            }
        }
        Ok(())
    }

    pub fn legend(&self, call: &Call) -> Vec<String> {
        let mut lines = vec![format!(
            "`p_best` is the chance that an arm has the {} theta in its test, and `expected_loss` is how far it is \
             expected to fall short of the best. `chosen` marks the least.",
            call.best_word()
        )];
        lines.extend(self.control.as_ref().map(|_| {
            format!(
                "`p_better` is the chance that an arm beats the control. `difference` is its theta less the control's, \
                 and `lift` is their ratio less 1 where both are positive, each with its {} interval.",
                percent(call.level())
            )
        }));
        lines
    }
}
