//! Each unit's estimate under a cap on its risk.

mod trade;

pub(super) use trade::Trade;

use super::observations::Observations;
use super::problems::{Memo, Problems, poses_problem};
use super::{Fit, Rows, Tally};
use crate::minimax::{Cap, Capped, Rung};
use crate::numeric::{largest, smallest};
use crate::posterior::Sample;
use crate::rule::Problem;
use crate::spec::{Likelihood, RuleSpec};
use crate::{Belief, Cost, Interval, Loss, Model, Monitor, Pooling, Result};
use rayon::prelude::*;
use std::sync::{Arc, OnceLock};

/// What the cap has solved so far.
#[derive(Clone, Default)]
pub(super) struct Caps {
    cap: Arc<OnceLock<Result<Cap>>>,
    exact: Memo<Capped>,
    rungs: Memo<Rung>,
}

impl Fit {
    /// Replaces the Bayes estimates of these distinct rows by the capped ones, if the call has a cap.
    pub(super) fn apply_cap(
        &self,
        belief: &Belief,
        units: &Observations,
        sample: &Sample,
        rows: &mut Rows,
    ) -> Result<()> {
        let (Some((family, cost, &RuleSpec::Capped(_, ratio))), Some(prior)) = (self.parts(), self.prior()) else {
            return Ok(());
        };
        require!(family.pooling() != Pooling::Statistic, "a cap needs one of the built-in models");
        let cap = self.caps.cap.get_or_init(|| Cap::new(prior, belief, ratio)).as_ref().map_err(Clone::clone)?;
        let mut times = vec![0.0; sample.len()];
        for unit in 0..units.sample.len() {
            times[rows.place(unit)] += units.frequency.as_ref().map_or(1.0, |frequency| frequency[unit].max(0.0));
        }
        let fixed_size = matches!(&self.plan.formula.likelihood, Likelihood::One { argument, .. } if argument.expr.number().is_some());
        let scales =
            family.parameters() == Interval::LINE && matches!(cost.loss, Loss::Squared) && cost.target.is_identity();
        let mut capped = rows.columns[0].clone();
        let job = CappedRows { caps: &self.caps, monitor: &self.plan.options.monitor, cap, cost, sample, times };
        match scales && ratio > 1.0 && !fixed_size {
            true => job.blend_rungs(&mut capped, &mut rows.tally)?,
            false => job.solve_each(&mut capped, &mut rows.tally)?,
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
}

/// Distinct rows under a cap.
struct CappedRows<'a> {
    caps: &'a Caps,
    monitor: &'a Monitor,
    cap: &'a Cap,
    cost: &'a Arc<Cost>,
    sample: &'a Sample,
    /// The number of units that each row stands for.
    times: Vec<f64>,
}

impl CappedRows<'_> {
    /// Solves each distinct size of sample as a problem of its own.
    fn solve_each(&self, out: &mut [f64], tally: &mut Tally) -> Result<()> {
        let Self { monitor, cap, cost, sample, times, .. } = self;
        let problems = Problems::new(cost, monitor, sample, &[1.0]);
        let groups = problems.groups();
        let apply = |group: &&[u32], capped: &Arc<Capped>| {
            let (y, count): (Vec<f64>, Vec<f64>) =
                group.iter().map(|&row| (sample.x[row as usize], times[row as usize])).unzip();
            Ok((capped.rule.actions_of_many(&y)?, Trade::of(capped, count.iter().sum()), capped.converged))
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
    fn blend_rungs(&self, out: &mut [f64], tally: &mut Tally) -> Result<()> {
        let (Self { monitor, cap, cost, sample, times, .. }, range) = (self, self.cost.range);
        // A range must be widened by one step of the ladder to hold a neighbour's, so then the steps are short.
        let step = std::f64::consts::LN_2 / if range == Interval::LINE { 8.0 } else { 128.0 };
        let [low, high] = [range.low, range.high].map(|end| cap.grid.median + (end - cap.grid.median) * step.exp());
        let wider = Arc::new(Cost::new(Loss::Squared, None, &cost.family, Interval::new(low, high))?);
        let unit = if cap.grid.spread > 0.0 { cap.grid.spread } else { 1.0 };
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
            let z = (sample.x[row] - cap.grid.median) / sd;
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
}
