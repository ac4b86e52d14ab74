//! The cuts of a rule that is known only by its action at each observation.

use super::{Choice, Steps};
use crate::expression::scan;
use crate::numeric::chart::{Chart, Points};
use crate::numeric::{largest, smallest, sorted, spaced};
use crate::words::short;
use crate::{Function, Interval, Result};

/// The most times that a rule may change its action.
const MOST_CUTS: usize = 2000;
/// How far below its peak a log-probability is followed closely, and at all.
const CLOSELY: f64 = 40.0;
const AT_ALL: f64 = 700.0;

/// The place of the action for a pooled observation, unless that cannot occur.
type Label<'a> = &'a dyn Fn(f64) -> Result<Option<usize>>;

impl Choice {
    /// Observations at most a third of a standard deviation apart wherever they are likely at one of these sorted θ.
    pub(super) fn observations(&self, thetas: &[f64]) -> Vec<f64> {
        /// Standard errors between the θ that get observations of their own.
        const APART: f64 = 6.0;
        let model = &self.model;
        let (mut grid, mut reached) = (Vec::new(), f64::NEG_INFINITY);
        for (k, &theta) in thetas.iter().enumerate() {
            grid.extend(model.kinks(theta).into_iter().flat_map(|kink| [kink.next_down(), kink.next_up()]));
            let is_outermost = k == 0 || k + 1 == thetas.len();
            if theta > reached || is_outermost {
                reached = theta + APART * model.resolution(theta);
                grid.extend(self.observations_at(theta, is_outermost));
            }
        }
        self.possible(grid)
    }

    fn observations_at(&self, theta: f64, with_tails: bool) -> Vec<f64> {
        let model = &self.model;
        let across = |span: Interval, count: usize| spaced(span.low, span.high, count);
        let tails = with_tails.then(|| model.likely(theta, AT_ALL));
        if model.outcomes().are_counts() {
            return [across(model.likely(theta, CLOSELY), 64), tails.map_or(Vec::new(), |span| across(span, 16))]
                .concat();
        }
        let (chart, around): (Chart, Vec<f64>) = model.outcome_chart(theta);
        let far = tails.map_or(Vec::new(), |span| across(chart.domain(span), 24));
        let near = spaced(around[0], around[around.len() - 1], 64);
        near.into_iter().chain(far).map(|u| chart.value(u)).collect()
    }

    /// The nearest values that can be observed, in order.
    fn possible(&self, grid: Vec<f64>) -> Vec<f64> {
        let outcomes = self.model.outcomes();
        let space = outcomes.interval();
        let finite = grid.into_iter().filter(|y| y.is_finite());
        sorted(match outcomes.are_counts() {
            true => finite.map(|y| space.clip(y.round())).collect(),
            false => finite.filter(|&y| space.low < y && y < space.high).collect(),
        })
    }

    /// The rule that has these labels on a grid. Between two that differ, halving finds every change that it meets.
    pub(super) fn partition(&self, known: &[(f64, usize)], label: Label) -> Result<Steps> {
        let outcomes = self.model.outcomes();
        let finest = match outcomes.interval() {
            _ if outcomes.are_counts() => 1.0,
            Interval::LINE => 1e-14 * self.model.resolution(self.pivots[0]),
            _ => 0.0,
        };
        let (mut cuts, mut actions) = (Vec::new(), vec![known.first().map_or(0.0, |first| first.1 as f64)]);
        let mut pending: Vec<[(f64, usize); 2]> = known.array_windows().rev().copied().collect();
        while let Some([low, high]) = pending.pop() {
            if low.1 == high.1 {
                continue;
            }
            let middle = 0.5 * low.0 + 0.5 * high.0;
            if high.0 - low.0 <= finest || middle == low.0 || middle == high.0 {
                require!(cuts.len() < MOST_CUTS, Limit: "the rule changes its action more than the limit of {MOST_CUTS} times");
                cuts.push(if middle == high.0 { low.0 } else { middle });
                actions.push(high.1 as f64);
                continue;
            }
            let y = if outcomes.are_counts() { middle.floor() } else { middle };
            let between = (y, label(y)?.unwrap_or(low.1));
            pending.extend([[between, high], [low, between]]);
        }
        Ok(Steps::in_turn(&self.model, cuts, &actions))
    }

    /// The rule that acts as if θ were its usual estimate, or were the likeliest state.
    pub fn plug_in_rule(&self) -> Result<Steps> {
        let (family, states) = (&self.model.family, self.states.clone().map(Points::new));
        let estimate = |y: f64| match &states {
            Some(states) => {
                let mut logs = vec![0.0; states.len()];
                family.add_log_likelihood(self.model.data(y), states, &mut logs);
                let top = largest(logs.iter().copied());
                logs.iter().position(|log| *log == top && top.is_finite()).map_or(f64::NAN, |k| states.value[k])
            }
            None => self.range.clip(family.raw(self.model.data(y))),
        };
        let label = |y: f64| {
            let losses = self.losses(&[estimate(y)]).concat();
            let least = smallest(losses.iter().copied());
            losses.iter().position(|loss| *loss == least && least.is_finite())
        };
        let anchors = self.anchors();
        let between = anchors.array_windows().map(|[low, high]| self.model.centre(0.5 * (low + high)));
        let grid = self.possible(self.observations(&anchors).into_iter().chain(between).collect());
        let known: Vec<(f64, usize)> = grid.into_iter().filter_map(|y| Some((y, label(y)?))).collect();
        self.partition(&known, &|y| Ok(label(y)))
    }

    /// The rule whose value at x is the place of its action.
    pub fn typed_rule(&self, rule: &Function) -> Result<Steps> {
        let model = &self.model;
        let along = |expr: &crate::expression::Expr, y: &[f64]| {
            expr.evaluate(&[&each!(y, |y| y / model.pooling_factor()), &[0.0], &[model.n], &[model.argument]])
        };
        let space = model.outcomes().interval();
        let mut grid = sorted([scan(space, 12), self.observations(&self.anchors())].concat());
        // A test such as abs(x - 100) < 1 is seen only on a grid that has the landmark of its inner part.
        for _ in 0..3 {
            grid = sorted([rule.expr.landmarks(&grid, along), grid].concat());
        }
        let beside = |&y: &f64| if model.outcomes().are_counts() { [y - 1.0, y + 1.0] } else { [y, y] };
        let grid = self.possible(grid.iter().flat_map(beside).chain(grid.iter().copied()).collect());
        let place = |y: f64, value: f64| {
            require!(
                value.fract() == 0.0 && (0.0..self.actions.len() as f64).contains(&value),
                "it is {} at x = {}, but a rule's value is the place of its action, from 0 to {}; write a test such \
                 as `x > 3`",
                short(value),
                short(y / model.pooling_factor()),
                self.actions.len() - 1
            );
            Ok(value as usize)
        };
        let mut known: Vec<(f64, f64)> = grid.iter().copied().zip(along(&rule.expr, &grid)).collect();
        // A fault is shown at an x of a moderate size, and a tie of `sign` at one value is no fault.
        known.retain(|(y, value)| {
            place(*y, *value).is_ok() || model.outcomes().are_counts() || {
                let step = 1e-9 * y.abs().max(1e-100);
                along(&rule.expr, &[y - step, y + step]).into_iter().any(|value| place(*y, value).is_err())
            }
        });
        let moderate = known.iter().filter(|(y, value)| place(*y, *value).is_err());
        if let Some(&(y, value)) = moderate.min_by(|a, b| (a.0.abs() - 2.5).abs().total_cmp(&(b.0.abs() - 2.5).abs())) {
            place(y, value)?;
        }
        let known: Vec<(f64, usize)> = known.into_iter().map(|(y, value)| (y, value as usize)).collect();
        self.partition(&known, &|y| Ok(place(y, along(&rule.expr, &[y])[0]).ok()))
    }
}
