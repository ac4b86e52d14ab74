//! Sums and integrals over a model's observations, and the scale on which θ matters.

use super::Model;
use crate::numeric::chart::{Chart, Point, Points};
use crate::numeric::interval::Interval;
use crate::numeric::modes::modes;
use crate::numeric::quadrature::{Failure, Integrand, gauss, integrate_to};
use crate::numeric::search::{rising_root, rising_root_within};
use crate::numeric::sorted;
use crate::numeric::special::normal_below;

/// A sum over no more counts than this is taken term by term.
const SHORT: f64 = 4000.0;
/// In a longer one, this many counts at each end are.
const EDGE: f64 = 120.0;
/// Standard errors in one panel of a function of θ.
const PANEL: f64 = 5.0;
/// Enough to cross every magnitude that θ may have.
const MOST_DOUBLINGS: i32 = 700;
/// A fall in log-density is cut off here, so that a root search never meets an infinite one.
const DEEPEST: f64 = 1e3;
/// The expected count at which an edge's variance is read: small enough that it is still linear in θ.
const BESIDE_EDGE: f64 = 1e-9;

/// A smooth step from 0 at the ends of the counts to 1 at [`EDGE`] counts from them.
fn away_from_ends(space: Interval, y: f64) -> f64 {
    normal_below(20.0 * ((y - space.low).min(space.high - y) / EDGE - 0.5))
}

impl Model {
    /// A chart of the observations, centred on a bump, and breakpoints around it.
    pub(crate) fn outcome_chart(&self, theta: f64) -> (Chart, Vec<f64>) {
        let space = self.outcomes().interval();
        // Under heavy tails an sd says little about the width of the peak.
        let located = self.family.is_location().then(|| (theta, self.standard_error(theta)));
        let (centre, spread) = located.or_else(|| self.moments(theta)).unwrap_or_else(|| {
            let f: Integrand = &|points, weight| {
                let logs = self.log_densities(&points.value, Point::new(theta));
                weight.iter_mut().zip(logs).for_each(|(weight, log)| *weight += log);
                Vec::new()
            };
            let chart = Chart::new(space);
            let peak = modes(f, &chart, Interval::LINE, &[-1.0, 1.0]).first().copied().unwrap_or((0.0, 1.0, 0.0));
            (chart.value(peak.0), peak.1 * chart.points(&[peak.0]).1[0].exp())
        });
        let chart = Chart { space, centre, scale: 8.0 * spread };
        (chart, chart.around(centre, spread))
    }

    /// The pooled observations at θ whose log-density on the link scale is within `depth` of the peak's.
    /// For counts the ends are whole, and reach a little further, since a tiny probability may carry a huge weight.
    pub(crate) fn likely(&self, theta: f64, depth: f64) -> Interval {
        let (space, at) = (self.support(theta), Point::new(theta));
        // Only an exponential family is known to have one peak.
        if self.outcomes().are_counts() && self.family.exponential().is_none() && space.width() <= SHORT {
            return space;
        }
        let log_density = |y: f64| self.family.log_peak(y, self.size) - self.family.deviance(self.data(y), at);
        let (chart, around) = self.outcome_chart(theta);
        if self.outcomes().are_counts() {
            let (centre, spread) = (space.clip(chart.centre.round()), (chart.scale / 8.0).max(1.0));
            let floor = log_density(centre) - depth;
            let edge = |side: f64| {
                let fall = |t: f64| {
                    if space.contains(centre + side * t) { floor - log_density(centre + side * t) } else { 1.0 }
                };
                let guess = spread * (2.0 * depth).sqrt();
                let reach = rising_root(|t| fall(t.max(0.0)).min(DEEPEST), 0.0, guess, 0.5 + 0.01 * spread);
                centre + side * (reach + 3.0)
            };
            return Interval::new(edge(-1.0).floor(), edge(1.0).ceil()).intersect(space);
        }
        let height = |u: f64| log_density(chart.value(u)) + chart.points(&[u]).1[0];
        let (floor, step) = (height(around[2]) - depth, around[4] - around[2]);
        let edge = |side: f64, end: f64| {
            if ![chart.space.low, chart.space.high].contains(&end)
                && log_density(end) + chart.slope(chart.coordinate(end)).ln() >= floor
            {
                return end;
            }
            let fall =
                |t: f64| if t > 650.0 { DEEPEST } else { (floor - height(around[2] + side * t.max(0.0))).min(DEEPEST) };
            chart.value(around[2] + side * rising_root(fall, 0.0, step, 1e-3 * step))
        };
        Interval::new(edge(-1.0, space.low), edge(1.0, space.high))
    }

    /// The same for every θ in a bounded range.
    pub fn likely_over(&self, range: Interval, depth: f64) -> Interval {
        self.likely(range.low, depth).hull(self.likely(range.high, depth))
    }

    /// The observations that are typical of a span of θ, without limit on the sides of it that are `endless`.
    pub(crate) fn typical(&self, span: Interval, endless: [bool; 2]) -> Interval {
        let [low, high] = [span.low, span.high].map(|theta| self.centre(theta));
        let outward = if low <= high { f64::INFINITY } else { f64::NEG_INFINITY };
        let (low, high) = (if endless[0] { -outward } else { low }, if endless[1] { outward } else { high });
        Interval::new(low.min(high), low.max(high))
    }

    /// Σ or ∫ of f over the observations `within` an interval, with an estimate of its relative error.
    ///
    /// A long sum is cut smoothly in two: counts near an end are summed, and for the rest, where every probability
    /// changes slowly, the sum equals the integral to within e^−700 (Poisson's summation formula).
    pub(crate) fn over_outcomes(
        &self,
        f: Integrand,
        chart: &Chart,
        hints: &[f64],
        within: Interval,
        accuracy: f64,
    ) -> Result<(f64, f64), Failure> {
        let space = self.outcomes().interval();
        let integral = |f: Integrand, within: Interval| {
            integrate_to(accuracy, f, chart, chart.domain(within), hints)
                .map(|integral| (integral.value(), integral.error))
        };
        if !self.outcomes().are_counts() {
            return integral(f, within);
        }
        let short = space.width() <= SHORT;
        let inner = |y: f64| if short { 0.0 } else { away_from_ends(space, y) };
        let from_end = (0..=if short { space.width() } else { EDGE } as usize).map(|i| i as f64);
        let counts = from_end.flat_map(|i| [space.low + i, if short { f64::NAN } else { space.high - i }]);
        let counts = Points::new(counts.filter(|y| y.is_finite() && within.contains(*y)).collect());
        let mut weight = vec![0.0; counts.len()];
        let factor = if weight.is_empty() { Vec::new() } else { f(&counts, &mut weight) };
        let term = |i: usize| {
            if weight[i] == f64::NEG_INFINITY {
                0.0
            } else {
                (1.0 - inner(counts.value[i])) * weight[i].exp() * factor.get(i).unwrap_or(&1.0)
            }
        };
        let sum: f64 = (0..counts.len()).map(term).sum();
        if short {
            return Ok((sum, 0.0));
        }
        let faded: Integrand = &|points, weight| {
            weight.iter_mut().zip(&points.value).for_each(|(weight, y)| *weight += inner(*y).ln());
            f(points, weight)
        };
        let (rest, error) = integral(faded, within.intersect(Interval::new(space.low + 1.0, space.high - 1.0)))?;
        Ok((sum + rest, error))
    }

    /// What a sum of f over counts has beyond its integral, on account of kinks and jumps at these places.
    ///
    /// f is cut smoothly in two. The part that is clear of them sums to its integral, so only the rest is compared.
    pub(crate) fn roughness(&self, f: Integrand, places: &[f64]) -> f64 {
        const BLUR: f64 = 1.5;
        const REACH: f64 = 18.0 * BLUR;
        let space = self.outcomes().interval();
        if !self.outcomes().are_counts() || space.width() <= SHORT {
            return 0.0;
        }
        let cells =
            places.iter().flat_map(|place| (-REACH as i32..=REACH as i32).map(move |i| place.floor() + f64::from(i)));
        let mut terms = Vec::new();
        for count in sorted(cells.filter(|&count| space.low < count && count + 1.0 < space.high.min(1e13)).collect()) {
            let cuts = places.iter().copied().filter(|place| place.floor() == count);
            let edges = sorted(cuts.chain([count, count + 1.0]).collect());
            terms.extend(edges.windows(2).flat_map(|cell| gauss(cell[0], cell[1])).map(|(y, weight)| (y, -weight)));
            terms.push((count, 1.0));
        }
        if terms.is_empty() {
            return 0.0;
        }
        let mut weight = vec![0.0; terms.len()];
        let factor = f(&Points::new(terms.iter().map(|term| term.0).collect()), &mut weight);
        let term = |(i, &(y, share)): (usize, &(f64, f64))| {
            let clear: f64 =
                places.iter().map(|place| normal_below(((y - place).abs() - 0.5 * REACH) / BLUR)).product();
            share * (1.0 - clear) * away_from_ends(space, y) * weight[i].exp() * factor.get(i).unwrap_or(&1.0)
        };
        terms.iter().enumerate().map(term).filter(|term| term.is_finite()).sum()
    }

    /// The change in θ that the data can notice: about one standard error, and about 1/n beside an edge.
    pub fn resolution(&self, theta: f64) -> f64 {
        let space = self.family.parameters();
        let room = (theta - space.low).min(space.high - theta);
        let error = self.standard_error(theta);
        if self.family.has_discrete_parameter() {
            return error;
        }
        // Where a count is certain at an edge, the variance grows in proportion to the distance from it.
        let inward = if theta - space.low <= space.high - theta { 1.0 } else { -1.0 };
        let edge = if inward > 0.0 { space.low } else { space.high };
        let near = (BESIDE_EDGE * (1.0 / self.size).min(1.0)).max(f64::EPSILON * edge.abs());
        let floor = match self.outcomes().are_counts() && room.is_finite() {
            true => self.standard_error(edge + inward * near).powi(2) / near,
            false => 0.0,
        };
        if floor * self.size > 0.5 { error.max(floor) } else { error.min(room) }
    }

    /// Refuses a θ at which a standard error is lost in θ's own rounding.
    pub fn check_resolved(&self, theta: f64) -> crate::Result<()> {
        require!(
            theta.abs() < 1e11 * self.resolution(theta) || theta == 0.0,
            Limit: "theta = {} is more than 1e11 standard errors of {self} from 0, past what an f64 resolves; shift the units",
            crate::words::exact(theta)
        );
        Ok(())
    }

    /// Refuses a span of θ that is resolved at neither end.
    pub fn check_partly_resolved(&self, span: Interval) -> crate::Result<()> {
        self.check_resolved(span.low).or_else(|_| self.check_resolved(span.high))
    }

    /// Edges of equal panels across a closed span, or `None` if that takes more than `most`.
    pub(crate) fn even_panels(&self, span: Interval, most: usize) -> Option<Vec<f64>> {
        self.march(span.low, span.high, PANEL, most)
    }

    /// Sorted values of θ without those that are within a panel of the last one kept. The last of all stays.
    pub(crate) fn spread_out(&self, mut places: Vec<f64>) -> Vec<f64> {
        let last = places.last().copied();
        places.dedup_by(|next, kept| *next - *kept < PANEL * self.resolution(*kept) && Some(*next) != last);
        places
    }

    /// Edges of panels that double in width away from each of some sorted values of θ, so that nothing narrow beside
    /// one of them is missed.
    pub(crate) fn graded(&self, anchors: &[f64], within: Interval) -> Vec<f64> {
        let mut edges = anchors.to_vec();
        for (i, &anchor) in anchors.iter().enumerate() {
            let below = i.checked_sub(1).map_or(within.low, |i| 0.5 * (anchors[i] + anchor));
            let above = anchors.get(i + 1).map_or(within.high, |next| 0.5 * (anchor + next));
            let first = PANEL * self.resolution(anchor);
            for side in [-1.0, 1.0] {
                let ladder = (0..MOST_DOUBLINGS).map(|k| anchor + side * first * 2f64.powi(k));
                edges.extend(ladder.take_while(|&theta| below < theta && theta < above));
            }
        }
        edges.retain(|&theta| within.contains(theta));
        sorted(edges)
    }

    /// The observation that is typical of θ.
    pub fn centre(&self, theta: f64) -> f64 {
        self.outcome_chart(theta).0.centre
    }

    /// The observation whose usual estimate is θ, or NaN if there is none.
    pub(crate) fn estimating(&self, theta: f64) -> f64 {
        if let (Some(_), Some((mean, _))) = (self.family.exponential(), self.moments(theta)) {
            return mean;
        }
        let space = self.family.parameters();
        if theta <= space.low || theta >= space.high {
            return f64::NAN;
        }
        let (chart, around) = self.outcome_chart(theta);
        let raw = |u: f64| self.family.raw(self.data(chart.value(u)));
        let direction = (raw(around[3]) - raw(around[1])).signum();
        chart.value(rising_root_within(200.0, |u| direction * (raw(u) - theta), around[2], around[3] - around[2], 0.0))
    }

    /// Whether the density has a corner or a jump whose place depends on θ.
    pub(crate) fn has_kinks(&self) -> bool {
        !self.outcomes().are_counts() && !self.kinks(Chart::new(self.family.parameters()).value(0.5)).is_empty()
    }

    /// Whether some observations are impossible at some θ inside its space.
    pub(crate) fn has_moving_support(&self) -> bool {
        let chart = Chart::new(self.family.parameters());
        [-9.0, 0.5, 9.0].into_iter().any(|u| self.support(chart.value(u)) != self.outcomes().interval())
    }

    /// Edges of cells across the observations that are likely on a bounded span of θ. They are `per_sd` to a standard
    /// deviation near the span, and widen into tails that may be heavy.
    pub fn cells(&self, span: Interval, per_sd: f64, depth: f64) -> Vec<f64> {
        /// The standard deviations over which a cell's width grows by a factor of e.
        const GROWTH: f64 = 4.0;
        let chart = Chart::new(self.outcomes().interval());
        let linear = chart.space == Interval::LINE;
        let linked = |y: f64| if linear { y } else { chart.coordinate(y) };
        let bumps = [span.low, span.high].map(|theta| {
            let (own, around) = self.outcome_chart(theta);
            (linked(own.centre), if linear { own.scale / 8.0 } else { (around[3] - around[2]) / 3.5 })
        });
        let (middle, half) = (0.5 * (bumps[0].0 + bumps[1].0), 0.5 * (bumps[0].0 - bumps[1].0).abs());
        let sd = bumps[0].1.min(bumps[1].1);
        let place = |t: f64| {
            middle
                + t
                + GROWTH * sd * (((t - half) / (GROWTH * sd) - 1.0).exp() - ((-t - half) / (GROWTH * sd) - 1.0).exp())
        };
        let Interval { low, high } = self.likely_over(span, depth);
        let side = |sign: f64| {
            let places = (0..).map(move |i| place(sign * f64::from(i) * sd / per_sd));
            places
                .map(|u| if linear { u } else { chart.value(u) })
                .take_while(move |&y| sign * y < (sign * low).max(sign * high))
        };
        sorted(side(-1.0).chain(side(1.0)).chain([low, high]).filter(|y| (low..=high).contains(y)).collect())
    }

    /// Points from `start` to `end`, `step` resolutions apart, or `None` if that takes more than `most`.
    pub(crate) fn march(&self, start: f64, end: f64, step: f64, most: usize) -> Option<Vec<f64>> {
        let (mut points, mut theta) = (vec![start], start);
        let (direction, pieces) = ((end - start).signum(), (2.0 * step).ceil());
        while theta != end {
            for _ in 0..pieces as usize {
                theta += direction * step / pieces * self.resolution(theta);
                theta = if (end - theta) * direction > 0.0 { theta } else { end };
            }
            points.push(theta);
            if points.len() > most || theta == points[points.len() - 2] {
                return None;
            }
        }
        Some(points)
    }
}
