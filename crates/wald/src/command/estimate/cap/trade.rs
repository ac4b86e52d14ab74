//! What a cap costs and gives, in numbers and in words.

use super::Trade;
use crate::command::estimate::Tally;
use crate::command::estimate::call::Call;
use crate::command::estimate::learnt::PriorFit;
use crate::words::{digits, exact, percent, short};
use crate::{Belief, ToJson};

impl ToJson for Trade {
    fn to_json(&self) -> serde_json::Value {
        serde_json::json!({"saving_kept": self.kept(), "max_risk_ratio": self.worst})
    }
}

impl PriorFit {
    /// The trade that the cap makes.
    pub(in crate::command::estimate) fn cap_summary(&self, call: &Call, ratio: f64, tally: &Tally) -> Vec<String> {
        let (cost, Trade { savings, worst, pinned, .. }) = (&self.plan.cost, tally.trade);
        let mut lines = vec![format!(
            "`estimate` is the best estimate of {} whose risk stays under {} times the raw estimate's, whatever theta is. \
             `lower` to `upper` is the prior's own {} posterior interval.",
            cost.target(),
            exact(ratio),
            percent(call.level())
        )];
        if let Some(kept) = tally.trade.kept() {
            let most = digits(worst, 4);
            lines.push(format!(
                "The cap keeps {} of what the prior's own rule saves against the raw estimates. In return, the worst case is \
                 {most} times the raw estimate's risk.",
                percent(kept)
            ));
        }
        lines.extend((pinned && savings[1] > 0.0).then(|| range_advice(&self.belief)));
        lines
    }
}

/// Which counts must keep their raw estimates, and a range that would free them.
fn range_advice(belief: &Belief) -> String {
    /// The share of the prior that the range leaves out at each end.
    const TAIL: f64 = 1e-4;
    /// A bound that is nearer the edge than this share of the median's distance would free nothing.
    const CLEAR: f64 = 0.01;
    let (range, space) = (belief.range(), belief.family().parameters());
    let quantile = |p: f64| belief.distribution().map_or(f64::NAN, |prior| prior.quantile(crate::Tails::below(p)));
    let (low, median, high) = (quantile(TAIL), quantile(0.5), quantile(1.0 - TAIL));
    let (at_low, at_high) = (range.low == space.low, range.high == space.high && space.is_bounded());
    let forced = match (at_low, at_high) {
        (true, true) => {
            "0 and 1, where the raw estimate has no risk, so a count of 0 must be estimated as 0 and a full count as 1"
        }
        (true, false) => "0, where the raw estimate has no risk, so a count of 0 must be estimated as 0",
        _ => "1, where the raw estimate has no risk, so the one count that is then possible must be estimated as 1",
    };
    let useful = (!at_low || low > CLEAR * median) && (!at_high || 1.0 - high > CLEAR * (1.0 - median));
    let end = |moved: bool, to: f64, from: f64| match (moved, from.is_finite()) {
        (true, _) => short(to),
        (false, true) => exact(from),
        (false, false) => String::new(),
    };
    let example = format!(", such as `--range {}..{}`", end(at_low, low, range.low), end(at_high, high, range.high));
    format!(
        "The range reaches {forced}. If theta cannot be so extreme, give a --range{}.",
        if useful { &example } else { "" }
    )
}
