//! Capped rules for normal rows with any number of standard errors.
//!
//! For a normal mean under squared error, a rule that meets the cap in standard units meets it at any standard error,
//! and so does a blend of two such rules. So the cap is solved on a ladder of standard errors only.

use super::table::{Rows, Trade};
use super::{Cap, Capped};
use crate::numeric::vector::ln;
use crate::numeric::{largest, smallest};
use crate::rule::{Form, Memo, Problem, poses_problem};
use crate::{Cost, Interval, Loss, Model, Result};
use rayon::prelude::*;
use std::sync::Arc;

/// Entries of the table to a standard error.
const PER_SD: f64 = 32.0;

/// The capped rule at one standard error, as a table of the shift δ(z) − z, where z counts standard errors from the prior's median.
pub(super) struct Standardised {
    capped: Capped,
    median: f64,
    /// The z of the first entry.
    first: f64,
    shifts: Vec<f64>,
}

impl Standardised {
    fn new(cap: &Cap, problem: &Problem, near: Option<&Self>) -> Result<Self> {
        let (capped, sd) = (cap.solve(problem, near.map(|near| &near.capped))?, problem.model.standard_error(0.0));
        let reach = if let Form::Blend(blend) = &capped.rule.form { blend.reach } else { Interval::LINE };
        let table = reach.intersect(Interval::new(problem.range().low - 12.0 * sd, problem.range().high + 12.0 * sd));
        let count = if table.is_bounded() { (table.width() / sd * PER_SD) as usize } else { 0 };
        let y: Vec<f64> = (0..count).map(|i| table.low + sd * i as f64 / PER_SD).collect();
        let shifts = each!(&capped.rule.actions(&y)?, &y, |d, y| (d - y) / sd);
        // A cubic misses by 3/128 of the fourth difference. A little more of the raw estimate makes room for that.
        let fourth = shifts.windows(5).map(|s| (s[0] + s[4] - 4.0 * (s[1] + s[3]) + 6.0 * s[2]).abs());
        let miss = 0.03 * largest(fourth).max(0.0);
        let share = (1.0 - 2.0 * miss * cap.ratio.sqrt() / (cap.ratio - 1.0)).max(0.0);
        let (first, shifts) = ((table.low - cap.grid.median) / sd, each!(&shifts, |shift| share * shift));
        Ok(Self { capped, median: cap.grid.median, first, shifts })
    }

    fn shift(&self, z: f64) -> Result<f64> {
        let place = (z - self.first) * PER_SD;
        if place >= 1.0 && place + 2.0 < self.shifts.len() as f64 {
            let (i, t) = (place as usize, place - (place as usize) as f64);
            let [a, b, c, d] = [i - 1, i, i + 1, i + 2].map(|i| self.shifts[i]);
            let outer = t * (t - 1.0) * ((t + 1.0) * d - (t - 2.0) * a) / 6.0;
            return Ok(outer + (t + 1.0) * (t - 2.0) * ((t - 1.0) * b - t * c) / 2.0);
        }
        let sd = self.capped.rule.problem.model.standard_error(0.0);
        let y = self.median + sd * z;
        Ok((self.capped.rule.actions(&[y])?[0] - y) / sd)
    }
}

/// Gives each row a blend of the rules at the standard errors on either side of its own.
pub(super) fn estimates(cap: &Cap, memo: &Memo<Standardised>, rows: &Rows, out: &mut [f64]) -> Result<Trade> {
    let Rows { monitor, cost, sample, times, .. } = rows;
    let range = cost.range;
    // A range must be widened by one step of the ladder to hold a neighbour's, so then the steps are short.
    let step = std::f64::consts::LN_2 / if range == Interval::LINE { 8.0 } else { 128.0 };
    let [low, high] = [range.low, range.high].map(|end| cap.grid.median + (end - cap.grid.median) * step.exp());
    let wider = Arc::new(Cost::new(Loss::Squared, None, &cost.family, Interval::new(low, high))?);
    let unit = if cap.grid.spread > 0.0 { cap.grid.spread } else { 1.0 };
    let heights = each!(&sample.size, |size| -0.5 * ln(size * unit * unit) / step);
    let posed = || (0..sample.len()).filter(|&row| poses_problem(sample, row));
    let (bottom, top) = (smallest(posed().map(|row| heights[row])).floor(), largest(posed().map(|row| heights[row])));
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
    let solved =
        memo.each(monitor, &needed, problem, |p, near| Standardised::new(cap, p, near), |_, rung| Ok(rung.clone()))?;
    let mut trade = Trade::default();
    let mut ladder = vec![None; used.len()];
    for (&place, rung) in needed.iter().zip(&solved) {
        ladder[place] = Some(&**rung);
        trade.add(Trade::of(&rung.capped, used[place].unwrap_or(0.0)));
    }
    let blend = |(row, out): (usize, &mut f64)| {
        let ((rung, share), sd) = (place(row), 1.0 / sample.size[row].sqrt());
        let z = (sample.x[row] - cap.grid.median) / sd;
        let shift = |rung: Option<&Standardised>| rung.map_or(Ok(0.0), |rung| rung.shift(z));
        *out =
            range.clip(sample.x[row] + sd * ((1.0 - share) * shift(ladder[rung])? + share * shift(ladder[rung + 1])?));
        Ok(())
    };
    out.par_iter_mut()
        .enumerate()
        .with_min_len(4096)
        .filter(|(row, _)| poses_problem(sample, *row))
        .try_for_each(blend)?;
    Ok(trade)
}
