//! The linear program of a finite game, by a primal-dual interior-point method with Mehrotra's corrector.
//!
//! It minimises t subject to b + Cx + s = t, where x ≥ 0 sums to 1 in each block, and s ≥ 0. The multipliers w are the
//! prior, and z = Cᵀw less a constant in each block. Eliminating each block leaves a banded system in w alone.

use crate::numeric::skyline::{Cholesky, Skyline};
use crate::numeric::vector::{add_scaled, dot};
use crate::numeric::{largest, smallest};
use crate::{Monitor, Result};
use std::ops::Range;

/// Enough steps to come down from entries of [`Program::HUGE`].
const MOST_STEPS: usize = 120;
/// Steps that do not narrow the gap, after which rounding is taken to have ended the progress.
const PATIENCE: usize = 8;
/// The share of the way to the boundary that a step goes.
const CAUTION: f64 = 0.99;

/// The columns of one lottery, which are 0 outside a run of rows.
pub(super) struct Block {
    pub first: usize,
    pub columns: Vec<Vec<f64>>,
}

pub(super) struct Program {
    /// b.
    pub base: Vec<f64>,
    /// C.
    pub blocks: Vec<Block>,
}

/// A point, or a step from one.
#[derive(Clone)]
pub(super) struct Point {
    /// x, block after block.
    pub shares: Vec<f64>,
    /// w.
    pub weights: Vec<f64>,
    /// z.
    regrets: Vec<f64>,
    /// s.
    slacks: Vec<f64>,
    /// t.
    top: f64,
}

/// Newton's equations at one point.
struct System<'a> {
    program: &'a Program,
    point: &'a Point,
    /// Each column less its block's mean, weighted by x/z.
    centred: Vec<Vec<f64>>,
    /// The column with the largest x/z in each block. Its step is found from the others', since it would cancel.
    leaders: Vec<usize>,
    factor: Cholesky,
    /// The system's solution for a right side of ones.
    level: Vec<f64>,
    /// What rounding has left unmet of the equations for s and for z.
    unmet_risks: Vec<f64>,
    unmet_costs: Vec<f64>,
}

impl Program {
    /// Entries are held below this many times the value, which rules an action out as well as any larger.
    pub const HUGE: f64 = 1e30;

    /// Each block with the places of its columns.
    fn places(&self) -> impl Iterator<Item = (&Block, Range<usize>)> {
        self.blocks.iter().scan(0, |end, block| {
            *end += block.columns.len();
            Some((block, *end - block.columns.len()..*end))
        })
    }

    fn columns(&self) -> impl Iterator<Item = (usize, &Vec<f64>)> {
        self.blocks.iter().flat_map(|block| block.columns.iter().map(|column| (block.first, column)))
    }

    /// b + Cx.
    pub fn risks(&self, shares: &[f64]) -> Vec<f64> {
        let mut risks = self.base.clone();
        for ((first, column), &share) in self.columns().zip(shares) {
            vectorised!(add_scaled(&mut risks[first..], share, column));
        }
        risks
    }

    /// Cᵀw.
    pub fn costs(&self, weights: &[f64]) -> Vec<f64> {
        self.columns().map(|(first, column)| vectorised!(dot(&weights[first..], column))).collect()
    }

    /// The point with the least relative gap, stopping at `goal` or where the monitor's allowance of work ends.
    pub fn solve(&self, goal: f64, monitor: &Monitor) -> Result<Point> {
        let mut point = self.start();
        let (mut best, mut least, mut idle) = (point.clone(), f64::INFINITY, 0);
        for _ in 0..MOST_STEPS {
            monitor.check()?;
            let (risks, costs) = (self.risks(&point.shares), self.costs(&point.weights));
            let upper = largest(risks.iter().copied());
            let cheapest = self.places().map(|(_, own)| smallest(costs[own].iter().copied()));
            let gap = upper - dot(&point.weights, &self.base) - cheapest.sum::<f64>();
            idle += 1;
            if gap < least {
                (best, least, idle) = (point.clone(), gap, 0);
            }
            if gap <= goal * upper || gap.is_nan() || idle > PATIENCE || !monitor.afford(self.work()) {
                break;
            }
            point = System::new(self, &point, &risks, &costs).next();
        }
        Ok(best)
    }

    /// The work of one step.
    fn work(&self) -> usize {
        let widest = self.columns().map(|(_, column)| column.len()).max().unwrap_or(0);
        let filling: usize = self.columns().map(|(_, column)| column.len() * (12 + column.len() / 8)).sum();
        filling + self.base.len() * widest * widest / 8
    }

    /// Even lotteries, and a prior that keeps the products ws and xz alike.
    fn start(&self) -> Point {
        let even = |block: &Block| vec![1.0 / block.columns.len() as f64; block.columns.len()];
        let shares: Vec<f64> = self.blocks.iter().flat_map(even).collect();
        let risks = self.risks(&shares);
        let top = 1.5 * largest(risks.iter().copied()).max(1.0);
        let slacks = each!(&risks, |risk| top - risk);
        let product = 1.0 / slacks.iter().map(|slack| 1.0 / slack).sum::<f64>();
        let weights = each!(&slacks, |slack| product / slack);
        let mut regrets = self.costs(&weights);
        for (_, own) in self.places() {
            let shift = product * own.len() as f64 - smallest(regrets[own.clone()].iter().copied());
            regrets[own].iter_mut().for_each(|regret| *regret += shift);
        }
        Point { shares, weights, regrets, slacks, top }
    }
}

impl Point {
    /// The mean of the products ws and xz.
    fn product(&self) -> f64 {
        let total = dot(&self.shares, &self.regrets) + dot(&self.weights, &self.slacks);
        total / (self.shares.len() + self.weights.len()) as f64
    }

    /// The point after as much of a step as keeps it positive, times `caution`. Each side goes its own distance.
    fn after(&self, step: &Self, caution: f64) -> Self {
        let reach = |values: &[f64], steps: &[f64]| {
            caution * smallest(values.iter().zip(steps).filter(|(_, step)| **step < 0.0).map(|(v, step)| -v / step))
        };
        let primal = reach(&self.shares, &step.shares).min(reach(&self.slacks, &step.slacks)).min(1.0);
        let dual = reach(&self.weights, &step.weights).min(reach(&self.regrets, &step.regrets)).min(1.0);
        let moved = |values: &[f64], steps: &[f64], length: f64| -> Vec<f64> {
            values.iter().zip(steps).map(|(value, step)| value + length * step).collect()
        };
        Self {
            shares: moved(&self.shares, &step.shares, primal),
            slacks: moved(&self.slacks, &step.slacks, primal),
            top: self.top + primal * step.top,
            weights: moved(&self.weights, &step.weights, dual),
            regrets: moved(&self.regrets, &step.regrets, dual),
        }
    }
}

impl<'a> System<'a> {
    fn new(program: &'a Program, point: &'a Point, risks: &[f64], costs: &[f64]) -> Self {
        let Point { shares, regrets, weights, slacks, top } = point;
        let ease = |i: usize| shares[i] / regrets[i];
        let mut starts: Vec<usize> = (0..risks.len()).collect();
        for block in &program.blocks {
            let rows = &mut starts[block.first..block.first + block.columns[0].len()];
            rows.iter_mut().for_each(|start| *start = block.first.min(*start));
        }
        let mut matrix = Skyline::new(starts);
        let mut rows: Vec<(usize, &mut [f64])> = matrix.rows_mut().collect();
        let (mut centred, mut leaders, mut unmet_costs) = (Vec::new(), Vec::new(), Vec::new());
        for (block, own) in program.places() {
            let leader = own.clone().max_by(|&a, &b| ease(a).total_cmp(&ease(b))).unwrap_or(own.start);
            let eases: Vec<f64> = own.clone().map(ease).collect();
            let columns = centre(&block.columns, &eases, leader - own.start);
            vectorised!(for (k, (start, row)) in rows[block.first..][..columns[0].len()].iter_mut().enumerate() {
                for (column, ease) in columns.iter().zip(&eases) {
                    add_scaled(&mut row[block.first - *start..], ease * column[k], &column[..=k]);
                }
            });
            unmet_costs.extend(own.map(|i| (costs[i] - costs[leader]) - (regrets[i] - regrets[leader])));
            centred.extend(columns);
            leaders.push(leader);
        }
        for k in 0..risks.len() {
            *matrix.diagonal_mut(k) += slacks[k] / weights[k];
        }
        let factor = matrix.cholesky();
        let level = factor.solve(vec![1.0; risks.len()]);
        let unmet_risks = risks.iter().zip(slacks).map(|(risk, slack)| risk + slack - top).collect();
        Self { program, point, centred, leaders, factor, level, unmet_risks, unmet_costs }
    }

    /// The next point: a step toward products of 0 shows how far to aim, and what its second-order error is.
    fn next(&self) -> Point {
        let point = self.point;
        let changes = |a: &[f64], b: &[f64], goal: f64, errors: Option<(&[f64], &[f64])>| -> Vec<f64> {
            (0..a.len()).map(|i| goal - a[i] * b[i] - errors.map_or(0.0, |(a, b)| a[i] * b[i])).collect()
        };
        let trial = self.step(
            &changes(&point.shares, &point.regrets, 0.0, None),
            &changes(&point.weights, &point.slacks, 0.0, None),
        );
        let goal = point.product() * (point.after(&trial, 1.0).product() / point.product()).powi(3).min(1.0);
        let step = self.step(
            &changes(&point.shares, &point.regrets, goal, Some((&trial.shares, &trial.regrets))),
            &changes(&point.weights, &point.slacks, goal, Some((&trial.weights, &trial.slacks))),
        );
        point.after(&step, CAUTION)
    }

    /// The step that changes each product xz and ws by these amounts, to first order.
    fn step(&self, of_columns: &[f64], of_rows: &[f64]) -> Point {
        let Point { shares: x, regrets: z, weights: w, slacks: s, .. } = self.point;
        let pulls: Vec<f64> = (0..x.len()).map(|i| (of_columns[i] - x[i] * self.unmet_costs[i]) / z[i]).collect();
        let mut right: Vec<f64> = (0..w.len()).map(|k| of_rows[k] / w[k] + self.unmet_risks[k]).collect();
        for (((first, _), column), &pull) in self.program.columns().zip(&self.centred).zip(&pulls) {
            vectorised!(add_scaled(&mut right[first..], pull, column));
        }
        let mut weights = self.factor.solve(right);
        let total = |values: &[f64]| values.iter().sum::<f64>();
        let top = (total(&weights) + total(w) - 1.0) / total(&self.level);
        add_scaled(&mut weights, -top, &self.level);
        let mut shares = vec![0.0; x.len()];
        for ((block, own), &leader) in self.program.places().zip(&self.leaders) {
            let mean = total(&pulls[own.clone()]) / own.clone().map(|i| x[i] / z[i]).sum::<f64>();
            for i in own.clone().filter(|&i| i != leader) {
                let rise = vectorised!(dot(&self.centred[i], &weights[block.first..]));
                shares[i] = pulls[i] - x[i] / z[i] * (mean + rise);
            }
            shares[leader] = 1.0 - total(&x[own.clone()]) - total(&shares[own]);
        }
        let regrets = (0..x.len()).map(|i| (of_columns[i] - z[i] * shares[i]) / x[i]).collect();
        let slacks = (0..w.len()).map(|k| (of_rows[k] - s[k] * weights[k]) / w[k]).collect();
        Point { shares, weights, regrets, slacks, top }
    }
}

/// The columns less their weighted mean. They are measured from the heaviest, so that it keeps its digits.
fn centre(columns: &[Vec<f64>], weights: &[f64], heaviest: usize) -> Vec<Vec<f64>> {
    let origin = &columns[heaviest];
    let mut centred: Vec<Vec<f64>> = columns.iter().map(|column| each!(column, origin, |a, b| a - b)).collect();
    let (mut mean, total) = (vec![0.0; origin.len()], weights.iter().sum::<f64>());
    vectorised!({
        for (column, weight) in centred.iter().zip(weights) {
            add_scaled(&mut mean, weight / total, column);
        }
        for column in &mut centred {
            add_scaled(column, -1.0, &mean);
        }
    });
    centred
}
