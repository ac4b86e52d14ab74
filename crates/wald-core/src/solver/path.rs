//! The interior-point path: when to lower μ, how far to step, and when atoms merge or are born.

use super::newton::{Atom, Newton, Step};
use super::{Columns, Mass, Measure, Objective, Peaks, Solution, certified};
use crate::Result;
use crate::numeric::order::SortOn;
use crate::numeric::skyline::Skyline;
use crate::numeric::{largest, smallest};

/// The step of the central differences, in resolutions.
const EPSILON: f64 = 2e-3;
/// The furthest that an atom moves in one step, in resolutions.
const STRIDE: f64 = 0.35;
/// A space between atoms wider than this many resolutions may hide a peak.
const WIDE: f64 = 0.9;
/// An iterate is near the path while its residual is within this many times Σ w s.
const CENTRED: f64 = 3.0;
/// On the way, an atom is dropped if it has this share of a neighbour's weight, and lowers g by this share of its slack.
const LIGHT: f64 = 1e-4;
const IDLE: f64 = 1e-3;
/// The most that births multiply μ by. A longer leap leaves every atom so far from the path that none can move.
const MOST_RISE: f64 = 10.0;
/// The most steps in which the other atoms may make up for those that were dropped at the end.
const MOST_POLISHING: usize = 8;
/// The least slack at the start, as a share of g, so that even an optimal start is inside.
const LEAST_SLACK: f64 = 1e-10;
/// The least weight of a new atom, against its lighter neighbour's.
const LEAST_BIRTH: f64 = 1e-9;
/// An atom this many resolutions from an anchor is on it, whatever their heights.
const TOUCHING: f64 = 1e-9;

/// How cautiously the atoms move. F is not concave in their places, so no one setting suits every problem.
#[derive(Debug, Clone, Copy)]
pub(super) struct Damping {
    /// The stiffness added for each unit of slack.
    slack: f64,
    /// The stiffness added for each unit of residual, away from the path.
    residual: f64,
    /// The least share of μ that one step keeps.
    keep: f64,
    /// Atoms closer than this many resolutions merge.
    merge: f64,
}

impl Damping {
    /// The settings to try in turn.
    pub(crate) const LADDER: [Self; 4] = [
        Self { slack: 3.0, residual: 100.0, keep: 0.1, merge: 0.02 },
        Self { slack: 10.0, residual: 300.0, keep: 0.25, merge: 0.005 },
        Self { slack: 1.0, residual: 30.0, keep: 0.3, merge: 0.05 },
        Self { slack: 30.0, residual: 1000.0, keep: 0.5, merge: 0.001 },
    ];

    /// A probability is solved to so small a gap that twins must meet, so they merge sooner, which saves their last steps.
    fn under(self, mass: Mass) -> Self {
        if mass == Mass::Unit { Self { merge: 2.5 * self.merge, ..self } } else { self }
    }
}

pub(super) struct Path<'a, O: Objective> {
    objective: &'a O,
    mass: Mass,
    damping: Damping,
    anchors: Vec<f64>,
    atoms: Vec<Atom>,
    /// The objective at the atoms. A certificate may take it.
    state: Option<O::State>,
    gram: Skyline,
    /// v: the level that g must stay under.
    ceiling: f64,
    mu: f64,
    /// A new atom's weight, against its lighter neighbour's.
    birth: f64,
    /// The number of atoms at which births stop.
    most: usize,
}

impl Atom {
    fn new(theta: f64, weight: f64, anchored: bool) -> Self {
        let blank = f64::NAN;
        Self {
            theta,
            weight,
            share: weight,
            anchored,
            slack: blank,
            unit: blank,
            epsilon: 0.0,
            gradient: blank,
            slope: 0.0,
            curvature: 0.0,
        }
    }

    /// The height of g's nearby peak, from its parabola.
    fn peak(&self) -> f64 {
        self.gradient + 0.5 * self.slope.abs() * (self.slope.abs() / (-self.curvature).max(1e-300)).min(STRIDE)
    }
}

fn measure(atoms: &[Atom]) -> Measure {
    Measure { atoms: atoms.iter().map(|a| a.theta).collect(), weights: atoms.iter().map(|a| a.weight).collect() }
}

impl<'a, O: Objective> Path<'a, O> {
    pub fn new(objective: &'a O, mass: Mass, start: &Measure, damping: Damping) -> Result<Self> {
        let (anchors, damping) = (objective.anchors(), damping.under(mass));
        let given = start.atoms.iter().zip(&start.weights);
        let mut atoms: Vec<Atom> = given.map(|(theta, w)| Atom::new(*theta, *w, anchors.contains(theta))).collect();
        let light = 0.1 * smallest(start.weights.iter().copied());
        atoms.extend(anchors.iter().filter(|at| !start.atoms.contains(at)).map(|&at| Atom::new(at, light, true)));
        atoms.sort_on(|item| item.theta);
        let most = atoms.len() + 100 + 30 * objective.breaks().len();
        let (state, gram) = (None, Skyline::new(Vec::new()));
        let mut path =
            Self { objective, mass, damping, anchors, atoms, state, gram, ceiling: 0.0, mu: 0.0, birth: 0.02, most };
        path.settle()?;
        let top = largest(path.atoms.iter().map(Atom::peak));
        let roof = match mass {
            Mass::Unit => top + (0.1 * (top - path.level())).max(LEAST_SLACK * top.abs()),
            Mass::Priced(price) => 1.1 * top.max(price) - 0.1 * path.level() / path.total(|atom| atom.weight),
        };
        path.ceiling = if let Mass::Priced(price) = mass { price } else { roof };
        let shares = path.total(|atom| atom.share);
        for atom in &mut path.atoms {
            (atom.slack, atom.share) = (roof - atom.gradient, atom.share / shares);
        }
        path.mu = path.total(|atom| atom.weight * atom.slack);
        Ok(path)
    }

    fn total(&self, term: impl Fn(&Atom) -> f64) -> f64 {
        self.atoms.iter().map(term).sum()
    }

    pub fn measure(&self) -> Measure {
        measure(&self.atoms)
    }

    /// Σ wₖ g(θₖ).
    pub fn level(&self) -> f64 {
        self.total(|atom| atom.weight * atom.gradient)
    }

    /// The gap, as far as the atoms can see it.
    pub fn gap(&self) -> f64 {
        self.mass.gap(self.level(), self.total(|atom| atom.weight), largest(self.atoms.iter().map(Atom::peak)))
    }

    /// The anchors on either side of θ.
    fn cell(&self, theta: f64) -> (f64, f64) {
        let above = self.anchors.partition_point(|&anchor| anchor <= theta).clamp(1, self.anchors.len() - 1);
        (self.anchors[above - 1], self.anchors[above])
    }

    /// Takes one step, or adds atoms at those of these (θ, g) peaks that stand above the ceiling.
    pub fn advance(&mut self, peaks: &[(f64, f64)], tolerance: f64) -> Result<()> {
        let (complementarity, residual) = self.residuals();
        let centred = residual < CENTRED * complementarity;
        let top = largest(self.atoms.iter().map(|atom| atom.gradient));
        let found =
            if peaks.is_empty() && centred && !self.objective.is_finite() { self.midpoints()? } else { peaks.to_vec() };
        let dropped = centred && self.drop_idle();
        if self.add(&found, top.max(self.ceiling) + if peaks.is_empty() { self.mu } else { 0.0 }) || dropped {
            self.settle()?;
        }

        if !peaks.is_empty() {
            // If the same peak comes back, its last atom was too heavy and was driven off.
            self.birth = (0.1 * self.birth).max(LEAST_BIRTH);
        }
        self.step(complementarity, residual, tolerance)
    }

    /// Σ w s, and how far the slacks are from v − g.
    fn residuals(&self) -> (f64, f64) {
        let misfit = self.total(|atom| atom.weight * (atom.gradient - self.ceiling + atom.slack).abs());
        let top = largest(self.atoms.iter().map(|atom| atom.gradient));
        (self.total(|atom| atom.weight * atom.slack), misfit.max(top - self.ceiling))
    }

    /// The same path without the atoms that only the barrier holds up, if there are any and the rest reach this gap.
    pub fn pruned(&mut self, gap: f64) -> Result<Option<Self>> {
        // At the optimum an atom has no weight or no slack. Without it, g there rises by about w |u|².
        let needed = |&k: &usize| self.atoms[k].weight * *self.gram.diagonal_mut(2 * k) > self.atoms[k].slack;
        let kept: Vec<usize> = (0..self.atoms.len()).filter(needed).collect();
        if kept.is_empty() || kept.len() == self.atoms.len() {
            return Ok(None);
        }
        let atoms = kept.into_iter().map(|k| self.atoms[k]).collect();
        let mut path =
            Self { atoms, anchors: self.anchors.clone(), state: None, gram: Skyline::new(Vec::new()), ..*self };
        path.settle()?;
        for _ in 0..MOST_POLISHING {
            if path.gap() < gap {
                return Ok(Some(path));
            }
            let (complementarity, residual) = path.residuals();
            path.step(complementarity, residual, gap)?;
        }
        Ok(None)
    }

    /// The measure with its certificate, and the peaks of its gradient.
    pub(crate) fn certified(&mut self, tolerance: f64) -> Result<(Solution<O::State>, Peaks)> {
        let state = self.state.take().map_or_else(|| self.objective.state(&self.measure(), None), Ok)?;
        certified(self.objective, self.mass, self.measure(), state, self.level(), tolerance)
    }

    /// One Newton step, with μ lowered first if the path is near enough.
    fn step(&mut self, complementarity: f64, residual: f64, tolerance: f64) -> Result<()> {
        let centred = residual < CENTRED * complementarity;
        let Damping { slack, residual: caution, keep, .. } = self.damping;
        let extra = if centred { 0.0 } else { caution * residual };
        let stiffness = |atom: &Atom| {
            (-atom.curvature).max(0.0) + (slack * atom.slack).max(2.0 * atom.slope.abs() / STRIDE) + extra
        };
        let gram = std::mem::replace(&mut self.gram, Skyline::new(Vec::new()));
        let newton = Newton::new(&self.atoms, gram, stiffness, self.ceiling, self.mass == Mass::Unit);
        if centred && self.mu < 3.0 * complementarity {
            // The further a step toward μ = 0 could go, the more μ falls.
            let reach = newton.toward(0.0).to_boundary(&self.atoms).min(1.0);
            let floor = (0.1 * residual).min(complementarity).max(0.05 * tolerance * self.ceiling.abs());
            self.mu = (keep.max((1.0 - reach).powi(2)) * complementarity).max(floor);
        }
        let step = newton.toward(self.mu);
        self.take(&step);
        self.settle()
    }

    fn take(&mut self, step: &Step) {
        let furthest = largest(step.moves.iter().map(|length| length.abs()));
        let length = (0.9 * step.to_boundary(&self.atoms)).min(STRIDE / furthest).min(1.0);
        self.ceiling += length * step.ceiling;
        for k in 0..self.atoms.len() {
            let (low, high) = self.cell(self.atoms[k].theta);
            let atom = &mut self.atoms[k];
            let weight = atom.weight + length * step.weights[k];
            // What the step predicts is the change in w θ.
            let shift = length * step.moves[k] * atom.unit * atom.weight / weight.max(0.7 * atom.weight);
            if !atom.anchored {
                atom.theta += shift.min(0.9 * (high - atom.theta)).max(0.9 * (low - atom.theta));
            }
            (atom.weight, atom.slack) = (weight, atom.slack + length * step.slacks[k]);
        }
    }

    /// Drops each light atom whose loss would leave g there well under the ceiling, and says whether there was one.
    fn drop_idle(&mut self) -> bool {
        let (count, mut kept) = (self.atoms.len(), Vec::new());
        for (k, atom) in self.atoms.iter().enumerate() {
            let light = || atom.weight < LIGHT * self.atoms[k - 1].weight.max(self.atoms[k + 1].weight);
            // Without the atom, g there rises by about w |u|².
            let idle = atom.weight * *self.gram.diagonal_mut(2 * k) < IDLE * atom.slack;
            kept.extend((atom.anchored || !idle || !light()).then_some(*atom));
        }
        self.atoms = kept;
        self.atoms.len() < count
    }

    /// The middle of each wide space between atoms, with g there.
    fn midpoints(&self) -> Result<Vec<(f64, f64)>> {
        let wide = self.atoms.windows(2).filter(|p| p[1].theta - p[0].theta > WIDE * p[0].unit.min(p[1].unit));
        let middles: Vec<f64> = wide.map(|pair| 0.5 * (pair[0].theta + pair[1].theta)).collect();
        let heights = self.state.as_ref().map(|state| self.objective.gradients(state, &middles)).transpose()?;
        Ok(middles.into_iter().zip(heights.unwrap_or_default()).collect())
    }

    /// Adds a light atom at each peak above `floor` that has none, and says whether there was one.
    fn add(&mut self, peaks: &[(f64, f64)], floor: f64) -> bool {
        let (mut born, most_mu) = (Vec::new(), MOST_RISE * self.mu);
        for &(theta, height) in peaks.iter().filter(|peak| peak.1 > floor) {
            let next = self.atoms.partition_point(|atom| atom.theta < theta).clamp(1, self.atoms.len() - 1);
            let (a, b) = (&self.atoms[next - 1], &self.atoms[next]);
            let clear = |atom: &Atom| {
                (theta - atom.theta).abs()
                    > atom.unit * if atom.anchored { 10.0 * TOUCHING } else { self.damping.merge }
            };
            if clear(a) && clear(b) {
                self.mu = self.mu.max((0.1 * (height - self.ceiling)).min(most_mu));
                let share = 25.0 * self.birth * a.share.min(b.share);
                born.push(Atom {
                    share,
                    gradient: height,
                    ..Atom::new(theta, self.birth * a.weight.min(b.weight), false)
                });
            }
        }
        // A gradient that is all noise has peaks without end.
        born.sort_on(|item| -item.gradient);
        born.truncate(self.most.saturating_sub(self.atoms.len()));
        let slack = |atom: &Atom| (self.mu * atom.share / atom.weight).min(5.0 * self.mu);
        self.atoms.extend(born.iter().map(|atom| Atom { slack: slack(atom), ..*atom }));
        !born.is_empty()
    }

    /// Puts the atoms in order, merges those that have met, and expands the objective around the rest.
    fn settle(&mut self) -> Result<()> {
        self.atoms.sort_on(|item| item.theta);
        let widest = 0.5 * (self.anchors[self.anchors.len() - 1] - self.anchors[0]);
        for atom in &mut self.atoms {
            atom.unit = self.objective.resolution(atom.theta).min(widest);
        }
        let merge = self.damping.merge;
        self.atoms.dedup_by(|next, atom| {
            // An atom that is higher than the anchor beside it is on a peak of its own.
            let apart = match (atom.anchored, next.anchored) {
                (true, true) => true,
                (true, false) => next.gradient > atom.gradient,
                (false, true) => atom.gradient > next.gradient,
                (false, false) => false,
            };
            let met = next.theta - atom.theta < if apart { TOUCHING } else { merge } * atom.unit
                && !(atom.anchored && next.anchored);
            if met {
                let weight = atom.weight + next.weight;
                atom.theta = match (atom.anchored, next.anchored) {
                    (true, _) => atom.theta,
                    (_, true) => next.theta,
                    _ => atom.theta + (next.theta - atom.theta) * (next.weight / weight),
                };
                atom.slack = (atom.weight * atom.slack + next.weight * next.slack) / weight;
                (atom.weight, atom.share, atom.anchored) =
                    (weight, atom.share + next.share, atom.anchored || next.anchored);
            }
            met
        });
        let total = if self.mass == Mass::Unit { self.total(|atom| atom.weight) } else { 1.0 };
        let mut stencils = Vec::with_capacity(self.atoms.len());
        for k in 0..self.atoms.len() {
            let (low, high) = self.cell(self.atoms[k].theta);
            let atom = &mut self.atoms[k];
            let step = (EPSILON * atom.unit).min(0.5 * (atom.theta - low).min(high - atom.theta));
            // The step is one that θ + ε represents exactly.
            let step = (atom.theta + step) - atom.theta;
            (atom.weight, atom.epsilon, atom.anchored) = (atom.weight / total, step / atom.unit, step == 0.0);
            stencils.push([atom.theta - step, atom.theta, atom.theta + step]);
        }
        let state = self.objective.state(&measure(&self.atoms), self.state.as_ref())?;
        let columns = self.objective.columns(self.state.insert(state), &stencils)?;
        let (gradients, gram) = Columns::summed(&columns, stencils.len());
        self.gram = gram;
        self.objective.afford(self.gram.work(columns[columns.len() / 2].vectors[0].len()));
        for (atom, [below, here, above]) in self.atoms.iter_mut().zip(gradients) {
            atom.gradient = here;
            (atom.slope, atom.curvature) = match atom.anchored {
                true => (0.0, 0.0),
                false => (0.5 * (above - below) / atom.epsilon, (above - here + (below - here)) / atom.epsilon.powi(2)),
            };
        }
        Ok(())
    }
}
