//! Each independent arm's chance of being best, ∫ fᵢ Πⱼ≠ᵢ Fⱼ, and the mean of the best θ.

use super::Best;
use super::cells::{Accuracy, Line};
use super::sweep::{Step, sweep};
use crate::groups::link::{Lanes, Link, Linked};
use crate::numeric::chebyshev::ORDER;
use crate::numeric::vector::{LANES, exp};
use crate::numeric::{largest, smallest};
use crate::{Distribution, Law, Monitor, Result};

/// A distribution function is held above this, so that an arm's own can be divided out of the product.
const FLOOR: f64 = 1e-30;
/// The most by which the arms' chances may miss 1, if the even grid has resolved them.
const MOST_MISSED: f64 = 5e-5;

/// The outcome of one comparison.
pub(super) struct Contest {
    /// Each arm's chance of being best.
    pub chances: Vec<f64>,
    /// How much better the best θ is expected to be than the leader's.
    pub regret: f64,
}

/// For any distributions. The leader is the arm with the best mean, which is `centre`.
///
/// The regret is E (best − θ_leader), summed only where the leader is not the best, so a small one keeps its digits.
pub(super) fn contest(
    thetas: &[Distribution],
    (leader, centre): (usize, f64),
    (best, accuracy): (Best, Accuracy),
    monitor: &Monitor,
) -> Result<Contest> {
    let mut outcome = Contest { chances: vec![0.0; thetas.len()], regret: 0.0 };
    sweep(&Line::new(thetas.iter(), best, accuracy), thetas, monitor, |slice| {
        if slice.beyond[leader] == 1.0 {
            return Step::Stop;
        }
        let (cell, (active, idle)) = (slice.spot.cell, slice.among(0..thetas.len()));
        let mut product = [idle.map(|beyond| 1.0 - beyond).product(); ORDER];
        for arm in active {
            product = block!(ORDER, |k| product[k] * (1.0 - arm.above[k]).max(FLOOR));
        }
        let (mut chances, mut excess) = (Vec::with_capacity(active.len()), [0.0; ORDER]);
        for arm in active {
            let others = block!(ORDER, |k| product[k] / (1.0 - arm.above[k]).max(FLOOR));
            let own = f64::from(arm.index == leader);
            excess = block!(ORDER, |k| excess[k] + arm.density[k] * (others[k] - own));
            chances.push(cell.integral(&block!(ORDER, |k| arm.density[k] * others[k])));
        }
        // The chances add up to the rise of the product, which is sharper than any one arm.
        let miss = chances.iter().sum::<f64>() - (product[ORDER - 1] - product[0]);
        if slice.divisible && miss.abs() > 0.01 * accuracy.series {
            return Step::Halve;
        }
        active.iter().zip(chances).for_each(|(arm, chance)| outcome.chances[arm.index] += chance);
        let gain = block!(ORDER, |k| best.sign() * (slice.spot.points.value[k] - centre));
        outcome.regret += cell.integral(&block!(ORDER, |k| if excess[k] == 0.0 { 0.0 } else { gain[k] * excess[k] }));
        Step::Next
    })?;
    Ok(outcome)
}

/// The outcomes at several nodes, side by side.
pub(super) struct Contests {
    /// For each arm.
    pub chances: Vec<Lanes>,
    /// The mean of the best θ, less the centre that was given.
    pub top: Lanes,
    /// Whether each node's chances add up, as they do if its grid was fine enough.
    pub sound: [bool; LANES],
}

/// The most points of an even grid, beyond which panels are quicker.
const MOST_POINTS: f64 = 600.0;

/// For conjugate laws, each arm's at up to [`LANES`] nodes. Each node has an even grid over the range of its best θ.
pub(super) fn contests<'a>(arms: impl Iterator<Item = &'a [Law]> + Clone, centre: f64, best: Best) -> Option<Contests> {
    let link = Link::of(arms.clone().next()?[0])?;
    let arms: Vec<Linked> = arms.map(|laws| link.pack(laws)).collect::<Option<_>>()?;
    let sign = best.sign();
    let (near, far) = if best == Best::Highest { (1, 0) } else { (0, 1) };
    // The ends of the range and the step are in sign × u.
    let top = |arm: &Linked, i: usize| sign * arm.centre[i] + arm.reach[near][i];
    let high = block!(LANES, |i| largest(arms.iter().map(|arm| top(arm, i))));
    let low = block!(LANES, |i| largest(arms.iter().map(|arm| sign * arm.centre[i] - arm.reach[far][i])));
    // The best of many arms is narrower than each.
    let share = 0.75 / (1.0 + 0.45 * (arms.len() as f64).ln());
    let width = |i: usize| smallest(arms.iter().filter(|arm| top(arm, i) > low[i]).map(|arm| arm.width[i]));
    let steps = largest((0..LANES).map(|i| (high[i] - low[i]) / (share * width(i)))).ceil();
    if !(1.0..MOST_POINTS).contains(&steps) {
        return None;
    }
    let grid = Grid { start: high.map(|high| sign * high), step: block!(LANES, |i| sign * (high[i] - low[i]) / steps) };
    let (mut chances, mut top) = vectorised!(grid.integrate(link, &arms, steps as usize, centre - link.origin()));
    let total = block!(LANES, |i| chances.iter().map(|chances| chances[i]).sum());
    for values in chances.iter_mut().chain([&mut top]) {
        *values = block!(LANES, |i| values[i] / total[i]);
    }
    Some(Contests { chances, top, sound: total.map(|total| (total - 1.0).abs() < MOST_MISSED) })
}

/// The points start − k × step.
struct Grid {
    start: Lanes,
    step: Lanes,
}

impl Grid {
    /// Each tail is a running trapezoid sum with two of Euler and Maclaurin's corrections, h f′/12 − h³ f‴/720.
    #[inline(always)]
    fn integrate(&self, link: Link, arms: &[Linked], steps: usize, centre: f64) -> (Vec<Lanes>, Lanes) {
        let (h, zeros) = (self.step, vec![[0.0; LANES]; arms.len()]);
        let (mut chances, mut passed, mut hazards) = (zeros.clone(), zeros.clone(), zeros);
        let mut top = [0.0; LANES];
        for k in 0..=steps {
            let basis = link.basis(&block!(LANES, |i| self.start[i] - k as f64 * h[i]));
            let [first, second, third] = link.derivatives(&basis.value);
            let mut product = [1.0; LANES];
            for ((arm, passed), hazard) in arms.iter().zip(&mut passed).zip(&mut hazards) {
                let [a, b] = &arm.shapes;
                macro_rules! linear {
                    ($pair:expr) => {
                        block!(LANES, |i| a[i].mul_add($pair[0][i], b[i] * $pair[1][i]))
                    };
                }
                let (log, slope, bend, twist) = (linear!(basis.logs), linear!(first), linear!(second), linear!(third));
                let mass = block!(LANES, |i| h[i].abs() * exp((log[i] + arm.constant[i]).max(-200.0)));
                let cubic = block!(LANES, |i| slope[i] * (slope[i] * slope[i] + 3.0 * bend[i]) + twist[i]);
                let part =
                    block!(LANES, |i| 0.5 + h[i] * (slope[i] * (1. / 12.) - h[i] * h[i] * cubic[i] * (1. / 720.)));
                let below = block!(LANES, |i| (1.0 - passed[i] - mass[i] * part[i]).clamp(FLOOR, 1.0));
                *passed = block!(LANES, |i| passed[i] + mass[i]);
                *hazard = block!(LANES, |i| mass[i] / below[i]);
                // A product that is as good as 0 stays clear of the slow subnormal numbers.
                product = block!(LANES, |i| (product[i] * below[i]).max(1e-150));
            }
            let gain = block!(LANES, |i| basis.value[i] - centre);
            for (chance, hazard) in chances.iter_mut().zip(&hazards) {
                let won = block!(LANES, |i| hazard[i] * product[i]);
                *chance = block!(LANES, |i| chance[i] + won[i]);
                top = block!(LANES, |i| won[i].mul_add(gain[i], top[i]));
            }
        }
        (chances, top)
    }
}
