//! The one solver: it maximises a concave function F of a discrete measure, whose gradient g is a function of θ.
//!
//! A measure is optimal when g is level on its atoms and no higher anywhere else, so the supremum of g certifies the
//! answer. Least favourable priors, the multipliers of a cap and the nonparametric likelihood are all of this kind.

mod newton;
mod objective;
mod path;

pub use objective::{Columns, Objective};

use crate::Result;
use crate::numeric::curve::{Curve, Goal};
use crate::numeric::largest;
use path::{Damping, Path};

/// Sorted point masses.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Measure {
    pub atoms: Vec<f64>,
    pub weights: Vec<f64>,
}

impl Measure {
    /// The same measure without the atoms that `keep` rejects, given each one's place and weight.
    pub fn retain(&self, keep: impl Fn(f64, f64) -> bool) -> Self {
        let kept = self.atoms.iter().zip(&self.weights).filter(|(atom, weight)| keep(**atom, **weight));
        let (atoms, weights) = kept.unzip();
        Self { atoms, weights }
    }

    /// The same measure with a total of 1.
    pub fn normalised(mut self) -> Self {
        let total: f64 = self.weights.iter().sum();
        self.weights.iter_mut().for_each(|weight| *weight /= total);
        self
    }
}

/// What limits the measure's total.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Mass {
    /// It is a probability.
    Unit,
    /// It is free, and each unit costs this price: F − price × mass is maximised.
    Priced(f64),
}

/// Why a search ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// It reached its tolerance.
    Converged,
    /// It used up its allowance of work.
    WorkLimit,
    /// Rounding errors hide any further progress.
    Rounding,
    /// The finest quadrature that is allowed hides any further progress.
    Quadrature,
    /// Its steps gained no more.
    Stalled,
}

/// The local maxima of a gradient, as (θ, g).
type Peaks = Vec<(f64, f64)>;

/// The best measure that was found.
pub struct Solution<S> {
    pub measure: Measure,
    /// The objective's state at that measure.
    pub state: S,
    /// Σ wₖ g(θₖ).
    pub level: f64,
    /// The supremum of g over the range, interpolation error included.
    pub supremum: f64,
    /// How far the measure is from optimal, relative to the level or the price.
    pub gap: f64,
    /// Why the gap is no smaller.
    pub stop: Stop,
}

/// Steps that may pass without the gap halving, before another damping is tried.
const PATIENCE: usize = 60;

/// Maximises the objective to a relative gap of `tolerance`, or returns the best measure that it reached.
///
/// `start` may be any measure under which g is finite. Its end atoms need not be the range's. A probability
/// comes back without the atoms that it does not need.
pub(crate) fn maximise<O: Objective>(
    objective: &O,
    mass: Mass,
    start: &Measure,
    tolerance: f64,
) -> Result<Solution<O::State>> {
    maximise_near(objective, mass, None, start, tolerance)
}

/// The same, trying first the answer to a similar problem, which may lack atoms that this one needs.
pub fn maximise_near<O: Objective>(
    objective: &O,
    mass: Mass,
    near: Option<&Measure>,
    start: &Measure,
    tolerance: f64,
) -> Result<Solution<O::State>> {
    let mut best: Option<Solution<O::State>> = None;
    let mut offer = |found: Solution<O::State>| {
        let gap = found.gap;
        best = best.take().filter(|best| best.gap <= gap).or(Some(found));
        gap
    };
    let warm = near.map(|near| (near, Damping::LADDER[0]));
    for (start, damping) in warm.into_iter().chain(Damping::LADDER.map(|damping| (start, damping))) {
        let mut path = Path::new(objective, mass, start, damping)?;
        let (mut closest, mut record, mut patience) = ((f64::INFINITY, start.clone()), f64::INFINITY, PATIENCE);
        while patience > 0 && path.gap().is_finite() && objective.afford(0) {
            let (mut gap, mut peaks) = (path.gap(), Vec::new());
            if gap < 0.5 * tolerance {
                if mass == Mass::Unit
                    && let Some(mut pruned) = path.pruned(0.5 * tolerance)?
                    && let (solution @ Solution { stop: Stop::Converged, .. }, _) = pruned.certified(tolerance)?
                {
                    return Ok(solution);
                }
                let solution;
                (solution, peaks) = path.certified(tolerance)?;
                if solution.stop == Stop::Converged {
                    return Ok(solution);
                }
                // The atoms had missed a peak, so the gaps that they saw count for nothing.
                gap = offer(solution);
                closest.0 = f64::INFINITY;
            }
            if gap < closest.0 {
                closest = (gap, path.measure());
            }
            (record, patience) = if gap < 0.5 * record { (gap, PATIENCE) } else { (record, patience - 1) };
            path.advance(&peaks, tolerance)?;
        }
        // Nothing is gained by starting again when rounding errors are what stopped the work.
        let gap = offer(assess(objective, mass, closest.1, tolerance)?);
        if gap < objective.noise().max(tolerance) || !objective.afford(0) {
            break;
        }
    }
    let Some(best) = best else { refuse!(Inconsistent: "the solver found no measure") };
    Ok(Solution { stop: stop(objective, best.gap, tolerance), ..best })
}

/// The certificate of any measure.
pub fn assess<O: Objective>(objective: &O, mass: Mass, measure: Measure, tolerance: f64) -> Result<Solution<O::State>> {
    let state = objective.state(&measure, None)?;
    let level = objective.gradients(&state, &measure.atoms)?.iter().zip(&measure.weights).map(|(g, w)| g * w).sum();
    certified(objective, mass, measure, state, level, tolerance).map(|(solution, _)| solution)
}

/// A measure with the supremum of its gradient, and the gradient's peaks if that is too high.
fn certified<O: Objective>(
    objective: &O,
    mass: Mass,
    measure: Measure,
    state: O::State,
    level: f64,
    tolerance: f64,
) -> Result<(Solution<O::State>, Peaks)> {
    let gradients = |thetas: &[f64]| objective.gradients(&state, thetas);
    // The curve is accurate wherever it could be the largest.
    let curve = || Curve::fit(gradients, &objective.breaks(), Goal::Maximum(0.04 * tolerance), 0.1 * objective.noise());
    let curve = (!objective.is_finite()).then(curve).transpose()?;
    let supremum = match &curve {
        Some(curve) => curve.supremum().1,
        None => largest(gradients(&objective.anchors())?),
    };
    let gap = mass.gap(level, measure.weights.iter().sum(), supremum);
    let peaks = curve.filter(|_| gap > tolerance).map_or(Vec::new(), |curve| curve.peaks());
    Ok((Solution { measure, state, level, supremum, gap, stop: stop(objective, gap, tolerance) }, peaks))
}

fn stop(objective: &impl Objective, gap: f64, tolerance: f64) -> Stop {
    match gap {
        _ if gap <= tolerance => Stop::Converged,
        _ if !objective.afford(0) => Stop::WorkLimit,
        _ if gap < 10.0 * objective.noise() => Stop::Rounding,
        _ => Stop::Stalled,
    }
}

impl Mass {
    /// The relative gap of a measure with this Σ w g, total and sup g.
    fn gap(self, level: f64, total: f64, supremum: f64) -> f64 {
        let gap = match self {
            Self::Unit if supremum == level => 0.0,
            Self::Unit => (supremum - level) / supremum.abs(),
            // By how much g passes the price, and what is paid for atoms at which it falls short.
            Self::Priced(price) => (supremum / price - 1.0).max((total - level / price) / (1.0 + total)),
        };
        if gap.is_nan() { f64::INFINITY } else { gap }
    }
}
