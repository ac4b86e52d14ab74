//! The Bayes action under `within(ε)`: the centre of the window of half-width ε that holds the most probability.

use super::Decision;
use super::lowest::SAME_LOSS;
use crate::Result;
use crate::distribution::{Distribution, Law};
use crate::loss::{Cost, window_reach};
use crate::numeric::chart::Points;
use crate::numeric::order::SortOn;
use crate::numeric::search::root_between;
use crate::numeric::{largest, smallest, sorted};

/// Log-densities this close are equal.
const ROUNDING: f64 = 1e-14;
/// How closely a window is placed, as a share of ε or of its bracket.
const ROOT_TOLERANCE: f64 = 1e-13;

/// For each of the target's sorted values, the window that starts there, centred on the values that it holds.
pub(super) fn windows_of_atoms(g: &[f64], eps: f64) -> Vec<f64> {
    let held = |first: f64| g.partition_point(|g| g - first <= 2.0 * window_reach(first.abs(), eps));
    g.iter().map(|&first| 0.5 * first + 0.5 * g[held(first).max(1) - 1]).collect()
}

/// The window that holds the most of these (g, probability) pairs, with the probability that it leaves out.
fn heaviest_window(mut atoms: Vec<(f64, f64)>, eps: f64) -> Option<Decision> {
    atoms.sort_on(|item| item.0);
    let (g, weights): (Vec<f64>, Vec<f64>) = atoms.into_iter().unzip();
    let running = |weights: &mut dyn Iterator<Item = &f64>| {
        weights.fold(vec![0.0], |mut sums, weight| {
            sums.push(sums[sums.len() - 1] + weight);
            sums
        })
    };
    let (below, above) = (running(&mut weights.iter()), running(&mut weights.iter().rev()));
    let decision = |action: f64| {
        let reach = window_reach(action.abs(), eps);
        let [start, end] = [action - reach, action + reach].map(|edge| g.partition_point(|&g| g <= edge));
        Decision { action, expected_loss: (below[start] + above[g.len() - end]).min(1.0) }
    };
    windows_of_atoms(&g, eps).into_iter().map(decision).min_by(|a, b| a.expected_loss.total_cmp(&b.expected_loss))
}

impl Cost {
    /// P(|d − g| > ε).
    pub(super) fn miss_probability(&self, theta: &Distribution, d: f64, eps: f64) -> f64 {
        let reach = window_reach(d.abs(), eps);
        (self.target.tails(theta, d - reach).below + self.target.tails(theta, d + reach).above).min(1.0)
    }

    pub(super) fn likeliest_window(&self, theta: &Distribution, eps: f64) -> Result<Decision> {
        let risk = |d: f64| self.miss_probability(theta, d, eps);
        let atoms = || theta.atoms().filter(|atom| atom.1 > 0.0).map(|(atom, weight)| (self.target.at(atom), weight));
        if theta.is_discrete()
            && let Some(decision) = heaviest_window(atoms().collect(), eps)
        {
            return Ok(decision);
        }
        let contenders = match theta.law() {
            _ if !self.target.is_identity() => return Ok(self.search(theta, &risk, eps)),
            Some(Law::Normal { mean: centre, .. } | Law::Student { centre, .. }) => vec![centre],
            _ => {
                // A window may also be best where its edge meets an atom or a jump inside the range.
                let jumps = theta
                    .parts
                    .iter()
                    .filter(|part| part.0 > 0.0 && part.1.atom().is_none())
                    .flat_map(|part| part.1.jumps());
                let inner = jumps.filter(|at| theta.range.low < *at && *at < theta.range.high);
                let edges = atoms().map(|atom| atom.0).chain(inner).flat_map(|g| [g, g - eps, g + eps]);
                balanced_windows(theta, eps).into_iter().chain(edges).collect()
            }
        };
        let decisions: Vec<_> =
            contenders.into_iter().map(|action| Decision { action, expected_loss: risk(action) }).collect();
        // Beside a balanced window, one at an edge ties with it. Rounding must not choose, or the rule would be ragged.
        let least = smallest(decisions.iter().map(|decision| decision.expected_loss));
        let best = decisions.into_iter().find(|decision| decision.expected_loss <= least * (1.0 + SAME_LOSS));
        Ok(best.unwrap_or_else(|| self.search(theta, &risk, eps)))
    }
}

/// The windows whose continuous probability is a local maximum: where ln f(d − ε) − ln f(d + ε) rises through 0, or
/// where they meet an end of the range.
fn balanced_windows(theta: &Distribution, eps: f64) -> Vec<f64> {
    let (low, high) = (theta.range.low + eps, theta.range.high - eps);
    if low >= high {
        return vec![0.5 * (low + high)];
    }
    let imbalances = |d: &[f64]| {
        let edges = d.iter().flat_map(|d| [d - eps, d + eps]).map(|edge| theta.range.clip(edge));
        let logs = theta.log_densities(&Points::new(edges.collect()));
        logs.chunks(2).map(|edges| edges[0] - edges[1]).collect::<Vec<f64>>()
    };
    let bumps =
        theta.parts.iter().filter(|part| part.1.atom().is_none() && part.0 > 0.0).flat_map(|part| part.1.bumps());
    let around = |(at, width): (f64, f64)| {
        let near = [-3.0, -1.5, -0.7, 0.0, 0.7, 1.5, 3.0].map(|step| at + step * width);
        // A window wider than a bump may also hold it at either edge.
        near.into_iter()
            .flat_map(move |d| [d, d - eps, d + eps].into_iter().take(if eps > 0.5 * width { 3 } else { 1 }))
    };
    let ends = [low, high].into_iter().filter(|end| end.is_finite());
    let inset = |d: f64| {
        d.max(low + 4.0 * f64::EPSILON * low.abs().min(f64::MAX))
            .min(high - 4.0 * f64::EPSILON * high.abs().min(f64::MAX))
    };
    let grid = sorted(bumps.flat_map(around).chain(ends).map(inset).collect());
    let signed: Vec<(f64, f64)> = grid.iter().copied().zip(imbalances(&grid)).filter(|at| !at.1.is_nan()).collect();
    let rises = signed.windows(2).filter(|pair| pair[0].1 < 0.0 && pair[1].1 >= 0.0);
    let balance = |d: f64| Some(imbalances(&[d])[0]).filter(|excess| excess.abs() > ROUNDING).unwrap_or(0.0);
    let roots =
        rises.map(|pair| root_between(balance, pair[0], pair[1], ROOT_TOLERANCE * (pair[1].0 - pair[0].0).min(eps)));
    let first = signed.first().filter(|at| at.1 >= 0.0).map(|_| low.max(smallest(grid.iter().copied()) - eps));
    let last = signed.last().filter(|at| at.1 <= 0.0).map(|_| high.min(largest(grid.iter().copied()) + eps));
    roots.chain(first).chain(last).collect()
}
