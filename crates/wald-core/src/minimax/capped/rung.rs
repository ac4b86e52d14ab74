//! A normal mean's capped rule at one standard error, tabulated in standard units.

use super::{Cap, Capped};
use crate::numeric::largest;
use crate::rule::{Form, Problem};
use crate::{Interval, Result};

/// Entries of the table to a standard error.
const PER_SD: f64 = 32.0;

/// The shift δ(z) − z, where z counts standard errors from the prior's median.
pub struct Rung {
    pub capped: Capped,
    median: f64,
    /// The z of the first entry.
    first: f64,
    shifts: Vec<f64>,
}

impl Rung {
    pub fn new(cap: &Cap, problem: &Problem, near: Option<&Self>) -> Result<Self> {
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

    pub fn shift(&self, z: f64) -> Result<f64> {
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
