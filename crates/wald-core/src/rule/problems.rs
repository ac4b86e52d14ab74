//! Rows that differ in trials, exposure or standard error pose different problems. Each is solved once.

use super::Problem;
use crate::numeric::threads::Share;
use crate::posterior::Sample;
use crate::{Cost, Model, Monitor, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, PoisonError};

/// The most answers that are kept for later batches of rows.
const KEPT: usize = 5000;

/// The distinct problems that rows pose, in order of size.
pub struct Problems<'a> {
    cost: &'a Arc<Cost>,
    monitor: &'a Monitor,
    sizes: &'a [f64],
    n: &'a [f64],
    /// The rows that have a value and a finite, positive size.
    rows: Vec<u32>,
}

/// Answers by the problem's size and its number of observations.
pub struct Memo<T>(Arc<Mutex<FxHashMap<[u64; 2], Arc<T>>>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<T> Clone for Memo<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: Send + Sync> Memo<T> {
    /// Solves each problem, starting from the answer to the one before it, and passes the answer to `apply`.
    /// The runs that share a thread are fixed, so the answers don't depend on the number of threads.
    pub fn each<I: Sync, R: Send>(
        &self,
        monitor: &Monitor,
        items: &[I],
        problem: impl Fn(&I) -> Result<Problem> + Sync,
        solve: impl Fn(&Problem, Option<&T>) -> Result<T> + Sync,
        apply: impl Fn(&I, &Arc<T>) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let held = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let room = held().len() + items.len() <= KEPT;
        monitor.begin(items.len());
        let run = |items: &[I]| {
            let mut near: Option<(f64, Arc<T>)> = None;
            let one = |item: &I| {
                let problem = problem(item)?;
                let (size, key) = (problem.model.size(), [problem.model.size(), problem.model.n].map(f64::to_bits));
                let known = held().get(&key).cloned();
                let close = near.as_ref().filter(|near| (size / near.0).ln().abs() < 0.2).map(|near| &*near.1);
                let answer = known.map_or_else(|| solve(&problem, close).map(Arc::new), Ok)?;
                if room {
                    held().insert(key, answer.clone());
                }
                monitor.advance(1)?;
                apply(item, &near.insert((size, answer)).1)
            };
            items.iter().map(one).collect::<Result<Vec<R>>>()
        };
        let runs: Vec<Result<Vec<R>>> = items.chunks((items.len() / 8).clamp(1, 64)).shared_map(1, run).collect();
        Ok(runs.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }
}

/// A row's value, where one may stand for all.
fn of_row(values: &[f64], row: usize) -> f64 {
    values[row.min(values.len() - 1)]
}

/// Whether a row has a value, and something to decide.
pub fn poses_problem(sample: &Sample, row: usize) -> bool {
    !sample.x[row].is_nan() && sample.size[row] > 0.0 && sample.size[row].is_finite()
}

impl<'a> Problems<'a> {
    /// `n` is each row's number of observations, if the rule depends on it. One value stands for all.
    pub fn new(cost: &'a Arc<Cost>, monitor: &'a Monitor, sample: &'a Sample, n: &'a [f64]) -> Self {
        let posed = (0..sample.len()).filter(|&row| poses_problem(sample, row));
        // Positive numbers sort as their bits do.
        let mut keyed: Vec<_> =
            posed.map(|row| (sample.size[row].to_bits(), of_row(n, row).to_bits(), row as u32)).collect();
        keyed.par_sort_unstable();
        Self { cost, monitor, sizes: &sample.size, n, rows: keyed.into_iter().map(|key| key.2).collect() }
    }

    /// The rows of each problem.
    pub fn groups(&self) -> Vec<&[u32]> {
        let key = |row: u32| (self.sizes[row as usize], of_row(self.n, row as usize));
        self.rows.chunk_by(|&a, &b| key(a) == key(b)).collect()
    }

    /// The size of a group's rows.
    pub fn size(&self, group: &[u32]) -> f64 {
        self.sizes[group[0] as usize]
    }

    /// The problem that a group poses.
    pub fn of(&self, group: &[u32]) -> Result<Problem> {
        let row = group[0] as usize;
        self.sized(self.sizes[row], of_row(self.n, row)).map_err(|error| error.at_row(row))
    }

    /// The problem for any size.
    pub fn sized(&self, size: f64, n: f64) -> Result<Problem> {
        Ok(Problem::new(Model::of_size(&self.cost.family, size, n)?, self.cost.clone())?.watched(self.monitor))
    }
}
