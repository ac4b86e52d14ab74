//! A costly rule, tabulated piece by piece as a risk curve comes to need it.

use crate::Result;
use crate::numeric::chart::Chart;
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::interval::Interval;
use crate::numeric::{largest, smallest, sorted};
use crate::rule::Estimator;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Counts in one piece.
const COUNTS: f64 = 64.0;
/// From this count on, a rule is smooth enough to interpolate.
const SMOOTH_COUNT: f64 = 4096.0;

enum Piece {
    Values(Vec<f64>),
    Curve(Curve),
}

#[derive(Default)]
pub(super) struct Tabulation {
    pieces: Mutex<FxHashMap<(bool, i64), Arc<Piece>>>,
    /// The width of a piece on the link scale.
    width: OnceLock<f64>,
}

impl Tabulation {
    /// The rule's estimates at these pooled observations.
    pub fn actions(&self, rule: &Estimator, kinks: &[f64], y: &[f64]) -> Result<Vec<f64>> {
        let model = &rule.problem.model;
        let (space, counts) = (model.outcomes().interval(), model.outcomes().are_counts());
        if !rule.is_costly() {
            return rule.actions(y);
        }
        let (chart, linear) = (Chart::new(space), space == Interval::LINE);
        let width = *self.width.get_or_init(|| match (linear, counts) {
            (true, _) => model.outcome_chart(rule.problem.range().clip(0.5)).0.scale,
            (_, true) => 0.25,
            _ => (8.0 / model.size().sqrt()).min(2.0),
        });
        let mut current: Option<((bool, i64), Arc<Piece>)> = None;
        let mut one = |y: f64| {
            let listed = counts && (y - space.low).min(space.high - y) < SMOOTH_COUNT;
            let u = if listed || linear { y } else { chart.coordinate(y) };
            let index = (u / if listed { COUNTS } else { width }).floor();
            if listed && y.fract() != 0.0 || index.abs() > 1e9 {
                return Ok(rule.actions(&[y])?[0]);
            }
            let key = (listed, index as i64);
            let piece = match current.take().filter(|(held, _)| *held == key) {
                Some((_, piece)) => piece,
                None => self.piece(key, rule, |rule| match listed {
                    true => {
                        let counts = (0..COUNTS as usize).map(|i| space.clip(index * COUNTS + i as f64));
                        rule.actions(&counts.collect::<Vec<_>>()).map(Piece::Values)
                    }
                    false => {
                        let observed = |u: &[f64]| if linear { u.to_vec() } else { chart.points(u).0.value };
                        let ends = [index * width, (index + 1.0) * width];
                        let at_ends = rule.actions(&observed(&ends))?;
                        let size = largest(at_ends.iter().map(|d| d.abs()));
                        let change = (at_ends[1] - at_ends[0]).abs().min(if linear {
                            f64::INFINITY
                        } else {
                            smallest(at_ends.iter().map(|d| d.abs())) + 1e-2 * size
                        });
                        let kinks = kinks.iter().map(|&y| if linear { y } else { chart.coordinate(y) });
                        let breaks = sorted(kinks.filter(|u| ends[0] < *u && *u < ends[1]).chain(ends).collect());
                        Curve::fit(|u| rule.actions(&observed(u)), &breaks, Goal::Values(2e-12 * change), 1e-13)
                            .map(Piece::Curve)
                    }
                })?,
            };
            let action = match &*piece {
                Piece::Values(values) => values[(y - index * COUNTS) as usize],
                Piece::Curve(curve) => curve.at(u),
            };
            current = Some((key, piece));
            Ok(action)
        };
        y.iter().map(|&y| one(y)).collect()
    }

    /// The lock is not held while a piece is made, so two threads may both make it. They make the same one,
    /// and only the first is charged for it.
    fn piece(
        &self,
        key: (bool, i64),
        rule: &Estimator,
        make: impl FnOnce(&Estimator) -> Result<Piece>,
    ) -> Result<Arc<Piece>> {
        let pieces = || self.pieces.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(piece) = pieces().get(&key) {
            return Ok(piece.clone());
        }
        let trial = rule.problem.monitor.on_trial();
        let before = trial.left();
        let piece = make(&rule.watched(&trial)).map(Arc::new);
        if !piece.as_ref().is_ok_and(|piece| pieces().insert(key, piece.clone()).is_some()) {
            rule.problem.monitor.spend(before.abs_diff(trial.left()))?;
        }
        piece
    }
}
