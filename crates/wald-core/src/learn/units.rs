//! The rows that a prior is fitted to.

use super::form::{Component, ConjugateForm};
use super::kinds::{Columns, Kinds};
use super::marginal::{BLOCK, Terms};
use crate::numeric::order::SortOn;
use crate::numeric::threads::Share;
use crate::posterior::{Sample, distinct};
use crate::{Data, Interval};
use rayon::prelude::*;
use std::borrow::Cow;
use std::ops::Range;

/// The rows that one thread checks at a time.
const STRETCH: usize = 1 << 16;
/// The relative rounding of a sum of frequencies.
const ROUNDING: f64 = 1e-12;

/// Rows that all inform the prior.
#[derive(Clone)]
pub struct Units<'a> {
    pub form: ConjugateForm,
    pub x: Cow<'a, [f64]>,
    pub size: Cow<'a, [f64]>,
    /// How many units each row stands for, if not one.
    pub frequency: Option<Cow<'a, [f64]>>,
    /// What covariates add to each row's prior centre.
    pub shift: Option<Cow<'a, [f64]>>,
    /// What each row adds to its prior's spread.
    pub stretch: Option<Cow<'a, [f64]>>,
    /// Each row's kind, unless all are plain.
    pub kinds: Option<Kinds<'a>>,
    /// The number of units.
    pub count: f64,
}

impl<'a> Units<'a> {
    /// The rows that inform the prior, and their places if that is not all of them.
    pub fn select(form: ConjugateForm, sample: &'a Sample, frequency: Option<&'a [f64]>) -> (Self, Option<Vec<usize>>) {
        let informs = |row: &usize| form.informs(sample.data(*row)) && frequency.is_none_or(|f| f[*row] > 0.0);
        let all = || 0..sample.len();
        let stretches = (0..sample.len().div_ceil(STRETCH)).into_par_iter();
        let all_inform = |first: usize| {
            let rows = sample.x[first..].iter().zip(&sample.size[first..]).take(STRETCH);
            vectorised!(rows.fold(true, |all, (&x, &size)| all & form.informs(Data { x, size })))
        };
        let every = stretches.all(|i| all_inform(i * STRETCH)) && frequency.into_iter().flatten().all(|f| *f > 0.0);
        let kept: Option<Vec<usize>> = (!every).then(|| all().filter(informs).collect());
        let pick = |column: &'a [f64]| -> Cow<[f64]> {
            kept.as_ref().map_or(column.into(), |kept| kept.iter().map(|&row| column[row]).collect())
        };
        (Self::new(form, pick(&sample.x), pick(&sample.size), frequency.map(pick)), kept)
    }

    /// The same rows with the kinds of a table, of which `kept` gives the places that [`Self::select`] took.
    pub(crate) fn of_kinds(self, kinds: Option<&'a Kinds>, kept: Option<&[usize]>) -> Self {
        let own = |kinds: &'a Kinds| match kept {
            Some(kept) => kinds.for_rows(kept.iter().map(|&row| kinds.of_row[row]).collect::<Vec<_>>()),
            None => kinds.for_rows(&kinds.of_row[..]),
        };
        Self { kinds: kinds.map(own), ..self }
    }

    pub fn new(
        form: ConjugateForm,
        x: Cow<'a, [f64]>,
        size: Cow<'a, [f64]>,
        frequency: Option<Cow<'a, [f64]>>,
    ) -> Self {
        let count = frequency.as_ref().map_or(x.len() as f64, |frequency| frequency.iter().sum());
        Self { form, x, size, frequency, shift: None, stretch: None, kinds: None, count }
    }

    /// From each row's x, size and frequency.
    pub fn of_rows(form: ConjugateForm, rows: &[[f64; 3]]) -> Self {
        let column = |i: usize| rows.iter().map(|row| row[i]).collect();
        Self::new(form, column(0), column(1), Some(column(2)))
    }

    /// A copy of the rows' data.
    pub fn sample(&self) -> Sample {
        Sample { x: self.x.to_vec(), size: self.size.to_vec() }
    }

    pub fn rows(&self) -> impl Iterator<Item = [f64; 3]> {
        (0..self.len()).map(|row| [self.x[row], self.size[row], self.weight(row)])
    }

    /// The distinct rows with their frequencies, if rows repeat enough to pay.
    pub fn without_repeats(&self) -> Option<Units<'static>> {
        let (Sample { x, size }, index) = self.kinds.is_none().then(|| distinct(&self.x, &self.size))??;
        let mut frequency = vec![0.0; x.len()];
        index.iter().enumerate().for_each(|(row, &place)| frequency[place as usize] += self.weight(row));
        Some(Units::new(self.form, x.into(), size.into(), Some(frequency.into())))
    }

    /// A copy of some rows.
    pub fn subset(&self, rows: impl Iterator<Item = usize> + Clone) -> Units<'static> {
        let pick = |column: &Cow<[f64]>| rows.clone().map(|row| column[row]).collect();
        let units = Units::new(self.form, pick(&self.x), pick(&self.size), self.frequency.as_ref().map(pick));
        let kinds = |kinds: &Kinds| kinds.for_rows(rows.clone().map(|row| kinds.of_row[row]).collect::<Vec<_>>());
        let (shift, stretch) = (self.shift.as_ref().map(pick), self.stretch.as_ref().map(pick));
        Units { shift, stretch, kinds: self.kinds.as_ref().map(kinds), ..units }
    }

    /// At most about this many of the rows, at even steps through the order of their raw estimates. The most extreme
    /// rows are all kept, and each of the others stands for its neighbours.
    pub(crate) fn thinned(&self, most: usize) -> Units<'static> {
        if self.len() <= most {
            return self.subset(0..self.len());
        }
        let positions = self.positions(self.pooled_centre());
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.par_sort_unstable_by(|&a, &b| {
            positions[a].total_cmp(&positions[b]).then(self.size[a].total_cmp(&self.size[b]))
        });
        let (ends, step) = (most / 32, self.len().div_ceil(most - most / 16));
        let (low, rest) = order.split_at(ends);
        let (middle, high) = rest.split_at(rest.len() - ends);
        let runs: Vec<&[usize]> = low.chunks(1).chain(middle.chunks(step)).chain(high.chunks(1)).collect();
        let frequency = runs.iter().map(|run| run.iter().map(|&row| self.weight(row)).sum()).collect();
        Units {
            frequency: Some(frequency),
            count: self.count,
            ..self.subset(runs.iter().map(|run| run[run.len() / 2]))
        }
    }

    /// The same rows with these shifts.
    pub fn shifted(&self, shift: Vec<f64>) -> Units<'_> {
        Units { shift: Some(shift.into()), ..self.borrowed() }
    }

    /// Rows that say at one common shift what these say at their own, about a prior near this centre.
    pub fn moved_to(&self, shift: f64, centre: f64) -> Units<'_> {
        let typical = self.form.inverse_link(centre + shift);
        let moved = |row: usize| {
            let Data { x, size } = self.form.moved(self.data(row), self.shift(row) - shift, typical);
            (x, size)
        };
        let (x, size): (Vec<f64>, Vec<f64>) = (0..self.len()).into_par_iter().with_min_len(4096).map(moved).unzip();
        Units { x: x.into(), size: size.into(), shift: None, ..self.borrowed() }
    }

    pub fn mean_shift(&self) -> f64 {
        (0..self.len()).map(|row| self.weight(row) * self.shift(row)).sum::<f64>() / self.count
    }

    /// The same rows, without a copy.
    pub fn borrowed(&self) -> Units<'_> {
        let (frequency, shift) = (self.frequency.as_deref().map(Cow::from), self.shift.as_deref().map(Cow::from));
        let stretch = self.stretch.as_deref().map(Cow::from);
        let kinds = self.kinds.as_ref().map(|kinds| kinds.for_rows(&kinds.of_row[..]));
        Units { x: self.x[..].into(), size: self.size[..].into(), frequency, shift, stretch, kinds, ..*self }
    }

    pub fn len(&self) -> usize {
        self.x.len()
    }

    pub fn is_empty(&self) -> bool {
        self.x.is_empty()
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

    /// The columns of a block of rows.
    pub fn block(&self, rows: Range<usize>) -> Columns<'_> {
        let [shift, stretch] =
            [&self.shift, &self.stretch].map(|column| column.as_ref().map_or(&[][..], |column| &column[rows.clone()]));
        let kind = self.kinds.as_ref().map_or(&[][..], |kinds| &kinds.of_row[rows.clone()]);
        Columns { x: &self.x[rows.clone()], size: &self.size[rows], shift, stretch, kind }
    }

    /// Computes a block's terms under one component. An atom takes no shift, and so has no derivatives.
    pub fn fill(&self, component: Component, columns: Columns, out: &mut Terms) {
        let columns = if component.is_atom() { Columns { shift: &[], stretch: &[], ..columns } } else { columns };
        match &self.kinds {
            Some(kinds) => kinds.kernel.fill(self.form, component, columns, out),
            None => out.fill(self.form, component, columns),
        }
        if component.is_atom() {
            out.columns_mut()[1..].iter_mut().for_each(|column| column.fill(0.0));
        }
    }

    /// For a truncated table, the kind that divides each row's likelihood, and its power.
    pub(super) fn divisor(&self) -> Option<(u32, f64)> {
        self.kinds.as_ref()?.divisor(self.count)
    }

    /// The power to which the likelihood raises a factor common to a mixture's weights.
    pub(super) fn net_count(&self) -> f64 {
        self.count * (1.0 - self.divisor().map_or(0.0, |(_, power)| power))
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
        let partials: Vec<Vec<f64>> = (0..self.len().div_ceil(stretch)).shared_map(1, partial).collect();
        (0..width).map(|i| partials.iter().map(|sums| sums[i]).sum()).collect()
    }

    /// All the rows as one sample.
    pub fn pooled(&self) -> Data {
        let total = |column: &dyn Fn(usize) -> f64| (0..self.len()).map(|row| self.weight(row) * column(row)).sum();
        let size: f64 = total(&|row| self.size[row]);
        let x = match self.form {
            ConjugateForm::Normal | ConjugateForm::Variance => {
                // Distances from the most precise row keep equal values exact.
                let best = (0..self.len()).max_by(|&a, &b| self.size[a].total_cmp(&self.size[b]));
                let base = best.filter(|_| self.form == ConjugateForm::Normal).map_or(0.0, |row| self.x[row]);
                base + total(&|row| self.size[row] / size * (self.x[row] - base))
            }
            _ => total(&|row| self.x[row]),
        };
        Data { x, size }
    }

    /// Whether every count is 0, or every trial a success.
    pub fn lie_at_one_end(&self) -> bool {
        let pairs = || (0..self.len()).map(|row| self.form.pair(self.data(row)));
        self.form != ConjugateForm::Normal && (pairs().all(|pair| pair.0 == 0.0) || pairs().all(|pair| pair.1 == 0.0))
    }

    /// The rows with their raw estimates moved into an interval of the link.
    pub fn clipped(&self, within: Interval) -> Units<'_> {
        let positions = self.positions(0.5 * (within.low + within.high));
        let clipped = |(row, &position): (usize, &f64)| match (self.form, self.data(row)) {
            (ConjugateForm::Normal, data) => (within.clip(data.x), data.size),
            (form, data) => {
                let Data { x, size } = form.moved(data, position - within.clip(position), form.inverse_link(position));
                (x, size)
            }
        };
        let (x, size): (Vec<f64>, Vec<f64>) = positions.iter().enumerate().map(clipped).unzip();
        Units { x: x.into(), size: size.into(), shift: None, ..self.borrowed() }
    }

    /// The centre that fits all the rows as one, kept finite.
    pub fn pooled_centre(&self) -> f64 {
        let (a, b) = self.form.pair(self.pooled());
        let centre = match self.form {
            ConjugateForm::Poisson => a.max(0.5).ln() - b.ln(),
            ConjugateForm::Binomial | ConjugateForm::NegBinomial => (a + 0.5).ln() - (b + 0.5).ln(),
            form => form.position(self.pooled(), 0.0),
        };
        centre - self.mean_shift()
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
        let goal = share * self.count * (1.0 - ROUNDING);
        if self.frequency.is_none() && !self.is_empty() {
            let rank = (goal.ceil() as usize).clamp(1, self.len());
            return *values.to_vec().select_nth_unstable_by(rank - 1, f64::total_cmp).1;
        }
        let mut order: Vec<usize> = (0..self.len()).collect();
        order.sort_on(|&at| values[at]);
        let mut below = 0.0;
        let reaches = |row: &&usize| {
            below += self.weight(**row);
            below >= goal
        };
        order.iter().find(reaches).or(order.last()).map_or(f64::NAN, |&row| values[row])
    }
}
