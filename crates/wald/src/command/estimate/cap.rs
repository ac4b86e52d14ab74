//! Each unit's estimate under a cap on its risk.

use super::problems::{Memo, Problems, poses_problem};
use super::{Fit, Rows, Tally};
use crate::bayes::Sample;
use crate::minimax::{Cap, Capped, Rung};
use crate::numeric::{largest, smallest};
use crate::rule::Problem;
use crate::spec::{Likelihood, RuleSpec};
use crate::words::{digits, exact, percent, short};
use crate::{Belief, Cost, Interval, Loss, Model, Pooling, Result};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// What the cap has solved so far.
#[derive(Clone, Default)]
pub(super) struct Caps {
    cap: Arc<OnceLock<Result<Cap>>>,
    exact: Memo<Capped>,
    rungs: Memo<Rung>,
}

/// What the cap costs and gives, over the rows.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Trade {
    /// The Bayes risk saved against the raw estimates, with the cap and without.
    savings: [f64; 2],
    /// The largest ratio of a row's risk to its raw estimate's.
    worst: f64,
    pinned: bool,
}

impl Trade {
    fn of(capped: &Capped, rows: f64) -> Self {
        Self { savings: capped.savings.map(|saving| rows * saving), worst: capped.worst, pinned: capped.pinned }
    }

    pub fn add(&mut self, other: Self) {
        self.savings = [0, 1].map(|i| self.savings[i] + other.savings[i]);
        (self.worst, self.pinned) = (self.worst.max(other.worst), self.pinned || other.pinned);
    }
}

impl Fit {
    /// Replaces the Bayes estimates of these distinct rows by the capped ones, if the call has a cap.
    pub(super) fn apply_cap(&self, belief: &Belief, sample: &Sample, rows: &mut Rows) -> Result<()> {
        let (Some((family, cost, &RuleSpec::Capped(_, ratio))), Some(prior)) = (self.parts(), self.prior()) else {
            return Ok(());
        };
        require!(family.pooling() != Pooling::Statistic, "a cap needs one of the built-in models");
        let cap = self.caps.cap.get_or_init(|| Cap::new(prior, belief, ratio)).as_ref().map_err(Clone::clone)?;
        let mut times = vec![f64::from(rows.index.is_none()); sample.len()];
        rows.index.iter().flatten().for_each(|&place| times[place as usize] += 1.0);
        let fixed_size = matches!(&self.plan.formula.likelihood, Likelihood::One { argument, .. } if argument.expr.number().is_some());
        let scales =
            family.parameters() == Interval::LINE && matches!(cost.loss, Loss::Squared) && cost.target.is_identity();
        let mut capped = rows.columns[0].clone();
        match scales && ratio > 1.0 && !fixed_size {
            true => self.blend_rungs(cap, cost, sample, &times, &mut capped, &mut rows.tally)?,
            false => self.solve_each(cap, cost, sample, &times, &mut capped, &mut rows.tally)?,
        }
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

    fn solve_each(
        &self,
        cap: &Cap,
        cost: &Arc<Cost>,
        sample: &Sample,
        times: &[f64],
        out: &mut [f64],
        tally: &mut Tally,
    ) -> Result<()> {
        let monitor = &self.plan.options.monitor;
        let problems = Problems::new(cost, monitor, sample, &[1.0]);
        let groups = problems.groups();
        let apply = |group: &&[u32], capped: &Arc<Capped>| {
            let (y, count): (Vec<f64>, Vec<f64>) =
                group.iter().map(|&row| (sample.x[row as usize], times[row as usize])).unzip();
            Ok((capped.rule.actions(&y)?, Trade::of(capped, count.iter().sum()), capped.converged))
        };
        let applied =
            self.caps.exact.each(monitor, &groups, |group| problems.of(group), |p, near| cap.solve(p, near), apply)?;
        for (group, (actions, trade, converged)) in groups.iter().zip(applied) {
            group.iter().zip(actions).for_each(|(&row, action)| out[row as usize] = action);
            tally.trade.add(trade);
            tally.unconverged += usize::from(!converged);
        }
        Ok(())
    }

    /// For a normal mean under squared error, a rule that meets the cap in standard units meets it at any standard
    /// error, and so does a blend of two such rules. So the cap is solved on a ladder of standard errors only.
    fn blend_rungs(
        &self,
        cap: &Cap,
        cost: &Arc<Cost>,
        sample: &Sample,
        times: &[f64],
        out: &mut [f64],
        tally: &mut Tally,
    ) -> Result<()> {
        let (monitor, range) = (&self.plan.options.monitor, cost.range);
        // A range must be widened by one step of the ladder to hold a neighbour's, so then the steps are short.
        let step = std::f64::consts::LN_2 / if range == Interval::LINE { 8.0 } else { 128.0 };
        let [low, high] =
            [range.low, range.high].map(|end| cap.outline.median + (end - cap.outline.median) * step.exp());
        let wider = Arc::new(Cost::new(Loss::Squared, None, &cost.family, Interval::new(low, high))?);
        let unit = if cap.outline.spread > 0.0 { cap.outline.spread } else { 1.0 };
        let heights = each!(&sample.size, |size| -0.5 * crate::numeric::vector::ln(size * unit * unit) / step);
        let posed = || (0..sample.len()).filter(|&row| poses_problem(sample, row));
        let (bottom, top) =
            (smallest(posed().map(|row| heights[row])).floor(), largest(posed().map(|row| heights[row])));
        let place = |row: usize| ((heights[row] - bottom) as usize, heights[row] - heights[row].floor());
        let mut used = vec![None::<f64>; (top - bottom + 2.0) as usize];
        for row in posed() {
            let (rung, share) = place(row);
            *used[rung].get_or_insert(0.0) += times[row] * (1.0 - share);
            *used[rung + 1].get_or_insert(0.0) += times[row] * share;
        }
        let needed: Vec<usize> = (0..used.len()).filter(|&rung| used[rung].is_some()).collect();
        let problem = |&rung: &usize| {
            let sd = unit * ((bottom + rung as f64) * step).exp();
            Ok(Problem::new(Model::of_size(&cost.family, 1.0 / (sd * sd), 1.0)?, wider.clone())?.watched(monitor))
        };
        let solved = self.caps.rungs.each(
            monitor,
            &needed,
            problem,
            |p, near| Rung::new(cap, p, near),
            |_, rung| Ok(rung.clone()),
        )?;
        let mut ladder = vec![None; used.len()];
        for (&place, rung) in needed.iter().zip(&solved) {
            ladder[place] = Some(&**rung);
            tally.trade.add(Trade::of(&rung.capped, used[place].unwrap_or(0.0)));
            tally.unconverged += usize::from(!rung.capped.converged);
        }
        let blend = |(row, out): (usize, &mut f64)| {
            let ((rung, share), sd) = (place(row), 1.0 / sample.size[row].sqrt());
            let z = (sample.x[row] - cap.outline.median) / sd;
            let shift = |rung: Option<&Rung>| rung.map_or(Ok(0.0), |rung| rung.shift(z));
            *out = range
                .clip(sample.x[row] + sd * ((1.0 - share) * shift(ladder[rung])? + share * shift(ladder[rung + 1])?));
            Ok(())
        };
        out.par_iter_mut()
            .enumerate()
            .with_min_len(4096)
            .filter(|(row, _)| poses_problem(sample, *row))
            .try_for_each(blend)
    }

    /// The trade that the cap makes.
    pub(super) fn cap_summary(&self, tally: &Tally) -> Vec<String> {
        let (Some((_, cost, &RuleSpec::Capped(_, ratio))), Trade { savings, worst, pinned }) =
            (self.parts(), tally.trade)
        else {
            return Vec::new();
        };
        let mut lines = vec![format!(
            "`estimate` is the best estimate of {} whose risk stays under {} times the raw estimate's, whatever theta is. \
             `lower` to `upper` is the prior's own {} posterior interval.",
            cost.target(),
            exact(ratio),
            percent(self.level())
        )];
        if let Some(kept) = tally.trade.kept() {
            let most = digits(worst, 4);
            lines.push(format!(
                "The cap keeps {} of what the prior's own rule saves against the raw estimates. In return, the worst case is \
                 {most} times the raw estimate's risk.",
                percent(kept)
            ));
        }
        lines.extend(self.belief().filter(|_| pinned && savings[1] > 0.0).map(range_advice));
        lines
    }
}

/// Which counts must keep their raw estimates, and a range that would free them.
fn range_advice(belief: &Belief) -> String {
    let (range, space) = (belief.range(), belief.family().parameters());
    let quantile = |p: f64| belief.distribution().map_or(f64::NAN, |prior| prior.quantile(crate::Tails::below(p)));
    let (low, median, high) = (quantile(1e-4), quantile(0.5), quantile(1.0 - 1e-4));
    let (at_low, at_high) = (range.low == space.low, range.high == space.high && space.is_bounded());
    let forced = match (at_low, at_high) {
        (true, true) => {
            "0 and 1, where the raw estimate has no risk, so a count of 0 must be estimated as 0 and a full count as 1"
        }
        (true, false) => "0, where the raw estimate has no risk, so a count of 0 must be estimated as 0",
        _ => "1, where the raw estimate has no risk, so the one count that is then possible must be estimated as 1",
    };
    // A bound that is all but at the edge would free nothing.
    let useful = (!at_low || low > 0.01 * median) && (!at_high || 1.0 - high > 0.01 * (1.0 - median));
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

impl Trade {
    /// The share of the uncapped rule's saving that is kept.
    pub fn kept(&self) -> Option<f64> {
        (self.savings[1] > 0.0).then(|| (self.savings[0] / self.savings[1]).min(1.0))
    }

    pub fn to_json(self) -> serde_json::Value {
        serde_json::json!({"saving_kept": self.kept(), "max_risk_ratio": self.worst})
    }
}
