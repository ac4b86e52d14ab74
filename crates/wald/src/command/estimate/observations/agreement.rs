//! Whether rows that are pooled into one sample agree.

use crate::Result;
use crate::command::estimate::Check;
use crate::command::estimate::applied::Applied;
use crate::command::estimate::call::Call;
use crate::command::estimate::learnt::report::p_words;
use crate::command::estimate::method::Addition;
use crate::learn::Heterogeneity;
use crate::spec::ModelSpec;
use crate::words::short;
use std::sync::Arc;

struct Agreement;

pub(in crate::command::estimate) fn plan(call: &mut Call) -> Result<Option<Arc<dyn Addition>>> {
    Ok(call.options.pool.then(|| Arc::new(Agreement) as _))
}

impl Addition for Agreement {
    fn streams(&self) -> bool {
        false
    }

    fn add(&self, applied: &mut Applied) -> Result<()> {
        let call = applied.call;
        let (ModelSpec::One { family, argument }, Some((groups, [_]))) =
            (&call.formula.likelihood, applied.layout.samples)
        else {
            return Ok(());
        };
        // Rows that a filter left out may hold anything, and then there is no test.
        let Ok(mut rows) = call.plain_rows((&**family, argument), applied.frame) else { return Ok(()) };
        let left_out = rows.sample.x.iter_mut().enumerate().filter(|(row, _)| groups.of(*row).is_none());
        left_out.for_each(|(_, x)| *x = f64::NAN);
        let found = Heterogeneity::of(&**family, &rows.sample, rows.frequency.as_deref());
        applied.rows.tally.checks.extend(found.map(check));
        Ok(())
    }
}

fn check(found @ Heterogeneity { q, df, p_value, i_squared, .. }: Heterogeneity) -> Check {
    let p = p_words(p_value);
    let figures = format!("Q = {} on {} df, {p}", short(q), short(df));
    let message = match found.passes() {
        true => format!("The pooled rows agree about as well as their noise allows ({figures})."),
        false => format!(
            "The pooled rows differ by more than their noise allows ({figures}), so they do not share one theta, and \
             this interval is too narrow. Leave out --pool to get each row's own, and their mean."
        ),
    };
    Check::new(
        "pooling",
        found.passes(),
        message,
        &[("q", q), ("df", df), ("p_value", p_value), ("i_squared", i_squared)],
    )
}
