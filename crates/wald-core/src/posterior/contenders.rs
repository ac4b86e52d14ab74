//! Under a prior of point masses, some losses leave only a few actions that can be best, the same for every row.

use super::Masses;
use super::lowest::margin;
use super::window::windows_of_atoms;
use crate::expression::ACTION;
use crate::loss::{BayesAction, Cost, Shape, window_reach};
use crate::numeric::largest;
use std::ops::Range;

/// A sum of probabilities below this may have lost terms to underflow.
const UNDERFLOW: f64 = 1e-290;
/// Past this many atoms, comparing every corner costs a row more than searching among them does.
const MOST_ATOMS: usize = 128;

pub(super) enum Contenders {
    /// Under `within`: each window's centre, and the atoms that it holds.
    Windows(Vec<(f64, Range<usize>)>),
    /// Under a convex loss of straight pieces: each corner, and every atom's slope just past it.
    Corners(Vec<(f64, Vec<f64>)>),
}

impl Contenders {
    /// The contenders, if the loss has them. The atoms are in the order of their targets.
    pub fn of(cost: &Cost, theta: &[f64]) -> Option<Self> {
        let g: Vec<f64> = theta.iter().map(|&theta| cost.target.at(theta)).collect();
        if let BayesAction::Window(eps) = cost.bayes_action {
            let up_to = |edge: f64| g.partition_point(|&g| g <= edge);
            let window = |d: f64| {
                let reach = window_reach(d.abs(), eps);
                (d, up_to(d - reach)..up_to(d + reach))
            };
            return Some(Self::Windows(windows_of_atoms(&g, eps).into_iter().map(window).collect()));
        }
        let cornered =
            matches!((cost.bayes_action, cost.shape), (BayesAction::Search, Shape::Pinball | Shape::Cornered));
        if !cornered || theta.len() > MOST_ATOMS {
            return None;
        }
        let (corners, slope) = (cost.corners_of_atoms(theta.iter().copied()), cost.expr.derivative(ACTION));
        let scale = largest(corners.iter().map(|d| d.abs()));
        let slopes = |d: f64, side: f64| slope.over(theta, &[d + side * margin(d, scale)]);
        // A slope that rises and is the same at both ends of a piece is constant on it.
        let straight =
            corners.array_windows().all(|&[a, b]| b - a < 2.0 * margin(a, scale) || slopes(a, 1.0) == slopes(b, -1.0));
        let enclosed = slopes(*corners.first()?, -1.0).iter().all(|slope| *slope < 0.0);
        (straight && enclosed).then(|| Self::Corners(corners.iter().map(|&d| (d, slopes(d, 1.0))).collect()))
    }

    /// Each row's action, and its expected loss if that comes with it. Where several tie, it may be NaN.
    pub fn decide(&self, masses: &Masses) -> (Vec<f64>, Option<Vec<f64>>) {
        let rows = masses.log_evidence.len();
        let mut actions = vec![f64::NAN; rows];
        match self {
            Self::Windows(windows) => {
                let below = running_sums(masses.probabilities.iter(), rows);
                let above = running_sums(masses.probabilities.iter().rev(), rows);
                let mut least = vec![f64::INFINITY; rows];
                vectorised!(for (d, held) in windows {
                    let outside = below[held.start].iter().zip(&above[above.len() - 1 - held.end]);
                    for ((action, least), (below, above)) in actions.iter_mut().zip(&mut least).zip(outside) {
                        (*action, *least) =
                            if below + above < *least { (*d, below + above) } else { (*action, *least) };
                    }
                });
                // Atoms whose probability has underflowed have no say in where a window lies.
                (
                    each!(&actions, &least, |action, least| if least > UNDERFLOW { action } else { f64::NAN }),
                    Some(least),
                )
            }
            Self::Corners(corners) => {
                for (d, slopes) in corners.iter().rev() {
                    let slope = masses.mean(slopes.iter().copied());
                    actions = each!(&actions, &slope, |later, slope| match slope {
                        ..0.0 => later,
                        ..UNDERFLOW => f64::NAN,
                        _ => *d,
                    });
                }
                (actions, None)
            }
        }
    }
}

/// The sums of the first 0, 1, 2, … columns.
fn running_sums<'a>(columns: impl Iterator<Item = &'a Vec<f64>>, rows: usize) -> Vec<Vec<f64>> {
    let mut sums = vec![vec![0.0; rows]];
    for column in columns {
        sums.push(each!(&sums[sums.len() - 1], column, |sum, p| sum + p));
    }
    sums
}
