//! The rows that a prior is fitted to.

use super::form::{Component, Form};
use super::marginal::{BLOCK, Terms};
use crate::Data;
use crate::bayes::Sample;
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

/// Rows that all inform the prior.
#[derive(Clone)]
pub(crate) struct Units<'a> {
    pub form: Form,
    pub x: Cow<'a, [f64]>,
    pub size: Cow<'a, [f64]>,
    /// How many units each row stands for, if not one.
    pub frequency: Option<Cow<'a, [f64]>>,
    /// What covariates add to each row's prior centre.
    pub shift: Option<Cow<'a, [f64]>>,
    /// The number of units.
    pub count: f64,
}

impl<'a> Units<'a> {
    /// The rows that inform the prior, and their places if that is not all of them.
    pub fn select(form: Form, sample: &'a Sample, frequency: Option<&'a [f64]>) -> (Self, Option<Vec<usize>>) {
        let informs = |row: &usize| form.informs(sample.data(*row)) && frequency.is_none_or(|f| f[*row] > 0.0);
        let all = || 0..sample.len();
        let kept: Option<Vec<usize>> = (!all().all(|row| informs(&row))).then(|| all().filter(informs).collect());
        let pick = |column: &'a [f64]| -> Cow<[f64]> {
            kept.as_ref().map_or(column.into(), |kept| kept.iter().map(|&row| column[row]).collect())
        };
        (Self::new(form, pick(&sample.x), pick(&sample.size), frequency.map(pick)), kept)
    }

    pub fn new(form: Form, x: Cow<'a, [f64]>, size: Cow<'a, [f64]>, frequency: Option<Cow<'a, [f64]>>) -> Self {
        let count = frequency.as_ref().map_or(x.len() as f64, |frequency| frequency.iter().sum());
        Self { form, x, size, frequency, shift: None, count }
    }

    pub fn len(&self) -> usize {
        self.x.len()
    }

    #[inline]
    pub fn data(&self, row: usize) -> Data {
        Data { x: self.x[row], size: self.size[row] }
    }

    #[inline]
    pub fn weight(&self, row: usize) -> f64 {
        self.frequency.as_ref().map_or(1.0, |frequency| frequency[row])
    }

    /// The weights of a block of rows.
    pub fn weights(&self, rows: Range<usize>) -> &[f64] {
        self.frequency.as_ref().map_or(&[1.0; BLOCK][..rows.len()], |frequency| &frequency[rows])
    }

    pub fn shift(&self, row: usize) -> f64 {
        self.shift.as_ref().map_or(0.0, |shift| shift[row])
    }

    /// Computes a block's terms under one component.
    pub fn terms(&self, component: Component, rows: Range<usize>, out: &mut Terms) {
        let shift = self.shift.as_ref().map(|shift| &shift[rows.clone()]);
        out.fill(self.form, component, &self.x[rows.clone()], &self.size[rows], shift);
    }

    /// Adds up `width` sums, to which `add` contributes one block of rows at a time, with some scratch space.
    /// The rows are cut up in the same way on any number of threads.
    pub fn sum<S>(
        &self,
        width: usize,
        scratch: impl Fn() -> S + Sync,
        add: impl Fn(Range<usize>, &mut S, &mut [f64]) + Sync,
    ) -> Vec<f64> {
        // Wide sums take longer stretches, so that the partial sums stay smaller than the rows.
        let stretch = (32 * BLOCK).max(width.next_multiple_of(BLOCK));
        let partial = |index: usize| {
            let (mut sums, mut scratch) = (vec![0.0; width], scratch());
            let end = self.len().min((index + 1) * stretch);
            for start in (index * stretch..end).step_by(BLOCK) {
                add(start..end.min(start + BLOCK), &mut scratch, &mut sums);
            }
            sums
        };
        if self.len() <= stretch {
            return partial(0);
        }
        let partials: Vec<Vec<f64>> = (0..self.len().div_ceil(stretch)).into_par_iter().map(partial).collect();
        (0..width).map(|i| partials.iter().map(|sums| sums[i]).sum()).collect()
    }

    /// All the rows as one sample.
    pub fn pooled(&self) -> Data {
        let total = |column: &dyn Fn(usize) -> f64| (0..self.len()).map(|row| self.weight(row) * column(row)).sum();
        let size: f64 = total(&|row| self.size[row]);
        let x = match self.form {
            Form::Normal | Form::Variance => {
                // Distances from the most precise row keep equal values exact.
                let best = (0..self.len()).max_by(|&a, &b| self.size[a].total_cmp(&self.size[b]));
                let base = best.filter(|_| self.form == Form::Normal).map_or(0.0, |row| self.x[row]);
                base + total(&|row| self.size[row] / size * (self.x[row] - base))
            }
            _ => total(&|row| self.x[row]),
        };
        Data { x, size }
    }

    /// The centre that fits all the rows as one, kept finite.
    pub fn pooled_centre(&self) -> f64 {
        let (a, b) = self.form.pair(self.pooled());
        let shift = (0..self.len()).map(|row| self.weight(row) * self.shift(row)).sum::<f64>() / self.count;
        let centre = match self.form {
            Form::Poisson => a.max(0.5).ln() - b.ln(),
            Form::Binomial | Form::NegBinomial => (a + 0.5).ln() - (b + 0.5).ln(),
            form => form.position(self.pooled(), 0.0),
        };
        centre - shift
    }

    /// Each row's raw estimate as a centre, kept finite by a pull towards another.
    pub fn positions(&self, towards: f64) -> Vec<f64> {
        let position = |row: usize| self.form.position(self.data(row), towards + self.shift(row)) - self.shift(row);
        (0..self.len()).map(position).collect()
    }

    /// Each row's information about the centre.
    pub fn informations(&self, centre: f64) -> Vec<f64> {
        (0..self.len()).map(|row| self.form.information(self.size[row], centre + self.shift(row))).collect()
    }

    /// The value that has this share of the units at or below it.
    pub fn quantile(&self, values: &[f64], share: f64) -> f64 {
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_unstable_by(|&a, &b| values[a].total_cmp(&values[b]));
        let mut below = 0.0;
        let reaches = |row: &&usize| {
            below += self.weight(**row);
            below >= share * self.count * (1.0 - 1e-12)
        };
        order.iter().find(reaches).or(order.last()).map_or(f64::NAN, |&row| values[row])
    }
}
