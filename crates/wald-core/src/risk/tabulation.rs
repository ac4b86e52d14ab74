//! A costly rule, tabulated piece by piece as a risk curve comes to need it.

use crate::Result;
use crate::loss::{BayesAction, Shape};
use crate::numeric::chart::Chart;
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::interval::Interval;
use crate::numeric::vector::ln;
use crate::numeric::{largest, smallest, sorted};
use crate::rule::{Estimator, Form};
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// The error of a fit, as a share of the change in the estimate across its piece.
pub(super) const ACCURACY: f64 = 2e-12;
/// Counts in one piece.
const COUNTS: f64 = 64.0;
/// From this count on, a rule is smooth enough to interpolate.
pub(super) const SMOOTH_COUNT: f64 = 4096.0;
/// From this one on, a fit takes fewer values than a list, which matters where each is a search under a convex loss.
const SEARCHED_COUNT: f64 = 128.0;
/// A rule that needs panels of fewer counts than this turns too sharply for an integral to stand for its sum.
const SHARP_COUNTS: f64 = 32.0;
/// The most pieces that are made only to look for kinks.
const MOST_PIECES: usize = 40;
/// The relative rounding error of an estimate.
const ROUNDING: f64 = 1e-13;
/// A fit that closes in to this share of its piece has met a kink.
const SHARP: f64 = 1e-7;

/// Which piece holds an observation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key {
    /// The rule's value at each count is listed.
    Listed(i64),
    /// The rule is a curve on the link scale.
    Fitted(i64),
    /// No piece: the rule itself is asked.
    Direct,
}

enum Piece {
    Values(Vec<f64>),
    /// With the observations around which the fit found a kink or a jump.
    Curve(Curve, Vec<f64>),
}

/// How observations fall into pieces.
struct Layout {
    chart: Chart,
    counts: bool,
    /// The counts at each end whose estimates are listed.
    listed: f64,
    /// The width of a piece on the link scale.
    width: f64,
    /// Under tails that may be heavy, pieces widen in proportion to their distance from this stretch.
    core: Option<Interval>,
    /// The error that is good enough there, where the rule may level off and change by no more than its rounding.
    floor: f64,
    /// Where a fit must break, on the link scale. A piece of counts may be thousands of standard errors wide, and the
    /// rule may turn within a few of them, as it does around an atom of its prior.
    breaks: Vec<f64>,
}

impl Layout {
    fn new(rule: &Estimator) -> Self {
        let model = &rule.problem.model;
        let (space, counts) = (model.outcomes().interval(), model.outcomes().are_counts());
        let width = match (space == Interval::LINE, counts) {
            (true, _) => model.outcome_chart(rule.problem.range().clip(0.5)).0.scale,
            (_, true) => 0.25,
            _ => (8.0 / model.size().sqrt()).min(2.0),
        };
        let (chart, mut breaks) = (Chart::new(space), Vec::new());
        if counts {
            let edges = model.graded(&model.spread_out(sorted(rule.form.features())), rule.problem.range());
            breaks.extend(edges.into_iter().map(|theta| chart.coordinate(model.centre(theta))));
        }
        let core = (space == Interval::LINE && model.family.exponential().is_none()).then(|| {
            let places = || {
                rule.form
                    .features()
                    .into_iter()
                    .chain([rule.problem.range().clip(0.0)])
                    .map(|theta| model.centre(theta))
            };
            Interval::new(smallest(places()) - width, largest(places()) + width)
        });
        let floor = core.map_or(0.0, |_| {
            let (range, target) = (rule.problem.range(), &rule.problem.cost.target);
            let [below, above] = [-1.0, 1.0].map(|side| target.at(range.clip(range.clip(0.0) + side * width / 16.0)));
            Some(ACCURACY * (above - below).abs()).filter(|floor| floor.is_finite()).unwrap_or(0.0)
        });
        let searched =
            rule.problem.cost.bayes_action == BayesAction::Search && rule.problem.cost.shape != Shape::NotConvex;
        let listed = if searched && matches!(rule.form, Form::Bayes(..)) { SEARCHED_COUNT } else { SMOOTH_COUNT };
        Self { chart, counts, listed, floor, width, core, breaks }
    }

    /// The index of the piece at a place on the link scale.
    fn index(&self, u: f64) -> f64 {
        let near = self.core.map_or(u, |core| core.clip(u));
        (near / self.width + ((u - near) / self.width).asinh()).floor()
    }

    /// Where a piece starts.
    fn edge(&self, index: i64) -> f64 {
        let u = index as f64 * self.width;
        let near = self.core.map_or(u, |core| core.clip(u));
        near + self.width * ((u - near) / self.width).sinh()
    }

    fn is_linear(&self) -> bool {
        self.chart.space == Interval::LINE
    }

    fn linked(&self, y: &[f64]) -> Vec<f64> {
        match self.chart.space {
            Interval::LINE => y.to_vec(),
            Interval::POSITIVE => each!(y, |y| ln(y)),
            _ => y.iter().map(|&y| self.chart.coordinate(y)).collect(),
        }
    }

    fn observed(&self, u: &[f64]) -> Vec<f64> {
        if self.is_linear() { u.to_vec() } else { self.chart.points(u).0.value }
    }

    fn key(&self, y: f64, u: f64) -> Key {
        let listed = self.counts && (y - self.chart.space.low).min(self.chart.space.high - y) < self.listed;
        match self.index(u) {
            _ if listed && y.fract() == 0.0 => Key::Listed((y / COUNTS).floor() as i64),
            index if index.abs() <= 1e9 => Key::Fitted(index as i64),
            _ => Key::Direct,
        }
    }

    fn listed(&self, rule: &Estimator, index: i64) -> Result<Piece> {
        let counts = (0..COUNTS as usize).map(|i| self.chart.space.clip(index as f64 * COUNTS + i as f64));
        rule.actions(&counts.collect::<Vec<_>>()).map(Piece::Values)
    }

    fn fitted(&self, rule: &Estimator, kinks: &[f64], index: i64) -> Result<Piece> {
        let ends = [index, index + 1].map(|edge| self.edge(edge));
        let at_ends = rule.actions(&self.observed(&ends))?;
        // Off the line an estimate may change by powers of ten across a piece, and the smaller needs its digits too.
        let sizes = || at_ends.iter().map(|d| d.abs());
        let least = if self.is_linear() { f64::INFINITY } else { smallest(sizes()) + 1e-2 * largest(sizes()) };
        let goal = Goal::Values((ACCURACY * (at_ends[1] - at_ends[0]).abs().min(least)).max(self.floor));
        let breaks = self.linked(kinks).into_iter().chain(self.breaks.iter().copied());
        let breaks = breaks.filter(|u| ends[0] < *u && *u < ends[1]).chain(ends);
        let curve = Curve::fit(|u| rule.actions(&self.observed(u)), &sorted(breaks.collect()), goal, ROUNDING)?;
        let sharp = if self.counts { SHARP_COUNTS / self.chart.slope(ends[0]) } else { SHARP * self.width };
        let found = self.observed(&curve.kinks(sharp));
        Ok(Piece::Curve(curve, found))
    }
}

#[derive(Default)]
pub(super) struct Tabulation {
    pieces: Mutex<FxHashMap<Key, Arc<Piece>>>,
    layout: OnceLock<Layout>,
}

impl Tabulation {
    /// The rule's estimates at these pooled observations.
    pub fn actions(&self, rule: &Estimator, kinks: &[f64], y: &[f64]) -> Result<Vec<f64>> {
        if !rule.is_costly() {
            return rule.actions(y);
        }
        let layout = self.layout.get_or_init(|| Layout::new(rule));
        let u = layout.linked(y);
        let keys: Vec<Key> = y.iter().zip(&u).map(|(&y, &u)| layout.key(y, u)).collect();
        let mut actions = Vec::with_capacity(y.len());
        for same in keys.chunk_by(|a, b| a == b) {
            let run = actions.len()..actions.len() + same.len();
            match self.piece(same[0], rule, kinks)?.as_deref() {
                Some(Piece::Values(values)) => {
                    actions.extend(y[run].iter().map(|y| values[y.rem_euclid(COUNTS) as usize]))
                }
                Some(Piece::Curve(curve, _)) => curve.extend_at(&u[run], &mut actions),
                None => actions.extend(rule.actions(&y[run])?),
            }
        }
        Ok(actions)
    }

    /// The observations around which the rule was found not to be smooth, on the pieces that meet a span.
    pub fn found_kinks(&self, rule: &Estimator, kinks: &[f64], span: Interval) -> Result<Vec<f64>> {
        let (layout, mut found) = (self.layout.get_or_init(|| Layout::new(rule)), Vec::new());
        let space = layout.chart.space;
        let fitted = Interval::new(space.low + SMOOTH_COUNT, space.high - SMOOTH_COUNT);
        let span = if layout.counts { span.intersect(fitted) } else { span };
        if !rule.is_costly() || span.width() < 0.0 {
            return Ok(found);
        }
        let ends = layout.linked(&[span.low, span.high]);
        let [first, last] = [ends[0], ends[1]].map(|u| layout.index(u).clamp(-1e9, 1e9) as i64);
        for key in (first..=last).take(MOST_PIECES).map(Key::Fitted) {
            if let Some(Piece::Curve(_, own)) = self.piece(key, rule, kinks)?.as_deref() {
                found.extend(own.iter().filter(|&&y| !layout.counts || span.contains(y)));
            }
        }
        Ok(found)
    }

    /// The lock is not held while a piece is made, so two threads may both make it. They make the same one, and only
    /// the first is charged for it.
    fn piece(&self, key: Key, rule: &Estimator, kinks: &[f64]) -> Result<Option<Arc<Piece>>> {
        let pieces = || self.pieces.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(piece) = pieces().get(&key) {
            return Ok(Some(piece.clone()));
        }
        let (layout, trial) = (self.layout.get_or_init(|| Layout::new(rule)), rule.problem.monitor.on_trial());
        let before = trial.left();
        let piece = match key {
            Key::Listed(index) => layout.listed(&rule.watched(&trial), index).map(Arc::new),
            Key::Fitted(index) => layout.fitted(&rule.watched(&trial), kinks, index).map(Arc::new),
            Key::Direct => return Ok(None),
        };
        if !piece.as_ref().is_ok_and(|piece| pieces().insert(key, piece.clone()).is_some()) {
            rule.problem.monitor.spend(before.abs_diff(trial.left()))?;
        }
        piece.map(Some)
    }
}
