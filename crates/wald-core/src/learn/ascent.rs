//! Damped Newton steps to a local maximum of a smooth function.

use crate::numeric::skyline::{Cholesky, Skyline};
use crate::numeric::vector::{add_scaled, dot};

const MOST_STEPS: usize = 300;
/// The share of a log-likelihood that is only rounding.
pub(super) const ROUNDING: f64 = 1e-14;
/// Damping under the first hardly changes a step, and under the second it is dropped.
const SLIGHT_DAMPING: f64 = 1e-2;
const LEAST_DAMPING: f64 = 1e-3;

/// A function's value, gradient and Hessian at one place.
#[derive(Debug, Clone)]
pub struct Local {
    pub value: f64,
    pub gradient: Vec<f64>,
    /// Row by row. Only the lower triangle is used.
    pub hessian: Vec<f64>,
}

impl Local {
    pub fn zero(unknowns: usize) -> Self {
        Self { value: 0.0, gradient: vec![0.0; unknowns], hessian: vec![0.0; unknowns * unknowns] }
    }

    /// How many sums [`Self::from_sums`] takes.
    pub fn width(unknowns: usize) -> usize {
        1 + unknowns + unknowns * unknowns
    }

    /// From the value, the gradient and the Hessian, end to end.
    pub fn from_sums(mut sums: Vec<f64>, unknowns: usize) -> Self {
        let hessian = sums.split_off(1 + unknowns);
        Self { gradient: sums.split_off(1), value: sums[0], hessian }
    }

    pub fn second(&self, i: usize, j: usize) -> f64 {
        self.hessian[i.max(j) * self.gradient.len() + i.min(j)]
    }

    pub fn second_mut(&mut self, i: usize, j: usize) -> &mut f64 {
        &mut self.hessian[i.max(j) * self.gradient.len() + i.min(j)]
    }

    /// Adds a function of one unknown, given with its first two derivatives.
    pub fn add(&mut self, i: usize, [value, slope, bend]: [f64; 3]) {
        self.value += value;
        self.gradient[i] += slope;
        *self.second_mut(i, i) += bend;
    }

    /// Adds a multiple of another function of the same unknowns.
    pub fn plus(mut self, factor: f64, other: &Self) -> Self {
        self.value += factor * other.value;
        add_scaled(&mut self.gradient, factor, &other.gradient);
        add_scaled(&mut self.hessian, factor, &other.hessian);
        self
    }

    /// The quadratic that it defines, after a step.
    pub fn at(&self, step: &[f64]) -> Self {
        let change = |i: usize| (0..step.len()).map(|j| self.second(i, j) * step[j]).sum::<f64>();
        let gradient: Vec<f64> = (0..step.len()).map(|i| self.gradient[i] + change(i)).collect();
        let value = self.value + 0.5 * (dot(&self.gradient, step) + dot(&gradient, step));
        Self { value, gradient, hessian: self.hessian.clone() }
    }

    /// Makes Newton steps leave one unknown as it is.
    pub fn pin(&mut self, i: usize) {
        self.gradient[i] = 0.0;
        (0..self.gradient.len()).for_each(|j| *self.second_mut(i, j) = -f64::from(i == j));
    }

    /// The same function of fewer unknowns, where the old unknown i is the new one `source[i]`, or else is fixed.
    pub fn tied(&self, source: &[Option<usize>], unknowns: usize) -> Self {
        let mut tied = Self { value: self.value, ..Self::zero(unknowns) };
        let free = || source.iter().enumerate().filter_map(|(old, new)| Some((old, (*new)?)));
        for (i, a) in free() {
            tied.gradient[a] += self.gradient[i];
            free().filter(|(_, b)| *b <= a).for_each(|(j, b)| *tied.second_mut(a, b) += self.second(i, j));
        }
        tied
    }

    /// The factors of minus the Hessian with `extra(i)` added to its diagonal.
    pub fn factors(&self, extra: impl Fn(usize) -> f64) -> Cholesky {
        let first = |i: usize| (0..i).find(|&j| self.second(i, j) != 0.0).unwrap_or(i);
        let mut matrix = Skyline::new((0..self.gradient.len()).map(first).collect());
        for (i, (first, row)) in matrix.rows_mut().enumerate() {
            row.iter_mut().enumerate().for_each(|(j, entry)| *entry = -self.second(i, first + j));
            row[i - first] += extra(i);
        }
        matrix.cholesky()
    }
}

/// Where an ascent ended.
pub struct Summit {
    pub at: Vec<f64>,
    /// The function there. Its derivatives are from before the last, negligible step.
    pub local: Local,
    pub converged: bool,
}

/// Climbs from `at` until a full Newton step gains less than `tolerance`, and takes that step.
/// At first no step moves an unknown by more than its `reach`, which then grows while long steps succeed.
pub(crate) fn ascend(f: impl Fn(&[f64]) -> Local, mut at: Vec<f64>, reach: &[f64], tolerance: f64) -> Summit {
    let (mut local, mut damping, mut stride) = (f(&at), 0.0f64, 1.0f64);
    for _ in 0..MOST_STEPS {
        if !local.value.is_finite() || damping > 1e12 {
            break;
        }
        let scale = |i: usize| local.second(i, i).abs() + local.gradient[i].abs() / reach[i] + f64::MIN_POSITIVE;
        let factors = local.factors(|i| damping * scale(i));
        if !factors.is_definite() {
            damping = (4.0 * damping).max(SLIGHT_DAMPING);
            continue;
        }
        let step = factors.solve(local.gradient.clone());
        let gain = 0.5 * dot(&step, &local.gradient);
        let length = step.iter().zip(reach).fold(0.0, |most, (step, reach)| (step.abs() / reach).max(most));
        let share = (stride / length).min(1.0);
        let next: Vec<f64> = at.iter().zip(&step).map(|(at, step)| at + share * step).collect();
        let negligible = gain <= tolerance + ROUNDING * local.value.abs() || next == at;
        if negligible && damping <= SLIGHT_DAMPING {
            let sure = damping == 0.0 && length < 0.1;
            local.value += if sure { gain } else { 0.0 };
            return Summit { at: if sure { next } else { at }, local, converged: true };
        }
        let trial = f(&next);
        if trial.value > local.value {
            (at, local) = (next, trial);
            damping = if damping > LEAST_DAMPING { 0.15 * damping } else { 0.0 };
            stride = if share < 1.0 { 1.5 * stride } else { 1.0 };
        } else if negligible {
            return Summit { at, local, converged: true };
        } else if share < 1.0 && stride > 0.3 {
            stride *= 0.25;
        } else {
            damping = (6.0 * damping).max(0.05);
        }
    }
    Summit { at, local, converged: false }
}
