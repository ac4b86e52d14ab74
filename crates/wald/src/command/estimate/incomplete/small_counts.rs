//! Tables that were stripped of their small counts, and do not say so.

use crate::Result;
use crate::command::estimate::Check;
use crate::command::estimate::call::Input;
use crate::command::estimate::observations::{Reading, of_row};
use crate::incomplete::SmallCounts;
use crate::model::ConjugateForm;
use crate::spec::ModelSpec;
use crate::words::exact;

/// No agency suppresses counts as large as this, so blanks among larger ones are only missing.
const NEVER_SUPPRESSED: f64 = 1000.0;

impl Input<'_> {
    /// Refuses to learn from counts whose small ones are absent beyond doubt. Where some are blank and the doubt
    /// remains, gives a failed check.
    pub(in crate::command::estimate) fn check_small_counts(&self) -> Result<Option<Check>> {
        let call = self.call;
        let (Reading::Counts(_), ModelSpec::One { family, argument }) = (&call.reading, &call.formula.likelihood)
        else {
            return Ok(None);
        };
        let (form, units) = (family.conjugate_form(), self.observations()?);
        let declared = call.options.truncated.is_some() || units.inexact.hidden().is_some();
        if declared || call.n != 1.0 || form == Some(ConjugateForm::NegBinomial) {
            return Ok(None);
        }
        let unpooled = call.pools().then(|| call.plain_rows((&**family, argument), self.frame)).transpose()?;
        let rows = unpooled.as_ref().unwrap_or(units);
        let is_blank = |row: &usize| of_row(&rows.x, *row).is_nan() && of_row(&rows.argument, *row) > 0.0;
        let blanks = if rows.missing == 0 { 0 } else { (0..rows.sample.len()).filter(is_blank).count() };
        let trials = form == Some(ConjugateForm::Binomial);
        let small = SmallCounts::of(&rows.sample, rows.frequency.as_deref(), trials, blanks > 0);

        let (low, high, least) = (u8::from(small.zeros), exact(small.least - 1.0), exact(small.least));
        let lacking = match small.zeros {
            true => format!("no count is from 1 to {high}"),
            false if small.least == 1.0 => "no count is 0".into(),
            false => format!("no count is under {least}"),
        };
        let censored = format!("If a blank hides such a count, add --censored '={low}..{high}'");
        let complete = "If nothing was hidden or left out, say so with --truncated 0..";
        require!(
            !small.are_absent(),
            "{lacking}, though the rows just above show that many should be, and a prior learnt without them would \
             be too high. {censored}. If such rows were left out, add --truncated {least}.. {complete}"
        );
        let doubtful = blanks > 0 && small.are_unseen() && small.least < NEVER_SUPPRESSED;
        Ok(doubtful.then(|| {
            let blank = if blanks == 1 { "1 count is blank".into() } else { format!("{blanks} counts are blank") };
            let message = format!("{blank}, and {lacking}. {censored}, or the estimates are too high. {complete}");
            Check::new("blanks", false, message, &[("blanks", blanks as f64), ("least", small.least)])
        }))
    }
}
