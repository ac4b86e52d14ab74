//! The probabilities of a sample's mean on evenly spaced points: its own for counts, and a grid for the normal.

use crate::{Error, Interval, Model, Problem, Result, require};
use std::cell::Cell;

/// The most lattice points that a proof may visit, which is some ten seconds' work.
const MOST_POINTS: usize = 20_000_000;

/// Counts the points visited.
pub(crate) struct Work<'a> {
    done: Cell<usize>,
    stopped: &'a dyn Fn() -> bool,
}

impl<'a> Work<'a> {
    pub fn new(stopped: &'a dyn Fn() -> bool) -> Self {
        Self { done: Cell::new(0), stopped }
    }

    pub fn spend(&self, points: usize) -> Result<()> {
        self.done.set(self.done.get().saturating_add(points));
        match self.done.get() {
            _ if (self.stopped)() => Err(Error::Stopped),
            ..=MOST_POINTS => Ok(()),
            _ => Err(Error::TooLarge),
        }
    }
}

/// The points yᵢ = origin + i × step.
#[derive(Clone, Copy)]
pub(crate) struct Lattice<'a> {
    pub problem: &'a Problem,
    pub work: &'a Work<'a>,
    origin: f64,
    step: Interval,
    /// Holds the factor by which any window's probabilities were scaled: 1 for counts.
    pub scaling: Interval,
    /// The least and the greatest i.
    ends: [i64; 2],
}

/// The likely points at one θ.
pub(crate) struct Window {
    /// Each i, rising, with its probability. The normal's are scaled so that all points' sum to 1.
    pub points: Vec<(i64, Interval)>,
    /// Holds the probability of all other points.
    pub outside: Interval,
}

impl<'a> Lattice<'a> {
    /// The counts, over the sample's size.
    pub fn of_counts(problem: &'a Problem, work: &'a Work) -> Self {
        let last = if let Model::Binomial(_) = problem.model { problem.size().high as i64 } else { i64::MAX };
        Self {
            problem,
            work,
            origin: 0.0,
            step: Interval::from(1.0) / problem.size(),
            scaling: 1.0.into(),
            ends: [0, last],
        }
    }

    /// A grid for the normal, whose step h is at most half a standard error σ.
    ///
    /// (2) At any θ, h times the sum of its densities is within 2/(e^{2π²σ²/h²} − 1) < 1e-33 of 1.
    pub fn of_step(problem: &'a Problem, work: &'a Work, step: f64) -> Result<Self> {
        require(
            step > 0.0 && 2.0 * step <= problem.standard_error(0.0).low,
            "the standard error is too small or large",
        )?;
        // This also keeps every i exact as an f64.
        work.spend((problem.width() / step).high as usize)?;
        let origin = 0.5 * problem.low + 0.5 * problem.high;
        Ok(Self {
            problem,
            work,
            origin,
            step: step.into(),
            scaling: Interval::from(1e-33).plus_or_minus() + 1.0,
            ends: [i64::MIN, i64::MAX],
        })
    }

    /// yᵢ − θ.
    pub fn distance(&self, i: i64, theta: f64) -> Interval {
        Interval::from(self.origin) - theta + self.step * i as f64
    }

    /// An i whose point is near θ.
    pub fn near(&self, theta: f64) -> i64 {
        (((theta - self.origin) / self.step.high).round() as i64).clamp(self.ends[0], self.ends[1])
    }

    /// The probability of point i + side over that of point i, for a side of ±1. It falls as i moves toward that side.
    fn ratio(&self, i: i64, side: i64, theta: f64) -> Interval {
        let (size, count, t) = (self.problem.size(), Interval::from(i as f64), Interval::from(theta));
        match (self.problem.model, side) {
            (Model::Normal(_), _) => {
                let step = self.step * side as f64;
                (-size * step * (self.distance(i, theta) + step * 0.5)).exp()
            }
            (Model::Binomial(_), 1) => (size - count) * t / ((count + 1.0) * (-t + 1.0)),
            (Model::Binomial(_), _) => count * (-t + 1.0) / ((size - count + 1.0) * t),
            (Model::Poisson(_), 1) => size * t / (count + 1.0),
            (Model::Poisson(_), _) => count / (size * t),
        }
    }

    /// The points on one side of `start`, with their probabilities over its own, and a bound on the rest.
    ///
    /// (1) Past a point of probability p whose ratio q is under 1, the rest sum to at most pq/(1 − q).
    fn tail(&self, start: i64, side: i64, theta: f64, depth: f64) -> Result<(Vec<(i64, Interval)>, Interval)> {
        let (mut points, mut i, mut p) = (Vec::new(), start, Interval::from(1.0));
        while i != self.ends[usize::from(side > 0)] {
            self.work.spend(1)?;
            let q = self.ratio(i, side, theta);
            let rest = p * q / (-q + 1.0);
            if q.high < 1.0 && rest.high < depth {
                return Ok((points, rest.up_to()));
            }
            i += side;
            p = p * q;
            points.push((i, p));
        }
        Ok((points, 0.0.into()))
    }

    /// The points outside which the probability at θ is under about `depth`.
    pub fn window(&self, theta: f64, depth: f64) -> Result<Window> {
        let start = self.near(theta);
        let (below, below_rest) = self.tail(start, -1, theta, depth)?;
        let (above, above_rest) = self.tail(start, 1, theta, depth)?;
        // The small terms are added first, which rounds less.
        let sum = |points: &[(i64, Interval)]| points.iter().rev().map(|point| point.1).sum::<Interval>();
        let total = below_rest + above_rest + sum(&below) + sum(&above) + 1.0;
        let points = below.into_iter().rev().chain([(start, 1.0.into())]).chain(above);
        Ok(Window { points: points.map(|(i, p)| (i, p / total)).collect(), outside: (below_rest + above_rest) / total })
    }
}
