//! Many expectations under one distribution, on panels whose density is computed once.
//!
//! The panels span the bulk, and reach further or are halved when an integrand asks for it. What lies beyond them is
//! checked only by [`Mesh::contains`], so a search pays for that once, at its answer.

use super::{Distribution, Part};
use crate::expression::Expr;
use crate::numeric::chart::{Chart, Points};
use crate::numeric::chebyshev::{ORDER, Panel};
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::order::SortOn;
use crate::numeric::quadrature::probes;
use crate::numeric::reweigh::Sums;
use crate::numeric::vector::{exp, ln};
use crate::numeric::{largest, sorted};
use std::ops::Range;

/// The share of the probability that the panels may miss, and the share of E |h| that halving may leave as error.
const MOST_MISSED: f64 = 1e-11;
const MOST_ERROR: f64 = 1e-8;
/// The size of the last Chebyshev terms, as a share of E |h|. An integral's own error is far smaller.
const ACCURACY: f64 = 3e-11;
/// The share of E |h| that an end may leave out.
const NEGLIGIBLE: f64 = 1e-14;
/// A sum that cancels to this share of E |h| is 0, which ends the search for a root.
const ROUNDING: f64 = 5e-14;
/// The most panels that one expectation may try, and the most that are kept for the next.
const MOST_TRIED: usize = 300;
const MOST_KEPT: usize = 40;

/// Values of θ, with 1 − θ and a mass for each. A panel's are the density in u at its nodes, times its width.
#[derive(Default)]
struct Sample {
    theta: Vec<f64>,
    rest: Vec<f64>,
    mass: Vec<f64>,
}

impl Sample {
    /// h(θ, d) times the mass.
    fn terms(&self, h: &Expr, action: f64) -> Vec<f64> {
        match self.mass.is_empty() {
            true => Vec::new(),
            false => each!(&h.evaluate(&[&self.theta, &self.rest, &[action]]), &self.mass, |h, mass| h * mass),
        }
    }
}

pub struct Mesh<'a> {
    theta: &'a Distribution,
    atoms: Sample,
    chart: Chart,
    /// Places across the whole range, of which `window` are within the panels.
    probes: Vec<f64>,
    window: Range<usize>,
    breaks: Vec<f64>,
    panels: Sample,
}

impl<'a> Mesh<'a> {
    /// The mesh, if it holds all the probability.
    pub fn new(theta: &'a Distribution) -> Option<Self> {
        let (at, mass): (Vec<f64>, Vec<f64>) = theta.atoms().unzip();
        let mut mesh = Self {
            theta,
            atoms: Sample { rest: each!(&at, |at| 1.0 - at), theta: at, mass },
            chart: Chart::new(theta.space),
            probes: Vec::new(),
            window: 0..0,
            breaks: Vec::new(),
            panels: Sample::default(),
        };
        let Some((_, main)) = mesh.continuous().max_by(|a, b| a.0.total_cmp(&b.0)) else { return Some(mesh) };
        mesh.chart = match main {
            Part::Law(law) => Chart { space: theta.space, ..law.chart().0 },
            Part::Density(density) => density.chart,
        };
        mesh.probes = probes(mesh.chart.domain(theta.range), &mesh.hints());
        mesh.window = mesh.bulk()?;
        mesh.set_breaks(mesh.probes[mesh.window.clone()].to_vec());
        let expected: f64 = mesh.continuous().map(|part| part.0).sum();
        let mass = mesh.over_panels(&1.0.into(), 0.0, &[])?.sum;
        ((mass - expected).abs() <= MOST_MISSED * expected).then_some(mesh)
    }

    fn continuous(&self) -> impl Iterator<Item = &'a (f64, Part)> + use<'a> {
        self.theta.parts.iter().filter(|part| part.1.atom().is_none())
    }

    /// Breaks around each part. Those of a law are left out where a narrower part has one nearby.
    fn hints(&self) -> Vec<f64> {
        let (mut hints, mut laws) = (Vec::new(), Vec::new());
        for (_, part) in self.continuous().filter(|part| part.0 > 0.0) {
            match part {
                Part::Law(law) => laws.push(self.chart.around(law.bump().0.value, law.bump().1)),
                Part::Density(density) if self.continuous().count() == 1 => hints.extend(density.breaks()),
                Part::Density(density) => {
                    hints.extend(density.breaks().into_iter().map(|u| self.chart.coordinate(density.chart.value(u))));
                }
            }
        }
        let step = |around: &[f64]| around[3] - around[2];
        laws.sort_on(|item| step(item));
        for around in laws {
            let is_new = |u: &&f64| hints.iter().all(|hint| (hint - *u).abs() > 0.6 * step(&around));
            hints.extend(around.iter().filter(is_new).collect::<Vec<_>>());
        }
        hints
    }

    /// The points at these coordinates, and each continuous part's log-density in u there, times its probability.
    fn log_terms(&self, u: &[f64]) -> (Points, Vec<Vec<f64>>) {
        let (points, jacobian) = self.chart.points(u);
        let term = |(weight, part): &(f64, Part)| {
            // A part whose probability has underflowed may still have tails that make an expectation infinite.
            let log_weight = weight.max(f64::MIN_POSITIVE).ln();
            let mut logs = each!(&jacobian, |log| log + log_weight);
            self.theta.add_log_density_of(part, &points, &mut logs);
            logs
        };
        let terms = self.continuous().map(term).collect();
        (points, terms)
    }

    /// The same points, with the log-density of the part that leads at each.
    fn log_heights(&self, u: &[f64]) -> (Points, Vec<f64>) {
        let (points, terms) = self.log_terms(u);
        (points, terms.into_iter().reduce(|a, b| each!(&a, &b, |a, b| a.max(b))).unwrap_or_default())
    }

    /// The probes at which the density matters, with one more on each side.
    fn bulk(&self) -> Option<Range<usize>> {
        let heights = self.log_heights(&self.probes).1;
        let floor = largest(heights.iter().copied()) - 40.0;
        let (first, last) = (heights.iter().position(|h| *h > floor)?, heights.iter().rposition(|h| *h > floor)?);
        Some(first.saturating_sub(1)..heights.len().min(last + 2)).filter(|window| window.len() > 1)
    }

    /// θ, 1 − θ and the density in u at the nodes of some panels.
    fn sample(&self, mut u: Vec<f64>, kinks: &[f64]) -> Sample {
        // A kink is placed only to within rounding, so the node on it moves clear to its own side.
        for nodes in u.as_chunks_mut::<ORDER>().0 {
            let most = 1e-3 * (nodes[ORDER - 1] - nodes[0]);
            for (i, side) in [(0, 1.0), (ORDER - 1, -1.0)] {
                if kinks.iter().any(|kink| (kink - nodes[i]).abs() < 1e-9 * most + 8.0 * f64::EPSILON * kink.abs()) {
                    nodes[i] += side * most.min(64.0 * self.chart.resolution(nodes[i]));
                }
            }
        }
        let (points, terms) = self.log_terms(&u);
        let densities = terms.iter().map(|logs| each!(logs, |log| exp(log)));
        let mass = densities.reduce(|a, b| each!(&a, &b, |a, b| a + b)).unwrap_or_default();
        Sample { theta: points.value, rest: points.rest, mass }
    }

    /// The sample of the panels with these ends.
    fn sample_panels(&self, ends: &[[f64; 2]], kinks: &[f64]) -> Sample {
        if ends.is_empty() {
            return Sample::default();
        }
        let nodes: Vec<[f64; ORDER]> = ends.iter().map(|&[low, high]| Panel::nodes(low, high)).collect();
        let mut sample = self.sample(nodes.into_flattened(), kinks);
        for (masses, [low, high]) in sample.mass.as_chunks_mut::<ORDER>().0.iter_mut().zip(ends) {
            masses.iter_mut().for_each(|mass| *mass *= high - low);
        }
        sample
    }

    fn set_breaks(&mut self, breaks: Vec<f64>) {
        self.panels = self.sample_panels(&breaks.array_windows().copied().collect::<Vec<_>>(), &[]);
        self.breaks = breaks;
    }

    /// E h(θ, d) and E |h|, or `None` where plain numbers on these panels do not give them. `kinks` are values of θ.
    pub fn expect(&mut self, h: &Expr, action: f64, kinks: impl FnOnce() -> Vec<f64>) -> Option<(f64, f64)> {
        let mut total = Sums::default();
        if !self.breaks.is_empty() {
            let kinks = kinks().into_iter().map(|kink| self.chart.coordinate(kink)).filter(|u| u.is_finite());
            total = self.over_panels(h, action, &sorted(kinks.collect()))?;
        }
        for term in self.atoms.terms(h, action) {
            (total.sum, total.size) = (total.sum + term, total.size + term.abs());
        }
        let Sums { sum, size, .. } = total;
        size.is_finite().then_some((if sum.abs() < ROUNDING * size { 0.0 } else { sum }, size))
    }

    /// The continuous parts' share of E h(θ, d). `kinks` are sorted coordinates.
    fn over_panels(&mut self, h: &Expr, action: f64, kinks: &[f64]) -> Option<Sums> {
        loop {
            let (terms, mut sums, mut pieces) = (self.panels.terms(h, action), Sums::default(), Vec::new());
            for (&[low, high], terms) in self.breaks.array_windows().zip(terms.chunks(ORDER)) {
                let inner = &kinks[kinks.partition_point(|&u| u < low)..kinks.partition_point(|&u| u <= high)];
                if inner.is_empty() {
                    sums.add(terms);
                } else {
                    pieces.extend([&[low], inner, &[high]].concat().array_windows().filter(|[a, b]| a < b));
                }
            }
            sums.add(&self.sample_panels(&pieces, kinks).terms(h, action));
            if !sums.size.is_finite() {
                return None;
            }
            if !self.extend([terms[0], terms[terms.len() - 1]], sums.size, kinks) {
                return if sums.error <= ACCURACY * sums.size { Some(sums) } else { self.halving(h, action, kinks) };
            }
        }
    }

    /// Adds a panel at each end where the term still matters, or is 0 short of a kink. It says whether it did.
    fn extend(&mut self, ends: [f64; 2], size: f64, kinks: &[f64]) -> bool {
        let Range { start, end } = self.window;
        let matters = |term: f64, beyond: &dyn Fn(f64) -> bool| match term {
            0.0 => kinks.iter().any(|&u| beyond(u) && self.log_heights(&[u]).1[0] > -700.0),
            _ => term.abs() > NEGLIGIBLE * size,
        };
        let below = start > 0 && matters(ends[0], &|u| u < self.probes[start]);
        let above = end < self.probes.len() && matters(ends[1], &|u| u > self.probes[end - 1]);
        if below || above {
            self.window = start - usize::from(below)..end + usize::from(above);
            self.set_breaks(sorted([&self.breaks, &self.probes[self.window.clone()]].concat()));
        }
        below || above
    }

    /// The same share, with panels halved until they resolve h. A few halvings are kept for the next time.
    fn halving(&mut self, h: &Expr, action: f64, kinks: &[f64]) -> Option<Sums> {
        let (span, mut tried) = (self.breaks[0]..self.breaks[self.breaks.len() - 1], 0);
        let breaks = sorted(self.breaks.iter().chain(kinks.iter().filter(|u| span.contains(u))).copied().collect());
        let integrand = |u: &[f64]| {
            tried += u.len() / ORDER;
            let values = self.sample(u.to_vec(), kinks).terms(h, action);
            if tried <= MOST_TRIED && values.iter().all(|value| value.is_finite()) { Ok(values) } else { Err(()) }
        };
        let curve = Curve::fit(integrand, &breaks, Goal::Area(0.1 * ACCURACY), 1e-14).ok()?;
        if curve.panels.len() < MOST_KEPT.min(breaks.len() + 8) {
            let added = curve.breaks().into_iter().filter(|u| !breaks.contains(u));
            self.set_breaks(sorted(added.chain(self.breaks.iter().copied()).collect()));
        }
        let error = curve.panels.iter().map(|panel| panel.error * panel.width()).sum();
        Some(Sums { sum: curve.integral(), size: curve.absolute_integral(), error })
            .filter(|sums| error <= MOST_ERROR * sums.size)
    }

    /// Whether what the panels leave out of E h(θ, d) is negligible against this `size`.
    pub fn contains(&self, h: &Expr, action: f64, size: f64) -> bool {
        let (window, u) = (&self.window, &self.probes);
        // Past the first few, the probes serve only to show a tail that diverges, which the last one does.
        let tells = |i: usize| i + 5 > window.start && i < window.end + 4 || i == 0 || i == u.len() - 1;
        let outside: Vec<usize> = (0..u.len()).filter(|&i| !window.contains(&i) && tells(i)).collect();
        if outside.is_empty() {
            return u.iter().all(|u| u.abs() < 1e3);
        }
        let (points, mut logs) = self.log_heights(&outside.iter().map(|&i| u[i]).collect::<Vec<_>>());
        let factors = h.evaluate_scaled(&points, &[action], &mut logs);
        let (heights, floor) =
            (each!(&logs, &factors, |log, h| log + ln(h.abs())), (NEGLIGIBLE * size).ln().max(-700.0));
        let reach = |i: usize| u[(i + 1).min(u.len() - 1)] - u[i.saturating_sub(1)];
        let small = |k: usize| logs[k] == f64::NEG_INFINITY || heights[k] + reach(outside[k]).ln() < floor;
        (0..outside.len()).all(small) && self.breaks.iter().all(|u| u.abs() < 1e3)
    }
}
