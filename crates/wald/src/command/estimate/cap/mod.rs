//! Each unit's estimate under a cap on its risk.

mod trade;

pub(super) use crate::minimax::Trade;

use super::Rows;
use super::call::Call;
use super::learnt::PriorFit;
use super::method::Layout;
use crate::minimax::{self, Cap, CappedTable};
use crate::posterior::Sample;
use crate::spec::ModelSpec;
use crate::{Loss, Result};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// What the cap has solved so far.
pub(super) type Caps = Arc<OnceLock<Result<CappedTable>>>;

impl PriorFit {
    /// Replaces the Bayes estimates of these distinct rows by the capped ones, if the call has a cap.
    pub(super) fn apply_cap(
        &self,
        call: &Call,
        layout: Layout,
        units: usize,
        sample: &Sample,
        rows: &mut Rows,
    ) -> Result<()> {
        let Some(ratio) = self.plan.cap else { return Ok(()) };
        let (Self { prior, belief, .. }, cost) = (self, &self.plan.cost);
        let table = self
            .caps
            .get_or_init(|| Cap::new(prior, belief, ratio).map(CappedTable::new))
            .as_ref()
            .map_err(Clone::clone)?;
        let mut times = vec![0.0; sample.len()];
        (0..units).for_each(|unit| times[layout.place(unit)] += layout.times(unit).max(0.0));
        let one_size =
            matches!(&call.formula.likelihood, ModelSpec::One { argument, .. } if argument.expr.number().is_some());
        let mut capped = rows.columns[0].clone();
        let job = minimax::Rows { cost, sample, times: &times, one_size, monitor: &call.options.monitor };
        let trade = table.estimates(&job, &mut capped)?;
        rows.tally.trade.add(trade);
        rows.tally.unconverged += trade.unconverged;
        let bayes = std::mem::replace(&mut rows.columns[0], capped);
        if let Some(column) = rows.names.iter().position(|name| name == "expected_loss") {
            let loss = |row: usize| {
                let (action, least) = (rows.columns[0][row], rows.columns[column][row]);
                match cost.loss {
                    _ if action == bayes[row] || least.is_nan() => Ok(least),
                    Loss::Squared => Ok(least + (action - bayes[row]).powi(2)),
                    _ => cost.expected_loss(&belief.posterior(sample.data(row))?, action),
                }
            };
            rows.columns[column] = (0..sample.len()).into_par_iter().map(loss).collect::<Result<_>>()?;
        }
        Ok(())
    }
}
