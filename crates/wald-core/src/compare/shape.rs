//! One distribution on the line: its density on any cell, and cells that resolve it.

use super::cells::{Cell, Line, Spot, Spots, Values, power_below};
use crate::distribution::Part;
use crate::groups::link::{DROP, Link, Linked};
use crate::numeric::chebyshev::ORDER;
use crate::numeric::order::SortOn;
use crate::numeric::special::log_sum_exp;
use crate::numeric::vector::{LANES, exp};
use crate::numeric::{largest, smallest};
use crate::{Belief, Data, Distribution, Interval, Law, Result};
use smallvec::SmallVec;

/// The most cells for one distribution. A jump takes about 30.
const MOST_CELLS: usize = 2000;
/// A tail is followed this far in u, which serves shapes down to 1e-9.
const HORIZON: f64 = 1e12;
/// The probability that the cells may miss, beyond the error of their series.
const MOST_MISSED: f64 = 1e-6;

/// A law's log-density with its weight, where that is linear in what a spot holds.
#[derive(Clone, Copy)]
enum Quick {
    Normal { constant: f64, mean: f64, over_sd: f64 },
    Gamma { constant: f64, power: f64, rate: f64 },
    Beta { constant: f64, powers: [f64; 2] },
}

impl Quick {
    /// It is `None` where the terms are so large that rounding would pass `noise`.
    fn new(weight: f64, law: Law, noise: f64) -> Option<Self> {
        let constant =
            |offset: f64, size: f64| (size * f64::EPSILON < noise).then(|| weight.ln() + law.log_constant() + offset);
        Some(match law {
            Law::Normal { mean, sd } => Self::Normal { constant: constant(0.0, 0.0)?, mean, over_sd: 1.0 / sd },
            Law::Gamma { shape, rate } => {
                let peak = shape * (shape / rate).ln();
                Self::Gamma { constant: constant(shape - peak, shape + peak.abs())?, power: shape - 1.0, rate }
            }
            Law::Beta { alpha, beta } => {
                let offset = alpha * (beta / alpha).ln_1p() + beta * (alpha / beta).ln_1p();
                Self::Beta { constant: constant(offset, offset)?, powers: [alpha - 1.0, beta - 1.0] }
            }
            _ => return None,
        })
    }

    #[inline(always)]
    fn logs(self, [value, log, log_rest]: [&Values; 3]) -> Values {
        match self {
            Self::Normal { constant, mean, over_sd } => {
                block!(ORDER, |k| constant - 0.5 * ((value[k] - mean) * over_sd).powi(2))
            }
            Self::Gamma { constant, power, rate } => {
                block!(ORDER, |k| power.mul_add(log[k], constant) - rate * value[k])
            }
            Self::Beta { constant, powers: [a, b] } => {
                block!(ORDER, |k| b.mul_add(log_rest[k], a.mul_add(log[k], constant)))
            }
        }
    }
}

/// Where a part's mass lies.
#[derive(Clone, Copy)]
struct Bump {
    span: Interval,
    width: f64,
}

impl Bump {
    /// A normal bump, out to where about e to the minus `drop` of it is left.
    fn new(centre: f64, width: f64, drop: f64) -> Self {
        let reach = (2.0 * drop - 6.0).max(1.0).sqrt() * width;
        Self { span: Interval::new(centre - reach, centre + reach), width }
    }
}

/// A prior that is a mixture of conjugate laws, whose posteriors' shapes are found for all its laws at once.
pub(super) struct Conjugates<'a> {
    belief: &'a Belief,
    link: Link,
    laws: Vec<Law>,
    /// The log of each law's weight times its constant.
    logs: Vec<f64>,
}

impl<'a> Conjugates<'a> {
    pub fn new(belief: &'a Belief, line: &Line) -> Option<Self> {
        let whole = belief.is_closed_form() && belief.range() == line.chart.space;
        let (weights, laws): (Vec<f64>, Vec<Law>) =
            whole.then(|| belief.distribution().ok()?.laws())??.into_iter().unzip();
        let link = Link::of(laws[0])?;
        let packs: Vec<Linked> = laws.chunks(LANES).map(|laws| link.pack(laws)).collect::<Option<_>>()?;
        let logs = weights.iter().enumerate().map(|(k, weight)| weight.ln() + packs[k / LANES].constant[k % LANES]);
        Some(Self { belief, link, logs: logs.collect(), laws })
    }

    /// The posterior's shape, to six digits. The data add to each law's shapes, so its weight changes as its constant.
    pub fn shape(&self, data: Data, line: &Line) -> Option<Shape> {
        let updated = |law: &Law| self.belief.family().update(*law, data);
        let laws: SmallVec<[Law; LANES]> = self.laws.iter().map(updated).collect::<Option<_>>()?;
        let packs: SmallVec<[Linked; 2]> =
            laws.chunks(LANES).map(|laws| self.link.pack(laws)).collect::<Option<_>>()?;
        let of_law = |(k, log): (usize, &f64)| log - packs[k / LANES].constant[k % LANES];
        let logs: SmallVec<[f64; LANES]> = self.logs.iter().enumerate().map(of_law).collect();
        let (quick, bumps) = (Vec::with_capacity(laws.len()), Vec::with_capacity(laws.len()));
        let mut shape =
            Shape { quick, general: None, bumps, atoms: Vec::new(), continuous: 1.0, domain: Interval::LINE };
        let total = log_sum_exp(&logs);
        for (k, law) in laws.into_iter().enumerate().filter(|(k, _)| logs[*k] - total > -DROP) {
            let (pack, lane, constant) = (&packs[k / LANES], k % LANES, self.logs[k] - total);
            let linked = (pack.centre[lane], pack.width[lane]);
            let (quick, (centre, width)) = match law {
                Law::Beta { alpha, beta } => (Quick::Beta { constant, powers: [alpha - 1.0, beta - 1.0] }, linked),
                Law::Gamma { shape, rate } => (Quick::Gamma { constant, power: shape - 1.0, rate }, linked),
                Law::Normal { mean, sd } => (Quick::new((logs[k] - total).exp(), law, 1.0)?, line.chart.bump(mean, sd)),
                _ => return None,
            };
            shape.quick.push(quick);
            shape.bumps.push(Bump::new(line.sign * centre, width, DROP + logs[k] - total));
        }
        total.is_finite().then_some(shape)
    }
}

pub(super) struct Shape {
    quick: Vec<Quick>,
    /// The distribution itself, if some part is not quick.
    general: Option<Box<Distribution>>,
    bumps: Vec<Bump>,
    /// Each atom's u and probability, rising.
    pub atoms: Vec<(f64, f64)>,
    /// The probability of the continuous parts.
    pub continuous: f64,
    /// Where its cells may lie.
    domain: Interval,
}

impl Shape {
    pub fn new(theta: &Distribution, line: &Line) -> Self {
        let accuracy = line.accuracy;
        let domain = if theta.range == line.range && line.range != line.chart.space {
            line.domain(line.range)
        } else {
            Interval::LINE
        };
        let (quick, bumps) = (Vec::with_capacity(theta.parts.len()), Vec::with_capacity(theta.parts.len()));
        let mut shape = Self { quick, general: None, bumps, atoms: Vec::new(), continuous: 0.0, domain };
        let mut all_quick = true;
        for (weight, part) in theta.parts.iter().filter(|part| part.0 > 0.1 * accuracy.tail) {
            if let Some(atom) = part.atom() {
                shape.atoms.push((line.coordinate(atom), *weight));
                continue;
            }
            shape.continuous += weight;
            let drop = (weight / accuracy.tail).ln();
            let mut add = |(centre, width): (f64, f64)| shape.bumps.push(Bump::new(line.sign * centre, width, drop));
            match (part, line.chart.space) {
                (Part::Law(Law::Beta { alpha, beta }), Interval::UNIT) => {
                    add(((alpha / beta).ln(), (1.0 / alpha + 1.0 / beta).sqrt().min(1.5)));
                }
                _ => part.bumps().into_iter().for_each(|(at, width)| add(line.chart.bump(at, width))),
            }
            let quick =
                if let Part::Law(law) = part { Quick::new(*weight, *law, 1e-3 * accuracy.series) } else { None };
            all_quick &= quick.is_some();
            shape.quick.extend(quick);
        }
        shape.general = (!all_quick).then(|| Box::new(theta.clone()));
        shape.atoms.sort_on(|item| item.0);
        shape.atoms.dedup_by(|later, earlier| {
            earlier.1 += if later.0 == earlier.0 { later.1 } else { 0.0 };
            later.0 == earlier.0
        });
        shape
    }

    /// The density of the continuous parts, in u, on a cell that is not an atom's.
    pub fn density(&self, spot: &Spot) -> Values {
        fn values(column: &[f64]) -> &Values {
            &column.as_chunks().0[0]
        }
        let (points, jacobian) = (&spot.points, values(&spot.jacobian));
        if let Some(theta) = &self.general {
            let logs = theta.log_densities(points);
            let log = |k: usize| if theta.range.contains(points.value[k]) { logs[k] } else { f64::NEG_INFINITY };
            let logs = block!(ORDER, |k| (log(k) + jacobian[k]).max(f64::NEG_INFINITY));
            return vectorised!(block!(ORDER, |k| exp(logs[k])));
        }
        let columns = [values(&points.value), values(&points.log), values(&points.log_rest)];
        vectorised!({
            let mut sum = [0.0; ORDER];
            for quick in &self.quick {
                let logs = quick.logs(columns);
                // Subnormal numbers are slow, and so far out the density is as good as 0.
                sum = block!(ORDER, |k| sum[k] + exp((logs[k] + jacobian[k]).max(-200.0)));
            }
            sum
        })
    }

    /// Adjoining cells that resolve the continuous parts, rising, with the density on each and their total probability.
    /// None lies across an atom.
    pub fn cover(&self, spots: &mut Spots) -> Result<(Vec<(Cell, Values)>, f64)> {
        let mut cover = Vec::with_capacity(8);
        if self.continuous == 0.0 {
            return Ok((cover, 0.0));
        }
        let accuracy = spots.line.accuracy;
        let low = smallest(self.bumps.iter().map(|bump| bump.span.low));
        let high = largest(self.bumps.iter().map(|bump| bump.span.high));
        let (low, high) = if low <= high { (self.domain.clip(low), self.domain.clip(high)) } else { (-1.0, 1.0) };
        let widest = largest(self.bumps.iter().map(|bump| accuracy.widest * bump.width));
        let width = power_below(widest.max(0.25 * (high - low)).max(1e-13 * high.abs()).max(1e-200));
        let (first, last) = ((low / width).floor(), (high / width).floor());
        let cells = (0..=(last - first) as usize).map(|i| (first + i as f64) * width);
        cells.for_each(|low| self.resolve(Cell::stretch(low, low + width), spots, &mut cover));
        self.extend(first * width, -width, spots, &mut cover);
        self.extend((last + 1.0) * width, width, spots, &mut cover);
        let total: f64 = cover.iter().map(|(cell, density)| cell.integral(density)).sum();
        require!(
            (total - self.continuous).abs() < MOST_MISSED + 10.0 * accuracy.series,
            Limit: "the posterior is too narrow or too ragged for 16 digits to compare it with others; check the units \
             of the data and the prior"
        );
        Ok((cover, total))
    }

    /// Appends a cell's pieces.
    fn resolve(&self, cell: Cell, spots: &mut Spots, cover: &mut Vec<(Cell, Values)>) {
        let cell = Cell::stretch(cell.low.max(self.domain.low), cell.high.min(self.domain.high));
        if cell.width() <= 0.0 {
            return;
        }
        let accuracy = spots.line.accuracy;
        let divisible = cell.is_divisible() && cover.len() < MOST_CELLS;
        let hidden = |bump: &Bump| {
            cell.width() > 2.0 * accuracy.widest * bump.width && bump.span.low < cell.high && cell.low < bump.span.high
        };
        let pieces = match self.atoms.iter().find(|atom| cell.low < atom.0 && atom.0 < cell.high) {
            Some(atom) => cell.cut_at(atom.0),
            None if divisible && self.bumps.iter().any(hidden) => cell.halves(),
            None => {
                let panel = cell.panel(self.density(&spots.at(cell)));
                // Rounding θ blurs the density in proportion to its slope.
                let blur = || 200.0 * spots.line.chart.resolution(spots.line.sign * cell.low) * panel.height;
                if !divisible || panel.error * cell.width() <= accuracy.series || panel.error * cell.width() <= blur() {
                    return cover.push((cell, panel.values));
                }
                cell.halves()
            }
        };
        pieces.into_iter().for_each(|piece| self.resolve(piece, spots, cover));
    }

    /// Adds cells beyond an end, in steps that grow, while the tail matters.
    fn extend(&self, mut end: f64, mut step: f64, spots: &mut Spots, cover: &mut Vec<(Cell, Values)>) {
        /// The distance from a cell's end node to the next, as a share of its width.
        const GAP: f64 = 0.002_565;
        while end.abs() < HORIZON && self.domain.low < end && end < self.domain.high {
            let outermost = if step < 0.0 { cover.first() } else { cover.last() };
            let Some((cell, density)) = outermost else { return };
            let [outer, inner] = if step < 0.0 { [0, 1] } else { [ORDER - 1, ORDER - 2] }.map(|k| density[k]);
            // The tail is taken to go on falling at the same rate.
            if outer < 1e-80 || outer * outer * GAP * cell.width() < spots.line.accuracy.tail * (inner - outer) {
                return;
            }
            if (end / (2.0 * step)).fract() == 0.0 {
                step *= 2.0;
            }
            let mut more = Vec::new();
            self.resolve(Cell::stretch(end.min(end + step), end.max(end + step)), spots, &mut more);
            let place = if step < 0.0 { 0 } else { cover.len() };
            cover.splice(place..place, more);
            end += step;
        }
    }
}
